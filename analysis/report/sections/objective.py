"""The report's sections on the terms of the cost, on quality and variants, and on money."""

import numpy as np
import pandas as pd

from edgelark.analysis.drawing import style
from edgelark.analysis.drawing.page import Block, Plot, Section, Table
from edgelark.analysis.formatting import number, percent, quantity, seconds
from edgelark.analysis.run.data import PLACEMENTS, RunData, lookup
from edgelark.analysis.run.summary import earnings, task_terms
from edgelark.simcore.objective import TERMS, weights_of

MOST_ROWS = 12
_PLACE_COLOURS = dict(zip(PLACEMENTS, map(style.colour, range(len(PLACEMENTS))), strict=True))


def cost_section(run: RunData) -> Section | None:
    costs, total = run.summary.get("cost_terms"), run.summary["cost"]
    if not (costs and task_terms(run.summary)):
        return None
    weights = weights_of(run.scenario["objective"])
    has_shares = total > 0 and min(costs.values()) >= 0  # a user's own term may be a gain
    rows = [
        [
            term.amount.capitalize(),
            number(costs[term.key] / weights[term.key]),
            number(weights[term.key]),
            number(costs[term.key]),
            percent(costs[term.key] / total if has_shares else None),
        ]
        for term in TERMS
        if term.key in costs
    ]
    rows.append(["All terms", "", "", number(total), percent(1.0 if has_shares else None)])
    header = ["Term", "Amount", "Weight", "Cost", "Share"]
    return Section("Cost", [Table(header, rows, "Amounts are sums over the measured time.")])


def quality_section(run: RunData) -> Section | None:
    if (mean := lookup(run.summary, "quality.mean")) is None:
        return None
    blocks: list[Block] = [f"Tasks delivered a mean quality of {number(mean)}. A miss delivers 0."]
    if "variant" in run.tasks.names and len(tasks := _variant_tasks(run)):
        blocks += [_places(tasks), _outcomes(tasks)]
    return Section("Quality", blocks)


def _variant_tasks(run: RunData) -> pd.DataFrame:
    """Return the measured tasks that have a variant. Two flows may give one name to theirs."""
    variants = run.tasks.column("variant").to_pandas().astype("category")
    rows = np.flatnonzero(run.measured & variants.notna())
    names = variants.cat.categories
    size = len(names)
    kinds = (run.group[rows] * len(run.flow_names) + run.flow[rows]).astype(np.int64)
    distinct, codes = np.unique(
        kinds * size + variants.cat.codes.to_numpy()[rows], return_inverse=True
    )
    groups, flows = np.divmod(distinct // max(size, 1), len(run.flow_names))
    labels = [
        " ".join(
            [run.group_names[group]] * (len(set(groups)) > 1)
            + [run.flow_names[flow]] * (len(set(flows)) > 1)
            + [str(names[key % size])]
        )
        for key, group, flow in zip(distinct, groups, flows, strict=True)
    ]
    return pd.DataFrame(
        {
            "variant": np.array(labels, object)[codes],
            "place": run.placement[rows],
            "missed": np.where(run.judged, run.missed, np.nan)[rows],
            **{
                name: run.column(name)[rows]
                for name in ("quality", "latency_s", "energy_j", "money")
            },
        }
    )


def _places(tasks: pd.DataFrame) -> Plot:
    counts = tasks.groupby(["variant", "place"]).size().unstack(fill_value=0)
    totals = counts.sum(axis=1).nlargest(MOST_ROWS)
    counts = counts.loc[totals.index]
    figure, (axes,) = style.new_figure(height_in=1.3 + 0.34 * len(counts))
    parts = {PLACEMENTS[int(place)]: counts[place] / len(tasks) for place in counts.columns}
    notes = [f"{total:,}" for total in totals]
    shown = style.stacked_bars(axes, list(counts.index), parts, _PLACE_COLOURS, notes)
    axes.set_xticks([tick for tick in axes.get_xticks() if tick <= min(axes.get_xlim()[1], 1.0)])
    style.percent_axis(axes.xaxis, "Share of the tasks with variants")
    style.legend(figure, style.swatches(shown))
    caption = (
        "The number of tasks ends each bar. A task that was never placed counts as the default."
    )
    if tasks["variant"].nunique() > MOST_ROWS:
        caption += f" The {MOST_ROWS} commonest variants are shown."
    return Plot("variants", figure, "Where each variant ran", caption)


def _outcomes(tasks: pd.DataFrame) -> Table:
    by_variant, has_money = tasks.groupby("variant"), bool(tasks["money"].any())
    means = by_variant.mean()
    rows = [
        [
            str(name),
            f"{count:,}",
            percent(means["missed"][name]),
            number(means["quality"][name]),
            seconds(means["latency_s"][name]),
            quantity(means["energy_j"][name], "J"),
            *[number(means["money"][name])] * has_money,
        ]
        for name, count in by_variant.size().sort_values(ascending=False, kind="stable").items()
    ]
    header = ["Variant", "Tasks", "Miss rate", "Quality", "Latency", "Energy"]
    return Table([*header, *["Money"] * has_money], rows, "The last columns are means for a task.")


def money_section(run: RunData) -> Section | None:
    if not (paid := run.summary.get("money")):
        return None
    revenues = pd.concat(
        [
            run.stations.set_index("station")["revenue"],
            pd.Series({"cloud": run.summary["revenue"]["cloud"]}),
            run.devices.set_index("device")["revenue"],
        ]
    )
    revenues = revenues[revenues > 0]
    text = f"Tasks paid {number(paid)}, a mean of {number(paid / run.measured.sum())} each. "
    text += f"Revenue: {earnings(run.summary)}."
    payers = [
        [name, number(group["money"]), percent(group["money"] / paid)]
        for name, group in run.summary["groups"].items()
    ]
    earners = [
        [str(name), number(revenue), percent(revenue / paid)]
        for name, revenue in revenues.nlargest(MOST_ROWS).items()
    ]
    most = f"The {MOST_ROWS} that earned most, of {len(revenues):,}." * (len(revenues) > MOST_ROWS)
    blocks: list[Block] = [text, *[Table(["Group", "Paid", "Share"], payers)] * (len(payers) > 1)]
    return Section("Money", [*blocks, Table(["Node", "Revenue", "Share"], earners, most)])
