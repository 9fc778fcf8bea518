"""The global model, and what a round's updates do to it."""

from __future__ import annotations

from collections import deque

import numpy as np

from edgelark.agents.learning.network import Array
from edgelark.agents.yan import classifiers, credibility
from edgelark.agents.yan.population import STALE_ROUNDS, Population


class Server:
    def __init__(self, population: Population, rng: np.random.Generator) -> None:
        self.population, self.classifier = population, population.classifier
        self.history = deque([self.classifier.initial(rng)], maxlen=STALE_ROUNDS + 1)
        self.credibility = credibility.Credibility(len(population.samples))

    def aggregate(self, devices: Array, steps: Array) -> None:
        """Add the mean update, weighted by samples. Sums by edge node would give the same."""
        population, weights = self.population, self.history[-1]
        if len(devices):
            updates = population.updates(devices, steps, self.history)
            validation = population.validation.pick(np.newaxis)  # as the batch of one device
            descent = -self.classifier.gradient(weights[None], validation)[0]
            scores = credibility.scores(updates, descent)
            self.credibility.observe(devices, scores)
            samples = population.samples[devices]
            if population.job.filter:
                updates, samples = credibility.clipped(updates), samples * (scores > 0)
            weights = weights + (samples @ updates / max(samples.sum(), 1)).astype(np.float32)
        self.history.append(weights)

    def accuracy(self) -> float:
        return classifiers.accuracy(self.classifier, self.history[-1], self.population.test)

    def validation_loss(self) -> float:
        return classifiers.loss(self.classifier, self.history[-1], self.population.validation)
