"""Selectors that learn no policy."""

from __future__ import annotations

from typing import Any

import numpy as np

from edgelark.agents.learning.network import Array
from edgelark.agents.yan.rounds import Federation


class FedProx(Federation):
    """Chooses at random among the devices in reach, and takes partial work (Li et al., 2020)."""

    def select(self, rng: np.random.Generator) -> Array:
        out_of_reach = self.resources.rate_bps == 0
        order = rng.permutation(len(out_of_reach))
        chosen: Array = order[out_of_reach[order].argsort(kind="stable")][: self.job.per_round]
        return chosen


class FedAvg(FedProx):
    """Chooses at random, with no proximal term, and takes only finished work."""

    takes_partial_work = False

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"mu": 0} | options)


class FastestFirst(Federation):
    """Chooses the devices that would finish soonest."""

    def select(self, rng: np.random.Generator) -> Array:
        ties = rng.random(len(self.full_work_s))
        return np.lexsort((ties, self.full_work_s))[: self.job.per_round]


class CredibleFirst(Federation):
    """Chooses at random: first among those in time, and of them first among the credible.

    It ignores batteries: drawing on the charged devices alone leaves the last rounds too few.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"filter": True} | options)

    def select(self, rng: np.random.Generator) -> Array:
        suspect = self.server.credibility.values < 0
        return np.lexsort((rng.random(len(suspect)), suspect, ~self.in_time))[: self.job.per_round]
