"""The report's section on age of information.

Percentiles are weighted by time, over all of a flow's devices. Without a given threshold or an
`age_limit`, the threshold is twice the mean gap between a device's tasks, to two digits and at most
half the run. That is the same under any agent, unless agents submit the tasks.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from edgelark.analysis.drawing import style
from edgelark.analysis.drawing.page import MOST_ROWS, Plot, Section, Table
from edgelark.analysis.formatting import number, percent, seconds
from edgelark.analysis.run import age
from edgelark.analysis.run.data import RunData, lookup

MOST_FLOWS = 6
INTERVALS = 150
TEETH = 25
_PERCENTILES = {"Median": 0.5, "95th percentile": 0.95, "99th percentile": 0.99}


class _Flow(NamedTuple):
    name: str
    rows: pd.DataFrame
    ramps: age.Ramps
    threshold_s: float
    share_above: float
    colour: str


def age_section(run: RunData) -> Section:
    tracked = age.tracked_flows(run)
    if not tracked:
        return Section("Age of information", ["No flow tracks its age."])
    flows = [_flow(run, name, rows) for name, rows in list(tracked.items())[:MOST_ROWS]]
    text = "A flow's age is the time since the arrival of its newest finished task, seen where the "
    text += "result goes. A late task refreshes it and a dropped one does not."
    if len(flows) > MOST_FLOWS:
        text += f" The figures show the first {MOST_FLOWS} of {len(tracked):,} flows."
    if len(tracked) > len(flows):
        text += f" The table has the first {len(flows)}."
    drawn = flows[:MOST_FLOWS]
    blocks = (
        text,
        _table(run, flows),
        _over_time(drawn),
        _thresholds(run, flows),
        _distribution(drawn),
    )
    return Section("Age of information", blocks)


def _flow(run: RunData, name: str, rows: pd.DataFrame) -> _Flow:
    devices = rows["code"].to_numpy()
    ramps = age.ramps(run, name, devices)
    threshold_s = run.age_threshold_s or float(rows["age_limit_s"].min())
    if np.isnan(threshold_s):
        threshold_s = age.default_threshold_s(run, name, devices)
    share = float(ramps.share_above(np.array([threshold_s]))[0])
    return _Flow(name, rows, ramps, threshold_s, share, style.colour(run.flow_names.index(name)))


def _figure(run: RunData, flow: _Flow, key: str) -> Any:
    return lookup(run.summary["flows"].get(flow.name, {}), f"aoi.{key}")


def _table(run: RunData, flows: list[_Flow]) -> Table:
    header = ["Flow", "Seen at", "Devices", "Mean age", *_PERCENTILES, "Highest", "Mean peak"]
    rows = []
    for flow in flows:
        mean_s, *tops_s = (_figure(run, flow, key) for key in ("mean_s", "max_s", "peak_mean_s"))
        percentiles_s = flow.ramps.percentiles_s(np.array(list(_PERCENTILES.values())))
        rows.append(
            [
                flow.name,
                " or ".join(flow.rows["age_at"].unique()),
                f"{len(flow.rows):,}",
                *(seconds(age_s) for age_s in (mean_s, *percentiles_s, *tops_s)),
                number(_figure(run, flow, "never_refreshed")),
            ]
        )
    caption = "Percentiles are exact and weighted by time, over all of a flow's devices."
    return Table([*header, "Never refreshed"], rows, caption, text_columns=2)


def _thresholds(run: RunData, flows: list[_Flow]) -> Table:
    """The time above the scenario's limits, and above the report's thresholds where they differ."""
    columns = {"Flow": [flow.name for flow in flows]}
    notes = []
    if any((flow.rows["age_weight"] != 1).any() for flow in flows):
        columns["Weight in the cost"] = [_span(flow.rows["age_weight"], number) for flow in flows]
    if limited := any(flow.rows["age_limit_s"].notna().any() for flow in flows):
        columns["Age limit"] = [_span(flow.rows["age_limit_s"], seconds) for flow in flows]
        shares = [_figure(run, flow, "violation_share") for flow in flows]
        columns["Time above the limit"] = [percent(share) for share in shares]
        notes.append("The time above the limit is the mean over the devices that have one.")
    if any((flow.rows["age_limit_s"] != flow.threshold_s).any() for flow in flows):
        columns["Threshold"] = [seconds(flow.threshold_s) for flow in flows]
        columns["Time above it"] = [percent(flow.share_above) for flow in flows]
        rule = "a flow's lowest limit, or without one " * limited
        rule += "twice the mean gap between a device's tasks in the flow, to two digits, and at "
        rule += "most half the run"
        notes.append(f"The threshold is {'set for this report' if run.age_threshold_s else rule}.")
    else:
        notes.append("The limit is the threshold in the figures.")
    return Table(list(columns), list(zip(*columns.values(), strict=True)), " ".join(notes))


def _span(values: pd.Series, written: Callable[[float], str]) -> str:
    return " to ".join(dict.fromkeys(map(written, (values.min(), values.max()))))


def _over_time(flows: list[_Flow]) -> Plot:
    figure, axes = style.new_figure(len(flows), 2, 0.6 + 2.3 * len(flows), width_ratios=[3, 2])
    for flow, left, right in zip(flows, axes[::2], axes[1::2], strict=True):
        _draw_all_devices(left, flow)
        _draw_sawtooth(right, flow)
    entries: list[tuple[Artist, str]] = [
        (Line2D([], [], color=flows[0].colour if len(flows) == 1 else style.INK), "Mean age"),
        (Line2D([], [], color=style.GREY, linewidth=1), "Highest age"),
        (Line2D([], [], color=style.MUTED, linestyle="--", linewidth=1), "Threshold"),
    ]
    style.legend(figure, entries)
    caption = (
        f"For each flow: the mean and the highest age of its devices in {INTERVALS} intervals,"
    )
    caption += " and the exact age of the device whose mean is the median, up to the run's end."
    return Plot("age_over_time", figure, "Age over time", caption)


def _draw_all_devices(axes: Axes, flow: _Flow) -> None:
    edges_s, mean_s, highest_s = flow.ramps.over_time(INTERVALS)
    middle_s = (edges_s[1:] + edges_s[:-1]) / 2
    axes.plot(middle_s, highest_s, color=style.GREY, linewidth=1)
    axes.plot(middle_s, mean_s, color=flow.colour)
    axes.set(title=f"Flow “{style.label(flow.name)}”", xlim=(edges_s[0], edges_s[-1]))
    if highest_s.max() > 15 * mean_s.mean():
        axes.set_yscale("log")
    _finish(axes, flow, highest_s.max())


def _draw_sawtooth(axes: Axes, flow: _Flow) -> None:
    device = flow.rows.sort_values("aoi_mean_s", kind="stable").iloc[len(flow.rows) // 2]
    times_s, ages_s = flow.ramps.sawtooth(device["code"], TEETH)
    axes.plot(times_s, ages_s, color=flow.colour, linewidth=1.2)
    axes.fill_between(times_s, ages_s, color=flow.colour, alpha=0.12, linewidth=0)
    axes.set(title=f"Device {style.label(device['device'], 24)}", xlim=(times_s[0], times_s[-1]))
    _finish(axes, flow, ages_s.max())


def _finish(axes: Axes, flow: _Flow, highest_s: float) -> None:
    if flow.threshold_s < 3 * highest_s:  # a distant threshold would flatten the curves
        axes.axhline(flow.threshold_s, color=style.MUTED, linestyle="--", linewidth=1)
        highest_s = max(highest_s, flow.threshold_s)
    if axes.get_yscale() == "linear":
        axes.set_ylim(0, 1.08 * highest_s)
    style.unit_axis(axes.xaxis, "Time", "s")
    style.unit_axis(axes.yaxis, "Age", "s")


def _distribution(flows: list[_Flow]) -> Plot:
    figure, (body, tail) = style.new_figure(1, 2, 3.3)
    means_s = [flow.ramps.mean_s() for flow in flows]
    tops_s = [float(flow.ramps.high_s.max()) for flow in flows]
    tops_s = [  # reach a threshold that is near
        max(top_s, flow.threshold_s) if flow.threshold_s < 3 * top_s else top_s
        for flow, top_s in zip(flows, tops_s, strict=True)
    ]
    wide = max(tops_s) > 20 * min(means_s)
    lowest_s = min(means_s) / 20 if wide else 0.0
    entries: list[tuple[Artist, str]] = []
    for flow, top_s in zip(flows, tops_s, strict=True):
        ages_s = (np.geomspace if wide else np.linspace)(lowest_s, top_s, 300)
        shares = flow.ramps.share_above(ages_s)
        for axes in body, tail:
            (line,) = axes.plot(ages_s, shares, color=flow.colour)
            if flow.threshold_s <= max(tops_s):
                axes.plot(flow.threshold_s, flow.share_above, "o", color=flow.colour, mec="white")
        entries.append((line, flow.name))
    body.set(title="Time spent above an age", ylim=(-0.02, 1.02))
    tail.set(title="Its tail", yscale="log", ylim=(1e-4, 1.3))
    style.log_ticks(tail.yaxis)
    for axes in body, tail:
        axes.set(xscale="log" if wide else "linear", xlim=(lowest_s, 1.03 * max(tops_s)))
        style.unit_axis(axes.xaxis, "Age", "s")
        style.percent_axis(axes.yaxis, "Share of time")
    if len(flows) > 1:
        style.legend(figure, entries)
    caption = "Exact and weighted by time, over all of a flow's devices. A dot marks the threshold."
    return Plot("age_distribution", figure, "Distribution of age", caption)
