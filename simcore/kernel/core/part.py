"""One part of a task, on its way through the resources."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mypy_extensions import i64, mypyc_attr

from edgelark.simcore import vocabulary as words
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.route import Route
from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.kernel.events.heap import Event

if TYPE_CHECKING:
    from edgelark.simcore.kernel.backhaul.backhaul import Path
    from edgelark.simcore.kernel.compute.processor import Processor
    from edgelark.simcore.kernel.core.resource import Resource, Unit
    from edgelark.simcore.kernel.core.task import TaskState


@mypyc_attr(free_list_len=1)
class PartState(Event):
    """One part of a job. As an event, it is the end of a link's latency."""

    def __init__(self, task: TaskState, index: i64, route: Route, now_ns: i64) -> None:
        super().__init__()
        self.assign(task, route)
        self.index = index
        self.sibling: PartState | None = None
        self.step: i64 = 0
        self.gone = False  # ended or withdrawn
        self.computed = False
        self.inbound = False  # counted by the server that it is heading for
        self.event: i64 = 0  # its latest in the trace
        # Its data between nodes:
        self.at: Node | None = None
        self.bits = 0.0
        self.path: Path | None = None
        self.hop: i64 = 0
        self.losses: i64 = 0
        self.collided = False  # its present attempt
        self.backoff_ends_ns: i64 = 0
        # In a resource. `left` is what remains of `total`, in bits or cycles, as of `paced_ns`.
        self.resource: Resource | None = None
        self.unit: Unit | None = None
        self.total = 0.0
        self.left = 0.0
        self.rate = 0.0
        self.power_w = 0.0
        self.paced_ns = now_ns
        self.entry: i64 = 0  # its place in the order of entry
        self.rank = 0.0
        self.place: i64 = -1  # in a `Ranking`
        self.mark = 0.0  # virtual time, under processor sharing
        self.off_mark_ns: i64 = 0
        self.cut_off_mark_ns: i64 = 0
        # The time in each stage, up to `since_ns`:
        self.stage: i64 = words.HELD
        self.since_ns = now_ns
        self.held_ns: i64 = now_ns - task.arrival_ns
        self.uplink_wait_ns: i64 = 0
        self.uplink_ns: i64 = 0
        self.backhaul_ns: i64 = 0
        self.cpu_wait_ns: i64 = 0
        self.cpu_ns: i64 = 0
        self.downlink_ns: i64 = 0
        self.off_ns: i64 = 0
        self.cut_off_s = 0.0  # in a graph, which counts that of one chain

    def assign(self, task: TaskState, route: Route) -> None:
        self.task = task
        self.route = route
        self.size_bits = task.size_bits * route.share
        self.cycles = task.cycles * route.share
        self.handovers = task.node.attachment.handovers  # by the time that it was placed

    def happen(self) -> None:
        self.task.flow.router.land(self)

    def processor(self) -> Processor | None:
        host = self.route.host
        return self.task.node.processor if host is None else host.processor

    def is_unbound(self) -> bool:
        """Say whether it is for `serving`, on a device that has no station yet."""
        host = self.route.host
        return host is not None and host.is_unbound

    def await_station(self) -> bool:
        """Wait outside any queue, if it is unbound. Return whether it does."""
        if self.is_unbound():
            self.stage = words.UPLINK_WAIT
        return self.is_unbound()

    def awaits_station(self) -> bool:
        return self.stage == words.UPLINK_WAIT and self.resource is None and not self.gone

    def stop_awaiting_station(self, now_ns: i64) -> None:
        self.add_cut_off(self.spend(now_ns))
        self.stage = words.HELD

    def add_cut_off(self, elapsed_ns: i64) -> None:
        """A task's time without a station is the mean of its parts', or that of a graph's chain."""
        task = self.task
        if task.graph is not None:
            self.cut_off_s += to_s(elapsed_ns)
        elif task.routes is not None:
            task.cut_off_s += to_s(elapsed_ns) / float(len(task.routes.routes))

    def computed_share(self) -> float:
        resource = self.resource
        if resource is not None and resource.kind.busy_stage == words.CPU:
            return 1.0 - resource.remaining(self) / self.total
        return 1.0 if self.gone or self.computed else 0.0

    def take_over(self, earlier: PartState, now_ns: i64) -> None:
        """Go on from the stage times of a part that has ended. The time since counts as held."""
        self.stage, self.since_ns = words.HELD, now_ns
        self.held_ns = earlier.held_ns + now_ns - earlier.since_ns
        self.uplink_wait_ns = earlier.uplink_wait_ns
        self.uplink_ns = earlier.uplink_ns
        self.backhaul_ns = earlier.backhaul_ns
        self.cpu_wait_ns = earlier.cpu_wait_ns
        self.cpu_ns = earlier.cpu_ns
        self.downlink_ns = earlier.downlink_ns
        self.off_ns = earlier.off_ns
        self.cut_off_s = earlier.cut_off_s

    def spend(self, now_ns: i64) -> i64:
        """Book the time since the last change to the present stage, and return it."""
        elapsed_ns, stage = now_ns - self.since_ns, self.stage
        self.since_ns = now_ns
        if stage == words.UPLINK:
            self.uplink_ns += elapsed_ns
        elif stage == words.CPU:
            self.cpu_ns += elapsed_ns
        elif stage == words.CPU_WAIT:
            self.cpu_wait_ns += elapsed_ns
        elif stage == words.UPLINK_WAIT:
            self.uplink_wait_ns += elapsed_ns
        elif stage == words.BACKHAUL:
            self.backhaul_ns += elapsed_ns
        elif stage == words.DOWNLINK:
            self.downlink_ns += elapsed_ns
        elif stage == words.OFF:
            self.off_ns += elapsed_ns
        else:
            self.held_ns += elapsed_ns
        return elapsed_ns
