"""Drops the tasks that are abandoned at their deadline."""

from __future__ import annotations

from collections.abc import Callable
from heapq import heappop, heappush

from edgelark.simcore.kernel.clock import DEADLINE, Clock, Timer
from edgelark.simcore.kernel.work import UNFINISHED, Job


class Deadlines:
    """One timer for all, which skips the tasks that have ended: most never need an event."""

    def __init__(self, clock: Clock, expire: Callable[[Job], None]) -> None:
        self.clock = clock
        self.expire = expire
        self.heap: list[tuple[int, int, Job]] = []
        self.timer = Timer(clock, DEADLINE, self._fall)

    def watch(self, job: Job) -> None:
        if job.due_ns <= self.clock.end_ns:
            heappush(self.heap, (job.due_ns, job.id, job))
            if job.due_ns < self.timer.due_ns:
                self.timer.set(job.due_ns)

    def _fall(self) -> None:
        heap = self.heap
        _, _, job = heappop(heap)
        while heap and heap[0][2].status != UNFINISHED:
            heappop(heap)
        if heap:
            self.timer.set(heap[0][0])
        if job.status == UNFINISHED:
            self.expire(job)
