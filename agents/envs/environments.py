"""A scenario as a Gymnasium environment: a step for each task or subtask, or for each tick."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import count, islice
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from edgelark.agents.envs.arrival_layout import VERSION, ArrivalLayout
from edgelark.agents.envs.arrival_steps import ArrivalSteps, step_all
from edgelark.agents.envs.asking import NoTask
from edgelark.agents.envs.episodes import (
    MOST_EMPTY_EPISODES,
    TRAINING_SEEDS,
    ArrivalEpisode,
    Episode,
    TickEpisode,
)
from edgelark.agents.envs.scales import LIMIT, has_dynamics
from edgelark.agents.envs.tick_layout import TickLayout
from edgelark.agents.options import one_of, option
from edgelark.agents.registry import make_agent
from edgelark.simcore.api import (
    Copyable,
    InputError,
    RunError,
    Subtask,
    Task,
    View,
    overrides,
)
from edgelark.simcore.scenario import rules
from edgelark.simcore.scenario.nr import NrRadio
from edgelark.simcore.scenario.plugins import Plugin
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.stepper import Stepper

Step = tuple[Any, float, bool, bool, dict[str, Any]]
# Of several environments: observations, rewards, and a list for each key of info but "summary".
Steps = tuple[Any, list[float], dict[str, list[Any]]]
Spaces = tuple[gymnasium.Space[Any], gymnasium.Space[Any]]  # of observations, and of actions
Reward = Callable[[float, list[Task], View], float]  # the built-in reward, and the tasks that ended
Draw = Callable[[Stepper, list[Task]], NDArray[np.uint8]]  # a frame, given the tasks that ended
RENDERING = {"render_modes": ["rgb_array"], "render_fps": 20}
_NR_FRAME_S = 0.01  # a radio frame of 5G


class _CentredBox(spaces.Box):
    """Draws what `Box` would, which spends as long on its bounds as a step takes."""

    def sample(self, mask: None = None, probability: None = None) -> Any:
        if mask is not None or probability is not None:
            return super().sample(mask, probability)
        limit = self.high.item(0) if self.high.size else 0.0
        return self.np_random.uniform(-limit, limit, self.shape).astype(np.float32)

    def __reduce__(self) -> tuple[Any, ...]:
        # A saved model keeps its spaces, and must open without this class.
        return spaces.Box, (self.low, self.high), vars(self)


def box(size: int, limit: float = 1.0) -> spaces.Box:
    return _CentredBox(-limit, limit, (size,), np.float32)


def row_spaces(
    features: int, layout: ArrivalLayout | TickLayout, rows: int | None = None
) -> Spaces:
    """Return the spaces of observations and actions: of one row, or of `rows` side by side."""
    count, size = 1 if rows is None else rows, len(layout.actions)
    seen = box(count * features, LIMIT)
    if not layout.discrete:
        return seen, box(count * size)
    return seen, spaces.Discrete(size) if rows is None else spaces.MultiDiscrete([size] * rows)


def placement_of(scenario: Scenario, given: Any) -> Plugin:
    """By default it is the scenario's agent if that only places tasks, or else greedy."""
    agent, hooks = make_agent(scenario.agent), ("on_tick", "on_done", "on_link", "on_wake")
    places = "agent" in scenario.model_fields_set and not any(overrides(agent, h) for h in hooks)
    placement = Plugin.parse(given or (scenario.agent if places else "greedy"))
    make_agent(placement).check(scenario)  # refuses a bad one before any episode
    return placement


def tick_of(scenario: Scenario, given: str | None) -> float:
    if given is not None:
        return option("tick", given, rules.FIXED_INTERVAL)
    block_s = getattr(getattr(scenario.radio, "fading", None), "coherence_time", None)
    if block_s and isinstance(scenario.radio, NrRadio):  # whose fading changes in every slot
        block_s = max(block_s, _NR_FRAME_S)
    return make_agent(scenario.agent).tick_s or block_s or 0.1


class ScenarioEnv(Copyable, gymnasium.Env[Any, Any]):
    """What all the environments share. One takes the place of every agent in the scenario.

    It can be pickled and deep-copied at any step.

    Args:
        observe: A function that replaces the built-in observation.
        observation_space: The space of what `observe` returns.
        act: A function that replaces the built-in meaning of an action.
        action_space: The space of what `act` takes.
        reward: A function of (built-in reward, tasks that ended, view) that gives the reward.
        render_mode: "rgb_array" makes `render` draw the map.
    """

    metadata = RENDERING
    episode: Episode

    def __init__(
        self,
        scenario: Scenario,
        spaces: Spaces,
        observe: Callable[..., Any] | None = None,
        observation_space: gymnasium.Space[Any] | None = None,
        act: Callable[..., Any] | None = None,
        action_space: gymnasium.Space[Any] | None = None,
        reward: Reward | None = None,
        render_mode: str | None = None,
        stepper: type[Stepper] = Stepper,
        draw: Draw | None = None,
    ) -> None:
        if render_mode is not None:
            one_of("render_mode", render_mode, ("rgb_array",))
            if draw is None:
                raise InputError("To render an environment, make it with gymnasium.make.")
        self.render_mode, self._draw = render_mode, draw
        if (observe is None) != (observation_space is None) or (act is None) != (
            action_space is None
        ):
            raise InputError("Give observe with observation_space, and act with action_space.")
        for given in (observe, observation_space, act, action_space, reward):
            if isinstance(given, str):
                raise InputError(
                    f'An environment takes the function or space itself, and not "{given}". '
                    "Import it. Only train and a study take such a name."
                )
        self.scenario, self.stepper = scenario, stepper
        self.own_observe, self.own_act, self.own_reward = observe, act, reward
        self.observation_space = spaces[0] if observation_space is None else observation_space
        self.action_space = spaces[1] if action_space is None else action_space

    @property
    def view(self) -> View:
        """What an agent would see now."""
        return self.episode.view

    @property
    def twin(self) -> ScenarioEnv:
        """A copy without the episode, which can be sent from one process to another."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin.own_reward = None
        for name in ("episode", "_steps", "_sources"):
            vars(twin).pop(name, None)
        return twin

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Begin an episode, and return (observation, info).

        Args:
            seed: Gives the arrivals and fading of `edgelark run --seed`; by default, new ones.
            options: Not used.
        """
        super().reset(seed=seed)
        if seed is None:
            return self.reset_among(int(self.np_random.integers(*TRAINING_SEEDS)) for _ in count())
        self.action_space.seed(seed)
        self._begin(seed)
        return self._observation(), {"seed": seed}

    def reset_among(self, seeds: Iterator[int]) -> tuple[Any, dict[str, Any]]:
        """Begin the first of these seeds that has something to decide."""
        for seed in islice(seeds, MOST_EMPTY_EPISODES):
            with suppress(NoTask):
                self._begin(seed)
                return self._observation(), {"seed": seed}
        raise NoTask(
            f"No task arrives in any of {MOST_EMPTY_EPISODES} episodes, so there is nothing to "
            "decide. Give a longer duration, or more tasks."
        )

    def step(self, action: Any) -> Step:
        """Carry out `action`. Return (observation, reward, False, ended, info)."""
        return self.episode.stepper.whole_step(self._step, action)

    def render(self) -> Any:
        """Return the map of this moment as rows of RGB pixels; None without a `render_mode`."""
        if self._draw is None:
            return None
        if not hasattr(self, "episode"):
            raise RunError("Call reset() before render().")
        return self._draw(self.episode.stepper, self.episode.ended)

    @classmethod
    def step_each(cls, envs: Sequence[Any], actions: Sequence[Any]) -> Steps:
        """Take a step in each of several environments that were made alike."""
        steps = [env._step(action) for env, action in zip(envs, actions, strict=True)]
        observations, rewards, _, _, infos = zip(*steps, strict=True)
        keys = [key for key in infos[0] if key != "summary"]
        return observations, list(rewards), {key: [info[key] for info in infos] for key in keys}

    def _step(self, action: Any) -> Step:
        raise NotImplementedError

    def _begin(self, seed: int) -> None:
        raise NotImplementedError

    def _observation(self) -> Any:
        raise NotImplementedError

    def _result(self, cost: float, info: dict[str, Any]) -> Step:
        episode = self.episode
        reward = -cost
        if self.own_reward:
            reward = float(self.own_reward(reward, list(episode.ended), episode.view))
        info["elapsed_s"] = episode.elapsed_s
        if episode.summary is not None:
            info["summary"] = episode.summary
        return self._observation(), reward, False, episode.summary is not None, info


class OffloadEnv(ScenarioEnv):
    """`edgelark/Offload-v0`: a step for each task, or for each ready subtask of a graph.

    Your own functions are `observe(task, view)` and `act(action, task, view)`, which returns a
    plan. In a graph, they are given the subtask in the task's place.

    Args:
        actions: "discrete", "grid" or "continuous".
        order: Sorts the servers among the targets: by "gain", or by estimated "delay".
        layout_version: An earlier version of the observations and actions; by default, the latest.
        base: "planner" makes an action a correction to the planner's prices.
        relative: Makes a level of 0 the scenario's own setting, as in `train`.
        **own: The arguments of `ScenarioEnv`.

    Attributes:
        layout: Its `features` and `actions` name those of the spaces.
    """

    episode: ArrivalEpisode

    def __init__(
        self,
        scenario: Scenario,
        actions: str = "discrete",
        order: str = "gain",
        layout_version: int = VERSION,
        base: str = "none",
        relative: bool = False,
        **own: Any,
    ) -> None:
        self.layout = layout = ArrivalLayout.named(
            scenario, actions, order, layout_version, base, relative=relative
        )
        super().__init__(scenario, row_spaces(len(layout.features), layout), **own)

    @property
    def task(self) -> Task:
        """The task that waits for an action."""
        return self.episode.task

    @property
    def subtask(self) -> Subtask | None:
        """Its subtask that waits; None unless it is a graph."""
        return self.episode.stepper.subtask

    def action_masks(self) -> NDArray[np.bool_]:
        """Return whether the waiting task can use the target of each discrete action."""
        if self.own_act or not self.layout.discrete:
            raise InputError('Only the built-in actions "discrete" and "grid" have masks.')
        return np.array(self.layout.acting.mask(self._steps.options))

    @classmethod
    def step_each(cls, envs: Sequence[Any], actions: Sequence[Any]) -> Steps:
        """Take a step in each of several environments that were made alike."""
        first = envs[0]
        if first.own_observe or first.own_act or first.own_reward:
            return super().step_each(envs, actions)
        listed = actions.tolist() if isinstance(actions, np.ndarray) else list(actions)
        return step_all([env._steps for env in envs], listed)

    def _begin(self, seed: int) -> None:
        self.episode = ArrivalEpisode(self.scenario, seed, self.stepper)
        self._steps = ArrivalSteps(self.episode, self.layout.seeing, self.layout.acting)

    def _observation(self) -> Any:
        episode, steps = self.episode, self._steps
        if not self.own_observe:
            steps.observe()
            return steps.values.array()
        if episode.summary is not None:  # no task is left, and the last stands in for one
            return np.copy(self._last) if isinstance(self._last, np.ndarray) else self._last
        if not self.own_act:
            steps.find_options()
        self._last: Any = self.own_observe(episode.subject, episode.view)
        return self._last

    def _step(self, action: Any) -> Step:
        episode, steps = self.episode, self._steps
        if self.own_act:
            steps.choose_plan(self.own_act(action, episode.subject, episode.view))
        else:
            steps.choose(action)
        return self._result(steps.advance(False), {"settled": episode.settled})


class ControlEnv(ScenarioEnv):
    """`edgelark/Control-v0`: a step for each tick, with an action for each device.

    Stations with a control follow the devices. Your own functions are `observe(view)` and
    `act(action, view)`, which returns commands.

    Args:
        actions: "continuous" or "discrete".
        tick: The time between steps, such as "100 ms". By default it is the agent's tick, the
            coherence time (at least 10 ms under nr), or 100 ms.
        placement: The agent that places tasks. By default it is the scenario's if that does nothing
            else, or else `greedy`.
        relative: Makes a level of 0 the scenario's own setting, as in `train`.
        **own: The arguments of `ScenarioEnv`.

    Attributes:
        layout: Its `features` and `actions` name those of one device.
    """

    episode: TickEpisode

    def __init__(
        self,
        scenario: Scenario,
        actions: str = "continuous",
        tick: str | None = None,
        placement: Any = None,
        relative: bool = False,
        **own: Any,
    ) -> None:
        one_of("actions", actions, ("discrete", "continuous"))
        self.placement, tick_s = placement_of(scenario, placement), tick_of(scenario, tick)
        if own.get("act") and own.get("observe"):
            self.layout = layout = TickLayout(tick_s, False, (), has_dynamics(scenario))
        elif own.get("act"):
            self.layout = layout = TickLayout.to_observe(scenario, tick_s, relative)
        else:
            is_discrete = actions == "discrete"
            self.layout = layout = TickLayout.of(scenario, is_discrete, tick_s, relative=relative)
        self.tick_s, self.features = tick_s, layout.features
        self.rows = rows = sum(layout.groups(scenario).values())
        super().__init__(scenario, row_spaces(len(layout.features), layout, rows), **own)

    def row_costs(self) -> list[float]:
        """Divide the last step's cost. A station serves all devices, so it pays a share of each."""
        costs = self.episode.costs
        if not (stations := self.rows - len(costs)):
            return costs
        kept = len(costs) / self.rows
        return [*(cost * kept for cost in costs), *[sum(costs) / self.rows] * stations]

    def _begin(self, seed: int) -> None:
        tick_s = self.layout.tick_s
        self.episode = TickEpisode(self.scenario, seed, self.placement, tick_s, self.stepper)

    def _observation(self) -> Any:
        if self.own_observe:
            return self.own_observe(self.view)
        return self.layout.observe(self.episode.observer)

    def _step(self, action: Any) -> Step:
        episode = self.episode
        if self.own_act:
            commands = self.own_act(action, episode.view)
        else:
            commands = self.layout.commands(action, episode.observer)
        return self._result(episode.step(commands), {})
