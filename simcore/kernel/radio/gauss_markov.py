"""Scattering whose correlation falls by one factor with each block."""

import math
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, u64

from edgelark.simcore.kernel.radio.correlated import NEGLIGIBLE, TAP_AMPLITUDE, TAPS, Scattering
from edgelark.simcore.randomness import bits, normal, normal_quantile
from edgelark.simcore.state import State

_SLOTS: Final = 1024
_MOST_LINKS: Final = 1024  # whose taps are kept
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
class _Taps(State):
    """Both parts of all taps of one link, with a row for each of some blocks."""

    def __init__(self, rows: i64) -> None:
        self.blocks = vec[i64]([-1] * rows)
        self.parts = vec[float]([0.0] * (2 * TAPS * rows))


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
        self.quantiles = vec[float]()  # made at the first look at a tap
        self.links: dict[int, _Taps] = {}
        # Of the last look at a tap: whose it was, its block, and where that row begins.
        self.taps = _Taps(self.depth + 2)
        self.taps_owner: i64 = -1
        self.taps_block: i64 = -1
        self.taps_at: i64 = 0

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

    def tap(self, key: u64, number: i64, block: i64, shift: i64) -> tuple[float, float]:
        """All taps of a link are bisected together, which is several times faster."""
        if self.depth == 0:
            return super().tap(key, number, block, shift)
        owner = i64(bits(key, shift) >> 1)
        if owner != self.taps_owner or block != self.taps_block:
            self.taps = self._taps_of(owner)
            self.taps_owner, self.taps_block = owner, block
            self.taps_at = self._row(self.taps, key, block)
        parts, at = self.taps.parts, self.taps_at + 2 * number
        return TAP_AMPLITUDE * parts[at], TAP_AMPLITUDE * parts[at + 1]

    def _taps_of(self, owner: i64) -> _Taps:
        found = self.links.get(owner)
        if found is not None:
            return found
        if not self.links:
            quantiles = [normal_quantile(share / _SHARES) for share in range(1, _SHARES)]
            quantiles.insert(0, -math.inf)
            self.quantiles = vec[float](quantiles)
        if len(self.links) < _MOST_LINKS:
            found = _Taps(self.depth + 2)
        else:  # the newest gives way, so that the others are still found
            found = self.links.popitem()[1]
            found.blocks = vec[i64]([-1] * (self.depth + 2))
        self.links[owner] = found
        return found

    def _row(self, taps: _Taps, key: u64, block: i64) -> i64:
        """Return where a block's row begins. Each level has one, and the longest interval two."""
        level: i64 = 0
        while level < self.depth and not (block >> level) & 1:
            level += 1
        row = level + ((block >> level) & 1) if level == self.depth else level
        at = 2 * TAPS * row
        if taps.blocks[row] == block:
            return at
        before, after, pull, spread = at, at, 0.0, 1.0
        if level < self.depth:
            before = self._row(taps, key, block - (i64(1) << level))
            after = self._row(taps, key, block + (i64(1) << level))
            pull, spread = self.pulls[level], self.spreads[level]
        taps.blocks[row] = block
        parts, quantiles, own = taps.parts, self.quantiles, bits(key, TAPS + block)
        for tap in range(i64(TAPS)):
            draw, x, y = bits(own, tap), 2 * tap, 2 * tap + 1
            new_x = _normal_of(i64(draw >> _DRAW_BITS), quantiles)
            new_y = _normal_of(i64(draw & _DRAW_MASK), quantiles)
            parts[at + x] = pull * (parts[before + x] + parts[after + x]) + spread * new_x
            parts[at + y] = pull * (parts[before + y] + parts[after + y]) + spread * new_y
        return at

    def correlation_after(self, blocks: i64) -> float:
        return math.pow(self.correlation, float(blocks))

    def memory_blocks(self) -> float:
        squared = self.correlation * self.correlation  # that of the power
        return (1.0 + squared) / (1.0 - squared) if squared < 1.0 else math.inf
