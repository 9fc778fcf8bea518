"""The ranges that an agent's numbers must lie in."""

import math
import operator
from numbers import Real
from typing import Any, Final

from edgelark.simcore import limits
from edgelark.simcore.errors import ImpossibleAction
from edgelark.simcore.kernel.compute.processor import Processor
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.radio.band import Band

_SLACK: Final = 1e-6  # a learner's float32 may land just past a bound
_MOST_INDICES: Final = 1e7  # of an unlimited band


def within(name: str, value: Any, low: float, high: float, node: str = "") -> float:
    if isinstance(value, float):
        number = float(value)
    elif isinstance(value, bool) or not isinstance(value, (int, Real)):
        raise ImpossibleAction(f"{_on(name, node)} is {value!r}. Give a number, in SI units.")
    else:
        number = _as_float(value)
    if low <= number <= high:
        return number
    if low * (1 - _SLACK) <= number <= high * (1 + _SLACK):
        return min(max(number, low), high)
    shown = "NaN" if math.isnan(number) else f"{number:g}"
    raise ImpossibleAction(f"{_on(name, node)} is {shown}. It must be from {low:g} to {high:g}.")


def _as_float(value: Any) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def _on(name: str, node: str) -> str:
    return f"{name} on {node}" if node else name


def whole(name: str, value: Any, low: float, high: float) -> int:
    number = within(name, value, low, high)
    if number != float(int(number)):
        raise ImpossibleAction(f"{name} is {value}. Give a whole number.")
    return int(number)


def checked_power_w(device: Node, power_w: Any, subcarriers: int | None) -> float:
    """Zero, which pauses, is always allowed."""
    uplink = device.transmitter
    least_w, most_w = uplink.hardware.power_range_w(subcarriers or uplink.subcarriers)
    if least_w and isinstance(power_w, Real) and float(power_w) == 0.0:
        return 0.0
    return within("power_w", power_w, least_w, most_w, device.name)


def checked_sending(
    band: Band | None, device: Node, power_w: Any, subcarriers: Any
) -> tuple[float | None, int | None]:
    """Check a power and a width, of which None is left to the device.

    Where a bound on each subcarrier ties them together, one that is given settles the other.
    """
    uplink = device.transmitter
    width = None if subcarriers is None else checked_subcarriers(band, device, subcarriers)
    if uplink.hardware.ties_power_to_width() and (width or power_w):
        if power_w and band is not None and band.is_even:  # it is narrowed to what the power fills
            least_w = uplink.hardware.power_range_w(uplink.hardware.fewest)[0]
            most_w = uplink.hardware.power_range_w(width or uplink.subcarriers)[1]
            return within("power_w", power_w, least_w, most_w, device.name), width
        width = width or uplink.subcarriers
        if power_w is None and not uplink.paused:
            least_w, most_w = uplink.hardware.power_range_w(width)
            power_w = min(max(uplink.power_w, least_w), most_w)
    return None if power_w is None else checked_power_w(device, power_w, width), width


def subcarrier_range(band: Band | None, device: Node) -> tuple[int, int]:
    own = device.transmitter.hardware
    pool = 1.0 if band is None or device.is_wired else band.subcarriers
    return own.fewest, int(min(min(own.most, pool), limits.SUBCARRIERS))


def checked_subcarriers(band: Band | None, device: Node, subcarriers: Any) -> int:
    if band is None or device.is_wired:
        raise ImpossibleAction("subcarriers can be chosen only under ofdma.")
    fewest, most = subcarrier_range(band, device)
    return whole("subcarriers", subcarriers, fewest, most)


def checked_indices(band: Band, subcarriers: Any) -> list[int]:
    """Check the indices of some subcarriers."""
    indices = [operator.index(each) for each in subcarriers]
    for index in indices:
        if not 0 <= index < min(band.subcarriers, _MOST_INDICES):
            raise ImpossibleAction(f"the station has no subcarrier {index}. Indices count from 0.")
    return indices


def checked_frequency_hz(processor: Processor | None, node: str, frequency_hz: Any) -> float:
    if processor is None:
        raise ImpossibleAction(f"{node} has no processor whose clock could be set.")
    return within("frequency_hz", frequency_hz, processor.chip.min_hz, processor.chip.max_hz, node)
