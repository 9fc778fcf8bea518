"""How much energy a group's tasks would take at each price of a joule.

A dearer joule moves a task to a thriftier plan, and at last makes it give up. Those prices, from a
sample of tasks, give the price at which the mean task takes what a battery can afford.
"""

from __future__ import annotations

from bisect import bisect_left
from typing import Final, final

from mypy_extensions import i64, mypyc_attr

_SAMPLED_TASKS: Final = 48  # the latest so many count
_LONGEST_INTERVAL: Final = 1024  # in tasks, so that a slow drift is followed too


@final
@mypyc_attr(serializable=True)
class EnergyDemand:
    """It samples each of the first tasks, and then ever fewer, since a sample is slow."""

    def __init__(self) -> None:
        self.tasks: i64 = 0
        self.samples_at: i64 = 0  # of `tasks`
        # For each sampled task, its energy while joules are free, and its steps down from there.
        # A step is a price and the joules that the task does without at that price.
        self.samples: list[tuple[float, list[tuple[float, float]]]] = []
        self.free_j = 0.0  # the mean of those energies
        self.prices: list[float] = []  # of all steps, rising
        self.saved_j: list[float] = []  # by the mean task, at each of those prices

    def count_task(self) -> bool:
        """Count a task, and return whether to `add` its options."""
        self.tasks += 1
        if self.tasks < self.samples_at:
            return False
        self.samples_at = self.tasks + min(self.tasks // _SAMPLED_TASKS, _LONGEST_INTERVAL)
        return True

    def add(self, options: list[tuple[float, float]]) -> None:
        """Note a task's options, each as its energy and its total without the battery's price."""
        self.samples = [*self.samples[1 - _SAMPLED_TASKS :], _steps(options)]
        count, saved_j = float(len(self.samples)), 0.0
        self.free_j = sum([free_j for free_j, _ in self.samples], 0.0) / count
        self.prices, self.saved_j = [0.0], [0.0]
        for price, step_j in sorted([step for _, steps in self.samples for step in steps]):
            saved_j += step_j / count
            self.prices.append(price)
            self.saved_j.append(saved_j)

    def price(self, task_j: float) -> float:
        """Return the price at which the mean task takes `task_j`, or as little as it can."""
        saving_j = self.free_j - task_j
        if saving_j <= 0.0 or not self.prices:
            return 0.0
        above = bisect_left(self.saved_j, saving_j)
        return self.prices[min(above, len(self.prices) - 1)]


def _steps(options: list[tuple[float, float]]) -> tuple[float, list[tuple[float, float]]]:
    """Return the energy of the cheapest option, and the steps of the lower convex hull to it."""
    hull: list[tuple[float, float]] = []
    for option in sorted(options):
        if hull and option[1] >= hull[-1][1]:
            continue
        while len(hull) > 1 and _price(hull[-2], hull[-1]) <= _price(hull[-1], option):
            hull.pop()
        hull.append(option)
    steps = [
        (_price(hull[i - 1], hull[i]), hull[i][0] - hull[i - 1][0]) for i in range(1, len(hull))
    ]
    return hull[-1][0], steps


def _price(thrifty: tuple[float, float], other: tuple[float, float]) -> float:
    """Return the price of a joule at which two options cost the same."""
    return (thrifty[1] - other[1]) / (other[0] - thrifty[0])
