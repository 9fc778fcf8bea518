"""Scattering whose correlation falls by one factor with each block."""

import math
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, u64

from edgelark.simcore.kernel.radio.correlated import NEGLIGIBLE, TAP_AMPLITUDE, Scattering
from edgelark.simcore.randomness import bits, normal, normal_quantile

_FEWEST_SLOTS: Final = 1024
_MOST_SLOTS: Final = 8192
# Taps need many normals, so they interpolate between the quantiles of equal shares. That is
# within 1e-5 of the true quantile, but for the outer shares, which are computed.
_SHARE_BITS: Final = 12
_SHARES: Final = 1 << _SHARE_BITS
_OUTER_SHARES: Final = 80
_DRAW_BITS: Final = 32  # so that one output gives both parts
_DRAW_MASK: Final = 0xFFFFFFFF
_DRAW_STEP: Final = 2.0**-32


def _normal_of(draw: i64, quantiles: vec[float]) -> float:
    share, uniform = draw >> (_DRAW_BITS - _SHARE_BITS), (float(draw) + 0.5) * _DRAW_STEP
    if share < _OUTER_SHARES or share >= _SHARES - _OUTER_SHARES:
        return normal_quantile(uniform)
    low = quantiles[share]
    return low + (quantiles[share + 1] - low) * (uniform * _SHARES - float(share))


@final
class Bridge(Scattering):
    """Gives zₜ₊₁ = ρ zₜ + √(1 − ρ²) wₜ at any t, for any number of processes, each named by a key.

    Both parts of z are standard normal. Blocks that lie 2^`depth` apart are independent to a
    float's precision. Between two that are known, the middle one has the mean r (z₋ + z₊)/(1 + r²)
    and the variance (1 − r²)/(1 + r²), where r is its correlation with each (Lévy's construction).
    So a look halves an interval at most `depth` times. A table of bounded size keeps the intervals
    of recent looks, which saves time and changes no value.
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
        self.quantiles = vec[float]()  # made at the first look at a tap
        self._clear(_FEWEST_SLOTS)

    def _clear(self, slots: i64) -> None:
        self.slots = slots
        self.displaced: i64 = 0  # taps that took the slot of another process
        # For each slot: whose it is, the block of its last look, and the level that this reached.
        self.looks = vec[i64]([-1] * (3 * slots))
        # For each slot and level: both parts of z at the start of the interval, and at its end.
        self.ends = vec[float]([0.0] * (4 * slots * (self.depth + 1)))

    def at(self, key: u64, block: i64, shift: i64) -> tuple[float, float]:
        """Looks at one process that take turns far apart keep their slots by another `shift`."""
        return self._look(key, block, shift, False)

    def tap(self, key: u64, number: i64, block: i64, shift: i64) -> tuple[float, float]:
        if self.depth and not len(self.quantiles):
            quantiles = [normal_quantile(share / _SHARES) for share in range(1, _SHARES)]
            quantiles.insert(0, -math.inf)
            self.quantiles = vec[float](quantiles)
        if self.displaced > self.slots and self.slots < _MOST_SLOTS:
            self._clear(2 * self.slots)
        x, y = self._look(key, block, shift, True)
        return TAP_AMPLITUDE * x, TAP_AMPLITUDE * y

    def _normals(self, key: u64, block: i64, is_tap: bool) -> tuple[float, float]:
        if not is_tap:
            return normal(key, 2 * block), normal(key, 2 * block + 1)
        draw, quantiles = bits(key, block), self.quantiles
        high, low = i64(draw >> _DRAW_BITS), i64(draw & _DRAW_MASK)
        return _normal_of(high, quantiles), _normal_of(low, quantiles)

    def _look(self, key: u64, block: i64, shift: i64, is_tap: bool) -> tuple[float, float]:
        depth = self.depth
        if depth == 0:
            sign = -1.0 if self.correlation < 0.0 and block & 1 else 1.0
            count = 2 * block if abs(self.correlation) < 1.0 else i64(0)
            return sign * normal(key, count), sign * normal(key, count + 1)
        looks, ends, owner = self.looks, self.ends, i64(key >> 1)
        slot = (owner ^ shift) & (self.slots - 1)
        level = depth + 1
        if looks[3 * slot] == owner:
            level, differing = looks[3 * slot + 2], looks[3 * slot + 1] ^ block
            while level <= depth and differing >> level:
                level += 1
        elif is_tap and looks[3 * slot] >= 0:
            self.displaced += 1
        at = 4 * (slot * (depth + 1) + min(level, depth))
        if level > depth:
            level = depth
            start = (block >> depth) << depth
            end = start + (i64(1) << depth)
            ends[at], ends[at + 1] = self._normals(key, start, is_tap)
            ends[at + 2], ends[at + 3] = self._normals(key, end, is_tap)
        x, y, end_x, end_y = ends[at], ends[at + 1], ends[at + 2], ends[at + 3]
        while (block >> level) << level != block:
            level -= 1
            middle = ((block >> level) | 1) << level
            pull, spread = self.pulls[level], self.spreads[level]
            new_x, new_y = self._normals(key, middle, is_tap)
            middle_x = pull * (x + end_x) + spread * new_x
            middle_y = pull * (y + end_y) + spread * new_y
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
