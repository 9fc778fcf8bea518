"""The transmitter of a device that can also send straight to other devices."""

from __future__ import annotations

from typing import cast, final

from librt.vecs import vec
from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Context, Discipline, is_drained
from edgelark.simcore.kernel.core.stage import Stages
from edgelark.simcore.kernel.events.clock import SCHEDULER
from edgelark.simcore.kernel.events.stopwatch import Stopwatch
from edgelark.simcore.kernel.events.timer import Timer
from edgelark.simcore.kernel.radio.hardware import Hardware
from edgelark.simcore.kernel.radio.medium import TransferState
from edgelark.simcore.kernel.radio.transmitter import Transmitter
from edgelark.simcore.state import State


@final
class DirectTransfers(State):
    """The parts that have begun on their way to another device, by that device."""

    def __init__(self) -> None:
        self.by_receiver: dict[Node, dict[PartState, None]] = {}

    def add(self, part: PartState, receiver: Node) -> None:
        if not receiver.is_wired:
            self.by_receiver.setdefault(receiver, {})[part] = None

    def remove(self, part: PartState, receiver: Node) -> None:
        parts = self.by_receiver.get(receiver)
        if parts is not None:
            parts.pop(part, None)
            if not parts:
                del self.by_receiver[receiver]


@final
class LinkReview(Timer):
    """Has a transmitter free the links that are held in vain, at the end of an instant."""

    def __init__(self, transmitter: DirectTransmitter) -> None:
        super().__init__(transmitter.clock, SCHEDULER)
        self.transmitter = transmitter

    def ring(self) -> None:
        self.transmitter.free_links()


@final
class DirectTransmitter(Transmitter):
    """Uplink and direct transfers share its links and its queue.

    A transfer whose receiver is out of reach steps aside, or a neighbour that has driven away would
    block the queue for ever. An upload does so only for a direct transfer, since others are cut off
    as well.
    """

    def __init__(
        self,
        context: Context,
        name: str,
        hardware: tuple[Hardware, Hardware],
        discipline: Discipline,
        transfers: DirectTransfers,
    ) -> None:
        """`hardware` is for links to stations, and for those to devices."""
        super().__init__(context, name, hardware[0], discipline)
        self.direct = hardware[1]
        self.transfers = transfers
        if self.direct.loss.is_possible:
            self.attempts = {}
        self.aside: dict[PartState, None] | None = None  # they hold no link and no waiting place
        self.review: LinkReview | None = None  # until it is first needed

    def hardware_for(self, peer: Node) -> Hardware:
        return self.hardware if peer.is_wired else self.direct

    def asked_w(self, part: PartState, peer: Node) -> float:
        has_band = peer.uplink.has_band()  # without one, a lower power would buy the same rate
        return super().asked_w(part, peer) if has_band else self.hardware.max_w

    def asked_subcarriers(self, part: PartState, peer: Node) -> i64:
        width = super().asked_subcarriers(part, peer)
        is_chosen = self.is_owners(part) and part.route.subcarriers != 0
        if not (is_chosen or peer.is_wired) and width == self.hardware.subcarriers:
            width = self.direct.subcarriers
        return i64(min(float(width), peer.uplink.capacity))

    def serve(self, part: PartState) -> None:
        peer = self.station_for(part)
        self.transfers.add(part, peer)
        super().serve(part)
        if not peer.hears(self.device()):
            self._review_links()

    def enter(self, part: PartState, amount: float) -> None:
        super().enter(part, amount)
        if self.waiting_parts and self.cut_off is not None:
            self._review_links()

    def free_links(self) -> None:
        for part in self.running.members() if self.on else []:
            peer = self.station_for(part)
            is_stuck = not (peer.hears(self.device()) or is_drained(part))
            if is_stuck and (not peer.is_wired or self._has_direct_waiting()):
                self.trace.cause = part.event
                self._set_aside(part, peer)
        self.dispatch()

    def has_transfers(self) -> bool:
        return self.running.size > 0 or bool(self.aside)

    def reconsider(self) -> None:
        super().reconsider()
        for part in list(self.aside or {}):
            self.reconsider_part(part)

    def reconsider_part(self, part: PartState) -> None:
        """Pause or resume one transfer, as its receiver now asks."""
        if part.unit is not None:
            super().reconsider_part(part)
        elif self._is_aside(part) and self.station_for(part).hears(self.device()):
            self._take_back(part)
            self.admit(part)

    def withdraw(self, part: PartState) -> None:
        if not self._is_aside(part):
            super().withdraw(part)
            return
        self._take_back(part)
        part.resource = None
        if self.attempts is not None:
            self.attempts.pop(part, None)

    def close(self, part: PartState) -> None:
        if self._is_aside(part):
            self._take_back(part)
        super().close(part)

    def pace(self, part: PartState, rate: float, power_w: float, why: str) -> None:
        super().pace(part, rate, power_w, why)
        _let_receive(part, part.rate != 0.0)

    def settle(self, part: PartState) -> None:
        super().settle(part)
        _let_receive(part, part.rate != 0.0)

    def release(self, part: PartState) -> None:
        super().release(part)
        _let_receive(part, False)
        self.transfers.remove(part, cast(TransferState, part.unit).peer())

    def foresee(self, part: PartState, amount: float, stages: Stages) -> None:
        size, peer = stages.size, stages.peer
        super().foresee(part, amount, stages)
        if peer is not None and peer.receiver is not None and stages.size > size:
            stages.kept[size].peer_w = peer.receiver.receiving_w

    def _review_links(self) -> None:
        self.review = self.review or LinkReview(self)
        self.review.set(self.clock.now_ns)

    def _has_direct_waiting(self) -> bool:
        for part in self.waiting.heap if self.waiting is not None else vec[PartState]():
            if not self.station_for(part).is_wired:
                return True
        return False

    def _is_aside(self, part: PartState) -> bool:
        return self.aside is not None and part in self.aside

    def _set_aside(self, part: PartState, peer: Node) -> None:
        self.stop(part)
        self.aside = self.aside or {}
        self.aside[part] = None
        self.trace.stepped_aside(part, peer.member.code, self.obstacle(part))
        self.transfers.add(part, peer)
        part.off_mark_ns = self.device().off_ns()

    def _take_back(self, part: PartState) -> None:
        """Book the time that a part has stood aside, which was all without a link."""
        del cast("dict[PartState, None]", self.aside)[part]
        self.transfers.remove(part, self.station_for(part))
        part.cut_off_mark_ns = cast(Stopwatch, self.cut_off).total_ns(self.clock.now_ns)
        self.book_off_time(part)
        part.add_cut_off(part.spend(self.clock.now_ns))


def _let_receive(part: PartState, receives: bool) -> None:
    """The other device's receiver draws its power while bits come in."""
    peer = None if part.unit is None else cast(TransferState, part.unit).station
    if peer is not None and peer.receiver is not None:
        peer.receiver.receive(part, receives)
