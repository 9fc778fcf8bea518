"""Quantities and distributions: how a scenario's values are read, drawn and written back."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import repeat
from statistics import NormalDist, fmean
from typing import Any

import numpy as np
from pydantic_core import core_schema

from edgelark.simcore import laws
from edgelark.simcore.errors import RunError, nearest
from edgelark.simcore.inputs import units
from edgelark.simcore.randomness import key, normal_share

_NORMAL = NormalDist()
# How many parameters each distribution takes; None for any number.
ARITY = {
    "uniform": 2,
    "exponential": 1,
    "normal": 2,
    "lognormal": 2,
    "gamma": 2,
    "pareto": 2,
    "weibull": 2,
    "choice": None,
    "sequence": None,
}
_LISTED = {"choice": laws.Choice, "sequence": laws.InTurn}
_CONTINUOUS: dict[str, type[laws.Continuous]] = {
    "uniform": laws.Uniform,
    "exponential": laws.Exponential,
    "normal": laws.Normal,
    "lognormal": laws.LogNormal,
    "gamma": laws.Gamma,
    "pareto": laws.Pareto,
    "weibull": laws.Weibull,
}
_SHAPED = ("gamma", "pareto", "weibull")
_LEAST_WITHIN = 1e-6  # the share of draws that a range must keep, or it counts as empty
_MEMBERS_SAMPLED = 256  # to estimate the mean of a distribution whose parameters are drawn
_MOST_EXPONENT = 700.0  # exp() overflows a float above 709


@dataclass(frozen=True)
class Distribution:
    """A random or repeating value. Draws outside its bounds or the rule's range are drawn again.

    For a task's attribute, a parameter may be a distribution itself, drawn once for each device.
    """

    kind: str
    parameters: tuple[Any, ...]
    rule: Rule
    relative: bool = False  # a normal's deviation is a share of its mean
    low: float = -math.inf  # `min` and `max`, as written
    high: float = math.inf
    weights: tuple[float, ...] = ()  # of a choice's values, if they are not alike

    @property
    def nested(self) -> bool:
        return Distribution in map(type, self.parameters)

    def of_members(self, seed: int, name: str, count: int) -> list[Distribution]:
        """Return each member's own distribution."""
        if not self.nested:
            return [self] * count
        drawn = (per_member(p, seed, f"{name}/{i}", count) for i, p in enumerate(self.parameters))
        return [replace(self, parameters=own) for own in zip(*drawn, strict=True)]

    def law(self) -> laws.Law:
        """Return what draws its values. Its parameters must be numbers."""
        if self.weights:
            if not (pairs := self.weighted(self.low, self.high)):
                raise self._out_of_range()
            return laws.Weighted([value for value, _ in pairs], [weight for _, weight in pairs])
        if self.kind in _LISTED:
            return _LISTED[self.kind](self.options())
        rule, first, last = self.rule, self.parameters[0], self.parameters[-1]
        low = max(self.low, rule.low + sys.float_info.min * rule.positive)
        high = min(self.high, rule.high, sys.float_info.max)
        if self.relative:
            last *= abs(first)
        is_certain = first == last if self.kind == "uniform" else not last
        if is_certain:
            return laws.InTurn(replace(self, parameters=(first,)).options())
        if self.kind == "uniform" and rule.integer:
            low, high, first, last = max(low, first), min(high, last), first - 0.5, last + 0.5
        law = _CONTINUOUS[self.kind](first, last, low, high, rule.integer)
        if not law.within > _LEAST_WITHIN:
            raise self._out_of_range()
        return law

    def options(self) -> list[float]:
        """Return the values of a choice or sequence that lie within its bounds."""
        if found := [value for value in self.parameters if self.low <= value <= self.high]:
            return found
        raise self._out_of_range()

    def weighted(self, low: float, high: float) -> list[tuple[float, float]]:
        """Return the values of a choice or sequence that can come, each with its weight."""
        pairs = zip(self.parameters, self.weights or repeat(1.0), strict=False)
        return [(value, weight) for value, weight in pairs if weight and low <= value <= high]

    def _out_of_range(self) -> RunError:
        return RunError(f"{self.rule.show(self)} almost never gives a value in its range.")


@dataclass(frozen=True)
class Column:
    """A task attribute that comes from the arrivals file."""

    column: str
    unit: str
    rule: Rule


Value = float | Distribution
TaskValue = float | Distribution | Column


@dataclass(frozen=True)
class Rule:
    """What one key accepts. It annotates a schema field, and validates it."""

    dimension: units.Dimension
    low: float = 0.0
    high: float = math.inf
    positive: bool = False
    integer: bool = False
    unlimited: bool = False
    varies: bool = True  # a distribution may stand for it
    column: bool = False  # so may a column of the arrivals file

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> core_schema.CoreSchema:
        return core_schema.no_info_plain_validator_function(self.parse)

    def allows(self, values: Any) -> Any:
        above = values > self.low if self.positive else values >= self.low
        return above & (values <= self.high) & (values < math.inf)

    def parse(self, raw: object) -> TaskValue:
        if not isinstance(raw, dict):
            return self.number(raw)
        fields = {str(name).strip().lower(): value for name, value in raw.items()}
        if "column" in fields:
            return self._column(fields)
        if not self.varies:
            raise ValueError("takes one value, not a distribution.")
        bounds: dict[str, Any] = {k: fields.pop(k) for k in ("min", "max") if k in fields}
        weights = fields.pop("weights", None)
        if len(fields) != 1:
            raise ValueError("must be a quantity or one distribution, such as {uniform: [a, b]}.")
        distribution = self._distribution(*fields.popitem())
        if weights is not None:
            distribution = with_weights(distribution, weights)
        return self._bounded(distribution, bounds) if bounds else distribution

    def _bounded(self, distribution: Distribution, bounds: dict[str, Any]) -> Distribution:
        ends = {"min": -math.inf, "max": math.inf}
        for name, raw in bounds.items():
            try:
                ends[name] = _variant(self, positive=False).number(raw)
            except ValueError as error:
                raise ValueError(f"has a {name} that {error}") from None
        bounded = replace(distribution, low=ends["min"], high=ends["max"])
        try:
            _some_members(bounded)[0].law()
        except RunError:
            raise ValueError("almost never lies between its min and max. Widen them.") from None
        return bounded

    def number(self, raw: object) -> float:
        if raw.strip().lower() == "unlimited" if isinstance(raw, str) else raw == math.inf:
            if self.unlimited:
                return math.inf
            raise ValueError("cannot be unlimited. Give a finite value.")
        value = units.parse_quantity(raw, self.dimension)
        if self.integer and value != int(value):
            raise ValueError(f'is "{raw}". Give a whole number.')
        if not (self.low < value <= self.high or self.allows(value)):
            raise ValueError(f'is "{raw}". It must be {self.range_text()}.')
        return int(value) if self.integer else value

    def range_text(self) -> str:
        low = (
            f"{'above' if self.positive else 'at least'} {(self.low and self.show(self.low)) or 0}"
        )
        if self.high == math.inf:
            return low
        return f"{low} and at most {f'{self.high:,.0f}' if self.integer else self.show(self.high)}"

    def _column(self, fields: dict[str, Any]) -> Column:
        if not self.column:
            raise ValueError("cannot come from a column. Only a task's attributes can.")
        if unknown := fields.keys() - {"column", "unit"}:
            raise ValueError(f'has the key "{min(unknown)}". A column takes "column" and "unit".')
        unit = str(fields.get("unit") or "")
        units.to_si(1.0, unit, self.dimension)
        return Column(str(fields["column"]), unit, self)

    def _distribution(self, kind: str, raw: object) -> Distribution:
        if kind not in ARITY:
            raise ValueError(f'has the unknown distribution "{kind}". {nearest(kind, ARITY)}')
        given = list(raw) if isinstance(raw, list | tuple | np.ndarray) else [raw]
        if len(given) != (ARITY[kind] or max(len(given), 1)):
            raise ValueError(f"gives {kind} {len(given)} values. It takes {ARITY[kind] or 'some'}.")
        last = given[-1]
        relative = (
            kind == "normal" and self.dimension is not units.RATIO and str(last).endswith("%")
        )
        pairs = zip(self._parameter_rules(kind, relative), given, strict=False)
        numbers = tuple(self._parameter(rule, value) for rule, value in pairs)
        low, high = span(numbers[0])[1], span(numbers[-1])[0]
        if kind == "uniform" and not (low <= high and self.allows(high)):
            raise ValueError(f"needs uniform's lower end first, and values {self.range_text()}.")
        positive = self.positive or (kind == "normal" and self.low == 0)
        return Distribution(kind, numbers, _variant(self, positive=positive), relative)

    def _parameter(self, rule: Rule, raw: object) -> Any:
        if not isinstance(raw, dict):
            return rule.number(raw)
        if not self.column:
            raise ValueError(
                "has a distribution within a distribution. Only a task's attribute can."
            )
        return _variant(rule, column=False).parse(raw)

    def _parameter_rules(self, kind: str, relative: bool) -> Iterator[Rule]:
        if ARITY[kind] is None:
            return repeat(self)
        if kind == "uniform":
            return repeat(_variant(self, positive=False, unlimited=False))
        centre = _variant(self, unlimited=False, integer=False)
        if kind != "normal" or self.low == 0:
            centre = _variant(centre, low=0.0, positive=True)
        if kind in _SHAPED:
            return iter([centre, Rule(units.NUMBER, 0.05, 1e6)])
        spread = units.NUMBER if kind != "normal" else units.RATIO if relative else self.dimension
        return iter([centre, _plain_rule(spread)])

    def show(self, value: TaskValue) -> Any:
        """Return the value as a file would hold it."""
        if isinstance(value, Column):
            return {"column": value.column} | ({"unit": value.unit} if value.unit else {})
        if isinstance(value, Distribution):
            rules = self._parameter_rules(value.kind, value.relative)
            shown = [rule.show(p) for rule, p in zip(rules, value.parameters, strict=False)]
            if value.relative and not str(shown[1]).endswith("%"):
                shown[1] = f"{100 * value.parameters[1]!r}%"
            ends = {"min": value.low, "max": value.high}
            bounds = {name: self.show(end) for name, end in ends.items() if math.isfinite(end)}
            weights = {"weights": list(value.weights)} if value.weights else {}
            return {value.kind: shown[0] if ARITY[value.kind] == 1 else shown} | weights | bounds
        if value == math.inf:
            return "unlimited"
        return int(value) if self.integer else units.format_quantity(value, self.dimension)


# A large scenario asks for the same few rules again and again.
_variant: Callable[..., Rule] = lru_cache(1024)(replace)
_plain_rule = lru_cache(64)(Rule)


def with_weights(choice: Distribution, raw: object) -> Distribution:
    if choice.kind != "choice":
        raise ValueError(f"has weights, which only a choice takes, not {choice.kind}.")
    count = len(choice.parameters)
    if not isinstance(raw, list | tuple | np.ndarray) or len(raw) != count:
        raise ValueError(f"needs a list of {count} weights, one for each value.")
    try:
        weights = tuple(map(Rule(units.NUMBER, high=1e100).number, raw))
    except ValueError as error:
        raise ValueError(f"has a weight that {error}") from None
    if not any(weights):
        raise ValueError("has no weight above 0.")
    return replace(choice, weights=weights)


def per_member(value: Value, seed: int, name: str, count: int) -> list[float]:
    """Draw a value once for each member of a group. A sequence is dealt across them."""
    if isinstance(value, Distribution):
        return value.law().draws(key(seed, name), count)
    return [value] * count


def span(value: Value) -> tuple[float, float]:
    """Return the least and the greatest that a value can be."""
    if not isinstance(value, Distribution):
        return value, value
    low, high = value.rule.low, value.rule.high
    if value.kind in ("uniform", "choice", "sequence"):
        ends = value.parameters
        if value.nested:
            ends = tuple(end for parameter in ends for end in span(parameter))
        low, high = min(ends), max(ends)
    elif value.kind == "pareto":
        low = max(low, span(value.parameters[0])[0])
    return max(low, value.low), min(high, value.high)


def mean(value: Value) -> float:
    """Return a value's mean, within its bounds and the key's range."""
    if not isinstance(value, Distribution):
        return value
    return _mean_between(value, max(value.low, value.rule.low), min(value.high, value.rule.high))


def unwritten_bound(value: Distribution) -> str | None:
    """Say how the key's own range would shift a mean by more than 1%, if it would."""
    meant, got, rule = _mean_between(value, value.low, value.high), mean(value), value.rule
    if not abs(got - meant) > 0.01 * abs(meant) + 1e-15:
        return None
    name, bound, side = ("min", rule.low, "below") if got > meant else ("max", rule.high, "above")
    exact = replace(rule, integer=False)
    shown = [exact.show(float(f"{number:.3g}")) for number in (got, meant)]
    return (
        f"would have the mean {shown[0]}, not {shown[1]}, since a draw {side} "
        f"{(bound and rule.show(bound)) or 0} is drawn again. Narrow it, or write "
        f'"{name}: {(bound and rule.show(bound)) or 0}" in it if you mean that.'
    )


def _some_members(value: Distribution) -> list[Distribution]:
    return value.of_members(0, "mean", _MEMBERS_SAMPLED if value.nested else 1)


def _mean_between(value: Distribution, low: float, high: float) -> float:
    if value.nested:
        return fmean(_mean_between(own, low, high) for own in _some_members(value))
    first, last = value.parameters[0], value.parameters[-1]
    if ARITY[value.kind] is None:
        return fmean(*zip(*value.weighted(low, high) or [(first, 1.0)], strict=True))
    if value.kind == "uniform":
        return float(max(first, low) + min(last, high)) / 2
    if value.rule.integer:  # a draw is rounded before it is judged
        low, high = low - 0.5, high + 0.5
    if value.kind in _SHAPED:
        return _shaped_mean(value.kind, first, last, max(low, 0.0), high)
    if value.kind == "exponential":
        low, width = max(low, 0.0), min((high - max(low, 0.0)) / first, _MOST_EXPONENT)
        return float(low + first * (1 - width / math.expm1(width))) if width > 0 else low
    if value.kind == "normal":
        spread = last * abs(first) if value.relative else last
        if not spread:
            return float(first)
        a, b = (low - first) / spread, (high - first) / spread
        return float(first + spread * (_NORMAL.pdf(a) - _NORMAL.pdf(b)) / _mass(a, b))
    if not last:
        return float(first)
    a, b = (math.log(end / first) / last if end > 0 else -math.inf for end in (low, high))
    return float(
        first * math.exp(min(last**2 / 2, _MOST_EXPONENT)) * _mass(a - last, b - last) / _mass(a, b)
    )


def _shaped_mean(kind: str, first: float, shape: float, low: float, high: float) -> float:
    """Divide the partial expectation between two bounds by the chance of lying there."""
    if kind == "pareto":
        low = max(low, first)
        if not high > low:
            return low
        width = math.log(high / low)
        part = width if shape == 1 else math.expm1((1 - shape) * width) / (1 - shape)
        return low * shape * part / -math.expm1(-shape * width)
    if kind == "gamma":
        whole, order, raised = first, shape, shape + 1
        a, b = low / first * shape, high / first * shape
    else:
        whole, order, raised = first * math.gamma(1 + 1 / shape), 1.0, 1 + 1 / shape
        a, b = laws.capped_power(low / first, shape), laws.capped_power(high / first, shape)
    if a == 0 and high == math.inf:
        return whole
    part, mass = (laws.gamma_share(k, b) - laws.gamma_share(k, a) for k in (raised, order))
    return whole * part / max(mass, 1e-300)


def _mass(a: float, b: float) -> float:
    """Return the chance that a standard normal lies between two ends, but never quite 0."""
    return max(normal_share(b) - normal_share(a), 1e-300)
