"""The paper's selector: four features, a convolution, a softmax, and a rule to choose by it."""

from __future__ import annotations

from typing import Any

import numpy as np

from edgelark.agents.learning.network import Array, Network, softmax
from edgelark.agents.options import one_of, option
from edgelark.agents.policy import Policy, Tensors
from edgelark.agents.yan.rounds import Federation
from edgelark.simcore.api import InputError
from edgelark.simcore.scenario import rules

FEATURES = ("log of FLOPS", "log of rate", "data quality", "credibility")
_NO_SPEED = -3.0  # standard deviations


def policy_network(tensors: Tensors) -> Network:
    """Eq. 7 and 8. A 1 x 4 kernel that slides down the devices is one layer applied to each row."""
    return Network(tensors, ("ReLU", "Identity"))


def standardised(values: Array) -> Array:
    result: Array = (values - values.mean()) / max(values.std(), 1e-6)
    return result


def standardised_logs(speeds: Array) -> Array:
    """A speed of 0 has no logarithm. It counts as far below the rest, and does not move them."""
    features, positive = np.full(len(speeds), _NO_SPEED), speeds > 0
    if positive.any():
        features[positive] = standardised(np.log(np.minimum(speeds[positive], 1e30)))
    return features


def sample(logits: Array, count: int, rng: np.random.Generator) -> Array:
    """Draw from the softmax without replacement, in order: the top of logits plus Gumbel noise."""
    return np.argsort(-logits - rng.gumbel(size=len(logits)))[:count]


def above(logits: Array, threshold: float) -> Array:
    """Return the devices whose probability (eq. 9) is above `threshold` / N, or else the best."""
    chosen = np.flatnonzero(softmax(logits) > threshold / len(logits))
    return chosen if len(chosen) else np.array([logits.argmax()])


class Selector(Federation):
    def features(self) -> Array:
        """Eq. 6, as the round starts. Five times the credibility has about the others' spread."""
        return np.column_stack(
            [
                standardised_logs(self.resources.flops),
                standardised_logs(self.resources.rate_bps),
                standardised(self.population.quality),
                5 * self.server.credibility.values,
            ]
        )


class TrainedSelector(Selector):
    """Options replace those of training."""

    def __init__(
        self, policy: Policy, rule: str = "sample", threshold: float | None = None, **options: Any
    ) -> None:
        trained = dict(policy.settings["options"])
        if "dataset" in options:  # the folder held the other dataset
            trained = {key: value for key, value in trained.items() if key != "folder"}
        super().__init__(**trained | options)
        self.network = policy_network(policy.tensors)
        sizes = (self.network.inputs, self.network.outputs)
        if policy.settings["features"] != list(FEATURES) or sizes != (len(FEATURES), 1):
            raise InputError("the policy is damaged, or has other features. Train it again.")
        self.rule = one_of("rule", rule, ("sample", "threshold"))
        if threshold is not None and rule != "threshold":
            raise InputError("threshold needs rule: threshold.")
        self.threshold = option(
            "threshold", 1 if threshold is None else threshold, rules.FIXED_NUMBER
        )

    def select(self, rng: np.random.Generator) -> Array:
        logits = self.network(self.features())[:, 0]
        if self.rule == "threshold":
            return above(logits, self.threshold)
        return sample(logits, self.job.per_round, rng)
