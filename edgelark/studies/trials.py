"""Makes the runs that a study's searches ask for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from edgelark.analysis.study import store
from edgelark.simcore.errors import InputError, RunError
from edgelark.studies.cells import Cell, TuningPlan
from edgelark.studies.dispatcher import Dispatcher
from edgelark.studies.tuning import Search, Trial, tuning_seeds
from edgelark.studies.worker import RunRequest
from edgelark.studies.worker_scenario import WorkerScenario


class Tuned(NamedTuple):
    found: dict[Cell, dict[str, Any]]  # as the manifest keeps it
    failed: dict[Cell, str]  # why nothing was found


def tune(dispatcher: Dispatcher, cells: Sequence[Cell]) -> Tuned:
    """Search side by side, and give each tuned cell its best values."""
    cells, outcome = [cell for cell in cells if cell.tuning], Tuned({}, {})
    plans: dict[TuningPlan, None] = {cell.tuning: None for cell in cells if cell.tuning}
    if not plans:
        return outcome
    searches = {plan: Search(plan) for plan in plans}
    seeds = {str(seed) for seed in tuning_seeds(max(plan.seeds for plan in plans))}
    stored = store.read_results(dispatcher.folder)
    figures = {r["key"]: r.get("figures") for r in stored if r["key"].partition("-")[2] in seeds}
    while trials := [trial for search in searches.values() for trial in search.ask()]:
        _try(dispatcher, trials, figures)
        for search in searches.values():
            search.tell()
    while dispatcher.errors:  # the searches keep those of their trials
        del dispatcher.results.reads[dispatcher.errors.popitem()[0]]
    for cell in cells:
        assert cell.tuning and cell.with_options
        try:
            values, outcome.found[cell] = searches[cell.tuning].best()
            tuned = cell.with_options(values)
            cell.scenario, cell.training = tuned.scenario, tuned.training
        except (InputError, RunError) as error:
            outcome.failed[cell] = str(error)
    return outcome


def _try(dispatcher: Dispatcher, trials: Sequence[Trial], figures: dict[str, Any]) -> None:
    """Give each trial its runs' figures, or an error. A learner is trained once for it."""
    cells: dict[Trial, Cell] = {}
    for trial in trials:
        try:
            cell = cells[trial] = trial.plan.candidate(trial.values)
        except InputError as error:
            trial.error = str(error)
        else:
            if cell.training:
                cell.training = cell.training._replace(seeds=cell.training.seeds[:1])
    dispatcher.train(list(cells.values()))
    runs: dict[Trial, list[RunRequest]] = {}
    for trial, cell in cells.items():
        replica, scenario = next(dispatcher.replicas(cell))
        dispatcher.trainings.pop(cell, None)
        if scenario is None:
            trial.error = replica["error"]
        else:
            sent = WorkerScenario(scenario, [[], trial.plan.measures])
            runs[trial] = [RunRequest(sent, seed) for seed in tuning_seeds(trial.plan.seeds)]
    for request, outcome in dispatcher.outcomes(
        {request.key: request for own in runs.values() for request in own}
    ):
        dispatcher.results.add(request.key, outcome)
        figures[request.key] = outcome["figures"]
    for trial, requests in runs.items():
        trial.error = next(
            filter(None, (dispatcher.errors.get(request.key) for request in requests)), None
        )
        trial.figures = [] if trial.error else [figures[request.key] for request in requests]
