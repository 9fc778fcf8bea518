"""What a service in a cache saves a task, and what a cache would lose by fetching it."""

from __future__ import annotations

from typing import Any, cast

from edgelark.simcore.hooks import Part
from edgelark.simcore.kernel.core.tracer import Tracer
from edgelark.simcore.kernel.views.caches import CacheView
from edgelark.simcore.kernel.views.task import Task
from edgelark.simcore.kernel.views.world import View


def miss_and_hit_costs(
    view: View, task: Task, plans: dict[str, Any] | None
) -> dict[str, tuple[float, float]]:
    """Return by target a task's least estimated cost without its service there, and with it.

    `plans` has a plan for each target. By default they are those of `view.estimates`.
    """
    world, state = view._world, task._state
    if plans is None:
        checked = [(cast(Part, each.answer).target, each) for each in world.plans.candidates(state)]
    else:
        checked = [(target, world.plans.check(state, plan)) for target, plan in plans.items()]
    estimator, found = world.estimator, dict[str, tuple[float, float]]()
    trace, estimator.trace = estimator.trace, Tracer()  # half of these estimates are imagined
    world.look_ahead.compare(False)
    for target, plan in checked:
        cache = world.caches.get(target)
        estimator.estimate(state, plan)
        miss = hit = estimator.cost
        if cache is not None:
            cache.imagined = state.service
            estimator.estimate(state, plan)
            cache.imagined = -1
            if state.service in cache.stored:
                miss = estimator.cost
            else:
                hit = estimator.cost
        other = found.get(target, (miss, hit))  # as another variant
        found[target] = min(miss, other[0]), min(hit, other[1])
    estimator.trace = trace
    return found


def holds_or_fetches(cache: CacheView, service: int) -> bool:
    return service in cache._cache.stored or service in cache._cache.fetches


def displaced_by(cache: CacheView, service: int) -> list[int]:
    """Return the services that a cache's own policy would evict for one that it fetched now."""
    return cache._cache.displaced_by(service)
