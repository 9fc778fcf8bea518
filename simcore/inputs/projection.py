"""Latitudes and longitudes as metres on one map."""

import functools
from typing import NamedTuple

import numpy as np

from edgelark.simcore.earth import EARTH_RADIUS_M
from edgelark.simcore.inputs.positions import Positions
from edgelark.simcore.inputs.table import Floats

Degrees = tuple[float, float]  # latitude and longitude


class Centre(NamedTuple):
    """The point that a map is projected around."""

    latitude_deg: float
    longitude_deg: float
    x_m: float
    y_m: float


@functools.lru_cache(4)
def centre_of(files: tuple[Positions, ...], origin: Degrees | None) -> Centre:
    """Return the median point of the geographic files, or without any, the origin."""
    geographic = [file.points for file in files if file.geographic]
    if not geographic:
        return Centre(*origin or (0.0, 0.0), 0.0, 0.0)
    degrees = np.concatenate(geographic)
    middle = _median(degrees)
    corner_m = _around(middle, np.array([origin]) if origin else degrees).min(axis=0)
    return Centre(*middle, *(-corner_m).tolist())


@functools.lru_cache(4)
def project(files: tuple[Positions, ...], origin: Degrees | None = None) -> list[Floats]:
    """Return each file's (x, y) in metres, with x to the east and y to the north.

    Geographic files share an azimuthal equidistant projection around their median point, which a
    stray point hardly moves. (0, 0) is `origin`, or else the south-west corner of them all. At an
    angle c from the centre, distances are too long by at most c / sin(c) − 1: 0.1% at 500 km.
    """
    geographic = [file.points for file in files if file.geographic]
    if not geographic:
        return [file.points for file in files]
    centre = centre_of(files, origin)
    points_m = _around(centre[:2], np.concatenate(geographic)) + centre[2:]
    points_m.flags.writeable = False
    parts = iter(np.split(points_m, np.cumsum([len(points) for points in geographic])))
    return [next(parts) if file.geographic else file.points for file in files]


def _median(degrees: Floats) -> Degrees:
    latitude, longitude = np.radians(degrees).T
    # Longitudes count from their mean direction, so that a map may straddle 180°.
    turned = longitude - np.arctan2(np.sin(longitude).sum(), np.cos(longitude).sum())
    turned = (turned + np.pi) % (2 * np.pi) - np.pi
    rows = np.argsort([latitude, turned])[:, (len(degrees) - 1) // 2]
    return float(degrees[rows[0], 0]), float(degrees[rows[1], 1])


def _around(middle: Degrees, degrees: Floats) -> Floats:
    (latitude, longitude), (centre, meridian) = np.radians(degrees).T, np.radians(middle)
    turned = longitude - meridian
    across, along = np.cos(latitude) * [np.sin(turned), np.cos(turned)]
    north = np.cos(centre) * np.sin(latitude) - np.sin(centre) * along
    up = np.sin(centre) * np.sin(latitude) + np.cos(centre) * along
    distance_m = EARTH_RADIUS_M * np.arctan2(np.hypot(across, north), up)
    bearing = np.arctan2(across, north)
    return np.column_stack([distance_m * np.sin(bearing), distance_m * np.cos(bearing)])
