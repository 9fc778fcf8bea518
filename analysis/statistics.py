"""Estimates from independent replications."""

from __future__ import annotations

import math
from collections.abc import Iterable
from statistics import fmean, stdev
from typing import NamedTuple


class Interval(NamedTuple):
    """A mean of `size` values, with its confidence limits. What is undefined is None."""

    mean: float | None
    low: float | None
    high: float | None
    size: int

    def covers(self, value: float) -> bool:
        return self.low is not None and self.high is not None and self.low <= value <= self.high


def mean_interval(values: Iterable[float | None], level: float = 0.95) -> Interval:
    """Return the mean of independent values and its Student-t interval, mean ± t·s/√n.

    The interval is exact for normal values, and close for averages over long runs. None and
    NaN stand for a figure that a run left undefined, and are left out. One value gives no
    interval, since it says nothing of the spread.
    """
    from scipy.special import stdtrit

    if not 0 < level < 1:
        raise ValueError(f"The level is {level}. Give one between 0 and 1, such as 0.95.")
    sample = [float(value) for value in values if value is not None and not math.isnan(value)]
    if any(map(math.isinf, sample)):
        raise ValueError("A value is infinite, so there is no mean to estimate.")
    count = len(sample)
    if count < 2:
        return Interval(sample[0] if sample else None, None, None, count)
    mean = fmean(sample)
    half_width = float(stdtrit(count - 1, (1 + level) / 2)) * stdev(sample) / math.sqrt(count)
    return Interval(mean, mean - half_width, mean + half_width, count)
