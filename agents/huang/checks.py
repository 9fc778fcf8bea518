"""What a scenario must be like for its frames to be those of DROO's model."""

from __future__ import annotations

import math
from collections.abc import Iterator

from edgelark.agents.accepting import BASICS, DOWNLINK
from edgelark.simcore.scenario.nodes import DeviceGroup
from edgelark.simcore.scenario.radio import OfdmaRadio
from edgelark.simcore.scenario.schema import Scenario

ACCEPTS = BASICS | DOWNLINK


def unmet_needs(scenario: Scenario, flow: str) -> Iterator[str]:
    """Yield what the scenario lacks, each as the end of "it needs"."""
    radio, stations = scenario.radio, list((scenario.stations or {}).values())
    if not isinstance(radio, OfdmaRadio):
        yield "radio.model: ofdma"
        return
    if not hasattr(radio.fading, "coherence_time"):
        yield "radio.fading with a coherence_time, which is the frame"
    elif radio.subcarriers > 1 and not getattr(radio.fading, "flat", radio.fading.model == "file"):  # type: ignore[union-attr]
        yield "one subcarrier, or flat fading"
    if radio.subcarriers == math.inf:
        yield "a limited number of subcarriers"
    if len(stations) != 1 or (stations[0].count or 1) > 1 or not stations[0].charger:
        yield "one station, with a charger"
    elif not stations[0].server or stations[0].server.frequency != math.inf:
        yield "a server of unlimited frequency"
    for name, group in scenario.devices.items():
        yield from (f"{need} on {name}" for need in _of_group(group, flow))


def _of_group(group: DeviceGroup, name: str) -> Iterator[str]:
    cpu, battery, sender = group.cpu, group.battery, group.transmitter
    if getattr(group.harvester, "model", None) != "rf" or group.has_grid or not battery:
        yield "an rf harvester and a battery without the grid"
    if not cpu or not cpu.capacitance:
        yield "a cpu with a capacitance"
    if not sender.power:
        yield "a transmitter with a power"
    flow = group.tasks[0] if len(group.tasks) == 1 else None
    if not flow or flow.name != name or getattr(flow.arrivals, "model", None) != "on_demand":
        yield f'one flow "{name}", with on_demand arrivals'
    elif not (isinstance(flow.cycles_per_bit, float) and flow.cycles_per_bit > 0):
        yield "one number for cycles_per_bit"
    elif flow.late != "drop" or flow.download or flow.result.size or flow.result.ratio:
        yield "late: drop, and no download or result"
