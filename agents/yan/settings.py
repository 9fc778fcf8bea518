"""What a federation is told: an agent's options, and the attributes of the scenario's devices."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from edgelark.agents.options import POSITIVE, one_of, option, switch, whole
from edgelark.agents.yan import datasets
from edgelark.agents.yan.classifiers import CLASSIFIERS
from edgelark.simcore.api import InputError
from edgelark.simcore.scenario import rules
from edgelark.simcore.scenario.values import Rule

FAULTS = ("none", "stale", "noisy", "sign-flipped", "label-flipped")
SPLITS = ("iid", "shards", "dirichlet")
COMMON = ("deadline", "split", "concentration")  # attributes that all devices must agree on


class TrainingSettings:
    """The options that all selectors share: what is trained, and how.

    There are `rounds` rounds of `per_round` devices. Each takes `local_steps` steps of `batch_size`
    images at `local_rate`, with the proximal weight `mu`, on the `network` softmax or cnn. `filter`
    discards updates that score 0 or less, and clips norms at twice the median.

    `dataset: digits` needs the rl extra. `mnist` and `fashion-mnist` read their four IDX files, and
    `cifar-10` its six .bin batches, plain or .gz, from `folder`, which must be absolute in a study.
    Their pixels are averaged in squares of side `pool`.
    """

    def __init__(
        self,
        dataset: str = "digits",
        folder: str | Path | None = None,
        pool: int | None = None,
        network: str = "softmax",
        rounds: int = 30,
        per_round: int = 10,
        local_steps: int = 9,
        batch_size: int = 12,
        local_rate: float = 0.3,
        mu: float = 0.01,
        filter: bool = False,
    ) -> None:
        self.dataset = one_of("dataset", dataset, ("digits", *datasets.SOURCES))
        if dataset == "digits" and folder is not None:
            raise InputError(f"folder needs a dataset: one of {', '.join(datasets.SOURCES)}.")
        self.folder = None if folder is None else Path(str(folder)).expanduser()
        usual_pool = 1 if dataset == "digits" else 2
        self.pool = usual_pool if pool is None else whole("pool", pool)
        self.network = one_of("network", network, CLASSIFIERS)
        self.rounds = whole("rounds", rounds)
        self.per_round = whole("per_round", per_round)
        self.local_steps = whole("local_steps", local_steps, high=10_000)
        self.batch_size = whole("batch_size", batch_size, high=10_000)
        self.local_rate = option("local_rate", local_rate, replace(POSITIVE, high=100))
        self.mu = option("mu", mu, rules.FIXED_NUMBER)
        if self.mu * self.local_rate >= 2:
            raise InputError("mu times local_rate is 2 or more, so training diverges. Lower one.")
        self.filter = switch("filter", filter)

    def images(self) -> datasets.Dataset:
        return datasets.load(self.dataset, self.folder, self.pool)


@lru_cache(256, typed=True)
def _number(name: str, value: float | str, rule: Rule) -> float:
    """Most devices share their values, and parsing them anew would be a sixth of a run."""
    return option(f"the attribute {name}", value, rule)


class Traits:
    """A device's attributes, checked. Any others are left for other readers."""

    def __init__(self, attributes: Mapping[str, Any]) -> None:
        def number(name: str, default: float, rule: Rule = rules.SHARE) -> float:
            return _number(name, attributes.get(name, default), rule)

        self.split = one_of("the attribute split", attributes.get("split", "iid"), SPLITS)
        self.concentration = number("concentration", 0.5, POSITIVE)
        self.fault = one_of("the attribute fault", attributes.get("fault", "none"), FAULTS)
        self.faulty_share = number("faulty_share", 1)
        self.completeness = number("completeness", 1)
        self.label_accuracy = number("label_accuracy", 1)
        self.flops_per_cycle = number("flops_per_cycle", 2, POSITIVE)
        # A round's deadline is a time, or is set so that a share of the devices cannot meet it.
        deadline, name = str(attributes.get("deadline", "0% late")), "the attribute deadline"
        self.late_share, self.deadline_s = 0.0, None
        try:
            if deadline.endswith(" late"):
                self.late_share = _number("deadline", deadline.removesuffix(" late"), rules.SHARE)
            else:
                self.deadline_s = _number("deadline", deadline, rules.FIXED_INTERVAL)
        except InputError:
            raise InputError(f'{name} is "{deadline}". Write it as "2 s" or "50% late".') from None
