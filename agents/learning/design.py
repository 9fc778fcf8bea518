"""A researcher's own observation, action and reward, for training and as a stored policy."""

from __future__ import annotations

import ast
import inspect
import math
from contextlib import suppress
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

import numpy as np
from gymnasium import spaces

from edgelark.agents.envs.arrival_layout import ArrivalLayout
from edgelark.agents.envs.sample_layout import SampleLayout
from edgelark.agents.envs.sources import on_demand
from edgelark.agents.envs.tick_layout import TickLayout
from edgelark.agents.learning.acting import check_fit, stored_layout, stored_placement
from edgelark.agents.learning.copied_code import Modules, copied
from edgelark.agents.learning.network import Network
from edgelark.agents.learning.own_spaces import (
    as_plain,
    as_space,
    best_action,
    learners_actions,
    users_action,
)
from edgelark.agents.learning.predicting import Controlling, Deciding, Sampling
from edgelark.agents.policy import Policy
from edgelark.simcore.api import Agent, InputError, RunError, View
from edgelark.simcore.scenario.plugins import Plugin, blame, resolve
from edgelark.simcore.scenario.schema import Scenario

KIND = "designed"  # of a policy that needs its user's code to act
_SPACES = {"observe": "observation_space", "act": "action_space"}
_ARGUMENTS = {
    "offload": {"observe": ("task", "view"), "act": ("action", "task", "view")},
    "control": {"observe": ("view",), "act": ("action", "view")},
}


@dataclass(frozen=True)
class Design:
    """`plain` is what a policy folder keeps. Training runs that very copy of observe and act.

    A policy acts without its reward, so that may be any function, and is kept if a file has it.
    """

    plain: dict[str, Any]
    reward: Plugin | None = None  # if it is not in the copy

    @classmethod
    def of(cls, **given: Any) -> Design | None:
        """Check and copy `observe`, `act`, `reward` and the spaces. Without any, return None."""
        given = {name: value for name, value in given.items() if value is not None}
        if any((role in given) != (space in given) for role, space in _SPACES.items()):
            raise InputError("Give observe with observation_space, and act with action_space.")
        if not given:
            return None
        plain = {}
        for name in (name for name in _SPACES.values() if name in given):
            is_named = isinstance(space := given.pop(name), str) and ":" in space
            plain[name] = as_plain(resolve(space) if is_named else space, name == "action_space")
        if callable(reward := given.get("reward")):
            with suppress(InputError):
                return cls(copied(given) | plain)
            del given["reward"]
            return cls(copied(given) | plain | {"reward": "not kept"}, Plugin.parse(reward))
        return cls(copied(given) | plain)

    def has(self, role: str) -> bool:
        return role in self.plain["functions"] or role in self.plain

    @property
    def acts(self) -> bool:
        """Whether a policy needs it after training."""
        return self.has("observe") or self.has("act")

    def misfit(self, env: str) -> str | None:
        """Say which function does not take the arguments that an environment gives it."""
        functions = self.functions()
        wanted = _ARGUMENTS.get(env, _ARGUMENTS["control"])
        for role, names in (wanted | {"reward": ("reward", "ended_tasks", "view")}).items():
            try:
                if role in functions:
                    inspect.signature(functions[role]).bind(*names)
            except TypeError:
                return f"In the {env} environment, {role} must take ({', '.join(names)})."
        return None

    def functions(self) -> dict[str, Any]:
        """Run the code anew."""
        modules = Modules(self.plain["files"])
        found = {role: modules.function(place) for role, place in self.plain["functions"].items()}
        return found | ({"reward": self.reward.value} if self.reward else {})

    def arguments(self) -> dict[str, Any]:
        """Return the arguments of one environment, with spaces that any network can use."""
        own, found = OwnFunctions(self), dict[str, Any]()
        if own.observations is not None:
            flat = spaces.Box(-np.inf, np.inf, (spaces.flatdim(own.observations),), np.float32)
            found |= {"observe": own.observe, "observation_space": flat}
        if own.actions is not None:
            found |= {"act": own.act, "action_space": learners_actions(own.actions)}
        return found | ({"reward": own} if self.has("reward") else {})

    def kept_in(self, policy: Policy, env: Any) -> Policy:
        """Return a policy that was learned in `env`, with this design."""
        settings = policy.settings | {"design": self.plain}
        if not self.acts:
            return replace(policy, settings=settings)
        settings |= {"env": policy.kind, "outputs": as_plain(env.action_space, True)}
        return Policy(KIND, settings, policy.tensors)


def meaning(plain: dict[str, Any] | None) -> object:
    """Return what two designs share if they differ only in comments and blank lines."""
    if plain is None:
        return None
    trees = {name: ast.dump(ast.parse("\n".join(text))) for name, text in plain["files"].items()}
    return plain | {"files": trees}


class OwnFunctions:
    """A design in one environment or agent. Its code starts fresh with each run's first call.

    A call of the object itself gives the reward, which stays in `reward`.
    """

    def __init__(self, design: Design) -> None:
        self.design, plain = design, design.plain
        self.observations, self.actions = (
            as_space(plain[name]) if name in plain else None for name in _SPACES.values()
        )
        self.view: View | None = None
        self.reward = 0.0

    def _call(self, role: str, *arguments: Any, **named: Any) -> Any:
        if arguments[-1] is not self.view:
            self.functions, self.view = self.design.functions(), arguments[-1]
        try:
            return self.functions[role](*arguments, **named)
        except Exception as error:
            raise RunError(f"{role} failed: {blame(error)}") from error

    def observe(self, *arguments: Any) -> Any:
        space, seen = self.observations, self._call("observe", *arguments)
        assert space is not None
        with suppress(TypeError, ValueError, LookupError):
            flat = np.asarray(spaces.flatten(space, seen), np.float32)
            if flat.size == spaces.flatdim(space) and np.isfinite(flat).all():
                return flat
        raise RunError(
            f"observe returned {seen!r}. It must be finite, and shaped as observation_space."
        )

    def act(self, action: Any, *arguments: Any) -> Any:
        return self._call("act", users_action(self.actions, action), *arguments)

    def __call__(self, *arguments: Any, **named: Any) -> float:
        reward = self._call("reward", *arguments, **named)
        with suppress(TypeError, ValueError):
            if math.isfinite(reward):
                self.reward = float(reward)
                return self.reward
        raise RunError(f"reward returned {reward!r}. It must be a finite number.")


class _Trained:
    """A stored network with its design, in the part of the environment that it learned in."""

    def __init__(self, policy: Policy, kind: Any) -> None:
        settings = policy.settings
        plain = settings["design"]
        acting = {role: at for role, at in plain["functions"].items() if role in _SPACES}
        own = Design(plain | {"functions": acting}).arguments()
        self.env = SimpleNamespace(
            layout=stored_layout(kind, policy),
            own_observe=own.get("observe"),
            own_act=own.get("act"),
        )
        self.network = Network(policy.tensors, settings["activations"])
        self.outputs = as_space(settings["outputs"])
        if self.network.outputs != spaces.flatdim(self.outputs):
            raise InputError("its weights do not match its actions.")

    def __call__(self, observation: Any, mask: Any = None) -> Any:
        return best_action(self.outputs, self.network(observation))

    def check(self, scenario: Scenario) -> None:
        """What is built in must fit. Under ticks it covers all rows at once."""
        env, layout = self.env, self.env.layout
        if env.own_observe and env.own_act:
            return
        if not (env.own_act and isinstance(layout, TickLayout)):
            check_fit(layout, scenario)
        if isinstance(layout, ArrivalLayout):
            return
        if isinstance(layout, TickLayout):
            rows = sum(layout.groups(scenario).values())
        else:
            rows = len(on_demand(scenario))
        if not env.own_observe:
            trained = self.network.inputs // len(layout.features)
        elif isinstance(layout, TickLayout):
            trained = self.network.outputs // len(layout.actions)
        else:
            trained = self.network.outputs - 1
        if trained != rows:
            raise InputError(f"it serves {trained} devices at once, and there are {rows}.")


class _Checked(Agent):
    predict: Any

    def check(self, scenario: Scenario) -> None:
        self.predict.check(scenario)


class OwnOffloadPolicy(Deciding, _Checked):
    pass


class OwnControlPolicy(Controlling, _Checked):
    pass


class OwnSamplePolicy(Sampling, _Checked):
    pass


def designed_agent(policy: Policy) -> Agent:
    """Return the agent of a policy with its own observe or act. They run only once it acts."""
    if (env := policy.settings["env"]) == "offload":
        trained = _Trained(policy, ArrivalLayout)
        return OwnOffloadPolicy(trained, trained.env)
    trained = _Trained(policy, SampleLayout if env == "sample" else TickLayout)
    kind = OwnSamplePolicy if env == "sample" else OwnControlPolicy
    return kind(trained, trained.env, stored_placement(policy))
