"""The scenes of a window as spans of events, so that a page need only look them up.

A span is a list: its first event, the event that ends it, and then what holds meanwhile.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from edgelark.analysis.trace import rebuild
from edgelark.analysis.trace.columns import Ints
from edgelark.analysis.trace.places import Places
from edgelark.analysis.trace.scene import Scenes, transfers
from edgelark.analysis.trace.windows import Window, open_at_start

MOST_MOVES = 40_000  # of parts; only the window around a very long task has more
CLOUD = -1  # in the place of a node's number
_DIGITS_OF_M = 2
Span = list[Any]


def ground(places: Places) -> dict[str, Any]:
    """Return what is the same in every window."""
    return {
        "names": places.names,
        "groups": places.groups,
        "devices": places.device_count,
        "servers": np.flatnonzero(places.has_server).tolist(),
        "places": [
            None if is_unknown or not all(map(math.isfinite, place_m)) else place_m
            for place_m, is_unknown in zip(
                places.first_m.round(_DIGITS_OF_M).tolist(), places.untracked, strict=True
            )
        ],
        "buildings": [
            [ring.round(_DIGITS_OF_M).tolist() for ring in rings] for rings in places.buildings
        ],
        "extent": places.extent_m.tolist(),
        "missing": places.missing,
    }


def spans(scenes: Scenes, window: Window) -> dict[str, Any]:
    """Return the paths and spans of a window, and the `clock` of the events that bound spans."""
    trace, codes = scenes.trace, scenes.places.codes
    moves, lapses, note = _moves(scenes, window)
    until = dict(zip(moves.tolist(), lapses.tolist(), strict=True))
    before = window.first - 1
    off = rebuild.left_by(trace, trace.switches, "off", before)
    down = rebuild.left_by(trace, trace.outages, "down", before)
    found = {
        "transfers": [
            [event, until[event], codes.get(sender, CLOUD), codes.get(receiver, CLOUD), task, rate]
            for event, (task, _, sender, receiver, rate) in transfers(trace, moves)
        ],
        "work": [] if note else list(_work(scenes, window, moves, lapses)),
        "serving": _serving(scenes, window),
        "off": _switched(scenes, window, off, trace.switches, "off"),
        "down": _switched(scenes, window, down, trace.outages, "down"),
        "absent": _switched(scenes, window, scenes.absent(before), scenes.presence, "leave"),
    }
    edges = np.unique([edge for own in found.values() for span in own for edge in span[:2]])
    edges = _inside(edges.astype(np.int64), window)
    paths = scenes.places.paths(window.start_s, window.end_s)
    for node, path in paths.items():
        paths[node] = np.column_stack([path[:, 0], path[:, 1:].round(_DIGITS_OF_M)])
    return found | {
        "clock": list(zip(edges.tolist(), trace.time_s[edges].tolist(), strict=True)),
        "paths": {node: path.tolist() for node, path in paths.items()},
        "note": note,
    }


def _inside(events: Ints, window: Window) -> Ints:
    return events[slice(*np.searchsorted(events, [window.first, window.stop]))]


def _moves(scenes: Scenes, window: Window) -> tuple[Ints, Ints, str]:
    """Return the events of parts that are in force in the window, their ends, and any note."""
    trace, inside, note = scenes.trace, slice(window.first, window.stop), ""
    own = np.flatnonzero(trace.part[inside] >= 0) + window.first
    moves = np.union1d(open_at_start(trace, window), own)
    recalls = np.flatnonzero(trace.is_kind(["recall"], inside)) + window.first
    if len(moves) > MOST_MOVES and window.task is not None:
        moves = moves[trace.task[moves] == window.task][:MOST_MOVES]
        note = f"The map has no queues, and only the transfers of task {window.task}."
    return moves, rebuild.lapses(trace, moves, recalls), note


def _work(scenes: Scenes, window: Window, moves: Ints, lapses: Ints) -> Iterator[Span]:
    """Yield spans with a node, and how many parts run and wait at its processor."""
    trace = scenes.trace
    at_cpu = trace.queue[moves] == trace.resources["cpu"]
    changes: dict[int, list[Counter[int]]] = {}
    for column, kinds in enumerate([rebuild.RUNNING, ("wait",)]):
        picked = at_cpu & trace.is_kind(kinds, moves)
        rows = trace.node[moves[picked]], moves[picked].clip(window.first - 1), lapses[picked]
        for node, begins, ends in zip(*(row.tolist() for row in rows), strict=True):
            own = changes.setdefault(node, [Counter(), Counter()])[column]
            own[begins] += 1
            own[min(ends, window.stop)] -= 1
    for node, (started, queued) in changes.items():
        running = waiting = 0
        edges = sorted(started.keys() | queued.keys())
        for first, stop in pairwise(edges):
            running, waiting = running + started[first], waiting + queued[first]
            if running or waiting:
                yield [
                    first,
                    stop,
                    node if node < len(scenes.places.names) else CLOUD,
                    running,
                    waiting,
                ]


def _held(
    window: Window, opening: Mapping[int, Any], changes: Iterable[tuple[int, int, Any]]
) -> list[Span]:
    """Return spans with a node and its value, from the events that set one. None is no span."""
    latest = {node: [window.first - 1, window.stop, node, value] for node, value in opening.items()}
    found = list(latest.values())
    for event, node, value in changes:
        if node in latest:
            latest.pop(node)[1] = event
        if value is not None:
            found.append(latest.setdefault(node, [event, window.stop, node, value]))
    return found


def _serving(scenes: Scenes, window: Window) -> list[Span]:
    trace, codes = scenes.trace, scenes.places.codes
    opening = scenes.serving(window.first - 1)
    events = _inside(trace.handovers, window)
    stations = [codes.get(name or "") for name in trace.file.texts("target", events)]
    return _held(
        window,
        {codes[device]: codes[station] for device, station in opening.items()},
        zip(events.tolist(), trace.node[events].tolist(), stations, strict=True),
    )


def _switched(
    scenes: Scenes, window: Window, opening: Iterable[str], switches: Ints, goes: str
) -> list[Span]:
    trace, events = scenes.trace, _inside(switches, window)
    gone = [each or None for each in trace.is_kind([goes], events).tolist()]
    changes = zip(events.tolist(), trace.node[events].tolist(), gone, strict=True)
    at_first = {scenes.places.codes[name]: True for name in sorted(opening)}
    return [span[:3] for span in _held(window, at_first, changes)]
