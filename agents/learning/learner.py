"""What `edgelark train` and a study need of a method that learns, and the methods by name."""

from __future__ import annotations

import importlib.util
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

import numpy as np

from edgelark.agents.catalogue import LEARNERS
from edgelark.agents.envs.episodes import TRAINING_SEEDS
from edgelark.agents.options import whole
from edgelark.agents.policy import Policy, Tensors
from edgelark.simcore.api import InputError, how_to_install, key, nearest
from edgelark.simcore.scenario.plugins import Plugin, construct, resolve
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.stepper import Stepper


class Learner:
    """A method that learns. Its `__init__` takes the options, and must be quick.

    Attributes:
        steps: The budget in environment steps. A class sets its default, or else it is 100,000.
        needs: The modules of the `rl` extra that it imports.
        trials: How often the policy is evaluated on unseen seeds as it learns; by default, 10.
        trial_worlds: The number of seeds in each evaluation; by default, 4.
        starts_well: Whether its untrained policy may be kept as the best.
        keeps_last: Whether its last policy is kept, and not the best.
        judged_by: The summary's figure that picks the best policy; a leading "-" if high is good.
            By default it is `cost`. An undefined value is the worst.
        rivals: The agents to compare it with, by label.
    """

    steps = 100_000
    needs: tuple[str, ...] = ()
    trials = 10
    trial_worlds = 4
    starts_well = False
    keeps_last = False
    judged_by = "cost"
    rivals: Mapping[str, Any] = {
        name: name for name in ("local", "offload", "greedy", "lyapunov", "planner")
    }
    stepper: type[Stepper] = Stepper  # builds each run: `self.stepper(scenario, agent, seed)`

    def check(self, scenario: Scenario) -> None:
        """Raise InputError if it cannot learn on this scenario."""

    def starts_from(self, scenario: Scenario) -> str | None:
        """Name the agent or rule that its untrained policy is, if any. That joins its label."""
        return None

    def resumes(self, policy: Policy) -> None:
        """Take note of the stored policy that it is to resume from. `start` follows."""

    def start(self, scenario: Scenario, seed: int, episode_seeds: Iterator[int]) -> None:
        """Get ready. All chance comes from `seed`, and each episode's seed from `episode_seeds`."""
        raise NotImplementedError

    def learn(self, until_steps: int) -> int:
        """Learn until at least `until_steps` have been taken in all, and return how many have."""
        raise NotImplementedError

    def policy(self) -> Policy:
        """Return a copy of the present policy."""
        raise NotImplementedError

    def notes(self) -> dict[str, float]:
        """Return further columns for the learning curve, at each evaluation."""
        return {}

    def trial_scenario(self, scenario: Scenario) -> Scenario:
        """Return the scenario to evaluate the policy on, which may be a shorter one."""
        return scenario

    def state(self) -> Tensors:
        """Return the arrays that `restore` needs, by name; none if it cannot resume."""
        return {}

    def restore(self, state: Tensors, steps: int) -> None:
        """Take up `state`, which was stored after so many `steps`."""
        raise NotImplementedError


def episode_seeds(seed: int, purpose: str) -> Iterator[int]:
    """Yield seeds that no study's and no other purpose's will meet."""
    low, high = TRAINING_SEEDS
    return (low + key(seed, f"{purpose}/{index}") % (high - low) for index in count())


def full_label(algo: Any, options: Mapping[str, Any], scenario: Scenario) -> str:
    """Return a learner's name after what it starts from, such as "planner + ppo"."""
    start = make_learner(algo, options).starts_from(scenario)
    return with_start(start, Plugin.parse(algo).label)


def with_start(start: str | None, name: str) -> str:
    return f"{start} + {name}" if start else name


def _class_of(plugin: Plugin) -> type[Learner]:
    name = plugin.model
    if plugin.value is not None or ":" in name:
        kind = plugin.target()
    elif reference := LEARNERS.get(name.lower().replace("_", "-")):
        kind = resolve(f"edgelark.agents.{reference}")
    elif name.endswith(".py"):
        raise InputError(f'"{plugin.label}" names no class. Write "{plugin.label}:Class".')
    else:
        raise InputError(f'"{name}" is no learner. {nearest(name, LEARNERS)}')
    if not (isinstance(kind, type) and issubclass(kind, Learner)):
        raise InputError(f"{plugin.label} must be a subclass of edgelark.Learner, and no object.")
    return kind


def make_learner(
    algo: Any, options: Mapping[str, Any], stepper: type[Stepper] = Stepper
) -> Learner:
    """`algo` is a built-in's name, "file.py:Class", "module:Class" or a class."""
    try:
        plugin = Plugin.parse(algo)
    except ValueError as error:
        raise InputError(f"The learner {error}") from None
    name, kind, rest = plugin.label, _class_of(plugin), plugin.options | dict(options)
    # A sweep over an array gives NumPy's numbers, which SB3 and JSON refuse.
    rest = {k: v.item() if isinstance(v, np.generic) else v for k, v in rest.items()}
    steps = rest.pop("steps", None)
    if missing := [module for module in kind.needs if not importlib.util.find_spec(module)]:
        raise InputError(
            f"{name} needs {missing[0]}, which comes with the rl extra. {how_to_install('rl')}"
        )
    learner: Learner = construct(kind, rest)
    learner.stepper = stepper
    if steps is not None:
        learner.steps = whole("steps", steps)
    return learner
