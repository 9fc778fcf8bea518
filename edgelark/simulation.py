"""Running a scenario: in one go, or step by step."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, Self

from edgelark.agents.options import option
from edgelark.agents.registry import make_agent
from edgelark.analysis.result import Result
from edgelark.loading.drafts import Source, prepare
from edgelark.simcore.copying import Copyable, clone
from edgelark.simcore.errors import InputError, RunError
from edgelark.simcore.hooks import Agent
from edgelark.simcore.interrupts import promptly
from edgelark.simcore.kernel.events.clock import to_ns, to_s
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.kernel.views.process import ProcessView
from edgelark.simcore.randomness import key
from edgelark.simcore.record.live import live_state
from edgelark.simcore.run import Keep, Run
from edgelark.simcore.scenario.assumptions import assumptions
from edgelark.simcore.scenario.plugins import plugins_of
from edgelark.simcore.scenario.rules import FIXED_TIME
from edgelark.simcore.scenario.schema import Scenario, parse_seed
from edgelark.simcore.storage import columns
from edgelark.simcore.storage.events import Event, State
from edgelark.simcore.vocabulary import TABLES
from edgelark.storing.copies import refuse_changed_originals
from edgelark.storing.inputs import Inputs
from edgelark.storing.run_folder import staged, write_scenario, write_summary
from edgelark.user_code.run_code import RunCode

if TYPE_CHECKING:
    import simpy

_SLICES = 200


class Watcher(Protocol):
    """Hears how a run, a study or a training is going. Any object with these methods will do."""

    def warn(self, message: str) -> None:
        """Show `message`, a warning."""

    def progress(self, share: float) -> None:
        """Show the `share` of the work that is done, from 0 to 1."""


def make_run(scenario: Scenario, agent: Agent | None = None, **options: Any) -> Run:
    """Build a run with fresh agents, or with `agent` itself as the scenario's."""
    own = {name: make_agent(group.agent) for name, group in scenario.devices.items() if group.agent}
    return Run(scenario, make_agent(scenario.agent) if agent is None else agent, own, **options)


class Simulation(Copyable):
    """One run of a scenario. It can be stepped, and forked or pickled at any time.

    Args:
        scenario: Anything that `load` takes.
        agent: As for `run`. An object is used as it is, and not copied.
        seed: Replaces the scenario's seed.
        trace: Whether to keep a trace, which `step` needs.

    Attributes:
        scenario: The checked `Scenario`.
        warnings: What is doubtful in the scenario, such as an overloaded server.
    """

    def __init__(
        self,
        scenario: Source,
        agent: Any = None,
        seed: int | None = None,
        trace: bool = True,
        *,
        _checked: bool = False,
        _plain: dict[str, Any] | None = None,
        _watched: bool = False,
        _folder: Path | None = None,
        _keep: Keep = "tables",
    ) -> None:
        if not isinstance(trace, bool):
            raise InputError(f"trace must be True or False, not {type(trace).__name__}.")
        if not (_checked and isinstance(scenario, Scenario)):
            scenario = prepare(scenario, None, agent, seed).checked()
        self.scenario: Scenario = scenario
        self._plain = _plain
        self.code = RunCode(scenario, _watched)
        with self.code.running():
            self.code.check()
            own = agent if isinstance(agent, Agent) else None
            self._run = make_run(scenario, own, trace=trace, keep=_keep, folder=_folder)
            self.warnings = promptly(lambda: list(self._run.demand().warnings()))
        self._forks: list[dict[str, float]] = []

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_result"}

    @property
    def now_s(self) -> float:
        """The simulated time."""
        return to_s(self._run.world.clock.now_ns)

    @property
    def finished(self) -> bool:
        """Whether nothing is left to happen."""
        return self._run.world.clock.next_ns() == NEVER

    @property
    def env(self) -> simpy.Environment:
        """The run's SimPy environment. Its `run`, `step` and `peek` drive built-in models too."""
        return self._run.kernel.env

    @property
    def agent(self) -> Agent:
        """The scenario's agent, or else the first group's. A fork has a copy of its own."""
        agent: Agent = self._run.kernel.callers[0].agent
        return agent

    @cached_property
    def view(self) -> ProcessView:
        """What a SimPy process sees: every device, with `apply` and `submit`."""
        return ProcessView(self._run.world, "observer", self.env)

    def state(self) -> State:
        """Return the queues, radios, batteries and ages of this moment."""
        return promptly(live_state, self._run.world)

    def fork(self, seed: int | None = None) -> Self:
        """Return an independent copy, agents included.

        Without a `seed` it continues as this one would. With one, all that is still to be drawn is
        drawn anew. If it is made within a hook, it begins by calling that hook again.
        """
        if seed is None:
            return clone(self)
        try:
            seed = parse_seed(seed)
        except ValueError as error:
            raise InputError(f"The seed {error}") from None
        fork = clone(self, key(seed, "fork"))
        fork._forks.append({"time_s": self.now_s, "seed": seed})
        return fork

    def step(self) -> list[Event]:
        """Take the next event and all that it causes at once. Return them; at the end, none."""
        if self._run.recorder is None:
            raise RunError("Stepping by event needs the trace. Leave trace=True.")
        with self.code.running():
            return self._run.step()

    def run_until(self, time: float | str) -> None:
        """Run up to and including `time`: seconds, or a text with a unit, such as "2 min"."""
        time_s = option("The time", time, FIXED_TIME) if isinstance(time, str) else time
        if not time_s >= self.now_s:
            raise InputError(f"The run is at {self.now_s:g} s, and cannot go back to {time}.")
        with self.code.running():
            self._run.advance(to_ns(float(time_s)))

    def run(self, watcher: Watcher | None = None) -> Result:
        """Run to the end, and return the result."""
        if "_result" not in vars(self):
            summary, run = self._summary(watcher), self._run
            if run.keep == "summary":
                summary["summary_only"] = True
            plain = self._plain or self.scenario.plain()
            self._result: Result = Result(
                summary, plain, run.table, None, run.trace_source, assumptions=assumptions
            )
            self._result._ran = self.scenario
        return self._result

    def _summary(self, watcher: Watcher | None = None) -> dict[str, Any]:
        """Run to the end. Unlike a `Result`, this does not spell out a large scenario."""
        run = self._run
        with self.code.running():
            if watcher:
                for warning in self.warnings:
                    watcher.warn(warning)
                for done in range(1, _SLICES + 1):
                    run.advance(run.world.clock.end_ns * done // _SLICES)
                    watcher.progress(done / _SLICES)
            summary = run.summary(self.warnings)
        if self._forks:
            summary["forks"] = self._forks
        if watcher:
            for later in summary["warnings"]:
                if later not in self.warnings:
                    watcher.warn(later)
        if reads := self.code.reads.files:
            refuse_changed_originals(self.scenario, reads)
        return summary

    def _store(self, folder: Path, plain: dict[str, Any], inputs: Inputs) -> None:
        """Write the scenario, inputs, tables and summary of the finished run."""
        for name in inputs.mentioned:
            self.code.reads.presume(name)
        inputs.add(self.code.reads.files)
        write_scenario(folder, plain, inputs)
        for name in TABLES[1:] if self._run.keep == "tables" else ():  # the tasks are there already
            columns.write(folder / f"{name}.parquet", self._run.coded_table(name))
        write_summary(folder, self.run().summary)


def run(
    scenario: Source,
    agent: Any = None,
    seed: int | None = None,
    out: str | Path | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    trace: bool | None = None,
    report: bool = True,
    summary_only: bool = False,
    force: bool = False,
    watcher: Watcher | None = None,
    _checked: bool = False,
) -> Result:
    """Run a scenario to its end.

    Args:
        scenario: Anything that `load` takes.
        agent: Replaces every agent: a built-in's name, "file.py:Class", "module:Class", a policy
            folder, a class or an object.
        seed: Replaces the scenario's seed.
        out: The run folder to write; by default, none.
        overrides: Dotted scenario keys, each with its new value.
        trace: Whether to keep a trace of events; by default, only with `out`.
        report: Whether `out` gets a report.
        summary_only: Keep no tables, trace or report, so that memory stays bounded.
        force: Replace the results in `out`, which is otherwise refused if it has any.
    """
    if not (_checked and isinstance(scenario, Scenario)):
        scenario = prepare(scenario, overrides, agent, seed).checked()
    if summary_only and trace:
        raise InputError("A run with summary_only keeps no trace. Leave one of them out.")
    keep: Keep = "summary" if summary_only else "tables"
    if out is None:
        simulation = Simulation(scenario, agent, trace=bool(trace), _checked=True, _keep=keep)
        return simulation.run(watcher)
    folder, plain = Path(out), scenario.plain()
    inputs, failure = Inputs(plain, plugins_of(scenario)), None
    with staged(folder, inputs, force) as staging:
        simulation = Simulation(
            scenario,
            agent,
            trace=trace is not False and not summary_only,
            _checked=True,
            _plain=plain,
            _watched=inputs.has_code,
            _folder=staging,
            _keep=keep,
        )
        with closing(simulation._run):
            finished = simulation.run(watcher)
        simulation._store(staging, plain, inputs)
        try:
            if report and not summary_only:
                _stored(finished, staging, trace is not False).report(staging / "report.html")
        except (Exception, KeyboardInterrupt) as error:  # the run itself must not be lost
            failure = error
    if failure:
        cause = str(failure) or "interrupted"
        raise RunError(f"The run is stored in {folder}, but has no report: {cause}") from failure
    return _stored(finished, folder, trace is not False)


def _stored(result: Result, folder: Path, traced: bool) -> Result:
    """Return the result of a run whose tasks went straight to a folder.

    They are kept as the bytes of their file, so they stay this run's if the folder is replaced.
    """
    if result.summary.get("summary_only"):
        return Result(
            result.summary, result.scenario, result.table, folder, assumptions=assumptions
        )
    place = folder.resolve()
    tasks = (place / "tasks.parquet").read_bytes()

    def table(name: str) -> Any:
        return columns.read(tasks) if name == "tasks" else result.table(name)

    source = place / "trace.parquet" if traced else None
    stored = Result(result.summary, result.scenario, table, folder, source, assumptions=assumptions)
    stored._ran = result._ran
    return stored
