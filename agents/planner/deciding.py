"""One decision: set the prices, search, and learn from it."""

from __future__ import annotations

import math
from collections import deque
from typing import Any, Final, cast, final

from mypy_extensions import mypyc_attr

from edgelark.agents.planner import lessons
from edgelark.agents.planner.budget import Account, Demand
from edgelark.agents.planner.market import Market
from edgelark.agents.planner.search import Choice, Search
from edgelark.agents.planner.survey import Survey
from edgelark.agents.planner.ways import SENDING, Leg, Prices, Trial, Way
from edgelark.simcore.api import DeviceView, Drop, Part, Task, View, scenario_of

_PATIENCE: Final = 0.02  # of the run: the slack of a task without a deadline
_LEAST_PATIENCE: Final = 8.0  # times what it takes alone
_LEARNING: Final = 0.1
_MOST_WATCHED: Final = 1000
_new: Final[Any] = tuple.__new__  # a named tuple's own constructor is not compiled


@final
@mypyc_attr(serializable=True)
class Leaning:
    """Factors on the planner's own prices, through which a learner corrects it."""

    def __init__(self) -> None:
        self.energy = self.radio = self.server = self.cpu = self.margin = self.width = 1.0


@final
@mypyc_attr(serializable=True)
class Decisions:
    def __init__(self, view: View, splits: bool, drops: bool) -> None:
        scenario = scenario_of(view)
        self.splits: bool = splits and scenario.allows("split")
        self.drops: bool = drops and scenario.allows("drop")
        self.energy: float = scenario.objective.energy
        self.miss: float = scenario.objective.miss
        self.latency: float = scenario.objective.latency
        self.age: float = scenario.objective.age
        self.span_s: float = scenario.duration - scenario.warmup
        self.slot_s: float = scenario.slot or 0.0
        loss = getattr(scenario.radio, "loss", None)
        self.attempts = 1.0 if loss is None else 1.0 + float(loss.retries)
        self.survey = Survey(view)
        self.demands: dict[str, Demand] = {}
        self.accounts: dict[str, Account] = {}
        self.caution = 1.0  # on each deviation, so that as many are late as it expects
        self.watched: deque[tuple[Task, float]] = deque()

    def decide(self, task: Task, view: View, leaning: Leaning) -> Any:
        device, survey = view.device(task.device), self.survey
        own = self.account(device)
        self._review(view)
        ways = survey.ways(task, view, device, own)
        prices, drop = self._prices(task, view, device, own, leaning, ways)
        ladder = survey.ladder(view, device, leaning.width)
        legs = _priced_legs(ways)
        bits = 0.0
        for way in ways:
            for leg in way.legs:
                leg.slot_s = self.slot_s
                if leg.kind == SENDING:
                    bits = min(bits or leg.length_s, leg.length_s)
                    leg.backlog_s = max(leg.backlog_s, ladder.wait_s)
        keeps_all = any(cast(Market, leg.market).is_sampling() for leg in legs)
        ladder.climb(bits, prices.slack_s, 0.0 if keeps_all else own.power_w)
        search = Search(prices, ladder, keeps_all)
        cpu = device.cpu
        if cpu is not None:
            search.min_hz = search.max_hz = cpu.frequency_hz
            if survey.sets_clock:
                search.min_hz, search.max_hz = cpu.min_frequency_hz, cpu.max_frequency_hz
            prices.capacitance = cpu.capacitance
        local = ways[0] if ways[0].is_local else None
        best = search.run(local, ways if local is None else ways[1:], self.splits)
        chosen = None if drop < best.score else best
        self._teach(view.now_s, legs, search, chosen, drop)
        own.demand.add(0.0 if chosen is None else chosen.energy_j)
        if chosen is None:
            return Drop(task)
        self._remember(task, view, device, own, chosen)
        first, second = _part(chosen.first, survey), chosen.second
        return first if second is None else [first, _part(second, survey)]

    def sample_gain(self, view: View, device: DeviceView, flow: str) -> float:
        """Return what a sample now would save in age, less the price of its energy.

        Between samples τ apart, age costs w τ² / 2, so the best τ makes that equal to the price.
        """
        own, age_s = self.account(device), device.age_s(flow)
        per_age_s2 = self.age * device.age_weight(flow)
        gap_s = own.demand.gap_s(view.now_s, age_s or 1.0)
        battery = own.joule_price(device, gap_s, self.miss, per_age_s2 * gap_s, self.span_s)
        return 0.5 * per_age_s2 * age_s * age_s - (self.energy + battery) * own.demand.task_j

    def account(self, device: DeviceView) -> Account:
        own = self.accounts.get(device.name)
        if own is None:
            if device.group not in self.demands:
                self.demands[device.group] = Demand(self.survey.members.get(device.group, 1))
            own = self.accounts[device.name] = Account(self.demands[device.group])
        return own

    def _prices(
        self,
        task: Task,
        view: View,
        device: DeviceView,
        own: Account,
        leaning: Leaning,
        ways: list[Way],
    ) -> tuple[Prices, float]:
        """Also return the cost of dropping the task, which is infinite where that is not done."""
        prices, due_s, now_s = Prices(), task.due_s, view.now_s
        prices.slack_s = self._patience_s(ways) if due_s is None else max(due_s - now_s, 1e-9)
        gap_s = own.demand.gap_s(now_s, prices.slack_s)
        per_age_s2 = self.age * device.age_weight(task.flow) if self.age else 0.0
        prices.per_s = self.latency + per_age_s2 * gap_s
        lost = self.miss + self.latency * prices.slack_s + per_age_s2 * gap_s * gap_s
        battery = own.joule_price(device, gap_s, self.miss, prices.per_s, self.span_s)
        prices.per_j = (self.energy + battery) * leaning.energy
        prices.miss = self.miss
        if due_s is None or self.miss == 0.0:  # whatever the objective, the queues must not grow
            prices.miss += 100.0 * self.energy * own.demand.task_j + 1e-30
        prices.per_upload = math.pow(device.loss, self.attempts) * self.miss
        level_j = device.battery_j
        if level_j is not None and device.on and not device.has_grid:
            prices.most_j = level_j + (device.harvest_w - device.idle_w) * prices.slack_s
        if self.slot_s:
            prices.slot_s = self.slot_s
            prices.phase_s = math.fmod(now_s, self.slot_s)
        prices.caution = self.caution * leaning.margin
        prices.radio, prices.server, prices.cpu = leaning.radio, leaning.server, leaning.cpu
        # Even a late task brings its service into a cache, for those that follow.
        may_drop = self.drops and due_s is not None and self.miss > 0.0 and task.service is None
        return prices, lost if may_drop else math.inf

    def _patience_s(self, ways: list[Way]) -> float:
        """A slack that even a lone task would pass leaves no room in which to price a queue."""
        alone_s = min([way.alone_s for way in ways])
        return max(_PATIENCE * self.span_s, min(_LEAST_PATIENCE * alone_s, 0.25 * self.span_s))

    def _teach(
        self,
        now_s: float,
        legs: list[Leg],
        search: Search,
        chosen: Choice | None,
        drop: float,
    ) -> None:
        prices = search.prices
        offers: list[list[float]] = []
        are_of_servers = False  # which are priced as one, and so have the same
        for leg in legs:
            market = cast(Market, leg.market)
            if search.keeps_all and market.is_sampling():
                if not (are_of_servers and leg.capacity_hz):
                    offers = lessons.offers(search.seen, leg, prices, drop)
                are_of_servers = leg.capacity_hz > 0.0
                is_ranked = float(leg.is_exposed and leg.crowding == 1.0 and leg.kind != SENDING)
                market.add_sample(offers, [prices.slack_s, prices.miss, prices.per_s, is_ranked])
            lead_s = chosen.first.sent_s if chosen is not None and leg.is_server else 0.0
            market.count_task(now_s, lessons.work_s(chosen, market), lead_s, prices.slack_s)

    def _remember(
        self, task: Task, view: View, device: DeviceView, own: Account, chosen: Choice
    ) -> None:
        now_s, is_unsure = view.now_s, False
        for trial in chosen.trials():
            if trial.end_s < self.span_s:
                own.cpu_free_s = max(own.cpu_free_s, now_s + trial.computed_s)
                own.link_free_s = max(own.link_free_s, now_s + trial.sent_s)
            if trial.way.sends:
                own.power_w = trial.setting.power_w
            is_unsure = is_unsure or trial.spread_s > 0.0
        is_judged = is_unsure and task.due_s is not None and chosen.risk < 0.5 and device.on
        if is_judged and len(self.watched) < _MOST_WATCHED:
            self.watched.append((task, chosen.risk))

    def _review(self, view: View) -> None:
        watched = self.watched
        while watched:
            task, risk = watched[0]
            status, due_s = task.status, task.due_s
            if status == "unfinished" and due_s is not None and due_s >= view.now_s:
                return
            watched.popleft()
            # No margin helps against an empty battery or an outage.
            if status == "on_time" or (task.reason != "outage" and view.device(task.device).on):
                surprise = float(status != "on_time") - risk
                self.caution = min(max(self.caution * math.exp(_LEARNING * surprise), 0.5), 4.0)


def _priced_legs(ways: list[Way]) -> list[Leg]:
    """Return one leg for each market."""
    found: list[Leg] = []
    for way in ways:
        for leg in way.legs:
            is_new = leg.market is not None
            for other in found:
                is_new = is_new and other.market is not leg.market
            if is_new:
                found.append(leg)
    return found


def _part(trial: Trial, survey: Survey) -> Any:
    setting, way = trial.setting, trial.way
    sets = way.sends and setting.width > 0
    power_w = setting.power_w if sets and survey.sets_power else None
    width = setting.width if sets and survey.sets_width else None
    clock_hz = trial.clock_hz if way.cycles and survey.sets_clock else None
    return _new(Part, (way.target, trial.share, None, power_w, width, clock_hz, None))
