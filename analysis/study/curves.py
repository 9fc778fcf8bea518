"""A study's figures of recorded series and of training."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from edgelark.analysis.drawing.page import Plot
from edgelark.analysis.study import metrics
from edgelark.analysis.study.axes import band, name_axis
from edgelark.analysis.study.estimates import interval
from edgelark.analysis.study.figure_layout import FigureLayout
from edgelark.analysis.study.part import Cell
from edgelark.simcore.arrays import Floats

Curve = tuple[Floats, Floats]  # x for each step; y as (step, training seed, seed)


def series(layout: FigureLayout, name: str, against: str) -> Iterator[Plot]:
    """Average the runs step by step, as far as the shortest of them goes."""
    curves = {}
    for cell in layout.part.cells:
        lengths = (
            len(result["series"][each])
            for result in cell.results
            for each in {name, against} - {"time", "step"}
        )
        if (steps := min(lengths, default=0)) and len(cell.results) == len(cell.runs):
            ys = np.array([result["series"][name][:steps] for result in cell.results])
            xs = ys[:, :, 0] if against == "time" else np.arange(1.0, steps + 1)[None]
            if against not in ("time", "step"):
                xs = np.array([r["series"][against][:steps] for r in cell.results])[:, :, 1]
            curves[cell] = xs.mean(axis=0), ys[:, :, 1].T.reshape(steps, len(cell.rows), -1)
    x_name = f"custom.{'simulated_time_s' if against == 'time' else against}"
    metric = f"custom.{name}"
    title = f"{metrics.title(metric)} against {metrics.title(x_name).lower()}"
    yield from _curves(layout, f"{name}-against-{against}", title, curves, x_name, metric)


def learning(layout: FigureLayout, drawn: set[object]) -> Iterator[Plot]:
    """Draw each policy once, though it serve several variants, with bands over training seeds.

    `drawn` is shared among a study's parts, so that none repeats another's trainings.
    """
    trained: dict[tuple[str, str], Cell] = {}
    for cell in layout.part.cells:
        if cell.trainings:
            trained.setdefault((cell.agent, cell.trainings[0]["key"]), cell)
    if (keys := frozenset(key for _, key in trained)) in drawn:
        return
    drawn.add(keys)
    tables = {cell: [each["curve"] for each in cell.trainings] for cell in trained.values()}
    for column in dict.fromkeys(n for found in tables.values() for n in found[0] if n != "steps"):
        curves = {}
        for cell, found in tables.items():
            if column in found[0] and (steps := min(len(each[column]) for each in found)):
                values = np.array([each[column][:steps] for each in found], dtype=float)
                xs = np.mean([each["steps"][:steps] for each in found], axis=0)
                curves[cell] = xs, values.T[:, None, :]
        metric = column if "." in column or column in metrics.FIGURES else f"custom.{column}"
        title = f"{metrics.title(metric)} during training"
        yield from _curves(layout, f"learning-{column}", title, curves, "Training steps", metric)


def _curves(
    layout: FigureLayout, name: str, title: str, curves: dict[Cell, Curve], x_name: str, metric: str
) -> Iterator[Plot]:
    if not curves:
        return
    found = {cell: interval(values)[:2] for cell, (_, values) in curves.items()}
    means, margins = (np.concatenate(each) for each in zip(*found.values(), strict=True))
    reach = _reach(means, margins)

    def draw(axes: Axes, cells: list[Cell]) -> None:
        for cell in cells:
            xs, (mean, margin), look = curves[cell][0], found[cell], layout.look(cell.agent)
            axes.plot(xs, mean, markevery=max(len(xs) // 6, 1), **look)
            limits = axes.dataLim.frozen()
            band(axes, xs, mean - margin, mean + margin, look["color"])
            axes.dataLim.set(limits)
            for edge in (mean - margin, mean + margin):
                axes.update_datalim(np.column_stack([xs, np.clip(edge, *reach)]))

    def finish(axes: Axes) -> None:
        axes.autoscale_view()
        axes.locator_params(axis="x", nbins=5)
        name_axis(axes.xaxis, layout.part, x_name)
        name_axis(axes.yaxis, layout.part, metric)

    is_cut = ((means - margins < reach[0]) | (means + margins > reach[1])).any()
    caption = (
        "Bands are 95% intervals." if np.isfinite(margins).any() else "One seed gives no interval."
    )
    caption += " The widest reach past the axis." * bool(is_cut)
    yield layout.plot(name, title, caption, layout.panels((), list(curves)), draw, finish)


def _reach(means: Floats, margins: Floats) -> tuple[float, float]:
    """Return how far an axis follows its bands: a few wide steps must not flatten the curves."""
    if not (known := np.isfinite(means + margins)).any():
        return -math.inf, math.inf
    low, high = float(np.nanmin(means)), float(np.nanmax(means))
    room = max(high - low, 4 * float(np.median(margins[known])))
    return (low - room, high + room) if room else (-math.inf, math.inf)
