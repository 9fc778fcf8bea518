"""How long a step takes on the clock, which counts whole nanoseconds."""

from typing import Final

from mypy_extensions import i64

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
