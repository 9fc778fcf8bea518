"""The environments with an agent for each device, in PettingZoo's two forms."""

from __future__ import annotations

import inspect
from copy import deepcopy
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from pettingzoo import AECEnv, ParallelEnv

from edgelark.agents.envs.environments import (
    RENDERING,
    ControlEnv,
    OffloadEnv,
    ScenarioEnv,
    box,
    row_spaces,
    tick_of,
)
from edgelark.agents.envs.global_state import GlobalState
from edgelark.agents.envs.scales import LIMIT
from edgelark.agents.envs.slots import SlotEnv, slot_features
from edgelark.agents.envs.surroundings import Surroundings
from edgelark.agents.envs.team import TeamEnv, node_of
from edgelark.simcore.api import Copyable, Task


class _PerDevice(Copyable):
    """The device robot-3 is the agent robot_3, as PettingZoo spells its names."""

    env: Any
    _last: Any  # the latest observation of the whole environment

    def _wrap(self, env: ScenarioEnv) -> None:
        """The user's `reward` is for each agent, so the whole environment must not apply it."""
        self._own_reward: Any = env.own_reward
        self.env, env.own_reward = env, None
        self.render_mode = env.render_mode
        self._names_agent = self._own_reward is not None and (
            "agent" in inspect.signature(self._own_reward).parameters
        )

    @property
    def has_own_reward(self) -> bool:
        return self._own_reward is not None

    def _shaped(self, rewards: dict[str, float]) -> dict[str, float]:
        """Apply the user's `reward` to each agent's own reward and own ended tasks."""
        if self._own_reward is None:
            return rewards
        ended: dict[str, list[Task]] = {agent: [] for agent in rewards}
        for task in self.env.episode.ended:
            if task.device in self._names:
                ended[self._names[task.device]].append(task)
        view, shaped = self.env.view, {}
        for agent, own in rewards.items():
            named = {"agent": agent} if self._names_agent else {}
            shaped[agent] = float(self._own_reward(own, ended[agent], view, **named))
        return shaped

    def _begin(self, seed: int | None) -> None:
        self._last, _ = self.env.reset(seed=seed)
        self.agents = list(self.possible_agents)
        self._names = {node_of(agent): agent for agent in self.agents}

    def _make_spaces(self, env: ScenarioEnv, observations: Space[Any], actions: Space[Any]) -> None:
        sizes = {name: group.size for name, group in env.scenario.devices.items()}
        if isinstance(env, ControlEnv):
            sizes = env.layout.groups(env.scenario)
        self.possible_agents = [f"{name}_{i}" for name, size in sizes.items() for i in range(size)]
        self.observation_spaces = dict.fromkeys(self.possible_agents, observations)
        self.action_spaces = {agent: deepcopy(actions) for agent in self.possible_agents}

    def _make_state(self, env: ScenarioEnv, tick_s: float, last: Space[Any] | None) -> None:
        """`last` is the space of what follows the global state: the tasks that wait."""
        self._global, self._last_space = GlobalState(env.scenario, tick_s), last
        common = box(self._global.size, LIMIT)
        self.state_space = (
            spaces.flatten_space(spaces.Tuple([common, last])) if last is not None else common
        )

    def state(self) -> Any:
        """Return what a central critic may see, within `state_space`."""
        common = self._global.observe(self.env.episode.observer)
        if self._last_space is None:
            return common
        last: Any = spaces.flatten(self._last_space, self._waiting())
        return np.concatenate([common, last], dtype=self.state_space.dtype)

    def _waiting(self) -> Any:
        return self._last

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def render(self) -> Any:
        """Return the map of this moment as rows of RGB pixels; None without a `render_mode`."""
        return self.env.render()

    def close(self) -> None:
        pass


class OffloadAEC(_PerDevice, AECEnv):  # type: ignore[misc]
    """The device whose task or subtask waits acts. Each pays for its own, and shares the rest."""

    metadata = {"name": "edgelark_offload_v0", "is_parallelizable": False, **RENDERING}  # noqa: RUF012

    def __init__(self, env: OffloadEnv) -> None:
        self._wrap(env)
        self._make_spaces(env, env.observation_space, env.action_space)
        tick_s = env.scenario.slot or tick_of(env.scenario, None)
        self._make_state(
            env, tick_s, env.observation_space if env.observation_space.is_np_flattenable else None
        )

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._begin(seed)
        self._seen = dict.fromkeys(self.agents, self._last)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, Any] = {agent: {} for agent in self.agents}
        self.agent_selection = self._names[self.env.episode.task.device]

    def observe(self, agent: str) -> Any:
        """Return what the agent saw at its latest turn."""
        return self._seen[agent]

    def step(self, action: Any) -> None:
        if self.truncations[self.agent_selection]:
            self._was_dead_step(action)
            return
        self._cumulative_rewards[self.agent_selection] = 0.0
        observation, reward, _, ended, info = self.env.step(action)
        self._last = observation
        episode = self.env.episode
        rest = reward + sum(cost for _, cost in episode.bills)
        rewards = dict.fromkeys(self.agents, rest / len(self.agents))
        for device, cost in episode.bills:
            rewards[self._names[device]] -= cost
        self.rewards = self._shaped(rewards)
        self._accumulate_rewards()
        if ended:
            self.truncations = dict.fromkeys(self.agents, True)
            self.infos = {agent: {"summary": info["summary"]} for agent in self.agents}
        else:
            self.agent_selection = self._names[episode.task.device]
            self._seen[self.agent_selection] = observation


class _AtTicks(_PerDevice, ParallelEnv):  # type: ignore[misc]
    """All agents act at each tick, and each pays its own cost."""

    def _each(self, observation: Any) -> dict[str, Any]:
        """Return each agent's part of the whole environment's observation."""
        raise NotImplementedError

    def _joint(self, actions: dict[str, Any]) -> Any:
        raise NotImplementedError

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        self._begin(seed)
        self._stations = [node for node in self._names if node not in self.env.episode.row]
        self._flown = self._propulsion_costs()
        # TorchRL takes any keys of these infos to be those of every step.
        return self._each(self._last), {agent: {} for agent in self.agents}

    def _propulsion_costs(self) -> dict[str, float]:
        stepper = self.env.episode.stepper
        return {name: stepper.propulsion_cost(name) for name in self._stations}

    def _costs(self) -> list[float]:
        """A station pays its own propulsion. It serves all devices, so it pays a share of each."""
        episode, before = self.env.episode, self._flown
        self._flown = self._propulsion_costs()
        flown = {name: cost - before[name] for name, cost in self._flown.items()}
        devices = np.array(episode.costs) - sum(flown.values()) / len(episode.costs)
        rows = len(devices) + len(flown)
        share, kept = devices.sum() / rows, len(devices) / rows
        return [
            flown[node] + share if node in flown else kept * devices[episode.row[node]]
            for node in self._names
        ]

    def step(self, actions: dict[str, Any]) -> Any:
        agents = self.possible_agents
        self._last, reward, _, ended, info = self.env.step(self._joint(actions))
        costs = np.array(self._costs()) * (reward != 0)
        rewards = (reward + costs.sum()) / len(agents) - costs
        self.agents = [] if ended else self.agents
        return (
            self._each(self._last),
            self._shaped(dict(zip(agents, rewards.tolist(), strict=True))),
            dict.fromkeys(agents, False),
            dict.fromkeys(agents, ended),
            {agent: dict(info) for agent in agents},
        )


class TickParallel(_AtTicks):
    """Every device, and every station with a control, acts, and all have the same spaces."""

    def __init__(self, env: ControlEnv | SlotEnv) -> None:
        self._wrap(env)
        offloads = isinstance(env, SlotEnv)
        self.metadata = {
            "name": f"edgelark_{'slots' if offloads else 'control'}_v0",
            **RENDERING,
        }
        self._surroundings = Surroundings() if offloads else Surroundings.of(env.scenario)
        self._features = [*env.features, *self._surroundings.features]
        self._make_state(env, env.tick_s, env.observation_space if offloads else None)
        self._make_spaces(env, *row_spaces(len(self._features), env.layout))

    def features(self, agent: str) -> list[str]:
        """Return the names of what an agent sees."""
        return self._features

    def _each(self, observation: Any) -> dict[str, Any]:
        rows = observation.reshape(len(self.possible_agents), -1)
        if self._surroundings != Surroundings():
            observer = self.env.episode.observer
            nodes = [*observer.view.devices, *observer.controlled][: len(rows)]
            rows = np.hstack([rows, self._surroundings.observe(nodes, observer)])
        return dict(zip(self.possible_agents, rows, strict=True))

    def _joint(self, actions: dict[str, Any]) -> Any:
        return [actions[agent] for agent in self.possible_agents]


class TeamParallel(_AtTicks):
    """Chosen groups act, each with the spaces of its own controls or of the user's functions."""

    metadata = {"name": "edgelark_team_v0", **RENDERING}  # noqa: RUF012

    def __init__(self, env: TeamEnv) -> None:
        self._wrap(env)
        self.possible_agents = list(env.groups)
        self.observation_spaces = env.observation_spaces
        self.action_spaces = {agent: deepcopy(each) for agent, each in env.action_spaces.items()}
        devices = sum(group.size for group in env.scenario.devices.values())
        width = len(slot_features(env.layout.arrivals)) if env.layout.arrivals else 0
        self._make_state(env, env.tick_s, box(devices * width, LIMIT) if width else None)
        # The rows and columns of each part of `state()`.
        self.state_shapes = [*self._global.shapes, (devices, width)]

    def features(self, agent: str) -> list[str]:
        """Return the names of an agent's built-in observation."""
        return list(self.env.features(agent))

    def _waiting(self) -> Any:
        return self.env.team.tasks

    def _each(self, observation: Any) -> dict[str, Any]:
        return dict(observation)

    def _joint(self, actions: dict[str, Any]) -> Any:
        return actions
