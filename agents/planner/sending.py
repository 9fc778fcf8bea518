"""The powers and widths that are worth a try.

The energy and the subcarrier-seconds of an upload depend on the power on each subcarrier alone. At
one such power the widest transfer is the soonest and fades least. So one ladder holds them all:
from the top power on few subcarriers, to the top power on the most, and on down in power.
"""

from __future__ import annotations

import math
from typing import Final, final

from mypy_extensions import i64, mypyc_attr

from edgelark.agents.planner.ways import Setting
from edgelark.simcore.api import DeviceView

_RUNG: Final = 4.0  # between the powers of two coarse settings
_MOST_RUNGS: Final = 12


@final
@mypyc_attr(acyclic=True)
class Ladder:
    def __init__(self, device: DeviceView, band: float, widest: i64) -> None:
        """`band` is a station's number of subcarriers, and 0 if there is nothing to choose."""
        self.device = device
        self.band = band
        self.widest = widest
        self.fewest: i64 = 1
        self.sets_power = True
        self.coarse: list[Setting] = []
        self.free: i64 = 0  # subcarriers that could be had at once
        self.wait_s = 0.0  # for any more

    def climb(self, bits: float, slack_s: float, near_w: float) -> None:
        """Fill `coarse`: near a power or, for 0, down to where even a sixth would be late."""
        device, widest = self.device, self.widest
        if self.band == 0.0 or bits == 0.0:
            rate_bps = device.rate_bps() if bits else 1.0
            self.coarse.append(self._finish(Setting(0.0, 0, rate_bps or 1e-9, device.drawn_w())))
            return
        if near_w:
            self.coarse.append(self._setting(near_w * 2.0, widest))
        power_w = math.inf
        while not near_w and len(self.coarse) < _MOST_RUNGS:
            setting = self._setting(power_w, widest)
            self.coarse.append(setting)
            is_lowest = power_w < setting.power_w or not self.sets_power
            if is_lowest or bits > 6.0 * slack_s * setting.rate_bps:
                break
            power_w = setting.power_w / _RUNG
        if self.fewest <= self.free < widest and self.wait_s > 0.0:  # it could start at once
            self.coarse += [self._setting(each.power_w, self.free) for each in self.coarse]

    def top(self) -> Setting:
        return self._setting(math.inf, self.widest)

    def moved(self, setting: Setting, rungs: float) -> Setting | None:
        """Return the setting with so much more power on each subcarrier, if there is one."""
        if setting.width == 0:
            return None
        factor, power_w, width = math.pow(_RUNG, rungs), setting.power_w, setting.width
        least_w, most_w = self._power_range_w(width)
        if rungs < 0.0:
            if width < self.widest and width != self.free:
                return self._setting(power_w, min(i64(float(width) / factor) + 1, self.widest))
            return self._setting(power_w * factor, width) if power_w > least_w else None
        if power_w < most_w:
            return self._setting(power_w * factor, width)
        if width > self.fewest and self.band < math.inf:
            return self._setting(power_w, max(i64(float(width) / factor), self.fewest))
        return None

    def _power_range_w(self, width: i64) -> tuple[float, float]:
        least_w, most_w = self.device.power_range_w(width)
        if self.sets_power:
            return least_w, most_w
        own_w = min(max(self.device.power_w, least_w), most_w)
        return own_w, own_w

    def _setting(self, wanted_w: float, width: i64) -> Setting:
        device = self.device
        least_w, most_w = self._power_range_w(width)
        power_w = min(max(wanted_w, least_w), most_w)
        rate_bps = device.rate_bps(None, power_w, width)
        setting = Setting(power_w, width, rate_bps or 1e-9, device.drawn_w(power_w))
        if self.band < math.inf:
            setting.band_share = float(width) / self.band
        setting.ready_s = self.wait_s if width > self.free else 0.0
        return self._finish(setting)

    def _finish(self, setting: Setting) -> Setting:
        like = self.coarse[0] if self.coarse else None
        if like is not None and like.spread < 0.1 and like.width == setting.width:
            setting.spread, setting.fade_s = like.spread, like.fade_s  # too small to work out anew
        else:
            setting.spread, setting.fade_s = self.device.rate_spread(setting.power_w, setting.width)
        setting.loss = self.device.loss
        return setting
