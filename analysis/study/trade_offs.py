"""A study's figures of one metric against another."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from edgelark.analysis.drawing.page import Plot
from edgelark.analysis.study import metrics
from edgelark.analysis.study.axes import MOST_BARS, bars, mean_axis
from edgelark.analysis.study.comparison import is_rival
from edgelark.analysis.study.figure_layout import FigureLayout
from edgelark.analysis.study.part import Cell, StudyPart

_ENERGY = "energy.device_j"
_USUAL = {
    "latency": ("latency.mean_s", "latency"),
    "age": ("aoi.mean_s", "age"),
    "misses": ("deadline_miss_rate", "deadline misses"),
}
_FRONT = "Pareto front"
_HALO: dict[str, Any] = {"color": "#cfd5dc", "marker": "o", "markersize": 13, "linewidth": 3}
_OF_AGENTS = ("agent", "objective")  # varying these keys leaves the problem as it is


def trade_offs(layout: FigureLayout) -> Iterator[Plot]:
    """Yield those that the study asks for, and energy against latency, age and misses."""
    part, curves = layout.part, _Curves(layout)
    for pair in dict.fromkeys(map(tuple, part.trade_offs)):
        (x, x_sign), (y, y_sign) = map(metrics.signed, pair)
        if part.defined(x) and part.defined(y):
            title = f"{metrics.title(y)} against {metrics.title(x)}"
            directions = x_sign or part.direction(x), y_sign or part.direction(y)
            yield curves.against(x, y, f"{y}-against-{x}", title, directions)
    for name, (metric, words) in () if layout.selection.is_own_sweep() else _USUAL.items():
        wanted = not part.asked or {metric, _ENERGY} <= set(part.metrics)
        if wanted and part.defined(metric) and part.defined(_ENERGY):
            title = f"Energy against {words}"
            yield curves.against(metric, _ENERGY, f"energy-and-{name}", title, (-1, -1))


def pareto_front(part: StudyPart, cells: Sequence[Cell], directions: dict[str, int]) -> list[Cell]:
    """Return, in order along the front, the cells whose two means no other cell improves on."""
    gains = {
        cell: [sign * part.get(cell, metric)[0] for metric, sign in directions.items()]
        for cell in cells
        if all(is_rival(part, cell, metric) for metric in directions)
        and not part.has_free_drops(cell)
    }
    front: list[Cell] = []
    for cell in sorted(gains, key=gains.__getitem__, reverse=True):
        if not front or gains[cell][-1] > gains[front[-1]][-1] or gains[cell] == gains[front[-1]]:
            front.append(cell)
    return front


def _problems(cells: Sequence[Cell]) -> list[list[Cell]]:
    """Group the cells that are rivals: a light load would otherwise dominate a heavy one."""
    found: dict[tuple[str | float, ...], list[Cell]] = {}
    for cell in cells:
        given = (v for key, v in cell.variant.items() if key.partition(".")[0] not in _OF_AGENTS)
        found.setdefault(tuple(given), []).append(cell)
    return list(found.values())


def _better(x_direction: int, y_direction: int) -> str:
    if not (x_direction and y_direction):
        return "There is no Pareto front, since a metric has no direction. Give it a sign. "
    corner = "Upper" if y_direction > 0 else "Lower", "right" if x_direction > 0 else "left"
    return f"{' '.join(corner)} is better. "


class _Curves(FigureLayout):
    """A curve follows the study's first varied key or, without one, an agent's own `vary`."""

    def __init__(self, layout: FigureLayout) -> None:
        super().__init__(layout.selection, layout.agents)
        part, selection = self.part, self.selection
        self.along = selection.longest if selection.is_brief else [*selection.dimensions, []][0]
        self.follows = self.along[:1]
        self.cells = [copy(cell) for cell in part.cells]
        points = len(part.steps(self.along))
        if not self.along:
            # Over two options at once, a line would double back.
            swept = [c for c in self.cells if len(c.own) == 1 and c.family not in part.agents]
            families = {cell.agent: cell.family for cell in swept}
            self.follows = list(dict.fromkeys(name for cell in swept for name in cell.own))
            self.join(families)
            for cell in swept:
                cell.agent = cell.family
            points = max([1, *map([cell.agent for cell in swept].count, families.values())])
        self.is_crowded = points > MOST_BARS
        if self.is_crowded and self.along == ["case"]:
            self.follows = []

    def against(self, x: str, y: str, name: str, title: str, directions: tuple[int, int]) -> Plot:
        joined: dict[str, Any] = {} if self.follows else {"linestyle": "none"}

        panels = self.panels(self.along, self.cells)
        has_front = all(directions) and any(len(each) > 1 for each in _problems(self.cells))
        is_one_front = all(len(_problems(cells)) == 1 for cells in panels.values())
        halo: Any = _HALO | {"linestyle": "-" if is_one_front else "none"}

        def draw(axes: Axes, cells: list[Cell]) -> None:
            for agent in dict.fromkeys(cell.agent for cell in cells):
                own = [cell for cell in cells if cell.agent == agent]
                self._draw(axes, own, x, y, self.look(agent) | joined)
            for rivals in _problems(cells) if has_front else ():
                front = pareto_front(self.part, rivals, dict(zip((x, y), directions, strict=True)))
                xs, ys = ([self.part.get(cell, each)[0] for cell in front] for each in (x, y))
                axes.plot(xs, ys, drawstyle="steps-post", zorder=1.8, label=_FRONT, **halo)

        def finish(axes: Axes) -> None:
            mean_axis(axes.xaxis, self.part, x)
            mean_axis(axes.yaxis, self.part, y)

        caption = _better(*directions)
        caption += "Points are means." if self.is_crowded else "Bars are 95% intervals."
        if self.follows:
            keys = " or ".join(self.follows)
            caption += f" Each line follows {keys}, from its first value at the filled marker."
        if has_front:
            whose = "other" if is_one_front else "other agent in the same variant"
            caption += f" The front has the means that no {whose} improves on in both metrics."
            if any(self.part.overspent(c) or self.part.has_free_drops(c) for c in self.cells):
                caption += " It leaves out those that overspent a budget or dropped tasks for free."
        more = [(Line2D([], [], **halo | {"markersize": 9}), _FRONT)] * has_front
        return self.plot(name, title, caption, panels, draw, finish, more_keys=more, **joined)

    def _draw(self, axes: Axes, cells: list[Cell], x: str, y: str, look: dict[str, Any]) -> None:
        xs, left, right = np.array([self.part.get(cell, x) for cell in cells]).T
        ys, bottom, top = np.array([self.part.get(cell, y) for cell in cells]).T
        axes.plot(xs, ys, linewidth=1, **look)
        if self.follows or not self.along:
            filled: dict[str, Any] = {"mfc": look["color"], "zorder": 3}
            axes.plot(xs[:1], ys[:1], **look | filled)
        if not self.is_crowded:
            across = np.append(left, xs), np.append(right, xs)
            bars(axes, across, (np.append(ys, bottom), np.append(ys, top)), look["color"])
