"""Running a scenario: in one go, or step by step."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from edgelark.agents.registry import make_agent
from edgelark.analysis.result import Result, open_run
from edgelark.loading import Source, prepare
from edgelark.simcore.errors import RunError
from edgelark.simcore.hooks import Agent
from edgelark.simcore.inputs.document import dump_yaml
from edgelark.simcore.kernel.demand import Demand
from edgelark.simcore.kernel.kernel import Kernel
from edgelark.simcore.kernel.tracer import Tracer
from edgelark.simcore.record import columns, tables
from edgelark.simcore.record.batteries import BatterySampler
from edgelark.simcore.record.folder import staged
from edgelark.simcore.record.record import Record
from edgelark.simcore.record.trace_table import TraceSink
from edgelark.simcore.scenario.schema import Scenario

# A run folder's files. summary.json comes last, since it marks the folder as finished.
RUN_FILES = (
    "scenario.yaml",
    *(f"{name}.parquet" for name in (*tables.NAMES, "trace")),
    "report.html",
    "summary.json",
)
_SLICES = 200


class Watcher(Protocol):
    """Hears how a run is going. The command line shows it."""

    def warn(self, message: str) -> None: ...

    def progress(self, share: float) -> None: ...


def make_kernel(
    scenario: Scenario, agent: Agent | None = None, tracer: Callable[..., Tracer] | None = None
) -> Kernel:
    """Build a kernel with fresh agents, or with `agent` itself as the scenario's."""
    own = {name: make_agent(group.agent) for name, group in scenario.devices.items() if group.agent}
    return Kernel(scenario, make_agent(scenario.agent) if agent is None else agent, own, tracer)


class Simulation:
    """One run of a scenario. An agent given as an object is used as it is, not copied."""

    def __init__(
        self,
        scenario: Source,
        agent: Any = None,
        seed: int | None = None,
        trace: bool | TraceSink = True,
    ) -> None:
        self.scenario = prepare(scenario, None, agent, seed).checked()
        self._sink = TraceSink() if trace is True else trace or None
        tracer = partial(Tracer, sink=self._sink) if self._sink else None
        self.kernel = make_kernel(
            self.scenario, agent if isinstance(agent, Agent) else None, tracer
        )
        self._sampler = BatterySampler(self.kernel.world)
        self.warnings = list(Demand(self.kernel).warnings())
        self._result: Result | None = None

    def run(self, watcher: Watcher | None = None) -> Result:
        """Run to the end, and return the result."""
        if self._result is None:
            if watcher:
                for warning in self.warnings:
                    watcher.warn(warning)
                for done in range(1, _SLICES + 1):
                    self.kernel.advance(self.kernel.clock.end_ns * done // _SLICES)
                    watcher.progress(done / _SLICES)
            record = Record(self.kernel)
            self._tables = tables.Tables(record, self._sampler)
            summary = record.summary(self.scenario.agent_label(), self.warnings)
            self._result = Result(summary, self.scenario.plain(), self._table)
        return self._result

    def _table(self, name: str) -> Any:
        if name != "trace":
            return self._tables.whole(name)
        if self._result and self._result.folder:
            return open_run(self._result.folder).table("trace")
        if not self._sink:
            raise RunError("This run kept no trace. Run it with trace=True.")
        return columns.joined(self._sink.pieces)

    def store(self, folder: Path) -> None:
        """Write the scenario, tables and summary of the finished run."""
        result = self.run()
        (folder / "scenario.yaml").write_text(dump_yaml(result.scenario), encoding="utf-8")
        for name in tables.NAMES:
            columns.write(folder / f"{name}.parquet", self._tables.pieces(name))
        text = json.dumps(result.summary, indent=2, ensure_ascii=False, allow_nan=False)
        (folder / "summary.json").write_text(text + "\n", encoding="utf-8")


def run(
    scenario: Source,
    agent: Any = None,
    seed: int | None = None,
    out: str | Path | None = None,
    *,
    trace: bool | None = None,
    report: bool = True,
    force: bool = False,
    watcher: Watcher | None = None,
) -> Result:
    """Run a scenario. With `out`, also write a run folder, by default with trace and report.

    `agent` replaces every agent: a built-in's name, "file.py:Class", "module:Class", a class or
    an object. A folder that holds results is refused unless `force` is true.
    """
    if out is None:
        return Simulation(scenario, agent, seed, bool(trace)).run(watcher)
    folder = Path(out)
    scenario = prepare(scenario, None, agent, seed).checked()
    failure = None
    with staged(folder, RUN_FILES, force) as staging:
        with closing(TraceSink(staging / "trace.parquet")) as sink:
            own = agent if isinstance(agent, Agent) else None
            simulation = Simulation(scenario, own, trace=trace is not False and sink)
            result = simulation.run(watcher)
        simulation.store(staging)
        try:
            if report:
                result.report(staging / "report.html")
        except (Exception, KeyboardInterrupt) as error:  # the run itself must not be lost
            failure = error
    if failure:
        cause = str(failure) or "interrupted"
        raise RunError(f"The run is stored in {folder}, but has no report: {cause}") from failure
    result.folder = folder
    return result
