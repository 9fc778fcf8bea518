"""A device's receiver. It takes any number of downloads at once.

A receiver draws a constant power while any download has a rate, and those downloads share its
energy equally. Listening, waking up and decoding effort are left out.
"""

import math
from typing import Final, cast, final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Context, Discipline, Kind, is_drained
from edgelark.simcore.kernel.core.stage import StageState
from edgelark.simcore.kernel.core.waiting import Order
from edgelark.simcore.kernel.events.clock import BACKHAUL_ENDS
from edgelark.simcore.kernel.radio.attempts import Attempts
from edgelark.simcore.kernel.radio.hardware import Hardware
from edgelark.simcore.kernel.radio.loss import Loss
from edgelark.simcore.kernel.radio.medium import Medium, TransferState
from edgelark.simcore.kernel.radio.receiving import Receiving, Sending
from edgelark.simcore.kernel.radio.transceiver import Transceiver
from edgelark.simcore.vocabulary import DOWNLINK

_KIND: Final = Kind("downlink", "downlink", BACKHAUL_ENDS, (DOWNLINK, DOWNLINK), False)
_POWERED: Final = Kind("downlink", "downlink", BACKHAUL_ENDS, (DOWNLINK, DOWNLINK), True)
_STATION: Final = Hardware(math.inf, 0.0, 1, 0.0, Loss(0.0, 0))


def chosen_way_down(part: PartState, device: Node) -> Node | None:
    """Bits come down by a part's `via` while that is in reach, if the device has stayed since."""
    via, has_stayed = part.route.via, part.handovers == device.attachment.handovers
    if via is None or device is not part.route.gateway(part.task.node):
        return None
    return via if has_stayed and via.hears(device) else None


@final
class Receiver(Transceiver):
    def __init__(self, context: Context, device: Node, receiving_w: float = 0.0) -> None:
        kind = _POWERED if receiving_w else _KIND
        super().__init__(context, device.name, kind, _STATION, Discipline(Order()))
        self.node = device
        self.receiving_w = receiving_w
        self.receiving = Receiving(self.clock, device, receiving_w) if receiving_w else None
        self.ending: PartState | None = None  # the part whose attempt is being judged

    def has_room(self) -> bool:
        return True  # even while it is off, so that a handover finds what waits

    def serve(self, part: PartState) -> None:
        transfer, station = cast(TransferState, part.unit), self.station_for(part)
        transfer.station, transfer.sender = station, self.hardware_for(station)
        needs_whole = transfer.sender.loss.is_possible or part.route.relays is not None
        transfer.attempts = self._attempts_of(part) if needs_whole and part.total > 0.0 else None
        if self.on:
            super().serve(part)
        else:
            self.pace(part, 0.0, 0.0, "off")

    def _attempts_of(self, part: PartState) -> Attempts:
        """A part that has set out again goes on with its attempt, and remembers its whole size."""
        if self.attempts is None:
            self.attempts = {}
        attempts = self.attempts.setdefault(part, Attempts())
        part.total = attempts.whole_bits = max(attempts.whole_bits, part.total)
        return attempts

    def finish(self, part: PartState) -> None:
        self.ending, part.bits = part, part.total  # a relay sends all on, not just the last rest
        super().finish(part)
        self.ending = None

    def withdraw(self, part: PartState) -> None:
        by_part = self.attempts
        attempts = None if by_part is None else by_part.get(part)
        super().withdraw(part)
        if by_part is not None and attempts is not None and not (part.gone or part is self.ending):
            for dropped in [each for each in by_part if each.gone]:  # while between stations
                del by_part[dropped]
            by_part[part] = attempts

    def connect(self, part: PartState, transfer: TransferState, medium: Medium) -> None:
        transfer.peer().uplink.check_downlink(self.device(), transfer.peer())
        super().connect(part, transfer, medium)

    def is_misplaced(self, part: PartState) -> bool:
        if self.on or is_drained(part):
            return super().is_misplaced(part)
        return self.station_for(part) is not cast(TransferState, part.unit).station

    def pace(self, part: PartState, rate: float, power_w: float, why: str) -> None:
        super().pace(part, rate, 0.0, why)
        self.receive(part, part.rate != 0.0)
        transfer = cast(TransferState, part.unit)
        self._let_station_draw(transfer, part.rate != 0.0 and transfer.medium is not None)

    def _let_station_draw(self, transfer: TransferState, sends: bool) -> None:
        power_w = self.station_w(transfer.sender, transfer.power_w) if sends else 0.0
        if power_w != transfer.station_w:
            cast(Sending, transfer.peer().sending).change_load(transfer.station_w, power_w)
            transfer.station_w = power_w

    def release(self, part: PartState) -> None:
        self._let_station_draw(cast(TransferState, part.unit), False)
        super().release(part)
        self.receive(part, False)

    def settle(self, part: PartState) -> None:
        super().settle(part)
        if self.receiving is not None and part in self.receiving.booked_j:
            self.receiving.set(part, True)

    def consumed_j(self) -> float:
        return 0.0 if self.receiving is None else self.receiving.consumed_j()

    def couples_parts(self) -> bool:
        return self.receiving_w > 0.0

    def divide(self, stages: list[StageState]) -> None:
        super().divide(stages)
        moving = [stage for stage in stages if stage.speed and stage.is_sending]
        for stage in stages:
            stage.power = 1.0 / len(moving) if stage in moving else 0.0

    def receive(self, part: PartState, receives: bool) -> None:
        receiving = self.receiving
        if receiving is not None:
            was_w = receiving.drawn_w()
            receiving.set(part, receives)
            if self.supply is not None and receiving.drawn_w() != was_w:
                self.supply.change_load(was_w, receiving.drawn_w())

    def chosen_station(self, part: PartState) -> Node | None:
        return chosen_way_down(part, self.device())

    def receiver_by(self, part: PartState, station: Node) -> Node:
        return self.device()

    def hardware_for(self, peer: Node) -> Hardware:
        return peer.transmitter.hardware

    def asked_w(self, part: PartState, peer: Node) -> float:
        return peer.transmitter.power_w

    def asked_subcarriers(self, part: PartState, peer: Node) -> i64:
        return self.hardware_for(peer).subcarriers

    def station_w(self, sender: Hardware, radiated_w: float) -> float:
        return sender.drawn_w(radiated_w)

    def drawn_w(self, radiated_w: float) -> float:
        return self.receiving_w

    def medium_at(self, station: Node) -> Medium:
        return station.downlink
