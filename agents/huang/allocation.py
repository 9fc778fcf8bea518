"""The best division of a frame between charging and uploads, once each device's mode is given.

The station charges for a share a. A device that computes then has the weighted rate c a^(1/3), and
one that sends for a share τ has b τ ln(1 + z), at the SNR z = s a / τ. The sum is concave. At its
top, every sender gains the same from more time, ν = b (ln(1 + z) − z / (1 + z)), and so does the
charger (Bi and Zhang, IEEE TWC 17(6), 2018). z depends on ν and b alone, so it is tabled once.
A frame only searches the table.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import lambertw, xlogy

from edgelark.simcore.api import Floats

_HALVINGS = 13  # leaves the rate within about a millionth of its top
_PRICES = 1e-7, 1e3  # the range of ν / b


class FrameDivision(NamedTuple):
    """`modes` has 1 for a device that sends, and `place` is its row among those compared."""

    place: int
    modes: Floats
    rate_bps: float
    charging_share: float
    sending_shares: Floats


class Allocator:
    def __init__(self, bits_per_nat: Floats) -> None:
        """`bits_per_nat` is each device's b: its weight times the bandwidth over ln 2."""
        low, high = bits_per_nat.min() * _PRICES[0], bits_per_nat.max() * _PRICES[1]
        self.prices = np.geomspace(low, high, 2**_HALVINGS)
        kinds, of_device = np.unique(bits_per_nat, return_inverse=True)
        ratios = np.maximum(self.prices[:, None] / kinds, _PRICES[0])
        y = -lambertw(-np.exp(-1 - ratios)).real[:, of_device]  # 1 / (1 + z)
        # Each is for s a = 1: a sender's time, its rate, and its gain from more charging.
        self.times = y / (1 - y)
        self.rates = -bits_per_nat * xlogy(self.times, y)
        self.gains = bits_per_nat * y

    def best(self, modes: Floats, local_bps: Floats, snrs: Floats) -> FrameDivision:
        """Return the best of some rows of modes. `local_bps` is each device's c, `snrs` its s."""
        local, sending = (1 - modes) @ local_bps, modes * snrs
        places = np.zeros(len(modes), int)

        def total(table: Floats, rows: np.ndarray) -> Floats:
            summed: Floats = np.einsum("ij,ij->i", sending, table.take(rows, axis=0))
            return summed

        for halving in reversed(range(_HALVINGS)):
            tried = places + (1 << halving)
            inverse = np.cbrt(1 + total(self.times, tried))
            from_charging = local / 3 * inverse**2 + total(self.gains, tried)
            places = np.where(from_charging >= self.prices[tried], tried, places)
        shares = 1 / (1 + total(self.times, places))
        rates_bps = local * np.cbrt(shares) + shares * total(self.rates, places)
        top = int(rates_bps.argmax())
        times = shares[top] * sending[top] * self.times[places[top]]
        return FrameDivision(top, modes[top], float(rates_bps[top]), float(shares[top]), times)
