"""A task graph in layers: as named boxes where they fit, and otherwise as dots."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, Rectangle

from edgelark.analysis.drawing import style
from edgelark.analysis.formatting import seconds
from edgelark.simcore.arrays import Floats

Edges = Sequence[tuple[int, int]]


class _Room(NamedTuple):
    """The most boxes that fit across a figure: along a chain, and side by side in a layer."""

    width_in: float
    along: int
    across: int


_PAGE, _PHONE = _Room(style.WIDTH_IN, 7, 9), _Room(style.PHONE_IN, 3, 4)
_DOWN = 18
_BOX_IN, _BAR_IN = 0.5, 0.08
_MOST_ARROWS = 150
_MOST_LINES = 20_000
_MOST_SHAPES = 2_000  # more are drawn as pixels, to keep the page small


def draw_graph(
    names: Sequence[str],
    levels: Sequence[int],
    edges: Edges,
    times_s: Floats,
    shares: Floats,
    places: Sequence[str],
) -> tuple[Figure, Figure | None, str]:
    """Return the figure, a narrower one if boxes fit a phone, and how to read them.

    `shares` has a row a subtask and a column a place.
    """
    level, offset, width = _layers(levels, edges)
    depth = int(level.max()) + 1

    def boxes(room: _Room) -> Figure | None:
        cells = _cells(level, offset * width, depth, int(width.max()), room)
        if cells is None or len(edges) > _MOST_ARROWS:
            return None
        return _boxes(cells, room, names, levels, edges, times_s, shares)

    for_phone = None
    if figure := boxes(_PAGE):
        for_phone = boxes(_PHONE)
        key = "A box gives a subtask's mean time, and its bar where it ran."
    else:
        figure = _dots(np.column_stack([level + 1, offset]), edges, times_s, shares)
        key = (
            "A dot is a subtask, in the colour of where it ran most. Its area grows with its mean "
            f"time, up to {seconds(np.nan_to_num(times_s).max())}."
        )
        key += f" Only {_MOST_LINES:,} edges are drawn." * (len(edges) > _MOST_LINES)
    used = {place: style.colour(n) for n, place in enumerate(places) if shares[:, n].any()}
    for each in filter(None, [figure, for_phone]):
        style.legend(each, style.swatches(used))
    return figure, for_phone, key


def _layers(levels: Sequence[int], edges: Edges) -> tuple[Floats, Floats, Floats]:
    """Return each node's layer, its place in it from -0.5 to 0.5, and the layer's size.

    Nodes are sorted by the mean place of their parents, so that few edges cross.
    """
    layers: list[list[int]] = [[] for _ in range(max(levels) + 1)]
    parents: list[list[int]] = [[] for _ in levels]
    for node, level in enumerate(levels):
        layers[level].append(node)
    for parent, child in edges:
        parents[child].append(parent)
    offsets = [0.0] * len(levels)
    for layer in layers:
        layer.sort(key=lambda node: fmean([offsets[parent] for parent in parents[node]] or [0]))
        for rank, node in enumerate(layer):
            offsets[node] = (rank + 0.5) / len(layer) - 0.5
    widths = [len(layers[level]) for level in levels]
    return np.array(levels, float), np.array(offsets), np.array(widths, float)


def _cells(level: Floats, rank: Floats, depth: int, width: int, room: _Room) -> Floats | None:
    """Return each box's column and row, if boxes fit."""
    if depth <= room.along and width <= _DOWN:
        return np.column_stack([level, rank])
    if width == 1 and depth <= room.along * _DOWN:
        row, step = np.divmod(level, room.along)
        return np.column_stack([np.where(row % 2, room.along - 1 - step, step), row])
    if depth <= _DOWN and width <= room.across:
        return np.column_stack([rank, level])
    return None


def _boxes(
    cells: Floats,
    room: _Room,
    names: Sequence[str],
    levels: Sequence[int],
    edges: Edges,
    times_s: Floats,
    shares: Floats,
) -> Figure:
    columns, rows = np.ptp(cells, axis=0) + 1
    step_in = min(room.width_in / columns, 2.4), _BOX_IN + 0.3
    box_in = step_in[0] * (0.9 if columns > room.along else 0.74)
    centres = (cells - (cells.min(axis=0) + cells.max(axis=0)) / 2) * step_in
    height_in = rows * step_in[1] + 0.3
    figure, (axes,) = style.new_figure(height_in=height_in + 0.4)
    figure.set_figwidth(room.width_in)
    axes.set_xlim(-room.width_in / 2, room.width_in / 2)
    axes.set_ylim(height_in / 2, -height_in / 2)
    axes.set_axis_off()
    for name, centre, time_s, own in zip(names, centres, times_s, shares, strict=True):
        _box(axes, centre, box_in, name, time_s, own)
    downwards = all(cells[child, 1] > cells[parent, 1] for parent, child in edges)
    for parent, child in edges:
        offset = centres[child] - centres[parent]
        vertical = downwards or not offset[0]
        side = np.array([0, _BOX_IN / 2] if vertical else [np.sign(offset[0]) * box_in / 2, 0])
        start, end = centres[parent] + side, centres[child] - side
        # An edge that skips a layer bends round the boxes between.
        reach_in = (0.8 * box_in if vertical else _BOX_IN) * (levels[child] > levels[parent] + 1)
        bend = f"arc3,rad={min(2 * reach_in / np.hypot(*(end - start)), 0.9)}"
        arrow = FancyArrowPatch(
            tuple(start), tuple(end), arrowstyle="-|>", connectionstyle=bend, shrinkA=0, shrinkB=0
        )
        arrow.set(mutation_scale=9, color=style.MUTED, linewidth=0.8, zorder=1)
        axes.add_patch(arrow)
    return figure


def _box(
    axes: Axes, centre: Floats, width_in: float, name: str, time_s: float, shares: Floats
) -> None:
    x, y = centre
    left, bottom = x - width_in / 2, y + _BOX_IN / 2
    look = {"facecolor": "#f5f7f9", "edgecolor": style.GREY, "linewidth": 0.8, "zorder": 2}
    axes.add_patch(Rectangle((left, bottom), width_in, -_BOX_IN)).set(**look)
    for place in np.flatnonzero(shares).tolist():
        start = left + width_in * shares[:place].sum(), bottom
        bar = Rectangle(start, width_in * shares[place], -_BAR_IN, linewidth=0, zorder=3)
        axes.add_patch(bar).set_facecolor(style.colour(int(place)))
    title = style.label(name, max(int(12.5 * width_in), 12))
    axes.text(x, y - 0.13, title, ha="center", va="center", fontsize=9)
    axes.text(x, y + 0.06, seconds(time_s), ha="center", va="center", color=style.MUTED)


def _dots(points: Floats, edges: Edges, times_s: Floats, shares: Floats) -> Figure:
    figure, (axes,) = style.new_figure(height_in=5.0)
    picked = np.linspace(0, len(edges) - 1, min(len(edges), _MOST_LINES)).astype(int)
    ends = points[np.array(edges, int).reshape(-1, 2)[picked]]
    lines = LineCollection(list(ends), colors=style.GREY, linewidths=0.5)
    lines.set(alpha=np.clip(20 / (len(ends) + 1) ** 0.5, 0.1, 0.9), zorder=1)
    axes.add_collection(lines).set_rasterized(len(ends) > _MOST_SHAPES)
    times_s = np.nan_to_num(times_s)
    largest = np.clip(20_000 / len(points), 8, 160)
    areas = 1.5 + largest * times_s / (times_s.max() or 1.0)
    colours = [style.colour(int(own.argmax())) if own.any() else style.GREY for own in shares]
    dots = axes.scatter(points[:, 0], points[:, 1], s=areas, c=colours, linewidths=0, zorder=2)
    dots.set_rasterized(len(points) > _MOST_SHAPES)
    axes.set(yticks=[], ylim=(0.53, -0.53), xlabel="Subtasks on the longest chain to it")
    axes.locator_params(axis="x", integer=True)
    axes.spines["left"].set_visible(False)
    axes.grid(False)
    return figure
