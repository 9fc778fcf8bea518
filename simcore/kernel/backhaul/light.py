"""The least time in which anything passes between a satellite and another wired node."""

import math

from mypy_extensions import i64

from edgelark.simcore.earth import EARTH_RADIUS_M
from edgelark.simcore.kernel.core.positions import LOWEST_ORBIT_M
from edgelark.simcore.kernel.core.reach import LIGHT_M_S, Reach
from edgelark.simcore.kernel.events.clock import to_ns


def light_ns(reach: Reach, row: i64, other: i64) -> i64:
    """Return light's time on the shortest way that clears the ground; 0 with no end in orbit."""
    at = reach.positions
    low_m, high_m = min(at.z_m[row], at.z_m[other]), max(at.z_m[row], at.z_m[other])
    chord_m = at.distance_m(row, other)
    if math.isnan(chord_m) or high_m < LOWEST_ORBIT_M or not reach.may_delay():
        return 0
    inner_m, outer_m = EARTH_RADIUS_M + max(low_m, 0.0), EARTH_RADIUS_M + high_m
    cosine = (inner_m * inner_m + outer_m * outer_m - chord_m * chord_m) / (2.0 * inner_m * outer_m)
    inner_rad, outer_rad = math.acos(EARTH_RADIUS_M / inner_m), math.acos(EARTH_RADIUS_M / outer_m)
    hidden_rad = math.acos(max(-1.0, min(cosine, 1.0))) - inner_rad - outer_rad
    if hidden_rad <= 0.0:
        return to_ns(chord_m / LIGHT_M_S)
    # From each end to its horizon, and along the ground between those
    around_m = EARTH_RADIUS_M * (math.tan(inner_rad) + hidden_rad + math.tan(outer_rad))
    return to_ns(around_m / LIGHT_M_S)
