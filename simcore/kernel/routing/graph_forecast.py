"""Foresees a graph: its subtasks and transfers as legs, played first come, first served."""

from __future__ import annotations

from heapq import heappop, heappush, heapreplace
from typing import final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.forecast import Forecast, slotted_ready_s, step_end_s
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Resource
from edgelark.simcore.kernel.events.clock import Clock
from edgelark.simcore.kernel.radio.ofdma import Ofdma
from edgelark.simcore.kernel.radio.transceiver import Transceiver
from edgelark.simcore.state import State


@final
class Need(State):
    """A time at a resource that serves `lanes` at once, or with None, a time that holds nothing."""

    def __init__(
        self, resource: Resource | None, lanes: float, ready_s: float, alone_s: float
    ) -> None:
        self.resource = resource
        self.lanes = lanes
        self.ready_s = ready_s
        self.alone_s = alone_s
        self.is_fetch = False  # of the task's service, by the server that is its resource
        self.is_kept = False


@final
class Leg(State):
    def __init__(self, part: PartState) -> None:
        self.part = part
        self.needs: list[Need] = []
        self.at: i64 = 0
        self.awaited: i64 = 0
        self.next: list[Leg] = []


def legs_of(parts: list[PartState]) -> list[Leg]:
    legs = {part: Leg(part) for part in parts}
    for part, leg in legs.items():
        for later in [*(part.followers or []), *(part.next_in_turn or [])]:
            if later in legs:
                leg.next.append(legs[later])
                legs[later].awaited += 1
    return [leg for leg in legs.values() if not leg.part.is_transfer] + [
        leg for leg in legs.values() if leg.part.is_transfer
    ]


@final
class GraphForecast(Forecast):
    """What a resource would share among the legs, it is taken to give them in turn."""

    def __init__(self) -> None:
        super().__init__()
        self.needs: list[Need] = []
        self.fetched_s: dict[Resource, float] = {}

    def use(
        self,
        resource: Resource,
        part: PartState,
        amount: float,
        ready_s: float,
        alone_s: float,
        energy_j: float,
    ) -> None:
        lanes = resource.units
        if isinstance(resource, Transceiver):
            medium = resource.medium_at(resource.station_for(part))
            if medium.is_divided() and not isinstance(medium, Ofdma):
                lanes = 1.0
        if resource.slots is not None:
            ready_s = slotted_ready_s(resource, ready_s)
        self.needs.append(Need(resource, lanes, ready_s, alone_s))
        if resource.kind.of_device:
            self.energy_j += energy_j

    def fetch(self, part: PartState, ready_s: float, fetch_s: float, kept: bool) -> None:
        need = Need(part.processor(), 0.0, ready_s, fetch_s)
        need.is_fetch, need.is_kept = True, kept
        self.needs.append(need)

    def delay(self, part: PartState, delay_s: float) -> None:
        self.needs.append(Need(None, 0.0, 0.0, delay_s))

    def play(self, legs: list[Leg]) -> None:
        due: list[tuple[float, int, Leg]] = []
        for leg in legs:
            self.needs = leg.needs
            self.at = None
            for step in leg.part.steps.steps:
                step.foresee(leg.part, self)
            if not leg.awaited:
                due.append((0.0, len(due), leg))
        turn = len(due)
        free_s: dict[Resource, list[float]] = {}
        while due:
            now_s, _, leg = heappop(due)
            self.time_s = now_s
            if leg.at < len(leg.needs):
                turn += 1
                heappush(due, (self._served_s(leg, now_s, free_s), turn, leg))
                leg.at += 1
                continue
            for later in leg.next:
                later.awaited -= 1
                if not later.awaited:
                    turn += 1
                    heappush(due, (now_s, turn, later))

    def _served_s(self, leg: Leg, now_s: float, free_s: dict[Resource, list[float]]) -> float:
        need, clock = leg.needs[leg.at], leg.part.task.flow.clock
        resource, start_s = need.resource, max(now_s, need.ready_s)
        if resource is None:
            return _end_s(clock, start_s, need.alone_s)
        if need.is_fetch:  # subtasks share a fetch, and find what an earlier one brought
            end_s = self.fetched_s.get(resource, need.ready_s)
            if end_s <= now_s and not (need.is_kept and end_s > 0.0):
                end_s = self.fetched_s[resource] = _end_s(clock, now_s, need.alone_s)
            return max(end_s, now_s)
        lanes = free_s.setdefault(resource, [])
        if float(len(lanes)) < need.lanes:
            end_s = _end_s(clock, start_s, need.alone_s)
            heappush(lanes, end_s)
        else:
            end_s = _end_s(clock, max(start_s, lanes[0]), need.alone_s)
            heapreplace(lanes, end_s)
        if resource.kind.of_device:
            self.active_s = max(self.active_s, end_s)
        return end_s


def _end_s(clock: Clock, start_s: float, length_s: float) -> float:
    return step_end_s(clock, start_s, length_s) if clock.slot_ns else start_s + length_s


@final
class Unqueued(Forecast):
    """Follows one part as if nothing were ahead of it."""

    def use(
        self,
        resource: Resource,
        part: PartState,
        amount: float,
        ready_s: float,
        alone_s: float,
        energy_j: float,
    ) -> None:
        self.time_s += alone_s
