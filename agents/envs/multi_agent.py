"""The environments with an agent for each device, in PettingZoo's two forms."""

from __future__ import annotations

from copy import deepcopy
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from pettingzoo import AECEnv, ParallelEnv

from edgelark.agents.envs.environments import (
    ControlEnv,
    OffloadEnv,
    ScenarioEnv,
    box,
    row_spaces,
    tick_of,
)
from edgelark.agents.envs.global_state import GlobalState
from edgelark.agents.envs.scales import LIMIT
from edgelark.agents.envs.slots import SlotEnv
from edgelark.simcore.api import Copyable, InputError, Task


class _PerDevice(Copyable):
    """The device robot-3 is the agent robot_3, as PettingZoo spells its names."""

    render_mode = None
    env: Any
    _last: Any  # the latest observation of the whole environment

    def _wrap(self, env: ScenarioEnv) -> None:
        """The user's `reward` is for each agent, so the whole environment must not apply it."""
        self.env, self._own_reward, env.own_reward = env, env.own_reward, None

    def _shaped(self, rewards: dict[str, float]) -> dict[str, float]:
        """Apply the user's `reward` to each agent's own reward and own ended tasks."""
        if self._own_reward is None:
            return rewards
        ended: dict[str, list[Task]] = {agent: [] for agent in rewards}
        for task in self.env.episode.ended:
            ended[self._names[task.device]].append(task)
        view = self.env.view
        return {a: float(self._own_reward(own, ended[a], view)) for a, own in rewards.items()}

    def _begin(self, seed: int | None) -> None:
        self._last, _ = self.env.reset(seed=seed)
        self.agents = list(self.possible_agents)
        devices = (device.name for device in self.env.view.devices)
        self._names = dict(zip(devices, self.agents, strict=False))  # stations follow the devices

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
        last: Any = spaces.flatten(self._last_space, self._last)
        return np.concatenate([common, last], dtype=self.state_space.dtype)

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def render(self) -> None:
        """There is nothing to draw. A run's trace has a timeline."""

    def close(self) -> None:
        pass


class OffloadAEC(_PerDevice, AECEnv):  # type: ignore[misc]
    """The device whose task or subtask waits acts. Each pays for its own, and shares the rest."""

    metadata = {"name": "edgelark_offload_v0", "render_modes": [], "is_parallelizable": False}  # noqa: RUF012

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


class TickParallel(_PerDevice, ParallelEnv):  # type: ignore[misc]
    """Every device, and every station with a control, acts at each tick and pays its own cost."""

    def __init__(self, env: ControlEnv | SlotEnv) -> None:
        if env.own_observe or env.own_act:
            raise InputError("observe and act cover all devices at once. Use Control-v0 for them.")
        self._wrap(env)
        offloads = isinstance(env, SlotEnv)
        self.metadata = {
            "name": f"edgelark_{'slots' if offloads else 'control'}_v0",
            "render_modes": [],
        }
        self._make_state(env, env.tick_s, env.observation_space if offloads else None)
        self._make_spaces(env, *row_spaces(len(env.features), env.layout))

    def _each(self, values: Any) -> dict[str, Any]:
        return dict(zip(self.possible_agents, values, strict=True))

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        self._begin(seed)
        rows = self._last.reshape(len(self.agents), -1)
        # TorchRL takes any keys of these infos to be those of every step.
        return self._each(rows), {agent: {} for agent in self.agents}

    def step(self, actions: dict[str, Any]) -> Any:
        agents = self.possible_agents
        observation, reward, _, ended, info = self.env.step([actions[agent] for agent in agents])
        self._last = observation
        costs = np.array(self.env.row_costs()) * (reward != 0)
        rewards = (reward + costs.sum()) / len(agents) - costs
        self.agents = [] if ended else self.agents
        return (
            self._each(observation.reshape(len(agents), -1)),
            self._shaped(self._each(rewards.tolist())),
            dict.fromkeys(agents, False),
            dict.fromkeys(agents, ended),
            {agent: dict(info) for agent in agents},
        )
