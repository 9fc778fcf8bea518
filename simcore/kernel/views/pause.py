"""What a stepper reads and does at each decision, compiled since environments take millions."""

from __future__ import annotations

from typing import Any, final

from edgelark.simcore.kernel.core.tally import charged_s
from edgelark.simcore.kernel.events.clock import to_ns
from edgelark.simcore.kernel.views.caller import HookCaller
from edgelark.simcore.kernel.views.subtask import Subtask
from edgelark.simcore.kernel.views.task import Task, subtask_of, task_of
from edgelark.simcore.state import State


@final
class Pause(State):
    """The point at which a run waits for its agent's answer."""

    def __init__(self, caller: HookCaller, kernel: Any) -> None:
        self._caller = caller
        self._kernel = kernel
        self._weights = caller.world.weights

    @property
    def asking(self) -> bool:
        return self._caller.asking

    @property
    def task(self) -> Task | None:
        task = self._caller.asked_about
        return None if task is None else task_of(task)

    @property
    def subtask(self) -> Subtask | None:
        task, subtask = self._caller.asked_about, self._caller.asked_subtask
        return None if task is None or subtask is None else subtask_of(task, subtask.listed.index)

    def answer(self, reply: Any, until_s: float | None) -> None:
        """Reply, and run to the next question or to a time. Call it within `stepper.together`."""
        self._caller.answer(reply)
        end_ns = self._caller.world.clock.end_ns
        self._kernel.advance(end_ns if until_s is None else to_ns(until_s))

    def take_ended(self) -> list[Task]:
        """Return the tasks that have ended since the last call. The first call starts the list."""
        ended = self._caller.ended
        self._caller.ended = []
        return [] if ended is None else ended

    def cost(self, energy_j: float, misses: float, latency_s: float, age_s2: float) -> float:
        return self._weights.cost(energy_j, misses, latency_s, age_s2)

    def outcome_cost(self, task: Task) -> float:
        """Return a task's cost beside its energy and age, once it or the run has ended."""
        state = task._state
        misses = 1.0 if state.flow.tally.is_miss(state) else 0.0
        return state.terms_cost + self._weights.cost(0.0, misses, charged_s(state), 0.0)
