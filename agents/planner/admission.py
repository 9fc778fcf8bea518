"""Finds what a backlog on one resource costs the tasks that are still to come.

The resource is taken as an M/G/1 queue whose arrivals are like some recent tasks. Each chooses from
its own options, knowing the backlog. Policy iteration gives the relative value V(backlog) of that
problem, and V(b + x) − V(b) is the toll for x seconds of work.
Stidham (1985) reviews such tolls.
"""

from typing import Final, NamedTuple

import numpy as np

from edgelark.simcore.api import Floats

LOGISTIC_SLOPE: Final = 1.7  # makes the logistic curve much like the normal one
MOST_EXPONENT: Final = 30.0  # beyond it that curve is flat, and exp could overflow
_LEVELS: Final = 24  # of backlog, at which V is found
_MOST_SERVICES: Final = 40  # in the top level; a longer queue gains next to nothing
_SPREAD_STEPS: Final = 0.25  # a level stands for all backlogs near it, which spreads a delay
_LEAST_SPREAD_S: Final = 1e-12  # keeps a certain delay from a division by 0
_BELOW_TOP: Final = _LEVELS - 1.000001  # so that there is a level above, to interpolate with
_MOST_ROUNDS: Final = 6  # policy iteration settles in a few
_TOLERANCE: Final = 0.02  # of V; a small sample of tasks makes it less exact than this


class Option(NamedTuple):
    """One plan of a task, as if the resource were empty and had no toll."""

    work_s: float  # that it adds to the resource
    cost: float  # without its delay and its risk
    delay_s: float
    spread_s: float  # the standard deviation of that delay
    miss_cost: float = 0.0  # what a miss costs beyond the task's `miss`, such as its quality


class SampledTask(NamedTuple):
    """A recent task, with its options and its prices."""

    options: list[Option]
    slack_s: float
    miss: float
    per_s: float
    can_overtake: bool  # tasks with more slack


def relative_values(tasks: list[SampledTask], rate_per_s: float) -> tuple[float, list[float]]:
    """Return a step of backlog, and V at each multiple. Its last step holds for all beyond."""
    # The axes of all arrays are task, option and level. Short lists repeat their first option.
    most = max(len(task.options) for task in tasks)
    table = np.array([t.options + t.options[:1] * (most - len(t.options)) for t in tasks])
    work_s, cost, delay_s, spread_s, miss_cost = table.transpose(2, 0, 1)[..., None]
    prices = np.array([(t.slack_s, t.miss, t.per_s, t.can_overtake) for t in tasks])
    slack_s, miss, per_s, can_overtake = prices.T[..., None, None]
    miss = miss + miss_cost
    if not work_s.any():
        return 0.0, []
    sizes_s = work_s.max(axis=1, keepdims=True)  # each task's most work
    # A task with less slack than the mean goes ahead of so much of the backlog.
    overtaken_s = can_overtake * np.maximum(np.average(slack_s, weights=sizes_s) - slack_s, 0.0)
    top_s = min(slack_s.max(), _MOST_SERVICES * np.average(sizes_s, weights=sizes_s))
    step_s = float(top_s) / (_LEVELS - 1)
    backlog_s = step_s * np.arange(_LEVELS)
    end_s = delay_s + np.maximum(backlog_s - overtaken_s, 0.0) * (work_s > 0)
    spread_s = spread_s + np.where(work_s > 0, _SPREAD_STEPS * step_s, _LEAST_SPREAD_S)
    exponent = np.clip(LOGISTIC_SLOPE * (slack_s - end_s) / spread_s, -MOST_EXPONENT, MOST_EXPONENT)
    costs = cost + per_s * end_s + miss / (1 + np.exp(exponent))
    # Past the top, each second shuts out the tasks that arrive in it.
    when_empty = costs[..., 0].min(axis=1)
    shut_out = np.where(work_s[..., 0] > 0, (cost + miss + per_s * top_s)[..., 0], costs[..., 0])
    beyond_per_s = rate_per_s * max(float((shut_out.min(axis=1) - when_empty).mean()), 0.0)
    reached = (backlog_s + work_s) / step_s
    costs += beyond_per_s * step_s * np.maximum(reached - (_LEVELS - 1), 0.0)
    values = _iterate(costs, np.minimum(reached, _BELOW_TOP), rate_per_s * step_s)
    # One more level gives the slope past the top.
    last = values[-1] + max(beyond_per_s * step_s, values[-1] - values[-2])
    return step_s, [*np.maximum.accumulate(values).tolist(), float(last)]


def _iterate(costs: Floats, reached: Floats, arrivals: float) -> Floats:
    """Return V at each level, by turns choosing the when_empty options under V and finding their V.

    `reached` is the level that an option leads to, which may lie between two. `arrivals` tasks
    come in the time that one level takes to drain.
    """
    below = reached.astype(np.intp)
    above_by, values, weight = reached - below, np.zeros(_LEVELS), arrivals / len(costs)
    tasks, levels, size = np.arange(len(costs))[:, None], np.arange(_LEVELS), _LEVELS * _LEVELS
    for _ in range(_MOST_ROUNDS):
        totals = costs + values[below] + np.diff(values)[below] * above_by
        chosen = tasks, totals.argmin(axis=1), levels
        # The rates from level to level: up with each arrival, and one down as the queue drains.
        cells, upper = (_LEVELS * levels + below[chosen]).ravel(), above_by[chosen].ravel()
        moves = np.bincount(cells, 1 - upper, size) + np.bincount(cells + 1, upper, size)
        rates = weight * moves.reshape(_LEVELS, _LEVELS) + np.eye(_LEVELS, k=-1)
        rates -= np.diag(rates.sum(axis=1))
        rates[:, 0] = -1  # V(0) is 0, so its place is free for the mean cost
        before, values = values, np.linalg.solve(rates, -weight * costs[chosen].sum(axis=0))
        values[0] = 0.0
        if np.abs(values - before).max() <= _TOLERANCE * np.abs(values).max():
            break
    return values
