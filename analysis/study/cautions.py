"""A study's warnings. Each kind is given once, with the parts and cells that it concerns."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from edgelark.analysis.study import cell_names
from edgelark.analysis.study.metrics import signed
from edgelark.analysis.study.part import Cell, StudyPart, describe
from edgelark.analysis.study.precision import shortfall
from edgelark.simcore.drift import drift_warning

_SHOWN_AS = {
    "cost": r"\bcost",
    "misses": "deadline_miss_rate|completion_rate",
    "latency_s": r"latency\.",
    "energy_j": r"energy\.",
    "age_s2": r"aoi\.",
}
_NUMBER = re.compile(r"\d[\d.,]*(e[-+]\d+)?")


class _Caution(NamedTuple):
    cells: Sequence[Cell]
    text: str
    about: str = ""  # a name whose digits tell one kind from another


def warnings(parts: Sequence[StudyPart]) -> Iterator[str]:
    """Warnings that differ only in their numbers are of one kind."""
    kinds: dict[tuple[str, str], dict[StudyPart, dict[Cell, str]]] = {}
    for part in parts:
        for cells, text, about in _cautions(part):
            said = kinds.setdefault((_NUMBER.sub("", text), about), {}).setdefault(part, {})
            for cell in cells:
                said.setdefault(cell, text)
    for found in kinds.values():
        text, *others = dict.fromkeys(text for said in found.values() for text in said.values())
        where = _where(parts, {p: cell_names.of_cells(p, said) for p, said in found.items()})
        if others:
            first = describe(next(iter(next(iter(found.values())))))
            text += f" The numbers are those of {first}."
        yield ": ".join(filter(None, [where, text]))


def _where(parts: Sequence[StudyPart], cells: dict[StudyPart, str]) -> str:
    """Name parts together if the same cells of theirs are meant."""
    alike: dict[str, list[str]] = {}
    for part, names in cells.items():
        alike.setdefault(names, []).append(part.name)
    if len(parts) == 1 or (len(cells) == len(parts) and list(alike) == [""]):
        return next(iter(alike))
    places = [
        f"the sub-stud{'ies' if len(named) > 1 else 'y'} {cell_names.joined(named)}"
        + f" ({names})" * bool(names)
        for names, named in alike.items()
    ]
    return f"In {cell_names.joined(places)}"


def _cautions(part: StudyPart) -> Iterator[_Caution]:
    drawn = [signed(name)[0] for pair in part.trade_offs for name in pair]
    for name in dict.fromkeys([*(part.asked or part.measures), *drawn]):
        if not part.defined(name):
            text = f"{name} is undefined in every run, so it is not shown."
            yield _Caution(part.cells, text, name)
    for name in part.metrics:
        if gaps := [c for c in part.cells if min(part.get(c, name, "n", "undefined")) > 0]:
            text = (
                f"{name} is undefined in some runs. Its mean leaves them out, "
                "so it may not be compared with the others'."
            )
            yield _Caution(gaps, text, name)
    if goal := part.precision:
        metric = goal["metric"]
        for cell in part.cells:
            values, trials = cell.values([metric])[0], cell.trials(metric)
            if missed := shortfall(values, metric, goal["share"], trials):
                yield _Caution([cell], missed, metric)
    for cell in part.cells:
        yield from _of_tuning(cell)
        yield from _of_training(cell)
    shown = " ".join(part.metrics)
    figures = [name for name, words in _SHOWN_AS.items() if re.search(words, shown)]
    for cell in part.cells:
        own = [text for result in cell.results for text in result["warnings"]]
        drift = drift_warning([r["course"] for r in cell.results if "course" in r], figures)
        yield from (_Caution([cell], text) for text in dict.fromkeys([*own, drift]) if text)
    if len(part.seeds) == 1:
        yield _Caution(
            part.cells, "One seed says nothing of the spread, so there are no intervals."
        )


def _of_tuning(cell: Cell) -> Iterator[_Caution]:
    tuned = cell.tuned or {}
    for name in tuned.get("at_an_end", ()):
        text = f"The tuned {name} is at an end of its range. A wider one may do better."
        yield _Caution([cell], text, name)
    if tuned.get("failed"):
        share = f"{tuned['failed']} of {tuned['trials']}"
        yield _Caution([cell], f"{share} trials failed. The first: {tuned['error']}")


def _of_training(cell: Cell) -> Iterator[_Caution]:
    if stuck := sum(training.get("beat_start") is False for training in cell.trainings):
        text = f"Training never beat its start, the {cell.start or 'untrained policy'}"
        if len(cell.trainings) > 1:
            text += f", with {stuck} of {len(cell.trainings)} training seeds"
        # Each learner is named: a reader must know which rows show no learning.
        yield _Caution([cell], f"{text}.", cell.family)
