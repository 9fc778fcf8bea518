"""Actions that correct the planner: each level scales one of its prices, and 0 leaves it alone."""

from __future__ import annotations

from collections.abc import Iterable

from edgelark.agents.planner.prices import PriceFactors

_REACH = 8.0  # the factor at a level of 1
_STEP = 0.5  # the level of a discrete action


def factors(has_band: bool) -> tuple[str, ...]:
    return ("energy", "radio", "server", "cpu", "margin", *["width"] * has_band)


def grid(names: tuple[str, ...]) -> list[dict[str, float]]:
    """Return the discrete actions: the planner itself, and each factor alone, down and up."""
    moves = [(name, level) for name in names for level in (-_STEP, _STEP)]
    return [{}, *({name: level} for name, level in moves if (name, level) != ("width", _STEP))]


def price_factors(levels: Iterable[tuple[str, float]]) -> PriceFactors:
    found = PriceFactors()
    for name, level in levels:
        setattr(found, name, _REACH**level)
    found.width = min(found.width, 1.0)  # a share of the band
    return found
