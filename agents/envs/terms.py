"""What a policy sees of each option's quality, money and cost."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf, log10

from edgelark.agents.envs.scales import LIMIT, ratio
from edgelark.simcore.api import Estimate
from edgelark.simcore.scenario.schema import Scenario

_FEATURES = {"quality": ("quality",), "money": ("money_share", "money")}
_LEAST = 1e-9  # keeps a logarithm and a share finite


def most_variants(scenario: Scenario) -> int:
    flows = (flow for group in scenario.devices.values() for flow in group.tasks)
    return max((len(flow.variants or ()) for flow in flows), default=0)


def in_view(scenario: Scenario) -> tuple[str, ...]:
    """Return the terms in which options can differ."""
    processors = [scenario.cloud, *(group.server for group in scenario.stations.values())]
    processors += (group.cpu for group in scenario.devices.values())
    has_prices = any(each is not None and each.price is not None for each in processors)
    return (*["quality"] * scenario.has_quality(), *["money"] * has_prices)


def features(terms: Sequence[str]) -> list[str]:
    """With any term comes the estimated cost, which tells how the terms weigh against energy."""
    return [*(name for term in terms for name in _FEATURES[term]), *["extra_cost"] * bool(terms)]


def observe(terms: Sequence[str], options: Sequence[Estimate | None]) -> list[float]:
    """Return the values of `features` for each option in turn."""
    possible = [each for each in options if each is not None]
    most_money = max(each.money for each in possible) or _LEAST
    costs = [each.cost for each in possible if each.cost < inf] or [0.0]
    least_cost = min(costs)
    mean_extra = sum(costs) / len(costs) - least_cost or _LEAST
    absent, values = [0.0] * len(features(terms)), list[float]()
    for each in options:
        if each is None:
            values += absent
            continue
        if "quality" in terms:
            values.append(2.0 * each.quality - 1.0)
        if "money" in terms:
            money = each.money
            values += (money / most_money, min(log10(money + _LEAST) * 0.5 + 1.0, LIMIT))
        values.append(ratio((each.cost - least_cost) / abs(mean_extra)))
    return values
