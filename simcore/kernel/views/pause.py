"""What a stepper reads and does at each decision, compiled since environments take millions."""

from __future__ import annotations

from typing import Any, final

from librt.vecs import vec

from edgelark.simcore.kernel.core.tally import charged_s
from edgelark.simcore.kernel.events.clock import EVENTS_AT_ONCE, to_ns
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
        self.clock = caller.world.clock
        self._idle_j = vec[float]()  # by a device's row, as far as it has been taken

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
        clock = self.clock
        until_ns = clock.end_ns if until_s is None else min(to_ns(until_s), clock.end_ns)
        try:
            clock.advance(until_ns, EVENTS_AT_ONCE)
        except Exception as error:
            self._kernel.explain(error)
        if clock.running:  # no question has come, which is rare enough for plain Python
            self._kernel.advance(until_ns)

    def take_ended(self) -> list[Task]:
        """Return the tasks that have ended since the last call. The first call starts the list."""
        ended = self._caller.ended
        self._caller.ended = []
        return [] if ended is None else ended

    def start_idle_meters(self) -> None:
        devices = self._caller.world.devices
        self._idle_j = vec[float]([0.0] * (max([device.row for device in devices]) + 1))
        for device in devices:
            self._idle_j[device.row] = device.idle_j()

    def take_idle_j(self, task: Task) -> float:
        """Return what a task's device has drawn by being on, since that was last taken."""
        device = task._state.node
        idle_j, was_j = device.idle_j(), self._idle_j[device.row]
        self._idle_j[device.row] = idle_j
        return idle_j - was_j

    def cost(self, energy_j: float, misses: float, latency_s: float, age_s2: float) -> float:
        return self._weights.cost(energy_j, misses, latency_s, age_s2)

    def outcome_cost(self, task: Task) -> float:
        """Return a task's cost beside its energy and age, once it or the run has ended."""
        state = task._state
        misses = 1.0 if state.flow.tally.is_miss(state) else 0.0
        return state.terms_cost + self._weights.cost(0.0, misses, charged_s(state), 0.0)


@final
class Clocks:
    """Several runs' clocks, which Ctrl-C or an error stops as one."""

    def __init__(self, pauses: list[Pause]) -> None:
        self.clocks = [pause.clock for pause in pauses]

    @property
    def broken_by(self) -> str:
        for clock in self.clocks:
            if clock.broken_by:
                return clock.broken_by
        return ""

    @broken_by.setter
    def broken_by(self, cause: str) -> None:
        for clock in self.clocks:
            clock.broken_by = cause

    def check_soon(self) -> None:
        for clock in self.clocks:
            clock.check_soon()
