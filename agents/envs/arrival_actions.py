"""From levels in [−1, 1] to a clock, a power and a width, and the grid of them that DQN has."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import product
from math import inf

from edgelark.agents.envs.devices import Observed

NEIGHBOUR = "neighbour_"  # begins the names of targets that get the device's own settings
_CLOCKS = (-1.0, -0.75, -0.5, -0.25, 0.0, 0.5, 1.0)
_POWERS = (-0.6, -0.2, 0.2, 0.6, 1.0)
_WIDTHS = (-1.0, 0.0, 1.0)
_WIDEST = 16  # times the default, where a station's subcarriers have no limit


def grid(targets: list[str], controls: tuple[str, ...]) -> list[tuple[int, dict[str, float]]]:
    """Return each choice: the index of a target, and the levels of the controls that it has."""
    found: list[tuple[int, dict[str, float]]] = []
    for index, target in enumerate(targets):
        own = (
            {"clock": _CLOCKS} if target == "local" else {"power": _POWERS, "subcarriers": _WIDTHS}
        )
        settable = () if target.startswith(NEIGHBOUR) else controls
        own = {name: levels for name, levels in own.items() if name in settable}
        found += ((index, dict(zip(own, each, strict=True))) for each in product(*own.values()))
    return found


def clock_hz(seen: Observed, level: float | None) -> float | None:
    if level is None or seen.cpu is None or (top_hz := seen.cpu.max_frequency_hz) == inf:
        return None
    low_hz = max(seen.cpu.min_frequency_hz, top_hz / 10)
    return low_hz + (top_hz - low_hz) * (level + 1) / 2


def sending(
    seen: Observed, levels: Mapping[str, float], version: int
) -> tuple[float | None, int | None]:
    """Return the power and the subcarriers of what is sent. One without a level is the device's."""
    if not (seen.noise_w and seen.max_power_w):
        return None, None
    count = _width(seen, levels["subcarriers"], version) if "subcarriers" in levels else None
    return seen.power_w(levels["power"], count) if "power" in levels else None, count


def _width(seen: Observed, level: float, version: int) -> int:
    (fewest, most), share = seen.widths, (level + 1) / 2
    if version == 1:
        most = min(most, 4 * seen.device.subcarriers) if seen.any_width else most
        return round(fewest + (most - fewest) * share)
    most = min(most, _WIDEST * seen.device.subcarriers) if seen.is_unbounded else most
    count: int = round(fewest * (most / fewest) ** share)
    return count
