"""How far a radio's links go, and how long a signal takes over them. Nodes are given by row."""

import math
from typing import Final, final

from mypy_extensions import i64

from edgelark.simcore.earth import EARTH_RADIUS_M
from edgelark.simcore.kernel.core.positions import LONG_LINK_M, LOWEST_ORBIT_M, Positions
from edgelark.simcore.kernel.events.clock import to_ns
from edgelark.simcore.state import State

LIGHT_M_S: Final = 299_792_458.0
_ROUNDING: Final = 1e-12  # so that a link of just the range, or elevation, counts


@final
class Reach(State):
    def __init__(
        self, positions: Positions, range_m: float, min_elevation_rad: float | None, delays: str
    ) -> None:
        """`delays` is "true", "false", or "auto" for long links only."""
        self.positions = positions
        self.range_m = range_m * (1.0 + _ROUNDING)
        self.least_sine = -2.0  # of the elevation
        if min_elevation_rad is not None:
            self.least_sine = math.sin(min_elevation_rad) - _ROUNDING
        self.is_limited = range_m < math.inf or min_elevation_rad is not None or positions.is_round
        self.delays_all = delays == "true"
        self.delays_long_links = delays == "auto"

    def covers(self, device: i64, station: i64) -> bool:
        if not self.is_limited:
            return True
        at = self.positions
        distance_m = at.distance_m(device, station)
        if distance_m > self.range_m:
            return False
        device_m, station_m = at.z_m[device], at.z_m[station]
        if at.is_round and max(device_m, station_m) >= LOWEST_ORBIT_M:
            return self._clears_earth(
                min(device_m, station_m), max(device_m, station_m), distance_m
            )
        return station_m - device_m >= self.least_sine * distance_m

    def _clears_earth(self, low_m: float, high_m: float, distance_m: float) -> bool:
        """Say whether a satellite is high enough in the sky of a node below, or sees another."""
        inner_m, outer_m = EARTH_RADIUS_M + low_m, EARTH_RADIUS_M + high_m
        if low_m >= LOWEST_ORBIT_M:  # the longest such link touches the ground
            ground_m2 = EARTH_RADIUS_M * EARTH_RADIUS_M
            inner_reach_m = math.sqrt(inner_m * inner_m - ground_m2)
            return distance_m <= inner_reach_m + math.sqrt(outer_m * outer_m - ground_m2)
        # The law of cosines, in the triangle of both nodes and the Earth's centre
        up_m = (outer_m * outer_m - inner_m * inner_m - distance_m * distance_m) / (2.0 * inner_m)
        return up_m >= max(self.least_sine, 0.0) * distance_m

    def farthest_m(self, device: i64, lowest_m: float, highest_m: float) -> float:
        """Return a bound above the length of a device's links to nodes between two heights."""
        at = self.positions
        if not (at.is_round and at.z_m[device] < LOWEST_ORBIT_M <= lowest_m):
            return self.range_m
        inner_m, outer_m = EARTH_RADIUS_M + at.z_m[device], EARTH_RADIUS_M + highest_m
        along_m = inner_m * max(self.least_sine, 0.0)
        slant_m = math.sqrt(outer_m * outer_m - inner_m * inner_m + along_m * along_m) - along_m
        return min(slant_m, self.range_m)

    def may_delay(self) -> bool:
        return self.delays_all or (self.delays_long_links and self.positions.may_have_long_links)

    def delay_ns(self, device: i64, station: i64) -> i64:
        if not self.may_delay():
            return 0
        distance_m = self.positions.distance_m(device, station)
        return to_ns(distance_m / LIGHT_M_S) if self.delays_all or distance_m > LONG_LINK_M else 0
