"""A device's transmitter: a queue whose links draw their rate from a station's radio."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

from edgelark.simcore.kernel.clock import UPLINK_ENDS, Clock
from edgelark.simcore.kernel.own_methods import give_own_methods
from edgelark.simcore.kernel.queue import Discipline, Queue
from edgelark.simcore.kernel.routes import Route
from edgelark.simcore.kernel.work import Job, Work


class Limits(NamedTuple):
    """A transmitter's bounds, apart from its highest power."""

    min_w: float = 0.0
    min_subcarrier_w: float = 0.0
    max_subcarrier_w: float = math.inf
    min_subcarriers: int = 1
    max_subcarriers: float = math.inf

    @property
    def tie_power_to_width(self) -> bool:
        return self.max_subcarrier_w < math.inf


class Uplink(Queue):
    __slots__ = ("limits", "max_power_w", "paused", "power_w", "rate_bps", "subcarriers")

    def __init__(
        self,
        clock: Clock,
        node: str,
        links: float,
        discipline: Discipline,
        power_w: float,
        subcarriers: int,
        limits: Limits,
    ) -> None:
        super().__init__(clock, node, UPLINK_ENDS, links, discipline)
        self.limits = limits
        self.rate_bps = 0.0  # its own, in place of the fixed radio's
        self.max_power_w = power_w
        self.power_w = self.power_range_w(subcarriers)[1]
        self.subcarriers = subcarriers
        self.paused = False  # by an agent's zero power; a default of 0 W only means "unpriced"

    def power_range_w(self, subcarriers: int) -> tuple[float, float]:
        limits = self.limits
        least_w = max(limits.min_w, subcarriers * limits.min_subcarrier_w)
        return least_w, min(self.max_power_w, subcarriers * limits.max_subcarrier_w)

    def outlook(self, job: Job, route: Route, bits: float) -> tuple[float, float, float]:
        """Estimate the wait, the time on air and the energy of sending."""
        station, power_w = route.via or job.device.station, route.power_w or self.power_w
        if station is None or (self.paused and not power_w):
            return math.inf, 0.0, 0.0
        subcarriers = route.subcarriers or self.subcarriers
        wait_s, rate_bps = station.medium.outlook(job.device, power_w, subcarriers)
        if not rate_bps:
            return math.inf, 0.0, 0.0
        if self.running_parts >= self.servers or not self.on:
            wait_s += self.backlog() / rate_bps / self.servers
        air_s = bits / rate_bps
        return wait_s, air_s, power_w * air_s

    def serve(self, work: Work) -> None:
        route = work.route
        station = route.via or work.job.device.station
        assert station is not None  # plans are checked before they are placed
        work.station = station
        work.asked_w = route.power_w or self.power_w
        work.asked_subcarriers = route.subcarriers or self.subcarriers
        work.channels = ()
        if self.paused and not route.power_w:
            self.pace(work, 0.0, 0.0, "zero power")
        else:
            station.medium.join(self, work)

    def release(self, work: Work) -> None:
        medium = work.station.medium
        if work in medium.members:
            medium.leave(work)

    def change(self, power_w: float | None, subcarriers: int | None) -> None:
        """Take new settings, which override those of the parts that are being sent."""
        overridden: dict[str, None] = {}
        if power_w is not None:
            self.power_w, self.paused = power_w, power_w == 0
            overridden["power_w"] = None
        if subcarriers is not None:
            self.subcarriers = subcarriers
            overridden["subcarriers"] = None
        for work in self.running:
            if work.route.power_w or work.route.subcarriers:
                work.route = replace(work.route, **overridden)  # type: ignore[arg-type]
            if self.on:
                self._resend(work)

    def _resend(self, work: Work) -> None:
        route, medium = work.route, work.station.medium
        if work in medium.members and not (self.paused and not route.power_w):
            asked = route.power_w or self.power_w, route.subcarriers or self.subcarriers
            if asked != (work.asked_w, work.asked_subcarriers):
                work.asked_w, work.asked_subcarriers = asked
                medium.update(work)
        elif work in medium.members or not self.paused:
            self.release(work)
            self.serve(work)


give_own_methods(Uplink)


class Wired(Uplink):
    """The way from a station to itself, which takes no time, for the station's own work."""

    def outlook(self, job: Job, route: Route, bits: float) -> tuple[float, float, float]:
        return 0.0, 0.0, 0.0

    def enter(self, work: Work, amount: float) -> None:
        assert work.job.device.station is not None
        work.station = work.job.device.station
        work.then(work)
