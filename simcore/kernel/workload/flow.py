"""One flow of one device: it makes tasks, and keeps their age."""

from __future__ import annotations

import math
from typing import Any, Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from edgelark.simcore.kernel.core.age import Age
from edgelark.simcore.kernel.core.graph import GraphSource
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.resource import Context
from edgelark.simcore.kernel.core.tally import Tally
from edgelark.simcore.kernel.core.task import Decider, Follower, TaskState
from edgelark.simcore.kernel.events.clock import ARRIVAL, to_ns, to_s
from edgelark.simcore.kernel.events.heap import NEVER, Event
from edgelark.simcore.kernel.workload.arrivals import Arrivals
from edgelark.simcore.kernel.workload.variants import Variants
from edgelark.simcore.laws import Certain, Law
from edgelark.simcore.randomness import mixed
from edgelark.simcore.state import Constant

# What each task draws, by its key in a scenario, with the default.
ATTRIBUTES: Final = {
    "size": 0.0,
    "cycles": 0.0,
    "cycles_per_bit": 0.0,
    "deadline": math.inf,
    "priority": 1.0,
    "result.size": 0.0,
    "result.ratio": 0.0,
    "download.size": 0.0,
}
# A flow's streams differ in the last bits of their keys. Its arrivals have the key itself.
ARRIVED: Final[u64] = 0x100  # plus the attribute's place
SUBMITTED: Final[u64] = 0x200
_LOSSES: Final[u64] = 0x300
_RESTING: Final[i64] = -1  # as the time of the next arrival, while its node is absent
SERVICE: Final[i64] = 8  # its place after ATTRIBUTES, in a flow that has labels


@final
class Attributes(Constant):
    """A law for each of ATTRIBUTES, and then for each of the flow's labels and variants' values."""

    def __init__(self, laws: list[Law]) -> None:
        self.laws = vec[Law](laws)
        # Most are certain, and need no call.
        self.certain = vec[float]([law.value if isinstance(law, Certain) else 0.0 for law in laws])
        self.drawn = vec[i64]([at for at, law in enumerate(laws) if not isinstance(law, Certain)])

    def draw(self, values: vec[float], key: u64, count: i64) -> None:
        certain = self.certain
        for index in range(len(certain)):
            values[index] = certain[index]
        for index in self.drawn:
            values[index] = self.laws[index].draw(key ^ u64(index), count)


@final
class Labels(Constant):
    """What a flow's tasks carry for caches and agents: a service, and free-form attributes.

    An attribute with `constants` is drawn as an index among those.
    """

    def __init__(
        self, constants: dict[str, tuple[Any, ...]], texts: set[str], services: i64
    ) -> None:
        self.constants = constants
        self.texts = texts  # the attributes that the table of tasks keeps as text
        self.services = services  # how many the scenario has

    def put_on(self, task: TaskState, values: vec[float]) -> None:
        attributes: dict[str, Any] = {}
        place = SERVICE
        for name, constants in self.constants.items():
            place += 1
            attributes[name] = constants[int(values[place])] if constants else values[place]
        task.service, task.attributes = i64(values[SERVICE]), attributes


@final
class FlowKind(Constant):
    """What the members of a group share for one flow."""

    def __init__(
        self,
        name: str,
        code: i64,
        drops_late: bool,
        to_station: bool,
        from_cloud: bool,
        tracks_age: bool,
        max_age_s: float,
        on_demand: bool,
        keys: list[str],
    ) -> None:
        """`keys` name what each task draws: ATTRIBUTES, and then any labels and variants."""
        self.name = name
        self.code = code  # of its name in the trace
        self.drops_late = drops_late
        self.to_station = to_station
        self.from_cloud = from_cloud
        self.tracks_age = tracks_age
        self.max_age_s = max_age_s
        self.on_demand = on_demand
        self.keys = keys
        self.values = vec[float]([0.0] * len(keys))  # of the task that is being made
        self.labels: Labels | None = None
        self.variants: Variants | None = None


class Flow(Event):
    """As an event, it is its next arrival."""

    def __init__(
        self,
        context: Context,
        index: i64,
        node: Node,
        decider: Decider,
        kind: FlowKind,
        tally: Tally,
        key: u64,
        arrivals: Arrivals,
        limit: float,
        attributes: Attributes,
        submitted_attributes: Attributes,
    ) -> None:
        super().__init__()
        self.clock = context.clock
        self.trace = context.trace
        self.router = context.router
        self.index = index  # also its turn among arrivals at one instant
        self.node = node
        self.decider = decider
        self.kind = kind
        self.tally = tally
        self.key = key
        self.arrivals = arrivals
        self.limit = limit  # only that of on_demand counts submitted tasks
        self.attributes = attributes
        self.submitted_attributes = submitted_attributes
        self.age = Age(to_ns(kind.max_age_s), node.enters_ns, node.leaves_ns)
        self.count: i64 = 0
        self.drafts: i64 = 0  # of submissions
        self.submissions: i64 = 0
        self.next_ns: i64 = NEVER
        self.missed_ns: i64 = 0  # the first arrival of its node's latest absence
        self.last_ns: i64 = -1
        self.twins: i64 = 0
        self.event: i64 = 0
        self.graphs: GraphSource | None = None
        self.home: Node | None = None  # the server that holds its state, if it has one
        self.state_bits = 0.0

    def reseed(self, salt: u64) -> None:
        self.key = mixed(self.key ^ salt)
        now_ns = self.clock.now_ns
        if self.next_ns > now_ns:
            at_ns = self.arrivals.redrawn_ns(self.key, self.count, now_ns, self.next_ns)
            if at_ns != self.next_ns:
                self.expect(at_ns)

    def loss_key(self) -> u64:
        return self.key ^ _LOSSES

    def start(self) -> None:
        self.arrivals.stop_at(self.clock.end_ns)
        self.expect(self.arrivals.next_ns(self.key, 0, 0))

    def come_back(self) -> None:
        self.age.come_back(self.node.enters_ns, self.node.leaves_ns)

    def expect(self, at_ns: i64) -> None:
        self.next_ns = at_ns if float(self.count) < self.limit else NEVER
        if self.next_ns < self.clock.end_ns:
            self.clock.schedule_in_turn(at_ns, ARRIVAL, self.index, self)

    def happen(self) -> None:
        if self.clock.now_ns == self.next_ns:  # else a fork has drawn it anew
            self.attributes.draw(self.kind.values, self.key ^ ARRIVED, self.count)
            self.count += 1
            self.arrive(self.kind.values)
        elif self.next_ns == _RESTING and self.node.present:
            self._skip_missed()

    def arrive(self, values: vec[float]) -> None:
        if not self.node.present:
            self._rest()
            return
        self.expect(self.arrivals.next_ns(self.key, self.count, self.clock.now_ns))
        self.trace.cause = self.event
        self.event = self.trace.count
        self.admit(values, None, None)

    def _rest(self) -> None:
        """Have no events until the node enters."""
        self.next_ns, self.missed_ns = _RESTING, self.clock.now_ns
        for enters_ns, _ in self.node.stays_ns[self.node.stay : self.node.stay + 2]:
            if enters_ns > self.missed_ns:
                self.clock.schedule_in_turn(enters_ns, ARRIVAL, self.index, self)
                return

    def _skip_missed(self) -> None:
        """Count the arrivals of an absence, so that later ones do not depend on it."""
        at_ns = self.arrivals.next_ns(self.key, self.count, self.missed_ns)
        while at_ns < self.clock.now_ns and float(self.count) < self.limit:
            self.count += 1
            at_ns = self.arrivals.next_ns(self.key, self.count, at_ns)
        self.expect(at_ns)

    def admit(
        self, values: vec[float], follower: Follower | None, attributes: dict[str, Any] | None
    ) -> None:
        """`attributes` replace those that were drawn."""
        task, labels = self.task_with(values), self.kind.labels
        if labels is not None:
            labels.put_on(task, values)
            if attributes is not None and task.attributes is not None:
                task.attributes.update(attributes)
        self.twins = self.twins + 1 if task.arrival_ns == self.last_ns else i64(0)
        self.last_ns = task.arrival_ns
        task.twin = self.twins
        task.follower = follower
        if self.graphs is not None:
            self.graphs.draw_for(task, values)
        if self.kind.variants is not None:
            self.kind.variants.put_on(task, values)
        self.router.admit(task)

    def task_with(self, values: vec[float]) -> TaskState:
        size_bits = values[0]
        task = TaskState(self, self.node, size_bits, values[1] + values[2] * size_bits, values[3])
        task.priority = values[4]
        task.result_bits = values[5] + values[6] * size_bits
        task.download_bits = values[7]
        return task

    def can_submit(self) -> bool:
        at_limit = self.kind.on_demand and float(self.submissions) >= self.limit
        return self.node.present and not at_limit

    def bits_left(self) -> float:
        return math.inf

    def rate_per_s(self) -> float:
        """Return the mean rate of its own arrivals while its device is there."""
        end_ns = self.clock.end_ns
        if self.node.enters_ns >= min(self.node.leaves_ns, end_ns):
            return 0.0
        return min(self.arrivals.rate_per_s(end_ns), self.limit / to_s(end_ns))


def uncounted_flow(context: Context, node: Node) -> Flow:
    """Return a flow for what stations move on their own account, such as a cache's fetches."""
    kind, nothing = FlowKind("", 0, False, False, False, False, math.inf, False, []), Attributes([])
    tally = Tally("", "", 0, 0, 0)
    return Flow(context, -1, node, Decider(), kind, tally, 0, Arrivals(), 0.0, nothing, nothing)
