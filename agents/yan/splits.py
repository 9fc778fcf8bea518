"""Deals images to devices. Each split returns a row of indices for each device, none twice."""

import numpy as np

from edgelark.agents.learning.network import Array
from edgelark.agents.yan.datasets import CLASSES


def iid(labels: Array, devices: int, rng: np.random.Generator) -> Array:
    return rng.permutation(len(labels))[: len(labels) // devices * devices].reshape(devices, -1)


def shards(labels: Array, devices: int, rng: np.random.Generator) -> Array:
    """Sort by label, cut into equal shards and give each device two (McMahan et al., 2017)."""
    used = iid(labels, 2 * devices, rng).ravel()
    pieces = used[np.argsort(labels[used], kind="stable")].reshape(2 * devices, -1)
    return rng.permutation(pieces).reshape(devices, -1)


def dirichlet(labels: Array, devices: int, rng: np.random.Generator, concentration: float) -> Array:
    """Draw each device's mix of labels from a symmetric Dirichlet law (Hsu et al., 2019).

    A device that asks for more of a label than is left fills up from what nobody took.
    """
    each = len(labels) // devices
    counts = rng.multinomial(each, rng.dirichlet(np.full(CLASSES, concentration), devices))
    wanted = np.repeat(np.tile(np.arange(CLASSES), devices), counts.ravel())
    dealt = np.full(len(wanted), -1)
    for label in range(CLASSES):
        places, supply = np.flatnonzero(wanted == label), np.flatnonzero(labels == label)
        dealt[places[: len(supply)]] = rng.permutation(supply)[: len(places)]
    spare = rng.permutation(np.setdiff1d(np.arange(len(labels)), dealt))
    dealt[dealt < 0] = spare[: np.count_nonzero(dealt < 0)]
    return dealt.reshape(devices, each)
