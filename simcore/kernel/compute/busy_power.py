"""The power that a processor draws while any of its cores works, however many do."""

from __future__ import annotations

from typing import TYPE_CHECKING, final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.state import State

if TYPE_CHECKING:
    from edgelark.simcore.kernel.core.resource import Resource


@final
class BusyPower(State):
    """On a device, the parts that work at one time pay equal shares of it."""

    def __init__(self, processor: Resource, busy_w: float) -> None:
        self.processor = processor
        self.busy_w = busy_w
        self.on = True
        self.power_w = 0.0
        self.since_ns: i64 = 0
        self.past_j = 0.0
        # What a part would have paid that had always worked, so that an event costs O(1):
        self.each_j = 0.0
        self.paid_j: dict[PartState, float] = {}  # of that, for each part that works

    def follow(self, part: PartState, is_working: bool) -> None:
        if is_working == (part in self.paid_j):
            return
        self._advance()
        if is_working:
            self.paid_j[part] = self.each_j
        else:
            self.charge(part)
            del self.paid_j[part]
        self._draw()

    def switch(self, on: bool) -> None:
        """Stop or go on, for a processor whose parts keep their rates while it is off."""
        self._advance()
        self.on = on
        self._draw()

    def charge(self, part: PartState) -> None:
        processor = self.processor
        if processor.kind.of_device and part in self.paid_j:
            self._advance()
            part.task.charge(processor.node, self.each_j - self.paid_j[part])
            self.paid_j[part] = self.each_j

    def used_j(self) -> float:
        return self.past_j + self._latest_j()

    def _latest_j(self) -> float:
        return self.power_w * to_s(self.processor.clock.now_ns - self.since_ns)

    def _advance(self) -> None:
        energy_j, workers = self._latest_j(), len(self.paid_j)
        self.past_j += energy_j
        self.each_j = self.each_j + energy_j / float(workers) if workers else 0.0
        self.since_ns = self.processor.clock.now_ns

    def _draw(self) -> None:
        was_w, supply = self.power_w, self.processor.supply
        self.power_w = self.busy_w if self.on and self.paid_j else 0.0
        if supply is not None and self.power_w != was_w:
            supply.change_load(was_w, self.power_w)
