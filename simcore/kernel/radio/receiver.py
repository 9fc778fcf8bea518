"""A device's receiver. All that comes down comes at once, and nothing is lost.

A receiver draws a constant power while any download has a rate, and those downloads share its
energy equally. Listening, waking up and decoding effort are left out.
"""

import math
from typing import Final, cast, final

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Context, Discipline, Kind, is_drained
from edgelark.simcore.kernel.core.stage import StageState
from edgelark.simcore.kernel.core.waiting import Order
from edgelark.simcore.kernel.events.clock import BACKHAUL_ENDS
from edgelark.simcore.kernel.radio.hardware import Hardware
from edgelark.simcore.kernel.radio.loss import Loss
from edgelark.simcore.kernel.radio.medium import Medium, TransferState
from edgelark.simcore.kernel.radio.receiving import Receiving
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

    def has_room(self) -> bool:
        return True  # even while it is off, so that a handover finds what waits

    def serve(self, part: PartState) -> None:
        if self.on:
            super().serve(part)
        else:
            cast(TransferState, part.unit).station = self.station_for(part)
            self.pace(part, 0.0, 0.0, "off")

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

    def release(self, part: PartState) -> None:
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

    def drawn_w(self, radiated_w: float) -> float:
        return self.receiving_w

    def medium_at(self, station: Node) -> Medium:
        return station.downlink
