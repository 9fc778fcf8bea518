"""A read-only window on one subtask of a graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast, final

from edgelark.simcore.kernel.core.graph import NOT_YET, GraphState, SubtaskState
from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.vocabulary import CPU, DROPPED

if TYPE_CHECKING:
    from edgelark.simcore.kernel.views.task import Task


@final
class Subtask:
    """One step of a task graph. Two views of one subtask are equal, so it can be a key."""

    def __init__(self, task: Task, index: int, number: int) -> None:
        self._task = task
        self._index = index
        self._number = number  # its task's

    def __reduce__(self) -> tuple[Any, ...]:
        return Subtask, (self._task, self._index, self._number)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Subtask):
            return False
        return other._index == self._index and other._task._state is self._task._state

    def __hash__(self) -> int:
        return self._number * 1_000_003 + self._index

    def __repr__(self) -> str:
        return f"Subtask({self.name!r} of task {self._number}, {self.state})"

    @property
    def task(self) -> Task:
        """The task whose graph it is in."""
        return self._task

    @property
    def index(self) -> int:
        """Its place in the listed order."""
        return self._index

    @property
    def name(self) -> str:
        """Its name in the graph."""
        return self._subtask().listed.name

    @property
    def cycles(self) -> float:
        """Its work in CPU cycles: its `cycles`, or else the mean of its `cycles_on`."""
        return self._graph().amounts.values[self._index]

    @property
    def input_bits(self) -> float:
        """The data that it takes from the device."""
        return self._graph().input_bits(self._index)

    @property
    def output_bits(self) -> float:
        """What it adds to the task's result."""
        return self._graph().output_bits(self._index)

    @property
    def predecessors(self) -> dict[Subtask, float]:
        """Those that it comes after, each with the bits that it gets from them."""
        values, edges = self._graph().amounts.values, self._subtask().listed.edges_in
        return {Subtask(self._task, e.source, self._number): values[e.part] for e in edges}

    @property
    def successors(self) -> dict[Subtask, float]:
        """Those that come after it, each with the bits that it sends them."""
        values, edges = self._graph().amounts.values, self._subtask().listed.edges_out
        return {Subtask(self._task, e.target, self._number): values[e.part] for e in edges}

    @property
    def at(self) -> str | None:
        """Where the scenario pins it."""
        return self._subtask().listed.pin or None

    @property
    def target(self) -> str | None:
        """Where it was placed."""
        route = self._subtask().route
        return None if route is None else route.target()

    @property
    def state(self) -> str:
        """One of waiting, ready, receiving, queued, running, done and dropped."""
        subtask = self._subtask()
        if subtask.end_ns != NOT_YET:
            return "done"
        if self._task._state.status == DROPPED:
            return "dropped"
        if subtask.predecessors_left:
            return "waiting"
        part = subtask.part
        if part is None or part.awaited:
            return "ready" if part is None else "receiving"
        return "running" if part.stage == CPU else "queued"

    @property
    def end_s(self) -> float | None:
        """The time at which it ended; None until then."""
        end_ns = self._subtask().end_ns
        return None if end_ns == NOT_YET else to_s(end_ns)

    def _graph(self) -> GraphState:
        return cast(GraphState, self._task._state.graph)

    def _subtask(self) -> SubtaskState:
        return self._graph().subtasks[self._index]
