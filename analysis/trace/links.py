"""What a task lost on its links: ends out of range or off, the way down, and the signal's time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from edgelark.analysis.formatting import quantity, seconds
from edgelark.analysis.trace.cell_events import NOT_OF_A_CELL
from edgelark.analysis.trace.columns import Ints
from edgelark.analysis.trace.index import TraceIndex, time_or_end_s
from edgelark.analysis.trace.rebuild import RUNNING, OpenParts, lapses
from edgelark.analysis.trace.text import OWN_WAIT, listed
from edgelark.simcore.arrays import Floats

OUT_OF_RANGE = "out of range"
MOVES = (*RUNNING, "wait", "aside", "travel", "finish")  # each ends what its part did before
_NOT_THE_RADIO = ("", OUT_OF_RANGE, "outage", "off", "handover", "slot", "slot end")
_MOST_LINKS = 3


def spells(trace: TraceIndex, start: int, stop: int) -> tuple[Ints, Floats]:
    """Return the events of parts that are in force from `start` to `stop`, and when each lapses."""
    during = slice(start + 1, stop + 1)
    moves = np.flatnonzero(trace.is_kind(MOVES, during)) + during.start
    events = np.concatenate([np.sort(OpenParts(trace, start).of_kind(*RUNNING)), moves])
    recalls = np.flatnonzero(trace.is_kind(["recall"], during)) + during.start
    return events, lapses_s(trace, events, recalls)


def lapses_s(trace: TraceIndex, events: Ints, recalls: Ints) -> Floats:
    """Return when each of some moves is ended: by its part's next, a recall, or its task's end."""
    ends = lapses(trace, events, recalls)
    ends_s = trace.time_s[np.minimum(ends, len(trace) - 1)]
    return np.where(ends < len(trace), ends_s, trace.tasks.duration_s)


def _until_next(trace: TraceIndex, events: Ints, kinds: tuple[str, ...]) -> dict[int, int]:
    """Return for each of one task's events of some kinds the event that ended it."""
    found, latest = {}, dict[int, int]()
    for event in events[trace.is_kind((*MOVES, "drop", "recall"), events)].tolist():
        part = int(trace.part[event])
        for ended in [part] if part >= 0 else list(latest):
            if ended in latest:
                found[latest.pop(ended)] = event
        if trace.kind[event] in [trace.kinds[kind] for kind in kinds]:
            latest[part] = event
    return dict(sorted((found | dict.fromkeys(latest.values(), len(trace))).items()))


def _outside_cells(trace: TraceIndex, ends: dict[int, int]) -> dict[int, int]:
    """Leave out the slots and waits of a 5G cell, which have lines of their own."""
    return {event: end for event, end in ends.items() if trace.cell_uses[event] == NOT_OF_A_CELL}


def _described(trace: TraceIndex, events: Ints) -> Iterator[tuple[int, str, str, str]]:
    """Yield events with their node, the link's other end, and their reason."""
    texts = (trace.file.texts(name, events) for name in ("node", "target", "detail"))
    for event, node, peer, detail in zip(events.tolist(), *texts, strict=True):
        yield event, node or "", peer or "", (detail or "").partition(":")[0]


def range_lines(trace: TraceIndex, events: Ints) -> Iterator[str]:
    """Name who was out of range while the task, or one ahead of it in a queue, was to be sent."""
    if not trace.tasks.row(int(trace.task[events[0]]))["cut_off_s"]:
        return
    ends = _until_next(trace, events, ("pause", "aside", "travel"))
    paused_s: dict[tuple[str, str], float] = defaultdict(float)
    for event, node, peer, reason in _described(trace, np.array(list(ends), dtype=int)):
        if reason == OUT_OF_RANGE:
            paused_s[peer, node] += time_or_end_s(trace, ends[event]) - trace.time_s[event]
    for (peer, node), time_s in _longest(paused_s):
        yield f"Its transfer paused for {seconds(time_s)} while {peer} was out of range of {node}."
    for (peer, node), time_s in _longest(_blocked_s(trace, events)):
        yield (
            f"For {seconds(time_s)} it was behind a transfer that kept its link while {peer} was "
            f"out of range of {node}."
        )


def _blocked_s(trace: TraceIndex, events: Ints) -> dict[tuple[str, str], float]:
    found: dict[tuple[str, str], float] = defaultdict(float)
    for wait, end in _until_next(trace, events, ("wait",)).items():
        if trace.queue[wait] != trace.resources["uplink"]:
            continue
        others, until_s = spells(trace, wait, min(end, len(trace) - 1))
        here = trace.is_kind(["pause"], others) & (trace.node[others] == trace.node[wait])
        stops_s = np.fmin(until_s[here], time_or_end_s(trace, end))
        counted_s = trace.time_s[wait]  # so that pauses side by side count once
        paused = zip(_described(trace, others[here]), stops_s, strict=True)
        for (event, node, peer, reason), stop_s in paused:
            if reason == OUT_OF_RANGE and stop_s > counted_s:
                found[peer, node] += stop_s - max(counted_s, trace.time_s[event])
                counted_s = stop_s
    return found


def _longest(times_s: dict[tuple[str, str], float]) -> list[tuple[tuple[str, str], float]]:
    lasting = [(link, round(time_s, 9)) for link, time_s in times_s.items() if time_s > 1e-9]
    return sorted(lasting, key=lambda each: -each[1])[:_MOST_LINKS]


def own_wait_lines(trace: TraceIndex, events: Ints) -> Iterator[str]:
    """Tell of the waits for which a medium or a processor gave a reason in words."""
    ends = _outside_cells(trace, _until_next(trace, events, ("pause", "travel")))
    waited_s: dict[tuple[str, str], float] = defaultdict(float)
    for event, node, peer, reason in _described(trace, np.array(list(ends), dtype=int)):
        if reason.startswith(OWN_WAIT):
            lasted_s = time_or_end_s(trace, ends[event]) - trace.time_s[event]
            waited_s[reason, peer or node] += lasted_s
    for (reason, node), time_s in _longest(waited_s):
        yield f"It waited {seconds(time_s)} {reason} at {node}."


def way_lines(trace: TraceIndex, events: Ints) -> Iterator[str]:
    """Tell at what rate bits came down from stations, and how long signals were on their way."""
    ends = _outside_cells(trace, _until_next(trace, events, ("travel",)))
    travels = np.array([e for e in ends if trace.resource[e] != trace.resources["backhaul"]], int)
    signals: dict[tuple[str, str], float] = defaultdict(float)
    downloads = defaultdict(list)
    rates = trace.file.numbers("rate", travels)
    for (event, node, peer, reason), rate in zip(_described(trace, travels), rates, strict=True):
        lasted_s = round(time_or_end_s(trace, ends[event]) - trace.time_s[event], 9)
        if reason == "propagation":
            signals[node, peer] += lasted_s
        elif reason.startswith(OWN_WAIT):
            continue
        elif lasted_s and (np.isfinite(rate) or reason not in _NOT_THE_RADIO):
            downloads[peer].append((np.nan_to_num(rate), lasted_s))
    for station, spans in list(downloads.items())[:_MOST_LINKS]:
        rates_bps, lengths_s = np.transpose(spans)
        if waited_s := lengths_s[rates_bps == 0].sum():
            yield f"It had no rate on the downlink of {station} for {seconds(waited_s)}."
        if (moving := rates_bps > 0).any():
            mean = quantity(np.average(rates_bps[moving], weights=lengths_s[moving]), "bit/s")
            varies = " on average" if np.ptp(rates_bps[moving]) else ""
            yield f"It came down from {station} at {mean}{varies}."
    if told := [f"{seconds(time_s)} from {a} to {b}" for (a, b), time_s in signals.items()]:
        yield f"Its signal took {listed(told, 4)}."
