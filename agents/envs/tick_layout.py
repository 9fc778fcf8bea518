"""What a policy sees of a node at a tick, and what its action means."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from math import log2
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgelark.agents.envs import debts, steering, tick_rows
from edgelark.agents.envs.devices import Observer, controlled_stations
from edgelark.agents.envs.scales import (
    LIMIT,
    NETWORK,
    checked_action,
    checked_choice,
    has_dynamics,
    left_out_of,
    ratio,
)
from edgelark.agents.envs.sources import on_demand
from edgelark.agents.envs.tick_rows import FEATURES
from edgelark.simcore.api import (
    Command,
    DeviceView,
    InputError,
    Set,
    StationView,
    View,
    scenario_of,
)
from edgelark.simcore.scenario.nodes import DeviceGroup, StationGroup
from edgelark.simcore.scenario.radio import BandRadio
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.workload import OnDemand

_LEVELS = {"power": (-1.0, -0.9, -0.5, 0.0, 0.5, 1.0), "battery_share": (-1.0, 0.0, 1.0)}
_LEVELS |= dict.fromkeys((*steering.CONTROLS, "charging"), (-1.0, 0.0, 1.0))
_LEVELS |= dict.fromkeys(("send", "sample"), (-1.0, 1.0))
# Each begins with 0, so that the first discrete action is the scenario's own settings.
_RELATIVE_LEVELS = {
    "power": (0.0, -1.0, -0.95, -0.75, -0.5, -0.25, 1.0),
    "battery_share": (0.0, -0.5, -1.0),
    "send": (0.0, -1.0),
    "sample": (0.0, 1.0),
    **dict.fromkeys((*steering.CONTROLS, "charging"), (0.0, -1.0, 1.0)),
}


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


def controls_of_group(group: DeviceGroup | StationGroup) -> set[str]:
    """Return the controls that its nodes have, if the scenario has them at all."""
    has: dict[str, Any] = dict.fromkeys(steering.CONTROLS, steering.is_steered(group))
    if isinstance(group, StationGroup):
        has["charging"] = group.charger
    else:
        has |= dict.fromkeys(("power", "send"), group.transmitter.power)
        has["sample"] = any(isinstance(flow.arrivals, OnDemand) for flow in group.tasks)
        has["battery_share"] = group.battery and group.has_grid
    return {name for name in has if has[name]}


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
    relative: bool = False  # whether a level of 0 is the scenario's own setting

    @classmethod
    def of(
        cls,
        scenario: Scenario,
        discrete: bool,
        tick_s: float,
        left_out: tuple[str, ...] | None = None,
        relative: bool = False,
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
            relative,
        )

    @classmethod
    def to_observe(cls, scenario: Scenario, tick_s: float, relative: bool) -> TickLayout:
        """Return a layout with the usual observation, for actions that are the user's own."""
        return cls(
            tick_s,
            False,
            steering.CONTROLS if steering.any_steered(scenario) else (),  # which adds positions
            has_dynamics(scenario),
            bool(controlled_stations(scenario)),
            budgets=debts.budgets_in(scenario),
            relative=relative,
        )

    def refit(self, scenario: Scenario) -> TickLayout:
        fitted = self.of(scenario, self.discrete, self.tick_s, self.left_out, self.relative)
        return replace(fitted, dynamic=self.dynamic, budgets=self.budgets)

    def needs(self, scenario: Scenario) -> list[str]:
        """Return the choices that its actions make."""
        return ["power"] if {"power", "send"} & set(self.controls) else []

    def groups(self, scenario: Scenario) -> dict[str, int]:
        """Return the number of rows of each group, in order."""
        sizes = {name: group.size for name, group in scenario.devices.items()}
        return sizes | (controlled_stations(scenario) if self.stations else {})

    def masks(self, scenario: Scenario) -> list[list[bool]]:
        """Return which of the controls any device has, and which any station."""
        kinds: tuple[Any, ...] = scenario.devices.values(), scenario.stations.values()
        had = [{name for group in kind for name in controls_of_group(group)} for kind in kinds]
        return [[name in each for name in self.controls] for each in had]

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
        levels = _RELATIVE_LEVELS if self.relative else _LEVELS
        return list(product(*(levels[name] for name in self.controls)))

    @property
    def actions(self) -> list[str]:
        return [str(list(levels)) for levels in self.grid] if self.discrete else list(self.controls)

    def observe(self, observer: Observer) -> NDArray[np.float32]:
        """Return the features of each row in turn."""
        view = observer.view
        width = self._width
        rows: NDArray[np.float32]
        rows = tick_rows.observe(observer, self.tick_s, self.dynamic, self.budgets, width)
        if self.steers:
            steered = [steering.features(d, view, observer.area, self.tick_s) for d in view.devices]
            rows = np.hstack([rows, steered], dtype=np.float32)
        if self.stations:
            rows = np.vstack([rows, *self.station_rows(observer)], dtype=np.float32)
        return rows.ravel()

    def station_rows(self, observer: Observer) -> list[list[float]]:
        """Return the features of each station with a control."""
        age = self._mean_age(observer.view)
        rows = [self._station_state(station, age) for station in observer.controlled]
        if self.steers:
            for row, station in zip(rows, observer.controlled, strict=True):
                row += steering.features(station, observer.view, observer.area, self.tick_s)
        return rows

    @cached_property
    def _width(self) -> int:
        """The number of a row's features, without those of steering."""
        return len(self._of_a_device) + self.stations

    def _mean_age(self, view: View) -> float:
        """A station pays for the ages of all devices, so a critic must see them."""
        if not (self.relative and scenario_of(view).objective.age):
            return 0.0
        ages_s = [device.age_s(flow) for device in view.devices for flow in device.flows]
        return min(log2(1 + fmean(ages_s or [0.0]) / self.tick_s), LIMIT)

    def _station_state(self, station: StationView, age: float) -> list[float]:
        """It has those of a device's features that mean something for it, and 0 for the rest."""
        link, server, most_w = station.link, station.server, station.max_charging_w
        known = {
            "on": station.up,
            "age": age,
            "charge": 2 * station.charging_w / most_w - 1 if most_w else 0.0,
            "radio_in_use": link.utilisation,
            "cpu_parts": ratio(server.length) if server else 0.0,
            "uplink_parts": ratio(len(link.transfers)),
        }
        return [*(known.get(name, 0.0) for name in self._of_a_device), 1.0]

    def commands(self, actions: Any, observer: Observer) -> list[Command]:
        """Return the commands of an action for each row."""
        view = observer.view
        devices, stations = view.devices, observer.controlled if self.stations else []
        width, count = len(self.controls), len(devices) + len(stations)
        if self.discrete:
            choices = [checked_choice(each, len(self.grid)) for each in np.ravel(actions).tolist()]
            actions = [level for choice in choices for level in self.grid[choice]]
        values = checked_action(actions, width * count)
        found: list[Command] = []
        nodes: list[DeviceView | StationView] = [*devices, *stations]
        for row in range(0 if self.steers else len(devices), count):
            node, own = nodes[row], values[row * width : (row + 1) * width]
            levels = dict(zip(self.controls, own, strict=True))
            if self.steers:
                found += steering.moves(node, levels, observer.area, self.tick_s)
            if isinstance(node, StationView) and (most_w := node.max_charging_w):
                middle_w = observer.own_charging_w[node.name] if self.relative else most_w / 2
                level_w = np.interp(levels["charging"], (-1, 0, 1), (0.0, middle_w, most_w))
                found.append(Set(node.name, charging_w=float(level_w)))
        return [*tick_rows.commands(observer, list(self.controls), values, self.relative), *found]
