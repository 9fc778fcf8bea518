"""Task outcomes in order of arrival, as columns that NumPy reads without a copy."""

import math
import zlib
from collections.abc import Callable
from typing import Any, Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, u64

from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.randomness import bits
from edgelark.simcore.state import State
from edgelark.simcore.vocabulary import STAGES

WHOLE: Final = (
    *("flow", "target", "status", "reason", "lost_attempts"),
    *("arrival_ns", "due_ns", "end_ns"),
)
REAL: Final = ("size_bits", "cycles", "priority", "energy_j", "cut_off_s", *STAGES)
_SCALES: Final = [2.0 ** (24 - exponent) for exponent in range(-997, 1026)]
_FEWEST_ROWS: Final = 256
_PADDING: Final = 8  # or all columns would fall on the same lines of the processor's cache


def outcome_bits(
    task: i64,
    whose: i64,
    fate: i64,
    times_ns: tuple[i64, i64, i64],
    amounts: tuple[i64, i64, i64],
) -> u64:
    """Hash one task's outcome."""
    digest = bits(bits(bits(u64(task), whose), fate), times_ns[0])
    digest = bits(bits(digest, times_ns[1]), times_ns[2])
    return bits(bits(bits(digest, amounts[0]), amounts[1]), amounts[2])


def _rough(amount: float) -> i64:
    """Keep 24 bits of an amount, so that the order of a sum plays no part."""
    if not 1e-300 < amount < math.inf:
        return 0
    # This is math.frexp, which does not compile to C. A power of two gives the same on either side.
    exponent = math.floor(math.log(amount) * 1.4426950408889634) + 1
    return (i64(exponent) + 2000 << 23) + i64(amount * _SCALES[exponent + 997] + 0.5)


@final
class Rounder(State):
    """Remembers the last amount, since many are the same for every task."""

    def __init__(self) -> None:
        self.amount = 0.0
        self.rough: i64 = 0

    def of(self, amount: float) -> i64:
        if amount != self.amount:
            self.amount, self.rough = amount, _rough(amount)
        return self.rough


@final
class TaskRows(State):
    """The rows of tasks that came one after another: each of WHOLE, then each of REAL."""

    def __init__(self, first: i64, capacity: i64) -> None:
        self.first = first
        self.capacity = capacity
        self.stride = stride = capacity + _PADDING
        self.filled: i64 = 0
        self.whole = vec[i64]([0] * (len(WHOLE) * stride))
        self.real = vec[float]([0.0] * (len(REAL) * stride))
        self.labels: dict[int, tuple[int, dict[str, Any]]] = {}  # service and attributes, by row


@final
class TaskLog(State):
    """Hands each sheet to `sink` once all of its tasks have ended, and those before them.

    Without a sink it keeps no rows, so a task that never ends holds no memory but its own.
    """

    def __init__(self, sink: Callable[[TaskRows], None] | None, most_rows: i64) -> None:
        self.sink = sink
        self.most_rows = most_rows
        self.count: i64 = 0
        self.blocks = vec[TaskRows]([TaskRows(0, _FEWEST_ROWS)])
        self.targets = {"": 0}
        self.target_keys = vec[i64]([0])
        self.sizes, self.cycles = Rounder(), Rounder()
        self.digest: u64 = 0  # of all outcomes, in whichever order they ended

    def code(self, target: str) -> i64:
        code = self.targets.get(target)
        if code is None:
            code = self.targets[target] = len(self.targets)
            self.target_keys = append(self.target_keys, zlib.crc32(target.encode()))
        return code

    def open(self) -> i64:
        """Return the number of a new task."""
        last = self.blocks[len(self.blocks) - 1]
        if self.count == last.first + last.capacity and self.sink is not None:
            rows = min(2 * last.capacity, self.most_rows)
            self.blocks = append(self.blocks, TaskRows(self.count, rows))
            self._hand_on()
        self.count += 1
        return self.count - 1

    def record(self, task: TaskState, last: PartState | None) -> None:
        """Keep a task that has ended, with the stage times of the part that decided its fate."""
        task.flow.tally.add(task)
        target = self.code(task.target)
        self.digest ^= outcome_bits(
            task.id,
            task.flow.index,
            self.target_keys[target] << 16 | task.reason << 8 | task.status,
            (task.arrival_ns, task.due_ns, task.end_ns),
            (self.sizes.of(task.size_bits), self.cycles.of(task.cycles), _rough(task.energy_j)),
        )
        if self.sink is not None:
            self._write(task, target, last)

    def _write(self, task: TaskState, target: i64, last: PartState | None) -> None:
        rows = self._rows_of(task.id)
        rows.filled += 1
        at, stride, whole, real = task.id - rows.first, rows.stride, rows.whole, rows.real
        whole[at] = task.flow.index
        whole[at + stride] = target
        whole[at + 2 * stride] = task.status
        whole[at + 3 * stride] = task.reason
        whole[at + 4 * stride] = task.lost_attempts
        whole[at + 5 * stride] = task.arrival_ns
        whole[at + 6 * stride] = task.due_ns
        whole[at + 7 * stride] = task.end_ns
        real[at] = task.size_bits
        real[at + stride] = task.cycles
        real[at + 2 * stride] = task.priority
        real[at + 3 * stride] = task.energy_j
        real[at + 4 * stride] = task.cut_off_s
        if task.attributes is not None:
            rows.labels[at] = task.service, task.attributes
        if last is None:
            real[at + 5 * stride] = to_s(task.end_ns - task.arrival_ns)
        else:
            real[at + 5 * stride] = to_s(last.held_ns)
            real[at + 6 * stride] = to_s(last.uplink_wait_ns)
            real[at + 7 * stride] = to_s(last.uplink_ns)
            real[at + 8 * stride] = to_s(last.backhaul_ns)
            real[at + 9 * stride] = to_s(last.cpu_wait_ns)
            real[at + 10 * stride] = to_s(last.cpu_ns)
            real[at + 11 * stride] = to_s(last.downlink_ns)
            real[at + 12 * stride] = to_s(last.off_ns)

    def close(self) -> None:
        """Hand on the rest. Every task must have been recorded."""
        if self.sink is not None:
            for rows in self.blocks:
                self.sink(rows)
        self.blocks = vec[TaskRows]()

    def _rows_of(self, task: i64) -> TaskRows:
        blocks = self.blocks
        index = len(blocks) - 1
        while blocks[index].first > task:
            index -= max((blocks[index].first - task) // self.most_rows, 1)
        return blocks[index]

    def _hand_on(self) -> None:
        done: i64 = 0
        while self.sink is not None and self.blocks[done].filled == self.blocks[done].capacity:
            self.sink(self.blocks[done])
            done += 1
        self.blocks = self.blocks[done:]
