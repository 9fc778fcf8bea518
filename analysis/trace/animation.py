"""A stretch of a trace as an animated GIF of the map."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from edgelark.analysis.drawing.moving_map import (
    Moment,
    MovingMap,
    Nodes,
    Pairs,
    fitting_height_px,
    paletted,
)
from edgelark.analysis.trace.places import Places
from edgelark.analysis.trace.scene import Scenes
from edgelark.analysis.trace.slices import run_name
from edgelark.analysis.trace.store import Trace
from edgelark.analysis.trace.windows import Window, choose_window
from edgelark.simcore.storage.folder import note_derived, replaced
from edgelark.simcore.storage.ownership import require_own

FRAMES = 75
_FRAME_MS, _LAST_FRAME_MS = 120, 1500
_RINGED_FRAMES = 3  # for which a miss counts as new
_TASK_MARGIN = 0.5  # a task should fill much of its animation
_COMMENT = "An Edgelark animation"
_OPENING = f"(?s)GIF89a.{{,1000}}{_COMMENT}"  # the palette lies between


def write_animation(
    trace: Trace,
    path: Path | str,
    start_s: float | None = None,
    end_s: float | None = None,
    task: int | None = None,
) -> str:
    """Write an animated GIF of the map, and return a sentence on what it shows.

    Args:
        path: The file to write.
        start_s: Where the window begins.
        end_s: Where it ends. Without either, it is the whole run.
        task: The number of a task whose life it shows, and whose device it marks.
    """
    require_own(Path(path), _OPENING)
    window = choose_window(trace, start_s, end_s, len(trace), task, _TASK_MARGIN)
    scenes = Scenes(trace)
    first, *rest = _frames(scenes, window)
    with replaced(Path(path)) as draft:
        first.save(
            draft,
            "GIF",
            save_all=True,
            append_images=rest,
            duration=[_FRAME_MS] * len(rest) + [_LAST_FRAME_MS],
            loop=0,
            comment=_COMMENT,
        )
    note_derived(trace.result.folder, path)
    return " ".join([window.written(path), *scenes.places.missing])


def _frames(scenes: Scenes, window: Window) -> Iterator[Image.Image]:
    result, places, drawing = scenes.trace.result, scenes.places, None
    count, reach_m = places.device_count, places.extent_m
    corners = result.table("buildings").to_pandas() if places.buildings else pd.DataFrame()
    stations, has_server = places.names[count:], places.has_server[count:]
    nodes = Nodes(places.groups[:count], stations, has_server, places.in_orbit, corners)
    for moment in moments(scenes, window, FRAMES):
        drawing = drawing or MovingMap(
            run_name(scenes.trace), nodes, moment, reach_m, fitting_height_px(reach_m)
        )
        yield paletted(drawing.frame(moment))


def moments(scenes: Scenes, window: Window, frames: int) -> Iterator[Moment]:
    """Yield evenly spaced moments. A miss stays where its device was in the first that has it."""
    tasks, places = scenes.trace.tasks, scenes.places
    times_s, step_s = np.linspace(window.start_s, window.end_s, frames, retstep=True)
    digits = int(np.clip(np.ceil(-np.log10(step_s or 1.0)), 0, 9))
    owners = np.array([places.codes[name] for name in tasks.owners], int)
    missed = tasks.misses()
    missed_s = np.fmin(tasks.end_s[missed], tasks.due_s[missed])
    missed, missed_s = missed[missed_s >= window.start_s], missed_s[missed_s >= window.start_s]
    frame_of_miss = np.searchsorted(times_s, missed_s)
    misses_m = [np.empty((0, 2))] * _RINGED_FRAMES
    earlier_m = np.empty((0, 2))
    for frame, time_s in enumerate(times_s.tolist()):
        scene = scenes.at_time(time_s)
        missing = np.unique(owners[tasks.device[missed[frame_of_miss == frame]]])
        earlier_m = np.unique(np.vstack([earlier_m, misses_m.pop(0)]), axis=0)
        misses_m.append(scene.positions_m[missing][np.isfinite(scene.positions_m[missing, 0])])
        count = int((frame_of_miss <= frame).sum())
        absent = np.array([name in scene.absent for name in places.names])
        sending = [(each.sender, each.receiver) for each in scene.transfers if each.rate_bps != 0]
        yield Moment(
            clock=f"{count:,} missed · {time_s:,.{digits}f} s",
            places_m=np.where(absent[:, None], np.nan, scene.positions_m),
            serving=_pairs(places, scene.serving.items()),
            transfers=_pairs(places, sending),
            queues=[sum(scene.queues.get(n, ())) for n in places.names[places.device_count :]],
            down=np.array([name in scene.down or name in scene.off for name in places.names]),
            new_misses_m=np.vstack(misses_m),
            earlier_misses_m=earlier_m,
            chosen=None if window.task is None else int(owners[tasks.device[window.task]]),
        )


def _pairs(places: Places, ends: Iterable[tuple[str, str]]) -> Pairs:
    """Number the ends of each link once, and leave out the cloud, which has no place."""
    codes = places.codes
    return [(codes[a], codes[b]) for a, b in dict.fromkeys(ends) if a in codes and b in codes]
