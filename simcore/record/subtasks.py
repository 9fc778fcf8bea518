"""The table of subtasks, from their log."""

from __future__ import annotations

from typing import Any

import numpy as np

from edgelark.simcore.arrays import viewed
from edgelark.simcore.kernel.core.subtask_log import COLUMNS, UNPLACED
from edgelark.simcore.kernel.world import World
from edgelark.simcore.storage.columns import coded, flags, numbers, table, texts
from edgelark.simcore.vocabulary import DROPPED

_STATUSES = ("unfinished", "dropped", "done")


def subtasks_table(world: World) -> Any:
    log = world.router.subtask_log
    flows = world.flows if len(log.cycles) else []
    rows = viewed(log.whole).reshape(-1, len(COLUMNS))
    order = np.argsort(rows[:, 0], kind="stable")
    of = {name: rows[order, place] for place, name in enumerate(COLUMNS)}
    names, firsts = [""], {}
    for graph in dict.fromkeys(flow.graphs.graph for flow in flows if flow.graphs):
        firsts[graph] = len(names)
        names += graph.indices
    first = np.array([firsts[f.graphs.graph] if f.graphs else 0 for f in flows], int)[of["flow"]]
    done, words = of["end_ns"] >= 0, texts(names)
    until_ns = np.where(done, of["end_ns"], of["until_ns"])
    return table(
        task=numbers(of["task"]),
        device=coded(of["flow"], texts(flow.node.name for flow in flows)),
        flow=coded(of["flow"], texts(flow.kind.name for flow in flows)),
        subtask=coded(first + of["index"], words),
        target=coded(of["host"] - UNPLACED, texts(_hosts(world)), True),
        status=coded(np.where(done, 2, of["task_status"] == DROPPED), texts(_STATUSES)),
        cycles=numbers(viewed(log.cycles)[order]),
        **{f"{name}_s": _times(of[f"{name}_ns"]) for name in ("placed", "ready", "queued")},
        start_s=numbers((until_ns - of["cpu_ns"]) / 1e9, done | (of["cpu_ns"] > 0)),
        end_s=_times(of["end_ns"]),
        cpu_wait_s=numbers(of["cpu_wait_ns"] / 1e9),
        cpu_s=numbers(of["cpu_ns"] / 1e9),
        waited_for=coded(np.where(of["waited_for"] >= 0, first + of["waited_for"], 0), words, True),
        critical=flags((of["critical"] > 0).tolist()),
    )


def _hosts(world: World) -> list[str]:
    """Return their names in the order of their rows."""
    devices = [device.name for device in world.devices] if world.neighbours else []
    return ["", "local", *world.stations, "cloud", "serving", *devices]


def _times(times_ns: Any) -> Any:
    return numbers(times_ns / 1e9, times_ns >= 0)
