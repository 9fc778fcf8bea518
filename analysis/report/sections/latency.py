"""The report's section on latency."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from edgelark.analysis.drawing import style
from edgelark.analysis.drawing.page import MOST_ROWS, Plot, Section, Table
from edgelark.analysis.formatting import seconds
from edgelark.analysis.run.cell import cell_counts
from edgelark.analysis.run.data import Mask, RunData, lookup
from edgelark.analysis.run.wording import STAGE_WORDS, whole_backhaul
from edgelark.simcore.arrays import Floats
from edgelark.simcore.vocabulary import LATE, STAGES

MOST_FLOWS = 6
ENOUGH_FOR_P999 = 1_000  # with fewer tasks it only repeats the highest
_FIGURES = {
    "Mean": "mean_s",
    "Median": "p50_s",
    "95th percentile": "p95_s",
    "99th percentile": "p99_s",
    "99.9th percentile": "p999_s",
    "Highest": "max_s",
}
_STAGE_COLOURS = {
    STAGE_WORDS["held_s"].title: style.GREY,
    STAGE_WORDS["uplink_wait_s"].title: style.SKY,
    STAGE_WORDS["uplink_s"].title: style.BLUE,
    STAGE_WORDS["backhaul_s"].title: style.GREEN,
    STAGE_WORDS["cpu_wait_s"].title: style.YELLOW,
    STAGE_WORDS["cpu_s"].title: style.ORANGE,
    STAGE_WORDS["downlink_s"].title: style.PURPLE,
    STAGE_WORDS["off_s"].title: style.INK,
}


def latency_section(run: RunData) -> Section:
    done = run.measured & run.finished
    if not done.any():
        return Section("Latency", ["No measured task finished."])
    text = "Latency runs from a task's arrival to its end. It covers the tasks that finished, "
    text += "late ones included, so a policy that drops its slowest tasks looks faster here."
    flows = [int(flow) for flow in np.flatnonzero(np.bincount(run.flow[done]))]
    if len(flows) > MOST_FLOWS:
        text += f" The figures show the first {MOST_FLOWS} of {len(flows):,} flows."
    flows = flows[:MOST_FLOWS]
    plots = [_distribution(run, done, flows), _stages(run, done, flows)]
    return Section("Latency", [text, _table(run), *plots])


def _table(run: RunData) -> Table:
    flows = list(run.summary["flows"].items())
    flows += [("All flows", run.summary)] * (1 < len(flows) < MOST_ROWS)
    tails_s = [
        lookup(figures, "latency.p999_s")
        if figures["tasks"]["on_time"] + figures["tasks"]["late"] >= ENOUGH_FOR_P999
        else None
        for _, figures in flows
    ]
    columns = {
        name: [lookup(figures, f"latency.{key}") for _, figures in flows]
        for name, key in _FIGURES.items()
    }
    columns["99.9th percentile"], caption = tails_s, ""
    if all(tail_s is None for tail_s in tails_s):
        del columns["99.9th percentile"]
    elif None in tails_s:
        caption = f"The 99.9th percentile needs {ENOUGH_FOR_P999:,} finished tasks."
    rows = [
        [name, *(seconds(column[row]) for column in columns.values())]
        for row, (name, _) in enumerate(flows)
    ]
    return Table(["Flow", *columns], rows, caption)


def _cumulative(values: Floats, total: int) -> tuple[Floats, Floats]:
    """Return at most about 600 corners of the distribution function, the tail's among them."""
    count = len(values)
    even = np.linspace(0, count - 1, 500).round()
    ranks = np.unique(np.concatenate([even, count - np.geomspace(1, count, 100)]).astype(int))
    corners = np.sort(values)[ranks]
    return np.append(corners[0], corners), np.append(0, (ranks + 1) / total)


def _distribution(run: RunData, done: Mask, flows: list[int]) -> Plot:
    timed = bool((run.judged & done & np.isin(run.flow, flows)).any())
    figure, axes = style.new_figure(1, 2 if timed else 1, 3.4)
    entries = _draw_latency(axes[0], run, done, flows)
    caption = "The share of finished tasks that took at most a given time."
    if timed:
        _draw_against_deadline(axes[1], run, flows)
        entries.append((Line2D([], [], color=style.MUTED, linestyle="--", linewidth=1), "Deadline"))
        caption = "Latency is of finished tasks; a band spans a flow's deadlines where they vary. "
        caption += "Against the deadline, each task has its own, and those that never finished "
        caption += "count too, so a curve crosses the deadline at the share that was on time."
    style.legend(figure, entries if len(entries) > 1 else [])
    return Plot("latency", figure, "Distribution of latency", caption)


def _draw_latency(
    axes: Axes, run: RunData, done: Mask, flows: list[int]
) -> list[tuple[Artist, str]]:
    entries: list[tuple[Artist, str]] = []
    medians_s, top_s = [], 0.0
    for flow in flows:
        own, colour = done & (run.flow == flow), style.colour(flow)
        latency_s, shares = _cumulative(run.latency_s[own], int(own.sum()))
        (line,) = axes.step(latency_s, shares, where="post", color=colour)
        entries.append((line, run.flow_names[flow]))
        medians_s.append(latency_s[np.searchsorted(shares, 0.5)])
        deadline_s = _draw_deadlines(axes, run.due_s[own] - run.arrival_s[own], colour)
        top_s = max(top_s, latency_s[-1], deadline_s)
    _scale(axes, min(medians_s), top_s)
    axes.set_title("Latency")
    style.unit_axis(axes.xaxis, "Latency", "s")
    style.percent_axis(axes.yaxis, "Share of finished tasks")
    return entries


def _draw_deadlines(axes: Axes, deadlines_s: Floats, colour: str) -> float:
    """Mark a flow's deadline, or the range of them, and return the longest."""
    deadlines_s = deadlines_s[np.isfinite(deadlines_s)]
    if not len(deadlines_s):
        return 0.0
    shortest_s, longest_s = float(deadlines_s.min()), float(deadlines_s.max())
    if longest_s < 1.001 * shortest_s:
        axes.axvline(longest_s, color=colour, linestyle="--", linewidth=1)
    else:
        axes.axvspan(shortest_s, longest_s, color=colour, alpha=0.1, linewidth=0)
    return longest_s


def _draw_against_deadline(axes: Axes, run: RunData, flows: list[int]) -> None:
    top = 1.2
    by_flow = run.judged_within(run.flow)
    curves = []
    for flow in flows:
        judged = by_flow & (run.flow == flow)
        own = judged & run.finished
        if own.any():
            deadline_s = (run.due_s[own] - run.arrival_s[own]).clip(1e-9)
            ratios, shares = _cumulative(run.latency_s[own] / deadline_s, int(judged.sum()))
            curves.append((flow, ratios, shares))
            top = max(top, ratios[-1])
    for flow, ratios, shares in curves:
        ratios, shares = np.append(ratios, 2 * top), np.append(shares, shares[-1])
        axes.step(ratios, shares, where="post", color=style.colour(flow))
    axes.axvline(1, color=style.MUTED, linestyle="--", linewidth=1)
    _scale(axes, 0.4, top)
    if axes.get_xscale() == "log":
        style.log_ticks(axes.xaxis)
    axes.set(title="Against the deadline", xlabel="Latency ÷ deadline")
    style.percent_axis(axes.yaxis, "Share of tasks with a deadline")


def _scale(axes: Axes, typical: float, top: float) -> None:
    """Go logarithmic where a long tail would squeeze the body of a distribution."""
    if 0 < 20 * typical < top:
        axes.set(xscale="log", xlim=(typical / 10, 1.2 * top))
    else:
        axes.set_xlim(0, 1.05 * top or 1)
    axes.set_ylim(-0.02, 1.02)


def _stages(run: RunData, done: Mask, flows: list[int]) -> Plot:
    place = np.where(done, 2 * run.flow + (run.status == LATE) + 1, 0).astype(np.intp)
    size = 2 * len(run.flow_names) + 1
    counts = np.bincount(place, minlength=size)
    rows = {
        2 * flow + late + 1: f"{outcome}: {run.flow_names[flow]}" if len(flows) > 1 else outcome
        for flow in flows
        for late, outcome in enumerate(("On time", "Late"))
        if counts[2 * flow + late + 1]
    }
    shown = list(rows)
    means_s = {
        STAGE_WORDS[stage].title: np.bincount(place, run.column(stage), size)[shown] / counts[shown]
        for stage in STAGES
    }
    totals_s = np.sum(list(means_s.values()), axis=0)
    shares = {name: mean_s / totals_s.clip(1e-300) for name, mean_s in means_s.items()}
    figure, (axes,) = style.new_figure(height_in=1.2 + 0.34 * len(rows))
    notes = [seconds(total_s) for total_s in totals_s]
    colours = style.stacked_bars(axes, list(rows.values()), shares, _STAGE_COLOURS, notes)
    axes.set(xlim=(0, 1.1), xticks=np.linspace(0, 1, 6))
    style.percent_axis(axes.xaxis, "Share of latency")
    style.legend(figure, style.swatches(colours))
    caption = (
        "The stages of each finished task's last part, or of a graph's critical chain. "
        "The mean latency ends each bar."
    )
    if cell_counts(run.summary):
        caption += " In a 5G cell, sending includes the waits between an upload's blocks."
    if (backhaul := whole_backhaul(run.result)) != STAGE_WORDS["backhaul_s"]:
        caption += f" Backhaul is all time {backhaul.phrase}."
    return Plot("stages", figure, "Where the time went", caption)
