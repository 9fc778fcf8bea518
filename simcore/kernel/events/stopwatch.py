"""Adds up the time in which at least one of several things is the case."""

from typing import final

from mypy_extensions import i64

from edgelark.simcore.state import State


@final
class Stopwatch(State):
    def __init__(self) -> None:
        self.reasons: i64 = 0
        self.since_ns: i64 = 0
        self.past_ns: i64 = 0

    def change(self, reasons: i64, now_ns: i64) -> None:
        """Add reasons to run, or with a negative number take them away."""
        self.past_ns, self.since_ns = self.total_ns(now_ns), now_ns
        self.reasons += reasons

    def total_ns(self, now_ns: i64) -> i64:
        return self.past_ns + (now_ns - self.since_ns if self.reasons else i64(0))
