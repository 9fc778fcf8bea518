"""How far a device's updates can be trusted: our reading of eq. 4, and a filter built on it."""

from statistics import median

import numpy as np

from edgelark.agents.learning.network import Array

_TINY = 1e-12
_EXCESS_WEIGHT = 0.2  # the cosine is blind to length, so an overlong update is marked down
_LEAST_WEIGHT = 0.3  # of the latest score, so that a device that changes is soon judged anew


def _excess(updates: Array) -> Array:
    """Return each norm over twice the round's median norm, or 1 if it is below that."""
    norms = np.linalg.norm(updates, axis=1)
    ratios: Array = np.maximum(norms / (2 * median(norms) + _TINY), 1)
    return ratios


def scores(updates: Array, descent: Array) -> Array:
    """Return the cosine of each update with the descent direction, less 0.2 ln(excess norm)."""
    lengths = np.linalg.norm(updates, axis=1) * np.linalg.norm(descent)
    result: Array = updates @ descent / (lengths + _TINY) - _EXCESS_WEIGHT * np.log(
        _excess(updates)
    )
    return result


def clipped(updates: Array) -> Array:
    shortened: Array = updates / _excess(updates)[:, None]
    return shortened


class Credibility:
    """A device's mean score: plain over its first three updates, and then exponential."""

    def __init__(self, devices: int) -> None:
        self.values = np.zeros(devices)
        self._visits = np.zeros(devices)

    def observe(self, devices: Array, latest: Array) -> None:
        self._visits[devices] += 1
        weights = np.maximum(1 / self._visits[devices], _LEAST_WEIGHT)
        self.values[devices] += weights * (latest - self.values[devices])
