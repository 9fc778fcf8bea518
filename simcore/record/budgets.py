"""What devices used of their budgets after the warm-up, and by how much they overspent."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from edgelark.simcore.arrays import Floats
from edgelark.simcore.kernel.core.budget import Budget
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.objective import MOST_BUDGET_EXCESS


def budget_columns(devices: Sequence[Node]) -> dict[str, Floats]:
    """Return each device's limits, its means, and the larger share by which it passed a limit."""
    limit_w, mean_w = np.array([_rates(device.power_budget) for device in devices]).T
    limit, mean = np.array([_rates(device.money_budget) for device in devices]).T
    return {
        "power_budget_w": limit_w,
        "power_used_w": mean_w,
        "money_budget_per_s": limit,
        "money_used_per_s": mean,
        "budget_excess": np.maximum(np.fmax(mean_w / limit_w, mean / limit) - 1, 0.0),
    }


def _rates(budget: Budget | None) -> tuple[float, float]:
    if budget is None:
        return math.nan, math.nan
    limit, allowed = budget.allowed_per_s, budget.allowed()
    return limit, limit * budget.used() / allowed if allowed else math.nan


def mean_excess(excess: Floats | None) -> float | None:
    """Average over the devices that have a budget, and were present."""
    return None if excess is None or np.isnan(excess).all() else float(np.nanmean(excess))


def budget_warnings(excess: Floats | None) -> Iterator[str]:
    mean = mean_excess(excess)
    if mean is not None and mean > MOST_BUDGET_EXCESS:
        yield (
            f"Devices overspent their budgets by {mean:.1%} on average (budget_excess), so the "
            "cost cannot be compared with that of a run that keeps to them. Use an agent that "
            "does, such as lyapunov or the planner, and budgets that the tasks can meet."
        )
