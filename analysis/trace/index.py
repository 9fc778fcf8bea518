"""A stored trace, indexed so that any question about it is quick."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from edgelark.analysis.run.cell import cell_counts
from edgelark.analysis.run.stored import StoredRun, damaged
from edgelark.analysis.trace import cell_events
from edgelark.analysis.trace.columns import Ints
from edgelark.analysis.trace.files import open_trace
from edgelark.analysis.trace.outcomes import TaskTable
from edgelark.analysis.trace.text import describe
from edgelark.simcore.arrays import Floats
from edgelark.simcore.errors import InputError, nearest
from edgelark.simcore.storage import columns
from edgelark.simcore.storage.events import Event
from edgelark.simcore.vocabulary import KINDS, RESOURCES


class TraceIndex:
    """The events of a run. Event numbers index `time_s`, `kind`, `node`, `task` and `part`."""

    def __init__(self, result: StoredRun) -> None:
        self.result = result
        self.file = file = open_trace(result.trace_source)
        self.kinds = {name: code for code, name in enumerate(KINDS)}
        self.resources = {name: code for code, name in enumerate(RESOURCES)}
        self.tasks = TaskTable(result)
        self.cell_directions = tuple(cell_counts(result.summary))
        # These come first, so that their codes agree with the tasks'. Links and the cloud follow.
        self.nodes = {name: code for code, name in enumerate(self.tasks.nodes)}
        self.time_s = file.whole("time_s", np.float64)
        self.kind = file.whole("kind", np.int8, self.kinds)
        self.node = file.whole("node", np.int32, self.nodes)
        self.resource = file.whole("resource", np.int8, self.resources)
        self.task = file.whole("task", np.int32)
        self.part = file.whole("part", np.int32)
        self.arrivals = self.of_kind("arrive")
        ends = self.of_kind("done", "drop")
        ended = len(self.tasks) - self.tasks.count("unfinished")
        if (len(self.arrivals), len(ends)) != (len(self.tasks), ended) or not len(self):
            raise damaged(file.path, "it does not hold the tasks of this run")
        self.ends = np.full(len(self.arrivals), len(self))  # past the last event if unfinished
        self.ends[self.task[ends]] = ends

    def __len__(self) -> int:
        return self.file.size

    def __getitem__(self, event: int) -> Event:
        return self.events([self.checked(event + len(self) if event < 0 else event)])[0]

    def checked(self, event: int) -> int:
        if not 0 <= event < len(self):
            raise InputError(f"There is no event {event}. They run from 0 to {len(self) - 1}.")
        return int(event)

    def node_code(self, name: str) -> int:
        if name not in self.nodes:
            raise InputError(f'There is no node "{name}". {nearest(name, self.nodes)}')
        return self.nodes[name]

    def is_kind(self, kinds: Iterable[str], rows: Any = slice(None)) -> NDArray[np.bool_]:
        wanted = np.zeros(len(self.kinds) + 1, dtype=bool)
        wanted[[self.kinds[kind] for kind in kinds]] = True
        found: NDArray[np.bool_] = wanted[self.kind[rows]]
        return found

    def of_kind(self, *kinds: str) -> Ints:
        return np.flatnonzero(np.logical_or.reduce([self.kind == self.kinds[k] for k in kinds]))

    def of_task(self, task: int) -> Ints:
        first = self.arrivals[self.tasks.checked(task)]
        found: Ints = np.flatnonzero(self.task[first : self.ends[task] + 1] == task) + first
        return found

    def of_node(self, name: str) -> Ints:
        """Return the events at a node; for a device, also those of its tasks elsewhere."""
        code = self.node_code(name)
        found = self.node == code
        if name in self.tasks.devices:
            found |= np.append(self.tasks.device == code, False)[self.task]
        return np.flatnonzero(found)

    def at_time(self, time_s: float) -> int:
        """Return the number of the last event at or before `time_s`."""
        return max(int(np.searchsorted(self.time_s, time_s, side="right")) - 1, 0)

    def events(self, numbers: Iterable[int]) -> list[Event]:
        """Return events in rising order."""
        return self.file.events(np.unique(np.fromiter(numbers, np.int64)))

    def describe(self, event: Event) -> str:
        """Return an event as one line, with a graph's parts by name."""
        return describe(event, self.tasks.graphs)

    def table(self, first: int = 0, stop: int | None = None) -> Any:
        """Return a range of events as an Arrow table."""
        starts, stop = self.file.starts, len(self) if stop is None else min(stop, len(self))
        low = min(int(np.searchsorted(starts, first, side="right")), len(starts) - 1) - 1
        groups = range(low, max(int(np.searchsorted(starts, stop)), low + 1))
        whole = pa.concat_tables(map(self.file.read_group, groups))
        return columns.joined([whole.slice(first - starts[low], max(stop - first, 0))])

    @cached_property
    def queue(self) -> Ints:
        """Like `resource`, but a result that a helper sends home is in that one's uplink queue."""
        rows = np.flatnonzero(self.resource == self.resources["downlink"])
        rows = rows[self.is_kind(("wait", "start", "rate", "pause", "aside"), rows)]
        # A download also pauses, at a receiver that is off. Its other end is a station.
        pauses = rows[self.is_kind(["pause"], rows)]
        from_station = [
            peer not in self.tasks.devices for peer in self.file.texts("target", pauses)
        ]
        rows = np.setdiff1d(rows, pauses[np.array(from_station, bool)], assume_unique=True)
        if not len(rows):
            return self.resource
        queue = self.resource.copy()
        queue[rows] = self.resources["uplink"]
        return queue

    @cached_property
    def reasons(self) -> Reasons:
        return Reasons(self)

    @cached_property
    def cell_uses(self) -> Ints:
        """What the time after each event counts as in a 5G cell: one of `cell_events.USES`."""
        other = np.int8(cell_events.NOT_OF_A_CELL)
        if not self.cell_directions:
            return np.broadcast_to(other, len(self))  # which takes no memory
        by_code = np.array([*map(cell_events.use, [*self.reasons.names, ""])], np.int8)
        is_paced = self.is_kind(("start", "rate", "pause", "travel"))
        return np.where(is_paced, by_code[self.reasons.codes], other)

    @cached_property
    def handovers(self) -> Ints:
        return self.of_kind("handover")

    @cached_property
    def home_events(self) -> Ints:
        return self.of_kind("home", "migrate", "migrated", "abandon")

    @cached_property
    def price_events(self) -> Ints:
        return self.of_kind("price")

    @cached_property
    def positions(self) -> Ints:
        return self.of_kind("position")

    @cached_property
    def outages(self) -> Ints:
        """The events at which stations go down and come up."""
        return self.of_kind("down", "up")

    @cached_property
    def switches(self) -> Ints:
        return self.of_kind("off", "on")

    @cached_property
    def batteries(self) -> Batteries:
        return Batteries(self)


def time_or_end_s(trace: TraceIndex, event: int) -> float:
    """Return an event's time or, for a number past the last event, the run's end."""
    return float(trace.time_s[event]) if event < len(trace) else trace.tasks.duration_s


def latest(keys: Ints, events: Ints, size: int) -> Ints:
    """Return the last of the events for each key below `size`, or -1."""
    found = np.full(size, -1, dtype=np.int64)
    np.maximum.at(found, keys, events)
    return found


class Reasons:
    """The details of all events, without subcarriers, as `codes` from `names`. None is -1."""

    def __init__(self, trace: TraceIndex) -> None:
        self.names: dict[str, int] = {}
        self.codes = trace.file.whole("detail", np.int32, self.names)

    def of(self, events: Ints) -> list[str]:
        names = [*self.names, ""]
        return [names[code] for code in self.codes[events].tolist()]


class Batteries:
    """A battery's level is a straight line from each of its events, clipped to its capacity."""

    def __init__(self, trace: TraceIndex) -> None:
        self.events = trace.of_kind("battery")
        self.device = trace.node[self.events]
        self.time_s = trace.time_s[self.events]
        self.level_j = trace.file.numbers("level_j", self.events)
        self.slope_w = trace.file.numbers("power_w", self.events)
        self.capacity_j = trace.tasks.capacity_j[self.device]
        self.devices = trace.tasks.nodes
        self.count = int((trace.tasks.capacity_j > 0).sum())

    def levels_j(self, rows: Ints, time_s: float | Floats) -> Floats:
        level_j = self.level_j[rows] + self.slope_w[rows] * (time_s - self.time_s[rows])
        clipped: Floats = np.clip(level_j, 0.0, self.capacity_j[rows])
        return clipped

    def level_of(self, device: str, event: int, time_s: float) -> float:
        rows = np.flatnonzero(self.device[: self._known(event)] == self.devices.index(device))
        return float(self.levels_j(rows[-1:], time_s)[0])

    def _known(self, event: int) -> int:
        # The run opens with an event for each battery, which holds from the very start.
        return max(int(np.searchsorted(self.events, event, side="right")), self.count)

    def at(self, event: int, time_s: float) -> dict[str, float]:
        count = self._known(event)
        rows = latest(self.device[:count], np.arange(count), len(self.devices))
        rows = rows[rows >= 0]
        names = [self.devices[code] for code in self.device[rows].tolist()]
        return dict(zip(names, self.levels_j(rows, time_s).tolist(), strict=True))
