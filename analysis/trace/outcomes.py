"""A run's tasks, as the trace queries need them, without pandas."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgelark.analysis.run.stored import StoredRun, stays
from edgelark.analysis.trace.columns import Ints, to_codes, to_numpy
from edgelark.analysis.trace.downtime import Downtime, downtimes
from edgelark.analysis.trace.graphs import Graphs
from edgelark.simcore.arrays import Floats
from edgelark.simcore.errors import InputError
from edgelark.simcore.vocabulary import STATUSES


class TaskTable:
    def __init__(self, result: StoredRun) -> None:
        self.result = result
        self.table = table = result.table("tasks")
        devices = result.table("devices")
        self.devices = {name: code for code, name in enumerate(devices["device"].to_pylist())}
        self.stations: list[str | None] = devices["station"].to_pylist()  # serving, at time 0
        stations = result.table("stations")
        self.nodes: list[str] = [*self.devices, *stations["station"].to_pylist()]
        self.capacity_j = np.concatenate(  # of each of those
            [
                to_numpy(each["battery_capacity_j"], np.nan, np.float64)
                for each in (devices, stations)
            ]
        )
        self.owners = dict(self.devices)  # and then the stations that have tasks
        for name, _ in self.flows:
            self.owners.setdefault(name, len(self.owners))
        self.device = to_codes(table["device"], self.owners)
        self.status = to_codes(table["status"], {name: n for n, name in enumerate(STATUSES)})
        self.arrival_s, self.due_s, self.end_s = map(self.seconds, ("arrival_s", "due_s", "end_s"))
        self.duration_s = float(result.summary["duration_s"])
        self.stays = stays(result)
        self.warmup_s = float(result.summary["warmup_s"])

    def __len__(self) -> int:
        return len(self.status)

    def seconds(self, name: str) -> Floats:
        return to_numpy(self.table[name], np.nan, np.float64)

    def has(self, *statuses: str) -> NDArray[np.bool_]:
        return np.isin(self.status, [STATUSES.index(status) for status in statuses])

    def count(self, status: str) -> int:
        return int(self.has(status).sum())

    def checked(self, task: int) -> int:
        if not 0 <= task < len(self):
            have = f"Ids run from 0 to {len(self) - 1}." if len(self) else "This run has none."
            raise InputError(f"There is no task {task}. {have}")
        return int(task)

    def row(self, task: int) -> dict[str, Any]:
        found: dict[str, Any] = self.table.slice(self.checked(task), 1).to_pylist()[0]
        return found

    @cached_property
    def graphs(self) -> Graphs:
        return Graphs(self.result)

    @cached_property
    def downtimes(self) -> list[Downtime]:
        return downtimes(self.result)

    @cached_property
    def flows(self) -> list[tuple[str, str]]:
        """Each (device, flow), in the order of the flows table."""
        table = self.result.table("flows")
        return list(zip(table["device"].to_pylist(), table["flow"].to_pylist(), strict=True))

    @cached_property
    def max_age_s(self) -> Floats:
        """Each flow's cap on its age."""
        return to_numpy(self.result.table("flows")["max_age_s"], np.inf, np.float64)

    @cached_property
    def flow(self) -> Ints:
        """Each task's place in `flows`."""
        names: dict[str, int] = {}
        codes = to_codes(self.table["flow"], names).astype(np.int64)
        size = len(self.owners)
        keys = np.array([names.get(f, -1) * size + self.owners[d] for d, f in self.flows], np.int64)
        order = np.argsort(keys)
        return order[np.searchsorted(keys[order], codes * size + self.device)]

    def overrun_s(self) -> Floats:
        """Return how long after its deadline each task ended, or was still open at the end."""
        return np.where(np.isnan(self.end_s), self.duration_s, self.end_s) - self.due_s

    def misses(self) -> Ints:
        """Return the tasks after the warm-up that missed: the furthest past their deadline first.

        Among those dropped on or before it, the one that had been there longest comes first.
        """
        overdue = self.has("unfinished") & (self.due_s <= self.duration_s)
        found = np.flatnonzero(
            (self.has("late", "dropped") | overdue) & (self.arrival_s >= self.warmup_s)
        )
        overrun_s = np.fmax(self.overrun_s()[found], 0.0)
        stay_s = np.nan_to_num(self.end_s[found] - self.arrival_s[found])
        return found[np.lexsort((-np.round(stay_s, 9), -overrun_s))]
