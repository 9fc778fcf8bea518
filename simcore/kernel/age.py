"""Age of information: the exact sawtooth of one flow of one device."""

import math


class Age:
    """The time since the arrival of the newest finished task."""

    __slots__ = ("area_ns2", "fresh_ns", "max_ns", "peaks", "peaks_ns", "settled_ns")

    def __init__(self) -> None:
        self.fresh_ns = 0
        self.restart(0)

    def restart(self, now_ns: int) -> None:
        """Forget the figures so far, but not the age itself."""
        self.settled_ns = now_ns
        self.peaks = 0
        self.area_ns2 = self.peaks_ns = self.max_ns = 0.0

    def refresh(self, arrival_ns: int, now_ns: int) -> None:
        fresh_ns = self.fresh_ns
        if arrival_ns > fresh_ns:
            peak_ns, span_ns = now_ns - fresh_ns + 0.0, now_ns - self.settled_ns + 0.0
            self.area_ns2 += (peak_ns - 0.5 * span_ns) * span_ns
            self.peaks += 1
            self.peaks_ns += peak_ns
            if peak_ns > self.max_ns:
                self.max_ns = peak_ns
            self.settled_ns = now_ns
            self.fresh_ns = arrival_ns

    def now_s(self, now_ns: int) -> float:
        return (now_ns - self.fresh_ns) / 1e9

    def figures(self, now_ns: int, measured_s: float) -> tuple[float, float, float, int]:
        """Return the mean, the mean peak and the greatest age in seconds, and the refreshes."""
        peak_s = self.peaks_ns / self.peaks / 1e9 if self.peaks else math.nan
        max_s = max(self.max_ns / 1e9, self.now_s(now_ns))
        return self.area_s2(now_ns) / measured_s, peak_s, max_s, self.peaks

    def area_s2(self, now_ns: int) -> float:
        """Return the age integrated over time, up to now."""
        sides_ns = now_ns + self.settled_ns - 2 * self.fresh_ns
        return (self.area_ns2 + sides_ns * (now_ns - self.settled_ns) / 2) / 1e18


class CappedAge(Age):
    """An age that stops growing at a limit."""

    __slots__ = ("cap_ns",)

    def __init__(self, cap_ns: int) -> None:
        super().__init__()
        self.cap_ns = cap_ns

    def refresh(self, arrival_ns: int, now_ns: int) -> None:
        if arrival_ns > self.fresh_ns:
            peak_ns = min(now_ns - self.fresh_ns, self.cap_ns)
            self.area_ns2 = self.area_s2(now_ns) * 1e18
            self.peaks += 1
            self.peaks_ns += peak_ns
            self.max_ns = max(self.max_ns, peak_ns)
            self.settled_ns = now_ns
            self.fresh_ns = arrival_ns

    def now_s(self, now_ns: int) -> float:
        return min(now_ns - self.fresh_ns, self.cap_ns) / 1e9

    def area_s2(self, now_ns: int) -> float:
        reached_ns = min(max(self.fresh_ns + self.cap_ns, self.settled_ns), now_ns)
        return Age.area_s2(self, reached_ns) + self.cap_ns * (now_ns - reached_ns) / 1e18
