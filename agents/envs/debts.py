"""What a policy sees of a device's budgets, and the debt at which its actions are overruled."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from edgelark.agents.envs.scales import ratio
from edgelark.simcore.api import BUDGETS, DeviceView, Estimate
from edgelark.simcore.scenario.schema import Scenario

_MOST_DEBT = 0.02  # of what a budget allows in the measured time, and so about the most excess


def budgets_in(scenario: Scenario) -> tuple[str, ...]:
    budgets = [group.budget for group in scenario.devices.values() if group.budget]
    return tuple(name for name in BUDGETS if any(getattr(b, name) is not None for b in budgets))


def features(budgets: Sequence[str]) -> list[str]:
    return [f"{name}_debt" for name in budgets]


class Draw(NamedTuple):
    budget: tuple[str, str]  # by group and name
    share: float  # of its limit, that the debt had reached
    use: float


class Debts:
    """One device's debts, each as a share of its limit."""

    def __init__(self, device: DeviceView, scenario: Scenario) -> None:
        span_s = scenario.duration - scenario.warmup
        self.device = device
        self.limits = {
            name: _MOST_DEBT * per_s * span_s for name in BUDGETS if (per_s := device.budget(name))
        }

    def share(self, name: str) -> float:
        return self.device.debt(name) / self.limits[name] if name in self.limits else 0.0

    def observe(self, budgets: Sequence[str]) -> list[float]:
        return [ratio(self.share(name)) for name in budgets]

    def is_over(self, name: str) -> bool:
        return self.share(name) > 1.0

    def any_over(self) -> bool:
        return any(map(self.is_over, self.limits))

    def draws(self, outlook: Estimate) -> list[Draw]:
        """Return what a plan of this device would take of each of its budgets."""
        uses = {"power": outlook.energy_j, "money": outlook.money}
        group = self.device.group
        return [Draw((group, name), self.share(name), uses[name]) for name in self.limits]

    def burden(self, energy_j: float, money: float) -> float:
        """Return what a use adds to the debts that are over their limits, as shares of those."""
        uses = {"power": energy_j, "money": money}
        return sum(uses[name] / limit for name, limit in self.limits.items() if self.is_over(name))
