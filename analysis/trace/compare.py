"""The first event at which two runs diverge, and how their figures differ."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from edgelark.analysis.run.stored import StoredRun, flat
from edgelark.analysis.trace.explain import why
from edgelark.analysis.trace.index import TraceIndex
from edgelark.analysis.trace.outcomes import TaskTable
from edgelark.simcore.storage import columns

# What an agent looks at or notes changes nothing in the world, nor does the name of its class.
_LOOKS = ("estimate", "record")
_IGNORED = ("event", "cause")
_CONTEXT = 3


class Divergence(NamedTuple):
    """The number of the first differing event in each run; None where a run has ended."""

    first: int | None
    second: int | None


def _pieces(trace: TraceIndex) -> Iterator[Any]:
    for group in range(len(trace.file.starts) - 1):
        rows = slice(*trace.file.starts[group : group + 2])
        piece = columns.joined([trace.file.read_group(group)])
        named = columns.flags((~trace.is_kind(["tick", "wake"], rows)).tolist())
        detail = pc.if_else(named, piece["detail"], piece["target"])
        piece = piece.set_column(piece.column_names.index("detail"), "detail", detail)
        # Earlier releases did not note these of a download, and its length shows any change.
        travels = columns.flags(trace.is_kind(["travel"], rows).tolist())
        for name in ("target", "detail", "rate"):
            blank = pc.if_else(travels, pa.nulls(len(piece), piece[name].type), piece[name])
            piece = piece.set_column(piece.column_names.index(name), name, blank)
        yield piece.take(columns.numbers(np.flatnonzero(~trace.is_kind(_LOOKS, rows))))


def first_unequal(first: Any, second: Any) -> int | None:
    """Return the first row at which two tables of one length differ, by halving."""
    if first.equals(second):
        return None
    low, high = 0, len(first)
    while high - low > 1:
        middle = (low + high) // 2
        if first.slice(low, middle - low).equals(second.slice(low, middle - low)):
            low = middle
        else:
            high = middle
    return low


def first_divergence(first: TraceIndex, second: TraceIndex) -> Divergence | None:
    streams = [filter(len, _pieces(trace)) for trace in (first, second)]
    left: list[Any] = [next(stream, None) for stream in streams]
    while left[0] is not None and left[1] is not None:
        size = min(map(len, left))
        row = first_unequal(*(piece.slice(0, size).drop_columns(_IGNORED) for piece in left))
        if row is not None:
            return Divergence(*(piece["event"][row].as_py() for piece in left))
        rests = (piece.slice(size) for piece in left)
        left = [
            rest if len(rest) else next(s, None) for rest, s in zip(rests, streams, strict=True)
        ]
    if left[0] is None and left[1] is None:
        return None
    return Divergence(*(None if piece is None else piece["event"][0].as_py() for piece in left))


def changes(first: Mapping[str, Any], second: Mapping[str, Any]) -> list[tuple[str, Any, Any]]:
    ours, theirs = flat(first), flat(second)
    pairs = ((name, ours.get(name), theirs.get(name)) for name in ours | theirs)
    return [pair for pair in pairs if pair[1] != pair[2]]


def draws_note(first: StoredRun, second: StoredRun) -> str | None:
    """Say so if two runs took their random numbers from different generators."""
    ours, theirs = (run.summary.get("generator", "NumPy") for run in (first, second))
    if ours == theirs:
        return None
    return (
        f"A took its random draws from {ours} and B from {theirs}, so their draws differ whatever "
        "the seed. CHANGELOG.md says how to repeat an old run."
    )


def divergence(first: StoredRun, second: StoredRun) -> list[str]:
    """Return lines that show where two runs diverge; none if they do not."""
    if not (first.has_trace and second.has_trace):
        return _task_divergence(first, second)
    traces = TraceIndex(first), TraceIndex(second)
    if (found := first_divergence(*traces)) is None:
        return []
    shared = len(traces[0]) if found.first is None else found.first
    before = np.arange(max(shared - 50, 0), shared)
    before = before[~traces[0].is_kind(_LOOKS, before)][-_CONTEXT:]
    lines = [
        "Both runs:",
        *(f"  {traces[0].describe(event)}" for event in traces[0].events(before)),
    ]
    for name, trace, event in zip("AB", traces, found, strict=True):
        if event is None:
            lines.append(f"Then {name} ends.")
            continue
        start = event
        while start > max(event - 8, 0) and trace.is_kind(_LOOKS, start - 1):
            start -= 1
        lines.append(f"Then {name}, which parts at event #{event}:")
        shown = trace.events(range(start, min(event + _CONTEXT, len(trace))))
        lines += [f"{'>' if each.event == event else ' '} {trace.describe(each)}" for each in shown]
    return lines


def _task_divergence(first: StoredRun, second: StoredRun) -> list[str]:
    tables = TaskTable(first), TaskTable(second)
    size = min(map(len, tables))
    names = [sorted(tasks.table.column_names) for tasks in tables]  # a filled column comes last
    each = zip(tables, names, strict=True)
    task = first_unequal(*(tasks.table.select(own).slice(0, size) for tasks, own in each))
    if task is None and len(tables[0]) == len(tables[1]):
        return []
    task = size if task is None else task
    lines = [f"A run has no trace, so tasks are compared. The first to differ is {task}."]
    for name, tasks in zip("AB", tables, strict=True):
        lines.append(f"{name}: {why(tasks, None, task) if task < len(tasks) else 'no such task.'}")
    return lines
