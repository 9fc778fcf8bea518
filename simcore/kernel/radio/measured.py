"""A transmitter's rate as it was measured, in steps."""

from collections.abc import Iterable
from typing import final

from librt.vecs import vec
from mypy_extensions import i64

from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.state import Constant


@final
class RateSteps(Constant):
    """There is one rate before the first change, and one after each."""

    def __init__(self, changes_ns: Iterable[int], rates_bps: Iterable[float]) -> None:
        self.changes_ns = vec[i64](changes_ns)
        self.rates_bps = vec[float](rates_bps)

    def changes_until(self, time_ns: i64) -> i64:
        low: i64 = 0
        high: i64 = len(self.changes_ns)
        while low < high:
            middle = (low + high) // 2
            if self.changes_ns[middle] <= time_ns:
                low = middle + 1
            else:
                high = middle
        return low


@final
class MeasuredRate(Constant):
    """Steps as one device meets them: its run starts at their `offset_ns`."""

    def __init__(self, steps: RateSteps, offset_ns: i64) -> None:
        self.steps = steps
        self.offset_ns = offset_ns

    def at_bps(self, now_ns: i64) -> float:
        return self.steps.rates_bps[self.steps.changes_until(now_ns + self.offset_ns)]

    def next_change_ns(self, now_ns: i64) -> i64:
        changes_ns = self.steps.changes_ns
        passed = self.steps.changes_until(now_ns + self.offset_ns)
        return changes_ns[passed] - self.offset_ns if passed < len(changes_ns) else NEVER
