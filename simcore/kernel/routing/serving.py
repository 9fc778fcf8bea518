"""What the target `serving` stands for, and the parts that wait to learn it.

While a device has no station, `serving` is a stand-in without a server. Its parts wait, in the
transmitter's queue if they have bits, and are bound to a real target when a station comes up.
"""

import math
from typing import cast, final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.graph import Site
from edgelark.simcore.kernel.core.job import Job
from edgelark.simcore.kernel.core.nodes import Device, Station
from edgelark.simcore.kernel.core.resource import Context
from edgelark.simcore.kernel.core.route import Routes
from edgelark.simcore.kernel.core.task_log import TaskLog
from edgelark.simcore.kernel.routing.backhaul import Backhaul
from edgelark.simcore.state import State
from edgelark.simcore.vocabulary import UNFINISHED


@final
class Serving(State):
    def __init__(
        self,
        context: Context,
        log: TaskLog,
        stations: list[Station],
        cloud: Station,
        unbound: Station,
        backhaul: Backhaul | None,
    ) -> None:
        self.context = context
        self.log = log
        self.servers = {station.name: station for station in stations if station.server}
        self.stations = stations
        self.cloud = cloud
        self.unbound = unbound
        self.backhaul = backhaul
        self.nearest: dict[str, tuple[int, str]] | None = None  # until a station goes down or up
        self.waiting: dict[Device, dict[Job, None]] = {}

    def host(self, device: Device) -> Station:
        """Return the device's station if it has a server, or else the cloud, or the nearest."""
        station = device.station
        if station is None:
            return self.cloud
        if not station.up and not device.wired:
            return self.unbound if self.servers or self.cloud.server is None else self.cloud
        if station.server is not None:
            return station
        if self.cloud.server is not None:
            return self.cloud
        return self._nearest_server(device, station) if self.servers else station

    def stand_in(self) -> Station | None:
        """Return a station for a view to show while `serving` is a target: all are then alike."""
        if any(station.up for station in self.servers.values()):
            return None
        return next(iter(self.servers.values() or self.stations), None)

    def can_compute(self) -> bool:
        return bool(self.servers) or self.cloud.server is not None

    def note(self, job: Job) -> None:
        """A task has a part for the stand-in."""
        self.waiting.setdefault(job.device, {})[job] = None

    def switched(self) -> None:
        """Stations have gone down or come up, and devices have handed over."""
        self.nearest = None
        cause = self.context.trace.cause
        for device in [each for each in self.waiting if not self.host(each).is_unbound]:
            for job in self.waiting.pop(device):
                if job.status == UNFINISHED and self._is_unbound(job):
                    self.context.trace.cause = cause
                    self._bind(job, self.host(device))

    def _is_unbound(self, job: Job) -> bool:
        return any(work.is_unbound() for work in job.open_works())

    def _bind(self, job: Job, host: Station) -> None:
        works = [work for work in job.open_works() if work.is_unbound()]
        self.context.trace.bound(job, host.member.code)
        self._rename_target(job, host)
        for work in works:
            work.route = work.route.to(host)
        if not self._bind_subtasks(job, host):
            self.context.router.drop([job], "outage")
            return
        for work in works:
            if work.awaits_station():
                work.stop_awaiting_station(self.context.clock.now_ns)
                self.context.router.walk(work)
            elif job.graph is None and host.server is not None and work.step > 0:
                host.server.expect(work)

    def _bind_subtasks(self, job: Job, host: Station) -> bool:
        """Return whether all of them can run there."""
        task = job.graph
        for piece in [] if task is None else task.pieces:
            site, work = piece.site, piece.work
            if task is not None and site is not None and work and site.host is self.unbound:
                routes = site.compute, site.up, site.across, site.down, site.report
                piece.site = Site(*[route.to(host) for route in routes])
                piece.cycles = work.cycles = task.cycles_on(piece.vertex, host.member.group)
                if math.isnan(work.cycles):
                    return False
        return True

    def _rename_target(self, job: Job, host: Station) -> None:
        plan = cast(Routes, job.routes)
        names = [host.name if n == self.unbound.name else n for n in plan.target.split("+")]
        target = "+".join(dict.fromkeys(names))
        job.routes = Routes(list(plan.routes), target, self.log.code(target), plan.plan)
        if job.graph is not None:
            job.graph.targets = []

    def _nearest_server(self, device: Device, station: Station) -> Station:
        """Return the server of least backhaul latency, and of those the best for the device."""
        best, backhaul = device.attachment.best_servers, self.backhaul
        if backhaul is None and best:
            return best[0]
        up = [] if self.nearest is not None else [n for n, s in self.servers.items() if s.up]
        if not (up or self.nearest):
            return self.unbound
        if backhaul is None:
            return self.servers[up[0]]
        if self.nearest is None:
            self.nearest = backhaul.topology.nearest(up)
        least_ns, name = self.nearest[station.name]
        for server in best:
            latency_ns: i64 = 0
            for wire in backhaul.path(station, server).wires:
                latency_ns += wire.latency_ns
            if latency_ns == least_ns:
                return server
        return self.servers[name]
