"""The dynamic priority Ω (eq. 11-13), and the loop that calls uploads back (Algorithm 1, 8-16)."""

from __future__ import annotations

import math

import numpy as np

from edgelark.agents.wei.forecast import Choices, Forecast


def log_priority(priority: float, left_s: float, slack_s: float, q: float) -> float:
    """Return ln Ω, where Ω = priority / left · q^(left / slack). Ω overflows near a deadline.

    `left_s` is the time that the task still needs, and `slack_s` the time until it is due.
    """
    if slack_s <= 0 or priority <= 0:
        return -math.inf
    return math.log(priority / max(left_s, 1e-9)) + left_s / slack_s * math.log(q)


def evict(forecast: Forecast, send: Choices, keep: Choices, q: float) -> None:
    """Move members from `send` to `keep`, the lowest Ω first, until the rest are on time."""
    while True:
        left_s = forecast.remote_s(send)
        late = send & forecast.movable & (left_s > forecast.slack_s)
        if not late.any():
            return
        # A task that is late even alone goes first: its Ω would clear the link for nothing.
        out = late & (forecast.alone_s + forecast.beyond_s > forecast.slack_s)
        if not out.any():
            in_the_way = send & forecast.movable & (late | forecast.upload_s[:, late].any(axis=1))
            _, lowest = min(
                (log_priority(forecast.priority[i], left_s[i], forecast.slack_s[i], q), i)
                for i in np.flatnonzero(in_the_way)
            )
            out[lowest] = True
        send[out], keep[out] = False, True
