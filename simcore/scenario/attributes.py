"""Schema: a device's free-form attributes, which the kernel only deals out for agents to read."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from edgelark.simcore.inputs import units
from edgelark.simcore.scenario.values import ARITY, Distribution, Rule, per_member

Scalar = str | float | bool
_NUMBER = Rule(units.NUMBER, low=-math.inf)
_INDEX = Rule(units.NUMBER, integer=True)


@dataclass(frozen=True)
class Attribute:
    """A constant, a `choice` or `sequence` of any constants, or a distribution of numbers."""

    written: Any
    drawn: Distribution | None = None
    options: tuple[Scalar, ...] = ()

    @classmethod
    def parse(cls, raw: Any) -> Attribute:
        if not isinstance(raw, dict):
            return cls(_scalar(raw))
        kind, given = next(iter(raw.items()), ("", None))
        if len(raw) == 1 and ARITY.get(kind := str(kind).strip().lower(), 0) is None:
            if not (isinstance(given, list) and given):
                raise ValueError(f"needs a list of values for {kind}.")
            indices = Distribution(kind, tuple(range(len(given))), _INDEX)
            return cls(raw, indices, tuple(map(_scalar, given)))
        drawn: Any = _NUMBER.parse(raw)
        return cls(raw, drawn)

    def values(self, seed: int, name: str, count: int) -> list[Any]:
        if self.drawn is None:
            return [self.written] * count
        numbers = per_member(self.drawn, seed, name, count)
        return [self.options[int(index)] for index in numbers] if self.options else numbers


def _scalar(raw: Any) -> Scalar:
    if not isinstance(raw, str | int | float) or raw != raw:
        raise ValueError("must be a number, a text, true or false, or a distribution of those.")
    return raw
