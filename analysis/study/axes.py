"""What a study's figures put on an axis: the steps of a key, a metric, and intervals."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from edgelark.analysis.drawing import style
from edgelark.analysis.study import metrics
from edgelark.analysis.study.part import StudyPart
from edgelark.simcore.arrays import Floats
from edgelark.simcore.inputs.units import in_one_unit

MOST_NAMES = 12  # side by side; more go in rows
MOST_BARS = 15  # along a line; more would hide it
_BAND_ALPHA = 0.13
_SMALL = 0.01  # of a whole share, or of the greatest count
_MOST_DECADES = {"x": 4, "y": 8}  # that have a label

Ends = tuple[Floats, Floats]


class Steps:
    """The steps of a key along an axis: at their numbers if they have such, or else in turn."""

    def __init__(self, steps: Sequence[tuple[str | float, ...]], are_labels: bool = False) -> None:
        numbers, unit = in_one_unit([step[0] for step in steps]) or ([], "")
        self.ordered = len(set(numbers)) == len(steps) and not are_labels
        self.unit = unit if self.ordered else ""
        places = numbers if self.ordered else range(len(steps))
        self.place: dict[tuple[str | float, ...], float] = dict(zip(steps, places, strict=True))
        self.names = [", ".join(map(str, step)) for step in steps]

    def across(self, axes: Axes, name: str) -> None:
        """Mark them along the x axis."""
        xs = list(self.place.values())
        if not self.ordered:
            names = [style.label(each, 24) for each in self.names]
            slant: Any = {"rotation": 30, "ha": "right"} if len("".join(names)) > 30 else {}
            axes.set_xticks(xs, names, **slant)
            axes.set_xlim(-0.5, len(xs) - 0.5)
            axes.grid(False, axis="x")
        elif min(xs) > 0 and max(xs) >= 16 * min(xs) and _is_geometric(xs):
            axes.set_xscale("log")
            style.log_ticks(axes.xaxis)
        if self.ordered and len(xs) <= 8:
            axes.set_xticks(xs, [f"{x:,g}" for x in xs])
        axes.set_xlabel(style.label(name, 50) + f" ({self.unit})" * bool(self.unit))

    def down(self, axes: Axes, name: str) -> None:
        """Mark them as rows."""
        style.name_rows(axes, self.names)
        axes.tick_params(axis="y", left=False)
        between = np.arange(1, len(self.names)) - 0.5
        axes.hlines(between, 0, 1, style.FAINT, transform=axes.get_yaxis_transform(), lw=0.6)
        axes.set_ylabel(style.label(name, 50))


def mean_axis(axis: Axis, part: StudyPart, metric: str) -> None:
    """Label an axis of the cells' means. That of a rare event is logarithmic, down to a 0."""
    name_axis(axis, part, metric)
    if not is_logarithmic(part, metric):
        return
    means, lows, highs = np.array([part.get(cell, metric) for cell in part.cells]).T
    highs = np.fmax(means, highs)
    least = np.nanmin(np.where(means > 0, means, np.where(highs > 0, highs, np.nan)))
    first, top = math.floor(math.log10(least / 2)), 1.5 * np.nanmax(highs)
    bottom = np.nanmin(np.fmin(means, lows)) / 1.5
    ticks = 10.0 ** np.arange(first, math.floor(math.log10(top)) + 1)
    if len(ticks) <= 2:
        ticks = np.outer(ticks, (1, 3)).ravel()
    if bottom < ticks[0]:
        bottom = -0.15 * ticks[0]
    name, formatter = "x" if axis is axis.axes.xaxis else "y", axis.get_major_formatter()
    getattr(axis.axes, f"set_{name}scale")("symlog", linthresh=ticks[0], linscale=0.6)
    step = math.ceil(len(ticks) / _MOST_DECADES[name])
    axis.set_ticks([0, *ticks[step - 1 :: step]])  # no nearer to the 0 than to each other
    axis.set_ticks([], minor=True)
    axis.set_major_formatter(formatter)
    axis.axes.set(**{f"{name}lim": (bottom, top)})
    axis.set_label_text(f"{axis.get_label_text()} (log scale)")


def is_logarithmic(part: StudyPart, metric: str) -> bool:
    """Say whether some cell saw an event so seldom that a linear axis would show it as 0."""
    if not (metrics.is_share(metric) or metrics.is_count(metric)):
        return False
    means = [mean for cell in part.cells if math.isfinite(mean := part.get(cell, metric)[0])]
    small = _SMALL * (1 if metrics.is_share(metric) else max(means, default=0))
    return any(0 < mean < small for mean in means) and min(means) >= 0


def name_axis(axis: Axis, part: StudyPart, metric: str) -> None:
    name, unit = style.label(metrics.title(metric), 44), metrics.unit(metric)
    if unit == "%":
        means = (part.get(cell, metric)[0] for cell in part.cells)
        if not any(mean < 0 or mean > 1 for mean in means):  # a user's "share" may be any size
            _keep_to_shares(axis)
        style.percent_axis(axis, name)
    elif unit:
        style.unit_axis(axis, name, unit)
    else:
        axis.set_major_formatter(lambda value, _: f"{round(value, 12) + 0.0:,g}")
        axis.set_label_text(name)


def bars(axes: Axes, xs: Ends, ys: Ends, colour: str, cap: str = "") -> None:
    """Draw intervals from end to end as one broken line, which costs far less than `errorbar`."""
    x, y = (np.column_stack([*ends, np.full(len(ends[0]), np.nan)]).ravel() for ends in (xs, ys))
    axes.plot(x, y, color=colour, linewidth=0.9, marker=cap, markersize=4, zorder=1.9)


def band(axes: Axes, xs: Floats, low: Floats, high: Floats, colour: str) -> None:
    axes.fill_between(xs, low, high, color=colour, alpha=_BAND_ALPHA, linewidth=0)


def level_band(axes: Axes, low: float, high: float, colour: str) -> None:
    axes.axhspan(low, high, color=colour, alpha=_BAND_ALPHA, linewidth=0)


def _is_geometric(values: Sequence[float]) -> bool:
    """Say whether values lie more evenly on a logarithmic axis than on a linear one."""
    gaps, ratios = np.diff(sorted(values)), np.diff(np.log(sorted(values)))
    return bool(ratios.max() / ratios.min() < gaps.max() / gaps.min())


def _keep_to_shares(axis: Axis) -> None:
    """An interval may reach past 0 or 100%, where no share lies."""
    low, high = axis.get_view_interval()
    edge = 0.03 * (min(high, 1) - max(low, 0))
    limits = max(low, -edge), min(high, 1 + edge)
    (axis.axes.set_xlim if axis is axis.axes.xaxis else axis.axes.set_ylim)(limits)
