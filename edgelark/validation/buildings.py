"""The line of sight among random buildings."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from edgelark.simcore.hooks import Agent
from edgelark.simcore.randomness import stream
from edgelark.validation.case import Case, Data, Figure, read

PER_M2, LENGTH_M, WIDTH_M = 4e-4, 30.0, 15.0  # of the buildings
LINK_M, APART_M = 60.0, 100.0  # no building can touch two links
LEAST_CLEAR_GAIN = 10**-8.9  # under umi a link loses 81 dB in sight, and 97 dB out of it


def sight_chance(distance_m: float) -> float:
    """Return exp(−(βr + p)), with β = 2λ(L + W)/π and p = λLW.

    A rectangle at a random angle meets a line of length r if its centre lies in a region whose
    mean area is 2r(L + W)/π + LW. The number of centres there is Poisson.
    """
    area_m2 = 2 * distance_m * (LENGTH_M + WIDTH_M) / math.pi + LENGTH_M * WIDTH_M
    return math.exp(-PER_M2 * area_m2)


class Surveyor(Agent):
    """Records the share of devices that see the station of their own number."""

    tick_s = 1.0

    def on_tick(self, view: Any) -> None:
        gains = [device.mean_gain(f"mast-{index}") for index, device in enumerate(view.devices)]
        view.record("in sight", float(np.mean(np.greater(gains, LEAST_CLEAR_GAIN))))


def _points(points: Any) -> list[list[str]]:
    """Write complex numbers as x and y."""
    return [[f"{point.real:.3f} m", f"{point.imag:.3f} m"] for point in points]


def random_town(scale: float, seed: int = 1) -> Data:
    """Links lie along the x axis, in a strip with all the buildings that could touch them."""
    links, rng = round(100 * scale), stream(seed, "town")
    margin_m = math.hypot(LENGTH_M, WIDTH_M) / 2
    count = rng.poisson(PER_M2 * links * APART_M * 2 * margin_m)
    centres = rng.uniform(0, links * APART_M, count) + 1j * rng.uniform(-margin_m, margin_m, count)
    turns = np.exp(1j * rng.uniform(0, math.pi, count))
    shape = np.array([1, 1, -1, -1]) * LENGTH_M / 2 + np.array([-1j, 1j, 1j, -1j]) * WIDTH_M / 2
    masts_m = margin_m + APART_M * np.arange(links)
    return {
        "duration": "1.5 s",
        "agent": Surveyor(),
        "buildings": [
            {"corners": _points(centre + turn * shape), "height": "20 m"}
            for centre, turn in zip(centres, turns, strict=True)
        ],
        "radio": {
            "model": "ofdma",
            "subcarriers": 1,
            "subcarrier_bandwidth": "1 MHz",
            "noise": "-100 dBm",
            "carrier": "3.5 GHz",
            "path_loss": "umi",
            "shadowing": "0 dB",
        },
        "stations": {"mast": {"count": links, "position": {"sequence": _points(masts_m)}}},
        "devices": {
            "walker": {"count": links, "position": {"sequence": _points(masts_m + LINK_M)}}
        },
    }


CASES = [
    Case(
        "Random buildings",
        random_town,
        [Figure("in sight", sight_chance(LINK_M), lambda s: read(s, "custom", "in sight"))],
        takes_seed=True,
    )
]
