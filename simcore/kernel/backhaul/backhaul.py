"""The wired network between stations and the cloud. A part is stored and forwarded."""

from typing import Final, cast, final

from librt.vecs import vec
from mypy_extensions import i64

from edgelark.simcore.kernel.backhaul.topology import Topology
from edgelark.simcore.kernel.core.forecast import Forecast
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Context, Discipline, Kind, Resource
from edgelark.simcore.kernel.core.waiting import Order
from edgelark.simcore.kernel.events.clock import BACKHAUL_ENDS, to_s
from edgelark.simcore.state import State
from edgelark.simcore.vocabulary import BACKHAUL

_KIND: Final = Kind("backhaul", "backhaul", BACKHAUL_ENDS, (BACKHAUL, BACKHAUL), False)


@final
class Wire(Resource):
    """One direction of a link. Each lane sends one part at the full rate, latency apart."""

    def __init__(
        self, context: Context, name: str, latency_ns: i64, rate_bps: float, lanes: float
    ) -> None:
        super().__init__(context, name, _KIND, lanes, Discipline(Order()))
        self.latency_ns = latency_ns
        self.rate_bps = rate_bps

    def serve(self, part: PartState) -> None:
        self.pace(part, self.rate_bps, 0.0, "")


@final
class Path(State):
    def __init__(self, wires: list[Wire]) -> None:
        self.wires = vec[Wire](wires)


@final
class Backhaul(State):
    """Makes its links and paths when they are first needed."""

    def __init__(self, context: Context, topology: Topology) -> None:
        self.context = context
        self.topology = topology
        self.wires: dict[tuple[str, str], Wire] = {}
        self.paths: dict[int, Path] = {}

    def path(self, source: Node, target: Node) -> Path:
        ends = source.row << 32 | target.row
        path = self.paths.get(ends)
        if path is None:
            nodes = self.topology.nodes(source.name, target.name)
            wires = [self._wire(nodes[at], nodes[at + 1]) for at in range(len(nodes) - 1)]
            path = self.paths[ends] = Path(wires)
        return path

    def cross(self, part: PartState, target: Node) -> bool:
        """Send a part's `bits` from where they are `at`, and return whether that takes time."""
        source = part.at
        part.at = target
        if source is None or source is target:
            return False
        part.path = self.path(source, target)
        part.hop = 0
        return self.go_on(part)

    def go_on(self, part: PartState) -> bool:
        """Take a part onto its next link or into that link's latency, unless it has arrived."""
        wires, context = cast(Path, part.path).wires, self.context
        while part.hop < 2 * len(wires):
            wire, sent = wires[part.hop >> 1], part.hop & 1
            part.hop += 1
            if not sent and part.bits:
                wire.enter(part, part.bits)
                return True
            if sent and wire.latency_ns:
                part.stage = BACKHAUL
                clock = context.clock
                lands_ns = clock.step_end_ns(clock.now_ns, wire.latency_ns)
                context.trace.travelling(part, wire.code, lands_ns - clock.now_ns)
                clock.schedule(lands_ns, BACKHAUL_ENDS, part)
                return True
        part.path = None
        return False

    def foresee(
        self, part: PartState, source: Node, target: Node, bits: float, forecast: Forecast
    ) -> None:
        if source is target:
            return
        for wire in self.path(source, target).wires:
            if bits:
                ready_s = 0.0 if wire.has_room() else wire.backlog() / wire.rate_bps / wire.units
                forecast.use(wire, part, bits, ready_s, bits / wire.rate_bps, 0.0)
            if wire.latency_ns:
                forecast.delay(part, to_s(wire.latency_ns))

    def _wire(self, a: str, b: str) -> Wire:
        if (a, b) not in self.wires:
            latency_ns, rate_bps = self.topology.links[a][b]
            lanes = self.topology.own_lanes.get((a, b), self.topology.lanes)
            self.wires[a, b] = Wire(self.context, f"{a}>{b}", latency_ns, rate_bps, lanes)
        return self.wires[a, b]


def crossed_wire(part: PartState) -> Wire:
    """Return the link in whose latency a part is."""
    return cast(Path, part.path).wires[(part.hop - 1) >> 1]
