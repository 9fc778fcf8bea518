"""Age of information: the exact sawtooth of one flow of one device."""

import math
from typing import final

from mypy_extensions import i64

from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.state import State


@final
class Age(State):
    """The time since the newest finished task arrived, up to a cap, while a device exists."""

    def __init__(self, cap_ns: i64, enters_ns: i64, leaves_ns: i64) -> None:
        self.cap_ns = cap_ns
        self.weight = 1.0  # in the cost
        self.limit_ns: i64 = NEVER
        self.above_ns: i64 = 0  # that limit
        self.enters_ns = enters_ns
        self.leaves_ns = leaves_ns
        self.fresh_ns = enters_ns
        self.start_ns = enters_ns  # of the time measured; later by any time away
        self.settled_ns = enters_ns
        self.area_ns2 = 0.0
        self.early_ns2 = 0.0  # the area in the warm-up
        self.peaks: i64 = 0
        self.peaks_ns = 0.0
        self.max_ns: i64 = 0

    def restart(self, now_ns: i64) -> None:
        """Forget the figures so far, but not the age itself."""
        now_ns = self._within(now_ns)
        self.early_ns2 += self._area_ns2(now_ns)
        self.start_ns = self.settled_ns = now_ns
        self.area_ns2 = self.peaks_ns = 0.0
        self.peaks = self.max_ns = self.above_ns = 0

    def come_back(self, enters_ns: i64, leaves_ns: i64) -> None:
        """Start from 0, as on first entering. The time away counts in no figure."""
        left_ns = self.leaves_ns
        if left_ns > self.start_ns:
            self.max_ns = max(self.max_ns, self._at_ns(left_ns))
        self.area_ns2, self.above_ns = self._area_ns2(left_ns), self._above_ns(left_ns)
        self.start_ns += enters_ns - left_ns
        self.enters_ns = self.fresh_ns = self.settled_ns = enters_ns
        self.leaves_ns = leaves_ns

    def refresh(self, arrival_ns: i64, now_ns: i64) -> None:
        if arrival_ns > self.fresh_ns:
            peak_ns = self._at_ns(now_ns)
            self.area_ns2 = self._area_ns2(now_ns)
            self.above_ns = self._above_ns(now_ns)
            self.peaks += 1
            self.peaks_ns += float(peak_ns)
            self.max_ns = max(self.max_ns, peak_ns)
            self.settled_ns = now_ns
            self.fresh_ns = arrival_ns

    def now_s(self, now_ns: i64) -> float:
        """Return the age; 0 for a device that is absent."""
        return to_s(self._at_ns(now_ns)) if self.enters_ns <= now_ns < self.leaves_ns else 0.0

    def area_s2(self, now_ns: i64) -> float:
        """Return the age integrated over time, from 0 to now."""
        return (self.early_ns2 + self._area_ns2(self._within(now_ns))) / 1e18

    def figures(self, now_ns: i64) -> tuple[float, float, float, float, float]:
        """Return the time measured, the mean, mean peak and greatest age, and the refreshes."""
        now_ns = self._within(now_ns)
        measured_s, peaks = to_s(now_ns - self.start_ns), float(self.peaks)
        if not measured_s:
            return 0.0, math.nan, math.nan, math.nan, 0.0
        mean_s = self._area_ns2(now_ns) / 1e18 / measured_s
        peak_s = self.peaks_ns / peaks / 1e9 if peaks else math.nan
        return measured_s, mean_s, peak_s, to_s(max(self.max_ns, self._at_ns(now_ns))), peaks

    def violation_share(self, now_ns: i64) -> float:
        """Return the share of the measured time in which it was above its limit, if it has one."""
        now_ns = self._within(now_ns)
        if self.limit_ns >= NEVER or now_ns == self.start_ns:
            return math.nan
        return float(self._above_ns(now_ns)) / float(now_ns - self.start_ns)

    def _above_ns(self, now_ns: i64) -> i64:
        if self._at_ns(now_ns) <= self.limit_ns:
            return self.above_ns
        return self.above_ns + now_ns - max(self.fresh_ns + self.limit_ns, self.settled_ns)

    def _within(self, now_ns: i64) -> i64:
        return min(max(now_ns, self.enters_ns), self.leaves_ns)

    def _at_ns(self, time_ns: i64) -> i64:
        return min(time_ns - self.fresh_ns, self.cap_ns)

    def _area_ns2(self, now_ns: i64) -> float:
        last_ns = self._at_ns(now_ns)
        rise_ns = float(last_ns - self._at_ns(self.settled_ns))
        return (
            self.area_ns2 + float(last_ns) * float(now_ns - self.settled_ns) - rise_ns * rise_ns / 2
        )
