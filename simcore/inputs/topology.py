"""Backhaul graphs from GraphML and GML files, through networkx."""

import io
import math
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from edgelark.simcore.earth import EARTH_RADIUS_M
from edgelark.simcore.errors import InputError
from edgelark.simcore.inputs.containers import read_unpacked
from edgelark.simcore.inputs.files import MB, cached, decoded, quoted
from edgelark.simcore.inputs.held import FOR_OTHER_GRAPHS
from edgelark.simcore.inputs.units import DATA_RATE, NUMBER, TIME, Dimension, parse_quantity

MAX_BYTES = 10 * MB
FIBRE_M_S = 2e8

# Each attribute in order of preference. The Internet Topology Zoo writes LinkSpeedRaw in bit/s.
_RATES = {"rate": DATA_RATE, "rate_bps": NUMBER, "linkspeedraw": NUMBER}
_LATENCIES = {"latency": TIME, "latency_s": NUMBER}
_LENGTHS = {"dist": NUMBER}  # TopoHub's, in km
_LABELLED_RATE = re.compile(
    r"(?:(?P<lanes>\d+)\s*[x×*]\s*|(?<![\w.]))"
    r"(?:(?P<carrier>OC|STM)[- ]?(?P<level>\d+)c?"
    r"|(?P<number>\d+(?:\.\d+)?)\s*(?P<prefix>[kMGT])(?:bits?(?:/s)?|bps|(?-i:b)/s|b?E))\b",
    re.IGNORECASE,
)
_VAGUE = re.compile(
    r"[\d<>≤≥×*+]|\b(?:n?x|to|than|under|over|below|above|multiple)\b", re.IGNORECASE
)
_UNITS_BPS = {"oc": 51.84e6, "stm": 155.52e6, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12}
_GML_GRAPH = re.compile(r"^[ \t]*graph\s*\[", re.MULTILINE)
_GML_TEXT_OR_EXPONENT = re.compile(r'"[^"]*"|#.*|(?<![\w.])([0-9]+)(?=[eE][-+]?[0-9])')
_PARSER_LINE = re.compile(r"(?:line |at \()([0-9]+),")


class Link(NamedTuple):
    a: str
    b: str
    rate_bps: float | None
    latency_s: float | None
    length_km: float | None = None


class Topology(NamedTuple):
    links: list[Link]
    places: dict[str, tuple[float, float]]  # in the main component
    cut_off: dict[str, tuple[float, float]]  # the same, outside it
    directed: bool
    no_way_back: list[tuple[str, str]]  # directed links whose far end cannot answer
    geographic: bool = True  # places are latitude and longitude, and otherwise x and y in metres

    def warnings(self, file_name: str) -> Iterator[str]:
        if self.cut_off:
            names = ", ".join(map(quoted, list(self.cut_off)[:5])) + ", ..." * (
                len(self.cut_off) > 5
            )
            yield f"Nodes that are cut off from the rest of {file_name} get no station: {names}."

    def fibre_s(self, link: Link) -> float | None:
        """Return light's time in a fibre of the link's length, or else along the great circle."""
        if link.length_km is not None:
            return link.length_km * 1e3 / FIBRE_M_S
        a, b = (self.places.get(node) or self.cut_off.get(node) for node in (link.a, link.b))
        if a is None or b is None or not self.geographic:  # x and y may be only a drawing
            return None
        (north_a, east_a), (north_b, east_b) = map(math.radians, a), map(math.radians, b)
        across = math.cos(north_a) * math.cos(north_b) * math.sin((east_b - east_a) / 2) ** 2
        haversine = min(math.sin((north_b - north_a) / 2) ** 2 + across, 1.0)
        return 2 * EARTH_RADIUS_M * math.asin(math.sqrt(haversine)) / FIBRE_M_S


@cached(entries=8)
def read_topology(path: Path) -> Topology:
    text = decoded(path, read_unpacked(path, MAX_BYTES))
    graph = parse_graph(path, text)
    names, defaults = _names(graph), graph.graph.get("edge_default")
    links, places = list[Link](), dict[str, tuple[float, float]]()
    for a, b, own in graph.edges(data=True):
        try:
            links.append(
                _link(names[a], names[b], own, defaults if isinstance(defaults, dict) else {})
            )
        except ValueError as cause:
            ends = f"between {quoted(names[a])} and {quoted(names[b])}"
            raise InputError(
                f"{path}:{line_of(text, 'edge', own, a, b)}: {ends}, {cause}"
            ) from None
    for node, attributes in graph.nodes(data=True):
        try:
            places |= _place(names[node], _caseless(attributes))
        except ValueError as cause:
            if "lat" in attributes and all(link.length_km is not None for link in links):
                places = {}  # TopoHub's synthetic graphs lie on a plane: only `dist` means anything
                break
            line = line_of(text, "node", attributes, node)
            raise InputError(f"{path}:{line}: at {quoted(names[node])}, {cause}") from None
    if not links:
        raise InputError(f"{path}:1: the graph has no edges. Add one for each backhaul link.")
    geographic = bool(places)
    places = places or {names[node]: xy for node, own in graph.nodes(data=True) if (xy := _xy(own))}
    main = {names[node] for node in _main_component(graph)}
    return Topology(
        links,
        {name: place for name, place in places.items() if name in main},
        {name: place for name, place in places.items() if name not in main},
        graph.is_directed(),
        [(names[a], names[b]) for a, b in _no_way_back(graph)],
        geographic,
    )


def _main_component(graph: Any) -> set[object]:
    import networkx as nx

    return set(max(nx.connected_components(graph.to_undirected(as_view=True)), key=len))


def _no_way_back(graph: Any) -> list[tuple[object, object]]:
    import networkx as nx

    if not graph.is_directed():
        return []
    part = nx.condensation(graph).graph["mapping"]
    return [(a, b) for a, b in dict.fromkeys(graph.edges()) if part[a] != part[b]]


def line_of(text: str, kind: str, attributes: Mapping[str, object], *ids: object) -> int:
    """Find a node or an edge in the text, since networkx keeps no lines."""
    starts = [found.start() for found in re.finditer(rf"<{kind}\s|\b{kind}\s*\[", text)]
    key = "id" if kind == "node" else "(?:source|target)"
    wanted = [re.compile(rf"\b{key}[\s=\"']+{re.escape(str(each))}(?![\w.-])") for each in ids]
    blocks = {start: text[start:stop] for start, stop in pairwise([*starts, len(text)])}
    found = [start for start, block in blocks.items() if all(w.search(block) for w in wanted)]
    start = max(
        found, key=lambda at: sum(str(v) in blocks[at] for v in attributes.values()), default=0
    )
    return text.count("\n", 0, start) + 1


def _place(name: str, attributes: Mapping[str, object]) -> dict[str, tuple[float, float]]:
    written = [
        next((attributes[key] for key in keys if key in attributes), None)
        for keys in (("latitude", "lat"), ("longitude", "lon", "lng"))
    ]
    if None in written:
        return {}
    north, east = (parse_quantity(each, NUMBER) for each in written)
    if abs(north) > 90 or abs(east) > 360:
        raise ValueError(f"the position {north:g}, {east:g} is no latitude and longitude.")
    return {name: (north, east)}


def _xy(attributes: Mapping[str, object]) -> tuple[float, float] | None:
    own = _caseless(attributes)
    try:
        return parse_quantity(own["x"], NUMBER), parse_quantity(own["y"], NUMBER)
    except (KeyError, ValueError):
        return None


def parse_graph(path: Path, text: str) -> Any:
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
            f"Correct it, or export the graph again as GraphML or GML. {FOR_OTHER_GRAPHS}"
        ) from None


def _for_networkx(gml: str) -> str:
    """networkx refuses undeclared parallel edges, and reads `1e-3` as 1 and a key named e."""
    gml = _GML_GRAPH.sub(r"\g<0> multigraph 1 ", gml, count=1)
    return _GML_TEXT_OR_EXPONENT.sub(lambda found: found[0] + (".0" if found[1] else ""), gml)


def _names(graph: Any) -> dict[object, str]:
    """A node's name is its label. Where labels repeat, as in the Zoo, its id is added."""
    labels = {
        node: str(_caseless(attributes).get("label", node)).strip()
        for node, attributes in graph.nodes(data=True)
    }
    counts = Counter(labels.values())
    return {node: f"{name} ({node})" if counts[name] > 1 else name for node, name in labels.items()}


def _caseless(attributes: Mapping[str, object]) -> dict[str, object]:
    return {str(name).lower(): value for name, value in attributes.items() if value != ""}


def _link(a: str, b: str, *layers: Mapping[str, object]) -> Link:
    rate_bps = _quantity(_RATES, layers[0])
    if rate_bps is None:  # a link's own label says more than the file's default
        label = str(_caseless(layers[0]).get("linklabel", ""))
        rate_bps = _labelled_bps(label) or _quantity(_RATES, *layers)
    if rate_bps == 0:
        raise ValueError("rate is 0. Give a rate above 0, or remove the link.")
    return Link(a, b, rate_bps, _quantity(_LATENCIES, *layers), _quantity(_LENGTHS, *layers))


def _labelled_bps(label: str) -> float | None:
    """Read `OC-48`, `2 x STM-16` or `Leased 10 Gbps`. A range or a bound states no speed."""
    if len(label) > 200 or _VAGUE.search(_LABELLED_RATE.sub(" ", label)):
        return None
    rates_bps = [
        int(found["lanes"] or 1)
        * float(found["level"] or found["number"])
        * _UNITS_BPS[(found["carrier"] or found["prefix"]).lower()]
        for found in _LABELLED_RATE.finditer(label)
    ]
    # "STM-64 (10 Gbps)" names one speed twice, once rounded.
    return rates_bps[0] if rates_bps and max(rates_bps) <= 1.05 * min(rates_bps) else None


def _quantity(spellings: Mapping[str, Dimension], *layers: Mapping[str, object]) -> float | None:
    for attributes in map(_caseless, layers):
        for name, dimension in spellings.items():
            if name in attributes:
                return _value(name, attributes[name], dimension)
    return None


def _value(name: str, written: object, dimension: Dimension) -> float:
    if dimension is DATA_RATE and written in ("unlimited", "inf"):
        return math.inf
    try:
        value = parse_quantity(written, dimension)
    except ValueError as cause:
        raise ValueError(f"{name} {cause}") from None
    if value < 0:
        raise ValueError(f"{name} is {quoted(str(written))}, which is negative. Remove the sign.")
    return value
