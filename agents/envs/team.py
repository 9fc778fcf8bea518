"""An environment in which chosen nodes act at each tick, each with controls of its own."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from edgelark.agents.envs.environments import ScenarioEnv, Step, box, placement_of
from edgelark.agents.envs.episodes import TickEpisode
from edgelark.agents.envs.following import Following
from edgelark.agents.envs.scales import LIMIT
from edgelark.agents.envs.slots import Repayments, hold_until
from edgelark.agents.envs.team_layout import Team, TeamLayout, groups_of
from edgelark.agents.registry import make_agent
from edgelark.simcore.api import Command, Hold, InputError
from edgelark.simcore.scenario.plugins import Plugin
from edgelark.simcore.scenario.schema import Scenario


def node_of(agent: str) -> str:
    """The agent robot_3 is the node robot-3."""
    return "-".join(agent.rsplit("_", 1))


def members(layout: TeamLayout, scenario: Scenario) -> dict[str, list[str]]:
    """Return the names of each group's agents."""
    groups = groups_of(scenario)
    return {name: [f"{name}_{i}" for i in range(groups[name].size)] for name in layout.controls}


def following(layout: TeamLayout, scenario: Scenario) -> tuple[dict[str, Any], Hold]:
    """Return what `Following` needs: each acting node's controls, and how a task is held."""
    groups = members(layout, scenario).items()
    controls = {node_of(agent): layout.controls[name] for name, own in groups for agent in own}
    return controls, hold_until(layout.tick_s, scenario) if layout.arrivals else Hold()


def as_commands(answer: Any) -> list[Any]:
    """Return what a user's `act` gave as a list."""
    return [answer] if isinstance(answer, Command) else list(answer or ())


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
        relative: Makes a level of 0 the scenario's own setting, as in `train`.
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
        relative: bool = False,
        **own: Any,
    ) -> None:
        super().__init__(scenario, (spaces.Dict(), spaces.Dict()), **own)
        layout = TeamLayout.of(scenario, acting, controls, actions, order, tick, relative)
        self.layout, self.tick_s = layout, layout.tick_s
        for name in (name for name, own in layout.controls.items() if not (own or self.own_act)):
            raise InputError(f"{name} has none of the controls, so cannot act.")
        self.members = members(layout, scenario)
        self.groups = {agent: name for name, own in self.members.items() for agent in own}
        self._following = following(layout, scenario)
        self.followed = self._followed(placement, acting is None and controls is None)
        self.observation_spaces: dict[str, Space[Any]] = {}
        self.action_spaces: dict[str, Space[Any]] = {}
        for name, agents in self.members.items():
            seen = self.own_observe or box(len(self.features(agents[0])), LIMIT)
            done = self.own_act or layout.action_space(name)
            for agent in agents:
                self.observation_spaces[agent] = (
                    seen
                    if isinstance(seen, Space)
                    else _space_of(self.observation_space, agent, name)
                )
                self.action_spaces[agent] = (
                    done if isinstance(done, Space) else _space_of(self.action_space, agent, name)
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

    def features(self, agent: str) -> list[str]:
        """Return the names of what an agent sees."""
        layout, group = self.layout, self.groups[agent]
        has_row = layout.ticks and group in layout.ticks.groups(self.scenario)
        if not (layout.places(group) or has_row):
            raise InputError(f"{group} has no built-in observation. Give observe.")
        return layout.features(group)

    def _begin(self, seed: int) -> None:
        scenario = self.scenario.model_copy(update={"agent": self.followed})  # so it starts fresh
        agent = Following(self.followed, self.tick_s, *self._following)
        self.episode = episode = TickEpisode(scenario, seed, agent, self.tick_s, self.stepper)
        self.team = Team(self.layout, episode.observer)
        self._repayments = Repayments(episode, self.layout.arrivals)

    def _observation(self) -> dict[str, Any]:
        self.team.find_tasks(self.episode.summary is not None)
        if self.own_observe:
            return {agent: self.own_observe(agent, self.view) for agent in self.groups}
        found: dict[str, Any] = {}
        for name, rows in self.team.observe().items():
            found.update(zip(self.members[name], rows, strict=True))
        return found

    def _step(self, action: Mapping[str, Any]) -> Step:
        if act := self.own_act:
            answers = [act(agent, action[agent], self.view) for agent in self.groups]
            cost = self.episode.step([each for answer in answers for each in as_commands(answer)])
        else:
            rows = {name: self._stacked(agents, action) for name, agents in self.members.items()}
            cost = self._repayments.step(self.team.commands(rows))
        return self._result(cost, {})

    def _stacked(self, agents: list[str], actions: Mapping[str, Any]) -> Any:
        """Return the actions of one group, with a row for each member."""
        space = self.action_spaces[agents[0]]
        size = int(np.prod(space.shape or ()))
        with suppress(ValueError):  # of actions whose shapes differ
            return np.array([actions[agent] for agent in agents]).reshape(len(agents), size)
        for agent in (agent for agent in agents if np.size(actions[agent]) != size):
            raise InputError(f"The action of {agent} is not in {space}.")
        return np.array([np.ravel(actions[agent]) for agent in agents])
