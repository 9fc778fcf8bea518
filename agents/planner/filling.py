"""Fills the caches under `policy: agent`, which store nothing by themselves.

When a task asks for a service, that replaces the services of least worth in the one cache where
this gains most.
"""

from __future__ import annotations

from heapq import nsmallest
from typing import Any

from edgelark.agents.planner.cache_prices import CacheHistory, CachePrices
from edgelark.simcore.api import Cache, Task, View, holds_or_fetches, scenario_of

_LEAST_GAIN = 1.25  # times the worth that is evicted, so that chance does not swap two like ones
_MOST_WEIGHED = 16  # of a cache's services, which are those least recently asked for


def can_fill(prices: CachePrices | None, view: View) -> bool:
    """Say whether some cache needs it. Where other agents decide too, it is left to them."""
    devices = sum(group.size for group in scenario_of(view).devices.values())
    caches = [] if prices is None or len(view.devices) < devices else prices.caches.values()
    return any(each.cache.policy == "agent" for each in caches)


def with_filling(answer: Any, prices: CachePrices, task: Task, view: View) -> Any:
    """Return the answer for a task, and after it any command that stores its service."""
    commands = [] if task.service is None else _commands(prices, task.service, view.now_s)
    return [*(answer if isinstance(answer, list) else [answer]), *commands] if commands else answer


def _commands(prices: CachePrices, service: int, now_s: float) -> list[Cache]:
    best, best_gain = [], 0.0
    for at in prices.reached:
        if at.cache.policy == "agent" and not holds_or_fetches(at.cache, service):
            worth = prices.worth(service, at, now_s, 1)
            kept, lost = _make_room(prices, at, service, now_s) if worth else (None, 0.0)
            if kept is not None and worth - _LEAST_GAIN * lost > best_gain:
                best, best_gain = [Cache(at.station, [*kept, service])], worth - _LEAST_GAIN * lost
    return best


def _make_room(
    prices: CachePrices, at: CacheHistory, service: int, now_s: float
) -> tuple[list[int] | None, float]:
    """Return the services that stay beside a new one, if it can fit, and the others' worth."""
    sizes_bits, kept, lost = prices.sizes_bits, [*at.cache.services, *at.cache.fetching], 0.0

    def asked_s(each: int) -> float:
        return prices.demands[each].requests[-1].time_s if each in prices.demands else 0.0

    stale = nsmallest(_MOST_WEIGHED, [each for each in kept if sizes_bits[each]], key=asked_s)
    worths = {each: prices.worth(each, at, now_s, 0) for each in stale}
    stale.sort(key=lambda each: worths[each] / sizes_bits[each], reverse=True)
    while sum(sizes_bits[each] for each in [*kept, service]) > at.cache.capacity_bits:
        if not stale:
            return None, 0.0
        kept.remove(stale[-1])
        lost += worths[stale.pop()]
    return kept, lost
