"""The even scheduler: a station divides its subcarriers anew whenever a transfer starts or ends."""

from typing import cast, final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.stage import StageState
from edgelark.simcore.kernel.radio.band import Band
from edgelark.simcore.kernel.radio.medium import Scheduler, TransferState
from edgelark.simcore.kernel.radio.noma import Noma
from edgelark.simcore.kernel.radio.prospect import Prospect
from edgelark.simcore.kernel.radio.widths import Demand, demand_on, share_out


@final
class Even(Noma):
    """What a transfer asks for is the most that it gets. With one user, access is orthogonal.

    A transfer starts once the fewest subcarriers of all senders leave room for its own fewest.
    """

    def __init__(self, band: Band, scheduler: Scheduler, most_users: i64) -> None:
        super().__init__(band, scheduler, most_users)
        self.places: i64 = i64(band.subcarriers) * most_users
        self.promised: i64 = 0  # the sum of the senders' fewest
        self.is_stale = False  # the senders, or what they can use, have changed
        self.divided_ns: i64 = -1
        self.follows_interference = band.link_model.has_floor() and band.interference.exists()

    def admit(self, transfer: TransferState) -> None:
        super().admit(transfer)
        self._divide_anew()

    def take_out(self, transfer: TransferState) -> None:
        if transfer.aside is None and not transfer.waits:
            self.promised -= transfer.sender.fewest
            self.is_stale = True
        super().take_out(transfer)

    def refill(self) -> None:
        super().refill()
        self._divide_anew()

    def note_stall(self) -> None:
        super().note_stall()
        # Fewer subcarriers may outdo new interference. Once an instant, or cells could take turns.
        if self.follows_interference and self.divided_ns != self.clock.now_ns:
            self.is_stale = True
            self.stall_review.set(self.clock.now_ns)

    def recall(self) -> None:
        self.is_stale = self.is_stale or self.follows_interference
        super().recall()

    def reconsider(self) -> None:
        self.is_stale = self.is_stale or self.band.link_model.has_floor()
        super().reconsider()

    def width_for(self, device: Node, station: Node, power_w: float, asked: i64) -> i64:
        return self._foreseen(device, station, power_w, asked)[-1].width

    def outlook(
        self, device: Node, station: Node, power_w: float, subcarriers: i64
    ) -> tuple[float, float]:
        demands = self._foreseen(device, station, power_w, subcarriers)
        is_next = not self.waiting.size and self._fits(device, subcarriers)
        return 0.0 if is_next else self._wait_s(device), self._rate_bps(demands[-1], demands)

    def prospect(self, device: Node, station: Node, power_w: float, asked: i64) -> Prospect:
        demands = self._foreseen(device, station, power_w, asked)
        return Prospect(self._sinr(demands[-1], demands), float(demands[-1].width))

    def divide(self, stages: list[StageState]) -> None:
        device, station = stages[0].device(), cast(Node, stages[0].peer)
        others, own = self._others(device, station), list[Demand]()
        for stage in stages:
            if (len(own) + 1) * self._fewest(device) > self.places:
                stage.speed = stage.power = 0.0
            else:
                own.append(self._demand_of(stage, station))
        together = others + own
        self._share_out(together)
        rates_bps = [self._rate_bps(each, together) for each in own]
        for index in range(len(own)):
            alone = [*self._others(device, station), self._demand_of(stages[index], station)]
            self._share_out(alone)
            alone_bps = self._rate_bps(alone[-1], alone)
            if alone_bps > 0.0 and rates_bps[index] > 0.0:
                stages[index].speed = rates_bps[index] / alone_bps

    def taken_by(self, stage: StageState) -> float:
        station = cast(Node, stage.peer)
        return float(self.width_for(stage.device(), station, stage.power_w, stage.width))

    def interference(self, listener: Node) -> float:
        return self.band.usual_interference(self, listener, self.users, False)

    def _fewest(self, device: Node) -> i64:
        return i64(1) if self.band.is_downlink else device.transmitter.hardware.fewest

    def _needs(self, transfer: TransferState) -> i64:
        return transfer.sender.fewest

    def _fits(self, device: Node, subcarriers: i64) -> bool:
        return self.promised + self._fewest(device) <= self.places

    def _start(self, transfer: TransferState) -> None:
        self.promised += self._needs(transfer)
        self.sending.append(transfer)
        self.is_stale = True

    def _change(self, transfer: TransferState) -> None:
        self.is_stale = True

    def _divide_anew(self) -> None:
        if not self.is_stale:
            return
        senders = self.sending.members()
        for transfer in senders:
            if transfer.carried().gone:
                return  # it is about to leave, and the band is divided then
        self.is_stale, self.divided_ns = False, self.clock.now_ns
        if senders:
            demands = self._demands(senders, senders[0].peer())
            self._share_out(demands)
            self._hand_out(senders, demands)
            has_spare = self.follows_interference and self.used < self.capacity
            if has_spare and max(self._noises(senders, senders[0].peer())) > 1.0:
                self.band.ring_after_change(self.change_review)  # they may then use more

    def _hand_out(self, senders: list[TransferState], demands: list[Demand]) -> None:
        """Those whose width changes give their subcarriers back, and then all take theirs."""
        reasons: list[str] = []
        for index, transfer in enumerate(senders):
            reasons.append("shared" if transfer.place >= 0 else "")
            # Under NOMA all do, so that none shares a subcarrier while another is free.
            if self.most_users > 1 or len(transfer.subcarriers) != demands[index].width:
                self._vacate(transfer)
        for index, transfer in enumerate(senders):
            width = demands[index].width
            power_w = transfer.power_on_w(width)
            if transfer.place < 0:
                self._choose(transfer, width)
                self._occupy(transfer)
                self.band.send(transfer, power_w, reasons[index])
            elif power_w != transfer.power_w:
                self.band.send(transfer, power_w, "power")

    def _share_out(self, demands: list[Demand]) -> None:
        if self.most_users > 1:  # a device's transfers share no subcarrier with each other
            counts: dict[Node, int] = {}
            for demand in demands:
                counts[demand.device] = counts.get(demand.device, 0) + 1
            for demand in demands:
                each = i64(self.capacity) // i64(counts[demand.device])
                demand.most = max(min(demand.most, each), demand.fewest)
        share_out(self.band, demands, self.places)

    def _demands(self, transfers: list[TransferState], station: Node) -> list[Demand]:
        # Without a floor more subcarriers always help, so interference changes no width.
        noises = self._noises(transfers, station) if self.band.link_model.has_floor() else None
        demands: list[Demand] = []
        for index, each in enumerate(transfers):
            noise = 1.0 if noises is None else noises[index]
            demands.append(
                demand_on(
                    self.band, each.device(), station, each.asked_w, each.asked_subcarriers, noise
                )
            )
        return demands

    def _noises(self, transfers: list[TransferState], station: Node) -> list[float]:
        if self.band.is_downlink:
            return [self.noise(each.device(), station) for each in transfers]
        return [1.0 + self.interference(station)] * len(transfers)

    def _demand_of(self, stage: StageState, station: Node) -> Demand:
        noise = self.noise(stage.device(), station)
        return demand_on(self.band, stage.device(), station, stage.power_w, stage.width, noise)

    def _others(self, device: Node, station: Node) -> list[Demand]:
        """Return the demands of the transfers that a device's next one would send beside."""
        senders = self.sending.members()
        # An upload without a free link takes the place of one of the device's own.
        if not (self.band.is_downlink or device.transmitter.has_room()):
            for index, transfer in enumerate(senders):
                if transfer.resource is device.transmitter:
                    del senders[index]
                    break
        return self._demands(senders, station) if senders else []

    def _foreseen(self, device: Node, station: Node, power_w: float, asked: i64) -> list[Demand]:
        """Divide the band as if a transfer joined now. Its demand comes last."""
        demands = self._others(device, station)
        noise = self.noise(device, station)
        demands.append(demand_on(self.band, device, station, power_w, asked, noise))
        self._share_out(demands)
        return demands

    def _rate_bps(self, own: Demand, demands: list[Demand]) -> float:
        return float(own.width) * self.band.mean_rate_bps(self._sinr(own, demands), own.antennas)

    def _sinr(self, own: Demand, demands: list[Demand]) -> float:
        """Under NOMA, the signals that are not cancelled overlap it by their share of the band."""
        sinr, total, staying = own.sinr(own.width), 0.0, 0.0
        if self.most_users > 1:
            for other in demands:
                total += float(other.width)
                if other is not own and (not self.cancels or other.is_weaker_than(own)):
                    staying += other.sinr(other.width) * float(other.width)
            if staying > 0.0 and total > self.capacity:
                sharers = min(total, float(self.places)) / self.capacity - 1.0
                sinr /= 1.0 + sharers * staying / (total - float(own.width))
        return sinr
