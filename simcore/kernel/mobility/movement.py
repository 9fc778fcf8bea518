"""Brings a moving group's positions up to date at a fixed interval."""

import math
from typing import final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.positions import Positions
from edgelark.simcore.kernel.core.roaming import MovingGroup
from edgelark.simcore.kernel.events.clock import WORLD, to_ns, to_s
from edgelark.simcore.kernel.events.heap import NEVER, Event
from edgelark.simcore.kernel.mobility.attendance import Attendance
from edgelark.simcore.kernel.mobility.outages import Outages
from edgelark.simcore.kernel.mobility.paths import Path


@final
class Movement(MovingGroup):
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
        self.attendance = Attendance(nodes)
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
        self.rung_ns: i64 = -1  # its own last update, which `catch_up` does not count as
        roaming = outages.roaming
        (roaming.moving_stations if self.of_stations else roaming.moving_devices).append(self)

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
            self.attendance.advance(self.rung_ns, clock.now_ns + self.period_ns)
            nodes, self.rung_ns = self.attendance.nodes, clock.now_ns
            if not self.of_stations:
                outages.roaming.attending[self.nodes[0].member.group] = nodes
            if clock.now_ns + self.period_ns < clock.end_ns:
                self.set(clock.now_ns + self.period_ns)
            self._update_attending()
        self.updated_ns = clock.now_ns
        if nodes:
            self._update_other_ends()
            outages.roaming.moved(nodes, self.event)
        if self.onlooker is not None:
            self.onlooker.happen()

    def catch_up(self) -> bool:
        if self.updated_ns == self.clock.now_ns:
            return False
        self.updated_ns = self.clock.now_ns
        if self.steered:
            for index in self.under_way:
                self._update(self.nodes[index], self.paths[index])
        else:
            self._update_attending()
        return True

    def _update_attending(self) -> None:
        for node in self.attendance.nodes if self.rung_ns >= 0 else self.nodes:
            self._update(node, self.paths[node.member.index])

    def _update_other_ends(self) -> None:
        """A gain needs both ends of its link where they are now, whatever their own intervals."""
        roaming = self.outages.roaming
        others = roaming.moving_devices if self.of_stations else roaming.moving_stations
        were_behind = [other.catch_up() for other in others]
        if any(were_behind) and not self.of_stations:
            roaming.lay_out()
        if roaming.has_direct_links and not self.of_stations:
            for other in roaming.moving_devices:
                other.catch_up()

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
        if not math.isnan(path.z_m):
            at.z_m[row] = path.z_m
        at.travelled_m[row], at.speed_m_s[row] = path.travelled_m, path.speed_m_s
        at.note_place(row)
