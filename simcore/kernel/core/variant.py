"""One way to do a task, such as a small or a large model."""

from typing import final

from edgelark.simcore.state import Constant


@final
class VariantState(Constant):
    """A flow without variants that has a quality or needs memory has one, without a name."""

    def __init__(
        self,
        name: str,
        size_bits: float,
        cycles: float,
        result_bits: float,
        memory_bits: float,
        quality: float,
    ) -> None:
        self.name = name
        self.size_bits = size_bits
        self.cycles = cycles
        self.result_bits = result_bits
        self.memory_bits = memory_bits
        self.quality = quality
