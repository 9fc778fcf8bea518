"""What a worker does, whether it is a local process or one of a Dask cluster."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edgelark.analysis.study.metrics import figures_of
from edgelark.simcore import drift
from edgelark.simcore.errors import EdgelarkError
from edgelark.simcore.inputs.reads import Reads
from edgelark.simcore.run import Keep
from edgelark.simcore.scenario.plugins import blame
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simulation import Simulation
from edgelark.studies.measures import Measures, measured
from edgelark.studies.worker_scenario import WorkerScenario
from edgelark.user_code.stepper import FreshStepper

Outcome = dict[str, Any]  # a result, or the cause of a failure under "error"
ONE_AT_A_TIME = threading.RLock()  # a Dask worker's threads share their imports


@dataclass(frozen=True)
class RunRequest:
    """One run. The scenario's extra data is the series to keep, and the measures."""

    sent: WorkerScenario
    seed: int

    @property
    def key(self) -> str:
        return f"{self.sent.key}-{self.seed}"

    @property
    def is_built_in(self) -> bool:
        """Whether it runs Edgelark's models alone, and so needs no process of its own."""
        return type(self) is RunRequest and self.sent.is_built_in

    def perform(self, scenario: Scenario, extra: Any) -> Outcome:
        return simulate(scenario, self.seed, *extra)


class TrainingRequest(RunRequest):
    """One training. The scenario's extra data is the learner's name and options."""

    def perform(self, scenario: Scenario, extra: Any) -> Outcome:
        from edgelark.agents.learning.learner import make_learner
        from edgelark.agents.learning.training import Training

        training = Training(make_learner(extra[0], extra[1], FreshStepper), scenario, self.seed)
        policy = training.run()
        beat_start = policy.settings.get("beat_start")
        return {"policy": policy, "curve": training.curve, "beat_start": beat_start}


def simulate(
    scenario: Scenario, seed: int, kept: Sequence[str], measures: Measures | None = None
) -> Outcome:
    seeded = scenario.model_copy(update={"seed": seed})
    keep: Keep = "tables" if measures else "series" if kept else "summary"
    simulation = Simulation(seeded, trace=False, _checked=True, _keep=keep)
    summary = simulation.run().summary if measures else simulation._summary()
    run = simulation._run
    figures = figures_of(summary) | (measured(simulation.run(), measures) if measures else {})
    series: dict[str, list[tuple[float, float]]] = {name: [] for name in kept}
    for row in run.table("series").to_pylist() if series else ():
        if row["name"] in series:
            series[row["name"]].append((row["time_s"], row["value"]))
    return {
        "fingerprint": summary["fingerprint"],
        "figures": figures,
        "choices": summary["choices"],
        "series": series,
        # The study judges drift over all seeds together. Of many single runs, one would err.
        "warnings": [text for text in summary["warnings"] if not text.startswith(drift.OPENING)],
        "course": {
            name: [float(f"{x:.4g}") for x in values] for name, values in run.record.course.items()
        },
    }


def work(request: RunRequest, root: Path | None = None) -> Outcome:
    """Do a request from the user's files, or their copies under `root`. Say what else it read."""

    def as_sent(text: str) -> str:
        return text.replace(str(root), "") if root else text

    sent, reads = request.sent, Reads()
    try:
        with ONE_AT_A_TIME, sent.opened(root, reads) as (scenario, extra):
            start_s = time.thread_time()
            outcome = request.perform(scenario, extra)
            outcome["cpu_s"] = time.thread_time() - start_s
    except SystemExit as stop:
        outcome = {"error": f"The run's own code called exit({stop.code!r})."}
    except Exception as error:
        cause = str(error) if isinstance(error, EdgelarkError) else blame(error)
        outcome = {"error": as_sent(cause)}
    named = set(map(str, sent.inputs.files))
    files = {as_sent(name): was for name, was in reads.files.items()}
    files = {name: was for name, was in files.items() if os.path.normpath(name) not in named}
    return outcome | ({"reads": files, "anchor": sent.anchor} if files else {})
