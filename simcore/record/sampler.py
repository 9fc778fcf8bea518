"""Samples batteries and positions for the report. It only looks, so it changes no run."""

from __future__ import annotations

import math
from itertools import groupby

from edgelark.simcore.kernel.clock import OBSERVER
from edgelark.simcore.kernel.nodes import Device
from edgelark.simcore.kernel.world import World

INSTANTS = 200
BATTERIES, MOVERS = 500, 100


def _some(devices: list[Device], about: int) -> list[Device]:
    """Return devices from every group, evenly."""
    stride = max(math.ceil(len(devices) / about), 1)
    groups = groupby(devices, key=lambda device: device.group)
    return [device for _, group in groups for device in list(group)[::stride]]


class Sampler:
    def __init__(self, world: World) -> None:
        self.clock = world.clock
        everyone, groups = world.devices.values(), world.scenario.devices
        charged = [d for d in everyone if d.supply and d.supply.cell.capacity_j]
        self.supplies = [device.supply for device in _some(charged, BATTERIES) if device.supply]
        self.movers = _some([d for d in everyone if groups[d.group].mobility], MOVERS)
        self.times_s: list[float] = []
        self.levels_j: list[float] = []
        self.positions_m: list[tuple[float, ...]] = []
        if self.supplies or self.movers:
            self.clock.call(0, OBSERVER, self._sample)

    def _sample(self) -> None:
        self.times_s.append(self.clock.now)
        self.levels_j += [supply.level_now_j() for supply in self.supplies]
        self.positions_m += [device.position_m for device in self.movers]
        if (taken := len(self.times_s)) <= INSTANTS:
            self.clock.call(self.clock.end_ns * taken // INSTANTS, OBSERVER, self._sample)
