"""The agents that stop a run for an environment, and what an episode raises and reports."""

from __future__ import annotations

from typing import Any, NamedTuple

from edgelark.agents.baselines.placing import Placing
from edgelark.agents.registry import make_agent
from edgelark.simcore.api import Agent, Hold, InputError, Subtask, Task, View
from edgelark.simcore.scenario.plugins import Plugin
from edgelark.simcore.stepper import ASK


class NoTask(InputError):
    """An episode has nothing to decide."""


class Settled(NamedTuple):
    """The true cost of the task that was decided at a step, counted from 0.

    The steps of a graph each have an equal share of its cost.
    """

    step: int
    cost: float


class AsksAtArrivals(Agent):
    def __init__(self, has_graphs: bool) -> None:
        self.has_graphs = has_graphs

    def constant_plan(self) -> Any:
        return None if self.has_graphs else ASK

    def on_task(self, task: Task, view: View) -> Any:
        return {} if task.is_graph else ASK

    def on_ready(self, subtask: Subtask, view: View) -> Any:
        return ASK


class AsksAtTicks(Placing):
    def __init__(self, plugin: Plugin, tick_s: float) -> None:
        self.plugin, self.tick_s = plugin, tick_s

    def on_start(self, view: View) -> Any:
        self.placement = make_agent(self.plugin)  # within the run, where users' code is fresh
        return super().on_start(view)

    def on_tick(self, view: View) -> Any:
        return ASK


class HoldsUntilTicks(Agent):
    def __init__(self, tick_s: float, hold: Hold) -> None:
        self.tick_s, self.hold = tick_s, hold

    def on_task(self, task: Task, view: View) -> Any:
        return self.hold

    def on_tick(self, view: View) -> Any:
        return ASK
