"""Does the runs and trainings that a study's folder does not hold yet."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from edgelark.analysis.study import store
from edgelark.loading.drafts import draft
from edgelark.simcore.errors import InputError
from edgelark.simcore.scenario.plugins import Plugin
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simulation import Watcher
from edgelark.studies.cells import Cell
from edgelark.studies.pools import Pool
from edgelark.studies.worker import RunRequest, TrainingRequest
from edgelark.studies.worker_scenario import WorkerScenario


class Dispatcher:
    """`errors` has the cause of each request that failed, by its key."""

    def __init__(
        self, folder: Path, results: store.Results, pool: Pool, watcher: Watcher | None
    ) -> None:
        self.folder, self.results, self.pool, self.watcher = folder, results, pool, watcher
        self.errors: dict[str, str] = {}
        self.trainings: dict[Cell, list[RunRequest]] = {}

    def train(self, cells: Sequence[Cell]) -> None:
        for cell in cells:
            if training := cell.training:
                learner = Plugin.parse(training.entry.train).expanded()
                sent = WorkerScenario(training.scenario, [learner, training.options])
                self.trainings[cell] = [TrainingRequest(sent, seed) for seed in training.seeds]
        requests = {
            request.key: request for cell in cells for request in self.trainings.get(cell, ())
        }
        for request, outcome in self.outcomes(requests):
            outcome.pop("policy").save(self._policy(request))
            self.results.add(request.key, outcome)

    def _policy(self, request: RunRequest) -> Path:
        return self.folder / store.POLICIES / request.key

    def outcomes(
        self, requests: Mapping[str, RunRequest]
    ) -> Iterator[tuple[RunRequest, dict[str, Any]]]:
        """Do the requests that have no result yet, and yield those that succeed."""
        untried = (request for request in requests.values() if request.key not in self.errors)
        missing = [request for request in untried if not self._is_done(request)]
        for count, (request, outcome) in enumerate(self.pool.run(missing), 1):
            if "error" in outcome:
                self.errors[request.key] = outcome["error"]
                self.results.reads[request.key] = outcome  # so that the failure can be repeated
            else:
                yield request, outcome
            if self.watcher:
                self.watcher.progress(count / len(missing))

    def _is_done(self, request: RunRequest) -> bool:
        if isinstance(request, TrainingRequest) and not _is_whole(self._policy(request)):
            return False
        found = self.results.reads.get(request.key)
        return found is not None and request.sent.reads_now(found) is not None

    def replicas(self, cell: Cell) -> Iterator[tuple[dict[str, Any], Scenario | None]]:
        """Yield the cell's scenario; for a learner, once with each of its policies."""
        if cell.training is None:
            yield {}, cell.scenario
            return
        for request in self.trainings[cell]:
            replica, scenario = (
                {"training": request.key, "training_seed": request.seed, "key": None},
                None,
            )
            replica["error"] = self.errors.get(request.key)
            if request.key not in self.errors:
                agent = {"model": str(self._policy(request).resolve()), **cell.training.entry.use}
                try:
                    scenario = draft(cell.scenario).with_agent(agent, cell.agent).checked()
                except InputError as error:
                    replica["error"] = f"{error} In a study, add each_variant: true."
            yield replica, scenario


def _is_whole(policy: Path) -> bool:
    from edgelark.agents.policy import Policy

    try:
        Policy.load(policy).agent()
    except InputError:
        return False
    return True
