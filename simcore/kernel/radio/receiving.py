"""The energy of a receiver, and each download's share of it."""

from typing import final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.events.clock import Clock, to_s
from edgelark.simcore.state import State


@final
class Receiving(State):
    """One running total serves all downloads, so a start or an end need not visit the others."""

    def __init__(self, clock: Clock, device: Node, power_w: float) -> None:
        self.clock = clock
        self.device = device
        self.power_w = power_w
        self.used_j = 0.0  # as of `settled_ns`
        self.share_j = 0.0  # of a download that has been there all along
        self.settled_ns: i64 = 0
        self.booked_j: dict[PartState, float] = {}  # `share_j` when each was last charged

    def drawn_w(self) -> float:
        return self.power_w if self.booked_j else 0.0

    def consumed_j(self) -> float:
        return self.used_j + self._unsettled_j()

    def set(self, part: PartState, receives: bool) -> None:
        """Charge a download's task up to now, and note whether it receives from now on."""
        if self.booked_j:
            self.share_j += self._unsettled_j() / float(len(self.booked_j))
        else:
            self.share_j = 0.0
        self.used_j, self.settled_ns = self.consumed_j(), self.clock.now_ns
        part.task.charge(self.device, self.share_j - self.booked_j.pop(part, self.share_j))
        if receives:
            self.booked_j[part] = self.share_j

    def _unsettled_j(self) -> float:
        return self.drawn_w() * to_s(self.clock.now_ns - self.settled_ns)
