"""One direction of one station: requests, grants, transport blocks and HARQ.

A transfer has a rate only in a slot whose block is decoded, and draws power only in the slots in
which it sends. An upload's time between those counts as sending, since it holds its link.
"""

from typing import Final, cast

from librt.vecs import vec
from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.kernel.radio.channel import antennas_of
from edgelark.simcore.kernel.radio.medium import STALLED_BPS, Allotment, Scheduler, TransferState
from edgelark.simcore.kernel.radio.nr import adaptation
from edgelark.simcore.kernel.radio.nr.carrier import Carrier, Slotted
from edgelark.simcore.kernel.radio.nr.coding import MCS_COUNT
from edgelark.simcore.kernel.radio.nr.connection import (
    NO_SLOT,
    PROCESSES,
    Block,
    Buffered,
    Connection,
)
from edgelark.simcore.kernel.radio.nr.scheduling import share_out
from edgelark.simcore.kernel.radio.transceiver import Transceiver
from edgelark.simcore.randomness import uniform

FOR_GRANT: Final = "for a grant"
FOR_RESEND: Final = "for a resend"
_RLC_SLOTS: Final = 50  # until the bits of a block that HARQ has given up are sent anew
_LEAST_BITS: Final = 1e-6  # a transfer that was cut off as it ended must still be heard of
_UNKNOWN_BITS: Final = 1.0  # stand for a buffer that the station knows only not to be empty
_FEWEST_TRIMMED: Final = 64  # connections


class Cell(Slotted):
    def __init__(self, carrier: Carrier) -> None:
        super().__init__(carrier.band, Scheduler())
        self.is_slotted = True
        self.carrier = carrier
        self.frame = carrier.frame
        self.for_slot = "for a downlink slot" if self.frame.is_downlink else "for an uplink slot"
        self.connections: dict[Node, Connection] = {}
        self.trimmed_at: i64 = _FEWEST_TRIMMED
        self.buffered: dict[TransferState, Buffered] = {}
        self.busy: list[Connection] = []
        self.is_awake = False
        self.wanting: list[Connection] = []  # in the slot at hand
        self.senders: list[Connection] = []
        self.is_polling = False  # an agent may now grant
        self.new_blocks = vec[i64]([0] * MCS_COUNT)  # by MCS
        self.first_failures: i64 = 0
        self.resends: i64 = 0

    # Transfers come and go:

    def join(self, transfer: TransferState) -> None:
        self.entries += 1
        transfer.medium, transfer.entry, transfer.horizon_ns = self, self.entries, -1
        self.sending.append(transfer)
        connection, part = self._connection(transfer.device(), transfer.peer()), transfer.carried()
        buffered = Buffered(transfer, max(transfer.resource.remaining(part), _LEAST_BITS))
        if not connection.buffer and connection.idle_since_ns != self.clock.now_ns:
            connection.reported_bits, connection.granted_slot = 0.0, NO_SLOT
        self.buffered[transfer] = buffered
        connection.buffer.append(buffered)
        transfer.is_extra = len(connection.buffer) > transfer.resource.units
        connection.unsent_bits += buffered.unsent_bits
        is_known = connection.reported_bits > 0.0 or not self.carrier.rules.needs_request
        if not is_known and connection.granted_slot == NO_SLOT:
            connection.granted_slot = self.frame.granted_slot(self.clock.now_ns)
        self._wait(buffered, self.for_slot if is_known else FOR_GRANT, False)
        if not connection.is_listed:
            connection.is_listed = True
            self.busy.append(connection)
        if not self.is_awake:
            self.is_awake = True
            self.carrier.wake(self)

    def leave(self, transfer: TransferState) -> None:
        connection, buffered = self.connections[transfer.device()], self.buffered.pop(transfer)
        buffered.has_left = True
        connection.buffer.remove(buffered)
        _pass_on_link(transfer, connection)
        connection.unsent_bits -= buffered.unsent_bits
        if not connection.buffer:
            connection.unsent_bits, connection.idle_since_ns = 0.0, self.clock.now_ns
        self._take_off(transfer)
        self.sending.remove(transfer)
        transfer.medium, transfer.horizon_ns = None, NEVER

    def _connection(self, device: Node, station: Node) -> Connection:
        found = self.connections.get(device)
        if found is None:
            if len(self.connections) >= self.trimmed_at:  # of the devices that have moved on
                kept = self.connections.items()
                self.connections = {d: c for d, c in kept if c.is_listed or d.station is station}
                self.trimmed_at = max(2 * len(self.connections), _FEWEST_TRIMMED)
            found = self.connections[device] = Connection(device, station, len(self.carrier.sizes))
        return found

    # A slot:

    def poll(self, slot: i64) -> bool:
        self.wanting = [each for each in self.busy if each.buffer and self._wants(each, slot)]
        self.is_polling = bool(self.wanting) and self.scheduler.asks_agent()
        return self.is_polling

    def _wants(self, connection: Connection, slot: i64) -> bool:
        block = connection.block = connection.due_block(slot)
        connection.groups = vec[i64]()
        held_bits = self.held_bits(connection)
        self._hear_of(connection, slot, held_bits)
        connection.wanted_bits = connection.reported_bits = min(connection.reported_bits, held_bits)
        if block is not None:
            return True
        if not connection.wanted_bits or len(connection.blocks) >= PROCESSES:
            return False
        return self._next_to_send(connection) is not None

    def held_bits(self, connection: Connection) -> float:
        """Return a buffer's unsent bits, with those that wait in the transmitter's queue."""
        unsent_bits = connection.unsent_bits if connection.next_unsent() is not None else 0.0
        return unsent_bits + connection.buffer[0].transfer.resource.waiting_amount

    def _hear_of(self, connection: Connection, slot: i64, held_bits: float) -> None:
        """Bring what the station knows of a buffer up to a slot."""
        if self.frame.is_downlink:
            connection.reported_bits = held_bits
        elif connection.reported_bits or not held_bits:
            connection.granted_slot = NO_SLOT
        elif not self.carrier.rules.needs_request:
            connection.reported_bits = _UNKNOWN_BITS
        else:
            if connection.granted_slot == NO_SLOT:  # they came to the queue behind a sent part
                since_ns = _link(connection).queued_since_ns()
                connection.granted_slot = self.frame.granted_slot(since_ns)
            if connection.granted_slot <= slot:
                connection.reported_bits, connection.granted_slot = _UNKNOWN_BITS, NO_SLOT

    def _next_to_send(self, connection: Connection) -> Buffered | None:
        """Once all of a buffer is in blocks, a part is taken from the transmitter's queue."""
        if connection.next_unsent() is None:
            _link(connection).start_next_to(connection.station)
        return connection.next_unsent()

    def transfers(self) -> list[TransferState]:
        if self.is_polling:
            return [each.leader().transfer for each in self.wanting if each.can_send()]
        return super().transfers()

    def takes_grants(self) -> bool:
        return self.is_polling

    def grant(self, allotments: list[Allotment]) -> None:
        for allotment in allotments:
            connection = self.connections[allotment.transfer.device()]
            block, groups = connection.block, allotment.subcarriers
            if allotment.power_w and connection in self.wanting:
                connection.groups = vec[i64](groups if block is None else groups[: block.groups])
                connection.power_w = allotment.power_w

    def schedule(self, slot: i64, on_air: list[TransferState]) -> None:
        wanting = [each for each in self.wanting if each.can_send()]
        for connection in wanting:
            adaptation.measure(self.carrier, connection, slot)
        if wanting and not self.is_polling:
            self._share_out(wanting, slot)
        self.is_polling, self.wanting, self.senders, used = False, [], [], 0.0
        for connection in wanting:
            if len(connection.groups):
                used += float(len(connection.groups))
                on_air.append(self._prepare(connection, slot))
                self.senders.append(connection)
            elif connection.block is None:
                self._wait(connection.leader(), FOR_GRANT, True)
        self.use(used)

    def _share_out(self, wanting: list[Connection], slot: i64) -> None:
        carrier, number, station = self.carrier, self.frame.number(slot), wanting[0].station
        for connection in wanting:
            transfer, block = connection.leader().transfer, connection.block
            snr = self.band.snr(connection.device, station, transfer.power_on_w(1), 1)
            antennas = antennas_of(connection.device, station)
            most = adaptation.widest(carrier, snr, antennas, transfer.asked_subcarriers)
            connection.most_groups = most if block is None else block.groups
            connection.age_mean(number, carrier.rules.kept_share)
            adaptation.rate_groups(carrier, connection, snr, slot)
        first_group: i64 = 0
        if self.band.interference.exists():  # or all cells would crowd the lowest groups
            first_group = i64(uniform(station.key ^ carrier.salt, slot) * self.capacity)
        share_out(carrier, wanting, first_group)
        for connection in wanting:
            if first_group:
                connection.groups = vec[i64](sorted(connection.groups))
            connection.power_w = connection.leader().transfer.power_on_w(len(connection.groups))

    def _prepare(self, connection: Connection, slot: i64) -> TransferState:
        """Give a connection its block, and return the transfer that stands for it on the air."""
        carrier, width = self.carrier, len(connection.groups)
        snr = self.band.snr(connection.device, connection.station, connection.power_w, width)
        if not self.frame.is_downlink:  # the last group may be smaller
            full = float(width * carrier.sizes[0])
            snr *= full / float(adaptation.resource_blocks(carrier, connection))
        connection.snr = snr
        if connection.block is None:
            connection.block = self._new_block(connection, slot)
        connection.reported_bits = self.held_bits(connection)
        transfer = connection.leader().transfer
        transfer.subcarriers, transfer.power_w = connection.groups[:], connection.power_w
        transfer.clear_noises()
        return transfer

    def _new_block(self, connection: Connection, slot: i64) -> Block:
        block = Block(
            adaptation.chosen_format(self.carrier, connection, slot), len(connection.groups)
        )
        connection.group_bits = block.format.bits / float(block.groups)
        while block.bits < block.format.bits:
            buffered = self._next_to_send(connection)
            if buffered is None:
                break
            room_bits = block.format.bits - block.bits
            bits = min(buffered.unsent_bits, room_bits)
            block.contents.append((buffered, bits))
            block.bits = block.format.bits if bits == room_bits else block.bits + bits
            buffered.unsent_bits -= bits
            buffered.blocks += 1
            connection.unsent_bits -= bits
        connection.blocks.append(block)
        return block

    def transmit(self, slot: i64, on_air: list[TransferState]) -> None:
        carrier = self.carrier
        for connection in self.senders:
            block, leader = cast(Block, connection.block), connection.leader().transfer
            sinr = adaptation.received_sinr(carrier, connection, leader.noises, block.format.beta)
            # Chase combining adds up the energy of each element.
            share = float(adaptation.granted_elements(carrier, connection, slot))
            block.combined_sinr += sinr * min(share / block.format.elements, 1.0)
            block.transmissions += 1
            key = connection.device.key ^ connection.station.key ^ carrier.salt
            loss = carrier.coding.loss(block.format, sinr, block.combined_sinr, block.transmissions)
            block.is_decoded = uniform(key, slot) >= loss
            rate_bps = block.bits / carrier.slot_s if block.is_decoded else 0.0
            leader.place, leader.noted_ns = 0, self.clock.now_ns
            self.band.air_time.note(leader, sinr, rate_bps, self.clock.now_ns)
            self._put_on_air(connection, block)
            if self.band.interference.exists():
                at = self.band.listener(connection.device, connection.station)
                levels = self.band.interference.levels(self, at, len(carrier.sizes), on_air)
                connection.noise = 1.0 + sum(list(levels), 0.0) / self.capacity

    def _put_on_air(self, connection: Connection, block: Block) -> None:
        why = f"{'resend, ' if block.due_slot != NO_SLOT else ''}MCS {block.format.mcs}"
        if not block.is_decoded:
            why += ", not decoded"
        for buffered, bits in block.contents:
            if not buffered.has_left:
                transfer, share = buffered.transfer, bits / block.bits
                buffered.waits_for, transfer.power_w = "", connection.power_w * share
                rate_bps = bits / self.carrier.slot_s if block.is_decoded else STALLED_BPS
                self.band.trace.cause = transfer.carried().event
                _pace(transfer, rate_bps, transfer.sender.drawn_w(connection.power_w) * share, why)

    def deliver(self, slot: i64) -> bool:
        self.use(0.0)
        for connection in self.senders:
            self._judge(connection, cast(Block, connection.block), slot)
        for connection in self.busy:  # which may grow meanwhile
            self._hand_up(connection)
        for connection in self.senders:
            for buffered, _ in cast(Block, connection.block).contents:
                if not buffered.has_left:
                    self._wait(
                        buffered, self.for_slot if buffered.unsent_bits else FOR_RESEND, True
                    )
        self.senders = []
        for connection in self.busy:
            connection.is_listed = bool(connection.buffer)
        self.busy = [each for each in self.busy if each.is_listed]
        self.is_awake = bool(self.busy)
        return self.is_awake

    def _judge(self, connection: Connection, block: Block, slot: i64) -> None:
        rules, is_first = self.carrier.rules, block.due_slot == NO_SLOT
        block.due_slot = self.frame.answered_slot(slot)
        if is_first:
            self.new_blocks[block.format.mcs] += 1
            self.first_failures += i64(not block.is_decoded)
            connection.adapt(not block.is_decoded, self.carrier.coding.target)
        else:
            self.resends += 1
        if block.is_decoded:
            connection.age_mean(self.frame.number(slot) + 1, rules.kept_share)
            connection.mean_bits += (1.0 - rules.kept_share) * block.bits
        elif block.transmissions == rules.transmissions:
            block.is_given_up, block.due_slot = True, slot + _RLC_SLOTS
        for buffered, _ in block.contents:
            buffered.blocks -= i64(block.is_decoded)
            if not buffered.has_left:
                self._take_off(buffered.transfer)

    def _hand_up(self, connection: Connection) -> None:
        """RLC delivers in order, so a part that has arrived waits for those before it."""
        while connection.buffer and _has_arrived(connection.buffer[0]):
            transfer = connection.buffer[0].transfer
            transfer.resource.finish(transfer.carried())

    def _take_off(self, transfer: TransferState) -> None:
        if transfer.place >= 0:
            transfer.place = -1
            self.band.air_time.book(transfer, self.clock.now_ns)

    def _wait(self, buffered: Buffered, reason: str, is_by_slot: bool) -> None:
        if reason != buffered.waits_for:
            transfer, part = buffered.transfer, buffered.transfer.carried()
            if is_by_slot:
                self.band.trace.cause = part.event
            has_begun = part.rate != 0.0 and not self.frame.is_downlink
            buffered.waits_for = reason
            _pace(transfer, STALLED_BPS if has_begun else 0.0, 0.0, reason)

    def counts(self) -> dict[str, float]:
        by_mcs = {f"mcs_{mcs}": float(n) for mcs, n in enumerate(self.new_blocks) if n}
        return {
            "blocks": sum(by_mcs.values(), 0.0),
            "first_failures": float(self.first_failures),
            "resends": float(self.resends),
            **by_mcs,
        }


def _link(connection: Connection) -> Transceiver:
    return cast(Transceiver, connection.buffer[0].transfer.resource)


def _pass_on_link(leaving: TransferState, connection: Connection) -> None:
    """Blocks can carry more parts than there are links. The oldest are those that hold one."""
    if not leaving.is_extra:
        for buffered in connection.buffer:
            heir = buffered.transfer
            if heir.is_extra:
                heir.resource.settle(heir.carried())
                heir.is_extra = False
                break
    leaving.is_extra = False


def _has_arrived(buffered: Buffered) -> bool:
    return not (buffered.unsent_bits or buffered.blocks)


def _pace(transfer: TransferState, rate_bps: float, power_w: float, why: str) -> None:
    transfer.resource.pace(transfer.carried(), rate_bps, power_w, why)
    transfer.due_ns = NEVER  # the cell ends it
