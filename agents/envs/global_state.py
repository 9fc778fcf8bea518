"""What a central critic sees: every device, every server, and the time."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgelark.agents.envs.debts import budgets_in
from edgelark.agents.envs.devices import Observer
from edgelark.agents.envs.scales import LIMIT, has_dynamics, ratio
from edgelark.agents.envs.steering import any_steered
from edgelark.agents.envs.tick_layout import TickLayout
from edgelark.simcore.scenario.schema import Scenario


class GlobalState:
    """Control-v0's row for each device, parts and backlog for each server, and the time gone.

    Where anything is steered, the position of each device and then each station follows.
    `shapes` gives the rows and columns of these parts.
    """

    def __init__(self, scenario: Scenario, tick_s: float) -> None:
        self.layout = TickLayout(
            tick_s, False, (), has_dynamics(scenario), budgets=budgets_in(scenario)
        )
        self.duration_s = scenario.duration
        devices = sum(group.size for group in scenario.devices.values())
        servers = len(scenario.station_names(with_server=True)) + bool(scenario.cloud)
        self.shapes = [(devices, len(self.layout.features)), (servers, 2), (1, 1)]
        self.has_positions = any_steered(scenario)
        if self.has_positions:
            self.shapes += (devices, 2), (sum(each.size for each in scenario.stations.values()), 2)
        self.size = sum(rows * columns for rows, columns in self.shapes)

    def observe(self, observer: Observer) -> NDArray[np.float32]:
        values: list[float] = []
        for server in observer.servers.values():
            if server is not None:
                cycles = server.backlog + server.inbound_cycles
                per_tick = server.frequency_hz * server.servers * self.layout.tick_s or 1e-9
                parts = (server.length + server.inbound_parts) / server.servers
                values += ratio(parts / 4), ratio(cycles / per_tick / 4)
        values.append(observer.view.now_s / self.duration_s)
        found: list[ArrayLike] = [self.layout.observe(observer), values]
        if self.has_positions:
            found.append(_positions(observer))
        return np.concatenate(found, dtype=np.float32)


def _positions(observer: Observer) -> ArrayLike:
    """They are from the middle of the area, in halves of its longer side."""
    view, (corner_m, sides_m) = observer.view, observer.area
    places_m = [each.position_m for each in view.devices] + [s.position_m for s in view.stations]
    offsets_m = np.array(places_m) - (np.array(corner_m) + np.array(sides_m) / 2)
    half_m: float = max(*sides_m, 1.0) / 2
    return np.asarray(offsets_m / half_m).ravel().clip(-LIMIT, LIMIT)
