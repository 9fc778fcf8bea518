"""Where a task's time in a 5G cell went: to grants, slots, resends and the air.

The wait for a grant runs from a request until the first granted slot, or from a slot that went to
others until the next one granted. The wait for a slot runs until the next slot of its direction.
Resends take the slot whose block was not decoded, the resend's slot, and the wait for it once all
else is sent. Time on the air is that of the slots whose block was decoded at once. With any time in
the queue or without a link, these add up to the transfer's stages, less propagation.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from edgelark.analysis.formatting import counted, seconds
from edgelark.analysis.run.wording import CELL_WAITS, STAGE_DIRECTIONS
from edgelark.analysis.trace.cell_events import (
    IN_QUEUE,
    NO_LINK,
    NOT_OF_A_CELL,
    ON_AIR,
    USES,
    transmission,
)
from edgelark.analysis.trace.columns import Ints
from edgelark.analysis.trace.index import TraceIndex
from edgelark.analysis.trace.links import MOVES, lapses_s
from edgelark.analysis.trace.text import listed
from edgelark.simcore.arrays import Floats
from edgelark.simcore.vocabulary import STAGES

_MOST_TRANSFERS = 4
_OTHER_USES = "on the air", "without a link"


def _spells(trace: TraceIndex, events: Ints) -> tuple[Ints, Floats, Ints]:
    """Of all the events of some tasks, return those on links, with their lengths and uses."""
    moves = events[trace.is_kind(MOVES, events)]
    lasted_s = lapses_s(trace, moves, events[trace.is_kind(["recall"], events)])
    lasted_s = np.round(lasted_s - trace.time_s[moves], 9)
    links = [trace.resources[direction] for direction in CELL_WAITS]
    kept = np.isin(trace.queue[moves], links) & ~trace.is_kind(["finish"], moves)
    kept &= trace.reasons.codes[moves] != trace.reasons.names.get("propagation", -2)
    moves, lasted_s = moves[kept], lasted_s[kept]
    # A download in its queue has an event without a reason.
    is_queued = trace.is_kind(["wait"], moves) | (trace.reasons.codes[moves] < 0)
    others = np.where(is_queued, IN_QUEUE, NO_LINK)
    uses = trace.cell_uses[moves]
    return moves, lasted_s, np.where(uses == NOT_OF_A_CELL, others, uses)


def longest_waits(trace: TraceIndex, tasks: Ints) -> dict[str, Ints]:
    """Return by direction the place in `CELL_WAITS` of what took each of some tasks longest.

    That is -1 where it was none of these waits. `tasks` are in rising order.
    """
    return _longest_waits(trace, tasks, np.flatnonzero(np.isin(trace.task, tasks)))


def _longest_waits(trace: TraceIndex, tasks: Ints, events: Ints) -> dict[str, Ints]:
    moves, lasted_s, uses = _spells(trace, events)
    cells = np.searchsorted(tasks, trace.task[moves]) * len(USES) + uses
    found = {}
    for direction in trace.cell_directions:
        own = trace.queue[moves] == trace.resources[direction]
        times_s = np.bincount(cells[own], lasted_s[own], len(tasks) * len(USES))
        times_s = times_s.reshape(-1, len(USES)).round(9)
        longest = times_s.argmax(axis=1)
        found[direction] = np.where((longest < ON_AIR) & times_s.any(axis=1), longest, -1)
    return found


def cause_lines(trace: TraceIndex, row: dict[str, Any], events: Ints) -> Iterator[str]:
    """Name the wait that a miss is put down to, if its longest stage was in a cell."""
    is_overdue = row["due_s"] is not None and row["due_s"] <= trace.tasks.duration_s
    if row["status"] == "on_time" or not is_overdue or row["reason"] not in (None, "deadline"):
        return
    direction = STAGE_DIRECTIONS.get(max(STAGES, key=lambda stage: row[stage] or 0.0), "")
    if direction in trace.cell_directions:
        (wait,) = _longest_waits(trace, np.array([row["id"]]), events)[direction]
        if 0 <= wait < IN_QUEUE:
            yield f"The main cause of the miss: {CELL_WAITS[direction][wait].title.lower()}."


def cell_lines(trace: TraceIndex, events: Ints, parts: Collection[int] | None) -> Iterator[str]:
    """Tell of a task's longest transfers in cells: of all its parts, or only of `parts`."""
    if not trace.cell_directions:
        return
    moves, lasted_s, uses = _spells(trace, events)
    transfers = defaultdict(list)
    keys = (column[moves].tolist() for column in (trace.part, trace.queue, trace.node))
    for row, key in enumerate(zip(*keys, strict=True)):
        if parts is None or key[0] in parts:
            transfers[key].append(row)
    is_in_cell = trace.cell_uses[moves] != NOT_OF_A_CELL
    in_cells = [rows for rows in transfers.values() if is_in_cell[rows].any()]
    longest = sorted(in_cells, key=lambda rows: -lasted_s[rows].sum())[:_MOST_TRANSFERS]
    for rows in sorted(longest):
        first = trace[int(moves[rows[0]])]
        name = trace.tasks.graphs.part_name(first.task, first.part)
        times_s = np.bincount(uses[rows], lasted_s[rows], len(USES)).astype(float)
        line = (
            f"{_time_sentence(trace, moves[rows], times_s)} {_block_sentence(trace, moves[rows])}"
        )
        yield f"{name}: {line}" if name else line


def _time_sentence(trace: TraceIndex, events: Ints, times_s: Floats) -> str:
    is_upload = trace.queue[events[0]] == trace.resources["uplink"]
    waits = CELL_WAITS["uplink" if is_upload else "downlink"]
    phrases = [*(words.phrase for words in waits), *_OTHER_USES]
    spent = [f"{seconds(s)} {phrase}" for s, phrase in zip(times_s, phrases, strict=True) if s]
    in_cell = events[trace.cell_uses[events] != NOT_OF_A_CELL]
    stations = listed(list(dict.fromkeys(trace.file.texts("target", in_cell))), 3)
    what = f"Its upload to {stations}" if is_upload else f"Its download from {stations}"
    return f"{what} took {seconds(times_s.sum())}{': ' * bool(spent)}{', '.join(spent)}."


def _block_sentence(trace: TraceIndex, events: Ints) -> str:
    reasons = trace.reasons.of(events)
    sent = [block for reason in reasons if (block := transmission(reason))]
    if not (firsts := [block for block in sent if not block.is_resend]):
        return "No block was sent."
    low, high = min(block.mcs for block in firsts), max(block.mcs for block in firsts)
    if len(sent) == 1 and sent[0].is_decoded:
        return f"It was one block, at MCS {low}."
    text = f"Of {counted(len(firsts), 'block')} at MCS {low}{f' to {high}' * (high > low)}"
    if not (failed := sum(not block.is_decoded for block in firsts)):
        return f"{text}, none failed."
    return f"{text}, {failed:,} failed at first, with {counted(len(sent) - len(firsts), 'resend')}."
