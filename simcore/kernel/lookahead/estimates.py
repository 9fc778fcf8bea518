"""What a plan would cost, judged from the present alone."""

from typing import final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.forecast import Forecast
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.plan import CheckedPlan
from edgelark.simcore.kernel.core.resource import Context
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.kernel.routing.graph_forecast import GraphForecast, Leg, legs_of
from edgelark.simcore.kernel.routing.itinerary import Itinerary, Stage
from edgelark.simcore.kernel.routing.rehearsal import Rehearsal
from edgelark.simcore.state import Constant, State


@final
class Weights(Constant):
    """The objective: what `cost` charges for each joule, miss, second and second of age held."""

    def __init__(
        self, energy: float, miss: float, latency: float, age: float, station_energy: float = 0.0
    ) -> None:
        self.energy = energy
        self.miss = miss
        self.latency = latency
        self.age = age
        self.station_energy = station_energy

    def cost(self, energy_j: float, misses: float, latency_s: float, age_s2: float) -> float:
        cost = self.energy * energy_j + self.miss * misses
        # A weight of 0 leaves out even a task that never ends.
        if self.latency:
            cost += self.latency * latency_s
        return cost + self.age * age_s2 if self.age else cost


def foresee(part: PartState, forecast: Forecast) -> None:
    forecast.at = None
    for step in part.steps.steps:
        step.foresee(part, forecast)


def _played(legs: list[Leg]) -> Forecast:
    forecast = GraphForecast()
    forecast.play(legs)
    return forecast


@final
class Estimator(State):
    """Estimates a plan behind the work that is queued or on its way, at the mean channel.

    Other tasks are taken to drain in order of entry, and nothing else to arrive. The figures of
    the latest estimate stay in its attributes.
    """

    def __init__(self, context: Context, weights: Weights) -> None:
        self.clock = context.clock
        self.trace = context.trace
        self.weights = weights
        self.alone = Forecast()
        self.probe: PartState | None = None  # serves each plan of one part
        self.cost = 0.0
        self.delay_s = 0.0
        self.energy_j = 0.0
        self.on_time = False

    def estimate(self, task: TaskState, plan: CheckedPlan) -> None:
        self._judge(task, self._forecast(task, plan), plan.target)

    def _judge(self, task: TaskState, forecast: Forecast, target: str) -> None:
        supply = task.node.supply
        delay_s, energy_j = forecast.time_s, forecast.energy_j
        if supply is not None:
            delay_s += supply.delay_s(energy_j, forecast.active_s)
        # The slack is finite, so that what never ends is late even without a deadline.
        self.on_time = delay_s <= to_s(task.due_ns - self.clock.now_ns) + 0.5e-9
        # Each second's delay keeps the age higher by as much as this task is newer.
        newer_ns = task.arrival_ns - task.flow.age.fresh_ns if task.flow.kind.tracks_age else i64(0)
        weight = task.flow.age.weight
        age_s2 = to_s(newer_ns) * delay_s * weight if newer_ns > 0 and weight else 0.0
        self.cost = self.weights.cost(energy_j, 0.0 if self.on_time else 1.0, delay_s, age_s2)
        self.cost += self.weights.station_energy * forecast.server_j
        self.delay_s, self.energy_j = delay_s, energy_j
        self.trace.estimated(task, target, delay_s, energy_j, self.cost)

    def cheapest(self, task: TaskState, plans: list[CheckedPlan]) -> CheckedPlan:
        """Return the plan of least cost, the sooner on a tie, and then the first.

        The plans differ only in their hosts, so the upload is foreseen once.
        """
        best, cost, delay_s = plans[0], 0.0, 0.0
        for plan in plans:
            self._judge(task, self._forecast(task, plan), plan.target)
            if plan is best or self.cost < cost or (self.cost == cost and self.delay_s < delay_s):
                best, cost, delay_s = plan, self.cost, self.delay_s
        return best

    def stages(self, task: TaskState, plan: CheckedPlan) -> list[Stage]:
        """Return the way of a plan's first part."""
        itinerary, supply = Itinerary(), task.node.supply
        if supply is not None and not supply.on:
            itinerary.stages.append(Stage("off", task.node.name, 0.0, supply.delay_s(0.0, 0.0)))
        foresee(self._probe(task, plan), itinerary)
        return itinerary.stages

    def _probe(self, task: TaskState, plan: CheckedPlan) -> PartState:
        probe = self.probe or PartState(task, 0, plan.routes[0], plan.steps)
        self.probe = probe
        probe.assign(task, plan.routes[0])
        return probe

    def _forecast(self, task: TaskState, plan: CheckedPlan) -> Forecast:
        if task.graph is not None:
            return _played(legs_of(plan.parts(task)))
        if plan.has_one_part():
            alone = self.alone
            alone.time_s = alone.active_s = alone.energy_j = alone.server_j = 0.0
            foresee(self._probe(task, plan), alone)
            return alone
        rehearsal = Rehearsal()
        for part in plan.parts(task):
            rehearsal.add_part()
            foresee(part, rehearsal)
        rehearsal.play()
        return rehearsal
