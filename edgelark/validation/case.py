"""What a case is made of, and the pieces that several subjects use."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

WARMUP_S = 200

Data = dict[str, Any]
Summary = dict[str, Any]


@dataclass(frozen=True)
class Figure:
    """A quantity with a known value, and how to read it from a run's summary."""

    name: str
    exact: float
    read: Callable[[Summary], float | None]
    tolerance: float = 0.0  # relative, for a value that another simulator gave


@dataclass(frozen=True)
class Case:
    """An ordinary scenario, built for a scale of the sample, and the figures that it checks."""

    name: str
    scenario: Callable[..., dict[str, Any]]
    figures: Sequence[Figure]
    takes_seed: bool = False  # after the scale, if the scenario itself is drawn
    simulator: str = ""  # that gave the values, if no formula did


def steady(seconds: float, group: str, device: Data) -> Data:
    """Return a scenario of one device. Its group's name gives each case draws of its own."""
    duration = f"{WARMUP_S + round(seconds)} s"
    return {"duration": duration, "warmup": f"{WARMUP_S} s", "devices": {group: device}}


def read(summary: Summary, *keys: str) -> float | None:
    found: Any = summary
    for key in keys:
        found = found[key]
    return None if found is None else float(found)


mean_age = partial(Figure, "mean age (s)", read=lambda s: read(s, "aoi", "mean_s"))
miss_rate = partial(Figure, "miss rate", read=lambda s: read(s, "deadline_miss_rate"))
