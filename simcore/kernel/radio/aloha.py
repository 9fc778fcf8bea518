"""Random access."""

from typing import Final, cast, final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.events.clock import Clock
from edgelark.simcore.kernel.radio.attempts import Attempts
from edgelark.simcore.kernel.radio.medium import Medium, Scheduler, TransferState

_ROUND: Final = 100  # attempts, over which the share of collisions is taken


@final
class Aloha(Medium):
    """Each attempt starts at once, at the whole rate. Those that overlap are all lost.

    This is the collision channel of Abramson (1970), and it is slotted if the arrivals are. Carrier
    sensing, capture by the stronger signal and the time of acknowledgements are left out.
    """

    def __init__(self, clock: Clock, scheduler: Scheduler, rate_bps: float) -> None:
        super().__init__(clock, scheduler, rate_bps, 1.0)
        self.judged_ns: i64 = 0
        self.attempts: i64 = 0  # of the present round
        self.collisions: i64 = 0

    def is_divided(self) -> bool:
        return True

    def admit(self, transfer: TransferState) -> None:
        self.judge()
        self.use(1.0)
        super().admit(transfer)

    def take_out(self, transfer: TransferState) -> None:
        self.judge()
        super().take_out(transfer)
        self.use(1.0 if self.sending.size else 0.0)

    def judge(self) -> None:
        # Only time that has passed counts, so attempts that touch at an instant do not overlap.
        if self.sending.size > 1 and self.clock.now_ns > self.judged_ns:
            for transfer in self.sending.members():
                cast(Attempts, transfer.attempts).collided = True
        self.judged_ns = self.clock.now_ns

    def note_attempt(self, collided: bool) -> None:
        self.attempts += 1
        self.collisions += i64(collided)
        if self.attempts == _ROUND:
            self.collision_share = float(self.collisions) / float(_ROUND)
            self.attempts = self.collisions = 0

    def is_jammed(self, device: Node) -> bool:
        transfer = self.sending.first
        while transfer is not None:
            if transfer.device() is not device and transfer.due_ns > self.clock.now_ns:
                return True
            transfer = cast("TransferState | None", transfer.after)
        return False
