"""Fills a knowledge base online, while a population of devices learns by eNAC in one long run."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from edgelark.agents.accepting import accept_only
from edgelark.agents.gong.domains import ACCEPTS, SIZES, check_scenario
from edgelark.agents.gong.knowledge import Experience, KnowledgeBase, SeparateBases, ThreeLayers
from edgelark.agents.gong.linear import Linear
from edgelark.agents.learning.learner import Learner
from edgelark.agents.options import POSITIVE, option, whole
from edgelark.agents.policy import Policy
from edgelark.simcore.api import Floats, InputError, RunError, stream
from edgelark.simcore.scenario.schema import Scenario

_FIRST_WEIGHT = 0.1  # no action is clipped then; a clipped one has no gradient
_VISITS = 10  # to a device on average, after each eNAC update


class _TrainingAgent(Linear):
    def first_weights(self, domain: str, rng: np.random.Generator) -> Floats:
        if domain == "green":
            # Weight on age or backlog raises the power as the battery fails, which keeps it empty.
            return np.array([0.0, 0.0, _FIRST_WEIGHT])
        return np.full(SIZES[domain], _FIRST_WEIGHT)


class PgElla(Learner):
    """A step is one slot of one device.

    `codes` is the length of a device's code, `sparsity` weighs the code's L1 norm, and `ridge` the
    squares of the basis.
    """

    steps = 360_000
    trials = 1
    trial_worlds = 2
    rivals = {  # noqa: RUF012
        "random-linear": "random-linear",
        "full power": {"model": "constant-power", "placement": "local"},
    }

    def __init__(
        self,
        tick: str = "20 ms",
        noise: float = 0.2,
        step: float = 0.1,
        episodes: int = 100,
        codes: int = 4,
        sparsity: float = 0.01,
        ridge: float = 0.001,
        halving: float = 10,
    ) -> None:
        self.agent = _TrainingAgent(True, tick, noise, step, episodes, halving)
        self.codes = whole("codes", codes)
        self.sparsity = option("sparsity", sparsity, POSITIVE)
        self.ridge = option("ridge", ridge, POSITIVE)

    def _new_base(self, domains: list[str]) -> KnowledgeBase:
        return SeparateBases(domains, self.rng, self.codes, self.sparsity, self.ridge)

    def check(self, scenario: Scenario) -> None:
        accept_only(ACCEPTS, self, scenario)
        check_scenario(scenario)

    def start(self, scenario: Scenario, seed: int, episode_seeds: Iterator[int]) -> None:
        self.count = sum(group.size for group in scenario.devices.values())
        # One slot more, since an update happens on the tick after its batch.
        duration_s = (math.ceil(self.steps / self.count) + 1) * self.agent.slot_s
        changes = {
            "seed": next(episode_seeds),
            "duration": duration_s,
            "warmup": 0.0,
            "processes": [],
        }
        self.run = self.stepper(scenario.model_copy(update=changes), self.agent)
        self.rng = stream(seed, "knowledge")
        self.base = self._new_base(list(dict.fromkeys(self.agent.domains)))
        self.slots = 0

    def learn(self, until_steps: int) -> int:
        enac, slot_s = self.agent.enac, round(self.agent.slot_s, 9)  # as the clock counts it
        while self.slots * self.count < until_steps:
            self.slots, updates = self.slots + 1, enac.updates
            self.run.advance(self.slots * slot_s)
            if enac.updates > updates:
                self._visit_devices()
        return self.slots * self.count

    def _visit_devices(self) -> None:
        try:
            with np.errstate(over="raise", invalid="raise"):
                for device in self.rng.integers(self.count, size=_VISITS * self.count).tolist():
                    self.base.visit(device, self._experience(device))
        except FloatingPointError:
            raise RunError("The knowledge base has diverged. Lower the learning rate.") from None

    def _experience(self, device: int) -> Experience:
        agent = self.agent
        gamma = agent.enac.curvatures[device]
        return Experience(agent.domains[device], agent.theta(device), gamma)

    def policy(self) -> Policy:
        tensors, domains = self.base.tensors(), list(self.base.bases)
        everyone = list(enumerate(map(self._experience, range(self.count))))
        for domain in domains:
            members = [(device, each) for device, each in everyone if each.domain == domain]
            tensors[f"{domain}.code"] = np.mean([self.base.encode(*m) for m in members], axis=0)
            tensors[f"{domain}.mean"] = np.mean([each.alpha for _, each in members], axis=0)
        settings = {"tick": f"{self.agent.slot_s!r} s", "domains": domains, "scales": "measured"}
        return Policy("gong", settings, tensors)


class KnowledgeTransfer(PgElla):
    """The paper's method: the same experience, kept in three layers.

    `width` is the size of the layer between G and L, and `learning_rate` that of their updates.
    """

    def __init__(
        self,
        tick: str = "20 ms",
        noise: float = 0.2,
        step: float = 0.1,
        episodes: int = 100,
        codes: int = 4,
        sparsity: float = 0.01,
        ridge: float = 0.001,
        width: int = 6,
        learning_rate: float = 0.02,
        halving: float = 10,
    ) -> None:
        super().__init__(tick, noise, step, episodes, codes, sparsity, ridge, halving)
        self.width = whole("width", width)
        self.rate = option("learning_rate", learning_rate, POSITIVE)
        if self.width < self.codes:
            raise InputError(f"width is {self.width}. Give at least codes, {self.codes}.")

    def _new_base(self, domains: list[str]) -> KnowledgeBase:
        return ThreeLayers(
            domains, self.rng, self.codes, self.sparsity, self.ridge, self.width, self.rate
        )
