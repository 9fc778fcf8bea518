"""A stretch of a trace as bars and curves, which the timeline and the Perfetto export draw."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from edgelark.analysis.trace.cell_events import NOT_OF_A_CELL, transmission
from edgelark.analysis.trace.columns import Ints
from edgelark.analysis.trace.index import TraceIndex, latest
from edgelark.analysis.trace.rebuild import last_of_each_node
from edgelark.analysis.trace.text import OWN_WAIT, listed
from edgelark.analysis.trace.windows import Window, open_at_start
from edgelark.simcore.storage.events import Event
from edgelark.simcore.vocabulary import IN_BATCH

Lane = tuple[str, str]  # a node and one of its resources
Point = tuple[float, float]

_STATES = {
    "wait": "waiting",
    "aside": "waiting",
    "start": "served",
    "rate": "served",
    "pause": "paused",
    "travel": "travelling",
}
_ENDS_ALL_PARTS = ("drop", "recall")


class Slice(NamedTuple):
    """A part of a task in one state at one resource, cut to the window."""

    start_s: float
    end_s: float
    task: int
    part: int
    state: str
    lane: Lane
    cut_start: bool = False  # it began before the window
    cut_end: bool = True  # it had not ended by the window's end
    note: str = ""  # what it waits for, its batch, or what its slot in a 5G cell carries


class Picture(NamedTuple):
    """All that is drawn of a window, with sentences on what is left out."""

    slices: list[Slice]
    arrows: dict[int, list[tuple[int, int]]]
    batteries: dict[str, list[Point]]
    off: dict[str, list[Point]]  # by device
    down: dict[str, list[Point]]  # by station
    notes: list[str]


def picture(trace: TraceIndex, window: Window) -> Picture:
    bars, curves = _slices(trace, window), _battery_curves(trace, window)
    off, down = (
        _outages(trace, window, trace.switches, "off"),
        _outages(trace, window, trace.outages, "down"),
    )
    notes = []
    if excerpt := window.excerpt:
        names, most = list(trace.nodes), excerpt.most
        nodes = in_order(trace, (names[code] for code in excerpt.nodes))
        if excerpt.drawn != "all":
            at_nodes = f"the work at {listed(nodes)}"
            notes.append(f"Only {at_nodes if excerpt.drawn == 'nodes' else 'that task'} is drawn.")
            bars = [bar for bar in bars if bar.lane[0] in nodes]
            curves = {node: curves[node] for node in nodes if node in curves}
            off = {node: off[node] for node in nodes if node in off}
        if len(bars) > most:
            bars = _joined(bars)
            notes.append("Pauses are drawn as service.")
        if len(bars) > most:
            notes.append(f"Only the longest {most:,} of {len(bars):,} bars are drawn.")
            bars = sorted(heapq.nlargest(most, bars, key=_length_s))
        if sum(map(len, curves.values())) > most:
            curves = {node: _coarse(curve, most // len(curves)) for node, curve in curves.items()}
            notes.append("Battery levels are coarse.")
        if (count := sum(map(len, (off | down).values()))) > most:
            off, down = _longest(off, most // 2), _longest(down, most // 2)
            notes.append(f"Only the longest of {count:,} outages are drawn.")
    whole = [bar for bar in bars if window.drawn == "all" or bar.task == window.task]
    return Picture(bars, _arrows(trace, whole), curves, off, down, notes)


def _length_s(span: Slice | Point) -> float:
    return span[1] - span[0]


def _joined(bars: list[Slice]) -> list[Slice]:
    """Make one slice of each stretch in which a part is served and paused by turns."""
    found: list[Slice] = []
    for bar in sorted(bars, key=lambda bar: (bar.task, bar.part)):
        bar = bar._replace(state=band(bar), note="")
        if found and found[-1][1:6] == (bar.start_s, *bar[2:6]):
            found[-1] = found[-1]._replace(end_s=bar.end_s, cut_end=bar.cut_end)
        else:
            found.append(bar)
    return sorted(found)


def _coarse(curve: list[Point], most: int) -> list[Point]:
    """Keep the ends, and the lowest and highest corner of each of a few stretches."""
    stretches = max(most // 2 - 1, 1)
    step, kept = -(-len(curve) // stretches), {curve[0], curve[-1]}
    for start in range(0, len(curve), step):
        by_level = sorted(curve[start : start + step], key=lambda corner: corner[1])
        kept |= {by_level[0], by_level[-1]}
    return sorted(kept)


def _longest(spans: dict[str, list[Point]], most: int) -> dict[str, list[Point]]:
    each = max(most // max(len(spans), 1), 1)
    return {node: sorted(heapq.nlargest(each, own, key=_length_s)) for node, own in spans.items()}


def _moves(trace: TraceIndex, window: Window) -> Iterator[tuple[float, str, int, int, Lane, str]]:
    """Yield the events that move parts, led by the latest of each part open at the start."""
    events = np.concatenate([open_at_start(trace, window), np.arange(window.first, window.stop)])
    events = events[trace.is_kind((*_STATES, "finish", *_ENDS_ALL_PARTS), events)]
    if window.drawn == "task":
        events = events[trace.task[events] == window.task]
    elif window.excerpt and window.drawn == "nodes":  # by task, as a drop elsewhere ends a slice
        visitors = trace.task[events[np.isin(trace.node[events], window.excerpt.nodes)]]
        events = events[np.isin(trace.task[events], visitors)]
    kinds, nodes, resources = list(trace.kinds), list(trace.nodes), list(trace.resources)
    columns = trace.time_s, trace.kind, trace.task, trace.part, trace.node, trace.queue
    rows = zip(*(column[events].tolist() for column in columns), strict=True)
    in_cells = events[trace.cell_uses[events] != NOT_OF_A_CELL]
    reasons = trace.reasons.of(in_cells) if len(in_cells) else []
    notes = dict(zip(in_cells.tolist(), reasons, strict=True))
    at_cpus = events[trace.queue[events] == trace.resources["cpu"]]
    for event, detail in zip(at_cpus.tolist(), trace.file.texts("detail", at_cpus), strict=True):
        if detail and detail.startswith((OWN_WAIT, IN_BATCH)):
            notes[event] = detail
    for event, (time_s, kind, task, part, node, resource) in zip(
        events.tolist(), rows, strict=True
    ):
        lane = nodes[node], resources[resource]
        yield time_s, kinds[kind], task, part, lane, notes.get(event, "")


def _state_in_cell(note: str) -> str:
    if block := transmission(note):
        return "served" if block.is_decoded else "failed"
    return "paused"


def _slices(trace: TraceIndex, window: Window) -> list[Slice]:
    """Return the slices that take any time, by start.

    A change of rate does not end one, but each slot of a 5G cell has its own.
    """
    found: list[Slice] = []
    current: dict[int, dict[int, Slice]] = defaultdict(dict)
    for time_s, kind, task, part, lane, note in _moves(trace, window):
        is_in_cell = note and lane[1] != "cpu"
        parts, state = current[task], _state_in_cell(note) if is_in_cell else _STATES.get(kind)
        last = parts.get(part)
        if last and (last.state, last.lane, last.note) == (state, lane, note):
            continue
        is_earlier, time_s = time_s < window.start_s, max(time_s, window.start_s)
        for each in list(parts) if kind in _ENDS_ALL_PARTS else [part]:
            if each in parts:
                found.append(parts.pop(each)._replace(end_s=time_s, cut_end=False))
        if state:
            parts[part] = Slice(
                time_s, window.end_s, task, part, state, lane, is_earlier, note=note
            )
    found += [bar for parts in current.values() for bar in parts.values()]
    return sorted(bar for bar in found if bar.end_s > bar.start_s)


def _arrows(trace: TraceIndex, bars: list[Slice]) -> dict[int, list[tuple[int, int]]]:
    """Return for each graph the parts that pass data to each other, from slices given by start."""
    ends_s: dict[int, dict[int, float]] = defaultdict(dict)
    for bar in bars if trace.tasks.graphs else ():
        ends_s[bar.task][bar.part] = bar.end_s
    shapes = ((task, trace.tasks.graphs.shape(task)) for task in ends_s)
    return {task: list(shape.arrows(ends_s[task])) for task, shape in shapes if shape}


def bar_names(trace: TraceIndex, bars: list[Slice]) -> list[str | None]:
    """Return the name of each slice's part of a graph, or of the variant that its task then was."""
    events = trace.of_kind("variant")
    events = events[np.isin(trace.task[events], [bar.task for bar in bars])]
    chosen: dict[int | None, list[Event]] = defaultdict(list)
    for event in trace.events(events):
        chosen[event.task].append(event)

    def name(bar: Slice) -> str | None:
        earlier = [each.detail for each in chosen.get(bar.task, ()) if each.time_s < bar.end_s]
        if not earlier:
            return trace.tasks.graphs.part_name(bar.task, bar.part)
        return f"{earlier[-1]}, part {bar.part}" if bar.part else earlier[-1]

    return [name(bar) for bar in bars]


def band(bar: Slice) -> str:
    """Return the band of its lane that a slice is in. A paused part still holds its server."""
    return "served" if bar.state in ("paused", "failed") else bar.state


def stack(bars: Iterable[Slice]) -> Iterator[int]:
    """Yield for each slice, given by start, the lowest row that is free in its lane and band.

    A part keeps its row for as long as it stays in the band.
    """
    bars = list(bars)
    stays = [(bar.task, bar.part, bar.lane, band(bar)) for bar in bars]
    until_s: dict[tuple[object, float], float] = {}  # the end of a stay, from each slice's start
    for bar, stay in zip(reversed(bars), reversed(stays), strict=True):
        until_s[stay, bar.start_s] = until_s.get((stay, bar.end_s), bar.end_s)
    kept: dict[tuple[object, float], int] = {}
    busy: dict[tuple[Lane, str], list[tuple[float, int]]] = defaultdict(list)
    free: dict[tuple[Lane, str], list[int]] = defaultdict(list)
    for bar, stay in zip(bars, stays, strict=True):
        if (row := kept.pop((stay, bar.start_s), None)) is None:
            key = bar.lane, band(bar)
            while busy[key] and busy[key][0][0] <= bar.start_s:
                heapq.heappush(free[key], heapq.heappop(busy[key])[1])
            row = heapq.heappop(free[key]) if free[key] else len(busy[key])
            heapq.heappush(busy[key], (until_s[stay, bar.start_s], row))
        kept[stay, bar.end_s] = row
        yield row


def in_order(trace: TraceIndex, nodes: Iterable[str]) -> list[str]:
    """Return servers first, then the links between them, then devices as the scenario has them."""
    devices = trace.tasks.devices

    def rank(node: str) -> tuple[int, bool, int, str]:
        return devices.get(node, -1), ">" in node, len(node), node

    return sorted(set(nodes), key=rank)


def outcomes(trace: TraceIndex, tasks: Iterable[int]) -> dict[int, str]:
    """Return how each task ends, inside the window or after it."""
    found = dict.fromkeys(tasks, "unfinished")
    for status in ("on_time", "late", "dropped"):
        has = trace.tasks.has(status)
        found.update({task: status.replace("_", " ") for task in found if has[task]})
    return found


def _battery_curves(trace: TraceIndex, window: Window) -> dict[str, list[Point]]:
    """Return the corners of each battery's level in joules, which is straight between them."""
    cells = trace.batteries
    opening = cells.at(window.first - 1, window.start_s)
    curves = {name: [(window.start_s, level_j)] for name, level_j in opening.items()}
    first, stop = np.searchsorted(cells.events, [window.first, window.stop])
    earlier = latest(cells.device[:first], np.arange(first), len(cells.devices))
    known = np.concatenate([earlier[earlier >= 0], np.arange(first, stop)])
    rows = known[np.argsort(cells.device[known], kind="stable")]
    from_s, slope_w = cells.time_s[rows], cells.slope_w[rows]
    is_last = np.diff(cells.device[rows], append=-1) != 0
    until_s = np.where(is_last, window.end_s, np.roll(from_s, -1))
    room_j = np.where(slope_w > 0, cells.capacity_j[rows], 0.0) - cells.level_j[rows]
    flat_s = from_s + np.divide(room_j, slope_w, out=np.zeros(len(rows)), where=slope_w != 0)
    rows, times_s = np.repeat(rows, 2), np.stack([flat_s, until_s], axis=1).ravel()
    wanted = np.stack([(from_s < flat_s) & (flat_s < until_s), from_s < until_s], axis=1).ravel()
    wanted &= times_s > window.start_s
    rows, times_s = rows[wanted], times_s[wanted]
    corners = zip(times_s.tolist(), cells.levels_j(rows, times_s).tolist(), strict=True)
    for device, corner in zip(cells.device[rows].tolist(), corners, strict=True):
        curves[cells.devices[device]].append(corner)
    return curves


def _outages(
    trace: TraceIndex, window: Window, switches: Ints, goes: str
) -> dict[str, list[Point]]:
    """Return each node's times from a switch of one kind until its next."""
    found: dict[str, list[Point]] = defaultdict(list)
    names = list(trace.nodes)
    earlier = last_of_each_node(trace, switches, window.first - 1)
    inside = switches[(switches >= window.first) & (switches < window.stop)]
    for event in [*earlier.tolist(), *inside.tolist()]:
        spans = found[names[trace.node[event]]]
        time_s = max(float(trace.time_s[event]), window.start_s)
        if trace.kind[event] == trace.kinds[goes]:
            spans.append((time_s, window.end_s))
        elif spans:
            spans[-1] = spans[-1][0], time_s
    lasting = {name: [(a, b) for a, b in spans if b > a] for name, spans in found.items()}
    return {name: spans for name, spans in lasting.items() if spans}


def run_name(trace: TraceIndex) -> str:
    """Name an export's run. A file that is passed on has no folder to tell."""
    summary = trace.result.summary
    return f"{summary['name']}, agent {summary['agent']}, seed {summary['seed']}"
