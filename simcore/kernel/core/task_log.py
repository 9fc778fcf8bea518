"""Numbers the tasks, and keeps their outcomes in order of arrival."""

import zlib
from collections.abc import Callable
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from edgelark.simcore.kernel.core.fingerprint import Fingerprint
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.core.task_rows import TaskRows
from edgelark.simcore.kernel.core.terms import TaskTerms
from edgelark.simcore.state import State

_FEWEST_ROWS: Final = 256  # in the first block, so that a short run allocates little


@final
class TaskLog(State):
    """Hands each block of rows to `sink` once all of its tasks have ended, and those before them.

    Without a sink it keeps no rows, so a task that never ends holds no memory but its own.
    """

    def __init__(
        self,
        sink: Callable[[TaskRows], None] | None,
        most_rows: i64,
        reuses_blocks: bool,
        terms: TaskTerms,
    ) -> None:
        self.sink = sink
        self.reuses_blocks = reuses_blocks  # as the sink does not keep them
        self.spare: TaskRows | None = None
        self.most_rows = most_rows
        self.count: i64 = 0
        self.terms = terms
        self.blocks = vec[TaskRows]([TaskRows(0, _FEWEST_ROWS, len(terms.terms))])
        self.targets = {"": 0}
        self.target_keys = vec[i64]([0])
        self.fingerprint = Fingerprint()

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
            self.blocks = append(self.blocks, self._empty(min(2 * last.capacity, self.most_rows)))
            self._hand_on()
        self.count += 1
        return self.count - 1

    def record(self, task: TaskState, last: PartState | None) -> None:
        """Keep a task that has ended, with the stage times of the part that decided its fate."""
        task.flow.tally.add(task, self.terms)
        host = None if last is None else last.route.host
        if host is not None and task.target is host.name:  # which spares the dictionary
            target = host.target_code = host.target_code or self.code(task.target)
        else:
            target = self.code(task.target)
        self.fingerprint.add(task, self.target_keys[target])
        if self.sink is not None:
            self._rows_of(task.id).write(task, target, last, self.terms.values)

    def close(self) -> None:
        """Hand on the rest. Every task must have been recorded."""
        if self.sink is not None:
            for rows in self.blocks:
                self.sink(rows)
        self.blocks = vec[TaskRows]()

    def _empty(self, capacity: i64) -> TaskRows:
        rows, self.spare = self.spare, None
        if rows is None or rows.capacity != capacity:
            return TaskRows(self.count, capacity, len(self.terms.terms))
        rows.first, rows.filled, rows.labels, rows.variants = self.count, 0, {}, {}
        return rows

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
            self.spare = self.blocks[done] if self.reuses_blocks else None
            done += 1
        self.blocks = self.blocks[done:]
