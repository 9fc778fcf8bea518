"""Block fading: a power gain for each link, coherence block and subcarrier."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from edgelark.simcore.extension import Fading
from edgelark.simcore.kernel.clock import to_ns
from edgelark.simcore.randomness import Floats, Streams

_BLOCKS, _SUBCARRIERS = 16, 8  # drawn together, since one NumPy call for each gain is slow
_TILES_KEPT = 8192


class Rayleigh:
    """No line of sight: the power gain is exponential with mean 1."""

    def __init__(self, coherence_time_s: float) -> None:
        self.coherence_time_s = coherence_time_s

    def gains(self, rng: np.random.Generator, count: int) -> Floats:
        return rng.standard_exponential(count)


class Rician:
    """A direct path with K times the scattered power: |√(K/(K+1)) + CN(0, 1/(K+1))|²."""

    def __init__(self, coherence_time_s: float, k_factor: float) -> None:
        self.coherence_time_s = coherence_time_s
        self.direct = math.sqrt(k_factor / (k_factor + 1))
        self.spread = math.sqrt(0.5 / (k_factor + 1))

    def gains(self, rng: np.random.Generator, count: int) -> Floats:
        in_phase, quadrature = rng.normal(0, self.spread, (2, count))
        gains: Floats = (self.direct + in_phase) ** 2 + quadrature**2
        return gains


class FadingField:
    """Gains as a function of (seed, link, block, subcarrier), whoever looks and whenever."""

    def __init__(self, model: Fading, seed: int) -> None:
        self.model = model
        self.block_ns = to_ns(model.coherence_time_s)
        self.streams = Streams(seed, "fading")
        self.tiles: dict[tuple[int, int, int], Sequence[float]] = {}
        self._typical: list[float] = []

    def gains(self, link: int, now_ns: int, subcarriers: Sequence[int]) -> list[float]:
        era, block = divmod(now_ns // self.block_ns, _BLOCKS)
        row = block * _SUBCARRIERS
        gains = []
        low = high = 0
        tile: Sequence[float] = ()
        for subcarrier in subcarriers:
            if not low <= subcarrier < high:
                band = subcarrier // _SUBCARRIERS
                low = band * _SUBCARRIERS
                high = low + _SUBCARRIERS
                tile = self.tiles.get((link, era, band)) or self._draw(link, era, band)
            gains.append(tile[row + subcarrier - low])
        return gains

    def _draw(self, link: int, era: int, band: int) -> Sequence[float]:
        if len(self.tiles) >= _TILES_KEPT:
            self.tiles.clear()
        gains = self.model.gains(self.streams.at(link, era, band), _BLOCKS * _SUBCARRIERS)
        tile: Sequence[float] = np.ascontiguousarray(gains, dtype=float).data
        self.tiles[link, era, band] = tile
        return tile

    def typical_gains(self) -> list[float]:
        """Return 16 equally likely gains that stand for the law, to estimate mean rates."""
        if not self._typical:
            sample = np.sort(self.model.gains(np.random.default_rng(0), 16 * 1024))
            self._typical = np.exp(np.log(sample + 1e-300).reshape(16, -1).mean(axis=1)).tolist()
        return self._typical
