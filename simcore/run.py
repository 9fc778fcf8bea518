"""One run of a scenario: the only place where a kernel is built."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

from edgelark.simcore import compilation
from edgelark.simcore.hooks import Agent
from edgelark.simcore.interrupts import between_events, promptly
from edgelark.simcore.kernel.build.builder import Builder
from edgelark.simcore.kernel.build.demand import Demand
from edgelark.simcore.kernel.build.kernel import Kernel
from edgelark.simcore.kernel.build.terms import task_terms
from edgelark.simcore.kernel.core.tally import KEPT_LATENCIES
from edgelark.simcore.kernel.core.task_log import TaskLog
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.record.course import CourseKeeper
from edgelark.simcore.record.garbage import new_world, rare_collections
from edgelark.simcore.record.ledger import Ledger
from edgelark.simcore.record.record import Record
from edgelark.simcore.record.recorder import Recorder
from edgelark.simcore.record.sampler import Sampler
from edgelark.simcore.record.tables import Tables
from edgelark.simcore.record.tasks import TaskTable
from edgelark.simcore.record.trace_file import TraceSink
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.storage import columns
from edgelark.simcore.storage.events import Event

Keep = Literal["tables", "series", "summary"]


class _Writes:
    """A file is written within whichever hook or model fills a piece. Its failure is not theirs."""

    failure: OSError | None = None

    def write(self, sink: Callable[[Any], None], piece: Any) -> None:
        try:
            sink(piece)
        except OSError as error:
            self.failure = self.failure or error
            raise

    def watch(self, part: Callable[..., object], *args: Any) -> None:
        """Do some work, and raise a failure to write as it was, whoever has caught it since."""
        try:
            part(*args)
        finally:
            if self.failure:
                raise self.failure


class Run:
    """`agent` decides for every group that has no entry in `group_agents`.

    With a `folder`, the tasks and the trace go there as the run goes on. `keep` is what it holds at
    the end: all tables, only the summary and the series, or only the summary.
    """

    def __init__(
        self,
        scenario: Scenario,
        agent: Agent,
        group_agents: Mapping[str, Agent],
        *,
        trace: bool = False,
        keep: Keep = "tables",
        folder: Path | None = None,
    ) -> None:
        compilation.warn_once()
        self.keep = keep
        self.size = sum(group.size for group in scenario.devices.values())
        self.tasks = TaskTable(folder and folder / "tasks.parquet")
        radios = [*scenario.radios(), scenario.radio and scenario.radio.downlink_radio()]
        has_subcarriers = any(each and each.most_subcarriers for each in radios)
        self.trace = TraceSink(folder and folder / "trace.parquet", has_subcarriers)
        self.trace_source: Any = None
        self._writes = _Writes()
        self._record: Record | None = None
        self._stepped: list[Event] = []  # what `step` has yet to return
        with new_world(self.size):
            promptly(self._writes.watch, self._build, scenario, agent, group_agents, trace, folder)

    def _build(
        self,
        scenario: Scenario,
        agent: Agent,
        group_agents: Mapping[str, Agent],
        trace: bool,
        folder: Path | None,
    ) -> None:
        # Files gain by large pieces. A fork must copy the open ones, so in memory they are small.
        tasks, events = (1 << 15, 1 << 16) if folder else (1 << 12, 1 << 14)
        tables, write = self.keep == "tables", self._writes.write
        sink = partial(write, self.trace)
        tracer = partial(Recorder, sink=sink, most_rows=events) if trace else None
        log = TaskLog(
            partial(write, self.tasks) if tables else None,
            tasks,
            folder is not None,
            task_terms(scenario),
        )
        built = Builder(scenario, agent, group_agents, tracer, log)
        self.world = self.tasks.world = built.world
        self.world.clock.pace_checks(self.size + len(self.world.stations))
        for tally in self.world.tallies:
            tally.most_kept = max(KEPT_LATENCIES // len(self.world.tallies), 1 << 15)
        self.world.router.subtask_log.is_kept = tables
        self.ledger = Ledger(self.world)
        self.keeper = CourseKeeper(self.ledger)
        self.sampler = Sampler(self.world, tables, trace)
        self.kernel = Kernel(built, keeps_series=self.keep != "summary")

    @property
    def recorder(self) -> Recorder | None:
        return self.world.trace if isinstance(self.world.trace, Recorder) else None

    def demand(self) -> Demand:
        """Return the offered load. It is that of the idle world, so ask before the run begins."""
        with rare_collections(self.size):
            return promptly(Demand, self.kernel)

    def change(self, part: Callable[..., object], *args: Any) -> None:
        """Do work that moves the run on. Ctrl-C waits for the end of an event."""
        with rare_collections(self.size):
            between_events(self.world.clock, self._writes.watch, part, *args)

    def advance(self, until_ns: int) -> None:
        self._stepped = []
        self.change(self.kernel.advance, until_ns)

    def step(self) -> list[Event]:
        """Take events until the trace has grown, and return what it has grown by."""
        if not self._stepped:  # else Ctrl-C came before the last call could return them
            self.change(self._step)
        events, self._stepped = self._stepped, []
        return events

    def _step(self) -> None:
        recorder, clock = self.recorder, self.world.clock
        assert recorder is not None
        first, recorder.kept = recorder.count, [recorder.batch]
        try:
            while recorder.count == first and clock.next_ns() < NEVER:
                self.kernel.advance(clock.end_ns, events=1)
            self._stepped = self.trace.events(recorder.kept, first, recorder.names)
        finally:
            recorder.kept = None

    @property
    def record(self) -> Record:
        """Run to the end, settle the accounts and finish the files."""
        if self._record is None:
            self.advance(self.world.clock.end_ns)
            self.change(self._finish)
        assert self._record is not None
        return self._record

    def _finish(self) -> None:
        record = Record(self.world, self.ledger, self.keeper.course())
        self.tasks.close()
        if recorder := self.recorder:
            recorder.flush()
            self.trace_source = self.trace.close(recorder.names)
        self._record = record

    def summary(self, warnings: Sequence[str] = ()) -> dict[str, Any]:
        return promptly(self.record.summary, warnings)

    def table(self, name: str) -> Any:
        if name == "tasks":
            return promptly(columns.joined, self.tasks.pieces())
        return columns.joined([self.coded_table(name)])

    def coded_table(self, name: str) -> Any:
        """Return any table but the tasks, with its texts as codes, which is quicker to write."""
        return promptly(getattr(Tables(self.record, self.sampler), name))

    def close(self) -> None:
        """Let go of its files, finished or not."""
        try:
            self.tasks.close()
        finally:
            self.trace.abandon()
