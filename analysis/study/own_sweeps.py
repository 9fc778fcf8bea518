"""Figures of agents that vary an option of their own: curves, beside flat lines for the rest."""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from edgelark.analysis.drawing.page import Plot
from edgelark.analysis.study import metrics
from edgelark.analysis.study.axes import Steps, bars, level_band, mean_axis
from edgelark.analysis.study.figure_layout import FigureLayout
from edgelark.analysis.study.part import Cell

_CAPTION = "Bars and bands are 95% intervals. A dashed line is an agent that does not vary it."


def own_sweeps(layout: FigureLayout) -> Iterator[Plot]:
    for option in dict.fromkeys(name for cell in layout.part.cells for name in cell.own):
        sweep = _Sweep(layout, option)
        if len(sweep.steps.place) > 1:
            yield from map(sweep.over_option, layout.selection.wanted())


class _Sweep(FigureLayout):
    def __init__(self, layout: FigureLayout, option: str) -> None:
        super().__init__(layout.selection, layout.agents)
        self.option = option
        self.cells = [copy(cell) for cell in self.part.cells if option in cell.own or not cell.own]
        self.steps = Steps(list(dict.fromkeys((c.own[option],) for c in self.cells if c.own)))
        self.curves = {cell.agent: self._curve(cell) for cell in self.cells if cell.own}
        for cell in self.cells:
            cell.agent = self.curves.get(cell.agent, cell.agent)
        self.join(self.curves)

    def _curve(self, cell: Cell) -> str:
        rest = ", ".join(f"{k}: {value}" for k, value in cell.own.items() if k != self.option)
        is_taken = cell.family in self.part.agents
        return f"{cell.family} ({rest or 'varied'})" if rest or is_taken else cell.family

    def look(self, agent: str) -> dict[str, Any]:
        flat = {} if agent in self.curves.values() else {"marker": "", "linestyle": "--"}
        return super().look(agent) | flat

    def over_option(self, metric: str) -> Plot:
        ordered, place = self.steps.ordered, self.steps.place

        def draw(axes: Axes, cells: list[Cell]) -> None:
            curves: dict[str, list[list[float]]] = {}
            for cell in (cell for cell in cells if cell.own):
                point = [place[(cell.own[self.option],)], *self.part.get(cell, metric)]
                curves.setdefault(cell.agent, []).append(point)
            for name, points in curves.items():
                xs, mean, low, high = np.array(sorted(points)).T
                look: Any = self.look(name) | ({} if ordered else {"linestyle": "none"})
                axes.plot(xs, mean, **look)
                bars(axes, (xs, xs), (low, high), look["color"], cap="_")
            for cell in (cell for cell in cells if not cell.own):
                self._draw_flat(axes, cell, metric)

        def finish(axes: Axes) -> None:
            self.steps.across(axes, self.option)
            axes.autoscale_view()
            mean_axis(axes.yaxis, self.part, metric)

        title = f"{metrics.title(metric)} against {self.option}"
        panels = self.panels((), self.cells)
        return self.plot(f"{metric}-by-own-{self.option}", title, _CAPTION, panels, draw, finish)

    def _draw_flat(self, axes: Axes, cell: Cell, metric: str) -> None:
        mean, low, high = self.part.get(cell, metric)
        look = self.look(cell.agent)
        if np.isfinite(mean):
            axes.axhline(mean, **look)
        if np.isfinite(low):
            level_band(axes, low, high, look["color"])
