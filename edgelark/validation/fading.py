"""Outage and capacity of a link under Rayleigh fading."""

from __future__ import annotations

import math
from functools import partial

from scipy.special import exp1, gammainc

from edgelark.validation.case import Case, Data, Figure, Summary, miss_rate, read

MEAN_SNR, NEEDED_BPS_PER_HZ, BANDWIDTH_HZ = 10.0, 2.0, 1e6
_MEAN_BPS_PER_HZ = math.log2(1 + MEAN_SNR)  # at a gain of 1


def rayleigh_outage(mean_snr: float, bps_per_hz: float) -> float:
    """Return 1 − exp(−(2^R − 1)/γ), the chance that a block cannot carry R. γ is linear."""
    return 1 - math.exp(-(math.pow(2, bps_per_hz) - 1) / mean_snr)


def combined_outage(antennas: int, mean_snr: float, bps_per_hz: float) -> float:
    """Return that chance for the sum of so many Rayleigh gains, which has a gamma law."""
    return float(gammainc(antennas, (math.pow(2, bps_per_hz) - 1) / mean_snr))


def rayleigh_capacity_bps_per_hz(mean_snr: float) -> float:
    """Return exp(1/γ)·E₁(1/γ)/ln 2, the mean of log₂(1 + γh) at constant power."""
    return math.exp(1 / mean_snr) * float(exp1(1 / mean_snr)) / math.log(2)


def interfered_outage(mean_snr: float, mean_inr: float, bps_per_hz: float) -> float:
    """Return P(log₂(1 + SINR) < R) when the signal and one interferer both fade by Rayleigh.

    With θ = 2^R − 1, it is 1 − e^(−θ/SNR) / (1 + θ INR / SNR): the Laplace transform of the
    interferer's exponential power.
    """
    threshold = 2**bps_per_hz - 1
    return 1 - math.exp(-threshold / mean_snr) / (1 + threshold * mean_inr / mean_snr)


def faded_link(group: str, tasks: Data | list[Data], seconds: float) -> Data:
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
    return faded_link("outage", tasks, 3_000 * scale)


def task_per_block_at_an_array(antennas: int, scale: float) -> Data:
    """Make each task need a combined gain of 1."""
    scenario = task_per_block(scale)
    scenario["stations"]["edge"]["antennas"] = antennas
    scenario["devices"]["outage"]["tasks"]["size"] = f"{_MEAN_BPS_PER_HZ * BANDWIDTH_HZ} bit"
    return scenario


def task_per_block_beside_a_sender(scale: float) -> Data:
    """Add a cell whose device, three times as far from ours as our own, never stops sending."""
    scenario = task_per_block(scale)
    endless = {"arrivals": {"model": "list", "times": ["0 s"]}, "size": "1e6 Tbit"}
    other = {"position": ["-30 m", "0 m"], "transmitter": {"power": "1 W"}, "tasks": endless}
    scenario["radio"]["interference"] = "co_channel"
    scenario["stations"]["other"] = {"position": ["-40 m", "0 m"]}
    scenario["devices"]["interferer"] = other
    return scenario


def long_transfer(scale: float) -> Data:
    """Return one transfer that would fill the run at 1 bit/s/Hz, and so ends well within it."""
    seconds = round(20_000 * scale)
    size = f"{seconds * BANDWIDTH_HZ} bit"
    tasks = {"arrivals": {"model": "list", "times": ["0 s"]}, "size": size}
    return faded_link("capacity", tasks, seconds)


def bps_per_hz(summary: Summary) -> float | None:
    latency_s = read(summary, "latency", "mean_s")
    size_bits = summary["duration_s"] * BANDWIDTH_HZ  # as `long_transfer` sets it
    return size_bits / latency_s / BANDWIDTH_HZ if latency_s else None


CASES = [
    Case(
        "Rayleigh outage",
        task_per_block,
        [miss_rate(rayleigh_outage(MEAN_SNR, NEEDED_BPS_PER_HZ))],
    ),
    Case(
        "Rayleigh capacity",
        long_transfer,
        [Figure("bit/s/Hz", rayleigh_capacity_bps_per_hz(MEAN_SNR), bps_per_hz)],
    ),
    Case(
        "Rayleigh interferer",
        task_per_block_beside_a_sender,
        [miss_rate(interfered_outage(MEAN_SNR, MEAN_SNR / 3**2, NEEDED_BPS_PER_HZ))],
    ),
    *(
        Case(
            f"Combining {antennas}",
            partial(task_per_block_at_an_array, antennas),
            [miss_rate(combined_outage(antennas, MEAN_SNR, _MEAN_BPS_PER_HZ))],
        )
        for antennas in (2, 4)
    ),
]
