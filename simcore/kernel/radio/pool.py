"""The transfers of a crowded shared link, whose progress is counted together.

Virtual time counts the bits that a transfer of weight 1 has been given. A transfer's virtual end
does not change with its rate, so a change of all rates costs O(log n), not O(n).
"""

from heapq import heapify, heappop, heappush
from typing import Final, final

from mypy_extensions import i64

from edgelark.simcore.kernel.events.clock import Clock, to_s
from edgelark.simcore.kernel.events.duration import duration_ns
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.kernel.radio.medium import TransferState
from edgelark.simcore.state import State

_SPARE_ENTRIES: Final = 16  # so that a small heap is not rebuilt at each change


@final
class Pool(State):
    """A member has no timer of its own, and its part's `left` and `rate` are out of date."""

    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.members: dict[int, TransferState] = {}  # by `entry`
        # A heap of virtual ends and entries, some out of date. The collector skips mere numbers.
        self.ends: list[tuple[float, int]] = []
        self.virtual_bits = 0.0  # as of `changed_ns`
        self.changed_ns: i64 = 0
        self.unit_rate_bps = 0.0  # of a transfer of weight 1

    def set_rate(self, unit_rate_bps: float) -> None:
        self._round_to_first_end()
        self.virtual_bits = self._virtual_now_bits() if self.members else 0.0
        self.changed_ns, self.unit_rate_bps = self.clock.now_ns, unit_rate_bps

    def add(self, transfer: TransferState) -> None:
        left_bits = transfer.resource.remaining(transfer.carried())
        transfer.virtual_end_bits = self._virtual_now_bits() + left_bits / transfer.weight
        transfer.is_pooled, transfer.due_ns, transfer.horizon_ns = True, NEVER, -1
        self.members[transfer.entry] = transfer
        heappush(self.ends, (transfer.virtual_end_bits, transfer.entry))

    def remove(self, transfer: TransferState) -> None:
        """Write a member's progress back to its part."""
        self._round_to_first_end()
        part = transfer.carried()
        part.left, part.paced_ns = self.left_bits(transfer), self.clock.now_ns
        transfer.is_pooled, transfer.horizon_ns = False, NEVER
        del self.members[transfer.entry]
        if len(self.ends) > 2 * len(self.members) + _SPARE_ENTRIES:
            self.ends = [(each.virtual_end_bits, each.entry) for each in self.members.values()]
            heapify(self.ends)

    def left_bits(self, transfer: TransferState) -> float:
        part = transfer.carried()
        if part.paced_ns == self.clock.now_ns and part.left == part.total:
            return part.total  # rounding must not pass for a start, which slots tell apart
        return transfer.weight * max(transfer.virtual_end_bits - self._virtual_now_bits(), 0.0)

    def first(self) -> TransferState:
        """Return the member that ends first. There must be one."""
        while True:
            end_bits, entry = self.ends[0]
            transfer = self.members.get(entry)
            if transfer is not None and transfer.virtual_end_bits == end_bits:
                return transfer
            heappop(self.ends)

    def first_end_ns(self) -> i64:
        if not self.members:
            return NEVER
        # From the last change, so that the answer does not depend on when it is asked.
        ahead_bits = max(self.first().virtual_end_bits - self.virtual_bits, 0.0)
        end_ns = self.changed_ns + duration_ns(ahead_bits / self.unit_rate_bps)
        return max(end_ns, self.clock.now_ns)

    def _round_to_first_end(self) -> None:
        """Ends are rounded down to a nanosecond. What is due now stays so at any new rate."""
        if self.first_end_ns() == self.clock.now_ns:
            self.virtual_bits = max(self._virtual_now_bits(), self.first().virtual_end_bits)
            self.changed_ns = self.clock.now_ns

    def _virtual_now_bits(self) -> float:
        return self.virtual_bits + self.unit_rate_bps * to_s(self.clock.now_ns - self.changed_ns)
