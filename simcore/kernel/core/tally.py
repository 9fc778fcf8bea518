"""The counts and latencies of one group's flow, from the end of the warm-up."""

import math
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from edgelark.simcore.arrays import viewed
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.core.terms import TaskTerms
from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.percentiles import Histogram
from edgelark.simcore.state import State
from edgelark.simcore.vocabulary import (
    DROPPED,
    ON_TIME,
    OVERDUE_SHARE,
    STATUSES,
    UNFINISHED,
)

KEPT_LATENCIES: Final = 1 << 23  # in a whole run


@final
class Tally(State):
    def __init__(self, group: str, flow: str, start_ns: i64, end_ns: i64, terms: int) -> None:
        self.group = group
        self.flow = flow
        self.start_ns = start_ns
        self.end_ns = end_ns
        # By status, for tasks with no deadline, one within the run, and one after it.
        self.counts = vec[i64]([0] * (3 * len(STATUSES)))
        self.latencies_s = vec[float]()
        self.most_kept: i64 = KEPT_LATENCIES
        self.earlier: Histogram | None = None  # the latencies that were too many to keep
        self.misses = 0.0
        self.charged_s = 0.0
        self.stuck: i64 = 0
        # For each of the run's `TaskTerms`, the sum of the tasks' values and how many have one:
        self.term_sums = vec[float]([0.0] * terms)
        self.term_counts = vec[i64]([0] * terms)
        self.terms_cost = 0.0

    def add(self, task: TaskState, terms: TaskTerms) -> None:
        """Judge and count a task that has ended, or that the end of the run has cut off."""
        is_miss = self.is_miss(task)
        if not terms.are_zero:
            self._add_terms(task, is_miss, terms)
        if task.arrival_ns < self.start_ns:
            return
        due = i64(task.due_ns < NEVER) * (1 + i64(task.due_ns > self.end_ns))
        self.counts[3 * task.status + due] += 1
        self.misses += 1.0 if is_miss else 0.0
        self.charged_s += charged_s(task)
        if task.status == UNFINISHED:
            self.stuck += i64(self._is_stuck(task))
        elif task.status != DROPPED:
            self.latencies_s = append(self.latencies_s, to_s(task.end_ns - task.arrival_ns))
            if len(self.latencies_s) >= self.most_kept:
                self.earlier = self.earlier or Histogram()
                self.earlier.add(viewed(self.latencies_s))
                self.latencies_s = vec[float]()

    def _add_terms(self, task: TaskState, is_miss: bool, terms: TaskTerms) -> None:
        terms.judge(task, is_miss)  # in the warm-up too, for the rewards
        if task.arrival_ns >= self.start_ns:
            self.terms_cost += task.terms_cost
            for index in range(len(terms.values)):
                if not math.isnan(terms.values[index]):
                    self.term_sums[index] += terms.values[index]
                    self.term_counts[index] += 1

    def is_miss(self, task: TaskState) -> bool:
        """Say whether `cost` counts it as one: late, dropped or overdue."""
        if task.status != UNFINISHED:
            return task.status != ON_TIME
        return self._is_stuck(task) if task.due_ns == NEVER else task.due_ns <= self.end_ns

    def _is_stuck(self, task: TaskState) -> bool:
        return float(task.end_ns - task.arrival_ns) > OVERDUE_SHARE * float(
            self.end_ns - self.start_ns
        )


def charged_s(task: TaskState) -> float:
    """Return the latency that `cost` charges: an unfinished task's time too, no dropped one's."""
    return 0.0 if task.status == DROPPED else to_s(task.end_ns - task.arrival_ns)
