"""The data that earlier graphs have yet to bring to each link of the backhaul.

The look-ahead may not see it there until its producer has ended. Without these notes, all graphs
that arrive meanwhile would take the link to be free.
"""

from __future__ import annotations

from collections import deque
from typing import Final, NamedTuple, final

from mypy_extensions import mypyc_attr

from edgelark.agents.planner.stages import TaskStage

_MOST_BOOKED: Final = 64  # on one link, which bounds the time of a decision


class Booking(NamedTuple):
    reached_s: float  # the time at which the data gets to the link
    work_s: float
    link: str


@final
@mypyc_attr(serializable=True)
class Bookings:
    def __init__(self) -> None:
        self.links: dict[str, deque[Booking]] = {}

    def add(self, bookings: list[Booking]) -> None:
        for each in bookings:
            self.links.setdefault(each.link, deque(maxlen=_MOST_BOOKED)).append(each)

    def queue_behind(self, stage: TaskStage, own: Booking, now_s: float) -> None:
        """Add to a stage's wait what gets to its link first, and to its backlog all that comes."""
        coming = sorted([e for e in self.links.get(own.link, ()) if e.reached_s > now_s])
        free_s = stage.backlog_s
        for each in coming:
            if each.reached_s <= own.reached_s:
                free_s = max(free_s, each.reached_s - now_s) + each.work_s
        if free_s > stage.backlog_s:  # the look-ahead may have found the same wait
            stage.ready_s = max(stage.ready_s, free_s)
        stage.backlog_s += sum([each.work_s for each in coming])
