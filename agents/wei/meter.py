"""The paper's total system cost, TSC (eq. 7a), measured from what the kernel reports."""

from __future__ import annotations

from statistics import fmean
from typing import Any

from edgelark.agents.accepting import ALOHA, DOWNLINK, LINK_MODELS, SLOTS, USUAL, accept_only
from edgelark.agents.registry import make_agent
from edgelark.simcore.api import (
    Agent,
    Answer,
    Commands,
    ImpossibleAction,
    Task,
    View,
    cycle_energy_j,
)
from edgelark.simcore.scenario.plugins import Plugin
from edgelark.simcore.scenario.schema import Scenario

_ACCEPTS = USUAL | SLOTS | ALOHA | LINK_MODELS | DOWNLINK

_LEAST_CHARGE = 0.01  # as in the radio's own rule


class Meter:
    """Records `tsc`: computing joules, plus sending joules times Ē/E, of the tasks that ended.

    E is the device's charge when the task arrives, and Ē the mean over the devices that are on.
    """

    def __init__(self, view: View) -> None:
        self.view = view
        self.weights: dict[Task, float] = {}  # Ē/E of each unfinished task
        self.clocks_hz: dict[Task, float | None] = {}  # of those kept, where the agent tells
        self.total = 0.0
        self.mean_charge = 1.0
        self._averaged_s = -1.0
        view.record("tsc", 0.0)

    def open(self, task: Task) -> None:
        view = self.view
        if view.now_s != self._averaged_s:
            charges = [device.charge for device in view.devices if device.on]
            self.mean_charge = max(fmean(charges or [0.0]), _LEAST_CHARGE)
            self._averaged_s = view.now_s
        self.weights[task] = self.mean_charge / max(view.device(task.device).charge, _LEAST_CHARGE)

    def close(self, task: Task) -> float:
        """Add an ended task's cost to the total, and return it."""
        if "local" in (targets := (task.target or "").split("+")) and len(targets) > 1:
            raise ImpossibleAction(f"TSC is for whole tasks, and this one ran on {task.target}.")
        computing_j, clock_hz = 0.0, self.clocks_hz.pop(task, None)
        if task.target == "local" and (cpu := self.view.device(task.device).cpu):
            # Anything beyond eq. 3 went into sending, such as an upload that was called back.
            whole_j = task.cycles * cycle_energy_j(
                cpu.capacitance, clock_hz or cpu.max_frequency_hz
            )
            computing_j = min(task.energy_j, whole_j)
        cost = computing_j + self.weights.pop(task) * (task.energy_j - computing_j)
        self.total += cost
        self.view.record("tsc", self.total)
        return cost


class Metered(Agent):
    """Decides exactly as `agent` does, and records its TSC."""

    def __init__(self, agent: Any = "greedy") -> None:
        self.inner = make_agent(Plugin.parse(agent))
        # Handed on as they are, so that the kernel sees whether the inner agent has them.
        vars(self).update(
            on_tick=self.inner.on_tick, on_link=self.inner.on_link, on_wake=self.inner.on_wake
        )

    def check(self, scenario: Scenario) -> None:
        accept_only(_ACCEPTS, self, scenario)
        self.inner.check(scenario)

    def on_start(self, view: View) -> Commands:
        self.meter = Meter(view)
        commands = self.inner.on_start(view)
        self.tick_s = self.inner.tick_s
        return commands

    def on_task(self, task: Task, view: View) -> Answer:
        self.meter.open(task)
        return self.inner.on_task(task, view)

    def on_done(self, task: Task, view: View) -> Commands:
        self.meter.close(task)
        return self.inner.on_done(task, view)
