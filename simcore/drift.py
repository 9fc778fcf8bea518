"""Tells whether figures still drift after the warm-up, and proposes a longer one.

The measured time is cut into batches. MSER (White, 1997) finds how many to leave out: the number,
up to half, after which the mean of the rest has the least standard error. It always finds some, so
a warning also needs a shift that is both large and far beyond the noise of the rest. The same test,
run backwards, finds a change late in the run, as when batteries run out.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from edgelark.simcore.arrays import Floats

BATCHES = 32
OPENING = "Figures still drift after the warm-up"
FIGURES = {
    "cost": "the cost",
    "misses": "the miss rate",
    "latency_s": "the mean latency",
    "energy_j": "the devices' power",
    "age_s2": "the mean age",
}
_PER_TASK = ("misses", "latency_s")
_LEAST_ERRORS = 6.0  # high, since the cut is chosen by looking and batches are far from normal
_LEAST_TREND = 0.8  # Kendall's τ
_LEAST_MISSES = 30
_LEAST_LATE = 3  # batches; fewer may be one burst that the end has cut short

# For each batch: its `end_s`, the tasks that `arrived` and `ended`, and what it added to FIGURES.
Course = Mapping[str, Sequence[float]]


class Drift(NamedTuple):
    whole: float
    later: float
    cut: int  # batches to leave out; 0 if it never settles
    is_late: bool = False  # they are the last ones, and `later` is the mean before them

    @property
    def shift(self) -> float:
        return abs(self.whole - self.later) / max(self.whole, self.later)


def drift_warning(courses: Sequence[Course], figures: Iterable[str] = FIGURES) -> str | None:
    """Judge one run, or several seeds of one scenario by their sums (Welch, 1983)."""
    ended = np.array([each["ended"] for each in courses])
    if not courses:
        return None
    if not ended.sum(axis=0).all():
        # A study of 0.2 kept no arrivals.
        if not np.sum([each.get("arrived", each["ended"]) for each in courses], axis=0).all():
            return None  # too few tasks, or work that comes to an end
        if ended.any() and not ended[:, -_LEAST_LATE:].any():
            last_s = courses[0]["end_s"][np.flatnonzero(ended.sum(axis=0))[-1]]
            return f"{OPENING}: no task ends {_after(last_s, 'the figures depend')}"
        figures = [name for name in figures if name not in _PER_TASK]
    least = 0.05 if len(courses) > 1 else 0.1  # one run has no interval, and is noisier anyway
    found = {}
    for name in figures:
        amounts = np.array([each[name] for each in courses])
        weights = ended if name in _PER_TASK else np.ones(ended.shape)
        is_enough = amounts.sum() > (_LEAST_MISSES if name == "misses" else 0)
        if is_enough and (
            drift := _drift(amounts, weights, least) or _late(amounts, weights, least)
        ):
            found[name] = drift
    if not found:
        return None
    name = "cost" if "cost" in found else max(found, key=lambda name: found[name].shift)
    return f"{OPENING}: {FIGURES[name]} {_words(found[name], courses[0]['end_s'])}"


def _after(time_s: float, what_depends: str) -> str:
    return (
        f"after about {float(f'{time_s:.3g}'):g} s, so {what_depends} on the duration. "
        "For a steady state, check the batteries and the load."
    )


def _words(drift: Drift, ends_s: Sequence[float]) -> str:
    whole, later, cut, is_late = drift
    if is_late:
        return f"{'rises' if whole > later else 'falls'} {_after(ends_s[-cut - 1], 'it depends')}"
    if not cut:
        return (
            f"is still {'falling' if whole > later else 'rising'} at the end, so it depends on the "
            "duration. For a steady state, check the load or run longer."
        )
    step_s = 10.0 ** math.floor(
        math.log10(min(ends_s[cut], ends_s[-1] - ends_s[0] or math.inf)) - 1
    )
    much = f"{abs(whole / later - 1):.0%}" if whole < 10 * later else "far"
    return (
        f"reads {much} {'higher' if whole > later else 'lower'} than once it has settled. For a "
        f"steady state, set warmup to {math.ceil(ends_s[cut] / step_s) * step_s:g} s or more."
    )


def _drift(
    amounts: Floats, weights: Floats, least_shift: float, least_errors: float = _LEAST_ERRORS
) -> Drift | None:
    """Both arrays have a row for each seed."""
    values, half = amounts.sum(axis=0) / weights.sum(axis=0), BATCHES // 2
    backwards, counts = values[::-1] - values[-1], np.arange(1, BATCHES + 1)
    spreads = (backwards**2).cumsum() / counts - (backwards.cumsum() / counts) ** 2
    cut = int((spreads / counts)[::-1][: half + 1].argmin())
    whole, later = (float(amounts[:, at:].sum() / weights[:, at:].sum()) for at in (0, cut))
    drift = Drift(whole, later, cut)
    if drift.shift < least_shift or not _seeds_agree(amounts - whole * weights, cut):
        return None
    if cut >= half - 2 and _trend(values) > _LEAST_TREND and _trend(values[cut:]) > 0.5:
        return drift._replace(cut=0)
    rest = values[cut:] - values[cut:].mean()
    linked = min(max(rest[1:] @ rest[:-1] / (rest @ rest or 1.0), 0.0), 0.9)
    # Misses come in bursts, so a calm rest can hide a noise that the ragged start shows.
    variance = max(
        rest.var(ddof=1) * (1 + linked) / (1 - linked), np.mean(np.diff(values) ** 2) / 2
    )
    # A transient is there from the start. One bad spell in the first half is none.
    early = (values[:cut] - later) * np.sign(whole - later)
    gap = min(early.mean(), np.median(early[: (cut + 1) // 2]))
    return drift if gap > least_errors * math.sqrt(variance * (1 / cut + 1 / len(rest))) else None


def _late(amounts: Floats, weights: Floats, least_shift: float) -> Drift | None:
    """One run needs twice the evidence, since nothing leads one to expect a change at the end."""
    errors = _LEAST_ERRORS * (2 if len(amounts) == 1 else 1)
    found = _drift(amounts[:, ::-1], weights[:, ::-1], least_shift, errors)
    if found and not found.cut:  # it never settles, and time runs the other way
        return Drift(found.later, found.whole, 0)
    return found._replace(is_late=True) if found and found.cut >= _LEAST_LATE else None


def _seeds_agree(excess: Floats, cut: int) -> bool:
    gaps = excess[:, :cut].mean(axis=1) - excess[:, cut:].mean(axis=1)
    return len(gaps) == 1 or bool(abs(gaps.mean()) > 3 * gaps.std(ddof=1) / math.sqrt(len(gaps)))


def _trend(values: Floats) -> float:
    return abs(float(np.sign(values - values[:, None])[np.triu_indices(len(values), 1)].mean()))
