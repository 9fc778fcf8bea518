"""Stations' names on a map, each at the nearest place where it covers nothing."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.text import Annotation

from edgelark.analysis.drawing import style
from edgelark.analysis.drawing.frame import text_width_pt
from edgelark.analysis.drawing.maps import Extent
from edgelark.simcore.arrays import Floats

MOST_NAMES = 9
_FONT_PT, _LONGEST = 8.0, 18
_CLEAR_PT = 3.5  # around a name: the radius of a device's dot
_GAPS_PT = (7, 13, 19, 26, 34, 44)  # from a station to its name
_BESIDE = 4  # so many of the places tried need no line to the station
_SIDES = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)])


def name_stations(
    axes: Axes,
    extent: Extent,
    width_pt: float,
    names: Sequence[str],
    stations_m: Floats,
    others_m: Floats,
) -> list[Annotation]:
    """Write the names within the axes, and clear of each other, the stations and `others_m`.

    `width_pt` is the narrowest that the map is drawn. On a wider one, a name covers less.
    """
    if len(names) > MOST_NAMES:
        return []
    size_pt = width_pt * np.array([1, extent.shape])
    pt_per_m = size_pt / extent.size_m
    marks_pt = (np.vstack([stations_m, others_m]) - extent.low_m) * pt_per_m
    taken: list[tuple[Floats, Floats]] = []  # the middle and the half size of each name
    notes: list[Annotation] = []
    for name, station_m, station_pt in zip(names, stations_m, marks_pt, strict=False):
        text = style.label(name, _LONGEST)
        half_pt = np.array([text_width_pt(text) / style.FONT_PT, 1]) * _FONT_PT / 2
        middles_pt = station_pt + np.vstack([_SIDES * (half_pt + gap) for gap in _GAPS_PT])
        middles_pt = middles_pt.clip(half_pt + 2, size_pt - half_pt)
        apart_pt = np.linalg.norm(middles_pt[:, None] - marks_pt[: len(names)], axis=2)
        misleads = apart_pt.min(axis=1) < apart_pt[:, len(notes)]  # another station is nearer
        overlaps = np.zeros(len(middles_pt), int)
        for other_pt, other_half_pt in taken:
            overlaps += (abs(middles_pt - other_pt) < half_pt + other_half_pt + 2).all(axis=1)
        covered = [
            (abs(marks_pt - each) < half_pt + _CLEAR_PT).all(axis=1).sum() for each in middles_pt
        ]
        best = np.lexsort((misleads, covered, overlaps))[0]  # the nearest among equals
        taken.append((middles_pt[best], half_pt))
        line = {"arrowstyle": "-", "color": style.MUTED, "lw": 0.5, "shrinkA": 0, "shrinkB": 4}
        note = axes.annotate(
            text,
            tuple(station_m),
            tuple(extent.low_m + middles_pt[best] / pt_per_m),
            arrowprops=line if best >= _BESIDE or misleads[best] else None,
            bbox={"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.5},
        )
        # Only in a crowd with no room left does a name lie on devices, where they would hide it.
        layer = 4 if covered[best] > len(text) else 2
        note.set(ha="center", va="center", fontsize=_FONT_PT, zorder=layer, in_layout=False)
        notes.append(note)
    return notes
