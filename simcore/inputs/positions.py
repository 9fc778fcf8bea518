"""Positions files, and the projection of latitudes and longitudes to metres."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edgelark.simcore.errors import InputError
from edgelark.simcore.inputs.files import cached
from edgelark.simcore.inputs.table import Floats, Table, read_table
from edgelark.simcore.inputs.topology import EARTH_RADIUS_M, read_topology

MAX_ROWS = 1_000_000

_FARTHEST_M = 1e10
_DEGREES = ("", " deg", " degrees")
_LATITUDE = [name + unit for name in ("latitude", "lat") for unit in _DEGREES]
_LONGITUDE = [name + unit for name in ("longitude", "lon", "lng", "long") for unit in _DEGREES]
_X, _Y = ["x", "x m"], ["y", "y m"]
COLUMNS = [*_LATITUDE, *_LONGITUDE, *_X, *_Y]


class Positions(NamedTuple):
    points: Floats  # a row of (latitude, longitude) in degrees, or of (x, y) in metres
    geographic: bool


@cached(entries=32)
def read_positions(path: Path) -> Positions:
    if Path(path).suffix.lower() not in (".graphml", ".gml"):
        table = read_table(path, COLUMNS)
        table.require_at_most(MAX_ROWS)
        return positions_of(table)
    places = read_topology(path).places
    if not places:
        raise InputError(f"{path}:1: no node has a position. Give them Latitude and Longitude.")
    return Positions(np.array(list(places.values())), True)


def positions_of(table: Table) -> Positions:
    geographic = table.has(_LATITUDE) and table.has(_LONGITUDE)
    if geographic:
        axes = [_degrees(table, _LATITUDE, 90), _degrees(table, _LONGITUDE, 360)]
    elif table.has(_X) and table.has(_Y):
        axes = [_metres(table, names) for names in (_X, _Y)]
    else:
        table.refuse(
            table.header_line,
            "the header has no pair of position columns. "
            "Name them latitude and longitude (or lat, and lon or lng), or x and y in metres.",
        )
    points = np.column_stack(axes)
    points.flags.writeable = False
    return Positions(points, geographic)


def _metres(table: Table, names: Sequence[str]) -> Floats:
    column = table.column(*names)
    metres = column.numbers()
    column.require(abs(metres) <= _FARTHEST_M, "out of range. Give metres.")
    return metres


def _degrees(table: Table, names: Sequence[str], limit: int) -> Floats:
    column = table.column(*names)
    degrees = column.numbers(mark_is_decimal=True)
    column.require(
        abs(degrees) <= limit,
        f"outside ±{limit}°. Give decimal degrees, and check that the columns are not swapped.",
    )
    return degrees


def project(files: Sequence[Positions]) -> list[Floats]:
    """Return each file's (x, y) in metres, with x to the east and y to the north.

    Geographic files share one equirectangular projection, x = R cos(φ₀) Δλ and y = R Δφ, where φ₀
    is their middle latitude and the south-west corner of them all is (0, 0). It suits a city or a
    region: away from φ₀, east-west distances are off by the share tan(φ₀) (φ − φ₀).
    """
    geographic = [file.points for file in files if file.geographic]
    if not geographic:
        return [file.points for file in files]
    latitudes, longitudes = np.concatenate(geographic).T
    south, west = latitudes.min(), _western_edge(longitudes)
    narrowing = np.cos(np.radians((south + latitudes.max()) / 2))

    def metres(points: Floats) -> Floats:
        east, north = (points[:, 1] % 360 - west) % 360, points[:, 0] - south
        projected: Floats = EARTH_RADIUS_M * np.radians(np.column_stack([narrowing * east, north]))
        projected.flags.writeable = False
        return projected

    return [metres(file.points) if file.geographic else file.points for file in files]


def _western_edge(longitudes: Floats) -> float:
    """Return the longitude east of the widest gap, so that a map may straddle 180°."""
    around = np.sort(longitudes % 360)
    return float(around[np.diff(around, prepend=around[-1] - 360).argmax()])
