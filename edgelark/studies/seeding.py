"""Adds seeds to a part until it has the precision that it asks for.

Every cell gets the same seeds, so all comparisons stay paired. The count follows from the results
alone, so a study that is stopped and run again comes to the same one.
"""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence

import numpy as np

from edgelark.analysis.study.metrics import of_objective, signed
from edgelark.analysis.study.precision import reached, seeds_needed
from edgelark.analysis.study.rare_events import trials
from edgelark.studies.cells import PartPlan
from edgelark.studies.worker import RunRequest
from edgelark.studies.worker_scenario import WorkerScenario


class Seeding:
    def __init__(self, part: PartPlan, cells: Sequence[Sequence[WorkerScenario]]) -> None:
        self.part = part
        self.cells = [rows for rows in cells if rows]
        keys = (key for points in part.dimensions for key in points[0].labels)
        weights = part.cells[0].scenario.objective.weights()
        self.metric = signed((part.design.metrics or of_objective(weights, keys))[0])[0]
        self._scenarios = {sent.key for rows in cells for sent in rows}
        self._found: dict[str, tuple[float | None, float]] = {}  # the value and its trials

    def note(self, key: str, figures: Mapping[str, float | None]) -> None:
        if key.partition("-")[0] in self._scenarios:
            self._found[key] = figures.get(self.metric), trials(self.metric, figures)

    def add_seeds(self, failed: Container[str]) -> bool:
        """Give the part more seeds if it needs them, and say whether it did."""
        count, goal = len(self.part.seeds), self.part.precision
        assert goal
        shares = (self._reached(rows, failed) for rows in self.cells)
        self.part.seeds = range(1, seeds_needed(shares, count, goal.precision, goal.max) + 1)
        return len(self.part.seeds) > count

    def _reached(self, rows: Sequence[WorkerScenario], failed: Container[str]) -> float:
        keys = [[RunRequest(sent, seed).key for seed in self.part.seeds] for sent in rows]
        found = [
            [(None, None) if key in failed else self._found[key] for key in row] for row in keys
        ]
        values, chances = np.array(found, dtype=float).transpose(2, 0, 1)
        return reached(values, self.metric, chances)
