"""What befell a task's device or stations: an empty battery, handovers, outages and losses."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow.compute as pc

from edgelark.analysis.formatting import counted, number, quantity, seconds
from edgelark.analysis.trace.columns import Ints
from edgelark.analysis.trace.downtime import MOST_NAMED, Downtime, merged_s, named, overlaps
from edgelark.analysis.trace.index import TraceIndex, time_or_end_s
from edgelark.analysis.trace.outcomes import TaskTable
from edgelark.analysis.trace.rebuild import left_by, serving
from edgelark.analysis.trace.text import listed, moment, point
from edgelark.simcore.arrays import Floats
from edgelark.simcore.inputs import units


def _switches(trace: TraceIndex, node: int) -> Ints:
    """Return the events at which a node goes off, on, off again and so on."""
    return np.extract(trace.node[trace.switches] == node, trace.switches)


def time_off_s(trace: TraceIndex, node: int, until_s: Floats) -> Floats:
    """Return how long a node has been off in all, by each of some times."""
    edges_s = np.concatenate(
        [[0.0], trace.time_s[_switches(trace, node)], [trace.tasks.duration_s]]
    )
    spans_s = np.diff(edges_s) * (np.arange(len(edges_s) - 1) % 2)
    return np.asarray(np.interp(until_s, edges_s, np.append(0.0, np.cumsum(spans_s))))


def empty_battery(trace: TraceIndex, events: Ints) -> Iterator[str]:
    row = trace.tasks.row(int(trace.task[events[0]]))
    if not row["off_s"]:
        return
    names, end = list(trace.nodes), int(trace.ends[row["id"]])
    for node in dict.fromkeys(trace.node[events].tolist()):
        own = events[trace.node[events] == node]
        # Another node matters only while the task is there.
        last = own[-1] if own[0] != events[0] and trace.is_kind(["finish"], own[-1]) else end
        switches = _switches(trace, node)
        offs = switches[int(np.searchsorted(switches, own[0])) // 2 * 2 :: 2]
        if times := [moment(time_s) for time_s in trace.time_s[offs[offs < last]]]:
            yield f"The battery of {names[node]} ran empty at {listed(times, 3)}."
            yield from _chargers(trace, int(own[0]), int(last), names[node])


def _chargers(trace: TraceIndex, first: int, last: int, device: str) -> Iterator[str]:
    """Tell what the chargers that feed a device did while its task was open."""
    if not len(changes := trace.of_kind("charger")):
        return
    harvests = trace.of_kind("harvest")
    own = harvests[trace.node[harvests] == trace.nodes[device]]
    latest = {trace.node[event]: event for event in changes[changes < first].tolist()}
    during = changes[(changes > first) & (changes < last)]
    changes = np.array([*sorted(latest.values()), *during[:200]], dtype=int)
    answers = np.unique(np.searchsorted(own, changes))
    felt = {each.cause for each in trace.events(own[answers[answers < len(own)]])}
    told = [
        f"{each.node} went to {quantity(each.numbers['power_w'], 'W')} at {moment(each.time_s)}"
        for each in trace.events(changes)
        if each.event in felt
    ]
    yield from [f"The charger of {listed(told, 3)}."] * bool(told)


def _journeys(trace: TraceIndex, events: Ints, first: int, last: int) -> Iterator[str]:
    """Tell how a task's device and the stations that it sent to moved meanwhile."""
    low, high = np.searchsorted(trace.positions, [first, last])
    if low == high:
        return
    during, uploads = trace.positions[low:high], events[trace.is_kind(["start", "rate"], events)]
    stations = dict.fromkeys(trace.file.texts("target", uploads))
    for code in [trace.node[first], *(trace.nodes[s] for s in stations if s and s in trace.nodes)]:
        for end in trace.events(during[trace.node[during] == code][-1:]):
            yield f"Meanwhile {end.node} moved to {point(end.numbers['x_m'], end.numbers['y_m'])}."


def _stations_off(
    trace: TraceIndex, names: set[str | None], first: int, last: int
) -> Iterator[str]:
    span_s = np.array([trace.time_s[first], time_or_end_s(trace, last)])
    for name in sorted(name for name in names if name and name not in trace.tasks.devices):
        if off_s := round(np.ptp(time_off_s(trace, trace.nodes.get(name, -2), span_s)), 9):
            yield f"The station {name} was off for {seconds(off_s)} with an empty battery."


def faults(trace: TraceIndex, events: Ints) -> Iterator[str]:
    """Tell of the handovers, outages and losses while a task was open."""
    row = trace.tasks.row(int(trace.task[events[0]]))
    first, last = int(events[0]), int(trace.ends[row["id"]])
    moves = trace.handovers[(trace.handovers > first) & (trace.handovers < last)]
    if own := trace.events(moves[trace.node[moves] == trace.node[first]][:4]):
        steps = [f"from {each.detail} to {each.target} at {moment(each.time_s)}" for each in own]
        yield f"{row['device']} was handed over {listed(steps, 3)}."
    yield from _journeys(trace, events, first, last)
    if row["cut_off_s"]:
        lacked = "was cut off" if trace.result.scenario.get("direct") else "had no station"
        yield f"It {lacked} for {seconds(row['cut_off_s'])}."
    if row["reason"] == "left" and (gone := trace[trace[last].cause or 0]).kind == "leave":
        yield from [f"Its helper {gone.node} left."] * (gone.node != row["device"])
    if row["cut_off_s"] or row["reason"] == "outage":
        device = row["device"]
        home = trace.tasks.stations[trace.node[first]] if device in trace.tasks.devices else device
        involved = {
            *trace.file.texts("target", events[~trace.is_kind(["estimate"], events)][:200]),
            *(each.target for each in own),
            serving(trace, first).get(device, home),
        }
        before = left_by(trace, trace.outages, "down", first)
        falls = trace.outages[(trace.outages > first) & (trace.outages <= last)]
        downs = [f"{name} was down" for name in sorted(before) if name in involved]
        downs += [
            f"{each.node} went down at {moment(each.time_s)}"
            for each in trace.events(falls[:200])
            if each.kind == "down" and each.node in involved
        ]
        yield from [f"The station {listed(downs, 3)}."] * bool(downs)
        yield from _stations_off(trace, involved, first, last)
    if row["lost_attempts"]:
        details = trace.file.texts("detail", events[trace.is_kind(["lost"], events)])
        count = list(details).count("collision")
        cause = f", {count:,} in {'a collision' if count == 1 else 'collisions'}" if count else ""
        yield f"It lost {counted(row['lost_attempts'], 'attempt')} on the air{cause}."


def downtime_lines(
    tasks: TaskTable, trace: TraceIndex | None, row: dict[str, Any]
) -> Iterator[str]:
    """Tell of the stations that were down while a failed task was open, or its target was busy."""
    if row["status"] == "on_time" or not (downs := tasks.downtimes):
        return
    end_s = tasks.duration_s if row["end_s"] is None else row["end_s"]
    begun = [each for each in downs if each.start_s <= end_s]
    target, sent = row["target"], np.array([], int)
    if trace and target not in (None, "local"):  # otherwise `tasks` may have only a few rows
        sent = np.flatnonzero(pc.equal(tasks.table["target"], target).fill_null(False))
    if during := [each for each in begun if each.end_s > row["arrival_s"]]:
        yield f"While it was open, a station was down: {named(during)}."
    elif trace and (during := _handed_back(trace, row, begun)):
        yield f"Its device was changing station as one came back up: {named(during)}."
    elif len(sent):
        busy_from_s = _busy_from_s(tasks, sent[sent <= row["id"]])
        if during := [each for each in begun if each.end_s > busy_from_s]:
            yield f"Ever since a station was down, {target} had had tasks open: {named(during)}."
    if len(sent) and during and target not in {each.station for each in during}:
        stations = {each.station for each in during}
        yield from _load(tasks, sent, target, [each for each in downs if each.station in stations])


def _handed_back(trace: TraceIndex, row: dict[str, Any], downs: list[Downtime]) -> list[Downtime]:
    """Return the downtime whose end caused the last handover before a task that was cut off."""
    moves = trace.handovers[trace.handovers < trace.arrivals[row["id"]]]
    last = trace.events(moves[trace.node[moves] == trace.nodes[row["device"]]][-1:])
    if not (row["cut_off_s"] and last):
        return []
    handover = (trace.result.scenario.get("radio") or {}).get("handover") or {}
    if not isinstance(lasts := handover.get("interruption"), str):
        return []
    if last[0].time_s + units.parse_quantity(lasts, units.TIME) <= row["arrival_s"]:
        return []
    return [
        each for each in downs if (each.station, each.end_s) == (last[0].target, last[0].time_s)
    ]


def _busy_from_s(tasks: TaskTable, sent: Ints) -> float:
    """Return since when one of some tasks had always been open, as the last of them arrived."""
    ended_s = np.maximum.accumulate(np.nan_to_num(tasks.end_s[sent], nan=np.inf))
    found_none = np.append(True, tasks.arrival_s[sent[1:]] > ended_s[:-1])
    return float(tasks.arrival_s[sent[found_none][-1]])


def _load(tasks: TaskTable, sent: Ints, target: str, downs: list[Downtime]) -> Iterator[str]:
    starts_s, ends_s = merged_s(downs)
    down_s = float((ends_s - starts_s).sum())
    if (up_s := round(tasks.duration_s - down_s, 9)) > 0:
        count = int(overlaps(downs, tasks.arrival_s[sent], tasks.arrival_s[sent]).sum())
        names = listed(list(dict.fromkeys(each.station for each in downs)), MOST_NAMED)
        which = names if len({each.station for each in downs}) == 1 else f"any of {names}"
        yield (
            f"With {which} down, {target} was given {number(count / down_s)} tasks a second, "
            f"against {number((len(sent) - count) / up_s)} in the rest of the run."
        )
