"""What a policy sees of a node at a tick, and what its action means."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from math import log10
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgelark.agents.envs import debts, steering
from edgelark.agents.envs.devices import Observed, Observer, controlled_stations
from edgelark.agents.envs.scales import (
    NETWORK,
    checked_action,
    checked_choice,
    has_dynamics,
    left_out_of,
    ratio,
)
from edgelark.agents.envs.sources import on_demand
from edgelark.simcore.api import (
    Command,
    DeviceView,
    InputError,
    Set,
    StationView,
    Submit,
    granted_subcarriers,
)
from edgelark.simcore.scenario.radio import BandRadio
from edgelark.simcore.scenario.schema import Scenario

FEATURES = (
    *("on", "charge", "stored", "harvest", "snr", "fade", "radio_in_use"),
    *("age", "oldest_task", "cpu_parts", "uplink_parts", "uplink_backlog"),
)
_LEVELS = {"power": (-1.0, -0.9, -0.5, 0.0, 0.5, 1.0), "battery_share": (-1.0, 0.0, 1.0)}
_LEVELS |= dict.fromkeys((*steering.CONTROLS, "charging"), (-1.0, 0.0, 1.0))


def controls_of(scenario: Scenario, left_out: tuple[str, ...] | None = None) -> tuple[str, ...]:
    """To pause is to choose a power of 0, so `send` too is the choice `power`."""
    groups = scenario.devices.values()
    sets_power = scenario.allows("power") if left_out is None else "power" not in left_out
    sends = sets_power and bool(scenario.radios()) and any(g.transmitter.power for g in groups)
    possible = {
        "power" if isinstance(scenario.radio, BandRadio) else "send": sends,
        "sample": bool(on_demand(scenario)),
        "battery_share": any(group.battery and group.has_grid for group in groups),
    }
    possible |= dict.fromkeys(steering.CONTROLS, steering.any_steered(scenario))
    possible["charging"] = any(group.charger for group in scenario.stations.values())
    return tuple(name for name in possible if possible[name])


def _held_back(levels: dict[str, float], seen: Observed) -> dict[str, float]:
    """Return the levels that stop a device from adding to a debt that is over its limit."""
    stopped = ["sample"] * seen.debts.any_over() + ["power", "send"] * seen.debts.is_over("power")
    return {name: -1.0 for name in stopped if name in levels}


@dataclass(frozen=True)
class TickLayout:
    """A row for each device, and then for each station with a control. All have one width."""

    tick_s: float
    discrete: bool
    controls: tuple[str, ...]
    dynamic: bool
    stations: bool = False
    left_out: tuple[str, ...] = ()  # by the `choices` of the scenario that it was made for
    budgets: tuple[str, ...] = ()  # whose debts it sees

    @classmethod
    def of(
        cls,
        scenario: Scenario,
        discrete: bool,
        tick_s: float,
        left_out: tuple[str, ...] | None = None,
    ) -> TickLayout:
        left_out = left_out_of(scenario, ("power",)) if left_out is None else left_out
        if not (controls := controls_of(scenario, left_out)):
            power = "no power among the choices" if left_out else "no transmitter power"
            raise InputError(
                f"There is nothing to control: {power}, no on_demand flow, no "
                "battery beside the grid, no charger, and nothing steered."
            )
        return cls(
            tick_s,
            discrete,
            controls,
            has_dynamics(scenario),
            bool(controlled_stations(scenario)),
            left_out,
            debts.budgets_in(scenario),
        )

    def refit(self, scenario: Scenario) -> TickLayout:
        fitted = self.of(scenario, self.discrete, self.tick_s, self.left_out)
        return replace(fitted, dynamic=self.dynamic, budgets=self.budgets)

    def needs(self, scenario: Scenario) -> list[str]:
        """Return the choices that its actions make."""
        return ["power"] if {"power", "send"} & set(self.controls) else []

    def groups(self, scenario: Scenario) -> dict[str, int]:
        """Return the number of rows of each group, in order."""
        sizes = {name: group.size for name, group in scenario.devices.items()}
        return sizes | (controlled_stations(scenario) if self.stations else {})

    @property
    def steers(self) -> bool:
        return steering.CONTROLS[0] in self.controls

    @property
    def features(self) -> list[str]:
        extras = [*["is_station"] * self.stations, *steering.FEATURES * self.steers]
        return [*self._of_a_device, *extras]

    @property
    def _of_a_device(self) -> list[str]:
        return [*FEATURES, *NETWORK * self.dynamic, *debts.features(self.budgets)]

    @cached_property
    def grid(self) -> list[tuple[float, ...]]:
        """The continuous actions that the discrete ones stand for."""
        return list(product(*(_LEVELS.get(name, (-1.0, 1.0)) for name in self.controls)))

    @property
    def actions(self) -> list[str]:
        return [str(list(levels)) for levels in self.grid] if self.discrete else list(self.controls)

    def observe(self, observer: Observer) -> NDArray[np.float32]:
        """Return the features of each row in turn."""
        view = observer.view
        rows = [self._state(observer[device.name], observer) for device in view.devices]
        stations = observer.controlled if self.stations else []
        rows += (self._station_state(station) for station in stations)
        if self.steers:
            nodes: list[DeviceView | StationView] = [*view.devices, *stations]
            for row, node in zip(rows, nodes, strict=True):
                row += steering.features(node, view, observer.area, self.tick_s)
        return np.array(rows, np.float32).ravel()

    def _station_state(self, station: StationView) -> list[float]:
        """It has those of a device's features that mean something for it, and 0 for the rest."""
        link, server, most_w = station.link, station.server, station.max_charging_w
        known = {
            "on": station.up,
            "charge": 2 * station.charging_w / most_w - 1 if most_w else 0.0,
            "radio_in_use": link.utilisation,
            "cpu_parts": ratio(server.length) if server else 0.0,
            "uplink_parts": ratio(len(link.transfers)),
        }
        return [*(known.get(name, 0.0) for name in self._of_a_device), 1.0]

    def _state(self, seen: Observed, observer: Observer) -> list[float]:
        view, device, tick_s = observer.view, seen.device, self.tick_s
        uplink, station, full_w = device.uplink, device.station, device.max_power_w or 1.0
        first = next(iter(uplink.running), None)
        fade = backlog = in_use = 0.0
        if station:
            in_use = observer.links[station].utilisation
            if seen.fades:
                fade = seen.fade(granted_subcarriers(first) if first else ())
            if first:
                rate_bps = device.rate_bps(None, device.max_power_w)
                backlog = ratio(uplink.backlog / (rate_bps * tick_s or 1e-9))
        age_s = max(map(device.age_s, device.flows), default=0.0)
        return [
            device.on,
            2 * device.charge - 1,
            ratio((device.battery_j or 0.0) / (full_w * tick_s)) if seen.has_supply else 2.0,
            ratio(4 * device.harvest_w / full_w),
            seen.snr(),
            fade,
            in_use,
            min(log10(1 + age_s / tick_s), 4),
            min(log10(1 + (view.now_s - first.task.arrival_s) / tick_s), 4) if first else 0,
            ratio(seen.cpu.length) if seen.cpu else 0.0,
            ratio(uplink.length),
            backlog,
            *(seen.network(observer) if self.dynamic else ()),
            *(seen.debts.observe(self.budgets) if self.budgets else ()),
            *[0.0] * self.stations,
        ]

    def commands(self, actions: Any, observer: Observer) -> list[Command]:
        """Return the commands of an action for each row."""
        view = observer.view
        devices, stations = view.devices, observer.controlled if self.stations else []
        width, rows = len(self.controls), list[Sequence[float]]()
        if self.discrete:
            rows += (self.grid[checked_choice(a, len(self.grid))] for a in np.ravel(actions))
        else:
            values = checked_action(actions, width * (len(devices) + len(stations)))
            rows += (values[start : start + width] for start in range(0, len(values), width))
        busy = {(t.device, t.flow) for t in view.tasks} if "sample" in self.controls else set()
        found: list[Command] = []
        nodes: list[DeviceView | StationView] = [*devices, *stations]
        for row, node in zip(rows, nodes, strict=True):
            name, levels = node.name, dict(zip(self.controls, row, strict=True))
            if self.steers:
                found += steering.moves(node, levels, observer.area, self.tick_s)
            if isinstance(node, StationView):
                if most_w := node.max_charging_w:
                    found.append(Set(name, charging_w=most_w * (levels["charging"] + 1) / 2))
                continue
            seen = observer[name]
            if observer.has_budgets:
                levels |= _held_back(levels, seen)
            found += self._settings(levels, seen)
            # A sample that has to wait is stale when it is sent, and delays every later one.
            if levels.get("sample", 0) > 0 and node.on:
                found += (Submit(name, flow) for flow in seen.on_demand if (name, flow) not in busy)
        return found

    def _settings(self, levels: dict[str, float], seen: Observed) -> Iterator[Command]:
        """Leave out the controls that this device lacks."""
        device = seen.device
        power_w = share = None
        if device.max_power_w and "power" in levels:
            level = levels["power"]
            power_w = seen.power_w(level, device.subcarriers) if level > -1 else 0.0
        elif device.max_power_w and "send" in levels:
            power_w = device.max_power_w if levels["send"] > 0 else 0.0
        if device.has_grid and device.capacity_j:
            share = (levels["battery_share"] + 1) / 2
        if share is not None or power_w not in (None, device.power_w):
            yield Set(device.name, power_w=power_w, battery_share=share)
