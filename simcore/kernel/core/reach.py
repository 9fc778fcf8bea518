"""How far a radio's links go, and how long a signal takes over them. Nodes are given by row."""

import math
from typing import Final, final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.positions import LONG_LINK_M, Positions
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
        self.is_limited = range_m < math.inf or min_elevation_rad is not None
        self.delays_all = delays == "true"
        self.delays_long_links = delays == "auto"

    def covers(self, device: i64, station: i64) -> bool:
        if not self.is_limited:
            return True
        at = self.positions
        distance_m = at.distance_m(device, station)
        up_m = at.z_m[station] - at.z_m[device]
        return distance_m <= self.range_m and up_m >= self.least_sine * distance_m

    def may_delay(self) -> bool:
        return self.delays_all or (self.delays_long_links and self.positions.may_have_long_links)

    def delay_ns(self, device: i64, station: i64) -> i64:
        if not self.may_delay():
            return 0
        distance_m = self.positions.distance_m(device, station)
        return to_ns(distance_m / LIGHT_M_S) if self.delays_all or distance_m > LONG_LINK_M else 0
