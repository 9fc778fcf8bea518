"""From physical values to numbers near 1, and back from actions in [−1, 1]."""

from __future__ import annotations

import math
from typing import Any, Final, final

import numpy as np
from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from edgelark.simcore.api import ImpossibleAction
from edgelark.simcore.scenario.schema import Scenario

LIMIT: Final = 5.0  # no feature lies outside ±LIMIT
NEW_TUPLE: Final[Any] = tuple.__new__  # makes a named tuple without a call into Python
_LN_10: Final = 2.302585092994046


@final
@mypyc_attr(serializable=True)
class Values:
    """Features, written one after another."""

    def __init__(self, size: i64) -> None:
        self.items = vec[float]([0.0] * size)
        self.written: i64 = 0

    def add(self, value: float) -> None:
        self.items[self.written] = value
        self.written += 1

    def add_all(self, values: Any) -> None:
        for value in values:
            self.add(float(value))

    def add_zeros(self, count: i64) -> None:
        for _ in range(count):
            self.add(0.0)

    def array(self) -> Any:
        """Return a copy, as float32."""
        items: Any = self.items
        return np.array(memoryview(items), np.float32)


def log10(value: float) -> float:
    """Unlike `math.log10`, it compiles to C."""
    return math.log(value) / _LN_10


def ratio(value: float) -> float:
    """Take 0 to ∞ to 0 to 2, with 1 at 1."""
    return 2.0 - 2.0 / (1.0 + value)


def around(level: float, least: float, own: float, most: float) -> float:
    """Take the levels −1, 0 and 1 to these three values, evenly on a log scale on either side."""
    return own * math.pow((most if level > 0.0 else least) / own, abs(level))


def checked_action(action: Any, size: int) -> list[float]:
    is_flat = type(action) is list and all(type(each) is float for each in action)
    values: list[float] = action if is_flat else np.asarray(action, dtype=float).ravel().tolist()
    if len(values) != size or any(math.isnan(each) for each in values):
        raise ImpossibleAction(f"the action is {action}. Give {size} numbers from -1 to 1.")
    return [1.0 if each > 1.0 else -1.0 if each < -1.0 else each for each in values]


def checked_choice(action: Any, count: int) -> int:
    if type(action) is not int and isinstance(action, np.ndarray) and action.size == 1:
        action = action.item()
    if not (0 <= action < count and action == (index := int(action))):
        raise ImpossibleAction(
            f"the action is {action}. Give a whole number from 0 to {count - 1}."
        )
    return index


def left_out_of(scenario: Scenario, choices: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(choice for choice in choices if not scenario.allows(choice))


NETWORK: Final = ("connected", "speed", "interference")  # seen only where the world moves or fails


def has_dynamics(scenario: Scenario) -> bool:
    return bool(scenario.unreliable) or getattr(scenario.radio, "interference", "none") != "none"
