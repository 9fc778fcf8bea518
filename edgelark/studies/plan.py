"""A study, checked whole before anything runs: its parts, their seeds and their cells."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from edgelark.analysis.study.precision import FIRST_SEEDS
from edgelark.simcore.errors import InputError, nearest
from edgelark.simcore.scenario.overrides import Settings, bare_path
from edgelark.studies.cells import PartPlan, dimensions_of
from edgelark.studies.expansion import Expansion
from edgelark.studies.spec import MOST_RUNS, Design, ListedAgent, Precision
from edgelark.studies.study_file import StudyFile, checked

DEFAULT_SEEDS = 10
_QUICK_SEEDS = 2
_FAULTS_SHOWN = 30


class Plan:
    """Making one runs nothing, and raises InputError with all that is wrong."""

    def __init__(
        self,
        source: str | Path | Mapping[str, Any],
        overrides: Mapping[str, Any] | None = None,
        seeds: int | Sequence[int] | Mapping[str, Any] | None = None,
        only: Sequence[str] = (),
        quick: bool = False,
    ) -> None:
        if not isinstance(overrides, Mapping | None):
            raise InputError('overrides must be a dictionary, such as {"duration": "10 s"}.')
        overrides = {} if overrides is None else overrides
        origin = "--seeds" if isinstance(overrides, Settings) else "study()"
        if "seed" in map(bare_path, overrides):
            remedy = "Give its seeds" + ", or --seeds" * isinstance(overrides, Settings)
            raise InputError(f"Setting seed has no effect in a study. {remedy}.")
        self.quick = quick
        self._file = StudyFile(source)
        self.spec, self.name = self._file.spec, self._file.name
        for name in only:
            if name not in self.spec.parts:
                raise InputError(
                    f'The study has no sub-study "{name}". {nearest(name, self.spec.parts)}'
                )
        chosen = checked(Design, {"seeds": seeds}, lambda key: origin).seeds
        self.parts = [
            self._part(name, design, chosen)
            for name, design in self.spec.designs().items()
            if not only or name in only
        ]
        self._limit(runs := sum(part.runs for part in self.parts))
        self._add_cells(overrides)
        tunings = {cell.tuning for part in self.parts for cell in part.cells}
        self._limit(runs + sum(each.trials * each.seeds for each in tunings if each))

    def _limit(self, runs: int) -> None:
        if runs > MOST_RUNS:
            problem = f"the study has {runs:,} runs, and the limit is {MOST_RUNS:,}."
            raise InputError(f"{self._file.where(())}: {problem} Vary less, or use fewer seeds.")

    def _part(self, name: str, design: Design, seeds: Sequence[int] | Precision | None) -> PartPlan:
        dimensions = list(dimensions_of(design))
        agents = design.agents or {"": ListedAgent(None, 0, "", {})}
        wanted = seeds or design.seeds or range(1, DEFAULT_SEEDS + 1)
        precision = wanted if isinstance(wanted, Precision) else None
        if isinstance(wanted, Precision):
            wanted = range(1, min(FIRST_SEEDS, wanted.max) + 1)
        if self.quick:
            dimensions = [points[:1] + points[1:][-1:] for points in dimensions]
            without_start = (design.baseline or "").partition(" + ")[2]
            agents = {
                label: agent
                for label, agent in agents.items()
                if agent.is_at_ends or label in (design.baseline, without_start)
            }
            if not seeds:
                wanted, precision = wanted[:_QUICK_SEEDS], None
        return PartPlan(name, design, dimensions, agents, wanted, precision)

    def _add_cells(self, overrides: Mapping[str, Any]) -> None:
        faults: dict[str, None] = {}
        expansions = (Expansion(self._file, part, overrides, self.quick) for part in self.parts)
        for fault in (fault for expansion in expansions for fault in expansion.add_cells()):
            faults[fault] = None
            if len(faults) == _FAULTS_SHOWN:
                break
        if faults:
            raise InputError("\n".join(faults))
