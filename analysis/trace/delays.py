"""What held a task up: the tasks that it waited behind, and what slowed it once it was served."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from edgelark.analysis.formatting import counted, quantity
from edgelark.analysis.trace.columns import Ints
from edgelark.analysis.trace.rebuild import RUNNING, SERVED, Whereabouts, left_by
from edgelark.analysis.trace.text import listed, moment
from edgelark.simcore.record.events import Event

if TYPE_CHECKING:
    from edgelark.analysis.trace.store import Trace

_MOST_STEPS = 6
_MOST_EVENTS = 20_000  # of one step, for the stations of the transfers around it
_DEEP_FADE = 0.8  # of the best rate that the transfer had


class Step:
    """One part's stay at one queue: its events, and how long each lasted."""

    def __init__(self, trace: Trace, events: Ints, end: int) -> None:
        self.trace = trace
        self.events = events
        self.end = min(end, len(trace) - 1)
        end_s = trace.time_s[end] if end < len(trace) else trace.tasks.duration_s
        times_s = np.append(trace.time_s[events], end_s)
        # Time off is told apart, and is no wait for a server.
        off_s = _time_off_s(trace, int(trace.node[events[0]]), times_s)
        self.lasted_s = np.round(np.diff(times_s - off_s), 9)
        self.last: Event = trace[int(events[-1])]
        self.reasons = [
            (text or "").partition(":")[0] for text in trace.file.texts("detail", events)
        ]
        self.where = f"the {self.last.resource} of {self.last.node}"

    def time_s(self, kind: str, *reasons: str) -> tuple[float, Ints]:
        """Return the time spent after events of a kind, and those events."""
        picked = self.trace.is_kind([kind], self.events) & (self.lasted_s > 0)
        if reasons:
            picked &= np.isin(self.reasons, reasons)
        return float(self.lasted_s[picked].sum()), np.flatnonzero(picked)

    def others(self, first: int, last: int, on_air: bool = False) -> list[int]:
        """Return the tasks served here, or sending to its station, between two of its events."""
        trace, start = self.trace, int(self.events[first])
        stop = int(self.events[last + 1]) if last + 1 < len(self.events) else self.end
        before = Whereabouts(trace, start).of_kind(*(SERVED if on_air else RUNNING))
        during = np.flatnonzero(trace.is_kind(["start"], slice(start, stop))) + start
        during = during[trace.time_s[during] < trace.time_s[stop]]
        events = np.concatenate([np.sort(before), during])
        events = events[trace.resource[events] == trace.resource[start]]
        if on_air:
            events = np.unique(events)[:_MOST_EVENTS]
            station = trace[start].target
            events = events[[name == station for name in trace.file.texts("target", events)]]
        else:
            events = events[trace.node[events] == trace.node[start]]
        return [
            task for task in dict.fromkeys(trace.task[events].tolist()) if task != self.last.task
        ]


def delay_lines(trace: Trace, events: Ints) -> Iterator[str]:
    steps = sorted(_steps(trace, events), key=lambda step: -step.lasted_s.sum())[:_MOST_STEPS]
    for step in sorted(steps, key=lambda step: step.events[0]):
        yield from _waits(step)
        yield from _slowdowns(step)
    yield from _empty_battery(trace, events)
    yield from _faults(trace, events)


def _steps(trace: Trace, events: Ints) -> Iterator[Step]:
    kinds, open_steps = list(trace.kinds), defaultdict(list)
    for event, code, part in zip(
        events.tolist(), trace.kind[events].tolist(), trace.part[events].tolist(), strict=True
    ):
        if kinds[code] in (*RUNNING, "wait"):
            open_steps[part].append(event)
        elif kinds[code] in ("finish", "drop", "recall"):
            for ended in [part] if part >= 0 else list(open_steps):
                if ended in open_steps:
                    yield Step(trace, np.array(open_steps.pop(ended)), event)
    yield from (Step(trace, np.array(rest), len(trace)) for rest in open_steps.values())


def _behind(tasks: list[int]) -> str:
    return f" behind {'task' if len(tasks) == 1 else 'tasks'} {listed(tasks)}" if tasks else ""


def _waits(step: Step) -> Iterator[str]:
    waited_s, rows = step.time_s("wait")
    if waited_s:
        behind = _behind(step.others(rows[0], rows[-1]))
        started = step.trace.is_kind(["start"], step.events[: rows[-1]]).any()
        verb = "was preempted and waited" if started else "waited"
        yield f"It {verb} {quantity(waited_s, 's')} for {step.where}{behind}."
    waited_s, rows = step.time_s("pause", "subcarriers", "turn", "scheduler")
    if waited_s:
        behind = _behind(step.others(rows[0], rows[-1], on_air=True))
        yield f"It waited {quantity(waited_s, 's')} for the radio of {step.last.target}{behind}."
    if waited_s := step.time_s("pause", "zero power", "")[0]:
        yield f"The agent kept {step.where} stopped for {quantity(waited_s, 's')}."


def _slowdowns(step: Step) -> Iterator[str]:
    served = step.trace.is_kind(SERVED, step.events) & (step.lasted_s > 0)
    if not served.any():
        return
    rates = step.trace.file.numbers("rate", step.events[served])
    unit = "Hz" if step.last.resource == "cpu" else "bit/s"
    low, high = quantity(rates.min(), unit), quantity(rates.max(), unit)
    mean = quantity(np.average(rates, weights=step.lasted_s[served]), unit)
    if "shared" in step.reasons:
        if others := step.others(0, len(step.events) - 1, on_air=unit != "Hz"):
            what = step.where if unit == "Hz" else f"the link of {step.last.target}"
            at = "" if unit == "Hz" else f", and got {mean} on average"
            yield f"It shared {what} with {counted(len(others), 'task')} ({listed(others)}){at}."
    elif rates.min() < _DEEP_FADE * rates.max():
        causes = [
            word
            for word in dict.fromkeys(step.reasons[1:])
            if word not in ("", "off", "handover", "outage", "retry")
        ]
        cause = f" ({', '.join(causes)})" if causes else ""
        yield f"Its rate on {step.where} went between {low} and {high}{cause}, {mean} on average."
    elif step.last.resource == "uplink":
        yield f"It sent to {step.last.target} at {mean}."


def _switches(trace: Trace, node: int) -> Ints:
    """Return the events at which a node goes off, on, off again and so on."""
    return np.extract(trace.node[trace.switches] == node, trace.switches)


def _time_off_s(trace: Trace, node: int, until_s: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return how long a node has been off in all, by each of some times."""
    edges_s = np.concatenate(
        [[0.0], trace.time_s[_switches(trace, node)], [trace.tasks.duration_s]]
    )
    spans_s = np.diff(edges_s) * (np.arange(len(edges_s) - 1) % 2)
    return np.asarray(np.interp(until_s, edges_s, np.append(0.0, np.cumsum(spans_s))))


def _empty_battery(trace: Trace, events: Ints) -> Iterator[str]:
    row = trace.tasks.row(int(trace.task[events[0]]))
    if row["off_s"]:
        switches = _switches(trace, int(trace.node[events[0]]))
        offs = switches[int(np.searchsorted(switches, events[0])) // 2 * 2 :: 2]
        times_s = trace.time_s[offs[offs < trace.ends[row["id"]]]].tolist()
        yield f"The battery of {row['device']} ran empty at {listed([*map(moment, times_s)], 3)}."


def _faults(trace: Trace, events: Ints) -> Iterator[str]:
    """Tell of the handovers, outages and losses while a task was open."""
    row = trace.tasks.row(int(trace.task[events[0]]))
    first, last = int(events[0]), int(trace.ends[row["id"]])
    moves = trace.handovers[(trace.handovers > first) & (trace.handovers < last)]
    if own := trace.events(moves[trace.node[moves] == trace.node[first]][:4]):
        steps = [f"from {each.detail} to {each.target} at {moment(each.time_s)}" for each in own]
        yield f"{row['device']} was handed over {listed(steps, 3)}."
    if row["cut_off_s"]:
        yield f"It had no station for {quantity(row['cut_off_s'], 's')}."
    if row["cut_off_s"] or row["reason"] == "outage":
        involved = {
            *trace.file.texts("target", events[:200]),
            trace.tasks.stations[trace.node[first]]
            if row["device"] in trace.tasks.devices
            else row["device"],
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
    if row["lost_attempts"]:
        yield f"It lost {counted(row['lost_attempts'], 'attempt')} on the air."
