"""What a plan would cost, judged from the present alone."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from edgelark.simcore.hooks import Plan
from edgelark.simcore.kernel.clock import NEVER
from edgelark.simcore.kernel.plans import CheckedPlan
from edgelark.simcore.kernel.work import Job, Route

if TYPE_CHECKING:
    from edgelark.simcore.kernel.world import World


class Estimate(NamedTuple):
    """A plan's outlook. Estimates sort by cost, and then by delay."""

    cost: float
    delay_s: float
    energy_j: float
    on_time: bool
    target: str
    plan: Plan


def estimate_all(world: World, job: Job, plans: Iterable[CheckedPlan]) -> list[Estimate]:
    """Estimate each plan behind the work that is queued or on its way, at the mean channel.

    Queues are taken to drain in order of entry, and nothing else to arrive.
    """
    device, weights, backhaul = job.device, world.scenario.objective, world.backhaul
    now_ns = world.clock.now_ns
    slack_s = (job.due_ns - now_ns) / 1e9 if job.due_ns < NEVER else math.inf
    per_joule, per_miss, per_second = weights.energy, weights.miss, weights.latency
    if weights.age and job.flow.kind.spec.track_age:
        # Each second's delay keeps the age higher by as much as this task is newer.
        per_second += weights.age * max(job.arrival_ns - job.flow.age.fresh_ns, 0) / 1e9
    supply = device.supply
    off_s, stored_j, spare_w = 0.0, math.inf, 0.0
    if supply and not supply.has_grid:
        off_s, stored_j, spare_w = supply.outlook()
    usual_upload = None
    estimates = []
    for plan in plans:
        delay_s = energy_j = active_s = sent_s = 0.0
        for route in plan.routes:
            bits, cycles = job.size_bits * route.share, job.cycles * route.share
            processor, time_s = route.processor, 0.0
            if bits and not route.local:
                if route.via or route.power_w or route.subcarriers or route.share != 1.0:
                    upload = _upload(job, route, bits)
                else:
                    upload = usual_upload = usual_upload or _upload(job, route, bits)
                wait_s, air_s, sending_j = upload
                time_s = wait_s + sent_s + air_s
                if device.uplink.servers < len(plan.routes):
                    sent_s += air_s / device.uplink.servers
                energy_j += sending_j
                active_s = time_s
                if backhaul and (station := route.via or device.station):
                    time_s += backhaul.delay_s(station.name, route.target, bits)
            if cycles and processor:
                frequency_hz = route.frequency_hz or processor.frequency_hz
                time_s += processor.delay_s(cycles, frequency_hz, time_s)
                if route.local:
                    active_s = time_s
                    if capacitance := processor.chip.capacitance:
                        energy_j += capacitance * frequency_hz * frequency_hz * cycles
            if job.result_bits:
                result_s, sending_j = _result(world, job, route)
                time_s += result_s
                energy_j += sending_j
            if time_s > delay_s:
                delay_s = time_s
        delay_s += off_s
        if energy_j > stored_j and (short_j := energy_j - stored_j - spare_w * active_s) > 0:
            delay_s += short_j / supply.harvest_w if supply and supply.harvest_w else math.inf
        on_time = delay_s <= slack_s + 5e-10 and delay_s < math.inf
        cost = per_joule * energy_j if on_time else per_joule * energy_j + per_miss
        if per_second:
            cost += per_second * delay_s
        estimates.append(
            _new(Estimate, (cost, delay_s, energy_j, on_time, plan.target, plan.parts))
        )
    return estimates


_new = tuple.__new__  # a NamedTuple's own constructor is a Python call, and three times as slow


def _upload(job: Job, route: Route, bits: float) -> tuple[float, float, float]:
    """Return the wait, the time on air and the energy of sending."""
    device = job.device
    uplink, station = device.uplink, route.via or device.station
    power_w = route.power_w or uplink.power_w
    if station is None or (uplink.paused and not power_w):
        return math.inf, 0.0, 0.0
    subcarriers = route.subcarriers or uplink.subcarriers
    wait_s, rate_bps = station.medium.outlook(device, power_w, subcarriers)
    if not rate_bps:
        return math.inf, 0.0, 0.0
    if uplink.free <= 0 or not uplink.on:
        wait_s += uplink.backlog() / rate_bps / uplink.servers
    air_s = bits / rate_bps
    return wait_s, air_s, power_w * air_s


def _result(world: World, job: Job, route: Route) -> tuple[float, float]:
    """Return the time and the device's energy for a part's result to get where it goes."""
    bits = job.result_bits * route.share
    if route.local != job.flow.kind.to_station:
        return 0.0, 0.0
    if route.local:
        wait_s, air_s, energy_j = _upload(job, route, bits)
        return wait_s + air_s, energy_j
    time_s = bits / world.downlink_bps
    if world.backhaul and (station := route.via or job.device.station):
        time_s += world.backhaul.delay_s(route.target, station.name, bits)
    return time_s, 0.0
