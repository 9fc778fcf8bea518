"""What a worker does, whether it is a local process or one of a Dask cluster."""

from __future__ import annotations

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from edgelark.analysis.study.metrics import figures_of
from edgelark.simcore.errors import EdgelarkError
from edgelark.simcore.kernel.demand import Demand
from edgelark.simcore.record.record import Record
from edgelark.simcore.scenario.plugins import blame
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simulation import make_kernel
from edgelark.studies.parcel import Parcel

Outcome = dict[str, Any]  # a result, or the cause of a failure under "error"
_ONE_AT_A_TIME = threading.Lock()  # a Dask worker's threads share their imports


@dataclass(frozen=True)
class Job:
    """One run. The parcel's extra data lists the series to keep."""

    parcel: Parcel
    seed: int

    @property
    def key(self) -> str:
        return f"{self.parcel.key}-{self.seed}"

    def perform(self, scenario: Scenario, extra: Any) -> Outcome:
        return simulate(scenario, self.seed, extra)


class TrainingJob(Job):
    """One training. The parcel's extra data is the learner's name and options."""

    def perform(self, scenario: Scenario, extra: Any) -> Outcome:
        from edgelark.agents.learning.learner import make_learner
        from edgelark.agents.learning.training import Training

        training = Training(make_learner(*extra), scenario, self.seed)
        return {"policy": training.run(), "curve": training.curve}


def simulate(scenario: Scenario, seed: int, kept: Sequence[str]) -> Outcome:
    kernel = make_kernel(scenario.model_copy(update={"seed": seed}))
    warnings = list(Demand(kernel).warnings())
    summary = Record(kernel).summary()
    series: dict[str, list[tuple[float, float]]] = {name: [] for name in kept}
    for name, time_s, value in kernel.desk.notebook.series if series else ():
        if name in series:
            series[name].append((time_s, value))
    return {
        "fingerprint": summary["fingerprint"],
        "figures": figures_of(summary),
        "series": series,
        "warnings": warnings,
    }


def work(job: Job, contents: Sequence[bytes] | None = None) -> Outcome:
    with _ONE_AT_A_TIME:
        try:
            unpacked = job.parcel.unpack(contents)
            start_s = time.thread_time()
            result = job.perform(*unpacked)
            return result | {"cpu_s": time.thread_time() - start_s, "inputs": job.parcel.inputs()}
        except SystemExit as stop:
            return {"error": f"The run's own code called exit({stop.code!r})."}
        except Exception as error:
            cause = str(error) if isinstance(error, EdgelarkError) else blame(error)
            return {"error": job.parcel.restore_paths(cause)}
