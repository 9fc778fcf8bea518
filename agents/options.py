"""Reads an agent's options as a scenario's keys are read."""

import math
from collections.abc import Collection

import numpy as np

from edgelark.simcore.api import InputError, nearest
from edgelark.simcore.inputs import units
from edgelark.simcore.scenario.values import Rule

POSITIVE = Rule(units.NUMBER, positive=True, varies=False)


def option(name: str, value: object, rule: Rule) -> float:
    try:
        return rule.number(value)
    except ValueError as error:
        raise InputError(f"{name} {error}") from None


def whole(name: str, value: object, low: int = 1, high: float = math.inf) -> int:
    return int(option(name, value, Rule(units.NUMBER, low, high, integer=True, varies=False)))


def switch(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f'{name} is "{value}". Give true or false.')
    return bool(value)


def one_of(name: str, value: object, words: Collection[str]) -> str:
    if not isinstance(value, str) or value not in words:
        raise InputError(f'{name} is "{value}". {nearest(str(value), words)}')
    return value


def layer_widths(name: str, value: object) -> list[int]:
    if not isinstance(value, list | tuple | np.ndarray):
        raise InputError(f"{name} must be a list of layer widths, such as [64, 64].")
    return [whole(name, width) for width in value]
