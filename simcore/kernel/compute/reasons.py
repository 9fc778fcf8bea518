"""Tells the trace why parts wait at a processor although it has a free core."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.state import State

if TYPE_CHECKING:
    from edgelark.simcore.kernel.core.resource import Resource

_MOST_TOLD: Final = 64  # in a longer queue only the first is told, or the trace would be quadratic


@final
class WaitReason(State):
    def __init__(self, processor: Resource) -> None:
        self.processor = processor
        self.text = ""
        self.told: dict[PartState, None] = {}  # the waiting parts whose latest event has that text

    def update(self, newcomer: PartState | None) -> None:
        """Announce a change. A part that has just come to wait is announced by the caller."""
        processor, waiting = self.processor, self.processor.waiting
        text = processor.why_waiting()
        if text != self.text and waiting is not None:
            concerned, self.told, self.text = self.told, {}, text
            if text:
                is_short = processor.waiting_parts <= _MOST_TOLD
                for part in waiting.in_order() if is_short else [waiting.first()]:
                    concerned[part] = None
            for part in concerned:
                if part is not newcomer:
                    processor.trace.queued(part)
                    self._note(part)
        if newcomer is not None:
            self._note(newcomer)

    def forget(self, part: PartState) -> None:
        self.told.pop(part, None)

    def _note(self, part: PartState) -> None:
        if self.text:
            self.told[part] = None
