"""The ranges that an agent's numbers must lie in."""

from __future__ import annotations

from numbers import Real
from typing import TYPE_CHECKING, Any

from edgelark.simcore.errors import ImpossibleAction
from edgelark.simcore.scenario import limits

if TYPE_CHECKING:
    from edgelark.simcore.kernel.nodes import Device
    from edgelark.simcore.kernel.processor import Processor

_SLACK = 1e-6  # a learner's float32 may land just past a bound


def within(name: str, value: Any, low: float, high: float) -> float:
    if type(value) is not float:
        if not isinstance(value, Real) or isinstance(value, bool):
            raise ImpossibleAction(f"{name} is {value!r}. Give a number, in SI units.")
        value = float(value)
    number: float = value
    if low <= number <= high:
        return number
    if low * (1 - _SLACK) <= number <= high * (1 + _SLACK):
        return min(max(number, low), high)
    shown = "NaN" if number != number else f"{number:g}"
    raise ImpossibleAction(f"{name} is {shown}. It must be from {low:g} to {high:g}.")


def checked_power_w(device: Device, power_w: Any) -> float:
    return within(f"power_w on {device.name}", power_w, 0.0, device.uplink.max_power_w)


def checked_subcarriers(device: Device, subcarriers: Any) -> int:
    if device.band is None:
        raise ImpossibleAction("subcarriers can be chosen only under ofdma.")
    most = min(device.band.subcarriers, limits.SUBCARRIERS)
    if (number := within("subcarriers", subcarriers, 1, most)) != int(number):
        raise ImpossibleAction(f"subcarriers is {subcarriers}. Give a whole number.")
    return int(number)


def checked_frequency_hz(processor: Processor | None, node: str, frequency_hz: Any) -> float:
    if processor is None:
        raise ImpossibleAction(f"{node} has no processor whose clock could be set.")
    chip = processor.chip
    return within(f"frequency_hz on {node}", frequency_hz, chip.min_hz, chip.max_hz)
