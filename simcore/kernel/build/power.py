"""Builds supplies, budgets, receivers, chargers and RF harvesters."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from edgelark.simcore.kernel.build import resources
from edgelark.simcore.kernel.core.budget import Budget
from edgelark.simcore.kernel.core.node import Node, Stays
from edgelark.simcore.kernel.core.resource import Context, Resource
from edgelark.simcore.kernel.core.roaming import Roaming
from edgelark.simcore.kernel.energy.battery import Battery
from edgelark.simcore.kernel.energy.charging import Antenna, Charger, Charging, Tracking
from edgelark.simcore.kernel.energy.harvest import Harvester
from edgelark.simcore.kernel.energy.supply import Supply
from edgelark.simcore.kernel.mobility.outages import Outages, SupplyPresence
from edgelark.simcore.kernel.radio.channel import Channel
from edgelark.simcore.kernel.radio.receiver import Receiver
from edgelark.simcore.kernel.routing.air import RadioAir
from edgelark.simcore.scenario import budget, energy
from edgelark.simcore.scenario.energy import Profiled, RfHarvester
from edgelark.simcore.scenario.joined import JoinedFiles
from edgelark.simcore.scenario.members import Members
from edgelark.simcore.scenario.nodes import DeviceGroup
from edgelark.simcore.scenario.schema import Scenario


def add_supplies(
    context: Context,
    name: str,
    members: Members,
    nodes: list[Node],
    presence: Iterator[Stays],
    files: JoinedFiles,
) -> None:
    """Give each device or station of a group its battery and harvester, if it has either.

    A power budget needs a supply too, which follows what the device draws.
    """
    group = files.groups[name]
    limits = group.budget if isinstance(group, DeviceGroup) else None
    if not (group.battery or group.harvester or (limits and limits.power)):
        return
    batteries = (
        group.battery.make(members.part("battery"))
        if group.battery
        else (Battery(0.0, 0.0, 0.0, 0) for _ in nodes)
    )
    for node, battery, stays_ns in zip(nodes, batteries, presence, strict=False):
        cpu, present = node.processor, stays_ns[0][0] == 0 < stays_ns[0][1]
        fed: list[Resource] = [cpu, node.transmitter] if cpu else [node.transmitter]
        idle_w = cpu.chip.idle_w if cpu else 0.0
        node.supply = Supply(
            context, node.member.code, battery, group.has_grid, idle_w, present, fed
        )
    if isinstance(group.harvester, Profiled):
        profiles = resources.profiles(
            group.harvester, members.part("harvester"), files, name, context.clock.end_ns
        )
        for node, profile in zip(nodes, profiles, strict=True):
            assert node.supply
            node.supply.sources.append(Harvester(node.supply, profile))


def add_budgets(spec: budget.Budget, members: Members, devices: list[Node]) -> None:
    for device, (power_w, money) in zip(devices, members.draws(spec, "power money"), strict=True):
        if power_w:
            assert device.supply
            device.power_budget = device.supply.budget = Budget(device, power_w)
        if money:
            device.money_budget = Budget(device, money)


def watch_supplies(
    outages: Outages, stations: list[Node], presence: Iterator[Stays]
) -> Iterator[SupplyPresence]:
    """Let stations go down with their supplies. Yield what must be started."""
    for station, stays_ns in zip(stations, presence, strict=False):
        if supply := station.supply:
            if not supply.has_grid:
                supply.on_switch = outages.watch(station)
            yield SupplyPresence(supply.clock, station, stays_ns)


def add_receivers(
    context: Context, spec: energy.Receiver, members: Members, devices: list[Node]
) -> None:
    for device, power_w in zip(devices, members.draw("power", spec.power), strict=True):
        if power_w:
            device.receiver = Receiver(context, device, power_w)
            if device.supply is not None:
                device.supply.feed(device.receiver)


def wireless_power(
    scenario: Scenario,
    context: Context,
    channel: Channel,
    roaming: Roaming,
    stations: Mapping[str, list[Node]],
    devices: Mapping[str, list[Node]],
) -> list[Charging]:
    """Return what must be started: nothing without a charger."""
    chargers = {name: group.charger for name, group in scenario.stations.items() if group.charger}
    if not chargers:
        return []
    block_ns = channel.fading.block_ns if channel.fading else 0
    charging = Charging(context, RadioAir(channel), block_ns, channel.warnings)
    for name, spec in chargers.items():
        members = Members(scenario.seed, f"stations/{name}", len(stations[name])).part("charger")
        for station, max_w in zip(stations[name], members.draw("power", spec.power), strict=True):
            station.charger = charger = Charger(charging, station, max_w)
            charging.chargers.append(charger)
            if station.supply is not None:
                station.supply.carry(charger)
    for name, group in scenario.devices.items():
        if isinstance(group.harvester, RfHarvester):
            members = Members(scenario.seed, f"devices/{name}", group.size).part("harvester")
            for device, rectifier in zip(devices[name], group.harvester.make(members), strict=True):
                antenna = Antenna(device, rectifier)
                antenna.supply.sources.append(antenna)
                charging.antennas.append(antenna)
    roaming.followers.append(Tracking(charging))
    return [charging]
