"""Checks that chargers and RF harvesters have a channel, and each other."""

from collections.abc import Iterator

from edgelark.simcore.errors import Fault
from edgelark.simcore.scenario.energy import RfHarvester
from edgelark.simcore.scenario.schema import Scenario

_MOST_LINKS = 10**7  # each keeps its gain


def charging_faults(scenario: Scenario) -> Iterator[Fault]:
    chargers = {name: each.size for name, each in scenario.stations.items() if each.charger}
    groups = scenario.devices.items()
    antennas = {name: each.size for name, each in groups if isinstance(each.harvester, RfHarvester)}
    if not (scenario.radio and scenario.radio.has_channel):
        remedy = "needs the gains of a channel. Use the ofdma radio."
        yield from (Fault(("stations", name, "charger"), remedy) for name in chargers)
        yield from (Fault(("devices", n, "harvester"), f"is rf, which {remedy}") for n in antennas)
        return
    links = sum(chargers.values()) * sum(antennas.values())
    for name in antennas:
        key = ("devices", name, "harvester")
        if not chargers:
            yield Fault(key, 'is rf, but no station has a charger. Add "charger: {power: 3 W}".')
        elif links > _MOST_LINKS:
            yield Fault(key, f"makes {links:,} links to chargers. The limit is {_MOST_LINKS:,}.")
