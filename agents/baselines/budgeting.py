"""The choice of `lyapunov` where devices have budgets."""

from __future__ import annotations

from collections.abc import Iterator
from math import exp, inf, log, sqrt

from edgelark.simcore.api import BUDGETS, BudgetPrice, DeviceView, Estimate, View


class DriftWeight:
    """Turns a device's drifts into units of cost.

    A budget is spent only if the cost can outweigh the drift, whatever their scales. So each is
    measured by its mean so far, and the cost counts √n times as much after n tasks.
    """

    def __init__(self) -> None:
        self.tasks = 0  # whose options differed in cost
        self.drifts = 0.0
        self.log_spreads = 0.0

    def learn(self, empty_drifts: list[float], estimates: list[Estimate]) -> None:
        """Note what each option would add to empty queues, and what it would cost."""
        # A miss may cost so much that it would hide what else there is to gain.
        if spread := _spread([each for each in estimates if each.on_time]) or _spread(estimates):
            self.tasks += 1
            self.drifts += max(empty_drifts)
            self.log_spreads += log(spread)

    def now(self) -> float:
        """It is at most 1, as without a budget."""
        if not self.drifts:
            return 1.0
        spread, drift = exp(self.log_spreads / self.tasks), self.drifts / self.tasks
        return min(spread / drift / sqrt(self.tasks), 1.0)


def _spread(estimates: list[Estimate]) -> float:
    costs = [each.cost for each in estimates if each.cost < inf] or [0.0]
    return max(costs) - min(costs)


class Budgeting:
    """The prices of all budgets that an agent's tasks draw on: their devices', and helpers'."""

    def __init__(self) -> None:
        self.prices: dict[tuple[str, str], BudgetPrice] = {}

    def cheapest(
        self, device: DeviceView, estimates: list[Estimate], costs: list[float], view: View
    ) -> Estimate:
        """Return the estimate whose cost and priced uses are least; the sooner on a tie."""
        drawn, totals = list(self.uses(device, estimates, view)), costs
        for price, uses in drawn:
            price.learn(costs, uses)
            # What all options use is left out, so that a high price does not round the costs away.
            per_use, least = price.now(), min(uses)
            totals = [
                total + per_use * (use - least) if per_use and use > least else total
                for total, use in zip(totals, uses, strict=True)
            ]
        best = min(range(len(totals)), key=lambda at: (totals[at], estimates[at].delay_s))
        for price, uses in drawn:
            price.commit(uses[best], estimates[best].delay_s)
        return estimates[best]

    def uses(
        self, device: DeviceView, estimates: list[Estimate], view: View
    ) -> Iterator[tuple[BudgetPrice, list[float]]]:
        """Yield the price of each budget that is drawn on, with what each estimate takes of it."""
        for name in BUDGETS:
            if device.budget(name):
                uses = [each.energy_j if name == "power" else each.money for each in estimates]
                yield self.price(device, name), uses
        for target in dict.fromkeys(each.target for each in estimates if each.others_j):
            if (helper := view.helper(target)) is not None and helper.budget("power"):
                uses = [each.others_j if each.target == target else 0.0 for each in estimates]
                yield self.price(helper, "power"), uses

    def price(self, device: DeviceView, name: str) -> BudgetPrice:
        if (key := (device.name, name)) not in self.prices:
            self.prices[key] = BudgetPrice(device, name)
        return self.prices[key]
