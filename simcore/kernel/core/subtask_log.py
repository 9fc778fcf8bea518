"""Subtasks' outcomes, a row each, in the order in which their tasks ended."""

from typing import Final, final

from librt.vecs import append, extend, vec
from mypy_extensions import i64

from edgelark.simcore.kernel.core.graph import NOT_YET, GraphState, SubtaskState
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.state import State

# The place of each column in a row.
_TASK: Final = 0
_FLOW: Final = 1
_INDEX: Final = 2
_TASK_STATUS: Final = 3
_HOST: Final = 4
_WAITED_FOR: Final = 5
_CRITICAL: Final = 6
_PLACED: Final = 7
_READY: Final = 8
_QUEUED: Final = 9
_END: Final = 10
_UNTIL: Final = 11
_CPU_WAIT: Final = 12
_CPU: Final = 13
_WIDTH: Final = 14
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
        self.blank_row = vec[i64]([0] * _WIDTH)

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
        row: i64 = len(self.whole)
        rows = self.whole = extend(self.whole, self.blank_row)
        rows[row + _TASK] = task.id
        rows[row + _FLOW] = task.flow.index
        rows[row + _INDEX] = index
        rows[row + _TASK_STATUS] = task.status
        rows[row + _HOST] = UNPLACED
        rows[row + _WAITED_FOR] = NOT_YET
        rows[row + _PLACED] = subtask.placed_ns
        rows[row + _READY] = subtask.ready_ns
        rows[row + _QUEUED] = NOT_YET
        rows[row + _END] = subtask.end_ns
        rows[row + _UNTIL] = task.end_ns
        cycles = graph.amounts.values[index] if part is None else part.cycles
        self.cycles = append(self.cycles, cycles)
        if part is None:
            return
        host, earlier = part.route.host, part.waited_for
        rows[row + _HOST] = LOCAL if host is None else host.row
        if earlier is not None:
            rows[row + _WAITED_FOR] = graph.shape.last_subtask(earlier.index)
        if not part.awaited:  # its times then include those of its chain
            rows[row + _QUEUED] = part.queued_ns
            rows[row + _CPU_WAIT] = part.cpu_wait_ns
            rows[row + _CPU] = part.cpu_ns
            if earlier is not None:
                rows[row + _CPU_WAIT] -= earlier.cpu_wait_ns
                rows[row + _CPU] -= earlier.cpu_ns
