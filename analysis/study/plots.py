"""A study's figures of its metrics: against each key, and by agent."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from edgelark.analysis.drawing import style
from edgelark.analysis.drawing.page import Plot
from edgelark.analysis.study import metrics
from edgelark.analysis.study.axes import (
    MOST_BARS,
    MOST_NAMES,
    Steps,
    band,
    bars,
    is_logarithmic,
    mean_axis,
)
from edgelark.analysis.study.figure_layout import FigureLayout
from edgelark.analysis.study.part import Cell

_TALLEST_IN = 24.0
_INTERVALS, _BANDS = "Bars are 95% intervals.", "Bands are 95% intervals."


def of_metrics(layout: FigureLayout) -> Iterator[Plot]:
    selection = layout.selection
    if selection.is_own_sweep():
        return
    for metric, dimensions in selection.wanted().items():
        for keys in dimensions:
            yield _against(layout, metric, keys)
        if not selection.dimensions:
            yield _by_agent(layout, metric)


def _against(layout: FigureLayout, metric: str, keys: list[str]) -> Plot:
    part, steps = layout.part, Steps(layout.part.steps(keys), are_labels=keys == ["case"])
    ordered, place = steps.ordered, steps.place
    banded = ordered and len(place) > MOST_BARS
    in_rows = not ordered and len(place) > MOST_NAMES
    joined: dict[str, Any] = {} if ordered else {"linestyle": "none"}

    def draw(axes: Axes, cells: list[Cell]) -> None:
        for index, agent in enumerate(part.agents):
            mine = {place[tuple(c.variant[k] for k in keys)]: c for c in cells if c.agent == agent}
            if not mine:
                continue
            mean, low, high = np.array([part.get(mine[x], metric) for x in sorted(mine)]).T
            aside = 0.0 if ordered else 0.6 * ((index + 0.5) / len(part.agents) - 0.5)
            xs, look = np.add(sorted(mine), aside), layout.look(agent) | joined
            if banded:
                axes.plot(xs, mean, markevery=(index, len(place) // 6), **look)
                band(axes, xs, low, high, look["color"])
            elif in_rows:
                axes.plot(mean, xs, markersize=4, **look)
                bars(axes, (low, high), (xs, xs), look["color"])
            else:
                axes.plot(xs, mean, **look)
                bars(axes, (xs, xs), (low, high), look["color"], cap="_")

    def finish(axes: Axes) -> None:
        name = "" if keys == ["case"] else keys[0] if ordered else ", ".join(keys)
        (steps.down if in_rows else steps.across)(axes, name)
        mean_axis(axes.xaxis if in_rows else axes.yaxis, layout.part, metric)

    return layout.plot(
        f"{metric}-by-{keys[0]}",
        f"{metrics.title(metric)} against {', '.join(keys)}",
        _BANDS if banded else _INTERVALS,
        layout.panels(keys),
        draw,
        finish,
        min(0.18 * len(place), _TALLEST_IN) if in_rows else 2.6,
        **joined,
    )


def _by_agent(layout: FigureLayout, metric: str) -> Plot:
    cells = layout.part.cells
    figure, (axes,) = style.new_figure(height_in=0.9 + 0.3 * len(cells))
    figure.set_figwidth(6.4)
    for row, cell in enumerate(cells):
        mean, low, high = layout.part.get(cell, metric)
        axes.barh(
            row,
            mean,
            0.6,
            xerr=np.maximum([[mean - low], [high - mean]], 0),
            capsize=2,
            color=layout.look(cell.agent)["color"],
            ecolor=style.MUTED,
        )
        end = np.nanmax([mean, high, 0.0])
        text = metrics.written(metric, mean)
        axes.annotate(text, (end, row), (5, 0), textcoords="offset points", va="center")
    axes.margins(x=0.16)
    style.name_rows(axes, [cell.agent for cell in cells])
    right = axes.get_xlim()[1]
    mean_axis(axes.xaxis, layout.part, metric)
    if is_logarithmic(layout.part, metric):
        right = 4 * axes.get_xlim()[1]
    axes.set_xlim(right=right)  # room for the labels
    return layout.named(metric, figure, metrics.title(metric), _INTERVALS)
