"""What held a task up: the tasks that it waited behind, and what slowed it once it was served."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from edgelark.analysis.formatting import counted, quantity, seconds
from edgelark.analysis.trace.cell import cell_lines
from edgelark.analysis.trace.cell_events import NOT_OF_A_CELL
from edgelark.analysis.trace.columns import Ints
from edgelark.analysis.trace.fetches import fetch_lines
from edgelark.analysis.trace.homes import home_lines
from edgelark.analysis.trace.index import TraceIndex, time_or_end_s
from edgelark.analysis.trace.links import (
    OUT_OF_RANGE,
    own_wait_lines,
    range_lines,
    spells,
    way_lines,
)
from edgelark.analysis.trace.mishaps import empty_battery, faults, time_off_s
from edgelark.analysis.trace.rebuild import RUNNING, SERVED
from edgelark.analysis.trace.text import OWN_WAIT, listed
from edgelark.simcore.storage.events import Event
from edgelark.simcore.vocabulary import FOR_MEMORY, IN_BATCH

_MOST_STEPS = 6
_MOST_STAYS = 40  # looked into, of a graph's thousands
_TOLD_ELSEWHERE: tuple[str, ...] = (
    "",
    "off",
    "handover",
    "outage",
    "retry",
    "shared",
    "backoff",
    "no signal",
)
_TOLD_ELSEWHERE += (OUT_OF_RANGE,)
_DEEP_FADE = 0.8  # of the best rate that the transfer had


class Step:
    """One part's stay at one queue: its events, and how long each lasted."""

    def __init__(self, trace: TraceIndex, events: Ints, end: int) -> None:
        self.trace = trace
        self.events = events
        self.end = min(end, len(trace) - 1)
        self.times_s = times_s = np.append(trace.time_s[events], time_or_end_s(trace, end))
        # Time off is told apart, and is no wait for a server.
        off_s = time_off_s(trace, int(trace.node[events[0]]), times_s)
        self.lasted_s = np.round(np.diff(times_s - off_s), 9)
        self.last: Event = trace[int(events[-1])]
        self.reasons = [
            (text or "").partition(":")[0] for text in trace.file.texts("detail", events)
        ]
        self.is_sending = trace.queue[events[0]] == trace.resources["uplink"]
        is_direct = self.is_sending and self.last.target in trace.tasks.devices
        self.where = f"the {'transmitter' if is_direct else self.last.resource} of {self.last.node}"
        is_owners = trace.node[events[0]] == trace.tasks.device[trace.task[events[0]]]
        self.sender = "It sent" if is_owners else f"{self.last.node} sent it"

    def time_s(self, kind: str, *reasons: str) -> tuple[float, Ints]:
        """Return the time spent after events of a kind, and those events."""
        kinds = ("pause", "aside") if kind == "pause" else (kind,)
        picked = self.trace.is_kind(kinds, self.events) & (self.lasted_s > 0)
        if reasons:
            picked &= np.isin(self.reasons, reasons)
        return float(self.lasted_s[picked].sum()), np.flatnonzero(picked)

    def by_station(self, rows: Ints) -> dict[str | None, Ints]:
        """Sort some of an upload's events by station, since a handover changes it."""
        stations = self.trace.file.texts("target", self.events[rows])
        return {name: rows[[each == name for each in stations]] for name in dict.fromkeys(stations)}

    def others(self, rows: Ints, kinds: Sequence[str], station: str | None = None) -> list[str]:
        """Return the tasks served here, or sent to a station, while some events lasted.

        The other parts of its own graph come last, by name.
        """
        trace, start = self.trace, int(self.events[rows[0]])
        stop = int(self.events[rows[-1] + 1]) if rows[-1] + 1 < len(self.events) else self.end
        events, until_s = spells(trace, start, stop)
        picked = trace.is_kind(kinds, events) & (trace.queue[events] == trace.queue[start])
        if station is None:
            picked &= trace.node[events] == trace.node[start]
        # The time that the rows cover up to a moment grows over a spell only if they overlap it.
        lengths_s = np.zeros(len(self.events))
        lengths_s[rows] = np.diff(self.times_s)[rows]
        covered_s = np.append(0.0, np.cumsum(lengths_s))
        before_s, after_s = np.interp([trace.time_s[events], until_s], self.times_s, covered_s)
        events = events[picked & (after_s - before_s > 1e-10)]
        if station is not None:
            events = events[[name == station for name in trace.file.texts("target", events)]]
        task = self.last.task
        found = [
            str(other) for other in dict.fromkeys(trace.task[events].tolist()) if other != task
        ]
        own = dict.fromkeys(trace.part[events[trace.task[events] == task]].tolist())
        names = (trace.tasks.graphs.part_name(task, part) for part in own if part != self.last.part)
        return found + [f"its own {name}" for name in names if name]


def delay_lines(
    trace: TraceIndex, events: Ints, parts: Collection[int] | None = None
) -> Iterator[str]:
    """Tell of a task's longest steps: of all its parts, or only of `parts`."""
    own = events if parts is None else events[np.isin(trace.part[events], [-1, *parts])]
    stays = sorted(_stays(trace, own), key=lambda stay: -_length_s(trace, *stay))[:_MOST_STAYS]
    steps = [Step(trace, *stay) for stay in stays]
    if parts is not None:  # a chain has many steps, and those that only computed tell nothing
        steps = [step for step in steps if step.last.resource != "cpu" or len(step.events) > 1]
    steps = sorted(steps, key=lambda step: -step.lasted_s.sum())[:_MOST_STEPS]
    for step in sorted(steps, key=lambda step: step.events[0]):
        name = trace.tasks.graphs.part_name(step.last.task, step.last.part)
        for line in (*_waits(step), *_slowdowns(step)):
            yield f"{name}: {line}" if name else line
    yield from cell_lines(trace, events, parts)
    yield from own_wait_lines(trace, events)
    yield from way_lines(trace, events)
    yield from range_lines(trace, events)
    yield from home_lines(trace, events)
    yield from fetch_lines(trace, events)
    yield from empty_battery(trace, events)
    yield from faults(trace, events)


def _length_s(trace: TraceIndex, events: Ints, end: int) -> float:
    return time_or_end_s(trace, end) - float(trace.time_s[events[0]])


def _stays(trace: TraceIndex, events: Ints) -> Iterator[tuple[Ints, int]]:
    """Yield the events of each stay at a queue, and the event that ended it."""
    kinds, open_steps = list(trace.kinds), defaultdict(list)
    for event, code, part in zip(
        events.tolist(), trace.kind[events].tolist(), trace.part[events].tolist(), strict=True
    ):
        if kinds[code] in (*RUNNING, "wait", "aside"):
            open_steps[part].append(event)
        elif kinds[code] in ("finish", "drop", "recall"):
            for ended in [part] if part >= 0 else list(open_steps):
                if ended in open_steps:
                    yield np.array(open_steps.pop(ended)), event
    yield from ((np.array(rest), len(trace)) for rest in open_steps.values())


def _behind(tasks: list[str]) -> str:
    if tasks and not tasks[0].isdecimal():
        return f" behind {listed(tasks, 4)}"
    return f" behind {'task' if len(tasks) == 1 else 'tasks'} {listed(tasks)}" if tasks else ""


def _waits(step: Step) -> Iterator[str]:
    own_reasons = [word for word in dict.fromkeys(step.reasons) if word.startswith(OWN_WAIT)]
    for reason in own_reasons:
        waited_s, rows = step.time_s("wait", reason)
        if waited_s:
            holders = step.others(rows, RUNNING) if reason == FOR_MEMORY else []
            yield f"It waited {seconds(waited_s)} {reason} at {step.where}{_behind(holders)}."
    waited_s, rows = step.time_s("wait", "", "slot")
    if waited_s:
        behind = _behind(step.others(rows, RUNNING))
        started = step.trace.is_kind(["start"], step.events[: rows[-1]]).any()
        verb = "was preempted and waited" if started else "waited"
        what = "a slot to begin at " if "slot" in step.reasons and not behind else ""
        if step.last.resource == "backhaul" and not (behind or what):  # these have no events there
            behind = " behind a service or a state"
        yield f"It {verb} {seconds(waited_s)} for {what}{step.where}{behind}."
    if waited_s := step.time_s("pause", "slot")[0]:
        yield f"It waited {seconds(waited_s)} for a slot to begin at {step.where}."
    if held_s := step.time_s("pause", "slot end")[0]:
        yield f"Once done, it held {step.where} for {seconds(held_s)} to the end of the slot."
    waited_s, paused = step.time_s("pause", "subcarriers", "turn", "scheduler")
    if waited_s and step.last.resource == "cpu":
        behind = _behind(step.others(paused, SERVED))
        yield f"The agent gave it no clock on {step.where} for {seconds(waited_s)}{behind}."
        return
    for station, rows in step.by_station(paused).items():
        waited = seconds(step.lasted_s[rows].sum())
        behind = _behind(step.others(rows, SERVED, station))
        yield f"It waited {waited} for the radio of {station}{behind}."
    for peer, rows in step.by_station(step.time_s("pause", "off")[1]).items():
        yield f"It waited {seconds(step.lasted_s[rows].sum())} for {peer}, which was off."
    if waited_s := step.time_s("pause", "no signal")[0]:
        yield f"Its signal was too weak for any rate for {seconds(waited_s)}."
    if waited_s := step.time_s("pause", "backoff")[0]:
        yield f"It backed off for {seconds(waited_s)}."
    if waited_s := step.time_s("pause", "zero power", "")[0]:
        yield f"The agent kept {step.where} stopped for {seconds(waited_s)}."


def _slowdowns(step: Step) -> Iterator[str]:
    served = step.trace.is_kind(SERVED, step.events) & (step.lasted_s > 0)
    served &= step.trace.cell_uses[step.events] == NOT_OF_A_CELL  # whose rate is that of a slot
    if not served.any():
        return
    rates = step.trace.file.numbers("rate", step.events[served])
    unit = "Hz" if step.last.resource == "cpu" else "bit/s"
    low, high = quantity(rates.min(), unit), quantity(rates.max(), unit)
    mean = quantity(np.average(rates, weights=step.lasted_s[served]), unit)
    stations = step.by_station(np.flatnonzero(served))  # one, None, for all but an upload
    sharers = {
        station: others
        for station, rows in stations.items()
        if "shared" in step.reasons and (others := step.others(rows, SERVED, station))
    }
    if any(word.startswith(IN_BATCH) for word in step.reasons):
        took = seconds(step.lasted_s[served].sum())
        size = next(word for word in step.reasons if word.startswith(IN_BATCH))
        yield f"It ran for {took} on {step.where}, in a {size}."
        return
    if "noma" in step.reasons:
        for station, rows in stations.items():
            if others := step.others(rows, SERVED, station):
                yield (
                    f"It shared subcarriers of {station} by NOMA. "
                    f"On the air there with it: {counted(len(others), 'task')} ({listed(others)})."
                )
    if sharers:
        for station, others in sharers.items():
            rows = stations[station]
            what, at = step.where, ""
            if station is not None:
                own = np.isin(np.flatnonzero(served), rows)
                got = quantity(np.average(rates[own], weights=step.lasted_s[rows]), unit)
                what, at = f"the link of {station}", f", and got {got} on average"
            yield f"It shared {what} with {counted(len(others), 'task')} ({listed(others)}){at}."
    causes = [
        word
        for word in dict.fromkeys(step.reasons[1:])
        if word not in _TOLD_ELSEWHERE and not word.startswith(("slot", OWN_WAIT))
    ]
    if sharers and not {"fading", "interference"} & set(causes):
        return  # the sharing explains its rate
    if rates.min() < _DEEP_FADE * rates.max():
        cause = f" ({', '.join(causes)})" if causes else ""
        yield f"Its rate on {step.where} went between {low} and {high}{cause}, {mean} on average."
    elif step.last.resource == "cpu" and "scheduler" in step.reasons:
        yield f"The agent gave it {mean} of {step.where}."
    elif step.is_sending:
        yield f"{step.sender} to {' and then '.join(map(str, stations))} at {mean}."
