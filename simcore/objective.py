"""The terms of the cost, as scenarios, summaries, reports and studies know them."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Term(NamedTuple):
    """`model` names the kernel's `TaskTerm`, as module and class, if each task has a value."""

    key: str  # of its weight, in `objective`
    amount: str  # what that weight multiplies, in words
    metric: str  # the summary's figure that stands for it
    title: str = ""  # of that figure, unless the summary has it anyway
    model: str = ""
    is_gain: bool = False  # more of that figure is better

    @property
    def column(self) -> str:
        """The name of each task's value in `tasks`, if it has a `model`."""
        return self.metric.removesuffix(".mean")


MOST_BUDGET_EXCESS = 0.05  # a run above it has not kept to its budgets
CUSTOM = "custom"  # whose key holds a function, and not a weight
TERMS = (
    Term("energy", "joules", "energy.device_j"),
    Term("miss", "misses", "deadline_miss_rate"),
    Term("latency", "latency", "latency.mean_s"),
    Term("age", "age", "aoi.mean_s"),
    Term("station_energy", "stations' joules", "energy.station_j"),
    Term(
        "quality", "lacking quality", "quality.mean", "Mean quality", "terms.quality:Quality", True
    ),
    Term("money", "money", "money", "Money", "terms.money:Money"),
    Term(CUSTOM, "own cost", "custom_cost", "Own cost", "views.custom:Custom"),
)


def weights_of(objective: Mapping[str, Any]) -> dict[str, float]:
    """Return the weight of each term that an objective has, given its keys and values."""
    given = {term.key: objective.get(term.key) for term in TERMS}
    return {key: 1.0 if key == CUSTOM else value for key, value in given.items() if value}
