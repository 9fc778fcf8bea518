"""What an agent sees of a task's variant."""

from typing import Any, final

from edgelark.simcore.kernel.core.variant import VariantState


@final
class Variant:
    """One way to do a task, as it was drawn for that task."""

    def __init__(self, variant: VariantState) -> None:
        self._state = variant

    def __reduce__(self) -> tuple[Any, ...]:
        return Variant, (self._state,)

    def __repr__(self) -> str:
        amounts = f"{self.size_bits:g} bit, {self.cycles:g} cycles, quality {self.quality:g}"
        return f"Variant({self.name!r}, {amounts})"

    @property
    def name(self) -> str:
        """What a `Part` names it by."""
        return self._state.name

    @property
    def size_bits(self) -> float:
        """The data to upload if it is offloaded."""
        return self._state.size_bits

    @property
    def cycles(self) -> float:
        """Its work in CPU cycles."""
        return self._state.cycles

    @property
    def result_bits(self) -> float:
        """The size of its result."""
        return self._state.result_bits

    @property
    def memory_bits(self) -> float:
        """What each of its parts holds while it is on a core."""
        return self._state.memory_bits

    @property
    def quality(self) -> float:
        """What it delivers if it is on time, from 0 to 1."""
        return self._state.quality
