"""A trace in Chrome's Trace Event Format, which Perfetto opens.

A node is a process. A resource has as many threads as it needs, because slices on one thread
must not overlap. Times are in microseconds.
"""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from edgelark.analysis.trace import slices
from edgelark.analysis.trace.slices import Lane, Slice
from edgelark.analysis.trace.store import Trace
from edgelark.analysis.trace.windows import Window, choose_window
from edgelark.simcore.storage.folder import note_derived, replaced
from edgelark.simcore.storage.ownership import require_own

MOST_EVENTS = 1_000_000
_TASK_MARGIN = 0.5  # Perfetto opens on the whole file, so a task should fill much of it
_OPENING = '{"displayTimeUnit":"ms","traceEvents":['
Record = dict[str, Any]


def write_perfetto(
    trace: Trace,
    path: Path | str,
    start_s: float | None = None,
    end_s: float | None = None,
    task: int | None = None,
) -> str:
    """Write a JSON file for Perfetto, and return a sentence on what it holds.

    Args:
        path: The file to write.
        start_s: Where the window begins.
        end_s: Where it ends. Without either, it is the whole run if that fits.
        task: The number of the task for the top track.
    """
    require_own(Path(path), re.escape(_OPENING + '\n{"ph":'))
    window = choose_window(trace, start_s, end_s, MOST_EVENTS, task, _TASK_MARGIN)
    export = _Export(trace, window)
    _write(Path(path), export.records(), slices.run_name(trace))
    note_derived(trace.result.folder, path)
    notes = export.picture.notes
    if window.excerpt and window.excerpt.listed != "all":
        notes = [*notes, "The agent's records are left out."]
    return window.written(path, *notes)


def _write(path: Path, records: Iterable[Record], run_name: str) -> None:
    encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode
    with replaced(path) as draft, draft.open("w", encoding="utf-8") as file:
        file.write(_OPENING)
        file.writelines(f"{',' if n else ''}\n{encode(r)}" for n, r in enumerate(records))
        file.write(f'\n],"otherData":{encode({"run": run_name})}}}\n')


def _us(time_s: float) -> float:
    return round(time_s * 1e6, 3)


def _in_cell(bar: Slice) -> str:
    return f"waits {bar.note}" if bar.note and bar.state in ("paused", "waiting") else bar.note


def _cut(bar: Slice) -> Record:
    ends = ["start"] * bar.cut_start + ["end"] * bar.cut_end
    return {"cut": " and ".join(ends)} if ends else {}


class _Export:
    def __init__(self, trace: Trace, window: Window) -> None:
        self.trace, self.window = trace, window
        self.picture = slices.picture(trace, window)
        self.bars = self.picture.slices
        self.chosen = f"task {window.task}"  # the name of its process
        on_top = [] if window.task is None else [self.chosen]
        nodes = [*on_top, "agent", *slices.in_order(trace, trace.nodes)]
        self.pids = {node: pid for pid, node in enumerate(dict.fromkeys(nodes), 1)}
        self.tids: dict[tuple[str, str], int] = {}
        self.arrow_ids = count(1)

    def records(self) -> Iterator[Record]:
        yield from self._work()
        yield from self._chosen_task()
        yield from self._misses()
        yield from self._queue_lengths()
        yield from self._supplies()
        yield from self._recorded()
        yield from self._names()

    def _thread(self, node: str, name: str) -> Record:
        # Perfetto takes a thread whose id is a process's for that process's main thread.
        tid = self.tids.setdefault((node, name), len(self.pids) + len(self.tids) + 1)
        return {"pid": self.pids[node], "tid": tid}

    def _span(self, name: str, category: str, start_s: float, end_s: float) -> Record:
        start_us = _us(start_s)
        length_us = round(_us(end_s) - start_us, 3)
        return {"ph": "X", "name": name, "cat": category, "ts": start_us, "dur": length_us}

    def _counter(self, node: str, name: str, unit: str, time_s: float, value: float) -> Record:
        pid = self.pids[node]
        return {"ph": "C", "name": name, "pid": pid, "ts": _us(time_s), "args": {unit: value}}

    def _track(self, bar: Slice, row: int) -> Record:
        (node, resource), band = bar.lane, slices.band(bar)
        name = resource if band == "served" else f"{resource} {band}"
        return self._thread(node, f"{name} {row + 1}" if row else name)

    def _work(self) -> Iterator[Record]:
        """Yield the slices, with an arrow from each to the next of its part, and on each edge."""
        outcomes = slices.outcomes(self.trace, (bar.task for bar in self.bars))
        previous: dict[tuple[int, int], Record] = {}
        first: dict[tuple[int, int], Record] = {}
        rows, names = slices.stack(self.bars), slices.bar_names(self.trace, self.bars)
        for bar, row, named in zip(self.bars, rows, names, strict=True):
            start_s, end_s, task, part, state = bar[:5]
            track = self._track(bar, row)
            which = f" {named}" if named else f".{part}" if part else ""
            doing = _in_cell(bar) or "paused" * (state == "paused")
            name = f"task {task}{which} {doing}".rstrip()
            args = {"task": task, "part": part, "outcome": outcomes[task], **_cut(bar)}
            yield {**self._span(name, state, start_s, end_s), **track, "args": args}
            # An arrow binds to the slice around its time, and an edge may belong to two.
            anchor = {"ts": _us((start_s + end_s) / 2), **track}
            if before := previous.get((task, part)):
                if not bar.note or before["tid"] != track["tid"]:  # or every slot would have one
                    yield from self._arrow("task", before, anchor)
            elif self.trace.tasks.graphs.shape(task):
                first[task, part] = anchor
            previous[task, part] = anchor
        for task, pairs in self.picture.arrows.items():
            for source, target in pairs:
                yield from self._arrow("edge", previous[task, source], first[task, target])

    def _chosen_task(self) -> Iterator[Record]:
        """Yield the task's slices once more, side by side, since a file cannot select them."""
        own = [bar for bar in self.bars if bar.task == self.window.task]
        if (task := self.window.task) is not None:
            tasks, window = self.trace.tasks, self.window
            start_s = max(float(tasks.arrival_s[task]), window.start_s)
            life = self._span(
                self.chosen, "chosen", start_s, np.fmin(tasks.end_s[task], window.end_s)
            )
            yield life | self._thread(self.chosen, "life") | {"args": {"why": self.trace.why(task)}}
        rows = slices.stack(bar._replace(lane=("", ""), state="") for bar in own)
        for bar, row in zip(own, rows, strict=True):
            name = f"{_in_cell(bar) or bar.state}: {' '.join(bar.lane)}"
            span = self._span(name, "chosen", bar.start_s, bar.end_s)
            yield span | self._thread(self.chosen, f"steps {row + 1}") | {"args": _cut(bar)}

    def _arrow(self, name: str, start: Record, end: Record) -> Iterator[Record]:
        arrow = {"name": name, "cat": name, "id": next(self.arrow_ids)}
        yield {"ph": "s", **arrow, **start}
        yield {"ph": "f", "bp": "e", **arrow, **end}

    def _misses(self) -> Iterator[Record]:
        trace, names = self.trace, list(self.trace.nodes)
        inside = (trace.ends >= self.window.first) & (trace.ends < self.window.stop)
        if self.window.drawn != "all":
            inside &= np.isin(np.arange(len(inside)), [bar.task for bar in self.bars])
        missed = np.flatnonzero(inside & trace.tasks.has("late", "dropped")).tolist()
        for task, outcome in slices.outcomes(trace, missed).items():
            event = trace.ends[task]
            mark = {"ph": "i", "s": "t", "name": f"task {task} {outcome}", "cat": "miss"}
            track = self._thread(names[trace.node[event]], "misses")
            yield {**mark, **track, "ts": _us(float(trace.time_s[event]))}

    def _queue_lengths(self) -> Iterator[Record]:
        changes: dict[Lane, Counter[float]] = defaultdict(Counter)
        for bar in self.bars:
            if bar.state == "waiting" and self.window.drawn != "task":
                changes[bar.lane][bar.start_s] += 1
                changes[bar.lane][bar.end_s] -= bar.end_s < self.window.end_s
        for (node, resource), steps in changes.items():
            length = 0
            for time_s in sorted({self.window.start_s, *steps}):
                length += steps[time_s]
                yield self._counter(node, resource, "waiting", time_s, length)

    def _supplies(self) -> Iterator[Record]:
        for node, curve in self.picture.batteries.items():
            yield from (self._counter(node, "battery", "J", *corner) for corner in curve)
        for node, spans in self.picture.off.items():
            for span in spans:
                yield self._span("off", "supply", *span) | self._thread(node, "supply")
        for node, spans in self.picture.down.items():
            for span in spans:
                yield self._span("down", "outage", *span) | self._thread(node, "outage")

    def _recorded(self) -> Iterator[Record]:
        if self.window.excerpt and self.window.excerpt.listed != "all":
            return
        trace, events = self.trace, self.window.events
        events = events[trace.is_kind(("record",), events)]
        names, values = trace.file.texts("detail", events), trace.file.numbers("value", events)
        for name, time_s, value in zip(names, trace.time_s[events], values, strict=True):
            if np.isfinite(value):
                yield self._counter("agent", name or "", "value", float(time_s), float(value))

    def _names(self) -> Iterator[Record]:
        for node, pid in self.pids.items():
            yield {"ph": "M", "name": "process_name", "pid": pid, "args": {"name": node}}
            yield {"ph": "M", "name": "process_sort_index", "pid": pid, "args": {"sort_index": pid}}
        for (node, name), tid in self.tids.items():
            pid = self.pids[node]
            yield {"ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": {"name": name}}
