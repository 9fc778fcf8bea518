"""Tells the tolls about one decision: the work that it added and, at times, the task's options.

A toll is solved for on the options that recent tasks had. The search has already priced many plans,
so an option is one of those, with the resource's own wait and toll taken out again.
"""

from __future__ import annotations

import math
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr

from edgelark.agents.planner.admission import Option, SampledTask
from edgelark.agents.planner.prices import Prices
from edgelark.agents.planner.pricing import PricedPart, PricedPlan
from edgelark.agents.planner.stages import UPLOAD, TaskStage

_BINS_PER_E: Final = 2.5  # options whose work is within a factor of about 1.5 count as alike
_MOST_WORK_SLACKS: Final = 100.0  # an option with more work would spoil the scale of backlogs
_SAFE_SPREADS: Final = 2.0  # an option counts as on time with so many deviations to spare
_LONG_WAIT_SLACKS: Final = 0.6  # the wait after which the faster option of a bin is judged
_NO_WORK: Final = 1 << 20  # the key of options without work, which is beyond those of all bins

# Those of an `Option`. Most are discarded, and a plain tuple is not boxed until it is kept.
_Fields = tuple[float, float, float, float, float]


def report(
    now_s: float,
    tolled: list[TaskStage],
    tried: list[PricedPlan],
    chosen: PricedPlan | None,
    prices: Prices,
) -> None:
    """Count the task at each toll, and give its options to those that are sampling.

    `tolled` has a stage for each toll. `tried` is empty unless some toll is sampling.
    """
    server_options: list[Option] = []  # the stations' servers are priced as one
    for stage in tolled:
        toll = stage.toll
        assert toll is not None
        if tried and toll.is_sampling():
            if stage.is_pooled():
                options = server_options = server_options or _options(tried, stage, prices)
            else:
                options = _options(tried, stage, prices)
            # Where a queue lets later tasks go ahead, this one may go ahead of earlier ones.
            overtakes = stage.yields_to_later and stage.slowdown == 1.0 and stage.kind != UPLOAD
            toll.add_sample(
                SampledTask(options, prices.slack_s, prices.miss, prices.per_s, overtakes)
            )
        work_s = travel_s = 0.0
        if chosen is not None:
            work_s = _work_s(chosen.first, stage, prices) + _work_s(chosen.second, stage, prices)
            travel_s = chosen.first.sent_s if stage.is_server else 0.0
        toll.count_task(now_s, work_s, travel_s, prices.slack_s)


def energy_options(tried: list[PricedPlan], prices: Prices) -> list[tuple[float, float]]:
    """Return the energy of each plan, and its total without the battery's price."""
    found = [(plan.energy_j, plan.total - prices.battery_per_j * plan.energy_j) for plan in tried]
    return found if prices.drop == math.inf else [*found, (0.0, prices.drop)]


def _work_s(part: PricedPart | None, at: TaskStage, prices: Prices) -> float:
    total_s = 0.0
    if part is not None:
        for stage in part.target.stages:
            if stage.toll is at.toll:
                total_s += part.work_s(stage, prices)
    return total_s


@final
@mypyc_attr(acyclic=True)
class _Cheapest:
    """The cheapest option under each of a few keys, in the order in which the keys came."""

    def __init__(self) -> None:
        self.keys = vec[i64]()
        self.costs = vec[float]()
        self.options: list[_Fields] = []

    def add(self, key: i64, cost: float, option: _Fields) -> None:
        for index in range(len(self.keys)):
            if self.keys[index] == key:
                if cost < self.costs[index]:
                    self.costs[index], self.options[index] = cost, option
                return
        self.keys, self.costs = append(self.keys, key), append(self.costs, cost)
        self.options.append(option)


def _options(tried: list[PricedPlan], at: TaskStage, prices: Prices) -> list[Option]:
    """Return for each amount of work the cheapest option now, and that after a long wait."""
    cheapest = _Cheapest()
    if prices.drop < math.inf:
        cheapest.add(_NO_WORK, prices.drop, (0.0, prices.drop, 0.0, 0.0, 0.0))
    for plan in tried:
        option = _option(plan, at, prices)
        work_s, cost, delay_s, spread_s, _ = option
        if work_s == 0.0:
            cheapest.add(_NO_WORK, plan.total, (0.0, plan.total, 0.0, 0.0, 0.0))
        elif work_s <= _MOST_WORK_SLACKS * prices.slack_s:
            now = 2 * i64(math.floor(_BINS_PER_E * math.log(work_s)))  # a bin has two keys
            after_wait = now + 1
            cost += prices.per_s * delay_s
            slacks = (delay_s + _SAFE_SPREADS * spread_s) / prices.slack_s
            late_slacks = max(_LONG_WAIT_SLACKS + slacks - 1.0, 0.0)
            miss = plan.first.miss
            cheapest.add(now, cost + miss * float(slacks > 1.0), option)
            cheapest.add(after_wait, cost + miss * late_slacks, option)
    return [Option(*fields) for fields in cheapest.options]


def _option(plan: PricedPlan, at: TaskStage, prices: Prices) -> _Fields:
    """Take out of a plan the toll and the wait at the resource of the stage `at`."""
    cost, work_s, delay_s, spread_s = plan.cost, 0.0, 0.0, 0.0
    for part in plan.parts():
        stage = _stage_like(part, at)
        if stage is None:
            cost += part.miss * part.risk
        else:
            sharing_s = part.length_s(stage) * (1.0 - 1.0 / stage.slowdown)
            lost_s = sharing_s + _wait_s(part, stage)  # what an empty resource would save
            for each in part.target.stages:  # a graph may use several servers of the pool
                if each is stage or (each.is_pooled() and stage.is_pooled()):
                    work_s += part.work_s(each, prices) * each.capacity_share
                    cost -= part.toll_paid(each, prices)
            delay_s, spread_s = max(part.end_s - lost_s * part.target.pace, 0.0), part.spread_s
    return work_s, cost, delay_s, spread_s, plan.first.target.miss_cost


def _stage_like(part: PricedPart, at: TaskStage) -> TaskStage | None:
    """Return the part's stage on the same resource as `at`, or in the same pool."""
    for stage in part.target.stages:
        if stage.toll is at.toll or (stage.is_pooled() and at.is_pooled()):
            return stage
    return None


def _wait_s(part: PricedPart, at: TaskStage) -> float:
    """Return the part's wait at one of its stages, without that for later arrivals."""
    time_s = 0.0
    for stage in part.target.stages:
        if stage is at:
            break
        time_s = max(time_s, part.ready_s(stage)) + part.length_s(stage)
    return max(part.ready_s(at) - time_s, 0.0)
