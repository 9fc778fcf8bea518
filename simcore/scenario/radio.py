"""Schema: the radio and the backhaul."""

from __future__ import annotations

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import field_validator

from edgelark.simcore import extension
from edgelark.simcore.errors import Fault, InputError
from edgelark.simcore.inputs import units
from edgelark.simcore.inputs.topology import read_topology
from edgelark.simcore.scenario import limits, rules
from edgelark.simcore.scenario.plugins import Plugin
from edgelark.simcore.scenario.spec import EXISTING_FILE, Spec, fault, models, one_of, unreadable
from edgelark.simcore.scenario.values import Rule

_DISTANCE = Rule(units.LENGTH, positive=True, varies=False)


class LogDistance(Spec):
    model: str = "log_distance"
    reference_loss: Annotated[float, rules.SIGNED_DECIBELS]
    reference_distance: Annotated[float, _DISTANCE]
    exponent: Annotated[float, Rule(units.NUMBER, high=10.0, varies=False)]
    min_distance: Annotated[float, _DISTANCE] = 1.0


class RayleighFading(Spec):
    model: str = "rayleigh"
    coherence_time: Annotated[float, rules.FIXED_INTERVAL]


class _KFactor(Rule):
    def parse(self, raw: object) -> Any:
        if isinstance(raw, str) and raw.strip().lower().endswith("db"):
            return 10 ** (rules.SIGNED_DECIBELS.number(raw) / 10)
        return super().parse(raw)


class RicianFading(Spec):
    model: str = "rician"
    coherence_time: Annotated[float, rules.FIXED_INTERVAL]
    k_factor: Annotated[float, _KFactor(units.NUMBER, varies=False)]


class _Radio(Spec):
    model: str
    downlink_rate: Annotated[float, rules.LINK_RATE] = math.inf
    scheduler: Annotated[str, one_of("fcfs", "agent")] = "fcfs"


class FixedRadio(_Radio):
    model: str = "fixed"
    rate: Annotated[float, rules.LINK_RATE]

    def faults(self) -> Iterator[Fault]:
        if self.scheduler == "agent":
            yield fault("scheduler", "has nothing to divide under fixed. Use shared or ofdma.")


class SharedRadio(_Radio):
    model: str = "shared"
    rate: Annotated[float, Rule(units.DATA_RATE, positive=True, varies=False)]
    sharing: Annotated[str, one_of("equal", "sqrt_battery", "serial")] = "equal"

    def faults(self) -> Iterator[Fault]:
        if self.scheduler == "agent" and self.changed("sharing"):
            yield fault("sharing", "has no effect when an agent schedules. Remove one of them.")


def _noise_rule(text: str) -> Rule:
    return Rule(units.NOISE_DENSITY if "hz" in text.lower() else units.POWER, positive=True)


class OfdmaRadio(_Radio):
    model: str = "ofdma"
    subcarriers: Annotated[
        float,
        Rule(units.NUMBER, 1, limits.SUBCARRIERS, integer=True, unlimited=True, varies=False),
    ]
    subcarrier_bandwidth: Annotated[float, Rule(units.FREQUENCY, positive=True, varies=False)]
    noise: str
    path_loss: Annotated[
        LogDistance | Plugin,
        models({"log_distance": LogDistance}, extension.PathLoss, lambda raw: "log_distance"),
    ]
    shadowing: Annotated[float, Rule(units.DECIBEL, high=30.0, varies=False)] = 0.0
    fading: Annotated[
        RayleighFading | RicianFading | Plugin | None,
        models(
            {"none": None, "rayleigh": RayleighFading, "rician": RicianFading}, extension.Fading
        ),
    ] = None

    @field_validator("noise")
    @classmethod
    def _check_noise(cls, text: str) -> str:
        _noise_rule(text).number(text)
        return text

    @property
    def noise_w(self) -> float:
        """The noise on one subcarrier, whether it was given as that or as a density."""
        rule = _noise_rule(self.noise)
        per_hz = rule.dimension is units.NOISE_DENSITY
        return rule.number(self.noise) * (self.subcarrier_bandwidth if per_hz else 1)


Radio = FixedRadio | SharedRadio | OfdmaRadio
RADIO = models({"ofdma": OfdmaRadio, "fixed": FixedRadio, "shared": SharedRadio})


class BackhaulLink(Spec):
    between: tuple[str, str]
    rate: Annotated[float | None, rules.LINK_RATE] = None
    latency: Annotated[float | None, rules.FIXED_TIME] = None


class Backhaul(Spec):
    """A star through the cloud, or a graph whose links default to `rate` and `latency`."""

    rate: Annotated[float | None, rules.LINK_RATE] = None
    latency: Annotated[float | None, rules.FIXED_TIME] = None
    links: list[BackhaulLink] | None = None
    file: Annotated[Path | None, EXISTING_FILE] = None

    def faults(self) -> Iterator[Fault]:
        if self.links is not None and self.file:
            yield fault("file", "cannot stand beside links. Keep one of them.")
        elif self.file:
            try:
                read_topology(self.file)
            except InputError as error:
                yield unreadable("file", error)

    def edges(self, stations: list[str]) -> list[tuple[str, str, float, float]]:
        """Return each link's ends, rate in bit/s and latency in seconds."""
        given: list[tuple[str, str, float | None, float | None]]
        if self.file:
            given = [(k.a, k.b, k.rate_bps, k.latency_s) for k in read_topology(self.file).links]
        elif self.links is not None:
            given = [(*link.between, link.rate, link.latency) for link in self.links]
        else:
            given = [(station, "cloud", None, None) for station in stations]
        rate_bps, latency_s = self.rate or math.inf, self.latency or 0.0
        return [(a, b, r or rate_bps, latency_s if t is None else t) for a, b, r, t in given]
