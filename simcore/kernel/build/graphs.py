"""Builds a flow's graph."""

from __future__ import annotations

from edgelark.simcore.inputs.task_graph import TaskGraph
from edgelark.simcore.kernel.core.graph import Chance, Edge, Graph, ListedSubtask
from edgelark.simcore.scenario.values import Distribution, Value, mean


def graph_of(given: TaskGraph | None) -> Graph | None:
    if given is None:
        return None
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
    means = [float(mean(each[0])) for each in amounts]
    return Graph(listed_subtasks, list(given.order), means, chances, [])
