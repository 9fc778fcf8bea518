"""Checks across a scenario's parts: what would mislead, or never come to an end."""

from collections import Counter
from collections.abc import Iterable, Iterator

from edgelark.simcore import limits
from edgelark.simcore.errors import Fault, nearest
from edgelark.simcore.scenario.building_checks import building_faults
from edgelark.simcore.scenario.cache_checks import cache_faults
from edgelark.simcore.scenario.channel_checks import channel_faults
from edgelark.simcore.scenario.charging_checks import charging_faults
from edgelark.simcore.scenario.direct_checks import direct_faults
from edgelark.simcore.scenario.file_checks import file_faults
from edgelark.simcore.scenario.graph_checks import graph_faults
from edgelark.simcore.scenario.link_checks import link_faults
from edgelark.simcore.scenario.nodes import OFDMA_ONLY, DeviceGroup
from edgelark.simcore.scenario.omissions import omission_faults
from edgelark.simcore.scenario.orbit_checks import orbit_faults
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.spec import fault
from edgelark.simcore.scenario.state_checks import state_faults
from edgelark.simcore.scenario.values import Distribution, span

MOST_MEMBERS = {"devices": limits.DEVICES, "stations": limits.STATIONS}


def scenario_faults(scenario: Scenario) -> Iterator[Fault]:
    if too_many := list(_size_faults(scenario)):
        yield from too_many
        return
    yield from _name_faults(scenario)
    yield from _backhaul_faults(scenario)
    yield from link_faults(scenario)
    yield from direct_faults(scenario)
    yield from graph_faults(scenario)
    yield from channel_faults(scenario)
    yield from building_faults(scenario)
    yield from omission_faults(scenario)
    yield from charging_faults(scenario)
    yield from cache_faults(scenario)
    yield from state_faults(scenario)
    for name, group in scenario.devices.items():
        found = _radio_faults(scenario, group)
        yield from (Fault(("devices", name, *key), message) for key, message in found)
    if not scenario.stations.keys() & scenario.devices.keys():
        yield from file_faults(scenario.joined(), scenario.duration)
        yield from orbit_faults(scenario)


def size_faults(section: str, sizes: Iterable[tuple[str, int]]) -> Iterator[Fault]:
    """Yield the first of a section's groups, given with their sizes, that passes its limit."""
    most, total = MOST_MEMBERS[section], 0
    for name, size in sizes:
        if (total := total + size) > most:
            message = f"brings the {section} to {total:,}. The limit is {most:,}."
            yield Fault((section, name, "count"), message)
            return


def _size_faults(scenario: Scenario) -> Iterator[Fault]:
    for section in MOST_MEMBERS:
        groups = getattr(scenario, section).items()
        yield from size_faults(section, ((name, group.size) for name, group in groups))


def _name_faults(scenario: Scenario) -> Iterator[Fault]:
    if not any(group.size for group in scenario.devices.values()):
        yield fault("devices", "is empty. Add a group with a count of 1 or more.")
    for name in scenario.devices:
        if name in scenario.stations:
            yield Fault(("devices", name), "has the name of a group of stations. Rename one.")
    if scenario.radio and not any(group.size for group in scenario.stations.values()):
        yield fault("radio", 'has no station to send to. Add "stations: {base: {count: 1}}".')


def _radio_faults(scenario: Scenario, group: DeviceGroup) -> Iterator[Fault]:
    radio, sender = scenario.radio, group.transmitter
    if sender.rate is not None and not (radio and "rate" in radio.transmitter_keys):
        yield fault("transmitter.rate", "has no effect except under the fixed radio. Remove it.")
    if radio is None:
        for index, flow in enumerate(group.tasks):
            if flow.download:
                yield Fault(("tasks", index, "download"), "comes from a station. Add a radio.")
            if flow.reports:
                yield Fault(("tasks", index, "result"), "goes to a station. Add a radio.")
    # The rest is about the radio that asks most of a transmitter.
    radio = max(scenario.radios(), key=lambda each: each.has_channel, default=None)
    if radio is None:
        return
    least_w = span(sender.power or 0.0)[0]
    can_be_silent = least_w == 0 and (
        not isinstance(sender.power, Distribution) or sender.power.kind in ("choice", "sequence")
    )
    for key in filter(sender.changed, OFDMA_ONLY):
        if not any(key in each.transmitter_keys for each in scenario.radios()):
            yield fault(f"transmitter.{key}", f"has no effect under {radio.model}. Remove it.")
    if radio.has_channel and not sender.power:
        reports = any(flow.reports for flow in group.tasks)
        local = (group.agent or scenario.agent).model.lower() == "local" or sender.power is not None
        if group.tasks and (reports or not local):
            yield fault("transmitter.power", f'is needed under {radio.model}, such as "23 dBm".')
        return
    if width := radio.most_subcarriers:
        if (most := span(sender.subcarriers)[1]) > width:
            message = f"asks for {most:g}, but a station has {width:g}. Ask for fewer."
            yield fault("transmitter.subcarriers", message)
        elif sender.min_subcarriers > width:
            message = f"is above the {width:g} that a station has. Lower it."
            yield fault("transmitter.min_subcarriers", message)
    if radio.weighs_power and can_be_silent and group.tasks:
        yield fault("transmitter.power", "must be above 0, or sqrt_battery gives it no rate.")
    elif group.cpu and (group.cpu.capacitance or group.cpu.busy_power) and sender.power is None:
        message = "is missing, so sending would be free while computing is not."
        yield fault("transmitter.power", f'{message} Give a power, or write "power: 0".')
    elif group.cpu and sender.power and group.cpu.capacitance is None and not group.cpu.busy_power:
        message = "is missing, so computing would be free while sending is not."
        yield fault("cpu.capacitance", f'{message} Give one, or write "capacitance: 0".')


def _backhaul_faults(scenario: Scenario) -> Iterator[Fault]:
    backhaul = scenario.backhaul
    if backhaul is None or (backhaul.links is None and backhaul.file is None):
        return
    stations = scenario.station_names()
    known = {*stations, "cloud"}
    edges = scenario.backhaul_edges()
    degree = Counter(end for edge in edges for end in edge[:2])
    seen = set()
    for index, link in enumerate(backhaul.links or []):
        key = ("backhaul", "links", index, "between")
        for end in link.between:
            # A name that leads nowhere is a slip; one that joins links is a router.
            if end not in known and degree[end] < 2:
                yield Fault(key, f'names "{end}", which is no station. {nearest(end, known)}')
        if (ends := frozenset(link.between)) in seen or len(ends) == 1:
            yield Fault(key, "repeats a link, or joins a node to itself. Remove it.")
        seen.add(ends)
    for name in backhaul.attach or ():
        if name not in known:
            yield Fault(("backhaul", "attach", name), f"is no station. {nearest(name, known)}")
    yield from _path_faults(scenario, [edge[:2] for edge in edges])


def _path_faults(scenario: Scenario, links: list[tuple[str, str]]) -> Iterator[Fault]:
    import networkx as nx

    graph = nx.Graph(links)
    stations = scenario.station_names()
    graph.add_nodes_from([*stations, "cloud"])
    flows = (flow for group in scenario.devices.values() for flow in group.tasks)
    from_cloud = any(flow.download and flow.download.source == "cloud" for flow in flows)
    from_cloud |= bool(scenario.cached_groups())
    targets = (
        ["cloud"] if scenario.cloud or from_cloud else scenario.station_names(with_server=True)
    )
    for target in (targets or stations)[:1]:
        reached = nx.node_connected_component(graph, target)
        if cut_off := [name for name in stations if name not in reached]:
            remedy = "Add a link."
            if scenario.backhaul and scenario.backhaul.file:
                loose = target if len(reached) == 1 else cut_off[0]
                remedy = f'Add a link, or join it to a node: "attach: {{{loose}: NODE}}".'
            yield fault("backhaul", f"has no path from {cut_off[0]} to {target}. {remedy}")
