"""Offloading in slots: at each boundary, all devices place their new tasks at once."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgelark.agents.envs.arrival_layout import ArrivalLayout, Options
from edgelark.agents.envs.asking import HoldsUntilTicks
from edgelark.agents.envs.devices import Observer
from edgelark.agents.envs.environments import ScenarioEnv, Step, row_spaces, tick_of
from edgelark.agents.envs.episodes import TickEpisode
from edgelark.agents.envs.scales import Values
from edgelark.simcore.api import Hold, InputError, Part, Place, Task
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.workload import BernoulliArrivals, PeriodicArrivals
from edgelark.simcore.stepper import HoldForTick


def is_in_step(tick_s: float, scenario: Scenario) -> bool:
    """Return whether no task can start between ticks, so that a wait for the next costs nothing."""
    tick_ns = round(tick_s * 1e9)

    def is_on_ticks(time_s: Any) -> bool:
        return isinstance(time_s, float) and round(time_s * 1e9) % tick_ns == 0

    def arrives_on_ticks(arrivals: Any) -> bool:
        if isinstance(arrivals, PeriodicArrivals):
            return is_on_ticks(arrivals.period) and is_on_ticks(arrivals.start)
        return isinstance(arrivals, BernoulliArrivals) and is_on_ticks(arrivals.slot)

    flows = (flow for group in scenario.devices.values() for flow in group.tasks)
    return tick_s == scenario.slot or all(arrives_on_ticks(flow.arrivals) for flow in flows)


def hold_until(tick_s: float, scenario: Scenario) -> Hold:
    """Return the answer that keeps a task for the next tick, if the scenario allows one."""
    if is_in_step(tick_s, scenario):
        return HoldForTick()
    if not scenario.allows("hold"):
        raise InputError(
            "Tasks are held until the next tick, and the scenario's choices leave out hold. "
            "Add that to choices, or make the tick the scenario's slot."
        )
    return Hold()


def slot_layout(scenario: Scenario, actions: str, order: str, relative: bool) -> ArrivalLayout:
    layout = ArrivalLayout.named(scenario, actions, order, relative=relative)
    if layout.graphs:
        raise InputError("Subtasks become ready one by one, not in slots. Use aec_env.")
    return layout


def slot_tick(scenario: Scenario, given: str | None) -> float:
    return scenario.slot if scenario.slot and given is None else tick_of(scenario, given)


def slot_features(layout: ArrivalLayout) -> list[str]:
    return ["has_task", *layout.features]


class Waiting:
    """The tasks of some devices that wait for a tick, in one run."""

    def __init__(self, layout: ArrivalLayout, observer: Observer, rows: Mapping[str, int]) -> None:
        """`rows` gives the place of each of these devices in `view.devices`."""
        self.layout, self.observer, self.rows = layout, observer, rows
        self.shape = len(observer.view.devices), len(slot_features(layout))

    def observe(self, has_ended: bool = False) -> NDArray[np.float32]:
        """Return a row for each device of the run."""
        layout, observer, view = self.layout, self.observer, self.observer.view
        held = [] if has_ended else [task for task in view.held if task.device in self.rows]
        self._held: list[tuple[Task, Options]] = [(t, layout.options(t, view)) for t in held]
        oldest = {self.rows[task.device]: (task, options) for task, options in self._held[::-1]}
        values = Values(self.shape[0] * self.shape[1])
        for row, (task, options) in oldest.items():
            values.written = row * self.shape[1]
            values.add(1.0)
            layout.seeing.write(values, task, options, observer)
        found: NDArray[np.float32] = values.array().reshape(self.shape)
        return found

    def placements(self, actions: Any) -> list[Place]:
        """Return the commands for the observed tasks. `actions` has one for each device's row."""
        plan, rows, observer = self.layout.acting.plan, self.rows, self.observer
        return [
            Place(task, plan(actions[rows[task.device]], task, options, observer))
            for task, options in self._held
        ]


class Repayments:
    """Moves the cost of helping to the owners, who chose it. Helpers get it back by share."""

    def __init__(self, episode: TickEpisode, layout: ArrivalLayout | None) -> None:
        self.episode, self.has_helpers = episode, bool(layout and layout.neighbours)
        self._helped: dict[int, list[Part]] = {}  # the parts at helpers, of each open task

    def step(self, commands: list[Any]) -> float:
        """Take a step of the episode with built-in actions' commands, and return its cost."""
        episode = self.episode
        if not self.has_helpers:
            return episode.step(commands)
        for each in commands:
            if isinstance(each, Place):
                parts: Any = [each.parts] if isinstance(each.parts, Part) else each.parts
                self._helped[each.task.id] = [p for p in parts if episode.view.helper(p.target)]
        whole = episode.step(commands)
        for task in episode.ended:
            if parts := self._helped.pop(task.id, None):
                cost = episode.stepper.cost(task.others_j)
                episode.costs[episode.row[task.device]] += cost
                per_share = cost / sum(part.share for part in parts)
                for part in parts:
                    episode.costs[episode.row[part.target]] -= per_share * part.share
        return whole


class SlotEnv(ScenarioEnv):
    """A row for each device: `has_task`, and Offload-v0's observation of its oldest new task.

    A device's action places all its new tasks, and means nothing if it has none.
    """

    episode: TickEpisode

    def __init__(
        self,
        scenario: Scenario,
        actions: str = "discrete",
        order: str = "gain",
        tick: str | None = None,
        relative: bool = False,
        **own: Any,
    ) -> None:
        self.layout = layout = slot_layout(scenario, actions, order, relative)
        self.tick_s = slot_tick(scenario, tick)
        self.hold = hold_until(self.tick_s, scenario)
        self.features = slot_features(layout)
        self.rows = rows = sum(group.size for group in scenario.devices.values())
        super().__init__(scenario, row_spaces(len(self.features), layout, rows), **own)

    def _begin(self, seed: int) -> None:
        agent = HoldsUntilTicks(self.tick_s, self.hold)
        self.episode = episode = TickEpisode(self.scenario, seed, agent, self.tick_s, self.stepper)
        self._waiting = Waiting(self.layout, episode.observer, episode.row)
        self._repayments = Repayments(episode, self.layout)

    def _observation(self) -> Any:
        return self._waiting.observe(self.episode.summary is not None).ravel()

    def _step(self, action: Any) -> Step:
        actions = action if self.layout.discrete else np.reshape(action, (self.rows, -1))
        return self._result(self._repayments.step(self._waiting.placements(actions)), {})
