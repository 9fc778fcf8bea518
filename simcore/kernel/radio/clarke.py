"""Scattering around a moving end: Clarke's model (1968), as a sum of sinusoids."""

import math
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from edgelark.simcore.kernel.radio.correlated import TAPS, Scattering
from edgelark.simcore.randomness import bits

_RAYS: Final = TAPS  # so that each ray is one tap
_ANGLES: Final = 128  # that each ray may come from, within its own sector
_TURN_BITS: Final = 62  # a phase is a whole number, of which 2⁶² make a turn
_TURN: Final = 2.0**_TURN_BITS
_PHASE_BITS: Final = 11  # the highest of those, which choose its cosine and sine
_PHASES: Final = 1 << _PHASE_BITS
_LAGS_KEPT: Final = 64


def phase_step(turns: float) -> i64:
    """Return what a phase gains with so many turns."""
    return i64(turns % 1.0 * _TURN)


def phasor_table(amplitude: float) -> vec[float]:
    """Return the cosine and the sine of each phase in turn."""
    phasors = vec[float]([0.0] * (2 * _PHASES))
    for phase in range(_PHASES):
        phasors[2 * phase] = amplitude * math.cos(math.tau * phase / _PHASES)
        phasors[2 * phase + 1] = amplitude * math.sin(math.tau * phase / _PHASES)
    return phasors


def place_of(phase: u64) -> i64:
    """Return where that table has the cosine of a phase. Whole turns are masked off."""
    return 2 * i64((phase >> (_TURN_BITS - _PHASE_BITS)) & (_PHASES - 1))


def _place(steps: vec[i64], draw: u64, ray: i64, block: i64) -> i64:
    """Return the place of a ray's phasor in a block. One draw gives its angle and first phase."""
    step = steps[ray * _ANGLES + i64(draw & (_ANGLES - 1))]
    return place_of(draw + u64(step) * u64(block))


@final
class Clarke(Scattering):
    """z(t) ∝ Σₙ exp(j (2π f_d t cos αₙ + φₙ)), which has the correlation J₀(2π f_d τ).

    Each ray draws its phase φ, and its angle α within one of equal sectors. Phases are whole
    numbers and index a table, so that any block costs the same, and no rounding adds up.
    """

    def __init__(self, turns_per_block: float) -> None:
        """`turns_per_block` is the Doppler shift f_d times the length of a block."""
        self.turns_per_block = turns_per_block
        count = _RAYS * _ANGLES
        self.steps = vec[i64]([0] * count)  # of the phase in one block, for each angle
        for angle in range(count):
            turns = turns_per_block * math.cos(math.pi * (angle + 0.5) / count)
            self.steps[angle] = phase_step(turns)
        self.phasors = phasor_table(math.sqrt(2.0 / _RAYS))
        self.correlations: dict[int, float] = {}  # by lag; a fork asks for each many times

    def at(self, key: u64, block: i64, shift: i64) -> tuple[float, float]:
        steps, phasors, x, y = self.steps, self.phasors, 0.0, 0.0
        for ray in range(i64(_RAYS)):
            place = _place(steps, bits(key, ray), ray, block)
            x += phasors[place]
            y += phasors[place + 1]
        return x, y

    def tap(self, key: u64, number: i64, block: i64, shift: i64) -> tuple[float, float]:
        place = _place(self.steps, bits(key, number), number, block)
        return self.phasors[place], self.phasors[place + 1]

    def correlation_after(self, blocks: i64) -> float:
        if blocks not in self.correlations:
            from scipy.special import j0

            if len(self.correlations) == _LAGS_KEPT:
                self.correlations.clear()
            self.correlations[blocks] = float(j0(math.tau * self.turns_per_block * float(blocks)))
        return self.correlations[blocks]

    def memory_blocks(self) -> float:
        """Fades lie about half a wavelength apart."""
        return max(0.5 / self.turns_per_block, 1.0) if self.turns_per_block else math.inf
