"""Where all nodes are."""

import math
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from edgelark.simcore.state import State

LONG_LINK_M: Final = 30e3  # light takes 0.1 ms over that


@final
class Positions(State):
    """A row for each node, the stations first. Nodes without a place, as the cloud, are at NaN."""

    def __init__(self) -> None:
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
        self.note_place(len(self.x_m) - 1)
        return len(self.x_m) - 1

    def note_place(self, row: i64) -> None:
        """A node is somewhere new."""
        if math.isnan(self.first_m[0]):
            self.first_m = self.x_m[row], self.y_m[row], self.z_m[row]
        if self._distance_from_m(self.first_m, row) > LONG_LINK_M / 2.0:
            self.may_have_long_links = True

    def of(self, row: i64) -> tuple[float, float]:
        return self.x_m[row], self.y_m[row]

    def distance_m(self, row: i64, other: i64) -> float:
        return self._distance_from_m((self.x_m[other], self.y_m[other], self.z_m[other]), row)

    def _distance_from_m(self, point_m: tuple[float, float, float], row: i64) -> float:
        east_m, north_m = self.x_m[row] - point_m[0], self.y_m[row] - point_m[1]
        up_m = self.z_m[row] - point_m[2]
        return math.sqrt(east_m * east_m + north_m * north_m + up_m * up_m)
