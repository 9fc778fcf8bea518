"""What the layouts read of a device, with all that never changes looked up once."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from math import inf, log10

from edgelark.agents.envs.debts import Debts, budgets_in
from edgelark.agents.envs.scales import LIMIT, ratio
from edgelark.agents.envs.steering import is_steered
from edgelark.agents.envs.work_left import WorkLeft
from edgelark.agents.planner.deciding import Decisions
from edgelark.simcore.api import LinkView, ProcessorView, StationView, View, group_spec, scenario_of
from edgelark.simcore.scenario.placement import Area
from edgelark.simcore.scenario.radio import BandRadio
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.workload import OnDemand

_LEAST_POWER = 1e-3  # of the highest


def controlled_stations(scenario: Scenario) -> dict[str, int]:
    """Return the size of each group of stations that has a control of its own."""
    groups = scenario.stations.items()
    return {name: group.size for name, group in groups if is_steered(group) or group.charger}


class Observed:
    """One device. `noise_w`, on a subcarrier, is 0 unless the radio is ofdma or nr."""

    def __init__(self, view: View, name: str, noise_w: float) -> None:
        self.device = device = view.device(name)
        self.cpu, self.noise_w = device.cpu, noise_w
        spec = group_spec(view, device)
        self.has_supply = bool(spec.battery or spec.harvester or not spec.has_grid)
        self.on_demand = [flow.name for flow in spec.tasks if isinstance(flow.arrivals, OnDemand)]
        self.any_width = spec.transmitter.max_subcarriers == inf
        self.is_unbounded = self.any_width and getattr(view.radio, "subcarriers", 0) == inf
        self.fades = bool(noise_w and view.radio.fading)
        self.has_grid, self.max_power_w = device.has_grid, device.max_power_w
        self.widths = device.subcarrier_range
        self.debts = Debts(device, scenario_of(view))

    def snr(self) -> float:
        """Return the mean SNR at the serving station at full power, in units of 20 dB."""
        device = self.device
        if not self.noise_w or device.station is None:
            return 0.0
        signal_w = self._usual_gain() * self.max_power_w / device.subcarriers
        return min(log10(signal_w / self.noise_w + 1e-4) / 2, LIMIT)

    def fade(self, granted: Sequence[int]) -> float:
        """Return the gain over its mean in tens of dB, on these subcarriers or the first ones."""
        device = self.device
        if not self.fades or device.station is None:
            return 0.0
        gains = device.gains(granted or range(device.subcarriers))
        return min(log10(sum(gains) / len(gains) / self._usual_gain() + 1e-3), 3)

    def _usual_gain(self) -> float:
        return self.device.mean_gain() * self.device.antennas()

    def power_w(self, level: float, subcarriers: int | None) -> float:
        """Return a power that is even in decibels, with the device's highest at 1."""
        least_w, most_w = self.device.power_range_w(subcarriers)
        power_w: float = most_w * max(least_w / most_w, _LEAST_POWER) ** ((1 - level) / 2)
        return power_w

    def network(self, observer: Observer) -> tuple[float, float, float]:
        """Return the features that `scales.NETWORK` names."""
        device = self.device
        level = observer.links[station].interference if (station := device.station) else 0.0
        return device.connected, ratio(device.speed_m_s / 10), min(log10(1 + level) / 2, LIMIT)


class Processors(dict[str, ProcessorView | None]):
    """The processor of each target but `local`, found when it is first needed."""

    def __init__(self, view: View) -> None:
        self.view = view

    def __missing__(self, target: str) -> ProcessorView | None:
        found = self[target] = self.view.server(target)
        return found


class Observer(dict[str, Observed]):
    """A run's view, its devices by name, and the radio and server of each station."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.has_budgets = bool(budgets_in(scenario_of(view)))
        self.work_left = WorkLeft(view)
        self.links: dict[str, LinkView] = {each.name: each.link for each in view.stations}
        self.servers: dict[str, ProcessorView | None] = {s.name: s.server for s in view.stations}
        self.servers["cloud"] = view.cloud
        self.processors = Processors(view)
        self.noise_w = view.radio.noise_w if isinstance(view.radio, BandRadio) else 0.0

    @cached_property
    def planner(self) -> Decisions:
        return Decisions(self.view, True, True)

    @cached_property
    def area(self) -> Area:
        return scenario_of(self.view).joined().area

    @cached_property
    def controlled(self) -> list[StationView]:
        groups = controlled_stations(scenario_of(self.view))
        return [station for station in self.view.stations if station.group in groups]

    def __missing__(self, name: str) -> Observed:
        found = self[name] = Observed(self.view, name, self.noise_w)
        return found
