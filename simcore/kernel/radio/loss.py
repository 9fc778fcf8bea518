"""Transfers that get lost. That is found at an attempt's end, and it is sent again whole."""

import math
from typing import Final, final

from mypy_extensions import i64, u64

from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.events.clock import to_ns
from edgelark.simcore.kernel.radio.codewords import Code
from edgelark.simcore.laws import Law
from edgelark.simcore.randomness import bits, uniform
from edgelark.simcore.state import Constant

_BACKOFFS: Final = 1 << 40  # a count that no attempt has, to name their stream
_DOWNLINK: Final = 1 << 41  # likewise


@final
class Loss(Constant):
    """Attempts are lost independently. The sender learns of it at once, and for nothing."""

    def __init__(
        self,
        probability: float,
        retries: i64,
        backoff: Law | None = None,
        mean_backoff_s: float = 0.0,
        has_other_causes: bool = False,
        code: Code | None = None,
        is_downlink: bool = False,
    ) -> None:
        if code is not None:
            probability += (1.0 - probability) * code.error
        self.probability = probability  # of an attempt with one codeword
        self.code = code
        self.is_downlink = is_downlink
        self.retries = retries
        self.backoff = backoff
        self.mean_backoff_s = mean_backoff_s
        self.is_possible = has_other_causes or probability > 0.0

    def chance(self, codewords: float) -> float:
        """Return the chance that an attempt of so many codewords is lost."""
        if self.code is None:
            return self.probability
        others_right = math.exp((codewords - 1.0) * math.log1p(-self.code.error))
        return 1.0 - (1.0 - self.probability) * others_right

    def strikes(self, part: PartState, lost: i64, codewords: float, error: float = 0.0) -> bool:
        """`error` is the chance that the link model gives. One draw settles all causes."""
        chance = self.chance(codewords)
        chance += (1.0 - chance) * error
        return chance > 0.0 and uniform(self._key(part), lost) < chance

    def backoff_ns(self, part: PartState, lost: i64) -> i64:
        """Return the pause after the attempt that has just been lost."""
        if self.backoff is None:
            return 0
        return to_ns(self.backoff.draw(bits(self._key(part), _BACKOFFS), lost - 1))

    def _key(self, part: PartState) -> u64:
        """A draw belongs to a task, a part and an attempt, so every agent meets the same losses."""
        task = part.task
        key = bits(bits(bits(task.flow.loss_key(), task.arrival_ns), task.twin), part.index)
        # A part may go up and come down, and come down twice: as a download and as a result.
        return bits(key, _DOWNLINK + part.step) if self.is_downlink else key


def mean_attempts(chance: float, most: i64) -> float:
    """Return the mean number of attempts until one gets through, or so many are lost."""
    if chance >= 1.0:
        return float(most)
    return (1.0 - math.pow(chance, float(most))) / (1.0 - chance)
