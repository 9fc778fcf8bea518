"""A panel's title, grid, ticks and labels, written straight as SVG. Lengths are in points.

Matplotlib makes five artists for each tick and measures them again and again, which takes most of
a figure's time. Here its locators and formatters are asked once.
"""

import textwrap
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.text import Annotation

from edgelark.analysis.drawing import style

Writer = Any  # the XMLWriter of matplotlib's SVG renderer, which has no types

_LINE_PT = 12.0
_TICK_PT, _GAP_PT = 3.5, 7.0
_BOLD = 1.2  # the width of a title over that of plain text
_SLANT_DEG = 45
_FONT = f"font: {style.FONT_PT}px {', '.join(style.FONTS)}"


class Margins(NamedTuple):
    left: float
    right: float
    top: float
    bottom: float


@cache
def _letter_pt(letter: str) -> float:
    font = font_manager.get_font(font_manager.findfont(style.FONTS[0]))
    if not font.get_char_index(ord(letter)):
        return style.FONT_PT  # the browser finds it in another font
    font.set_size(style.FONT_PT, 72)
    return font.load_char(ord(letter)).linearHoriAdvance / 65536


def text_width_pt(text: str) -> float:
    return max(sum(map(_letter_pt, line)) for line in text.split("\n"))


def _wrapped(text: str, room_pt: float) -> list[str]:
    if text_width_pt(text) <= room_pt:
        return text.splitlines()
    return textwrap.wrap(text, max(int(len(text) * room_pt / text_width_pt(text)), 8))


def _ticks(axis: Axis) -> list[tuple[float, str]]:
    """Return each tick in view, as a share of the way along the axis, with its text."""
    values = np.asarray(axis.get_majorticklocs(), float)
    texts = axis.get_major_formatter().format_ticks(list(values))
    start, stop, *places = axis.get_transform().transform([*axis.get_view_interval(), *values])
    shares = [float((place - start) / (stop - start)) for place in places]
    found = zip(shares, map(style.unescaped, texts), strict=True)
    return sorted(tick for tick in found if -1e-9 <= tick[0] <= 1 + 1e-9)


def _name(axes: Axes, which: str) -> str:
    """Return an axis's label. A panel may stand alone, so it repeats that of an axis it shares."""
    shared = getattr(axes, f"get_shared_{which}_axes")().get_siblings(axes)
    names = (getattr(each, f"get_{which}label")() for each in (axes, *shared))
    name = style.unescaped(next(filter(None, names), ""))
    power = getattr(axes, f"{which}axis").get_major_formatter().get_offset()
    return f"{name} (× {power})" if power else name


def _crowded(ticks: list[tuple[float, str]], length_pt: float) -> bool:
    return any(
        (right - left) * length_pt < (text_width_pt(first) + text_width_pt(second)) / 2 + 4
        for (left, first), (right, second) in pairwise(ticks)
    )


class Frame:
    """What surrounds the data of some axes, in a panel of a given width."""

    def __init__(self, axes: Axes, width_pt: float, height_pt: float) -> None:
        self.axes, self.width_pt = axes, width_pt
        self.xs, self.ys = _ticks(axes.xaxis), _ticks(axes.yaxis)
        title = style.unescaped(axes.get_title("left") or axes.get_title())
        self.title = _wrapped(title, (width_pt - 4) / _BOLD)
        self.x_name = _wrapped(_name(axes, "x"), width_pt - 4)
        self.y_name = _wrapped(_name(axes, "y"), height_pt + 2 * _LINE_PT)
        # Room for four digits at least, so that panels line up.
        self.side_pt = _GAP_PT + max([26.0, *(text_width_pt(text) for _, text in self.ys)])
        self.side_pt += 3 + _LINE_PT * len(self.y_name)
        self.slanted = False
        self.ticks_pt = _GAP_PT + _LINE_PT * max((t.count("\n") + 1 for _, t in self.xs), default=0)

    def margins(self, beside_pt: float = 0.0) -> Margins:
        """Make the labels fit, with `beside_pt` kept free on the right, and return their room."""
        left = self.side_pt
        length = self._length_pt(left, beside_pt)
        if _crowded(self.xs, length) and not all(t.lstrip("−-")[:1].isdigit() for _, t in self.xs):
            self.slanted, across = True, np.cos(np.radians(_SLANT_DEG))
            reach = [(at, across * text_width_pt(text)) for at, text in self.xs]
            left = max(left, *(6 + size - 0.8 * at * length for at, size in reach))
            length = self._length_pt(left, beside_pt)
            self.ticks_pt = _GAP_PT + _LINE_PT + max(size for _, size in reach)
        every, step = self.xs, 1
        while not self.slanted and _crowded(self.xs, length):
            step += 1
            self.xs = every[::step]
        top = 8 + (_LINE_PT + 2) * len(self.title) + 2 * bool(self.title)
        bottom = self.ticks_pt + 3 + _LINE_PT * len(self.x_name)
        return Margins(left, self.width_pt - left - length, top, bottom)

    def _length_pt(self, left_pt: float, beside_pt: float) -> float:
        """Return the longest x axis that keeps its labels, and the notes on bars, in the panel."""
        reach = [(1.0, beside_pt + 4)]
        if not self.slanted:
            reach += [(at, text_width_pt(text) / 2 + 1) for at, text in self.xs]
        to_share = self.axes.transScale + self.axes.transLimits
        for note in self.axes.texts:
            if isinstance(note, Annotation) and note.get_horizontalalignment() == "left":
                reach.append((to_share.transform(note.xy)[0], 7 + text_width_pt(note.get_text())))
        room_pt = self.width_pt - left_pt
        return max(min((room_pt - size) / at for at, size in reach if at > 0), room_pt / 3)

    def _box(self, height_pt: float) -> tuple[float, float, float, float]:
        left, low, right, high = self.axes.bbox.extents
        return left, right, height_pt - high, height_pt - low

    def draw_grid(self, svg: Writer, height_pt: float) -> None:
        left, right, top, bottom = self._box(height_pt)
        lines = []
        if self.axes.xaxis.get_tick_params().get("gridOn"):
            lines += [
                f"M{left + at * (right - left):.1f} {top:.1f}V{bottom:.1f}" for at, _ in self.xs
            ]
        if self.axes.yaxis.get_tick_params().get("gridOn"):
            lines += [
                f"M{left:.1f} {bottom + at * (top - bottom):.1f}H{right:.1f}" for at, _ in self.ys
            ]
        _stroke(svg, lines, style.FAINT)

    def draw(self, svg: Writer, height_pt: float, on_right: bool = False) -> None:
        """Draw all but the grid. A colour bar has its y axis `on_right`."""
        left, right, top, bottom = self._box(height_pt)
        svg.start("g", style=_FONT, fill=style.MUTED)
        spines = {
            "left": f"M{left:.1f} {top:.1f}V{bottom:.1f}",
            "bottom": f"M{left:.1f} {bottom:.1f}H{right:.1f}",
        }
        lines = [line for side, line in spines.items() if self.axes.spines[side].get_visible()]
        for at, text in self.xs:
            x = left + at * (right - left)
            lines.append(f"M{x:.1f} {bottom:.1f}v{_TICK_PT}")
            if self.slanted:
                _write(svg, [text], x + 3, bottom + 12, "end", -_SLANT_DEG)
            else:
                _write(svg, text.splitlines(), x, bottom + _GAP_PT + 8)
        look = self.axes.yaxis.get_tick_params()
        edge, outward = (right, 1) if on_right else (left, -1)
        for at, text in self.ys:
            y, rows = bottom + at * (top - bottom), text.splitlines()
            lines.append(f"M{edge:.1f} {y:.1f}h{outward * look.get('length', _TICK_PT)}")
            x, y = edge + outward * _GAP_PT, y + 3.4 - _LINE_PT * (len(rows) - 1) / 2
            fill = style.INK if look.get("labelcolor") == style.INK else style.MUTED
            _write(svg, rows, x, y, "start" if on_right else "end", fill=fill)
        _stroke(svg, lines, style.GREY)
        half = max(map(text_width_pt, self.x_name), default=0) / 2
        _write(
            svg,
            self.x_name,
            min((left + right) / 2, self.width_pt - half),
            bottom + self.ticks_pt + 10,
        )
        x = right + self.side_pt - 4 if on_right else left - self.side_pt + 10
        _write(svg, self.y_name, x, (top + bottom) / 2, turn_deg=-90)
        x = min(left, self.width_pt - _BOLD * max(map(text_width_pt, self.title), default=0))
        bold = "font-weight: bold; font-size: 10px"
        _write(svg, self.title, max(x, 0), 15, "start", fill=style.INK, style=bold)
        svg.end("g")


def _stroke(svg: Writer, lines: list[str], colour: str) -> None:
    svg.element("path", d="".join(lines), style=f"fill: none; stroke: {colour}; stroke-width: 0.8")


def _write(
    svg: Writer,
    lines: list[str],
    x: float,
    y: float,
    anchor: str = "middle",
    turn_deg: float = 0,
    **look: Any,
) -> None:
    look |= {"text-anchor": anchor, "transform": f"translate({x:.1f} {y:.1f}) rotate({turn_deg})"}
    for row, line in enumerate(lines):
        svg.element("text", line, look, y=f"{row * _LINE_PT:g}")
