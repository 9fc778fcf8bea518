"""An environment's frames: the report's map, drawn from the run as it is now."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from edgelark.analysis.drawing.moving_map import Moment, MovingMap, Nodes, Pixels
from edgelark.simcore.api import Task
from edgelark.simcore.record.buildings import building_table
from edgelark.simcore.stepper import Stepper

HEIGHT_PX = 560  # the same in every episode, so that frames can be stacked


class LiveMap:
    """Draws frames on one figure, which is laid out again when a node leaves it."""

    def __init__(self) -> None:
        self._map: MovingMap | None = None
        self._seed: int | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return LiveMap, ()  # a figure's pixels cannot be pickled

    def __call__(self, stepper: Stepper, ended: Sequence[Task]) -> Pixels:
        moment, scenario = moment_of(stepper, ended), stepper.scenario
        if self._map is None or scenario.seed != self._seed:
            self._map, self._seed, self._nodes = None, scenario.seed, _nodes(stepper)
            has_area = "area" in scenario.model_fields_set
            self._reach_m = np.array([(0, 0), scenario.area]) if has_area else np.empty((0, 2))
        grounded_m = moment.places_m[~self._nodes.in_orbit]
        if self._map is None or not self._map.extent.holds(grounded_m):
            self._reach_m = np.vstack([self._reach_m, grounded_m])
            self._map = MovingMap(scenario.name, self._nodes, moment, self._reach_m, HEIGHT_PX)
        return self._map.frame(moment)


def _nodes(stepper: Stepper) -> Nodes:
    view, scenario = stepper.view, stepper.scenario
    groups: list[Any] = [scenario.devices[device.group] for device in view.devices]
    groups += [scenario.stations[station.group] for station in view.stations]
    return Nodes(
        groups=[device.group for device in view.devices],
        stations=[station.name for station in view.stations],
        has_server=[station.server is not None for station in view.stations],
        in_orbit=np.array([getattr(each.mobility, "model", None) == "orbit" for each in groups]),
        buildings=building_table(scenario).to_pandas(),
    )


def moment_of(stepper: Stepper, ended: Sequence[Task]) -> Moment:
    """Return the present, with the misses among the tasks that `ended` in the last step."""
    devices, stations = stepper.view.devices, stepper.view.stations
    nodes: list[Any] = [*devices, *stations]
    number = {node.name: place for place, node in enumerate(nodes)}
    places_m = np.array([node.position_m for node in nodes], float)
    places_m[[number[device.name] for device in devices if not device.present]] = np.nan
    missed = [number[task.device] for task in ended if task.status in ("late", "dropped")]
    return Moment(
        clock=f"{stepper.view.now_s:,.3f} s",
        places_m=places_m,
        serving=[(number[d.name], number[d.station]) for d in devices if d.station and d.connected],
        transfers=[(number[sender], number[receiver]) for sender, receiver in stepper.uploads()],
        queues=[station.server.length if station.server else 0 for station in stations],
        down=~np.array([*(device.on for device in devices), *(each.up for each in stations)]),
        new_misses_m=places_m[missed],
    )
