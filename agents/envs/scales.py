"""From physical values to numbers near 1, and back from actions in [−1, 1]."""

from __future__ import annotations

from math import isnan
from typing import Any

import numpy as np

from edgelark.simcore.api import ImpossibleAction
from edgelark.simcore.scenario.schema import Scenario

LIMIT = 5.0  # no feature lies outside ±LIMIT


def ratio(value: float) -> float:
    """Take 0 to ∞ to 0 to 2, with 1 at 1."""
    return 2.0 - 2.0 / (1.0 + value)


def checked_action(action: Any, size: int) -> list[float]:
    values: list[float] = np.asarray(action, dtype=float).ravel().tolist()
    if len(values) != size or any(map(isnan, values)):
        raise ImpossibleAction(f"the action is {action}. Give {size} numbers from -1 to 1.")
    return [1.0 if each > 1.0 else -1.0 if each < -1.0 else each for each in values]


def checked_choice(action: Any, count: int) -> int:
    if isinstance(action, np.ndarray) and action.size == 1:
        action = action.item()
    if not (0 <= action < count and action == (index := int(action))):
        raise ImpossibleAction(
            f"the action is {action}. Give a whole number from 0 to {count - 1}."
        )
    return index


def left_out_of(scenario: Scenario, choices: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(choice for choice in choices if not scenario.allows(choice))


NETWORK = ("connected", "speed", "interference")  # seen only where the world moves or fails


def has_dynamics(scenario: Scenario) -> bool:
    return scenario.unreliable or getattr(scenario.radio, "interference", "none") != "none"
