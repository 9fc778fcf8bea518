"""What the `TaskTerms` make of a task's plans, for agents that judge the risk themselves."""

from __future__ import annotations

from typing import cast, final

from mypy_extensions import mypyc_attr

from edgelark.simcore.hooks import Part
from edgelark.simcore.kernel.core.stage import Stages
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.views.task import Task
from edgelark.simcore.kernel.views.world import View


@final
@mypyc_attr(acyclic=True)
class Offer:
    """The whole task at one target, as one variant."""

    def __init__(self, part: Part) -> None:
        self.part = part
        self.terms: dict[str, float] = {}  # the value of each, if the task is on time
        self.terms_cost = 0.0  # of those values
        self.miss_cost = 0.0  # what a miss adds to that


def offers_of(view: View, task: Task) -> list[list[Offer]]:
    """Return the plans that `view.estimates` has for a plain task, in a list for each variant."""
    state, world = task._state, view._world
    stages = world.look_ahead.stages
    found: dict[str | None, list[Offer]] = {}
    world.look_ahead.compare(False)
    for plan in world.plans.candidates(state):
        was, stages.size = state.try_variant(plan.variant), 0
        for part in plan.probes(state):
            stages.add_part(part)
        offer = offer_of(view, state, cast(Part, plan.answer), stages)
        state.try_variant(was)
        found.setdefault(offer.part.variant, []).append(offer)
    return list(found.values())


def offer_of(view: View, task: TaskState, part: Part, stages: Stages) -> Offer:
    """Return the offer of a plan whose stages are listed."""
    offer = Offer(part)
    for term in view._world.estimator.terms:
        value = offer.terms[term.key] = term.foreseen(task, stages, 0.0)
        offer.terms_cost += term.cost(value)
        offer.miss_cost += term.cost(term.foreseen(task, stages, 1.0)) - term.cost(value)
    return offer


def dropped_terms_cost(view: View, task: Task) -> float:
    """Return the cost of the terms of a task that is given up before it uses anything."""
    return view._world.estimator._terms_cost(task._state, Stages(), 1.0)


def weighs_terms(view: View) -> bool:
    """Say whether the objective has any `TaskTerm`."""
    return view._world.estimator.weighs_terms
