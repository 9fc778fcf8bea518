"""A cell as the look-ahead asks it: how long a transfer would take, and what it would draw."""

import math
from typing import Final, cast, final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.resource import Resource
from edgelark.simcore.kernel.core.stage import StageState
from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.kernel.radio.medium import TransferState
from edgelark.simcore.kernel.radio.nr.cell import Cell
from edgelark.simcore.kernel.radio.nr.connection import NO_SLOT, Connection
from edgelark.simcore.kernel.radio.nr.outlook import Outlook

_LOAD_MEMORY_S: Final = 1.0  # many transfers long, and short against a change in the traffic


@final
class EstimatedCell(Cell):
    def __init__(self, foreseen: Outlook) -> None:
        super().__init__(foreseen.carrier)
        self.foreseen = foreseen
        self.last_share = 0.0  # of the groups, in the last slot with a grant
        self.noted_load = 0.0
        self.load_noted_ns: i64 = 0

    def use(self, used: float) -> None:
        super().use(used)
        if used:
            self.last_share = used / self.capacity
            added = self.last_share * self.frame.spacing_s / _LOAD_MEMORY_S
            self.noted_load, self.load_noted_ns = self._load() + added, self.clock.now_ns

    def utilisation(self) -> float:
        """Most slots of a TDD pattern carry nothing in this direction, however full the cell is."""
        return self.last_share if self.busy else 0.0

    def _load(self) -> float:
        """Return the share of the groups that were granted lately."""
        since_s = to_s(self.clock.now_ns - self.load_noted_ns)
        return min(self.noted_load * math.exp(-since_s / _LOAD_MEMORY_S), 1.0)

    def outlook(
        self, device: Node, station: Node, power_w: float, subcarriers: i64
    ) -> tuple[float, float]:
        self.foreseen.look(device, station, self.connections.get(device), power_w, subcarriers)
        return 0.0, self.foreseen.rate_bps()

    def width_for(self, device: Node, station: Node, power_w: float, asked: i64) -> i64:
        self.outlook(device, station, power_w, asked)
        return self.foreseen.width

    def timing(
        self, link: Resource, station: Node, bits: float, power_w: float, asked: i64, is_next: bool
    ) -> tuple[float, float, float, float]:
        device, foreseen, is_downlink = cast(Node, link.node), self.foreseen, self.frame.is_downlink
        known = self.connections.get(device)
        is_busy = known is not None and known.next_unsent() is not None
        blocks = foreseen.blocks(bits, is_downlink or (is_busy and is_next))
        first_slot = self._first_slot(known if is_busy else None) if is_next else NO_SLOT
        own_bits = bits
        if known is not None and link.has_room() and is_busy:  # in no queue, but behind those
            own_bits += known.unsent_bits
        length_s = foreseen.length_s(blocks, first_slot, self._crowded_slots(device, own_bits))
        sending_s = foreseen.transmissions(blocks) * self.carrier.slot_s
        if is_downlink:  # its last block takes only the groups that it needs
            groups = foreseen.group_slots(max(bits, foreseen.first_bits))
            power_w *= min(groups / (foreseen.transmissions(blocks) * float(foreseen.width)), 1.0)
        if first_slot == NO_SLOT:
            return 0.0, foreseen.mean_access_s + length_s, sending_s, power_w
        wait_s = to_s(first_slot * self.frame.slot_ns - self.clock.now_ns)
        return wait_s, length_s, sending_s, power_w

    def left_s(self, transfer: TransferState) -> float:
        device, foreseen = transfer.device(), self.foreseen
        known, own, bits = self.connections[device], self.buffered[transfer], 0.0
        for buffered in known.buffer:
            bits += buffered.unsent_bits
            if buffered is own:
                break
        now_ns, slot_ns = self.clock.now_ns, self.frame.slot_ns
        if not bits:
            return foreseen.resend_s if own.waits_for else to_s(slot_ns - now_ns % slot_ns)
        width = transfer.asked_subcarriers
        if not self.outlook(device, transfer.peer(), transfer.power_on_w(width), width)[1]:
            return float("inf")
        blocks = foreseen.blocks(bits, self.frame.is_downlink or known.reported_bits > 0.0)
        first_slot = self._first_slot(known)
        length_s = foreseen.length_s(blocks, first_slot, self._crowded_slots(device, bits))
        return to_s(first_slot * slot_ns - now_ns) + length_s

    def divide(self, stages: list[StageState]) -> None:
        """One device's parts go in order of entry."""
        for stage in stages[1:]:
            stage.speed = stage.power = 0.0

    def taken_by(self, stage: StageState) -> float:
        """Small parts that queue up share a block, so none counts as a whole group."""
        self.outlook(stage.device(), cast(Node, stage.peer), stage.power_w, stage.width)
        groups = self.foreseen.group_slots(stage.amount)
        return groups * self.frame.spacing_s / stage.length_s if stage.length_s else 0.0

    def interference(self, listener: Node) -> float:
        noises = [each.noise for each in self.busy]
        return sum(noises, 0.0) / float(len(noises)) - 1.0 if noises else 0.0

    def _first_slot(self, busy: Connection | None) -> i64:
        """Return the slot of a device's next block, given its connection if it has bits to send."""
        frame, now_ns = self.frame, self.clock.now_ns
        slot = frame.slot_from(now_ns + i64(bool(self.senders)))
        if busy is not None:
            slot = max(slot, busy.granted_slot)
        elif self.carrier.rules.needs_request:
            slot = frame.granted_slot(now_ns)
        return frame.next_data_slot(slot)

    def _crowded_slots(self, device: Node, bits: float) -> float:
        """Return the slots that some bits take, if each busy device gets as much until it ends.

        The higher the load, the likelier it is that a later arrival then takes its place.
        """
        own = total = self.foreseen.group_slots(bits)
        load = self._load()
        for other in self.busy:
            if other.device is not device and other.buffer:
                held_bits, each_bits = self.held_bits(other), other.group_bits
                groups = (
                    held_bits / each_bits if each_bits else self.foreseen.group_slots(held_bits)
                )
                total += own - (1.0 - load) * max(own - groups, 0.0)
        return max(total / self.capacity, own / float(self.foreseen.width))
