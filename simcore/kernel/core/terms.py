"""Terms of the cost for which each task has a value, such as its quality or its price."""

import math
from typing import Any, final

from librt.vecs import vec

from edgelark.simcore.kernel.core.stage import Stages
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.state import State


class TaskTerm(State):
    """A row of `objective.TERMS` names a subclass. That gives the term its weight in a scenario, a
    column of `tasks`, a figure of the summary, and its place in estimates, rewards and studies.
    """

    def __init__(self, key: str, metric: str, weight: float) -> None:
        self.key = key
        self.metric = metric  # a mean over tasks if it ends in ".mean", and otherwise their sum
        self.column = metric.removesuffix(".mean")
        self.weight = weight
        self.needs_price = False  # it is 0 for every task until some node has a price

    def set_up(self, scenario: Any) -> bool:
        """Read the scenario, and return whether the run is to keep this term."""
        return self.weight != 0.0

    def value(self, task: TaskState, is_miss: bool) -> float:
        """Return that of a task that has ended, or that the run's end cuts off; NaN for none."""
        raise NotImplementedError

    def foreseen(self, task: TaskState, stages: Stages, miss: float) -> float:
        """Return the value to expect of a plan with these stages and chance to miss, or NaN."""
        return math.nan

    def amount(self, value: float) -> float:
        """Return what the weight multiplies. It is linear, so that a mean value gives its mean."""
        return value

    def cost(self, value: float) -> float:
        return 0.0 if math.isnan(value) else self.weight * self.amount(value)


@final
class TaskTerms(State):
    """Those that a run keeps. `values` has one for each, of the task that was last judged."""

    def __init__(self, terms: list[TaskTerm]) -> None:
        self.terms = vec[TaskTerm](terms)
        self.values = vec[float]([0.0] * len(terms))
        self.are_zero = all(term.needs_price for term in terms)  # then no task need be judged

    def note_price(self, price: float) -> None:
        self.are_zero = self.are_zero and not price

    def judge(self, task: TaskState, is_miss: bool) -> None:
        terms = self.terms
        for index in range(len(terms)):
            value = self.values[index] = terms[index].value(task, is_miss)
            task.terms_cost += terms[index].cost(value)
