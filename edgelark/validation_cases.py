"""The scenarios and agents that `edgelark validate` runs. To add a case, append it to CASES."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from edgelark import closed_forms as exact
from edgelark.simcore.hooks import Agent, Commands, Hold, Part, Submit
from edgelark.validation import Case, Figure, Summary

if TYPE_CHECKING:
    from edgelark.simcore.kernel.views import Task
    from edgelark.simcore.kernel.world_view import View

Data = dict[str, Any]

WARMUP_S = 200
CLOCK_HZ = 1e9

ARRIVAL_PER_S, SERVICE_PER_S, DEADLINE_S = 0.5, 1.0, 4.0
RATES = ARRIVAL_PER_S, SERVICE_PER_S
POISSON = {"model": "poisson", "rate": f"{ARRIVAL_PER_S} /s"}
PERIODIC = {"model": "periodic", "period": f"{1 / ARRIVAL_PER_S} s"}
MEAN_CYCLES = CLOCK_HZ / SERVICE_PER_S
EXPONENTIAL = {"exponential": MEAN_CYCLES}
LOGNORMAL = {"lognormal": [MEAN_CYCLES * math.exp(-1 / 2), 1]}  # mean = median × exp(σ²/2)

ARRIVAL_PER_SLOT, SERVICE_PER_SLOT = 0.25, 0.5
MEAN_SNR, NEEDED_BPS_PER_HZ, BANDWIDTH_HZ = 10.0, 2.0, 1e6
MEAN_UP_S, MEAN_DOWN_S = 8.0, 2.0
THRESHOLD_S = exact.unit_battery_best_threshold_s()


def _steady(seconds: float, group: str, device: Data) -> Data:
    """Return a scenario of one device. Its group's name gives each case draws of its own."""
    duration = f"{WARMUP_S + round(seconds)} s"
    return {"duration": duration, "warmup": f"{WARMUP_S} s", "devices": {group: device}}


def queue(
    group: str,
    order: str | Data = "fcfs",
    arrivals: Data = POISSON,
    cycles: float | Data = EXPONENTIAL,
) -> Callable[[float], Data]:
    """Return a builder of one core that serves one flow. Late tasks are still served."""
    device = {
        "cpu": {"frequency": f"{CLOCK_HZ} Hz", "queue": order},
        "tasks": {"arrivals": arrivals, "cycles": cycles, "deadline": f"{DEADLINE_S} s"},
    }
    return lambda scale: _steady(12_000 * scale, group, device)


class WholeSlots(Agent):
    """Slows the clock so that a task takes a whole number of one-second slots."""

    def on_task(self, task: Task, view: View) -> Part:
        return Part("local", frequency_hz=task.cycles / math.ceil(task.cycles / CLOCK_HZ))


def slotted_queue(scale: float) -> Data:
    # An exponential time with rate −ln(1−μ), rounded up, is geometric with chance μ.
    cycles = {"exponential": CLOCK_HZ / -math.log(1 - SERVICE_PER_SLOT)}
    arrivals = {"model": "bernoulli", "slot": "1 s", "probability": ARRIVAL_PER_SLOT}
    return queue("geo", arrivals=arrivals, cycles=cycles)(scale) | {"agent": WholeSlots}


def _faded_link(group: str, tasks: Data, seconds: float) -> Data:
    """Return one subcarrier in 1 s blocks. 1 W less 120 dB is −90 dBm, or 10 times the noise."""
    device = {"position": ["10 m", "0 m"], "transmitter": {"power": "1 W"}, "tasks": tasks}
    return {
        "duration": f"{round(seconds)} s",
        "agent": "offload",
        "radio": {
            "model": "ofdma",
            "subcarriers": 1,
            "subcarrier_bandwidth": f"{BANDWIDTH_HZ} Hz",
            "noise": f"{-90 - 10 * math.log10(MEAN_SNR)} dBm",
            "path_loss": {"reference_loss": "100 dB", "reference_distance": "1 m", "exponent": 2},
            "fading": {"model": "rayleigh", "coherence_time": "1 s"},
        },
        "stations": {"edge": {"position": ["0 m", "0 m"], "server": {"frequency": "unlimited"}}},
        "devices": {group: device},
    }


def task_per_block(scale: float) -> Data:
    tasks = {
        "arrivals": {"model": "periodic", "period": "1 s"},
        "size": f"{NEEDED_BPS_PER_HZ * BANDWIDTH_HZ} bit",
        "deadline": "1 s",
        "late": "drop",
    }
    return _faded_link("outage", tasks, 3_000 * scale)


def task_per_block_beside_a_sender(scale: float) -> Data:
    """Add a cell whose device, three times as far from ours as our own, never stops sending."""
    scenario = task_per_block(scale)
    endless = {"arrivals": {"model": "list", "times": ["0 s"]}, "size": "1e6 Tbit"}
    other = {"position": ["-30 m", "0 m"], "transmitter": {"power": "1 W"}, "tasks": endless}
    scenario["radio"]["interference"] = "co_channel"
    scenario["stations"]["other"] = {"position": ["-40 m", "0 m"]}
    scenario["devices"]["interferer"] = other
    return scenario


def probed_station(scale: float) -> Data:
    """Return instant tasks that are on time if, and only if, the one station is up."""
    probes = {"arrivals": POISSON, "size": "1 bit", "deadline": "1 ns", "late": "drop"}
    outages = {"mean_up": f"{MEAN_UP_S} s", "mean_down": f"{MEAN_DOWN_S} s"}
    return _steady(4_000 * scale, "probe", {"tasks": probes}) | {
        "agent": "offload",
        "radio": {"model": "fixed", "rate": "unlimited"},
        "stations": {"edge": {"outages": outages}},
    }


def long_transfer(scale: float) -> Data:
    """Return one transfer that would fill the run at 1 bit/s/Hz, and so ends well within it."""
    seconds = round(20_000 * scale)
    size = f"{seconds * BANDWIDTH_HZ} bit"
    tasks = {"arrivals": {"model": "list", "times": ["0 s"]}, "size": size}
    return _faded_link("capacity", tasks, seconds)


class EnergyPackets:
    """A Poisson process of one joule a second. Each joule comes as a pulse of 1 µs."""

    def steps(self, rng: np.random.Generator) -> Iterator[tuple[float, float]]:
        while True:
            yield max(rng.exponential(), 1e-9), 0.0
            yield 1e-6, 1e6


class SendWhenOldAndCharged(Agent):
    """Waits for the age threshold, spends the battery's joule, and only then takes a sample.

    A held task's deadline is the alarm clock, so no tick blurs the threshold. It is the
    kernel that holds `spend` back, on a device that is off, until energy comes.
    """

    def on_task(self, task: Task, view: View) -> Part | Hold:
        return Hold() if task.flow == "wait" else Part("local")

    def on_done(self, task: Task, view: View) -> Commands:
        if task.flow == "wait":
            return Submit(task.device, "spend")
        if task.flow == "spend":
            return [Submit(task.device, "update"), Submit(task.device, "wait")]
        return None


def unit_battery(scale: float, threshold_s: float = THRESHOLD_S) -> Data:
    at_start = {"model": "list", "times": ["0 s"]}
    alarm = {"deadline": f"{threshold_s} s", "late": "drop"}
    device = {
        "cpu": {"frequency": "1 GHz", "capacitance": 1e-21},  # 1 MW: 1,000 cycles cost 1 J
        "battery": {"capacity": "1 J", "restart": "50%", "min_off": "0 s"},
        "harvester": {"model": EnergyPackets},
        "tasks": [
            {"name": "wait", "arrivals": at_start, "track_age": False, **alarm},
            {"name": "spend", "arrivals": "on_demand", "track_age": False, "cycles": 1000},
            {"name": "update", "arrivals": "on_demand"},
        ],
    }
    return _steady(2_000 * scale, "battery", device) | {"agent": SendWhenOldAndCharged}


def _read(summary: Summary, *keys: str) -> float | None:
    found: Any = summary
    for key in keys:
        found = found[key]
    return None if found is None else float(found)


def _age_at_slot_boundaries(summary: Summary) -> float | None:
    # Age falls only at boundaries, and rises by one in each slot: its mean is half a slot more.
    age_s = _read(summary, "aoi", "mean_s")
    return None if age_s is None else age_s - 0.5


def _bps_per_hz(summary: Summary) -> float | None:
    latency_s = _read(summary, "latency", "mean_s")
    size_bits = summary["duration_s"] * BANDWIDTH_HZ  # as `long_transfer` sets it
    return size_bits / latency_s / BANDWIDTH_HZ if latency_s else None


_age = partial(Figure, "mean age (s)", read=lambda s: _read(s, "aoi", "mean_s"))
_peak = partial(Figure, "peak age (s)", read=lambda s: _read(s, "aoi", "peak_mean_s"))
_misses = partial(Figure, "miss rate", read=lambda s: _read(s, "deadline_miss_rate"))
_SHARED_LATENCY = Figure(
    "latency (s)",
    exact.processor_sharing_latency_s(ARRIVAL_PER_S, 1 / SERVICE_PER_S),
    lambda s: _read(s, "latency", "mean_s"),
)

CASES = [
    Case(
        "M/M/1",
        queue("mm1"),
        [
            _age(exact.mm1_age_s(*RATES)),
            _peak(exact.mm1_peak_age_s(*RATES)),
            _misses(exact.mm1_miss_rate(*RATES, DEADLINE_S)),
        ],
    ),
    Case("M/D/1", queue("md1", cycles=MEAN_CYCLES), [_age(exact.md1_age_s(*RATES))]),
    Case("D/M/1", queue("dm1", arrivals=PERIODIC), [_age(exact.dm1_age_s(*RATES))]),
    Case(
        "M/M/1 LCFS",
        queue("lcfs", {"order": "lcfs", "preemptive": True}),
        [_age(exact.preemptive_lcfs_age_s(*RATES))],
    ),
    Case("M/M/1/1", queue("mm11", {"waiting_places": 0}), [_age(exact.mm11_age_s(*RATES))]),
    Case(
        "M/M/1/2*",
        queue("mm12", {"waiting_places": 1, "overflow": "drop_oldest"}),
        [_age(exact.mm12_replacing_age_s(*RATES))],
    ),
    Case(
        "Geo/Geo/1",
        slotted_queue,
        [
            Figure(
                "age (slots)",
                exact.geo_geo1_age_slots(ARRIVAL_PER_SLOT, SERVICE_PER_SLOT),
                _age_at_slot_boundaries,
            )
        ],
    ),
    Case("PS, fixed", queue("ps", "processor_sharing", cycles=MEAN_CYCLES), [_SHARED_LATENCY]),
    Case("PS, lognormal", queue("psl", "processor_sharing", cycles=LOGNORMAL), [_SHARED_LATENCY]),
    Case(
        "Rayleigh outage",
        task_per_block,
        [_misses(exact.rayleigh_outage(MEAN_SNR, NEEDED_BPS_PER_HZ))],
    ),
    Case(
        "Rayleigh capacity",
        long_transfer,
        [Figure("bit/s/Hz", exact.rayleigh_capacity_bps_per_hz(MEAN_SNR), _bps_per_hz)],
    ),
    Case(
        "Rayleigh interferer",
        task_per_block_beside_a_sender,
        [_misses(exact.interfered_outage(MEAN_SNR, MEAN_SNR / 3**2, NEEDED_BPS_PER_HZ))],
    ),
    Case(
        "Availability",
        probed_station,
        [
            Figure(
                "completion",
                exact.availability(MEAN_UP_S, MEAN_DOWN_S),
                lambda s: _read(s, "completion_rate"),
            )
        ],
    ),
    Case("Unit battery", unit_battery, [_age(exact.unit_battery_age_s(THRESHOLD_S))]),
]
