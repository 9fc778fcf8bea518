"""Builds the services and the servers' caches."""

from __future__ import annotations

from collections.abc import Mapping

from librt.vecs import vec

from edgelark.simcore.kernel.caches.cache import Catalogue, Fetch, Origin, ServiceCache
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.route import Step
from edgelark.simcore.kernel.events.clock import to_ns
from edgelark.simcore.kernel.routing.steps import Compute
from edgelark.simcore.kernel.world import World
from edgelark.simcore.scenario.members import Members
from edgelark.simcore.scenario.schema import Scenario


def add_caches(scenario: Scenario, world: World, stations: Mapping[str, list[Node]]) -> None:
    if (services := scenario.services) is None:
        return
    sizes_bits = Members(scenario.seed, "services", services.count).draw("size", services.size)
    world.service_sizes_bits = tuple(sizes_bits)
    origin = Origin(
        world.context, Catalogue(sizes_bits), world.cloud, world.backhaul, to_ns(scenario.warmup)
    )
    for name, spec in scenario.cached_groups().items():
        members = Members(scenario.seed, f"stations/{name}/server/cache", len(stations[name]))
        capacities_bits = members.draw("capacity", spec.capacity)
        for station, bits in zip(stations[name], capacities_bits, strict=True):
            world.caches[station.name] = ServiceCache(origin, station, bits, spec.policy)
    # The local way too, since a station computes its own tasks on its server.
    for way in (world.plans.local, world.plans.remote) if world.caches else ():
        steps = list(way.steps)
        place = [isinstance(step, Compute) for step in steps].index(True)
        way.steps = vec[Step]([*steps[:place], Fetch(world.caches), *steps[place:]])
