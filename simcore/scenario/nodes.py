"""Schema: transmitters, and groups of stations and devices."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, ClassVar

from pydantic import PlainValidator

from edgelark.simcore import limits
from edgelark.simcore.errors import Fault
from edgelark.simcore.inputs import units
from edgelark.simcore.scenario import rules
from edgelark.simcore.scenario.attributes import Attribute
from edgelark.simcore.scenario.budget import Budget
from edgelark.simcore.scenario.dynamics import (
    MOBILITY,
    OUTAGES,
    FileMobility,
    Mobility,
    Orbit,
    Outage,
    RandomOutages,
)
from edgelark.simcore.scenario.energy import (
    BATTERY,
    HARVESTER,
    Battery,
    Charger,
    Harvester,
    Receiver,
    RfHarvester,
)
from edgelark.simcore.scenario.placement import POSITION, FilePositions, Position, UniformPositions
from edgelark.simcore.scenario.plugins import Plugin
from edgelark.simcore.scenario.processors import PROCESSOR, SHARING, Processor, Queue
from edgelark.simcore.scenario.propulsion import PROPULSION, Propulsion
from edgelark.simcore.scenario.rate_file import RateFile, RateOrFile
from edgelark.simcore.scenario.spec import (
    Keys,
    Pair,
    Spec,
    fault,
)
from edgelark.simcore.scenario.station_transmitter import StationTransmitter
from edgelark.simcore.scenario.values import Rule, Value, span
from edgelark.simcore.scenario.workload import AGE_KEYS, FLOWS, Flow

AGENT = PlainValidator(Plugin.parse)
_WIDTH = Rule(units.NUMBER, 1, limits.SUBCARRIERS, integer=True, varies=False)
OFDMA_ONLY = ("subcarriers", "min_power", "subcarrier_power", "min_subcarriers", "max_subcarriers")


class Transmitter(Spec):
    power: Annotated[Value | None, rules.POWER] = None
    """The highest power of one link, which it uses unless an agent chooses less. It is needed to
    send on a radio with a path loss. Default: `0 W`."""
    subcarriers: Annotated[Value, Rule(units.NUMBER, 1, limits.SUBCARRIERS, integer=True)] = 1
    """What a transfer asks for under `ofdma`, unless an agent chooses. Under `even`, it is the most
    that a transfer gets. Default: no limit under `even`, else `min_subcarriers`."""
    rate: Annotated[
        Value | RateFile | None, RateOrFile(**vars(rules.LINK_RATE) | {"varies": True})
    ] = None
    """This device's own rate under `fixed`, or a file of measured ones. Default: the
    radio's."""
    efficiency: Annotated[Value, replace(rules.SHARE, positive=True)] = 1.0
    """The amplifier's efficiency: a sending link draws power / efficiency + circuit power."""
    circuit_power: Annotated[Value, rules.POWER] = 0.0
    """What a sending link draws beside its amplifier."""
    loss: Annotated[Value | None, rules.SHARE] = None
    """This device's chance of losing an attempt. Default: the radio's."""
    min_power: Annotated[float, Rule(units.POWER, varies=False)] = 0.0
    """The least power that an agent may choose under `ofdma`. A power of 0 still pauses."""
    subcarrier_power: Annotated[tuple[float, float] | None, Pair(units.POWER, varies=False)] = None
    """Bounds on the power of each subcarrier, as `[low, high]`. A default power is brought within
    them."""
    min_subcarriers: Annotated[int, _WIDTH] = 1
    """The fewest subcarriers that an agent may choose."""
    max_subcarriers: Annotated[float, replace(_WIDTH, unlimited=True)] = math.inf
    """The most subcarriers that an agent may choose."""
    links: Annotated[Value, Rule(units.NUMBER, 1, limits.CORES, integer=True, unlimited=True)] = 1
    """How many transfers can be under way at once."""
    queue: Queue = Queue.model_construct()
    """The queue for the links, in any order but `processor_sharing` and `device_sharing`. Default:
    `fcfs`."""

    @property
    def writes_subcarriers(self) -> bool:
        """Whether `subcarriers` is given. If not, the radio's scheduler settles their number."""
        return "subcarriers" in self.model_fields_set

    def plain(self, resolved: bool = True) -> dict[str, Any]:
        data = super().plain(resolved)
        if not self.writes_subcarriers:
            data.pop("subcarriers", None)
        return data

    def faults(self) -> Iterator[Fault]:
        if (order := self.queue.order) in SHARING:
            yield fault("queue", f"cannot be {order}. Raise links to send side by side.")
        fewest, most = span(self.subcarriers)
        low_w, high_w = self.subcarrier_power or (0.0, math.inf)
        if not self.writes_subcarriers:
            enough = math.ceil(self.min_power / high_w * (1 - 1e-9)) if high_w else 1
            fewest = most = min(max(self.min_subcarriers, enough), self.max_subcarriers)
        if self.min_subcarriers > self.max_subcarriers:
            yield fault("min_subcarriers", "is above max_subcarriers. Keep it at or below.")
        elif not self.min_subcarriers <= fewest <= most <= self.max_subcarriers and (
            self.changed("min_subcarriers") or self.changed("max_subcarriers")
        ):
            yield fault("subcarriers", "must lie between min_subcarriers and max_subcarriers.")
        elif low_w > high_w or not high_w:
            yield fault("subcarrier_power", "needs its lower end first, and an upper end above 0.")
        elif max(self.min_power, most * low_w) > min(span(self.power or 0.0)[0], fewest * high_w):
            yield fault(
                "power", "leaves no power within min_power and subcarrier_power. Widen them."
            )

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        if keys.get("efficiency", "100%") == "100%" and keys.get("circuit_power", "0 W") == "0 W":
            return ""
        return "A transfer's power is what it radiates over its efficiency, plus circuit power."


class _Group(Spec):
    noun: ClassVar[str]

    count: int | None = None
    position: Annotated[Position, POSITION] = UniformPositions.model_construct()
    """Where the members stand: by a model, at a point `[x, y]` whose coordinates may be
    distributions, or at the points of `{sequence: [[x, y], ...]}` in turn. Default: `uniform`."""
    height: Annotated[Value | None, Rule(units.LENGTH, high=rules.FAR_M)] = None
    """The height of the antenna. Default: `0 m`, or that of a 3GPP path loss."""
    antennas: Annotated[Value | None, Rule(units.NUMBER, 1, limits.ANTENNAS, integer=True)] = None
    """How many antennas are combined for the wanted signal. Default: `1`."""
    antenna_gain: Annotated[Value | None, Rule(units.DECIBEL, -100.0, 100.0)] = None
    """The gain that the antenna adds to each of the node's links. Default: `0 dB`."""
    mobility: Annotated[Mobility | None, MOBILITY] = None
    """How the members move."""
    propulsion: Annotated[Propulsion | None, PROPULSION] = None
    """The power of flying, which draws on the node's supply."""
    attributes: dict[str, Annotated[Any, PlainValidator(Attribute.parse)]] | None = None
    """Names of your own, each with a number, a text or a distribution of those. Agents can read
    them, and `devices.parquet` or `stations.parquet` has them."""
    battery: Annotated[Battery | None, BATTERY] = None
    """The node's store of energy."""
    grid_power: bool | None = None
    """Whether the grid covers a shortfall. Default: `true` only without a battery."""
    harvester: Annotated[Harvester | None, HARVESTER] = None
    """The node's own source of energy. A station's cannot be `rf`."""

    @property
    def size(self) -> int:
        """The number of members: `count`, or those of the mobility or positions file, or 1."""
        if self.count is not None:
            return self.count
        if isinstance(self.mobility, FileMobility):
            return self.mobility.movement().nodes
        if isinstance(self.mobility, Orbit):
            return self.mobility.default_count
        if isinstance(self.position, FilePositions):
            return len(self.position.positions().points)
        return 1

    @property
    def has_grid(self) -> bool:
        return self.battery is None if self.grid_power is None else self.grid_power

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        said = {
            "antennas": "Antennas fade independently, and are combined for the wanted signal only.",
            "antenna_gain": "An antenna has the same gain in all directions.",
        }
        return " ".join(text for key, text in said.items() if key in keys)

    def members(self, group: str) -> list[str]:
        return [f"{group}-{index}" for index in range(self.size)]

    def plain(self, resolved: bool = True) -> dict[str, Any]:
        return ({"count": self.size} if resolved else {}) | super().plain(resolved)

    def faults(self) -> Iterator[Fault]:
        if isinstance(self.position, FilePositions):
            rows = len(self.position.positions().points)
            if self.size > rows:
                yield fault(
                    "count", f"is {self.size}, but the file has {rows} positions. Lower it."
                )
        if isinstance(self.mobility, Orbit):
            yield from self.mobility.count_faults(self.size)
        if isinstance(self.mobility, FileMobility):
            if self.size > (nodes := self.mobility.movement().nodes):
                yield fault(
                    "count",
                    f"is {self.size}, but {self.mobility.file} has {nodes} nodes. Lower it.",
                )
            if not isinstance(self.position, UniformPositions):
                yield fault("position", "has no effect: the mobility file gives it. Remove it.")
        if self.battery is None and not self.has_grid:
            yield fault("grid_power", "is false and there is no battery. Give it one.")
        if self.battery and self.has_grid:
            for key in filter(self.battery.changed, ("restart", "min_off")):
                message = f"has no effect: on the grid a {self.noun} never goes off."
                yield fault(f"battery.{key}", message)


def _count(most: int) -> Rule:
    return Rule(units.NUMBER, high=most, integer=True, varies=False)


class StationGroup(_Group):
    noun = "station"

    count: Annotated[int | None, _count(limits.STATIONS)] = None
    """The number of stations. Default: `1`, or as many as a positions or movement file has."""
    server: Annotated[Processor | None, PROCESSOR] = None
    """Each station's processor."""
    transmitter: StationTransmitter | None = None
    """What a station sends with, on a downlink that has a radio model. Default: `20 W` under
    `nr`, else none.
    """
    charger: Charger | None = None
    """A station's source of wireless power, which needs `ofdma`."""
    outages: Annotated[list[Outage] | RandomOutages | None, OUTAGES] = None
    """The times at which a station is down: a list of them, or random ones."""
    tasks: Annotated[list[Flow] | None, FLOWS] = None
    """Flows of the station's own tasks, usually `on_demand`, which the scenario's agent places. For
    them `local` is the station's server, other targets are reached over the backhaul, and age is
    not tracked."""

    def faults(self) -> Iterator[Fault]:
        yield from super().faults()
        if isinstance(self.harvester, RfHarvester):
            yield fault("harvester", "is rf, but chargers reach only devices. Use another model.")
        traced = isinstance(self.mobility, FileMobility) and self.mobility.traced
        if traced and (self.tasks or isinstance(self.outages, RandomOutages)):
            yield fault(
                "tasks" if self.tasks else "outages",
                "cannot be combined with a station that comes and goes with its file. "
                f'{"Remove" if self.tasks else "List"} them, or give mobility "present: always".',
            )
        for index, flow in enumerate(self.tasks or ()):
            for key in filter(flow.changed, ("download", *AGE_KEYS)):
                yield Fault(("tasks", index, key), "has no effect on a station's work. Remove it.")

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        if not keys.get("battery") or keys.get("grid_power"):
            return super().sentence(keys)
        down = "A station whose battery is empty is down, but its server keeps its work."
        return f"{down} {super().sentence(keys)}".strip()


class DeviceGroup(_Group):
    noun = "device"

    count: Annotated[int | None, _count(limits.DEVICES)] = None
    """The number of devices. Default: `1`, or as many as a positions or movement file has."""
    agent: Annotated[Plugin | None, AGENT] = None
    """This group's own agent. Default: the scenario's."""
    cpu: Annotated[Processor | None, PROCESSOR] = None
    """Each device's processor."""
    serves: bool | None = None
    """Whether its cpu is a target for other devices, which needs `direct`. Default: `false`."""
    transmitter: Transmitter = Transmitter.model_construct()
    """What a device sends with."""
    receiver: Receiver | None = None
    """What a device draws for downloads."""
    budget: Budget | None = None
    """Limits on a device's long-run mean power and spending."""
    tasks: Annotated[list[Flow], FLOWS] = []  # noqa: RUF012 (pydantic copies it)
    """A flow of tasks, or a list of named flows."""

    def plain(self, resolved: bool = True) -> dict[str, Any]:
        return super().plain(resolved) | ({"grid_power": self.has_grid} if resolved else {})

    def faults(self) -> Iterator[Fault]:
        yield from super().faults()
        if self.cpu and self.cpu.scheduler:
            yield fault("cpu.scheduler", "is for servers. Use Set to choose a device's clock.")
