"""The metrics that judge a study, its best agents, and which differences are significant."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from edgelark.analysis.study import estimates, metrics
from edgelark.analysis.study.part import Cell, StudyPart

_ROUNDING = 1e-9  # a relative difference below this comes from the order of a sum


def shown_metrics(part: StudyPart) -> list[str]:
    """Return the metrics in the user's order, or else with those of the objective first."""
    if part.asked:
        return part.metrics
    first = metrics.of_objective(part.objective, part.keys)
    return list(dict.fromkeys([*filter(part.defined, first), *part.metrics]))


def best(part: StudyPart, cells: Sequence[Cell], metric: str) -> list[Cell]:
    """Return those of a variant's cells that share the best mean.

    There are none if the metric has no direction, if all tie, or if that mean leaves out runs.
    Nor is a cell among them whose dropped tasks were free. One that overspent its budgets is
    no rival, so the best of the others are returned.
    """
    sign = part.direction(metric)
    scores = {c: sign * mean for c in cells if math.isfinite(mean := part.get(c, metric)[0])}
    rivals = {cell: score for cell, score in scores.items() if not part.overspent(cell)}
    top = max(rivals.values(), default=0.0)
    tied = [cell for cell, score in scores.items() if math.isclose(score, top, rel_tol=_ROUNDING)]
    found = [cell for cell in tied if cell in rivals]
    is_whole = not any(sum(part.get(cell, metric, "undefined", "failed")) for cell in found)
    if not is_whole or len(tied) == len(scores):
        return []
    return [cell for cell in found if not part.has_free_drops(cell)]


def _side(low: float, high: float, mean: float) -> int:
    least = _ROUNDING * abs(mean)
    return (low > least) - (high < -least)


def side(part: StudyPart, cell: Cell, metric: str) -> int:
    """Return 1 if a cell is significantly above the baseline, −1 if below, and otherwise 0."""
    return _side(*part.get(cell, metric, "difference_low", "difference_high", "mean"))


def is_equal(part: StudyPart, cell: Cell, metric: str) -> bool:
    """Say whether a cell has the baseline's value on every one of several seeds."""
    *limits, mean = part.get(cell, metric, "difference_low", "difference_high", "mean")
    return all(abs(limit) <= _ROUNDING * abs(mean) for limit in limits)


class Lead(NamedTuple):
    """How much better a variant's best cell is than the next, with the interval's half-width."""

    best: Cell
    runner_up: Cell
    size: float
    margin: float
    is_significant: bool
    is_tied: bool
    is_over_all: bool = False  # it is significantly better than each rival


def leads(part: StudyPart) -> list[Lead]:
    """Return the lead on the first metric in each variant that has a best cell."""
    found = []
    for metric in shown_metrics(part)[:1]:
        for cells in part.by_variant().values():
            for winner in best(part, cells, metric)[:1]:
                rivals = [c for c in cells if c is not winner and is_rival(part, c, metric)]
                rivals.sort(key=lambda c: -part.direction(metric) * part.get(c, metric)[0])
                if over := [_lead(part, winner, rival, metric) for rival in rivals]:
                    found.append(over[0]._replace(is_over_all=all(e.is_significant for e in over)))
    return found


def is_rival(part: StudyPart, cell: Cell, metric: str) -> bool:
    return not part.overspent(cell) and part.get(cell, metric, "n")[0] > 0


def _lead(part: StudyPart, cell: Cell, other: Cell, metric: str) -> Lead:
    ours, theirs = estimates.paired(cell.values([metric]), other.values([metric]))
    gains = part.direction(metric) * (ours - theirs)
    size, margin, _ = (float(each[0]) for each in estimates.interval(gains))
    mean = part.get(cell, metric)[0]
    is_tied = math.isclose(mean, part.get(other, metric)[0], rel_tol=_ROUNDING)
    return Lead(cell, other, size, margin, _side(size - margin, size + margin, mean) > 0, is_tied)
