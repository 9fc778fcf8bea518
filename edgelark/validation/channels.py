"""The correlations of fading, and coverage in a Poisson field of senders.

Under a correlation ρ of the amplitudes, the power gains have ρ²ᵏ after k blocks. Andrews, Baccelli
and Ganti (2011, arXiv:1009.0516) treat coverage on the downlink, whose layout the field mirrors.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from edgelark.simcore.hooks import Agent
from edgelark.simcore.randomness import stream
from edgelark.validation.case import Case, Data, Figure, read
from edgelark.validation.fading import BANDWIDTH_HZ, faded_link

CORRELATION, LAGS, SUBCARRIERS = 0.9, (1, 5), 32
SPREAD_S, SPACINGS = 1e-7, (1, 4)
SENDERS, APART_M = 10, 3.0


def poisson_coverage(threshold: float) -> float:
    """Return 1/(1 + √T atan √T), the chance that the nearest sender's SIR is above T.

    It holds for gains of d⁻⁴ with Rayleigh fading. With a density δ and the nearest sender at r,
    the chance is exp(−πδr² √T atan √T), and πδr² is exponential with mean 1.
    """
    return 1 / (1 + math.sqrt(threshold) * math.atan(math.sqrt(threshold)))


def power_correlation(apart_hz: float, spread_s: float) -> float:
    """Return 1/(1 + (2π Δf σ)²), that of Rayleigh gains whose echoes have exponential delays."""
    return 1 / (1 + (math.tau * apart_hz * spread_s) ** 2)


def _correlation(fades: Any, lag: int) -> float:
    """Return 1 − E[(hₜ₊ₖ − hₜ)²] / 2, the correlation of gains whose variance is 1."""
    return float(1 - np.mean((fades[lag:] - fades[:-lag]) ** 2) / 2)


class Sounder(Agent):
    """Records the correlation of the gains from block to block, and between subcarriers."""

    tick_s = 1.0

    def __init__(self, blocks: int) -> None:
        self.blocks = blocks
        self.fades: list[Any] = []

    def on_tick(self, view: Any) -> None:
        device = view.devices[0]
        self.fades.append(np.array(device.gains(range(SUBCARRIERS))) / device.mean_gain())
        if len(self.fades) == self.blocks:
            fades = np.array(self.fades)
            for lag in LAGS:
                view.record(f"lag {lag}", _correlation(fades, lag))
            for spacing in SPACINGS:
                view.record(f"{spacing} MHz", _correlation(fades.T, spacing))


def sounded_link(scale: float) -> Data:
    blocks = round(400 * scale)
    scenario: Data = faded_link("sounded", [], blocks) | {"agent": Sounder(blocks)}
    scenario["radio"]["subcarriers"] = SUBCARRIERS
    scenario["radio"]["fading"]["correlation"] = CORRELATION
    return scenario


def spread_link(scale: float) -> Data:
    scenario = sounded_link(scale)
    scenario["radio"]["fading"] |= {"correlation": 0, "delay_spread": f"{SPREAD_S} s"}
    return scenario


class Scatter:
    """Each second, moves the sender that starts k places out to point k of a new field.

    With one point in π m², the squares of the distances are a Poisson process of rate 1.
    """

    def __init__(self, seed: int, blocks: int) -> None:
        self.seed = seed
        self.blocks = blocks

    def waypoints(self, start_m: tuple[float, float], rng: Any) -> Iterator[tuple[float, ...]]:
        gaps_m2 = stream(self.seed, "field").exponential(size=(self.blocks, SENDERS))
        distances_m = np.sqrt(gaps_m2.cumsum(axis=1)[:, round(start_m[0] / APART_M)])
        return ((float(second), x_m, 0.0) for second, x_m in enumerate(distances_m.tolist(), 1))


def poisson_field(scale: float, seed: int = 1) -> Data:
    """The nearest sender needs an SIR of 1 at the middle. The others serve stations of their own.

    The noise is the mean interference of the points beyond the last sender.
    """
    blocks = round(150 * scale)
    each = {"arrivals": {"model": "periodic", "period": "1 s"}, "size": "1 Mbit"}
    scenario = faded_link("nearest", each | {"deadline": "1 s", "late": "drop"}, blocks + 1)
    scenario["warmup"] = "1 s"
    law = {"reference_loss": "0 dB", "reference_distance": "1 m", "exponent": 4}
    scenario["radio"] |= {
        "path_loss": law | {"min_distance": "0.1 m"},
        "noise": f"{1 / SENDERS} W",
        "interference": "co_channel",
        "handover": {"margin": "100 dB"},
    }
    sender = {
        "transmitter": {"power": "1 W"},
        "mobility": {"model": Scatter, "seed": seed, "blocks": blocks, "update": "1 s"},
    }
    others = {
        "count": SENDERS - 1,
        "position": {"sequence": [[f"{k * APART_M} m", "0 m"] for k in range(1, SENDERS)]},
    }
    endless = {"arrivals": {"model": "list", "times": ["0 s"]}, "size": "1e6 Tbit"}
    scenario["stations"]["other"] = others
    scenario["devices"]["nearest"] |= sender | {"position": ["0 m", "0 m"]}
    scenario["devices"]["field"] = others | sender | {"tasks": endless}
    return scenario


def _custom(name: str, summary: Data) -> float | None:
    return read(summary, "custom", name)


def _coverage(summary: Data) -> float | None:
    missed = read(summary, "deadline_miss_rate")
    return None if missed is None else 1 - missed


CASES = [
    Case(
        "Correlated fading",
        sounded_link,
        [Figure(f"lag {k}", CORRELATION ** (2 * k), partial(_custom, f"lag {k}")) for k in LAGS],
    ),
    Case(
        "Delay spread",
        spread_link,
        [
            Figure(
                f"{k} MHz",
                power_correlation(k * BANDWIDTH_HZ, SPREAD_S),
                partial(_custom, f"{k} MHz"),
            )
            for k in SPACINGS
        ],
    ),
    Case(
        "Poisson field",
        poisson_field,
        [Figure("coverage", poisson_coverage(1.0), _coverage)],
        takes_seed=True,
    ),
]
