"""One group's share of the learning: a model of stable-baselines3 that its members have in common.

The groups act in the same simulations, so none can run SB3's own loop. These fill its buffers, and
leave every update to its `train`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium import Space, spaces
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger

from edgelark.agents.learning.network import Array
from edgelark.agents.learning.sb3.central import CentralQ, CentralValue
from edgelark.agents.learning.sb3.slow_actor import DDPG
from edgelark.agents.learning.sb3.team_batch import ByGroup, Moments, TeamBatch, pooled

_MOST_RECORDED = 16  # members of a group in each simulation, since all take long to learn from
_WEIGHT_DECAY = 0.1
_ROUNDING = 1e-6  # of a reward


class Group:
    """`act`, `remember` and `learn` are called in turn at each tick."""

    algorithm: ClassVar[Any]
    network: ClassVar[Any]

    def __init__(
        self,
        name: str,
        batch: TeamBatch,
        rng: np.random.Generator,
        rate: Callable[[float], float],
        widths: list[int],
        settings: Mapping[str, Any],
    ) -> None:
        self.name, self.batch, self.rng = name, batch, rng
        self.simulations, self.size, own = batch.observations[name].shape
        self.recorded = min(self.size, _MOST_RECORDED)
        self.rows = self.simulations * self.recorded
        self.rewards = Moments()
        self._draw_members()
        spaces_by_group = {n: batch.envs[0].action_space(a[0]) for n, a in batch.members.items()}
        self.actions: Space[Any] = spaces_by_group[name]
        idle = {
            n: np.zeros((self.simulations, len(batch.members[n]), *space.shape))
            for n, space in spaces_by_group.items()
        }
        settings = self._settings(dict(settings))
        network = {"own": own, "net_arch": widths} | settings.pop("policy_kwargs", {})
        self.model = model = self.algorithm(
            self.network,
            None,
            learning_rate=rate,
            policy_kwargs=network,
            seed=int(rng.integers(2**32)),
            device="cpu",
            _init_setup_model=False,
            **settings,
        )
        model.observation_space = spaces.Box(-np.inf, np.inf, self._inputs(idle).shape[1:])
        model.action_space, model.n_envs = self.actions, self.rows
        model._setup_model()
        model.set_logger(Logger(None, []))

    def _settings(self, given: dict[str, Any]) -> dict[str, Any]:
        """Return the arguments of the algorithm."""
        raise NotImplementedError

    def _draw_members(self) -> None:
        order = self.rng.random((self.simulations, self.size)).argsort()
        self.chosen = np.arange(self.simulations)[:, None], order[:, : self.recorded]

    def _of_recorded(self, values: Array) -> Array:
        return values[self.chosen].reshape(self.rows, *values.shape[2:])

    def _inputs(self, actions: ByGroup) -> Array:
        """Return a row for each recorded member: its observation, and then the state."""
        own = self._of_recorded(self.batch.observations[self.name])
        return np.hstack([own, self.batch.states.repeat(self.recorded, 0)], dtype=np.float32)

    def act(self) -> Array:
        """Return each member's action in each simulation, with noise to explore."""
        seen = self.batch.observations[self.name]
        with torch.no_grad():
            actions = self._explore(torch.as_tensor(seen.reshape(-1, seen.shape[-1])))
        return actions.reshape(self.simulations, self.size, *actions.shape[1:])

    def _explore(self, observations: torch.Tensor) -> Array:
        raise NotImplementedError

    def remember(self, actions: ByGroup) -> None:
        """Note what all have chosen, before the step."""
        self.inputs, self.taken = self._inputs(actions), self._of_recorded(actions[self.name])

    def learn(self, rewards: Array, penalties: Array, ended: bool) -> None:
        """Take the outcome of the step. An episode's end is final, as the state has the time."""
        stats = self.rewards
        stats.update(rewards.ravel())
        spread = max(np.sqrt(stats.var), _ROUNDING * abs(stats.mean)) or 1.0
        standard = self._of_recorded((rewards - stats.mean) / spread - penalties)
        self._add(standard * np.sqrt(1 - self.model.gamma**2 or 1e-2), ended)  # returns near ±1
        if ended:
            self._draw_members()

    def _add(self, rewards: Array, ended: bool) -> None:
        raise NotImplementedError


class PpoGroup(Group):
    algorithm, network = PPO, CentralValue
    _begins = True  # whether the next step is an episode's first

    def _settings(self, given: dict[str, Any]) -> dict[str, Any]:
        quarter = max(given["n_steps"] * self.rows // 4, 2)  # of a rollout
        network = {"log_std_init": -1.0, "optimizer_kwargs": {"eps": 1e-5, "fused": True}}
        return {"batch_size": quarter, "policy_kwargs": network} | given

    def _explore(self, observations: torch.Tensor) -> Array:
        actions: Array = self.model.policy.get_distribution(observations).sample().numpy()
        return actions

    def _add(self, rewards: Array, ended: bool) -> None:
        model, buffer = self.model, self.model.rollout_buffer
        with torch.no_grad():
            inputs, taken = torch.as_tensor(self.inputs), torch.as_tensor(self.taken)
            values, log_probs, _ = model.policy.evaluate_actions(inputs, taken)
        begins = np.full(self.rows, self._begins)
        buffer.add(self.inputs, self.taken, rewards, begins, values, log_probs)
        self._begins = ended
        if buffer.full:
            with torch.no_grad():
                last = model.policy.predict_values(torch.as_tensor(self._inputs({})))
            buffer.compute_returns_and_advantage(last, np.full(self.rows, ended))
            model.train()
            buffer.reset()


class DdpgGroup(Group):
    """The critic sees the others' actions, so a step is stored once their next are known."""

    algorithm, network = DDPG, CentralQ
    _earlier: tuple[Array, Array, Array] | None = (
        None  # the last step's inputs, actions and rewards
    )
    _ticks = 0

    def _settings(self, given: dict[str, Any]) -> dict[str, Any]:
        self.noise = given.pop("noise")
        decay = {"weight_decay": _WEIGHT_DECAY, "fused": True}
        network = {"optimizer_class": torch.optim.AdamW, "optimizer_kwargs": decay}
        return given | {"policy_kwargs": network}

    def _inputs(self, actions: ByGroup) -> Array:
        parts = [super()._inputs(actions)]
        for name, theirs in actions.items():
            rows = theirs.repeat(self.recorded, 0)
            if name == self.name:  # its own action is SB3's second input to the critic
                rows[np.arange(self.rows), self.chosen[1].ravel()] = 0.0
            parts.append(pooled(rows))
        return np.hstack(parts, dtype=np.float32)

    def _explore(self, observations: torch.Tensor) -> Array:
        actions = self.model.actor(observations).numpy()
        noisy: Array = np.clip(self.rng.normal(actions, self.noise), -1, 1).astype(np.float32)
        return noisy

    def _add(self, rewards: Array, ended: bool) -> None:
        model, step = self.model, (self.inputs, self.taken, rewards)
        if self._earlier:
            self._store(*self._earlier, ended=False)
        if ended:
            self._store(*step, ended=True)
        self._earlier = None if ended else step
        self._ticks += self.simulations
        if self._ticks >= model.learning_starts and model.replay_buffer.size():
            model.train(model.gradient_steps, model.batch_size)

    def _store(self, inputs: Array, taken: Array, rewards: Array, ended: bool) -> None:
        ends = np.full(self.rows, ended)
        self.model.replay_buffer.add(inputs, self.inputs, taken, rewards, ends, [{}] * self.rows)
