"""Scattering around a moving end: Clarke's model (1968), as a sum of sinusoids."""

import math
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from edgelark.simcore.kernel.radio.correlated import Scattering
from edgelark.simcore.randomness import bits

_RAYS: Final = 32
_ANGLES: Final = 128  # that each ray may come from, within its own sector
_TURN_BITS: Final = 62  # a phase is a whole number, of which 2⁶² make a turn
_PHASE_BITS: Final = 11  # the highest of those, which choose its cosine and sine
_PHASES: Final = 1 << _PHASE_BITS
_LAGS_KEPT: Final = 64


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
            self.steps[angle] = int(turns % 1.0 * 2.0**_TURN_BITS)
        self.phasors = vec[float]([0.0] * (2 * _PHASES))
        amplitude = math.sqrt(2.0 / _RAYS)
        for phase in range(_PHASES):
            self.phasors[2 * phase] = amplitude * math.cos(math.tau * phase / _PHASES)
            self.phasors[2 * phase + 1] = amplitude * math.sin(math.tau * phase / _PHASES)
        self.correlations: dict[int, float] = {}  # by lag; a fork asks for each many times

    def at(self, key: u64, block: i64, shift: i64) -> tuple[float, float]:
        steps, phasors, x, y = self.steps, self.phasors, 0.0, 0.0
        for ray in range(i64(_RAYS)):
            draw = bits(key, ray)
            step = steps[ray * _ANGLES + i64(draw & (_ANGLES - 1))]
            turned = draw + u64(step) * u64(block)  # whole turns are masked off below
            phase = i64((turned >> (_TURN_BITS - _PHASE_BITS)) & (_PHASES - 1))
            x += phasors[2 * phase]
            y += phasors[2 * phase + 1]
        return x, y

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
