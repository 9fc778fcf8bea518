"""Reads the world's meters, so that figures can be counted from the end of the warm-up."""

from __future__ import annotations

import math
from typing import Any, Final, final

import numpy as np
from librt.vecs import extend, vec

from edgelark.simcore.arrays import viewed
from edgelark.simcore.kernel.core.draw import drawn_j
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.events.clock import WORLD, to_ns, to_s
from edgelark.simcore.kernel.events.heap import Event
from edgelark.simcore.kernel.world import World

USES: Final = ("compute_j", "transmit_j", "idle_j", "receive_j", "propulsion_j")
FLOWS: Final = ("grid_j", "harvested_j", "spilled_j", "battery_loss_j")
METERS: Final = (
    *USES,
    *FLOWS,
    *("off_s", "present_s", "handovers", "lost_attempts"),
)


@final
class Ledger(Event):
    """As an event, it is the end of the warm-up."""

    def __init__(self, world: World) -> None:
        super().__init__()
        self.world = world
        self.start: Any = 0.0
        self.initial_j = self.levels_j()
        self.initial_overdraft_j: Any = 0.0
        self.early_down_s: dict[str, float] = {}
        self.early_draws_j: Any = 0.0
        self.early_server_j = 0.0
        if world.scenario.warmup:
            world.clock.schedule(to_ns(world.scenario.warmup), WORLD, self)

    def settle(self) -> None:
        for resource in self.world.resources():
            resource.settle_all()
        for device in self.world.devices:
            if device.receiver is not None and device.receiver.receiving_w:
                device.receiver.settle_all()
            if device.supply is not None:
                device.supply.settle()
        for station in self.world.stations.values():
            station.uplink.use(station.uplink.used)

    def happen(self) -> None:
        world = self.world
        self.settle()
        self.start, self.initial_j = self._totals(), self.levels_j()
        self.initial_overdraft_j = self._overdrafts_j()
        self.early_down_s = self.down_s()
        self.early_draws_j = self.station_draws_j()
        for resource in world.resources():
            resource.busy_ns = 0.0
        for server in world.servers():
            self.early_server_j += server.used_j
            server.used_j = 0.0
        for station in world.stations.values():
            station.uplink.used_ns = 0.0
        for flow in world.flows:
            flow.age.restart(world.clock.now_ns)

    def meters(self) -> Any:
        """Return METERS for each device, since the warm-up. Call `settle` first."""
        meters = self._totals() - self.start
        # What a battery never held was never consumed: take it from the largest use.
        largest = meters[:, : len(USES)].argmax(axis=1)
        meters[np.arange(len(meters)), largest] -= self._overdrafts_j() - self.initial_overdraft_j
        return meters

    def station_draws_j(self) -> Any:
        """Return each station's charging and propulsion energy, since the warm-up."""
        rows = [[drawn_j(s.charger), drawn_j(s.propulsion)] for s in self.world.stations.values()]
        return np.array(rows).reshape(-1, 2) - self.early_draws_j

    def station_total_j(self) -> float:
        """Return what servers, chargers and stations' propulsion have drawn since time 0."""
        world, total_j = self.world, self.early_server_j
        now_ns = world.clock.now_ns
        for station in [*world.stations.values(), world.cloud]:
            total_j += drawn_j(station.charger) + drawn_j(station.propulsion)
            if (server := station.processor) is not None:
                up_s = to_s(now_ns - station.down_ns(now_ns))
                total_j += server.consumed_j() + server.chip.idle_w * up_s
        return total_j

    def running_totals(self) -> list[float]:
        """Return the ended tasks, their misses and their latency since the warm-up, and the
        devices' energy and weighted age since time 0. It only looks, so it changes no run.
        """
        world, ended, misses, latency_s, energy_j, age_s2 = self.world, 0.0, 0.0, 0.0, 0.0, 0.0
        for tally in world.tallies:
            for count in tally.counts:
                ended += float(count)
            misses += tally.misses
            latency_s += tally.charged_s
        for device in world.devices:
            energy_j += device.consumed_j()
        for flow in world.flows:
            if flow.kind.tracks_age:
                age_s2 += flow.age.weight * flow.age.area_s2(world.clock.now_ns)
        return [ended, misses, latency_s, energy_j, age_s2]

    def down_s(self) -> dict[str, float]:
        """Return how long each station has been down, since the warm-up."""
        now_ns, stations = self.world.clock.now_ns, self.world.stations.items()
        return {n: to_s(s.down_ns(now_ns)) - self.early_down_s.get(n, 0.0) for n, s in stations}

    def levels_j(self) -> Any:
        """Return each battery's level; NaN where there is none."""
        return np.maximum(self._raw_levels_j(), 0.0)

    def _overdrafts_j(self) -> Any:
        """Return how far below zero the rounding of its empty time has taken each battery."""
        return np.fmax(-self._raw_levels_j(), 0.0)

    def _raw_levels_j(self) -> Any:
        supplies = [device.supply for device in self.world.devices]
        return np.array(
            [s.battery.level_j if s and s.battery.capacity_j else math.nan for s in supplies]
        )

    def _totals(self) -> Any:
        values = vec[float]()
        for device in self.world.devices:
            values = extend(values, _meters(device))
        return np.array(viewed(values)).reshape(-1, len(METERS))


def _meters(device: Node) -> list[float]:
    supply = device.supply
    return [
        device.compute_j(),
        device.transmitter.consumed_j(),
        device.idle_j(),
        device.receive_j(),
        drawn_j(device.propulsion),
        device.consumed_j() if supply is None else supply.grid_j,
        0.0 if supply is None else supply.harvested_j(),
        0.0 if supply is None else supply.battery.spilled_j,
        0.0 if supply is None else supply.battery.loss_j,
        to_s(device.off_ns()),
        to_s(device.present_ns()),
        float(device.attachment.handovers),
        float(device.transmitter.lost_attempts),
    ]
