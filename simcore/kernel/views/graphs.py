"""What a `View` answers about subtasks and the data between them."""

import math
from typing import Any, cast

from edgelark.simcore.errors import ImpossibleAction
from edgelark.simcore.kernel.compute.batching import Batching
from edgelark.simcore.kernel.core.graph import NOT_YET
from edgelark.simcore.kernel.core.plan import CheckedPlan
from edgelark.simcore.kernel.core.stage import Stages
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.graphs.parts import GraphPlan
from edgelark.simcore.kernel.plans.bounds import within
from edgelark.simcore.kernel.views.stage import Stage, unqueued_stages
from edgelark.simcore.kernel.views.subtask import Subtask
from edgelark.simcore.kernel.views.task import Task
from edgelark.simcore.kernel.world import World


def check_ready(subtask: Subtask) -> None:
    graph, listed = subtask._graph(), subtask._subtask().listed
    for edge in listed.edges_in:
        source = graph.subtasks[edge.source]
        if source.end_ns == NOT_YET or source.part is None:
            raise ImpossibleAction(
                f'"{listed.name}" has no estimate until "{source.listed.name}" has ended.'
            )


def check_whole(task: TaskState, plan: CheckedPlan) -> None:
    if task.graph is not None and len(plan.routes) < task.graph.shape.size:
        placed = set(cast(GraphPlan, plan).listed)
        name = next(each.name for each in task.graph.shape.listed if each not in placed)
        raise ImpossibleAction(f'an estimate needs a Part for "{name}" too.')


def cycles_on(world: World, subtask: Subtask, target: Any) -> float | None:
    owner = subtask._task._state.node
    host = world.plans.parts.target_of(subtask._task._state, target) or owner
    cycles = subtask._graph().cycles_at(subtask._subtask().listed, host)
    return None if math.isnan(cycles) else cycles


def compute_s(world: World, subtask: Subtask, target: Any) -> float:
    owner, cycles = subtask._task._state.node, cycles_on(world, subtask, target)
    if cycles == 0.0:
        return 0.0
    processor = (world.plans.parts.target_of(subtask._task._state, target) or owner).processor
    if cycles is None or processor is None or processor.frequency_hz == 0.0:
        return math.inf
    if not processor.can_hold(subtask._task._state.memory_bits()):
        return math.inf
    overhead_s = processor.rule.overhead_s if isinstance(processor, Batching) else 0.0
    return overhead_s + cycles / processor.frequency_hz


def compute_j(world: World, subtask: Subtask, target: Any) -> float:
    checker, task, stages = world.plans.graphs, subtask._task._state, world.look_ahead.stages
    route = checker.usual_route(checker.parts.target_of(task, target))
    part = checker.steps.computing(task, subtask._subtask().listed, route)
    processor = part.processor()
    if processor is None or not (processor.kind.of_device and part.cycles > 0.0):
        return 0.0
    stages.size = 0
    processor.foresee(part, part.cycles, stages)
    return stages.kept[0].energy_j


def foresee_transfer(
    world: World, task: Task, source: Any, target: Any, bits: Any
) -> tuple[float, float]:
    """Return an edge's seconds behind the present queues, and its joules."""
    ahead = world.look_ahead
    _list_transfer(world, task, source, target, bits)
    ahead.sum_listed(None)
    return ahead.delay_s, ahead.energy_j + ahead.others_j


def unqueued_s(world: World, task: Task, source: Any, target: Any, bits: Any) -> float:
    stages = _list_transfer(world, task, source, target, bits)
    return sum([stages.kept[at].length_s for at in range(stages.size)], 0.0)


def transfer_stages(world: World, task: Task, source: Any, target: Any, bits: Any) -> list[Stage]:
    return unqueued_stages(_list_transfer(world, task, source, target, bits))


def _list_transfer(world: World, task: Task, source: Any, target: Any, bits: Any) -> Stages:
    """Give the look-ahead the stages of an edge. One that cannot be sent is an endless delay."""
    checker, state, amount = world.plans.graphs, task._state, within("bits", bits, 0.0, 1e300)
    first = checker.usual_route(checker.parts.target_of(state, source))
    last = checker.usual_route(checker.parts.target_of(state, target))
    transfer, stages = (
        checker.steps.transfer(state, 0, amount, first, last),
        world.look_ahead.stages,
    )
    world.look_ahead.compare(False)
    stages.size = 0
    if transfer is None:
        return stages
    if amount and first.host is None and checker.parts.why_mute(state.node, last):
        stages.delay(transfer, math.inf)
    else:
        stages.add_part(transfer)
    return stages
