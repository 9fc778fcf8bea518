"""Offloading in slots: at each boundary, all devices place their new tasks at once."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from edgelark.agents.envs.arrival_layout import ArrivalLayout, Options
from edgelark.agents.envs.asking import HoldsUntilTicks
from edgelark.agents.envs.environments import ScenarioEnv, Step, row_spaces, tick_of
from edgelark.agents.envs.episodes import TickEpisode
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
        **own: Any,
    ) -> None:
        self.layout = layout = ArrivalLayout.named(scenario, actions, order)
        if layout.graphs:
            raise InputError("Subtasks become ready one by one, not in slots. Use aec_env.")
        self.tick_s = scenario.slot if scenario.slot and tick is None else tick_of(scenario, tick)
        self.hold = hold_until(self.tick_s, scenario)
        self.features = ["has_task", *layout.features]
        self.rows = rows = sum(group.size for group in scenario.devices.values())
        super().__init__(scenario, row_spaces(len(self.features), layout, rows), **own)

    def _begin(self, seed: int) -> None:
        agent = HoldsUntilTicks(self.tick_s, self.hold)
        episode = TickEpisode(self.scenario, seed, agent, self.tick_s, self.stepper)
        self.join(episode, episode.row)

    def join(self, episode: TickEpisode, devices: Iterable[str]) -> None:
        """Place the tasks of these devices in an episode."""
        self.episode, self._devices = episode, set(devices)
        self._helped: dict[int, list[Part]] = {}  # the parts at helpers, of each open task

    def _observation(self) -> Any:
        episode, layout = self.episode, self.layout
        held = self.view.held if episode.summary is None else []
        held = [task for task in held if task.device in self._devices]
        self._held: list[tuple[Task, Options]] = [(t, layout.options(t, self.view)) for t in held]
        rows = np.zeros((self.rows, len(self.features)), np.float32)
        for task, options in reversed(self._held):
            row = rows[episode.row[task.device]]
            row[0], row[1:] = 1.0, layout.observe(task, options, episode.observer)
        return rows.ravel()

    def _step(self, action: Any) -> Step:
        actions = action if self.layout.discrete else np.reshape(action, (self.rows, -1))
        return self._result(self.advance(self.placements(actions)), {})

    def placements(self, actions: Any) -> list[Place]:
        """Return the commands for the observed tasks. `actions` has one for each device's row."""
        episode, commands = self.episode, []
        for task, options in self._held:
            own = actions[episode.row[task.device]]
            plan = self.layout.plan(own, task, options, episode.observer)
            commands.append(Place(task, plan))
            if self.layout.neighbours:
                parts = [plan] if isinstance(plan, Part) else plan
                self._helped[task.id] = [part for part in parts if self.view.helper(part.target)]
        return commands

    def advance(self, commands: Any) -> float:
        """Take a step, and return its cost."""
        episode = self.episode
        cost = episode.step(commands)
        if self._helped:
            self._repay_helpers()
        return cost

    def _repay_helpers(self) -> None:
        """Move the cost of helping to the owners, who chose it. Helpers get it back by share."""
        episode = self.episode
        for task in episode.ended:
            if parts := self._helped.pop(task.id, None):
                cost = episode.stepper.cost(task.others_j)
                episode.costs[episode.row[task.device]] += cost
                per_share = cost / sum(part.share for part in parts)
                for part in parts:
                    episode.costs[episode.row[part.target]] -= per_share * part.share
