"""The metrics that judge a study, its best agents, and which differences are significant."""

from __future__ import annotations

import math
from collections.abc import Sequence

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


def beats_all(part: StudyPart, cell: Cell, cells: Sequence[Cell], metric: str) -> bool:
    """Say whether a cell is significantly better than each rival that has the metric."""
    values, mean = cell.values([metric]), part.get(cell, metric)[0]
    for other in cells:
        if other is not cell and not part.overspent(other) and part.get(other, metric, "n")[0] > 0:
            ours, theirs = estimates.paired(values, other.values([metric]))
            change, margin, _ = (float(each[0]) for each in estimates.interval(ours - theirs))
            if _side(change - margin, change + margin, mean) != part.direction(metric):
                return False
    return True
