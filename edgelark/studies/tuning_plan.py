"""From an entry with `tune` to the plan of its search."""

from __future__ import annotations

import importlib.util
import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from edgelark.agents.registry import make_agent
from edgelark.analysis.study.metrics import direction, signed
from edgelark.simcore.errors import InputError, how_to_install
from edgelark.simcore.scenario.plugins import bare
from edgelark.studies import measures
from edgelark.studies.cells import Cell, CellScenarios, PartPlan, TuningPlan
from edgelark.studies.spec import Changes, TunedEntry
from edgelark.studies.study_file import StudyFile, metric_fault

_TRIALS, _LEARNERS_TRIALS = 40, 16
_QUICK_TRIALS, _QUICK_SEEDS = 2, 1


class TuningPlanner:
    """Plans the searches of one part of a study."""

    def __init__(self, file: StudyFile, part: PartPlan, quick: bool) -> None:
        self.file, self.part, self.quick = file, part, quick
        self._plans: dict[object, TuningPlan] = {}

    def cell(
        self,
        entry: TunedEntry,
        make_cell: Callable[[CellScenarios, Changes], Cell],
        scenarios: CellScenarios,
        search_key: object,
        line: str,
    ) -> Cell:
        """Check both ends of the ranges, and return a cell with the low ones, to be tuned later.

        Cells with the same `search_key` share one search, unless each variant is tuned.
        """
        if not importlib.util.find_spec("optuna"):
            raise InputError(
                f"{line}: tune needs Optuna, which comes with the tune extra. "
                f"{how_to_install('tune')}"
            )
        tuning, ranges = entry.tuning, {key: each.of(None) for key, each in entry.tune.items()}
        lowest = {key: each.value(each.low) for key, each in ranges.items()}
        cell = make_cell(scenarios, lowest)
        make_cell(scenarios, {key: each.value(each.high) for key, each in ranges.items()})
        each_variant = tuning.each_variant
        if each_variant is None:  # a learner is tuned where it is trained
            each_variant = cell.training.entry.each_variant if cell.training else True
        if each_variant or search_key not in self._plans:
            chosen = scenarios.variant if each_variant else scenarios.unvaried
            tuned_on = self.file.changed(chosen, tuning.set, line)
            candidate = partial(make_cell, CellScenarios(tuned_on, tuned_on))
            candidate(lowest)  # refuses a `set` that does not fit
            self._plans[search_key] = self._plan(entry, cell, candidate, line)
        cell.tuning, cell.with_options = self._plans[search_key], partial(make_cell, scenarios)
        return cell

    def _plan(
        self, entry: TunedEntry, cell: Cell, candidate: Callable[[Changes], Cell], line: str
    ) -> TuningPlan:
        tuning, agent, design = entry.tuning, _agent_or_learner(cell), self.part.design
        metric = tuning.metric or (agent.judged_by if cell.training else "cost")
        if problem := metric_fault(name := signed(metric)[0], design):
            raise InputError(f"{line}: {problem}")
        if tuning.metric:  # as in the report, a sign goes before what the name suggests
            stated = signed(metric)[1] or dict(map(signed, design.metrics or ())).get(name)
            metric = "-" * ((stated or direction(name)) > 0) + name
        known = {bare(k): p for k, p in inspect.signature(type(agent)).parameters.items()}
        trials = tuning.trials or (_LEARNERS_TRIALS if cell.training else _TRIALS)
        return TuningPlan(
            ranges={key: each.of(known.get(bare(key))) for key, each in entry.tune.items()},
            defaults={key: known[bare(key)].default for key in entry.tune if bare(key) in known},
            trials=min(trials, _QUICK_TRIALS) if self.quick else trials,
            seeds=_QUICK_SEEDS if self.quick else tuning.seeds,
            metric=metric,
            candidate=candidate,
            measures={n: m for n, m in self.part.measures.items() if measures.figure_of(n) == name},
        )


def _agent_or_learner(cell: Cell) -> Any:
    if cell.training is None:
        return make_agent(cell.scenario.agent)
    from edgelark.agents.learning.learner import make_learner

    return make_learner(cell.training.entry.train, cell.training.options)
