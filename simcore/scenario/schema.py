"""Schema: the whole scenario."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from pydantic import PlainValidator

from edgelark.simcore.errors import Fault
from edgelark.simcore.inputs import units
from edgelark.simcore.inputs.topology import read_topology
from edgelark.simcore.scenario import rules
from edgelark.simcore.scenario.backhaul import Backhaul, Edge
from edgelark.simcore.scenario.buildings import BUILDINGS, Building, BuildingsFile, Outline
from edgelark.simcore.scenario.channel import ChannelKeys
from edgelark.simcore.scenario.direct import DIRECT, UplinkBand
from edgelark.simcore.scenario.file_checks import file_notes, file_warnings
from edgelark.simcore.scenario.joined import JoinedFiles, orbit_of
from edgelark.simcore.scenario.medium import Radio
from edgelark.simcore.scenario.nodes import AGENT, DeviceGroup, StationGroup
from edgelark.simcore.scenario.objective import Objective
from edgelark.simcore.scenario.placement import DEFAULT_AREA_M, FilePositions
from edgelark.simcore.scenario.plugins import Plugin
from edgelark.simcore.scenario.processors import PROCESSOR, Processor
from edgelark.simcore.scenario.radio import RADIO
from edgelark.simcore.scenario.services import Cache, Services
from edgelark.simcore.scenario.spec import Pair, Spec, fault, one_of
from edgelark.simcore.scenario.timeline import parse_start
from edgelark.simcore.scenario.values import Rule
from edgelark.simcore.scenario.workload import Flow
from edgelark.simcore.showing import Blocks, Grid, Shown
from edgelark.simcore.vocabulary import CHOICES

FORMAT = 2


def parse_seed(raw: Any) -> int:
    # Not a Rule, whose floats would merge neighbouring seeds above 2**53.
    if isinstance(raw, bool) or not str(raw).isdecimal() or int(raw) >= 2**63:
        raise ValueError(f'is "{raw}". Give a whole number from 0 to 2^63 - 1.')
    return int(raw)


class Scenario(Shown, Spec):
    """A validated scenario, with every quantity in SI units. Make one with `edgelark.load`.

    Its attributes are the keys of a scenario file, as in `scenario.devices["robot"].cpu.cores`.
    They cannot be set: to change one, load the scenario again with `overrides`.
    """

    format: Annotated[int, Rule(units.NUMBER, low=1, integer=True, varies=False)] = FORMAT
    """The version of the file format. Under `1`, a missing distribution bound or result size is a
    warning and not an error, so that earlier run folders load."""
    name: str = "scenario"
    """A name for the summary and the report. Default: the file's name."""
    description: str | None = None
    """A text for the summary and the report."""
    duration: Annotated[float, rules.FIXED_INTERVAL]
    """The simulated time, warm-up included."""
    warmup: Annotated[float, rules.FIXED_TIME] = 0.0
    """The time at the start that the metrics leave out."""
    slot: Annotated[float | None, rules.FIXED_INTERVAL] = None
    """Makes each step of a task take whole slots of this length."""
    decision_delay: Annotated[float | None, rules.FIXED_TIME] = None
    """The time from a task's arrival until its plan takes effect."""
    start: Annotated[str | None, PlainValidator(parse_start)] = None
    """The date and time of time 0, for files with dates. Default: the earliest dated row."""
    seed: Annotated[int, PlainValidator(parse_seed)] = 1
    """The seed of all random draws, a whole number from 0 to 2⁶³ − 1."""
    area: Annotated[tuple[float, float], Pair(units.LENGTH, high=rules.FAR_M, varies=False)] = (
        DEFAULT_AREA_M  # with positions from files, `joined().area` is the one in force
    )
    """The width and depth of the area for `uniform` and `grid` positions. One that you give starts
    at (0, 0). Default: the box around positions from files, else `[100 m, 100 m]`."""
    origin: Annotated[
        tuple[float, float] | None, Pair(units.NUMBER, -180.0, 360.0, varies=False)
    ] = None
    """The `[latitude, longitude]` of (0, 0), for orbits and files in degrees. Default: that of the
    files in degrees."""
    agent: Annotated[Plugin, AGENT] = Plugin("local")
    """The agent of each group that names none: a built-in name or `file.py:Class`, or a mapping
    with that as `model` and the agent's options. Default: `local`."""
    objective: Objective = Objective.model_construct()
    """The weights of the cost. Default: `{energy: 1, miss: 1}`."""
    choices: list[Annotated[str, one_of(*CHOICES)]] | None = None
    """What agents may decide. The list must have `target`. Default: all."""
    candidates: Annotated[
        float, Rule(units.NUMBER, low=1, integer=True, unlimited=True, varies=False)
    ] = 4
    """How many stations' servers, and how many serving neighbours, a device chooses among in
    estimates and environments. A run warns of servers that this kept from every device."""
    radio: Annotated[Radio | None, RADIO] = None
    """The radio between devices and stations, which is needed if anything is sent."""
    direct: Annotated[Radio | UplinkBand | None, DIRECT] = None
    """The radio of links between devices. It takes the keys of `radio` but those about stations,
    with any model but `nr`; or `band: uplink`."""
    buildings: Annotated[list[Building] | BuildingsFile | None, BUILDINGS] = None
    """Buildings, which decide the line of sight and stop steered nodes."""
    services: Services | None = None
    """The services that servers cache."""
    stations: dict[str, StationGroup] = {}  # noqa: RUF012 (pydantic copies it)
    """Groups of stations, by name. The members of a group `edge` are `edge-0`, `edge-1` and so on,
    even if there is one."""
    cloud: Annotated[Processor | None, PROCESSOR] = None
    """A processor behind the backhaul."""
    backhaul: Backhaul | None = None
    """The links between stations and the cloud. Default: instant links."""
    devices: dict[str, DeviceGroup]
    """Groups of devices, by name. Their members are named as those of stations are."""
    processes: list[Annotated[Plugin, AGENT]] | None = None
    """A list of SimPy processes, each a generator function of `(env, view)` or
    `file.py:function`."""

    def model_post_init(self, context: Any) -> None:
        # The default schedulers depend on the transmitters.
        asks = any(group.transmitter.writes_subcarriers for group in self.devices.values())
        if isinstance(self.direct, Radio):
            vars(self)["direct"] = self.direct.scheduled(asks)
        if self.radio:
            senders = filter(None, (group.transmitter for group in self.stations.values()))
            stations_ask = any(each.subcarriers for each in senders)
            vars(self)["radio"] = self.radio.scheduled(asks).downlink_scheduled(stations_ask)

    def direct_radio(self) -> Radio | None:
        """Return the radio whose keys hold between devices: `direct`, or on its band, `radio`."""
        return self.radio if isinstance(self.direct, UplinkBand) else self.direct

    def channels(self) -> dict[str, ChannelKeys]:
        """Return the channels to stations and between devices, as "radio" and "direct"."""
        found: dict[str, object] = {"radio": self.radio, "direct": self.direct}
        if isinstance(self.direct, UplinkBand) and isinstance(self.radio, ChannelKeys):
            found["direct"] = self.direct.channel(self.radio)
        return {key: each for key, each in found.items() if isinstance(each, ChannelKeys)}

    def radios(self) -> list[Radio]:
        """Return those that transmitters use: to stations, and between devices."""
        return [each for each in (self.radio, self.direct_radio()) if each]

    def serving_names(self) -> list[str]:
        """Return the names of the devices that serve."""
        groups = self.devices.items()
        return [member for name, group in groups if group.serves for member in group.members(name)]

    def allows(self, choice: str) -> bool:
        """Say whether agents may make a choice, such as "split" or "power"."""
        return self.choices is None or choice in self.choices

    def station_names(self, with_server: bool = False) -> list[str]:
        """Return the stations' names; under `with_server`, only of those that have one."""
        return [
            member
            for name, group in self.stations.items()
            if group.server or not with_server
            for member in group.members(name)
        ]

    def divided_servers(self) -> list[tuple[str, ...]]:
        """Return the keys of the servers that the agent divides."""
        servers: dict[tuple[str, ...], Processor | None] = {("cloud",): self.cloud}
        servers |= {("stations", name, "server"): g.server for name, g in self.stations.items()}
        return [key for key, each in servers.items() if each and each.scheduler == "agent"]

    def has_state(self) -> bool:
        own = [group.tasks or [] for group in self.stations.values()]
        own += [group.tasks for group in self.devices.values()]
        return any(flow.state is not None for flows in own for flow in flows)

    def cached_groups(self) -> dict[str, Cache]:
        """Return the cache of each group of stations that has one."""
        servers = {name: group.server for name, group in self.stations.items()}
        return {name: each.cache for name, each in servers.items() if each and each.cache}

    def graph_groups(self) -> list[str]:
        """Return the groups of devices that have a flow of graphs."""
        return [name for name, g in self.devices.items() if any(flow.graph() for flow in g.tasks)]

    def task_attributes(self) -> dict[str, bool]:
        """Return the names of all flows' attributes, and if each can be other than a number."""
        found: dict[str, bool] = {}
        groups: list[DeviceGroup | StationGroup] = [*self.devices.values(), *self.stations.values()]
        for group in groups:
            for flow in group.tasks or ():
                for name, each in (flow.attributes or {}).items():
                    is_text = any(isinstance(value, str | bool) for value in each.constants())
                    found[name] = found.get(name, False) or is_text
        return found

    def backhaul_in_use(self) -> Backhaul | None:
        """Satellites never reach other stations at once, so they have a backhaul by default."""
        in_orbit = any(map(orbit_of, self.stations.values()))
        if self.backhaul is None and in_orbit and len(self.station_names()) > 1:
            return Backhaul()
        return self.backhaul

    def backhaul_edges(self) -> list[Edge]:
        """Stations that take their positions from the backhaul's own file stand on its nodes."""
        backhaul = self.backhaul_in_use()
        if backhaul is None:
            return []
        on_nodes: dict[str, str] = {}
        joints: list[Edge] = []
        for name, group in self.stations.items():
            if isinstance(group.position, FilePositions) and group.position.file == backhaul.file:
                nodes = read_topology(group.position.file).places
                for node, member in zip(nodes, group.members(name), strict=False):
                    if (first := on_nodes.setdefault(node, member)) != member:
                        joints.append((member, first, math.inf, 0.0))
        return backhaul.edges(self.station_names(), on_nodes) + joints

    @property
    def unreliable(self) -> bool:
        """Whether nodes move, stations fail, transfers get lost or links have a range."""
        moves = any(g.mobility for g in (*self.stations.values(), *self.devices.values()))
        fails = any(group.outages for group in self.stations.values())
        loses = any(group.transmitter.loss for group in self.devices.values())
        loses = loses or any(radio.loss or radio.loses_by_itself for radio in self.radios())
        ends = any(each and each.is_limited for each in (self.radio, self.direct))
        return moves or fails or loses or ends

    def _all_flows(self) -> list[Flow]:
        of_stations = [flow for group in self.stations.values() for flow in group.tasks or ()]
        return [flow for group in self.devices.values() for flow in group.tasks] + of_stations

    def has_variants(self) -> bool:
        """Say whether any flow has `variants`."""
        return any(flow.variants for flow in self._all_flows())

    def has_quality(self) -> bool:
        """Say whether any flow has `variants` or a `quality`."""
        return any(flow.variants or flow.quality is not None for flow in self._all_flows())

    def agent_of(self, group: str) -> Plugin:
        return self.devices[group].agent or self.agent

    def agent_label(self) -> str:
        return ", ".join(dict.fromkeys(self.agent_of(group).label for group in self.devices))

    def joined(self) -> JoinedFiles:
        """Return the data files on one map and one clock. Keep it while building a run."""
        area_m = self.area if "area" in self.model_fields_set else None
        town = self.buildings if isinstance(self.buildings, BuildingsFile) else None
        return JoinedFiles({**self.stations, **self.devices}, self.start, area_m, self.origin, town)

    def outlines(self) -> list[Outline]:
        """Return the buildings, on the same map as the nodes."""
        if isinstance(town := self.buildings, BuildingsFile):
            return town.outlines(self.joined().points_m[town.footprints().corners])
        return [building.outline() for building in town or ()]

    def warnings(self) -> Iterator[str]:
        """Yield what is doubtful in it, and in the data files that it names."""
        # It is not refused, so that a study can vary the path loss alone.
        if (
            isinstance(radio := self.radio, ChannelKeys)
            and radio.carrier
            and not radio.uses_carrier
            and not (isinstance(self.direct, UplinkBand) and self.channels()["direct"].uses_carrier)
        ):
            yield "radio.carrier has no effect on this path loss and fading."
        guesses = self.backhaul.guesses() if self.backhaul else ()
        yield from dict.fromkeys([*file_warnings(self.joined(), self.duration), *guesses])
        flows = (flow for group in self.devices.values() for flow in group.tasks)
        yield from dict.fromkeys(w for f in flows if f.workflow for w in f.workflow.read().warnings)

    def notes(self) -> list[str]:
        """Return what the data files settle, such as time 0."""
        files = self.joined()
        of_buildings = [files.buildings.note()] if files.buildings else []
        return list(dict.fromkeys([*file_notes(files), *of_buildings]))

    def plain(self, resolved: bool = True) -> dict[str, Any]:
        """Return it as plain data: with every default if `resolved`, or else as it was written."""
        data = super().plain(resolved)
        if resolved and (files := self.joined()).area_m is None and files.sources:
            del data["area"]  # the files give it again, with its origin
        return data

    def files(self) -> list[Path]:
        """Return the data and code files that the scenario names."""
        return sorted(set(_files(self)))

    def _blocks(self) -> Blocks:
        weights = ", ".join(f"{name} {value:g}" for name, value in self.objective.weights().items())
        rows = [
            ("Time", f"{self.duration:g} s, of which {self.warmup:g} s are warm-up"),
            ("Agent", self.agent_label()),
            ("Objective", weights or "none"),
            ("Radio", self.radio.model if self.radio else "none"),
            ("Stations", _counts(self.stations) + (", and a cloud" if self.cloud else "")),
            ("Devices", _counts(self.devices)),
        ]
        return [f"{self.name}, seed {self.seed}", *filter(None, [self.description]), Grid(rows)]

    def faults(self) -> Iterator[Fault]:
        if self.format > FORMAT:
            yield fault("format", f"is {self.format}, from a later Edgelark. Upgrade to read it.")
        if self.origin and abs(self.origin[0]) > 90:
            yield fault("origin", "has a latitude beyond 90 deg. Write [latitude, longitude].")
        if self.slot and self.slot > self.duration:
            yield fault("slot", "is longer than duration, so no step could end. Shorten it.")
        if self.decision_delay and self.decision_delay >= self.duration:
            yield fault("decision_delay", "is not shorter than duration, so no task could start.")
        if not self.allows("target"):
            yield fault("choices", "lacks target, which every plan names. Add it.")
        if self.warmup >= self.duration:
            yield fault("warmup", "leaves nothing to measure. Keep it below duration.")


def _counts(groups: Mapping[str, DeviceGroup | StationGroup], most: int = 8) -> str:
    named = [f"{group.size:,} × {name}" for name, group in islice(groups.items(), most)]
    more = [f"{len(groups) - most:,} more groups"] * (len(groups) > most)
    return ", ".join(named + more) or "none"


def _files(value: object) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, Plugin) and value.file:
        yield value.file
    elif isinstance(value, Spec | dict | list):
        items = vars(value) if isinstance(value, Spec) else value
        for item in items.values() if isinstance(items, dict) else items:
            yield from _files(item)
