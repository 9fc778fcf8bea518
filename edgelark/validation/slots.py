"""The drop rate of a device that computes in whole slots, against its Markov chain.

The device is one of the bundled `tang-wong`, and computes all its tasks itself.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from edgelark.validation.case import Case, Data, miss_rate, steady

SIZES_BITS = range(2_000_000, 5_000_000, 100_000)
CYCLES_PER_BIT, CYCLES_PER_SLOT = 297, 250_000_000
ARRIVAL_CHANCE, DEADLINE_SLOTS = 0.3, 10


def drop_rate(chance: float, lengths: Sequence[int], deadline: int) -> float:
    """Return the long-run share of tasks that a first-come, first-served core drops.

    The state is the number of slots that a task would wait. One of length k that finds w is dropped
    if w + k exceeds the deadline, and keeps the core until then. Bernoulli arrivals see the
    stationary law. Since the wait falls by one slot at most, the flows across each level give it.
    """

    def longer_than(slots: int) -> float:
        return sum(length > slots for length in lengths) / len(lengths)

    weights = [1.0]
    for level in range(1, deadline):
        up = chance * sum(weight * longer_than(level - w) for w, weight in enumerate(weights))
        weights.append(up / (1.0 - chance * longer_than(0)))
    dropped = sum(weight * longer_than(deadline - w) for w, weight in enumerate(weights))
    return dropped / sum(weights)


def slotted_device(scale: float) -> Data:
    tasks = {
        "arrivals": {"model": "bernoulli", "slot": "100 ms", "probability": ARRIVAL_CHANCE},
        "size": {"choice": [f"{bits} bit" for bits in SIZES_BITS]},
        "cycles_per_bit": CYCLES_PER_BIT,
        "deadline": f"{100 * DEADLINE_SLOTS} ms",
        "late": "drop",
    }
    device = {"cpu": {"frequency": f"{10 * CYCLES_PER_SLOT} Hz"}, "tasks": tasks}
    return steady(2_000 * scale, "slotted", device) | {"slot": "100 ms"}


_LENGTHS = [math.ceil(bits * CYCLES_PER_BIT / CYCLES_PER_SLOT) for bits in SIZES_BITS]
CASES = [
    Case(
        "Slotted device",
        slotted_device,
        [miss_rate(exact=drop_rate(ARRIVAL_CHANCE, _LENGTHS, DEADLINE_SLOTS))],
    )
]
