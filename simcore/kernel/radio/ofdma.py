"""Orthogonal access: a station's pool of subcarriers, each in one transfer's hands at a time."""

from __future__ import annotations

from typing import cast, final

from librt.vecs import append, vec
from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.stage import StageState
from edgelark.simcore.kernel.events.clock import SCHEDULER
from edgelark.simcore.kernel.events.linked_set import LinkedSet
from edgelark.simcore.kernel.events.timer import Timer
from edgelark.simcore.kernel.radio.band import Band, OnBand
from edgelark.simcore.kernel.radio.channel import antennas_of
from edgelark.simcore.kernel.radio.loss import Loss
from edgelark.simcore.kernel.radio.medium import (
    STALLED_BPS,
    Allotment,
    Scheduler,
    TransferState,
    in_order_of_entry,
)
from edgelark.simcore.kernel.radio.own_interference import slow_down
from edgelark.simcore.kernel.radio.prospect import Prospect, foreseen_losses


@final
class Review(Timer):
    """Has a station look at its line again, at the end of an instant."""

    def __init__(self, medium: Ofdma, recalls: bool) -> None:
        super().__init__(medium.clock, SCHEDULER)
        self.medium = medium
        self.recalls = recalls

    def ring(self) -> None:
        if self.recalls:
            self.medium.recall()
        else:
            self.medium.refill()


class Ofdma(OnBand):
    """First come, first served. A transfer without a rate steps aside for any that waits."""

    def __init__(self, band: Band, scheduler: Scheduler) -> None:
        super().__init__(band, scheduler)
        # Of each subcarrier; on an unlimited band, as far as any has been used.
        self.users = vec[i64]([0] * (0 if band.pick is None else int(band.subcarriers)))
        self.lowest_free: i64 = 0
        self.waiting_s = 0.0  # the subcarrier-seconds that are waited for
        # These wait aside, and keep no one else waiting:
        self.unheard: LinkedSet[TransferState] = (
            LinkedSet()
        )  # can have no rate until a move or a new setting
        self.resting: LinkedSet[TransferState] = (
            LinkedSet()
        )  # have none now, and head the line after a change
        self.unpromising: LinkedSet[TransferState] = (
            LinkedSet()
        )  # hardly ever have one, and get what is idle
        self.may_be_stalled = False  # a sender has had no rate since the last look
        self.stall_review = Review(self, False)
        self.change_review = Review(self, True)

    def transfers(self) -> list[TransferState]:
        found = super().transfers() + self.resting.members() + self.unpromising.members()
        return in_order_of_entry(found)

    def leave(self, transfer: TransferState) -> None:
        if transfer.place >= 0:
            self.band.changed()
        super().leave(transfer)

    def admit(self, transfer: TransferState) -> None:
        if not self._is_heard(transfer):
            self._set_aside(transfer, self.unheard)
        elif not self.waiting.size and self._fits(transfer.device(), transfer.asked_subcarriers):
            self._start(transfer)
        elif not self.band.is_promising(transfer, self._needs(transfer)):
            self._set_aside(transfer, self.unpromising)
        else:
            self._queue(transfer)
            if self.may_be_stalled:
                self.refill()

    def take_out(self, transfer: TransferState) -> None:
        aside = transfer.aside
        if aside is not None:
            transfer.aside = None
            aside.remove(transfer)
            return
        if transfer.waits:
            self.waiting_s = self.waiting_s - transfer.busy_s if self.waiting.size > 1 else 0.0
            transfer.busy_s = 0.0
        else:
            self._vacate(transfer)
        super().take_out(transfer)

    def refill(self) -> None:
        while self._start_first(self.waiting, True):
            pass
        while not self.waiting.size and self._start_first(self.unpromising, False):
            pass

    def note_stall(self) -> None:
        self.may_be_stalled = True
        if self.waiting.size:
            self.stall_review.set(self.clock.now_ns)

    def recall(self) -> None:
        """Fading or interference has changed, so those that stepped aside may have a rate."""
        for transfer in reversed(in_order_of_entry(self.resting.members())):
            self.take_out(transfer)
            self._queue_first(transfer)
        if not self.waiting.size:
            self._start_first(self.unpromising, True)
        self.refill()
        if self.unpromising.size:
            self._await_change()

    def readmit(self, transfer: TransferState) -> None:
        if transfer.aside is not None or not self._is_heard(transfer):
            self.take_out(transfer)
            self.admit(transfer)
        elif not transfer.waits:
            self._change(transfer)
        self.refill()

    def reconsider(self) -> None:
        if not self.band.link_model.has_floor():
            return
        if self.band.limits_reach:
            for transfer in (
                self.waiting.members() + self.sending.members() + self.unheard.members()
            ):
                if (transfer.aside is self.unheard) == self._is_heard(transfer):
                    self.take_out(transfer)
                    self.admit(transfer)
        for transfer in self.unpromising.members():
            if transfer.aside is not None and self.band.is_promising(
                transfer, self._needs(transfer)
            ):
                self.take_out(transfer)
                self.admit(transfer)
        self.refill()

    def grant(self, allotments: list[Allotment]) -> None:
        granted = {
            each.transfer: each
            for each in allotments
            if each.power_w
            and each.subcarriers
            and self.band.reaches(each.transfer, each.power_w, len(each.subcarriers))
        }
        # Pauses first, so that no subcarrier is ever seen in two hands.
        for transfer in self.transfers():
            kept = transfer in granted and granted[transfer].subcarriers == transfer.granted()
            if not (transfer.waits or kept):
                self.take_out(transfer)
                self.hold(transfer, "scheduler")
        for transfer, allotment in granted.items():
            if transfer.waits:
                self.take_out(transfer)
                transfer.subcarriers = vec[i64](allotment.subcarriers)
                self._occupy(transfer)
                self.sending.append(transfer)
            self.band.send(transfer, allotment.power_w, "grant")

    def outlook(
        self, device: Node, station: Node, power_w: float, subcarriers: i64
    ) -> tuple[float, float]:
        rate_bps = self._mean_rate_bps(device, station, power_w, subcarriers)
        if not self.waiting.size and self._fits(device, subcarriers):
            return 0.0, rate_bps
        return self._wait_s(device), rate_bps

    def prospect(self, device: Node, station: Node, power_w: float, asked: i64) -> Prospect:
        return Prospect(self.sinr(device, station, power_w, asked), float(asked))

    def foreseen_losses(
        self,
        stage: StageState,
        station: Node,
        power_w: float,
        asked: i64,
        loss: Loss,
        chance: float,
    ) -> list[float]:
        if not self.band.link_model.has_errors():
            return []
        prospect = self.prospect(stage.device(), station, power_w, asked)
        return foreseen_losses(self.band, stage, station, prospect, loss, chance)

    def _wait_s(self, device: Node) -> float:
        busy_s, transfer = self.waiting_s, self.sending.first
        while transfer is not None:
            part = transfer.carried()
            # A device's uploads are in its own backlog.
            if part.rate and (transfer.device() is not device or self.band.is_downlink):
                pace_bps = part.rate
                if pace_bps != STALLED_BPS:  # or it steps aside
                    left_s = transfer.resource.remaining(part) / pace_bps
                    busy_s += float(len(transfer.subcarriers)) * left_s
            transfer = cast("TransferState | None", transfer.after)
        return busy_s / self.capacity / float(self.most_users)

    def divide(self, stages: list[StageState]) -> None:
        used = 0.0
        for stage in stages:
            used += self.taken_by(stage)
            if used > self.capacity:
                stage.speed = stage.power = 0.0

    def disturb(self, by_station: dict[Node, list[StageState]]) -> None:
        on_band: dict[Node, list[StageState]] = {}
        for node, stages in by_station.items():
            medium = self.band.medium_at(node)
            if isinstance(medium, Ofdma) and medium.band is self.band:
                on_band[node] = stages
        if self.band.interference.exists() and len(on_band) > 1:
            slow_down(self.band, on_band)

    def taken_by(self, stage: StageState) -> float:
        return float(stage.width)

    def interference(self, listener: Node) -> float:
        if not self.band.interference.exists():
            return 0.0
        if self.band.pick is not None:
            return self.band.usual_interference(self, listener, self.users, self._has_free(1))
        free = self._free_from(self.lowest_free)
        subcarrier = free if float(free) < self.capacity else i64(0)
        return self.band.interference.level(self, listener, subcarrier, self.band.on_air)

    def rate_spread(
        self, device: Node, station: Node, power_w: float, subcarriers: i64
    ) -> tuple[float, float]:
        return self.band.rate_spread(
            device, station, self.sinr(device, station, power_w, subcarriers), subcarriers
        )

    def sinr(self, device: Node, station: Node, power_w: float, subcarriers: i64) -> float:
        """Return what a new transfer can expect on each subcarrier, at the mean gain."""
        snr = self.band.snr(device, station, power_w, subcarriers)
        return snr / self.noise(device, station)

    def noise(self, device: Node, station: Node) -> float:
        """Return a new transfer's noise and interference, as a multiple of the thermal noise."""
        return 1.0 + self.interference(self.band.listener(device, station))

    def _is_heard(self, transfer: TransferState) -> bool:
        if not self.band.limits_reach:
            return True
        width = self._needs(transfer)
        return self.band.reaches(transfer, transfer.power_on_w(width), width)

    def _needs(self, transfer: TransferState) -> i64:
        """Return the fewest subcarriers with which a transfer starts."""
        return transfer.asked_subcarriers

    def _change(self, transfer: TransferState) -> None:
        """A sender asks for another power or width."""
        if len(transfer.subcarriers) == transfer.asked_subcarriers:
            self.band.send(transfer, transfer.asked_w, "power")
        else:
            self.take_out(transfer)
            self._queue_first(transfer)

    def _start_first(self, line: LinkedSet[TransferState], displaces: bool) -> bool:
        """Start the first of a line if it fits, or if it `displaces` senders without a rate."""
        first = line.first
        # One that is gone is about to leave, and the line moves on then.
        if first is None or first.carried().gone:
            return False
        fits = self._fits(first.device(), first.asked_subcarriers)
        if not (fits or (displaces and self.may_be_stalled and self._make_room(first))):
            return False
        self.take_out(first)
        self._start(first)
        return True

    def _make_room(self, transfer: TransferState) -> bool:
        """Set senders without a rate aside until a transfer fits, and say whether it does."""
        for sender in reversed(self.sending.members()):
            if sender.place >= 0 and sender.noted_bps == 0.0 and not _is_ending(sender):
                self.take_out(sender)
                is_promising = self.band.is_promising(sender, self._needs(sender))
                self._set_aside(sender, self.resting if is_promising else self.unpromising)
                if self._fits(transfer.device(), transfer.asked_subcarriers):
                    return True
        self.may_be_stalled = False
        return False

    def _set_aside(self, transfer: TransferState, aside: LinkedSet[TransferState]) -> None:
        transfer.aside = aside
        aside.append(transfer)
        transfer.pace(0.0, "no signal")
        if aside is not self.unheard:
            self._await_change()

    def _await_change(self) -> None:
        review, block_end_ns = self.change_review, self.band.block_end_ns()
        if block_end_ns < self.clock.end_ns:
            review.set(min(review.due_ns, block_end_ns))
        if self.most_users > 1 or self.band.interference.exists():
            self.band.ring_after_change(review)

    def _has_free(self, subcarriers: i64) -> bool:
        return self.used + float(subcarriers) <= self.capacity

    def _fits(self, device: Node, subcarriers: i64) -> bool:
        return self._has_free(subcarriers)

    def _usual_rate_bps(self, transfer: TransferState, width: i64) -> float:
        device, station = transfer.device(), transfer.peer()
        return self._mean_rate_bps(device, station, transfer.power_on_w(width), width) or 1.0

    def _mean_rate_bps(
        self, device: Node, station: Node, power_w: float, subcarriers: i64
    ) -> float:
        sinr = self.sinr(device, station, power_w, subcarriers)
        antennas = antennas_of(device, station)
        # What a device remembers holds for the uplink's band and one antenna.
        if self.band.is_downlink or not station.is_wired or antennas > 1:
            return self.band.mean_rate_bps(sinr, antennas) * float(subcarriers)
        uplink = device.transmitter
        if sinr != uplink.known_sinr:  # an agent asks about the same upload for each of its targets
            uplink.known_sinr, uplink.known_rate_bps = sinr, self.band.mean_rate_bps(sinr, 1)
        return uplink.known_rate_bps * float(subcarriers)

    def _queue(self, transfer: TransferState) -> None:
        self.hold(transfer, "subcarriers")
        width = self._needs(transfer)
        transfer.busy_s = (
            float(width) * transfer.carried().left / self._usual_rate_bps(transfer, width)
        )
        self.waiting_s += transfer.busy_s

    def _queue_first(self, transfer: TransferState) -> None:
        """Queue one that came before all that wait."""
        self._queue(transfer)
        self.waiting.remove(transfer)
        self.waiting.prepend(transfer)

    def _free_from(self, subcarrier: i64) -> i64:
        users = self.users
        while subcarrier < len(users) and users[subcarrier]:
            subcarrier += 1
        return subcarrier

    def _start(self, transfer: TransferState) -> None:
        self._choose(transfer, transfer.asked_subcarriers)
        self._occupy(transfer)
        self.sending.append(transfer)
        self.band.send(transfer, transfer.asked_w, "")

    def _choose(self, transfer: TransferState, width: i64) -> None:
        if len(transfer.subcarriers) != width:
            transfer.subcarriers = vec[i64]([0] * width)
        if self.band.pick is not None:
            self.band.pick.fill(transfer, self.users, i64(self.capacity - self.used))
            return
        for index in range(width):
            transfer.subcarriers[index] = free = self._free_from(self.lowest_free)
            self.lowest_free = free + 1

    def _occupy(self, transfer: TransferState) -> None:
        taken: i64 = 0
        for subcarrier in transfer.subcarriers:
            while len(self.users) <= subcarrier:
                self.users = append(self.users, 0)
            taken += i64(self.users[subcarrier] == 0)
            self.users[subcarrier] += 1
        self.use(self.used + float(taken))

    def _vacate(self, transfer: TransferState) -> None:
        """Take a transfer off the air, if it is on it, and free its subcarriers."""
        if transfer.place < 0:
            return
        self.band.silence(transfer)
        freed: i64 = 0
        for subcarrier in transfer.subcarriers:
            self.users[subcarrier] -= 1
            freed += i64(self.users[subcarrier] == 0)
        self.lowest_free = min(self.lowest_free, transfer.subcarriers[0])
        self.use(self.used - float(freed))


def _is_ending(transfer: TransferState) -> bool:
    """Say whether all of a transfer's bits are out, or it is about to leave."""
    part = transfer.carried()
    return part.gone or transfer.is_drained or part.left == 0.0
