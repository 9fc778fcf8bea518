"""The backhaul as a graph, and the paths through it."""

from collections.abc import Sequence
from typing import Any, final

from edgelark.simcore.kernel.events.clock import to_ns
from edgelark.simcore.state import Constant


@final
class Topology(Constant):
    """Finds paths of least latency, then of fewest hops.

    An edge is two-way unless its reverse is listed. Of parallel links with the least latency, the
    fastest is used.
    """

    def __init__(
        self,
        edges: Sequence[tuple[str, str, float, float]],
        lanes: float,
        own_lanes: dict[tuple[str, str], float],
    ) -> None:
        self.lanes = lanes
        self.own_lanes = own_lanes
        self.links: dict[str, dict[str, tuple[int, float]]] = {}  # latency and rate, by both ends
        self.sources: dict[str, list[str]] = {}
        self.size = len(edges)
        self.graph: Any = None
        listed = {(edge[0], edge[1]) for edge in edges}
        for a, b, rate_bps, latency_s in edges:
            if rate_bps:
                self._join(a, b, to_ns(latency_s), rate_bps)
                if (b, a) not in listed:
                    self._join(b, a, to_ns(latency_s), rate_bps)

    def nodes(self, source: str, target: str) -> list[str]:
        # A leaf has one way out or in. Taking it first spares a star the search, and its import.
        head: list[str] = []
        tail: list[str] = []
        if source != target and len(self.links[source]) == 1:
            head.append(source)
            source = next(iter(self.links[source]))
        if source != target and len(self.sources[target]) == 1:
            tail.append(target)
            target = self.sources[target][0]
        return head + ([source] if source == target else self._search(source, target)) + tail

    def _join(self, a: str, b: str, latency_ns: int, rate_bps: float) -> None:
        onward = self.links.setdefault(a, {})
        if b not in onward:
            self.sources.setdefault(b, []).append(a)
        elif (latency_ns, -rate_bps) >= (onward[b][0], -onward[b][1]):
            return
        onward[b] = latency_ns, rate_bps

    def nearest(self, targets: list[str]) -> dict[str, tuple[int, str]]:
        """Return for each node the least latency to any of some targets, and that target."""
        import networkx as nx

        backwards = self._graph().reverse(copy=False)
        latencies_ns, paths = nx.multi_source_dijkstra(backwards, targets, weight="latency_ns")
        return {node: (latencies_ns[node], path[0]) for node, path in paths.items()}

    def _search(self, source: str, target: str) -> list[str]:
        import networkx as nx

        found: list[str] = nx.bidirectional_dijkstra(self._graph(), source, target)[1]
        return found

    def _graph(self) -> Any:
        import networkx as nx

        if self.graph is None:
            self.graph = nx.DiGraph()
            for a, onward in self.links.items():
                for b, link in onward.items():
                    weight = link[0] * (self.size + 1) + 1
                    self.graph.add_edge(a, b, weight=weight, latency_ns=link[0])
        return self.graph
