"""One run, stopped at each decision, and the cost that it runs up between decisions."""

from __future__ import annotations

from typing import Any, NamedTuple

from edgelark.agents.baselines.placing import Placing
from edgelark.agents.envs.arrival_layout import task_of
from edgelark.agents.envs.debts import Draw
from edgelark.agents.envs.devices import Observer
from edgelark.agents.registry import make_agent
from edgelark.simcore.api import (
    Agent,
    Drop,
    Estimate,
    Hold,
    InputError,
    Plan,
    RunError,
    Subtask,
    Task,
    View,
)
from edgelark.simcore.scenario.plugins import Plugin
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.stepper import ASK, Stepper

_ENDED = "The episode has ended. Call reset() for a new one."
# Worlds that nobody chose start here, far above the seeds that people evaluate on.
TRAINING_WORLDS = 2**40, 2**62
MOST_EMPTY_WORLDS = 200  # in a row, before a scenario is taken to have no tasks


class NoTask(InputError):
    """A world has nothing to decide."""


class Settled(NamedTuple):
    """The true cost of the task that was decided at a step, counted from 0.

    The steps of a graph each have an equal share of its cost.
    """

    step: int
    cost: float


class Episode:
    """`summary` is None until the run has ended."""

    def __init__(self, scenario: Scenario, seed: int, agent: Agent, kind: type[Stepper]) -> None:
        if scenario.radio and scenario.radio.scheduler == "agent":
            raise InputError("An environment does not divide the radio. Remove radio.scheduler.")
        if scenario.divided_servers():
            raise InputError("An environment does not divide a server. Remove its scheduler.")
        if any(group.tasks for group in scenario.stations.values()):
            raise InputError("An environment decides for devices only. Remove the stations' tasks.")
        self.seed = seed
        self.stepper = stepper = kind(scenario, agent, seed)
        self.view = stepper.view
        self.observer = Observer(self.view)
        self.summary: dict[str, Any] | None = None
        self.charged = 0.0
        self.elapsed_s = 0.0
        self.warming_up = True
        self.idle_j: dict[str, float] = {}  # each device's meter, as far as it has been charged
        self._station_cost = 0.0  # as far as it has been charged
        stepper.take_ended()
        stepper.advance(stepper.warmup_s)
        self._pass_warmup()
        self.now_s = self.view.now_s
        self.ended = stepper.take_ended()  # since the last decision

    def _pass_warmup(self) -> None:
        stepper = self.stepper
        if self.view.now_s >= stepper.warmup_s:
            self.warming_up = False
            self.idle_j = {device.name: device.idle_j for device in self.view.devices}
            self._station_cost = stepper.station_cost()
            stepper.advance()

    def _go_on(self, answer: Any) -> None:
        if self.summary is not None:
            raise RunError(_ENDED)
        stepper = self.stepper
        if self.warming_up:
            stepper.answer(answer, stepper.warmup_s)
            self._pass_warmup()
        else:
            stepper.answer(answer)
        before_s, self.now_s = self.now_s, self.view.now_s
        self.elapsed_s = self.now_s - before_s
        self.ended = stepper.take_ended()
        if not stepper.asking:
            self.summary = stepper.summary()
            self.ended += self.view.tasks

    def _stations_share(self) -> float:
        """Return the cost of the stations' energy since the last call, or since the warm-up."""
        was, self._station_cost = self._station_cost, self.stepper.station_cost()
        return self._station_cost - was

    def _book(self, cost: float) -> float:
        """Return a step's cost. The last also has all that is still open, so that they add up."""
        if self.summary is not None:
            cost = self.summary["cost"] - self.charged
        self.charged += cost
        return cost


class _AsksAtArrivals(Agent):
    def on_task(self, task: Task, view: View) -> Any:
        return {} if task.is_graph else ASK

    def on_ready(self, subtask: Subtask, view: View) -> Any:
        return ASK


class ArrivalEpisode(Episode):
    """Charges a decision's estimate at once, and the difference when its task ends."""

    def __init__(self, scenario: Scenario, seed: int, kind: type[Stepper]) -> None:
        super().__init__(scenario, seed, _AsksAtArrivals(), kind)
        if not self.stepper.asking:
            raise NoTask(f"No task arrives with seed {seed}, so there is nothing to decide.")
        self.open: dict[int, tuple[float, list[int]]] = {}  # a task's estimates, and its steps
        self._late: set[int] = set()  # graphs whose estimates hold a miss already
        self.settled: list[Settled] = []
        self.bills: list[tuple[str, float]] = []  # by device, of the last step, but for shared_cost
        self.draws: list[Draw] = []  # of the last step, on its device's budgets
        self.steps = 0
        self.estimate = 0.0
        self.shared_cost = 0.0  # of the last step: the ages and the stations' energy
        self._age_counts = bool(scenario.objective.age)
        self._fresh_s = dict.fromkeys(self.stepper.flows_with_age() * self._age_counts, 0.0)
        groups = scenario.devices.values()
        uneven = (f.max_age or f.age_weight is not None for g in groups for f in g.tasks)
        self._is_uneven = any(uneven) or any(group.mobility for group in groups)
        self._area_s2 = 0.0
        self._ages_s = len(self._fresh_s) * self.now_s

    @property
    def task(self) -> Task:
        """The task that waits for a plan."""
        if (task := self.stepper.task) is None:
            raise RunError(_ENDED)
        return task

    @property
    def subject(self) -> Task | Subtask:
        """What waits for a plan: a plain task, or a graph's subtask."""
        return self.stepper.subtask or self.task

    def step(self, subject: Task | Subtask, plan: Plan | Drop, outlook: Estimate | None) -> float:
        """Place what waits, or drop its task without an `outlook`, and return the step's cost."""
        task = task_of(subject)
        stepper, name = self.stepper, task.device
        weigh, warmup_s = stepper.cost, stepper.warmup_s
        misses = 0.0 if outlook is not None and outlook.on_time else 1.0
        counts = not self.warming_up
        if subject is not task:
            counts = counts and task.arrival_s >= warmup_s
            if task.id in self._late:
                misses = 0.0
            elif misses:
                self._late.add(task.id)
        if outlook is None:
            estimate = weigh(0.0, misses)
        else:
            delay_s = min(outlook.delay_s, stepper.end_s - self.now_s)
            estimate = weigh(outlook.energy_j + outlook.others_j, misses, delay_s)
            estimate += outlook._terms_cost
        earlier, steps = self.open.get(task.id) or (0.0, [])
        steps.append(self.steps)
        self.estimate, self.open[task.id] = estimate, (earlier + estimate, steps)
        cost, counts = estimate if counts else 0.0, not self.warming_up
        if counts and (idle_j := self.observer[name].device.idle_j):  # drawn since its last task
            cost += weigh(idle_j - self.idle_j[name])
            self.idle_j[name] = idle_j
        self.bills = bills = [(name, cost)]
        if self.observer.has_budgets:
            self.draws = [] if outlook is None else self.observer[name].debts.draws(outlook)
        self._go_on(plan)
        self.steps += 1
        self.settled = settled = []
        for ended in self.ended:
            true = weigh(ended.energy_j + ended.others_j) + stepper.outcome_cost(ended)
            estimated, steps = self.open.pop(ended.id, (0.0, []))  # if all was pinned
            self._late.discard(ended.id)
            difference = true - estimated
            for step in steps:
                settled.append(Settled(step, true / len(steps)))
            if ended.arrival_s >= warmup_s:
                bills.append((ended.device, difference))
                cost += difference
        age_cost = weigh(age_s2=self._age_s2()) if self._age_counts else 0.0
        station_cost = self._stations_share()
        self.shared_cost = age_cost + station_cost
        cost += (age_cost if counts else 0.0) + (0.0 if self.warming_up else station_cost)
        return self._book(cost)

    def _age_s2(self) -> float:
        """Return the ages integrated over the step, without a visit to every flow."""
        if self._is_uneven:  # unseen, at its cap or when its device leaves, so each must be read
            was_s2, self._area_s2 = self._area_s2, sum(d.age_area_s2 for d in self.view.devices)
            return self._area_s2 - was_s2
        fresh_s, elapsed_s = self._fresh_s, self.elapsed_s
        area_s2 = (self._ages_s + len(fresh_s) * elapsed_s / 2) * elapsed_s
        self._ages_s += len(fresh_s) * elapsed_s
        for task in self.ended:
            flow, arrival_s, latency_s = (task.device, task.flow), task.arrival_s, task.latency_s
            if latency_s is not None and (newer_s := arrival_s - fresh_s.get(flow, arrival_s)) > 0:
                fresh_s[flow] = arrival_s
                self._ages_s -= newer_s
                area_s2 -= newer_s * (self.now_s - arrival_s - latency_s)
        return area_s2


class _AsksAtTicks(Placing):
    def __init__(self, plugin: Plugin, tick_s: float) -> None:
        self.plugin, self.tick_s = plugin, tick_s

    def on_start(self, view: View) -> Any:
        self.placement = make_agent(self.plugin)  # within the run, where users' code is fresh
        return super().on_start(view)

    def on_tick(self, view: View) -> Any:
        return ASK


class _HoldsUntilTicks(Agent):
    def __init__(self, tick_s: float) -> None:
        self.tick_s = tick_s

    def on_task(self, task: Task, view: View) -> Any:
        return Hold()

    def on_tick(self, view: View) -> Any:
        return ASK


class TickEpisode(Episode):
    """Integrates each device's cost over a tick. Without a `placement`, tasks are held.

    An `Agent` in its place must itself ask at each tick.
    """

    def __init__(
        self,
        scenario: Scenario,
        seed: int,
        placement: Plugin | Agent | None,
        tick_s: float,
        kind: type[Stepper],
    ) -> None:
        # Users' code starts fresh if the scenario names it.
        if isinstance(placement, Plugin) and (placement.file or placement.value):
            scenario = scenario.model_copy(update={"agent": placement})
        agent: Agent
        if isinstance(placement, Plugin):
            agent = _AsksAtTicks(placement, tick_s)
        else:
            agent = placement or _HoldsUntilTicks(tick_s)
        super().__init__(scenario, seed, agent, kind)
        self.row = {device.name: row for row, device in enumerate(self.view.devices)}
        self.costs = [0.0] * len(self.row)  # of the last step, in the warm-up too
        self._early = self.ended  # what ended at time 0, before the first tick
        self._meters = self._read_meters()

    def _read_meters(self) -> list[tuple[float, float]]:
        return [(device.consumed_j, device.age_area_s2) for device in self.view.devices]

    def step(self, commands: Any) -> float:
        stepper, counts = self.stepper, not self.warming_up
        self._go_on(commands)
        before, self._meters = self._meters, self._read_meters()
        per_j, per_s2 = stepper.cost(1.0), stepper.cost(age_s2=1.0)
        self.costs = [
            per_j * (used_j - was_j) + per_s2 * (area_s2 - was_s2)
            for (used_j, area_s2), (was_j, was_s2) in zip(self._meters, before, strict=True)
        ]
        if station_cost := self._stations_share():
            self.costs = [cost + station_cost / len(self.costs) for cost in self.costs]
        uncounted = 0.0
        for task in (*self._early, *self.ended):
            self.costs[self.row[task.device]] += (cost := stepper.outcome_cost(task))
            uncounted += cost if task.arrival_s < stepper.warmup_s else 0.0
        self._early = []
        return self._book(sum(self.costs) - uncounted if counts else 0.0)
