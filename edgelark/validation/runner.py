"""Runs scenarios whose answers are known, and judges the simulated figures against them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from edgelark.analysis.statistics import Interval, mean_interval
from edgelark.simcore.errors import InputError
from edgelark.simulation import run
from edgelark.validation.case import Case

SEEDS = range(1, 21)
FAMILY_LEVEL = 0.99
# Shorter runs are too far from steady state and from normal means for a t interval.
MIN_SCALE, MAX_SCALE = 0.05, 100.0


class Row(NamedTuple):
    case: str
    figure: str
    exact: float
    simulated: Interval
    tolerance: float = 0.0

    @property
    def agrees(self) -> bool:
        """Say whether every run gave the figure, and the interval holds the exact value.

        Where there is a tolerance, the mean must lie within it.
        """
        if self.simulated.mean is None or self.simulated.size != len(SEEDS):
            return False
        if self.tolerance:
            return abs(self.simulated.mean / self.exact - 1) <= self.tolerance
        return self.simulated.covers(self.exact)


def row_level(rows: int) -> float:
    """Return the level at which all rows hold together with FAMILY_LEVEL or more (Bonferroni)."""
    return 1 - (1 - FAMILY_LEVEL) / rows


def validate(
    cases: Sequence[Case], scale: float = 1.0, progress: Callable[[float], None] | None = None
) -> list[Row]:
    """Run each case once for each seed, `scale` times as long as by default."""
    if not MIN_SCALE <= scale <= MAX_SCALE:
        raise InputError(f"The scale is {scale:g}. Give one from {MIN_SCALE:g} to {MAX_SCALE:g}.")
    level = row_level(sum(len(case.figures) for case in cases))
    rows = []
    for done, case in enumerate(cases):
        summaries = []
        for seed in SEEDS:
            scenario = case.scenario(scale, seed) if case.takes_seed else case.scenario(scale)
            summaries.append(run(scenario, seed=seed).summary)
            if progress:
                progress((done + len(summaries) / len(SEEDS)) / len(cases))
        for figure in case.figures:
            simulated = mean_interval(map(figure.read, summaries), level)
            rows.append(Row(case.name, figure.name, figure.exact, simulated, figure.tolerance))
    return rows
