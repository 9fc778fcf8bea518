"""How long a step takes on the clock, which counts whole nanoseconds."""

import math
from typing import Final

from mypy_extensions import i64

from edgelark.simcore.kernel.events.clock import Clock, to_ns, to_s
from edgelark.simcore.kernel.events.heap import NEVER

# Arithmetic may leave a whole number of nanoseconds short by this share, and by this many.
_SHORT_SHARE: Final = 1e-15
_SHORT_NS: Final = 1e-3
_LONGEST_S: Final = 4e9  # past any run


def duration_ns(seconds: float) -> i64:
    """Round down, so that any number of steps that fill a deadline or a frame end within it."""
    if seconds < _LONGEST_S:
        exact_ns = seconds * 1e9
        return i64(exact_ns + min(exact_ns * _SHORT_SHARE + _SHORT_NS, 0.5))
    return NEVER


def held_s(clock: Clock, length_s: float) -> float:
    """Return how long a step holds its core or link: with slots, a whole number of them."""
    if not clock.slot_ns or length_s == math.inf:
        return length_s
    return to_s(clock.boundary_ns(duration_ns(length_s)))


def step_end_s(clock: Clock, ready_s: float, length_s: float) -> float:
    """Return when a step ends, from now. With slots, it starts and ends on a boundary."""
    if not clock.slot_ns:
        return ready_s + length_s
    end_ns = clock.step_end_ns(clock.now_ns + to_ns(ready_s), duration_ns(length_s))
    return math.inf if end_ns >= NEVER else to_s(end_ns - clock.now_ns)
