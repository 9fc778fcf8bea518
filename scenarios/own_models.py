"""A script with its own path loss, fading, arrivals, queue order and harvester"""

import math
from collections.abc import Iterator

from numpy.random import Generator
from numpy.typing import ArrayLike

from edgelark import WorkView


class TwoSlope:
    """Free space at 2.4 GHz up to a break point, and an exponent of 4 beyond it."""

    def __init__(self, break_m: float = 20.0) -> None:
        self.break_m = break_m

    def loss_db(self, distance_m: float) -> float:
        distance_m = max(distance_m, 1.0)
        beyond = max(distance_m / self.break_m, 1.0)
        return 40 + 20 * math.log10(distance_m) + 20 * math.log10(beyond)


class Nakagami:
    """Nakagami-m fading: the power gain is gamma distributed, with mean 1."""

    coherence_time_s = 0.05

    def __init__(self, m: float = 2.0) -> None:
        self.m = m

    def gains(self, rng: Generator, count: int) -> ArrayLike:
        return rng.gamma(self.m, 1 / self.m, count)


class Bursts:
    """Three tasks at once, two seconds apart on average."""

    def times_s(self, rng: Generator) -> Iterator[float]:
        time_s = 0.0
        while True:
            time_s += rng.exponential(2.0)
            yield from [time_s] * 3


class LatestStart:
    """First the work that must start soonest to meet its deadline on a 3 GHz core."""

    def rank(self, work: WorkView) -> float:
        return (work.task.due_s or math.inf) - work.remaining / 3e9


class Vibration:
    """20 mW while a machine runs for 5 s, then nothing for 1 to 9 s."""

    def steps(self, rng: Generator) -> Iterator[tuple[float, float]]:
        while True:
            yield 5.0, 0.02
            yield rng.uniform(1.0, 9.0), 0.0


scenario = {
    "duration": "60 s",
    "agent": "offload",
    "radio": {
        "model": "ofdma",
        "subcarriers": 16,
        "subcarrier_bandwidth": "180 kHz",
        "noise": "-165 dBm/Hz",
        "path_loss": TwoSlope(break_m=15.0),
        "fading": Nakagami(m=3.0),
    },
    "stations": {
        "hall": {
            "position": "grid",
            "server": {"frequency": "3 GHz", "queue": {"order": LatestStart()}},
        }
    },
    "devices": {
        "monitor": {
            "count": 10,
            "transmitter": {"power": "100 mW", "subcarriers": 2},
            "battery": {"capacity": "100 mJ", "restart": "10%"},
            "harvester": Vibration(),
            "tasks": {
                "arrivals": Bursts(),
                "size": "200 kbit",
                "cycles": {"uniform": [5e7, 1.5e8]},
                "deadline": "500 ms",
            },
        }
    },
}
