"""Modulation and coding: the size of a transport block, and its chance to be decoded."""

import math
from bisect import bisect_left
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from edgelark.simcore.kernel.radio.link_model import LinkModel
from edgelark.simcore.kernel.radio.path_loss import TINY, decibels, from_decibels
from edgelark.simcore.randomness import normal_quantile, normal_share
from edgelark.simcore.state import Constant, State

# For each MCS of TS 38.214's Table 5.1.3.1-1: the bits of a symbol, the code rate times 1024, the
# β of EESM (Lagen et al., 2020), and the SINR in dB at which Sionna 2.2's LDPC curves lose 10% of
# blocks of `_CURVE_ELEMENTS`. The first three SINRs follow from the fourth by Shannon's formula.
_MCS: Final = [
    *[(2, 120, 1.60, -6.4), (2, 157, 1.61, -5.2), (2, 193, 1.63, -4.2), (2, 251, 1.65, -2.9)],
    *[(2, 308, 1.67, -1.9), (2, 379, 1.70, -1.0), (2, 449, 1.73, 0.5), (2, 526, 1.76, 0.8)],
    *[(2, 602, 1.79, 2.4), (2, 679, 1.82, 2.5), (4, 340, 3.97, 2.9), (4, 378, 4.27, 4.2)],
    *[(4, 434, 4.71, 4.5), (4, 490, 5.16, 6.0), (4, 553, 5.66, 6.3), (4, 616, 6.16, 7.9)],
    *[(4, 658, 6.50, 7.9), (6, 438, 9.95, 8.8), (6, 466, 10.97, 9.8), (6, 517, 12.92, 10.1)],
    *[(6, 567, 14.96, 11.6), (6, 616, 17.06, 12.3), (6, 666, 19.33, 13.4), (6, 719, 21.85, 14.3)],
    *[(6, 772, 24.51, 15.0), (6, 822, 27.14, 16.6), (6, 873, 29.94, 17.1), (6, 910, 32.05, 18.4)],
    (6, 948, 34.28, 19.0),
]
MCS_COUNT: Final[i64] = 29
_CURVE_ELEMENTS: Final = 1440.0
_CURVE_ERROR: Final = 0.1
_RATE_UNIT: Final = 1024
SUBCARRIERS: Final = 12  # of a resource block
_PILOTS: Final = 12  # elements of a resource block in a slot
_MOST_ELEMENTS: Final = 156  # that count in one resource block
_DB_PER_NEPER: Final = 4.342944819032518
# The constants of TS 38.214, 5.1.3.2, and its Table 5.1.3.2-1:
_CRC_BITS: Final = 24
_MOST_SMALL_BITS: Final = 3824
_CODE_BLOCK_BITS: Final = 8424
_LOW_RATE_CODE_BLOCK_BITS: Final = 3816
_LOW_RATE: Final = 256
_SMALL_SIZES: Final = [
    *range(24, 193, 8),
    *range(208, 385, 16),
    *range(408, 577, 24),
    *range(608, 769, 32),
    *(808, 848, 888, 928, 984, 1032, 1064),
    *range(1128, 1353, 32),
    *range(1416, 1929, 64),
    *range(2024, 2281, 64),
    *range(2408, 2857, 64),
    *(2976, 3104, 3240, 3368, 3496, 3624, 3752, 3824),
]


def elements_in(symbols: float) -> float:
    """Return how many of a resource block's elements carry data."""
    return min(SUBCARRIERS * symbols - _PILOTS, float(_MOST_ELEMENTS))


def block_size(mcs: int, elements: int) -> tuple[int, int]:
    """Return the bits of a transport block on one layer, and the number of its code blocks."""
    order, rate, _, _ = _MCS[mcs]
    bits = elements * order * rate / _RATE_UNIT
    if bits <= _MOST_SMALL_BITS:
        step = 1 << max(3, int(bits).bit_length() - 7)
        return _SMALL_SIZES[bisect_left(_SMALL_SIZES, int(bits) // step * step)], 1
    step = 1 << (int(bits - _CRC_BITS).bit_length() - 6)
    rounded = max(3840, step * int((bits - _CRC_BITS) / step + 0.5))
    count = 1
    if rate <= _LOW_RATE:
        count = math.ceil((rounded + _CRC_BITS) / _LOW_RATE_CODE_BLOCK_BITS)
    elif rounded > _CODE_BLOCK_BITS:
        count = math.ceil((rounded + _CRC_BITS) / _CODE_BLOCK_BITS)
    return 8 * count * math.ceil((rounded + _CRC_BITS) / (8 * count)) - _CRC_BITS, count


def _curve_width_db(sinr_db: float, elements: float) -> float:
    """Return the deviation of the SINR that a code block needs (Polyanskiy et al., 2010)."""
    sinr = from_decibels(sinr_db)
    return _DB_PER_NEPER * math.sqrt((sinr + 2.0) / (sinr * elements))


@final
class Format(Constant):
    """One MCS on some number of elements."""

    def __init__(self, mcs: int, elements: int, target: float) -> None:
        bits, code_blocks = block_size(mcs, elements)
        _, _, beta, curve_db = _MCS[mcs]
        self.mcs: i64 = mcs
        self.bits = float(bits)
        self.elements = float(elements)
        self.code_blocks = float(code_blocks)
        self.beta = beta
        self.width_db = _curve_width_db(curve_db, elements / code_blocks)
        shift_db = normal_quantile(_CURVE_ERROR) * _curve_width_db(curve_db, _CURVE_ELEMENTS)
        self.half_db = curve_db + shift_db  # at which half of all code blocks are lost
        each = 1.0 - math.pow(1.0 - target, 1.0 / code_blocks)
        self.least_sinr = from_decibels(self.half_db - normal_quantile(each) * self.width_db)

    def error(self, sinr: float) -> float:
        """Return the chance that the block is lost at an effective SINR."""
        each = normal_share((self.half_db - decibels(sinr + TINY)) / self.width_db)
        return 1.0 - math.pow(1.0 - each, self.code_blocks) if each else 0.0


@final
class Sinrs(State):
    """The SINRs of one transmission's groups, each with its number of resource blocks."""

    def __init__(self, most: i64) -> None:
        self.values = vec[float]([0.0] * most)
        self.weights = vec[float]([0.0] * most)
        self.clear()

    def clear(self) -> None:
        self.count: i64 = 0
        self.weight = self.weighted = 0.0
        self.least = math.inf

    def add(self, sinr: float, weight: float) -> None:
        self.values[self.count], self.weights[self.count] = sinr, weight
        self.count += 1
        self.weight += weight
        self.weighted += weight * sinr
        self.least = min(self.least, sinr)

    def mean(self) -> float:
        return self.weighted / self.weight

    def effective(self, beta: float) -> float:
        """Return EESM's −β ln(mean of exp(−SINR / β)), which is from the least to the mean."""
        total = 0.0
        for index in range(self.count):
            total += self.weights[index] * math.exp((self.least - self.values[index]) / beta)
        return self.least - beta * math.log(total / self.weight)


@final
class Coding(LinkModel):
    """Chooses formats. As a link model, it gives the long-run bit/s/Hz of a flat channel."""

    def __init__(self, target: float, elements_per_hz_s: float, users: LinkModel | None) -> None:
        self.users = users  # whose `error` takes the place of the curves and of combining
        self.target = target  # the share of first transmissions that may fail
        self.elements_per_hz_s = elements_per_hz_s
        self.least_sinrs = vec[float]([from_decibels(row[3]) for row in _MCS])
        self.element_bits = vec[float]([row[0] * row[1] / _RATE_UNIT for row in _MCS])
        self.formats: dict[int, Format] = {}  # that have been used

    def efficiency(self, sinr: float) -> float:
        return self.elements_per_hz_s * self.bits_per_element(sinr) * (sinr >= self.least_sinrs[0])

    def bits_per_element(self, sinr: float) -> float:
        return self.element_bits[self._mcs_at(sinr)]

    def loss(self, chosen: Format, sinr: float, combined_sinr: float, attempt: i64) -> float:
        """Return the chance that a block is undecoded after a transmission at `sinr`."""
        users = self.users
        return (
            chosen.error(combined_sinr)
            if users is None
            else users.error(sinr, chosen.bits, attempt)
        )

    def format(self, mcs: i64, elements: i64) -> Format:
        key = int(elements * MCS_COUNT + mcs)
        found = self.formats.get(key)
        if found is None:
            found = self.formats[key] = Format(mcs, elements, self.target)
        return found

    def best(self, sinrs: Sinrs, offset: float, elements: i64) -> Format:
        """Return the highest MCS that meets the target at `offset` times the effective SINR."""
        # That of a block may lie a little below its curve's threshold, but never two steps.
        mcs = min(self._mcs_at(offset * sinrs.mean()) + 2, MCS_COUNT - 1)
        while True:
            chosen = self.format(mcs, elements)
            least = chosen.least_sinr / offset
            if not mcs or least <= sinrs.least:
                return chosen
            if least <= sinrs.mean():
                effective = sinrs.effective(chosen.beta)
                if least <= effective:
                    return chosen
                mcs = min(mcs, self._mcs_at(offset * effective) + 3)  # a lower β gives no more
            mcs -= 1

    def _mcs_at(self, sinr: float) -> i64:
        low: i64 = 0
        high = MCS_COUNT - 1
        while low < high:
            middle = (low + high + 1) >> 1
            if self.least_sinrs[middle] <= sinr:
                low = middle
            else:
                high = middle - 1
        return low
