"""What a task's time on the backhaul went to: its own bits, a cache's fetch, or a state."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from edgelark.analysis.run.wording import BACKHAUL_USES
from edgelark.analysis.trace.columns import Ints
from edgelark.analysis.trace.index import TraceIndex
from edgelark.analysis.trace.links import MOVES, lapses_s, spells
from edgelark.simcore.arrays import Floats

_OWN_BITS, _FETCH, _STATE, _BEHIND_FETCH, _BEHIND_MIGRATION, _BEHIND_EITHER = range(
    len(BACKHAUL_USES)
)


def longest_uses(trace: TraceIndex, tasks: Ints) -> Ints:
    """Return the place in `BACKHAUL_USES` of what took each of some tasks, in order, longest."""
    events = np.flatnonzero(np.isin(trace.task, tasks))
    return np.asarray(_times_s(trace, tasks, events).argmax(axis=1))


def divided_s(trace: TraceIndex, events: Ints) -> dict[str, float]:
    """Return one task's time on the backhaul, over all its parts, by the phrase for each use."""
    (times_s,) = _times_s(trace, trace.task[events[:1]], events)
    return {words.phrase: s for words, s in zip(BACKHAUL_USES, times_s.tolist(), strict=True) if s}


def _times_s(trace: TraceIndex, tasks: Ints, events: Ints) -> Floats:
    """Of all the events of some tasks, return a row for each task and a column for each use."""
    moves = events[trace.is_kind(MOVES, events)]
    until_s = lapses_s(trace, moves, events[trace.is_kind(["recall"], events)])
    kept = (trace.resource[moves] == trace.resources["backhaul"]) & ~trace.is_kind(
        ["finish"], moves
    )
    moves, until_s = moves[kept], until_s[kept]
    # A part waits for a fetch at its station. All else is at a link.
    uses = np.where(trace.node[moves] < len(trace.tasks.nodes), _FETCH, _OWN_BITS)
    if len(trace.home_events):
        uses[np.isin(moves, list(_state_moves(trace, events))) & (uses != _FETCH)] = _STATE
    fetches, migrations = (len(trace.of_kind(kind)) for kind in ("fetch", "migrate"))
    behind = _BEHIND_FETCH if not migrations else _BEHIND_EITHER if fetches else _BEHIND_MIGRATION
    behind_s = _behind_s(trace, moves, until_s) if fetches or migrations else 0.0
    rows = np.searchsorted(tasks, trace.task[moves])
    times_s = np.zeros((len(tasks), len(BACKHAUL_USES)))
    np.add.at(times_s, (rows, uses), until_s - trace.time_s[moves] - behind_s)
    np.add.at(times_s, (rows, behind), behind_s)
    return times_s.round(9)


def _behind_s(trace: TraceIndex, moves: Ints, until_s: Floats) -> Floats:
    """Return how long each move was queued at a link that carried no task.

    Fetches and migrations have no events at links, and only they can then have held it up.
    """
    found_s = np.zeros(len(moves))
    queued = np.flatnonzero(trace.is_kind(["wait"], moves))
    queued = queued[trace.file.texts("detail", moves[queued]) != np.array("slot", object)]
    if not len(queued):
        return found_s
    last = min(int(trace.ends[trace.task[moves]].max()), len(trace) - 1)
    others, others_until_s = spells(trace, int(moves[0]), last)
    sent = trace.is_kind(("start", "rate"), others)
    others, others_until_s = others[sent], others_until_s[sent]
    for link in np.unique(trace.node[moves[queued]]):
        own, here = queued[trace.node[moves[queued]] == link], trace.node[others] == link
        edges_s = np.concatenate([[0.0], trace.time_s[others[here]], others_until_s[here]])
        order = np.argsort(edges_s, kind="stable")
        senders = np.cumsum(np.repeat([0, 1, -1], [1, here.sum(), here.sum()])[order])
        edges_s = np.append(edges_s[order], trace.tasks.duration_s)
        free_s = np.append(0.0, np.cumsum(np.diff(edges_s) * (senders == 0)))
        before_s, after_s = np.interp([trace.time_s[moves[own]], until_s[own]], edges_s, free_s)
        found_s[own] = after_s - before_s
    return found_s


def _state_moves(trace: TraceIndex, events: Ints) -> Iterator[int]:
    """Yield a part's events on the backhaul between its input's arrival and its computing."""
    events = events[trace.is_kind((*MOVES, "place", "bind"), events)]
    targets = dict(zip(events.tolist(), trace.file.texts("target", events), strict=True))
    kinds, nodes, resources = list(trace.kinds), list(trace.nodes), [*trace.resources, None]
    in_order = events[np.lexsort((trace.part[events], trace.task[events]))].tolist()
    for _, own in groupby(in_order, lambda event: (trace.task[event], trace.part[event])):
        host, link, is_there, has_computed = None, "", False, False
        seen: set[str] = set()  # kinds of event on the present hop
        for event in own:
            kind, resource = kinds[trace.kind[event]], resources[trace.resource[event]]
            if kind in ("place", "bind"):
                host, link, is_there, has_computed = targets[event], "", False, False
            elif resource == "uplink" and targets[event]:
                is_there, link = targets[event] == host, ""
            elif resource == "cpu":
                has_computed = True
            elif resource == "backhaul" and kind != "finish":
                # The state may come over the link that the input has just taken.
                is_again = "travel" in seen or ("finish" in seen and kind != "travel")
                if nodes[trace.node[event]] != link or is_again:
                    is_there |= link.endswith(f">{host}")
                    link, seen = nodes[trace.node[event]], set()
                if is_there and not has_computed:
                    yield event
            seen.add(kind)
