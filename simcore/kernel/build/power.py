"""Builds receivers, chargers and RF harvesters."""

from __future__ import annotations

from collections.abc import Mapping

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.resource import Context
from edgelark.simcore.kernel.core.roaming import Roaming
from edgelark.simcore.kernel.energy.charging import Antenna, Charger, Charging, Tracking
from edgelark.simcore.kernel.radio.channel import Channel
from edgelark.simcore.kernel.radio.receiver import Receiver
from edgelark.simcore.kernel.routing.air import RadioAir
from edgelark.simcore.scenario import energy
from edgelark.simcore.scenario.energy import RfHarvester
from edgelark.simcore.scenario.members import Members
from edgelark.simcore.scenario.schema import Scenario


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
    for name, group in scenario.devices.items():
        if isinstance(group.harvester, RfHarvester):
            members = Members(scenario.seed, f"devices/{name}", group.size).part("harvester")
            for device, rectifier in zip(devices[name], group.harvester.make(members), strict=True):
                antenna = Antenna(device, rectifier)
                antenna.supply.sources.append(antenna)
                charging.antennas.append(antenna)
    roaming.followers.append(Tracking(charging))
    return [charging]
