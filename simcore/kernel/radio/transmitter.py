"""A device's transmitter, whose power and subcarriers an agent can choose."""

from typing import Final, cast

from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Context, Discipline, Kind, is_drained
from edgelark.simcore.kernel.events.clock import UPLINK_ENDS
from edgelark.simcore.kernel.radio.hardware import Hardware
from edgelark.simcore.kernel.radio.medium import Medium, TransferState
from edgelark.simcore.kernel.radio.transceiver import Transceiver
from edgelark.simcore.vocabulary import UPLINK, UPLINK_WAIT

_KIND: Final = Kind("uplink", "uplink", UPLINK_ENDS, (UPLINK_WAIT, UPLINK), True)


class Transmitter(Transceiver):
    def __init__(
        self, context: Context, name: str, hardware: Hardware, discipline: Discipline
    ) -> None:
        super().__init__(context, name, _KIND, hardware, discipline)
        self.paused = False  # by an agent's zero power; a default of 0 W only means "unpriced"
        self.changes: i64 = 0

    def chosen_station(self, part: PartState) -> Node | None:
        return part.route.via

    def medium_at(self, station: Node) -> Medium:
        return station.uplink

    def receiver_by(self, part: PartState, station: Node) -> Node:
        return station

    def has_transfers(self) -> bool:
        """Say whether any part has begun here and not ended."""
        return self.running.size > 0

    def is_owners(self, part: PartState) -> bool:
        """A part's own settings hold for its owner's transmitter, not for those of helpers."""
        return part.task.node is self.node

    def asked_w(self, part: PartState, peer: Node) -> float:
        return part.route.power_w if part.route.power_w and self.is_owners(part) else self.power_w

    def asked_subcarriers(self, part: PartState, peer: Node) -> i64:
        width = part.route.subcarriers
        return width if width and self.is_owners(part) else self.subcarriers

    def is_paused(self, part: PartState) -> bool:
        return self.paused and not (part.route.power_w and self.is_owners(part))

    def change(self, power_w: float | None, subcarriers: int | None) -> None:
        """Take new settings, which override those of the parts that are being sent."""
        self.changes += 1
        if power_w is not None:
            self.power_w, self.paused = power_w, power_w == 0.0
        if subcarriers is not None:
            self.subcarriers = subcarriers
        for part in self.running.members():
            if (part.route.power_w or part.route.subcarriers) and self.is_owners(part):
                route = part.route = part.route.copy()
                route.power_w = route.power_w if power_w is None else 0.0
                route.subcarriers = route.subcarriers if subcarriers is None else i64(0)
            if self.on and not is_drained(part):
                self._resend(part, cast(TransferState, part.unit))

    def _resend(self, part: PartState, transfer: TransferState) -> None:
        medium = transfer.medium
        if medium is not None and not self.is_paused(part):
            if self.ask(part, transfer):
                medium.scheduler.changed(medium, transfer)
        elif medium is not None or not self.paused:
            self.release(part)
            self.serve(part)
