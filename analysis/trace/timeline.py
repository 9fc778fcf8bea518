"""A trace as one page, with a map, and a lane for each processor, link and battery."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

from edgelark.analysis.drawing.page import render_page, write_page
from edgelark.analysis.formatting import quantity
from edgelark.analysis.trace import scene_spans, slices
from edgelark.analysis.trace.scene import Scenes
from edgelark.analysis.trace.slices import Lane, Picture
from edgelark.analysis.trace.store import Trace
from edgelark.analysis.trace.windows import Window, choose_window
from edgelark.simcore.storage.folder import note_derived
from edgelark.simcore.vocabulary import RESOURCES

MOST_EVENTS = 10_000
MOST_EXPLAINED = 1_500  # each explanation takes milliseconds to write
_RESOURCES = ("outage", "cpu", "uplink", "backhaul", "downlink", "battery")


def write_timeline(
    trace: Trace,
    path: Path | str,
    start_s: float | None = None,
    end_s: float | None = None,
    task: int | None = None,
) -> str:
    """Write a timeline as an HTML page, and return a sentence on what it shows.

    Args:
        path: The file to write.
        start_s: Where the window begins.
        end_s: Where it ends. Without either, it is the whole run if that fits.
        task: The number of the task that the page opens on.
    """
    window = choose_window(trace, start_s, end_s, MOST_EVENTS, task)
    scenes = Scenes(trace)
    data = window_data(trace, scenes, window, MOST_EXPLAINED)
    write_page(Path(path), "timeline.html", **_content(trace, scenes, window, data, ""))
    note_derived(trace.result.folder, path)
    return window.written(path, *data["notes"])


def served_page(trace: Trace, scenes: Scenes, window: Window, nonce: str) -> str:
    """Return the page that opens on a window, and asks its server for the rest of the run."""
    data = window_data(trace, scenes, window, explained=0)
    return render_page("timeline.html", **_content(trace, scenes, window, data, nonce))


def _content(
    trace: Trace, scenes: Scenes, window: Window, data: dict[str, Any], nonce: str
) -> dict[str, Any]:
    """Only a page that is served has a nonce, and it reaches over the whole run."""
    whole = Window(0.0, window.duration_s, 0, len(trace), window.duration_s)
    reach = whole if nonce else window
    run = {
        "isServed": bool(nonce),
        "start": reach.start_s,
        "end": reach.end_s,
        "events": len(trace),
        "warmup": trace.tasks.warmup_s,
        "hasMisses": bool(nonce and trace.misses()),
        "ground": scene_spans.ground(scenes.places),
    }
    title = slices.run_name(trace)
    return {"title": title, "window": reach, "nonce": nonce, "run": run, "data": data}


def _left_out(window: Window, picture: Picture) -> list[str]:
    if not (excerpt := window.excerpt):
        return []
    if excerpt.listed == "all":
        return picture.notes
    which = "at its nodes" if excerpt.listed == "nodes" else "of its own, and their causes"
    return [
        f"To fit task {window.task}, the list has only {len(excerpt.events):,} events {which}.",
        *picture.notes,
    ]


def window_data(trace: Trace, scenes: Scenes, window: Window, explained: int) -> dict[str, Any]:
    """Return all that the page draws of a window, with `why` for up to so many tasks."""
    picture = slices.picture(trace, window)
    events = trace.events(window.events)
    tasks = {bar.task for bar in picture.slices} | {e.task for e in events} | {window.task}
    spans = scene_spans.spans(scenes, window)
    tasks |= {task for *_, task, _ in spans["transfers"]}
    return {
        "start": window.start_s,
        "end": window.end_s,
        "first": window.first,
        "stop": window.stop,
        "notes": _left_out(window, picture),
        "map": spans,
        "task": window.task,
        "lanes": _lanes(trace, picture),
        "tasks": _tasks(
            trace, sorted(task for task in tasks if task is not None), window.task, explained
        ),
        "arrows": picture.arrows,
        "events": [
            (
                number,
                e.time_s,
                e.node,
                RESOURCES[trace.queue[number]] or None,
                e.task,
                e.cause,
                trace.describe(e),
            )
            for number, e in zip(window.events.tolist(), events, strict=True)
        ],
    }


def _lanes(trace: Trace, picture: Picture) -> list[dict[str, Any]]:
    lanes: dict[Lane, dict[str, Any]] = {}
    bars = picture.slices
    for bar, row, name in zip(bars, slices.stack(bars), slices.bar_names(trace, bars), strict=True):
        drawn = (
            *bar[:5],
            row,
            name,
            int(bar.cut_start),
            int(bar.cut_end),
            *[bar.note] * bool(bar.note),
        )
        lanes.setdefault(bar.lane, {"bars": []})["bars"].append(drawn)
    for name, spans in picture.down.items():
        lanes[name, "outage"] = {"bars": [], "off": spans}
    for name, curve in picture.batteries.items():
        capacity_j = float(trace.tasks.capacity_j[trace.nodes[name]])
        if capacity_j == float("inf"):  # the lane is as high as the level gets
            capacity_j = max(level_j for _, level_j in curve) or 1.0
        lanes[name, "battery"] = {
            "bars": [],
            "curve": curve,
            "capacity": capacity_j,
            "note": quantity(capacity_j, "J"),
            "off": picture.off.get(name, []),
        }
    return [
        {"node": node, "resource": resource, **lanes[node, resource]}
        for node in slices.in_order(trace, (node for node, _ in lanes))
        for resource in _RESOURCES
        if (node, resource) in lanes
    ]


def _tasks(
    trace: Trace, tasks: list[int], chosen: int | None, explained: int
) -> dict[int, dict[str, Any]]:
    table, outcomes = trace.tasks, slices.outcomes(trace, tasks)
    missed = table.has("late", "dropped") | (table.has("unfinished") & (table.overrun_s() >= 0))
    owners = list(table.owners)
    by_interest = sorted(tasks, key=lambda task: (task != chosen, not missed[task]))
    whys = {task: trace.why(task) for task in sorted(by_interest[:explained])}
    return {
        task: {
            "outcome": outcomes[task],
            "owner": owners[table.device[task]],
            "missed": bool(missed[task]),
            "times": [
                float(times_s[task]) if math.isfinite(times_s[task]) else None
                for times_s in (table.arrival_s, table.end_s, table.due_s)
            ],
            "why": whys.get(task, ""),
        }
        for task in tasks
    }
