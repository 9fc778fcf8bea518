"""Positions files, in metres or in degrees."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgelark.simcore.errors import InputError
from edgelark.simcore.inputs.files import cached, quoted
from edgelark.simcore.inputs.header_units import require_unit
from edgelark.simcore.inputs.layout import Layout
from edgelark.simcore.inputs.table import Column, Floats, Table, folded, tidied
from edgelark.simcore.inputs.topology import read_topology
from edgelark.simcore.inputs.units import LENGTH

MAX_ROWS = 1_000_000
METRES, DEGREES = ("x", "y"), ("latitude", "longitude")

_FARTHEST_M = 1e10


@dataclass(frozen=True, eq=False)
class Positions:
    points: Floats  # a row of (latitude, longitude) in degrees, or of (x, y) in metres
    geographic: bool


def is_graph(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith((".graphml", ".gml"))


@cached(entries=32)
def read_positions(path: Path, layout: Layout = Layout()) -> Positions:  # noqa: B008
    if not is_graph(path):
        table = open_table(path, layout, MAX_ROWS)
        roles = position_roles(table, layout)
        axes = layout.read(table, *roles, *filter(layout.given, ["name"]))[:2]
        return positions_of(axes, roles, layout)
    topology, remedy = (
        read_topology(path),
        "Give them Latitude and Longitude, or x and y in metres.",
    )
    if not topology.places:
        raise InputError(f"{path}:1: no node has a position. {remedy}")
    points = np.array(list(topology.places.values()))
    if not topology.geographic and _look_like_degrees(points):
        raise InputError(f"{path}:1: the nodes' x and y look like degrees. {remedy}")
    return Positions(points, topology.geographic)


@cached(entries=8)
def read_names(path: Path, layout: Layout, also: tuple[str, ...]) -> list[list[str]]:
    """Return each column that may name the positions. `also` has further headers for one."""
    if is_graph(path):
        return [list(map(tidied, read_topology(path).places))]
    table = open_table(path, layout)
    roles = position_roles(table, layout)
    if layout.given("name"):
        return [list(map(tidied, layout.read(table, *roles, "name")[2].cells))]
    usual = {folded(name) for name in (*layout.names("name", "node"), *also)}
    places = [
        place
        for place, name in enumerate(table.header)
        if not name.isdecimal() and (folded(name) in usual or name.lower()[-3:] in ("_id", " id"))
    ]
    used = set(layout.read(table, *roles)[0].lines)
    return [
        [tidied(cell) for cell, line in zip(each.cells, each.lines, strict=True) if line in used]
        for each in (table.columns(places) if places else ())
    ]


def open_table(path: Path, layout: Layout, most_rows: int | None = None) -> Table:
    given = [role for role in (*DEGREES, *METRES) if layout.given(role)]
    return layout.open(path, layout.names(*(given or (*DEGREES, *METRES))), most_rows)


def position_roles(table: Table, layout: Layout) -> tuple[str, str]:
    for roles in (DEGREES, METRES):
        if any(map(layout.given, roles)):
            return roles
    for roles in (DEGREES, METRES):
        if all(table.has(layout.names(role)) for role in roles):
            return roles
    table.refuse(
        table.header_line,
        "the header has no pair of position columns: latitude and longitude, or x and y in metres. "
        'Say which they are, as in "columns: {latitude: HEADER, longitude: HEADER}", or by their '
        "numbers from 1 if there is no header.",
    )


def positions_of(axes: Sequence[Column], roles: tuple[str, str], layout: Layout) -> Positions:
    first, second = axes
    if roles == DEGREES:
        points = np.column_stack([_degrees(first, 90), _degrees(second, 360)])
    else:
        points = np.column_stack([_metres(first), _metres(second)])
        stated = any(map(layout.given, METRES)) or folded(first.name) == "xm"
        if not stated and _look_like_degrees(points):
            x, y = (quoted(axis.name)[1:-1] for axis in axes)
            first.table.refuse(
                first.lines[0],
                f"{x} and {y} look like degrees, not metres. If they are, write "
                f'"columns: {{longitude: {x}, latitude: {y}}}"; if not, '
                f'"columns: {{x: {x}, y: {y}}}".',
            )
    points.flags.writeable = False
    return Positions(points, roles == DEGREES)


def _look_like_degrees(points: Floats) -> bool:
    """Degrees huddle far from (0, 0), and differ in digits that no one measures in metres."""
    low, middle, high = np.quantile(points, [0.25, 0.5, 0.75], axis=0, method="nearest")
    reach, spread = abs(middle), float((high - low).max())
    if not (1 < reach.max() <= 360 and reach.min() <= 90):
        return False
    finer_than_mm = (abs(points - points.round(3)) > 1e-9).mean() >= 0.5
    within_a_metre = 0 < np.ptp(points, axis=0).max() < 1 and reach.max() > 5
    return bool(within_a_metre or (finer_than_mm and spread < min(reach.max() / 5, 12)))


def _metres(column: Column) -> Floats:
    require_unit(column, "m", LENGTH, "Convert them to metres, and rename the column.")
    metres = column.numbers()
    column.require(abs(metres) <= _FARTHEST_M, "out of range. Give metres.")
    return metres


def _degrees(column: Column, limit: int) -> Floats:
    degrees = column.numbers(mark_is_decimal=True)
    column.require(
        abs(degrees) <= limit,
        f"outside ±{limit}°. Give decimal degrees, and check that the columns are not swapped.",
    )
    return degrees
