"""The layout of a study's figures, in the size of a paper's column."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from edgelark.analysis.drawing import style
from edgelark.analysis.drawing.page import Plot
from edgelark.analysis.study.part import Cell
from edgelark.analysis.study.selection import Selection
from edgelark.analysis.study.tables import variant_name
from edgelark.simcore.storage.folder import file_name

_MARKERS = "osD^vPX<>p*h"
_DASHES = ("-", "--", ":")

Panels = dict[str, list[Cell]]


class FigureLayout:
    """Lays a part's cells out in panels. Each of `agents` keeps its colour and marker."""

    def __init__(self, selection: Selection, agents: Sequence[str]) -> None:
        self.selection, self.part = selection, selection.part
        self.agents = agents if len(agents) <= len(style.PALETTE) else self.part.agents

    def join(self, curves: Mapping[str, str]) -> None:
        """Give the curve that some agents form the colour of its first, while colours last."""
        self.agents = [curves.get(agent, agent) for agent in self.agents]
        if len(self.agents) > len(style.PALETTE):
            self.agents = list(dict.fromkeys(self.agents))

    def look(self, agent: str) -> dict[str, Any]:
        index = self.agents.index(agent)
        dashes = _DASHES[index // len(style.PALETTE) % len(_DASHES)]
        marker = _MARKERS[index % len(_MARKERS)]
        # Open markers, so that agents with equal figures both show.
        return {"color": style.colour(index), "marker": marker, "mfc": "none", "linestyle": dashes}

    def panels(self, along: Sequence[str], cells: Sequence[Cell] | None = None) -> Panels:
        panels: Panels = {}
        for cell in self.part.cells if cells is None else cells:
            rest = {key: value for key, value in cell.variant.items() if key not in along}
            panels.setdefault(variant_name(rest), []).append(cell)
        return panels

    def plot(
        self,
        name: str,
        title: str,
        caption: str,
        panels: Panels,
        draw: Callable[[Axes, list[Cell]], None],
        finish: Callable[[Axes], None],
        panel_height_in: float = 2.6,
        more_keys: Sequence[tuple[Line2D, str]] = (),
        **legend: Any,
    ) -> Plot:
        shown = _spread(list(panels.items()), self.selection.most_panels)
        columns = min(len(shown), 2 if len(shown) == 4 else 3)
        rows = math.ceil(len(shown) / columns)
        agents = list(dict.fromkeys(cell.agent for _, cells in shown for cell in cells))
        height_in = 0.7 + panel_height_in * rows + 0.06 * len(agents)
        figure, axes = style.new_figure(rows, columns, height_in, sharex=True, sharey=True)
        figure.set_figwidth(min(2.6 + 3 * columns, style.WIDTH_IN))
        for each, (heading, cells) in zip(axes, shown, strict=False):
            draw(each, cells)
            # Bold would put a second font in the PDF, which takes as long as drawing a panel.
            each.set_title(style.label(heading, 44), fontweight="normal")
        for index, each in enumerate(axes[: len(shown)]):
            finish(each)
            each.tick_params(labelbottom=True)
            each.yaxis.label.set_visible(index % columns == 0)
        for each in axes[len(shown) :]:
            each.remove()
        keys = [(Line2D([], [], **self.look(a) | legend), a) for a in agents]
        style.legend(figure, [*keys, *more_keys])
        if len(panels) > len(shown):
            caption += f" Of {len(panels):,} panels, {len(shown)} from first to last are shown."
        return self.named(name, figure, title, caption)

    def named(self, name: str, figure: Figure, title: str, caption: str) -> Plot:
        return Plot(file_name(f"{self.part.name}-{name}"), figure, title, caption)


def _spread(panels: list[tuple[str, list[Cell]]], most: int) -> list[tuple[str, list[Cell]]]:
    places = np.linspace(0, len(panels) - 1, min(len(panels), most))
    return [panels[round(place)] for place in places]
