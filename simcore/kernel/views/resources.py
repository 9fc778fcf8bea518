"""Read-only windows on queues, processors, radios and stations."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Any, cast, final

from librt.vecs import vec
from mypy_extensions import i64

from edgelark.simcore import limits
from edgelark.simcore.errors import ImpossibleAction
from edgelark.simcore.kernel.compute.batching import Batching, BatchRule
from edgelark.simcore.kernel.compute.divided import AgentDivided
from edgelark.simcore.kernel.compute.processor import Processor
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.resource import Resource
from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.kernel.plans.bounds import checked_indices
from edgelark.simcore.kernel.radio import medium
from edgelark.simcore.kernel.radio.band import OnBand
from edgelark.simcore.kernel.radio.channel import Channel
from edgelark.simcore.kernel.radio.transceiver import Transceiver
from edgelark.simcore.kernel.views import steering
from edgelark.simcore.kernel.views.caches import CacheView
from edgelark.simcore.kernel.views.charging import charger_of
from edgelark.simcore.kernel.views.supply import EnergyView
from edgelark.simcore.kernel.views.task import WorkView, number_of, view_of
from edgelark.simcore.kernel.world import World
from edgelark.simcore.state import State


def _count(number: float) -> Any:
    """Return an int, which `range` takes, unless there is no limit."""
    if number == math.inf:
        return number
    return int(number)


def channel_to(station: Node) -> Channel:
    if not isinstance(station.uplink, OnBand):
        raise ImpossibleAction("links have a gain only under ofdma.")
    return station.uplink.band.channel


def gains_now(device: Node, station: Node, subcarriers: Iterable[Any]) -> list[float]:
    channel = channel_to(station)
    indices = vec[i64](checked_indices(cast(OnBand, station.uplink).band, subcarriers))
    fades, mean = vec[float]([0.0] * len(indices)), channel.mean_gain(device, station)
    channel.fill(fades, device, station, indices)
    return [mean * fade for fade in fades]


@final
class Transfer(WorkView):
    """A part that is on a station's radio, or waiting for it."""

    @property
    def device(self) -> str:
        """The name of the device that sends it."""
        return self._state.task.node.name

    @property
    def size_bits(self) -> float:
        """The same as `total`."""
        return self.total

    @property
    def remaining_bits(self) -> float:
        """The same as `remaining`."""
        return self.remaining

    @property
    def power_w(self) -> float:
        """The power that it asks for."""
        link = self._link()
        return link.asked_w(self._state, link.station_for(self._state))

    @property
    def subcarriers(self) -> int:
        """The number of subcarriers that it asks for."""
        link = self._link()
        return link.asked_subcarriers(self._state, link.station_for(self._state))

    @property
    def granted(self) -> tuple[int, ...]:
        """The indices of the subcarriers that it holds."""
        unit = self._state.unit
        return tuple(unit.granted()) if isinstance(unit, medium.TransferState) else ()

    def gains(self, subcarriers: Iterable[int]) -> list[float]:
        """Return its linear power gains on `subcarriers`, some indices, in this fading block."""
        link = self._link()
        return gains_now(link.device(), link.station_for(self._state), subcarriers)

    def _link(self) -> Transceiver:
        resource = self._state.resource
        return resource if isinstance(resource, Transceiver) else self._state.task.node.transmitter


class QueueView(State):
    """The queue of a processor or of an uplink."""

    def __init__(self, resource: Resource) -> None:
        self._resource = resource

    def __repr__(self) -> str:
        resource = self._resource
        name = f"{resource.name} {resource.kind.name}"
        return f"<{name}: running {self.running}, waiting {self.waiting}>"

    @property
    def servers(self) -> Any:
        """Its cores or links: a whole number, or infinity."""
        return _count(self._resource.units)

    @property
    def running(self) -> list[WorkView]:
        """The parts that hold a core or a link."""
        return [view_of(part) for part in self._resource.running.members()]

    @property
    def waiting(self) -> list[WorkView]:
        """The waiting parts, the next to be served first."""
        return [view_of(part) for part in self._resource.waiting_in_order()]

    @property
    def length(self) -> int:
        """The number of parts, running or waiting."""
        return self._resource.running.size + self._resource.waiting_parts

    @property
    def backlog(self) -> float:
        """The cycles or bits that are left, running or waiting."""
        return self._resource.backlog()


class ProcessorView(QueueView):
    """A device's processor, a station's server, or the cloud."""

    def _processor(self) -> Processor:
        return cast(Processor, self._resource)

    @property
    def cores(self) -> Any:
        """A whole number, or infinity."""
        return self.servers

    @property
    def cores_per_part(self) -> int:
        """The cores that a part is spread over by default."""
        return self._processor().chip.cores_per_part

    @property
    def frequency_hz(self) -> float:
        """The clock that a part gets by default."""
        return self._processor().frequency_hz

    @property
    def max_frequency_hz(self) -> float:
        """The highest clock that an agent may choose."""
        return self._processor().chip.max_hz

    @property
    def min_frequency_hz(self) -> float:
        """The lowest clock that an agent may choose."""
        return self._processor().chip.min_hz

    @property
    def capacitance(self) -> float:
        """A busy core at f hertz draws this × f³ watts."""
        return self._processor().chip.capacitance

    @property
    def busy_power_w(self) -> float:
        """What it draws on top of that while any core works."""
        return self._processor().chip.busy_w

    @property
    def memory_bits(self) -> float:
        """Its whole memory; infinity without a limit."""
        return self._processor().chip.memory_bits

    @property
    def free_memory_bits(self) -> float:
        """The memory that no running part holds."""
        memory = self._resource.memory
        return math.inf if memory is None else max(memory.size_bits - memory.used_bits, 0.0)

    @property
    def batch_size(self) -> int:
        """The most parts that a core runs as one batch; 1 without `batch`."""
        return self._batch_rule().size

    @property
    def batch_overhead_s(self) -> float:
        """The time that a batch takes beside its parts' cycles."""
        return self._batch_rule().overhead_s

    @property
    def batch_wait_s(self) -> float:
        """How long a part waits for a batch to fill."""
        return to_s(self._batch_rule().wait_ns)

    def _batch_rule(self) -> BatchRule:
        resource = self._resource
        return resource.rule if isinstance(resource, Batching) else BatchRule(1, 0.0, 0)

    @property
    def price(self) -> float:
        """What another node's part that is placed here now pays for each 10⁹ cycles."""
        return cast(Node, self._resource.node).price

    @property
    def revenue(self) -> float:
        """What it has been paid, by tasks that arrived after the warm-up."""
        return cast(Node, self._resource.node).revenue

    @property
    def inbound_parts(self) -> int:
        """How many parts are placed here and still on their way."""
        return len(self._processor().inbound)

    @property
    def inbound_cycles(self) -> float:
        """The cycles of `inbound_parts`, which `backlog` leaves out."""
        return self._processor().inbound_cycles


@final
class ServerView(ProcessorView):
    """A server that the agent divides."""

    @property
    def name(self) -> str:
        """Its station's name, or "cloud"."""
        return self._resource.name

    @property
    def parts(self) -> list[WorkView]:
        """The parts that run and those that pause, in order of entry."""
        return self.running


def processor_view(processor: Processor | None) -> ProcessorView | None:
    if isinstance(processor, AgentDivided):
        return ServerView(processor)
    return None if processor is None else ProcessorView(processor)


@final
class LinkView(State):
    """A station's radio, for uploads."""

    def __init__(self, station: Node) -> None:
        self._station = station

    @property
    def station(self) -> str:
        """The name of its station."""
        return self._station.name

    @property
    def transfers(self) -> list[Transfer]:
        """The transfers that send and those that wait to, in order of entry."""
        parts = [transfer.carried() for transfer in self._station.uplink.transfers()]
        return [Transfer(part, number_of(part)) for part in parts]

    @property
    def subcarriers(self) -> Any:
        """How many subcarriers it has; None unless the radio is `ofdma`."""
        uplink = self._station.uplink
        return _count(uplink.capacity) if uplink.has_band() else None

    @property
    def rate_bps(self) -> float | None:
        """The rate of a `fixed` or `shared` radio; None under `ofdma`."""
        uplink = self._station.uplink
        return None if uplink.has_band() else uplink.rate_bps

    @property
    def interference(self) -> float:
        """The mean power of other stations' devices on the next free subcarrier, over its noise."""
        return self._station.uplink.interference(self._station)

    @property
    def in_use(self) -> float:
        """The subcarriers that are granted, or the share of a shared rate."""
        return self._station.uplink.used

    @property
    def free(self) -> int:
        """The subcarriers that a new transfer could have at once; none while others wait."""
        uplink = self._station.uplink
        if uplink.waiting.size or not uplink.has_band():
            return 0
        return int(min(uplink.capacity - uplink.used, float(limits.SUBCARRIERS)))

    @property
    def utilisation(self) -> float:
        """The share of the radio that is in use; 0 if there is no limit.

        Between the uplink slots of a busy 5G cell, it is that of the last one with a grant.
        """
        return self._station.uplink.utilisation()


@final
class StationView(EnergyView):
    """A base station."""

    def __init__(self, world: World, station: Node) -> None:
        super().__init__(station)
        self._world = world
        self._station = station

    def __repr__(self) -> str:
        return f"<station {self.name}>"

    @property
    def name(self) -> str:
        """Its name, such as `edge-0`."""
        return self._station.name

    @property
    def group(self) -> str:
        """The name of its group in the scenario."""
        return self._station.member.group

    @property
    def position_m(self) -> tuple[float, float]:
        """Where it is now, as (x, y)."""
        return steering.position_m(self._world, self._station)

    @property
    def height_m(self) -> float:
        """The height of its antenna."""
        return self._world.positions.z_m[self._station.row]

    @property
    def goal_m(self) -> tuple[float, float] | None:
        """Where a `Move` has sent it; None once it is there."""
        return steering.goal_m(self._world, self._station)

    @property
    def max_speed_m_s(self) -> float | None:
        """The highest speed of a `Move`; None unless it is steered."""
        return steering.max_speed_m_s(self._world, self._station)

    @property
    def speed_m_s(self) -> float:
        """How fast it moves now."""
        return self._world.positions.speed_m_s[self._station.row]

    @property
    def up(self) -> bool:
        """False during an outage, and while it is off."""
        return self._station.up

    @property
    def on(self) -> bool:
        """False while it has run out of energy. An outage does not change it."""
        return self._station.is_on()

    @property
    def server(self) -> ProcessorView | None:
        """Its processor; None without one."""
        return processor_view(self._station.processor)

    @property
    def cache(self) -> CacheView | None:
        """Its cache of services; None if its server has every service."""
        cache = self._world.caches.get(self._station.name)
        return None if cache is None else CacheView(cache)

    @property
    def attributes(self) -> Mapping[str, Any]:
        """Its values of the group's free-form `attributes`."""
        return MappingProxyType(self._station.attributes or {})

    @property
    def charging_w(self) -> float:
        """What its charger radiates now; 0 without one, and while it is down."""
        charger = self._station.charger
        return 0.0 if charger is None else charger.power_w

    @property
    def max_charging_w(self) -> float:
        """The most that its charger can radiate; 0 without one."""
        charger = charger_of(self._station)
        return 0.0 if charger is None else charger.max_w

    @property
    def link(self) -> LinkView:
        """Its radio."""
        return LinkView(self._station)
