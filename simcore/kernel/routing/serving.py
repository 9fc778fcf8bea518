"""What the target `serving` stands for, and the parts that wait to learn it.

While a device has no station, `serving` is a placeholder without a server. Its parts wait, in the
transmitter's queue if they have bits, and are bound to a real target when a station comes up.
"""

import math
from typing import cast, final

from edgelark.simcore.kernel.backhaul.backhaul import Backhaul
from edgelark.simcore.kernel.compute.processor import Processor
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.events.heap import Event
from edgelark.simcore.kernel.routing.router import Router
from edgelark.simcore.state import State
from edgelark.simcore.vocabulary import UNFINISHED


@final
class Serving(State):
    def __init__(
        self,
        router: Router,
        stations: list[Node],
        cloud: Node,
        unbound: Node,
        backhaul: Backhaul | None,
    ) -> None:
        self.router = router
        self.servers = {station.name: station for station in stations if station.processor}
        # A part placed before `serving` is bound is spread over no more cores than this has.
        servers = [cast(Processor, station.processor) for station in self.servers.values()]
        self.least_server = min(servers, key=_cores_per_part, default=None)
        self.stations = stations
        self.cloud = cloud
        self.unbound = unbound
        self.backhaul = backhaul
        self.nearest: dict[str, tuple[int, str]] | None = None  # until a station goes down or up
        self.on_change: Event | None = None  # hears when other stations may be up or in range

    def host(self, device: Node) -> Node:
        """Return the device's station if it has a server, or else the cloud, or the nearest."""
        station = device.station
        if station is None:
            return self.cloud
        if not station.hears(device) and not device.is_wired:
            return self.unbound if self.servers or self.cloud.processor is None else self.cloud
        if station.processor is not None:
            return station
        if self.cloud.processor is not None:
            return self.cloud
        return self._nearest_server(device, station) if self.servers else station

    def host_with(self, device: Node, memory_bits: float) -> Node:
        """Return the host for a task that needs memory. Servers that are too small are passed over.

        If all are, it is the usual one, which then refuses the task.
        """
        usual, station = self.host(device), device.station
        if usual.processor is None or station is None or _can_hold(usual, memory_bits):
            return usual
        if _can_hold(self.cloud, memory_bits):
            return self.cloud
        large = [each for each in self.servers.values() if _can_hold(each, memory_bits)]
        up = [each for each in [*device.attachment.best_servers, *large] if each.up]
        up, backhaul = [each for each in up if _can_hold(each, memory_bits)], self.backhaul
        if not up:
            return self.unbound if large else usual
        if backhaul is None:
            return up[0]
        latencies_ns = [backhaul.latency_ns(station, each) for each in up]
        return up[latencies_ns.index(min(latencies_ns))]

    def can_hold(self, memory_bits: float) -> bool:
        return any(_can_hold(each, memory_bits) for each in [self.cloud, *self.servers.values()])

    def station_to_show(self) -> Node | None:
        """Return any station, for a view to show while no server may be in reach; else None."""
        reach = self.stations[0].reach if self.stations else None
        is_limited = reach is not None and reach.is_limited
        if not is_limited and any(station.up for station in self.servers.values()):
            return None
        return next(iter(self.servers.values() or self.stations), None)

    def can_compute(self) -> bool:
        return bool(self.servers) or self.cloud.processor is not None

    def switched(self) -> None:
        """Stations have gone down or come up, and devices have handed over."""
        self.nearest = None
        self.bind_waiting()

    def bind_waiting(self) -> None:
        if self.on_change is not None:
            self.on_change.happen()
        waiting, trace = self.router.awaiting_station, self.router.trace
        cause = trace.cause
        for device in [each for each in waiting if not self.host(each).is_unbound]:
            for task in waiting.pop(device):
                if task.status == UNFINISHED and self.unbound.name in task.target.split("+"):
                    trace.cause, host = cause, self.host_with(device, task.memory_bits())
                    if host.is_unbound:
                        waiting.setdefault(device, {})[task] = None
                    else:
                        self._bind(task, host)

    def _bind(self, task: TaskState, host: Node) -> None:
        self.router.trace.bound(task, host.member.code)
        names = [
            host.name if each == self.unbound.name else each for each in task.target.split("+")
        ]
        task.target = "+".join(dict.fromkeys(names))
        placed = task.unended_parts()
        for part in placed + [later for each in placed for later in each.followers()]:
            _bind_part(part, host)
        if any(math.isnan(part.cycles) for part in placed):  # a subtask that cannot run there
            self.router.drop([task], "outage")
            return
        for part in placed:
            if part.awaits_station():
                part.stop_idling(self.router.clock.now_ns)
                self.router.resume(part)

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
            if backhaul.latency_ns(station, server) == least_ns:
                return server
        return self.servers[name]


def _can_hold(host: Node, memory_bits: float) -> bool:
    return host.processor is not None and host.processor.can_hold(memory_bits)


def _cores_per_part(server: Processor) -> int:
    return server.chip.cores_per_part


def _bind_part(part: PartState, host: Node) -> None:
    if part.at.is_unbound:
        part.at = host
    if part.route.is_unbound():
        part.route = part.route.copy()
        part.route.host, graph = host, part.task.graph
        part.price = part.present_price()
        if host.processor is not None and part.route.frequency_hz:
            chip = host.processor.chip
            part.route.frequency_hz = min(max(part.route.frequency_hz, chip.min_hz), chip.max_hz)
        if graph is not None and not part.is_transfer:
            subtask = graph.subtasks[part.index]
            subtask.route, part.cycles = part.route, graph.cycles_at(subtask.listed, host)
        if host.processor is not None and part.cycles > 0.0:
            host.processor.expect(part)
