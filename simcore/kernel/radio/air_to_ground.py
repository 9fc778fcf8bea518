"""The mean loss between a low aerial platform and the ground."""

import math
from typing import Final, final

from edgelark.simcore.kernel.core.buildings import Buildings
from edgelark.simcore.kernel.radio.path_loss import (
    IN_SIGHT,
    Geometry,
    PathLoss,
    decibels,
    free_space_db,
)

# a, b, and the excess losses in dB in sight and out of it
ENVIRONMENTS: Final = {
    "suburban": (4.88, 0.43, 0.1, 21.0),
    "urban": (9.61, 0.16, 1.0, 20.0),
    "dense_urban": (12.08, 0.11, 1.6, 23.0),
    "high_rise": (27.23, 0.08, 2.3, 34.0),
}


@final
class AirToGround(PathLoss):
    """Free space + P η_L + (1 − P) η_N, with P = 1 / (1 + a exp(−b (θ − a))) at an elevation of θ
    degrees (Al-Hourani, Kandeepan and Lardner, 2014).

    It is a mean of decibels, so no link is in or out of sight, unless buildings make P 1 or 0.
    Either end may be the high one. Antenna patterns and the airframe's own shadow are left out.
    Under 1 m counts as 1 m.
    """

    def __init__(
        self, carrier_hz: float, environment: str, shadowing_db: float, shadowing_m: float
    ) -> None:
        super().__init__(shadowing_db, shadowing_m)
        self.metre_db = free_space_db(carrier_hz)
        self.a, self.b, self.clear_db, self.blocked_db = ENVIRONMENTS[environment]

    def set_buildings(self, buildings: Buildings) -> None:
        self.buildings = buildings

    def mean_db(self, link: Geometry) -> float:
        if self.buildings is not None:
            link.sight = link.among_buildings
            return self._loss_db(link.distance_m, 1.0 if link.sight == IN_SIGHT else 0.0)
        up_m = abs(link.station_height_m - link.device_height_m)
        return self._loss_db(link.distance_m, self._sight_chance(link.ground_m, up_m))

    def least_db(self, ground_m: float) -> float:
        if self.buildings is not None:
            return self._loss_db(ground_m, 1.0)
        up_m = max(self.top_station_m, self.top_device_m)
        return self._loss_db(ground_m, self._sight_chance(ground_m, up_m))

    def _sight_chance(self, ground_m: float, up_m: float) -> float:
        degrees: float = math.atan2(up_m, ground_m) * (180.0 / math.pi)
        return 1.0 / (1.0 + self.a * math.exp(-self.b * (degrees - self.a)))

    def _loss_db(self, distance_m: float, chance: float) -> float:
        excess_db = chance * self.clear_db + (1.0 - chance) * self.blocked_db
        return self.metre_db + 2.0 * decibels(max(distance_m, 1.0)) + excess_db
