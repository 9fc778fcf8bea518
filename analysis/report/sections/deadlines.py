"""The report's section on missed deadlines: whose, when and why.

A miss is stuck on the device if it was meant for another node and never left, spent longer on its
device than its deadline allows, or is put down to the device being off. The miss rate while a
station is down is that of all tasks, wherever they ran. Without a trace, only outages at fixed
times are known.
"""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from edgelark.analysis.drawing import style
from edgelark.analysis.drawing.page import Block, Plot, Section, Table
from edgelark.analysis.formatting import counted, miss_rate, percent
from edgelark.analysis.run import misses
from edgelark.analysis.run.cell import cell_counts
from edgelark.analysis.run.data import NEVER_LEFT, Ints, RunData
from edgelark.analysis.run.wording import STAGE_WORDS, whole_backhaul
from edgelark.analysis.trace.downtime import Downtime, downtimes, merged_s, named, overlaps
from edgelark.simcore.arrays import Floats
from edgelark.simcore.vocabulary import DROPPED, LATE, STATUSES, UNFINISHED

MOST_GROUPS = 12
MOST_DEVICES = 5
_OUTCOMES = {"Finished late": LATE, "Dropped": DROPPED, "Overdue at the end": UNFINISHED}
_COLOURS = dict(zip(_OUTCOMES, (style.ORANGE, style.BLUE, style.INK), strict=True))


def deadline_section(run: RunData) -> Section:
    judged, missed = int(run.judged.sum()), np.flatnonzero(run.missed)
    if not judged:
        return Section("Deadlines", ["No measured task had a deadline within the run."])
    text = f"Of {counted(judged, 'task')} with a deadline, "
    text += f"{len(missed):,} missed it ({percent(len(missed) / judged)})."
    if later := int((run.measured & np.isfinite(run.due_s)).sum()) - judged:
        text += f" That leaves out {later:,} that fell due after the run, finished or not."
    if not len(missed):
        return Section("Deadlines", [text])
    causes = misses.causes(run, missed)
    counts = np.bincount(causes)
    text += (
        f" Over all groups, the commonest cause was “{misses.CAUSES[counts.argmax()].lower()}”, "
    )
    text += f"with {percent(counts.max() / len(missed))} of the misses."
    blocks: list[Block] = [text]
    downs = [each for each in downtimes(run.result) if each.end_s > run.warmup_s]
    if run.summary.get("down_share"):
        blocks.append(_while_down(run, downs))
    blocks += [_groups(run), _who_and_when(run, downs), _by_cause(run, missed, causes)]
    if np.ptp(run.device[run.judged]):
        blocks.append(_worst_devices(run, missed, causes))
    return Section("Deadlines", blocks)


def _while_down(run: RunData, downs: list[Downtime]) -> str:
    """Compare the tasks that met a station's downtime, wherever they ran, with the others."""
    down_s = dict(zip(run.stations["station"], run.stations["down_s"], strict=True))
    for each in downs:
        down_s[each.station] -= each.end_s - max(each.start_s, run.warmup_s)
    if not downs or max(down_s.values()) > 1e-6:
        share = percent(run.summary["down_share"])
        known = f" The scenario says that {named(downs)}." if downs else ""
        return f"Stations were down {share} of the time.{known} A run with its trace tells more."
    # Up to the deadline, since a late task is open for longer and would meet more downtime.
    met = overlaps(downs, run.arrival_s, run.due_s)
    text = f"During the run, {named(downs)}."
    for tasks, which in (
        (met, "for which a station was down between arrival and deadline"),
        (~met, ""),
    ):
        if judged := int((tasks & run.judged).sum()):
            count = int((tasks & run.missed).sum())
            whom = f"{counted(judged, 'task')} {which}" if which else counted(judged, "other task")
            text += f" Of the {whom}, {count:,} missed ({percent(count / judged)})."
    return text


def _worst_devices(run: RunData, missed: Ints, causes: Ints) -> Table:
    owners = run.device[missed]
    counts = np.bincount(owners, minlength=len(run.owner_names))
    judged = np.bincount(run.device[run.judged], minlength=len(counts))
    rows = []
    for owner in np.lexsort((judged, -counts))[: min(np.count_nonzero(counts), MOST_DEVICES)]:
        cause = misses.CAUSES[np.bincount(causes[owners == owner]).argmax()].lower()
        count, total = counts[owner], judged[owner]
        shares = percent(count / total), percent(count / len(missed))
        rows.append([run.owner_names[owner], cause, f"{count:,} of {total:,}", *shares])
    caption = f"The worst devices, by their number of misses. {np.count_nonzero(counts):,} of the "
    caption += f"{np.count_nonzero(judged):,} with a deadline missed any."
    header = ["Device", "Commonest cause", "Misses", "Miss rate", "Share of all misses"]
    return Table(header, rows, caption, 2)


def _groups(run: RunData) -> Table:
    missed = np.flatnonzero(run.missed_in_group)
    counts = misses.by_group(run, missed, misses.causes(run, missed))
    totals = counts.sum(axis=1)
    rates = totals / np.bincount(run.group[run.judged_in_group], minlength=len(totals)).clip(1)
    rows = []
    for group in np.argsort(-rates, kind="stable")[: np.count_nonzero(totals)]:
        own, total = counts[group], totals[group]
        order = np.argsort(-own, kind="stable")[: np.count_nonzero(own)]
        told = ", ".join(
            f"{misses.CAUSES[n].lower()}\u00a0{percent(own[n] / total)}" for n in order
        )
        rows.append([run.group_names[group], told, f"{total:,}", percent(rates[group])])
    caption = "The highest miss rate comes first. A miss is put down to the stage in which the "
    caption += "task spent longest, or to the reason for its drop if that was not the deadline."
    if run.cell_waits:
        caption += " In a 5G cell, it is the wait that took most of that direction's time, if any."
    elif cell_counts(run.summary):
        caption += " In a 5G cell, waiting for the uplink includes the first grant, and sending "
        caption += "includes later waits for grants, slots and resends. A shorter run with its "
        caption += "trace tells them apart."
    if run.backhaul_uses is not None:
        caption += " On the backhaul, it is whichever took longest: the transit itself, a cache "
        caption += "fetch, its state, or the queue behind a fetch or migration."
    elif whole_backhaul(run.result) != STAGE_WORDS["backhaul_s"]:
        caption += " A shorter run with its trace tells the backhaul from fetches and states."
    return Table(["Group", "Causes of its misses", "Misses", "Miss rate"], rows, caption, 2)


def _count(place: Ints, status: Ints, places: int) -> Floats:
    """Count tasks, with a row for each status and a column for each place."""
    counts = np.bincount(status.astype(np.intp) * places + place, minlength=len(STATUSES) * places)
    return counts.reshape(len(STATUSES), places).astype(float)


def _outcomes(counts: Floats) -> dict[str, Floats]:
    return {name: counts[status] for name, status in _OUTCOMES.items()}


def _who_and_when(run: RunData, downs: list[Downtime]) -> Plot:
    judged = run.judged_in_group
    groups = _count(run.group[judged], run.status[judged], len(run.group_names))
    places = _count(misses.places(run)[run.judged], run.status[run.judged], len(misses.PLACES))
    timed = int(np.count_nonzero(groups.sum(axis=0)))
    rows = max(min(timed, MOST_GROUPS), int(np.count_nonzero(places.sum(axis=0))))
    heights_in = [0.3 * rows + 0.1, 1.6]
    figure = style.blank_figure(sum(heights_in) + 1.8)
    grid = figure.add_gridspec(2, 2, height_ratios=heights_in)
    left, right, below = (figure.add_subplot(cell) for cell in (grid[0, 0], grid[0, 1], grid[1, :]))
    shown = _draw_groups(left, run.group_names, groups)
    shown |= _draw_places(right, places)
    shown |= _draw_over_time(below, run)
    if downs:
        shown |= _draw_downtimes(below, downs)
    style.legend(figure, style.swatches(shown))
    caption = "A percentage is of the tasks with a deadline in that group, place or interval."
    if places[:, NEVER_LEFT].any():
        caption += (
            " A task is stuck if it was meant to run elsewhere but never left its device, spent "
        )
        caption += "longer there than its deadline allows, or missed it as the device was off."
    if timed > MOST_GROUPS:
        caption += f" The {MOST_GROUPS} worst of {timed:,} groups are shown."
    return Plot("misses", figure, "Deadline misses by group, by place and over time", caption)


def _draw_groups(axes: Axes, names: Sequence[str], counts: Floats) -> dict[str, str]:
    totals = counts.sum(axis=0)
    shares = counts / totals.clip(1)
    missed = counts[list(_OUTCOMES.values())].sum(axis=0)
    rates = missed / totals.clip(1)
    worst = [row for row in np.argsort(-rates, kind="stable") if totals[row]][:MOST_GROUPS]
    rows, notes = (
        [names[row] for row in worst],
        [miss_rate(int(missed[row]), int(totals[row])) for row in worst],
    )
    shown = style.stacked_bars(axes, rows, _outcomes(shares[:, worst]), _COLOURS, notes)
    top = axes.get_xlim()[1]
    ticks = [tick for tick in MaxNLocator(4).tick_values(0, top) if tick <= min(top, 1)]
    axes.set(title="By group", xticks=ticks)
    style.percent_axis(axes.xaxis, "Miss rate")
    return shown


def _draw_places(axes: Axes, counts: Floats) -> dict[str, str]:
    """Bars are counts, since the rate of stuck tasks is always 100% and would dwarf the rest."""
    totals, missed = counts.sum(axis=0), counts[list(_OUTCOMES.values())].sum(axis=0)
    order = [row for row in np.argsort(-missed, kind="stable") if totals[row]]
    axes.set_title("By where the task ran")
    names = [misses.PLACES[row] for row in order]
    return _draw_counts(axes, names, counts[:, order], missed[order] / totals[order])


def _draw_counts(axes: Axes, names: list[str], counts: Floats, shares: Floats) -> dict[str, str]:
    parts = _outcomes(counts)
    totals = np.sum(list(parts.values()), axis=0)
    notes = [
        f"{total:,.0f} ({percent(share)})" for total, share in zip(totals, shares, strict=True)
    ]
    shown = style.stacked_bars(axes, names, parts, _COLOURS, notes)
    axes.locator_params(axis="x", integer=True)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.set_xlabel("Missed deadlines")
    return shown


def _draw_over_time(axes: Axes, run: RunData) -> dict[str, str]:
    arrival_s = run.arrival_s[run.judged]
    bins = int(np.clip(len(arrival_s) // 100, 10, 60))
    width_s = run.span_s / bins
    place = ((arrival_s - run.warmup_s) / width_s + 1e-9).astype(np.intp).clip(0, bins - 1)
    counts = _count(place, run.status[run.judged], bins)
    edges_s = np.linspace(run.warmup_s, run.duration_s, bins + 1)
    below = np.zeros(bins)
    shown = {}
    for name, shares in _outcomes(counts / counts.sum(axis=0).clip(1)).items():
        if shares.any():
            shown[name] = _COLOURS[name]
            axes.stairs(below + shares, edges_s, baseline=below, fill=True, color=shown[name])
            below = below + shares
    top = 1.08 * below.max()
    if (empty := counts.sum(axis=0) == 0).any():  # not to be read as a rate of zero
        shown["No task to count"] = style.FAINT
        axes.stairs(top * empty, edges_s, fill=True, color=style.FAINT, zorder=0)
    axes.set(title="Over time", xlim=(run.warmup_s, run.duration_s), ylim=(0, top))
    style.unit_axis(axes.xaxis, "Time of arrival", "s")
    style.percent_axis(axes.yaxis, "Miss rate")
    return shown


def _draw_downtimes(axes: Axes, downs: list[Downtime]) -> dict[str, str]:
    """A strip above the rates marks when any station was down."""
    starts_s, ends_s = merged_s(downs)
    top = axes.get_ylim()[1]
    spans_s = list(zip(starts_s, ends_s - starts_s, strict=True))
    axes.broken_barh(spans_s, (top, 0.1 * top), color=style.PURPLE, linewidth=0.5)
    axes.set_ylim(0, 1.1 * top)
    stations = {each.station for each in downs}
    who = stations.pop() if len(stations) == 1 else "a station"
    if len(kinds := {each.is_off for each in downs}) > 1:
        return {f"Downtime of {who}": style.PURPLE}
    return {f"{'Empty battery' if kinds.pop() else 'Outage'} of {who}": style.PURPLE}


def _by_cause(run: RunData, missed: Ints, causes: Ints) -> Plot:
    counts = _count(causes, run.status[missed], len(misses.CAUSES))
    totals = counts.sum(axis=0)
    order = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
    figure, (axes,) = style.new_figure(height_in=1.1 + 0.32 * len(order))
    names = [misses.CAUSES[cause] for cause in order]
    shown = _draw_counts(axes, names, counts[:, order], totals[order] / len(missed))
    style.legend(figure, style.swatches(shown))
    caption = "Over all groups. A percentage is of all misses."
    return Plot("miss_causes", figure, "Deadline misses by cause", caption)
