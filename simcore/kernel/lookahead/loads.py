"""Offered load: what each resource is asked for, as a share of what it can serve."""

from __future__ import annotations

import math
from typing import final

from mypy_extensions import i64

from edgelark.simcore.errors import ImpossibleAction
from edgelark.simcore.kernel.compute.processor import SERVER, Processor
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Resource
from edgelark.simcore.kernel.core.stage import Stages, StageState
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.events.duration import held_s
from edgelark.simcore.kernel.plans.checks import Plans
from edgelark.simcore.kernel.radio.medium import Medium
from edgelark.simcore.kernel.radio.transceiver import Transceiver
from edgelark.simcore.kernel.radio.transmitter import Transmitter
from edgelark.simcore.state import State


@final
class Share(State):
    """What one flow asks of a radio, at the rate that it would have alone."""

    def __init__(self, medium: Medium, stage: StageState, load: float) -> None:
        self.medium = medium
        self.device = stage.device()
        self.power_w = stage.power_w
        self.width = stage.width
        self.load = load


def _saved_by_choosing(station: Node, shares: list[Share]) -> float:
    """Return by how much a load falls when all devices compete, and each gets its good fades."""
    by_device: dict[Node, float] = {}
    for share in shares:
        by_device[share.device] = by_device.get(share.device, 0.0) + share.load
    total, squares = sum(by_device.values()), sum([load * load for load in by_device.values()])
    if not 0.0 < squares < math.inf:
        return 0.0
    devices, saved = total * total / squares, 0.0  # one that seldom sends seldom competes
    for share in shares:
        gain = share.medium.gain_among(devices, share.device, station, share.power_w, share.width)
        saved += share.load * (1.0 - 1.0 / gain)
    return saved


@final
class Loads(State):
    """Adds up the stages of mean tasks in the idle world, times their rates."""

    def __init__(self, plans: Plans, fetched_bits: dict[str, float]) -> None:
        """`fetched_bits` has, by station, what its cache fetches for a request on average."""
        self.fetched_bits = fetched_bits
        self.stages = Stages()
        self.plans = plans
        self.resources: dict[Resource, float] = {}
        self.radios: dict[tuple[Node, str], float] = {}
        self.shares: dict[tuple[Node, str], list[Share]] = {}  # on radios that choose good fades
        self.server_w: dict[Resource, float] = {}  # the mean power of each server's work
        self.on_air = 0.0  # the mean number of transfers
        # Of the device that was offered last:
        self.mean_w = 0.0
        self.peak_w = 0.0
        self.fetched: set[tuple[TaskState, Node]] = set()

    def offer(self, tasks: list[TaskState], plan: object) -> bool:
        """Add one device's flows, each as its mean task. Return whether it can carry that out."""
        try:
            parts = [self._parts(task, plan) for task in tasks]
        except ImpossibleAction:
            return False
        self.mean_w = self.peak_w = 0.0
        self.fetched.clear()
        for index, task in enumerate(tasks):
            rate_per_s = task.flow.rate_per_s()
            for part in parts[index] if rate_per_s > 0.0 else []:
                self._add_part(part, rate_per_s)
        return True

    def _parts(self, task: TaskState, plan: object) -> list[PartState]:
        source = task.flow.graphs
        if source is not None:
            source.give(task, source.graph.mean)
        return self.plans.check(task, plan).parts(task)

    def _add_part(self, part: PartState, rate_per_s: float) -> None:
        stages, fetched_bps = self.stages, 0.0
        stages.size = 0
        stages.add_part(part)
        last_of_fetch: i64 = -1
        for index in range(stages.size):
            stage = stages.kept[index]
            if stage.fetch_stages:
                last_of_fetch = index + stage.fetch_stages
                # The parts of one task at one server share a fetch.
                shared = (part.task, part.host())
                if shared not in self.fetched:
                    fetched_bps = rate_per_s * self.fetched_bits[part.host().name]
                self.fetched.add(shared)
            elif stage.resource is not None:
                is_fetch = index <= last_of_fetch
                self._add(
                    stage.resource, stage, fetched_bps / stage.amount if is_fetch else rate_per_s
                )

    def _add(self, resource: Resource, stage: StageState, rate_per_s: float) -> None:
        if stage.length_s == math.inf:  # out of reach: it waits, and asks nothing of the radio
            self.resources[resource] = math.inf
            return
        hold_s = held_s(resource.clock, stage.length_s)
        taken, energy_j, units = 1.0, stage.energy_j, resource.at_once(stage)
        if isinstance(resource, Processor):
            taken, energy_j = resource.taken_by(stage), resource.loaded_energy_j(stage)
        busy = rate_per_s * hold_s * taken
        if resource.kind.label != "downlink":
            held = rate_per_s * stage.amount / stage.steady_bps if stage.steady_bps else busy
            self.resources[resource] = self.resources.get(resource, 0.0) + held / units
        if resource.kind is SERVER:
            work_w = rate_per_s * energy_j * taken
            self.server_w[resource] = self.server_w.get(resource, 0.0) + work_w
        if resource.node is stage.part.task.node and stage.energy_j and stage.length_s:
            self.mean_w += energy_j / (hold_s or stage.length_s) * min(busy, units)
            self.peak_w = max(self.peak_w, stage.energy_j / stage.length_s)
        if isinstance(resource, Transceiver):
            station = resource.describe(stage)
            medium, is_up = resource.medium_at(station), isinstance(resource, Transmitter)
            if stage.retries_s > 0.0:  # between attempts it leaves the radio to others
                retries = stage.retries_s / stage.retry_s
                busy -= rate_per_s * retries * resource.hardware_for(station).loss.mean_backoff_s
            self.on_air += min(busy, resource.units) if is_up else 0.0
            if medium.is_divided():
                key = station, "radio" if is_up else "downlink"
                share = busy * medium.taken_by(stage) / medium.capacity
                self.radios[key] = self.radios.get(key, 0.0) + share
                if medium.is_slotted:
                    self.shares.setdefault(key, []).append(Share(medium, stage, share))

    def listed(self, above: float, base: Loads | None) -> list[tuple[str, str, float]]:
        """Return the node, the resource and the load of those above a level, on top of `base`."""
        found = []
        for resource, load in self.resources.items():
            load += 0.0 if base is None else base.resources.get(resource, 0.0)
            if load > above:
                found.append((resource.name, resource.kind.label, load))
        for key, load in self.radios.items():
            load += 0.0 if base is None else base.radios.get(key, 0.0)
            if load > above and key in self.shares:
                earlier = [] if base is None else base.shares.get(key, [])
                load -= _saved_by_choosing(key[0], self.shares[key] + earlier)
            if load > above:
                found.append((key[0].name, key[1], load))
        return found
