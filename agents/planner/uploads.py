"""The powers and widths (numbers of subcarriers) that are worth a try for an upload.

The energy and the subcarrier-seconds of an upload depend on the power on each subcarrier alone. At
one such power the widest upload is the soonest and fades least. So the settings form one sequence:
from the top power on few subcarriers, to the top power on the most, and on down in power.
Where a wide upload would shut others out, the sequence keeps to a fair width.
"""

from __future__ import annotations

import math
from typing import Final, final

from mypy_extensions import i64, mypyc_attr

from edgelark.agents.planner.fades import PresentFades
from edgelark.simcore.api import DeviceView, Stage, upload_under

_STEP: Final = 4.0  # the factor on the power per subcarrier, in one step along the sequence
_MOST_STEPS: Final = 12  # which span 66 dB
_ABOVE_LAST: Final = 2.0  # a search begins above the last power, since it looks down first
_MOST_SLACKS: Final = 6.0  # if the whole task takes longer, even a small share would be late
_SMALL_SPREAD: Final = 0.1  # below it, the fading of one power will do for another
_MOST_BLOCKS: Final = 3.0  # in an upload, beyond which the present fade changes little
_LEAST_BPS: Final = 1e-9  # stands for no rate, and keeps times finite


def fading(spread: float, fade_s: float, length_s: float) -> float:
    """Return the relative variance that fades give a transfer's length."""
    return spread * spread * min(fade_s / length_s, 1.0)


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class UploadSetting:
    """A power and a width, and what they give. 0 leaves both to the device."""

    def __init__(self, power_w: float, width: i64) -> None:
        self.power_w = power_w
        self.width = width
        self.rate_bps = _LEAST_BPS  # with the mean number of attempts
        self.drawn_w = 0.0  # on average over that time
        self.band_share = 1.0
        self.crowding = 1.0  # its width over the fair one, if above; a factor on its toll
        self.ready_s = 0.0  # until so many subcarriers are free
        self.spread = 0.0  # the relative deviation of the rate, within one fade
        self.fade_s = math.inf  # how long a fade lasts
        self.attempt_loss = 0.0
        self.known_s = self.known_bps = 0.0  # for so long, the present fade gives this rate

    def length_s(self, bits: float) -> float:
        known_bits = self.known_s * self.known_bps
        if bits < known_bits:
            return bits / self.known_bps
        return self.known_s + (bits - known_bits) / self.rate_bps

    def variance_s2(self, length_s: float) -> float:
        """Return that of an upload's length. Fades average out in a long one, and losses do not."""
        length_s -= self.known_s
        if length_s <= 0.0:
            return 0.0
        relative = fading(self.spread, self.fade_s, length_s) + self.attempt_loss
        return relative * length_s * length_s


@final
@mypyc_attr(acyclic=True)
class UploadSettings:
    """The sequence of settings for one task. Without a `band`, it has only the device's own."""

    def __init__(self, device: DeviceView) -> None:
        self.device = device
        self.stage: Stage | None = None  # the look-ahead's; None if no target needs an upload
        self.band = 0.0  # the station's subcarriers; 0 if there is nothing to choose
        self.sets_power = True
        self.narrowest: i64 = 1
        self.widest: i64 = 0
        self.most: i64 = 0  # above `widest` if that leaves room for others
        self.free: i64 = 0  # subcarriers that could be had at once
        self.wait_s = 0.0  # for any more
        self.fades: PresentFades | None = None  # if an upload could start now, and they are known
        self.ranged_width: i64 = 0  # the latest whose range of powers was asked for
        self.least_w = self.most_w = 0.0
        self.starts: list[UploadSetting] = []  # from which the search sets out

    def choose_starts(self, slack_s: float, last_w: float) -> None:
        """Start near the last power or, if that is 0, at each step that could be on time."""
        stage, widest = self.stage, self.widest
        if stage is None:
            self.starts.append(UploadSetting(0.0, 0))
            return
        if self.band == 0.0:
            self.starts.append(
                self._filled(UploadSetting(0.0, 0), stage.amount, stage.length_s, stage.energy_j)
            )
            return
        if last_w:
            self.starts.append(self._setting(last_w * _ABOVE_LAST, widest))
        power_w = math.inf
        while not last_w and len(self.starts) < _MOST_STEPS:
            setting = self._setting(power_w, widest)
            self.starts.append(setting)
            is_lowest = power_w < setting.power_w or not self.sets_power
            if is_lowest or stage.amount > _MOST_SLACKS * slack_s * setting.rate_bps:
                break
            power_w = setting.power_w / _STEP
        if self.narrowest <= self.free < widest and self.wait_s > 0.0:  # it could start at once
            self.starts += [self._setting(each.power_w, self.free) for each in self.starts]

    def fastest(self) -> UploadSetting:
        """Return the top power on the most subcarriers."""
        return self._setting(math.inf, self.widest)

    def wider(self, setting: UploadSetting) -> UploadSetting | None:
        """Return the same power on twice the subcarriers, or on as many as it may have."""
        if not 0 < setting.width < self.most:
            return None
        return self._setting(setting.power_w, min(2 * setting.width, self.most))

    def moved(self, setting: UploadSetting, steps: float) -> UploadSetting | None:
        """Return the setting with so many steps more power on each subcarrier, if there is one."""
        if setting.width == 0:
            return None
        factor, power_w, width = math.pow(_STEP, steps), setting.power_w, setting.width
        least_w, most_w = self._power_range_w(width)
        if steps < 0.0:  # first widen, unless that would mean a wait, and then lower the power
            if width < self.widest and width != self.free:
                return self._setting(power_w, min(i64(float(width) / factor) + 1, self.widest))
            return self._setting(power_w * factor, width) if power_w > least_w else None
        if power_w < most_w:  # first raise the power, and then narrow
            return self._setting(power_w * factor, width)
        if width > self.narrowest and self.band < math.inf:
            return self._setting(power_w, max(i64(float(width) / factor), self.narrowest))
        return None

    def _power_range_w(self, width: i64) -> tuple[float, float]:
        if width != self.ranged_width:
            self.ranged_width = width
            self.least_w, self.most_w = self.device.power_range_w(width)
            if not self.sets_power:
                self.least_w = self.most_w = min(
                    max(self.device.power_w, self.least_w), self.most_w
                )
        return self.least_w, self.most_w

    def _setting(self, wanted_w: float, width: i64) -> UploadSetting:
        assert self.stage is not None
        least_w, most_w = self._power_range_w(width)
        setting = UploadSetting(min(max(wanted_w, least_w), most_w), width)
        if self.band < math.inf:
            setting.band_share = float(width) / self.band
        setting.crowding = max(float(width) / float(self.widest), 1.0)
        setting.ready_s = self.wait_s if width > self.free else 0.0
        length_s, energy_j = upload_under(self.stage, setting.power_w, width)
        return self._filled(setting, self.stage.amount, length_s, energy_j)

    def _filled(
        self, setting: UploadSetting, bits: float, length_s: float, energy_j: float
    ) -> UploadSetting:
        """Take the rate and the power drawn from the look-ahead's figures for this setting."""
        if length_s < math.inf:
            setting.rate_bps, setting.drawn_w = bits / length_s, energy_j / length_s
        else:
            setting.drawn_w = self.device.drawn_w()
        like = self.starts[0] if self.starts else None
        if like is not None and like.spread < _SMALL_SPREAD and like.width == setting.width:
            setting.spread, setting.fade_s = like.spread, like.fade_s
        else:
            setting.spread, setting.fade_s = self.device.rate_spread(setting.power_w, setting.width)
        setting.attempt_loss, fades = self.device.loss, self.fades
        matters = setting.spread >= _SMALL_SPREAD and length_s < _MOST_BLOCKS * setting.fade_s
        if (
            fades is not None
            and matters
            and setting.width <= self.free
            and not setting.attempt_loss
        ):
            setting.known_s = fades.left_s()
            setting.known_bps = fades.rate_bps(setting.power_w, setting.width)
        return setting
