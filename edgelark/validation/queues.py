"""Age, latency and misses in single queues.

Ages and times are steady-state means. λ is the arrival rate, μ the service rate, and ρ = λ/μ.

The formulas for M/M/1's two ages, M/D/1, D/M/1, preemptive LCFS, M/M/1/2* and processor sharing
agree to ten digits with line-solver 3.0.8.0 (aoi_fcfs_mm1, aoi_fcfs_md1, aoi_fcfs_dm1,
aoi_lcfspr_mm1, aoi_lcfsd_mgi1 and qsys_mg1_ps), at four pairs of rates with loads from 0.23 to 0.9.
It credits its ages to Inoue, Masuyama, Takine and Tanaka (2019, arXiv:1804.06139).

M/M/1's latency is a geometric sum of exponential services, so it is exponential with the rate μ −
λ. If age falls to a mean of a at each delivery, and the gap Y to the next is independent of that,
the mean age is a + E[Y²]/(2E[Y]). In M/M/1/1, a is 1/μ, and Y is an idle time plus a service.

In Geo/Geo/1, the continuous age is λ(E[Y²]/2 + E[YT]), for a task's latency T and the gap Y since
the arrival before it. Latencies are geometric with the chance q = (μ−λ)/(1−λ), so a task waits
(1−q)^Y/q slots on average. The age at slot boundaries is half a slot lower, so the row subtracts
0.5. Summing over Y gives 1/λ − 1 + 1/μ + λ²(1−μ)/(μ²(μ−λ)), which equals the formula below.
Tripathi, Talak and Modiano (2019, arXiv:1901.10463) treat the same system.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from scipy.special import lambertw

from edgelark.simcore.hooks import Agent, Part
from edgelark.validation.case import Case, Data, Figure, Summary, mean_age, miss_rate, read, steady

if TYPE_CHECKING:
    from edgelark.simcore.api import Task, View

CLOCK_HZ = 1e9

ARRIVAL_PER_S, SERVICE_PER_S, DEADLINE_S = 0.5, 1.0, 4.0
RATES = ARRIVAL_PER_S, SERVICE_PER_S
POISSON = {"model": "poisson", "rate": f"{ARRIVAL_PER_S} /s"}
PERIODIC = {"model": "periodic", "period": f"{1 / ARRIVAL_PER_S} s"}
MEAN_CYCLES = CLOCK_HZ / SERVICE_PER_S
EXPONENTIAL = {"exponential": MEAN_CYCLES}
LOGNORMAL = {"lognormal": [MEAN_CYCLES * math.exp(-1 / 2), 1]}  # mean = median × exp(σ²/2)

ARRIVAL_PER_SLOT, SERVICE_PER_SLOT = 0.25, 0.5


def mm1_age_s(arrival_per_s: float, service_per_s: float) -> float:
    """Return (1 + 1/ρ + ρ²/(1−ρ))/μ, for first come, first served."""
    load = arrival_per_s / service_per_s
    return (1 + 1 / load + load**2 / (1 - load)) / service_per_s


def mm1_peak_age_s(arrival_per_s: float, service_per_s: float) -> float:
    """Return 1/λ + 1/(μ−λ)."""
    return 1 / arrival_per_s + 1 / (service_per_s - arrival_per_s)


def mm1_miss_rate(arrival_per_s: float, service_per_s: float, deadline_s: float) -> float:
    """Return exp(−(μ−λ)D), when late tasks are still served."""
    return math.exp(-(service_per_s - arrival_per_s) * deadline_s)


def md1_age_s(arrival_per_s: float, service_per_s: float) -> float:
    """Return (1/(2(1−ρ)) + 1/2 + (1−ρ)exp(ρ)/ρ)/μ."""
    load = arrival_per_s / service_per_s
    return (1 / (2 * (1 - load)) + 1 / 2 + (1 - load) * math.exp(load) / load) / service_per_s


def dm1_age_s(arrival_per_s: float, service_per_s: float) -> float:
    """Return (1/(2ρ) + 1/(1−β))/μ, where β = −ρ·W₀(−exp(−1/ρ)/ρ) is the chance of waiting."""
    load = arrival_per_s / service_per_s
    waits = -load * float(lambertw(-math.exp(-1 / load) / load).real)
    return (1 / (2 * load) + 1 / (1 - waits)) / service_per_s


def preemptive_lcfs_age_s(arrival_per_s: float, service_per_s: float) -> float:
    """Return 1/λ + 1/μ, for M/M/1 in which the newest task takes the server."""
    return 1 / arrival_per_s + 1 / service_per_s


def mm11_age_s(arrival_per_s: float, service_per_s: float) -> float:
    """Return 1/λ + 2/μ − 1/(λ+μ), with no waiting place."""
    return 1 / arrival_per_s + 2 / service_per_s - 1 / (arrival_per_s + service_per_s)


def mm12_replacing_age_s(arrival_per_s: float, service_per_s: float) -> float:
    """Return (1 + 1/ρ + ρ²(1+3ρ+ρ²)/((1+ρ+ρ²)(1+ρ)²))/μ: the newest has the one waiting place."""
    load = arrival_per_s / service_per_s
    waiting = load**2 * (1 + 3 * load + load**2) / ((1 + load + load**2) * (1 + load) ** 2)
    return (1 + 1 / load + waiting) / service_per_s


def geo_geo1_age_slots(arrival: float, service: float) -> float:
    """Return 1/λ + (1−λ)/(μ−λ) − λ/μ² + λ/μ − 1, where λ and μ are chances per slot.

    Service may begin in the arrival slot, and age is read at slot boundaries, after delivery.
    """
    queueing = (1 - arrival) / (service - arrival) - arrival / service**2 + arrival / service
    return 1 / arrival + queueing - 1


def processor_sharing_latency_s(arrival_per_s: float, mean_service_s: float) -> float:
    """Return E[S]/(1−ρ), for Poisson arrivals and any law of the service time S."""
    return mean_service_s / (1 - arrival_per_s * mean_service_s)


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
    return lambda scale: steady(12_000 * scale, group, device)


class WholeSlots(Agent):
    """Slows the clock so that a task takes a whole number of one-second slots."""

    def on_task(self, task: Task, view: View) -> Part:
        return Part("local", frequency_hz=task.cycles / math.ceil(task.cycles / CLOCK_HZ))


def slotted_queue(scale: float) -> Data:
    # An exponential time with rate −ln(1−μ), rounded up, is geometric with chance μ.
    cycles = {"exponential": CLOCK_HZ / -math.log(1 - SERVICE_PER_SLOT)}
    arrivals = {"model": "bernoulli", "slot": "1 s", "probability": ARRIVAL_PER_SLOT}
    return queue("geo", arrivals=arrivals, cycles=cycles)(scale) | {"agent": WholeSlots}


def _age_at_slot_boundaries(summary: Summary) -> float | None:
    # Age falls only at boundaries, and rises by one in each slot: its mean is half a slot more.
    age_s = read(summary, "aoi", "mean_s")
    return None if age_s is None else age_s - 0.5


_peak = partial(Figure, "peak age (s)", read=lambda s: read(s, "aoi", "peak_mean_s"))
_SHARED_LATENCY = Figure(
    "latency (s)",
    processor_sharing_latency_s(ARRIVAL_PER_S, 1 / SERVICE_PER_S),
    lambda s: read(s, "latency", "mean_s"),
)

CASES = [
    Case(
        "M/M/1",
        queue("mm1"),
        [
            mean_age(mm1_age_s(*RATES)),
            _peak(mm1_peak_age_s(*RATES)),
            miss_rate(mm1_miss_rate(*RATES, DEADLINE_S)),
        ],
    ),
    Case("M/D/1", queue("md1", cycles=MEAN_CYCLES), [mean_age(md1_age_s(*RATES))]),
    Case("D/M/1", queue("dm1", arrivals=PERIODIC), [mean_age(dm1_age_s(*RATES))]),
    Case(
        "M/M/1 LCFS",
        queue("lcfs", {"order": "lcfs", "preemptive": True}),
        [mean_age(preemptive_lcfs_age_s(*RATES))],
    ),
    Case("M/M/1/1", queue("mm11", {"waiting_places": 0}), [mean_age(mm11_age_s(*RATES))]),
    Case(
        "M/M/1/2*",
        queue("mm12", {"waiting_places": 1, "overflow": "drop_oldest"}),
        [mean_age(mm12_replacing_age_s(*RATES))],
    ),
    Case(
        "Geo/Geo/1",
        slotted_queue,
        [
            Figure(
                "age (slots)",
                geo_geo1_age_slots(ARRIVAL_PER_SLOT, SERVICE_PER_SLOT),
                _age_at_slot_boundaries,
            )
        ],
    ),
    Case("PS, fixed", queue("ps", "processor_sharing", cycles=MEAN_CYCLES), [_SHARED_LATENCY]),
    Case("PS, lognormal", queue("psl", "processor_sharing", cycles=LOGNORMAL), [_SHARED_LATENCY]),
]
