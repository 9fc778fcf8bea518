"""Samples battery levels for the report. It only looks, so the run is the same without it."""

from __future__ import annotations

import math
from itertools import groupby

from edgelark.simcore.kernel.clock import OBSERVER
from edgelark.simcore.kernel.world import World

INSTANTS = 200
DEVICES = 500


class BatterySampler:
    def __init__(self, world: World) -> None:
        self.clock = world.clock
        everyone = world.devices.values()
        charged = [d for d in everyone if d.supply and d.supply.cell.capacity_j]
        stride = max(math.ceil(len(charged) / DEVICES), 1)
        groups = groupby(charged, key=lambda device: device.group)
        picked = [device for _, group in groups for device in list(group)[::stride]]
        self.supplies = [device.supply for device in picked if device.supply]
        self.times_s: list[float] = []
        self.levels_j: list[float] = []
        if self.supplies:
            self.clock.call(0, OBSERVER, self._sample)

    def _sample(self) -> None:
        self.times_s.append(self.clock.now)
        self.levels_j += [supply.level_now_j() for supply in self.supplies]
        if (taken := len(self.times_s)) <= INSTANTS:
            self.clock.call(self.clock.end_ns * taken // INSTANTS, OBSERVER, self._sample)
