"""A device's end of the radio: a resource whose links draw their rate from a station's medium."""

from typing import cast

from edgelark.simcore.kernel.core.claim import Claim
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Resource, Unit
from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.kernel.events.stopwatch import Stopwatch
from edgelark.simcore.kernel.radio.medium import Medium, TransferState
from edgelark.simcore.kernel.radio.ofdma import Ofdma
from edgelark.simcore.kernel.radio.own_interference import slow_down


def hindrance(part: PartState, station: Node, chosen: bool) -> str:
    """Say what keeps a part from a station. A handover spares one that the agent has chosen."""
    if not station.up:
        return "outage"
    device = part.task.node
    return "handover" if not chosen and device.now_ns() < device.attachment.resumes_ns else ""


class Transceiver(Resource):
    def chosen_station(self, part: PartState) -> Node | None:
        """Return the station that the part's own `via` gives it, if it does."""
        raise NotImplementedError

    def medium_at(self, station: Node) -> Medium:
        raise NotImplementedError

    def connect(self, part: PartState, transfer: TransferState, medium: Medium) -> None:
        medium.join(transfer)

    def new_unit(self) -> Unit:
        return TransferState(self)

    def station_for(self, part: PartState) -> Node:
        # Plans are checked before they are placed, so there is a station.
        return self.chosen_station(part) or cast(Node, part.task.node.station)

    def obstacle(self, part: PartState) -> str:
        return hindrance(part, self.station_for(part), self.chosen_station(part) is not None)

    def serve(self, part: PartState) -> None:
        transfer = cast(TransferState, part.unit)
        chosen = self.chosen_station(part)
        station = transfer.station = chosen or cast(Node, part.task.node.station)
        why = hindrance(part, station, chosen is not None)
        if why:
            transfer.cut_off_ns = self.clock.now_ns
            self.cut_off = self.cut_off or Stopwatch()
            self.cut_off.change(1, self.clock.now_ns)
            self.pace(part, 0.0, 0.0, why)
        else:
            self.connect(part, transfer, self.medium_at(station))

    def pace(self, part: PartState, rate: float, power_w: float, why: str) -> None:
        super().pace(part, rate, power_w, why)
        transfer = cast(TransferState, part.unit)
        if transfer.is_pooled:  # only its power has changed, and the pool still times its end
            transfer.due_ns = NEVER

    def remaining(self, part: PartState) -> float:
        transfer = cast("TransferState | None", part.unit)
        if transfer is not None and transfer.is_pooled:
            return cast(Medium, transfer.medium).pooled_bits(transfer)
        return super().remaining(part)

    def release(self, part: PartState) -> None:
        transfer = cast(TransferState, part.unit)
        medium = transfer.medium
        if medium is not None:
            medium.leave(transfer)
        else:
            self._book_cut_off(part, transfer)

    def close(self, part: PartState) -> None:
        if part.unit is not None:
            self._book_cut_off(part, cast(TransferState, part.unit))
        super().close(part)

    def is_misplaced(self, part: PartState) -> bool:
        """Say whether a running part should be at another station, or start or stop waiting."""
        transfer = cast(TransferState, part.unit)
        if transfer.is_drained:
            return False
        if self.station_for(part) is not transfer.station:
            return True
        return bool(self.obstacle(part)) != (transfer.cut_off_ns >= 0)

    def resumes_s(self, part: PartState) -> float:
        """Return what is left of a handover's interruption."""
        left_ns = part.task.node.attachment.resumes_ns - self.clock.now_ns
        return to_s(left_ns) if left_ns > 0 and self.chosen_station(part) is None else 0.0

    def divide(self, claims: list[Claim]) -> None:
        by_station: dict[Node, list[Claim]] = {}
        for claim in claims:
            by_station.setdefault(self.station_for(claim.part), []).append(claim)
        for station, together in by_station.items():
            medium = self.medium_at(station)
            medium.divide(together)
        if len(by_station) > 1 and isinstance(medium, Ofdma) and medium.band.interference.exists():
            slow_down(medium.band, by_station)

    def _book_cut_off(self, part: PartState, transfer: TransferState) -> None:
        if transfer.cut_off_ns >= 0:
            part.add_cut_off(self.clock.now_ns - transfer.cut_off_ns)
            cast(Stopwatch, self.cut_off).change(-1, self.clock.now_ns)
            transfer.cut_off_ns = -1
