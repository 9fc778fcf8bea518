"""One number for the outcomes of all tasks, in whichever order they ended."""

import math
from typing import Final, final

from mypy_extensions import i64, u64

from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.randomness import bits
from edgelark.simcore.state import State

_KEPT_BITS: Final = 24  # of an amount, so that the order of a sum plays no part
_LEAST_AMOUNT: Final = 1e-300  # below it, an amount counts as 0
_LEAST_EXPONENT: Final = -997  # of two, for that amount
_EXPONENT_BIAS: Final = 2000  # makes every exponent positive
_LOG2_E: Final = 1.4426950408889634
_SCALES: Final = [2.0 ** (_KEPT_BITS - exponent) for exponent in range(_LEAST_EXPONENT, 1026)]


def _rough(amount: float) -> i64:
    """Return an amount's exponent and its leading bits as one number."""
    if not _LEAST_AMOUNT < amount < math.inf:
        return 0
    # This is math.frexp, which does not compile to C. A power of two gives the same on either side.
    exponent = math.floor(math.log(amount) * _LOG2_E) + 1
    leading = i64(amount * _SCALES[exponent - _LEAST_EXPONENT] + 0.5)
    return ((i64(exponent) + _EXPONENT_BIAS) << (_KEPT_BITS - 1)) + leading


@final
class Rounder(State):
    """Remembers the last amount, since many are the same for every task."""

    def __init__(self) -> None:
        self.amount = 0.0
        self.rough: i64 = 0

    def of(self, amount: float) -> i64:
        if amount != self.amount:
            self.amount, self.rough = amount, _rough(amount)
        return self.rough


@final
class Fingerprint(State):
    def __init__(self) -> None:
        self.digest: u64 = 0
        self.sizes, self.cycles = Rounder(), Rounder()

    def add(self, task: TaskState, target_key: i64) -> None:
        """Count a task that has ended. `target_key` is a hash of its target's name."""
        fate = target_key << 16 | task.reason << 8 | task.status  # a byte for each code
        digest = bits(bits(u64(task.id), task.flow.index), fate)
        digest = bits(bits(bits(digest, task.arrival_ns), task.due_ns), task.end_ns)
        digest = bits(bits(digest, self.sizes.of(task.size_bits)), self.cycles.of(task.cycles))
        if task.others_j:
            digest = bits(digest, _rough(task.others_j))
        if task.money:
            digest = bits(digest, _rough(task.money))
        if task.variant is not None:
            digest = bits(bits(digest, _rough(task.quality())), _rough(task.memory_bits()))
        self.digest ^= bits(digest, _rough(task.energy_j))
