"""A node's path: straight legs from waypoint to waypoint."""

import math
from collections.abc import Iterable
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from edgelark.simcore.kernel.events.clock import to_ns, to_s
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.randomness import mixed, uniform
from edgelark.simcore.state import Constant, State

_SHORTEST_LEG_S: Final = 1e-3  # or a tiny area would take endless legs


def distance_m(east_m: float, north_m: float) -> float:
    return math.sqrt(east_m * east_m + north_m * north_m)


class Path(State):
    """A cursor that holds the present leg. A model says in `plan` where the next one ends."""

    def __init__(self, x_m: float, y_m: float) -> None:
        self.from_s = self.to_s = 0.0
        self.from_x_m = self.to_x_m = self.x_m = x_m
        self.from_y_m = self.to_y_m = self.y_m = y_m
        self.z_m = math.nan  # unless it sets the node's height
        self.earlier_m = 0.0  # the length of the legs before
        self.travelled_m = 0.0
        self.speed_m_s = 0.0
        self.delay_s = 0.0  # the time that it has stood without energy
        self.halted_s = math.inf  # since when it stands

    def plan(self) -> None:
        """Call `head_for` with the next waypoint. Without a call, the node stays for good."""

    def head_for(self, time_s: float, x_m: float, y_m: float) -> None:
        self.to_s, self.to_x_m, self.to_y_m = time_s, x_m, y_m

    def own_s(self, now_s: float) -> float:
        """Return the time along the path, which stands still during a halt."""
        return max(min(now_s, self.halted_s) - self.delay_s, self.from_s)

    def halt(self, now_s: float, halted: bool) -> None:
        """Stand still, or go on from there."""
        self.delay_s += now_s - min(now_s, self.halted_s)
        self.halted_s = now_s if halted else math.inf
        self.go(now_s)

    def leg_end_ns(self) -> i64:
        """Return the first nanosecond of the next leg."""
        end_ns = to_ns(self.to_s + self.delay_s) if self.halted_s == math.inf else NEVER
        while end_ns < NEVER and self.own_s(to_s(end_ns)) < self.to_s:
            end_ns += 1
        return end_ns

    def go(self, now_s: float) -> None:
        """Bring the position, distance and speed up to a time. Times never go back."""
        time_s = self.own_s(now_s)
        while self.to_s <= time_s:
            self.earlier_m += distance_m(self.to_x_m - self.from_x_m, self.to_y_m - self.from_y_m)
            self.from_s, self.from_x_m, self.from_y_m = self.to_s, self.to_x_m, self.to_y_m
            self.to_s = math.inf
            self.plan()
        east_m, north_m = self.to_x_m - self.from_x_m, self.to_y_m - self.from_y_m
        length_m, span_s = distance_m(east_m, north_m), self.to_s - self.from_s
        share = (time_s - self.from_s) / span_s
        self.x_m, self.y_m = self.from_x_m + east_m * share, self.from_y_m + north_m * share
        self.travelled_m = self.earlier_m + length_m * share
        self.speed_m_s = length_m / span_s if self.halted_s == math.inf else 0.0


@final
class Waypoints(Constant):
    def __init__(self, rows: Iterable[float]) -> None:
        self.rows = vec[float](rows)  # time, x and y of each in turn


@final
class Followed(Path):
    """Goes through given waypoints, and stays at the last."""

    def __init__(self, x_m: float, y_m: float, waypoints: Waypoints) -> None:
        super().__init__(x_m, y_m)
        self.waypoints = waypoints
        self.at: i64 = 0

    def plan(self) -> None:
        rows, at = self.waypoints.rows, self.at
        if at < len(rows):
            self.head_for(rows[at], rows[at + 1], rows[at + 2])
            self.at += 3


@final
class RandomWaypoints(Path):
    """Goes to one uniform point of an area after another, and pauses at each."""

    def __init__(
        self,
        x_m: float,
        y_m: float,
        speed_m_s: float,
        pause_s: float,
        area_m: tuple[tuple[float, float], tuple[float, float]],
        key: u64,
    ) -> None:
        super().__init__(x_m, y_m)
        self.cruise_m_s = speed_m_s
        self.pause_s = pause_s
        (self.west_m, self.south_m), (self.width_m, self.height_m) = area_m
        self.key = key
        self.legs: i64 = 0
        self.arrived = False

    def reseed(self, salt: u64) -> None:
        self.key = mixed(self.key ^ salt)

    def plan(self) -> None:
        if self.arrived and self.pause_s:
            self.arrived = False
            self.head_for(self.from_s + self.pause_s, self.from_x_m, self.from_y_m)
        elif self.cruise_m_s:
            x_m = self.west_m + uniform(self.key, 2 * self.legs) * self.width_m
            y_m = self.south_m + uniform(self.key, 2 * self.legs + 1) * self.height_m
            leg_s = distance_m(x_m - self.from_x_m, y_m - self.from_y_m) / self.cruise_m_s
            self.legs += 1
            self.arrived = True
            self.head_for(self.from_s + max(leg_s, _SHORTEST_LEG_S), x_m, y_m)
