"""The state of a run at any event, from its trace: each part is where its latest event put it."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from edgelark.analysis.trace.columns import Ints
from edgelark.analysis.trace.homes import homes
from edgelark.analysis.trace.index import TraceIndex, latest
from edgelark.simcore.storage.events import PartId, QueueState, State

SERVED = ("start", "rate")
RUNNING = (*SERVED, "pause")


class OpenParts:
    """The latest event of each open part, and the event that began its present step."""

    def __init__(self, trace: TraceIndex, event: int) -> None:
        self.trace = trace
        arrived = int(np.searchsorted(trace.arrivals, event, side="right"))
        live = np.flatnonzero(trace.ends[:arrived] > event)
        first = int(trace.arrivals[live[0]]) if len(live) else event + 1
        place = np.full(len(trace.ends) + 1, -1, dtype=np.int32)
        place[live] = np.arange(len(live))
        owners = place[trace.task[first : event + 1]]
        rows = np.flatnonzero(owners >= 0)
        owners, rows = owners[rows], rows + first

        def last_of_task(*kinds: str) -> Ints:
            picked = trace.is_kind(kinds, rows)
            return latest(owners[picked], rows[picked], len(live))

        self.held = live[last_of_task("hold") > last_of_task("place")]
        self.variants = last_of_task("variant")  # of each open task, or -1
        current = (trace.part[rows] >= 0) & (rows > last_of_task("recall")[owners])
        owners, rows = owners[current], rows[current]
        width = int(trace.part[rows].max(initial=0)) + 1
        keys = owners.astype(np.int64) * width + trace.part[rows]
        size = len(live) * width
        if size > 4 * len(rows):  # a graph numbers far more parts than it has under way
            keys, size = np.unique(keys, return_inverse=True)[1], len(rows)
        last = latest(keys, rows, size)
        begins = trace.is_kind(("place", "effect", "finish"), rows)
        entered = latest(keys[begins], rows[begins], size)
        if trace.tasks.graphs:  # a subtask is placed long before it joins its queue
            since = rows > entered[keys]
            entered = np.full(size, len(trace))
            np.minimum.at(entered, keys[since], rows[since])
        self.entered = entered[last >= 0]
        self.last = last[last >= 0]  # by task, then by part

    def of_kind(self, *kinds: str) -> Ints:
        return self.last[self.trace.is_kind(kinds, self.last)]

    def ids(self, events: Ints) -> list[PartId]:
        trace = self.trace
        return list(zip(trace.task[events].tolist(), trace.part[events].tolist(), strict=True))

    def waiting(self) -> Ints:
        """Return the events of the waiting parts, in the order in which they will be served."""
        waits = self.trace.is_kind(("wait",), self.last)
        order = np.argsort(self.last[waits])
        events, entered = self.last[waits][order], self.entered[waits][order]
        return events[np.lexsort((entered, self.trace.file.numbers("value", events)))]

    def by_queue(self, events: Ints) -> dict[tuple[str, str], tuple[PartId, ...]]:
        trace = self.trace
        nodes, resources = list(trace.nodes), list(trace.resources)
        keys = trace.node[events].astype(np.int64) * len(resources) + trace.queue[events]
        order = np.argsort(keys, kind="stable")
        distinct, starts = np.unique(keys[order], return_index=True)
        ids, bounds = self.ids(events[order]), [*starts.tolist(), len(events)]
        return {
            (nodes[key // len(resources)], resources[key % len(resources)]): tuple(ids[start:stop])
            for key, start, stop in zip(distinct.tolist(), bounds, bounds[1:], strict=False)
        }

    def queues(self) -> dict[tuple[str, str], QueueState]:
        running, waiting = self.by_queue(self.of_kind(*RUNNING)), self.by_queue(self.waiting())
        return {
            key: QueueState(running.get(key, ()), waiting.get(key, ())) for key in running | waiting
        }

    def sending(self) -> dict[str, dict[PartId, tuple[int, ...]]]:
        trace = self.trace
        served = self.of_kind(*SERVED)
        events = np.sort(served[trace.queue[served] == trace.resources["uplink"]])
        # Between its slots, an upload in a 5G cell has neither a rate nor a power.
        rates, powers_w = (trace.file.numbers(name, events) for name in ("rate", "power_w"))
        events = events[(rates != 0) | (powers_w != 0)]
        stations, granted = trace.file.texts("target", events), trace.file.subcarriers(events)
        found: dict[str, dict[PartId, tuple[int, ...]]] = defaultdict(dict)
        for part, station, held in zip(self.ids(events), stations, granted, strict=True):
            found[station or ""][part] = held
        return dict(found)


def lapses(trace: TraceIndex, events: Ints, recalls: Ints) -> Ints:
    """Return what ends each of some parts' events: the part's next, a recall, or its task's end."""
    tasks, parts = trace.task[events], trace.part[events]
    found: Ints = trace.ends[tasks].astype(np.int64)
    order = np.lexsort((parts, tasks))
    same = (np.diff(tasks[order]) == 0) & (np.diff(parts[order]) == 0)
    found[order[:-1][same]] = events[order[1:][same]]
    for recall in recalls:
        found[(tasks == trace.task[recall]) & (events < recall) & (found > recall)] = recall
    return found


def state(trace: TraceIndex, event: int) -> State:
    parts, time_s = OpenParts(trace, event), float(trace.time_s[event])
    return State(
        event=event,
        time_s=time_s,
        queues=parts.queues(),
        held=tuple(parts.held.tolist()),
        travelling=tuple(parts.ids(parts.of_kind("travel"))),
        aside=tuple(parts.ids(parts.of_kind("aside"))),
        sending=parts.sending(),
        off=left_by(trace, trace.switches, "off", event),
        down=left_by(trace, trace.outages, "down", event),
        serving=serving(trace, event),
        homes=homes(trace, event),
        position_m=positions_m(trace, event),
        variants=_variants(trace, parts.variants[parts.variants >= 0]),
        prices=_prices(trace, event),
        battery_j=trace.batteries.at(event, time_s),
        age_s=_ages_s(trace, event, time_s),
    )


def last_of_each_node(trace: TraceIndex, events: Ints, until: int) -> Ints:
    events = events[events <= until]
    last = latest(trace.node[events], events, len(trace.nodes))
    return np.sort(last[last >= 0])


def left_by(trace: TraceIndex, switches: Ints, kind: str, event: int) -> frozenset[str]:
    """Return the nodes whose latest switch is of one kind."""
    last, names = last_of_each_node(trace, switches, event), list(trace.nodes)
    return frozenset(names[code] for code in trace.node[last[trace.is_kind((kind,), last)]])


def serving(trace: TraceIndex, event: int) -> dict[str, str]:
    last, names = last_of_each_node(trace, trace.handovers, event), list(trace.nodes)
    stations = trace.file.texts("target", last)
    return {
        names[code]: station or "" for code, station in zip(trace.node[last], stations, strict=True)
    }


def positions_m(trace: TraceIndex, event: int) -> dict[str, tuple[float, float]]:
    last = trace.events(last_of_each_node(trace, trace.positions, event))
    return {each.node or "": (each.numbers["x_m"], each.numbers["y_m"]) for each in last}


def _variants(trace: TraceIndex, events: Ints) -> dict[int, str]:
    return dict(sorted((each.task or 0, each.detail or "") for each in trace.events(events)))


def _prices(trace: TraceIndex, event: int) -> dict[str, float]:
    last = trace.events(last_of_each_node(trace, trace.price_events, event))
    return {each.node or "": each.numbers["value"] for each in last}


def _ages_s(trace: TraceIndex, event: int, time_s: float) -> dict[tuple[str, str], float]:
    tasks = trace.tasks
    done = np.flatnonzero((trace.ends <= event) & tasks.has("on_time", "late"))
    newest = latest(tasks.flow[done], done, len(tasks.flows))
    flow, enters_s, leaves_s = tasks.stays
    now = (enters_s <= time_s) & ((time_s < leaves_s) | (leaves_s >= tasks.duration_s))
    entered_s = np.full(len(tasks.flows), time_s)  # so that an absent device has no age
    entered_s[flow[now]] = enters_s[now]
    fresh_s = np.fmax(np.append(tasks.arrival_s, 0.0)[newest], entered_s)
    ages_s = np.clip(time_s - fresh_s, 0.0, tasks.max_age_s)
    return dict(zip(tasks.flows, ages_s.tolist(), strict=True))
