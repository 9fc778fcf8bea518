"""The one look of all figures. It uses no pyplot and leaves matplotlib's settings as they were.

Build figures inside `styled()`, which is also a decorator, and pass each user's name through
`label` (`legend` and `stacked_bars` do that themselves).
"""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib import ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.rcsetup import cycler
from numpy.typing import ArrayLike

from edgelark.analysis.formatting import printable, quantity, unit_for

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, RED = "#0072b2", "#e69f00", "#009e73", "#d55e00"
PURPLE, SKY, YELLOW = "#cc79a7", "#56b4e9", "#f0e442"
INK, MUTED, GREY, FAINT = "#1c2530", "#5b6673", "#a3acb7", "#e6e9ed"
PALETTE = (BLUE, ORANGE, GREEN, PURPLE, RED, SKY, INK, GREY)
WIDTH_IN = 10.0
PHONE_IN = 4.5  # text of 9 pt then takes 10 px on a screen of 390 px
FONTS, FONT_PT = ("DejaVu Sans", "Verdana", "Arial", "sans-serif"), 9.5
PIXELS_DPI = 160  # of marks that are too many to draw as shapes

_STYLE: dict[str, Any] = {
    "font.size": FONT_PT,
    "font.sans-serif": list(FONTS),
    "text.color": INK,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.edgecolor": GREY,
    "axes.labelcolor": MUTED,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titlepad": 8,
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": FAINT,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "lines.linewidth": 1.6,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "legend.handlelength": 1.6,
    "legend.columnspacing": 1.4,
    "figure.constrained_layout.wspace": 0.05,
    "figure.constrained_layout.hspace": 0.06,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.fonttype": "none",  # the browser draws the text, so any script shows
    "svg.hashsalt": "edgelark",  # equal figures give equal bytes
}


@contextmanager
def any_glyph() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+ .*missing from|Matplotlib currently does not")
        yield


@contextmanager
def styled() -> Iterator[None]:
    """Apply the style, whatever the user's own matplotlib settings are, until the block ends."""
    with matplotlib.style.context(["default", _STYLE]), any_glyph():
        yield


class _QuietFigure(Figure):
    """A figure that does not warn of letters its font lacks, and that shows in a notebook."""

    def draw(self, renderer: RendererBase) -> None:
        with any_glyph():
            super().draw(renderer)

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with any_glyph():
            super().savefig(*args, **kwargs)

    def _repr_svg_(self) -> str:
        return to_svg(self).decode()


def blank_figure(height_in: float) -> Figure:
    return _QuietFigure(figsize=(WIDTH_IN, height_in), layout="constrained")


def new_figure(
    rows: int = 1, columns: int = 1, height_in: float = 3.2, **options: Any
) -> tuple[Figure, list[Axes]]:
    """Return a figure as wide as a page, and its axes row by row. Options go to `subplots`."""
    figure = blank_figure(height_in)
    return figure, list(figure.subplots(rows, columns, squeeze=False, **options).flat)


def to_svg(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    with styled():
        figure.savefig(
            buffer, format="svg", dpi=PIXELS_DPI, metadata={"Date": None, "Creator": None}
        )
    return buffer.getvalue()


def save(figure: Figure, path: Path) -> None:
    """Write a PDF or a PNG. Equal figures give equal bytes."""
    with styled():
        figure.savefig(path, dpi=200, metadata={"CreationDate": None})


def colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def label(name: object, longest: int = 28) -> str:
    """Make a user's name safe to draw: one line, shortened in the middle, never mathematics."""
    text = printable(str(name))
    if len(text) > longest:
        text = f"{text[: longest - 9]}…{text[-8:]}"
    return text.replace("$", r"\$")


def unescaped(text: str) -> str:
    """Return a drawn text as it reads, undoing the escapes of `label`."""
    return text.replace(r"\$", "$")


def legend(owner: Figure | Axes, entries: Sequence[tuple[Artist, str]], **options: Any) -> None:
    """Add a legend: under a figure, or inside an axes."""
    if not entries:
        return
    if isinstance(owner, Figure):
        letters = int(12.5 * owner.get_figwidth())
        fitting = max(letters // (min(max(len(name) for _, name in entries), 36) + 7), 1)
        rows = -(-len(entries) // fitting)
        options = {"loc": "outside lower center", "ncols": -(-len(entries) // rows), **options}
    # The names go in afterwards, because matplotlib hides those that start with "_".
    box = owner.legend([artist for artist, _ in entries], ["name"] * len(entries), **options)
    for text, (_, name) in zip(box.get_texts(), entries, strict=True):
        text.set_text(label(name, 36))


def swatches(colours: Mapping[str, str]) -> list[tuple[Artist, str]]:
    """Return legend entries for filled areas, from their names and colours."""
    return [(Patch(color=fill), name) for name, fill in colours.items()]


class _RoundInUnit(ticker.AutoLocator):
    """Puts ticks at round numbers of a unit, such as hours, while the data stay in SI."""

    def __init__(self, factor: float) -> None:
        super().__init__()
        self.factor = factor

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        ticks = super().tick_values(vmin / self.factor, vmax / self.factor)
        return [tick * self.factor for tick in ticks]


def unit_axis(axis: Axis, name: str, unit: str) -> None:
    """Label an axis that holds SI values with a unit that suits it. Call it after plotting."""
    low, high = axis.get_view_interval()
    if axis.get_scale() == "log":
        log_ticks(axis)
        axis.set_major_formatter(lambda value, _: quantity(value, unit).replace(" ", " "))
        if unit == "s" and high >= 1e4:
            axis.set_major_formatter(lambda value, _: f"{value:,g} s")
        axis.set_label_text(name)
        return
    factor, shown = unit_for(max(abs(low), abs(high)), unit)
    axis.set_major_locator(_RoundInUnit(factor))
    axis.set_major_formatter(lambda value, _: f"{round(value / factor, 9) + 0.0:,g}")
    axis.set_label_text(f"{name} ({shown})")


def log_ticks(axis: Axis) -> None:
    """Give a logarithmic axis plain numbers, and enough of them over a short range."""
    low, high = axis.get_view_interval()
    axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if high < 200 * low else (1,)))
    axis.set_major_formatter(lambda value, _: f"{value:,g}")
    axis.set_minor_locator(ticker.NullLocator())


def percent_axis(axis: Axis, name: str) -> None:
    """Label an axis that holds shares from 0 to 1."""
    axis.set_major_formatter(lambda value, _: f"{round(100 * value, 9) + 0.0:g}%")
    axis.set_label_text(name)


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Name the rows of a horizontal chart, from the top down."""
    axes.set_yticks(range(len(names)), [label(name) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0, labelcolor=INK)
    axes.grid(False, axis="y")


def stacked_bars(
    axes: Axes,
    rows: Sequence[str],
    parts: Mapping[str, ArrayLike],
    colours: Mapping[str, str],
    notes: Sequence[str],
) -> dict[str, str]:
    """Draw a bar for each row with a note at its end. Return the colours of the parts that show."""
    left = np.zeros(len(rows))
    shown = {}
    for name, values in parts.items():
        widths = np.nan_to_num(np.asarray(values, dtype=float))
        if widths.any():
            axes.barh(range(len(rows)), widths, 0.6, left, color=colours[name], linewidth=0)
            shown[name] = colours[name]
            left = left + widths
    for row, note in enumerate(notes):
        place = (float(left[row]), row)
        axes.annotate(note, place, (5, 0), textcoords="offset points", va="center", fontsize=9)
    name_rows(axes, rows)
    axes.set_xlim(0, 1.2 * left.max(initial=0) or 1)
    return shown
