"""Access schemes that divide one rate among a station's transfers."""

from __future__ import annotations

import math
from typing import Final, cast, final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.stage import StageState
from edgelark.simcore.kernel.events.clock import Clock
from edgelark.simcore.kernel.events.timer import Timer
from edgelark.simcore.kernel.radio.medium import Allotment, Medium, Scheduler, TransferState
from edgelark.simcore.kernel.radio.pool import Pool

_MOST_PACED: Final = 32  # transfers. With more, a new rate for each at each change costs too much.
_PACED_IN_TURN: Final = 4  # of those, at each change, so that weights and the trace keep up
_LEAST_CHARGE: Final = 0.01  # or an empty battery would take the whole link


@final
class PoolEnd(Timer):
    """The first end among the pooled transfers of a link."""

    def __init__(self, medium: EqualSharing, phase: i64) -> None:
        super().__init__(medium.clock, phase)
        self.medium = medium

    def ring(self) -> None:
        pool = self.medium.pool
        if pool.first_end_ns() == self.clock.now_ns:
            self.medium.let_end(pool.first())
        self.set(pool.first_end_ns())


class EqualSharing(Medium):
    """The rate is divided anew whenever a transfer starts or ends.

    On a crowded link, transfers wait for their ends in a `Pool`, and are weighed anew in turn.
    """

    def __init__(self, clock: Clock, scheduler: Scheduler, rate_bps: float) -> None:
        super().__init__(clock, scheduler, rate_bps, 1.0)
        self.total_weight = 0.0
        self.pool = Pool(clock)
        self.pool_end: PoolEnd | None = None  # until the link is first crowded
        self.unpooled: dict[TransferState, None] | None = None  # the rest, while it is crowded
        self.next_in_turn: TransferState | None = None

    def is_divided(self) -> bool:
        return True

    def weight(self, device: Node, power_w: float, size_bits: float) -> float:
        return 1.0

    def admit(self, transfer: TransferState) -> None:
        self.sending.append(transfer)
        transfer.weight = 0.0
        if self.unpooled is not None:
            self.unpooled[transfer] = None
        self.refill()

    def take_out(self, transfer: TransferState) -> None:
        if self.unpooled is not None:
            self._unpool(transfer)
            del self.unpooled[transfer]
            self.total_weight -= transfer.weight
            if transfer is self.next_in_turn:
                self.next_in_turn = cast("TransferState | None", transfer.after)
        super().take_out(transfer)

    def readmit(self, transfer: TransferState) -> None:
        if transfer.is_pooled:  # so that its new power counts from the next change
            self._time_alone(transfer)

    def refill(self) -> None:
        self.use(1.0 if self.sending.size else 0.0)
        is_crowded = self.sending.size > _MOST_PACED
        if is_crowded and self.unpooled is not None:
            transfers = list(self.unpooled)
            for _ in range(_PACED_IN_TURN):
                transfer = self.next_in_turn or cast(TransferState, self.sending.first)
                self.next_in_turn = cast("TransferState | None", transfer.after)
                if transfer.is_pooled:
                    transfers.append(transfer)
        else:
            transfers, self.total_weight = self.sending.members(), 0.0
            for transfer in transfers:
                self._unpool(transfer)
                transfer.weight = 0.0
        self._pace(transfers)
        self.unpooled = self._pool(transfers) if is_crowded else None
        if not is_crowded:
            self.next_in_turn = None
        if self.pool_end is not None:
            self.pool_end.set(self.pool.first_end_ns())

    def let_end(self, transfer: TransferState) -> None:
        """Give a pooled transfer that ends now its own timer back."""
        transfer.resource.trace.cause = transfer.carried().event
        self._time_alone(transfer)

    def pooled_bits(self, transfer: TransferState) -> float:
        return self.pool.left_bits(transfer)

    def pooled_bps(self, transfer: TransferState) -> float:
        return self.pool.unit_rate_bps * transfer.weight

    def grant(self, allotments: list[Allotment]) -> None:
        shares = {each.transfer: each.share for each in allotments}
        self.use(math.fsum(shares.values()))
        for transfer in self.transfers():
            rate_bps = self.rate_bps * shares.get(transfer, 0.0)
            if rate_bps != transfer.carried().rate:
                transfer.pace(rate_bps, "scheduler")

    def outlook(
        self, device: Node, station: Node, power_w: float, subcarriers: i64
    ) -> tuple[float, float]:
        return 0.0, self.rate_bps / (self._others(device) + 1.0)

    def divide(self, stages: list[StageState]) -> None:
        # Together they get their count's part of the rate, and split that by weight.
        count, total = float(len(stages)), 0.0
        for stage in stages:
            device = stage.device()
            stage.speed = self.weight(device, device.transmitter.hardware.max_w, stage.amount)
            total += stage.speed
        others = self._others(stages[0].device())
        for stage in stages:
            stage.speed *= count / (others + count) * (others + 1.0) / total

    def _others(self, device: Node) -> float:
        """Return how many transfers a device's next one would share the link with."""
        transmitter = device.transmitter
        first = transmitter.running.first
        is_replaced = not transmitter.has_room() and first is not None
        is_here = is_replaced and cast(TransferState, cast(PartState, first).unit).medium is self
        return float(self.sending.size + self.waiting.size - i64(is_here))

    def _pace(self, transfers: list[TransferState]) -> None:
        """Weigh some transfers anew, and give them their rates."""
        for transfer in transfers:
            weight = self.weight(transfer.device(), transfer.asked_w, transfer.carried().total)
            if weight != transfer.weight:
                self._unpool(transfer)
                self.total_weight += weight - transfer.weight
                transfer.weight = weight
        for transfer in transfers:
            if not transfer.carried().gone:
                transfer.pace(self.rate_bps * transfer.weight / self.total_weight, "shared")

    def _pool(self, transfers: list[TransferState]) -> dict[TransferState, None]:
        """Pool transfers, but return those that are leaving or wait for a slot's boundary."""
        self.pool.set_rate(self.rate_bps / self.total_weight)
        rest: dict[TransferState, None] = {}
        for transfer in transfers:
            part = transfer.carried()
            if transfer.is_pooled:
                continue
            if part.gone or part.rate == 0.0:
                rest[transfer] = None
            else:
                self.pool.add(transfer)
                self.pool_end = self.pool_end or PoolEnd(self, transfer.phase)
        return rest

    def _unpool(self, transfer: TransferState) -> None:
        if transfer.is_pooled and self.unpooled is not None:
            self.pool.remove(transfer)
            self.unpooled[transfer] = None

    def _time_alone(self, transfer: TransferState) -> None:
        self._unpool(transfer)
        transfer.pace(self.pooled_bps(transfer), "shared")


def square_root_weight(power_w: float, size_bits: float, charge: float) -> float:
    """Return √(p D / E), the share that minimises Σ p D / (E r) (Wei et al., 2022, eq. 8).

    `charge` is the battery's level as a share of its capacity, counted as at least 1%.
    """
    return math.sqrt(power_w * size_bits / max(charge, _LEAST_CHARGE))


@final
class SquareRootSharing(EqualSharing):
    def weight(self, device: Node, power_w: float, size_bits: float) -> float:
        return square_root_weight(power_w, size_bits, device.charge())


@final
class SerialSharing(Medium):
    """One transfer at a time, in order of entry."""

    def __init__(self, clock: Clock, scheduler: Scheduler, rate_bps: float) -> None:
        super().__init__(clock, scheduler, rate_bps, 1.0)

    def is_divided(self) -> bool:
        return True

    def admit(self, transfer: TransferState) -> None:
        if self.sending.size or self.waiting.size:
            self.hold(transfer, "turn")
        else:
            self._send(transfer)

    def refill(self) -> None:
        first = self.waiting.first
        if not self.sending.size:
            self.use(0.0)
            if first is not None and not first.carried().gone:
                self.take_out(first)
                self._send(first)

    def outlook(
        self, device: Node, station: Node, power_w: float, subcarriers: i64
    ) -> tuple[float, float]:
        ahead_bits = 0.0
        for chain in (self.sending, self.waiting):
            transfer = chain.first
            while transfer is not None:
                if transfer.resource is not device.transmitter:  # those are in its own backlog
                    ahead_bits += transfer.resource.remaining(transfer.carried())
                transfer = cast("TransferState | None", transfer.after)
        return ahead_bits / self.rate_bps, self.rate_bps

    def divide(self, stages: list[StageState]) -> None:
        for stage in stages[1:]:
            stage.speed = stage.power = 0.0

    def _send(self, transfer: TransferState) -> None:
        self.use(1.0)
        self.sending.append(transfer)
        transfer.pace(self.rate_bps, "turn")
