"""The linear rule that a learner of Sample-v0 starts from, found in a few short runs."""

from __future__ import annotations

from collections.abc import Iterator
from statistics import fmean

import numpy as np

from edgelark.agents.envs.sample_layout import (
    CHARGE,
    FEATURES,
    OTHERS_BUSY,
    POSSIBLE,
    URGENCY,
    best_source,
)
from edgelark.agents.envs.sampling import SampleEnv
from edgelark.agents.learning.network import Array

# Each is taken for as long as it helps: wait for a fuller battery, for a free radio, longer, less.
_MOVES = ((CHARGE, 0.5), (OTHERS_BUSY, -2.0), (POSSIBLE, -0.3), (POSSIBLE, 0.3))
_MOST_REPEATS = 4


def starting_rule(env: SampleEnv, seeds: Iterator[int], ticks: int) -> tuple[Array, list[float]]:
    """Return a weight for each feature, and the cost of each tick of a run under that rule.

    The search begins by sampling the most urgent source once it has waited a little over a round.
    """
    seed, rule = next(seeds), np.zeros(len(FEATURES), np.float32)
    rule[URGENCY], rule[POSSIBLE] = 1.0, -0.25
    ticks = max(ticks // 2, 10 * env.count)
    costs = _play(env, seed, rule, ticks)
    for feature, change in _MOVES:
        for _ in range(_MOST_REPEATS):
            other = rule.copy()
            other[feature] += change
            if fmean(found := _play(env, seed, other, ticks)) >= 0.995 * fmean(costs):
                break
            rule, costs = other, found
    return rule, costs


def _play(env: SampleEnv, seed: int, rule: Array, ticks: int) -> list[float]:
    """Leave out the first fifth, in which ages are low and batteries have their first charge."""
    (seen, _), costs, ended = env.reset(seed=seed), list[float](), False
    while not ended and len(costs) < ticks:
        rows = seen.reshape(env.count, -1)
        seen, _, _, ended, _ = env.step(best_source(rows @ rule, rows))
        costs.append(sum(env.episode.costs))
    return costs[len(costs) // 5 :]
