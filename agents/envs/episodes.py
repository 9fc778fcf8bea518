"""One run, stopped at each decision, and the cost that it runs up between decisions."""

from __future__ import annotations

from typing import Any, Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, mypyc_attr

from edgelark.agents.envs.arrival_features import task_of
from edgelark.agents.envs.asking import (
    AsksAtArrivals,
    AsksAtTicks,
    NoTask,
    Settled,
)
from edgelark.agents.envs.debts import Draw
from edgelark.agents.envs.devices import Observer
from edgelark.agents.envs.scales import NEW_TUPLE
from edgelark.simcore.api import (
    Agent,
    Estimate,
    InputError,
    RunError,
    Subtask,
    Task,
    View,
)
from edgelark.simcore.scenario.plugins import Plugin
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.stepper import Pause, Stepper

_ENDED: Final = "The episode has ended. Call reset() for a new one."
# Worlds that nobody chose start here, far above the seeds that people evaluate on.
TRAINING_SEEDS = 2**40, 2**62
MOST_EMPTY_EPISODES = 200  # in a row, before a scenario is taken to have no tasks


@mypyc_attr(serializable=True)
class Episode:
    """`summary` is None until the run has ended."""

    def __init__(self, scenario: Scenario, seed: Any, agent: Agent, kind: type[Stepper]) -> None:
        if scenario.radio and scenario.radio.scheduler == "agent":
            raise InputError("An environment does not divide the radio. Remove radio.scheduler.")
        if scenario.divided_servers():
            raise InputError("An environment does not divide a server. Remove its scheduler.")
        if any(group.tasks for group in scenario.stations.values()):
            raise InputError("An environment decides for devices only. Remove the stations' tasks.")
        self.seed = seed
        stepper = kind(scenario, agent, seed)
        self.stepper = stepper
        self.pause: Pause = stepper.pause
        self.view: View = stepper.view
        self.warmup_s: float = stepper.warmup_s
        self.end_s: float = stepper.end_s
        self._needs_own_call: bool = stepper.needs_own_call
        self._stations_count = bool(scenario.objective.station_energy)
        self.observer = Observer(self.view)
        self.summary: dict[str, Any] | None = None
        self.charged = 0.0
        self.elapsed_s = 0.0
        self.warming_up = True
        self._station_cost = 0.0  # as far as it has been charged
        stepper.take_ended()
        stepper.advance(stepper.warmup_s)
        self._pass_warmup()
        self.now_s: float = self.view.now_s
        self.ended: list[Task] = stepper.take_ended()  # since the last decision

    def _pass_warmup(self) -> None:
        stepper = self.stepper
        if self.view.now_s >= self.warmup_s:
            self.warming_up = False
            self.pause.start_idle_meters()
            self._station_cost = stepper.station_cost()
            stepper.advance()

    def _go_on(self, answer: Any, is_guarded: bool) -> None:
        """It `is_guarded` within `stepper.together`."""
        if self.summary is not None:
            raise RunError(_ENDED)
        stepper = self.stepper
        until_s = self.warmup_s if self.warming_up else None
        if is_guarded and not self._needs_own_call:
            self.pause.answer(answer, until_s)
        else:
            stepper.answer(answer, until_s)
        if self.warming_up:
            self._pass_warmup()
        before_s, self.now_s = self.now_s, self.view.now_s
        self.elapsed_s = self.now_s - before_s
        self.ended = self.pause.take_ended()
        if not self.pause.asking:
            self.summary = stepper.summary()
            self.ended += self.view.tasks

    def _stations_share(self) -> float:
        """Return the cost of the stations' energy since the last call, or since the warm-up."""
        if not self._stations_count:
            return 0.0
        was, self._station_cost = self._station_cost, self.stepper.station_cost()
        return self._station_cost - was

    def _book(self, cost: float) -> float:
        """Return a step's cost. The last also has all that is still open, so that they add up."""
        if self.summary is not None:
            cost = self.summary["cost"] - self.charged
        self.charged += cost
        return cost


@final
@mypyc_attr(serializable=True, acyclic=True)
class OpenTask:
    """A task that has been decided, or some of whose subtasks have, and has not ended."""

    def __init__(self) -> None:
        self.estimate = 0.0
        self.steps = vec[i64]()
        self.is_late = False  # whether the estimate of a graph holds a miss already

    def each_estimate(self) -> float:
        """Return one step's share of the estimate."""
        return self.estimate / float(len(self.steps))


@final
@mypyc_attr(serializable=True)
class ArrivalEpisode(Episode):
    """Charges a decision's estimate at once, and the difference when its task ends."""

    def __init__(self, scenario: Scenario, seed: Any, kind: type[Stepper]) -> None:
        super().__init__(scenario, seed, AsksAtArrivals(bool(scenario.graph_groups())), kind)
        if not self.stepper.asking:
            raise NoTask(f"No task arrives with seed {seed}, so there is nothing to decide.")
        self.open: dict[int, OpenTask] = {}
        self.settled: list[Settled] = []
        self._own_bill = "", 0.0  # of the device that the last step decided for
        self._differences = vec[float]()  # of its ended tasks' true costs from their estimates
        self.draws: list[Draw] = []  # of the last step, on its device's budgets
        self.steps: i64 = 0
        self.estimate = 0.0
        self.shared_cost = 0.0  # of the last step: the ages and the stations' energy
        self._age_counts = bool(scenario.objective.age)
        flows = self.stepper.flows_with_age() if self._age_counts else []
        self._fresh_s: dict[tuple[str, str], float] = dict.fromkeys(flows, 0.0)
        groups = scenario.devices.values()
        uneven = [bool(f.max_age) or f.age_weight is not None for g in groups for f in g.tasks]
        self._is_uneven = any(uneven) or any(bool(group.mobility) for group in groups)
        self._area_s2 = 0.0
        self._ages_s = len(self._fresh_s) * self.now_s

    @property
    def task(self) -> Task:
        """The task that waits for a plan."""
        if (task := self.pause.task) is None:
            raise RunError(_ENDED)
        return task

    @property
    def subject(self) -> Task | Subtask:
        """What waits for a plan: a plain task, or a graph's subtask."""
        subtask = self.pause.subtask
        return self.task if subtask is None else subtask

    @property
    def bills(self) -> list[tuple[str, float]]:
        """The last step's cost by device, but for `shared_cost`."""
        bills = [self._own_bill] if self.steps else []
        for at in range(len(self._differences)):
            if (task := self.ended[at]).arrival_s >= self.warmup_s:
                bills.append((task.device, self._differences[at]))
        return bills

    def step(
        self, subject: Task | Subtask, plan: Any, outlook: Estimate | None, is_guarded: bool = False
    ) -> float:
        """Place what waits, or drop its task without an `outlook`, and return the step's cost."""
        task, pause = task_of(subject), self.pause
        name, counts = task.device, not self.warming_up
        self.estimate = self._open(task, subject is not task, outlook)
        is_measured = counts and (subject is task or task.arrival_s >= self.warmup_s)
        cost = self.estimate if is_measured else 0.0
        if counts and (idle_j := pause.take_idle_j(task)) != 0.0:
            cost += pause.cost(idle_j, 0.0, 0.0, 0.0)
        self._own_bill = name, cost
        if self.observer.has_budgets:
            self.draws = [] if outlook is None else self.observer[name].debts.draws(outlook)
        self._go_on(plan, is_guarded)
        self.steps += 1
        self.settled = []
        self._differences = vec[float]([0.0] * len(self.ended))
        for at, ended in enumerate(self.ended):
            self._differences[at] = difference = self._settle(ended)
            if ended.arrival_s >= self.warmup_s:
                cost += difference
        age_cost = pause.cost(0.0, 0.0, 0.0, self._age_s2()) if self._age_counts else 0.0
        station_cost = self._stations_share()
        self.shared_cost = age_cost + station_cost
        cost += (age_cost if counts else 0.0) + (0.0 if self.warming_up else station_cost)
        return self._book(cost)

    def _open(self, task: Task, is_graph: bool, outlook: Estimate | None) -> float:
        """Note this step and its estimated cost, and return that."""
        entry = self.open.get(task.id)
        if entry is None:
            entry = self.open[task.id] = OpenTask()
        is_late = outlook is None or not outlook.on_time
        misses = 1.0 if is_late and not entry.is_late else 0.0
        entry.is_late = is_graph and (is_late or entry.is_late)
        if outlook is None:
            estimate = self.pause.cost(0.0, misses, 0.0, 0.0)
        else:
            delay_s = min(outlook.delay_s, self.end_s - self.now_s)
            estimate = self.pause.cost(outlook.energy_j + outlook.others_j, misses, delay_s, 0.0)
            estimate += outlook._terms_cost
        entry.steps = append(entry.steps, self.steps)
        entry.estimate += estimate
        return estimate

    def _settle(self, task: Task) -> float:
        """Share an ended task's true cost among its steps. Return that less its estimates."""
        true = self.pause.cost(task.energy_j + task.others_j, 0.0, 0.0, 0.0)
        true += self.pause.outcome_cost(task)
        entry = self.open.get(task.id)
        if entry is None:  # all of it was pinned
            return true
        del self.open[task.id]
        for step in entry.steps:
            self.settled.append(NEW_TUPLE(Settled, (step, true / float(len(entry.steps)))))
        return true - entry.estimate

    def _age_s2(self) -> float:
        """Return the ages integrated over the step, without a visit to every flow."""
        if self._is_uneven:  # unseen, at its cap or when its device leaves, so each must be read
            was_s2, self._area_s2 = self._area_s2, sum([d.age_area_s2 for d in self.view.devices])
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


@final
@mypyc_attr(serializable=True)
class TickEpisode(Episode):
    """Integrates each device's cost over a tick.

    An `Agent` as the `placement` must itself ask at each tick.
    """

    def __init__(
        self,
        scenario: Scenario,
        seed: Any,
        placement: Plugin | Agent,
        tick_s: float,
        kind: type[Stepper],
    ) -> None:
        # Users' code starts fresh if the scenario names it.
        if isinstance(placement, Plugin) and (placement.file or placement.value):
            scenario = scenario.model_copy(update={"agent": placement})
        agent = AsksAtTicks(placement, tick_s) if isinstance(placement, Plugin) else placement
        super().__init__(scenario, seed, agent, kind)
        self.row = {device.name: row for row, device in enumerate(self.view.devices)}
        self.costs = [0.0] * len(self.row)  # of the last step, in the warm-up too
        self._early: list[Task] = self.ended  # what ended at time 0, before the first tick
        self._used_j = vec[float]([device.consumed_j for device in self.view.devices])
        self._areas_s2 = vec[float]([device.age_area_s2 for device in self.view.devices])

    def step(self, commands: Any) -> float:
        pause, counts = self.pause, not self.warming_up
        self._go_on(commands, False)
        per_j, per_s2 = pause.cost(1.0, 0.0, 0.0, 0.0), pause.cost(0.0, 0.0, 0.0, 1.0)
        station_cost = self._stations_share() / max(len(self.row), 1)
        costs: list[float] = []
        for row, device in enumerate(self.view.devices):
            used_j, area_s2 = device.consumed_j, device.age_area_s2
            cost = per_j * (used_j - self._used_j[row]) + per_s2 * (area_s2 - self._areas_s2[row])
            costs.append(cost + station_cost)
            self._used_j[row], self._areas_s2[row] = used_j, area_s2
        uncounted = 0.0
        for task in self._early + self.ended:
            cost = pause.outcome_cost(task)
            costs[self.row[task.device]] += cost
            uncounted += cost if task.arrival_s < self.warmup_s else 0.0
        self.costs, self._early = costs, []
        return self._book(sum(costs) - uncounted if counts else 0.0)
