"""Where flows' states were, and how they moved while a task was open."""

from __future__ import annotations

from collections.abc import Iterator

from edgelark.analysis.trace.columns import Ints
from edgelark.analysis.trace.index import TraceIndex
from edgelark.analysis.trace.text import listed, moment

_SETTLES = ("home", "migrated")
_CHANGES = {"migrate": "set out for", "migrated": "arrived at", "abandon": "gave up moving to"}


def homes(trace: TraceIndex, event: int) -> dict[tuple[str, str], str]:
    events = trace.home_events[trace.home_events <= event]
    events = events[trace.is_kind(_SETTLES, events)]
    texts = (trace.file.texts(name, events) for name in ("node", "detail", "target"))
    return {(node or "", flow or ""): home or "" for node, flow, home in zip(*texts, strict=True)}


def home_lines(trace: TraceIndex, events: Ints) -> Iterator[str]:
    """Tell where the state of a task's flow was, and of its moves meanwhile."""
    first, every = int(events[0]), trace.home_events
    own = every[(trace.node[every] == trace.node[first]) & (every < trace.ends[trace.task[first]])]
    if not len(own):
        return
    flow = trace[first].detail
    own = own[[name == flow for name in trace.file.texts("detail", own)]]
    before = own[own < first]
    for settled in trace.events(before[trace.is_kind(_SETTLES, before)][-1:]):
        yield f"Its state was on {settled.target}."
    under_way = before[-1:][trace.is_kind(["migrate"], before[-1:])]
    changes = [
        each for each in trace.events([*under_way, *own[own > first]]) if each.kind != "home"
    ]
    if told := [f"{_CHANGES[e.kind]} {e.target} at {moment(e.time_s)}" for e in changes]:
        yield f"The state {listed(told, 4)}."
