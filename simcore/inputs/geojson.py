"""Buildings from a GeoJSON file (RFC 7946), with heights from OpenStreetMap's tags.

Each Polygon and MultiPolygon is read, with its courtyards. If any feature has `building` or
`building:part`, those without are left out, as are those with `location: underground`. A height is
the first of: `height` or `building:height`, in metres or feet; 3 m for each of `building:levels`
(or `levels`) and `roof:levels`; the scenario's. A building is solid from the ground up.
"""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from edgelark.simcore.errors import InputError
from edgelark.simcore.inputs.containers import read_unpacked
from edgelark.simcore.inputs.files import MB, cached, decoded, uncollected
from edgelark.simcore.inputs.positions import Positions
from edgelark.simcore.inputs.table import Floats

LEVEL_M = 3.0  # the height of a storey, where only their number is known
_LIMIT_BYTES = 200 * MB
_FOOT_M, _INCH_M = 0.3048, 0.0254
_NUMBER = r"(\d+(?:\.\d*)?)"
_METRES = re.compile(rf"{_NUMBER} *(?:m|met(?:er|re)s?)?")
_FEET = re.compile(rf"{_NUMBER} *(?:'|ft|feet)(?: *{_NUMBER} *\")?")


@dataclass(frozen=True)
class Footprints:
    corners: Positions  # of every ring of every building, in turn
    ring_sizes: list[list[int]]  # for each building
    heights_m: list[float | None]
    skipped: int  # features that are no buildings


@cached(entries=4)
def read_footprints(path: Path) -> Footprints:
    rings: list[Floats] = []
    sizes, heights_m, skipped = [], [], 0
    features = _features(path)
    all_tags = [_tags(feature) for feature in features]
    # An export may hold a whole map. Then its buildings say that they are.
    is_tagged = any(map(_is_building, all_tags))
    for number, (feature, tags) in enumerate(zip(features, all_tags, strict=True), 1):
        is_wanted = (_is_building(tags) or not is_tagged) and tags.get("location") != "underground"
        try:
            polygons = list(_polygons(feature.get("geometry"))) if is_wanted else []
        except ValueError as error:
            raise InputError(f"{path}:1: feature {number:,} {error}") from None
        skipped += not polygons
        for polygon in polygons:
            rings += polygon
            sizes.append([len(ring) for ring in polygon])
            heights_m.append(_height_m(tags))
    if not rings:
        raise InputError(f"{path}:1: no feature is a Polygon or MultiPolygon. Export the outlines.")
    degrees = np.concatenate(rings)[:, ::-1]
    degrees.flags.writeable = False
    return Footprints(Positions(degrees, True), sizes, heights_m, skipped)


def _features(path: Path) -> list[dict[str, Any]]:
    text = decoded(path, read_unpacked(path, _LIMIT_BYTES))
    try:
        with uncollected():
            data = json.loads(text)
    except (ValueError, RecursionError) as error:
        line, cause = getattr(error, "lineno", 1), getattr(error, "msg", "too large a value")
        raise InputError(f"{path}:{line}: this is not JSON ({cause}). Save as GeoJSON.") from None
    found = data.get("features", [data]) if isinstance(data, dict) else None
    if not isinstance(found, list) or not all(isinstance(each, dict) for each in found):
        raise InputError(f"{path}:1: this is no FeatureCollection. Save it as GeoJSON.")
    return found


def _tags(feature: dict[str, Any]) -> dict[str, str]:
    """Return the properties that have a value. Some tools keep them under `tags`."""
    own = feature.get("properties")
    own = own if isinstance(own, dict) else {}
    given = own | own["tags"] if isinstance(own.get("tags"), dict) else own
    return {k.lower(): str(v).strip().lower() for k, v in given.items() if v not in (None, "")}


def _is_building(tags: dict[str, str]) -> bool:
    return any(tags.get(key, "no") != "no" for key in ("building", "building:part"))


def _polygons(geometry: Any) -> Iterator[list[Floats]]:
    kind = geometry.get("type") if isinstance(geometry, dict) else None
    if kind not in ("Polygon", "MultiPolygon"):
        return
    try:
        given = geometry["coordinates"]
        polygons = [
            [np.array([(x, y) for x, y, *_ in ring], float) for ring in polygon]
            for polygon in ([given] if kind == "Polygon" else given)
        ]
    except (KeyError, TypeError, ValueError, OverflowError):
        raise ValueError(f"has not the coordinates of a {kind}. Export it again.") from None
    for polygon in filter(None, polygons):
        yield [_opened(ring) for ring in polygon]


def _opened(ring: Floats) -> Floats:
    """Return a ring without the repeat of its first corner."""
    if len(ring) > 1 and (ring[0] == ring[-1]).all():
        ring = ring[:-1]
    if len(ring) < 3:
        raise ValueError("has a ring of fewer than three corners. Mend or remove it.")
    if not (abs(ring) <= (360, 90)).all():
        raise ValueError(
            f"has corners such as ({ring[0, 0]:.10g}, {ring[0, 1]:.10g}), which are not longitude "
            "and latitude. Export it in degrees (EPSG:4326)."
        )
    return ring


def _height_m(tags: dict[str, str]) -> float | None:
    for key in "height", "building:height":
        text = tags.get(key, "")
        if found := _METRES.fullmatch(text):
            height_m = float(found[1])
        elif found := _FEET.fullmatch(text):
            height_m = float(found[1]) * _FOOT_M + float(found[2] or 0) * _INCH_M
        else:
            continue
        if 0 < height_m < math.inf:
            return height_m
    levels = _count(tags.get("building:levels") or tags.get("levels"))
    return (levels + _count(tags.get("roof:levels"))) * LEVEL_M if levels else None


def _count(text: str | None) -> float:
    return float(text) if text and re.fullmatch(_NUMBER, text) else 0.0
