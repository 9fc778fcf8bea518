"""Checks an agent's answer for a task, and finds the plans that it could give."""

from typing import Final, final

from mypy_extensions import i64

from edgelark.simcore.errors import ImpossibleAction
from edgelark.simcore.hooks import Part
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.plan import CheckedPlan
from edgelark.simcore.kernel.core.route import Route, Steps
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.core.variant import VariantState
from edgelark.simcore.kernel.plans.choices import VARIANT
from edgelark.simcore.kernel.plans.graphs import GraphChecker
from edgelark.simcore.kernel.plans.parts import PartChecker, named_variant, only_target, usual_cores
from edgelark.simcore.kernel.routing.steps import report_bits
from edgelark.simcore.state import State

# What a task needs of a plan, as bits of one number:
_COMPUTES: Final[i64] = 1
_HAS_INPUT: Final[i64] = 2
_REPORTS: Final[i64] = 4


@final
class Plans(State):
    def __init__(self, parts: PartChecker, steps: Steps, graphs: GraphChecker) -> None:
        self.parts = parts
        self.steps = steps
        self.graphs = graphs
        self.chooses_variants = True  # the scenario's `choices` allow it
        # Whole tasks with the nodes' own settings, which are the same for all owners:
        self.by_host: list[CheckedPlan | None] = []
        self.local_by_cores: list[CheckedPlan | None] = []
        # An agent's answer is mostly the plan that it had estimated last.
        self.latest: CheckedPlan | None = None
        self.latest_task: i64 = -1
        self.latest_ns: i64 = -1
        self.latest_changes: i64 = 0
        # Or it is the very one that it gave before, whose `only_target` is known:
        self.bare_answer: object = None
        self.bare_target: object = None

    def check(self, task: TaskState, answer: object) -> CheckedPlan:
        """Return a task's plan, or raise ImpossibleAction."""
        plan = self._remembered(task, answer)
        if plan is not None:
            return plan
        if task.graph is not None:
            return self.graphs.check(task, task.graph, answer)
        if answer is not self.bare_answer:
            self.bare_answer, self.bare_target = answer, only_target(answer)
        target = self.bare_target
        if target is None:
            plan = self._detailed(task, answer)
        else:
            plan = self._whole(task.node, self.parts.target_of(task, target))
        was = task.try_variant(plan.variant)
        problem = self._problem(task, plan)
        task.try_variant(was)
        if problem:
            raise ImpossibleAction(problem)
        return plan

    def candidates(self, task: TaskState) -> list[CheckedPlan]:
        """Return the whole plans that can work: local, the best servers, the cloud, neighbours."""
        if task.graph is not None:
            return self.graphs.candidates(task, task.graph)
        if task.variants is not None:
            return self._offers_by_variant(task, task.variants)
        if task.flow.home is not None:  # a device's other flows have other targets
            return self._offers(task)
        attachment = task.node.attachment
        needs = _COMPUTES if task.cycles > 0.0 else i64(0)
        needs |= _HAS_INPUT if task.size_bits > 0.0 else i64(0)
        needs |= _REPORTS if report_bits(task) > 0.0 else i64(0)
        neighbours = self.parts.neighbours
        if neighbours is not None and attachment.offered_at != neighbours.changes:
            attachment.offered_for, attachment.offered_at = -1, neighbours.changes
        if needs != attachment.offered_for:
            attachment.offers, attachment.offered_for = self._offers(task), needs
        return attachment.offers

    def remember(self, task: TaskState, plan: CheckedPlan) -> None:
        if isinstance(plan.answer, tuple):  # a list may be changed before it is given
            self.latest, self.latest_task = plan, task.id
            self.latest_ns, self.latest_changes = task.node.now_ns(), task.node.transmitter.changes

    def _remembered(self, task: TaskState, answer: object) -> CheckedPlan | None:
        plan, owner = self.latest, task.node
        if plan is None or plan.answer is not answer or task.id != self.latest_task:
            return None
        same = owner.now_ns() == self.latest_ns and owner.transmitter.changes == self.latest_changes
        return plan if same else None

    def _detailed(self, task: TaskState, answer: object) -> CheckedPlan:
        variant = named_variant(task, answer)
        was = task.try_variant(variant)  # whose memory decides what `serving` means
        try:
            plan = CheckedPlan(self.parts.routes(task, answer), self.steps, answer)
        finally:
            task.try_variant(was)
        _set_variant(task, plan, variant)
        return plan

    def _whole(self, owner: Node, host: Node | None) -> CheckedPlan:
        cores = usual_cores(self.parts.processor_of(host or owner))
        known = self.local_by_cores if host is None else self.by_host
        place = cores if host is None else host.row
        while len(known) <= place:
            known.append(None)
        plan = known[place]
        if plan is None:
            route = Route(host, 1.0 / float(cores))
            route.cores = cores
            plan = known[place] = CheckedPlan([route] * cores, self.steps, Part(route.target()))
        return plan

    def _offers_by_variant(
        self, task: TaskState, variants: list[VariantState]
    ) -> list[CheckedPlan]:
        """Return each variant's plans. One that can run nowhere is left out."""
        if not (variants[0].name and self.chooses_variants):
            return self._offers(task)
        found: list[CheckedPlan] = []
        refusal: ImpossibleAction | None = None
        for variant in variants:
            was = task.try_variant(variant)
            try:
                for whole in self._offers(task):
                    answer = Part(whole.target, variant=variant.name)
                    found.append(CheckedPlan(list(whole.routes), self.steps, answer))
                    _set_variant(task, found[-1], variant)
            except ImpossibleAction as error:
                refusal = refusal or error
            task.try_variant(was)
        if refusal is not None and not found:
            raise refusal
        return found

    def _offers(self, task: TaskState) -> list[CheckedPlan]:
        owner = task.node
        found = self._that_work(task, self.parts.hosts_for(task.flow))
        if not found and owner.station is not None and task.memory_bits() > 0.0:
            found = self._that_work(task, [self.parts.target_of(task, "serving")])
        if not found and owner.station is not None:
            found = self._that_work(task, [self.parts.serving.unbound])
        if not found and self.parts.neighbours is not None:  # it waits for the nearest to come
            found = self._that_work(task, list(self.parts.neighbours.nearest_anywhere(owner)))
        if not found:
            for host in self.parts.hosts_for(task.flow):
                lack = self.parts.why_too_small(task, host or owner)
                if lack:
                    raise ImpossibleAction(f"no target can run it: {lack}")
            raise ImpossibleAction(f"{owner.name} has no cpu, and reaches no server.")
        return found

    def _that_work(self, task: TaskState, hosts: list[Node | None]) -> list[CheckedPlan]:
        plans = [self._whole(task.node, host) for host in hosts]
        return [plan for plan in plans if not self._problem(task, plan)]

    def _problem(self, task: TaskState, plan: CheckedPlan) -> str:
        """Say what a task needs that a plan lacks, if anything."""
        owner = task.node
        for route in plan.routes:
            if task.cycles > 0.0 and (route.host or owner).processor is None:
                lack = self.parts.why_no_processor(owner, route.host)
                if lack:
                    return f"the task has cycles, and {lack}."
            if task.cycles > 0.0 and task.memory_bits() > 0.0:
                lack = self.parts.why_too_small(task, route.host or owner)
                if lack:
                    return lack
            host, via = route.host, route.via
            if via is not None and host is not None and not (host.is_wired or _needs_station(task)):
                return f"{host.name} is reached over direct links, not through {via.name}."
            bits = report_bits(task) if host is None else task.size_bits
            if bits > 0.0 and not self.parts.has_plain_radio:
                mute = self.parts.why_mute(owner, route)
                if mute:
                    return mute
        return ""


def _set_variant(task: TaskState, plan: CheckedPlan, variant: VariantState | None) -> None:
    plan.variant = variant
    if variant is not None and task.variants is not None and variant is not task.variants[0]:
        plan.choices |= VARIANT


def _needs_station(task: TaskState) -> bool:
    """Say whether a task uses a station even if a device runs it."""
    return task.flow.kind.to_station or task.download_bits > 0.0
