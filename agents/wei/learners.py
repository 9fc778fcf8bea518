"""The paper's advantage actor-critic, and DQN on the same network. A round is one run."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from statistics import fmean
from typing import Any

import numpy as np

from edgelark.agents.accepting import accept_only
from edgelark.agents.envs.episodes import MOST_EMPTY_EPISODES
from edgelark.agents.learning.dqn import td_slope
from edgelark.agents.learning.learner import Learner
from edgelark.agents.learning.mlp import Trainable
from edgelark.agents.learning.network import Array, Network, as_tensors, softmax
from edgelark.agents.learning.replay import Batch, Replay
from edgelark.agents.options import POSITIVE, option, whole
from edgelark.agents.policy import Policy
from edgelark.agents.wei.acting import FEATURES, Collector, eviction_base
from edgelark.agents.wei.batches import ACCEPTS, check_two_ways
from edgelark.simcore.api import InputError, stream
from edgelark.simcore.scenario import rules
from edgelark.simcore.scenario.plugins import construct
from edgelark.simcore.scenario.schema import Scenario

HIDDEN = (256, 128)
_ACTIVATIONS = ("ReLU", "ReLU", "Identity")


class RoundLearner(Learner):
    """Plays a round with the present network, then learns from it.

    `steps` counts decisions, `evict` turns eviction on, and `q` is the base of its priority.
    `learning_rate`, `gamma` and `batch_size` are the update's, and the actor-critic weighs its
    entropy bonus by `entropy`. A policy sets the clock only if it learned with it.
    """

    steps = 52_000
    trial_worlds = 8
    rivals = {name: name for name in ("local", "offload", "marginal-cost", "best-batch")}  # noqa: RUF012
    evicts: bool  # by default
    outputs: int  # the two actions come first

    def __init__(
        self,
        learning_rate: float = 1e-3,
        gamma: float = 0.8,
        batch_size: int = 64,
        evict: bool | None = None,
        q: float = 2.0,
        tick: str | float | None = None,
    ) -> None:
        self.learning_rate = option("learning_rate", learning_rate, POSITIVE)
        self.gamma = option("gamma", gamma, replace(rules.FIXED_NUMBER, high=0.999))
        self.batch_size = whole("batch_size", batch_size)
        evict = self.evicts if evict is None else evict
        self.q = eviction_base(evict, q)
        self.tick = (
            None if tick is None else f"{1e3 * option('tick', tick, rules.FIXED_INTERVAL)!r} ms"
        )
        self.settings = {"features": list(FEATURES), "evict": evict, "q": q, "tick": self.tick}

    def explore(self, outputs: Array) -> bool:
        """Say whether to offload, given the network's two outputs."""
        raise NotImplementedError

    def update(self, steps: Batch) -> None:
        """Learn from one round."""
        raise NotImplementedError

    def check(self, scenario: Scenario) -> None:
        accept_only(ACCEPTS, self, scenario)
        check_two_ways(scenario)

    def start(self, scenario: Scenario, seed: int, episode_seeds: Iterator[int]) -> None:
        self.scenario, self.episode_seeds, self.rng = scenario, episode_seeds, stream(seed, "wei")
        sizes = [len(FEATURES), *HIDDEN, self.outputs]
        self.network = Trainable(1, sizes, self.learning_rate, self.rng)
        self.taken, self.trials = 0, min(max(self.steps // 500, 1), 20)
        self._scale: tuple[float, float] | None = None
        self._round_tscs: list[float] = []

    def learn(self, until_steps: int) -> int:
        while self.taken < until_steps:
            share_left = max(1 - self.taken / self.steps, 0.05)
            self.network.optimiser.rate = self.learning_rate * share_left
            steps = self._play()
            self.taken += steps.state.shape[1]
            self.update(steps)
        return self.taken

    def _play(self) -> Batch:
        network = Network(self.policy().tensors, _ACTIVATIONS)
        for seed in islice(self.episode_seeds, MOST_EMPTY_EPISODES):
            agent = Collector(lambda state: self.explore(network(state)), self.q, self.tick)
            self.stepper(self.scenario, agent, seed).advance()
            if agent.costs:
                break
        else:
            raise InputError("a round had no task to decide. Give a longer duration, or tasks.")
        self._round_tscs.append(agent.meter.total)
        costs, states = np.array(agent.costs), np.array([agent.states])
        self._scale = mean, spread = self._scale or (costs.mean(), costs.std() or 1.0)
        columns = [agent.actions, (mean - costs) / spread, np.ones(len(costs))]
        actions, rewards, goes_on = np.array(columns, np.float32)[:, None, :, None]
        # The work goes on after a round, so its last step leads to a round's first state.
        return Batch(states, actions, rewards, np.roll(states, -1, 1), goes_on)

    def policy(self) -> Policy:
        *hidden, (weight, bias) = self.network.first_layers()
        tensors = as_tensors([*hidden, (weight[:, :2], bias[:2])])
        settings = {"activations": list(_ACTIVATIONS), "clock": self.scenario.allows("clock")}
        return Policy("wei", self.settings | settings, tensors)

    def notes(self) -> dict[str, float]:
        """Return the mean TSC of the training rounds since the last evaluation."""
        tscs, self._round_tscs = self._round_tscs, []
        return {"tsc": fmean(tscs)} if tscs else {}


class ActorCritic(RoundLearner):
    """Eq. 14-15: the policy gradient on one-step advantages, in one pass over each round."""

    evicts = True
    outputs = 3  # the actor and the critic share all hidden layers

    def __init__(self, entropy: float = 0.02, **options: Any) -> None:
        construct(super().__init__, options)  # which explains an unknown option
        self.entropy_bonus = option("entropy", entropy, rules.FIXED_NUMBER)

    def explore(self, outputs: Array) -> bool:
        return bool(outputs[1] - outputs[0] > self.rng.logistic())  # a draw from the softmax

    def update(self, steps: Batch) -> None:
        order = self.rng.permutation(steps.state.shape[1])
        for rows in np.array_split(order, max(len(order) // self.batch_size, 1)):
            self.network.descend(self.slope(Batch(*(column[:, rows] for column in steps))))

    def slope(self, batch: Batch) -> Array:
        """Return the slope of the mean of A² / 2 - A ln π(a) - β H(π) at the network's outputs.

        The advantage A varies only in the first term, and only with the present state's value.
        """
        next_value = self.network(batch.next_state)[..., 2:]
        output = self.network(batch.state)
        advantage = batch.reward + self.gamma * next_value - output[..., 2:]
        chances = softmax(output[..., :2])
        logs = np.log(np.maximum(chances, 1e-30))
        entropy = -(chances * logs).sum(axis=2, keepdims=True)
        chosen = batch.action == np.arange(2)
        actor = advantage * (chances - chosen) + self.entropy_bonus * chances * (logs + entropy)
        slope: Array = np.concatenate([actor, -advantage], axis=2) / output.shape[1]
        return slope


class Dqn(RoundLearner):
    """Q-learning with replay and a target network. ε falls to 2% in a fifth of the budget."""

    evicts = False
    outputs = 2
    memory_steps = 20_000
    steps_per_update = 16

    def start(self, scenario: Scenario, seed: int, episode_seeds: Iterator[int]) -> None:
        super().start(scenario, seed, episode_seeds)
        self.replay = Replay(1, self.memory_steps, len(FEATURES), 1)

    def explore(self, outputs: Array) -> bool:
        if self.rng.random() < max(1 - 5 * self.taken / self.steps, 0.02):
            return self.rng.random() < 0.5
        return bool(outputs.argmax())

    def update(self, steps: Batch) -> None:
        network, rows = self.network, np.concatenate(steps, axis=2)[0]
        for row in rows:
            self.replay.add(0, row)
        network.target.values[:] = network.values
        for _ in range(math.ceil(len(rows) / self.steps_per_update)):
            batch = self.replay.sample(self.batch_size, self.rng)
            next_values = network.target(batch.next_state)
            network.descend(td_slope(network(batch.state), next_values, batch, self.gamma, huber=1))
