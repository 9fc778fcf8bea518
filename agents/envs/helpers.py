"""What a policy sees of the neighbours that serve, beyond what it sees of any target."""

from __future__ import annotations

from math import dist, inf

from edgelark.agents.envs.scales import ratio
from edgelark.simcore.api import DeviceView, Estimate, View, scenario_of
from edgelark.simcore.scenario.schema import Scenario

FEATURES = ("distance", "charge", "of_its_battery")
_USUAL_RANGE_M = 100.0  # the scale of distances, where links have no range


def most_in_view(scenario: Scenario) -> int:
    """Return the most neighbours that a task can have among its targets."""
    groups = scenario.devices.values()
    serving = sum(group.size for group in groups if group.serves)
    others = max((serving - bool(group.serves) for group in groups if group.size), default=0)
    return int(min(others, scenario.candidates))


def observe(device: DeviceView, option: Estimate | None, view: View) -> tuple[float, ...]:
    """Return the values of `FEATURES`. The distance is 1 at the end of the range."""
    if option is None:
        return (0.0,) * len(FEATURES)
    helper, direct = view.device(option.target), scenario_of(view).direct
    range_m = (direct.range if direct and direct.is_limited else None) or _USUAL_RANGE_M
    stored_j = inf if helper.has_grid else helper.battery_j or 0.0
    return (
        ratio(dist(device.position_m, helper.position_m) / range_m),
        helper.charge,
        2.0 * option.others_j / (option.others_j + stored_j) if option.others_j else 0.0,
    )
