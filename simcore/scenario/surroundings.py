"""What the rest of a scenario holds, as far as it decides whether a setting has an effect."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from edgelark.simcore.kernel.core.positions import LONG_LINK_M
from edgelark.simcore.scenario.energy import RfHarvester
from edgelark.simcore.scenario.joined import orbit_of
from edgelark.simcore.scenario.nodes import DeviceGroup, StationGroup
from edgelark.simcore.scenario.plugins import plugins_of
from edgelark.simcore.scenario.processors import Processor
from edgelark.simcore.scenario.radio import downlink_of
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.values import Column, span
from edgelark.simcore.scenario.workload import Flow, OnDemand

Group = DeviceGroup | StationGroup
# The agents that only place tasks, by a plan or by estimates.
_RULES = ("local", "offload", "cloud", "fixed", "random", "greedy", "lyapunov")


class TaskFacts:
    """What the tasks of some flows can have. An agent may give one on demand anything."""

    def __init__(self, flows: Sequence[Flow]) -> None:
        self.flows = flows
        self.on_demand = any(isinstance(flow.arrivals, OnDemand) for flow in flows)

    @cached_property
    def have_cycles(self) -> bool:
        return self.on_demand or any(flow.computes for flow in self.flows)

    @cached_property
    def need_memory(self) -> bool:
        return any(each.memory for flow in self.flows for each in flow.each_variant())

    @cached_property
    def have_deadlines(self) -> bool:
        return self.on_demand or any(flow.deadline is not None for flow in self.flows)

    @cached_property
    def differ_in_priority(self) -> bool:
        ends = (
            (-math.inf, math.inf) if isinstance(flow.priority, Column) else span(flow.priority)
            for flow in self.flows
        )
        return self.on_demand or len({end for pair in ends for end in pair}) > 1

    @cached_property
    def are_graphs(self) -> bool:
        return all(flow.graph() for flow in self.flows)


class ScenarioFacts:
    """Facts of a whole scenario. Each is found once, however many groups ask for it."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.stations = [group for group in scenario.stations.values() if group.size]
        self.devices = [group for group in scenario.devices.values() if group.size]
        self.groups: list[Group] = [*self.stations, *self.devices]
        self.servers = [group.server for group in self.stations if group.server]

    @cached_property
    def tasks(self) -> TaskFacts:
        return TaskFacts([flow for group in self.groups for flow in group.tasks or ()])

    @cached_property
    def has_only_rules(self) -> bool:
        """Whether no other agent, process or user's model takes part, which may read anything."""
        return all(plugin.model.lower() in _RULES for plugin in plugins_of(self.scenario))

    @cached_property
    def reaches_stations(self) -> bool:
        return bool(self.scenario.radio) or any(group.tasks for group in self.stations)

    @cached_property
    def uses_backhaul(self) -> bool:
        downloads = (flow.download for flow in self.tasks.flows)
        return self.reaches_stations and bool(
            self.scenario.cloud
            or self.has_cache
            or self.station_count > 1
            or any(each and each.source == "cloud" for each in downloads)
        )

    @cached_property
    def station_count(self) -> int:
        return sum(group.size for group in self.stations)

    @cached_property
    def server_count(self) -> int:
        return sum(group.size for group in self.stations if group.server)

    @cached_property
    def helper_count(self) -> int:
        return sum(group.size for group in self.devices if group.serves)

    @cached_property
    def distance_matters(self) -> bool:
        """Whether a distance gives a gain or a delay, or chooses a station or a neighbour."""
        radio = self.scenario.radio
        if self.scenario.buildings:
            return True
        has_reach = radio and (radio.is_limited or radio.propagation == "true")
        is_far = any(span(group.height or 0.0)[1] > LONG_LINK_M for group in self.groups)
        is_far = is_far or any(map(orbit_of, self.groups))
        has_channel = radio and (radio.has_channel or downlink_of(radio).has_channel)
        if has_channel or has_reach or is_far or self.scenario.direct:
            return True
        return self.reaches_stations and self.station_count > 1

    @cached_property
    def has_cache(self) -> bool:
        return any(server.cache for server in self.servers)

    @cached_property
    def has_prices(self) -> bool:
        servers = [self.scenario.cloud, *(group.server for group in self.stations)]
        return any(each and each.price for each in [*servers, *(g.cpu for g in self.devices)])

    @cached_property
    def has_rf_harvester(self) -> bool:
        return any(isinstance(group.harvester, RfHarvester) for group in self.devices)

    @cached_property
    def stations_draw(self) -> bool:
        return _draws(self.scenario.cloud) or any(map(draws_power, self.stations))

    @cached_property
    def ranks_by_priority(self) -> bool:
        processors = [*self.servers, self.scenario.cloud, *(group.cpu for group in self.devices)]
        queues = [each.queue for each in processors if each]
        queues += [group.transmitter.queue for group in self.devices]
        return any(queue.order == "priority" for queue in queues)


class Surroundings(NamedTuple):
    """The surroundings of one setting."""

    whole: ScenarioFacts
    group: Group | None
    tasks: TaskFacts  # those that can come to it

    @property
    def scenario(self) -> Scenario:
        return self.whole.scenario


def _draws(processor: Processor | None) -> bool:
    return bool(
        processor and (processor.capacitance or processor.idle_power or processor.busy_power)
    )


def draws_power(group: Group) -> bool:
    if not isinstance(group, DeviceGroup):
        return bool(_draws(group.server) or group.transmitter or group.charger or group.propulsion)
    sends = group.transmitter.power or group.transmitter.circuit_power
    receives = group.receiver and group.receiver.power
    return bool(_draws(group.cpu) or sends or receives or group.propulsion)
