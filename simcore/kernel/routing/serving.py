"""What the target `serving` stands for, and the parts that wait to learn it.

While a device has no station, `serving` is a stand-in without a server. Its parts wait, in the
transmitter's queue if they have bits, and are bound to a real target when a station comes up.
"""

import math
from typing import cast, final

from mypy_extensions import i64

from edgelark.simcore.kernel.backhaul.backhaul import Backhaul
from edgelark.simcore.kernel.core.graph import Site
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.resource import Context
from edgelark.simcore.kernel.core.route import CheckedPlan
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.core.task_log import TaskLog
from edgelark.simcore.state import State
from edgelark.simcore.vocabulary import UNFINISHED


@final
class Serving(State):
    def __init__(
        self,
        context: Context,
        log: TaskLog,
        stations: list[Node],
        cloud: Node,
        unbound: Node,
        backhaul: Backhaul | None,
    ) -> None:
        self.context = context
        self.log = log
        self.servers = {station.name: station for station in stations if station.processor}
        self.stations = stations
        self.cloud = cloud
        self.unbound = unbound
        self.backhaul = backhaul
        self.nearest: dict[str, tuple[int, str]] | None = None  # until a station goes down or up
        self.waiting: dict[Node, dict[TaskState, None]] = {}

    def host(self, device: Node) -> Node:
        """Return the device's station if it has a server, or else the cloud, or the nearest."""
        station = device.station
        if station is None:
            return self.cloud
        if not station.up and not device.is_wired:
            return self.unbound if self.servers or self.cloud.processor is None else self.cloud
        if station.processor is not None:
            return station
        if self.cloud.processor is not None:
            return self.cloud
        return self._nearest_server(device, station) if self.servers else station

    def stand_in(self) -> Node | None:
        """Return a station for a view to show while `serving` is a target: all are then alike."""
        if any(station.up for station in self.servers.values()):
            return None
        return next(iter(self.servers.values() or self.stations), None)

    def can_compute(self) -> bool:
        return bool(self.servers) or self.cloud.processor is not None

    def note(self, task: TaskState) -> None:
        """A task has a part for the stand-in."""
        self.waiting.setdefault(task.node, {})[task] = None

    def switched(self) -> None:
        """Stations have gone down or come up, and devices have handed over."""
        self.nearest = None
        cause = self.context.trace.cause
        for device in [each for each in self.waiting if not self.host(each).is_unbound]:
            for task in self.waiting.pop(device):
                if task.status == UNFINISHED and self._is_unbound(task):
                    self.context.trace.cause = cause
                    self._bind(task, self.host(device))

    def _is_unbound(self, task: TaskState) -> bool:
        return any(part.is_unbound() for part in task.open_parts_list())

    def _bind(self, task: TaskState, host: Node) -> None:
        parts = [part for part in task.open_parts_list() if part.is_unbound()]
        self.context.trace.bound(task, host.member.code)
        self._rename_target(task, host)
        for part in parts:
            part.route = part.route.to(host)
        if not self._bind_subtasks(task, host):
            self.context.router.drop([task], "outage")
            return
        for part in parts:
            if part.awaits_station():
                part.stop_awaiting_station(self.context.clock.now_ns)
                self.context.router.walk(part)
            elif task.graph is None and host.processor is not None and part.step > 0:
                host.processor.expect(part)

    def _bind_subtasks(self, state: TaskState, host: Node) -> bool:
        """Return whether all of them can run there."""
        task = state.graph
        for subtask in [] if task is None else task.subtasks:
            site, part = subtask.site, subtask.part
            if task is not None and site is not None and part and site.host is self.unbound:
                routes = site.compute, site.up, site.across, site.down, site.report
                subtask.site = Site(*[route.to(host) for route in routes])
                subtask.cycles = part.cycles = task.cycles_on(subtask.listed, host.member.group)
                if math.isnan(part.cycles):
                    return False
        return True

    def _rename_target(self, task: TaskState, host: Node) -> None:
        plan = cast(CheckedPlan, task.routes)
        names = [host.name if n == self.unbound.name else n for n in plan.target.split("+")]
        target = "+".join(dict.fromkeys(names))
        task.routes = CheckedPlan(list(plan.routes), target, self.log.code(target), plan.plan)
        if task.graph is not None:
            task.graph.targets = []

    def _nearest_server(self, device: Node, station: Node) -> Node:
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
