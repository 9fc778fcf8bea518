"""The age of a sensor that harvests its energy.

Age falls to 0 at each update, and the gap Y is the longer of the threshold and an exponential wait
for energy, so the mean age is E[Y²]/(2E[Y]). Wu, Yang and Wu (2017, arXiv:1706.05773) treat the
same system. The pulse and the task that spends it last 1 µs each, where the formula has them
instant.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import lambertw

from edgelark.simcore.hooks import Agent, Commands, Hold, Part, Submit
from edgelark.validation.case import Case, Data, mean_age, steady

if TYPE_CHECKING:
    from edgelark.simcore.api import Task, View


def unit_battery_age_s(threshold_s: float) -> float:
    """Return (x²/2 + (x+1)exp(−x))/(x + exp(−x)), for instant updates once charged and x old.

    Energy comes as a Poisson process of one unit a second, and the battery holds one unit.
    """
    empty = math.exp(-threshold_s)
    return (threshold_s**2 / 2 + (threshold_s + 1) * empty) / (threshold_s + empty)


def unit_battery_best_threshold_s() -> float:
    """Return the root of x² = 2·exp(−x), which is 2·W₀(1/√2). It is also the least mean age."""
    return 2 * float(lambertw(1 / math.sqrt(2)).real)


THRESHOLD_S = unit_battery_best_threshold_s()


class EnergyPackets:
    """A Poisson process of one joule a second. Each joule comes as a pulse of 1 µs."""

    def steps(self, rng: np.random.Generator) -> Iterator[tuple[float, float]]:
        while True:
            yield max(rng.exponential(), 1e-9), 0.0
            yield 1e-6, 1e6


class SendWhenOldAndCharged(Agent):
    """Waits for the age threshold, spends the battery's joule, and only then takes a sample.

    A held task's deadline is the alarm clock, so no tick blurs the threshold. It is the
    kernel that holds `spend` back, on a device that is off, until energy comes.
    """

    def on_task(self, task: Task, view: View) -> Part | Hold:
        return Hold() if task.flow == "wait" else Part("local")

    def on_done(self, task: Task, view: View) -> Commands:
        if task.flow == "wait":
            return Submit(task.device, "spend")
        if task.flow == "spend":
            return [Submit(task.device, "update"), Submit(task.device, "wait")]
        return None


def unit_battery(scale: float, threshold_s: float = THRESHOLD_S) -> Data:
    at_start = {"model": "list", "times": ["0 s"]}
    alarm = {"deadline": f"{threshold_s} s", "late": "drop"}
    device = {
        "cpu": {"frequency": "1 GHz", "capacitance": 1e-21},  # 1 MW: 1,000 cycles cost 1 J
        "battery": {"capacity": "1 J", "restart": "50%", "min_off": "0 s"},
        "harvester": {"model": EnergyPackets},
        "tasks": [
            {"name": "wait", "arrivals": at_start, "track_age": False, **alarm},
            {"name": "spend", "arrivals": "on_demand", "track_age": False, "cycles": 1000},
            {"name": "update", "arrivals": "on_demand"},
        ],
    }
    return steady(2_000 * scale, "battery", device) | {"agent": SendWhenOldAndCharged}


CASES = [Case("Unit battery", unit_battery, [mean_age(unit_battery_age_s(THRESHOLD_S))])]
