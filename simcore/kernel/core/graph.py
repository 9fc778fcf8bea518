"""A task that is a graph: its shape, what it drew, its plan and how far each subtask has come.

With n subtasks, part i is subtask i, n + i its input, 2n + i its output, and 3n + e is edge e.
Edges are counted by consumer, and then as written.
"""

from __future__ import annotations

import math
import zlib
from typing import TYPE_CHECKING, Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.laws import Law
from edgelark.simcore.randomness import bits
from edgelark.simcore.state import Constant, State

if TYPE_CHECKING:
    from edgelark.simcore.kernel.core.part import PartState
    from edgelark.simcore.kernel.core.route import Route
    from edgelark.simcore.kernel.core.task import TaskState

NOT_YET: Final[i64] = -1
_ARRIVED: Final[u64] = 0x400  # beside the streams of `workload.flow`
_SUBMITTED: Final[u64] = 0x500


@final
class ListedSubtask(Constant):
    """A subtask as the scenario gives it. `cycles_on` has each group's place among the amounts."""

    def __init__(
        self, name: str, index: i64, pin: str, runs_anywhere: bool, cycles_on: dict[str, int]
    ) -> None:
        self.name = name
        self.index = index
        self.pin = pin
        self.runs_anywhere = runs_anywhere
        self.cycles_on = cycles_on
        self.edges_in: list[Edge] = []
        self.edges_out: list[Edge] = []


@final
class Edge(Constant):
    def __init__(self, part: i64, source: i64, target: i64) -> None:
        self.part = part
        self.source = source
        self.target = target


@final
class Chance(Constant):
    """An amount that each task draws. Its stream goes by its name, whatever else the graph has."""

    def __init__(self, place: i64, law: Law, name: str) -> None:
        self.place = place
        self.law = law
        self.stream: i64 = zlib.crc32(name.encode())


@final
class Amounts(Constant):
    """The cycles or bits of each part, and then those of `cycles_on`."""

    def __init__(self, listed: list[ListedSubtask], values: list[float]) -> None:
        self.values = own = vec[float](values)
        self.cycles = self.input_bits = self.output_bits = 0.0
        size: i64 = len(listed)
        for each in listed:
            if not each.runs_anywhere:
                on = [values[place] for place in each.cycles_on.values()]
                own[each.index] = sum(on) / len(on)
            self.cycles += own[each.index]
            self.input_bits += own[size + each.index]
            self.output_bits += own[2 * size + each.index]


@final
class Graph(Constant):
    """`means` has the mean of each amount. `order` has parents first.

    `from_file` has the place of each amount that a column gives, and its place in a task's values.
    """

    def __init__(
        self,
        listed: list[ListedSubtask],
        order: list[int],
        means: list[float],
        chances: list[Chance],
        from_file: list[tuple[int, int]],
    ) -> None:
        self.listed = listed
        self.size: i64 = len(listed)
        self.indices: dict[str, int] = {each.name: each.index for each in listed}
        self.edges = [edge for each in listed for edge in each.edges_in]
        self.order = order
        self.means = means
        self.mean = Amounts(listed, means)
        self.chances = chances
        self.from_file = from_file

    def input_part(self, index: i64) -> i64:
        return self.size + index

    def output_part(self, index: i64) -> i64:
        return 2 * self.size + index

    def last_subtask(self, part: i64) -> i64:
        """Return the subtask that a part computes or takes data from; NOT_YET for an input."""
        size = self.size
        if part >= 3 * size:
            return self.edges[part - 3 * size].source
        return NOT_YET if size <= part < 2 * size else part % size

    def draw(self, key: u64, count: i64, of_task: vec[float]) -> Amounts:
        if not (self.chances or self.from_file):
            return self.mean
        values = self.means.copy()
        for chance in self.chances:
            values[chance.place] = chance.law.draw(bits(key, chance.stream), count)
        for place, source in self.from_file:
            values[place] = of_task[source]
        return Amounts(self.listed, values)


@final
class GraphSource(State):
    """Gives a flow's tasks their graph. Submitted ones leave the others' draws as they were."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.submissions: i64 = 0

    def draw_for(self, task: TaskState, values: vec[float]) -> None:
        flow = task.flow
        if flow.submissions == self.submissions:
            self.give(task, self.graph.draw(flow.key ^ _ARRIVED, flow.count, values))
        else:
            self.submissions = flow.submissions
            self.give(task, self.graph.draw(flow.key ^ _SUBMITTED, flow.submissions, values))

    def give(self, task: TaskState, amounts: Amounts) -> None:
        task.graph = GraphState(self.graph, amounts)
        task.cycles = amounts.cycles
        task.size_bits = amounts.input_bits
        task.result_bits = amounts.output_bits


@final
class SubtaskState(State):
    """One subtask of one task."""

    def __init__(self, listed: ListedSubtask) -> None:
        self.listed = listed
        self.route: Route | None = None
        self.part: PartState | None = None  # from when it is placed until its task has ended
        self.predecessors_left: i64 = len(listed.edges_in)
        self.placed_ns: i64 = NOT_YET
        self.ready_ns: i64 = NOT_YET
        self.end_ns: i64 = NOT_YET


@final
class GraphState(State):
    """The graph of one task: its shape, what it drew, and its subtasks."""

    def __init__(self, shape: Graph, amounts: Amounts) -> None:
        self.shape = shape
        self.amounts = amounts
        self.subtasks = [SubtaskState(listed) for listed in shape.listed]

    def cycles_at(self, listed: ListedSubtask, host: Node) -> float:
        """Return a subtask's cycles on a node; NaN if it cannot run there."""
        if listed.cycles_on and not host.is_unbound:
            place = listed.cycles_on.get(host.member.group)
            if place is not None:
                return self.amounts.values[place]
            if not listed.runs_anywhere:
                return math.nan
        return self.amounts.values[listed.index]

    def share_of(self, index: i64) -> float:
        """Return a subtask's share of the task's cycles."""
        cycles = self.amounts.values[index]
        return cycles / self.amounts.cycles if cycles else 0.0

    def input_bits(self, index: i64) -> float:
        return self.amounts.values[self.shape.input_part(index)]

    def output_bits(self, index: i64) -> float:
        return self.amounts.values[self.shape.output_part(index)]

    def edge_bits(self, edge: Edge) -> float:
        return self.amounts.values[edge.part]

    def forget_parts(self) -> None:
        """They and their task name each other, which would keep both in memory."""
        for subtask in self.subtasks:
            subtask.part = None
