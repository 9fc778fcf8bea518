"""The proportional fair scheduler: a station divides its subcarriers anew in each block."""

import math
from typing import Final, cast, final

from librt.vecs import vec
from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.resource import Resource
from edgelark.simcore.kernel.core.stage import StageState
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.kernel.radio.band import Band
from edgelark.simcore.kernel.radio.bids import Bid, award
from edgelark.simcore.kernel.radio.fair_share import Crowd, prospect_of
from edgelark.simcore.kernel.radio.mean_rates import MeanRates
from edgelark.simcore.kernel.radio.medium import Scheduler, TransferState
from edgelark.simcore.kernel.radio.ofdma import Ofdma
from edgelark.simcore.kernel.radio.prospect import Prospect
from edgelark.simcore.kernel.radio.widths import Demand, demand_on, useful_width

STEADY_BLOCK_NS: Final = 1_000_000  # the block of a band that does not fade


@final
class Fair(Ofdma):
    """Each subcarrier goes to the transfer that it helps most, against its device's mean rate.

    The band is divided at the end of an instant: when a block begins, and when a transfer starts,
    ends or changes. What a transfer asks for is the most that it gets.
    """

    def __init__(self, band: Band, scheduler: Scheduler, means: MeanRates) -> None:
        super().__init__(band, scheduler)
        self.is_slotted = True
        self.means = means
        self.bids: dict[TransferState, Bid] = {}  # in order of entry
        self.every = vec[i64]()  # subcarrier; it is filled when it is first needed
        self.owners = vec[i64]()  # of each
        self.cause: i64 = -1  # of the coming division, unless that is a new block

    def admit(self, transfer: TransferState) -> None:
        self.bids[transfer] = Bid(transfer, self.means.of(transfer.device()))
        self.hold(transfer, "subcarriers" if self._is_heard(transfer) else "no signal")
        self.refill()

    def take_out(self, transfer: TransferState) -> None:
        self._count(self.bids.pop(transfer), 0.0)
        super().take_out(transfer)

    def refill(self) -> None:
        if self.bids:
            self.cause = self.band.trace.cause
            self.change_review.set(self.clock.now_ns)

    def readmit(self, transfer: TransferState) -> None:
        self.refill()

    def reconsider(self) -> None:
        if self.change_review.due_ns == NEVER:  # or the next block follows the move
            self.refill()

    def note_stall(self) -> None:
        """It keeps its subcarriers until the next division."""

    def recall(self) -> None:
        cause, self.cause = self.cause, -1
        if not self.bids or self.clock.now_ns == self.clock.end_ns:
            return
        everyone = list(self.bids.values())
        self.band.trace.cause = cause if cause >= 0 else everyone[0].transfer.carried().event
        bids = self._bidders(everyone)
        self._award(bids)
        self._hand_out(everyone, bids, "shared" if cause >= 0 or self._is_steady() else "fading")
        due_ns = self._next_division_ns(everyone, bids)
        if due_ns < self.clock.end_ns:
            self.change_review.set(due_ns)

    def interference(self, listener: Node) -> float:
        return self.band.usual_interference(self, listener, self.users, False)

    # What estimates ask:

    def prospect(self, device: Node, station: Node, power_w: float, asked: i64) -> Prospect:
        own = self._demand(device, station, power_w, asked, True)
        return self._among(self._others(device, station), own, station)

    def outlook(
        self, device: Node, station: Node, power_w: float, subcarriers: i64
    ) -> tuple[float, float]:
        return 0.0, self.prospect(device, station, power_w, subcarriers).rate_bps

    def width_for(self, device: Node, station: Node, power_w: float, asked: i64) -> i64:
        return self.prospect(device, station, power_w, asked).whole_width()

    def left_s(self, transfer: TransferState) -> float:
        station = transfer.peer()
        others = [self._demand_of(each, True) for each in self.bids if each is not transfer]
        rate_bps = self._among(others, self._demand_of(transfer, True), station).rate_bps
        return transfer.resource.remaining(transfer.carried()) / rate_bps if rate_bps else math.inf

    def timing(
        self, link: Resource, station: Node, bits: float, power_w: float, asked: i64, is_next: bool
    ) -> tuple[float, float, float, float]:
        """A device whose mean rate lags behind the others' has the band until it has caught up."""
        device = cast(Node, link.node)
        own = self._demand(device, station, power_w, asked, True)
        others = self._others(device, station)
        shared = self._among(others, own, station)
        alone = self._among([], own, station) if others else shared
        ahead_s = 0.0
        if others and alone.rate_bps > shared.rate_bps:
            least = min([self._recent_share(other) for other in others])
            lag = max(min(least, 1.0) - self._recent_share(own), 0.0)
            ahead_s = min(self.means.window_s * math.log(1.0 + lag), bits / alone.rate_bps)
        rest_s = max(bits - ahead_s * alone.rate_bps, 0.0) / shared.rate_bps
        first_s, then_s = ahead_s * alone.on_air, rest_s * shared.on_air
        mean_w = min(power_w, shared.width * own.max_subcarrier_w)
        if first_s > 0.0:
            alone_w = min(power_w, alone.width * own.max_subcarrier_w)
            mean_w += (alone_w - mean_w) * first_s / (first_s + then_s)
        return 0.0, ahead_s + rest_s, first_s + then_s, mean_w

    def rate_spread(
        self, device: Node, station: Node, power_w: float, subcarriers: i64
    ) -> tuple[float, float]:
        """Missed turns add little to it, since a lower mean rate soon makes up for them."""
        found = self.prospect(device, station, power_w, subcarriers)
        return self.band.rate_spread(device, station, found.sinr, found.whole_width())

    def divide(self, stages: list[StageState]) -> None:
        device, station = stages[0].device(), cast(Node, stages[0].peer)
        others = self._others(device, station)
        own = [self._demand(device, station, each.power_w, each.width, True) for each in stages]
        crowd = Crowd(self.capacity, others + own)
        for index, stage in enumerate(stages):
            alone = self._among(others, own[index], station)
            together = crowd.prospect(self.band, own[index], station)
            if alone.rate_bps > 0.0 and together.rate_bps > 0.0:
                stage.speed = together.rate_bps / alone.rate_bps
                stage.power = together.on_air / alone.on_air

    def taken_by(self, stage: StageState) -> float:
        found = self.prospect(stage.device(), cast(Node, stage.peer), stage.power_w, stage.width)
        return max(found.width * found.on_air, 1.0)

    def gain_among(
        self, devices: float, device: Node, station: Node, power_w: float, asked: i64
    ) -> float:
        own, whole = self._demand(device, station, power_w, asked, True), self.capacity
        most = float(own.most)
        held = min(whole / devices, most)
        alone_bps = prospect_of(self.band, own, station, most, 1.0, most).rate_bps
        among_bps = prospect_of(self.band, own, station, held, 1.0, most * devices).rate_bps
        return max(among_bps / held / (alone_bps / most), 1.0) if alone_bps > 0.0 else 1.0

    def _among(self, others: list[Demand], own: Demand, station: Node) -> Prospect:
        return Crowd(self.capacity, [*others, own]).prospect(self.band, own, station)

    def _recent_share(self, demand: Demand) -> float:
        """Return a device's mean rate, as a share of the rate that it would have alone."""
        mean_bps = self.means.mean_bps(demand.device, self.clock.now_ns)
        alone_bps = float(demand.most) * self.band.mean_rate_bps(
            demand.sinr(demand.most), demand.antennas
        )
        return mean_bps / alone_bps if alone_bps > 0.0 else 1.0

    def _others(self, device: Node, station: Node) -> list[Demand]:
        """Return the demands of the transfers that a device's next one would send beside."""
        # An upload without a free link takes the place of one of the device's own.
        replaces = not (self.band.is_downlink or device.transmitter.has_room())
        found: list[Demand] = []
        for each in self.bids:
            if replaces and each.resource is device.transmitter:
                replaces = False
            elif self.band.is_promising(each, self._needs(each)):
                found.append(self._demand_of(each, True))
        return found

    def _demand_of(self, transfer: TransferState, is_disturbed: bool) -> Demand:
        power_w, asked = transfer.asked_w, transfer.asked_subcarriers
        return self._demand(transfer.device(), transfer.peer(), power_w, asked, is_disturbed)

    def _demand(
        self, device: Node, station: Node, power_w: float, asked: i64, is_disturbed: bool
    ) -> Demand:
        """Its SINR counts the usual interference if it `is_disturbed`. Its width always does."""
        narrows = self.band.link_model.has_floor() and not self.band.is_downlink
        noise = self.noise(device, station) if is_disturbed or narrows else 1.0
        demand = demand_on(self.band, device, station, power_w, asked, noise)
        if narrows:
            demand.most = useful_width(self.band, demand)
        if not is_disturbed:
            demand.sinr_per_w *= noise
        return demand

    # One division:

    def _needs(self, transfer: TransferState) -> i64:
        return transfer.sender.fewest

    def _is_steady(self) -> bool:
        return self.band.channel.fading is None

    def _awaits_slot(self, transfer: TransferState) -> bool:
        """Say whether a transfer has nothing to send before the next slot."""
        part = transfer.carried()
        has_begun = part.rate != 0.0 or part.left < part.total
        return transfer.is_drained or (not has_begun and self.clock.is_mid_slot())

    def _bidders(self, everyone: list[Bid]) -> list[Bid]:
        found: list[Bid] = []
        asked: dict[Node, i64] = {}
        for bid in everyone:
            transfer, bid.demand, bid.width = bid.transfer, None, 0
            device = transfer.device()
            # A device's downloads bid alike, so a later one gets only what the earlier ones leave.
            is_behind = self.band.is_downlink and asked.get(device, 0) >= i64(self.capacity)
            if is_behind or self._awaits_slot(transfer) or not self._is_heard(transfer):
                continue
            bid.enter(self._demand_of(transfer, False), i64(self.capacity))
            bid.mean.change(self.clock.now_ns, 0.0)
            asked[device] = asked.get(device, 0) + transfer.asked_subcarriers
            found.append(bid)
        return found

    def _award(self, bids: list[Bid]) -> None:
        band, count = self.band, i64(self.capacity)
        if len(self.owners) != count:
            self.every, self.owners = vec[i64](list(range(count))), vec[i64]([0] * count)
        takes_all = len(bids) == 1 and self._takes_all(bids[0])
        for subcarrier in range(count):
            self.owners[subcarrier] = 0 if takes_all else -1
        if takes_all:
            bids[0].width = count
            return
        levels = vec[float]()
        for bid in bids:
            device, station, gains = bid.transfer.device(), bid.transfer.peer(), bid.gains
            band.channel.fill(gains, device, station, self.every)
            if band.interference.exists():
                if band.is_downlink or len(levels) == 0:
                    listener = band.listener(device, station)
                    levels = band.interference.levels(self, listener, count, band.on_air)
                for subcarrier in range(count):
                    gains[subcarrier] /= 1.0 + levels[subcarrier]
        award(bids, self.owners, band.link_model)

    def _takes_all(self, bid: Bid) -> bool:
        """Say whether a transfer that is alone gets the whole band, whatever the channel."""
        can_use_all = cast(Demand, bid.demand).most == i64(self.capacity)
        return can_use_all and not self.band.link_model.has_floor()

    def _hand_out(self, everyone: list[Bid], bids: list[Bid], why: str) -> None:
        """Those whose subcarriers change give them back, and then all take theirs."""
        band, owners = self.band, self.owners
        band.begin_changes()
        for bid in everyone:
            transfer = bid.transfer
            if bid.width == 0 and not transfer.waits:
                super().take_out(transfer)
                self.hold(transfer, "subcarriers" if self._could_send(bid) else "no signal")
        for index, bid in enumerate(bids):
            if bid.width and not self._keeps(bid, index):
                self._vacate(bid.transfer)
        for index, bid in enumerate(bids):
            transfer, was_waiting = bid.transfer, bid.transfer.waits
            if bid.width == 0:
                continue
            if was_waiting:
                super().take_out(transfer)
                self.sending.append(transfer)
            power_w = transfer.power_on_w(bid.width)
            if transfer.place < 0:
                if len(transfer.subcarriers) != bid.width:
                    transfer.subcarriers = vec[i64]([0] * bid.width)
                place: i64 = 0
                for subcarrier in range(len(owners)):
                    if owners[subcarrier] == index:
                        transfer.subcarriers[place] = subcarrier
                        place += 1
                self._occupy(transfer)
                band.send(transfer, power_w, "" if was_waiting else why)
            elif power_w != transfer.power_w:
                band.send(transfer, power_w, "power")
        band.end_changes()
        for bid in everyone:
            self._count(bid, bid.transfer.noted_bps if bid.width else 0.0)

    def _could_send(self, bid: Bid) -> bool:
        """Say whether a transfer that has won nothing would have had a rate on some subcarrier."""
        demand = bid.demand
        if demand is None or not self.band.link_model.has_floor():
            return self._is_heard(bid.transfer)
        best = 0.0
        for gain in bid.gains:
            best = max(best, gain)
        return self.band.link_model.efficiency(demand.sinr(demand.fewest) * best) > 0.0

    def _keeps(self, bid: Bid, index: i64) -> bool:
        """Say whether a transfer has won the very subcarriers that it has."""
        if bid.transfer.place < 0:
            return False
        for subcarrier in bid.transfer.subcarriers:
            if self.owners[subcarrier] != index:
                return False
        return len(bid.transfer.subcarriers) == bid.width

    def _count(self, bid: Bid, granted_bps: float) -> None:
        if granted_bps != bid.granted_bps:
            bid.mean.change(self.clock.now_ns, granted_bps - bid.granted_bps)
            bid.granted_bps = granted_bps

    def _next_division_ns(self, everyone: list[Bid], bids: list[Bid]) -> i64:
        """Return NEVER if the same grants would come of it."""
        band, now_ns, due_ns = self.band, self.clock.now_ns, NEVER
        wanted: i64 = 0
        for bid in bids:
            wanted += cast(Demand, bid.demand).most
        is_contended = len(bids) > 1 and wanted > i64(self.capacity)
        is_alone = len(bids) == 1 and self._takes_all(bids[0])
        is_disturbed = band.interference.exists() and not is_alone
        if is_contended or (bids and (is_disturbed or not self._is_steady())):
            due_ns = (now_ns // self.means.block_ns + 1) * self.means.block_ns
        if self.clock.is_mid_slot():
            for bid in everyone:
                if self._awaits_slot(bid.transfer):
                    return min(due_ns, self.clock.boundary_ns(now_ns))
        return due_ns
