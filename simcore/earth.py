"""The Earth's measures, from WGS 84."""

from datetime import UTC, datetime
from typing import Final

EARTH_RADIUS_M: Final = 6_371_008.8  # the mean radius
EQUATOR_RADIUS_M: Final = 6_378_137.0
POLE_RADIUS_M: Final = 6_356_752.314245
EARTH_GRAVITY_M3_S2: Final = 3.986004418e14
EARTH_TURN_RAD_S: Final = 7.292115e-5
J2000: Final = datetime(2000, 1, 1, 12, tzinfo=UTC)  # whence astronomers count days
