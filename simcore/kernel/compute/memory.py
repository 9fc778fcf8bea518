"""A processor's memory, of which a part holds its task's need while it is on a core."""

from __future__ import annotations

import math
from typing import Final, final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.state import State

_ROUNDING: Final = 1e-9  # needs that fill the memory may add up to this share more


def need_bits(part: PartState) -> float:
    """A part that is spread over several cores holds an equal share on each."""
    return part.task.memory_bits() / float(part.route.cores)


@final
class Memory(State):
    def __init__(self, size_bits: float) -> None:
        self.size_bits = size_bits
        self.limit_bits = size_bits * (1.0 + _ROUNDING)
        self.used_bits = 0.0
        self.held_bits: dict[PartState, float] = {}  # as taken, since a task can change its variant

    def can_hold(self, bits: float) -> bool:
        """Say whether so much would fit if nothing else ran."""
        return bits <= self.limit_bits

    def fits(self, part: PartState, in_place_of: PartState | None = None) -> bool:
        freed_bits = 0.0 if in_place_of is None else self.held_bits[in_place_of]
        return self.can_hold(self.used_bits - freed_bits + need_bits(part))

    def fitting(self, parts: list[PartState]) -> i64:
        """Return how many of some parts fit together, from the first on."""
        bits, count = self.used_bits, i64(0)
        for part in parts:
            bits += need_bits(part)
            if not self.can_hold(bits):
                break
            count += 1
        return count

    def alike(self, bits: float) -> float:
        """Return how many parts of one need it holds, and at least 1."""
        count = self.limit_bits / bits if bits > 0.0 else math.inf
        return max(float(math.floor(count)), 1.0) if count < math.inf else count

    def take(self, part: PartState) -> None:
        bits = self.held_bits[part] = need_bits(part)
        self.used_bits += bits

    def give_back(self, part: PartState) -> None:
        bits = self.held_bits.pop(part)
        self.used_bits = self.used_bits - bits if self.held_bits else 0.0
