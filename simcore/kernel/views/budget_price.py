"""What a joule or a unit of money costs an agent that keeps to a device's budget.

Drift plus penalty (Neely, 2010) prices use at Q / V for a debt Q. Its V suits only one scale of
cost, use and run length, and what is left unspent while Q is 0 is lost. Here instead

    price = base price × exp(overspent / width).

`overspent` is the debt less all that was left unspent, so it may be negative. The base price is
learnt from the options of the device's tasks. The width grows with the root of the time, as V must
for both the excess and the loss of cost to vanish. It shrinks again towards the run's end, so that
the budget is met there.
"""

from __future__ import annotations

import math
from heapq import heappop, heappush
from typing import Any, Final, final

from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.kernel.views.device import DeviceView, find_budget
from edgelark.simcore.state import State

_MOST_EXPONENT: Final = 25.0  # beyond it, the rounding of a use would outweigh real costs
_WIDTH_PER_ROOT: Final = 2.0  # times the deviation of the use of Poisson arrivals
_WIDTH_PER_REST: Final = 0.25  # of the budget that is still to come, so that it can be made up


def _bounded(exponent: float) -> float:
    return min(max(exponent, -_MOST_EXPONENT), _MOST_EXPONENT)


@final
class BudgetPrice(State):
    """An agent keeps one for each budget of each device. Uses are in joules or money.

    For each task it calls `learn`, `now` and `commit`, in that order.
    """

    def __init__(self, device: DeviceView, name: Any) -> None:
        budget = find_budget(device._device, name)
        if budget is None:
            raise ValueError(f"{device.name} has no {name} budget.")
        self._budget = budget
        self._task_use = 0.0  # of a typical task: the mean of chosen uses, weighted by themselves
        self._chosen_use = 0.0
        # The base price is the mean break-even price, times exp(correction).
        self._log_sum = 0.0  # of the break-even prices, each weighted by the use at stake
        self._at_stake = 0.0
        self._guess = 0.0  # stands in for their mean until a task has had one
        self._correction = 0.0
        # The uses of the latest task's options, at no price and at an infinite one:
        self._free_use = 0.0
        self._least_use = 0.0
        self._coming: list[tuple[float, float]] = []  # a heap of foreseen ends, with their uses
        self._coming_use = 0.0

    def learn(self, costs: list[float], uses: list[float]) -> None:
        """Note what each option of a task would cost, without this price, and would use."""
        options = [(c, u) for c, u in zip(costs, uses, strict=True) if c + u < math.inf]
        most_use = max([use for _, use in options], default=0.0)
        if most_use <= 0.0:
            self._free_use = self._least_use = 0.0
            return
        if self._chosen_use == 0.0:
            self._task_use = most_use
        cost, use = min(options)
        if self._at_stake == 0.0:
            self._guess = (max(options)[0] - cost or abs(cost) or 1.0) / most_use
        self._free_use = use
        # As the price rises, ever thriftier options become the best, each at a break-even price.
        while thriftier := [((c - cost) / (use - u), u, c) for c, u in options if u < use]:
            break_even, next_use, cost = min(thriftier)
            if 0.0 < break_even < math.inf:
                self._log_sum += (use - next_use) * math.log(break_even)
                self._at_stake += use - next_use
            use = next_use
        self._least_use = use

    def now(self) -> float:
        """Return the cost of a joule or of a unit of money, beside its weight in the objective."""
        if self._task_use == 0.0:
            return 0.0
        mean = math.exp(self._log_sum / self._at_stake) if self._at_stake > 0.0 else self._guess
        return mean * math.exp(_bounded(self._correction + self._widths_overspent()))

    def commit(self, use: float, delay_s: float) -> None:
        """Count a chosen plan's use from now on, since the meters have all of it only later."""
        if self._task_use == 0.0 or use + delay_s == math.inf:
            return
        self._correct(use)
        if use > 0.0:
            heappush(self._coming, (to_s(self._budget.node.now_ns()) + delay_s, use))
            self._coming_use += use
            self._chosen_use += use
            self._task_use += (use - self._task_use) * use / self._chosen_use

    def _correct(self, use: float) -> None:
        """Move a base price that is more than a width off, unless that could change no choice."""
        widths = self._widths_overspent()
        if (widths > 1.0 and use > self._least_use) or (widths < -1.0 and use < self._free_use):
            beyond = _bounded(widths - math.copysign(1.0, widths))
            step = beyond / (_WIDTH_PER_ROOT * math.sqrt(self._tasks_paid_so_far()))
            self._correction = _bounded(self._correction + step)

    def _widths_overspent(self) -> float:
        budget, node = self._budget, self._budget.node
        end_ns = min(node.transmitter.clock.end_ns, node.stays_ns[-1][1])
        left = self._tasks_paid_in(to_s(max(end_ns - node.now_ns(), 0)))
        root = math.sqrt(min(self._tasks_paid_so_far(), left))
        width = min(_WIDTH_PER_ROOT * root, _WIDTH_PER_REST * left)
        tasks = (budget.used() + self._still_coming() - budget.allowed()) / self._task_use
        return (tasks + 0.5) / width  # halfway through the task that is to be priced

    def _tasks_paid_so_far(self) -> float:
        return self._tasks_paid_in(to_s(self._budget.node.present_ns()))

    def _tasks_paid_in(self, span_s: float) -> float:
        """Return how many typical tasks the budget pays for, and the present one."""
        return 1.0 + self._budget.allowed_per_s * span_s / self._task_use

    def _still_coming(self) -> float:
        now_s, coming = to_s(self._budget.node.now_ns()), self._coming
        while coming and coming[0][0] <= now_s:
            self._coming_use -= heappop(coming)[1]
        if not coming:
            self._coming_use = 0.0
        return self._coming_use
