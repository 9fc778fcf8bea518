"""Subtasks' outcomes, a row each, in the order in which their tasks ended."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from edgelark.simcore.kernel.core.graph import NOT_YET, GraphState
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

    def record(self, state: TaskState, task: GraphState, last: PartState | None) -> None:
        if not self.is_kept:
            return
        rows, first = self.whole, len(self.whole)
        for subtask in task.subtasks:
            site, part, host = subtask.site, subtask.part, UNPLACED
            if site is not None:
                host = LOCAL if site.host is None else site.host.row
            wait_ns: i64 = 0
            cpu_ns: i64 = 0
            if part is not None and subtask.queued_ns != NOT_YET:
                wait_ns = part.cpu_wait_ns - subtask.earlier_wait_ns
                cpu_ns = part.cpu_ns - subtask.earlier_cpu_ns
            rows = append(append(append(rows, state.id), state.flow.index), subtask.index)
            rows = append(append(append(append(rows, state.status), host), subtask.waited_for), 0)
            rows = append(
                append(append(rows, subtask.placed_ns), subtask.ready_ns), subtask.queued_ns
            )
            rows = append(
                append(append(append(rows, subtask.end_ns), state.end_ns), wait_ns), cpu_ns
            )
            cycles = task.amounts.values[subtask.index] if site is None else subtask.cycles
            self.cycles = append(self.cycles, cycles)
        index = NOT_YET if last is None else _last_subtask(task, last.index)
        while index != NOT_YET:
            rows[first + index * _WIDTH + _CRITICAL] = 1
            index = task.subtasks[index].waited_for
        self.whole = rows


_WIDTH: Final[i64] = len(COLUMNS)
_CRITICAL: Final[i64] = COLUMNS.index("critical")


def _last_subtask(task: GraphState, part: i64) -> i64:
    """Return the last subtask on a part's chain. An input has none before it."""
    size = task.graph.size
    if part >= 3 * size:
        return task.graph.edges[part - 3 * size].source
    return NOT_YET if size <= part < 2 * size else part % size
