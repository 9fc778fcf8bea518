"""What each group of agents sees at a tick, and what its actions mean."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from numpy.typing import NDArray

from edgelark.agents.envs import steering
from edgelark.agents.envs.arrival_layout import ArrivalLayout
from edgelark.agents.envs.devices import Observer
from edgelark.agents.envs.environments import box, tick_of
from edgelark.agents.envs.following import PLACEMENT, of_controls
from edgelark.agents.envs.scales import checked_action, checked_choice
from edgelark.agents.envs.slots import Waiting, slot_features, slot_layout, slot_tick
from edgelark.agents.envs.surroundings import Surroundings
from edgelark.agents.envs.tick_layout import TickLayout, controls_of, controls_of_group
from edgelark.agents.options import one_of
from edgelark.simcore.api import InputError
from edgelark.simcore.scenario.nodes import DeviceGroup, StationGroup
from edgelark.simcore.scenario.schema import Scenario


def groups_of(scenario: Scenario) -> dict[str, DeviceGroup | StationGroup]:
    return {**scenario.devices, **scenario.stations}


def possible_controls(group: DeviceGroup | StationGroup) -> set[str]:
    has_tasks = isinstance(group, DeviceGroup) and bool(group.tasks)
    return controls_of_group(group) | set([PLACEMENT] * has_tasks)


def _chosen(name: str, given: str | Collection[str], known: Collection[str]) -> list[str]:
    """Return them in the order of `known`."""
    is_one = isinstance(given, str) or not isinstance(given, Iterable)
    names = {one_of(name, each, known) for each in ([given] if is_one else given)}
    if not names:
        raise InputError(f"{name} is empty. Give some of: {', '.join(known)}.")
    return [each for each in known if each in names]


@dataclass(frozen=True)
class TeamLayout:
    """An agent sees Control-v0's row if it has such a control, and then the task that it places."""

    tick_s: float
    discrete: bool
    controls: dict[str, tuple[str, ...]]  # of each group that acts
    ticks: TickLayout | None
    arrivals: ArrivalLayout | None
    surroundings: Surroundings

    @classmethod
    def of(
        cls,
        scenario: Scenario,
        acting: Collection[str] | None,
        controls: Collection[str] | None,
        actions: str | None,
        order: str,
        tick: str | None,
        relative: bool,
    ) -> TeamLayout:
        groups, possible = groups_of(scenario), controls_of(scenario)
        chosen = list(possible) or [PLACEMENT]
        if controls is not None:
            chosen = _chosen("controls", controls, (*possible, PLACEMENT))
        if len(set(steering.CONTROLS).intersection(chosen)) == 1:
            raise InputError("east and north are one velocity. Give both among the controls.")
        had = {name: possible_controls(group) for name, group in groups.items()}
        has = {name: tuple(c for c in chosen if c in own) for name, own in had.items()}
        names = (
            [n for n in groups if has[n]] if acting is None else _chosen("acting", acting, groups)
        )
        if not (own := {name: has[name] for name in names if groups[name].size}):
            raise InputError(f"No node has any of the controls {', '.join(chosen)}.")
        used = {control for each in own.values() for control in each}
        actions = actions or ("discrete" if used == {PLACEMENT} else "continuous")
        one_of("actions", actions, ("discrete", "grid", "continuous"))
        arrivals = slot_layout(scenario, actions, order, relative) if PLACEMENT in used else None
        tick_s = slot_tick(scenario, tick) if arrivals else tick_of(scenario, tick)
        ticks = TickLayout.of(scenario, False, tick_s, relative=relative) if possible else None
        return cls(tick_s, actions != "continuous", own, ticks, arrivals, Surroundings.of(scenario))

    @cached_property
    def levels(self) -> dict[str, tuple[str, ...]]:
        """Each group's controls, without the placement."""
        return {n: tuple(c for c in own if c != PLACEMENT) for n, own in self.controls.items()}

    @cached_property
    def grids(self) -> dict[str, list[tuple[float, ...]]]:
        """The levels that each group's discrete actions stand for, if it has any."""
        ticks, levels = self.ticks, self.levels.items()
        return {n: replace(ticks, controls=own).grid for n, own in levels if ticks and own}

    def places(self, group: str) -> bool:
        return PLACEMENT in self.controls[group]

    def sees_its_row(self, group: str) -> bool:
        return self.ticks is not None and self.controls[group] != (PLACEMENT,)

    def features(self, group: str) -> list[str]:
        found = slot_features(self.arrivals) if self.arrivals and self.places(group) else []
        if self.ticks and self.sees_its_row(group):
            return [*self.ticks.features, *self.surroundings.features, *found]
        return found

    def action_space(self, group: str) -> Space[Any]:
        targets = len(self.arrivals.actions) if self.arrivals and self.places(group) else 0
        if not self.discrete:
            return box(len(self.levels[group]) + targets)
        sizes = [size for size in (len(self.grids.get(group, ())), targets) if size]
        return spaces.MultiDiscrete(sizes) if sizes[1:] else spaces.Discrete(sizes[0])


class Team:
    """A layout in one run. Observations and actions are by group, with a row for each member."""

    def __init__(self, layout: TeamLayout, observer: Observer) -> None:
        self.layout, self.observer, view = layout, observer, observer.view
        self.nodes: list[Any] = [*view.devices, *observer.controlled]
        self.rows: dict[str, list[int]] = {name: [] for name in layout.controls}
        self.controls: dict[str, tuple[str, ...]] = {}  # by node
        placing = {}
        for row, node in enumerate(self.nodes):
            if (group := node.group) in self.rows:
                self.rows[group].append(row)
                self.controls[node.name] = layout.controls[group]
                if layout.places(group):
                    placing[node.name] = row
        self.waiting = Waiting(layout.arrivals, observer, placing) if layout.arrivals else None
        seeing = [rows[0] for name, rows in self.rows.items() if rows and layout.sees_its_row(name)]
        self._first_seeing = min(seeing, default=None)

    def find_tasks(self, has_ended: bool = False) -> None:
        """Look at the tasks that wait. `observe` and `commands` are about these."""
        if self.waiting:
            self.tasks = self.waiting.observe(has_ended)

    def observe(self) -> dict[str, NDArray[np.float32]]:
        layout, found = self.layout, {}
        own = self._tick_rows()
        for name, rows in self.rows.items():
            parts = [own[rows]] if layout.sees_its_row(name) else []
            found[name] = np.hstack([*parts, self.tasks[rows]] if layout.places(name) else parts)
        return found

    def _tick_rows(self) -> Any:
        ticks, observer, devices = self.layout.ticks, self.observer, len(self.observer.view.devices)
        if ticks is None or self._first_seeing is None:
            return None
        if self._first_seeing < devices:
            rows = ticks.observe(observer).reshape(len(self.nodes), -1)
        else:  # the devices' rows take most of the time, and nobody would see them
            rows = np.zeros((len(self.nodes), len(ticks.features)), np.float32)
            rows[devices:] = ticks.station_rows(observer)
        return np.hstack([rows, self.layout.surroundings.observe(self.nodes, observer)])

    def commands(self, actions: Mapping[str, Any]) -> list[Any]:
        levels: dict[int, dict[str, float]] = {}
        placing: dict[int, Any] = {}
        for name, rows in self.rows.items():
            names = self.layout.levels[name]
            for row, (own, placed) in zip(rows, self._divided(name, actions[name]), strict=True):
                placing[row] = placed
                if names:
                    levels[row] = dict(zip(names, own, strict=True))
        found = self._settings(levels) + self._moves(levels)
        return found + self.waiting.placements(placing) if self.waiting else found

    def _divided(self, group: str, actions: Any) -> list[tuple[Any, Any]]:
        """Return the levels of each member's controls, and the action that places its tasks."""
        layout = self.layout
        if not layout.discrete:
            count = len(layout.levels[group])
            rows = np.reshape(checked_action(actions, actions.size), actions.shape).tolist()
            return [(row[:count], row[count:]) for row in rows]
        grid = layout.grids.get(group)
        return [
            (grid[checked_choice(row[0], len(grid))] if grid else (), row[-1])
            for row in actions.tolist()
        ]

    def _settings(self, levels: dict[int, dict[str, float]]) -> list[Any]:
        ticks = self.layout.ticks
        names = tuple(c for c in ticks.controls if c not in steering.CONTROLS) if ticks else ()
        if not ticks or not any(name in own for own in levels.values() for name in names):
            return []
        values = [levels.get(row, {}).get(n, 0.0) for row in range(len(self.nodes)) for n in names]
        commands = replace(ticks, controls=names).commands(values, self.observer)
        return list(of_controls(commands, self.controls, True))

    def _moves(self, levels: dict[int, dict[str, float]]) -> list[Any]:
        return [
            move
            for row, own in levels.items()
            if steering.CONTROLS[0] in own
            for move in steering.moves(self.nodes[row], own, self.observer.area, self.layout.tick_s)
        ]
