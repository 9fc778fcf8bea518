"""The report's section on how busy processors and links were."""

import numpy as np
import pandas as pd

from edgelark.analysis.drawing import style
from edgelark.analysis.drawing.page import Block, Plot, Section, Table
from edgelark.analysis.formatting import number, percent
from edgelark.analysis.run.cell import cell_counts
from edgelark.analysis.run.data import RunData

MOST_DOTS = 250
_KINDS = {
    "cpu": ("Device processors", "cores"),
    "uplink": ("Device uplinks", "links"),
    "radio": ("Station radios", "subcarriers"),
    "downlink": ("Station downlinks", "groups"),
    "backhaul": ("Backhaul links", "links"),
    "server": ("Edge servers", "cores"),
    "cloud": ("Cloud", "cores"),
}


def resource_section(run: RunData) -> Section | None:
    resources = run.frame("resources").astype({"utilisation": float})
    if resources.empty:
        return None
    in_cloud = (resources["node"] == "cloud") & (resources["resource"] == "server")
    kind = resources["resource"].mask(in_cloud, "cloud")
    kinds = {key: resources[kind == key] for key in _KINDS if (kind == key).any()}
    text = "Utilisation is the mean share of a resource's cores, links or subcarriers in use."
    if cell_counts(run.summary):
        text += " In a 5G cell, it is of the groups of resource blocks in that direction's slots."
    if "backhaul" in kinds:
        text += " Each direction of a backhaul link counts once, if it carried anything."
    blocks: list[Block] = [text]
    limited = {_name(run, key): rows["utilisation"].dropna() for key, rows in kinds.items()}
    if limited := {name: shares for name, shares in limited.items() if len(shares)}:
        blocks.append(_utilisation(limited))
    header = ["Resource", "Busiest", "Its utilisation", "Its mean use", "Its capacity"]
    rows = [_row(run, key, rows) for key, rows in kinds.items()]
    blocks.append(Table([*header, "Number", "Mean utilisation"], rows, text_columns=2))
    return Section("Resources", blocks)


def _name(run: RunData, kind: str) -> str:
    if kind == "radio" and cell_counts(run.summary):
        return "Station uplinks"
    return "Device transmitters" if kind == "uplink" and run.has_direct_links else _KINDS[kind][0]


def _row(run: RunData, kind: str, rows: pd.DataFrame) -> list[str]:
    name, unit = _name(run, kind), _KINDS[kind][1]
    if kind == "radio" and cell_counts(run.summary):
        unit = "groups"
    elif kind == "radio" and run.scenario.get("radio", {}).get("model") != "ofdma":
        unit = "links"
    busiest = rows.sort_values(["utilisation", "mean_busy"], ascending=False).iloc[0]
    capacity = busiest["capacity"]
    return [
        name,
        busiest["node"] if busiest["mean_busy"] else "none was used",
        percent(busiest["utilisation"]),
        number(busiest["mean_busy"]),
        f"{number(capacity)} {unit[:-1] if capacity == 1 else unit}",
        f"{len(rows):,}",
        percent(rows["utilisation"].mean()),
    ]


def _utilisation(kinds: dict[str, pd.Series]) -> Plot:
    figure, (axes,) = style.new_figure(height_in=0.75 + 0.42 * len(kinds))
    for row, shares in enumerate(kinds.values()):
        ranks = np.unique(np.linspace(0, len(shares) - 1, MOST_DOTS).round().astype(int))
        dots = np.sort(shares.to_numpy())[ranks]
        # Steps of the golden ratio spread neighbours evenly, with no random numbers.
        spread = (np.arange(len(dots)) * 0.618 + 0.5) % 1 - 0.5
        few = len(dots) <= 30
        look = {"markersize": 6 if few else 3.5, "alpha": 0.8 if few else 0.45, "mew": 0}
        axes.plot(dots, row + 0.5 * spread, "o", color=style.BLUE)[0].set(**look)
        axes.vlines(shares.mean(), row - 0.36, row + 0.36, color=style.INK, zorder=3)
    style.name_rows(axes, list(kinds))
    highest = max(shares.max() for shares in kinds.values())
    top = 1.0 if highest > 0.4 or highest == 0 else 1.1 * highest
    axes.set_xlim(-0.01 * top, 1.01 * top)
    style.percent_axis(axes.xaxis, "Utilisation")
    caption = "A dot is one resource and a line the mean of its kind."
    if any(len(shares) > MOST_DOTS for shares in kinds.values()):
        caption += f" Where there are more than {MOST_DOTS}, the dots are evenly spaced by rank."
    return Plot("utilisation", figure, "Resource utilisation", caption)
