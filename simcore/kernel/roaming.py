"""Keeps each device with the right station, as devices move and stations fail."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from edgelark.simcore.errors import ImpossibleAction
from edgelark.simcore.kernel.clock import NEVER, WORLD, to_ns
from edgelark.simcore.kernel.members import Members
from edgelark.simcore.kernel.movement import Legs, paths
from edgelark.simcore.kernel.nodes import Device, Station
from edgelark.simcore.kernel.outages import Switches, switches_ns
from edgelark.simcore.kernel.plans import device_plan
from edgelark.simcore.kernel.propagation import BEST, Indices
from edgelark.simcore.kernel.unreliable import UnreliableRouter
from edgelark.simcore.scenario.dynamics import FileMobility, Handover

if TYPE_CHECKING:
    from edgelark.simcore.kernel.world import World


class Roaming:
    """Devices are rows of arrays here, so that only those with a new station cost a visit."""

    def __init__(self, world: World, router: UnreliableRouter) -> None:
        self.world, self.router, self.clock = world, router, world.clock
        self.devices, self.stations = list(world.devices.values()), list(world.stations.values())
        radio = world.scenario.radio
        handover = (radio and radio.handover) or Handover.model_construct()
        self.margin_db, self.interruption_ns = handover.margin, to_ns(handover.interruption)
        self.points_m = np.array([device.position_m for device in self.devices])
        self.keys = np.array([device.key for device in self.devices], dtype=np.uint64)
        self.travelled_m = np.zeros(len(self.devices))
        self.serving = np.array(
            [device.station.index if device.station else 0 for device in self.devices]
        )
        self.best = np.full((len(self.devices), min(BEST, len(self.stations))), -1)
        self.last_scores = np.full(len(self.devices), np.inf)  # of the worst station in view
        self.down = np.zeros(len(self.stations), dtype=bool)
        self._start_moving()
        for name, group in world.scenario.stations.items():
            if group.outages:
                members = Members(world.scenario.seed, f"stations/{name}/outages", group.size)
                for member, times in zip(
                    group.members(name), switches_ns(group.outages, members), strict=True
                ):
                    self._await_switch(world.stations[member], times, 0)

    def _start_moving(self) -> None:
        scenario, first = self.world.scenario, 0
        for name, group in scenario.devices.items():
            rows, first = np.arange(first, first + group.size), first + group.size
            if (spec := group.mobility) and group.size:
                members = Members(scenario.seed, f"devices/{name}/mobility", group.size)
                traced_m = (
                    self.world.file_points[spec.file] if isinstance(spec, FileMobility) else None
                )
                starts_m = self.points_m[rows]
                legs = Legs(starts_m, paths(spec, members, starts_m, scenario, traced_m))
                self.clock.call(
                    0, WORLD, partial(self._move, name, rows, legs, to_ns(spec.update), 0)
                )

    def _move(self, group: str, rows: Indices, legs: Legs, period_ns: int, cause: int) -> None:
        clock = self.clock
        if clock.trace:
            cause = clock.trace.moved(cause, group)
        if clock.now_ns + period_ns < clock.end_ns:
            clock.call(
                clock.now_ns + period_ns,
                WORLD,
                partial(self._move, group, rows, legs, period_ns, cause),
            )
        points_m, travelled_m = legs.at(clock.now)
        self.points_m[rows], self.travelled_m[rows] = points_m, travelled_m
        east_m, north_m = points_m.T.tolist()
        distances_m, speeds_m_s = travelled_m.tolist(), legs.speeds_m_s().tolist()
        for index, device in enumerate(self.devices[rows[0] : rows[-1] + 1]):
            device.position_m = east_m[index], north_m[index]
            device.travelled_m, device.speed_m_s = distances_m[index], speeds_m_s[index]
        if self.stations:
            self._reassess(rows)
            if clock.trace:
                clock.trace.cause = cause
            for medium in (
                [self.world.spectrum] if self.world.spectrum else (s.medium for s in self.stations)
            ):
                medium.follow(group)

    def _reassess(self, rows: Indices) -> None:
        propagation, serving = self.devices[0].propagation, self.serving[rows]
        where = self.points_m[rows], self.keys[rows]
        best, scores = propagation.best(*where, self.travelled_m[rows], self.down)
        own = propagation.scores(*where, serving[:, None], self.travelled_m[rows])[:, 0]
        best[np.isinf(scores)] = -1
        better = self.down[serving] | (scores[:, 0] < own - self.margin_db)
        leaves = better & (best[:, 0] >= 0) & (best[:, 0] != serving)
        changed = leaves | (best != self.best[rows]).any(axis=1)
        self.serving[rows] = serving = np.where(leaves, best[:, 0], serving)
        self.best[rows], self.last_scores[rows] = best, scores[:, -1]
        devices, stations = self.devices, self.stations
        if devices[0].band:
            gains = 10 ** (-np.where(leaves, scores[:, 0], own) / 10)
            for row, index, gain in zip(
                rows.tolist(), serving.tolist(), gains.tolist(), strict=True
            ):
                devices[row].set_gain(stations[index], gain)
        for row, first, others in zip(
            *(a[changed].tolist() for a in (rows, serving, best)), strict=True
        ):
            in_view = (index for index in dict.fromkeys([first, *others]) if index >= 0)
            devices[row].best = [stations[index] for index in in_view if stations[index].up][:BEST]
            devices[row].candidates = None
        cause = self.clock.trace.cause if self.clock.trace else 0
        for row, index in zip(rows[leaves].tolist(), serving[leaves].tolist(), strict=True):
            self._hand_over(devices[row], stations[index], cause)

    def _hand_over(self, device: Device, station: Station, cause: int) -> None:
        clock = self.clock
        if clock.trace:
            cause = clock.trace.handed_over(cause, device, station.name)
        device.station = station
        device.handovers += 1
        device.attached_ns = clock.now_ns + self.interruption_ns
        device.plans.clear()  # "serving" means another server now
        if plan := device.constant_plan:
            try:
                plan = device_plan(self.world, device, plan.parts)
                device.constant_plan = None if plan.no_processor else plan
            except ImpossibleAction:  # its next task will say why
                device.constant_plan = None
        self.router.reconnect(device, cause)
        if self.interruption_ns:
            clock.call(device.attached_ns, WORLD, partial(self.router.reconnect, device, cause))

    def _await_switch(self, station: Station, times: Switches, cause: int) -> None:
        if (at_ns := next(times, NEVER)) < self.clock.end_ns:
            self.clock.call(at_ns, WORLD, partial(self._switch, station, times, cause))

    def _switch(self, station: Station, times: Switches, cause: int) -> None:
        trace = self.clock.trace
        station.switch(self.clock.now_ns)
        self.down[station.index] = not station.up
        if trace:
            cause = trace.station_switched(cause, station)
        self._await_switch(station, times, cause)
        users = [work.job.device for work in station.medium.members]
        if station.server and not station.up:
            self.router.empty(station.server)
        column = np.full((len(self.devices), 1), station.index)
        scores = self.devices[0].propagation.scores(
            self.points_m, self.keys, column, self.travelled_m
        )
        if trace:
            trace.cause = cause
        self._reassess(
            np.flatnonzero(
                (scores[:, 0] <= self.last_scores + 1e-9) | (self.serving == station.index)
            )
        )
        for device in dict.fromkeys([*users, *self.router.waiting_devices()]):
            self.router.reconnect(device, cause)
