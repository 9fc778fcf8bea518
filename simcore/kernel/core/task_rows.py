"""A block of tasks' outcomes, as columns that NumPy reads without a copy."""

from typing import Any, Final, final

import numpy as np
from librt.vecs import vec
from mypy_extensions import i64

from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.state import State

# The place of each column of whole numbers, and of each of real numbers.
_FLOW: Final = 0
_TARGET: Final = 1
_STATUS: Final = 2
_REASON: Final = 3
_LOST_ATTEMPTS: Final = 4
_ARRIVAL: Final = 5
_DUE: Final = 6
_END: Final = 7
WHOLE: Final = (
    *("flow", "target", "status", "reason", "lost_attempts"),
    *("arrival_ns", "due_ns", "end_ns"),
)
_SIZE: Final = 0
_CYCLES: Final = 1
_PRIORITY: Final = 2
_ENERGY: Final = 3
_CUT_OFF: Final = 4
_HELD: Final = 5
_UPLINK_WAIT: Final = 6
_UPLINK: Final = 7
_BACKHAUL: Final = 8
_CPU_WAIT: Final = 9
_CPU: Final = 10
_DOWNLINK: Final = 11
_OFF: Final = 12
_OTHERS: Final = 13
REAL: Final = (
    *("size_bits", "cycles", "priority", "energy_j", "cut_off_s", "held_s", "uplink_wait_s"),
    *("uplink_s", "backhaul_s", "cpu_wait_s", "cpu_s", "downlink_s", "off_s", "others_j"),
)
_PADDING: Final = 8  # or all columns would fall on the same lines of the processor's cache


@final
class TaskRows(State):
    """The rows of tasks that came one after another, from number `first`."""

    def __init__(self, first: i64, capacity: i64, terms: i64) -> None:
        """The real columns are REAL, and then one for each of so many `terms`."""
        self.first = first
        self.capacity = capacity
        self.stride = stride = capacity + _PADDING  # from one column to the next
        self.filled: i64 = 0
        self.whole = vec[i64](np.zeros(len(WHOLE) * stride, np.int64))
        self.real = vec[float](np.zeros((len(REAL) + terms) * stride))
        self.labels: dict[int, tuple[int, dict[str, Any]]] = {}  # service and attributes, by row
        self.variants: dict[int, str] = {}  # likewise

    def write(
        self, task: TaskState, target: i64, last: PartState | None, terms: vec[float]
    ) -> None:
        """Keep a task that has ended, with the stage times of the part that decided its fate."""
        self.filled += 1
        row, stride, whole, real = task.id - self.first, self.stride, self.whole, self.real
        whole[_FLOW * stride + row] = task.flow.index
        whole[_TARGET * stride + row] = target
        whole[_STATUS * stride + row] = task.status
        whole[_REASON * stride + row] = task.reason
        whole[_LOST_ATTEMPTS * stride + row] = task.lost_attempts
        whole[_ARRIVAL * stride + row] = task.arrival_ns
        whole[_DUE * stride + row] = task.due_ns
        whole[_END * stride + row] = task.end_ns
        real[_SIZE * stride + row] = task.size_bits
        real[_CYCLES * stride + row] = task.cycles
        real[_PRIORITY * stride + row] = task.priority
        real[_ENERGY * stride + row] = task.energy_j
        real[_OTHERS * stride + row] = task.others_j
        real[_CUT_OFF * stride + row] = task.cut_off_s
        for index in range(len(terms)):
            real[(_OTHERS + 1 + index) * stride + row] = terms[index]
        if task.variant is not None and task.variant.name:
            self.variants[row] = task.variant.name
        if task.attributes is not None:
            self.labels[row] = task.service, task.attributes
        if last is None:
            for column in range(_UPLINK_WAIT, _OFF + 1):
                real[column * stride + row] = 0.0
            real[_HELD * stride + row] = to_s(task.end_ns - task.arrival_ns)
            return
        real[_HELD * stride + row] = to_s(last.held_ns)
        real[_UPLINK_WAIT * stride + row] = to_s(last.uplink_wait_ns)
        real[_UPLINK * stride + row] = to_s(last.uplink_ns)
        real[_BACKHAUL * stride + row] = to_s(last.backhaul_ns)
        real[_CPU_WAIT * stride + row] = to_s(last.cpu_wait_ns)
        real[_CPU * stride + row] = to_s(last.cpu_ns)
        real[_DOWNLINK * stride + row] = to_s(last.downlink_ns)
        real[_OFF * stride + row] = to_s(last.off_ns)
