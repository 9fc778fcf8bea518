"""The report's section on batteries."""

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from edgelark.analysis.drawing import style
from edgelark.analysis.drawing.page import Plot, Section
from edgelark.analysis.formatting import counted, percent
from edgelark.analysis.run.data import RunData

MOST_GROUPS = 6
_COLUMNS = ["device", "group", "battery_capacity_j", "battery_final_j", "off_s"]


def battery_section(run: RunData) -> Section | None:
    kinds = {"device": run.devices, "station": run.stations.rename(columns={"station": "device"})}
    kinds = {name: own[own["battery_capacity_j"].astype(float) > 0] for name, own in kinds.items()}
    if not (kinds := {name: own for name, own in kinds.items() if len(own)}):
        return None
    text = " ".join(_went_off(name, own["off_s"] / run.span_s) for name, own in kinds.items())
    levels = run.frame("batteries")
    if levels.empty:
        return Section("Batteries", [text])
    powered = pd.concat([own[_COLUMNS] for own in kinds.values()], ignore_index=True)
    who = " and ".join(f"{name}s" for name in kinds)
    return Section("Batteries", [text, _batteries(run, powered, levels, who)])


def _went_off(kind: str, off_shares: pd.Series) -> str:
    text = f"Of {counted(len(off_shares), kind)} with a battery, "
    if not (count := int((off_shares > 0).sum())):
        return f"{text}none went off."
    worst = percent(off_shares.max())
    return f"{text}{count:,} ran out and went off, for {worst} of the time at worst."


def _batteries(run: RunData, powered: pd.DataFrame, levels: pd.DataFrame, who: str) -> Plot:
    any_off = bool(powered["off_s"].any())
    shades = list(dict.fromkeys([*run.group_names, *powered["group"]]))
    figure, (left, right) = style.new_figure(1, 2, 3.3, width_ratios=[3, 2])
    # Without a capacity there is no share of it, so all levels are then drawn in joules.
    in_joules = bool(np.isinf(powered["battery_capacity_j"].astype(float)).any())
    powered = powered.assign(unit_j=1.0 if in_joules else powered["battery_capacity_j"])
    levels = levels.merge(powered[["device", "group", "unit_j"]], on="device")
    levels["charge"] = levels["level_j"] / levels["unit_j"]
    groups = list(powered["group"].unique())
    entries: list[tuple[Artist, str]] = []
    for group in groups[:MOST_GROUPS]:
        colour, own = style.colour(shades.index(group)), powered[powered["group"] == group]
        _draw_charge(left, levels[levels["group"] == group], colour)
        final = own["battery_final_j"] / own["unit_j"]
        shares = own["off_s"] / run.span_s if any_off else final
        entries.append((_draw_ranked(right, shares, colour), group))
    if run.warmup_s > levels["time_s"].min():
        left.axvspan(0, run.warmup_s, color=style.FAINT, alpha=0.6, linewidth=0, zorder=0)
        entries += style.swatches({"Warm-up": style.FAINT})
    left.set(title="Charge", xlim=(levels["time_s"].min(), run.duration_s))
    style.unit_axis(left.xaxis, "Time", "s")
    _charge_axis(left, in_joules)
    right.set(title="Time spent off" if any_off else "Charge at the end", xlim=(0, 1))
    style.percent_axis(right.xaxis, f"{who.capitalize()}, highest first")
    if any_off:
        right.set_ylim(np.array([-0.02, 1.02]) * right.get_ylim()[1])
        style.percent_axis(right.yaxis, "Share of time")
    else:
        _charge_axis(right, in_joules)
    style.legend(figure, entries if len(entries) > 1 else [])
    caption = "Charge is each group's median, 10th to 90th percentile (band) and lowest (dotted), "
    caption += f"at {counted(levels['time_s'].nunique(), 'instant')}"
    sampled = levels["device"].nunique()
    caption += f" on a sample of {sampled:,} {who}." if sampled < len(powered) else "."
    caption += " The other panel has every one with a battery."
    if len(groups) > MOST_GROUPS:
        caption += f" The first {MOST_GROUPS} of {len(groups):,} groups are shown."
    return Plot("batteries", figure, "Battery levels", caption)


def _charge_axis(axes: Axes, in_joules: bool) -> None:
    axes.set_ylim(np.array([-0.02, 1.02]) * (axes.get_ylim()[1] if in_joules else 1))
    if in_joules:
        style.unit_axis(axes.yaxis, "Stored", "J")
    else:
        style.percent_axis(axes.yaxis, "Share of capacity")


def _draw_charge(axes: Axes, levels: pd.DataFrame, colour: str) -> None:
    charge = levels.groupby("time_s")["charge"]
    median = charge.median()
    low, high = charge.quantile(0.1), charge.quantile(0.9)
    axes.fill_between(median.index, low, high, color=colour, alpha=0.16, linewidth=0)
    axes.plot(median.index, charge.min(), color=colour, linewidth=0.8, linestyle=":")
    axes.plot(median.index, median, color=colour)


def _draw_ranked(axes: Axes, shares: pd.Series, colour: str) -> Artist:
    ranked = np.sort(shares.to_numpy(float))[::-1]
    ranks = np.unique(np.linspace(0, len(ranked) - 1, 500).astype(int))
    places, values = np.append(ranks / len(ranked), 1), np.append(ranked[ranks], ranked[-1])
    return axes.step(places, values, where="post", color=colour)[0]
