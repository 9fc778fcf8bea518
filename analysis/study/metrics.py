"""A run's figures under their dotted names, and how a reader wants each of them.

A custom name that has a direction may follow neutral words such as `mean`, `total` or `p95`. Any
other word might reverse its meaning, so the direction is then not known.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from edgelark.analysis.formatting import number, percent, quantity, without_unit
from edgelark.analysis.run.stored import flat
from edgelark.simcore.objective import TERMS

_TITLES = {
    **{f"tasks.{name}": f"Tasks {name.replace('_', ' ')}" for name in ("arrived", "on_time")},
    **{f"tasks.{name}": f"Tasks {name}" for name in ("late", "dropped", "unfinished")},
    "deadline_miss_rate": "Deadline misses",
    "completion_rate": "Completion rate",
    "cost": "Cost",
    "latency.mean_s": "Mean latency",
    **{f"latency.p{rank}_s": f"Latency, {rank}th percentile" for rank in (50, 95, 99)},
    "latency.p999_s": "Latency, 99.9th percentile",
    "latency.max_s": "Greatest latency",
    "aoi.mean_s": "Mean AoI",
    "aoi.peak_mean_s": "Mean peak AoI",
    "aoi.max_s": "Greatest AoI",
    "aoi.violation_share": "Time above the age limit",
    "aoi.never_refreshed": "Flows never refreshed",
    **{
        f"energy.{name}_j": f"{name.title()} energy"
        for name in ("device", "compute", "transmit", "idle", "grid", "harvested", "spilled")
    },
    **{
        f"energy.{name}_j": f"{name.title()} energy"
        for name in ("receive", "propulsion", "server", "charging", "station")
    },
    "energy.battery_loss_j": "Energy lost in batteries",
    "energy.per_on_time_task_j": "Energy per on-time task",
    "budget_excess": "Budgets overspent",
    "off_share": "Time off",
    "down_share": "Stations' time down",
    "handovers": "Handovers",
    "migrations": "Migrations",
    "lost_attempts": "Lost attempts",
    "cache_hit_rate": "Cache hit rate",
    **{term.metric: term.title for term in TERMS if term.title},
    **{f"revenue.{name}": f"Revenue of {name}" for name in ("stations", "cloud", "devices")},
    "uplink_block_error_share": "Uplink blocks failed at first",
    "downlink_block_error_share": "Downlink blocks failed at first",
}
FIGURES = tuple(_TITLES)
USUAL = (
    *("energy.device_j", "deadline_miss_rate", "completion_rate"),
    *("aoi.mean_s", "latency.mean_s", "cost"),
)
_BETTER_HIGH = (
    *("tasks.on_time", "completion_rate", "cache_hit_rate"),
    *(term.metric for term in TERMS if term.is_gain),
)
_UNDIRECTED = (
    *("tasks.arrived", "tasks.unfinished", "handovers", "migrations", "down_share"),
    *("energy.harvested_j", "energy.spilled_j"),
    *("revenue.stations", "revenue.cloud", "revenue.devices"),
)
# Any other word might turn a custom name around, as in residual_energy_j or time_to_accuracy_s.
_NEUTRAL = (
    r"mean|average|avg|median|total|sum|max|min|peak|worst|tail|p\d+|final|weighted|system|network"
    r"|device|edge|cloud|server|local|uplink|downlink|transmit|compute|queueing|end_to_end|frame"
    r"|packet|cache|deadline|energy|spectral|training|validation|test"
)
_CUSTOM = rf"(({_NEUTRAL})_)*({{}})(_in_(slots|ticks|rounds|percent))?"
_HIGH_NAME = _CUSTOM.format(
    "throughput|goodput|accuracy|reward|utility|fairness|efficiency|profit|on_time"
    "|(hit|success|completion|delivery)_(rate|ratio|share)"
)
_LOW_NAME = _CUSTOM.format(
    "cost|loss|error|regret|latency|delay|makespan|energy|age|aoi|misses|drops"
    "|(miss|drop|loss|error|violation)_(rate|ratio|share)"
)
_COUNTS = ("tasks.late", "tasks.dropped", "lost_attempts", "handovers", "migrations")
_SIGNS = {"-": 1, "+": -1}  # the signed metric is the one to minimise
_NO_FIGURES = ("format", "seed", "duration_s", "warmup_s")
# A run lists only the schemes that it used, so a mean over runs would leave out the zeros.
_BY_MCS = ("counts.uplink.mcs_", "counts.downlink.mcs_")


def figures_of(summary: Mapping[str, Any]) -> dict[str, float | None]:
    return {
        name: value
        for name, value in flat(summary).items()
        if isinstance(value, int | float | None)
        and name not in _NO_FIGURES
        and not name.startswith(_BY_MCS)
    }


def varies_objective(keys: Iterable[str]) -> bool:
    return any(key.partition(".")[0] == "objective" for key in keys)


def of_objective(weights: Mapping[str, float], varied: Iterable[str]) -> list[str]:
    """Return the one metric that an objective weighs and then cost, or cost and all it weighs.

    If the `varied` keys change the weights, only cost holds for all variants.
    """
    if varies_objective(varied):
        return ["cost"]
    terms = [term.metric for term in TERMS if weights.get(term.key)]
    return [*terms, "cost"] if len(terms) == 1 else ["cost", *terms]


def _scoped(metric: str) -> tuple[str, str]:
    """Split a group's or a flow's metric into the plain metric and whose it is."""
    scope, _, rest = metric.partition(".")
    if scope in ("groups", "flows"):
        for name in _TITLES:
            if rest.endswith(f".{name}"):
                return name, rest.removesuffix(f".{name}")
    return metric, ""


def signed(text: str) -> tuple[str, int]:
    """Split a metric from the direction that a leading sign states, which is 0 without one."""
    stated = _SIGNS.get(text[:1], 0)
    return text[bool(stated) :], stated


def direction(metric: str) -> int:
    """Return 1 if more of a metric is better, −1 if less is, and 0 if that is not known."""
    if metric.startswith("custom."):
        name, unit = without_unit(metric.removeprefix("custom.").lower())
        if re.fullmatch(_LOW_NAME, name):
            return -1
        is_rate = unit == "bit/s" and re.fullmatch(_CUSTOM.format("rate"), name)
        return int(bool(is_rate or re.fullmatch(_HIGH_NAME, name)))
    name = _scoped(metric)[0]
    return 0 if name in _UNDIRECTED or name not in _TITLES else 1 if name in _BETTER_HIGH else -1


def title(metric: str) -> str:
    scope, _, rest = metric.partition(".")
    if scope == "custom":
        words = without_unit(rest)[0].replace("_", " ")
        # A word without a vowel, such as tsc, is an abbreviation.
        return words[:1].upper() + words[1:] if set(words) & set("aeiouy") else words.upper()
    name, whose = _scoped(metric)
    return ", ".join(filter(None, [_TITLES.get(name, name), whose]))


def unit(metric: str) -> str:
    """Return an SI unit, "%" or nothing, as the name's ending says."""
    if is_share(metric) or metric.endswith(("accuracy", "budget_excess")):
        return "%"
    return without_unit(metric)[1]


def is_share(metric: str) -> bool:
    """Say whether a metric is the share of tasks, attempts or time in which something happened."""
    return metric.endswith(("_share", "miss_rate", "completion_rate", "hit_rate"))


def is_count(metric: str) -> bool:
    """Say whether a metric is the number of times that something happened."""
    if metric.startswith("custom."):
        return metric.endswith(("_count", "misses", "drops"))
    return metric.endswith(_COUNTS)


def written(metric: str, value: float | None) -> str:
    name = unit(metric)
    return percent(value) if name == "%" else quantity(value, name) if name else number(value)
