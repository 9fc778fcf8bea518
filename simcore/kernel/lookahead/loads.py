"""Offered load: what each resource is asked for, as a share of what it can serve."""

from __future__ import annotations

import math
from typing import final

from edgelark.simcore.errors import ImpossibleAction
from edgelark.simcore.kernel.core.forecast import Forecast, held_s
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Resource
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.lookahead.estimates import foresee
from edgelark.simcore.kernel.plans.checks import Plans
from edgelark.simcore.kernel.radio.transceiver import Transceiver
from edgelark.simcore.kernel.radio.transmitter import Transmitter


@final
class Loads(Forecast):
    """Adds up the claims of mean tasks in the idle world, times their rates."""

    def __init__(self, plans: Plans) -> None:
        super().__init__()
        self.plans = plans
        self.rate_per_s = 0.0
        self.resources: dict[Resource, float] = {}
        self.radios: dict[tuple[Node, str], float] = {}
        self.on_air = 0.0  # the mean number of transfers
        # Of the device that was offered last:
        self.mean_w = 0.0
        self.peak_w = 0.0

    def offer(self, tasks: list[TaskState], plan: object) -> bool:
        """Add one device's flows, each as its mean task. Return whether it can carry that out."""
        try:
            parts = [self._parts(task, plan) for task in tasks]
        except ImpossibleAction:
            return False
        self.mean_w = self.peak_w = 0.0
        for index, task in enumerate(tasks):
            self.rate_per_s = task.flow.rate_per_s()
            if self.rate_per_s:
                for part in parts[index]:
                    foresee(part, self)
        return True

    def _parts(self, task: TaskState, plan: object) -> list[PartState]:
        source = task.flow.graphs
        if source is not None:
            source.give(task, source.graph.mean)
        return self.plans.check(task, plan).parts(task)

    def use(
        self,
        resource: Resource,
        part: PartState,
        amount: float,
        ready_s: float,
        alone_s: float,
        energy_j: float,
    ) -> None:
        if alone_s == math.inf:  # out of reach: it waits, and asks nothing of the radio
            self.resources[resource] = math.inf
            return
        hold_s = held_s(resource.clock, alone_s)
        busy = self.rate_per_s * hold_s
        if resource.kind.label != "downlink":
            self.resources[resource] = self.resources.get(resource, 0.0) + busy / resource.units
        if resource.kind.of_device and energy_j and alone_s:
            self.mean_w += energy_j / (hold_s or alone_s) * min(busy, resource.units)
            self.peak_w = max(self.peak_w, energy_j / alone_s)
        if isinstance(resource, Transceiver):
            station = resource.station_for(part)
            medium, is_up = resource.medium_at(station), isinstance(resource, Transmitter)
            if isinstance(resource, Transmitter):  # between attempts it leaves the radio to others
                loss = resource.hardware.loss
                busy -= self.rate_per_s * loss.paused_s(loss.mean_attempts)
            self.on_air += min(busy, resource.units) if is_up else 0.0
            if medium.is_divided():
                key = station, "radio" if is_up else "downlink"
                share = busy * medium.taken_by(part) / medium.capacity
                self.radios[key] = self.radios.get(key, 0.0) + share

    def listed(self, above: float, base: Loads | None) -> list[tuple[str, str, float]]:
        """Return the node, the resource and the load of those above a level, on top of `base`."""
        found = []
        for resource, load in self.resources.items():
            load += 0.0 if base is None else base.resources.get(resource, 0.0)
            if load > above:
                found.append((resource.name, resource.kind.label, load))
        for key, load in self.radios.items():
            load += 0.0 if base is None else base.radios.get(key, 0.0)
            if load > above:
                found.append((key[0].name, key[1], load))
        return found
