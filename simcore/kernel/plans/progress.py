"""The plan for what is left of a task that keeps its progress, and where its bits come from."""

from __future__ import annotations

from typing import Final, final

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.plan import CheckedPlan
from edgelark.simcore.kernel.core.route import Route, Step, Steps
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.routing.network import Network
from edgelark.simcore.kernel.routing.steps import Forward, Input

NEGLIGIBLE_SHARE: Final = 1e-12  # of a task; rounding leaves less

Shares = dict[Node, float]  # of a task's input, by the node that holds them


@final
class RestPlan(CheckedPlan):
    """Each part has steps of its own, since their bits come from different nodes."""

    def __init__(self, routes: list[Route], plan: CheckedPlan, own_steps: list[Steps]) -> None:
        super().__init__(routes, plan.steps, plan.answer)
        self.own_steps = own_steps
        self.variant = plan.variant

    def has_one_part(self) -> bool:
        return False

    def parts(self, task: TaskState) -> list[PartState]:
        each = enumerate(self.own_steps)
        return [PartState(task, index, self.routes[index], steps) for index, steps in each]


def plan_for_rest(network: Network, task: TaskState, plan: CheckedPlan, kept: float) -> CheckedPlan:
    """Return a plan whose parts divide what is not `kept`.

    Bits stay where they are if a part runs there. Then servers get those of other servers, and
    the task's owner, which has all of its input, sends whatever is still missing.
    """
    routes = [route.copy() for route in plan.routes]
    for route in routes:
        route.share *= 1.0 - kept
    held = _held_shares(task)
    sources: list[Shares] = [{} for _ in routes]
    for index, route in enumerate(routes):
        if route.host is not None and route.host in held:
            _take(held, route.host, route, sources[index])
    for index, route in enumerate(routes):
        if route.host is not None and route.host.is_wired:
            for holder in [each for each in held if each.is_wired and each.up]:
                _take(held, holder, route, sources[index])
    each = enumerate(routes)
    steps = [_steps(network, plan.steps, task.node, route, sources[at]) for at, route in each]
    return RestPlan(routes, plan, steps)


def _held_shares(task: TaskState) -> Shares:
    """Return where the input lies that is yet to be computed. It is with its sender until whole."""
    held: Shares = {}
    for part in task.unended_parts():
        left, steps = part.share * (1.0 - part.computed_share()), part.steps.steps
        for index in range(len(steps)):
            step, has_arrived = steps[index], part.step > index
            if isinstance(step, Forward):
                holder = part.host() if has_arrived else step.holder
                held[holder] = held.get(holder, 0.0) + left * step.fraction
            elif isinstance(step, Input) and has_arrived:
                held[part.host()] = held.get(part.host(), 0.0) + left
    held.pop(task.node, None)
    return held


def _take(held: Shares, holder: Node, route: Route, sources: Shares) -> None:
    share = min(held[holder], _missing(route, sources))
    if share > NEGLIGIBLE_SHARE:
        sources[holder] = share
        held[holder] -= share


def _missing(route: Route, sources: Shares) -> float:
    return route.share - sum(list(sources.values()), 0.0)


def _steps(network: Network, usual: Steps, owner: Node, route: Route, sources: Shares) -> Steps:
    """Return the usual steps, with one for each source in the place of `Input`."""
    if not sources:
        return usual
    missing = _missing(route, sources)
    if missing > NEGLIGIBLE_SHARE:
        sources[owner] = missing
    steps: list[Step] = []
    for step in usual.steps:
        if isinstance(step, Input):
            if owner not in sources:  # the download is done, and need not be repeated
                steps.clear()
            for holder, share in sources.items():
                steps.append(Forward(network, holder, share / route.share))
        else:
            steps.append(step)
    return Steps(steps)
