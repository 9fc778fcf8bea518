"""What a joule or a unit of money costs an agent that keeps to a device's budget.

Drift plus penalty (Neely, 2010) prices use at Q / V for a debt Q. Its V suits only one scale of
cost, use and run length, and what is left unspent while Q is 0 is lost. Here instead

    price = break-even price × exp(overspent / width).

`overspent` is the debt less all that was left unspent, so it may be negative. The break-even price
is learnt from the options of the device's tasks. The width grows with the root of the time, as V
must for both the excess and the loss of cost to vanish. It shrinks again towards the run's end, so
that the budget is met there.
"""

from __future__ import annotations

import math
from heapq import heappop, heappush
from typing import Any, Final, final

from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.kernel.views.device import DeviceView, find_budget
from edgelark.simcore.state import State

_MOST_EXPONENT: Final = 25.0  # beyond it, the rounding of a use would outweigh real costs


@final
class BudgetPrice(State):
    """An agent keeps one for each budget of each device. Uses are in joules or money."""

    def __init__(self, device: DeviceView, name: Any) -> None:
        budget = find_budget(device._device, name)
        if budget is None:
            raise ValueError(f"{device.name} has no {name} budget.")
        self._budget = budget
        self._task_use = 0.0  # the mean over tasks of their greatest use
        self._tasks = 0.0
        self._log_sum = 0.0  # of the break-even prices, each weighted by the use at stake
        self._at_stake = 0.0
        self._guess = 0.0  # stands in for their mean until a task has had one
        self._coming: list[tuple[float, float]] = []  # a heap of foreseen ends, with their uses
        self._coming_use = 0.0

    def learn(self, costs: list[float], uses: list[float]) -> None:
        """Note what each option of a task would cost, without this price, and would use."""
        options = [(c, u) for c, u in zip(costs, uses, strict=True) if c + u < math.inf]
        most_use = max([use for _, use in options], default=0.0)
        if most_use <= 0.0:
            return
        self._tasks += 1.0
        self._task_use += (most_use - self._task_use) / self._tasks
        least_cost, its_use = min(options)
        least_use, its_cost = min([(use, cost) for cost, use in options])
        at_stake = its_use - least_use
        if at_stake > 0.0:
            self._log_sum += at_stake * math.log((its_cost - least_cost) / at_stake)
            self._at_stake += at_stake
        elif self._at_stake == 0.0:
            spread = max(options)[0] - least_cost
            self._guess = (spread or abs(least_cost) or 1.0) / most_use

    def now(self) -> float:
        """Return the cost of a joule or of a unit of money, beside its weight in the objective."""
        if self._tasks == 0.0:
            return 0.0
        budget = self._budget
        overspent = budget.used() + self._still_coming() - budget.allowed()
        exponent = min(max(overspent / self._width(), -_MOST_EXPONENT), _MOST_EXPONENT)
        if self._at_stake == 0.0:
            return self._guess * math.exp(exponent)
        return math.exp(self._log_sum / self._at_stake + exponent)

    def commit(self, use: float, delay_s: float) -> None:
        """Count a chosen plan's use from now on, since the meters have all of it only later."""
        if use > 0.0 and use + delay_s < math.inf:
            heappush(self._coming, (to_s(self._budget.node.now_ns()) + delay_s, use))
            self._coming_use += use

    def _still_coming(self) -> float:
        now_s, coming = to_s(self._budget.node.now_ns()), self._coming
        while coming and coming[0][0] <= now_s:
            self._coming_use -= heappop(coming)[1]
        if not coming:
            self._coming_use = 0.0
        return self._coming_use

    def _width(self) -> float:
        """Return √n / 2 tasks' use, where the budget pays for n up to the nearer end of the run."""
        node = self._budget.node
        end_ns = min(node.transmitter.clock.end_ns, node.stays_ns[-1][1])
        nearer_s = to_s(max(min(node.present_ns(), end_ns - node.now_ns()), 0))
        tasks = 1.0 + self._budget.allowed_per_s * nearer_s / self._task_use
        return self._task_use * math.sqrt(tasks) / 2.0
