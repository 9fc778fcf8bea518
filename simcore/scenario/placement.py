"""Schema: where the members of a group stand."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import PlainValidator

from edgelark.simcore.arrays import Floats
from edgelark.simcore.errors import Fault, InputError
from edgelark.simcore.inputs import units
from edgelark.simcore.inputs.positions import Positions, is_graph, read_positions
from edgelark.simcore.laws import Uniform
from edgelark.simcore.randomness import key
from edgelark.simcore.scenario import rules
from edgelark.simcore.scenario.columns import POSITION_ROLES, DataFile
from edgelark.simcore.scenario.plugins import bare
from edgelark.simcore.scenario.spec import Pair, Spec, fault, models, unreadable
from edgelark.simcore.scenario.values import Distribution, Rule, Value, per_member

POINT = Pair(units.LENGTH, low=-rules.FAR_M, high=rules.FAR_M)
_RADIUS = Rule(units.LENGTH, high=rules.FAR_M, varies=False)
DEFAULT_AREA_M = (100.0, 100.0)


class Area(NamedTuple):
    origin_m: tuple[float, float]  # the south-west corner
    size_m: tuple[float, float]

    def at(self, shares: Floats) -> Floats:
        """Return the points at these shares of the width and the height."""
        points_m: Floats = shares * self.size_m + self.origin_m
        return points_m


def _points(point: tuple[Value, Value], seed: int, name: str, count: int) -> Floats:
    x, y = point
    return np.column_stack(
        [per_member(x, seed, f"{name}/x", count), per_member(y, seed, f"{name}/y", count)]
    ).astype(float)


def _shares(seed: int, name: str, count: int) -> Floats:
    """Return two uniform draws for each member."""
    return np.reshape(Uniform(0, 1, 0, 1, False).draws(key(seed, name), 2 * count), (-1, 2))


class UniformPositions(Spec):
    feature = "positions"
    model: str = "uniform"
    """The members stand at random in `area`."""

    def points_m(self, seed: int, name: str, count: int, area: Area) -> Floats:
        return area.at(_shares(seed, name, count))


class GridPositions(Spec):
    feature = "positions"
    model: str = "grid"
    """The members stand at the centres of cells of `area`, row by row, in ⌈√count⌉ columns."""

    def points_m(self, seed: int, name: str, count: int, area: Area) -> Floats:
        columns = max(math.ceil(math.sqrt(count)), 1)
        rows = max(math.ceil(count / columns), 1)
        row, column = np.divmod(np.arange(count), columns)
        return area.at(np.column_stack([(column + 0.5) / columns, (row + 0.5) / rows]))


class PointPositions(Spec):
    feature = "positions"
    model: str = "point"
    at: Annotated[tuple[Value, Value], POINT]

    def points_m(self, seed: int, name: str, count: int, area: Area) -> Floats:
        return _points(self.at, seed, name, count)

    def plain(self, resolved: bool = True) -> Any:
        return super().plain()["at"]


class DiscPositions(Spec):
    """Uniform over a disc or ring, by default around the middle of the area."""

    feature = "positions"
    model: str = "disc"
    """The members stand at random, evenly over a disc or a ring."""
    radius: Annotated[float, _RADIUS]
    """The radius of the disc."""
    min_radius: Annotated[float, _RADIUS] = 0.0
    """The radius of a hole in it, which makes it a ring."""
    center: Annotated[tuple[Value, Value] | None, POINT] = None
    """Its centre, as `[x, y]`. Default: the middle of `area`."""

    def faults(self) -> Iterator[Fault]:
        if self.min_radius > self.radius:
            yield fault("min_radius", "is above radius. Swap them.")

    def points_m(self, seed: int, name: str, count: int, area: Area) -> Floats:
        outward, turn = _shares(seed, name, count).T
        radius_m = np.sqrt(self.min_radius**2 + outward * (self.radius**2 - self.min_radius**2))
        # NumPy's own sine differs in its last bit between releases and processors.
        angles = (math.tau * turn).tolist()
        offset = np.reshape([(math.cos(angle), math.sin(angle)) for angle in angles], (-1, 2))
        center = self.center or tuple(area.at(np.array([0.5, 0.5])).tolist())
        points: Floats = _points(center, seed, name, count) + radius_m[:, None] * offset
        return points


class FilePositions(DataFile):
    feature = "positions"
    model: str = "file"
    """The members stand at the rows of a table, or the nodes of a graph. `file` alone chooses this
    model."""

    def positions(self) -> Positions:
        return read_positions(self.file, self.layout())

    def faults(self) -> Iterator[Fault]:
        if is_graph(self.file):
            yield from self.unused("columns skip_empty skip_lines", (), "a graph")
        else:
            yield from self.unused("", (*POSITION_ROLES, "name"), "positions")
        try:
            self.positions()
        except InputError as error:
            yield unreadable("file", error)


Position = UniformPositions | GridPositions | PointPositions | DiscPositions | FilePositions
BY_MODEL: Any = models(
    {
        "uniform": UniformPositions,
        "grid": GridPositions,
        "disc": DiscPositions,
        "file": FilePositions,
    },
    implied=lambda raw: "file" if "file" in map(bare, raw) else None,
)


def _listed(points: Any) -> list[Any]:
    if isinstance(points, str | Mapping) or not isinstance(points, Iterable):
        raise ValueError("needs a list of points, such as {sequence: [[0 m, 0 m], [5 m, 0 m]]}.")
    return list(points)


def _parse(raw: Any) -> Any:
    if isinstance(raw, Mapping) and list(map(bare, raw)) == ["sequence"]:
        points = [POINT.parse(point) for point in _listed(*raw.values())]
        if points and Distribution not in map(type, chain.from_iterable(points)):
            axes = zip(*points, strict=True)
            at = tuple(Distribution("sequence", axis, POINT) for axis in axes)
            return PointPositions.model_construct(at=at)
        raw = [{"sequence": [POINT.show(point[axis]) for point in points]} for axis in (0, 1)]
    if isinstance(raw, list | tuple):
        return PointPositions.model_construct(at=POINT.parse(raw))
    return BY_MODEL.func(raw)


POSITION = PlainValidator(_parse)
