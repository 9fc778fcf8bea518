"""REINFORCE for the selector. An episode is one run on a fresh population, and a step one round."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from edgelark.agents.accepting import accept_only
from edgelark.agents.learning.adam import Adam
from edgelark.agents.learning.learner import Learner
from edgelark.agents.learning.mlp import Mlp
from edgelark.agents.learning.network import Array, as_tensors, softmax
from edgelark.agents.options import POSITIVE, option
from edgelark.agents.policy import Policy
from edgelark.agents.yan.checks import ACCEPTS, check_federation
from edgelark.agents.yan.selection import FEATURES, Selector, sample
from edgelark.agents.yan.settings import TrainingSettings
from edgelark.simcore.api import InputError, View, stream
from edgelark.simcore.scenario import rules
from edgelark.simcore.scenario.plugins import construct
from edgelark.simcore.scenario.schema import Scenario

KERNELS = 8
_MOST_ADVANTAGE = 3  # standard deviations, so that no single round dominates a step
_BASELINE_EPISODES = 50  # the latest ones, against which a round is judged
_FIRST_DEVIATIONS = 0.5, 0.1  # of each layer's weights; a small last layer prefers no device


def log_probability_gradient(network: Mlp, features: Array, chosen: Array) -> Array:
    """Return the gradient of the log-probability of drawing `chosen`, in that order."""
    # Each draw is a softmax over the devices that are left (Plackett and Luce's model).
    logits = np.tile(network(features[None])[0, :, 0], (len(chosen), 1))
    for draw, device in enumerate(chosen):
        logits[draw + 1 :, device] = -np.inf
    slopes = -softmax(logits).sum(0)[:, None]
    slopes[chosen] += 1
    return network.gradient(slopes[None])


def latest_advantages(log_losses: Array, gamma: float) -> Array:
    """Return the last episode's returns less a baseline, given a row of losses for each episode.

    Early rounds gain most, and so does a round that follows a bad one, whoever is chosen. So a
    round is judged against that round of the other episodes, by a line in the loss before it.
    """
    centred = log_losses - log_losses.mean(0)
    before, returns = centred[:, :-1], -np.diff(centred)
    for index in reversed(range(returns.shape[1] - 1)):
        returns[:, index] += gamma * returns[:, index + 1]
    slopes = (before * returns).sum(0) / ((before**2).sum(0) + 1e-12)
    rest = returns - slopes * before
    advantages: Array = (rest[-1] / (rest.std(0) + 1e-6)).clip(-_MOST_ADVANTAGE, _MOST_ADVANTAGE)
    return advantages


class Explorer(Selector):
    """Keeps each round's gradient, and the validation loss before and after."""

    def __init__(self, network: Mlp, **options: Any) -> None:
        super().__init__(**options)
        self.network = network

    def on_start(self, view: View) -> None:
        super().on_start(view)
        self.gradients: list[Array] = []
        self.losses = [self.server.validation_loss()]

    def select(self, rng: np.random.Generator) -> Array:
        features = self.features()
        chosen = sample(self.network(features[None])[0, :, 0], self.job.per_round, rng)
        self.gradients.append(log_probability_gradient(self.network, features, chosen))
        return chosen

    def report(self, view: View) -> None:
        self.losses.append(self.server.validation_loss())


class Reinforce(Learner):
    """A round's reward is ln(validation loss before / after).

    `steps` counts rounds, `learning_rate` is the policy's, and `gamma` discounts later rounds.
    """

    steps = 9_000
    trials = 6
    trial_worlds = 8
    judged_by = "-custom.accuracy"

    def __init__(self, learning_rate: float = 0.02, gamma: float = 0.8, **options: Any) -> None:
        self.learning_rate = option("learning_rate", learning_rate, POSITIVE)
        self.gamma = option("gamma", gamma, replace(rules.FIXED_NUMBER, high=1))
        self.job: TrainingSettings = construct(TrainingSettings, options)
        if self.job.folder:  # so that the policy finds it from anywhere
            options["folder"] = str(Path.absolute(self.job.folder))
        self.options = options
        names = ("fedprox", "fastest-first", "credible-first")
        self.rivals = {name: {"model": name} | options for name in names}

    def check(self, scenario: Scenario) -> None:
        accept_only(ACCEPTS, self, scenario)
        check_federation(scenario, self.job)

    def start(self, scenario: Scenario, seed: int, episode_seeds: Iterator[int]) -> None:
        self.scenario, self.episode_seeds, rng = scenario, episode_seeds, stream(seed, "yan")
        self.network = Mlp(1, [len(FEATURES), KERNELS, 1], np.float64)
        for (weight, _), deviation in zip(self.network.layers, _FIRST_DEVIATIONS, strict=True):
            weight[:] = rng.normal(0, deviation, weight.shape)
        self.optimiser = Adam(self.network.values, self.learning_rate)
        self._log_losses: list[Array] = []

    def learn(self, until_steps: int) -> int:
        while len(self._log_losses) * self.job.rounds < until_steps:
            agent = Explorer(self.network, **self.options)
            self.stepper(self.scenario, agent, next(self.episode_seeds)).advance()
            if agent.round < self.job.rounds:
                raise InputError(
                    f"a run ended after {agent.round} of {self.job.rounds} rounds. "
                    "Give a longer duration."
                )
            self._log_losses.append(np.log(np.maximum(agent.losses, 1e-12)))
            advantages = latest_advantages(
                np.array(self._log_losses[-_BASELINE_EPISODES:]), self.gamma
            )
            self.optimiser.descend(-np.tensordot(advantages, agent.gradients, 1))
        return len(self._log_losses) * self.job.rounds

    def policy(self) -> Policy:
        tensors = as_tensors(self.network.first_layers())
        return Policy("yan", {"features": list(FEATURES), "options": self.options}, tensors)
