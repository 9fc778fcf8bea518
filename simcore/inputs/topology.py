"""Backhaul graphs from GraphML and GML files, through networkx."""

import io
import math
import re
import warnings
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from edgelark.simcore.errors import InputError
from edgelark.simcore.inputs.files import MB, cached, quoted, read_text
from edgelark.simcore.inputs.units import DATA_RATE, NUMBER, TIME, Dimension, parse_quantity

MAX_BYTES = 10 * MB

# Each attribute in order of preference. The Internet Topology Zoo writes LinkSpeedRaw in bit/s.
_RATES = {"rate": DATA_RATE, "rate_bps": NUMBER, "linkspeedraw": NUMBER}
_LATENCIES = {"latency": TIME, "latency_s": NUMBER}
_GML_GRAPH = re.compile(r"^[ \t]*graph\s*\[", re.MULTILINE)
_GML_TEXT_OR_EXPONENT = re.compile(r'"[^"]*"|#.*|(?<![\w.])([0-9]+)(?=[eE][-+]?[0-9])')
_PARSER_LINE = re.compile(r"(?:line |at \()([0-9]+),")


class Link(NamedTuple):
    a: str
    b: str
    rate_bps: float | None
    latency_s: float | None


class Topology(NamedTuple):
    links: list[Link]


def read_topology(path: Path) -> Topology:
    return Topology(list(_links(path)))


@cached(entries=8)
def _links(path: Path) -> tuple[Link, ...]:
    graph = _parse(path, read_text(path, MAX_BYTES))
    names = _names(path, graph)
    defaults = graph.graph.get("edge_default")
    links = tuple(
        _link(path, names[a], names[b], own, defaults if isinstance(defaults, dict) else {})
        for a, b, own in graph.edges(data=True)
    )
    if not links:
        raise InputError(f"{path}:1: the graph has no edges. Add one for each backhaul link.")
    return links


def _parse(path: Path, text: str) -> Any:
    import networkx as nx

    is_xml = text.lstrip().startswith("<")
    if is_xml and "<!ENTITY" in text:
        line = text.count("\n", 0, text.index("<!ENTITY")) + 1
        raise InputError(f"{path}:{line}: XML entities are not read. Write their text in place.")
    try:
        with warnings.catch_warnings(action="ignore"):  # about ports and untyped attributes
            if is_xml:
                return nx.read_graphml(io.StringIO(text), force_multigraph=True)
            return nx.parse_gml(_for_networkx(text), label=None)
    except Exception as error:  # networkx lets many kinds escape from a malformed file
        line_match = _PARSER_LINE.search(str(error))
        raise InputError(
            f"{path}:{line_match[1] if line_match else 1}: this is not valid "
            f"{'GraphML' if is_xml else 'GML'}: {quoted(str(error))}. "
            "Correct it, or export the graph again as GraphML or GML."
        ) from None


def _for_networkx(gml: str) -> str:
    """networkx refuses undeclared parallel edges, and reads `1e-3` as 1 and a key named e."""
    gml = _GML_GRAPH.sub(r"\g<0> multigraph 1 ", gml, count=1)
    return _GML_TEXT_OR_EXPONENT.sub(lambda found: found[0] + (".0" if found[1] else ""), gml)


def _names(path: Path, graph: Any) -> dict[object, str]:
    names = {
        node: str(_caseless(attributes).get("label", node)).strip()
        for node, attributes in graph.nodes(data=True)
    }
    for name, count in Counter(names.values()).items():
        if count > 1:
            raise InputError(
                f"{path}:1: {count} nodes are named {quoted(name)}. Give each its own label."
            )
    return names


def _caseless(attributes: Mapping[str, object]) -> dict[str, object]:
    return {str(name).lower(): value for name, value in attributes.items() if value != ""}


def _link(path: Path, a: str, b: str, *layers: Mapping[str, object]) -> Link:
    try:
        link = Link(a, b, _quantity(_RATES, *layers), _quantity(_LATENCIES, *layers))
        if link.rate_bps == 0:
            raise ValueError("rate is 0. Give a rate above 0, or remove the link.")
    except ValueError as cause:
        raise InputError(f"{path}:1: between {quoted(a)} and {quoted(b)}, {cause}") from None
    return link


def _quantity(spellings: Mapping[str, Dimension], *layers: Mapping[str, object]) -> float | None:
    for attributes in map(_caseless, layers):
        for name, dimension in spellings.items():
            if name in attributes:
                return _value(name, attributes[name], dimension)
    return None


def _value(name: str, written: object, dimension: Dimension) -> float:
    if dimension is DATA_RATE and written == "unlimited":
        return math.inf
    try:
        value = parse_quantity(written, dimension)
    except ValueError as cause:
        raise ValueError(f"{name} {cause}") from None
    if value < 0:
        raise ValueError(f"{name} is {quoted(str(written))}, which is negative. Remove the sign.")
    return value
