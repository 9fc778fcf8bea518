"""An environment in which chosen nodes act at each tick, each with controls of its own."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from edgelark.agents.envs import steering
from edgelark.agents.envs.environments import (
    ScenarioEnv,
    Step,
    box,
    placement_of,
    tick_of,
)
from edgelark.agents.envs.episodes import TickEpisode
from edgelark.agents.envs.following import PLACEMENT, Following, of_controls
from edgelark.agents.envs.scales import LIMIT, checked_action, checked_choice
from edgelark.agents.envs.slots import SlotEnv
from edgelark.agents.envs.tick_layout import TickLayout, controls_of
from edgelark.agents.options import one_of
from edgelark.agents.registry import make_agent
from edgelark.simcore.api import Command, Hold, InputError
from edgelark.simcore.scenario.nodes import DeviceGroup, StationGroup
from edgelark.simcore.scenario.plugins import Plugin
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.workload import OnDemand


def node_of(agent: str) -> str:
    """The agent robot_3 is the node robot-3."""
    return "-".join(agent.rsplit("_", 1))


def _controls_of_group(group: DeviceGroup | StationGroup) -> set[str]:
    has: dict[str, Any] = dict.fromkeys(steering.CONTROLS, steering.is_steered(group))
    if isinstance(group, StationGroup):
        has["charging"] = group.charger
    else:
        has |= dict.fromkeys(("power", "send"), group.transmitter.power)
        has["sample"] = any(isinstance(flow.arrivals, OnDemand) for flow in group.tasks)
        has |= {"battery_share": group.battery and group.has_grid, PLACEMENT: group.tasks}
    return {name for name in has if has[name]}


def _chosen(name: str, given: str | Collection[str], known: Collection[str]) -> list[str]:
    """Return them in the order of `known`."""
    names = {one_of(name, each, known) for each in ([given] if isinstance(given, str) else given)}
    if not names:
        raise InputError(f"{name} is empty. Give some of: {', '.join(known)}.")
    return [each for each in known if each in names]


def _space_of(given: Any, agent: str, group: str) -> Space[Any]:
    space = given if isinstance(given, Space) else given.get(agent, given.get(group))
    if not isinstance(space, Space):
        raise InputError(f"There is no space for {agent}. Give one by its name or its group's.")
    return space


class TeamEnv(ScenarioEnv):
    """Observations and actions are dictionaries by agent.

    Args:
        acting: The groups that are agents; by default, all that have one of the controls.
        controls: Some of Control-v0's, and "placement"; by default, all of Control-v0's, or
            "placement" if there is none.
        placement: The agent that all else follows; by default, the scenario's.
    """

    episode: TickEpisode

    def __init__(
        self,
        scenario: Scenario,
        acting: Collection[str] | None = None,
        controls: Collection[str] | None = None,
        actions: str | None = None,
        order: str = "gain",
        tick: str | None = None,
        placement: Any = None,
        **own: Any,
    ) -> None:
        super().__init__(scenario, (spaces.Dict(), spaces.Dict()), **own)
        groups: dict[str, DeviceGroup | StationGroup] = {**scenario.devices, **scenario.stations}
        possible = controls_of(scenario)
        chosen = list(possible) or [PLACEMENT]
        if controls is not None:
            chosen = _chosen("controls", controls, (*possible, PLACEMENT))
        if len(set(steering.CONTROLS).intersection(chosen)) == 1:
            raise InputError("east and north are one velocity. Give both among the controls.")
        has = {n: [c for c in chosen if c in _controls_of_group(g)] for n, g in groups.items()}
        names = (
            [n for n in groups if has[n]] if acting is None else _chosen("acting", acting, groups)
        )
        for name in (name for name in names if not (has[name] or self.own_act)):
            raise InputError(f"{name} has none of the controls {', '.join(chosen)}, so cannot act.")
        self.groups = {f"{name}_{i}": name for name in names for i in range(groups[name].size)}
        if not self.groups:
            raise InputError(f"No node has any of the controls {', '.join(chosen)}.")
        self.nodes = {agent: node_of(agent) for agent in self.groups}
        self.controls = {self.nodes[agent]: has[name] for agent, name in self.groups.items()}
        used = {control for name in names for control in has[name]}
        actions = actions or ("discrete" if used == {PLACEMENT} else "continuous")
        self.is_discrete = (
            one_of("actions", actions, ("discrete", "grid", "continuous")) != "continuous"
        )

        self.slots = SlotEnv(scenario, actions, order, tick) if PLACEMENT in used else None
        self.tick_s = self.slots.tick_s if self.slots else tick_of(scenario, tick)
        self.layout = TickLayout.of(scenario, False, self.tick_s) if possible else None
        self.peers = steering.peers_in_view(scenario)
        self.followed = self._followed(placement, acting is None and controls is None)
        self._levels = {n: tuple(c for c in has[n] if c != PLACEMENT) for n in names}
        self._grids = {
            name: replace(self.layout, controls=levels).grid
            for name, levels in self._levels.items()
            if self.layout and levels and self.is_discrete
        }
        self.observation_spaces: dict[str, Space[Any]] = {}
        self.action_spaces: dict[str, Space[Any]] = {}
        for agent, name in self.groups.items():
            self.observation_spaces[agent] = (
                _space_of(self.observation_space, agent, name)
                if self.own_observe
                else box(len(self.features(agent)), LIMIT)
            )
            self.action_spaces[agent] = (
                _space_of(self.action_space, agent, name) if self.own_act else self._actions(agent)
            )
        self.observation_space, self.action_space = spaces.Dict(), spaces.Dict()

    def _followed(self, given: Any, all_act: bool) -> Plugin:
        scenario = self.scenario
        for name, group in scenario.devices.items():
            if group.agent and name not in self.groups.values():
                raise InputError(
                    f"{name} does not act, and would follow the scenario's agent in place of its "
                    f"own. Remove devices.{name}.agent."
                )
        if given or all_act or "agent" not in scenario.model_fields_set:
            return placement_of(scenario, given)
        make_agent(scenario.agent).check(scenario)
        return scenario.agent

    def _layouts(self, agent: str) -> tuple[TickLayout | None, SlotEnv | None]:
        """Return what gives an agent's row of Control-v0, and what gives its task."""
        slots = self.slots if PLACEMENT in self.controls[self.nodes[agent]] else None
        return self.layout if self._levels[self.groups[agent]] or not slots else None, slots

    def features(self, agent: str) -> list[str]:
        """Return the names of what an agent sees."""
        layout, slots = self._layouts(agent)
        group = self.groups[agent]
        if not slots and not (layout and group in layout.groups(self.scenario)):
            raise InputError(f"{group} has no built-in observation. Give observe.")
        row = [*layout.features, *steering.peer_features(self.peers)] if layout else []
        return row + (slots.features if slots else [])

    def _actions(self, agent: str) -> Space[Any]:
        group, (_, slots) = self.groups[agent], self._layouts(agent)
        targets = len(slots.layout.actions) if slots else 0
        if not self.is_discrete:
            return box(len(self._levels[group]) + targets)
        sizes = [size for size in (len(self._grids.get(group, ())), targets) if size]
        return spaces.MultiDiscrete(sizes) if sizes[1:] else spaces.Discrete(sizes[0])

    def _begin(self, seed: int) -> None:
        scenario = self.scenario.model_copy(update={"agent": self.followed})  # so it starts fresh
        hold = self.slots.hold if self.slots else Hold()
        agent = Following(self.followed, self.tick_s, self.controls, hold)
        self.episode = episode = TickEpisode(scenario, seed, agent, self.tick_s, self.stepper)
        stations = episode.observer.controlled if self.layout and self.layout.stations else []
        self._nodes: list[Any] = [*self.view.devices, *stations]
        self._row = {node.name: row for row, node in enumerate(self._nodes)}
        if self.slots:
            self.slots.join(episode, [n for n, own in self.controls.items() if PLACEMENT in own])

    def _observation(self) -> dict[str, Any]:
        if self.slots:
            self.waiting = self.slots._observation().reshape(self.slots.rows, -1)
        if self.own_observe:
            return {agent: self.own_observe(agent, self.view) for agent in self.groups}
        observer, found = self.episode.observer, {}
        if self.layout and any(self._layouts(agent)[0] for agent in self.groups):
            rows = self.layout.observe(observer).reshape(len(self._nodes), -1)
            rows = np.hstack([rows, steering.peers(self._nodes, observer.area, self.peers)])
        for agent, node in self.nodes.items():
            (layout, slots), row = self._layouts(agent), self._row[node]
            parts = ([rows[row]] if layout else []) + ([self.waiting[row]] if slots else [])
            found[agent] = np.concatenate(parts)
        return found

    def _step(self, action: Mapping[str, Any]) -> Step:
        if self.own_act:
            commands: list[Any] = []
            for agent in self.groups:
                own = self.own_act(agent, action[agent], self.view)
                commands += [own] if isinstance(own, Command) else own or ()
        else:
            commands = list(self._commands(action))
        cost = self.slots.advance(commands) if self.slots else self.episode.step(commands)
        return self._result(cost, {})

    def _commands(self, actions: Mapping[str, Any]) -> Iterator[Any]:
        layout, placing = self.layout, {}
        levels = np.zeros((len(self._nodes), len(layout.controls) if layout else 0))
        for agent, group in self.groups.items():
            row, names = self._row[self.nodes[agent]], self._levels[group]
            own, placing[row] = self._divided(agent, actions[agent])
            if layout:
                levels[row, [layout.controls.index(name) for name in names]] = own
        if layout and any(self._levels.values()):
            commands = layout.commands(levels.ravel(), self.episode.observer)
            yield from of_controls(commands, self.controls, True)
        if self.slots:
            yield from self.slots.placements(placing)

    def _divided(self, agent: str, action: Any) -> tuple[Any, Any]:
        """Return the levels of an agent's controls, and the action that places its tasks."""
        group = self.groups[agent]
        size = int(np.prod(self.action_spaces[agent].shape or ()))
        if not self.is_discrete:
            values, count = checked_action(action, size), len(self._levels[group])
            return values[:count], np.array(values[count:])
        if len(choices := np.ravel(action)) != size:
            raise InputError(f"The action of {agent} is not in {self.action_spaces[agent]}.")
        grid = self._grids.get(group)
        return grid[checked_choice(choices[0], len(grid))] if grid else (), choices[-1]
