"""The toll of one resource: what more work on it costs the tasks that come later.

Finding tolls is slow, and they change only with the traffic. So `admission` is solved now and then,
on a sample of the latest tasks, and each decision looks its toll up in the table that this leaves.
"""

from __future__ import annotations

import math
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from edgelark.agents.planner.admission import SampledTask, relative_values

_FIRST_TASKS: Final = 8  # before the first solution, since rough tolls are better than none
_SAMPLED_TASKS: Final = 24  # behind each later one
_MEASURED_TASKS: Final = 256  # behind one measurement of the traffic
_INTERVAL_GROWTH: Final = 3  # times the tasks so far, so that solutions take ever less of the run
_LONGEST_INTERVAL: Final = 1 << 18  # in tasks, so that a slow drift is followed too
_RATE_CHANGE: Final = 0.3  # of the arrival rate's logarithm, at which it solves again soon
_MOST_LOAD: Final = 0.95  # keeps the mean wait finite
_LASTING_LOAD: Final = 0.8  # the share that goes on in a crowd, when the toll turns tasks away
_TRAVEL_WEIGHT: Final = 0.1  # of the latest task, in the running mean of `travel_s`
# Only some later tasks get ahead, and the queue drains meanwhile. So only these shares count:
_AHEAD_OF_WORK: Final = 0.25  # of the work that arrives
_AHEAD_OF_VARIANCE: Final = 0.5  # of its variance
_AHEAD_OF_WAIT: Final = 0.5  # of the queue's mean wait, at most


@final
@mypyc_attr(serializable=True)
class Toll:
    """It stands for one resource, or for `members` like ones, which pool their tasks.

    Until it has seen enough tasks of its own, the toll of its `group` is in force.
    """

    def __init__(self, members: float, group: Toll | None) -> None:
        self.members = members
        self.group = group
        self.tasks: i64 = 0  # that could have used the resource
        self.travel_s = 0.0  # how long they take to reach it

        self.values = vec[float]()  # the cost of each multiple of `step_s` of backlog
        self.step_s = 0.0  # 0 until there is a solution
        self.solved_rate_per_s = 0.0
        self.solves_at: i64 = _FIRST_TASKS if group is None else _MEASURED_TASKS  # of `tasks`
        self.samples: list[SampledTask] = []

        # The measurement under way: when it began, and the sums of the work and of its squares.
        self.since_s = 0.0
        self.since_tasks: i64 = 0
        self.work_s = self.work_s2 = 0.0
        # What the latest one found:
        self.rate_per_s = 0.0
        self.load = 0.0
        self.variance_s2_per_s = 0.0  # of the work that arrives
        self.mean_wait_s = 0.0

    def in_force(self) -> Toll:
        return self if self.step_s or self.group is None else self.group

    def price(self, backlog_s: float, work_s: float) -> float:
        """Return the toll for adding some work to a backlog."""
        if self.step_s == 0.0:
            return 0.0
        # Work that is still on its way counts as backlog, and the usual amount delays nobody.
        backlog_s = max(backlog_s - self.load * self.travel_s, 0.0)
        return self._value(backlog_s + work_s) - self._value(backlog_s)

    def wait_for_later(self, open_s: float, largest_s: float) -> tuple[float, float]:
        """Return the mean and the variance of the wait behind tasks that arrive within `open_s`.

        None of those brings more work than `largest_s`.
        """
        if self.load == 0.0 or open_s == 0.0:
            return 0.0, 0.0
        mean_s = min(_AHEAD_OF_WORK * self.load * open_s, _AHEAD_OF_WAIT * self.mean_wait_s)
        s2_per_s = _AHEAD_OF_VARIANCE * min(self.variance_s2_per_s, self.load * largest_s)
        steady_s2 = self.mean_wait_s * self.mean_wait_s * (2.0 / self.load - 1.0)  # of M/M/1
        return mean_s, min(s2_per_s * open_s, steady_s2)

    def others(self) -> float:
        """Return how many tasks a new one would meet, on average, if all shared the resource."""
        load = _LASTING_LOAD * self.load
        return load / (1.0 - load)

    def is_sampling(self) -> bool:
        return self._solves_soon() or self.in_force()._solves_soon()

    def add_sample(self, task: SampledTask) -> None:
        for toll in (self, self.group):
            if task.options and toll is not None and toll._solves_soon():
                toll.samples.append(task)

    def count_task(self, now_s: float, work_s: float, travel_s: float, slack_s: float) -> None:
        """Count a task that could have used the resource. `work_s` is 0 if it did not."""
        if self.group is not None and self.step_s == 0.0:
            self.group.count_task(now_s, work_s, travel_s, slack_s)
        if work_s:
            self.travel_s += _TRAVEL_WEIGHT * (min(travel_s, slack_s) - self.travel_s)
        self.tasks += 1
        self.work_s += work_s
        self.work_s2 += work_s * work_s
        if self.tasks >= self.solves_at:
            self._measure(now_s, slack_s)
            self._solve()
        elif self.tasks - self.since_tasks >= _MEASURED_TASKS:
            self._measure(now_s, slack_s)
            if (
                self.step_s
                and abs(math.log(self.rate_per_s / self.solved_rate_per_s)) > _RATE_CHANGE
            ):
                self.solves_at = min(self.solves_at, self.tasks + _SAMPLED_TASKS)

    def _solves_soon(self) -> bool:
        return self.tasks + _SAMPLED_TASKS >= self.solves_at

    def _measure(self, now_s: float, slack_s: float) -> None:
        tasks = self.tasks - self.since_tasks
        if tasks < _MEASURED_TASKS and self.tasks > _MEASURED_TASKS:
            return  # the last full measurement is better
        # Tasks that all come at one instant have their slack to be served in.
        span_s = (now_s - self.since_s or slack_s) * self.members
        self.rate_per_s, self.load = float(tasks) / span_s, min(self.work_s / span_s, _MOST_LOAD)
        self.variance_s2_per_s = self.work_s2 / span_s
        # The formula of Pollaczek and Khinchine.
        self.mean_wait_s = self.variance_s2_per_s / (2.0 * (1.0 - self.load))
        if tasks >= _MEASURED_TASKS:
            self.since_s, self.since_tasks, self.work_s, self.work_s2 = now_s, self.tasks, 0.0, 0.0

    def _solve(self) -> None:
        if self.samples:
            self.step_s, values = relative_values(self.samples[-_SAMPLED_TASKS:], self.rate_per_s)
            self.values = vec[float](values)
        self.samples, self.solved_rate_per_s = [], self.rate_per_s
        self.solves_at = self.tasks + min(_INTERVAL_GROWTH * self.tasks, _LONGEST_INTERVAL)

    def _value(self, backlog_s: float) -> float:
        level = backlog_s / self.step_s
        below = i64(min(level, float(len(self.values) - 2)))
        low: float = self.values[below]
        return low + (self.values[below + 1] - low) * (level - float(below))
