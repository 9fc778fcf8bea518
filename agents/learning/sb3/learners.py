"""Stable-baselines3's algorithms, each with the settings under which it learns here."""

from __future__ import annotations

from math import inf
from typing import Any

import numpy as np

from edgelark.agents.learning.sb3.algorithm import Sb3
from edgelark.agents.learning.sb3.hyperparameters import OF_DQN, OFF_POLICY

# ruff: noqa: RUF012 (the base class declares these dictionaries as ClassVar)

_RETURN_STEPS = 2, 16  # the fewest and the most rewards in an off-policy target
_RETURN_SHARE = 0.25  # of the horizon
_NOISE = 0.3
_BATCHES = 4  # in each of PPO's rollouts


class Ppo(Sb3):
    steps = 300_000
    on_policy = True
    defaults = {"envs": 32, "learning_rate": 1e-3, "n_steps": 64, "n_epochs": 6, "gae_lambda": 0.9}
    for_samples = {"envs": 16, "n_epochs": 4}
    # A lower toll pays at once and harms later tasks, so a short sight would learn to drop it.
    for_corrections = {"envs": 8, "n_steps": 512, "gae_lambda": 0.98, "gamma": 0.99}
    for_steering = {
        "envs": 88,  # since few of the rows may be steered
        "learning_rate": 2e-3,
        "n_steps": 32,
        "gae_lambda": 0.95,
        "policy_kwargs": {"log_std_init": -0.2},
    }
    # Less noise than SB3's own, under which the mean action is not the one that was learned.
    network = {"log_std_init": -1.0, "optimizer_kwargs": {"fused": True, "eps": 1e-5}}

    def _extras(self, settings: dict[str, Any]) -> dict[str, Any]:
        rollout = settings["n_steps"] * self.batch.num_envs
        return {"batch_size": max(rollout // _BATCHES, 2)}


class A2c(Sb3):
    steps = 300_000
    on_policy = True
    network = {"log_std_init": -1.0}
    # In a shorter rollout, most tasks would end only after further updates.
    defaults = {
        "envs": 8,
        "learning_rate": 7e-4,
        "n_steps": 64,
        "gae_lambda": 0.9,
        "normalize_advantage": True,
    }


class _OffPolicy(Sb3):
    steps = 150_000
    rules = OFF_POLICY
    defaults = {
        "envs": 32,
        "learning_rate": 1e-3,
        "train_freq": 1,
        "batch_size": 256,
        "buffer_size": 200_000,
        "learning_starts": 2000,
    }

    def _extras(self, settings: dict[str, Any]) -> dict[str, Any]:
        """A decision harms later tasks, which one-step targets are slow to carry back."""
        horizon = 1 / (1 - settings["gamma"]) if settings["gamma"] < 1 else inf
        return {"n_steps": int(np.clip(_RETURN_SHARE * horizon, *_RETURN_STEPS))}


class Dqn(_OffPolicy):
    takes = ("discrete", "grid")
    action_spaces = ("Discrete",)
    scoring = "ScoringQ"
    rules = OFF_POLICY | OF_DQN
    defaults = _OffPolicy.defaults | {"envs": 16, "target_update_interval": 2000}

    def learn(self, until_steps: int) -> int:
        # SB3's own schedule would start again with each call.
        self.model.exploration_schedule = lambda _: max(
            self.model.exploration_final_eps,
            self.model.exploration_initial_eps
            * (1 - self._share_done() / self.model.exploration_fraction),
        )
        return super().learn(until_steps)


class Sac(_OffPolicy):
    takes = ("continuous",)
    action_spaces = ("Box",)
    defaults = _OffPolicy.defaults | {"ent_coef": "auto_0.05", "tau": 0.02}


class Td3(Sac):
    defaults = _OffPolicy.defaults | {"tau": 0.02, "learning_starts": 10_000}
    actor_rate = 0.2  # of the critic's

    def _algorithm(self) -> Any:
        from edgelark.agents.learning.sb3 import slow_actor

        return getattr(slow_actor, self.name)

    def _extras(self, settings: dict[str, Any]) -> dict[str, Any]:
        from stable_baselines3.common.noise import NormalActionNoise

        zeros = np.zeros(self.batch.action_space.shape or ())
        noise = NormalActionNoise(zeros, zeros + _NOISE)
        return super()._extras(settings) | {"action_noise": noise, "actor_rate": self.actor_rate}


class Ddpg(Td3):
    actor_rate = 0.1  # since it is updated twice as often as TD3's
