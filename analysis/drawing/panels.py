"""A figure as pictures for a page: one for each panel, so that they can stack on a phone."""

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.transforms import IdentityTransform

from edgelark.analysis.drawing import style
from edgelark.analysis.drawing.frame import Frame

_PHONE_PT = 72 * style.PHONE_IN
_WIDE_PT = 2 * _PHONE_PT + 8  # so that its text is as large as that of two panels
_LABELS_PT = 62.0  # of a row's height in a figure, about this much is not its data
_KEY_PT = 20.0, 10.0
_NO_METADATA = dict.fromkeys(("Date", "Creator", "Format", "Type"))


class Panel(NamedTuple):
    """Pictures are data URIs. `share` is of the figure's width, on a wide screen."""

    title: str
    share: float
    picture: str
    phone_picture: str | None = None


class Pictures(NamedTuple):
    """A figure that cannot be taken apart is one panel, which scrolls below `least_px`."""

    panels: list[Panel]
    legend: list[tuple[str, str]]  # pictures and names
    least_px: int = 0


def pictures(figure: Figure, for_phone: Figure | None = None) -> Pictures:
    """Draw a figure for a page, and leave it as it was."""
    if not _comes_apart(figure):
        whole = Panel("", 1.0, _uri(style.to_svg(figure)))
        if for_phone:
            return Pictures([whole._replace(phone_picture=_uri(style.to_svg(for_phone)))], [])
        return Pictures([whole], [], round(72 * figure.get_figwidth() * 10 / 9))
    width_pt, height_pt = 72 * figure.get_size_inches()
    with style.styled(), _in_points(figure):
        panels = [
            _panel(axes, width_pt, height_pt - 22 * len(figure.legends)) for axes in figure.axes
        ]
        keys = [
            (_key(figure, handle), style.unescaped(text.get_text()))
            for legend in figure.legends
            for handle, text in zip(legend.legend_handles, legend.get_texts(), strict=True)
        ]
    return Pictures(panels, keys)


def _comes_apart(figure: Figure) -> bool:
    cells = [axes.get_subplotspec() for axes in figure.axes]
    plain = all(axes.axison for axes in figure.axes) and not figure.texts
    return plain and None not in cells and len(set(cells)) == len(cells)


@contextmanager
def _in_points(figure: Figure) -> Iterator[None]:
    dpi, size_in = figure.dpi, figure.get_size_inches()
    places = [(axes, axes.get_position(True), axes.get_in_layout()) for axes in figure.axes]
    figure.dpi = 72
    try:
        yield
    finally:
        figure.dpi = dpi
        figure.set_size_inches(*size_in)
        for axes, place, in_layout in places:
            axes.set_position(place)
            axes.set_in_layout(in_layout)


def _panel(axes: Axes, width_pt: float, height_pt: float) -> Panel:
    cell: Any = axes.get_subplotspec()
    grid = cell.get_gridspec()
    ratios = grid.get_height_ratios()
    data_pt = max(height_pt - _LABELS_PT * grid.nrows + 14, 0.4 * height_pt)
    data_pt *= sum(ratios[row] for row in cell.rowspan) / sum(ratios)
    title, share = style.unescaped(axes.get_title("left")), len(cell.colspan) / grid.ncols
    phone = _picture(axes, _PHONE_PT, data_pt)
    if share * width_pt < 0.7 * 72 * style.WIDTH_IN:
        return Panel(title, share, phone)
    return Panel(title, share, _picture(axes, share * _WIDE_PT, data_pt), phone)


def _picture(axes: Axes, width_pt: float, data_pt: float) -> str:
    figure: Any = axes.figure
    # Locators choose their ticks by the size of the axes.
    figure.set_size_inches(width_pt / 72, data_pt / 72)
    axes.set_position((0, 0, 0.8, 0.9))
    frame = Frame(axes, width_pt, data_pt)
    # Every panel leaves room for the figure's colour bars, so that maps have one scale.
    bars = [
        (each, Frame(bar, width_pt, data_pt)) for each in figure.axes for bar in each.child_axes
    ]
    left, right, top, bottom = frame.margins(max((bar.side_pt + 12 for _, bar in bars), default=0))
    length_pt = width_pt - left - right
    if (aspect := axes.get_aspect()) != "auto":
        data_pt = length_pt * aspect * axes.get_data_ratio()
    height_pt = top + data_pt + bottom
    figure.set_size_inches(width_pt / 72, height_pt / 72)
    axes.set_position(
        (left / width_pt, bottom / height_pt, length_pt / width_pt, data_pt / height_pt)
    )
    text = io.StringIO()
    with _drawing(figure, text, width_pt, height_pt) as renderer:
        frame.draw_grid(renderer.writer, height_pt)
        _draw_data(axes, renderer)
        frame.draw(renderer.writer, height_pt)
        for bar in (bar for owner, bar in bars if owner is axes):
            locate: Any = bar.axes.get_axes_locator()
            bar.axes.apply_aspect(locate(bar.axes, renderer))
            _draw_data(bar.axes, renderer)
            bar.draw(renderer.writer, height_pt, on_right=True)
    return _uri(text.getvalue().encode(errors="replace"))


@contextmanager
def _drawing(figure: Figure, text: io.StringIO, width_pt: float, height_pt: float) -> Iterator[Any]:
    shapes = RendererSVG(  # type: ignore[no-untyped-call]
        width_pt, height_pt, text, image_dpi=style.PIXELS_DPI, metadata=_NO_METADATA
    )
    renderer = MixedModeRenderer(figure, width_pt / 72, height_pt / 72, style.PIXELS_DPI, shapes)  # type: ignore[no-untyped-call]
    yield renderer
    renderer.finalize()


def _draw_data(axes: Axes, renderer: Any) -> None:
    artists: list[Artist] = [*axes.images, *axes.collections, *axes.patches, *axes.lines]
    artists += [*axes.texts, *axes.artists, *filter(None, [axes.get_legend()])]
    for artist in sorted(artists, key=Artist.get_zorder):
        artist.draw(renderer)
    if renderer._rasterizing:  # matplotlib leaves that to the next artist
        renderer.stop_rasterizing()


def _key(figure: Figure, handle: Artist | None) -> str:
    width_pt, height_pt = _KEY_PT
    key: Artist
    if isinstance(handle, Patch):
        key = Rectangle((4, 1), width_pt - 4, height_pt - 2)
    else:
        key = Line2D([1, width_pt / 2, width_pt - 1], [height_pt / 2] * 3, markevery=[1])
    if isinstance(handle, Patch | Line2D):
        key.update_from(handle)
    key.set(transform=IdentityTransform(), clip_on=False, figure=figure)
    text = io.StringIO()
    with _drawing(figure, text, width_pt, height_pt) as renderer:
        key.draw(renderer)
    return _uri(text.getvalue().encode())


def _uri(svg: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()
