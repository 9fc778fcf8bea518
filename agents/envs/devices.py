"""What the layouts read of a device, with all that never changes looked up once."""

from __future__ import annotations

import math
from collections.abc import Sequence
from math import inf
from typing import Any, Final, final

from mypy_extensions import mypyc_attr

from edgelark.agents.envs.debts import Debts, budgets_in
from edgelark.agents.envs.scales import LIMIT, NETWORK, Values, around, log10, ratio
from edgelark.agents.envs.steering import is_steered
from edgelark.agents.envs.work_left import WorkLeft
from edgelark.agents.planner.deciding import Decisions
from edgelark.simcore.api import (
    DeviceView,
    LinkView,
    ProcessorView,
    StationView,
    Task,
    View,
    group_spec,
    scenario_of,
)
from edgelark.simcore.scenario.radio import BandRadio
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.workload import OnDemand

_LEAST_POWER: Final = 1e-3  # of the highest


def controlled_stations(scenario: Scenario) -> dict[str, int]:
    """Return the size of each group of stations that has a control of its own."""
    groups = scenario.stations.items()
    return {name: group.size for name, group in groups if is_steered(group) or group.charger}


@final
@mypyc_attr(serializable=True)
class _Group:
    """What the scenario says of all devices of a group. It is slow to read."""

    def __init__(self, view: View, device: DeviceView, noise_w: float) -> None:
        spec = group_spec(view, device)
        self.has_supply = bool(spec.battery or spec.harvester or not spec.has_grid)
        self.on_demand = [flow.name for flow in spec.tasks if isinstance(flow.arrivals, OnDemand)]
        self.any_width = bool(spec.transmitter.max_subcarriers == inf)
        self.is_unbounded = self.any_width and bool(getattr(view.radio, "subcarriers", 0) == inf)
        self.fades = bool(noise_w and view.radio.fading)
        self.no_debts = None if spec.budget else Debts(device, scenario_of(view))


@final
@mypyc_attr(serializable=True)
class Observed:
    """One device. `noise_w`, on a subcarrier, is 0 unless the radio is ofdma or nr."""

    def __init__(self, view: View, device: DeviceView, group: _Group, noise_w: float) -> None:
        self.device = device
        self.cpu = device.cpu
        self.uplink = device.uplink
        self.flows = device.flows
        self.noise_w = noise_w
        self.has_supply = group.has_supply
        self.on_demand = group.on_demand
        self.any_width = group.any_width
        self.is_unbounded = group.is_unbounded
        self.fades = group.fades
        self.has_grid = device.has_grid
        self.max_power_w = device.max_power_w
        self.own_power_w = device.power_w  # the scenario's, since an action may change it
        self.widths = device.subcarrier_range
        self.debts = group.no_debts or Debts(device, scenario_of(view))

    def stored_j(self) -> float:
        stored_j = self.device.battery_j
        return 0.0 if stored_j is None else stored_j

    def snr(self) -> float:
        """Return the mean SNR at the serving station at full power, in units of 20 dB."""
        device = self.device
        if self.noise_w == 0.0 or device.station is None:
            return 0.0
        signal_w = self._usual_gain() * self.max_power_w / device.subcarriers
        return min(log10(signal_w / self.noise_w + 1e-4) / 2, LIMIT)

    def fade(self, granted: Sequence[int]) -> float:
        """Return the gain over its mean in tens of dB, on these subcarriers or the first ones."""
        device = self.device
        if not self.fades or device.station is None:
            return 0.0
        gains = device.gains(granted or range(device.subcarriers))
        total = 0.0
        for gain in gains:
            total += gain
        return min(log10(total / len(gains) / self._usual_gain() + 1e-3), 3.0)

    def _usual_gain(self) -> float:
        return self.device.mean_gain() * self.device.antennas()

    def power_w(self, level: float, subcarriers: int | None, relative: bool) -> float:
        """Return a power that is even in decibels, with the device's highest at 1."""
        least_w, most_w = self.device.power_range_w(subcarriers)
        least_share = max(least_w / most_w, _LEAST_POWER)
        if not relative or self.own_power_w == 0.0:
            return most_w * math.pow(least_share, (1.0 - level) / 2.0)
        own_w = min(max(self.own_power_w, least_w), most_w)
        power_w = around(level, min(least_share * most_w, own_w), own_w, most_w)
        return min(max(power_w, least_w), most_w)

    def add_network(self, values: Values, observer: Observer) -> None:
        """Add the features that `scales.NETWORK` names."""
        device, station = self.device, self.device.station
        level = 0.0 if station is None else observer.links[station].interference
        values.add(1.0 if device.connected else 0.0)
        values.add(ratio(device.speed_m_s / 10.0))
        values.add(min(log10(1.0 + level) / 2.0, LIMIT))

    def network(self, observer: Observer) -> list[float]:
        values = Values(len(NETWORK))
        self.add_network(values, observer)
        return list(values.items)


@final
@mypyc_attr(serializable=True)
class Observer:
    """A run's view, its devices by name, and the radio and server of each station."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.has_budgets = bool(budgets_in(scenario_of(view)))
        self.work_left = WorkLeft(view)
        self.links: dict[str, LinkView] = {each.name: each.link for each in view.stations}
        self.servers: dict[str, ProcessorView | None] = {s.name: s.server for s in view.stations}
        self.servers["cloud"] = view.cloud
        self.noise_w: float = view.radio.noise_w if isinstance(view.radio, BandRadio) else 0.0
        groups = controlled_stations(scenario_of(view))
        self.controlled: list[StationView] = [s for s in view.stations if s.group in groups]
        self.own_charging_w = {each.name: each.charging_w for each in self.controlled}
        # These are found when they are first needed.
        self._devices: dict[str, Observed] = {}
        self._by_row: list[Observed | None] = []
        self._groups: dict[str, _Group] = {}
        self._in_order: list[Observed] = []
        self._processors: dict[str, ProcessorView | None] = {}
        self._planner: Decisions | None = None
        self._area: Any = None

    def __getitem__(self, name: str) -> Observed:
        found = self._devices.get(name)
        if found is None:
            view, device = self.view, self.view.device(name)
            if device.group not in self._groups:
                self._groups[device.group] = _Group(view, device, self.noise_w)
            found = Observed(view, device, self._groups[device.group], self.noise_w)
            self._devices[name] = found
        return found

    def owner(self, task: Task) -> Observed:
        """Return a task's device, sooner than its name would."""
        row = task._state.node.row
        while len(self._by_row) <= row:
            self._by_row.append(None)
        found = self._by_row[row]
        if found is None:
            found = self._by_row[row] = self[task.device]
        return found

    def in_order(self) -> list[Observed]:
        """Return the devices of `view.devices`."""
        if not self._in_order:
            self._in_order = [self[device.name] for device in self.view.devices]
        return self._in_order

    def processor(self, target: str) -> ProcessorView | None:
        """Return the processor of any target but `local`."""
        found = self._processors.get(target)
        if found is None:
            found = self._processors[target] = self.view.server(target)
        return found

    @property
    def planner(self) -> Decisions:
        planner = self._planner
        if planner is None:
            planner = self._planner = Decisions(self.view, True, True)
        return planner

    @property
    def area(self) -> Any:
        """The scenario's `Area`."""
        if self._area is None:
            self._area = scenario_of(self.view).joined().area
        return self._area
