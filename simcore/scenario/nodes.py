"""Schema: processors, transmitters, and groups of stations and devices."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Annotated, Any, ClassVar

from pydantic import PlainValidator

from edgelark.simcore import extension, limits
from edgelark.simcore.errors import Fault
from edgelark.simcore.inputs import units
from edgelark.simcore.kernel.compute import divided, processor, sharing
from edgelark.simcore.kernel.core import waiting
from edgelark.simcore.kernel.core.resource import Context, Discipline, Kind
from edgelark.simcore.scenario import rules
from edgelark.simcore.scenario.attributes import Attribute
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
from edgelark.simcore.scenario.propulsion import PROPULSION, Propulsion
from edgelark.simcore.scenario.services import Cache
from edgelark.simcore.scenario.spec import (
    Keys,
    Pair,
    Spec,
    by_own_key,
    fault,
    is_users,
    one_of,
    pick,
    users_model,
)
from edgelark.simcore.scenario.station_transmitter import StationTransmitter
from edgelark.simcore.scenario.values import Rule, Value, span
from edgelark.simcore.scenario.workload import AGE_KEYS, FLOWS, Flow

ORDERS: dict[str, type[waiting.Order]] = {
    "fcfs": waiting.Order,
    "lcfs": waiting.LastFirst,
    "edf": waiting.EarliestDeadline,
    "priority": waiting.HighestPriority,
    "shortest": waiting.Shortest,
    "processor_sharing": waiting.Order,
    "device_sharing": waiting.Order,
}
_SHARING = ("processor_sharing", "device_sharing")
AGENT = PlainValidator(Plugin.parse)


def _parse_order(raw: Any) -> str | Plugin:
    if isinstance(raw, dict) or is_users(raw):
        return users_model(raw, extension.QueueOrder)
    return pick(raw, ORDERS)


class Queue(Spec):
    shorthand = "order"
    order: Annotated[str | Plugin, PlainValidator(_parse_order)] = "fcfs"
    preemptive: bool = False
    waiting_places: Annotated[Value, Rule(units.NUMBER, integer=True, unlimited=True)] = math.inf
    overflow: Annotated[str, one_of("drop_new", "drop_oldest")] = "drop_new"

    def faults(self) -> Iterator[Fault]:
        if self.order in _SHARING:
            cause = "nothing waits" if self.order == "processor_sharing" else "it takes every part"
            for key in filter(self.changed, ("preemptive", "waiting_places", "overflow")):
                yield fault(key, f"has no effect under {self.order}: {cause}. Remove it.")
        elif self.preemptive and self.order == "fcfs":
            yield fault("preemptive", "has no effect under fcfs. Choose another order.")
        elif self.changed("overflow") and not self.changed("waiting_places"):
            yield fault("overflow", "has no effect with unlimited waiting_places. Limit them.")


MakeProcessor = Callable[[Context, str, Kind, processor.Chip, Discipline], processor.Processor]


class Processor(Spec):
    mistaken = dict.fromkeys(
        ("power", "busy_power", "active_power", "compute_power", "max_power", "kappa"),
        "A busy core draws capacitance × frequency³. "
        "For a power P at the clock f, set capacitance to P / f³: 1e-27 gives 1 W at 1 GHz.",
    )

    cores: Annotated[Value, Rule(units.NUMBER, 1, limits.CORES, integer=True, unlimited=True)] = 1
    frequency: Annotated[Value, Rule(units.FREQUENCY, high=1e18, positive=True, unlimited=True)]
    min_frequency: Annotated[Value, Rule(units.FREQUENCY)] = 0.0
    capacitance: Annotated[Value | None, Rule(units.NUMBER)] = None
    idle_power: Annotated[Value, rules.POWER] = 0.0
    price: Annotated[Value | None, Rule(units.NUMBER, high=1e100)] = None
    cores_per_part: Annotated[
        int, Rule(units.NUMBER, 1, limits.CORES_PER_PART, integer=True, varies=False)
    ] = 1
    queue: Queue = Queue.model_construct()
    cache: Cache | None = None
    scheduler: Annotated[str | None, one_of("agent")] = None

    def faults(self) -> Iterator[Fault]:
        if self.cores_per_part > span(self.cores)[0]:
            yield fault("cores_per_part", "can be above cores. Keep it at or below.")
        if self.capacitance and is_unlimited(self.frequency):
            yield fault("capacitance", "would draw unlimited power. Give a finite frequency.")
        if span(self.min_frequency)[1] > span(self.frequency)[0]:
            yield fault("min_frequency", "can be above frequency. Keep it at or below.")
        if self.queue.order == "device_sharing" and self.cores_per_part > 1:
            message = "has no effect under device_sharing: a device's parts go in order."
            yield fault("cores_per_part", f"{message} Remove it.")

    def make(self, slotted: bool) -> MakeProcessor:
        """Return what makes the processor of each member."""
        if self.queue.order == "processor_sharing":
            return divided.EquallyDivided if slotted else sharing.SharedProcessor
        by_device = self.queue.order == "device_sharing"
        return divided.DeviceSharing if by_device else processor.Processor

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        if keys.get("queue", {}).get("order") == "device_sharing":
            return "Sharing by device gives each an equal share, and its parts go in order."
        return ""


class DividedServer(Processor):
    def faults(self) -> Iterator[Fault]:
        yield from super().faults()
        if self.changed("queue"):
            yield fault("queue", "has no effect when the agent divides the server. Remove it.")
        if is_unlimited(self.frequency):
            yield fault("scheduler", "cannot divide an unlimited frequency. Give a finite one.")

    def make(self, slotted: bool) -> MakeProcessor:
        return divided.AgentDivided

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        return "An agent that divides a server sets each part's clock, and so what it draws."


# Each way to serve, under the key that asks for it.
PROCESSOR = by_own_key({"": Processor, "scheduler": DividedServer})


def is_unlimited(value: Value) -> bool:
    return math.inf in getattr(value, "parameters", (value,))


_WIDTH = Rule(units.NUMBER, 1, limits.SUBCARRIERS, integer=True, varies=False)
OFDMA_ONLY = ("subcarriers", "min_power", "subcarrier_power", "min_subcarriers", "max_subcarriers")


class Transmitter(Spec):
    power: Annotated[Value | None, rules.POWER] = None
    subcarriers: Annotated[Value, Rule(units.NUMBER, 1, limits.SUBCARRIERS, integer=True)] = 1
    rate: Annotated[Value | None, replace(rules.LINK_RATE, varies=True)] = None
    efficiency: Annotated[Value, replace(rules.SHARE, positive=True)] = 1.0
    circuit_power: Annotated[Value, rules.POWER] = 0.0
    loss: Annotated[Value | None, rules.SHARE] = None
    min_power: Annotated[float, Rule(units.POWER, varies=False)] = 0.0
    subcarrier_power: Annotated[tuple[float, float] | None, Pair(units.POWER, varies=False)] = None
    min_subcarriers: Annotated[int, _WIDTH] = 1
    max_subcarriers: Annotated[float, replace(_WIDTH, unlimited=True)] = math.inf
    links: Annotated[Value, Rule(units.NUMBER, 1, limits.CORES, integer=True, unlimited=True)] = 1
    queue: Queue = Queue.model_construct()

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
        if (order := self.queue.order) in _SHARING:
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
    height: Annotated[Value | None, Rule(units.LENGTH, high=rules.FAR_M)] = None
    antennas: Annotated[Value | None, Rule(units.NUMBER, 1, limits.ANTENNAS, integer=True)] = None
    antenna_gain: Annotated[Value | None, Rule(units.DECIBEL, -100.0, 100.0)] = None
    mobility: Annotated[Mobility | None, MOBILITY] = None
    propulsion: Annotated[Propulsion | None, PROPULSION] = None
    attributes: dict[str, Annotated[Any, PlainValidator(Attribute.parse)]] | None = None
    battery: Annotated[Battery | None, BATTERY] = None
    grid_power: bool | None = None
    harvester: Annotated[Harvester | None, HARVESTER] = None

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
    server: Annotated[Processor | None, PROCESSOR] = None
    transmitter: StationTransmitter | None = None
    charger: Charger | None = None
    outages: Annotated[list[Outage] | RandomOutages | None, OUTAGES] = None
    tasks: Annotated[list[Flow] | None, FLOWS] = None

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
    agent: Annotated[Plugin | None, AGENT] = None
    cpu: Annotated[Processor | None, PROCESSOR] = None
    serves: bool | None = None
    transmitter: Transmitter = Transmitter.model_construct()
    receiver: Receiver | None = None
    tasks: Annotated[list[Flow], FLOWS] = []  # noqa: RUF012 (pydantic copies it)

    def plain(self, resolved: bool = True) -> dict[str, Any]:
        return super().plain(resolved) | ({"grid_power": self.has_grid} if resolved else {})

    def faults(self) -> Iterator[Fault]:
        yield from super().faults()
        if self.cpu and self.cpu.scheduler:
            yield fault("cpu.scheduler", "is for servers. Use Set to choose a device's clock.")
