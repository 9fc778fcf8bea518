"""The report's section on missed deadlines: whose, when and why."""

import numpy as np
from matplotlib.axes import Axes

from edgelark.analysis import misses, style
from edgelark.analysis.formatting import counted, percent
from edgelark.analysis.page import Plot, Section
from edgelark.analysis.run_data import DROPPED, LATE, UNFINISHED, Floats, Ints, RunData

MOST_GROUPS = 12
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
    text += f" The commonest cause was “{misses.CAUSES[counts.argmax()].lower()}”, "
    text += f"with {percent(counts.max() / len(missed))} of the misses."
    return Section("Deadlines", [text, _who_and_when(run), _by_cause(run, missed, causes)])


def _count(place: Ints, status: Ints, places: int) -> Floats:
    """Count tasks, with a row for each status and a column for each place."""
    counts = np.bincount(status.astype(np.intp) * places + place, minlength=4 * places)
    return counts.reshape(4, places).astype(float)


def _outcomes(counts: Floats) -> dict[str, Floats]:
    return {name: counts[status] for name, status in _OUTCOMES.items()}


def _who_and_when(run: RunData) -> Plot:
    timed = np.bincount(run.group[run.measured & np.isfinite(run.due_s)], minlength=1)
    groups = np.flatnonzero(timed)
    height_in = max(3.0, 1.3 + 0.28 * min(len(groups), MOST_GROUPS))
    figure, (left, right) = style.new_figure(1, 2, height_in, width_ratios=[2, 3])
    shown = _draw_groups(left, run, groups) | _draw_over_time(right, run)
    style.legend(figure, style.swatches(shown))
    caption = "Each is a share of the tasks with a deadline in that group or interval."
    if len(groups) > MOST_GROUPS:
        caption += f" The {MOST_GROUPS} worst of {len(groups):,} groups are shown."
    return Plot("misses", figure, "Deadline misses by group and over time", caption)


def _draw_groups(axes: Axes, run: RunData, groups: Ints) -> dict[str, str]:
    judged = run.judged_within(run.group)
    counts = _count(run.group[judged], run.status[judged], len(run.group_names))[:, groups]
    with np.errstate(invalid="ignore"):
        shares = counts / counts.sum(axis=0)
    rates = shares[LATE:].sum(axis=0)
    worst = np.argsort(-rates, kind="stable")[:MOST_GROUPS]
    names = [run.group_names[group] for group in groups[worst]]
    notes = [percent(rate) for rate in rates[worst]]
    shown = style.stacked_bars(axes, names, _outcomes(shares[:, worst]), _COLOURS, notes)
    if len(names) < 4:  # keep the bars slim
        axes.set_ylim(len(names) / 2 + 1.6, len(names) / 2 - 2.6)
    axes.set_title("By group")
    axes.locator_params(axis="x", nbins=4)
    axes.set_xticks([tick for tick in axes.get_xticks() if tick <= min(1, axes.get_xlim()[1])])
    style.percent_axis(axes.xaxis, "Miss rate")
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
    axes.set(title="Over time", xlim=(run.warmup_s, run.duration_s), ylim=(0, 1.08 * below.max()))
    style.unit_axis(axes.xaxis, "Time of arrival", "s")
    style.percent_axis(axes.yaxis, "Miss rate")
    return shown


def _by_cause(run: RunData, missed: Ints, causes: Ints) -> Plot:
    counts = _count(causes, run.status[missed], len(misses.CAUSES))
    totals = counts.sum(axis=0)
    order = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
    figure, (axes,) = style.new_figure(height_in=1.1 + 0.32 * len(order))
    names = [misses.CAUSES[cause] for cause in order]
    notes = [f"{total:,.0f} ({percent(total / len(missed))})" for total in totals[order]]
    shown = style.stacked_bars(axes, names, _outcomes(counts[:, order]), _COLOURS, notes)
    axes.locator_params(axis="x", integer=True)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.set_xlabel("Missed deadlines")
    style.legend(figure, style.swatches(shown))
    caption = "A miss is put down to the stage in which the task spent longest, or to the reason "
    caption += "for its drop if that was not the deadline."
    return Plot("miss_causes", figure, "Deadline misses by the stage that cost them", caption)
