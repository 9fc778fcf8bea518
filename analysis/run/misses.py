"""What each missed deadline is put down to.

That is the stage in which the task spent longest, or the reason for its drop if that was not the
deadline. In a 5G cell it is the wait for grants, slots or resends that took most of that
direction's time, if one did. On the backhaul it is the longest of the transit, a cache fetch, its
state, and the queue behind a fetch or migration. Both need a trace of at most 3 million events.
"""

from typing import NamedTuple

import numpy as np

from edgelark.analysis.run.data import ELSEWHERE, NEVER_LEFT, ON_DEVICE, PLACEMENTS, Ints, RunData
from edgelark.analysis.run.wording import (
    BACKHAUL_USES,
    CELL_WAITS,
    REASON_WORDS,
    STAGE_DIRECTIONS,
    STAGE_WORDS,
    WHOLE_BACKHAUL,
    whole_backhaul,
)
from edgelark.simcore.vocabulary import REASONS, STAGES

DROPS = [reason for reason in REASONS if reason and reason != "deadline"]
CAUSES = (
    *(STAGE_WORDS[stage].title for stage in STAGES),
    "Cut off: no station",
    "Sending again",
    "Interrupted by a handover",
    "Neighbour out of reach",
    "Cut off: no station or relay",
    *(words.title for words in (*BACKHAUL_USES[1:], *[*WHOLE_BACKHAUL.values()][1:])),
    *(words.title for waits in CELL_WAITS.values() for words in waits[:-1]),  # but the queue
    *(REASON_WORDS[reason].title for reason in DROPS),
)
_CUT_OFF, _, _HANDOVER, _NO_NEIGHBOUR, _NO_PEER = range(len(STAGES), len(STAGES) + 5)
PLACES = (*PLACEMENTS[:NEVER_LEFT], "Stuck on the device")
MAIN_SHARE = 0.1  # of a group's misses, for a cause to be among its main ones


class Typical(NamedTuple):
    """A task that stands for all those of one group and cause."""

    task: int
    group: int
    cause: int
    tasks: int


def causes(run: RunData, rows: Ints) -> Ints:
    """Return a place in `CAUSES` for each of some tasks.

    That is the stage in which the task spent longest (the earlier on a tie), unless something
    other than its deadline dropped it. Time without a station, and time that went to lost attempts,
    count apart from their stages. In a 5G cell, it is the wait that took most of that direction's
    time, if one did and the run's trace tells. Time on the backhaul is divided likewise.
    """
    cause = np.zeros(len(rows), dtype=np.intp)
    longest_s = np.zeros(len(rows))
    stages_s = {stage: run.column(stage)[rows] for stage in STAGES}
    cut_off_s, lost = run.column("cut_off_s")[rows], run.column("lost_attempts")[rows]
    again_s = stages_s["uplink_s"] * lost / (lost + 1)
    stages_s["uplink_s"] -= again_s
    stages_s["downlink_s"] -= np.fmax(cut_off_s - stages_s["uplink_wait_s"], 0)
    stages_s["uplink_wait_s"] -= cut_off_s
    for place, spent_s in enumerate([*stages_s.values(), cut_off_s, again_s]):
        cause[spent_s > longest_s] = place
        longest_s = np.fmax(longest_s, spent_s)
    cause = np.where(cause == _CUT_OFF, _cut_off_cause(run, rows), cause)
    cause = np.where(cause == STAGES.index("backhaul_s"), _backhaul_cause(run, rows), cause)
    for stage, direction in STAGE_DIRECTIONS.items():
        if direction in run.cell_waits:
            wait = run.cell_waits[direction][rows]
            finer = np.array([CAUSES.index(words.title) for words in CELL_WAITS[direction]])
            is_finer = (cause == STAGES.index(stage)) & (wait >= 0)
            cause = np.where(is_finer, finer[wait], cause)
    drop = run.codes("reason", DROPS)[rows]
    return np.where(drop >= 0, len(CAUSES) - len(DROPS) + drop, cause)


def _cut_off_cause(run: RunData, rows: Ints) -> Ints | int:
    """Return what can have kept some tasks from the other end of a link."""
    if run.has_direct_links:  # a task for a station may also wait for a relay, or behind another
        is_direct = (
            run.codes("target", list(run.devices["device"]))[rows] >= 0
        ) | run.stations.empty
        return np.where(is_direct, _NO_NEIGHBOUR, _NO_PEER)
    # With a station that is always up and in reach, only the change to it can cut a device off.
    has_station = not run.result.has_limited_reach and (run.stations["down_s"] == 0).any()
    return _HANDOVER if has_station and run.summary.get("handovers") else _CUT_OFF


def _backhaul_cause(run: RunData, rows: Ints) -> Ints | int:
    if run.backhaul_uses is None:
        return CAUSES.index(whole_backhaul(run.result).title)
    return np.array([CAUSES.index(words.title) for words in BACKHAUL_USES])[run.backhaul_uses[rows]]


def by_group(run: RunData, rows: Ints, found: Ints) -> Ints:
    """Count some tasks, with a row for each group and a column for each cause `found`."""
    size = len(run.group_names) * len(CAUSES)
    return np.bincount(run.group[rows] * len(CAUSES) + found, minlength=size).reshape(
        -1, len(CAUSES)
    )


def places(run: RunData) -> Ints:
    """Return each task's place in `PLACES`.

    That is where it ran, but a server is not charged with a miss that never left its device, spent
    longer there than its deadline allows, or is put down to the device being off.
    """
    found = run.placement.copy()
    rows = np.flatnonzero(run.missed & np.isin(found, ELSEWHERE))
    # Time off may have been that of a helper or a station.
    was_off = np.append(run.devices["off_s"] > 0, False)[
        run.device[rows].clip(max=len(run.devices))
    ]
    stayed_s = sum(run.column(stage)[rows] for stage in ON_DEVICE)
    stayed_s -= run.column("off_s")[rows] * ~was_off
    overstayed = stayed_s > run.due_s[rows] - run.arrival_s[rows] + 1e-9
    found[rows[overstayed | (was_off & (causes(run, rows) == STAGES.index("off_s")))]] = NEVER_LEFT
    return found


def typical(run: RunData, rows: Ints, most: int) -> list[Typical]:
    """Choose among some failed tasks: for each group's commonest cause, then for other main ones.

    Each has the commonest outcome of its kind, and the median duration among those.
    """
    found = causes(run, rows)
    counts = by_group(run, rows, found)
    groups, kinds = np.nonzero(counts >= (MAIN_SHARE * counts.sum(axis=1, keepdims=True)).clip(1))
    order = np.lexsort((-counts[groups, kinds], kinds != counts.argmax(axis=1)[groups]))[:most]
    cases = []
    for group, cause in zip(groups[order].tolist(), kinds[order].tolist(), strict=True):
        own = rows[(run.group[rows] == group) & (found == cause)]
        own = own[run.status[own] == np.bincount(run.status[own]).argmax()]
        took_s = np.fmin(run.end_s[own], run.duration_s) - run.arrival_s[own]
        task = own[np.argsort(took_s.round(9), kind="stable")[len(own) // 2]]
        cases.append(Typical(int(task), group, cause, int(counts[group, cause])))
    return sorted(cases, key=lambda case: -case.tasks)
