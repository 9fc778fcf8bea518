"""Schema: buildings."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import PlainValidator, TypeAdapter

from edgelark.simcore.errors import Fault, InputError
from edgelark.simcore.inputs import units
from edgelark.simcore.inputs.geojson import Footprints, read_footprints
from edgelark.simcore.inputs.table import Floats
from edgelark.simcore.scenario import rules
from edgelark.simcore.scenario.spec import EXISTING_FILE, Keys, Pair, Spec, fault, unreadable
from edgelark.simcore.scenario.values import Rule

_HEIGHT = Rule(units.LENGTH, high=rules.FAR_M, positive=True, varies=False)


class Outline(NamedTuple):
    """A building on the map."""

    rings_m: list[Floats]  # rows of x and y: the outer wall, then any courtyards
    height_m: float


class Corners(Pair):
    """A rule for a list of [x, y]."""

    def parse(self, raw: Any) -> Any:
        points = raw.tolist() if isinstance(raw, np.ndarray) else raw
        is_list = isinstance(points, list | tuple) and len(points) >= 2
        if not (is_list and all(isinstance(point, list | tuple) for point in points)):
            raise ValueError("must list two or more [x, y], as in [[0 m, 0 m], [20 m, 10 m]].")
        return tuple(map(super().parse, points))


class _Buildings(Spec):
    feature = "buildings"

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        return (
            "Buildings with flat roofs decide the line of sight, and stop steered nodes. Other "
            "nodes move through them. There is no reflection, diffraction or loss through walls."
        )


class Building(_Buildings):
    corners: Annotated[
        tuple[tuple[float, float], ...],
        Corners(units.LENGTH, -rules.FAR_M, rules.FAR_M, varies=False),
    ]
    """Two opposite corners of a box, or those of a polygon in order, each as `[x, y]`."""
    height: Annotated[float, _HEIGHT]
    """The height of the roof."""

    def outline(self) -> Outline:
        corners_m = self.corners
        if len(corners_m) == 2:
            (west_m, south_m), (east_m, north_m) = corners_m
            corners_m = (west_m, south_m), (east_m, south_m), (east_m, north_m), (west_m, north_m)
        return Outline([np.array(corners_m)], self.height)

    def faults(self) -> Iterator[Fault]:
        (ring_m,) = self.outline().rings_m
        x_m, y_m = (ring_m - ring_m[0]).T
        if abs(x_m[:-1] @ y_m[1:] - x_m[1:] @ y_m[:-1]) <= 1e-12 * np.ptp(x_m) * np.ptp(y_m):
            remedy = "Give two opposite corners of a box, or a polygon's in order around it."
            yield fault("corners", f"encloses no area. {remedy}")


class BuildingsFile(_Buildings):
    file: Annotated[Path, EXISTING_FILE]
    """A GeoJSON file of buildings."""
    height: Annotated[float | None, _HEIGHT] = None
    """The height of the buildings for which the file gives none."""

    def footprints(self) -> Footprints:
        return read_footprints(self.file)

    def faults(self) -> Iterator[Fault]:
        try:
            heights_m = self.footprints().heights_m
        except InputError as error:
            yield unreadable("file", error)
            return
        if self.height is None and None in heights_m:
            yield fault(
                "height",
                f"is missing, and {heights_m.count(None):,} of the {len(heights_m):,} buildings in "
                f"{self.file.name} have no readable height or building:levels. Give one for "
                'those, such as "10 m".',
            )

    def outlines(self, corners_m: Floats) -> list[Outline]:
        """Return the buildings, given where the file's corners are on the map."""
        found = self.footprints()
        ends = np.cumsum([size for sizes in found.ring_sizes for size in sizes])
        rings_m = iter(np.split(corners_m, ends))
        return [
            Outline([next(rings_m) for _ in sizes], height_m or self.height or 0.0)
            for sizes, height_m in zip(found.ring_sizes, found.heights_m, strict=True)
        ]

    def note(self) -> str:
        found = self.footprints()
        text = f"{self.file.name} has {len(found.heights_m):,} buildings"
        if unknown := found.heights_m.count(None):
            text += f", of which {unknown:,} take the height of {self.height:g} m"
        if found.skipped:
            text += f". {found.skipped:,} other features are left out"
        return f"{text}."


def _parse(raw: Any) -> list[Building] | BuildingsFile:
    if isinstance(raw, list | tuple):
        return TypeAdapter(list[Building]).validate_python(raw)
    if isinstance(raw, BuildingsFile) or (isinstance(raw, Mapping) and "corners" not in raw):
        return BuildingsFile.model_validate(raw)
    raise ValueError("must be a list of {corners, height}, or {file: town.geojson}.")


BUILDINGS = PlainValidator(_parse)
