"""The rule that adds seeds until a mean is precise enough, and what to say where it is not.

Stopping as soon as an interval is narrow favours samples whose spread is low by chance. So the
rule starts with ten seeds, and looks again only after as many as the spread so far calls for.
"""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from edgelark.analysis.study.rare_events import limits, unseen_share
from edgelark.simcore.arrays import Floats

FIRST_SEEDS = 10
_LEAST_GROWTH, _MOST_GROWTH = 1.1, 2.0


def reached(values: Floats, metric: str = "", trials: Floats | None = None) -> float:
    """Return the interval's longer side over |mean|, for values by training seed and seed.

    It is infinite if the mean is 0 or rests on too few seeds, and NaN if there is no value.
    """
    if not (seeds := int((~np.isnan(values).any(axis=0)).sum())):
        return math.nan
    mean, low, high, *_ = limits(metric, values, values * np.nan if trials is None else trials)
    is_known = mean and seeds >= max(min(FIRST_SEEDS, values.shape[1]), 2)
    return max(mean - low, high - mean) / abs(mean) if is_known else math.inf


def seeds_needed(shares: Iterable[float], count: int, wanted: float, most: int) -> int:
    """Return how many seeds to have next, given what each cell has `reached` with `count`."""
    widest = max((each for each in shares if not math.isnan(each)), default=0.0)
    if widest <= wanted:
        return count
    growth = min(widest / wanted, _MOST_GROWTH) ** 2
    return min(math.ceil(count * min(max(growth, _LEAST_GROWTH), _MOST_GROWTH)), most)


def shortfall(
    values: Floats, metric: str, wanted: float, trials: Floats | None = None
) -> str | None:
    """Say why a cell has not the precision that was asked for."""
    share, (trainings, count) = reached(values, metric, trials), values.shape
    if share <= wanted:
        return None
    defined = int((~np.isnan(values).any(axis=0)).sum())
    if math.isnan(share):
        return f"{metric} has no value in {count:,} seeds, so it has no precision."
    if defined == count and not values.any():
        return (
            f"{metric} is 0 in all {count:,} seeds, which is no precise 0: it may be otherwise "
            f"in up to {100 * unseen_share(count):.2g}% of runs."
        )
    if math.isinf(share):
        few = defined < min(FIRST_SEEDS, count)
        cause = f"a value in only {defined:,} of" if few else "a mean of 0 over"
        return f"{metric} has {cause} {count:,} seeds, so it has no precision."
    remedy = "Give the learner more seeds, or raise max." if trainings > 1 else "Raise max."
    return (
        f"{metric} is known to ±{100 * share:.3g}%, not ±{100 * wanted:g}%, "
        f"at the max of {count:,} seeds. {remedy}"
    )
