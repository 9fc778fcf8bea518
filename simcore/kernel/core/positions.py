"""Where all nodes are."""

import math
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from edgelark.simcore.earth import EARTH_RADIUS_M
from edgelark.simcore.kernel.core.buildings import Buildings
from edgelark.simcore.state import State

LONG_LINK_M: Final = 30e3  # light takes 0.1 ms over that
LOWEST_ORBIT_M: Final = 100e3


@final
class Positions(State):
    """A row for each node, the stations first. Nodes without a place, as the cloud, are at NaN.

    x and y are a point of the map, and z is the height above it. The ground is flat, unless there
    is a `centre_m`: then the map is the azimuthal equidistant one of a sphere, around that point.
    """

    def __init__(self, centre_m: tuple[float, float] | None = None) -> None:
        self.is_round = centre_m is not None
        self.centre_m = (0.0, 0.0) if centre_m is None else centre_m
        self.space_m = vec[float]()  # if it is round, what `point_m` returns for each row in turn
        self.buildings: Buildings | None = None
        self.x_m = vec[float]()
        self.y_m = vec[float]()
        self.z_m = vec[float]()
        self.travelled_m = vec[float]()
        self.speed_m_s = vec[float]()
        self.first_m = (math.nan, math.nan, math.nan)  # the first place that any node had
        self.may_have_long_links = False  # some node has been half a long link from there

    def add(self, x_m: float, y_m: float, z_m: float) -> i64:
        self.x_m = append(self.x_m, x_m)
        self.y_m = append(self.y_m, y_m)
        self.z_m = append(self.z_m, z_m)
        self.travelled_m = append(self.travelled_m, 0.0)
        self.speed_m_s = append(self.speed_m_s, 0.0)
        for _ in range(3 if self.is_round else 0):
            self.space_m = append(self.space_m, 0.0)
        self.note_place(len(self.x_m) - 1)
        return len(self.x_m) - 1

    def note_place(self, row: i64) -> None:
        """A node is somewhere new."""
        if self.is_round:
            self._place_in_space(row)
        if math.isnan(self.first_m[0]):
            self.first_m = self.point_m(row)
        if self._distance_from_m(self.first_m, row) > LONG_LINK_M / 2.0:
            self.may_have_long_links = True

    def _place_in_space(self, row: i64) -> None:
        east_m, north_m = self.x_m[row] - self.centre_m[0], self.y_m[row] - self.centre_m[1]
        arc_m, radius_m = (
            math.sqrt(east_m * east_m + north_m * north_m),
            EARTH_RADIUS_M + self.z_m[row],
        )
        scale = 0.0 if arc_m == 0.0 else radius_m * math.sin(arc_m / EARTH_RADIUS_M) / arc_m
        self.space_m[3 * row], self.space_m[3 * row + 1] = east_m * scale, north_m * scale
        self.space_m[3 * row + 2] = radius_m * math.cos(arc_m / EARTH_RADIUS_M)

    def point_m(self, row: i64) -> tuple[float, float, float]:
        """Return a node's place on three straight axes: east, north and up at the map's centre.

        They start at the centre of a round Earth.
        """
        if self.is_round:
            return self.space_m[3 * row], self.space_m[3 * row + 1], self.space_m[3 * row + 2]
        return self.x_m[row], self.y_m[row], self.z_m[row]

    def of(self, row: i64) -> tuple[float, float]:
        return self.x_m[row], self.y_m[row]

    def distance_m(self, row: i64, other: i64) -> float:
        return self._distance_from_m(self.point_m(other), row)

    def _distance_from_m(self, point_m: tuple[float, float, float], row: i64) -> float:
        x_m, y_m, z_m = self.point_m(row)
        east_m, north_m, up_m = x_m - point_m[0], y_m - point_m[1], z_m - point_m[2]
        return math.sqrt(east_m * east_m + north_m * north_m + up_m * up_m)
