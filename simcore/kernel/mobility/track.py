"""Keeps where a node has been, as the points at which it turned or changed its speed."""

import math
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.positions import Positions
from edgelark.simcore.kernel.events.clock import Clock, to_s
from edgelark.simcore.kernel.events.heap import Event
from edgelark.simcore.state import State

_TOLERANCE: Final = 1e-3  # of the furthest that the node has been from its start: under a pixel


@final
class _Coordinate(State):
    """One coordinate since the last turn, and the velocities that fit all of its values since."""

    def __init__(self, start_m: float) -> None:
        self.start_m = self.turn_m = self.latest_m = start_m
        self.least_m_s, self.most_m_s = -math.inf, math.inf

    def fits(self, now_m: float, since_s: float) -> bool:
        return self.least_m_s <= (now_m - self.turn_m) / since_s <= self.most_m_s

    def narrow(self, now_m: float, since_s: float, tolerance_m: float) -> None:
        self.least_m_s = max(self.least_m_s, (now_m - self.turn_m - tolerance_m) / since_s)
        self.most_m_s = min(self.most_m_s, (now_m - self.turn_m + tolerance_m) / since_s)

    def turn(self) -> None:
        self.turn_m = self.latest_m
        self.least_m_s, self.most_m_s = -math.inf, math.inf


@final
class Track(State):
    """Steady motion from each of `turns` to the next is within the tolerance of every update.

    That does not hold in its gaps: while the node is absent or down, and after `most_turns`.
    """

    def __init__(self, node: Node, positions: Positions, most_turns: i64) -> None:
        self.node = node
        self.positions = positions
        self.turns_left = most_turns
        self.turns = vec[float]()  # time, x and y of each in turn
        self.gap_edges_s = vec[float]()  # the start and the end of each; the last may have no end
        self.x = _Coordinate(positions.x_m[node.row])
        self.y = _Coordinate(positions.y_m[node.row])
        self.turn_s = self.latest_s = 0.0
        self.reach_m = 0.0

    def update(self, now_s: float) -> None:
        x, y, row = self.x, self.y, self.node.row
        x_m, y_m = self.positions.x_m[row], self.positions.y_m[row]
        is_followed = self.turns_left > 0 and _is_there(self.node)
        was_followed = len(self.gap_edges_s) % 2 == 0
        if is_followed and was_followed and now_s > self.latest_s:
            if not (x.fits(x_m, now_s - self.turn_s) and y.fits(y_m, now_s - self.turn_s)):
                self._turn()
            self.reach_m = max(self.reach_m, max(abs(x_m - x.start_m), abs(y_m - y.start_m)))
            x.narrow(x_m, now_s - self.turn_s, _TOLERANCE * self.reach_m)
            y.narrow(y_m, now_s - self.turn_s, _TOLERANCE * self.reach_m)
        if was_followed and not is_followed:
            self._gap_edge()
        self.latest_s, x.latest_m, y.latest_m = now_s, x_m, y_m
        if is_followed and not was_followed:
            self._gap_edge()

    def _gap_edge(self) -> None:
        self._turn()
        self.gap_edges_s = append(self.gap_edges_s, self.latest_s)

    def _turn(self) -> None:
        """Keep the latest update."""
        self.turns = append(self.turns, self.latest_s)
        self.turns = append(append(self.turns, self.x.latest_m), self.y.latest_m)
        self.turns_left -= 1
        self.turn_s = self.latest_s
        self.x.turn()
        self.y.turn()


def _is_there(node: Node) -> bool:
    return node.present and node.up


@final
class Tracker(Event):
    """Brings some tracks of a group up to date, whenever the group has moved."""

    def __init__(self, clock: Clock, tracks: list[Track]) -> None:
        super().__init__()
        self.clock = clock
        self.tracks = tracks

    def happen(self) -> None:
        now_s = to_s(self.clock.now_ns)
        for track in self.tracks:
            track.update(now_s)
