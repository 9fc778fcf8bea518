"""Drops the tasks that are abandoned at their deadline."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from heapq import heappop, heappush

from edgelark.simcore.kernel.clock import DEADLINE, Clock
from edgelark.simcore.kernel.timer import Timer
from edgelark.simcore.kernel.work import UNFINISHED, Job


class Deadlines:
    """One timer for all, which skips the tasks that have ended: most never need an event.

    Tasks mostly fall due in the order that they came, so only the exceptions need a heap.
    """

    def __init__(self, clock: Clock, expire: Callable[[Job], None]) -> None:
        self.clock = clock
        self.expire = expire
        self.line: deque[Job] = deque()
        self.last_due_ns = 0
        self.heap: list[tuple[int, int, Job]] = []
        self.timer = Timer(clock, DEADLINE, self._fall)

    def watch(self, job: Job) -> None:
        due_ns = job.due_ns
        if due_ns <= self.clock.end_ns:
            if due_ns >= self.last_due_ns:
                self.last_due_ns = due_ns
                self.line.append(job)
            else:
                heappush(self.heap, (due_ns, job.id, job))
            if due_ns < self.timer.due_ns:
                self.timer.set(due_ns)

    def _fall(self) -> None:
        line, heap = self.line, self.heap
        job = line.popleft() if line and line[0] is self._first() else heappop(heap)[2]
        while line and line[0].status != UNFINISHED:
            line.popleft()
        while heap and heap[0][2].status != UNFINISHED:
            heappop(heap)
        if line or heap:
            self.timer.set(self._first().due_ns)
        if job.status == UNFINISHED:
            self.expire(job)

    def _first(self) -> Job:
        line, heap = self.line, self.heap
        if line and not (heap and heap[0][:2] < (line[0].due_ns, line[0].id)):
            return line[0]
        return heap[0][2]
