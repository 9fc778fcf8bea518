"""Gives a flow's tasks their variants."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.core.variant import VariantState
from edgelark.simcore.state import Constant

# What each variant draws, by its key in a scenario, with the default.
VARIED: Final = {
    "size": 0.0,
    "cycles": 0.0,
    "cycles_per_bit": 0.0,
    "result.size": 0.0,
    "result.ratio": 0.0,
    "memory": 0.0,
    "quality": 1.0,
}


@final
class Variants(Constant):
    """For each variant, where among a task's drawn values each of VARIED stands."""

    def __init__(self, places: dict[str, list[int]]) -> None:
        self.names = list(places)
        self.places = vec[i64]([place for own in places.values() for place in own])

    def put_on(self, task: TaskState, values: vec[float]) -> None:
        variants: list[VariantState] = []
        places, at = self.places, i64(0)
        for name in self.names:
            size_bits = values[places[at]]
            cycles = values[places[at + 1]] + values[places[at + 2]] * size_bits
            result_bits = values[places[at + 3]] + values[places[at + 4]] * size_bits
            memory_bits, quality = values[places[at + 5]], values[places[at + 6]]
            variants.append(
                VariantState(name, size_bits, cycles, result_bits, memory_bits, quality)
            )
            at += len(VARIED)
        task.variants = variants
        task.choose(variants[0])
