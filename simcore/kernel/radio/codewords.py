"""Attempts that last a whole number of codewords."""

import math
from typing import Final, final

from mypy_extensions import i64

from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.state import Constant, State

_ROUNDING_S: Final = 2e-9  # an attempt that passes a codeword's end by less starts no other


@final
class Code(Constant):
    """`codeword_s` is the time of a codeword on one subcarrier, and `error` its chance to fail."""

    def __init__(self, codeword_s: float, error: float) -> None:
        self.codeword_s = codeword_s
        self.error = error

    def per_s(self, width: i64) -> float:
        return float(width) / self.codeword_s


def whole_codewords(codewords: float, per_s: float) -> float:
    needed = codewords - _ROUNDING_S * per_s
    return max(float(math.ceil(needed)), 1.0) if needed < 1e15 else needed


@final
class Codewords(State):
    """Counts the codewords of one attempt, as its rate and its subcarriers change."""

    def __init__(self) -> None:
        self.sent = 0.0
        self.needed = 1.0  # in all, at the present rate
        self.per_s = 0.0
        self.since_ns: i64 = 0

    def go_on(self, now_ns: i64, per_s: float) -> None:
        self.sent += self.per_s * to_s(now_ns - self.since_ns)
        self.since_ns, self.per_s = now_ns, per_s

    def left_s(self, bits_s: float) -> float:
        """Return the time to the end of its last codeword, if its bits take `bits_s` more."""
        self.needed = whole_codewords(self.sent + bits_s * self.per_s, self.per_s)
        return max(self.needed - self.sent, 0.0) / self.per_s
