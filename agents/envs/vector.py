"""Many episodes of one environment as a Gymnasium `VectorEnv`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array, iterate
from numpy.typing import NDArray

from edgelark.agents.envs.environments import ScenarioEnv
from edgelark.simcore.api import Copyable, InputError, RunError
from edgelark.simcore.stepper import WholeSteps

Infos = dict[str, Any]


class ScenarioVectorEnv(Copyable, VectorEnv[Any, Any, Any]):
    """What `gymnasium.make_vec` makes. It gives what a `SyncVectorEnv` would, in less time.

    Args:
        make: Makes one environment.
        num_envs: How many to make.
        autoreset_mode: One of Gymnasium's `AutoresetMode`s, or its value.

    Attributes:
        envs: The single environments.
    """

    def __init__(
        self,
        make: Callable[[], ScenarioEnv],
        num_envs: int,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    ) -> None:
        if not isinstance(num_envs, int | np.integer) or num_envs < 1:
            raise InputError(f"num_envs is {num_envs!r}. Give a whole number from 1 up.")
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.envs = [make() for _ in range(num_envs)]
        self.num_envs, first = len(self.envs), self.envs[0]
        self.metadata = {**first.metadata, "autoreset_mode": self.autoreset_mode}
        self.render_mode = first.render_mode
        self.single_observation_space = first.observation_space
        self.single_action_space = first.action_space
        self.observation_space = batch_space(first.observation_space, self.num_envs)
        self.action_space = batch_space(first.action_space, self.num_envs)
        self._rows: Any = None  # each environment's latest observation
        self._ended: set[int] = set()  # the environments that await a reset
        self._steps = WholeSteps()

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, Infos]:
        """Begin new episodes, and return (observations, infos).

        Args:
            seed: One for each environment, or the first of `seed`, `seed` + 1 and so on.
            options: Its `reset_mask`, an array of booleans, says which environments to reset.
        """
        count = self.num_envs
        seeds: Any = [None] * count if seed is None else seed
        if isinstance(seeds, int | np.integer):
            seeds = range(int(seeds), int(seeds) + count)
        if len(seeds) != count:
            raise InputError(f"There are {len(seeds)} seeds for {count} environments.")
        mask = np.asarray((options or {}).get("reset_mask", [True] * count))
        if mask.shape != (count,) or mask.dtype != bool or not mask.any():
            raise InputError(f"reset_mask must be {count} booleans, at least one of them True.")
        if self._rows is None and not mask.all():
            raise RunError("The first reset() must reset every environment.")
        rows = [None] * count if self._rows is None else list(self._rows)
        infos: Infos = {}
        for index in np.flatnonzero(mask).tolist():
            rows[index] = self._reset_one(index, infos, seeds[index])
        self._rows = rows
        if mask.all():
            self._steps = WholeSteps()
        return self._observations(), infos

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Infos]:
        """Return (observations, rewards, terminations, truncations, infos)."""
        if self._rows is None:
            raise RunError("Call reset() before step().")
        if self._ended and self.autoreset_mode is AutoresetMode.DISABLED:
            raise RunError(
                f"The episode of environment {min(self._ended)} has ended. "
                "Call reset() with a reset_mask."
            )
        if not isinstance(actions, np.ndarray):
            actions = list(iterate(self.action_space, actions))
        if len(actions) != self.num_envs:
            raise InputError(f"There are {len(actions)} actions for {self.num_envs} environments.")
        return self._steps.whole_step(self._step, actions)

    def render(self) -> tuple[Any, ...]:
        """Return each environment's frame."""
        return self.call("render")

    def action_masks(self) -> NDArray[np.bool_]:
        """Return each environment's `action_masks()` as a row."""
        return np.array(self.call("action_masks"))

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Return what each environment's method returns, or its attribute if that is no method."""
        found = (getattr(env, name) for env in self.envs)
        return tuple(each(*args, **kwargs) if callable(each) else each for each in found)

    get_attr = call

    def _step(self, actions: Any) -> tuple[Any, Any, Any, Any, Infos]:
        count, awaiting, envs = self.num_envs, sorted(self._ended), self.envs
        live: Sequence[int] = range(count)
        if awaiting:
            live = [index for index in live if index not in self._ended]
            envs, is_array = [envs[index] for index in live], isinstance(actions, np.ndarray)
            actions = actions[live] if is_array else [actions[index] for index in live]
        rewards, truncations = np.zeros(count), np.zeros(count, bool)
        infos: Infos = {}
        if live:
            rows, rewards[self._where(live)], columns = envs[0].step_each(envs, actions)
            self._keep_rows(rows, live)
            ended = [at for at, env in enumerate(envs) if env.episode.summary is not None]
            for at in ended:
                self._ended.add(live[at])
                truncations[live[at]] = True
            infos = self._infos(columns, live, ended)
        for index in awaiting:
            self._rows[index] = self._reset_one(index, infos)
        return self._observations(), rewards, np.zeros(count, bool), truncations, infos

    def _where(self, live: Sequence[int]) -> Any:
        """Return an index of these environments. NumPy is far quicker with a slice."""
        return slice(None) if len(live) == self.num_envs else live

    def _keep_rows(self, rows: Any, live: Sequence[int]) -> None:
        if isinstance(rows, np.ndarray) and len(live) == self.num_envs:
            self._rows = rows
        elif isinstance(rows, np.ndarray) and isinstance(self._rows, np.ndarray):
            self._rows[live] = rows
        else:
            self._rows = list(self._rows)
            for index, row in zip(live, rows, strict=True):
                self._rows[index] = row

    def _infos(self, columns: dict[str, list[Any]], live: Sequence[int], ended: list[int]) -> Infos:
        """Lay out the infos of the `live` environments. `ended` has places in that list."""
        resets_now = self.autoreset_mode is AutoresetMode.SAME_STEP
        infos: Infos = {}
        has_info, where = np.zeros(self.num_envs, bool), self._where(live)
        has_info[where] = True
        for key, values in columns.items():  # all at once, since `_add_info` is slower than a step
            kind = float if isinstance(values[0], float) else object
            infos[key] = np.zeros(self.num_envs) if kind is float else np.empty(self.num_envs, kind)
            infos[key][where] = np.fromiter(values, kind, len(values))
            infos[f"_{key}"] = has_info.copy()
        for at in ended:
            index = live[at]
            info: Infos = {"summary": self.envs[index].episode.summary}
            if not resets_now:
                self._add_info(infos, info, index)
                continue
            for key, values in columns.items():  # they belong to the episode that has ended
                info[key], infos[f"_{key}"][index] = values[at], False
                infos[key][index] = None if infos[key].dtype == object else 0.0
            self._rows = list(self._rows)  # so that the new row does not overwrite the last
            self._add_info(infos, {"final_obs": self._rows[index], "final_info": info}, index)
            self._rows[index] = self._reset_one(index, infos)
        if resets_now and len(ended) == len(live):
            for key in columns:
                del infos[key], infos[f"_{key}"]
        return infos

    def _reset_one(self, index: int, infos: Infos, seed: Any = None) -> Any:
        observation, info = self.envs[index].reset(seed=seed if seed is None else int(seed))
        self._ended.discard(index)
        self._add_info(infos, info, index)
        return observation

    def _observations(self) -> Any:
        if isinstance(self._rows, np.ndarray):
            return self._rows.copy()
        space = self.single_observation_space
        empty: Any = create_empty_array(space, self.num_envs)
        return concatenate(space, self._rows, empty)
