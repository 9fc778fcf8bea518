"""A study's figures of its metrics: against each key, by agent, and against energy."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from edgelark.analysis.drawing import style
from edgelark.analysis.drawing.page import Plot
from edgelark.analysis.study import metrics
from edgelark.analysis.study.axes import MOST_NAMES, Steps, band, bars, name_axis
from edgelark.analysis.study.figure_layout import FigureLayout
from edgelark.analysis.study.part import Cell

_MOST_BARS = 15  # along a line; more would hide it, and become a band
_TALLEST_IN = 24.0
_TRADE_OFFS = {"age": "aoi.mean_s", "misses": "deadline_miss_rate"}
_INTERVALS, _BANDS = "Bars are 95% intervals.", "Bands are 95% intervals."


def of_metrics(layout: FigureLayout) -> Iterator[Plot]:
    part, selection = layout.part, layout.selection
    if selection.is_own_sweep():
        return
    for metric, dimensions in selection.wanted().items():
        for keys in dimensions:
            yield _against(layout, metric, keys)
        if not selection.dimensions:
            yield _by_agent(layout, metric)
    for name, metric in _TRADE_OFFS.items():
        wanted = not part.asked or {metric, "energy.device_j"} <= set(part.metrics)
        if wanted and part.defined(metric) and part.defined("energy.device_j"):
            yield _trade_off(layout, name, metric)


def _against(layout: FigureLayout, metric: str, keys: list[str]) -> Plot:
    part, steps = layout.part, Steps(layout.part.steps(keys), are_labels=keys == ["case"])
    ordered, place = steps.ordered, steps.place
    banded = ordered and len(place) > _MOST_BARS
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
        name_axis(axes.xaxis if in_rows else axes.yaxis, layout.part, metric)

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
        mean, _, high = layout.part.get(cell, metric)
        axes.barh(
            row,
            mean,
            0.6,
            xerr=high - mean,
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
    name_axis(axes.xaxis, layout.part, metric)
    axes.set_xlim(right=right)  # room for the labels
    return layout.named(metric, figure, metrics.title(metric), _INTERVALS)


def _trade_off(layout: FigureLayout, name: str, metric: str) -> Plot:
    part, energy = layout.part, "energy.device_j"
    along = next(iter(layout.selection.dimensions), [])
    if layout.selection.is_brief:
        along = layout.selection.longest
    crowded = len(layout.part.steps(along)) > _MOST_BARS
    is_path = bool(along) and not (crowded and along == ["case"])
    joined: dict[str, Any] = {} if is_path else {"linestyle": "none"}

    def draw(axes: Axes, cells: list[Cell]) -> None:
        for agent in part.agents:
            if mine := [cell for cell in cells if cell.agent == agent]:
                x, left, right = np.array([part.get(cell, metric) for cell in mine]).T
                y, bottom, top = np.array([part.get(cell, energy) for cell in mine]).T
                look = layout.look(agent) | joined
                axes.plot(x, y, linewidth=1, **look)
                if is_path or not along:
                    filled: dict[str, Any] = {"mfc": look["color"], "zorder": 3}
                    axes.plot(x[:1], y[:1], **look | filled)
                if not crowded:
                    xs = np.append(left, x), np.append(right, x)
                    bars(axes, xs, (np.append(y, bottom), np.append(y, top)), look["color"])

    def finish(axes: Axes) -> None:
        name_axis(axes.xaxis, layout.part, metric)
        name_axis(axes.yaxis, layout.part, energy)

    caption = f"Lower left is better. {'Points are means.' if crowded else _INTERVALS}"
    if is_path:
        caption += f" Each line follows {along[0]}, from its first value at the filled marker."
    title = f"Energy against {'age' if name == 'age' else 'deadline misses'}"
    panels = layout.panels(along)
    return layout.plot(f"energy-and-{name}", title, caption, panels, draw, finish, **joined)
