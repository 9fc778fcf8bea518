"""The cost of one part, and of one plan, under given settings.

A part's stages are scaled to its share and settings, and follow each other. The look-ahead assumes
the mean channel and no further arrivals, so each stage also adds to a variance of the delay. The
mean and the variance then give the risk, which is the chance of a miss.
"""

from __future__ import annotations

import math
from typing import Final, final

from mypy_extensions import mypyc_attr

from edgelark.agents.planner.admission import LOGISTIC_SLOPE, MOST_EXPONENT
from edgelark.agents.planner.prices import Prices
from edgelark.agents.planner.stages import DEVICE_CPU, FIXED, SCALED, UPLOAD, Target, TaskStage
from edgelark.agents.planner.uploads import UploadSetting, fading

_WAIT_SPREAD: Final = 0.25  # the relative deviation of a wait that fading or others can change
_LARGEST_OVERTAKER: Final = 2.0  # times this task's work; larger tasks seldom go ahead of it
# A part that is sent may be on time although it looks late, since others may be dropped:
_MOST_SENT_RISK: Final = 0.97
_HOPELESS_SLACKS: Final = 2.0  # unless its delay is so many times its slack
# A toll counts the backlog up to so many slacks after the task's turn. The rest has time to spare.
_HURRIED_SLACKS: Final = 0.5
_FLOAT_ERROR_S: Final = 0.5e-9  # stages that fill the slack may add up to a little more
_FLOAT_ERROR_SLOTS: Final = 1e-6  # and so may a time that fills its slots


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class PricedPart:
    """A share of the task at one target, with an upload's setting and the device's clock."""

    def __init__(
        self, target: Target, share: float, setting: UploadSetting, clock_hz: float, prices: Prices
    ) -> None:
        self.target = target
        self.share = share
        self.setting = setting
        self.clock_hz = clock_hz
        self.sent_s = self.computed_s = 0.0  # when the device's radio and processor are done
        self.energy_j = 0.0
        self.miss = prices.miss + target.miss_cost  # the price of one
        end_s, variance_s2, cost = 0.0, 0.0, target.cache_cost
        for stage in target.stages:
            length_s, toll = self.length_s(stage), stage.toll
            self.energy_j += self._energy_j(stage, length_s)
            if stage.kind == UPLOAD:
                variance_s2 += setting.variance_s2(length_s)
            elif stage.spread:
                variance_s2 += fading(stage.spread, stage.fade_s, length_s) * length_s * length_s
            wait_s = max(self.ready_s(stage) - end_s, 0.0)
            if toll is not None:
                makes_late = length_s > stage.spare_s
                cost += self.toll_paid(stage, prices) + (self.miss if makes_late else 0.0)
                # Tasks that arrive within `open_s` may get ahead of it.
                open_s, largest_s = 0.0 if stage.is_private else end_s, math.inf
                if stage.yields_to_later:
                    open_s += wait_s + length_s
                    largest_s = _LARGEST_OVERTAKER * self.work_s(stage, prices) / share
                elif stage.is_batched:  # those that join it lengthen its batch
                    open_s += wait_s
                later_s, later_s2 = toll.in_force().wait_for_later(open_s, largest_s)
                spread_s = 0.0 if stage.kind == DEVICE_CPU else _WAIT_SPREAD * wait_s
                variance_s2 += later_s2 + spread_s * spread_s
                wait_s += later_s
            if prices.slot_s and length_s:
                start_s = whole_slots_s(prices.into_slot_s + end_s + wait_s, prices.slot_s)
                end_s = start_s - prices.into_slot_s + whole_slots_s(length_s, prices.slot_s)
            else:
                end_s += wait_s + length_s
            cost += stage.station_cost * share
            if stage.sends:
                self.sent_s = end_s
            elif stage.kind == DEVICE_CPU:
                self.computed_s = end_s
        pace = target.pace
        if pace != 1.0:
            self.sent_s, self.computed_s = pace * self.sent_s, pace * self.computed_s
            end_s, variance_s2 = pace * end_s, pace * pace * variance_s2
        self.end_s = end_s
        self.spread_s = prices.spread_factor * math.sqrt(variance_s2)
        self.cost = cost + prices.per_j * self.energy_j  # without the delay and the risk
        self.cost += (
            target.others_cost + target.terms_cost + prices.per_money * target.money
        ) * share
        self.risk = _risk(end_s, self.spread_s, prices.slack_s)
        if target.loss:  # a part that would be on time may still be lost
            self.cost += target.loss * (prices.lost_upload + target.miss_cost) * (1.0 - self.risk)
        if not target.is_local and end_s < _HOPELESS_SLACKS * prices.slack_s:
            self.risk = min(self.risk, _MOST_SENT_RISK)
        if share > target.most_share:
            self.risk = 1.0

    def ready_s(self, stage: TaskStage) -> float:
        return max(stage.ready_s, self.setting.ready_s) if stage.kind == UPLOAD else stage.ready_s

    def length_s(self, stage: TaskStage) -> float:
        if stage.kind == FIXED:
            return stage.length_s
        if stage.kind == SCALED:
            return stage.length_s * self.share + stage.batch_s
        if stage.kind == UPLOAD:
            return self.setting.length_s(stage.bits * self.share)
        return stage.length_s * stage.clock_hz * self.share / self.clock_hz + stage.batch_s

    def work_s(self, stage: TaskStage, prices: Prices) -> float:
        """Return what it adds to the resource's backlog, in seconds of the whole resource."""
        work_s = self.length_s(stage)
        if stage.is_batched:  # a backlog fills the batches
            work_s += stage.overhead_s - stage.batch_s
        if prices.slot_s:
            work_s = whole_slots_s(work_s, prices.slot_s)
        work_s *= stage.occupancy
        return work_s * self.setting.band_share if stage.kind == UPLOAD else work_s

    def toll_paid(self, stage: TaskStage, prices: Prices) -> float:
        if stage.toll is None:
            return 0.0
        backlog_s, factor = stage.backlog_s, prices.factors.radio * self.setting.crowding
        if stage.kind != UPLOAD:
            factor = prices.factors.cpu if stage.kind == DEVICE_CPU else prices.factors.server
            if stage.slowdown == 1.0:
                backlog_s = min(backlog_s, stage.ready_s + _HURRIED_SLACKS * prices.slack_s)
        toll = stage.toll.in_force().price(backlog_s, self.work_s(stage, prices))
        return toll * stage.capacity_share * factor

    def shared_s(self, prices: Prices, band_share: float) -> tuple[float, float]:
        """Return its most work on a resource that devices share, and when all such have room.

        The second is the time from which a part like it would wait at none of them. An upload
        counts with `band_share` of the band at most.
        """
        most_s = free_s = 0.0
        for stage in self.target.stages:
            if stage.toll is not None and not stage.is_private:
                work_s, travel_s = self.work_s(stage, prices), 0.0 if stage.sends else self.sent_s
                if stage.kind == UPLOAD:
                    work_s *= min(band_share / self.setting.band_share, 1.0)
                most_s = max(most_s, work_s)
                free_s = max(free_s, max(stage.backlog_s - travel_s, 0.0) + work_s)
        return most_s, free_s

    def _energy_j(self, stage: TaskStage, length_s: float) -> float:
        if stage.kind == UPLOAD:
            return self.setting.drawn_w * length_s
        if stage.kind == DEVICE_CPU:
            return stage.energy_at_j(self.clock_hz) * self.share
        return stage.energy_j * self.share


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class PricedPlan:
    """A plan of one part, or of a `first` that is sent and a `second` that stays on the device."""

    def __init__(self, first: PricedPart, second: PricedPart | None, prices: Prices) -> None:
        self.prices = prices
        self.first = first
        self.second = second
        self.cost, self.energy_j = first.cost, first.energy_j
        self.end_s, self.risk = first.end_s, first.risk
        if second is not None:
            self.cost += second.cost
            self.energy_j += second.energy_j
            self.end_s = max(first.end_s, second.end_s)
            self.risk += second.risk * (1.0 - first.risk)
        if self.energy_j > prices.most_j:
            self.risk = 1.0
        self.total = prices.total(self.cost, first.miss * self.risk, self.end_s)  # to minimise

    def parts(self) -> list[PricedPart]:
        return [self.first] if self.second is None else [self.first, self.second]

    def money(self) -> float:
        return sum([part.target.money * part.share for part in self.parts()], 0.0)

    def beats(self, other: PricedPlan | None) -> bool:
        if other is None or self.total < other.total:
            return True
        return self.total == other.total and self.end_s < other.end_s


def whole_slots_s(time_s: float, slot_s: float) -> float:
    """Round up to whole slots."""
    return slot_s * float(math.ceil(time_s / slot_s - _FLOAT_ERROR_SLOTS))


def _risk(end_s: float, spread_s: float, slack_s: float) -> float:
    """Return the chance of a miss. The delay is log-logistic, for the long tail that fades give."""
    if spread_s == 0.0 or end_s == 0.0:
        return 0.0 if end_s <= slack_s + _FLOAT_ERROR_S else 1.0
    exponent = LOGISTIC_SLOPE * math.log(slack_s / end_s) * end_s / spread_s
    return 0.0 if exponent > MOST_EXPONENT else 1.0 / (1.0 + math.exp(exponent))
