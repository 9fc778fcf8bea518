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

    def __init__(self, listed_subtasks: list[ListedSubtask], values: list[float]) -> None:
        self.values = own = vec[float](values)
        self.cycles = self.input_bits = self.output_bits = 0.0
        size: i64 = len(listed_subtasks)
        for listed in listed_subtasks:
            if not listed.runs_anywhere:
                on = [values[place] for place in listed.cycles_on.values()]
                own[listed.index] = sum(on) / len(on)
            self.cycles += own[listed.index]
            self.input_bits += own[size + listed.index]
            self.output_bits += own[2 * size + listed.index]


@final
class Graph(Constant):
    """`means` has the mean of each amount. `order` has parents first."""

    def __init__(
        self,
        listed_subtasks: list[ListedSubtask],
        order: list[int],
        means: list[float],
        chances: list[Chance],
    ) -> None:
        self.listed_subtasks = listed_subtasks
        self.size: i64 = len(listed_subtasks)
        self.indices: dict[str, int] = {listed.name: listed.index for listed in listed_subtasks}
        self.edges = [edge for listed in listed_subtasks for edge in listed.edges_in]
        self.order = order
        self.means = means
        self.mean = Amounts(listed_subtasks, means)
        self.chances = chances

    def draw(self, key: u64, count: i64) -> Amounts:
        if not self.chances:
            return self.mean
        values = self.means.copy()
        for chance in self.chances:
            values[chance.place] = chance.law.draw(bits(key, chance.stream), count)
        return Amounts(self.listed_subtasks, values)


@final
class GraphSource(State):
    """Gives a flow's tasks their graph. Submitted ones leave the others' draws as they were."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.submissions: i64 = 0

    def draw_for(self, task: TaskState) -> None:
        flow = task.flow
        if flow.submissions == self.submissions:
            self.give(task, self.graph.draw(flow.key ^ _ARRIVED, flow.count))
        else:
            self.submissions = flow.submissions
            self.give(task, self.graph.draw(flow.key ^ _SUBMITTED, flow.submissions))

    def give(self, task: TaskState, amounts: Amounts) -> None:
        task.graph = GraphState(self.graph, amounts)
        task.cycles = amounts.cycles
        task.size_bits = amounts.input_bits
        task.result_bits = amounts.output_bits


@final
class Site(State):
    """A checked `Part` for a subtask: the routes of its computing and of the data around it."""

    def __init__(
        self, compute: Route, up: Route, across: Route, down: Route, report: Route
    ) -> None:
        self.host: Node | None = compute.host
        self.choices: i64 = 0  # that it makes, beside its target
        self.compute = compute
        self.up = up  # from the device to here
        self.across = across  # from another server to here
        self.down = down  # from here to the device
        self.report = report  # from the device to its station


@final
class Layout(State):
    """A checked plan: each subtask's site, or None for `on_ready`, and who waits for whose end."""

    def __init__(self, sites: list[Site | None], followers: dict[int, list[int]]) -> None:
        self.sites = sites
        self.followers = followers


@final
class SubtaskState(State):
    """One subtask of one task."""

    def __init__(self, listed: ListedSubtask) -> None:
        self.listed = listed
        self.index = listed.index
        self.site: Site | None = None
        self.part: PartState | None = None
        self.cycles = math.nan  # at its site
        self.parents_left: i64 = len(listed.edges_in)
        self.data_left: i64 = len(listed.edges_in) + 1  # and its input
        self.follows = False  # an earlier subtask of a `Schedule`, which has not ended
        self.carrier: PartState | None = None  # of the data that came last
        self.waited_for: i64 = NOT_YET  # whose that was
        self.placed_ns: i64 = NOT_YET
        self.ready_ns: i64 = NOT_YET
        self.queued_ns: i64 = NOT_YET
        self.end_ns: i64 = NOT_YET
        # What its chain had spent before it:
        self.earlier_wait_ns: i64 = 0
        self.earlier_cpu_ns: i64 = 0


@final
class GraphState(State):
    def __init__(self, graph: Graph, amounts: Amounts) -> None:
        self.graph = graph
        self.amounts = amounts
        self.subtasks = [SubtaskState(listed) for listed in graph.listed_subtasks]
        self.followers: dict[int, list[int]] | None = None
        self.targets: list[str] = []
        self.latest: PartState | None = None  # the subtask that ended last

    def cycles_on(self, listed: ListedSubtask, group: str) -> float:
        """Return a subtask's cycles on a group's nodes; NaN if it cannot run there."""
        if listed.cycles_on:
            place = listed.cycles_on.get(group)
            if place is not None:
                return self.amounts.values[place]
        return self.amounts.values[listed.index] if listed.runs_anywhere else math.nan

    def input_bits(self, index: i64) -> float:
        return self.amounts.values[self.graph.size + index]

    def output_bits(self, index: i64) -> float:
        return self.amounts.values[2 * self.graph.size + index]

    def awaits_data(self, part: PartState) -> bool:
        return part.index < self.graph.size and self.subtasks[part.index].queued_ns == NOT_YET

    def computed_share(self) -> float:
        done = 0.0
        for subtask in self.subtasks:
            part = subtask.part
            if part is not None:
                done += self.amounts.values[subtask.index] * part.computed_share()
        return min(done / self.amounts.cycles, 1.0) if done else 0.0
