"""Laws for a link's mean loss."""

import math
from typing import Final, final

from mypy_extensions import i64, u64

from edgelark.simcore.kernel.core.buildings import Buildings
from edgelark.simcore.state import State

DB_PER_NEPER: Final = 4.342944819032518  # 10 log₁₀ x = this times ln x, which compiles to a C call
LIGHT_M_S: Final = 299_792_458.0
_MOST_NEPERS: Final = 700.0  # or the exponential would overflow
TINY: Final = 1e-300  # stands in for 0 in a logarithm or a divisor
UNTOLD: Final = -1  # by a law that knows no line of sight
BLOCKED: Final = 0
IN_SIGHT: Final = 1


def decibels(ratio: float) -> float:
    return DB_PER_NEPER * math.log(ratio)


def log10(x: float) -> float:
    return 0.1 * decibels(x)


def from_decibels(level_db: float) -> float:
    return math.exp(min(level_db / DB_PER_NEPER, _MOST_NEPERS))


def free_space_db(carrier_hz: float) -> float:
    """Return 20 log₁₀(4π f / c), the loss over 1 m between isotropic antennas (Friis, 1946)."""
    return 2.0 * decibels(4.0 * math.pi * carrier_hz / LIGHT_M_S)


@final
class Geometry(State):
    """The geometry of one device and one station, as a law is asked about it."""

    def __init__(self) -> None:
        self.key: u64 = 0  # of its draws
        self.ground_m = 0.0
        self.distance_m = 0.0  # in three dimensions
        self.station_height_m = 0.0
        self.device_height_m = 0.0
        self.travelled_m = 0.0  # by both ends since time 0
        self.sight_draw = 0.5  # uniform, for a law with a `sight_m`
        self.among_buildings: i64 = UNTOLD  # its sight, where a scenario has buildings
        # A law may set these for the link, in `mean_db`:
        self.sight: i64 = UNTOLD
        self.shadowing_db = 0.0
        self.shadowing_m = 1.0  # how far apart its independent draws lie
        self.swing_squared = 0.0  # z₀² + z₁² of the two draws that it lies between


class PathLoss(State):
    """The base of all laws. Without a law, stations are ranked by distance, as this one does."""

    def __init__(self, shadowing_db: float, shadowing_m: float) -> None:
        self.shadowing_db = shadowing_db  # the most of any link
        self.shadowing_m = shadowing_m
        self.sight_m = 0.0  # if above 0, a link draws for its line of sight this far apart
        self.reach_m = math.inf  # the greatest distance at which it holds
        # The delay spreads in sight and out of it. Unlimited ones leave subcarriers independent.
        self.clear_delay_s = self.blocked_delay_s = math.inf
        self.top_station_m = self.top_device_m = 0.0  # no node is higher, as the bounds may assume
        self.buildings: Buildings | None = None  # if they decide its line of sight

    def set_buildings(self, buildings: Buildings) -> None:
        """Let them decide the line of sight, if the law has one."""

    def mean_db(self, link: Geometry) -> float:
        """Return the loss without shadowing."""
        return link.distance_m

    def least_db(self, ground_m: float) -> float:
        """Return a bound below `mean_db` at this distance or more, which cuts a search short."""
        return ground_m

    def least_blocked_db(self, ground_m: float) -> float:
        """Return such a bound for the links whose `sight_draw` is above `most_sight`."""
        return self.least_db(ground_m)

    def most_sight(self, ground_m: float) -> float:
        """Return a bound above the chance of a line of sight at this distance or more."""
        return 1.0

    def steepest_db_per_m(self, distance_m: float) -> float:
        """Return a bound above the change of `mean_db` with distance, from this distance on."""
        return math.inf

    def is_beyond(self, link: Geometry) -> bool:
        """Say whether `mean_db` has just extrapolated."""
        return False


class SightedLoss(PathLoss):
    """A law whose links are in sight or out of it, each with its own shadowing."""

    def __init__(self, sight_m: float) -> None:
        super().__init__(0.0, 1.0)
        self.sight_m = sight_m
        self.fixed_chance = -1.0  # 1 or 0, if links are always or never in sight
        self.clear_spread_db = self.far_spread_db = self.blocked_spread_db = 0.0
        self.clear_m = self.blocked_m = 1.0

    def shadow(self, clear_db: float, far_db: float, blocked_db: float) -> None:
        """Set the deviations in sight, there beyond any break point, and out of sight."""
        self.clear_spread_db, self.far_spread_db = clear_db, far_db
        self.blocked_spread_db = blocked_db
        self.shadowing_db = max(clear_db, far_db, blocked_db)

    def set_buildings(self, buildings: Buildings) -> None:
        self.buildings = buildings

    def fix_sight(self, in_sight: bool) -> None:
        self.fixed_chance, self.sight_m = 1.0 if in_sight else 0.0, 0.0


@final
class LogDistance(PathLoss):
    """L₀ + 10 n log₁₀(max(d, d_min) / d₀) (Goldsmith, 2005, §2.6).

    Antenna patterns are left to L₀.
    """

    def __init__(
        self,
        reference_db: float,
        reference_m: float,
        exponent: float,
        least_m: float,
        shadowing_db: float,
        shadowing_m: float,
    ) -> None:
        super().__init__(shadowing_db, shadowing_m)
        self.reference_db = reference_db
        self.reference_m = reference_m
        self.exponent = exponent
        self.least_m = least_m

    def mean_db(self, link: Geometry) -> float:
        return self.least_db(link.distance_m)

    def least_db(self, ground_m: float) -> float:
        ratio = max(ground_m, self.least_m) / self.reference_m
        return self.reference_db + self.exponent * decibels(ratio)

    def steepest_db_per_m(self, distance_m: float) -> float:
        return abs(self.exponent) * DB_PER_NEPER / max(max(distance_m, self.least_m), TINY)
