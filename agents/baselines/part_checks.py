"""What keeps a fixed part from working in a scenario, found before the run."""

from __future__ import annotations

from collections.abc import Iterator

from edgelark.simcore.api import (
    Part,
    nearest,
)
from edgelark.simcore.scenario.channel_checks import device_names
from edgelark.simcore.scenario.nodes import DeviceGroup
from edgelark.simcore.scenario.processors import Processor
from edgelark.simcore.scenario.radio import BandRadio
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.values import span
from edgelark.simcore.scenario.workload import Flow


def part_faults(part: Part, scenario: Scenario, name: str) -> Iterator[tuple[str, str]]:
    """Yield each key of the part that fails for the group `name`, with its problem."""
    group, stations = scenario.devices[name], scenario.station_names()
    targets = ["local", "serving", "home", "cloud", *stations, *scenario.serving_names()]
    if part.target not in targets:
        yield "target", f'is "{part.target}", which is unknown. {nearest(part.target, targets)}'
        return
    ways = stations + (device_names(scenario) if scenario.direct and part.via else [])
    for via in [part.via] if isinstance(part.via, str) else part.via or ():
        if via not in ways:
            yield "via", f'is "{via}", which is no station or relay. {nearest(via, ways)}'
    for flow in group.tasks if part.variant is not None else ():
        if part.variant not in (known := flow.variants or {}):
            remedy = nearest(str(part.variant), known) if known else "Remove it."
            yield "variant", f'is "{part.variant}", which a flow of {name} lacks. {remedy}'
    processors = _processors(part.target, scenario, group)
    placed = [flow for flow in group.tasks if not _is_pinned(flow)]
    if part.target == "home" and any(flow.state is None for flow in placed):
        yield "target", f'is "home", but a flow of {name} has no state. Give it one.'
    if (
        placed
        and not any(processors)
        and (part.target == "cloud" or any(f.computes for f in placed))
    ):
        lacks = {"local": "cpu", "cloud": "cloud"}.get(part.target, "server")
        problem = f"runs the tasks of {name} on {part.target}, but there is no {lacks}."
        yield "target", f"{problem} Add one, or choose another agent."
    for cpu in filter(None, processors):
        if part.cores and part.cores > span(cpu.cores)[0]:
            yield "cores", f"is more than the processor on {part.target} has."
        clock_hz = part.frequency_hz
        if clock_hz and not span(cpu.min_frequency)[1] <= clock_hz <= span(cpu.frequency)[0]:
            yield "frequency", f"is outside the range of the processor on {part.target}."
    yield from _radio_faults(part, scenario, name)


def _is_pinned(flow: Flow) -> bool:
    graph = flow.graph()
    return graph is not None and all(subtask.at for subtask in graph.subtasks)


def _processors(target: str, scenario: Scenario, group: DeviceGroup) -> list[Processor | None]:
    if target == "local":
        return [group.cpu]
    if target == "cloud":
        return [scenario.cloud]
    if target in ("serving", "home"):
        return [s.server or scenario.cloud for s in scenario.stations.values()] or [scenario.cloud]
    name = target.rpartition("-")[0]
    return [
        scenario.devices[name].cpu if name in scenario.devices else scenario.stations[name].server
    ]


def _radio_faults(part: Part, scenario: Scenario, name: str) -> Iterator[tuple[str, str]]:
    group, radio = scenario.devices[name], scenario.radio
    first = part.via if isinstance(part.via, str) else (part.via or [part.target])[0]
    if {part.target.rpartition("-")[0], first.rpartition("-")[0]} & scenario.devices.keys():
        radio = scenario.direct_radio()
    choices = {"power": part.power_w, "subcarriers": part.subcarriers, "via": part.via}
    if part.target == "local":
        if not any(flow.has_result and flow.result.to == "station" for flow in group.tasks):
            for key in filter(choices.get, choices):
                yield key, "has no effect on a part that sends nothing. Remove it."
            return
    elif any(flow.size or (flow.graph() and not _is_pinned(flow)) for flow in group.tasks):
        if radio is None:
            yield "target", f"sends the tasks of {name}, but there is no radio. Add one."
        elif isinstance(radio, BandRadio) and group.transmitter.power == 0:
            yield "target", f"sends the tasks of {name} at zero power. Give the transmitter some."
    if not isinstance(radio, BandRadio):
        for key in filter(choices.get, ("power", "subcarriers")):
            yield key, "buys no rate except under ofdma and nr. Remove it."
        return
    if part.power_w and part.power_w > span(group.transmitter.power or 0.0)[0] * (1 + 1e-6):
        yield "power", f"is above the transmitter's power in {name}. Lower it, or raise that."
    if part.subcarriers and part.subcarriers > radio.subcarriers:
        yield "subcarriers", f"is more than the {radio.subcarriers:g} that a station has."
