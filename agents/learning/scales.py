"""From physical values to numbers near 1, and back from actions in [−1, 1]."""

from __future__ import annotations

from math import log10
from typing import Any

import numpy as np

from edgelark.simcore.errors import ImpossibleAction
from edgelark.simcore.kernel.nodes import Device
from edgelark.simcore.scenario.schema import Scenario

LIMIT = 5.0  # no feature lies outside ±LIMIT
_LEAST_POWER = 1e-3  # of the highest


def ratio(value: float) -> float:
    """Take 0 to ∞ to 0 to 2, with 1 at 1."""
    return 2 - 2 / (1 + value)


def snr(device: Device) -> float:
    """Return the mean SNR at the serving station at full power, in units of 20 dB."""
    if device.band is None or device.station is None:
        return 0.0
    uplink = device.uplink
    signal_w = device.gain(device.station) * uplink.max_power_w / uplink.subcarriers
    return min(log10(signal_w / device.band.noise_w + 1e-4) / 2, LIMIT)


def power_w(device: Device, level: float, subcarriers: int) -> float:
    """Return a power that is even in decibels, with the device's highest at 1."""
    least_w, most_w = device.uplink.power_range_w(subcarriers)
    return float(most_w * max(least_w / most_w, _LEAST_POWER) ** ((1 - level) / 2))


def checked_action(action: Any, size: int) -> list[float]:
    values = np.asarray(action, dtype=float).ravel()
    if len(values) != size or np.isnan(values).any():
        raise ImpossibleAction(f"the action is {action}. Give {size} numbers from -1 to 1.")
    clipped: list[float] = values.clip(-1, 1).tolist()
    return clipped


def checked_choice(action: Any, count: int) -> int:
    if not 0 <= (index := int(action)) < count or index != action:
        raise ImpossibleAction(
            f"the action is {action}. Give a whole number from 0 to {count - 1}."
        )
    return index


NETWORK = ("connected", "speed", "interference")  # seen only where the world moves or fails


def has_dynamics(scenario: Scenario) -> bool:
    return scenario.unreliable or getattr(scenario.radio, "interference", "none") != "none"


def network(device: Device) -> tuple[float, float, float]:
    interference = device.station.medium.interference() if device.station else 0.0
    return device.connected(), ratio(device.speed_m_s / 10), min(log10(1 + interference) / 2, LIMIT)
