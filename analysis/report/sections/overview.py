"""The top of the report: headline figures, and outcomes by group and by flow."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from edgelark.analysis.drawing.page import MOST_ROWS, Block, Headline, Section, Table
from edgelark.analysis.formatting import counted, number, percent, quantity, seconds
from edgelark.analysis.run.data import PLACEMENTS, Mask, RunData, lookup
from edgelark.analysis.run.summary import told_miss_rate
from edgelark.simcore.objective import TERMS, weights_of
from edgelark.simcore.vocabulary import DROPPED, LATE, ON_TIME, STATUSES, UNFINISHED

_OUTCOMES = [STATUSES[status] for status in (ON_TIME, LATE, DROPPED, UNFINISHED)]


def _due(run: RunData) -> Mask:
    """The tasks that the completion rate is taken over."""
    return np.asarray(run.judged | (run.measured & ~np.isfinite(run.due_s)))


def _later(run: RunData) -> str:
    """Say which tasks the table counts and the rates do not, if there are any."""
    status = run.status[run.measured & ~_due(run)]
    if not len(status):
        return ""
    return f"{len(status):,} due after the run, {(status == ON_TIME).sum():,} of them on time"


def headlines(run: RunData) -> list[Headline]:
    def shown(key: str, unit: str) -> str:
        return quantity(lookup(run.summary, key), unit)

    def detail(key: str, text: str, otherwise: str) -> str:
        return otherwise if lookup(run.summary, key) is None else text

    due = _due(run)
    on_time = f"{(run.status[due] == ON_TIME).sum():,} of {counted(int(due.sum()), 'task')} on time"
    if later := _later(run):
        on_time += f"; leaves out {later}"
    misses = f"{run.missed.sum():,} of {counted(int(run.judged.sum()), 'task')} with a deadline"
    ages = detail("aoi.peak_mean_s", f"mean peak {shown('aoi.peak_mean_s', 's')}", "no refresh")
    ages += f", highest {shown('aoi.max_s', 's')}"
    if (above := lookup(run.summary, "aoi.violation_share")) is not None:
        ages += f"; above the limit {percent(above)} of the time"
    tail = f"median {shown('latency.p50_s', 's')}, 95th percentile {shown('latency.p95_s', 's')}"
    if left_out := int((run.measured & ~run.finished).sum()):
        tail += f"; leaves out {left_out:,} dropped or unfinished"
    thrift = f"{shown('energy.per_on_time_task_j', 'J')} per task on time"
    thrift = detail("energy.per_on_time_task_j", thrift, "no task was on time")
    if off_share := run.summary.get("off_share"):
        thrift += f", off {percent(off_share)} of the time"
    weights = weights_of(run.scenario.get("objective", {}))
    terms = [(weights[term.key], term.amount) for term in TERMS if term.key in weights]
    cost = " + ".join(name if weight == 1 else f"{weight:g} × {name}" for weight, name in terms)
    return [
        Headline(
            "Deadline miss rate",
            percent(run.summary.get("deadline_miss_rate")),
            detail("deadline_miss_rate", misses, "no deadline fell due"),
        ),
        Headline(
            "Mean age of information",
            shown("aoi.mean_s", "s"),
            detail("aoi.mean_s", ages, "no flow tracks its age"),
        ),
        Headline("Device energy", shown("energy.device_j", "J"), thrift),
        Headline(
            "Completion rate",
            percent(run.summary.get("completion_rate")),
            detail("completion_rate", on_time, "no task to count"),
        ),
        Headline(
            "Mean latency",
            shown("latency.mean_s", "s"),
            detail("latency.mean_s", tail, "no task finished"),
        ),
        Headline("Cost", number(run.summary.get("cost")), cost),
    ]


def outcome_section(run: RunData) -> Section:
    header = ["Tasks", "On time", "Late", "Dropped", "Unfinished", "Miss rate"]
    header += ["Mean latency", "Mean age"]
    figures_of = list(run.summary["groups"].items())
    figures_of += [("All groups", run.summary)] * (1 < len(figures_of) < MOST_ROWS)
    groups = [
        [*_row(name, figures), quantity(lookup(figures, "energy.device_j"), "J")]
        for name, figures in figures_of
    ]
    caption = ""
    if later := _later(run):
        caption = f"The counts are of all measured tasks. The headline rates leave out {later}, so "
        caption += "that the run's end favours neither outcome."
    about = _placement(run)
    if migrations := run.summary["migrations"]:
        about += f" Flows' states made {counted(migrations, 'migration')} between servers."
    if choices := run.summary.get("choices"):  # a run of release 0.2 does not have them
        about += f" The choices that agents used: {', '.join(choices)}."
    blocks: list[Block] = [about, Table(["Group", *header, "Energy"], groups, caption)]
    if len(flows := run.summary["flows"]) > 1:
        blocks.append(Table(["Flow", *header], [_row(*flow) for flow in flows.items()]))
    return Section("Outcomes", blocks)


def _row(name: str, figures: Mapping[str, Any]) -> list[str]:
    return [
        name,
        *(number(lookup(figures, f"tasks.{key}")) for key in ("arrived", *_OUTCOMES)),
        told_miss_rate(figures),
        seconds(lookup(figures, "latency.mean_s")),
        seconds(lookup(figures, "aoi.mean_s")),
    ]


def _placement(run: RunData) -> str:
    total = int(run.measured.sum())
    if not total:
        return f"No task arrived{' after the warm-up' if run.warmup_s else ''}."
    counts = np.bincount(run.placement[run.measured], minlength=len(PLACEMENTS))
    places = zip(PLACEMENTS, counts, strict=True)
    shares = [f"{place.lower()} {percent(count / total)}" for place, count in places if count]
    return f"Where tasks ran: {', '.join(shares)}."
