"""The figures of summary.json, from a run's tallies and arrays. What is undefined is None."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgelark.simcore.arrays import Floats, viewed
from edgelark.simcore.kernel.core.tally import Tally
from edgelark.simcore.kernel.core.terms import TaskTerms
from edgelark.simcore.percentiles import mean_and_percentiles
from edgelark.simcore.record.ledger import FLOWS, USES
from edgelark.simcore.vocabulary import ON_TIME, STATUSES, UNFINISHED

Columns = Mapping[str, NDArray[Any]]
_PERCENTILES = {"p50_s": 0.5, "p95_s": 0.95, "p99_s": 0.99, "p999_s": 0.999, "max_s": 1.0}
_NO_DEADLINE, _FELL_DUE, _DUE_LATER = range(3)


def _share(count: Any, total: Any) -> float | None:
    return float(count / total) if total else None


def task_figures(tallies: Sequence[Tally]) -> dict[str, Any]:
    """Return counts, rates and latencies."""
    counts = np.zeros((len(STATUSES), 3), dtype=np.int64)
    for tally in tallies:
        counts += viewed(tally.counts).reshape(counts.shape)
    totals = dict(zip(STATUSES, counts.sum(axis=1).tolist(), strict=True))
    # Counting a task that finished early but not one that is still open would flatter the run.
    judged = [_FELL_DUE] if counts[UNFINISHED, _FELL_DUE:].any() else [_FELL_DUE, _DUE_LATER]
    due, counted = counts[:, judged].sum(axis=1), counts[:, [_NO_DEADLINE, *judged]].sum(axis=1)
    return {
        "tasks": {
            "arrived": int(counts.sum()),
            **{name: totals[name] for name in ("on_time", "late", "dropped", "unfinished")},
        },
        "deadline_miss_rate": _share(due.sum() - due[ON_TIME], due.sum()),
        "deadlines": {"judged": int(due.sum()), "missed": int(due.sum() - due[ON_TIME])},
        "completion_rate": _share(counted[ON_TIME], counted.sum()),
        "latency": _latency_figures(tallies),
    }


def term_totals(tallies: Sequence[Tally], index: int) -> tuple[float, int]:
    """Return the sum of one term's values, and how many tasks have one."""
    total = float(sum(tally.term_sums[index] for tally in tallies))
    return total, sum(int(tally.term_counts[index]) for tally in tallies)


def term_figures(tallies: Sequence[Tally], terms: TaskTerms) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for index, term in enumerate(terms.terms):
        total, count = term_totals(tallies, index)
        found[term.column] = total if term.column == term.metric else {"mean": _share(total, count)}
    return found


def _latency_figures(tallies: Sequence[Tally]) -> dict[str, float | None]:
    pieces = [viewed(each.latencies_s) for each in tallies if len(each.latencies_s)]
    earlier = [each.earlier for each in tallies if each.earlier is not None]
    names = ("mean_s", *_PERCENTILES)
    if not (pieces or earlier):
        return dict.fromkeys(names)
    values = mean_and_percentiles(pieces, earlier, list(_PERCENTILES.values()))
    return dict(zip(names, values, strict=True))


def age_figures(flows: Columns) -> dict[str, Any]:
    """Average over the flows that track their age: each flow of each device counts once."""
    tracked = flows["track_age"]
    peaks_s: Floats = flows["aoi_peak_mean_s"][tracked]
    shares = flows["aoi_violation_share"]
    refreshed = ~np.isnan(peaks_s)
    return {
        "mean_s": _share(flows["aoi_mean_s"][tracked].sum(), tracked.sum()),
        "peak_mean_s": _share(peaks_s[refreshed].sum(), refreshed.sum()),
        "max_s": float(flows["aoi_max_s"][tracked].max()) if tracked.any() else None,
        "violation_share": _share(np.nansum(shares), (~np.isnan(shares)).sum()),
        "never_refreshed": int((~refreshed).sum()),
    }


def block_figures(counts: Mapping[str, Mapping[str, float]]) -> dict[str, float | None]:
    """Return for each direction of 5G cells the share of first transmissions that failed."""
    found = {}
    for direction in ("uplink", "downlink"):
        own = counts.get(direction, {})
        blocks = own.get("blocks") if "first_failures" in own else None
        found[f"{direction}_block_error_share"] = _share(own.get("first_failures"), blocks)
    return found


def energy_figures(devices: Columns, on_time: int) -> dict[str, Any]:
    totals = {name: float(devices[name].sum()) for name in (*USES, *FLOWS)}
    device_j = float(np.sum([totals[name] for name in USES]))
    return {"device_j": device_j, **totals, "per_on_time_task_j": _share(device_j, on_time)}
