"""What a plan would cost, given what the look-ahead foresees of it."""

import math
from typing import Final, final

from edgelark.simcore.kernel.compute.processor import Processor
from edgelark.simcore.kernel.core.plan import CheckedPlan
from edgelark.simcore.kernel.core.resource import Context, Resource
from edgelark.simcore.kernel.core.stage import Stages
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.core.terms import TaskTerms
from edgelark.simcore.kernel.core.variant import VariantState
from edgelark.simcore.kernel.energy.supply import Supply
from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.kernel.graphs.labels import label
from edgelark.simcore.kernel.lookahead.look_ahead import LookAhead
from edgelark.simcore.kernel.lookahead.weights import Weights
from edgelark.simcore.state import State

_HALF_NS_S: Final = 0.5e-9  # a sum of steps may pass a deadline that they fill by less


def _backlog_need(resource: Resource) -> tuple[float, float]:
    """Return the joules and the seconds of the work that a host has already been given."""
    if not isinstance(resource, Processor) or resource.frequency_hz == 0.0:
        return 0.0, 0.0
    core_s = (resource.backlog() + resource.inbound_cycles) / resource.frequency_hz
    chip, busy_s = resource.chip, core_s / resource.units
    return core_s * chip.power_w(resource.frequency_hz) + busy_s * chip.busy_w, busy_s


@final
class Estimator(State):
    """The figures of the latest estimate stay in its attributes."""

    def __init__(
        self, context: Context, look_ahead: LookAhead, weights: Weights, terms: TaskTerms
    ) -> None:
        self.clock = context.clock
        self.trace = context.trace
        self.look_ahead = look_ahead
        self.weights = weights
        self.hosts_go_off = False  # some helper, relay or station has a battery
        self.cost = 0.0
        self.delay_s = 0.0
        self.energy_j = 0.0
        self.others_j = 0.0
        self.on_time = False
        self.miss = 0.0  # the chance of one
        self.terms = terms.terms
        self.weighs_terms = any(term.weight for term in terms.terms)
        self.terms_cost = 0.0
        self.compared: VariantState | None = None  # the variant of the last plan

    def estimate(self, task: TaskState, plan: CheckedPlan) -> None:
        variant = plan.variant
        if variant is None:
            self._estimate(task, plan)
            return
        if variant is not self.compared and self.look_ahead.stages.comparison:
            self.look_ahead.compare(True)  # since only the plans of one variant share an upload
        self.compared, was = variant, task.try_variant(variant)
        self._estimate(task, plan)
        task.try_variant(was)

    def foreseen_terms(self, task: TaskState, plan: CheckedPlan) -> dict[str, float]:
        """Return the value of each term, for the plan that has just been estimated."""
        was, stages = task.try_variant(plan.variant), self.look_ahead.stages
        found = {term.key: term.foreseen(task, stages, self.miss) for term in self.terms}
        task.try_variant(was)
        return found

    def _estimate(self, task: TaskState, plan: CheckedPlan) -> None:
        # A station's own task costs its supply only what any other task would.
        ahead, supply = self.look_ahead, None if task.node.is_wired else task.node.supply
        ahead.foresee(task, plan)
        off_s = 0.0 if supply is None else supply.delay_s(ahead.energy_j, ahead.active_s)
        if 0.0 < off_s < math.inf and supply is not None and not supply.on:
            deciding_ns = task.arrival_ns + ahead.decision_delay_ns - self.clock.now_ns
            off_s -= min(to_s(max(deciding_ns, 0)), supply.delay_s(0.0, 0.0))  # the waits overlap
        if self.hosts_go_off:
            off_s += self._hosts_off_s(task)
        self.delay_s = ahead.delay_s + off_s
        self.energy_j, self.others_j = ahead.energy_j, ahead.others_j
        left_s = self._left_s(task)
        self.on_time = self.delay_s <= left_s
        miss, loss = 0.0 if self.on_time else 1.0, 0.0
        if ahead.may_be_lost and self.delay_s < math.inf:
            miss = 1.0 - ahead.chance_within(left_s - off_s)
            loss = 1.0 - ahead.chance_within(math.inf)
        self.cost = self._cost(task, self.delay_s, self.energy_j + self.others_j, miss, loss)
        self.cost += self.weights.station_energy * ahead.server_j
        self.miss = miss
        if self.weighs_terms:
            self.terms_cost = self._terms_cost(task, ahead.stages, miss)
            self.cost += self.terms_cost
        if self.trace.count:  # a run without a trace counts no events, and needs no label
            self.trace.estimated(
                task, label(plan), self.delay_s, self.energy_j, self.others_j, self.cost
            )

    def cheapest(self, task: TaskState, plans: list[CheckedPlan]) -> CheckedPlan:
        """Return the plan of least cost, the sooner on a tie, and then the first."""
        best, cost, delay_s = plans[0], 0.0, 0.0
        for plan in plans:
            self.estimate(task, plan)
            if plan is best or self.cost < cost or (self.cost == cost and self.delay_s < delay_s):
                best, cost, delay_s = plan, self.cost, self.delay_s
        return best

    def cost_of(self, task: TaskState, delay_s: float, energy_j: float) -> float:
        """Return the cost of a task that is sure to end after some delay."""
        miss = 0.0 if delay_s <= self._left_s(task) else 1.0
        terms_cost = self._terms_cost(task, Stages(), miss) if self.weighs_terms else 0.0
        return self._cost(task, delay_s, energy_j, miss, 0.0) + terms_cost

    def _terms_cost(self, task: TaskState, stages: Stages, miss: float) -> float:
        cost = 0.0
        for term in self.terms:
            if term.weight:
                cost += term.cost(term.foreseen(task, stages, miss))
        return cost

    def _cost(
        self, task: TaskState, delay_s: float, energy_j: float, miss: float, loss: float
    ) -> float:
        age_s2 = self._age_s2(task, delay_s, loss) if self.weights.age > 0.0 else 0.0
        return self.weights.cost(energy_j, miss, delay_s, age_s2)

    def _left_s(self, task: TaskState) -> float:
        """It is finite, so that what never ends is late even without a deadline."""
        return to_s(task.due_ns - self.clock.now_ns) + _HALF_NS_S

    def _hosts_off_s(self, task: TaskState) -> float:
        """Return how long the plan's other nodes would be off, for want of the energy it takes."""
        stages = self.look_ahead.stages
        needs: dict[Supply, tuple[float, float]] = {}  # joules, and the seconds that they last
        for index in range(stages.size):
            stage = stages.kept[index]
            resource = stage.resource
            if resource is not None and (resource.node is not task.node or task.node.is_wired):
                supply = resource.supply
                if supply is not None and stage.length_s < math.inf:
                    energy_j, active_s = needs.get(supply) or _backlog_need(resource)
                    needs[supply] = energy_j + stage.energy_j, active_s + stage.length_s
            sender = stage.peer.supply if stage.station_j and stage.peer is not None else None
            if sender is not None and stage.length_s < math.inf:
                energy_j, active_s = needs.get(sender, (0.0, 0.0))
                needs[sender] = energy_j + stage.station_j, active_s + stage.length_s
        return sum([supply.delay_s(need[0], need[1]) for supply, need in needs.items()], 0.0)

    def _age_s2(self, task: TaskState, delay_s: float, loss: float) -> float:
        """Each second's delay keeps the age higher by as much as this task is newer.

        If it is lost, that lasts until the next task, which is taken to be as far off as the last.
        """
        age = task.flow.age
        newer_ns = task.arrival_ns - age.fresh_ns
        if newer_ns <= 0 or age.weight == 0.0 or not task.flow.kind.tracks_age:
            return 0.0
        return to_s(newer_ns) * (delay_s + loss * to_s(newer_ns)) * age.weight
