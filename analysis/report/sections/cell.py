"""The report's section on the transport blocks of 5G cells."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from edgelark.analysis.drawing import style
from edgelark.analysis.drawing.page import Plot, Section, Table
from edgelark.analysis.formatting import percent
from edgelark.analysis.run.cell import blocks_by_mcs, cell_counts
from edgelark.analysis.run.data import RunData

_HIGHEST_MCS = 28
_SHARES = 0.05, 0.5, 0.95
_HEADER = ["Direction", "Blocks", "Failed at first", "Resends"]
_HEADER += ["MCS, 5th percentile", "Median", "95th percentile"]


def cell_section(run: RunData) -> Section | None:
    used = {name: counts for name, counts in cell_counts(run.summary).items() if counts["blocks"]}
    if not used:
        return None
    figure, panels = style.new_figure(columns=len(used))
    for axes, (direction, counts) in zip(panels, used.items(), strict=True):
        _draw(axes, direction, counts)
    rows = [_row(direction, counts) for direction, counts in used.items()]
    shares = " and ".join(f"{row[2]} on the {row[0].lower()}" for row in rows)
    text = f"Of the first transmissions of transport blocks, this share failed: {shares}."
    caption = "Each block counts once, whatever its size, so slow links count more."
    plot = Plot("mcs", figure, "Distribution of the modulation and coding scheme", caption)
    return Section("Transport blocks", [text, plot, Table(_HEADER, rows)])


def _draw(axes: Axes, direction: str, counts: Mapping[str, float]) -> None:
    by_mcs = blocks_by_mcs(counts)
    axes.bar(list(by_mcs), np.array(list(by_mcs.values())) / counts["blocks"], color=style.BLUE)
    axes.set(title=direction.title(), xlabel="MCS", xlim=(-0.7, _HIGHEST_MCS + 0.7))
    axes.set_xticks(range(0, _HIGHEST_MCS + 1, 4))
    style.percent_axis(axes.yaxis, "Share of blocks")


def _row(direction: str, counts: Mapping[str, float]) -> list[str]:
    by_mcs = blocks_by_mcs(counts)
    ranks = np.quantile(list(by_mcs), _SHARES, weights=list(by_mcs.values()), method="inverted_cdf")
    return [
        direction.title(),
        f"{counts['blocks']:,.0f}",
        percent(counts["first_failures"] / counts["blocks"]),
        f"{counts['resends']:,.0f}",
        *(f"{mcs:g}" for mcs in ranks),
    ]
