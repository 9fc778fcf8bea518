"""Schema: the backhaul."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import median
from typing import Annotated

from edgelark.simcore import limits
from edgelark.simcore.errors import Fault, InputError, nearest
from edgelark.simcore.inputs import units
from edgelark.simcore.inputs.topology import Link, read_topology
from edgelark.simcore.scenario import rules
from edgelark.simcore.scenario.spec import EXISTING_FILE, Keys, Spec, fault, unreadable
from edgelark.simcore.scenario.values import Rule

# One direction of a link: from, to, rate in bit/s, and latency in seconds. It serves the other
# direction too unless that is listed, which at a rate of 0 closes it.
Edge = tuple[str, str, float, float]
_LANES = Rule(units.NUMBER, 1, limits.CORES, integer=True, unlimited=True, varies=False)


class BackhaulLink(Spec):
    between: tuple[str, str]
    """Its two ends, as `[a, b]`. An end is a station, `cloud`, or any other name that joins two
    links, which makes a router."""
    rate: Annotated[float | None, rules.LINK_RATE] = None
    """This link's rate. Default: the backhaul's."""
    latency: Annotated[float | None, rules.FIXED_TIME] = None
    """This link's latency. Default: the backhaul's."""
    lanes: Annotated[float | None, _LANES] = None
    """How many transfers it carries at once in each direction. Default: the backhaul's."""


class Backhaul(Spec):
    """A star through the cloud, or a graph whose links default to the settings here."""

    rate: Annotated[float | None, rules.LINK_RATE] = None
    """The rate of each link that gives none. Without `links` or `file`, each station has one link,
    to the cloud. Default: `unlimited`."""
    latency: Annotated[float | None, rules.FIXED_TIME] = None
    """The latency of each link that gives none. Default: `0 s`."""
    lanes: Annotated[float, _LANES] = 1
    """How many transfers a link carries at once in each direction, unless it gives its own."""
    links: list[BackhaulLink] | None = None
    """The links of a graph, in place of one from each station to the cloud."""
    file: Annotated[Path | None, EXISTING_FILE] = None
    """A graph file, in place of `links`."""
    attach: dict[str, str] | None = None
    """The node of that file which a station, or `cloud`, joins, by the station's name."""

    def faults(self) -> Iterator[Fault]:
        if self.links is not None and self.file:
            yield fault("file", "cannot stand beside links. Keep one of them.")
        elif self.file:
            try:
                nodes = {end: None for link in read_topology(self.file).links for end in link[:2]}
            except InputError as error:
                yield unreadable("file", error)
                return
            for name, node in (self.attach or {}).items():
                if node not in nodes:
                    yield Fault(
                        ("attach", name), f'is "{node}", which is no node. {nearest(node, nodes)}'
                    )
        elif self.attach:
            yield fault("attach", "joins stations to the nodes of a file. Add the file.")

    def edges(self, stations: list[str], on_nodes: Mapping[str, str]) -> list[Edge]:
        """Return the links. `on_nodes` names the station that stands on each of a file's nodes."""
        if self.file:
            found = list(self._file_edges(self.file))
            for name, node in (self.attach or {}).items():
                found += [(name, node, math.inf, 0.0), (node, name, math.inf, 0.0)]
            return [(on_nodes.get(a, a), on_nodes.get(b, b), r, t) for a, b, r, t in found]
        links = [Link(station, "cloud", None, None) for station in stations]
        if self.links is not None:
            links = [Link(*link.between, link.rate, link.latency) for link in self.links]
        rate_bps, latency_s = self.rate or math.inf, self.latency or 0.0
        return [(a, b, r or rate_bps, latency_s if t is None else t) for a, b, r, t, _ in links]

    def own_lanes(self) -> dict[tuple[str, str], float]:
        """Return the lanes of the links that give their own, by the ends of each direction."""
        given = [(*link.between, float(link.lanes)) for link in self.links or () if link.lanes]
        return {ends: lanes for a, b, lanes in given for ends in ((a, b), (b, a))}

    def _file_edges(self, file: Path) -> Iterator[Edge]:
        topology = read_topology(file)
        rate_bps, typical_s = self._defaults(file)
        two_way = set(topology.no_way_back)
        for link in topology.links:
            choices = link.latency_s, self.latency, topology.fibre_s(link), typical_s
            latency_s = next(t for t in choices if t is not None)
            link_bps = link.rate_bps or rate_bps
            one_way = topology.directed and (link.a, link.b) not in two_way
            yield link.a, link.b, link_bps, latency_s
            yield link.b, link.a, 0.0 if one_way else link_bps, latency_s

    def _defaults(self, file: Path) -> tuple[float, float]:
        """Return the slowest rate that a file states, and the median latency from its distances."""
        topology = read_topology(file)
        slowest_bps = min(
            (link.rate_bps for link in topology.links if link.rate_bps), default=math.inf
        )
        known_s = [t for t in map(topology.fibre_s, topology.links) if t is not None]
        return self.rate or slowest_bps, median(known_s or [0.0])

    def guesses(self) -> Iterator[str]:
        """Say what stands in for the figures that neither the file nor the scenario gives."""
        if self.file is None:
            return
        topology = read_topology(self.file)
        rate_bps, typical_s = self._defaults(self.file)
        whose = f"of the {len(topology.links)} links in {self.file.name}"
        if self.rate is None and (count := sum(link.rate_bps is None for link in topology.links)):
            rate = rules.LINK_RATE.show(rate_bps)
            yield f"{count} {whose} have no speed, and get {rate}. Set backhaul.rate to choose."
        bare = [k for k in topology.links if k.latency_s is None and topology.fibre_s(k) is None]
        if self.latency is None and bare:
            latency = units.format_quantity(float(f"{typical_s:.3g}"), units.TIME)
            yield f"{len(bare)} {whose} have no latency and no distance, and get {latency}."
        if topology.no_way_back:
            yield (
                f"{len(topology.no_way_back)} {whose} are directed and have no way back, "
                "so they serve both directions."
            )
        yield from topology.warnings(self.file.name)

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        return "Stored and forwarded on the path of least latency."
