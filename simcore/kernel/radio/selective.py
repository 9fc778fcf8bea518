"""Fading that is correlated between subcarriers, by the spread of its echoes' delays."""

import math
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.radio.channel import Channel
from edgelark.simcore.kernel.radio.clarke import phase_step, phasor_table, place_of
from edgelark.simcore.kernel.radio.correlated import TAPS, Correlated
from edgelark.simcore.kernel.radio.fading import Fading
from edgelark.simcore.randomness import bits, uniform

_DELAYS: Final = 0x64656C617973  # sets those draws apart from the taps'
_STRIDE: Final = 13  # near TAPS over the golden ratio squared, so like angles get unlike delays
_SLOTS: Final = 256
_SUMMED_LAGS: Final = 16  # an integral stands for the further ones


@final
class Selective(Fading):
    """On subcarrier k, z = Σₙ zₙ exp(−j 2π k Δf τₙ), over taps zₙ with the delays τₙ.

    Delays are exponential with the mean σ, so subcarriers Δf apart have the correlation
    1 / (1 + j 2π Δf σ) (Jakes, 1974). A link draws one delay from each of `TAPS` equally likely
    ranges. A direct ray has no delay. A link of unlimited σ fades as `independent` says.

    A table of fixed size keeps the taps of recent links, which saves time and changes no value.
    """

    def __init__(
        self, independent: Fading, taps: Correlated, channel: Channel, spacing_hz: float
    ) -> None:
        super().__init__(independent.clock, 1.0)
        self.block_ns = independent.block_ns
        self.independent = independent
        self.taps = taps
        self.channel = channel
        self.spacing_hz = spacing_hz
        self.keeps_delays = taps is independent  # or each block, being independent, has its own
        self.phasors = phasor_table(1.0)
        # For each slot: the key of its delays, their spread, and the block of its taps.
        self.owners = vec[i64]([-1] * _SLOTS)
        self.spreads_s = vec[float]([0.0] * _SLOTS)
        self.blocks = vec[i64]([-1] * _SLOTS)
        # For each slot and tap: the turn of its phase from one subcarrier to the next, and zₙ.
        self.steps = vec[i64]([0] * (_SLOTS * TAPS))
        self.parts = vec[float]([0.0] * (2 * _SLOTS * TAPS))

    def reseed(self, salt: u64) -> None:
        self.owners = vec[i64]([-1] * _SLOTS)

    def fill_link(
        self,
        gains: vec[float],
        link: u64,
        device: Node,
        station: Node,
        block: i64,
        subcarriers: vec[i64],
        count: i64,
    ) -> None:
        spread_s = self.channel.delay_spread_s(device, station)
        if spread_s == math.inf:
            self.independent.fill_link(gains, link, device, station, block, subcarriers, count)
            return
        first = self._slot(link, block, spread_s) * TAPS
        steps, parts, phasors, rician = self.steps, self.parts, self.phasors, self.taps.rician
        for index in range(count):
            subcarrier, x, y = u64(subcarriers[index]), 0.0, 0.0
            for tap in range(first, first + TAPS):
                place = place_of(u64(steps[tap]) * subcarrier)
                cosine, sine = phasors[place], phasors[place + 1]
                tap_x, tap_y = parts[2 * tap], parts[2 * tap + 1]
                x += tap_x * cosine + tap_y * sine
                y += tap_y * cosine - tap_x * sine
            gains[index] = rician.power(x, y)

    def _slot(self, link: u64, block: i64, spread_s: float) -> i64:
        """Return the slot of a link, with its delays and its taps in a block."""
        key = bits(link ^ _DELAYS, i64(0) if self.keeps_delays else block)
        owner = i64(key >> 1)
        slot = owner & (_SLOTS - 1)
        if self.owners[slot] != owner or self.spreads_s[slot] != spread_s:
            self.owners[slot], self.spreads_s[slot], self.blocks[slot] = owner, spread_s, -1
            self._draw_delays(slot, key, spread_s * self.spacing_hz)
        if self.blocks[slot] != block:
            self.blocks[slot] = block
            parts, at = self.parts, 2 * slot * TAPS
            for tap in range(i64(TAPS)):
                x, y = self.taps.scattered(link, tap, block, True)
                parts[at + 2 * tap], parts[at + 2 * tap + 1] = x, y
        return slot

    def _draw_delays(self, slot: i64, key: u64, mean_turns: float) -> None:
        """The ranges start at a random one, so that a tap's delay says nothing of its angle."""
        start = i64(bits(key, TAPS) & (TAPS - 1))
        for tap in range(i64(TAPS)):
            share = (float((start + _STRIDE * tap) & (TAPS - 1)) + uniform(key, tap)) / TAPS
            self.steps[slot * TAPS + tap] = phase_step(-mean_turns * math.log(share))

    def independent_fades(self, device: Node, station: Node, width: i64, span: i64) -> float:
        spread_s = self.channel.delay_spread_s(device, station)
        if spread_s == math.inf or width < 2:
            return float(width)
        likeness = _mean_correlation(math.tau * spread_s * self.spacing_hz, max(span, width))
        return min(float(width) / (1.0 + float(width - 1) * likeness), float(TAPS))

    def memory_s(self) -> float:
        return self.independent.memory_s()

    def typical_gains(self, antennas: i64 = 1) -> list[float]:
        return self.independent.typical_gains(antennas)


def _mean_correlation(a: float, span: i64) -> float:
    """Return the mean over all pairs of `span` adjacent subcarriers of 1 / (1 + (a × lag)²).

    That is the correlation of their power gains, with a direct ray or without.
    """
    if a * a == 0.0:
        return 1.0
    n, total = float(span), 0.0
    for lag in range(1, min(span, _SUMMED_LAGS + 1)):
        total += (n - float(lag)) / (1.0 + a * a * float(lag * lag))
    if span > _SUMMED_LAGS + 1:
        low, high = a * (_SUMMED_LAGS + 0.5), a * (n - 0.5)
        total += n * (math.atan(high) - math.atan(low)) / a
        total -= (math.log1p(high * high) - math.log1p(low * low)) / (2.0 * a * a)
    return 2.0 * total / (n * (n - 1.0))
