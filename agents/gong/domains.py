"""The paper's three kinds of device: what each chooses and pays (sections 2 and 3.1)."""

from __future__ import annotations

from edgelark.agents.accepting import DOWNLINK, LINK_MODELS, SLOTS, USUAL
from edgelark.simcore.api import DeviceView, Floats, InputError
from edgelark.simcore.scenario.objective import Objective
from edgelark.simcore.scenario.radio import OfdmaRadio
from edgelark.simcore.scenario.schema import Scenario

ACCEPTS = USUAL | SLOTS | LINK_MODELS | DOWNLINK

# Actions by features. A domain has the first so many of (power, battery, grid) and of
# (age, backlog, charge), so its weights are the top left corner of a 3 by 3 matrix.
SHAPES = {"grid": (1, 2), "green": (1, 3), "mixed": (3, 3)}
SIZES = {domain: rows * columns for domain, (rows, columns) in SHAPES.items()}


def domain_of(has_battery: bool, has_grid: bool) -> str:
    return "grid" if not has_battery else "mixed" if has_grid else "green"


def domains_in(scenario: Scenario) -> set[str]:
    return {domain_of(bool(g.battery), g.has_grid) for g in scenario.devices.values() if g.size}


def check_scenario(scenario: Scenario) -> None:
    if not isinstance(scenario.radio, OfdmaRadio):
        raise InputError("a linear policy chooses a power, so it needs an ofdma radio.")
    for name, group in scenario.devices.items():
        if not (group.cpu and group.transmitter.power and group.tasks):
            raise InputError(
                f"a linear policy needs a cpu, a transmitter power and a flow on {name}."
            )


def can_run_dry(device: DeviceView, within_s: float) -> bool:
    """Say whether it has only a battery, and one that full power could empty in that time."""
    full_w = device.drawn_w(device.max_power_w)
    return not device.has_grid and (device.full_j or 0.0) < full_w * within_s


def battery_share(battery: float, grid: float) -> float:
    """Split a slot's energy as it is asked of the two sources, so that eq. 7a always holds.

    >>> battery_share(0.75, 0.25), battery_share(0.0, 0.0)
    (0.75, 0.0)
    """
    return battery / (battery + grid) if battery else 0.0


def paid_j(device: DeviceView) -> float:
    """Return the energy that has counted as cost so far: with the grid, only the grid's (7c)."""
    return device.grid_j if device.has_grid else device.consumed_j


def cost(objective: Objective, slot_s: float, ages_s: Floats, energy_j: Floats) -> Floats:
    """Return the sum of w = η Δ + (1 - η) e / E_ref over some slots, from sums of ages and joules.

    Each age is times its weight. The objective's `age` is η / τ², and its `energy` (1 - η) / E_ref.
    """
    return objective.age * slot_s * ages_s + objective.energy * energy_j
