"""What a cache will fetch for each request, for the offered load on the backhaul."""

import numpy as np

from edgelark.simcore.arrays import Floats
from edgelark.simcore.kernel.workload.flow import SERVICE
from edgelark.simcore.kernel.world import World

_DRAWS_PER_SERVICE = 50  # to learn how popular each is
_MOST_DRAWS = 200_000
_MOST_FLOWS = 64  # that are sampled, evenly over all
_BISECTIONS = 60


def fetched_bits(world: World) -> dict[str, float]:
    """Return the mean by station. Every cache is taken to see the same mix of requests."""
    if not world.caches:
        return {}
    sizes_bits, popularity = np.array(world.service_sizes_bits), _popularity(world)
    kinds = {(cache.capacity_bits, cache.policy) for cache in world.caches.values()}
    means = {kind: _mean_bits(popularity, sizes_bits, *kind) for kind in kinds}
    return {name: means[c.capacity_bits, c.policy] for name, c in world.caches.items()}


def _popularity(world: World) -> Floats:
    count = len(world.service_sizes_bits)
    flows = [flow for flow in world.flows if flow.kind.labels is not None and flow.rate_per_s()]
    flows = flows[:: len(flows) // _MOST_FLOWS + 1]
    rates = np.zeros(count + 1)  # the first is for tasks without a service
    for flow in flows:
        draws = max(min(_DRAWS_PER_SERVICE * count, _MOST_DRAWS) // len(flows), _DRAWS_PER_SERVICE)
        services = np.array(flow.attributes.laws[SERVICE].draws(flow.key, draws), dtype=int)
        rates += flow.rate_per_s() * np.bincount(services + 1, minlength=count + 1) / draws
    return rates[1:] / (rates[1:].sum() or 1.0)


def _mean_bits(popularity: Floats, sizes_bits: Floats, capacity_bits: float, policy: str) -> float:
    asked = (popularity > 0) & (sizes_bits <= capacity_bits)
    asked_bits = float(popularity @ sizes_bits)
    shares, sizes_bits = popularity[asked], sizes_bits[asked]
    if policy in ("lfu", "agent") or sizes_bits.sum() <= capacity_bits:
        # At best, it holds those that are asked for most often for their size.
        order = np.argsort(-shares / np.maximum(sizes_bits, 1e-300))
        kept = order[np.cumsum(sizes_bits[order]) <= capacity_bits]
        return asked_bits - float(shares[kept] @ sizes_bits[kept])
    # Che, Tung and Wang (2002): a service stays for a fixed number of requests after its last one,
    # or under fifo after its entry. That number is the one that fills the cache.
    low, high = 0.0, np.log(1e15)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        requests = shares * np.expm1(middle)
        held = -np.expm1(-requests) if policy == "lru" else requests / (1 + requests)
        low, high = (middle, high) if held @ sizes_bits < capacity_bits else (low, middle)
    return asked_bits - float((shares * held) @ sizes_bits)
