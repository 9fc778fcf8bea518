"""Rates of short codewords."""

import math
from typing import final

from edgelark.simcore.kernel.radio.link_model import LOG2_E, LinkModel
from edgelark.simcore.randomness import normal_quantile


@final
class ShortPacket(LinkModel):
    """log₂(1 + γ) − √(V/n) Q⁻¹(ε) / ln 2 with V = 1 − (1 + γ)⁻², and never below 0.

    This is the normal approximation for n complex channel uses (Polyanskiy, Poor and Verdú, 2010),
    without its term in log n. Each codeword is wrong with chance ε; `codewords.py` counts them.
    """

    def __init__(self, blocklength: float, error: float) -> None:
        self.penalty = -normal_quantile(error) / math.sqrt(blocklength)

    def efficiency(self, sinr: float) -> float:
        received = 1.0 + sinr
        dispersion = 1.0 - 1.0 / (received * received)
        return max(LOG2_E * (math.log(received) - self.penalty * math.sqrt(dispersion)), 0.0)
