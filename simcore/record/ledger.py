"""Reads the world's meters, so that figures can be counted from the end of the warm-up."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Final, final

import numpy as np
from librt.vecs import extend, vec

from edgelark.simcore.arrays import viewed
from edgelark.simcore.kernel.core.draw import drawn_j
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.energy.battery import Battery
from edgelark.simcore.kernel.events.clock import WORLD, to_ns, to_s
from edgelark.simcore.kernel.events.heap import Event
from edgelark.simcore.kernel.world import World
from edgelark.simcore.state import State

USES: Final = ("compute_j", "transmit_j", "idle_j", "receive_j", "propulsion_j")
FLOWS: Final = ("grid_j", "harvested_j", "spilled_j", "battery_loss_j")
METERS: Final = (
    *USES,
    *FLOWS,
    *("off_s", "present_s", "handovers", "lost_attempts"),
)
STATION_USES: Final = ("compute_j", "transmit_j", "idle_j", "charging_j", "propulsion_j")
STATION_METERS: Final = (*STATION_USES, *FLOWS, "off_s", "down_s")


@final
class Accounts(State):
    """The meters of all devices, or of all stations, since the warm-up."""

    def __init__(self, nodes: list[Node], names: Sequence[str], uses: int) -> None:
        self.nodes = nodes
        self.names = names
        self.uses = uses  # how many of the first names add up to what a node consumed
        self.start: Any = 0.0
        self.initial_j = self.levels_j()
        self.initial_overdraft_j: Any = 0.0

    def settle(self) -> None:
        for node in self.nodes:
            if node.receiver is not None and node.receiver.receiving_w:
                node.receiver.settle_all()
            if node.supply is not None:
                node.supply.settle()

    def restart(self) -> None:
        self.start, self.initial_j = self._totals(), self.levels_j()
        self.initial_overdraft_j = self._overdrafts_j()
        for node in self.nodes:
            for budget in (node.power_budget, node.money_budget):
                if budget is not None:
                    budget.restart()

    def meters(self) -> dict[str, Any]:
        """Return a column for each meter. Call `Ledger.settle` first."""
        meters = self._totals() - self.start
        # What a battery never held was never consumed: take it from the largest use.
        largest = meters[:, : self.uses].argmax(axis=1)
        meters[np.arange(len(meters)), largest] -= self._overdrafts_j() - self.initial_overdraft_j
        return dict(zip(self.names, meters.T, strict=True))

    def capacities_j(self) -> Any:
        """Return each battery's capacity; NaN where there is none."""
        return np.array([b.capacity_j if b else math.nan for b in self._batteries()])

    def levels_j(self) -> Any:
        """Return each battery's level; NaN where there is none."""
        return np.maximum(self._raw_levels_j(), 0.0)

    def _overdrafts_j(self) -> Any:
        """Return how far below zero the rounding of its empty time has taken each battery."""
        return np.fmax(-self._raw_levels_j(), 0.0)

    def _raw_levels_j(self) -> Any:
        return np.array([b.level_j if b else math.nan for b in self._batteries()])

    def _batteries(self) -> list[Battery | None]:
        supplies = [node.supply for node in self.nodes]
        return [s.battery if s and s.battery.capacity_j else None for s in supplies]

    def _totals(self) -> Any:
        values = vec[float]()
        for node in self.nodes:
            values = extend(values, _station_meters(node) if node.is_wired else _meters(node))
        return np.array(viewed(values)).reshape(-1, len(self.names))


@final
class Ledger(Event):
    """As an event, it is the end of the warm-up."""

    def __init__(self, world: World) -> None:
        super().__init__()
        self.world = world
        self.devices = Accounts(world.devices, METERS, len(USES))
        self.stations = Accounts(list(world.stations.values()), STATION_METERS, len(STATION_USES))
        self.early_cloud_j = 0.0
        self.early_counts: dict[str, dict[str, float]] = {}
        if world.scenario.warmup:
            world.clock.schedule(to_ns(world.scenario.warmup), WORLD, self)

    def settle(self) -> None:
        for resource in self.world.resources():
            resource.settle_all()
        self.devices.settle()
        self.stations.settle()
        for station in self.world.stations.values():
            for medium in (station.uplink, station.downlink):
                medium.use(medium.used)

    def happen(self) -> None:
        world = self.world
        self.settle()
        self.devices.restart()
        self.stations.restart()
        self.early_cloud_j = world.cloud.consumed_j()
        self.early_counts = self.counts()
        for resource in world.resources():
            resource.busy_ns = 0.0
        for station in world.stations.values():
            station.uplink.used_ns = station.downlink.used_ns = 0.0
        for flow in world.flows:
            flow.age.restart(world.clock.now_ns)

    def counts(self) -> dict[str, dict[str, float]]:
        """Return what media and processors have counted since the warm-up, by their use."""
        world = self.world
        stations = world.stations.values()
        own = [("uplink", station.uplink.counts()) for station in stations]
        own += [("downlink", station.downlink.counts()) for station in stations]
        own += [("server", server.counts()) for server in world.servers()]
        for device in world.devices:
            if counts := device.uplink.counts():
                own.append(("direct", counts))
            if device.processor is not None and (counts := device.processor.counts()):
                own.append(("cpu", counts))
        totals = {
            use: {name: -count for name, count in early.items()}
            for use, early in self.early_counts.items()
        }
        for use, counts in own:
            for name, count in counts.items():
                of_use = totals.setdefault(use, {})
                of_use[name] = of_use.get(name, 0.0) + count
        return totals

    def cloud_j(self) -> float:
        """Return what the cloud has drawn since the warm-up."""
        return self.world.cloud.consumed_j() - self.early_cloud_j

    def station_total_j(self) -> float:
        """Return what the stations and the cloud have drawn since time 0."""
        total_j = self.world.cloud.consumed_j()
        for station in self.stations.nodes:
            total_j += station.consumed_j()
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


def _meters(device: Node) -> list[float]:
    return [
        device.compute_j(),
        device.transmitter.consumed_j(),
        device.idle_j(),
        device.receive_j(),
        drawn_j(device.propulsion),
        *_flows_j(device),
        to_s(device.off_ns()),
        to_s(device.present_ns()),
        float(device.attachment.handovers),
        float(device.transmitter.lost_attempts)
        + (0.0 if device.receiver is None else float(device.receiver.lost_attempts)),
    ]


def _station_meters(station: Node) -> list[float]:
    return [
        station.compute_j(),
        drawn_j(station.sending),
        station.idle_j(),
        drawn_j(station.charger),
        drawn_j(station.propulsion),
        *_flows_j(station),
        to_s(station.off_ns()),
        to_s(station.down_ns(station.now_ns())),
    ]


def _flows_j(node: Node) -> list[float]:
    supply = node.supply
    if supply is None:
        return [node.consumed_j(), 0.0, 0.0, 0.0]
    return [supply.grid_j, supply.harvested_j(), supply.battery.spilled_j, supply.battery.loss_j]
