"""The prices of devices' budgets, which the planner adds to the weights of energy and money.

`BudgetPrice` follows each device's meters. It takes its scale from what a task's options would
cost and use, so here are also those options that estimates lack.
"""

from __future__ import annotations

import math
from typing import Final, final

from mypy_extensions import mypyc_attr

from edgelark.agents.baselines.budgeting import Budgeting
from edgelark.agents.planner.pricing import PricedPlan
from edgelark.simcore.api import (
    DeviceView,
    Estimate,
    Part,
    Subtask,
    Task,
    View,
    dropped_terms_cost,
    scenario_of,
)
from edgelark.simcore.scenario.radio import BandRadio

_FAR_BELOW: Final = 0.1  # of the energy that a budget pays for; a plan seldom takes less


@final
@mypyc_attr(serializable=True)
class Budgets:
    """The planner has one if any device has a budget."""

    def __init__(self, view: View, sampled: set[tuple[str, str]]) -> None:
        scenario = scenario_of(view)
        self.sets_clock: bool = scenario.allows("clock")
        self.sets_power: bool = scenario.allows("power") and isinstance(scenario.radio, BandRadio)
        self.budgeting = Budgeting()
        self.sampled = sampled

    def price(self, device: DeviceView, name: str) -> float:
        """Return that of a joule for "power", or of a unit of "money"."""
        return self.budgeting.price(device, name).now() if device.budget(name) else 0.0

    def learn(self, task: Task, view: View, device: DeviceView, gap_s: float, drops: bool) -> None:
        """Note a task's options. Its device has one every `gap_s`, and `drops` says if it may."""
        options = view.estimates(task)
        if device.budget("power"):
            options += [
                view.estimate(task, part) for part in self._slower(options, view, device, gap_s)
            ]
        if (device.group, task.flow) in self.sampled:
            options.append(_unsampled(min(options), task, view, device))
        elif drops and all(_paid_for_in_s(each, device) > gap_s for each in options):
            options.append(_unused(view.objective.miss + dropped_terms_cost(view, task)))
        self.learn_from(options, view, device)

    def learn_from(self, options: list[Estimate], view: View, device: DeviceView) -> None:
        costs = [each.cost for each in options]
        for price, uses in self.budgeting.uses(device, options, view):
            price.learn(costs, uses)

    def commit(self, device: DeviceView, plan: PricedPlan) -> None:
        for part in plan.parts():
            target, helper = part.target, part.target.helper
            self._commit(device, "power", part.energy_j, part.end_s)
            self._commit(device, "money", target.money * part.share, part.end_s)
            if helper is not None:
                self._commit(helper, "power", target.others_j * part.share, part.end_s)

    def cheapest(self, subtask: Subtask, view: View) -> Estimate:
        """Return what `greedy` would choose if it paid these prices."""
        options, device = view.estimates(subtask), view.device(subtask.task.device)
        return self.budgeting.cheapest(device, options, [each.cost for each in options], view)

    def _slower(
        self, options: list[Estimate], view: View, device: DeviceView, gap_s: float
    ) -> list[Part]:
        """Return the thriftiest options at clocks and powers that the budget pays for, and less."""
        found: list[Part] = []
        each_j, cpu = (device.budget("power") or 0.0) * gap_s, device.cpu
        using = sorted(
            [o for o in options if 0.0 < o.energy_j < math.inf], key=lambda o: o.energy_j
        )
        kept = [each for each in using if each.target == "local"]
        sent = [each for each in using if each.target != "local" and not view.helper(each.target)]
        if kept and self.sets_clock and cpu is not None:
            for share in _shares(each_j, kept[0]):
                clock_hz = max(cpu.frequency_hz * math.sqrt(share), cpu.min_frequency_hz)
                found.append(Part("local", frequency_hz=clock_hz, variant=kept[0].plan.variant))
        if sent and self.sets_power and device.power_w:
            least_w, most_w = device.power_range_w(None)
            for share in _shares(each_j, sent[0]):
                power_w = min(max(device.power_w * share, least_w), most_w)
                found.append(Part(sent[0].target, power_w=power_w, variant=sent[0].plan.variant))
        return found

    def _commit(self, device: DeviceView, name: str, use: float, delay_s: float) -> None:
        if device.budget(name):
            self.budgeting.price(device, name).commit(use, delay_s)


def _shares(each_j: float, option: Estimate) -> list[float]:
    """Return the share of an option's energy that `each_j` pays for, and one far below it."""
    share = min(each_j / option.energy_j, 1.0)
    return [share, _FAR_BELOW * share]


def _paid_for_in_s(option: Estimate, device: DeviceView) -> float:
    """Return how long a device's budgets take to pay for an option."""
    power_w, money_per_s = device.budget("power") or math.inf, device.budget("money") or math.inf
    return max(option.energy_j / power_w, option.money / money_per_s)


def _unsampled(sample: Estimate, task: Task, view: View, device: DeviceView) -> Estimate:
    """Return the option of doing without a sample, at the pace that the budgets pay for."""
    gap_s, per_s2 = (
        _paid_for_in_s(sample, device),
        view.objective.age * device.age_weight(task.flow),
    )
    return _unused(sample.cost + 0.5 * per_s2 * gap_s * gap_s)


def _unused(cost: float) -> Estimate:
    """Return an option that takes nothing of any budget."""
    return Estimate(cost, 0.0, 0.0, False, "local", None)
