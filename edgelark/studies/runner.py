"""A study from start to end: tuning, training, the runs, and then its tables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import closing
from numbers import Integral
from pathlib import Path
from typing import Any

from edgelark.analysis.study import store
from edgelark.analysis.study.result import Study, open_study
from edgelark.simcore import VERSION
from edgelark.simcore.errors import InputError, RunError
from edgelark.simcore.scenario.overrides import Settings
from edgelark.simcore.storage.folder import claimed, file_name, reserve
from edgelark.simulation import Watcher
from edgelark.studies.cells import PartPlan
from edgelark.studies.cluster import DaskPool
from edgelark.studies.dispatcher import Dispatcher
from edgelark.studies.plan import Plan
from edgelark.studies.pools import LocalPool, Pool
from edgelark.studies.scenario_files import ScenarioFiles
from edgelark.studies.seeding import Seeding
from edgelark.studies.spec import shown, shown_briefly
from edgelark.studies.trials import Tuned, tune
from edgelark.studies.worker import RunRequest
from edgelark.studies.worker_scenario import WorkerScenario

_KEPT = "The finished runs are stored. The same command resumes the study and updates its tables."


def study(
    source: str | Path | Mapping[str, Any],
    out: str | Path | None = None,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    seeds: int | Sequence[int] | Mapping[str, Any] | None = None,
    parts: Sequence[str] = (),
    quick: bool = False,
    report: bool = True,
    watcher: Watcher | None = None,
) -> Study:
    """Run or resume a study. If a run fails, the rest are written, and then RunError is raised.

    Agents may be classes or objects. Each run gets a copy of them as they are in memory, with the
    globals that they use.

    Args:
        source: A study file, a bundled name, or a mapping in the file's layout.
        out: The study folder; by default, studies/NAME.
        jobs: The number of local processes; by default, one for each core.
        scheduler: The address of a Dask scheduler, to use its cluster.
        overrides: Dotted scenario keys, each with its new value.
        seeds: Replaces the study's `seeds`: a count, a list or a precision.
        parts: The names of the sub-studies to run; by default, all.
        quick: Make a quick test, which shows only that the study runs.
        report: Whether to write the figures and the report, besides the tables.
    """
    if jobs is not None and (scheduler or not isinstance(jobs, Integral) or jobs < 1):
        dashes = "--" * isinstance(overrides, Settings)
        raise InputError(
            f"{dashes}jobs counts local processes. Give 1 or more, and no {dashes}scheduler."
        )
    plan = Plan(source, overrides, seeds, parts, quick)
    folder = Path(out or Path("studies", file_name(plan.name) + "-quick" * quick))
    with claimed(folder, _KEPT):
        with closing(store.Results(folder)) as results, closing(_pool(jobs, scheduler)) as pool:
            runner = _Runner(plan, Dispatcher(folder, results, pool, watcher))
            manifest = runner.run()
        store.write_manifest(folder, manifest)
        finished = open_study(folder)
        finished.new_runs = runner.done
        finished.write(report)
    if finished.failed:
        raise RunError(finished.describe_failures())
    return finished


def _pool(jobs: int | None, scheduler: str | None) -> Pool:
    if scheduler:
        return DaskPool(scheduler)
    if jobs is None:
        from loky import cpu_count

        jobs = cpu_count()
    return LocalPool(jobs)


class _Runner:
    def __init__(self, plan: Plan, dispatcher: Dispatcher) -> None:
        self.plan, self.dispatcher = plan, dispatcher
        self.done = 0
        self.files = ScenarioFiles()
        self.sent: dict[str, list[list[WorkerScenario]]] = {}  # by part, cell and replica
        self.seen: dict[str, str | None] = {}  # the digests that this command's runs met

    def run(self) -> dict[str, Any]:
        """Tune, train and run, and return the manifest."""
        dispatcher, cells = (
            self.dispatcher,
            [cell for part in self.plan.parts for cell in part.cells],
        )
        reserve(store.written(dispatcher.folder), [])
        tuned = tune(dispatcher, cells)
        dispatcher.train([cell for cell in cells if cell not in tuned.failed])
        parts = [self._part(part, tuned) for part in self.plan.parts]
        seedings = self._run_seeds()
        for entry, part in zip(parts, self.plan.parts, strict=True):
            entry["seeds"] = list(part.seeds)
            if part.precision:
                metric = seedings[part.name].metric
                entry["precision"] = {"metric": metric, "share": part.precision.precision}
        self.files.write(dispatcher.folder, dispatcher.results)
        return {
            "version": VERSION,
            "name": self.plan.name,
            "description": self.plan.spec.description,
            "quick": self.plan.quick,
            "parts": parts,
            "errors": dict(sorted(self.dispatcher.errors.items())),
        }

    def _part(self, part: PartPlan, tuned: Tuned) -> dict[str, Any]:
        """Prepare the part's scenarios, and return its entry in the manifest, but for its seeds."""
        design = part.design
        series = design.series or []
        kept = sorted({name for each in series for name in (each.name, each.against)})
        cells: list[dict[str, Any]] = []
        for cell in part.cells:
            replicas: list[dict[str, Any]] = []
            rows = []
            if is_untuned := cell in tuned.failed:
                replicas.append({"key": None, "error": tuned.failed[cell]})
            for replica, scenario in () if is_untuned else self.dispatcher.replicas(cell):
                if scenario is not None:
                    rows.append(sent := WorkerScenario(scenario, [kept, part.measures]))
                    name = self.files.add(part, cell.agent, scenario, sent)
                    replica |= {"key": sent.key, "scenario": name}
                replicas.append(replica)
            self.sent.setdefault(part.name, []).append(rows)
            cells.append({"variant": cell.variant, "agent": cell.agent, "replicas": replicas})
            cells[-1]["miss_weight"] = cell.scenario.objective.miss
            if cell.training:
                cells[-1]["start"] = cell.training.start
            if cell in tuned.found:
                cells[-1]["tuned"] = tuned.found[cell]
            if (agent := part.agents.get(cell.agent)) and agent.own:
                own = {name: shown(value) for name, value in agent.own.items()}
                cells[-1] |= {"family": agent.family, "own": own}
        return {
            "name": part.name,
            "description": design.description if part.name else None,
            "scenario": part.cells[0].scenario.name,
            "changes": {key: shown_briefly(value) for key, value in part.changes.items()},
            "objective": {"miss": 0.0} | part.cells[0].scenario.objective.weights(),
            "dimensions": [list(points[0].labels) for points in part.dimensions],
            "baseline": part.baseline,
            "metrics": design.metrics,
            "measures": list(part.measures),
            "series": [[each.name, each.against] for each in series],
            "trade_offs": [[each.x, each.y] for each in design.trade_offs or ()],
            "cells": cells,
        }

    def _run_seeds(self) -> dict[str, Seeding]:
        """Make the runs, in rounds while a part lacks its precision. Return how those stand."""
        parts = self.plan.parts
        seedings = {p.name: Seeding(p, self.sent[p.name]) for p in parts if p.precision}
        for result in store.read_results(self.dispatcher.folder) if seedings else ():
            for seeding in seedings.values():
                seeding.note(result["key"], result.get("figures", {}))
        made = dict.fromkeys((part.name for part in parts), 0)
        while parts:
            runs = (
                RunRequest(sent, seed)
                for part in parts
                for rows in self.sent[part.name]
                for sent in rows
                for seed in part.seeds[made[part.name] :]
            )
            for request, outcome in self.dispatcher.outcomes(
                {request.key: request for request in runs}
            ):
                self._keep(request, outcome)
                for seeding in seedings.values():
                    seeding.note(request.key, outcome["figures"])
            made |= {part.name: len(part.seeds) for part in parts}
            parts = [
                p
                for p in parts
                if p.precision and seedings[p.name].add_seeds(self.dispatcher.errors)
            ]
        return seedings

    def _keep(self, request: RunRequest, outcome: dict[str, Any]) -> None:
        outcome["warnings"] += [
            f"{name} changed while the study ran, so its runs did not all read the same."
            for name, was in outcome.get("reads", {}).items()
            if self.seen.setdefault(name, was) != was
        ]
        self.dispatcher.results.add(request.key, outcome)
        self.done += 1
