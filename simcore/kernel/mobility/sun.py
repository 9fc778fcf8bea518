"""Where the sun is, and the Earth's shadow, which is a cylinder, with no half-shade."""

import math
from typing import Final, final

from edgelark.simcore.earth import EARTH_RADIUS_M
from edgelark.simcore.kernel.mobility.orbit import Map
from edgelark.simcore.kernel.mobility.paths import Path, distance_m
from edgelark.simcore.state import Constant, State

_DAY_S: Final = 86_400.0


@final
class Sun(Constant):
    def __init__(self, ground: Map, zero_day: float | None) -> None:
        """`zero_day` is time 0 in days since noon UTC on 1 January 2000.

        Without one, time 0 is noon at the map's centre on an equinox.
        """
        self.ground = ground
        self.zero_day = zero_day

    def point_m(self, now_s: float) -> tuple[float, float]:
        """Return the point of the map that has the sun overhead."""
        day = now_s / _DAY_S
        north_rad, east_rad = 0.0, -math.tau * day
        if self.zero_day is not None:
            north_rad, east_rad = _overhead_rad(self.zero_day + day)
            east_rad -= self.ground.longitude_rad
        level = math.cos(north_rad)
        return self.ground.point_m(
            level * math.cos(east_rad), level * math.sin(east_rad), math.sin(north_rad)
        )

    def shines_on(self, path: Path, now_s: float) -> bool:
        path.go(now_s)
        x_m, y_m = self.point_m(now_s)
        sun_arc, sun_bearing = self._polar_rad(x_m, y_m)
        arc, bearing = self._polar_rad(path.x_m, path.y_m)
        across = math.sin(arc) * math.sin(sun_arc) * math.cos(bearing - sun_bearing)
        cosine = math.cos(arc) * math.cos(sun_arc) + across
        ground_share = EARTH_RADIUS_M / (EARTH_RADIUS_M + path.z_m)
        return cosine >= 0.0 or 1.0 - cosine * cosine >= ground_share * ground_share

    def _polar_rad(self, x_m: float, y_m: float) -> tuple[float, float]:
        east_m, north_m = x_m - self.ground.x_m, y_m - self.ground.y_m
        return distance_m(east_m, north_m) / EARTH_RADIUS_M, math.atan2(north_m, east_m)


def _overhead_rad(day: float) -> tuple[float, float]:
    """Return the latitude and longitude under the sun, by the usual low-precision series."""
    mean_rad = math.radians(280.460 + 0.9856474 * day)
    anomaly_rad = math.radians(357.528 + 0.9856003 * day)
    lead_deg = 1.915 * math.sin(anomaly_rad) + 0.020 * math.sin(2.0 * anomaly_rad)
    true_rad, tilt_rad = mean_rad + math.radians(lead_deg), math.radians(23.439)
    ascension_rad = math.atan2(math.cos(tilt_rad) * math.sin(true_rad), math.cos(true_rad))
    north_rad = math.asin(math.sin(tilt_rad) * math.sin(true_rad))
    return north_rad, ascension_rad - mean_rad - math.tau * day


@final
class Sunlight(State):
    """The sun on one satellite. The path is its own, since it is moved ahead of the run."""

    def __init__(self, sun: Sun, path: Path) -> None:
        self.sun = sun
        self.path = path

    def shines(self, now_s: float) -> bool:
        return self.sun.shines_on(self.path, now_s)
