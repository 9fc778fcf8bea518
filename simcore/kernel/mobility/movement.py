"""Brings a moving group's positions up to date at a fixed interval."""

from typing import final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node, Positions
from edgelark.simcore.kernel.events.clock import WORLD, to_ns, to_s
from edgelark.simcore.kernel.events.heap import NEVER, Event
from edgelark.simcore.kernel.events.timer import Timer
from edgelark.simcore.kernel.mobility.outages import Outages
from edgelark.simcore.kernel.mobility.paths import Path


@final
class Movement(Timer):
    """A steered group is updated only while a member is under way, and also as each arrives."""

    def __init__(
        self,
        positions: Positions,
        outages: Outages,
        nodes: list[Node],
        paths: list[Path],
        update_s: float,
        steered: bool,
    ) -> None:
        super().__init__(outages.clock, WORLD)
        self.positions = positions
        self.outages = outages
        self.nodes = nodes
        self.paths = paths
        self.period_ns = to_ns(update_s)
        self.steered = steered
        self.traces_each = steered or nodes[0].is_wired
        self.traced: dict[str, Node] = {}  # those whose position is in the trace
        self.under_way: dict[int, None] = {}  # of a steered group, by index
        self.event: i64 = 0
        self.onlooker: Event | None = None  # is called after each update
        self.of_stations = nodes[0].is_wired
        self.updated_ns: i64 = -1
        (outages.moving_stations if self.of_stations else outages.moving_devices).append(self)

    def start(self) -> None:
        if not self.steered:
            self.set(0)

    def changed(self, index: i64, cause: i64) -> None:
        """A member has a new goal, or has stopped or started for its supply."""
        path = self.paths[index]
        self.positions.speed_m_s[self.nodes[index].row] = path.speed_m_s
        if self.steered:
            self.under_way[index], self.event = None, cause
            due_ns = self._next_ns(path) if path.speed_m_s > 0.0 else self.clock.now_ns
            self.set(min(self.due_ns, due_ns))

    def ring(self) -> None:
        outages, clock = self.outages, self.clock
        outages.ring()  # any of this instant come first, or a device could hand over twice
        self.event = outages.trace.note("move", self.event, detail=self.nodes[0].member.group)
        if self.steered:
            nodes = self._update_steered()
        else:
            nodes = self.nodes
            if clock.now_ns + self.period_ns < clock.end_ns:
                self.set(clock.now_ns + self.period_ns)
            for index, node in enumerate(nodes):
                self._update(node, self.paths[index])
        self.updated_ns = clock.now_ns
        self._update_other_ends()
        outages.roaming.moved(nodes, self.event)
        if self.onlooker is not None:
            self.onlooker.happen()

    def _update_other_ends(self) -> None:
        """A gain needs both ends of its link where they are now, whatever their own intervals."""
        outages, now_ns, any_stale = self.outages, self.clock.now_ns, False
        for other in outages.moving_devices if self.of_stations else outages.moving_stations:
            if other.updated_ns != now_ns:
                other.updated_ns, any_stale = now_ns, True
                for index in other.under_way if other.steered else range(len(other.nodes)):
                    other._update(other.nodes[index], other.paths[index])
        if any_stale and not self.of_stations:
            outages.roaming.lay_out()

    def _update_steered(self) -> list[Node]:
        indices, due_ns = sorted(self.under_way), NEVER
        for index in indices:
            path = self.paths[index]
            self._update(self.nodes[index], path)
            if path.speed_m_s > 0.0:
                due_ns = min(due_ns, self._next_ns(path))
            else:
                del self.under_way[index]
        self.set(due_ns)
        return [self.nodes[index] for index in indices]

    def _next_ns(self, path: Path) -> i64:
        return min((self.clock.now_ns // self.period_ns + 1) * self.period_ns, path.leg_end_ns())

    def _update(self, node: Node, path: Path) -> None:
        at, row = self.positions, node.row
        path.go(to_s(self.clock.now_ns))
        if self.traces_each and (path.travelled_m != at.travelled_m[row]):
            self.outages.trace.note(
                "position", self.event, node.member.code, a=path.x_m, b=path.y_m, c=path.speed_m_s
            )
            self.traced[node.name] = node
        at.x_m[row], at.y_m[row] = path.x_m, path.y_m
        at.travelled_m[row], at.speed_m_s[row] = path.travelled_m, path.speed_m_s
