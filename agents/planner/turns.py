"""Holds tasks for their turn on a shared link, earliest deadline first.

Uploads that share a link all take longer, and draw their power meanwhile. One after another, they
end no later on the whole, and each draws only for its own bits. `Decisions` says which tasks gain.
"""

from __future__ import annotations

import math
from typing import Any, Final, final

from mypy_extensions import mypyc_attr

from edgelark.agents.planner.deciding import Decisions, Waiting
from edgelark.agents.planner.prices import PriceFactors
from edgelark.simcore.api import Drop, Hold, Place, Task, View, Wake, scenario_of

# What a wake is about, if not a task.
_GATHERED: Final = "gathered"
_LINK_FREE: Final = "link free"
_LEAST_WAIT_S: Final = 1e-9  # the clock's step, so that a wake comes later than now


def can_take_turns(view: View) -> bool:
    """Say whether uploads slow each other, and one that is placed starts at once."""
    scenario = scenario_of(view)
    is_shared = getattr(view.radio, "sharing", "") in ("equal", "sqrt_battery")
    is_prompt = not scenario.slot and not scenario.decision_delay
    return is_shared and is_prompt and scenario.allows("hold")


@final
@mypyc_attr(serializable=True)
class Line:
    """The tasks that wait for one station's link. The tags of its wakes begin with it."""

    def __init__(self, station: str, decisions: Decisions) -> None:
        self.station = station
        self.decisions = decisions
        self.factors = PriceFactors()
        self.sending_s: dict[Task, float] = {}  # how long each will take of the link
        self.is_watched = False  # whether a wake for the link is to come
        # Where tasks come in bursts, those of one instant are gathered, and taken by deadline.
        self.arrival_s = -1.0  # of the latest task
        self.together = 2  # the tasks of that instant; the first is taken to begin a burst
        self.gathered: list[Task] = []

    def decide(self, task: Task, view: View) -> Any:
        """Return the answer for a task that has arrived."""
        was_burst = self.together > 1
        self.together = self.together + 1 if view.now_s == self.arrival_s else 1
        self.arrival_s = view.now_s
        if was_burst or self.gathered:  # one that is due sooner may be about to follow
            self.gathered.append(task)
            return [Hold(), Wake(0.0, (self, _GATHERED))] if len(self.gathered) == 1 else Hold()
        answer = self._answer(task, view)
        return [Hold(), *self._wakes(task, answer, view)] if isinstance(answer, Waiting) else answer

    def on_wake(self, about: Any, view: View) -> list[Any]:
        """Serve a burst, the next in line, or a task that can wait no longer."""
        if isinstance(about, Task):
            return self._placed(about, view) if about in self.sending_s else []
        return self._next_of_burst(view) if about == _GATHERED else self._next_in_line(view)

    def _answer(self, task: Task, view: View) -> Any:
        wait_s, due_s = self._busy_s(view), _due_s(task)
        for other, sending_s in self.sending_s.items():
            wait_s += sending_s if _due_s(other) <= due_s else 0.0
        return self.decisions.decide(task, view, self.factors, None, wait_s)

    def _wakes(self, task: Task, waiting: Waiting, view: View) -> list[Any]:
        """Put a task in line, and return the wakes that it needs."""
        self.sending_s[task] = waiting.sending_s
        wakes: list[Any] = [Wake(waiting.longest_s, (self, task))]
        if not self.is_watched:
            self.is_watched = True
            wakes.append(Wake(self._busy_s(view), (self, _LINK_FREE)))
        return wakes

    def _next_of_burst(self, view: View) -> list[Any]:
        """Decide on one task, since the next decision must see it placed."""
        task = min(self.gathered, key=_due_s)
        self.gathered.remove(task)
        commands: list[Any] = []
        if task.status == "unfinished":
            answer = self._answer(task, view)
            is_held = isinstance(answer, Waiting)
            commands = self._wakes(task, answer, view) if is_held else [_command(task, answer)]
        return [*commands, Wake(0.0, (self, _GATHERED))] if self.gathered else commands

    def _next_in_line(self, view: View) -> list[Any]:
        self.is_watched = bool(self.sending_s)
        if not self.is_watched:
            return []
        busy_s = self._busy_s(view)
        if busy_s:
            return [Wake(busy_s, (self, _LINK_FREE))]
        return [*self._placed(min(self.sending_s, key=_due_s), view), Wake(0.0, (self, _LINK_FREE))]

    def _placed(self, task: Task, view: View) -> list[Any]:
        del self.sending_s[task]
        if task.status != "unfinished":
            return []
        return [_command(task, self.decisions.decide(task, view, self.factors))]

    def _busy_s(self, view: View) -> float:
        link, bits = view.station(self.station).link, 0.0
        transfers = link.transfers
        for transfer in transfers:
            bits += transfer.remaining_bits
        return max(bits / (link.rate_bps or math.inf), _LEAST_WAIT_S) if transfers else 0.0


def _command(task: Task, answer: Any) -> Any:
    return answer if isinstance(answer, Drop) else Place(task, answer)


def _due_s(task: Task) -> float:
    due_s = task.due_s
    return math.inf if due_s is None else due_s
