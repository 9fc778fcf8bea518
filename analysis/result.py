"""The outcome of a run: its summary, tables, figures and report."""

from __future__ import annotations

from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edgelark.analysis.run.stored import (
    Assumptions,
    StoredRun,
    read_scenario,
    read_summary,
    read_table,
)
from edgelark.analysis.run.summary import summary_blocks
from edgelark.simcore.errors import InputError
from edgelark.simcore.showing import Blocks, Shown

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from edgelark.analysis.run.data import RunData
    from edgelark.analysis.trace.store import Trace


class Result(StoredRun, Shown):
    """A finished run. Each table becomes a pandas DataFrame when it is first used.

    Attributes:
        summary: The run's figures, as in `summary.json`.
        scenario: The resolved scenario, as plain data.
        table: A function from a table's name to that table in Arrow form.
        folder: The run folder; None if it has none.
        has_trace: Whether it has a `trace`.
        assumptions: A function from `scenario` to the report's sentences on it, by heading.
    """

    _ran: Any = None  # the scenario itself, if the run was made in this process

    @cached_property
    def tasks(self) -> pd.DataFrame:
        """A row for each task, warm-up included."""
        return self.table("tasks").to_pandas()

    @cached_property
    def devices(self) -> pd.DataFrame:
        """A row for each device: its place, age and energy ledger."""
        return self.table("devices").to_pandas()

    @cached_property
    def stations(self) -> pd.DataFrame:
        """A row for each base station."""
        return self.table("stations").to_pandas()

    @cached_property
    def flows(self) -> pd.DataFrame:
        """A row for each flow of each device, with its age figures."""
        return self.table("flows").to_pandas()

    @cached_property
    def resources(self) -> pd.DataFrame:
        """A row for each processor, uplink, station radio and backhaul link, with its load."""
        return self.table("resources").to_pandas()

    @cached_property
    def batteries(self) -> pd.DataFrame:
        """Battery levels, sampled over time."""
        return self.table("batteries").to_pandas()

    @cached_property
    def tracks(self) -> pd.DataFrame:
        """The positions of moving devices, sampled over time."""
        return self.table("tracks").to_pandas()

    @cached_property
    def series(self) -> pd.DataFrame:
        """The values that agents recorded with `view.record`."""
        return self.table("series").to_pandas()

    @cached_property
    def air_time(self) -> pd.DataFrame:
        """How long uploads were on the air at each SINR and rate, under ofdma."""
        if not self.has_table("air_time"):
            raise InputError(f"{self.folder} has no air_time.parquet. Run its scenario again.")
        return self.table("air_time").to_pandas()

    @cached_property
    def subtasks(self) -> pd.DataFrame:
        """A row for each subtask of each task that is a graph."""
        if not self.has_table("subtasks"):
            raise InputError(f"{self.folder} has no subtasks.parquet. Run its scenario again.")
        return self.table("subtasks").to_pandas()

    @cached_property
    def trace(self) -> Trace:
        """The events of the run, with the debugger's queries."""
        from edgelark.analysis.trace.store import Trace

        if not self.has_trace:
            raise InputError(
                f"{self.folder or 'This run'} has no trace. "
                "Run it again without --no-trace, or with trace=True in Python."
            )
        return Trace(self)

    def age(self, device: str, flow: str | None = None) -> pd.DataFrame:
        """Return the exact sawtooth of a flow's age, from the end of the warm-up.

        The rows are its corners, as `time_s` and `age_s`. Straight lines join them, and a refresh
        is two rows of one time.

        Args:
            device: The device's name.
            flow: The flow's name, which a device with one flow does not need.
        """
        from edgelark.analysis.run.sawtooth import sawtooth

        return sawtooth(self._data, device, flow)

    @cached_property
    def _data(self) -> RunData:
        from edgelark.analysis.run.data import RunData

        return RunData(self)

    def figures(self, age_threshold_s: float | None = None) -> dict[str, Figure]:
        """Return the report's figures by name. A figure with nothing to show is left out.

        Args:
            age_threshold_s: Replaces the age that the figures take as too old.
        """
        from edgelark.analysis.report.run_report import figures

        return figures(self, age_threshold_s)

    def report(self, path: str | Path, age_threshold_s: float | None = None) -> Path:
        """Write the report as one self-contained HTML file, and return its path.

        Args:
            path: The file to write.
            age_threshold_s: Replaces the age that the figures take as too old.
        """
        from edgelark.analysis.report.run_report import write_report
        from edgelark.simcore.storage.folder import note_derived

        page = write_report(self, Path(path), age_threshold_s)
        note_derived(self.folder, page)
        return page

    def _blocks(self) -> Blocks:
        warnings = (f"Warning: {text}" for text in self.summary["warnings"])
        return [*summary_blocks(self.summary), *warnings]


def read_run(folder: Path, assumptions: Assumptions) -> Result:
    if not folder.is_dir():
        cause = "is a file" if folder.exists() else "does not exist"
        raise InputError(f"{folder} {cause}. Give the folder that `edgelark run` wrote.")
    summary = read_summary(folder / "summary.json")
    scenario = read_scenario(folder / "scenario.yaml")
    tables = partial(read_table, folder.resolve(), summary)
    trace = folder.resolve() / "trace.parquet"
    return Result(summary, scenario, tables, folder, trace, assumptions=assumptions)
