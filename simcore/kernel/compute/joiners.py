"""How fast parts have lately come to a batching processor while others waited there.

Such parts lengthen the batch of those before them, so under a steady load an estimate that left
them out would be too short.
"""

import math
from typing import Final, final

from mypy_extensions import i64

from edgelark.simcore.state import State

_KEPT: Final = 63.0 / 64.0  # of the past, at each arrival
_FEWEST: Final = 32  # in all; fewer are a short queue, behind which nothing need follow
_FEWEST_LATELY: Final = 4.0


@final
class Joiners(State):
    """Sums that forget, over the parts that found others waiting."""

    def __init__(self) -> None:
        self.parts = self.cycles = self.bits = 0.0
        self.in_all: i64 = 0
        self.waited_ns = 0.0  # for how long any part was waiting
        self.noted_ns: i64 = 0
        self.came_ns: i64 = -1

    def advance(self, now_ns: i64, any_waited: bool) -> None:
        """The number of waiting parts is about to change."""
        self.waited_ns += float(now_ns - self.noted_ns) if any_waited else 0.0
        self.noted_ns = now_ns

    def note(self, now_ns: i64, any_waited: bool, cycles: float, bits: float) -> None:
        """A part has come. One of a burst says nothing of a rate."""
        self.advance(now_ns, any_waited)
        if now_ns != self.came_ns:
            self.came_ns, count = now_ns, 1.0 if any_waited else 0.0
            self.in_all += i64(any_waited)
            self.parts = _KEPT * self.parts + count
            self.cycles = _KEPT * self.cycles + count * cycles
            self.bits = _KEPT * self.bits + count * bits
            self.waited_ns *= _KEPT

    def gap_ns(self) -> float:
        """Return the mean time from one to the next; infinity if too few have come."""
        is_steady = self.in_all >= _FEWEST and self.parts >= _FEWEST_LATELY
        return self.waited_ns / self.parts if is_steady else math.inf
