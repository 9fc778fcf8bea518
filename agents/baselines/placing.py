"""The base of agents that act at ticks and place no task themselves."""

from __future__ import annotations

from typing import Any

from edgelark.simcore.api import (
    Agent,
    Commands,
    ImpossibleAction,
    Plan,
    Subtask,
    Task,
    View,
    overrides,
    skips_on_task,
)


class Placing(Agent):
    """Leaves the placing of tasks to another agent."""

    def __init__(self, placement: Agent, tick_s: float | None) -> None:
        self.placement = placement
        self.tick_s = tick_s

    def on_start(self, view: View) -> Commands:
        return self.placement.on_start(view)

    def on_wake(self, tag: Any, view: View) -> Commands:
        if not overrides(self.placement, "on_wake"):
            raise ImpossibleAction("Wake needs an agent that has on_wake(self, tag, view).")
        return self.placement.on_wake(tag, view)

    def on_task(self, task: Task, view: View) -> Any:
        if task.is_graph and skips_on_task(self.placement):
            return {}
        return self.placement.on_task(task, view)

    def on_ready(self, subtask: Subtask, view: View) -> Any:
        if not overrides(self.placement, "on_ready"):
            raise ImpossibleAction(f'the plan leaves out "{subtask.name}". Give it a Part.')
        return self.placement.on_ready(subtask, view)

    def constant_plan(self) -> Plan | None:
        return None if skips_on_task(self.placement) else self.placement.constant_plan()
