"""The price of what a placement does to a cache: what later tasks lose by it, less what they gain.

A copy of a service is `worth` what it would have saved that service's latest requests each second,
beside the copies that the other caches hold now. So a second copy is worth little, unless it is
nearer or the first one's server is busy. A miss brings one copy in and evicts others.
"""

from __future__ import annotations

import math
from typing import Any, Final, cast, final

from mypy_extensions import i64, mypyc_attr

from edgelark.agents.planner.stages import Target
from edgelark.simcore.api import (
    CacheView,
    Task,
    View,
    displaced_by,
    holds_or_fetches,
    miss_and_hit_costs,
    scenario_of,
)

_REMEMBERED_REQUESTS: Final = 64  # of each service, which gives its rate to within an eighth
# A `round` has as many requests as the caches in reach have room for services. An eviction is
# mended when its service is asked for a few times, and that takes about so many rounds:
_ROUNDS_IN_EFFECT: Final = 4.0
_REMEMBERED_PER_PLACE: Final = 32.0  # services, for each that the caches have room for


@final
@mypyc_attr(serializable=True)
class CacheHistory:
    """What the planner remembers of one station's cache."""

    def __init__(self, station: str, cache: CacheView, services: int, all_bits: float) -> None:
        self.station = station
        self.cache = cache
        self.places = float(services)  # for services of the mean size
        if cache.capacity_bits < all_bits:
            self.places *= cache.capacity_bits / all_bits
        self.requests = 0.0  # of the tasks that could have come here
        self.round_s = 0.0
        self.waiting_worth = 0.0  # of the best service that lately found no cache holding it


@final
@mypyc_attr(serializable=True)
class Request:
    """What one task would have cost with its service in no cache, and in each that it reached."""

    def __init__(
        self, time_s: float, miss: float, caches: list[CacheHistory], hits: list[float]
    ) -> None:
        self.time_s = time_s
        self.miss = miss
        self.caches = caches
        self.hits = hits

    def saving(self, at: CacheHistory, holders: list[CacheHistory]) -> float:
        """Return what a copy `at` one cache would have saved it, beside those of the `holders`."""
        without, here = self.miss, math.inf
        for index in range(len(self.caches)):
            cache = self.caches[index]
            if cache is at:
                here = self.hits[index]
            elif cache in holders:
                without = min(without, self.hits[index])
        return without - here if here < without < math.inf else 0.0


@final
@mypyc_attr(serializable=True)
class Demand:
    """The latest requests for one service, and the caches that its requests have reached."""

    def __init__(self) -> None:
        self.requests: list[Request] = []
        self.since_s = 0.0  # the time of the request before them
        self.caches: list[CacheHistory] = []

    def add(self, request: Request) -> None:
        if len(self.requests) == _REMEMBERED_REQUESTS:
            self.since_s = self.requests.pop(0).time_s
        self.requests.append(request)
        self.caches += [each for each in request.caches if each not in self.caches]


@final
@mypyc_attr(serializable=True)
class CachePrices:
    """The planner has one if any server has a cache."""

    def __init__(self, view: View) -> None:
        self.sizes_bits = view.service_sizes_bits
        self.end_s: float = scenario_of(view).duration
        self.caches: dict[str, CacheHistory] = {}
        services, all_bits = len(self.sizes_bits), math.fsum(self.sizes_bits)
        for station in view.stations:
            cache = station.cache
            if cache is not None:
                self.caches[station.name] = CacheHistory(station.name, cache, services, all_bits)
        places = sum([each.places for each in self.caches.values()], 1.0)
        self.most_demands = int(_REMEMBERED_PER_PLACE * places)
        self.demands: dict[int, Demand] = {}  # by service, the least recently asked for first
        self.reached: list[CacheHistory] = []  # by the latest task

    def prices(self, task: Task, view: View, plans: dict[str, Any] | None) -> dict[str, float]:
        """Note a task's request, and return by station the price of making it there.

        A graph gives its `plans`, one for each target.
        """
        service, now_s = cast(int, task.service), view.now_s
        self._note(service, now_s, miss_and_hit_costs(view, task, plans))
        holders = [each for each in self.reached if holds_or_fetches(each.cache, service)]
        found: dict[str, float] = {}
        for at in self.reached:
            is_kept = self.sizes_bits[service] <= at.cache.capacity_bits
            if at.cache.policy == "agent" or not is_kept or (holders and at is holders[0]):
                continue
            # The present request is why it is looked at, and says nothing of the rate.
            worth = self.worth(service, at, now_s, 1)
            if not holders:
                at.waiting_worth = max(at.waiting_worth, worth)
            if at in holders:
                found[at.station] = _second_copy_price(service, at, worth)
            else:
                found[at.station] = self._miss_price(service, at, worth, now_s, not holders)
        return found

    def price_targets(self, task: Task, view: View, targets: list[Target]) -> None:
        """Do the same for a plain task, and give its targets their prices."""
        prices = self.prices(task, view, None)
        for target in targets:
            target.cache_cost = prices.get(target.name, 0.0)

    def worth(self, service: int, at: CacheHistory, now_s: float, uncounted: i64) -> float:
        """Return what a copy of a service saves each second, but for some `uncounted` requests."""
        demand = self.demands.get(service)
        if demand is None or now_s == demand.since_s:
            return 0.0
        holders = [each for each in demand.caches if holds_or_fetches(each.cache, service)]
        saved, count = 0.0, float(len(demand.requests))
        for request in demand.requests:
            saved += request.saving(at, holders)
        return saved * (count - float(uncounted)) / count / (now_s - demand.since_s)

    def _miss_price(
        self, service: int, at: CacheHistory, worth: float, now_s: float, is_only_copy: bool
    ) -> float:
        evicted, lasts_s = displaced_by(at.cache, service), _ROUNDS_IN_EFFECT * at.round_s
        if evicted:  # the place could also go to a service that waits for one
            lost = sum([self.worth(each, at, now_s, 0) for each in evicted], 0.0)
            worth -= max(lost, at.waiting_worth)
        elif is_only_copy:  # its demand is taken to go on for as long as it has so far
            lasts_s = max(lasts_s, now_s)
        return -worth * min(lasts_s, self.end_s - now_s)

    def _note(self, service: int, now_s: float, costs: dict[str, tuple[float, float]]) -> None:
        reached = self.reached = [self.caches[each] for each in costs if each in self.caches]
        places = max(sum([each.places for each in reached], 0.0), 1.0)
        for at in reached:
            at.requests += 1.0
            at.round_s = places * now_s / at.requests
            at.waiting_worth *= 1.0 - 1.0 / (_ROUNDS_IN_EFFECT * places)
        miss = min([cost[0] for cost in costs.values()])
        demand = self.demands.pop(service) if service in self.demands else Demand()
        self.demands[service] = demand
        demand.add(Request(now_s, miss, reached, [costs[each.station][1] for each in reached]))
        if len(self.demands) > 2 * self.most_demands:
            self.demands = dict(list(self.demands.items())[-self.most_demands :])


def _second_copy_price(service: int, at: CacheHistory, worth: float) -> float:
    """A hit keeps a copy for another round, from a place that a better service may wait for."""
    if at.cache.policy == "fifo" or not displaced_by(at.cache, service):
        return 0.0
    return max(at.waiting_worth - worth, 0.0) * at.round_s
