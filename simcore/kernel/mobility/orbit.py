"""Paths of satellites: the point of the map that each is above, and its height."""

import math
from typing import Protocol, final

from edgelark.simcore.earth import (
    EARTH_GRAVITY_M3_S2,
    EARTH_RADIUS_M,
    EARTH_TURN_RAD_S,
    EQUATOR_RADIUS_M,
    POLE_RADIUS_M,
)
from edgelark.simcore.kernel.mobility.paths import Path, distance_m
from edgelark.simcore.state import Constant


class Ephemeris(Protocol):
    def state(self, since_epoch_s: float) -> tuple[float, float, float, float]:
        """Return x, y and z in metres in SGP4's frame, and the speed."""


@final
class Map(Constant):
    """The azimuthal equidistant map of a round Earth. Its centre is at `x_m`, `y_m`."""

    def __init__(self, latitude_deg: float, longitude_deg: float, x_m: float, y_m: float) -> None:
        self.sine = math.sin(math.radians(latitude_deg))
        self.cosine = math.cos(math.radians(latitude_deg))
        self.longitude_rad = math.radians(longitude_deg)
        self.x_m, self.y_m = x_m, y_m

    def point_m(self, meridian: float, east: float, pole: float) -> tuple[float, float]:
        """Return the point under a direction from the Earth's centre.

        Its axes go through the equator on the map's meridian, 90° east of that, and the north pole.
        """
        north, up = (
            self.cosine * pole - self.sine * meridian,
            self.sine * pole + self.cosine * meridian,
        )
        aside = distance_m(east, north)
        arc_m: float = EARTH_RADIUS_M * math.atan2(aside, up)
        if aside == 0.0:
            return self.x_m + arc_m, self.y_m
        return self.x_m + arc_m * east / aside, self.y_m + arc_m * north / aside


@final
class CircularOrbit(Path):
    """Kepler's circle round a sphere that turns beneath it. The plane does not precess."""

    def __init__(
        self,
        ground: Map,
        altitude_m: float,
        inclination_rad: float,
        node_rad: float,
        lead_rad: float,
    ) -> None:
        """At time 0 the circle crosses the equator northwards at the longitude `node_rad`, and
        the satellite is `lead_rad` past that point.
        """
        super().__init__(0.0, 0.0)
        radius_m = EARTH_RADIUS_M + altitude_m
        self.ground = ground
        self.z_m = altitude_m
        self.speed_m_s = math.sqrt(EARTH_GRAVITY_M3_S2 / radius_m)
        self.rate_rad_s = self.speed_m_s / radius_m
        self.sine, self.cosine = math.sin(inclination_rad), math.cos(inclination_rad)
        self.node_rad = node_rad - ground.longitude_rad
        self.lead_rad = lead_rad
        self.go(0.0)

    def go(self, now_s: float) -> None:
        lead_rad = self.lead_rad + self.rate_rad_s * now_s
        node_rad = self.node_rad - EARTH_TURN_RAD_S * now_s
        to_node, onward = math.cos(lead_rad), math.sin(lead_rad)
        cosine, sine, across = math.cos(node_rad), math.sin(node_rad), onward * self.cosine
        self.x_m, self.y_m = self.ground.point_m(
            to_node * cosine - across * sine, to_node * sine + across * cosine, onward * self.sine
        )
        self.travelled_m = self.speed_m_s * now_s


@final
class Sgp4Orbit(Path):
    """Keeps the latitude, longitude and height that SGP4 gives above the WGS 84 ellipsoid."""

    def __init__(
        self, ground: Map, elements: Ephemeris, since_epoch_s: float, sidereal_rad: float
    ) -> None:
        """The last two are those of time 0."""
        super().__init__(0.0, 0.0)
        self.ground = ground
        self.elements = elements
        self.since_epoch_s = since_epoch_s
        self.meridian_rad = sidereal_rad + ground.longitude_rad
        self.go(0.0)

    def go(self, now_s: float) -> None:
        x_m, y_m, z_m, self.speed_m_s = self.elements.state(self.since_epoch_s + now_s)
        self.travelled_m += self.speed_m_s * (now_s - self.from_s)
        self.from_s = now_s
        turn_rad = self.meridian_rad + EARTH_TURN_RAD_S * now_s
        cosine, sine = math.cos(turn_rad), math.sin(turn_rad)
        pole_m, self.z_m = _geodetic_m(distance_m(x_m, y_m), z_m)
        self.x_m, self.y_m = self.ground.point_m(
            x_m * cosine + y_m * sine, y_m * cosine - x_m * sine, pole_m
        )


def _geodetic_m(axis_m: float, z_m: float) -> tuple[float, float]:
    """Return `axis_m` times the tangent of the geodetic latitude, and the height.

    `axis_m` is the distance from the Earth's axis. Each step of the iteration gains two digits.
    """
    eccentricity2 = 1.0 - (POLE_RADIUS_M / EQUATOR_RADIUS_M) * (POLE_RADIUS_M / EQUATOR_RADIUS_M)
    pole_m, normal_m = z_m, EQUATOR_RADIUS_M
    for _ in range(3):
        sine = pole_m / distance_m(axis_m, pole_m)
        normal_m = EQUATOR_RADIUS_M / math.sqrt(1.0 - eccentricity2 * sine * sine)
        pole_m = z_m + eccentricity2 * normal_m * sine
    return pole_m, distance_m(axis_m, pole_m) - normal_m
