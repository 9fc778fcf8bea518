"""What every map has: its limits, buildings, devices and stations.

The report, the environments' frames and the animation of a trace are all drawn with these.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from numpy.typing import ArrayLike

from edgelark.analysis.drawing import style
from edgelark.analysis.drawing.buildings import footprints
from edgelark.simcore.arrays import Floats

Entries = list[tuple[Artist, str]]  # of a legend

MARKS_AS_PIXELS = 1_000  # more marks than this are smaller as a picture than as shapes
POINTS_AS_PIXELS = 10_000  # the same for the points of lines
MOST_LINKS = 1_000  # more serving links than this merge into a grey patch
LINK_COLOUR = "#ccd2d9"
_DEVICE_LAYER = 3
_IN_KM_FROM_M = 20_000  # a wider map's labels in metres would run into each other
_PAGE_SHAPES = 0.45, 1.0  # the least and the greatest height over width
_MARGIN = 0.1  # of the nodes' span, on both sides together
_STRETCHES = np.array([1, 2, 5, 10, 20, 50, 100])
_STRETCHED_TO = 0.3  # a narrow strip is widened to at most this share of its length


class Extent(NamedTuple):
    """A map's limits. A metre along x and along y is drawn `stretch` times as long as true."""

    low_m: Floats
    high_m: Floats
    stretch: Floats

    @classmethod
    def around(cls, places_m: Floats, shapes: tuple[float, float] = _PAGE_SHAPES) -> "Extent":
        """Return limits that hold all places, with a height over width within `shapes`.

        A strip such as a road is stretched across, so that its lanes can be told apart.
        """
        places_m = places_m[np.isfinite(places_m).all(axis=1)]
        places_m = places_m if len(places_m) else np.zeros((1, 2))
        low_m, high_m = places_m.min(axis=0), places_m.max(axis=0)
        span_m = high_m - low_m
        fits = np.outer(span_m, _STRETCHES) <= _STRETCHED_TO * span_m.max()
        stretch = np.where(span_m > 0, (fits * _STRETCHES).max(axis=1).clip(1), 1.0)
        width, height = span_m * stretch + _MARGIN * max(span_m.max(), 1.0)
        shape = np.clip(height / width, *shapes)
        half_m = max(width, height / shape) * np.array([1, shape]) / stretch / 2
        middle_m = (low_m + high_m) / 2
        return cls(middle_m - half_m, middle_m + half_m, stretch)

    @property
    def size_m(self) -> Floats:
        return self.high_m - self.low_m

    @property
    def shape(self) -> float:
        """The drawn height over the drawn width."""
        width, height = self.size_m * self.stretch
        return float(height / width)

    def holds(self, places_m: Floats) -> bool:
        return not ((places_m < self.low_m) | (places_m > self.high_m)).any()

    def apply(self, axes: Axes) -> None:
        x_m, y_m = zip(self.low_m, self.high_m, strict=True)
        axes.grid(False)
        axes.set(xlim=x_m, ylim=y_m, aspect=self.stretch[1] / self.stretch[0])
        unit, unit_m = ("km", 1e3) if self.size_m.max() > _IN_KM_FROM_M else ("m", 1.0)
        for axis, name, stretch in zip((axes.xaxis, axes.yaxis), "xy", self.stretch, strict=True):
            axis.set_label_text(f"{name} ({unit})" + f", stretched ×{stretch:g}" * int(stretch > 1))
            axis.set_major_formatter(lambda value_m, _: f"{round(value_m / unit_m, 9) + 0:,.10g}")


def places_of(*tables: pd.DataFrame) -> Floats:
    """Return the columns `x_m` and `y_m` of some tables, one below the other."""
    return np.vstack([table[["x_m", "y_m"]].to_numpy(float) for table in tables])


def device_area(devices: int) -> float:
    return float(np.clip(6500 / max(devices, 1), 2.5, 30))


def station_area(stations: int) -> float:
    return float(np.clip(4500 / max(stations, 1), 18, 110))


def key(marker: str, colour: str, size_pt: float = 6, fill: str | None = None) -> Line2D:
    """Return a marker for a legend."""
    return Line2D([], [], linestyle="", marker=marker, ms=size_pt, mec=colour, mfc=fill or colour)


def draw_buildings(axes: Axes, corners: pd.DataFrame) -> Entries:
    if not len(corners):
        return []
    path, is_many = footprints(corners), len(corners) > POINTS_AS_PIXELS
    axes.add_artist(PathPatch(path, color=style.FAINT, lw=0, zorder=0, rasterized=is_many))
    return style.swatches({"Building": style.FAINT})


def draw_dots(axes: Axes, places_m: Floats, values: ArrayLike) -> PathCollection:
    """Draw a dot for each device or place, to be coloured by its value."""
    is_many = len(places_m) > MARKS_AS_PIXELS
    x_m, y_m = places_m.T
    dots = axes.scatter(x_m, y_m, device_area(len(places_m)), zorder=_DEVICE_LAYER)
    dots.set(array=values, edgecolor="white", linewidth=0 if is_many else 0.4, rasterized=is_many)
    return dots


def draw_devices(
    axes: Axes, places_m: Floats, groups: ArrayLike, names: list[str]
) -> tuple[PathCollection, Entries]:
    """Draw devices in the colours of their `groups`, which are places in `names`."""
    last = len(style.PALETTE) - 1
    dots = draw_dots(axes, places_m, np.minimum(groups, last))
    dots.set(cmap=ListedColormap(style.PALETTE), clim=(-0.5, last + 0.5))
    dots.set_alpha(0.55 if len(places_m) > MARKS_AS_PIXELS else None)
    if len(names) > last + 1:
        names = [*names[:last], "Other groups"]
    return dots, [(key("o", style.colour(place)), name) for place, name in enumerate(names)]


def draw_stations(
    axes: Axes, places_m: Floats, has_server: ArrayLike, devices: int, ink: str = style.INK
) -> tuple[PathCollection, Entries]:
    """Draw stations under the devices, unless there are so many `devices` as to cover them."""
    has_server, (x_m, y_m) = np.asarray(has_server, bool), places_m.T
    layer = _DEVICE_LAYER + (0.5 if devices > MARKS_AS_PIXELS else -0.5)
    marks = axes.scatter(x_m, y_m, station_area(len(places_m)), marker="^", zorder=layer)
    marks.set(
        facecolor=np.where(has_server, ink, "white").tolist(),
        edgecolor=np.where(has_server, "white", ink).tolist(),
        linewidth=0.5,
        rasterized=len(places_m) > MARKS_AS_PIXELS,
    )
    kinds = (True, ink, "Station with a server"), (False, "white", "Station, no server")
    return marks, [(key("^", ink, 7, fill), name) for has, fill, name in kinds if has in has_server]
