"""A read-only window on a server's cache, and the checks of the `Cache` command."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, final

from edgelark.simcore.errors import ImpossibleAction
from edgelark.simcore.kernel.caches.cache import ServiceCache
from edgelark.simcore.kernel.plans import bounds
from edgelark.simcore.state import State


@final
class CacheView(State):
    """A server's cache of services. `service in cache` says whether it holds one."""

    def __init__(self, cache: ServiceCache) -> None:
        self._cache = cache

    def __repr__(self) -> str:
        return f"<cache of {self._cache.station.name}, {len(self._cache.stored)} services>"

    def __contains__(self, service: object) -> bool:
        return service in self._cache.stored

    @property
    def policy(self) -> str:
        """One of lru, fifo, lfu and agent."""
        return self._cache.policy

    @property
    def capacity_bits(self) -> float:
        """The most that it can hold."""
        return self._cache.capacity_bits

    @property
    def used_bits(self) -> float:
        """The size of the services that it holds."""
        return self._cache.used_bits

    @property
    def services(self) -> tuple[int, ...]:
        """The numbers of the services that it holds."""
        return tuple(sorted(self._cache.stored))

    @property
    def fetching(self) -> dict[int, float]:
        """The services on their way, each with the estimated seconds until it is here."""
        return {service: each.left_s() for service, each in self._cache.fetches.items()}

    @property
    def requests(self) -> dict[int, int]:
        """How often each service has been asked for since time 0."""
        return dict(self._cache.requests)

    @property
    def hits(self) -> int:
        """The requests that found their service here, since the warm-up's end."""
        return self._cache.hits

    @property
    def misses(self) -> int:
        """The requests that did not, since the warm-up's end."""
        return self._cache.misses


def cache_to_set(caches: dict[str, ServiceCache], station: str) -> ServiceCache:
    cache = caches.get(station)
    if cache is None or cache.policy != "agent":
        has = "no cache" if cache is None else f"a cache under {cache.policy}"
        raise ImpossibleAction(f'{station} has {has}. Cache needs one with "policy: agent".')
    return cache


def checked_services(cache: ServiceCache, given: Any) -> list[int]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise ImpossibleAction(f"Cache's services are {given!r}. Give a list of their numbers.")
    last = len(cache.origin.catalogue.sizes_bits) - 1
    numbers: list[int] = [bounds.whole("a service", each, 0, float(last)) for each in given]
    services = list(dict.fromkeys(numbers))
    total_bits = sum([cache.size_bits(service) for service in services], 0.0)
    if not cache.fits(total_bits):
        raise ImpossibleAction(
            f"the services take {total_bits:g} bit, but the cache of {cache.station.name} holds "
            f"{cache.capacity_bits:g} bit. Leave some out."
        )
    return services
