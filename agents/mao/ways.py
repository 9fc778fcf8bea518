"""A whole task's way to one target, as a function of the device's clock or transmit power.

Times and energies are the look-ahead's. The paper adds one thing: it knows the channel of the
present fading block, where the look-ahead takes the mean.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from scipy.optimize import brentq

from edgelark.agents.planner.fades import PresentFades, known_block_s
from edgelark.simcore.api import DeviceView, Part, Stage, Task, View

Curve = Callable[[float], tuple[float, float]]  # from a setting to a time and an energy
_LOWEST = 1e-9  # of the highest setting, where the device has no least one
_PRECISION = 1e-9  # of a setting's logarithm
_STEP = 1e-4  # of that logarithm, for a slope


class Choice(NamedTuple):
    part: Part
    delay_s: float
    energy_j: float


class Way:
    """Delay falls and energy rises with the setting: the clock if local, and else the power.

    Queues and all other steps are as the kernel estimates them.
    """

    def __init__(self, task: Task, target: str, view: View) -> None:
        device, self.part = view.device(task.device), Part(target, cores=1)
        stages = view.stages(task, self.part)
        kind = "cpu" if target == "local" else "uplink"
        own = next((s for s in stages if (s.kind, s.node) == (kind, device.name)), None)
        self.curve: Curve | None = None
        least = most = 1.0
        if own and 0 < own.length_s < math.inf:
            if target == "local" and (cpu := device.cpu):
                self.curve = lambda hz: _taken(own.under(frequency_hz=hz))
                least, most = cpu.min_frequency_hz, cpu.max_frequency_hz
            elif view.radio.model == "ofdma":
                is_next = own is stages[0] and not own.ready_s
                self.curve = _sending(device, own, is_next, view)
                least, most = device.power_range_w()
        self.range = math.log(max(least, most * _LOWEST)), math.log(most)
        # The delay is `others_s` plus the step that the setting governs, and at least `floor_s`.
        self.floor_s = self.others_j = 0.0
        self.others_s = -math.inf
        for stage in stages:
            self.floor_s = max(self.floor_s, stage.ready_s)
            if stage is own and self.curve:
                self.others_s = self.floor_s
            else:
                self.floor_s += stage.length_s
                self.others_s += stage.length_s
                self.others_j += stage.energy_j if stage.node == device.name else 0.0

    def best(
        self, per_s: float, per_j: float, within_s: float, least_j: float, most_j: float
    ) -> Choice | None:
        """Return the setting of the least priced delay and energy, if any keeps the bounds.

        `least_j` gives way where even the highest setting spends less.
        """
        (low, high), at = self.range, self._at
        if not self.floor_s < math.inf:
            return None
        if at(high)[1] > most_j:
            high = _crossing(lambda x: at(x)[1] - most_j, low, high) - 2 * _PRECISION
        delay_s, energy_j = at(high)
        if delay_s > within_s or delay_s == math.inf or energy_j > most_j:
            return None
        if self.curve is None:
            return Choice(self.part, delay_s, energy_j)

        def slope(x: float) -> float:
            (slow_s, slow_j), (fast_s, fast_j) = at(x - _STEP), at(x)
            if slow_s == math.inf:
                return -1.0
            return per_s * (fast_s - slow_s) + per_j * (fast_j - slow_j)

        x = _crossing(slope, low, high) if per_j else high
        if at(x)[0] > within_s:
            x = _crossing(lambda x: within_s / at(x)[0] - 1, x, high) + 2 * _PRECISION
        if at(x)[1] < least_j:
            x = _crossing(lambda x: at(x)[1] - least_j, x, high)
        x = min(max(x, low), high)
        setting = math.exp(x)
        if self.part.target == "local":
            return Choice(self.part._replace(frequency_hz=setting), *at(x))
        return Choice(self.part._replace(power_w=setting), *at(x))

    def _at(self, log_setting: float) -> tuple[float, float]:
        if self.curve is None:
            return self.floor_s, self.others_j
        length_s, energy_j = self.curve(math.exp(log_setting))
        return max(self.floor_s, self.others_s + length_s), self.others_j + energy_j


def _crossing(rising: Callable[[float], float], low: float, high: float) -> float:
    """Return where a function passes 0, or the end of the range that is nearest to that."""
    if rising(high) <= 0:
        return high
    return low if rising(low) >= 0 else float(brentq(rising, low, high, xtol=_PRECISION))


def _taken(stage: Stage) -> tuple[float, float]:
    return stage.length_s, stage.energy_j


def _sending(device: DeviceView, upload: Stage, is_next: bool, view: View) -> Curve:
    """An upload that starts now meets the present gains until their block ends, then the mean."""
    bits, block_s = upload.length_s * device.rate_bps(), known_block_s(view)  # with mean attempts
    fades, width = PresentFades(view, device, block_s), device.subcarriers
    # Its subcarriers are known only if they are free now.
    is_free = view.station(device.station).link.in_use + width <= view.radio.subcarriers
    known_s = fades.left_s() if is_next and block_s and is_free else 0.0

    def curve(power_w: float) -> tuple[float, float]:
        now_bps = fades.rate_bps(power_w, width) if known_s else 0.0
        if now_bps * known_s >= bits:
            return bits / now_bps, bits / now_bps * device.drawn_w(power_w)
        rest = upload.under(upload.amount * (1 - now_bps * known_s / bits), power_w)
        return known_s + rest.length_s, known_s * device.drawn_w(power_w) + rest.energy_j

    return curve
