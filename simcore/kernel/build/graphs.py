"""Builds a flow's graph, and what routes and plans graphs."""

from __future__ import annotations

from edgelark.simcore.inputs.task_graph import TaskGraph
from edgelark.simcore.kernel.core.graph import Chance, Edge, Graph, ListedSubtask
from edgelark.simcore.kernel.plans.subtasks import GraphPlans
from edgelark.simcore.kernel.routing.graph_router import GraphRouter
from edgelark.simcore.kernel.world import World
from edgelark.simcore.scenario.values import Distribution, Value, mean


def graph_of(world: World, given: TaskGraph | None) -> Graph | None:
    if given is None:
        return None
    _allow_graphs(world)
    nodes = given.subtasks
    amounts: list[tuple[Value, str, str]] = [
        *((node.cycles or 0.0, node.name, "cycles") for node in nodes),
        *((node.input, node.name, "input") for node in nodes),
        *((node.output, node.name, "output") for node in nodes),
    ]
    listed_subtasks = [
        ListedSubtask(node.name, index, node.at or "", node.cycles is not None, {})
        for index, node in enumerate(nodes)
    ]
    for node, listed in zip(nodes, listed_subtasks, strict=True):
        for parent, bits in node.after:
            edge = Edge(len(amounts), parent, listed.index)
            listed.edges_in.append(edge)
            listed_subtasks[parent].edges_out.append(edge)
            amounts.append((bits, node.name, f"after/{nodes[parent].name}"))
    for node, listed in zip(nodes, listed_subtasks, strict=True):
        for group, cycles in node.cycles_on.items():
            listed.cycles_on[group] = len(amounts)
            amounts.append((cycles, node.name, f"cycles_on/{group}"))
    chances = [
        Chance(place, value.law(), f"{name}/{key}")
        for place, (value, name, key) in enumerate(amounts)
        if isinstance(value, Distribution)
    ]
    return Graph(
        listed_subtasks, list(given.order), [float(mean(each[0])) for each in amounts], chances
    )


def _allow_graphs(world: World) -> None:
    router, plans = world.router, world.plans
    if router.graphs is None:
        router.graphs = GraphRouter(
            world.context, router.log, world.backhaul, plans.local, plans.remote
        )
        plans.graphs = GraphPlans(plans, router.graphs.ways)
        world.estimator.ways = router.graphs.ways
