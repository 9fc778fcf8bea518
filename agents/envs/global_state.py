"""What a central critic sees: every device, every server, and the time."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from edgelark.agents.envs.debts import budgets_in
from edgelark.agents.envs.devices import Observer
from edgelark.agents.envs.scales import has_dynamics, ratio
from edgelark.agents.envs.tick_layout import TickLayout
from edgelark.simcore.scenario.schema import Scenario


class GlobalState:
    """Control-v0's row for each device, parts and backlog for each server, and the time gone."""

    def __init__(self, scenario: Scenario, tick_s: float) -> None:
        self.layout = TickLayout(
            tick_s, False, (), has_dynamics(scenario), budgets=budgets_in(scenario)
        )
        self.duration_s = scenario.duration
        devices = sum(group.size for group in scenario.devices.values())
        servers = len(scenario.station_names(with_server=True)) + bool(scenario.cloud)
        self.size = devices * len(self.layout.features) + 2 * servers + 1

    def observe(self, observer: Observer) -> NDArray[np.float32]:
        values: list[float] = []
        for server in observer.servers.values():
            if server is not None:
                cycles = server.backlog + server.inbound_cycles
                per_tick = server.frequency_hz * server.servers * self.layout.tick_s or 1e-9
                parts = (server.length + server.inbound_parts) / server.servers
                values += ratio(parts / 4), ratio(cycles / per_tick / 4)
        values.append(observer.view.now_s / self.duration_s)
        return np.concatenate([self.layout.observe(observer), values], dtype=np.float32)
