"""A read-only window on a device."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Any, final

from edgelark.simcore import limits
from edgelark.simcore.errors import ImpossibleAction, nearest
from edgelark.simcore.kernel.core.budget import Budget
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.plans.bounds import subcarrier_range, whole, within
from edgelark.simcore.kernel.radio.channel import antennas_of
from edgelark.simcore.kernel.views import homes, steering
from edgelark.simcore.kernel.views.resources import (
    ProcessorView,
    QueueView,
    channel_to,
    gains_now,
    processor_view,
)
from edgelark.simcore.kernel.views.supply import EnergyView
from edgelark.simcore.kernel.workload.flow import Flow
from edgelark.simcore.kernel.world import World
from edgelark.simcore.vocabulary import BUDGETS


def unknown(what: str, name: object, known: Iterable[str]) -> ImpossibleAction:
    return ImpossibleAction(f"there is no {what} {name!r}. {nearest(str(name), known)}")


def find_station(world: World, name: object) -> Node:
    station = world.stations.get(name) if isinstance(name, str) else None
    if station is None and isinstance(name, str) and name == "serving":
        station = world.serving.station_to_show()
    if station is None:
        raise unknown("station", name, world.stations)
    return station


def find_owner(world: World, name: object) -> Node:
    device = world.owners.get(name) if isinstance(name, str) else None
    if device is None:
        raise unknown("device", name, world.owners)
    return device


def find_flow(device: Node, name: object) -> Flow:
    for flow in device.flows:
        if isinstance(name, str) and flow.kind.name == name:
            return flow
    raise unknown("flow", name, [flow.kind.name for flow in device.flows])


def find_stateful_flow(device: Node, name: object) -> Flow:
    """Return a flow by its name or, with None, the only one that has a state."""
    if name is not None:
        return find_flow(device, name)
    found = [flow for flow in device.flows if flow.home is not None]
    if not found:
        raise ImpossibleAction(f"no flow of {device.name} has a home. Give one a state.")
    if len(found) > 1:
        raise ImpossibleAction(f"{device.name} has several flows with a state. Name one.")
    return found[0]


def find_budget(device: Node, name: object) -> Budget | None:
    if not isinstance(name, str) or name not in BUDGETS:
        raise unknown("budget", name, BUDGETS)
    return device.power_budget if name == "power" else device.money_budget


@final
class DeviceView(EnergyView):
    """A device, as it is now."""

    def __init__(self, world: World, device: Node) -> None:
        super().__init__(device)
        self._world = world
        self._device = device

    def __repr__(self) -> str:
        return f"<device {self.name}>"

    @property
    def name(self) -> str:
        """Its name, such as `robot-3`."""
        return self._device.name

    @property
    def group(self) -> str:
        """The name of its group in the scenario."""
        return self._device.member.group

    @property
    def position_m(self) -> tuple[float, float]:
        """Where it is now, as (x, y)."""
        return steering.position_m(self._world, self._device)

    @property
    def height_m(self) -> float:
        """The height of its antenna."""
        return self._world.positions.z_m[self._device.row]

    @property
    def goal_m(self) -> tuple[float, float] | None:
        """Where a `Move` has sent it; None once it is there."""
        return steering.goal_m(self._world, self._device)

    @property
    def max_speed_m_s(self) -> float | None:
        """The highest speed of a `Move`; None unless it is steered."""
        return steering.max_speed_m_s(self._world, self._device)

    @property
    def speed_m_s(self) -> float:
        """How fast it moves now."""
        return self._world.positions.speed_m_s[self._device.row]

    @property
    def connected(self) -> bool:
        """Whether its station is up and in range, and no handover is interrupting it."""
        return self._device.is_connected()

    @property
    def attributes(self) -> Mapping[str, Any]:
        """Its values of the group's free-form `attributes`."""
        return MappingProxyType(self._device.attributes or {})

    @property
    def flows(self) -> list[str]:
        """The names of its flows."""
        return [flow.kind.name for flow in self._device.flows]

    def budget(self, name: Any) -> float | None:
        """Return its budget, in watts or in money a second; None without one.

        Args:
            name: "power" or "money".
        """
        budget = find_budget(self._device, name)
        return None if budget is None else budget.allowed_per_s

    def debt(self, name: Any) -> float:
        """Return the virtual queue of a `budget`, in joules or money; 0 without that budget.

        It grows with use, shrinks at the budget's rate, and stops at 0.

        Args:
            name: "power" or "money".
        """
        budget = find_budget(self._device, name)
        return 0.0 if budget is None else budget.debt()

    def age_s(self, flow: Any = None) -> float:
        """Return the age of information of `flow`, a name; by default, of its first flow."""
        return self._flow(flow).age.now_s(self._world.clock.now_ns)

    def age_weight(self, flow: Any = None) -> float:
        """Return what the cost multiplies the age of `flow` by; 0 if it tracks none."""
        found = self._flow(flow)
        return found.age.weight if found.kind.tracks_age else 0.0

    @property
    def age_area_s2(self) -> float:
        """The ages of its flows that track one, times their weights, integrated from time 0."""
        total_s2 = 0.0
        for flow in self._device.flows:
            if flow.kind.tracks_age:
                total_s2 += flow.age.weight * flow.age.area_s2(self._world.clock.now_ns)
        return total_s2

    def bits_left(self, flow: Any = "default") -> float:
        """Return what is still to arrive of the total of `flow`; infinity if it is no chain."""
        return find_flow(self._device, flow).bits_left()

    def can_submit(self, flow: Any = "default") -> bool:
        """Say whether a `Submit` to `flow` would make a task: past its `limit`, it does nothing."""
        return find_flow(self._device, flow).can_submit()

    def state_bits(self, flow: Any = None) -> float | None:
        """Return the size of the state of `flow`; None if it has none.

        Args:
            flow: A flow's name; by default, the only one that has a state.
        """
        found = find_stateful_flow(self._device, flow)
        return None if found.home is None else found.state_bits

    def home(self, flow: Any = None) -> str | None:
        """Return the server that holds the state of `flow`; None without a state or a home."""
        return homes.home_name(find_stateful_flow(self._device, flow))

    def migrating_to(self, flow: Any = None) -> str | None:
        """Return the server to which the state of `flow` is on its way, if it is."""
        move = self._world.homes.moves.get(find_stateful_flow(self._device, flow))
        return None if move is None else move.goal.name

    def migration_s(self, station: Any, flow: Any = None) -> float:
        """Return how long a `Migrate` of `flow` to `station` would take; infinity if it fails."""
        return homes.migration_s(self._world, find_stateful_flow(self._device, flow), station)

    @property
    def serving_server(self) -> str | None:
        """The station or "cloud" that the target `serving` means now; None without a server."""
        host = self._world.serving.host(self._device)
        return None if host.processor is None else host.name

    @property
    def cpu(self) -> ProcessorView | None:
        """Its processor; None without one."""
        return processor_view(self._device.processor)

    @property
    def uplink(self) -> QueueView:
        """The queue of its transmitter."""
        return QueueView(self._device.transmitter)

    @property
    def power_w(self) -> float:
        """The power that a transfer gets by default."""
        return self._device.transmitter.power_w

    @property
    def max_power_w(self) -> float:
        """The highest power that one link may radiate."""
        return self._device.transmitter.hardware.max_w

    def drawn_w(self, power_w: Any = None) -> float:
        """Return what a link draws while it radiates `power_w`; by default, its usual power."""
        watts = self.power_w if power_w is None else within("power_w", power_w, 0.0, math.inf)
        return self._device.transmitter.hardware.drawn_w(watts)

    @property
    def subcarriers(self) -> int:
        """The number of subcarriers that a transfer asks for by default."""
        return self._device.transmitter.subcarriers

    @property
    def subcarrier_range(self) -> tuple[int, int]:
        """The fewest and the most subcarriers that a transfer may have."""
        return subcarrier_range(self._world.band, self._device)

    def power_range_w(self, subcarriers: Any = None) -> tuple[float, float]:
        """Return the least and the greatest power of a transfer.

        Args:
            subcarriers: How many; by default, the device's setting.
        """
        return self._device.transmitter.hardware.power_range_w(self._width(subcarriers))

    @property
    def station(self) -> str | None:
        """The name of the serving station; None without one."""
        station = self._device.station
        return None if station is None else station.name

    @property
    def best_stations(self) -> list[str]:
        """The names of up to four stations, the serving one first."""
        return [station.name for station in self._device.attachment.best]

    @property
    def best_servers(self) -> list[str]:
        """The best stations that have a server and are up: as many as `candidates` says."""
        return [station.name for station in self._device.attachment.offer_servers()]

    @property
    def neighbours(self) -> list[str]:
        """The nearest devices that serve, are on and are in range: as many as `candidates` says."""
        neighbours = self._world.neighbours
        return (
            [] if neighbours is None else [each.name for each in neighbours.nearest(self._device)]
        )

    def mean_gain(self, station: Any = None) -> float:
        """Return the linear power gain from path loss, shadowing and antenna gains, under `ofdma`.

        Args:
            station: A station's name; by default, the serving one.
        """
        found = self._station(station)
        return channel_to(found).mean_gain(self._device, found)

    def antennas(self, station: Any = None) -> int:
        """Return how many antennas a link combines. `gains` average that many times `mean_gain`.

        Args:
            station: A station's name; by default, the serving one.
        """
        return antennas_of(self._device, self._station(station))

    def gains(self, subcarriers: Iterable[int], station: Any = None) -> list[float]:
        """Return linear power gains in the present fading block, under `ofdma`.

        Args:
            subcarriers: Their indices, from 0.
            station: A station's name; by default, the serving one.
        """
        return gains_now(self._device, self._station(station), subcarriers)

    def rate_bps(self, station: Any = None, power_w: Any = None, subcarriers: Any = None) -> float:
        """Return the rate that a new transfer can expect once it sends, averaged over fading.

        Args:
            station: A station's name, or with direct links a device's; by default, the serving one.
            power_w: The radiated power; by default, the device's.
            subcarriers: How many; by default, the device's setting.
        """
        device, found = self._device, self._station(station)
        watts = within("power_w", power_w, 0.0, math.inf) if power_w else self.power_w
        if not found.covers(device):
            return 0.0
        hardware = device.transmitter.hardware_for(found)
        width = self._width_to(found, subcarriers)
        radio_bps = found.uplink.outlook(device, found, watts, width)[1]
        return hardware.rate_at_bps(device.now_ns(), radio_bps)

    def radio_wait_s(self, subcarriers: Any = None) -> float:
        """Return how long a new transfer can expect to wait for its station's radio.

        Args:
            subcarriers: How many; by default, the device's setting.
        """
        station, width = self._station(None), self._width(subcarriers)
        return station.uplink.outlook(self._device, station, self.power_w, width)[0]

    def rate_spread(
        self, power_w: Any = None, subcarriers: Any = None, station: Any = None
    ) -> tuple[float, float]:
        """Return the relative deviation of `rate_bps` under fading, and the seconds of a fade.

        Args:
            power_w: The radiated power; by default, the device's.
            subcarriers: How many; by default, the device's setting.
            station: A station's name, or with direct links a device's; by default, the serving one.
        """
        found = self._station(station) if station else self._device.station
        if found is None or not found.uplink.has_band() or self._device.is_wired:
            return 0.0, math.inf
        watts = within("power_w", power_w, 0.0, math.inf) if power_w else self.power_w
        width = self._width_to(found, subcarriers)
        return found.uplink.rate_spread(self._device, found, watts, width)

    @property
    def loss(self) -> float:
        """The chance that an attempt is lost, apart from collisions and a link class's errors."""
        return self._device.transmitter.hardware.loss.probability

    @property
    def on(self) -> bool:
        """Whether it is present, and has not run out of energy."""
        return self._device.is_on()

    @property
    def present(self) -> bool:
        """False while a device that comes and goes is absent."""
        return self._device.present

    def _flow(self, name: Any) -> Flow:
        flows = self._device.flows
        return flows[0] if name is None and flows else find_flow(self._device, name)

    def _width(self, subcarriers: Any) -> int:
        if not subcarriers:
            return self.subcarriers
        return whole("subcarriers", subcarriers, 1, limits.SUBCARRIERS)

    def _width_to(self, receiver: Node, subcarriers: Any) -> int:
        if subcarriers or receiver.is_wired:
            return self._width(subcarriers)
        return self._device.transmitter.hardware_for(receiver).subcarriers

    def _station(self, name: Any) -> Node:
        serving = self._device.station
        if serving is not None and (not name or name == "serving"):
            return serving
        neighbours = self._world.neighbours
        if neighbours is not None and isinstance(name, str) and name in neighbours.devices:
            return neighbours.devices[name]
        return find_station(self._world, name)
