"""The devices' data and faults, and their local training. Selectors never look at the faults."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from edgelark.agents.learning.network import Array
from edgelark.agents.yan import splits
from edgelark.agents.yan.classifiers import CLASSIFIERS
from edgelark.agents.yan.datasets import CLASSES, Dataset, Images
from edgelark.agents.yan.settings import TrainingSettings, Traits
from edgelark.simcore.api import InputError, stream

TEST_DIGITS = 397  # of 1,797, which leaves 200 for validation and 12 for each of 100 devices
STALE_ROUNDS = 10
NOISE_DEVIATION = 0.5
# The server's own images, on which it judges each round. The devices keep the rest.
_VALIDATE_ONE_IN, _MOST_VALIDATED = 7, 400


def set_aside(dataset: Dataset, devices: int) -> tuple[int, int]:
    """Return how many training images go to the test and to the server's validation."""
    total = len(dataset.train.labels)
    test = 0 if dataset.test else TEST_DIGITS
    validation = min((total - test) // _VALIDATE_ONE_IN, _MOST_VALIDATED)
    if (left := total - test - validation) < 2 * devices or not validation:
        raise InputError(
            f"{left:,} training images are too few for {devices:,} devices and a validation set. "
            "Use fewer devices or a larger dataset."
        )
    return test, validation


class Population:
    """Depends on the seed alone, so that all selectors meet the same one."""

    def __init__(self, job: TrainingSettings, traits: Sequence[Traits], seed: int) -> None:
        self.job, count = job, len(traits)
        dataset = job.images()
        self.pixels = dataset.train.pixels
        self.classifier = CLASSIFIERS[job.network](self.pixels.shape[1:])
        rng = stream(seed, "data")
        order = rng.permutation(len(self.pixels))
        test, validation, dealt = np.split(order, np.cumsum(set_aside(dataset, count)))
        self.test = dataset.test or dataset.train.pick(test)
        self.validation = dataset.train.pick(validation)
        hands = _deal(dataset.train.labels[dealt], traits, rng)
        self.rows = dealt[rng.permuted(hands, axis=1)]
        self.labels = dataset.train.labels[self.rows]

        completeness = np.array([each.completeness for each in traits])
        correct = np.array([each.label_accuracy for each in traits])
        self.samples = np.ceil(completeness * self.rows.shape[1]).clip(1).astype(np.intp)
        wrong = rng.random(self.rows.shape) >= correct[:, None]
        self.labels = (self.labels + wrong * rng.integers(1, CLASSES, wrong.shape)) % CLASSES
        held = (labels[:size] for labels, size in zip(self.labels, self.samples, strict=True))
        self.quality = completeness * correct * [label_entropy(labels) for labels in held]  # eq. 3

        # By rank, so that the share is exact and a larger one keeps the devices of a smaller one.
        ranks = (stream(seed, "faults").permutation(count) + 0.5) / count
        pairs = zip(traits, ranks, strict=True)
        self.faults = np.array([t.fault if rank < t.faulty_share else "none" for t, rank in pairs])
        flipped = self.faults == "label-flipped"
        self.labels[flipped] = CLASSES - 1 - self.labels[flipped]
        self.rng = stream(seed, "training")

    def updates(self, devices: Array, steps: Array, history: Sequence[Array]) -> Array:
        """Return what each device reports, less the global model, which is last in `history`.

        Each takes its steps of SGD on its loss plus FedProx's mu/2 |w - start|².
        """
        job, faults = self.job, self.faults[devices, None]
        old = history[max(len(history) - 1 - STALE_ROUNDS, 0)]
        start = np.where(faults == "stale", old, history[-1])
        weights, owners = start.copy(), devices[:, None]
        draws = self.rng.random((steps.max(), len(devices), job.batch_size))
        picks = (draws * self.samples[owners]).astype(np.intp)
        rows, labels = self.rows[owners, picks], self.labels[owners, picks]
        for step in range(len(picks)):
            batch = Images(self.pixels.take(rows[step], axis=0), labels[step])
            gradient = self.classifier.gradient(weights, batch) + job.mu * (weights - start)
            weights -= job.local_rate * gradient * (step < steps)[:, None]
        updates: Array = weights - history[-1]
        updates[faults[:, 0] == "sign-flipped"] *= -1
        noisy = faults[:, 0] == "noisy"
        updates[noisy] += self.rng.normal(0, NOISE_DEVIATION, updates[noisy].shape)
        return updates


def _deal(labels: Array, traits: Sequence[Traits], rng: np.random.Generator) -> Array:
    if traits[0].split == "dirichlet":
        return splits.dirichlet(labels, len(traits), rng, traits[0].concentration)
    return (splits.iid if traits[0].split == "iid" else splits.shards)(labels, len(traits), rng)


def label_entropy(labels: Array) -> float:
    """Return 0 if all labels are the same, and 1 if all ten are equally common."""
    counts = np.bincount(labels)
    shares = counts[counts > 0] / len(labels)
    return float(-(shares @ np.log(shares)) / np.log(CLASSES))
