"""95% intervals for the shares and counts of rare events, where Student's t fails.

The method is Korn and Graubard's (1998) for clustered samples, with a run as a cluster: the
Clopper-Pearson interval, at the number of independent trials that would give the spread between
the runs. Events that come in bursts so count as fewer. A count takes its Poisson limit.

Where runs saw no event and a share's trials are not known, as for `off_share`, a whole run counts
as one trial.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from edgelark.analysis.study import estimates, metrics
from edgelark.simcore.arrays import Floats

_MANY_EVENTS = 100  # of independent ones; from here on, Student's interval is nearly the same
_SMALL_SHARE = 0.05
_TAIL, _Z = 0.025, 1.959964
_MISSES = "deadline_miss_rate"


class Limits(NamedTuple):
    """`burst` is what one independent event adds to the mean, where rare events were seen."""

    mean: float
    low: float
    high: float
    is_rare: bool = False
    burst: float = 0.0


def trials(metric: str, figures: Mapping[str, float | None]) -> float:
    """Return how many chances a run gave a metric's event, or NaN if that is not known."""
    if metrics.is_count(metric):
        return 1.0
    scope, dot, name = metric.rpartition(".")
    if name not in (_MISSES, "completion_rate") or scope == "custom":
        return math.nan
    scopes = [scope + dot]
    if metric == _MISSES:  # a group without deadlines cannot miss one
        groups = (key for key in figures if key.startswith("groups.") and key.endswith(_MISSES))
        scopes = [key.removesuffix(name) for key in groups if figures[key] is not None] or scopes
    ended = (f"{each}tasks.{end}" for each in scopes for end in ("on_time", "late", "dropped"))
    return sum(figures.get(key) or 0 for key in ended) or math.nan


def limits(metric: str, values: Floats, chances: Floats) -> Limits:
    """Return a mean with its interval, for values and their `trials` by training seed and seed."""
    mean, margin, _ = (float(each[0]) for each in estimates.interval(values[None]))
    return Sample(metric, values, chances, mean, margin).limits()


class Sample(NamedTuple):
    """A metric's values and `trials`, with their mean and Student's half-width."""

    metric: str
    values: Floats
    chances: Floats
    mean: float
    margin: float

    def limits(self, burst: float = 0.0) -> Limits:
        """Runs that saw no event say nothing of the size of a burst, so they take `burst`."""
        metric, values, chances, mean, margin = self
        usual = Limits(mean, mean - margin, mean + margin)
        is_share = metrics.is_share(metric)
        if math.isnan(margin) or not (is_share or metrics.is_count(metric)):
            return usual
        kept = ~np.isnan(values).any(axis=0)
        if values[:, kept].min() < 0 or (is_share and values[:, kept].max() > 1):
            return usual  # a user's "share" may be any size
        # Each training seed meets the same tasks, so they count once.
        total = float(chances[:, kept].sum()) / len(chances)
        single, seeds = 1 / total if total > 0 else 0.0, int(kept.sum())
        is_mirrored = is_share and mean > 0.5  # then it is the failures that are rare
        rate = max(1 - mean, 0.0) if is_mirrored else mean
        if rate:
            # The margin has Student's quantile in it, which is the method's allowance for few runs.
            size = max((margin / _Z) ** 2 / (rate * (1 - rate * is_share)), single)
        else:
            size = max(burst, single) or 1 / seeds  # at worst, an event fills a whole run
        if rate >= _MANY_EVENTS * size:
            return usual
        low, high = _exact(rate / size, 1 / size, is_share)
        if is_mirrored:
            low, high = 1 - high, 1 - low
        return Limits(mean, low, high, True, size if rate else 0.0)


def is_near_an_end(metric: str, mean: float) -> bool:
    """A share far from 0 and 1 varies with the load, which says nothing of a burst's size."""
    return not metrics.is_share(metric) or min(mean, 1 - mean) < _SMALL_SHARE


def unseen_share(runs: int) -> float:
    """Return the 95% upper bound on the share of runs with an event that none of `runs` saw."""
    return float(1 - 0.05 ** (1 / runs))


def _exact(events: float, chances: float, is_share: bool) -> tuple[float, float]:
    from scipy.special import betaincinv, gammaincinv

    if is_share:
        low = betaincinv(events, chances - events + 1, _TAIL)
        high = betaincinv(events + 1, chances - events, 1 - _TAIL)
    else:
        low, high = gammaincinv([events, events + 1], [_TAIL, 1 - _TAIL]) / chances
    return float(low) if events else 0.0, float(high)
