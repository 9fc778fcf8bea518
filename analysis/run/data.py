"""A run's tables as the arrays that the report's sections share."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from edgelark.analysis.run.stored import StoredRun, damaged
from edgelark.analysis.run.task_columns import TaskColumns
from edgelark.simcore.arrays import Floats
from edgelark.simcore.vocabulary import LATE, ON_TIME, STAGES, STATUSES, UNFINISHED

Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

PLACEMENTS = (
    "Own device",
    "Neighbour",
    "Edge server",
    "Cloud",
    "Several targets",
    "Never placed",
    "Never left the device",
)
_, NEIGHBOUR, EDGE, CLOUD, SEVERAL, _NEVER_PLACED, NEVER_LEFT = range(len(PLACEMENTS))
ELSEWHERE = (NEIGHBOUR, EDGE, CLOUD)
ON_DEVICE = ("held_s", "uplink_wait_s", "uplink_s", "off_s")  # stages of a task for a server
_NEEDED = {
    "tasks": "device flow arrival_s due_s end_s status reason target latency_s size_bits "
    + " ".join([*STAGES, "cut_off_s", "lost_attempts"]),
    "devices": "device group x_m y_m station aoi_mean_s consumed_j grid_j harvested_j spilled_j "
    "battery_initial_j battery_final_j off_s battery_capacity_j compute_j transmit_j idle_j",
    "stations": "station group x_m y_m has_server down_s",
    "flows": "device flow track_age max_age_s age_at aoi_mean_s",
    "resources": "node resource capacity mean_busy utilisation",
    "batteries": "time_s device level_j",
    "tracks": "device x_m y_m",
    "buildings": "building ring x_m y_m",
    "air_time": "quantity value air_s",
    "series": "name time_s value",
}


def lookup(figures: Mapping[str, Any], dotted: str) -> Any:
    """Return a summary's figure by its dotted name, or None if it has none."""
    value: Any = figures
    for key in dotted.split("."):
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


class RunData:
    """What a section of the report is given. Names become integer codes, for speed."""

    def __init__(self, result: StoredRun, age_threshold_s: float | None = None) -> None:
        self.result = result
        self.summary = result.summary
        self.scenario = result.scenario
        self.age_threshold_s = age_threshold_s
        self.duration_s = float(self.summary["duration_s"])
        self.warmup_s = float(self.summary["warmup_s"])
        self.span_s = self.duration_s - self.warmup_s
        self.has_direct_links = bool(self.scenario.get("direct"))
        # By direction, each task's longest wait in a 5G cell, or -1. Only a trace can fill it.
        self.cell_waits: dict[str, Ints] = {}
        # Likewise, each task's longest use of the backhaul.
        self.backhaul_uses: Ints | None = None
        self.tasks = TaskColumns(result)
        self._require("tasks", self.tasks.names)
        self.devices = self.frame("devices")
        self.stations = self.frame("stations")
        self.flows = self.frame("flows")
        self.flow_names: list[str] = list(self.flows["flow"].unique())
        hosts = self.stations[self.stations["station"].isin(self.flows["device"])]
        self._owner_group, groups = pd.factorize(pd.concat([self.devices["group"], hosts["group"]]))
        self.device_group = self._owner_group[: len(self.devices)]
        self.group_names: list[str] = list(groups)

        self.arrival_s, self.due_s = self.column("arrival_s"), self.column("due_s")
        self.end_s, self.latency_s = self.column("end_s"), self.column("latency_s")
        self.status = self._known_codes("status", STATUSES)
        self.owner_names: list[str] = [*self.devices["device"], *hosts["station"]]
        self.device = self._known_codes("device", self.owner_names)
        self.flow = self._known_codes("flow", self.flow_names)
        self.measured: Mask = self.arrival_s >= self.warmup_s
        self.finished: Mask = (self.status == ON_TIME) | (self.status == LATE)

    def frame(self, name: str) -> pd.DataFrame:
        """Return a stored table, untouched by what a user did to the result's own DataFrames."""
        table = self.result.table(name)
        self._require(name, table.column_names)
        return table.to_pandas()

    def column(self, name: str) -> Floats:
        """Return a column of the tasks, with NaN where it is undefined."""
        return np.asarray(self.tasks.column(name).cast(pa.float64()).to_numpy(), dtype=np.float64)

    def codes(self, name: str, values: Sequence[str]) -> Ints:
        """Return each task's place in `values` for a column of text, or -1."""
        known = pa.array(values, pa.string())
        places = pc.index_in(self.tasks.column(name).cast(pa.string()), value_set=known)
        return np.asarray(places.fill_null(-1).to_numpy())

    def is_in_orbit(self, nodes: pd.DataFrame) -> Mask:
        """Say which rows of `devices` or `stations` are satellites."""
        groups = (self.scenario.get("stations") or {}) | self.scenario["devices"]
        moves = {name: (group.get("mobility") or {}).get("model") for name, group in groups.items()}
        return np.asarray(nodes["group"].map(moves) == "orbit")

    @cached_property
    def group(self) -> Ints:
        return np.asarray(self._owner_group.astype(np.int32)[self.device])

    @cached_property
    def placement(self) -> Ints:
        """Each task's place in `PLACEMENTS`."""
        wired = ["local", "cloud", *self.stations["station"]]
        target = self.codes("target", [*wired, *self.devices["device"]])
        unplaced = self.tasks.column("target").is_null().to_numpy()
        kinds = [target == 0, target >= len(wired), target > 1, target == 1, ~unplaced]
        places = np.select(kinds, np.arange(len(kinds), dtype=np.int8), np.int8(_NEVER_PLACED))
        sent = np.isin(places, ELSEWHERE) & (self.device < len(self.devices))
        if len(rows := np.flatnonzero(sent & ~self.finished)):
            places[self._short_of_server(rows)] = NEVER_LEFT
        return places

    def _short_of_server(self, rows: Ints) -> Ints:
        """Of some tasks for a server that did not finish, keep those whose upload never ended."""
        beyond_s = sum(self.column(stage)[rows] for stage in STAGES if stage not in ON_DEVICE)
        # A server that turns a task away does so in no time.
        uploaded = (self.column("uplink_s")[rows] > 0) | (self.column("size_bits")[rows] == 0)
        refused = uploaded & (self.codes("reason", ["queue_full", "outage"])[rows] >= 0)
        return np.asarray(rows[(beyond_s == 0) & ~refused])

    @cached_property
    def judged(self) -> Mask:
        """The tasks that the deadline miss rate is taken over."""
        return self.judged_within(np.zeros(len(self.status), dtype=np.int8))

    def judged_within(self, kind: Ints) -> Mask:
        """Of each kind, keep the tasks that fell due, or all with a deadline if all those ended."""
        timed = self.measured & np.isfinite(self.due_s)
        cut_short = np.isin(kind, np.unique(kind[timed & (self.status == UNFINISHED)]))
        return np.asarray(timed & ((self.due_s <= self.duration_s) | ~cut_short))

    @cached_property
    def missed(self) -> Mask:
        return np.asarray(self.judged & (self.status != ON_TIME))

    @cached_property
    def judged_in_group(self) -> Mask:
        """The tasks that their own group's miss rate is taken over."""
        return self.judged_within(self.group)

    @cached_property
    def missed_in_group(self) -> Mask:
        return np.asarray(self.judged_in_group & (self.status != ON_TIME))

    def _require(self, name: str, columns: Sequence[str]) -> None:
        if lacking := [key for key in _NEEDED[name].split() if key not in columns]:
            raise damaged(self._path(name), f'it has no column "{lacking[0]}"')

    def _known_codes(self, name: str, values: Sequence[str]) -> Ints:
        codes = self.codes(name, values)
        if (codes < 0).any():
            raise damaged(self._path("tasks"), f"a task has a {name} that is not of this run")
        return codes

    def _path(self, name: str) -> Path:
        return (self.result.folder or Path()) / f"{name}.parquet"
