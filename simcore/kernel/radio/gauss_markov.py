"""Scattering whose correlation falls by one factor with each block."""

import math
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, u64

from edgelark.simcore.kernel.radio.correlated import NEGLIGIBLE, Scattering
from edgelark.simcore.randomness import normal

_SLOTS: Final = 1024


@final
class Bridge(Scattering):
    """Gives zₜ₊₁ = ρ zₜ + √(1 − ρ²) wₜ at any t, for any number of processes, each named by a key.

    Both parts of z are standard normal. Blocks that lie 2^`depth` apart are independent to a
    float's precision. Between two that are known, the middle one has the mean r (z₋ + z₊)/(1 + r²)
    and the variance (1 − r²)/(1 + r²), where r is its correlation with each (Lévy's construction).
    So a look halves an interval at most `depth` times. A table of fixed size keeps the intervals of
    recent looks, which saves time and changes no value.
    """

    def __init__(self, correlation: float) -> None:
        self.correlation = correlation
        self.pulls, self.spreads = vec[float](), vec[float]()
        r = correlation
        while NEGLIGIBLE < abs(r) < 1.0:
            self.pulls = append(self.pulls, r / (1.0 + r * r))
            self.spreads = append(self.spreads, math.sqrt((1.0 - r * r) / (1.0 + r * r)))
            r = math.pow(correlation, math.pow(2.0, float(len(self.pulls))))
        self.depth: i64 = len(self.pulls)
        # For each slot: whose it is, the block of its last look, and the level that this reached.
        self.looks = vec[i64]([-1] * (3 * _SLOTS))
        # For each slot and level: both parts of z at the start of the interval, and at its end.
        self.ends = vec[float]([0.0] * (4 * _SLOTS * (self.depth + 1)))

    def at(self, key: u64, block: i64, shift: i64) -> tuple[float, float]:
        """Looks at one process that take turns far apart keep their slots by another `shift`."""
        depth = self.depth
        if depth == 0:
            sign = -1.0 if self.correlation < 0.0 and block & 1 else 1.0
            count = 2 * block if abs(self.correlation) < 1.0 else i64(0)
            return sign * normal(key, count), sign * normal(key, count + 1)
        looks, ends, owner = self.looks, self.ends, i64(key >> 1)
        slot = (owner ^ shift) & (_SLOTS - 1)
        level = depth + 1
        if looks[3 * slot] == owner:
            level, differing = looks[3 * slot + 2], looks[3 * slot + 1] ^ block
            while level <= depth and differing >> level:
                level += 1
        at = 4 * (slot * (depth + 1) + min(level, depth))
        if level > depth:
            level = depth
            start = (block >> depth) << depth
            end = start + (i64(1) << depth)
            ends[at], ends[at + 1] = normal(key, 2 * start), normal(key, 2 * start + 1)
            ends[at + 2], ends[at + 3] = normal(key, 2 * end), normal(key, 2 * end + 1)
        x, y, end_x, end_y = ends[at], ends[at + 1], ends[at + 2], ends[at + 3]
        while (block >> level) << level != block:
            level -= 1
            middle = ((block >> level) | 1) << level
            pull, spread = self.pulls[level], self.spreads[level]
            middle_x = pull * (x + end_x) + spread * normal(key, 2 * middle)
            middle_y = pull * (y + end_y) + spread * normal(key, 2 * middle + 1)
            if block >= middle:
                x, y = middle_x, middle_y
            else:
                end_x, end_y = middle_x, middle_y
            at -= 4
            ends[at], ends[at + 1], ends[at + 2], ends[at + 3] = x, y, end_x, end_y
        looks[3 * slot], looks[3 * slot + 1], looks[3 * slot + 2] = owner, block, level
        return x, y

    def correlation_after(self, blocks: i64) -> float:
        return math.pow(self.correlation, float(blocks))

    def memory_blocks(self) -> float:
        squared = self.correlation * self.correlation  # that of the power
        return (1.0 + squared) / (1.0 - squared) if squared < 1.0 else math.inf
