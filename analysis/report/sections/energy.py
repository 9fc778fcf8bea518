"""The report's section on energy.

Energy from the battery is the charge that a device used up over the run. Harvest that passed
through the battery counts as harvest.
"""

import re

import numpy as np
import pandas as pd

from edgelark.analysis.drawing import style
from edgelark.analysis.drawing.page import Block, Plot, Section, Table
from edgelark.analysis.formatting import quantity
from edgelark.analysis.run.data import RunData, lookup

MOST_GROUPS = 12
_USES = {
    "Computing": ("compute_j", style.ORANGE),
    "Transmitting": ("transmit_j", style.BLUE),
    "Receiving": ("receive_j", style.SKY),
    "Propulsion": ("propulsion_j", style.RED),
    "Idle": ("idle_j", style.GREY),
}
_IF_ANY = ("receive_j", "propulsion_j", "battery_loss_j")
_SOURCE_COLOURS = {"Harvest": style.GREEN, "Battery": style.PURPLE, "Grid": style.INK}
_LEDGER = {
    "Battery at start": "battery_initial_j",
    "+ Harvested": "harvested_j",
    "+ Grid": "grid_j",
    "= Consumed": "consumed_j",
    "+ Spilled": "spilled_j",
    "+ Lost in battery": "battery_loss_j",
    "+ Battery at end": "battery_final_j",
}


def _has(table: pd.DataFrame, column: str) -> bool:
    return column not in _IF_ANY or bool(table[column].any())


def _uses(run: RunData) -> dict[str, str]:
    return {name: column for name, (column, _) in _USES.items() if _has(run.devices, column)}


def _stations_text(run: RunData) -> str:
    spent_j = {
        "Servers and the cloud consumed": lookup(run.summary, "energy.server_j"),
        "Chargers radiated": lookup(run.summary, "energy.charging_j"),
        "Moving the stations took": run.stations["propulsion_j"].sum(),
        "The stations' transmitters took": run.stations["transmit_j"].sum(),
    }
    said = [f" {words} {quantity(used_j, 'J')}." for words, used_j in spent_j.items() if used_j]
    return "".join(said) + " The devices' figures leave that out." * bool(said)


def energy_section(run: RunData) -> Section:
    consumed_j = float(run.devices["consumed_j"].sum())
    text = f"Devices consumed {quantity(consumed_j, 'J')}"
    if consumed_j:
        text += f", a mean of {quantity(consumed_j / run.span_s / len(run.devices), 'W')} each. "
        text += "That is "
        uses_j = {name.lower(): run.devices[column].sum() for name, column in _uses(run).items()}
        text += ", ".join(f"{quantity(use_j, 'J')} {name}" for name, use_j in uses_j.items())
    if run.has_direct_links and (others_j := run.column("others_j")[run.measured].sum()):
        text += f". Of it all, {quantity(others_j, 'J')} went to the tasks of other devices"
    text += "." + _stations_text(run)
    blocks: list[Block] = [text]
    if consumed_j:
        blocks.append(_use_and_source(run))
    if run.devices[list(_LEDGER.values())].astype(float).sum().any():
        blocks.append(_ledger(run.devices, "devices"))
    if run.stations["battery_capacity_j"].notna().any() or run.stations["harvested_j"].any():
        blocks.append(_ledger(run.stations, "stations"))
    return Section("Energy", blocks)


def sources_j(devices: pd.DataFrame) -> pd.DataFrame:
    """Split each device's consumption by source. Harvest that went through a battery is harvest."""
    drained_j = (devices["battery_initial_j"] - devices["battery_final_j"]).astype(float)
    battery_j = (drained_j.fillna(0) - devices.get("battery_loss_j", 0.0)).clip(lower=0)
    harvest_j = (devices["consumed_j"] - devices["grid_j"] - battery_j).clip(lower=0)
    harvest_j = harvest_j.where(devices["harvested_j"] > 0, 0.0)  # no sliver from rounding
    return pd.DataFrame({"Harvest": harvest_j, "Battery": battery_j, "Grid": devices["grid_j"]})


def _use_and_source(run: RunData) -> Plot:
    groups = run.devices["group"]
    uses = pd.DataFrame({name: run.devices[column] for name, column in _uses(run).items()})
    means_j = uses.join(sources_j(run.devices)).groupby(groups, sort=False).mean()
    totals_j = means_j[list(uses)].sum(axis=1).nlargest(MOST_GROUPS)
    means_j = means_j.loc[totals_j.index]
    figure, axes = style.new_figure(1, 2, 1.5 + 0.34 * len(means_j), sharey=True)
    notes = [quantity(total_j, "J") for total_j in totals_j]
    shown: dict[str, str] = {}
    panels = {"By use": {name: _USES[name][1] for name in uses}, "By source": _SOURCE_COLOURS}
    for panel, (title, colours) in zip(axes, panels.items(), strict=True):
        parts = {name: means_j[name] / totals_j.where(totals_j > 0) for name in colours}
        shown |= style.stacked_bars(panel, list(means_j.index), parts, colours, notes)
        panel.set(title=title, xticks=np.linspace(0, 1, 5))
        style.percent_axis(panel.xaxis, "Share of the group's energy")
    style.legend(figure, style.swatches(shown))
    caption = "The mean energy of a device ends each bar. “Battery” is the charge that a device "
    caption += "used up over the run; harvest that passed through a battery counts as harvest."
    if len(run.group_names) > MOST_GROUPS:
        caption += f" The {MOST_GROUPS} hungriest of {len(run.group_names):,} groups are shown."
    return Plot("energy", figure, "Energy by use and by source", caption)


def _ledger(nodes: pd.DataFrame, kind: str) -> Table:
    terms = {name: column for name, column in _LEDGER.items() if _has(nodes, column)}
    columns = nodes[list(terms.values())].astype(float)
    sums_j = columns.groupby(nodes["group"], sort=False).sum()
    rows = [[name, *(quantity(value, "J") for value in row)] for name, *row in sums_j.itertuples()]
    caption = f"The ledger of each group's {kind} together. Spilled harvest found no use or room."
    header = [re.sub("^([+=]) ", "\\1\u00a0", term) for term in terms]  # a sign stays with its term
    return Table(["Stations" if kind == "stations" else "Group", *header], rows, caption)
