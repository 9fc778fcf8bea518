"""Subtasks' outcomes, a row each, in the order in which their tasks ended."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from edgelark.simcore.kernel.core.graph import NOT_YET, GraphState, SubtaskState
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.state import State

COLUMNS: Final = (
    *("task", "flow", "index", "task_status", "host", "waited_for", "critical"),
    *("placed_ns", "ready_ns", "queued_ns", "end_ns", "until_ns", "cpu_wait_ns", "cpu_ns"),
)
# As a `host`, which is otherwise a station's row:
UNPLACED: Final[i64] = -2
LOCAL: Final[i64] = -1


@final
class SubtaskLog(State):
    def __init__(self) -> None:
        self.is_kept = True
        self.whole = vec[i64]()  # row after row
        self.cycles = vec[float]()

    def record(self, task: TaskState, graph: GraphState, last: PartState | None) -> None:
        if not self.is_kept:
            return
        first = len(self.whole)
        for subtask in graph.subtasks:
            self._add(task, graph, subtask)
        while last is not None:
            if last.index < graph.shape.size:
                self.whole[first + last.index * _WIDTH + _CRITICAL] = 1
            last = last.waited_for

    def _add(self, task: TaskState, graph: GraphState, subtask: SubtaskState) -> None:
        index, part = subtask.listed.index, subtask.part
        host, waited_for, queued_ns, cycles = (
            UNPLACED,
            NOT_YET,
            NOT_YET,
            graph.amounts.values[index],
        )
        wait_ns: i64 = 0
        cpu_ns: i64 = 0
        if part is not None:
            host, cycles = LOCAL if part.route.host is None else part.route.host.row, part.cycles
            earlier = part.waited_for
            if earlier is not None:
                waited_for = graph.shape.last_subtask(earlier.index)
            if not part.awaited:  # its times then include those of its chain
                queued_ns = part.queued_ns
                wait_ns = part.cpu_wait_ns - (i64(0) if earlier is None else earlier.cpu_wait_ns)
                cpu_ns = part.cpu_ns - (i64(0) if earlier is None else earlier.cpu_ns)
        rows = append(append(append(self.whole, task.id), task.flow.index), index)
        rows = append(append(append(append(rows, task.status), host), waited_for), 0)
        rows = append(append(append(rows, subtask.placed_ns), subtask.ready_ns), queued_ns)
        rows = append(append(append(append(rows, subtask.end_ns), task.end_ns), wait_ns), cpu_ns)
        self.whole, self.cycles = rows, append(self.cycles, cycles)


_WIDTH: Final[i64] = len(COLUMNS)
_CRITICAL: Final[i64] = COLUMNS.index("critical")
