"""What a cell keeps for one device: its buffer, its HARQ processes and its outer loop."""

from __future__ import annotations

import math
from typing import Final, cast, final

from librt.vecs import vec
from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.radio.medium import TransferState
from edgelark.simcore.kernel.radio.nr.coding import Format
from edgelark.simcore.kernel.radio.path_loss import from_decibels
from edgelark.simcore.state import State

PROCESSES: Final = 16  # of HARQ: the most blocks that can be under way
NO_SLOT: Final[i64] = -1
# The outer loop's step after a failure, and its bounds. The step after a success follows from it.
_STEP_DB: Final = 0.5
_MOST_OFFSET_DB: Final = 10.0
_LEAST_MEAN_BITS: Final = 1e-6  # so that a long rest leaves a finite priority


@final
class Buffered(State):
    """A transfer in its sender's buffer. It has arrived when it has no unsent bits or blocks."""

    def __init__(self, transfer: TransferState, bits: float) -> None:
        self.transfer = transfer
        self.unsent_bits = bits
        self.blocks: i64 = 0  # that hold some of its bits, and are not yet decoded
        self.has_left = False
        self.waits_for = ""  # nothing, while it is on the air


@final
class Block(State):
    """A transport block, from its first transmission until it is decoded."""

    def __init__(self, chosen: Format, groups: i64) -> None:
        self.format = chosen
        self.groups = groups  # how many it takes
        self.contents: list[tuple[Buffered, float]] = []  # with the bits of each
        self.bits = 0.0  # without the padding
        self.transmissions: i64 = 0
        self.combined_sinr = 0.0
        self.is_decoded = False
        self.is_given_up = False  # by HARQ, so that RLC puts its bits in new blocks
        self.due_slot = NO_SLOT  # from which it can be sent again or, once decoded, is forgotten

    def first(self) -> Buffered | None:
        """Return the first of its transfers that has not left."""
        for buffered, _ in self.contents:
            if not buffered.has_left:
                return buffered
        return None


@final
class Connection(State):
    def __init__(self, device: Node, station: Node, groups: i64) -> None:
        self.device = device
        self.station = station
        self.buffer: list[Buffered] = []  # in order of entry, which is that of delivery
        self.unsent_bits = 0.0
        self.blocks: list[Block] = []
        self.is_listed = False  # among its cell's busy ones
        self.idle_since_ns: i64 = -1
        # What the station knows of the buffer:
        self.reported_bits = 0.0
        self.granted_slot = NO_SLOT  # after a request
        # Of the channel:
        self.offset_db = 0.0
        self.offset = 1.0
        self.noise = 1.0  # the band's mean at its last block, as a multiple of the thermal noise
        self.all_groups = vec[i64](range(groups))
        self.measured = vec[float]([1.0] * groups)  # the fades in `measured_block`
        self.measured_block: i64 = -1
        self.fades = vec[float]([1.0] * groups)  # and in `fades_block`
        self.fades_block: i64 = -1
        # For the scheduler:
        self.mean_bits = _LEAST_MEAN_BITS  # decoded in a data slot, as of number `mean_number`
        self.mean_number: i64 = 0
        self.group_bits = 0.0  # that one group carried in its last new block
        # In the slot at hand:
        self.wanted_bits = 0.0
        self.most_groups: i64 = 0
        self.rates_bits = vec[float]([0.0] * groups)  # that each group would carry alone
        self.groups = vec[i64]()
        self.power_w = 0.0
        self.snr = 0.0  # on its groups, at the mean gain
        self.block: Block | None = None

    def next_unsent(self) -> Buffered | None:
        for buffered in self.buffer:
            if buffered.unsent_bits:
                return buffered
        return None

    def can_send(self) -> bool:
        return (self.next_unsent() if self.block is None else self.block.first()) is not None

    def leader(self) -> Buffered:
        """Return the transfer whose settings hold for the next transmission."""
        resent = None if self.block is None else self.block.first()
        return cast(Buffered, resent or self.next_unsent())

    def due_block(self, slot: i64) -> Block | None:
        """Free the processes that are done with, and return the block to send again, if any."""
        due: Block | None = None
        for index in range(len(self.blocks) - 1, -1, -1):
            block = self.blocks[index]
            if block.due_slot > slot:
                continue
            if block.is_decoded or block.first() is None:
                self.blocks.pop(index)
            elif block.is_given_up:
                self._take_back(self.blocks.pop(index))
            elif due is None or block.due_slot <= due.due_slot:
                due = block
        return due

    def _take_back(self, block: Block) -> None:
        for buffered, bits in block.contents:
            if not buffered.has_left:
                buffered.unsent_bits += bits
                buffered.blocks -= 1
                self.unsent_bits += bits
                self.reported_bits += bits

    def adapt(self, has_failed: bool, target: float) -> None:
        """The steps cancel when the target's share of first transmissions fails."""
        offset_db = self.offset_db + _STEP_DB * (target - float(has_failed))
        offset_db = max(min(offset_db, _MOST_OFFSET_DB), -_MOST_OFFSET_DB)
        if offset_db != self.offset_db:
            self.offset_db, self.offset = offset_db, from_decibels(offset_db)

    def age_mean(self, number: i64, kept_share: float) -> None:
        """Bring the mean up to a data slot's number, through slots that carried nothing of its."""
        if number != self.mean_number:
            kept = math.pow(kept_share, float(number - self.mean_number))
            self.mean_bits, self.mean_number = max(self.mean_bits * kept, _LEAST_MEAN_BITS), number
