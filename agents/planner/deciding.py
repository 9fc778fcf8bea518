"""One decision: read the task's stages, set its prices, search, and tell the tolls what happened.

Later tasks enter only through prices: a toll on each resource, and prices on a low battery's
energy and on budgets. The spread of delays is scaled until as many tasks are late as expected.
"""

from __future__ import annotations

import math
from collections import deque
from typing import Any, Final, cast, final

from mypy_extensions import mypyc_attr

from edgelark.agents.planner import samples
from edgelark.agents.planner.budgets import Budgets
from edgelark.agents.planner.cache_prices import CachePrices
from edgelark.agents.planner.history import DeviceHistory, GroupHistory
from edgelark.agents.planner.prices import PriceFactors, Prices
from edgelark.agents.planner.pricing import PricedPart, PricedPlan
from edgelark.agents.planner.reading import Reading, StageReader
from edgelark.agents.planner.search import Search
from edgelark.agents.planner.stages import Target, TaskStage
from edgelark.agents.planner.tolls import Toll
from edgelark.simcore.api import (
    DeviceView,
    Drop,
    Part,
    Task,
    View,
    dropped_terms_cost,
    offers_of,
    scenario_of,
    weighs_terms,
)
from edgelark.simcore.scenario.workload import OnDemand

# A task without a deadline is given a slack, so that queues stay short under any objective.
_SLACK_OF_RUN: Final = 0.02  # so little that few tasks are unfinished at the end
_SLACK_OF_ALONE: Final = 8.0  # or, if that is more, room for a queue of so many like it
_MOST_SLACK_OF_RUN: Final = 0.25
_OVERDUE_TASK_COSTS: Final = 100.0  # the price of passing it, which no saving should outweigh
_LEAST_MISS: Final = 1e-30  # where energy is free too, being on time still breaks a tie
_LEAST_SLACK_S: Final = 1e-9  # of a task that is already late
_AMPLE_TIMES: Final = 2.0  # a battery that affords so many times what tasks want needs no price
_FIRST_GAP_S: Final = 1.0  # between tasks, while nothing tells it

# The factor on the spread of delays.
_LEAST_RISK: Final = 1e-4  # that a miss is taken to have had
_LEARNING_RATE: Final = 0.03  # on its logarithm, for each task
_LEAST_SPREAD_FACTOR: Final = 0.5  # bounds it, since some misses have other causes
_MOST_SPREAD_FACTOR: Final = 4.0
_MOST_WATCHED_RISK: Final = 0.5  # a wider spread would lower a risk above this
_MOST_WATCHED: Final = 1000  # bounds the memory

_new: Final[Any] = tuple.__new__  # a named tuple's own constructor is not compiled


@final
class Waiting:
    """The answer that a task should wait for its turn on a shared link."""

    def __init__(self, sending_s: float, longest_s: float) -> None:
        self.sending_s = sending_s  # how long it will take of the link
        self.longest_s = longest_s  # that it can wait


@final
@mypyc_attr(serializable=True)
class Decisions:
    """The planner's state for one run."""

    def __init__(self, view: View, splits: bool, drops: bool) -> None:
        scenario = scenario_of(view)
        self.splits: bool = splits and scenario.allows("split")
        self.drops: bool = drops and scenario.allows("drop")
        self.energy_weight: float = scenario.objective.energy
        self.miss_weight: float = scenario.objective.miss
        self.latency_weight: float = scenario.objective.latency
        self.age_weight: float = scenario.objective.age
        self.span_s: float = scenario.duration - scenario.warmup
        self.duration_s: float = scenario.duration
        self.slot_s: float = scenario.slot or 0.0
        self.sampled: set[tuple[str, str]] = {  # the flows that it samples, by group and name
            (name, flow.name)
            for name, group in scenario.devices.items()
            for flow in group.tasks
            if isinstance(flow.arrivals, OnDemand) and flow.track_age and self.age_weight
        }
        has_budgets = any(group.budget for group in scenario.devices.values())
        self.budgets: Budgets | None = Budgets(view, self.sampled) if has_budgets else None
        self.reads_offers: bool = weighs_terms(view) or scenario.has_variants() or has_budgets
        self.reader = StageReader(view)
        self.caches: CachePrices | None = CachePrices(view) if scenario.cached_groups() else None
        self.groups: dict[str, GroupHistory] = {}
        self.devices: dict[str, DeviceHistory] = {}
        # The same for the work that devices do for others:
        self.helping_groups: dict[str, GroupHistory] = {}
        self.helpers: dict[str, DeviceHistory] = {}
        self.listener: Any = None  # whose `on_plan` hears of each plan
        self.spread_factor = 1.0
        self.watched: deque[tuple[Task, float]] = deque()  # tasks under way, each with its risk

    def decide(
        self, task: Task, view: View, factors: PriceFactors, graph: Any = None, turn_s: float = 0.0
    ) -> Any:
        """Return `Drop` or a task's plan. A graph comes with its `GraphSearch`.

        If it could have its shared link to itself in `turn_s`, the answer may be `Waiting`.
        """
        device = view.device(task.device)
        history = self.history_of(device)
        self._learn_spread(view)
        budgets = self.budgets
        if budgets is not None and graph is not None:
            budgets.learn_from(graph.estimates(), view, device)
        elif budgets is not None:
            gap_s = history.group.gap_s(view.now_s, _FIRST_GAP_S)
            budgets.learn(task, view, device, gap_s, self.drops and task.due_s is not None)
        readings: list[Reading] = (
            self._read(task, view, device, history, factors.width)
            if graph is None
            else graph.readings()
        )
        if (
            self.sampled
            and (device.group, task.flow) in self.sampled
            and not self.reader.keeps_width
        ):
            for reading in readings:  # samples take turns, so a narrow one would only be older
                reading.settings.narrowest = reading.settings.widest
        prices = self._prices(task, view, device, history, factors, readings)
        targets = self._priced_targets(view, readings, prices)

        tolled = _one_stage_per_toll(targets)
        is_sample = any(cast(Toll, stage.toll).is_sampling() for stage in tolled)
        samples_demand = prices.is_battery_short and history.group.demand.count_task()
        is_sample = is_sample or samples_demand
        tried: list[PricedPlan] = []
        best: PricedPlan | None = None
        if graph is None:
            if self.caches is not None and task.service is not None:
                self.caches.price_targets(task, view, targets)
            for reading in readings:
                plan = self.search(reading, device, history, prices, is_sample, tried)
                best = plan if plan.beats(best) else best
        else:
            best = graph.run(prices, is_sample, tried)
            tolled = _one_stage_per_toll(graph.targets())
        chosen = None if best is None or prices.drop < best.total else best
        if samples_demand and tried:
            history.group.demand.add(samples.energy_options(tried, prices))
        if turn_s:
            waiting = self._waiting(task, view, device, prices, chosen, turn_s)
            if waiting is not None:
                return waiting
        if self.listener is not None:
            self.listener.on_plan(task, view, chosen)

        samples.report(view.now_s, tolled, tried, chosen, prices)
        history.group.add(0.0 if chosen is None else chosen.energy_j)
        if budgets is not None:
            history.group.add_money(0.0 if chosen is None else chosen.money())
        if chosen is None:
            return Drop(task)
        self._remember(task, view, device, history, chosen)
        if budgets is not None:
            budgets.commit(device, chosen)
        first, second = self.kernel_part(chosen.first), chosen.second
        return first if second is None else [first, self.kernel_part(second)]

    def sample_price(self, view: View, device: DeviceView, per_age_s2: float) -> float:
        """Return that of a sample of an `on_demand` flow, whose age τ costs `per_age_s2` τ²."""
        history = self.history_of(device)
        history.read_harvest(device)
        per_j = self.energy_weight + self._paced_per_j(view, device, history, per_age_s2)
        price = (per_j + self._budget_price(device, "power")) * history.group.task_j
        return price + self._budget_price(device, "money") * history.group.task_money

    def _paced_per_j(
        self, view: View, device: DeviceView, history: DeviceHistory, per_age_s2: float
    ) -> float:
        """Return the price of a joule at which samples come as often as the battery affords."""
        afforded_w = history.affordable_w(device, max(self.duration_s - view.now_s, _LEAST_SLACK_S))
        return per_age_s2 * history.group.task_j / (afforded_w * afforded_w)

    def _waiting(
        self,
        task: Task,
        view: View,
        device: DeviceView,
        prices: Prices,
        at_once: PricedPlan | None,
        turn_s: float,
    ) -> Waiting | None:
        """Plan the task as if it had the link to itself in `turn_s`, and see if that gains."""
        least = prices.drop if at_once is None else at_once.total + _sharing_cost(at_once)
        readings = self._read(task, view, device, self.history_of(device), prices.factors.width)
        self._priced_targets(view, readings, prices)
        found: Waiting | None = None
        for reading in readings:
            reading.settings.choose_starts(prices.slack_s, 0.0)
            reading.postpone(turn_s)
            plan = self._search(reading, device, Search(prices, reading.settings, False, []))
            part = plan.first
            if plan.total < least and part.target.stages[0] is part.target.upload:
                # After its longest wait it shares the link, and so needs the time of two uploads.
                sending_s = part.length_s(part.target.stages[0])
                spare_s = prices.slack_s - part.end_s - part.spread_s - sending_s
                if spare_s > 0.0:
                    found, least = Waiting(sending_s, turn_s + spare_s), plan.total
        return found

    def _priced_targets(self, view: View, readings: list[Reading], prices: Prices) -> list[Target]:
        """Return the targets of all variants, with the price of what helpers spend."""
        targets = readings[0].targets
        for index in range(1, len(readings)):
            targets = targets + readings[index].targets
        for target in targets:
            if target.helper is not None:
                self.price_help(view, target, target.helper, prices)
        return targets

    def _budget_price(self, device: DeviceView, name: str) -> float:
        return 0.0 if self.budgets is None else self.budgets.price(device, name)

    def _read(
        self, task: Task, view: View, device: DeviceView, history: DeviceHistory, most_share: float
    ) -> list[Reading]:
        """Return a reading for each variant that the task may be."""
        if not self.reads_offers:
            return [self.reader.read(task, view, device, history, most_share, None)]
        return [
            self.reader.read(task, view, device, history, most_share, offers)
            for offers in offers_of(view, task)
        ]

    def search(
        self,
        reading: Reading,
        device: DeviceView,
        history: DeviceHistory,
        prices: Prices,
        is_sample: bool,
        tried: list[PricedPlan],
    ) -> PricedPlan:
        """Return the best plan of one reading, from the device's last power."""
        reading.settings.choose_starts(prices.slack_s, 0.0 if is_sample else history.power_w)
        return self._search(reading, device, Search(prices, reading.settings, is_sample, tried))

    def _search(self, reading: Reading, device: DeviceView, search: Search) -> PricedPlan:
        targets, cpu = reading.targets, device.cpu
        if cpu is not None:
            search.min_hz = search.max_hz = cpu.frequency_hz
            if self.reader.sets_clock:
                search.min_hz, search.max_hz = cpu.min_frequency_hz, cpu.max_frequency_hz
        local = targets[0] if targets[0].is_local else None
        return search.run(local, targets if local is None else targets[1:], self.splits)

    def history_of(self, device: DeviceView) -> DeviceHistory:
        return self._history_in(self.devices, self.groups, device)

    def _helping_history(self, helper: DeviceView) -> DeviceHistory:
        return self._history_in(self.helpers, self.helping_groups, helper)

    def _history_in(
        self, devices: dict[str, DeviceHistory], groups: dict[str, GroupHistory], device: DeviceView
    ) -> DeviceHistory:
        history, group = devices.get(device.name), device.group
        if history is None:
            if group not in groups:
                groups[group] = GroupHistory(self.reader.devices_in.get(group, 1))
            history = devices[device.name] = DeviceHistory(groups[group])
        return history

    def price_help(self, view: View, target: Target, helper: DeviceView, prices: Prices) -> None:
        """A helper's low battery puts at risk its own tasks, and those that it is given."""
        per_j, level_j = self.energy_weight, helper.battery_j
        if level_j is not None and not helper.has_grid and target.others_j:
            for history in (self.history_of(helper), self._helping_history(helper)):
                if history.group.tasks:
                    gap_s = history.group.gap_s(view.now_s, prices.slack_s)
                    history.read_harvest(helper)
                    off = history.off_price(
                        helper, gap_s, self.miss_weight, prices.per_s, self.span_s
                    )
                    per_j += off * history.off_risk(helper, gap_s, self.span_s)
            target.most_share = _most_j(helper, level_j, prices.slack_s) / target.others_j
        per_j += self._budget_price(helper, "power")
        target.others_cost = per_j * prices.factors.energy * target.others_j

    def _battery_per_j(
        self,
        view: View,
        device: DeviceView,
        history: DeviceHistory,
        prices: Prices,
        gap_s: float,
        miss: float,
    ) -> float:
        """Return the price at which tasks that come every `gap_s` take what the battery affords."""
        history.read_harvest(device)
        left_s = max(self.duration_s - view.now_s, gap_s)
        group, afforded_j = history.group, history.affordable_w(device, left_s) * gap_s
        wanted_j = max(group.task_j, group.demand.free_j)
        prices.is_battery_short = device.on and afforded_j < _AMPLE_TIMES * wanted_j
        price = group.demand.price(afforded_j)
        risk = history.off_risk(device, gap_s, left_s)
        if price == 0.0 and risk == 0.0:
            return 0.0
        off = history.off_price(device, gap_s, miss, prices.per_s, self.span_s)
        return min(max(price, risk * off), off)

    def _prices(
        self,
        task: Task,
        view: View,
        device: DeviceView,
        history: DeviceHistory,
        factors: PriceFactors,
        readings: list[Reading],
    ) -> Prices:
        due_s, now_s = task.due_s, view.now_s
        slack_s = self._given_slack_s(readings) if due_s is None else due_s - now_s
        prices = Prices(max(slack_s, _LEAST_SLACK_S), factors)
        # A second of delay leaves the receiver's news a second older until the next task.
        gap_s = history.group.gap_s(now_s, prices.slack_s)
        per_age_s2 = self.age_weight * device.age_weight(task.flow) if self.age_weight else 0.0
        prices.per_s = self.latency_weight + per_age_s2 * gap_s
        terms_cost = dropped_terms_cost(view, task) if self.reads_offers else 0.0
        level_j, battery = device.battery_j, 0.0
        if level_j is not None and not device.has_grid:
            if device.on:
                prices.most_j = _most_j(device, level_j, prices.slack_s)
            if self.sampled and (device.group, task.flow) in self.sampled:
                battery = self._paced_per_j(view, device, history, 0.5 * per_age_s2)
            else:
                miss = self.miss_weight + terms_cost
                battery = self._battery_per_j(view, device, history, prices, gap_s, miss)
        prices.battery_per_j = battery * factors.energy
        prices.per_j = (self.energy_weight + battery) * factors.energy
        if self.budgets is not None:
            prices.per_j += self._budget_price(device, "power") * factors.energy
            prices.per_money = self._budget_price(device, "money")
        prices.miss = prices.lost_upload = self.miss_weight
        if due_s is None or self.miss_weight + terms_cost == 0.0:
            targets = [target for reading in readings for target in reading.targets]
            # Past plans alone will not do: the less they spent, the less it would pay to hurry.
            task_j = max(history.group.task_j, min([t.energy_j + t.others_j for t in targets]))
            prices.miss += _OVERDUE_TASK_COSTS * self.energy_weight * task_j + _LEAST_MISS
            if self.reads_offers:
                prices.miss += _OVERDUE_TASK_COSTS * max([t.terms_cost for t in targets])
        elif self.drops and (task.service is None or self.caches is not None):
            prices.drop = self.miss_weight + terms_cost + self.latency_weight * prices.slack_s
            prices.drop += per_age_s2 * gap_s * gap_s  # the news is a gap older, for one gap
        if self.slot_s:
            prices.slot_s, prices.into_slot_s = self.slot_s, math.fmod(now_s, self.slot_s)
        prices.spread_factor = self.spread_factor * factors.margin
        return prices

    def _given_slack_s(self, readings: list[Reading]) -> float:
        """Return the slack of a task without a deadline."""
        alone_s = 0.0  # of the slowest variant, at its quickest target
        for reading in readings:
            alone_s = max(alone_s, min([target.alone_s for target in reading.targets]))
        queue_s = _SLACK_OF_ALONE * alone_s
        return max(_SLACK_OF_RUN * self.span_s, min(queue_s, _MOST_SLACK_OF_RUN * self.span_s))

    def _remember(
        self, task: Task, view: View, device: DeviceView, history: DeviceHistory, plan: PricedPlan
    ) -> None:
        """Note the plan in the device's history, and watch it if its outcome tests the spread."""
        now_s, is_uncertain = view.now_s, False
        for part in plan.parts():
            if part.end_s < self.span_s:  # one that never ends must not block all later plans
                history.cpu_free_s = max(history.cpu_free_s, now_s + part.computed_s)
                history.radio_free_s = max(history.radio_free_s, now_s + part.sent_s)
            if part.target.upload is not None:
                history.power_w = part.setting.power_w
            helper = part.target.helper
            if helper is not None:
                self._helping_history(helper).group.add(part.target.others_j * part.share)
            is_uncertain = is_uncertain or part.spread_s > 0.0
        tests_spread = is_uncertain and task.due_s is not None and plan.risk < _MOST_WATCHED_RISK
        if tests_spread and device.on and len(self.watched) < _MOST_WATCHED:
            self.watched.append((task, plan.risk))

    def _learn_spread(self, view: View) -> None:
        """Widen the spread for each watched task that was late, and narrow it for the others."""
        watched = self.watched
        while watched:
            task, risk = watched[0]
            status, due_s = task.status, task.due_s
            if status == "unfinished" and due_s is not None and due_s >= view.now_s:
                return
            watched.popleft()
            # No margin helps against an empty battery or an outage.
            if status == "on_time" or (task.reason != "outage" and view.device(task.device).on):
                # The slope of the log-likelihood: a miss that seemed unlikely counts most.
                log_odds = math.log(1.0 / max(risk, _LEAST_RISK) - 1.0)
                surprise = (float(status != "on_time") - risk) * log_odds
                factor = self.spread_factor * math.exp(_LEARNING_RATE * surprise)
                self.spread_factor = min(max(factor, _LEAST_SPREAD_FACTOR), _MOST_SPREAD_FACTOR)

    def kernel_part(self, part: PricedPart) -> Any:
        """Return the `Part` for the kernel, with only the settings that the scenario allows."""
        setting, target, reader = part.setting, part.target, self.reader
        is_set = target.upload is not None and setting.width > 0
        power_w = setting.power_w if is_set and reader.sets_power else None
        width = setting.width if is_set and reader.sets_width else None
        clock_hz = part.clock_hz if target.device_cpu is not None and reader.sets_clock else None
        fields = target.name, part.share, None, power_w, width, clock_hz, None, target.variant
        return _new(Part, fields)


def _sharing_cost(plan: PricedPlan) -> float:
    """Return what a plan costs the uploads that share its link: as much as they cost it."""
    part, prices = plan.first, plan.prices
    upload = part.target.upload
    if upload is None:
        return 0.0
    longer_s = part.length_s(upload) * (1.0 - 1.0 / upload.slowdown)
    return longer_s * (prices.per_s + prices.per_j * part.setting.drawn_w)


def _most_j(device: DeviceView, level_j: float, slack_s: float) -> float:
    """Return the energy that a device can find for a task by its deadline."""
    return level_j + (device.harvest_w - device.idle_w) * slack_s


def _one_stage_per_toll(targets: list[Target]) -> list[TaskStage]:
    found: list[TaskStage] = []
    for target in targets:
        for stage in target.stages:
            if stage.toll is not None and not _has_toll(found, stage.toll):
                found.append(stage)
    return found


def _has_toll(stages: list[TaskStage], toll: Toll) -> bool:
    return any(stage.toll is toll for stage in stages)
