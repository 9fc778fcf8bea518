"""Builds a flow's graph."""

from __future__ import annotations

from edgelark.simcore.kernel.core.graph import Chance, Edge, Graph, ListedSubtask
from edgelark.simcore.laws import InTurn, Law
from edgelark.simcore.scenario.values import Column, Distribution, TaskValue
from edgelark.simcore.scenario.workload import Flow


def graph_of(spec: Flow, keys: list[str]) -> Graph | None:
    """`keys` name the values that each task draws or takes from its row."""
    if (given := spec.graph()) is None:
        return None
    nodes = given.subtasks
    amounts: list[tuple[TaskValue, str, str]] = [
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
        Chance(place, _law(value), f"{name}/{key}")
        for place, (value, name, key) in enumerate(amounts)
        if isinstance(value, Distribution)
    ]
    sources = {column: keys.index(key) for key, column in spec.subtask_columns().items()}
    from_file = [
        (place, sources[value])
        for place, (value, *_) in enumerate(amounts)
        if type(value) is Column
    ]
    means = [spec.mean_of(each[0]) for each in amounts]
    return Graph(listed_subtasks, list(given.order), means, chances, from_file)


def _law(value: Distribution) -> Law:
    """A graph's draws are counted from 1, and a sequence begins with its first value."""
    if value.kind != "sequence":
        return value.law()
    *others, last = value.options()
    return InTurn([last, *others])
