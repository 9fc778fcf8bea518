"""Slotted time at one resource: work starts on a boundary, and keeps its unit until one."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.events.clock import NOTICE, Clock
from edgelark.simcore.kernel.events.timer import Timer

if TYPE_CHECKING:
    from edgelark.simcore.kernel.core.resource import Resource, Unit

SLOT_END: Final = "slot end"  # why a part pauses that is done, but keeps its unit


@final
class Slots(Timer):
    """As a timer, it lets waiting work start at the next boundary, once all that ends there has."""

    def __init__(self, clock: Clock, resource: Resource) -> None:
        super().__init__(clock, NOTICE)
        self.resource = resource
        self.cause: i64 = 0

    def is_closed(self) -> bool:
        """Say whether work must wait for a boundary. If so, it is called then."""
        clock = self.clock
        if not clock.is_mid_slot():
            return False
        self.cause = self.resource.trace.cause
        self.set(clock.boundary_ns(clock.now_ns))
        return True

    def admits(self) -> bool:
        """Say whether new work may start now, after those that have waited for this boundary."""
        if self.due_ns == self.clock.now_ns:
            cause = self.resource.trace.cause
            self.resource.fill()
            self.resource.trace.cause = cause
        return not self.is_closed()

    def ring(self) -> None:
        self.resource.trace.cause = self.cause
        self.resource.fill()

    def defers(self, part: PartState, unit: Unit, rate: float, power_w: float) -> bool:
        """Say whether work keeps a new rate for later: it is done, or may not begin yet."""
        clock = self.clock
        if part.rate != 0.0 and unit.due_ns == clock.now_ns:
            self._drain(part, unit)  # or a new rate might round it into another slot
        if not unit.is_drained:
            if rate == 0.0 or part.rate != 0.0 or part.left < part.total or not clock.is_mid_slot():
                unit.is_early = False
                return False
            if not unit.is_early:
                self._pause(part, unit, "slot")
                unit.is_early = True
        unit.kept_rate, unit.kept_w = rate, power_w
        return True

    def keeps(self, part: PartState, unit: Unit) -> bool:
        """A unit's time has come. Say whether its work stays."""
        if unit.is_early:
            self.resource.trace.cause = part.event
            self.resource.pace(part, unit.kept_rate, unit.kept_w, "")
            return True
        if not self.clock.is_mid_slot():
            return False
        self.resource.trace.cause = part.event
        self._drain(part, unit)
        return True

    def _drain(self, part: PartState, unit: Unit) -> None:
        unit.kept_rate, unit.kept_w = part.rate, part.power_w
        self.resource.settle(part)
        part.left = 0.0
        self._pause(part, unit, SLOT_END)
        part.stage = self.resource.kind.busy_stage
        unit.is_drained = True

    def _pause(self, part: PartState, unit: Unit, why: str) -> None:
        cause = self.resource.trace.cause
        unit.due_ns = -1  # so that the pause is not itself taken for an end
        self.resource.pace(part, 0.0, 0.0, why)
        self.resource.trace.cause = cause
        unit.set(self.clock.boundary_ns(self.clock.now_ns))
