"""The report's section on the quality of the links."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from edgelark.analysis.drawing import style
from edgelark.analysis.drawing.page import Plot, Section, Table
from edgelark.analysis.formatting import percent, quantity, seconds
from edgelark.analysis.run.cell import cell_counts
from edgelark.analysis.run.data import RunData

_SHARES = 0.05, 0.5, 0.95


def radio_section(run: RunData) -> Section | None:
    if not run.result.has_table("air_time") or (bins := run.frame("air_time")).empty:
        return None
    sinrs, rates = (bins[bins["quantity"] == name] for name in ("sinr_db", "rate_bps"))
    figure, (left, right) = style.new_figure(columns=2, sharey=True)
    _cumulative(left, sinrs, sinrs["value"].min() - 1, sinrs["value"].max() + 1)
    is_cell = bool(cell_counts(run.summary))
    left.set_xlabel("Effective SINR of a block (dB)" if is_cell else "SINR of a subcarrier (dB)")
    style.percent_axis(left.yaxis, "Air time at or below")
    carrying = rates.loc[rates["value"] > 0, "value"]
    low, high = (carrying.min(), carrying.max()) if len(carrying) else (1.0, 10.0)
    right.set_xscale("log")
    _cumulative(right, rates, low / 1.3, high * 1.3)
    style.unit_axis(right.xaxis, "Rate within a slot" if is_cell else "Rate of a transfer", "bit/s")
    if high > 12 * low:  # more labels with units would run into each other
        right.xaxis.set_major_locator(LogLocator())

    total_s = rates["air_s"].sum()
    is_shared = "band" in (run.scenario.get("direct") or {})
    sent = "Uploads and direct transfers" if is_shared else "Uploads"
    text = f"{sent} were on the air for {seconds(total_s)} in all."
    if stalled_s := rates.loc[rates["value"] == 0, "air_s"].sum():
        why = "the block was not decoded" if is_cell else "the SINR was too low for any rate"
        text += f" For {percent(stalled_s / total_s)} of that, {why}."
    if run.has_direct_links and not is_shared:
        text += " This section leaves out direct links."
    rows = [
        ["SINR", *(f"{value:g} dB" for value in _quantiles(sinrs))],
        ["Rate", *(quantity(float(f"{value:.2g}"), "bit/s") for value in _quantiles(rates))],
    ]
    caption = "Both are weighted by air time, in steps of 0.5 dB (12%), so slow links count more."
    plot = Plot("links", figure, "Distributions of SINR and rate", caption)
    table = Table(["Over air time", "5th percentile", "Median", "95th percentile"], rows)
    return Section("Radio", [text, plot, table])


def _cumulative(axes: Axes, bins: pd.DataFrame, low: float, high: float) -> None:
    values = np.maximum(bins["value"].to_numpy(), low)
    shares = np.cumsum(bins["air_s"].to_numpy()) / bins["air_s"].sum()
    axes.step([low, *values, high], [0, *shares, 1], where="post", color=style.BLUE)
    axes.set(xlim=(low, high), ylim=(0, 1.02))


def _quantiles(bins: pd.DataFrame) -> list[float]:
    found = np.quantile(bins["value"], _SHARES, weights=bins["air_s"], method="inverted_cdf")
    return [float(value) for value in found]
