"""Chooses the stretch of a trace that an export shows, and what it leaves out to stay small.

With nothing given, the window is the whole run if that fits. Otherwise it surrounds one of the ten
worst misses: the worst that fits whole, or else the worst. Without a miss, it begins at the end of
the warm-up. With a task, it is the task's whole life and what fits on both sides. With times, it is
that stretch, or as much as fits if there is no end; one that holds too much is refused.
"""

from __future__ import annotations

import math
from typing import Literal, NamedTuple

import numpy as np

from edgelark.analysis.trace.cell_events import NOT_OF_A_CELL
from edgelark.analysis.trace.columns import Ints
from edgelark.analysis.trace.index import TraceIndex, time_or_end_s
from edgelark.analysis.trace.rebuild import OpenParts
from edgelark.simcore.errors import InputError

Scope = Literal["all", "nodes", "task"]  # everything; what is at the task's nodes; its own

_BAD_MISSES = 10  # the default window is around one of this many worst misses
_SHORTEST_LIFE_S = 0.01  # a task that is dropped as it arrives still gets a margin
_BEGIN_BARS = ("wait", "start", "pause", "travel", "off")


class Excerpt(NamedTuple):
    """What is kept of a window that holds too much. No list is longer than `most`."""

    events: Ints
    listed: Scope
    drawn: Scope
    nodes: Ints  # those at which the task has events
    most: int


class Window(NamedTuple):
    """The events from `first` up to `stop`, which are all those from `start_s` to `end_s`."""

    start_s: float
    end_s: float
    first: int
    stop: int
    duration_s: float
    shortened: bool = False
    task: int | None = None
    excerpt: Excerpt | None = None

    @property
    def events(self) -> Ints:
        return self.excerpt.events if self.excerpt else np.arange(self.first, self.stop)

    @property
    def drawn(self) -> Scope:
        return self.excerpt.drawn if self.excerpt else "all"

    def words(self) -> str:
        rest = f"({self.stop - self.first:,} events)"
        rest += "" if self.task is None else f" around task {self.task}"
        if (self.start_s, self.end_s) == (0, self.duration_s):
            return f"the whole run of {self.duration_s:.12g} s {rest}"
        return f"{self.start_s:.12g} s to {self.end_s:.12g} s of {self.duration_s:.12g} s {rest}"

    def written(self, path: object, *notes: str) -> str:
        advice = ", which is as much as fits; choose another part with --task, or --from and --to"
        rest = ["For the rest, give a shorter window with --from and --to."] if notes else []
        return " ".join(
            [f"Wrote {self.words()} to {path}{advice * self.shortened}.", *notes, *rest]
        )


def choose_window(
    trace: TraceIndex,
    start_s: float | None,
    end_s: float | None,
    most: int,
    task: int | None = None,
    margin: float = math.inf,
) -> Window:
    """Return the window asked for, of at most `most` events unless it is around a task.

    On each side of a task it takes what fits, up to `margin` times the task's life. If nothing
    is asked for, it is the whole run, or else a part after the warm-up, with a bad miss if any.
    """
    duration_s = trace.tasks.duration_s
    if start_s is not None and not 0 <= start_s < duration_s:
        raise InputError(
            f"--from is {start_s:g} s, outside the run. Give a time from 0 up to {duration_s:g} s."
        )
    if end_s is not None and not end_s > (start_s or 0):
        raise InputError(f"--to is {end_s:g} s. Give a time after the start, {start_s or 0:g} s.")
    if task is not None:
        return _around(trace, trace.tasks.checked(task), start_s, end_s, most, margin)
    if start_s is None and end_s is None and len(trace) > most:
        return _default(trace, most)._replace(shortened=True)
    return _from(trace, start_s or 0.0, end_s, most)


def around_event(trace: TraceIndex, event: int, most: int, share_before: float) -> Window:
    """Return `most` events with one among them. Unlike an export, it may divide an instant."""
    first = max(min(event - int(share_before * most), len(trace) - most), 0)
    stop = min(first + most, len(trace))
    start_s = float(trace.time_s[first]) if first else 0.0
    end_s = max(time_or_end_s(trace, stop), start_s + 1e-9)
    window = Window(start_s, end_s, first, stop, trace.tasks.duration_s)
    if _fits(trace, window, most):
        return window
    return window._replace(excerpt=Excerpt(window.events, "all", "all", np.empty(0, int), most))


def _between(trace: TraceIndex, start_s: float, end_s: float) -> Window:
    duration_s = trace.tasks.duration_s
    first, end_s = int(np.searchsorted(trace.time_s, start_s)), min(end_s, duration_s)
    return Window(start_s, end_s, first, trace.at_time(end_s) + 1, duration_s)


def _backlog(trace: TraceIndex, window: Window) -> int:
    return int(((trace.arrivals < window.first) & (trace.ends >= window.first)).sum())


def _fits(trace: TraceIndex, window: Window, most: int) -> bool:
    return window.stop - window.first <= most and _backlog(trace, window) <= most


def _default(trace: TraceIndex, most: int) -> Window:
    worst = trace.tasks.misses()[:_BAD_MISSES].tolist()
    if worst:
        whole = (task for task in worst if _fits(trace, _life(trace, task), most))
        return _around(trace, next(whole, worst[0]), None, None, most, math.inf)
    warmup_s = trace.tasks.warmup_s
    can_start = _fits(trace, _between(trace, warmup_s, warmup_s), most)
    return _from(trace, warmup_s if can_start else 0.0, None, most)


def _from(trace: TraceIndex, start_s: float, end_s: float | None, most: int) -> Window:
    """Without an end, the window is as long as `most` events allow."""
    window = _between(trace, start_s, math.inf if end_s is None else end_s)
    if (backlog := _backlog(trace, window)) > most:
        raise InputError(
            f"{backlog:,} tasks are open at {start_s:g} s, and at most {most:,} fit."
            " Give an earlier --from, or a --task."
        )
    if (count := window.stop - window.first) <= most:
        return window
    last_s = _round_before(start_s, float(trace.time_s[window.first + most]))
    if last_s == start_s:
        raise InputError(
            f"More than {most:,} events happen at {start_s:g} s, too many to draw."
            " Give a later --from."
        )
    if end_s is not None:
        raise InputError(
            f"That window holds {count:,} events, and at most {most:,} fit."
            f" Try --from {start_s:.12g}s --to {last_s:.12g}s."
        )
    return _between(trace, start_s, last_s)._replace(shortened=True)


def _round_before(start_s: float, too_late_s: float) -> float:
    """Return a round time between the two, close to the later, or the first if there is none."""
    if too_late_s - start_s < 2e-9:
        return start_s
    digits = 1 - math.floor(math.log10(too_late_s - start_s))
    rounded_s = round(math.floor((too_late_s - 1e-9) * 10.0**digits) / 10.0**digits, digits)
    return max(rounded_s, start_s)


def _life(trace: TraceIndex, task: int) -> Window:
    end = trace.ends[task]
    end_s = float(trace.time_s[end]) if end < len(trace) else math.inf
    return _between(trace, float(trace.time_s[trace.arrivals[task]]), end_s)


def _around(
    trace: TraceIndex,
    task: int,
    start_s: float | None,
    end_s: float | None,
    most: int,
    margin: float,
) -> Window:
    life = _life(trace, task)
    if (start_s or 0.0) > life.end_s or (end_s is not None and end_s < life.start_s):
        raise InputError(
            f"Task {task} is there from {life.start_s:.12g} s to {life.end_s:.12g} s, outside"
            " that window. Leave out --from and --to."
        )
    wide = _widened(trace, life, most, margin)
    start_s = wide.start_s if start_s is None else start_s
    end_s = wide.end_s if end_s is None else end_s
    window = _between(trace, start_s, max(end_s, start_s + 1e-9))._replace(task=task)
    if _fits(trace, window, most):
        return window
    return window._replace(excerpt=_excerpt(trace, window, task, most))


def _widened(trace: TraceIndex, life: Window, most: int, margin: float) -> Window:
    """Add what fits on both sides, but no warm-up to a task that comes after it."""
    spare = most - (life.stop - life.first)
    length_s = max(life.end_s - life.start_s, _SHORTEST_LIFE_S)
    reach_s = length_s * (margin if spare >= 0 else 0.05)
    earliest_s = trace.tasks.warmup_s if life.start_s >= trace.tasks.warmup_s else 0.0
    early_s, late_s = life.start_s - reach_s, life.end_s + reach_s
    if spare >= 0:
        before = life.first - int(np.searchsorted(trace.time_s, earliest_s))
        before = min(before, max(spare // 2, spare - (len(trace) - life.stop)))
        if (too_early := life.first - before - 1) >= 0:
            early_s = max(early_s, float(trace.time_s[too_early]))
        if (too_late := life.stop + spare - before) < len(trace):
            late_s = min(late_s, float(trace.time_s[too_late]))
    return _between(
        trace,
        earliest_s if early_s < earliest_s else abs(_round_before(-life.start_s, -early_s)),
        late_s if late_s > life.duration_s else _round_before(life.end_s, late_s),
    )


def _excerpt(trace: TraceIndex, window: Window, task: int, most: int) -> Excerpt:
    """Keep the widest scope that fits. Bars are far fewer than events, so each has its own."""
    inside, own = slice(window.first, window.stop), trace.of_task(task)
    nodes = np.unique(trace.node[own])
    own = own[(own >= window.first) & (own < window.stop)]
    if len(own) > most // 2:  # the other half is for their causes
        own = np.concatenate([own[: most // 4], own[len(own) - most // 4 :]])
    causes = [event.cause or 0 for event in trace.events(own)]
    own = np.union1d(own, np.array([cause for cause in causes if cause >= window.first], np.int64))
    near = np.isin(trace.node[inside], nodes)
    lists: dict[Scope, Ints] = {
        "all": np.arange(window.first, min(window.stop, window.first + most + 1)),
        "nodes": np.union1d(own, window.first + np.flatnonzero(near)[: most + 1]),
        "task": own,
    }
    begins, under_way = trace.is_kind(_BEGIN_BARS, inside), open_at_start(trace, window)
    begins |= trace.cell_uses[inside] != NOT_OF_A_CELL
    bars: dict[Scope, int] = {
        "all": begins.sum() + len(under_way),
        "nodes": (begins & near).sum() + np.isin(trace.node[under_way], nodes).sum(),
        "task": 0,
    }
    listed = next(scope for scope, events in lists.items() if len(events) <= most)
    drawn = next(scope for scope, count in bars.items() if count <= most)
    return Excerpt(lists[listed], listed, drawn, nodes, most)


def open_at_start(trace: TraceIndex, window: Window) -> Ints:
    """Return the latest event of each part that is under way as the window begins."""
    return np.sort(OpenParts(trace, max(window.first - 1, 0)).last)
