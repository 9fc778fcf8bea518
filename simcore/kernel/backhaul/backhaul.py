"""The wired network between stations and the cloud. A part is stored and forwarded."""

from itertools import pairwise
from typing import Final, cast, final

from librt.vecs import vec
from mypy_extensions import i64

from edgelark.simcore.kernel.backhaul.light import light_ns
from edgelark.simcore.kernel.backhaul.topology import Topology
from edgelark.simcore.kernel.core.hop import Hop, Link
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.reach import Reach
from edgelark.simcore.kernel.core.resource import Context, Discipline, Kind
from edgelark.simcore.kernel.core.stage import Stages
from edgelark.simcore.kernel.core.waiting import Order
from edgelark.simcore.kernel.events.clock import BACKHAUL_ENDS
from edgelark.simcore.state import State
from edgelark.simcore.vocabulary import BACKHAUL

_KIND: Final = Kind("backhaul", "backhaul", BACKHAUL_ENDS, (BACKHAUL, BACKHAUL), False)
_RECENT_STRIDE: Final[i64] = 16  # so many nodes in a row have a place for each of their pairs
_RECENT: Final[i64] = 256  # its square


@final
class Wire(Link):
    """One direction of a link. Each lane sends one part at the full rate, latency apart."""

    def __init__(
        self,
        context: Context,
        name: str,
        latency_ns: i64,
        rate_bps: float,
        lanes: float,
        reach: Reach,
    ) -> None:
        super().__init__(context, name, _KIND, lanes, Discipline(Order()))
        self.latency_ns = latency_ns
        self.rate_bps = rate_bps
        self.reach = reach

    def take(self, part: PartState, bits: float) -> bool:
        return bits > 0.0 and super().take(part, bits)

    def serve(self, part: PartState) -> None:
        self.pace(part, self.rate_bps, 0.0, "")

    def delay_ns(self, part: PartState, hop: Hop) -> i64:
        source, target = hop.source, hop.receiver
        if source is None or target is None:
            return self.latency_ns
        return max(self.latency_ns, light_ns(self.reach, source.row, target.row) - hop.earlier_ns)

    def unqueued_s(self, bits: float) -> float:
        return bits / self.rate_bps

    def foresee(self, part: PartState, amount: float, stages: Stages) -> None:
        if amount > 0.0:
            stages.add(self, part, amount, self.unqueued_s(amount), 0.0)


@final
class Backhaul(State):
    """Makes its wires and hops when they are first needed."""

    def __init__(self, context: Context, topology: Topology, reach: Reach) -> None:
        self.reach = reach
        self.context = context
        self.topology = topology
        self.wires: dict[tuple[str, str], Wire] = {}
        self.first_hops: dict[int, Hop] = {}  # by the rows of both ends
        # Estimates ask for the same few paths again and again, and a dictionary is slow to answer.
        self.recent_ends = vec[i64]([-1] * _RECENT)
        self.recent_hops: list[Hop | None] = [None] * _RECENT

    def first_hop(self, source: Node, target: Node) -> Hop:
        """Return the first hop of the path between two different nodes."""
        ends = source.row << 32 | target.row
        place = (source.row * _RECENT_STRIDE + target.row) % _RECENT
        if self.recent_ends[place] != ends:
            self.recent_hops[place] = self._first_hop(source, target, ends)
            self.recent_ends[place] = ends
        return cast(Hop, self.recent_hops[place])

    def _first_hop(self, source: Node, target: Node, ends: i64) -> Hop:
        hop = self.first_hops.get(ends)
        if hop is None:
            names = self.topology.nodes(source.name, target.name)
            wires = [self._wire(a, b) for a, b in pairwise(names)]
            for wire in reversed(wires):
                hop = self.first_hops[ends] = Hop(wire, target, hop)
                if hop.onward is None and self.reach.positions.is_round:
                    hop.source = source
                    hop.earlier_ns = sum([each.latency_ns for each in wires[:-1]])
        return cast(Hop, hop)

    def latency_ns(self, source: Node, target: Node) -> i64:
        total_ns: i64 = 0
        hop: Hop | None = self.first_hop(source, target)
        while hop is not None:
            total_ns += cast(Wire, hop.link).latency_ns
            hop = hop.onward
        return total_ns

    def _wire(self, a: str, b: str) -> Wire:
        if (a, b) not in self.wires:
            latency_ns, rate_bps = self.topology.links[a][b]
            lanes = self.topology.own_lanes.get((a, b), self.topology.lanes)
            self.wires[a, b] = Wire(
                self.context, f"{a}>{b}", latency_ns, rate_bps, lanes, self.reach
            )
        return self.wires[a, b]
