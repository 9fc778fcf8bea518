"""What the cells of one direction share: the frame, the resource blocks, and the slots' timer."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from edgelark.simcore.kernel.events.clock import BACKHAUL_ENDS, SCHEDULER, UPLINK_ENDS, to_s
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.kernel.events.timer import Timer
from edgelark.simcore.kernel.radio.band import Band, OnBand
from edgelark.simcore.kernel.radio.medium import TransferState
from edgelark.simcore.kernel.radio.nr.coding import Coding, Sinrs
from edgelark.simcore.kernel.radio.nr.frame import Frame
from edgelark.simcore.randomness import mixed
from edgelark.simcore.state import Constant

_UPLINK_SALT: Final[u64] = 0x6E722D7570  # these set the draws of decoding apart from all others
_DOWNLINK_SALT: Final[u64] = 0x6E722D646F776E
# Resource blocks in a group, by the most that the carrier has (TS 38.214, Table 5.1.2.2.1-1).
_GROUP_SIZES: Final = ((36, 2), (72, 4), (144, 8), (275, 16))


def group_sizes(resource_blocks: int) -> list[int]:
    size = next(size for most, size in _GROUP_SIZES if resource_blocks <= most)
    return [min(size, resource_blocks - first) for first in range(0, resource_blocks, size)]


@final
class Rules(Constant):
    def __init__(
        self, needs_request: bool, transmissions: i64, is_even: bool, average_slots: float
    ) -> None:
        self.needs_request = needs_request
        self.transmissions = transmissions  # of one block, before RLC sends it anew
        self.is_even = is_even  # or else proportionally fair
        self.kept_share = 1.0 - 1.0 / average_slots  # of a mean rate, in each data slot


class Slotted(OnBand):
    """A medium that a `Carrier` takes through each data slot, for as long as it is busy."""

    def poll(self, slot: i64) -> bool:
        """Find who may send. Return whether an agent is yet to grant in this instant."""
        raise NotImplementedError

    def schedule(self, slot: i64, on_air: list[TransferState]) -> None:
        """Add a transfer for each transmission, with its subcarriers and power."""
        raise NotImplementedError

    def transmit(self, slot: i64, on_air: list[TransferState]) -> None:
        """Begin them. Each of those transfers has its noises by now."""
        raise NotImplementedError

    def deliver(self, slot: i64) -> bool:
        """End them, and return whether it is still busy."""
        raise NotImplementedError


@final
class Carrier(Timer):
    """As a timer, it is the start of the next data slot. A band's subcarrier is a group here."""

    def __init__(
        self, band: Band, frame: Frame, coding: Coding, sizes: list[int], rules: Rules
    ) -> None:
        super().__init__(band.clock, SCHEDULER)
        self.band = band
        self.frame = frame
        self.coding = coding
        self.sizes = vec[i64](sizes)  # of the groups, in resource blocks
        self.rules = rules
        self.slot_s = to_s(frame.slot_ns)
        self.salt = _DOWNLINK_SALT if frame.is_downlink else _UPLINK_SALT
        self.sinrs = Sinrs(max(len(sizes), len(band.typical)))
        self.busy: list[Slotted] = []
        self.serving: list[Slotted] = []  # those that were busy at the start of the present slot
        self.awaits_grants = False
        self.ending = SlotEnd(self)

    def reseed(self, salt: u64) -> None:
        self.salt = mixed(self.salt ^ salt)

    def wake(self, cell: Slotted) -> None:
        self.busy.append(cell)
        if self.due_ns == NEVER and not self.serving:
            self._await_slot()

    def ring(self) -> None:
        clock, band = self.clock, self.band
        if clock.now_ns == clock.end_ns:
            return
        slot = clock.now_ns // self.frame.slot_ns
        if not self.awaits_grants:
            self.serving, self.busy = self.busy, []
            for cell in self.serving:
                self.awaits_grants = cell.poll(slot) or self.awaits_grants
            if self.awaits_grants:
                self.set(clock.now_ns)
                return
        self.awaits_grants = False
        on_air: list[TransferState] = []
        for cell in self.serving:
            cell.schedule(slot, on_air)
        if band.interference.exists():
            earlier: list[TransferState] = []
            for transfer in on_air:
                band.interference.add(transfer, earlier)
                earlier.append(transfer)
            band.interference.disturbed = []
        for cell in self.serving:
            cell.transmit(slot, on_air)
        self.ending.set(clock.now_ns + self.frame.slot_ns)

    def end_slot(self) -> None:
        slot = self.clock.now_ns // self.frame.slot_ns - 1
        for cell in self.serving:
            if cell.deliver(slot):
                self.busy.append(cell)
        self.serving = []
        if self.busy:
            self._await_slot()

    def _await_slot(self) -> None:
        frame = self.frame
        self.set(frame.next_data_slot(frame.slot_from(self.clock.now_ns)) * frame.slot_ns)


@final
class SlotEnd(Timer):
    def __init__(self, carrier: Carrier) -> None:
        super().__init__(carrier.clock, BACKHAUL_ENDS if carrier.frame.is_downlink else UPLINK_ENDS)
        self.carrier = carrier

    def ring(self) -> None:
        self.carrier.end_slot()
