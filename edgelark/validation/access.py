"""CQI under fading, the age under slotted ALOHA, and the sum rates of NOMA and of fair turns.

Yates and Kaul (Status Updates over Unreliable Multiaccess Channels, ISIT 2017) treat that ALOHA.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from edgelark.validation import fading
from edgelark.validation.case import Case, Data, Figure, Summary, mean_age, read, steady

# TS 38.214, table 5.2.2.1-2, with thresholds in dB that are conventional, not standard.
EFFICIENCIES = (
    *(0.1523, 0.2344, 0.377, 0.6016, 0.877, 1.1758, 1.4766, 1.9141),
    *(2.4063, 2.7305, 3.3223, 3.9023, 4.5234, 5.1152, 5.5547),
)
THRESHOLDS_DB = (-6.7, -4.7, -2.3, 0.2, 2.4, 4.3, 5.9, 8.1, 10.3, 11.7, 14.1, 16.3, 18.7, 21, 22.7)
NODES, CHANCE = 4, 0.25
FAIR_TASK_S = 20.0  # at 1 bit/s/Hz
_TURNS_BPS_PER_HZ = fading.rayleigh_capacity_bps_per_hz(fading.MEAN_SNR)


def stepped_rayleigh_bps_per_hz(
    mean_snr: float, thresholds_db: Sequence[float], efficiencies: Sequence[float]
) -> float:
    """Return Σ (eᵢ − eᵢ₋₁) exp(−θᵢ/γ): each step counts with the chance of its threshold."""
    steps = zip(thresholds_db, efficiencies, [0.0, *efficiencies], strict=False)
    return sum((high - low) * math.exp(-(10 ** (db / 10)) / mean_snr) for db, high, low in steps)


def slotted_aloha_age_slots(nodes: int, chance: float) -> float:
    """Return 1/2 + 1/γ with γ = τ(1 − τ)ⁿ⁻¹, for fresh samples.

    Age falls to one slot at each success, and the gaps Y are geometric: 1 + E[Y²]/(2E[Y]).
    """
    return 0.5 + 1 / (chance * (1 - chance) ** (nodes - 1))


def noma_sum_bps_per_hz(mean_snr: float) -> float:
    """Return the mean of log₂(1 + γh₁ + γh₂) for two Rayleigh links: (1 − 1/γ) C + 1/ln 2.

    C is the capacity of one of them. It follows from integrating by parts over the Erlang law.
    """
    return (1 - 1 / mean_snr) * fading.rayleigh_capacity_bps_per_hz(mean_snr) + 1 / math.log(2)


def best_fade_bps_per_hz(mean_snr: float, links: int) -> float:
    """Return the mean of log₂(1 + γ max h) over n Rayleigh links: Σ (−1)ᵏ⁺¹ (n choose k) C(γ/k).

    The density of the largest fade is that sum of exponential ones, with means 1/k.
    """
    return sum(
        math.pow(-1, k + 1)
        * math.comb(links, k)
        * fading.rayleigh_capacity_bps_per_hz(mean_snr / k)
        for k in range(1, links + 1)
    )


def cqi_transfer(scale: float) -> Data:
    scenario = fading.long_transfer(scale / 4)
    scenario["radio"]["link"] = {"model": "cqi", "thresholds": [f"{db} dB" for db in THRESHOLDS_DB]}
    return scenario | {"devices": {"cqi": scenario["devices"]["capacity"]}}


def slotted_nodes(scale: float) -> Data:
    arrivals = {"model": "bernoulli", "slot": "1 s", "probability": CHANCE}
    samples = {"arrivals": arrivals, "size": "1 kbit", "result": {"to": "station"}}
    return steady(4_000 * scale, "aloha", {"count": NODES, "tasks": samples}) | {
        "agent": "offload",
        "radio": {"model": "shared", "rate": "1 kbit/s", "sharing": "aloha"},
        "stations": {"gateway": {}},
    }


def saturated_pair(scale: float) -> Data:
    """Return two devices on one subcarrier, each with a next task ready as the last one ends."""
    scenario = fading.long_transfer(scale / 20)
    device = scenario["devices"]["capacity"]
    chain = {"model": "chain", "gap": "0 s", "total": "1e6 Tbit"}
    tasks = {"arrivals": chain, "size": f"{2 * fading.BANDWIDTH_HZ} bit"}
    scenario["radio"]["access"] = {"model": "noma", "users": 2}
    return scenario | {"devices": {"noma": device | {"count": 2, "tasks": tasks}}}


def fair_cell(scale: float) -> Data:
    """Return equal devices that never pause. A mean over the whole run lets the best fade win."""
    scenario = saturated_pair(8 * scale)
    device = scenario["devices"]["noma"]
    del scenario["radio"]["access"]
    scenario["radio"] |= {"scheduler": "proportional_fair", "average": 1_000_000}
    tasks = device["tasks"] | {"size": f"{FAIR_TASK_S * fading.BANDWIDTH_HZ} bit"}
    return scenario | {"devices": {"fair": device | {"count": NODES, "tasks": tasks}}}


def _gain_over_turns(summary: Summary) -> float:
    """The tasks that are under way at the end count as half done."""
    tasks = (read(summary, "tasks", "on_time") or 0.0) + NODES / 2
    return FAIR_TASK_S * tasks / float(summary["duration_s"]) / _TURNS_BPS_PER_HZ


def _sum_bps_per_hz(summary: Summary) -> float:
    """The two tasks that are under way at the end count as half done."""
    tasks = (read(summary, "tasks", "on_time") or 0.0) + 1
    return 2 * tasks / float(summary["duration_s"])


_CQI_BPS_PER_HZ = stepped_rayleigh_bps_per_hz(fading.MEAN_SNR, THRESHOLDS_DB, EFFICIENCIES)
_FAIR_GAIN = best_fade_bps_per_hz(fading.MEAN_SNR, NODES) / _TURNS_BPS_PER_HZ
CASES = [
    Case("Rayleigh CQI", cqi_transfer, [Figure("bit/s/Hz", _CQI_BPS_PER_HZ, fading.bps_per_hz)]),
    Case("Slotted ALOHA", slotted_nodes, [mean_age(slotted_aloha_age_slots(NODES, CHANCE))]),
    Case(
        "NOMA sum rate",
        saturated_pair,
        [Figure("bit/s/Hz", noma_sum_bps_per_hz(fading.MEAN_SNR), _sum_bps_per_hz)],
    ),
    Case("Proportional fair", fair_cell, [Figure("gain", _FAIR_GAIN, _gain_over_turns)]),
]
