"""Exact results of queueing and information theory. docs/validation.md gives their sources.

Ages and times are steady-state means. λ is the arrival rate, μ the service rate, and ρ = λ/μ.
"""

import math

from scipy.special import exp1, lambertw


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


def rayleigh_outage(mean_snr: float, bps_per_hz: float) -> float:
    """Return 1 − exp(−(2^R − 1)/γ), the chance that a block cannot carry R. γ is linear."""
    return 1 - math.exp(-(math.pow(2, bps_per_hz) - 1) / mean_snr)


def rayleigh_capacity_bps_per_hz(mean_snr: float) -> float:
    """Return exp(1/γ)·E₁(1/γ)/ln 2, the mean of log₂(1 + γh) at constant power."""
    return math.exp(1 / mean_snr) * float(exp1(1 / mean_snr)) / math.log(2)


def unit_battery_age_s(threshold_s: float) -> float:
    """Return (x²/2 + (x+1)exp(−x))/(x + exp(−x)), for instant updates once charged and x old.

    Energy comes as a Poisson process of one unit a second, and the battery holds one unit.
    """
    empty = math.exp(-threshold_s)
    return (threshold_s**2 / 2 + (threshold_s + 1) * empty) / (threshold_s + empty)


def unit_battery_best_threshold_s() -> float:
    """Return the root of x² = 2·exp(−x), which is 2·W₀(1/√2). It is also the least mean age."""
    return 2 * float(lambertw(1 / math.sqrt(2)).real)


def interfered_outage(mean_snr: float, mean_inr: float, bps_per_hz: float) -> float:
    """Return P(log₂(1 + SINR) < R) when the signal and one interferer both fade by Rayleigh.

    With θ = 2^R − 1, it is 1 − e^(−θ/SNR) / (1 + θ INR / SNR): the Laplace transform of the
    interferer's exponential power.
    """
    threshold = 2**bps_per_hz - 1
    return 1 - math.exp(-threshold / mean_snr) / (1 + threshold * mean_inr / mean_snr)


def availability(mean_up_s: float, mean_down_s: float) -> float:
    """Return the long-run share of time that an alternating renewal process is up."""
    return mean_up_s / (mean_up_s + mean_down_s)
