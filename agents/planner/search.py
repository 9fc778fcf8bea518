"""Chooses which plans to price for one task, and returns the cheapest.

There are too many plans to price all, so one choice is improved at a time: the target, the upload's
setting, the share that is sent, and the setting again more finely. The best plan that stays on the
device and the best that sends are improved apart, and compared at the end.
"""

from __future__ import annotations

import math
from typing import Final, final

from mypy_extensions import mypyc_attr

from edgelark.agents.planner.prices import Prices
from edgelark.agents.planner.pricing import PricedPart, PricedPlan, whole_slots_s
from edgelark.agents.planner.stages import Target
from edgelark.agents.planner.uploads import UploadSetting, UploadSettings

# The upload's setting, in the steps of `UploadSettings`.
_MOST_MOVES: Final = 6  # in one direction; the next task sets out from where this one stops
_WHOLE_STEP: Final = 1.0
_HALF_STEP: Final = 0.5
_QUARTER_STEP: Final = 0.25
_MUCH_ENERGY: Final = 0.3  # the share of the total above which a quarter step repays its time
_HURRIED_RISK: Final = 0.1  # from which an upload may take more than its fair width
_SURE_MISS: Final = 0.9  # above this risk a step changes too little to show a direction

# The share that is sent.
_SHARES: Final = (0.75, 0.5, 0.25)
_SHARE_STEPS: Final = (0.125, 0.0625)  # which halve the gaps between those
_LEAST_KEPT: Final = 0.03  # a smaller local share is not worth a part
_MOST_KEPT: Final = 0.85  # a larger one leaves too little to be worth sending
# Where a deadline sets the clock, a local share x costs k x³ and the rest s (1 − x). The least sum
# is at x² = s / 3k. That holds only while the clock can fall far and the risk is small.
_CUBIC_FACTOR: Final = 0.4  # a little above 1/3, since tolls make s rise with the share
_CUBIC_CLOCK_RANGE: Final = 0.3  # the clock must be able to fall below this share of its own
_CUBIC_MOST_RISK: Final = 0.05
_CUBIC_MOST_KEPT: Final = 0.4  # a larger result is only a start for the steps

# The device's clock.
_CLOCK_STEP: Final = 1.35  # the nearest clock then costs within 3% of the best
_LEAST_OF_TOP_CLOCK: Final = 1e-3  # bounds the number of steps
_LEAST_OF_BALANCED_CLOCK: Final = 0.25  # slower, a second costs far more than the energy saved
_NO_RISK: Final = 0.01  # below it a faster clock has no miss left to avoid


@final
@mypyc_attr(acyclic=True)
class Search:
    """One variant's search. For a toll's sample it tries more plans, and adds all to `tried`."""

    def __init__(
        self, prices: Prices, settings: UploadSettings, is_sample: bool, tried: list[PricedPlan]
    ) -> None:
        self.prices = prices
        self.settings = settings
        self.is_sample = is_sample
        self.min_hz = self.max_hz = 0.0  # the range of the device's clock
        self.tried = tried
        self.best_sent: PricedPlan | None = None  # which sends all of the task, or a share
        self.best_local: PricedPlan | None = None
        self.split_with: Target | None = None  # the local target, if a share may stay there
        # The local parts, one for each clock, that go with the share that was last sent:
        self.rests: list[PricedPart] = []
        self.rests_for_share = 1.0

    def run(self, local: Target | None, remote: list[Target], splits: bool) -> PricedPlan:
        if local is not None:
            self._try_starts(local, share=1.0)
            self._improve_setting(is_sent=False, step=_WHOLE_STEP)
            self.split_with = local if splits and local.device_cpu is not None else None
        for target in remote:
            self._try_starts(target, share=1.0)
            if self.is_sample and self.split_with is not None:
                for share in _SHARES:
                    self._try_starts(target, share)
        self._improve_setting(is_sent=True, step=_WHOLE_STEP)
        self._widen()
        if self.split_with is not None:
            self._improve_share()
        self._refine_setting(is_sent=False)
        self._refine_setting(is_sent=True)
        sent, kept = self.best_sent, self.best_local
        best = sent if sent is not None and sent.beats(kept) else kept
        assert best is not None
        return best

    def _try_starts(self, target: Target, share: float) -> None:
        for setting in self.settings.starts:
            self._try(target, share, setting)
            if target.upload is None:
                return

    def _widen(self) -> None:
        """If the upload may be late, go beyond the fair width while that gains."""
        best = self.best_sent
        if best is None or best.first.risk < _HURRIED_RISK or best.first.target.upload is None:
            return
        part = best.first
        setting = self.settings.wider(part.setting)
        while setting is not None:
            if not self._try(part.target, part.share, setting) and part.risk < _SURE_MISS:
                break
            setting = self.settings.wider(setting)
        if self.best_sent is not best:
            self._improve_setting(is_sent=True, step=_WHOLE_STEP)

    def _refine_setting(self, is_sent: bool) -> None:
        """Take finer steps from `best_sent`, or from `best_local`, which may upload its result."""
        best = self.best_sent if is_sent else self.best_local
        if best is None or best.first.target.upload is None:
            return
        self._improve_setting(is_sent, _HALF_STEP)
        if self.prices.per_j * best.first.energy_j > _MUCH_ENERGY * (
            best.total - best.first.target.terms_cost
        ):
            self._improve_setting(is_sent, _QUARTER_STEP)

    def _improve_setting(self, is_sent: bool, step: float) -> None:
        """Lower the power while that gains, then raise it. Part of a step is taken only once."""
        for direction in range(2):
            steps = step if direction else -step
            for moves in range(_MOST_MOVES):
                best = self.best_sent if is_sent else self.best_local
                if best is None or best.first.target.upload is None:
                    return
                part = best.first
                is_missed = part.risk > _SURE_MISS  # then only more power can help
                if is_missed and steps < 0.0:
                    break
                setting = self.settings.moved(part.setting, steps)
                if setting is None:
                    break
                gained = self._try(part.target, part.share, setting)
                if is_missed and not gained:
                    gained = self._try(part.target, part.share, self.settings.fastest())
                if (gained and step < _WHOLE_STEP) or (moves and not gained):
                    return  # this direction has gained, so the other cannot
                if not gained:
                    break

    def _improve_share(self) -> None:
        sent, kept = self.best_sent, self.best_local
        if sent is None or kept is None:
            return
        target, setting = sent.first.target, sent.first.setting
        can_slow_down = self.min_hz < _CUBIC_CLOCK_RANGE * kept.first.clock_hz
        linear = kept.first.target.terms_cost  # which no clock changes
        cubic = kept.cost - linear
        is_cubic = can_slow_down and self.prices.per_s == 0.0 and cubic > 0.0
        if is_cubic and sent.risk < _CUBIC_MOST_RISK:
            kept_share = math.sqrt(_CUBIC_FACTOR * max(sent.total - linear, 0.0) / cubic)
            if kept_share > _LEAST_KEPT:
                self._try(target, 1.0 - min(kept_share, _MOST_KEPT), setting)
            if kept_share < _CUBIC_MOST_KEPT:
                return
        else:
            for share in _SHARES:
                self._try(target, share, setting)
        for step in _SHARE_STEPS:
            part = (self.best_sent or sent).first
            gained = part.share > step and self._try(part.target, part.share - step, part.setting)
            if not gained and part.share + step < 1.0 - _LEAST_KEPT:
                self._try(part.target, part.share + step, part.setting)
        self._improve_setting(is_sent=True, step=_WHOLE_STEP)

    def _try(self, target: Target, share: float, setting: UploadSetting) -> bool:
        """Price a share at a target, with the rest on the device. Return whether that gained."""
        prices, local, gained = self.prices, self.split_with, False
        if target.is_local:
            for part in self._at_clocks(target, 1.0, setting):
                gained = self._keep_if_best(PricedPlan(part, None, prices)) or gained
            return gained
        sent = PricedPart(target, share, setting, 0.0, prices)
        if share == 1.0 or local is None or self.best_local is None:
            return self._keep_if_best(PricedPlan(sent, None, prices))
        if share != self.rests_for_share:
            self.rests = self._at_clocks(local, 1.0 - share, self.best_local.first.setting)
            self.rests_for_share = share
        for rest in self.rests:
            if self.is_sample or rest.cost <= (self.best_sent or self.best_local).total:
                gained = self._keep_if_best(PricedPlan(sent, rest, prices)) or gained
        return gained

    def _keep_if_best(self, plan: PricedPlan) -> bool:
        if self.is_sample:
            self.tried.append(plan)
        if plan.first.target.is_local:
            if not plan.beats(self.best_local):
                return False
            self.best_local = plan
        elif plan.beats(self.best_sent):
            self.best_sent = plan
        else:
            return False
        return True

    def _at_clocks(self, local: Target, share: float, setting: UploadSetting) -> list[PricedPart]:
        """Price a local share at the top clock, and from the slowest useful one upwards."""
        prices, stage = self.prices, local.device_cpu
        fastest = PricedPart(local, share, setting, self.max_hz, prices)
        is_limited = self.is_sample and prices.is_battery_short  # a joule may get a price
        if stage is None or stage.energy_j == 0.0 or not (prices.per_j or is_limited):
            return [fastest]
        clock_hz = max(self._just_in_time_hz(fastest, fastest.length_s(stage)), self.min_hz)
        if stage.busy_j:
            clock_hz = max(clock_hz, stage.thriftiest_hz())
        if prices.per_s and prices.per_j:
            # Energy grows as f² and time as 1/f, so they balance where time costs twice as much.
            ratio = prices.per_s * stage.length_s / (2.0 * prices.per_j * stage.energy_j)
            balanced_hz = stage.clock_hz * math.pow(ratio, 1 / 3)
            clock_hz = max(clock_hz, _LEAST_OF_BALANCED_CLOCK * balanced_hz)
        found, least = [fastest], math.inf
        while clock_hz < self.max_hz:
            part = PricedPart(local, share, setting, clock_hz, prices)
            found.append(part)
            total = prices.total(part.cost, part.miss * part.risk, part.end_s)
            least, clock_hz = min(least, total), clock_hz * _CLOCK_STEP
            next_cost = prices.per_j * stage.energy_at_j(clock_hz) + local.terms_cost
            next_costs_more = next_cost * share > least
            is_over = next_costs_more or (total > least and part.risk < _NO_RISK)
            if is_over and not (self.is_sample and share == 1.0):
                break
        return found

    def _just_in_time_hz(self, fastest: PricedPart, run_s: float) -> float:
        """Return the clock at which a part ends at its deadline. At the top it runs for `run_s`."""
        prices = self.prices
        room_s = prices.slack_s - (fastest.end_s - run_s)
        if prices.slot_s:  # it has its own slots, and those that end before the deadline
            spare_s = -whole_slots_s(fastest.end_s - prices.slack_s, prices.slot_s)
            room_s = whole_slots_s(run_s, prices.slot_s) + spare_s
        if room_s < run_s:  # it is late at any clock
            room_s = max(prices.slack_s, run_s)
        return self.max_hz * max(run_s / room_s, _LEAST_OF_TOP_CLOCK)
