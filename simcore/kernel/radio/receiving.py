"""The energy of downloads: what a station draws for them, and each one's share of a receiver's."""

from typing import final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.draw import Draw
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.events.clock import Clock, to_s
from edgelark.simcore.state import State


@final
class Sending(Draw):
    """What one station draws for all its downloads."""

    def __init__(self, clock: Clock) -> None:
        super().__init__(clock, 0.0)
        self.loads: i64 = 0

    def change_load(self, was_w: float, power_w: float) -> None:
        """Let one download draw another power."""
        self.loads += i64(was_w == 0.0) - i64(power_w == 0.0)
        # With none left the power is exactly zero, whatever the rounding of the sum.
        self.set_power(self.asked_w + power_w - was_w if self.loads else 0.0)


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
