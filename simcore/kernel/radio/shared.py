"""Access schemes that divide one rate among a station's transfers."""

import math
from typing import cast, final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.claim import Claim
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.events.clock import Clock
from edgelark.simcore.kernel.radio.medium import Allotment, Medium, Scheduler, TransferState


class EqualSharing(Medium):
    """The rate is divided anew whenever a transfer starts or ends."""

    def __init__(self, clock: Clock, scheduler: Scheduler, rate_bps: float) -> None:
        super().__init__(clock, scheduler, rate_bps, 1.0)

    def is_divided(self) -> bool:
        return True

    def weight(self, device: Node, power_w: float, size_bits: float) -> float:
        return 1.0

    def admit(self, transfer: TransferState) -> None:
        self.sending.append(transfer)
        self.refill()

    def refill(self) -> None:
        self.use(1.0 if self.sending.size else 0.0)
        transfers, total = self.sending.members(), 0.0
        for transfer in transfers:
            total += self._weight_of(transfer)
        for transfer in transfers:
            if not transfer.carried().gone:
                transfer.pace(self.rate_bps * self._weight_of(transfer) / total, "shared")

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
        return 0.0, self.rate_bps / (self._others() + 1.0)

    def divide(self, claims: list[Claim]) -> None:
        # Together they get their count's part of the rate, and split that by weight.
        count, total = float(len(claims)), 0.0
        for claim in claims:
            device = claim.part.task.node
            claim.speed = self.weight(device, device.transmitter.hardware.max_w, claim.amount)
            total += claim.speed
        for claim in claims:
            claim.speed *= count / (self._others() + count) * (self._others() + 1.0) / total

    def _others(self) -> float:
        return float(self.sending.size + self.waiting.size)

    def _weight_of(self, transfer: TransferState) -> float:
        return self.weight(transfer.device(), transfer.asked_w, transfer.carried().total)


def square_root_weight(power_w: float, size_bits: float, charge: float) -> float:
    """Return √(p D / E), the share that minimises Σ p D / (E r) (Wei et al., 2022, eq. 8).

    `charge` is the battery's level as a share of its capacity, counted as at least 1%.
    """
    return math.sqrt(power_w * size_bits / max(charge, 0.01))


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

    def divide(self, claims: list[Claim]) -> None:
        for claim in claims[1:]:
            claim.speed = claim.power = 0.0

    def _send(self, transfer: TransferState) -> None:
        self.use(1.0)
        self.sending.append(transfer)
        transfer.pace(self.rate_bps, "turn")
