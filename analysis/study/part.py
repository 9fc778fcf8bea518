"""One part of a study, with its runs' results as arrays."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from edgelark.analysis.study import estimates, rare_events
from edgelark.analysis.study.metrics import (
    USUAL,
    direction,
    is_count,
    is_share,
    signed,
    varies_objective,
)
from edgelark.analysis.study.starts import labelled
from edgelark.simcore.arrays import Floats
from edgelark.simcore.objective import MOST_BUDGET_EXCESS, TERMS
from edgelark.simcore.vocabulary import CHOICES

Variant = dict[str, str | float]


@dataclass
class Run:
    training_seed: int | None
    seed: int
    command: str
    result: dict[str, Any] | None
    error: str | None


def _run(
    replica: Mapping[str, Any], seed: int, results: Mapping[str, Any], errors: Mapping[str, str]
) -> Run:
    training_seed = replica.get("training_seed")
    if replica["key"] is None:
        return Run(training_seed, seed, "", None, replica["error"])
    key = f"{replica['key']}-{seed}"
    result = None if key in errors else results.get(key)
    error = None if result else errors.get(key, "Its result is missing. Run the study again.")
    command = f"edgelark run {replica['scenario']} --seed {seed}"
    return Run(training_seed, seed, command, result, error)


class Cell:
    """The runs of one agent on one variant: a row for each training seed, a column for a seed."""

    def __init__(
        self,
        entry: Mapping[str, Any],
        seeds: list[int],
        results: Mapping[str, Any],
        errors: Mapping[str, str],
    ) -> None:
        self.variant: Variant = entry["variant"]
        self.written_label: str = entry["agent"]
        self.start: str | None = entry.get("start")  # of a learner that does not start from nothing
        self.agent = labelled(self.written_label, self.start)
        # An entry with a `vary` of its own has a cell for each value, each with its own label.
        self.family: str = entry.get("family", self.written_label)
        if self.agent != self.written_label:
            self.family = labelled(self.family, self.start)
        self.own: Variant = entry.get("own", {})  # by the option's name
        self.settings = self.variant | {f"agent.{name}": each for name, each in self.own.items()}
        self.tuned: dict[str, Any] | None = entry.get("tuned")
        self.trainings = [
            results[t] for r in entry["replicas"] if (t := r.get("training")) in results
        ]
        self.rows = [
            [_run(replica, seed, results, errors) for seed in seeds]
            for replica in entry["replicas"]
        ]
        self.runs = [run for row in self.rows for run in row]
        self.results = [run.result for run in self.runs if run.result]
        self.statistics: dict[str, Floats] = {}
        self.rare: set[str] = set()  # the metrics that have the interval of a rare event
        self.miss_weight: float | None = entry.get("miss_weight")
        used = {name for result in self.results for name in result.get("choices", ())}
        self.choices = ", ".join(name for name in CHOICES if name in used)  # 0.2 stored none

    def values(self, names: list[str]) -> Floats:
        figures: list[list[Any]] = [
            [run.result["figures"] if run.result else {} for run in row] for row in self.rows
        ]
        table = [[[each.get(name) for name in names] for each in row] for row in figures]
        return np.array(table, dtype=float).transpose(2, 0, 1)

    def trials(self, metric: str) -> Floats:
        figures: list[Any] = [run.result["figures"] if run.result else {} for run in self.runs]
        found = [rare_events.trials(metric, each) for each in figures]
        return np.reshape(found, (len(self.rows), -1))


class StudyPart:
    def __init__(
        self, entry: Mapping[str, Any], results: Mapping[str, Any], errors: Mapping[str, str]
    ) -> None:
        self.name: str = entry["name"]
        self.description: str | None = entry["description"]
        # A folder of an earlier release has none of these three.
        self.scenario: str | None = entry.get("scenario")
        self.changes: dict[str, str] = entry.get("changes", {})
        self.objective: dict[str, float] = entry.get("objective", {})
        self.dimensions: list[list[str]] = entry["dimensions"]
        self.keys = [key for keys in self.dimensions for key in keys]
        self.seeds: list[int] = entry["seeds"]
        self.series: list[list[str]] = entry["series"]
        self.trade_offs: list[list[str]] = entry.get("trade_offs", [])  # signed metrics, x and y
        self.asked: dict[str, int] = {}  # each metric with the direction that its sign states
        for name, stated in map(signed, entry["metrics"] or ()):
            self.asked[name] = self.asked.get(name) or stated
        self.measures = [f"custom.{name}" for name in entry.get("measures", ())]
        self.precision: dict[str, Any] | None = entry.get("precision")  # its `metric` and `share`
        self.cells = [Cell(cell, self.seeds, results, errors) for cell in entry["cells"]]
        self._baselines = [cell for cell in self.cells if cell.written_label == entry["baseline"]]
        self.baseline: str = self._baselines[0].agent if self._baselines else entry["baseline"]
        self.shows_choices = len({cell.choices for cell in self.cells} - {""}) > 1
        self.agents = list(dict.fromkeys(cell.agent for cell in self.cells))
        found = (result["figures"] for cell in self.cells for result in cell.results)
        self.figures = list({name: None for figures in found for name in figures})
        self._row = {name: index for index, name in enumerate(self.figures)}
        self._estimate()
        events = [metric for metric in self.figures if is_share(metric) or is_count(metric)]
        for cells, metric in product(self.by_variant().values(), events):
            self._estimate_rare(cells, metric)

    def _estimate(self) -> None:
        baselines = set(self._baselines)
        for cells in self.by_variant().values():
            arrays = {cell: cell.values(self.figures) for cell in cells}
            baseline = next((cell for cell in cells if cell in baselines), None)
            for cell, values in arrays.items():
                mean, margin, seeds = estimates.interval(values)
                failed = len(cell.runs) - len(cell.results)
                cell.statistics = {
                    "n": seeds * len(cell.rows),
                    "undefined": np.isnan(values).sum(axis=(1, 2)) - float(failed),
                    "failed": np.full(len(mean), float(failed)),
                    **{"mean": mean, "low": mean - margin, "high": mean + margin},
                }
                if baseline and cell is not baseline:
                    cell.statistics |= estimates.compared(values, arrays[baseline])

    def _estimate_rare(self, cells: Sequence[Cell], metric: str) -> None:
        """Of a variant's cells, one without events allows for the others' largest bursts."""
        samples = {}
        for cell in cells:
            mean, _, high = self.get(cell, metric)
            if not math.isnan(high):
                runs = cell.values([metric])[0], cell.trials(metric)
                samples[cell] = rare_events.Sample(metric, *runs, mean, high - mean)
        found = {cell: sample.limits() for cell, sample in samples.items()}
        seen = (each for each in found.values() if rare_events.is_near_an_end(metric, each.mean))
        burst = max((each.burst for each in seen), default=0.0)
        for cell, limits in found.items():
            if limits.is_rare:
                if burst and not limits.burst:
                    limits = samples[cell].limits(burst)
                cell.rare.add(metric)
                cell.statistics["low"][self._row[metric]] = limits.low
                cell.statistics["high"][self._row[metric]] = limits.high

    def has_free_drops(self, cell: Cell) -> bool:
        """Say whether a cell's runs dropped tasks while a miss weighed nothing."""
        weight = cell.miss_weight
        if weight is None and not (varies_objective(self.keys) or "case" in self.keys):
            weight = self.objective.get("miss")  # release 0.2 stored only the first cell's
        return weight == 0 and self.get(cell, "tasks.dropped")[0] > 0

    def overspent(self, cell: Cell) -> bool:
        """Say whether a cell's mean `budget_excess` is too high for it to be compared."""
        return self.get(cell, "budget_excess")[0] > MOST_BUDGET_EXCESS

    def by_variant(self) -> dict[tuple[str | float, ...], list[Cell]]:
        found: dict[tuple[str | float, ...], list[Cell]] = {}
        for cell in self.cells:
            found.setdefault(tuple(cell.variant.values()), []).append(cell)
        return found

    def steps(self, keys: Sequence[str]) -> list[tuple[str | float, ...]]:
        """Return the values that some keys take together, each once."""
        return list(dict.fromkeys(tuple(c.variant[key] for key in keys) for c in self.cells))

    def get(self, cell: Cell, metric: str, *names: str) -> list[float]:
        """Return some of a cell's statistics; by default the mean and its limits."""
        row = self._row.get(metric)
        found = (cell.statistics.get(name) for name in names or ("mean", "low", "high"))
        return [math.nan if row is None or each is None else float(each[row]) for each in found]

    def direction(self, metric: str) -> int:
        """Return 1 if more is better, −1 if less is, and 0 if neither a sign nor the name says."""
        return self.asked.get(metric) or direction(metric)

    def defined(self, metric: str) -> bool:
        return any(self.get(cell, metric, "n")[0] > 0 for cell in self.cells)

    @cached_property
    def metrics(self) -> list[str]:
        """The figures that the report shows."""
        recorded = [n for n in self.figures if n.startswith("custom.") and n not in self.measures]
        custom = self.measures + recorded[:8]
        faults = ("handovers", "migrations", "lost_attempts", "down_share", "budget_excess")
        custom += [name for name in faults if any(self.get(c, name)[0] > 0 for c in self.cells)]
        # A term that the objective leaves out still shows, if tasks had a value for it.
        terms = [t.metric for t in TERMS if t.model]
        terms = [name for name in terms if any(abs(self.get(c, name)[0]) > 0 for c in self.cells)]
        return [name for name in self.asked or [*USUAL, *terms, *custom] if self.defined(name)]


def describe(cell: Cell) -> str:
    return ", ".join([cell.agent, *(f"{key} = {value}" for key, value in cell.variant.items())])
