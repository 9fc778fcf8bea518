"""One part's way, stage by stage, for agents that weigh many plans."""

import math
from typing import Any, Final, final

from mypy_extensions import i64, mypyc_attr

from edgelark.simcore.kernel.compute.processor import Processor
from edgelark.simcore.kernel.core.forecast import Forecast
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Resource
from edgelark.simcore.kernel.core.waiting import LastFirst, Order, Shortest
from edgelark.simcore.kernel.events.clock import to_s

_MOST_RANKED: Final = 128  # of a long queue; the rest count as ahead


@final
@mypyc_attr(acyclic=True)
class Stage:
    """What a part asks of one resource. Times are in seconds from now.

    Attributes:
        kind: One of off, downlink, uplink, backhaul, latency, cpu and server.
        node: The name of the resource's node.
        ready_s: The time until its turn, by the queue's order.
        length_s: How long it takes.
        energy_j: The energy that it takes there.
        places: The resource's cores or links.
        backlog_s: The time until all other work has left room.
        spare_s: How long it can take before a task that it overtakes is late.
    """

    def __init__(self, kind: str, node: str, ready_s: float, length_s: float) -> None:
        self.kind = kind
        self.node = node
        self.ready_s = ready_s  # until its turn, by the queue's order
        self.length_s = length_s
        self.energy_j = 0.0
        self.places = math.inf  # cores or links
        self.backlog_s = ready_s  # until all other work has left room
        self.spare_s = math.inf  # how long it can hold its place and make nobody late

    def __reduce__(self) -> tuple[Any, ...]:
        rest = {"energy_j": self.energy_j, "places": self.places, "spare_s": self.spare_s}
        given = self.kind, self.node, self.ready_s, self.length_s
        return Stage, given, (None, rest | {"backlog_s": self.backlog_s})

    def __repr__(self) -> str:
        return f"<{self.kind} at {self.node}: from {self.ready_s:g} s, for {self.length_s:g} s>"


@final
class Itinerary(Forecast):
    def __init__(self) -> None:
        super().__init__()
        self.stages: list[Stage] = []

    def use(
        self,
        resource: Resource,
        part: PartState,
        amount: float,
        ready_s: float,
        alone_s: float,
        energy_j: float,
    ) -> None:
        stage = Stage(resource.kind.label, resource.name, ready_s, alone_s)
        stage.energy_j, stage.places = energy_j, resource.units
        if (
            0.0 < ready_s < math.inf
            and isinstance(resource, Processor)
            and type(resource.discipline.order) is not Order
        ):
            _rank(stage, resource, part)
        self.stages.append(stage)
        super().use(resource, part, amount, stage.ready_s, alone_s, energy_j)

    def delay(self, part: PartState, delay_s: float) -> None:
        self.stages.append(Stage("latency", "", 0.0, delay_s))
        super().delay(part, delay_s)


def _rank_of(order: Order, part: PartState, cycles: float) -> float:
    """Work that is still on its way has no entry or amount in this queue."""
    if isinstance(order, Shortest):
        return cycles
    return float(-part.task.id) if isinstance(order, LastFirst) else order.rank(part)


def _rank(stage: Stage, processor: Processor, part: PartState) -> None:
    """Take the work that a new part would overtake out of its wait."""
    order, now_ns = processor.discipline.order, processor.clock.now_ns
    others = [(each, each.cycles) for each in processor.inbound[:_MOST_RANKED]]
    if processor.waiting is not None:
        heap = processor.waiting.heap
        others += [(heap[at], heap[at].left) for at in range(min(len(heap), _MOST_RANKED))]
    if processor.discipline.preemptive:
        others += [(each, processor.remaining(each)) for each in processor.running.members()]
    own, behind = _rank_of(order, part, part.cycles), []
    for other, cycles in others:
        rank = _rank_of(order, other, cycles)
        if rank > own:
            behind.append((rank, cycles, to_s(other.task.due_ns - now_ns)))
    behind.sort(reverse=True)
    end_s = stage.backlog_s
    for _, cycles, due_s in behind:
        if due_s >= end_s:
            stage.spare_s = min(stage.spare_s, (due_s - end_s) * processor.units)
        end_s -= cycles / processor.frequency_hz / processor.units
    ahead: i64 = (
        processor.running.size + processor.waiting_parts + len(processor.inbound) - len(behind)
    )
    is_free = ahead < processor.most_running and processor.on
    stage.ready_s = 0.0 if is_free else max(end_s, 0.0)
