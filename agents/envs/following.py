"""The agent of an environment in which only some nodes act, or have only some controls."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from enum import Enum
from typing import Any

from edgelark.agents.baselines.placing import Placing
from edgelark.agents.registry import make_agent
from edgelark.simcore.api import (
    Command,
    Commands,
    Drop,
    Hold,
    Move,
    Place,
    Set,
    Submit,
    Task,
    View,
    Wake,
    overrides,
)
from edgelark.simcore.scenario.plugins import Plugin
from edgelark.simcore.stepper import ASK

PLACEMENT = "placement"
_SETTINGS = {  # of `Set`, each with the controls that change it
    "power_w": ("power", "send"),
    "battery_share": ("battery_share",),
    "charging_w": ("charging",),
    "frequency_hz": (),
    "subcarriers": (),
    "price": (),
}
Controls = Mapping[str, Collection[str]]  # those that each acting node has, by its name


class _Tag(Enum):
    TICK = "the followed agent's tick"


def of_controls(commands: Any, controls: Controls, inside: bool) -> Iterator[Any]:
    """Yield what of some commands is within the nodes' controls, or else what is outside them."""

    def keeps(node: Any, *names: str) -> bool:
        own = controls.get(getattr(node, "name", node), ())
        return any(name in own for name in names) == inside

    for each in [commands] if isinstance(commands, Command) else commands or ():
        if isinstance(each, Set):
            lost = {key: None for key, names in _SETTINGS.items() if not keeps(each.device, *names)}
            rest = replace(each, **lost)  # type: ignore[arg-type]
            if any(getattr(rest, key) is not None for key in _SETTINGS):
                yield rest
        elif _is_kept(each, keeps):
            yield each


def _is_kept(command: Any, keeps: Callable[..., bool]) -> bool:
    if isinstance(command, Move):
        return keeps(command.node, "east")
    if isinstance(command, Submit):
        return keeps(command.device, "sample")
    if isinstance(command, Place | Drop):
        return keeps(command.task.device, PLACEMENT)
    return keeps("")


class Following(Placing):
    """Asks at each tick, and leaves all outside `controls` to an agent, at that agent's own ticks.

    The tasks of a node with the control `placement` are held, and that agent does not hear of them.
    """

    def __init__(self, plugin: Plugin, tick_s: float, controls: Controls, hold: Hold) -> None:
        self.plugin, self.tick_s, self.controls, self.hold = plugin, tick_s, controls, hold
        self.is_ticking = False

    def _rest(self, commands: Any) -> list[Any]:
        return [*of_controls(commands, self.controls, False), *self._next_tick(None)]

    def _next_tick(self, after_s: float | None) -> list[Wake]:
        agent = self.placement
        if self.is_ticking or agent.tick_s is None or not overrides(agent, "on_tick"):
            return []
        self.is_ticking = True
        return [Wake(agent.tick_s if after_s is None else after_s, _Tag.TICK)]

    def _holds(self, task: Task) -> bool:
        return PLACEMENT in self.controls.get(task.device, ())

    def on_start(self, view: View) -> Commands:
        self.placement = make_agent(self.plugin)  # within the run, where users' code is fresh
        commands = super().on_start(view)
        return [*self._next_tick(0.0), *self._rest(commands)]

    def on_task(self, task: Task, view: View) -> Any:
        if self._holds(task):
            return self.hold
        answer = super().on_task(task, view)
        if isinstance(answer, list | tuple) and any(isinstance(each, Command) for each in answer):
            return self._rest(answer)
        ticks = self._next_tick(None)
        return (
            [*answer, *ticks] if isinstance(answer, list) else [answer, *ticks] if ticks else answer
        )

    def on_tick(self, view: View) -> Any:
        return ASK

    def on_wake(self, tag: Any, view: View) -> Commands:
        if tag is not _Tag.TICK:
            return self._rest(super().on_wake(tag, view))
        self.is_ticking = False
        return self._rest(self.placement.on_tick(view))

    def on_done(self, task: Task, view: View) -> Commands:
        if self._holds(task) or not overrides(self.placement, "on_done"):
            return None
        return self._rest(self.placement.on_done(task, view))

    def constant_plan(self) -> None:
        return None
