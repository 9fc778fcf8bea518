"""A map that changes from frame to frame, as pixels.

The axes, the buildings and the legend are drawn once. Each frame starts from a copy of them.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from numpy.typing import NDArray
from PIL import Image

from edgelark.analysis.drawing import maps, style
from edgelark.analysis.drawing.kept_layer import KeptLayer
from edgelark.analysis.drawing.map_names import name_stations
from edgelark.analysis.drawing.maps import Extent
from edgelark.simcore.arrays import Floats

Pixels = NDArray[np.uint8]  # rows, columns, and red, green and blue
Mask = NDArray[np.bool_]
Pairs = list[tuple[int, int]]  # of nodes

WIDTH_PX = 800
_DPI = 100
_LEFT_PX, _RIGHT_PX, _TOP_PX, _BOTTOM_PX = 80, 18, 34, 106  # around the axes
_MAP_PX = WIDTH_PX - _LEFT_PX - _RIGHT_PX
_BLOCK_PX = 16  # video codecs want whole blocks
_SHAPES = 0.3, 0.7  # the least and the greatest height over width
_PART_PT, _PARTS_HIGH, _MOST_PARTS = 4.0, 3, 30  # a queue is a square for each part
_MISS_COLOUR, _TRANSFER_COLOUR = "#c1121f", style.GREEN
_OTHER_COLOURS = _MISS_COLOUR, maps.LINK_COLOUR, style.MUTED, style.FAINT
_TINTS = 1.0, 0.7, 0.4


class Nodes(NamedTuple):
    """What does not change. Nodes are numbered: the devices first, and then the stations."""

    groups: list[str]  # of each device
    stations: list[str]
    has_server: list[bool]  # of each station
    in_orbit: Mask  # of each node
    buildings: pd.DataFrame


class Moment(NamedTuple):
    """What a frame shows. A node that is absent is at NaN."""

    clock: str
    places_m: Floats
    serving: Pairs
    transfers: Pairs
    queues: list[int]  # the parts at each station's server, running or waiting
    down: Mask  # or off
    new_misses_m: Floats
    earlier_misses_m: Floats = np.empty((0, 2))
    chosen: int | None = None  # the device of a task that is followed


def fitting_height_px(places_m: Floats) -> int:
    """Return the height of a frame that suits the places."""
    height_px = _TOP_PX + _BOTTOM_PX + _MAP_PX * Extent.around(places_m, _SHAPES).shape
    return _BLOCK_PX * int(np.ceil(height_px / _BLOCK_PX))


@cache
def _palette() -> Image.Image:
    """The map's colours, each also mixed with white as at the edge of a mark."""
    colours = np.array([to_rgb(each) for each in (*style.PALETTE, *_OTHER_COLOURS)])
    mixed = 1 + np.multiply.outer(_TINTS, colours - 1).reshape(-1, 3)
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.rint(255 * np.vstack([mixed, np.ones(3)])).astype(np.uint8).tobytes())
    return palette


def paletted(frame: Pixels) -> Image.Image:
    """Return a frame in few colours. All frames share them, so that a GIF stores only changes."""
    return Image.fromarray(frame).quantize(palette=_palette(), dither=Image.Dither.NONE)


class MovingMap:
    """Draws moments on a map that holds `reach_m`, with names that suit the `first` of them."""

    def __init__(
        self, title: str, nodes: Nodes, first: Moment, reach_m: Floats, height_px: int
    ) -> None:
        self._nodes, self._devices = nodes, len(nodes.groups)
        map_px = height_px - _TOP_PX - _BOTTOM_PX
        self.extent = Extent.around(reach_m, (map_px / _MAP_PX,) * 2)
        with style.styled():
            figure = style.blank_figure(1)
            figure.set(layout_engine="none", dpi=_DPI)
            figure.set_size_inches(WIDTH_PX / _DPI, height_px / _DPI)
            self._canvas = FigureCanvasAgg(figure)
            box = np.array([_LEFT_PX, _BOTTOM_PX, _MAP_PX, map_px]) / ([WIDTH_PX, height_px] * 2)
            self._axes = axes = figure.add_axes(tuple(box))
            self.extent.apply(axes)
            axes.set_title(style.label(title, 56))
            buildings = maps.draw_buildings(axes, nodes.buildings)
            entries = self._add_nodes(first) + self._add_activity(first) + buildings
            columns = max(5, -(-len(entries) // 3))
            style.legend(figure, entries, loc="lower center", ncols=columns, fontsize=8)
            self._clock = axes.text(1, 1 + 11 / map_px, "", ha="right", transform=axes.transAxes)
            # Drawing the names would take half of a frame's time.
            zorders = {name.get_zorder() for name in self._names}
            self._name_layers = [KeptLayer(self._names, zorder) for zorder in zorders]
            self._moving: list[Artist] = [*axes.collections, *axes.lines, *self._name_layers]
            self._moving += [text for text in axes.texts if text not in self._names]
            self._moving.sort(key=Artist.get_zorder)
            for artist in (*self._moving, *self._names):
                artist.set_animated(True)
            self._canvas.draw()  # type: ignore[no-untyped-call]
        self._background = self._canvas.copy_from_bbox(figure.bbox)  # type: ignore[no-untyped-call]

    def _add_nodes(self, first: Moment) -> maps.Entries:
        axes, nodes, count = self._axes, self._nodes, self._devices
        devices_m, stations_m = np.split(np.nan_to_num(first.places_m), [count])
        codes, groups = pd.factorize(np.array(nodes.groups, object))
        self._dots, entries = maps.draw_devices(axes, devices_m, codes, list(groups))
        self._stations, kinds = maps.draw_stations(axes, stations_m, nodes.has_server, count)
        in_view = sum(map(self.extent.holds, stations_m))  # few of a constellation are
        self._stations.set_sizes([maps.station_area(in_view)])
        self._named = np.flatnonzero(~nodes.in_orbit[count:])
        names, named_m = [nodes.stations[each] for each in self._named], stations_m[self._named]
        width_pt = _MAP_PX * 72 / _DPI
        # A queue stands on the right of its station.
        queues_m = named_m + np.array([3 * _PART_PT * self.extent.size_m[0] / width_pt, 0])
        others_m = np.vstack([devices_m, queues_m])
        self._names = name_stations(axes, self.extent, width_pt, names, named_m, others_m)
        self._name_offsets_m = [np.subtract(name.xyann, name.xy) for name in self._names]
        return entries + kinds

    def _add_activity(self, first: Moment) -> maps.Entries:
        axes = self._axes

        def marks(marker: str, colour: str, size_pt: float, layer: float, **look: Any) -> Line2D:
            return axes.plot([], [], marker, color=colour, ms=size_pt, zorder=layer, **look)[0]

        self._links = LineCollection([], colors=maps.LINK_COLOUR, linewidths=0.3, zorder=1)
        self._transfers = LineCollection([], colors=_TRANSFER_COLOUR, linewidths=1.5, zorder=1.5)
        self._links.set_antialiased(False)  # soft edges change in every frame, and swell a GIF
        for lines in self._links, self._transfers:
            axes.add_collection(lines, autolim=False)
        self._parts = marks("s", style.PURPLE, _PART_PT - 1, 2.2, mew=0)
        self._earlier = marks("x", _MISS_COLOUR, 6, 2.8, mew=1)
        self._down = marks("s", style.RED, 13, 4, mfc="none", mew=1.2)
        self._new = marks("o", _MISS_COLOUR, 14, 5, mfc="none", mew=1.6)
        self._chosen = marks("D", style.INK, 11, 4, mfc="none")
        chosen: maps.Entries = [(maps.key("D", style.INK, 7, "none"), "The task's device")]
        return chosen * (first.chosen is not None) + [
            (Line2D([], [], color=maps.LINK_COLOUR), "Serving link"),
            (Line2D([], [], color=_TRANSFER_COLOUR), "Transfer"),
            (maps.key("s", style.PURPLE, _PART_PT), "Work at a server"),
            (maps.key("s", style.RED, 8, "none"), "Down or off"),
            (maps.key("x", _MISS_COLOUR), "Deadline miss"),
        ]

    def frame(self, moment: Moment) -> Pixels:
        places_m, count = moment.places_m, self._devices
        stations_m = places_m[count:]
        self._dots.set_offsets(places_m[:count])
        self._stations.set_offsets(stations_m)
        serving = moment.serving if count <= maps.MOST_LINKS else []
        for lines, pairs in (self._links, serving), (self._transfers, moment.transfers):
            lines.set_segments(list(places_m[np.array(pairs, int).reshape(-1, 2)]))
        self._parts.set_data(*self._stacks_m(stations_m, moment.queues).T)
        self._down.set_data(*places_m[moment.down].T)
        self._chosen.set_data(*places_m[[] if moment.chosen is None else [moment.chosen]].T)
        self._earlier.set_data(*np.vstack([moment.earlier_misses_m, moment.new_misses_m]).T)
        self._new.set_data(*moment.new_misses_m.T)
        for name, offset_m, station in zip(
            self._names, self._name_offsets_m, self._named, strict=False
        ):
            if (place_m := tuple(stations_m[station])) != tuple(name.xy):
                name.xy, name.xyann = place_m, tuple(stations_m[station] + offset_m)
                for layer in self._name_layers:
                    layer.forget()
        self._clock.set_text(moment.clock)
        self._canvas.restore_region(self._background)  # type: ignore[no-untyped-call]
        with style.any_glyph():
            for artist in self._moving:
                self._axes.draw_artist(artist)
        return np.array(np.asarray(self._canvas.buffer_rgba())[..., :3])  # type: ignore[no-untyped-call]

    def _stacks_m(self, stations_m: Floats, queues: list[int]) -> Floats:
        """Return a place for each part, in columns beside its station."""
        counts = np.minimum(np.array(queues, int), _MOST_PARTS)
        order = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
        steps = np.column_stack([2.2 + order // _PARTS_HIGH, order % _PARTS_HIGH - 1])
        step_m = self.extent.size_m / self._axes.bbox.size * _PART_PT * _DPI / 72
        stacks_m: Floats = np.repeat(stations_m, counts, axis=0) + steps * step_m
        return stacks_m
