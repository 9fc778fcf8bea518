"""Offered load and the number of events, from mean rates, before anything runs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from librt.vecs import vec

from edgelark.simcore import limits
from edgelark.simcore.hooks import Part
from edgelark.simcore.kernel.build.cache_misses import fetched_bits
from edgelark.simcore.kernel.build.kernel import Kernel
from edgelark.simcore.kernel.build.resources import profiles
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.core.variant import VariantState
from edgelark.simcore.kernel.energy.supply import Supply
from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.kernel.lookahead.loads import Loads
from edgelark.simcore.kernel.workload.flow import ATTRIBUTES, Flow
from edgelark.simcore.scenario import workload
from edgelark.simcore.scenario.dynamics import RandomOutages
from edgelark.simcore.scenario.energy import Profiled, RfHarvester
from edgelark.simcore.scenario.members import Members
from edgelark.simcore.scenario.omissions import omission_warnings
from edgelark.simcore.scenario.orbit_checks import orbit_warnings
from edgelark.simcore.scenario.radio_warnings import radio_warnings
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.unused import unused_warnings
from edgelark.simcore.scenario.values import Column, mean

_EVENTS_PER_TASK = 3
_EVENTS_PER_SLOT = 2  # its start and its end
_EVENTS_PER_RESTART = 6  # off and on, with the battery and the work each time
_MOVES_PER_EVENT = 3  # that take about as long
_ENDLESS = 1e100  # stands for an infinite mean, which would give NaN times 0
AS_PLANNED, ALL_LOCAL, ALL_OFFLOADED = "", "if all tasks run locally", "if all are offloaded"
_EXTREMES = {ALL_LOCAL: Part("local"), ALL_OFFLOADED: Part("serving")}


class Load(NamedTuple):
    node: str
    resource: str
    case: str  # what is assumed of an agent that decides task by task
    load: float


class Demand:
    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self.world = world = kernel.world
        self.scenario: Scenario = world.scenario
        self.cases: dict[str, Loads] = {}  # those that the devices can carry out
        self.restarts_per_s = 0.0
        self.station_restarts_per_s = 0.0
        self.supply_loads: list[Load] = []
        self.files = self.scenario.joined()
        self.fetched_bits = fetched_bits(world)
        # A mean task asks for the largest service, as often as makes up those bits.
        self.service = int(np.argmax(world.service_sizes_bits or [0]))
        # None stands for each flow's default, which a flow that lacks a name takes too.
        self.variants: list[str | None] = [None]
        if world.plans.chooses_variants:
            flows = (spec for group in self.scenario.devices.values() for spec in group.tasks)
            self.variants += dict.fromkeys(
                name for spec in flows for name in list(spec.variants or [])[1:]
            )
        first = 0
        for name, group in self.scenario.devices.items():
            self._offer(name, world.devices[first : first + group.size])
            first += group.size
        stations = iter(world.stations.values())
        for name, station_group in self.scenario.stations.items():
            self._offer_to_supplies(name, list(islice(stations, station_group.size)))

    def loads(self, above: float = -1.0) -> list[Load]:
        """Return the loads. Devices with a fixed plan count in every case of a shared resource."""
        fixed = self.cases.get(AS_PLANNED)
        return [
            Load(node, resource, case, load if load < 1e50 else np.inf)
            for case, loads in self.cases.items()
            for node, resource, load in loads.listed(above, fixed if case else None)
        ] + [each for each in self.supply_loads if each.load > above]

    def events(self) -> float:
        scenario, band = self.scenario, self.world.band
        per_s = _EVENTS_PER_TASK * sum(flow.rate_per_s() for flow in self.world.flows)
        per_s += sum(1 / each.agent.tick_s for each in self.kernel.callers if each.agent.tick_s)
        per_s += _EVENTS_PER_RESTART * self.restarts_per_s
        # As a station goes off and on, every device may be affected, twice.
        affected_twice = 2 * len(self.world.devices) / _MOVES_PER_EVENT
        per_s += (_EVENTS_PER_RESTART + affected_twice) * self.station_restarts_per_s
        for each in self.files.groups.values():
            if slot := getattr(each.harvester, "slot", None):
                per_s += each.size / mean(slot)
        for group in scenario.devices.values():
            if group.mobility:
                per_s += max(group.size / _MOVES_PER_EVENT, 1) / group.mobility.update
        for stations in scenario.stations.values():
            if stations.mobility:  # every device may be affected
                affected = stations.size + len(self.world.devices)
                per_s += max(affected / _MOVES_PER_EVENT, 1) / stations.mobility.update
            if isinstance(spells := stations.outages, RandomOutages):
                per_s += 2 * stations.size / (mean(spells.mean_up) + mean(spells.mean_down))
        on_air = max((loads.on_air for loads in self.cases.values()), default=0.0)
        per_s += _EVENTS_PER_SLOT * on_air / band.slot_s if band else 0.0
        if band and (fading := band.channel.fading):
            groups = scenario.devices.values()
            antennas = sum(each.size for each in groups if isinstance(each.harvester, RfHarvester))
            per_s += (on_air + antennas) / to_s(fading.block_ns)
        return per_s * scenario.duration

    def warnings(self, every_case: bool = False) -> Iterator[str]:
        """Yield what a user should know. An agent that decides may steer clear of an overload,
        so unless `every_case` is set, that is told only if all of its extremes have one.
        """
        for caller in self.kernel.callers:
            yield from caller.warnings()
        yield from self.scenario.warnings()
        for band in self.world.bands:
            yield from band.channel.warnings
        for of_settings in omission_warnings, orbit_warnings, radio_warnings, unused_warnings:
            yield from of_settings(self.scenario)
        over, has_orbits = defaultdict(list), self.world.positions.is_round
        may_come_in_reach = has_orbits or self._has_changing_reach()
        for load in self.loads(above=1 + 1e-9):
            if load.load < np.inf or not may_come_in_reach:  # or it only waits for its first link
                over[load.resource, load.case].append(load)
        when = " with the satellites where they start" * has_orbits
        either_way = self.cases.keys() - {AS_PLANNED} <= {case for _, case in over}
        for (resource, case), loads in over.items():
            if case and not (either_way or every_case):
                continue
            worst = max(loads, key=lambda load: load.load)
            others = f" (and above 1 on {len(loads) - 1:,} more)" if len(loads) > 1 else ""
            yield (
                f"The offered load on the {resource} of {worst.node} is {worst.load:.3g}{others}"
                f"{case and ' '}{case}{when}. Above 1, a queue grows or drops without end."
            )
        if (events := self.events()) > limits.EVENTS_WORTH_A_WARNING:
            yield f"This run will take about {events:.1e} events, which is more than 10^8."

    def _has_changing_reach(self) -> bool:
        world = self.world
        reaches = [world.network.reach, *(device.reach for device in world.devices)]
        return bool(world.movements) and any(each and each.is_limited for each in reaches)

    def _offer(self, name: str, devices: list[Any]) -> None:
        if not devices:
            return
        group = self.scenario.devices[name]
        constant = devices[0].flows[0].decider.constant if group.tasks else None
        variant = getattr(constant[0] if isinstance(constant, list) else constant, "variant", None)
        if constant:
            plans = {variant: {AS_PLANNED: _without_variant(constant) if variant else constant}}
        else:
            plans = {each: _extremes_as(each) for each in self.variants} if group.tasks else {}
        mean_w, peak_w = [0.0] * len(devices), [0.0] * len(devices)
        for variant, by_case in plans.items():
            specs = [spec.as_variant(variant) for spec in group.tasks]
            means = [(_mean_task(spec), _mean_memory_bits(spec), spec) for spec in specs]
            cases = [
                (self.cases.get(case) or Loads(self.world.plans, self.fetched_bits), case, plan)
                for case, plan in by_case.items()
            ]
            for at, device in enumerate(devices):
                states = [
                    self._mean_state(flow, *own)
                    for flow, own in zip(device.flows, means, strict=True)
                ]
                for loads, case, plan in cases:
                    if loads.offer(states, plan):
                        self.cases[case] = loads
                        mean_w[at] = max(mean_w[at], loads.mean_w)
                        peak_w[at] = max(peak_w[at], loads.peak_w)
        if harvest_w := self._harvest_w(name):
            for device, *powers_w in zip(devices, mean_w, peak_w, strict=True):
                self.restarts_per_s += self._restarts_per_s(device.supply, harvest_w, *powers_w)

    def _mean_state(
        self, flow: Flow, values: vec[float], memory_bits: float, spec: workload.Flow
    ) -> TaskState:
        state = flow.task_with(values)
        state.service = -1 if spec.service is None else self.service
        if memory_bits:
            sizes = state.size_bits, state.cycles, state.result_bits
            state.variant = VariantState("", *sizes, memory_bits, 1.0)
        return state

    def _offer_to_supplies(self, name: str, stations: list[Node]) -> None:
        """A supply's load is the power that its server's work takes, over the power to be had.

        A station that falls behind is busy whenever it is on, so its steady draws count only
        for the time of the work.
        """
        if not stations or self.scenario.stations[name].has_grid:
            return
        harvest_w, fixed = self._harvest_w(name), self.cases.get(AS_PLANNED)
        for station in stations:
            supply, server = station.supply, station.processor
            assert supply
            battery, mean_w, peak_w = supply.battery, 0.0, 0.0
            had_w = harvest_w + battery.level_j / self.scenario.duration - battery.leakage_w
            for case, loads in self.cases.items():
                if server is None:
                    break
                counted = [loads, fixed] if case and fixed else [loads]
                work_w = sum(each.server_w.get(server, 0.0) for each in counted)
                busy = sum(each.resources.get(server, 0.0) for each in counted)
                if needed_w := work_w + (supply.idle_w + supply.load_w) * min(busy, 1.0):
                    load = needed_w / had_w if had_w > 0 else np.inf
                    self.supply_loads.append(Load(station.name, "supply", case, load))
                    mean_w = max(mean_w, work_w / max(busy, 1.0))
                    peak_w = max(peak_w, work_w / busy if busy else 0.0)
            if harvest_w:
                restarts_per_s = self._restarts_per_s(supply, harvest_w, mean_w, peak_w)
                self.station_restarts_per_s += restarts_per_s

    def _harvest_w(self, name: str) -> float:
        """Return the mean harvest of a group's members, if they depend on it."""
        group = self.files.groups[name]
        if group.has_grid or not isinstance(group.harvester, Profiled):
            return 0.0
        end_ns = self.world.clock.end_ns
        some = profiles(
            group.harvester, Members(0, name, min(group.size, 8)), self.files, name, end_ns
        )
        return sum(each.mean_w(end_ns) for each in some) / len(some)

    def _restarts_per_s(
        self, supply: Supply, harvest_w: float, mean_w: float, peak_w: float
    ) -> float:
        """A node that draws more than it harvests goes off and on with each restart charge."""
        battery, short_w = supply.battery, supply.idle_w + supply.load_w + mean_w - harvest_w
        if short_w <= 0:
            return 0.0
        flickering = max(1 - battery.level_j / short_w / self.scenario.duration, 0.0)
        off_s = max(battery.restart_j / harvest_w, to_s(battery.min_off_ns))
        on_s = off_s * harvest_w / (short_w + max(peak_w - mean_w, 0.0))
        return flickering / (off_s + on_s)


def _extremes_as(variant: str | None) -> dict[str, Part]:
    return {f"{case} as {variant}" if variant else case: plan for case, plan in _EXTREMES.items()}


def _without_variant(plan: Any) -> Any:
    parts = plan if isinstance(plan, list) else [plan]
    return [part._replace(variant=None) for part in parts]


def _mean_memory_bits(spec: workload.Flow) -> float:
    return min(spec.mean_of(spec.memory or 0.0), _ENDLESS)


def _mean_task(spec: workload.Flow) -> vec[float]:
    """Return the attributes of a task with a flow's mean bits, cycles and result."""
    values: dict[str, Any] = {}
    for key, value in (ATTRIBUTES | spec.draws()).items():
        if isinstance(value, Column):
            assert isinstance(spec.arrivals, workload.FileArrivals)
            values[key] = spec.arrivals.values(value)
        else:
            values[key] = mean(value) if key == "deadline" else min(mean(value), _ENDLESS)
    for total, ratio in (("cycles", "cycles_per_bit"), ("result.size", "result.ratio")):
        values[total], values[ratio] = values[total] + values[ratio] * values["size"], 0.0
    return vec[float](
        [float(each.mean() if isinstance(each, np.ndarray) else each) for each in values.values()]
    )
