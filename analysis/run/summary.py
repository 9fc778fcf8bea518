"""A run's summary in a few lines."""

from collections.abc import Mapping
from typing import Any

from edgelark.analysis.formatting import (
    counted,
    miss_rate,
    number,
    percent,
    quantity,
    seconds,
    without_unit,
)
from edgelark.simcore.objective import TERMS, Term
from edgelark.simcore.showing import Blocks, Grid


def summary_blocks(summary: dict[str, Any]) -> Blocks:
    tasks, latency, age, energy = (summary[key] for key in ("tasks", "latency", "aoi", "energy"))
    uses = ("compute", "transmit", "idle")
    rows = [
        (
            "Tasks",
            ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in tasks.items()),
        ),
        ("Deadline misses", told_miss_rate(summary)),
        ("Completion", percent(summary["completion_rate"])),
        ("Latency", _listed(latency, "s", mean="mean_s", p95="p95_s", max="max_s")),
        ("Age (AoI)", _listed(age, "s", mean="mean_s", peak="peak_mean_s", max="max_s")),
        ("Device energy", _listed(energy, "J", total="device_j", **{u: f"{u}_j" for u in uses})),
    ]
    if age.get("violation_share") is not None:
        rows.insert(-1, ("Above the age limit", f"{percent(age['violation_share'])} of the time"))
    if energy["harvested_j"] or summary["off_share"]:
        sources = {name: f"{name}_j" for name in ("grid", "harvested", "spilled")}
        off = f"devices off {percent(summary['off_share'])} of the time"
        rows.append(("Supply", f"{_listed(energy, 'J', **sources)}; {off}"))
    if summary.get("budget_excess") is not None:
        rows.append(("Budgets overspent", percent(summary["budget_excess"])))
    if energy.get("propulsion_j"):
        rows.append(("Propulsion", quantity(energy["propulsion_j"], "J")))
    faults = {
        counted(summary["handovers"], "handover"): summary["handovers"],
        counted(summary["migrations"], "migration"): summary["migrations"],
        counted(summary["lost_attempts"], "lost attempt"): summary["lost_attempts"],
        f"stations down {percent(summary['down_share'])} of the time": summary["down_share"],
    }
    if any(faults.values()):
        rows.append(("Network", ", ".join(filter(faults.get, faults))))
    shares = {way: summary.get(f"{way}_block_error_share") for way in ("uplink", "downlink")}
    if failed := [f"{way} {percent(share)}" for way, share in shares.items() if share is not None]:
        rows.append(("Block errors", ", ".join(failed)))
    if summary.get("cache_hit_rate") is not None:
        rows.append(("Cache hits", percent(summary["cache_hit_rate"])))
    for name, value in summary["custom"].items():
        unit = without_unit(name)[1]
        rows.append((f"{name} (last)", quantity(value, unit) if unit else number(value)))
    rows += _term_rows(summary)
    rows += [("Cost", _cost(summary)), ("Fingerprint", summary["fingerprint"])]
    title = f"{summary['name']}: {summary['agent']}, seed {summary['seed']}"
    return [f"{title}, {seconds(summary['duration_s'])}", Grid(rows)]


def told_miss_rate(figures: Mapping[str, Any]) -> str:
    """Write the miss rate of a run, a group or a flow. Earlier releases kept no counts."""
    counts = figures.get("deadlines") or {}
    if counts.get("judged") is None:
        return percent(figures.get("deadline_miss_rate"))
    return miss_rate(counts["missed"], counts["judged"])


def earnings(summary: dict[str, Any]) -> str:
    """Say who earned what tasks paid. It is empty if they paid nothing."""
    earned = summary.get("revenue", {}).items()
    return ", ".join(f"{who} {number(money)}" for who, money in earned if money)


def task_terms(summary: dict[str, Any]) -> dict[Term, float | None]:
    """Return the figure of each term that tasks have a value of, if the run has a use for it."""
    found = {}
    for term in (term for term in TERMS if term.model and term.column in summary):
        figure = summary[term.column]
        if figure or term.key in summary.get("cost_terms", {}):
            found[term] = figure["mean"] if isinstance(figure, dict) else figure
    return found


def _term_rows(summary: dict[str, Any]) -> list[tuple[str, str]]:
    rows = []
    for term, figure in task_terms(summary).items():
        earned = earnings(summary) if term.key == "money" else ""
        rows.append((term.title, number(figure) + f"; revenue: {earned}" * bool(earned)))
    return rows


def _cost(summary: dict[str, Any]) -> str:
    costs = summary.get("cost_terms", {}) if task_terms(summary) else {}
    terms = ", ".join(f"{key.replace('_', ' ')} {number(cost)}" for key, cost in costs.items())
    return number(summary["cost"]) + f": {terms}" * (len(costs) > 1)


def _listed(figures: dict[str, Any], unit: str, /, **keys: str) -> str:
    return ", ".join(f"{label} {quantity(figures[key], unit)}" for label, key in keys.items())
