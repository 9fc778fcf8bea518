"""MAPPO and MADDPG: each agent acts on its own observation, and a critic sees the whole state.

An untrained policy hovers and keeps the scenario's settings. Where `placement`, `power` and `send`
are the only controls, the tick is shortened until a deadline lasts ten ticks. MAPPO also takes
SB3's `clip_range`, `ent_coef`, `vf_coef`, `max_grad_norm` and `target_kl`.
"""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from itertools import product
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from edgelark.agents.envs.arrival_layout import ArrivalLayout
from edgelark.agents.envs.environments import placement_of
from edgelark.agents.envs.following import PLACEMENT
from edgelark.agents.envs.team import TeamEnv
from edgelark.agents.envs.team_layout import TeamLayout
from edgelark.agents.learning import team_policy
from edgelark.agents.learning.learner import Learner
from edgelark.agents.learning.own_spaces import as_plain
from edgelark.agents.learning.sb3 import checkpoints
from edgelark.agents.learning.sb3.hyperparameters import (
    AMOUNT,
    COUNT,
    OFF_POLICY,
    ON_POLICY,
    in_range,
)
from edgelark.agents.learning.sb3.rivals import rivals_at_ticks
from edgelark.agents.learning.team_defaults import discount, usual_controls, work_of_a_tick
from edgelark.agents.learning.team_design import TeamFunctions, team_design
from edgelark.agents.options import POSITIVE, layer_widths, one_of, option, whole
from edgelark.agents.policy import Policy, Tensors
from edgelark.agents.registry import built_in
from edgelark.simcore.api import InputError, nearest
from edgelark.simcore.scenario.plugins import blame
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.values import Rule

_MOMENTS = ("mean", "var", "count")
_EVALUATIONS_SHARE = 0.1  # of the steps, which all evaluations together take
_EVALUATION_SEEDS = 2, 16  # the fewest and the most


class TeamLearner(Learner):
    """A step is a tick of one simulation."""

    needs = ("stable_baselines3", "torch")
    steps = 20_000
    work: ClassVar[int]  # the default budget, in steps × `work_of_a_tick`
    takes: ClassVar[tuple[str, ...]]
    trainer: ClassVar[str]  # of one group
    defaults: ClassVar[dict[str, Any]]
    rules: ClassVar[dict[str, Rule]]  # of the hyperparameters that it takes

    def __init__(
        self,
        acting: Any = None,
        controls: Any = None,
        actions: str | None = None,
        tick: str | None = None,
        placement: Any = None,
        envs: int = 8,
        net_arch: Any = (64, 64),
        learning_rate: float = 2e-3,
        observe: Any = None,
        observation_space: Any = None,
        act: Any = None,
        action_space: Any = None,
        reward: Any = None,
        **hyperparameters: Any,
    ) -> None:
        self.name = type(self).__name__.lower()
        if actions is not None:
            one_of("actions", actions, self.takes)
            if act is not None:
                raise InputError("With your act, action_space gives the actions. Remove actions.")
        given = {"acting": acting, "controls": controls, "actions": actions, "tick": tick}
        self.given = {k: v for k, v in (given | {"placement": placement}).items() if v is not None}
        self.envs, self.widths = whole("envs", envs), layer_widths("net_arch", net_arch)
        self.rate = option("learning_rate", learning_rate, POSITIVE)
        for name in hyperparameters:
            if name not in self.rules:
                known = [*self.rules, *inspect.signature(TeamLearner).parameters][:-1]
                raise InputError(f'{self.name} has no option "{name}". {nearest(name, known)}')
        self.settings = self.defaults | in_range(hyperparameters, self.rules)
        self.design = team_design(
            observe=observe,
            observation_space=observation_space,
            act=act,
            action_space=action_space,
            reward=reward,
        )
        self.keeps_last = reward is not None
        self.resumed: Policy | None = None
        self.taken = 0

    def _options(self, scenario: Scenario) -> dict[str, Any]:
        """Return the arguments of the environment, but for the user's own functions."""
        options = dict(self.given)
        if "controls" not in options and not (self.design and self.design.has("act")):
            options |= usual_controls(scenario, options.get("tick"))
            if options.keys().isdisjoint(("acting", "placement")):  # so none is left to steer
                is_placed = PLACEMENT in options["controls"]
                options["placement"] = "greedy" if is_placed else placement_of(scenario, None)
        layout = ArrivalLayout.named(scenario, "continuous")
        if self.takes == ("continuous",) or layout.needs(scenario) not in ([], ["variant"]):
            options.setdefault("actions", "continuous")
        return options | {"relative": True, "stepper": self.stepper}

    def _make_env(self, scenario: Scenario) -> TeamEnv:
        options = self._options(scenario)
        if self.design:
            acting, controls, tick = map(options.get, ("acting", "controls", "tick"))
            layout = TeamLayout.of(scenario, acting, controls, None, "gain", tick, True)
            options |= TeamFunctions(self.design, list(layout.controls)).arguments()
        return TeamEnv(scenario, **options)

    def check(self, scenario: Scenario) -> None:
        env = self._make_env(scenario)
        if built_in(env.followed.model) is None:
            raise InputError(
                f"What the agents do not control would follow {env.followed.label}, and a policy "
                "can leave that only to a built-in agent. Name one with placement."
            )
        is_continuous = all(isinstance(each, spaces.Box) for each in env.action_spaces.values())
        if self.takes == ("continuous",) and not is_continuous:
            raise InputError(f"{self.name} takes a Box of actions. Give act one, or choose mappo.")
        if "steps" not in vars(self):
            self.steps = max(int(float(f"{self.work / work_of_a_tick(env):.2g}")), 1)

    def resumes(self, policy: Policy) -> None:
        """Go on in the policy's own environment, without its options being given again."""
        if policy.kind != team_policy.KIND or policy.settings["algorithm"] != self.name:
            raise InputError(checkpoints.MISFIT)
        checkpoints.check_design(policy, self.design)
        self.resumed, layout = policy, team_policy.stored_team(policy)
        kind = "discrete" if layout.discrete else "continuous"
        stored = {
            "acting": list(layout.controls),
            "controls": [name for own in layout.controls.values() for name in own] or None,
            "actions": layout.arrivals.kind_of_actions if layout.arrivals else kind,
            "tick": f"{layout.tick_s!r} s",
            "placement": policy.settings["placement"],
        }
        self.given = stored | self.given

    def start(self, scenario: Scenario, seed: int, episode_seeds: Iterator[int]) -> None:
        import torch

        from edgelark.agents.envs.multi_agent import TeamParallel
        from edgelark.agents.learning.sb3 import groups
        from edgelark.agents.learning.sb3.team_batch import TeamBatch

        torch.set_num_threads(1)  # the networks are small, and results must not depend on cores
        self.check(scenario)
        envs = [TeamParallel(self._make_env(scenario)) for _ in range(self.envs)]
        self.env, layout = envs[0].env, envs[0].env.layout
        if self.resumed and team_policy.stored_team(self.resumed) != layout:
            raise InputError(checkpoints.MISFIT)
        self.batch, rng = TeamBatch(envs, episode_seeds), np.random.default_rng(seed)
        sets_power = any("power" in own for own in layout.controls.values())
        self.rivals = rivals_at_ticks(
            scenario, layout.tick_s, self.env.followed if sets_power else None
        )
        ticks = self.trial_scenario(scenario).duration / layout.tick_s
        affordable = _EVALUATIONS_SHARE * self.steps / self.trials / ticks
        self.trial_worlds = int(np.clip(affordable, *_EVALUATION_SEEDS))
        try:
            self.groups = {
                name: getattr(groups, self.trainer)(
                    name,
                    self.batch,
                    rng,
                    lambda _: self.rate * max(1 - self.taken / self.steps, 0.05),
                    self.widths,
                    {"gamma": discount(layout, name, scenario)} | self.settings,
                )
                for name in layout.controls
            }
        except (AssertionError, ValueError) as error:
            raise InputError(f"{self.name} refuses its options: {blame(error)}") from error

    def trial_scenario(self, scenario: Scenario) -> Scenario:
        ticks = max(_EVALUATIONS_SHARE * self.steps / self.trials / _EVALUATION_SEEDS[0], 100)
        cut_s = float(f"{scenario.warmup + ticks * self.env.tick_s:.2g}")
        is_long = scenario.warmup < cut_s < scenario.duration / 1.5
        return scenario.model_copy(update={"duration": cut_s}) if is_long else scenario

    def learn(self, until_steps: int) -> int:
        batch, groups = self.batch, self.groups
        while self.taken < until_steps:
            actions = {name: group.act() for name, group in groups.items()}
            learning = {} if batch.is_warming_up else groups  # whose rewards are 0
            for group in learning.values():
                group.remember(actions)
            rewards, penalties, ended = batch.step(actions)
            for name, group in learning.items():
                group.learn(rewards[name], penalties[name], ended)
            self.taken += self.envs
        return self.taken

    def policy(self) -> Policy:
        from edgelark.agents.learning.sb3.export import from_torch

        tensors: Tensors = {}
        for name, group in self.groups.items():
            own, activations = from_torch(group.model.policy.actor_layers())
            tensors |= team_policy.named(own | self.batch.of_groups[name].scaling(), name)
        settings = {
            "algorithm": self.name,
            "activations": activations,
            **team_policy.described(self.env.layout),
            "outputs": {name: as_plain(group.actions, True) for name, group in self.groups.items()},
            "placement": self.env.followed.plain(),
        }
        own_code = {"design": self.design.plain} if self.design else {}
        return Policy(team_policy.KIND, settings | own_code, tensors)

    def _moments(self) -> dict[str, Any]:
        found = {"states": self.batch.of_states}
        found |= {f"{name}.seen": each for name, each in self.batch.of_groups.items()}
        return found | {f"{name}.rewards": group.rewards for name, group in self.groups.items()}

    def state(self) -> Tensors:
        found = {
            f"{name}.{part}": np.asarray(getattr(moments, part))
            for name, moments in self._moments().items()
            for part in _MOMENTS
        }
        for name, group in self.groups.items():
            found |= team_policy.named(checkpoints.state_of(group.model), name)
        return found

    def restore(self, state: Tensors, steps: int) -> None:
        for name, group in self.groups.items():
            checkpoints.restore(group.model, team_policy.of_group(state, name))
        for (name, moments), part in product(self._moments().items(), _MOMENTS):
            values = state.get(f"{name}.{part}")
            if values is None or values.shape != np.shape(getattr(moments, part)):
                raise InputError(checkpoints.MISFIT)
            setattr(moments, part, values)
        self.taken = steps
        self.batch.reset()  # whose first observations were on another scale


class Mappo(TeamLearner):
    work, trainer = 1_450_000, "PpoGroup"
    takes = ("discrete", "grid", "continuous")
    defaults = {"n_steps": 32, "n_epochs": 4, "gae_lambda": 0.9}  # noqa: RUF012
    rules = ON_POLICY | dict.fromkeys(("clip_range", "max_grad_norm", "target_kl"), POSITIVE)


class Maddpg(TeamLearner):
    work, trainer = 1_300_000, "DdpgGroup"
    takes = ("continuous",)
    defaults = {  # noqa: RUF012
        "n_steps": 3,
        "batch_size": 256,
        "buffer_size": 100_000,
        "learning_starts": 500,
        "tau": 0.05,
        "noise": 0.5,
    }
    rules = OFF_POLICY | {"gradient_steps": COUNT, "noise": AMOUNT}
