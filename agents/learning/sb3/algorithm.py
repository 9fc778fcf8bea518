"""What it takes to make any of stable-baselines3's algorithms a learner.

A scenario of over 4,500 decisions is cut for evaluation, to one decision for each 100 training
steps, from 1,000 to 3,000. It then gets five evaluations on two seeds, or three if the learner
starts from the planner or a rule.
"""

from __future__ import annotations

import inspect
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import tee
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from edgelark.agents.learning.sb3 import checkpoints
from edgelark.agents.learning.sb3.env_choice import EnvChoice
from edgelark.agents.learning.sb3.hyperparameters import ON_POLICY, in_range
from edgelark.agents.options import POSITIVE, layer_widths, option, whole
from edgelark.agents.policy import Policy, Tensors
from edgelark.simcore.api import InputError, nearest
from edgelark.simcore.scenario.plugins import blame
from edgelark.simcore.scenario.schema import Scenario

_EVALUATED_DECISIONS = 3000  # a longer scenario is cut to about this for each evaluation
_LEAST_EVALUATED_DECISIONS = 1000
_UNITS = "reward_units"  # in a checkpoint: the cost that has the reward 0, and the unit
_STEPS_FROM_A_RULE = 100_000
_STEERING_STEPS = 3  # times the usual number, since most rows are of nodes that do not steer
# In an overload, all actions near the first are as late. Only wide noise finds a way out.
_WIDE_NOISE = {"log_std_init": -0.4}
# A critic that does not yet know the worth of energy would lead a good starting rule astray.
_CRITIC_FIRST = 0.2  # of the steps
_GRAPH_STRETCH = 4  # on graphs, rollouts are so much longer, in so many fewer environments


class Sb3(EnvChoice):
    needs = ("stable_baselines3", "torch")
    defaults: ClassVar[dict[str, Any]]  # SB3's arguments, with envs and learning_rate
    action_spaces: ClassVar[tuple[str, ...]] = ("Box", "Discrete", "MultiDiscrete")
    network: ClassVar[dict[str, Any]] = {"optimizer_kwargs": {"fused": True}}  # twice as fast
    scoring = "ScoringActorCritic"  # its networks in Sample-v0
    for_samples: ClassVar[dict[str, Any]] = {}  # in place of defaults
    for_corrections: ClassVar[dict[str, Any]] = {}  # of the planner, likewise
    for_steering: ClassVar[dict[str, Any]] = {}
    rules = ON_POLICY  # of its numeric arguments
    on_policy = False

    def __init__(
        self,
        env: str | None = None,
        actions: str | None = None,
        envs: int | None = None,
        tick: str | None = None,
        placement: Any = None,
        net_arch: list[int] | None = None,
        learning_rate: float | None = None,
        base: str | None = None,
        observe: Any = None,
        observation_space: Any = None,
        act: Any = None,
        action_space: Any = None,
        reward: Any = None,
        **hyperparameters: Any,
    ) -> None:
        from edgelark.agents.learning.design import Design

        design = Design.of(
            observe=observe,
            observation_space=observation_space,
            act=act,
            action_space=action_space,
            reward=reward,
        )
        super().__init__(env, actions, base, {"tick": tick, "placement": placement}, design)
        self.given_envs = None if envs is None else whole("envs", envs)
        is_a_list = not (net_arch is None or isinstance(net_arch, dict))  # SB3's, for two networks
        self.net_arch = layer_widths("net_arch", net_arch) if is_a_list else net_arch
        self.given_rate = (
            None if learning_rate is None else option("learning_rate", learning_rate, POSITIVE)
        )
        self.hyperparameters = in_range(hyperparameters, self.rules)
        if not isinstance(hyperparameters.get("policy_kwargs", {}), dict):
            raise InputError("policy_kwargs must be a dictionary, such as {log_std_init: -1}.")
        self.keeps_last = reward is not None

    def check(self, scenario: Scenario) -> None:
        import stable_baselines3

        env = self._make_env(scenario)
        if self.design:
            if misfit := self.design.misfit(self.kind or self._fitting_kind(scenario)):
                raise InputError(misfit)
            name = type(env.action_space).__name__.removeprefix("_Centred")
            if self.design.acts and name not in self.action_spaces:
                raise InputError(
                    f"{self.name} takes {' or '.join(self.action_spaces)} actions, and these are "
                    f"{name}. Give act such an action_space, or choose ppo."
                )
        known = set(inspect.signature(getattr(stable_baselines3, self.name)).parameters)
        known |= set(inspect.signature(Sb3).parameters)
        known -= {"policy", "seed", "hyperparameters"}
        for name in self.hyperparameters.keys() - known:
            raise InputError(f'{self.name} has no option "{name}". {nearest(name, sorted(known))}')
        if self.hyperparameters.get("tensorboard_log") and not find_spec("tensorboard"):
            raise InputError("tensorboard_log needs TensorBoard. Run: pip install tensorboard")

    def start(self, scenario: Scenario, seed: int, episode_seeds: Iterator[int]) -> None:
        import torch

        from edgelark.agents.envs.sampling import SampleEnv
        from edgelark.agents.learning.sb3 import scoring
        from edgelark.agents.learning.sb3.batch import SampleBatch, WriteBack, batch
        from edgelark.agents.learning.sb3.own_batch import own_batch
        from edgelark.agents.learning.sb3.rescaling import Rescale
        from edgelark.agents.learning.sb3.rivals import rivals_in

        torch.set_num_threads(1)  # the networks are small, and results must not depend on cores
        self.env, pace_s = self._make_env(scenario), None
        if isinstance(self.env, SampleEnv):
            pace_s = self.env.best_pace_s()
            # About every other tick then has a sample, so that it can both hurry and wait.
            self.control["tick"] = self.control["tick"] or f"{pace_s / 2!r} s"
            self.env = self._make_env(scenario)
        start = self.starts_from(scenario)
        settings = self._defaults(start, pace_s is not None)
        envs, rate = settings.pop("envs"), settings.pop("learning_rate")
        self.rate = self.given_rate or rate
        episode_seeds, same_seeds = tee(episode_seeds)
        together = own_batch if self.design else batch
        self.batch = together(
            lambda: self._make_env(scenario), self.given_envs or envs, episode_seeds
        )
        self.starts_well = start is not None
        if self.starts_well and "steps" not in vars(self):
            self.steps, self.trials = _STEPS_FROM_A_RULE, min(self.trials, 5)
        if self.on_policy and self._steers() and "steps" not in vars(self):
            self.steps = _STEERING_STEPS * self.steps
        if self.on_policy and not self.design and self.batch.starts_overloaded(same_seeds):
            settings["policy_kwargs"] = _WIDE_NOISE
        if self.trial_scenario(scenario) is not scenario:
            self.trials = min(self.trials, 3 if self.starts_well else 5)
            self.trial_worlds = min(self.trial_worlds, 2)
        self.rivals = rivals_in(self.env, pace_s)
        self.model = self._model(settings, seed)
        self.model.set_logger(self._logger(seed))
        self.scores = scoring.scores_of(self.model.policy)
        self.callback = [WriteBack(), *[Rescale()] * (self.on_policy and not self.scores)]
        if isinstance(self.batch, SampleBatch) and start == "rule":
            for scores in self.scores:
                scores.direct.data[:] = torch.tensor(self.batch.rule)
        elif not self.scores and not (self.design and self.design.has("act")):
            self._begin_at_zero()

    def _steers(self) -> bool:
        return getattr(self.env.layout, "steers", False)

    def _defaults(self, start: str | None, samples: bool) -> dict[str, Any]:
        layout = self.env.layout
        if start == "planner":
            return self.defaults | self.for_corrections
        if samples:
            return self.defaults | self.for_samples
        if self._steers():
            return self.defaults | self.for_steering
        settings = dict(self.defaults)
        # A graph's cost is known only at its end, which must fall within the same rollout.
        if self.on_policy and getattr(layout, "graphs", False):
            settings["envs"] //= _GRAPH_STRETCH
            settings["n_steps"] *= _GRAPH_STRETCH
        return settings

    def _model(self, defaults: dict[str, Any], seed: int) -> Any:
        from edgelark.agents.learning.sb3.batch import ArrivalBatch
        from edgelark.agents.learning.sb3.rollouts import SettledRollouts

        settings = {"gamma": self.batch.discount, "device": "cpu", **defaults}
        is_ours = self.on_policy and "rollout_buffer_class" not in self.hyperparameters
        if is_ours and isinstance(self.batch, ArrivalBatch):
            settings["rollout_buffer_class"] = SettledRollouts
            settings["rollout_buffer_kwargs"] = {"unsettled": self.batch.unsettled}
        network, shape = self._network()
        given = self.hyperparameters.get("policy_kwargs", {})
        if "optimizer_class" in given:
            shape.pop("optimizer_kwargs", None)
        shape |= defaults.get("policy_kwargs", {}) | given
        try:
            settings |= self._extras(settings | self.hyperparameters)
            return self._algorithm()(
                network,
                self.batch,
                learning_rate=lambda _: self.rate * max(1 - self._share_done(), 0.05),
                seed=seed % 2**32,
                **settings | self.hyperparameters | {"policy_kwargs": shape},
            )
        except (AssertionError, TypeError, ValueError) as error:
            raise InputError(f"{self.name} refuses its options: {blame(error)}") from error

    def _algorithm(self) -> Any:
        import stable_baselines3

        return getattr(stable_baselines3, self.name)

    def _network(self) -> tuple[Any, dict[str, Any]]:
        """Return the policy's class, and its arguments."""
        from edgelark.agents.envs.sampling import SampleEnv
        from edgelark.agents.learning.sb3 import scoring
        from edgelark.agents.learning.sb3.own_controls import OwnControls

        layout, is_built_in = self.env.layout, not self._has_own_spaces
        given = {} if self.net_arch is None else {"net_arch": self.net_arch}
        shape = {"net_arch": [64, 64], **self.network} | given
        if is_built_in and isinstance(self.env, SampleEnv):
            return getattr(scoring, self.scoring), shape | {"net_arch": [32, 32]} | given
        has_two_kinds = getattr(layout, "stations", False) and not layout.discrete
        if is_built_in and self.on_policy and has_two_kinds:
            flag = layout.features.index("is_station")
            return OwnControls, shape | {"masks": layout.masks(self.env.scenario), "flag": flag}
        return "MlpPolicy", shape

    def _logger(self, seed: int) -> Any:
        """SB3's own would leave a temporary folder behind, and start a new log with each call."""
        from stable_baselines3.common import logger

        formats: list[Any] = [logger.HumanOutputFormat(sys.stdout)] if self.model.verbose else []
        if root := self.model.tensorboard_log:
            folder = Path(root, f"{self.name}_{seed}")
            formats.append(logger.TensorBoardOutputFormat(str(folder)))
        return logger.Logger(None, formats)

    def _begin_at_zero(self) -> None:
        """Outputs of 0 are the scenario's own settings, or the planner that is to be corrected."""
        import torch

        for name in ("action_net", "q_net", "q_net_target", "actor", "actor_target"):
            if (owner := getattr(self.model.policy, name, None)) is not None:
                head = getattr(owner, "mu", owner)
                *_, last = (each for each in head.modules() if isinstance(each, torch.nn.Linear))
                for values in last.parameters():
                    torch.nn.init.zeros_(values)

    def _extras(self, settings: dict[str, Any]) -> dict[str, Any]:
        """Return the arguments that follow from the others, or from the batch."""
        return {}

    def _share_done(self) -> float:
        return float(self.model.num_timesteps / self.steps) if hasattr(self, "model") else 0.0

    def learn(self, until_steps: int) -> int:
        from torch.distributions import Distribution

        for scores in self.scores:
            scores.requires_grad_(not self.starts_well or self._share_done() >= _CRITIC_FIRST)
        more = until_steps - self.model.num_timesteps
        # PyTorch's checks of each distribution's arguments take a seventh of the time.
        Distribution.set_default_validate_args(False)
        try:
            self.model.learn(more, self.callback, log_interval=None, reset_num_timesteps=False)
        finally:
            Distribution.set_default_validate_args(__debug__)  # which is PyTorch's own default
        self.model.logger.record("time/total_timesteps", self.model.num_timesteps)
        self.model.logger.dump(self.model.num_timesteps)
        return int(self.model.num_timesteps)

    def policy(self) -> Policy:
        from edgelark.agents.learning.sb3.export import to_policy

        policy = to_policy(self.model, self.env)
        return self.design.kept_in(policy, self.env) if self.design else policy

    def trial_scenario(self, scenario: Scenario) -> Scenario:
        def length_s(decisions: float) -> float:
            return float(f"{scenario.warmup + decisions / self.batch.decisions_per_s:.2g}")

        if (
            not scenario.warmup
            < (cut_s := length_s(_EVALUATED_DECISIONS))
            < scenario.duration / 1.5
        ):
            return scenario
        short_s = length_s(max(self.steps / 100, _LEAST_EVALUATED_DECISIONS))
        cut_s = short_s if scenario.warmup < short_s < cut_s else cut_s
        return scenario.model_copy(update={"duration": cut_s})

    def state(self) -> Tensors:
        units = np.array([self.batch.mean_cost, self.batch.scale])
        return checkpoints.state_of(self.model) | {_UNITS: units}

    def restore(self, state: Tensors, steps: int) -> None:
        state, batch = dict(state), self.batch
        units = state.pop(_UNITS, np.array([batch.mean_cost, batch.scale]))
        if units.shape != (2,) or not (np.isfinite(units).all() and units[1] > 0):
            raise InputError(checkpoints.MISFIT)
        batch.mean_cost, batch.scale = units
        checkpoints.restore(self.model, state)
        self.model.num_timesteps = steps
