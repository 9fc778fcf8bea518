"""Builds the services and the servers' caches."""

from __future__ import annotations

from collections.abc import Mapping

from edgelark.simcore.kernel.caches.cache import Catalogue, Origin, ServiceCache
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.events.clock import to_ns
from edgelark.simcore.kernel.routing.network import Network
from edgelark.simcore.kernel.workload.flow import uncounted_flow
from edgelark.simcore.scenario.members import Members
from edgelark.simcore.scenario.schema import Scenario


def service_sizes_bits(scenario: Scenario) -> tuple[float, ...]:
    if (services := scenario.services) is None:
        return ()
    return tuple(Members(scenario.seed, "services", services.count).draw("size", services.size))


def make_caches(
    scenario: Scenario,
    network: Network,
    cloud: Node,
    stations: Mapping[str, list[Node]],
    sizes_bits: tuple[float, ...],
) -> dict[str, ServiceCache]:
    """Return the caches by their stations' names."""
    caches = {}
    flow = uncounted_flow(network.context, cloud)
    origin = Origin(network, flow, Catalogue(sizes_bits), cloud, to_ns(scenario.warmup))
    for name, spec in scenario.cached_groups().items():
        members = Members(scenario.seed, f"stations/{name}/server/cache", len(stations[name]))
        capacities_bits = members.draw("capacity", spec.capacity)
        for station, bits in zip(stations[name], capacities_bits, strict=True):
            caches[station.name] = ServiceCache(origin, station, bits, spec.policy)
    return caches
