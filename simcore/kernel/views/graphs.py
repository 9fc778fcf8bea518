"""What a `View` answers about subtasks and the data between them."""

import math
from typing import Any

from edgelark.simcore.errors import ImpossibleAction
from edgelark.simcore.hooks import Part
from edgelark.simcore.kernel.core.forecast import Forecast
from edgelark.simcore.kernel.core.graph import Site
from edgelark.simcore.kernel.lookahead.estimates import foresee
from edgelark.simcore.kernel.plans.bounds import within
from edgelark.simcore.kernel.plans.subtasks import GraphPlans
from edgelark.simcore.kernel.routing.graph_steps import group_of
from edgelark.simcore.kernel.views.subtask import Subtask
from edgelark.simcore.kernel.views.task import Estimate, Task
from edgelark.simcore.kernel.world import World


def _plans(world: World) -> GraphPlans:
    if world.plans.graphs is None:
        raise ImpossibleAction("the scenario has no task graphs.")
    return world.plans.graphs


def targets(world: World, subtask: Subtask) -> list[str]:
    sites = _plans(world).subtask_candidates(subtask._task._state, subtask._subtask())
    return [site.compute.target() for site in sites]


def estimates(world: World, subtask: Subtask) -> list[Estimate]:
    sites = _plans(world).subtask_candidates(subtask._task._state, subtask._subtask())
    return [_estimate(world, subtask, site, Part(site.compute.target())) for site in sites]


def estimate(world: World, subtask: Subtask, plan: Any) -> Estimate:
    site = _plans(world).check_subtask(subtask._task._state, subtask._subtask(), plan)
    return _estimate(world, subtask, site, plan)


def _estimate(world: World, subtask: Subtask, site: Site, plan: object) -> Estimate:
    found, target = world.estimator, site.compute.target()
    found.estimate_subtask(subtask._task._state, subtask._subtask(), site)
    return Estimate(found.cost, found.delay_s, found.energy_j, found.on_time, target, plan)


def cycles_on(world: World, subtask: Subtask, target: Any) -> float | None:
    device = subtask._task._state.node
    group = group_of(device, _plans(world).named(device, target))
    cycles = subtask._graph().cycles_on(subtask._subtask().listed, group)
    return None if math.isnan(cycles) else cycles


def compute_s(world: World, subtask: Subtask, target: Any) -> float:
    device, cycles = subtask._task._state.node, cycles_on(world, subtask, target)
    if cycles == 0.0:
        return 0.0
    host = world.plans.host(device, target)
    processor = device.processor if host is None else host.processor
    if cycles is None or processor is None or processor.frequency_hz == 0.0:
        return math.inf
    return cycles / processor.frequency_hz


def foresee_transfer(
    world: World, task: Task, source: Any, target: Any, bits: Any, forecast: Forecast
) -> Forecast:
    plans, state, amount = _plans(world), task._state, within("bits", bits, 0.0, 1e300)
    first, last = plans.named(state.node, source), plans.named(state.node, target)
    transfer = plans.ways.edge(state, 0, amount, first, last)
    if transfer is not None:
        if amount and first.host is None and world.plans.why_mute(state.node):
            forecast.time_s = math.inf
        else:
            foresee(transfer, forecast)
    return forecast
