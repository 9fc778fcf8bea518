"""Workflows whose nodes and edges state their own amounts: daggen's DOT, and GraphML."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from edgelark.simcore.errors import InputError
from edgelark.simcore.inputs import units
from edgelark.simcore.inputs.files import quoted
from edgelark.simcore.inputs.task_graph import Node
from edgelark.simcore.inputs.workflows.subtasks import Subtasks, Workflow

# Each attribute that may give an amount, with the unit of a bare number. `size` is daggen's.
_Spellings = tuple[units.Dimension, Mapping[str, str]]
_CYCLES: _Spellings = units.CYCLES, {"cycles": "", "size": ""}
_RUNTIME: _Spellings = units.TIME, {"runtime": "s"}
_EDGE: _Spellings = units.DATA, {"bits": "bit", "size": "B"}
_INPUT: _Spellings = units.DATA, {"input": "bit"}
_OUTPUT: _Spellings = units.DATA, {"output": "bit"}


def parse_dot(path: Path, text: str) -> Any:
    """Return the networkx graph of a DOT text."""
    with warnings.catch_warnings(action="ignore"):  # pyparsing's, about the names that pydot uses
        from networkx.drawing.nx_pydot import from_pydot
        from pydot.dot_parser import graphparser
        from pyparsing import ParseBaseException

        try:  # pydot's own function prints the error, and returns None
            dot, *others = graphparser.parse_string(text, parse_all=True)
        except ParseBaseException as error:
            raise InputError(f"{path}:{error.lineno}: this is not valid DOT. Correct it.") from None
    ends = (end for edge in dot.get_edges() for end in (edge.get_source(), edge.get_destination()))
    if others or dot.get_subgraphs() or not all(isinstance(end, str) for end in ends):
        raise InputError(f"{path}:1: only one graph without subgraphs is read. List each edge.")
    return from_pydot(dot)


def attributed(subtasks: Subtasks, graph: Any, frequency_hz: float | None) -> Workflow:
    """Parallel edges, which daggen writes, add up. `subtasks` finds a line by one or two names."""
    if not graph.is_directed():
        subtasks.refuse(1, "the graph is not directed, so no task has a parent. Use a digraph.")
    index_of = {node: index for index, node in enumerate(graph)}
    afters: dict[object, dict[int, float]] = {node: {} for node in graph}
    unsized = 0
    for parent, child, own in graph.edges(data=True):
        subtasks.link(parent, child, place := (parent, child))
        bits = _amount(subtasks, own, _EDGE, place)
        unsized += bits is None
        after = afters[child]
        after[index_of[parent]] = after.get(index_of[parent], 0.0) + (bits or 0.0)
    nodes, has_runtimes = [], False
    for name, own in graph.nodes(data=True):
        subtasks.add(name, place := (name,))  # type: ignore[assignment]
        if (cycles := _amount(subtasks, own, _CYCLES, place)) is None:
            if (runtime_s := _amount(subtasks, own, _RUNTIME, place)) is None:
                problem = f'the task {quoted(name)} has no "cycles", "size" or "runtime".'
                subtasks.refuse(place, f"{problem} Add one.")
            cycles, has_runtimes = runtime_s * subtasks.clock_hz(frequency_hz), True
        bits_in, bits_out = (_amount(subtasks, own, key, place) or 0.0 for key in (_INPUT, _OUTPUT))
        nodes.append(Node(name, cycles, tuple(afters[name].items()), bits_in, bits_out))
    doubt = f'{unsized:,} edges of {subtasks.path.name} have no "bits" or "size", and carry 0 bits.'
    return Workflow(subtasks.in_order(nodes), (doubt,) if unsized else (), has_runtimes)


def _amount(
    subtasks: Subtasks, own: Mapping[str, object], spellings: _Spellings, place: tuple[str, ...]
) -> float | None:
    dimension, bare_units = spellings
    given = {name.lower(): str(value).strip('" ') for name, value in own.items()}
    if (key := next(filter(given.get, bare_units), None)) is None:
        return None
    written, whose = given[key], " -> ".join(place)
    try:
        value = units.parse_quantity(
            written if written[-1].isalpha() else f"{written} {bare_units[key]}".strip(), dimension
        )
    except ValueError as cause:
        subtasks.refuse(place, f"the {key} of {quoted(whose)} {cause}")
    return subtasks.amount(value, key, whose, place)
