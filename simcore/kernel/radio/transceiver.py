"""A device's end of the radio: a resource whose links draw their rate from a station's medium."""

from typing import cast

from edgelark.simcore.kernel.core.claim import Claim
from edgelark.simcore.kernel.core.job import Work
from edgelark.simcore.kernel.core.nodes import Station
from edgelark.simcore.kernel.core.resource import Resource, Unit
from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.kernel.events.stopwatch import Stopwatch
from edgelark.simcore.kernel.radio.medium import Medium, Transfer
from edgelark.simcore.kernel.radio.ofdma import Ofdma
from edgelark.simcore.kernel.radio.own_interference import slow_down


def hindrance(work: Work, station: Station, chosen: bool) -> str:
    """Say what keeps a part from a station. A handover spares one that the agent has chosen."""
    if not station.up:
        return "outage"
    device = work.job.device
    return "handover" if not chosen and device.now_ns() < device.attachment.resumes_ns else ""


class Transceiver(Resource):
    def chosen_station(self, work: Work) -> Station | None:
        """Return the station that the part's own `via` gives it, if it does."""
        raise NotImplementedError

    def medium_at(self, station: Station) -> Medium:
        raise NotImplementedError

    def connect(self, work: Work, transfer: Transfer, medium: Medium) -> None:
        medium.join(transfer)

    def new_unit(self) -> Unit:
        return Transfer(self)

    def station_for(self, work: Work) -> Station:
        # Plans are checked before they are placed, so there is a station.
        return self.chosen_station(work) or cast(Station, work.job.device.station)

    def obstacle(self, work: Work) -> str:
        return hindrance(work, self.station_for(work), self.chosen_station(work) is not None)

    def serve(self, work: Work) -> None:
        transfer = cast(Transfer, work.unit)
        chosen = self.chosen_station(work)
        station = transfer.station = chosen or cast(Station, work.job.device.station)
        why = hindrance(work, station, chosen is not None)
        if why:
            transfer.cut_off_ns = self.clock.now_ns
            self.cut_off = self.cut_off or Stopwatch()
            self.cut_off.change(1, self.clock.now_ns)
            self.pace(work, 0.0, 0.0, why)
        else:
            self.connect(work, transfer, self.medium_at(station))

    def release(self, work: Work) -> None:
        transfer = cast(Transfer, work.unit)
        medium = transfer.medium
        if medium is not None:
            medium.leave(transfer)
        else:
            self._book_cut_off(work, transfer)

    def close(self, work: Work) -> None:
        if work.unit is not None:
            self._book_cut_off(work, cast(Transfer, work.unit))
        super().close(work)

    def is_misplaced(self, work: Work) -> bool:
        """Say whether a running part should be at another station, or start or stop waiting."""
        transfer = cast(Transfer, work.unit)
        if transfer.is_drained:
            return False
        if self.station_for(work) is not transfer.station:
            return True
        return bool(self.obstacle(work)) != (transfer.cut_off_ns >= 0)

    def resumes_s(self, work: Work) -> float:
        """Return what is left of a handover's interruption."""
        left_ns = work.job.device.attachment.resumes_ns - self.clock.now_ns
        return to_s(left_ns) if left_ns > 0 and self.chosen_station(work) is None else 0.0

    def divide(self, claims: list[Claim]) -> None:
        by_station: dict[Station, list[Claim]] = {}
        for claim in claims:
            by_station.setdefault(self.station_for(claim.work), []).append(claim)
        for station, together in by_station.items():
            medium = self.medium_at(station)
            medium.divide(together)
        if len(by_station) > 1 and isinstance(medium, Ofdma) and medium.band.interference.exists():
            slow_down(medium.band, by_station)

    def _book_cut_off(self, work: Work, transfer: Transfer) -> None:
        if transfer.cut_off_ns >= 0:
            work.add_cut_off(self.clock.now_ns - transfer.cut_off_ns)
            cast(Stopwatch, self.cut_off).change(-1, self.clock.now_ns)
            transfer.cut_off_ns = -1
