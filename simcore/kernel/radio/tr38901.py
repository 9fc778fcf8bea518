"""The path losses of 3GPP TR 38.901, table 7.4.1-1, and the chances of sight of table 7.4.2-1.

f is the carrier in GHz, d the distance in the plane, D that in space, and h_B and h_U are the
heights of station and device. Logarithms have base 10. Out of sight, the loss is the greater of
the loss in sight L and a term N. Loss through walls and car bodies, antenna patterns, and
correlation between links are left out. Each law also has the median delay spreads of table 7.5-6.
"""

import math
from typing import Final, final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.buildings import Buildings
from edgelark.simcore.kernel.radio.path_loss import BLOCKED, IN_SIGHT, Geometry, SightedLoss, log10
from edgelark.simcore.randomness import uniform

_LIGHT_M_PER_NS: Final = 0.3  # as the report rounds it
_NEAREST_OUTDOORS_M: Final = 10.0
_NEAREST_INDOORS_M: Final = 1.0
_HALL_M: Final = 4.0  # a factory's volume over its surface, as for 120 × 60 × 10 m


class Tr38901(SightedLoss):
    """A link is in sight if its draw is below the chance of sight at its present distance."""

    def __init__(self, carrier_hz: float, indoors: bool, reach_m: float, sight_m: float) -> None:
        super().__init__(sight_m)
        self.carrier_ghz = carrier_hz / 1e9
        self.log_f = log10(self.carrier_ghz)
        self.indoors = indoors
        self.reach_m = self.blocked_reach_m = reach_m

    def delay(self, clear_log_s: float, blocked_log_s: float) -> None:
        """Set the delay spreads in sight and out of it, given as logarithms of seconds."""
        self.clear_delay_s = math.pow(10.0, clear_log_s)
        self.blocked_delay_s = math.pow(10.0, blocked_log_s)

    def set_buildings(self, buildings: Buildings) -> None:
        """Nothing is drawn then, so the bounds take any link to be in sight."""
        self.buildings, self.sight_m = buildings, 0.0

    def mean_db(self, link: Geometry) -> float:
        station_m, device_m = link.station_height_m, link.device_height_m
        chance = self.fixed_chance
        if self.buildings is not None:
            chance = 1.0 if link.among_buildings == IN_SIGHT else 0.0
        elif chance < 0.0:
            chance = self.sight_chance(link.ground_m, station_m, device_m)
        if self.indoors:
            link.distance_m = max(link.distance_m, _NEAREST_INDOORS_M)
        elif link.ground_m < _NEAREST_OUTDOORS_M:
            up_m = station_m - device_m
            link.ground_m = _NEAREST_OUTDOORS_M
            link.distance_m = math.sqrt(link.ground_m * link.ground_m + up_m * up_m)
        link.shadowing_db, link.shadowing_m = self.clear_spread_db, self.clear_m
        log_d = log10(link.distance_m)
        loss_db = self.clear_db(link, log_d)
        if link.sight_draw < chance:
            link.sight = IN_SIGHT
            return loss_db
        link.sight = BLOCKED
        link.shadowing_db, link.shadowing_m = self.blocked_spread_db, self.blocked_m
        return max(loss_db, self.blocked_db(log_d, station_m, device_m))

    def least_db(self, ground_m: float) -> float:
        if self.fixed_chance == 0.0:
            return self.least_blocked_db(ground_m)
        return self.least_clear_db(self._least_log(ground_m))

    def least_blocked_db(self, ground_m: float) -> float:
        """Every N falls as either end rises."""
        log_d = self._least_log(ground_m)
        blocked_db = self.blocked_db(log_d, self.top_station_m, self.top_device_m)
        return max(self.least_clear_db(log_d), blocked_db)

    def most_sight(self, ground_m: float) -> float:
        """Every chance grows as either end rises. That of the open office steps up 0.5% at 49 m."""
        return 1.01 * self.sight_chance(ground_m, self.top_station_m, self.top_device_m)

    def is_beyond(self, link: Geometry) -> bool:
        reach_m = self.blocked_reach_m if link.sight == BLOCKED else self.reach_m
        return (link.distance_m if self.indoors else link.ground_m) > reach_m

    def _least_log(self, ground_m: float) -> float:
        return log10(max(ground_m, _NEAREST_INDOORS_M if self.indoors else _NEAREST_OUTDOORS_M))

    def clear_db(self, link: Geometry, log_d: float) -> float:
        """Return L, given log D. Indoors, it depends on nothing else."""
        return self.least_clear_db(log_d)

    def least_clear_db(self, log_d: float) -> float:
        """Return a bound below L at any heights, which grows with the distance."""
        raise NotImplementedError

    def blocked_db(self, log_d: float, station_m: float, device_m: float) -> float:
        """Return N."""
        raise NotImplementedError

    def sight_chance(self, ground_m: float, station_m: float, device_m: float) -> float:
        raise NotImplementedError


class _Urban(Tr38901):
    """L = a + n log D + 20 log f up to the break point b = 4 (h_B − h_E)(h_U − h_E) f / c, and
    40 dB a decade from there. The chance of sight is 18/d + (1 − 18/d) exp(−d / `block_m`).
    """

    def __init__(self, carrier_hz: float, base_db: float, slope_db: float, block_m: float) -> None:
        super().__init__(carrier_hz, False, 5000.0, 50.0)
        self.base_db = base_db + 20.0 * self.log_f
        self.slope_db = slope_db
        self.block_m = block_m

    def clear_db(self, link: Geometry, log_d: float) -> float:
        station_m, device_m = link.station_height_m, link.device_height_m
        break_m = self._break_m(station_m, device_m, self.surroundings_m(link))
        if link.ground_m <= break_m:
            return self.base_db + self.slope_db * log_d
        return self._sloped_db(log_d, break_m, station_m - device_m)

    def least_clear_db(self, log_d: float) -> float:
        break_m = self._break_m(self.top_station_m, self.top_device_m, 1.0)
        return self._sloped_db(log_d, break_m, max(self.top_station_m, self.top_device_m))

    def _break_m(self, station_m: float, device_m: float, around_m: float) -> float:
        heights_m2 = (station_m - around_m) * (device_m - around_m)
        return 4.0 * heights_m2 * self.carrier_ghz / _LIGHT_M_PER_NS

    def _sloped_db(self, log_d: float, break_m: float, up_m: float) -> float:
        decades = max(log_d - 0.5 * log10(break_m * break_m + up_m * up_m), 0.0)
        return self.base_db + self.slope_db * log_d + (40.0 - self.slope_db) * decades

    def surroundings_m(self, link: Geometry) -> float:
        """Return h_E."""
        return 1.0

    def street_chance(self, ground_m: float) -> float:
        if ground_m <= 18.0:
            return 1.0
        return 18.0 / ground_m + (1.0 - 18.0 / ground_m) * math.exp(-ground_m / self.block_m)


def _lift(ground_m: float, device_m: float) -> float:
    """Return C of UMa: ((h_U − 13)/10)^1.5 · 1.25 (d/100)³ exp(−d/150) for a high, far device."""
    if device_m <= 13.0 or ground_m <= 18.0:
        return 0.0
    height = math.pow((device_m - 13.0) / 10.0, 1.5)
    return height * 1.25 * math.pow(ground_m / 100.0, 3.0) * math.exp(-ground_m / 150.0)


@final
class UrbanMacro(_Urban):
    """a = 28, n = 22, and N = 13.54 + 39.08 log D + 20 log f − 0.6 (h_U − 1.5).

    The chance of sight grows by the factor 1 + C. With the chance C / (1 + C), h_E is not 1 m but
    one of 12, 15, …, h_U − 1.5. Those draws are made once for a link.
    """

    def __init__(self, carrier_hz: float) -> None:
        super().__init__(carrier_hz, 28.0, 22.0, 63.0)
        self.shadow(4.0, 4.0, 6.0)
        self.clear_m, self.blocked_m = 37.0, 50.0
        self.delay(-6.955 - 0.0963 * self.log_f, -6.28 - 0.204 * self.log_f)

    def surroundings_m(self, link: Geometry) -> float:
        room_m = min(link.device_height_m, link.station_height_m) - 13.5
        if room_m < 0.0:
            return 1.0
        key = link.key ^ 0x68456E76
        if uniform(key, 0) * (1.0 + _lift(link.ground_m, link.device_height_m)) < 1.0:
            return 1.0
        return 12.0 + 3.0 * float(i64(uniform(key, 1) * float(i64(room_m / 3.0) + 1)))

    def blocked_db(self, log_d: float, station_m: float, device_m: float) -> float:
        return 13.54 + 39.08 * log_d + 20.0 * self.log_f - 0.6 * (device_m - 1.5)

    def sight_chance(self, ground_m: float, station_m: float, device_m: float) -> float:
        return min(self.street_chance(ground_m) * (1.0 + _lift(ground_m, device_m)), 1.0)


@final
class UrbanMicro(_Urban):
    """a = 32.4, n = 21, and N = 22.4 + 35.3 log D + 21.3 log f − 0.3 (h_U − 1.5)."""

    def __init__(self, carrier_hz: float) -> None:
        super().__init__(carrier_hz, 32.4, 21.0, 36.0)
        self.shadow(4.0, 4.0, 7.82)
        self.clear_m, self.blocked_m = 10.0, 13.0
        by_carrier = 0.24 * log10(1.0 + self.carrier_ghz)
        self.delay(-7.14 - by_carrier, -6.83 - by_carrier)

    def blocked_db(self, log_d: float, station_m: float, device_m: float) -> float:
        return 22.4 + 35.3 * log_d + 21.3 * self.log_f - 0.3 * (device_m - 1.5)

    def sight_chance(self, ground_m: float, station_m: float, device_m: float) -> float:
        return self.street_chance(ground_m)


@final
class RuralMacro(Tr38901):
    """L = 20 log(40π D f / 3) + 0.03 h^1.72 log D − 0.044 h^1.72 + 0.002 D log h up to the break
    point 2π h_B h_U f / c, and 40 dB a decade from there.

    Buildings have the report's default height h = 5 m, and streets its width of 20 m.
    """

    def __init__(self, carrier_hz: float) -> None:
        super().__init__(carrier_hz, False, 10_000.0, 60.0)
        self.blocked_reach_m = 5000.0
        self.shadow(4.0, 6.0, 8.0)
        self.clear_m, self.blocked_m = 37.0, 120.0
        self.delay(-7.49, -7.43)
        buildings = math.pow(5.0, 1.72)
        self.base_db = 20.0 * (log10(40.0 * math.pi / 3.0) + self.log_f) - 0.044 * buildings
        self.slope_db = 20.0 + 0.03 * buildings
        self.db_per_m = 0.002 * log10(5.0)
        self.blocked_base_db = 161.04 - 7.1 * log10(20.0) + 7.5 * log10(5.0) + 20.0 * self.log_f

    def clear_db(self, link: Geometry, log_d: float) -> float:
        break_m = self._break_m(link.station_height_m, link.device_height_m)
        if link.ground_m <= break_m:
            return self.base_db + self.slope_db * log_d + self.db_per_m * link.distance_m
        link.shadowing_db = self.far_spread_db
        return self._sloped_db(log_d, break_m) + self.db_per_m * break_m

    def least_clear_db(self, log_d: float) -> float:
        return self._sloped_db(log_d, self._break_m(self.top_station_m, self.top_device_m))

    def _break_m(self, station_m: float, device_m: float) -> float:
        return 2.0 * math.pi * station_m * device_m * self.carrier_ghz / _LIGHT_M_PER_NS

    def _sloped_db(self, log_d: float, break_m: float) -> float:
        decades = max(log_d - log10(break_m), 0.0)
        return self.base_db + self.slope_db * log_d + (40.0 - self.slope_db) * decades

    def blocked_db(self, log_d: float, station_m: float, device_m: float) -> float:
        log_station, log_device = log10(station_m), log10(11.75 * device_m)
        mast_db = (24.37 - 3.7 * 25.0 / (station_m * station_m)) * log_station
        distance_db = (43.42 - 3.1 * log_station) * (log_d - 3.0)
        return self.blocked_base_db - mast_db + distance_db - 3.2 * log_device * log_device + 4.97

    def sight_chance(self, ground_m: float, station_m: float, device_m: float) -> float:
        return math.exp(-max(ground_m - 10.0, 0.0) / 1000.0)


@final
class Office(Tr38901):
    """InH: L = 32.4 + 17.3 log D + 20 log f, and N = 17.3 + 38.3 log D + 24.9 log f."""

    def __init__(self, carrier_hz: float, is_open: bool) -> None:
        super().__init__(carrier_hz, True, 150.0, 10.0)
        self.is_open = is_open
        self.shadow(3.0, 3.0, 8.03)
        self.clear_m, self.blocked_m = 10.0, 6.0
        by_carrier = log10(1.0 + self.carrier_ghz)
        self.delay(-7.692 - 0.01 * by_carrier, -7.173 - 0.28 * by_carrier)

    def least_clear_db(self, log_d: float) -> float:
        return 32.4 + 17.3 * log_d + 20.0 * self.log_f

    def blocked_db(self, log_d: float, station_m: float, device_m: float) -> float:
        return 17.3 + 38.3 * log_d + 24.9 * self.log_f

    def sight_chance(self, ground_m: float, station_m: float, device_m: float) -> float:
        if self.is_open:
            if ground_m <= 49.0:
                return math.exp(-max(ground_m - 5.0, 0.0) / 70.8)
            return 0.54 * math.exp(-(ground_m - 49.0) / 211.7)
        if ground_m < 6.5:
            return math.exp(-max(ground_m - 1.2, 0.0) / 4.7)
        return 0.32 * math.exp(-(ground_m - 6.5) / 32.6)


@final
class Factory(Tr38901):
    """InF: L = 31.84 + 21.5 log D + 19 log f. Clutter is sparse or dense, and stations low or high.

    The chance of sight is exp(−d / k), with k = −size / ln(1 − density), and for a high station
    that times (h_B − h_U) / (clutter height − h_U).
    """

    def __init__(
        self,
        carrier_hz: float,
        dense: bool,
        high: bool,
        density: float,
        size_m: float,
        clutter_m: float,
    ) -> None:
        super().__init__(carrier_hz, True, 600.0, size_m / 2.0)
        self.dense = dense
        self.high = high
        self.blocks_per_m = -math.log(1.0 - density) / size_m
        self.clutter_m = clutter_m
        self.shadow(4.3, 4.3, (4.0 if dense else 5.9) if high else (7.2 if dense else 5.7))
        self.clear_m = self.blocked_m = 10.0
        self.delay(log10(26.0 * _HALL_M + 14.0) - 9.35, log10(30.0 * _HALL_M + 32.0) - 9.44)

    def least_clear_db(self, log_d: float) -> float:
        return 31.84 + 21.5 * log_d + 19.0 * self.log_f

    def blocked_db(self, log_d: float, station_m: float, device_m: float) -> float:
        if self.high:
            loss_db = 33.63 + 21.9 * log_d if self.dense else 32.4 + 23.0 * log_d
        else:
            loss_db = 33.0 + 25.5 * log_d
            if self.dense:
                loss_db = max(loss_db, 18.6 + 35.7 * log_d)
        return loss_db + 20.0 * self.log_f

    def sight_chance(self, ground_m: float, station_m: float, device_m: float) -> float:
        if self.high:
            ground_m *= (self.clutter_m - device_m) / (station_m - device_m)
        return math.exp(-ground_m * self.blocks_per_m)
