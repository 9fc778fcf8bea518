"""Stable-baselines3's algorithms as learners, with settings that suit the two environments."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Iterator
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from edgelark.agents.envs.arrival_layout import VERSION, ArrivalLayout
from edgelark.agents.learning.learner import Learner
from edgelark.agents.learning.sb3 import checkpoints
from edgelark.agents.options import POSITIVE, one_of, option, whole
from edgelark.agents.policy import Policy, Tensors
from edgelark.simcore.api import InputError, nearest
from edgelark.simcore.scenario.plugins import blame
from edgelark.simcore.scenario.schema import Scenario

_TRIAL_DECISIONS = 3000  # a longer scenario is cut to about this for each trial
_LEAST_TRIAL_DECISIONS = 1000
_KINDS = ("offload", "control", "sample")
_BASES = {"planner": "offload", "rule": "sample"}  # each belongs to one environment
_STEPS_FROM_A_RULE = 100_000
# A critic that does not yet know the worth of energy would lead a good starting rule astray.
_CRITIC_FIRST = 0.2  # of the steps
# The harm of a decision falls on later tasks, which one-step targets are slow to carry back.
_OFF_POLICY = {
    "n_steps": 16,
    "train_freq": 1,
    "batch_size": 256,
    "buffer_size": 200_000,
    "learning_starts": 2000,
}


class Sb3(Learner):
    needs = ("stable_baselines3", "torch")
    defaults: ClassVar[dict[str, Any]]
    takes: ClassVar[tuple[str, ...]] = ("discrete", "grid", "continuous")
    action_spaces: ClassVar[tuple[str, ...]] = ("Box", "Discrete", "MultiDiscrete")
    network: ClassVar[dict[str, Any]] = {}
    scoring = "ScoringActorCritic"  # its networks in Sample-v0
    for_samples: ClassVar[dict[str, Any]] = {}  # in place of defaults
    for_corrections: ClassVar[dict[str, Any]] = {}  # of the planner, likewise
    on_policy = False
    envs = 16
    correcting_envs = 16
    graph_stretch = 1  # on graphs, rollouts are so much longer, in so many fewer environments
    rate = 1e-3
    version = VERSION  # of the layout of arrivals
    relative = True  # likewise: a stored policy goes on with its own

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

        self.name = type(self).__name__.upper()
        if env is not None:
            one_of("env", env, _KINDS)
        if base is not None:
            one_of("base", base, ("none", *_BASES))
        if actions not in (None, *self.takes):
            raise InputError(
                f'actions is "{actions}", but {self.name} takes {" or ".join(self.takes)}.'
            )
        self.kind, self.actions, self.base = env, actions, base
        self.given_envs = None if envs is None else whole("envs", envs)
        self.control = {"tick": tick, "placement": placement}
        self.net_arch = net_arch
        if learning_rate is not None:
            self.rate = option("learning_rate", learning_rate, POSITIVE)
        self.hyperparameters = hyperparameters
        self.design = Design.of(
            observe=observe,
            observation_space=observation_space,
            act=act,
            action_space=action_space,
            reward=reward,
        )
        if act is not None and (actions or base not in (None, "none")):
            raise InputError(
                "With your act, action_space gives the actions. Remove actions and base."
            )
        if observe is not None and base == "rule":
            raise InputError("base rule needs the built-in observation. Remove base or observe.")

    @property
    def _has_own_spaces(self) -> bool:
        return self.design is not None and self.design.acts

    def starts_from(self, scenario: Scenario) -> str | None:
        kind = self.kind or self._fitting_kind(scenario)
        base = self.base or ("rule" if kind == "sample" and not self._has_own_spaces else "none")
        if _BASES.get(base, kind) != kind:
            raise InputError(f"base {base} belongs to the {_BASES[base]} environment. Set env.")
        return None if base == "none" else base

    def _make_env(self, scenario: Scenario) -> Any:
        from edgelark.agents.envs.environments import ControlEnv, OffloadEnv
        from edgelark.agents.envs.sampling import SampleEnv

        kind = self.kind or self._fitting_kind(scenario)
        base = self.starts_from(scenario) or "none"
        own = {"stepper": self.stepper, **(self.design.arguments() if self.design else {})}
        if kind == "sample":
            if self.actions not in (None, "discrete") or "discrete" not in self.takes:
                raise InputError("The sample environment has discrete actions. Set env to control.")
            return SampleEnv(scenario, **own, **self.control)
        if kind == "control":
            actions = self.actions or self.takes[-1]
            actions = "discrete" if actions == "grid" else actions  # which is a grid there
            return ControlEnv(scenario, actions, relative=self.relative, **own, **self.control)
        if any(self.control.values()):
            raise InputError("tick and placement belong to control and sample. Set env.")
        actions = self.actions or self._fitting_actions(scenario, base)
        return OffloadEnv(scenario, actions, "delay", self.version, base, self.relative, **own)

    def _fitting_actions(self, scenario: Scenario, base: str) -> str:
        """Shares are numbers. A task that goes whole to one target is a choice from a list."""
        splits = "split" in ArrivalLayout.named(scenario, "continuous").needs(scenario)
        is_a_choice = not splits and base != "planner"
        return "grid" if is_a_choice and "grid" in self.takes else self.takes[-1]

    def _fitting_kind(self, scenario: Scenario) -> str:
        """The arguments of a user's functions tell whether they are for tasks or for ticks."""
        if self.design is None or not self.design.acts:
            return self._usual_kind(scenario)
        if self._own_kinds == ["offload"]:
            return "offload"
        usual = self._usual_kind(scenario)
        is_for_ticks = self._own_kinds == ["control"]
        if usual == "sample":
            return "control" if self.design.has("act") else usual
        return "control" if is_for_ticks else usual

    @cached_property
    def _own_kinds(self) -> list[str]:
        design = self.design
        return [kind for kind in ("offload", "control") if design and not design.misfit(kind)]

    def _usual_kind(self, scenario: Scenario) -> str:
        from edgelark.agents.envs.steering import any_steered
        from edgelark.agents.envs.tick_layout import controls_of

        controls = set(controls_of(scenario))
        if "sample" in controls:
            only_samples = controls <= {"sample", "send", "power"} and scenario.objective.age
            is_discrete = "discrete" in self.takes and self.actions in (None, "discrete")
            return "sample" if only_samples and is_discrete else "control"
        no_choice = len(ArrivalLayout.named(scenario).option_names) < 2
        return (
            "control" if no_choice or any_steered(scenario) or self.control["tick"] else "offload"
        )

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

    def resumes(self, policy: Policy) -> None:
        """Go on in the policy's own environment, which may not be today's default."""
        if (kind := policy.settings.get("env", policy.kind)) not in _KINDS:
            return  # `restore` refuses it
        checkpoints.check_design(policy, self.design)
        self.kind, stored = self.kind or kind, policy.settings["layout"]
        # A policy that names no start is from a release in which all sampling began as the rule.
        implied = "rule" if kind == "sample" else stored.get("base")
        base = policy.settings.get("start", implied) or "none"
        if self.kind != kind or self.base not in (None, base):
            raise InputError(checkpoints.MISFIT)
        self.base, self.relative = base, stored.get("relative", False)
        if kind == "offload":
            self.version = stored.get("version", 1)
            actions = ArrivalLayout(**stored).kind_of_actions
            self.actions = self.actions or (actions if actions in self.takes else None)
        else:
            self.control["tick"] = self.control["tick"] or f"{stored['tick_s']!r} s"

    def start(self, scenario: Scenario, seed: int, worlds: Iterator[int]) -> None:
        import stable_baselines3
        import torch

        from edgelark.agents.envs.sampling import SampleEnv
        from edgelark.agents.learning.sb3 import scoring
        from edgelark.agents.learning.sb3.batch import ArrivalBatch, SampleBatch, WriteBack, batch
        from edgelark.agents.learning.sb3.own_batch import own_batch
        from edgelark.agents.learning.sb3.rivals import rivals_in
        from edgelark.agents.learning.sb3.rollouts import SettledRollouts

        torch.set_num_threads(1)  # the networks are small, and results must not depend on cores
        self.env = self._make_env(scenario)
        network, widths, pace_s = "MlpPolicy", [64, 64], None
        if isinstance(self.env, SampleEnv):
            if not self._has_own_spaces:
                network, widths = getattr(scoring, self.scoring), [32, 32]
            pace_s = self.env.best_pace_s()
            # About every other tick then has a sample, so that it can both hurry and wait.
            self.control["tick"] = self.control["tick"] or f"{pace_s / 2!r} s"
            self.env = self._make_env(scenario)
        # A graph's cost is known only at its end, which must fall within the same rollout.
        stretch = self.graph_stretch if getattr(self.env.layout, "graphs", False) else 1
        start = self.starts_from(scenario)
        envs, special = self.envs // stretch, {}
        if start == "planner":
            envs, special = self.correcting_envs, self.for_corrections
        elif pace_s is not None:
            envs, special = 16, self.for_samples
        together = own_batch if self.design else batch
        self.batch = together(lambda: self._make_env(scenario), self.given_envs or envs, worlds)
        self.callback = WriteBack()
        self.starts_well = start is not None
        if self.starts_well and "steps" not in vars(self):
            self.steps, self.trials = _STEPS_FROM_A_RULE, min(self.trials, 5)
        if self.trial_scenario(scenario) is not scenario:
            self.trials = min(self.trials, 3 if self.starts_well else 5)
            self.trial_worlds = min(self.trial_worlds, 2)
        self.rivals = rivals_in(self.env, pace_s)
        settings = {"gamma": self.batch.discount, **self.defaults, **special}
        settings["n_steps"] *= stretch
        settings |= self._extras(settings["n_steps"])
        is_ours = self.on_policy and "rollout_buffer_class" not in self.hyperparameters
        if is_ours and isinstance(self.batch, ArrivalBatch):
            settings["rollout_buffer_class"] = SettledRollouts
            settings["rollout_buffer_kwargs"] = {"unsettled": self.batch.unsettled}
        settings |= self.hyperparameters
        given = self.hyperparameters.get("policy_kwargs", {})
        settings["policy_kwargs"] = {"net_arch": self.net_arch or widths, **self.network} | given
        try:
            self.model = getattr(stable_baselines3, self.name)(
                network,
                self.batch,
                learning_rate=lambda _: self.rate * max(1 - self._share_done(), 0.05),
                seed=seed % 2**32,
                **{"device": "cpu"} | settings,
            )
        except (AssertionError, TypeError, ValueError) as error:
            raise InputError(f"{self.name} refuses its options: {blame(error)}") from error
        self.model.set_logger(self._logger(seed))
        self.scores = scoring.scores_of(self.model.policy)
        if isinstance(self.batch, SampleBatch) and start == "rule":
            for scores in self.scores:
                scores.direct.data[:] = torch.tensor(self.batch.rule)
        elif not self.scores and not (self.design and self.design.has("act")):
            self._begin_at_zero()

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

    def _extras(self, n_steps: int) -> dict[str, Any]:
        return {}

    def _share_done(self) -> float:
        return float(self.model.num_timesteps / self.steps) if hasattr(self, "model") else 0.0

    def learn(self, until_steps: int) -> int:
        for scores in self.scores:
            scores.requires_grad_(self._share_done() >= _CRITIC_FIRST)
        more = until_steps - self.model.num_timesteps
        self.model.learn(more, self.callback, log_interval=None, reset_num_timesteps=False)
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

        if not scenario.warmup < (cut_s := length_s(_TRIAL_DECISIONS)) < scenario.duration / 1.5:
            return scenario
        short_s = length_s(max(self.steps / 100, _LEAST_TRIAL_DECISIONS))
        cut_s = short_s if scenario.warmup < short_s < cut_s else cut_s
        return scenario.model_copy(update={"duration": cut_s})

    def state(self) -> Tensors:
        return checkpoints.state_of(self.model)

    def restore(self, state: Tensors, steps: int) -> None:
        checkpoints.restore(self.model, state)
        self.model.num_timesteps = steps


class Ppo(Sb3):
    steps = 200_000
    on_policy = True
    envs = 32
    graph_stretch = 4
    defaults = {"n_steps": 64, "n_epochs": 6, "gae_lambda": 0.9}  # noqa: RUF012
    for_samples = {"n_epochs": 4}  # noqa: RUF012
    # A lower toll pays at once and harms later tasks, so a short sight would learn to drop it.
    for_corrections = {"n_steps": 512, "gae_lambda": 0.98, "gamma": 0.99}  # noqa: RUF012
    correcting_envs = 8
    # Less noise than SB3's own, under which the mean action is not the one that was learned.
    network = {"log_std_init": -1.0}  # noqa: RUF012

    def _extras(self, n_steps: int) -> dict[str, Any]:
        return {"batch_size": n_steps * self.batch.num_envs // 4}  # a quarter of a rollout


class A2c(Sb3):
    steps, network = Ppo.steps, Ppo.network
    on_policy = True
    graph_stretch = 4
    defaults = {"n_steps": 32, "gae_lambda": 0.9, "normalize_advantage": True}  # noqa: RUF012


class Dqn(Sb3):
    steps = 200_000
    takes = ("discrete", "grid")
    action_spaces = ("Discrete",)
    scoring = "ScoringQ"
    defaults = _OFF_POLICY | {"target_update_interval": 2000}

    def learn(self, until_steps: int) -> int:
        # SB3's own schedule would start again with each call.
        self.model.exploration_schedule = lambda _: max(
            self.model.exploration_final_eps,
            self.model.exploration_initial_eps
            * (1 - self._share_done() / self.model.exploration_fraction),
        )
        return super().learn(until_steps)


class Sac(Sb3):
    steps = 100_000
    takes = ("continuous",)
    action_spaces = ("Box",)
    defaults = _OFF_POLICY | {"ent_coef": "auto_0.05", "tau": 0.02}


class Td3(Sac):
    defaults = _OFF_POLICY | {"tau": 0.02}

    def _extras(self, n_steps: int) -> dict[str, Any]:
        from stable_baselines3.common.noise import NormalActionNoise

        zeros = np.zeros(self.batch.action_space.shape or ())
        return {"action_noise": NormalActionNoise(zeros, zeros + 0.3)}


class Ddpg(Td3):
    pass
