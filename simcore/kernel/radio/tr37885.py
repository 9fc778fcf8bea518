"""The path losses between vehicles of 3GPP TR 37.885, sections 6.2 and 6.2.1.

f is the carrier in GHz, d the distance in the plane and D that in space, at least 1 m. A link is
clear, blocked by a vehicle, or blocked by a building. The vehicles that block are drawn, and are
not the scenario's own devices.
"""

import math
from typing import Final, final

from edgelark.simcore.kernel.radio.path_loss import (
    BLOCKED,
    IN_SIGHT,
    Geometry,
    SightedLoss,
    log10,
)
from edgelark.simcore.randomness import normal_quantile

_NEAREST_M: Final = 1.0
_SIGHT_M: Final = 13.0  # as far as the shadowing of a blocked link is correlated
_LEAST_SHARE: Final = 1e-9  # keeps a normal draw within six deviations


@final
class Vehicles(SightedLoss):
    """Clear, the loss is 32.4 + 20 log D + 20 log f on a highway, and 38.77 + 16.7 log D +
    18.2 log f in town. Behind a building it is 36.85 + 30 log D + 18.9 log f.
    """

    def __init__(self, carrier_hz: float, on_highway: bool, blocker_m: float) -> None:
        super().__init__(_SIGHT_M)
        log_f = log10(carrier_hz / 1e9)
        self.on_highway = on_highway
        self.blocker_m = blocker_m
        self.base_db = 32.4 + 20.0 * log_f if on_highway else 38.77 + 18.2 * log_f
        self.slope_db = 20.0 if on_highway else 16.7
        self.blocked_base_db = 36.85 + 18.9 * log_f
        self.shadow(3.0, 3.0, 4.0)
        self.clear_m, self.blocked_m = 10.0, 13.0

    def mean_db(self, link: Geometry) -> float:
        log_d = log10(max(link.distance_m, _NEAREST_M))
        loss_db = self.base_db + self.slope_db * log_d
        link.sight, link.shadowing_m = BLOCKED, self.blocked_m
        if self.fixed_chance == 0.0 or link.among_buildings == BLOCKED:
            link.shadowing_db = self.blocked_spread_db
            return max(loss_db, self.blocked_base_db + 30.0 * log_d)
        link.shadowing_db = self.clear_spread_db
        chance = 1.0 if self.fixed_chance == 1.0 else self._sight_chance(link)
        if link.sight_draw < chance:
            link.sight, link.shadowing_m = IN_SIGHT, self.clear_m
            return loss_db
        # Given that a vehicle blocks, the draw is uniform above the chance.
        return loss_db + self._vehicle_db(link, log_d, (link.sight_draw - chance) / (1.0 - chance))

    def least_db(self, ground_m: float) -> float:
        return self.base_db + self.slope_db * log10(max(ground_m, _NEAREST_M))

    def _sight_chance(self, link: Geometry) -> float:
        """Return the chance that no vehicle blocks, from table 6.2-1."""
        ground_m = link.ground_m
        if min(link.station_height_m, link.device_height_m) > self.blocker_m:
            return 1.0
        if not self.on_highway:
            return min(1.05 * math.exp(-0.0114 * ground_m), 1.0)
        if ground_m <= 475.0:
            return min(2.1013e-6 * ground_m * ground_m - 0.002 * ground_m + 1.0193, 1.0)
        return max(0.54 - 0.001 * (ground_m - 475.0), 0.0)

    def _vehicle_db(self, link: Geometry, log_d: float, share: float) -> float:
        """Return the loss that a vehicle adds: normal in decibels, and at least 0."""
        is_above_both = self.blocker_m > max(link.station_height_m, link.device_height_m)
        mean_db = (9.0 if is_above_both else 5.0) + max(15.0 * log_d - 41.0, 0.0)
        z = normal_quantile(min(max(share, _LEAST_SHARE), 1.0 - _LEAST_SHARE))
        return max(mean_db + (4.5 if is_above_both else 4.0) * z, 0.0)
