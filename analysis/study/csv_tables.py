"""A study's tables of unrounded figures, as rows and as CSV."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from edgelark.analysis.formatting import visible
from edgelark.analysis.study.part import Cell, StudyPart
from edgelark.simcore.storage.folder import replaced

Rows = Iterator[list[Any]]  # the header first
_CHOICES = "choices_used"  # `choices` may be a varied key
_COUNTS = ("n", "undefined", "failed", "pairs")
_STATISTICS = (
    *("n", "undefined", "failed", "mean", "low", "high", "pairs"),
    *(f"{name}{end}" for name in ("difference", "saving_percent") for end in ("", "_low", "_high")),
)


class Tables:
    def __init__(self, parts: Sequence[StudyPart]) -> None:
        self.parts = parts
        own = (key for _, cell in self._cells() for key in cell.settings)
        self.keys = list(dict.fromkeys([*(key for part in parts for key in part.keys), *own]))
        self.named = bool(parts[0].name)
        self.learns = any(cell.runs[0].training_seed is not None for _, cell in self._cells())
        self.has_choices = any(cell.choices for _, cell in self._cells())
        self.lead = [*["part"] * self.named, *self.keys, "agent"]

    def _cells(self) -> Iterator[tuple[StudyPart, Cell]]:
        return ((part, cell) for part in self.parts for cell in part.cells)

    def _lead(self, part: StudyPart, cell: Cell) -> list[Any]:
        return [*[part.name] * self.named, *map(cell.settings.get, self.keys), cell.agent]

    def _seeds(self, training_seed: object, seed: object) -> list[Any]:
        return [*[training_seed] * self.learns, seed]

    def _choices(self, text: str) -> list[str]:
        return [text] * self.has_choices

    def runs(self) -> Rows:
        names = list(dict.fromkeys(name for part in self.parts for name in part.figures))
        last = [*self._choices(_CHOICES), "fingerprint", "repeat"]
        yield [*self.lead, *self._seeds("training_seed", "seed"), *names, *last]
        for part, cell in self._cells():
            lead = self._lead(part, cell)
            for run in cell.runs:
                if result := run.result:
                    figures = map(result["figures"].get, names)
                    seeds = self._seeds(run.training_seed, run.seed)
                    choices = self._choices(", ".join(result.get("choices", ())))
                    yield [*lead, *seeds, *figures, *choices, result["fingerprint"], run.command]

    def failures(self) -> Rows:
        yield [*self.lead, *self._seeds("training_seed", "seed"), "cause", "repeat"]
        for part, cell in self._cells():
            for run in cell.runs:
                if run.error:
                    seeds = self._seeds(run.training_seed, run.seed)
                    yield [*self._lead(part, cell), *seeds, run.error, run.command]

    def summary(self) -> Rows:
        statistics = [*_STATISTICS[:6], "baseline", *_STATISTICS[6:]]
        yield [*self.lead, "metric", *statistics, *self._choices(_CHOICES)]
        for part, cell in self._cells():
            lead, blank = self._lead(part, cell), [None] * len(part.figures)
            columns = [
                [_cell(value, name) for value in cell.statistics[name].tolist()]
                if name in cell.statistics
                else blank
                for name in _STATISTICS
            ]
            choices = self._choices(cell.choices)
            for metric, *values in zip(part.figures, *columns, strict=True):
                yield [*lead, metric, *values[:6], part.baseline, *values[6:], *choices]

    def tuned(self) -> Rows:
        about = ["metric", "score", "seeds", "trials", "failed"]
        yield [*self.lead, "option", "value", *about]
        for part, cell in self._cells():
            if tuned := cell.tuned:
                for option in tuned["values"].items():
                    yield [*self._lead(part, cell), *option, *map(tuned.get, about)]

    def times(self) -> Rows:
        """Apart from the other tables, which are the same on any machine."""
        yield [*self.lead, "run_cpu_s", "training_cpu_s"]
        for part, cell in self._cells():
            yield [*self._lead(part, cell), mean_cpu_s(cell.results), mean_cpu_s(cell.trainings)]


def _cell(value: float, name: str) -> float | None:
    return None if value != value else int(value) if name in _COUNTS else value


def mean_cpu_s(results: Sequence[dict[str, Any]]) -> float | None:
    return fmean(result["cpu_s"] for result in results) if results else None


def write_csv(path: Path, rows: Iterable[Sequence[Any]]) -> None:
    with replaced(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([_as_text(cell) for cell in row] for row in rows)


def _as_text(cell: Any) -> Any:
    """Keep a spreadsheet from reading a label as a formula."""
    if not isinstance(cell, str):
        return cell
    return "'" * cell.lstrip().startswith(("=", "+", "-", "@")) + visible(cell)
