"""The OFDMA band: it joins a channel, a link model and interference into each transfer's rate."""

import math
from typing import cast, final

from librt.vecs import vec
from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.resource import Context
from edgelark.simcore.kernel.events.clock import WORLD
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.kernel.events.timer import Timer
from edgelark.simcore.kernel.radio.air_time import AirTime
from edgelark.simcore.kernel.radio.cancellation import Cancellation
from edgelark.simcore.kernel.radio.channel import Channel, antennas_of
from edgelark.simcore.kernel.radio.interference import Interference, downlink_gain
from edgelark.simcore.kernel.radio.link_model import LARGEST_PRODUCT, LinkModel
from edgelark.simcore.kernel.radio.medium import STALLED_BPS, Medium, Scheduler, TransferState
from edgelark.simcore.kernel.radio.picking import RandomPick
from edgelark.simcore.kernel.radio.reception import Reception


@final
class Band(Timer):
    """rate = Σₖ B · efficiency(g hₖ (p / w) / (N + Iₖ)) over a transfer's w subcarriers.

    As a timer, it is the start of the next fading block, while anything is on the air.
    """

    def __init__(
        self,
        context: Context,
        channel: Channel,
        link_model: LinkModel,
        interference: Interference,
        subcarriers: float,
        bandwidth_hz: float,
        noise_w: float,
        warmup_ns: i64 = 0,
        cancels: bool = False,
        pick: RandomPick | None = None,
    ) -> None:
        super().__init__(context.clock, WORLD)
        self.trace = context.trace
        self.channel = channel
        self.link_model = link_model
        self.interference = interference
        self.subcarriers = subcarriers
        self.bandwidth_hz = bandwidth_hz  # of one
        self.noise_w = noise_w  # on one
        self.on_air: list[TransferState] = []
        self.cancellation = Cancellation(channel, link_model) if cancels else None
        self.is_even = False  # what a transfer asks for is only the most that it gets
        self.is_downlink = False  # stations send, and devices listen
        self.slot_s = math.inf  # between two slots, where a medium schedules each
        self.pick = pick  # None takes the lowest free subcarriers
        self.after_change: list[Timer] = []  # to ring once a transfer has left, or nodes have moved
        self.is_changing = False  # between `begin_changes` and `end_changes`
        self.has_errors = link_model.has_errors()
        self.air_time = AirTime(warmup_ns)
        self.turns: i64 = 0
        self.least_bps = STALLED_BPS if link_model.has_floor() else 0.0
        self.limits_reach = link_model.has_floor() and channel.fading is None
        self.typical = _typical(channel, 1)  # the equally likely fades of one antenna
        self.combined = {1: self.typical}  # and their sums, by the number of antennas
        self.sinrs = vec[float]([0.0] * len(self.typical))

    def block_end_ns(self) -> i64:
        """Return when the fading next changes."""
        fading = self.channel.fading
        return NEVER if fading is None else (fading.block() + 1) * fading.block_ns

    def send(self, transfer: TransferState, power_w: float, why: str) -> None:
        """Put a transfer on the air on its subcarriers, or change its power."""
        if transfer.place >= 0:
            self._take_off(transfer)
        width = len(transfer.subcarriers)
        transfer.clear_noises()
        transfer.fades_block = -1
        if len(self.sinrs) < width:
            self.sinrs = vec[float]([0.0] * width)
        transfer.power_w = power_w
        self._find_snr(transfer)
        self.interference.add(transfer, self.on_air)
        if self.cancellation is not None:
            self.cancellation.add(transfer)
        transfer.noted_ns = self.clock.now_ns
        transfer.place = len(self.on_air)
        self.on_air.append(transfer)
        transfer.horizon_ns = self.block_end_ns()
        if self.due_ns == NEVER:
            self.set(transfer.horizon_ns)
        sharers = transfer.sharers
        transfer.pace(self._rate_bps(transfer), why if sharers is None else "noma")
        if sharers is not None:
            self._pace_anew(sharers, "noma")
        self._pace_disturbed()

    def silence(self, transfer: TransferState) -> None:
        sharers = transfer.sharers
        self._take_off(transfer)
        transfer.horizon_ns = NEVER
        if sharers is not None:
            self._pace_anew(sharers, "noma")
        self._pace_disturbed()

    def begin_changes(self) -> None:
        """Leave the transfers of other cells at their rates while several grants change."""
        self.is_changing = True

    def end_changes(self) -> None:
        self.is_changing = False
        disturbed = dict.fromkeys(self.interference.disturbed)
        self.interference.disturbed = [each for each in disturbed if each.place >= 0]
        self._pace_disturbed()

    def follow(self) -> None:
        """Nodes have moved."""
        self.changed()
        self.interference.renew(self.on_air, True)
        for transfer in self.on_air:
            self._find_snr(transfer)
            if self.channel.fades_by_sight:
                transfer.fades_block = -1
        for transfer in self.on_air:
            rate_bps = self._rate_bps(transfer)
            if rate_bps != transfer.carried().rate:
                transfer.pace(rate_bps, "movement")

    def ring_after_change(self, timer: Timer) -> None:
        if timer not in self.after_change:
            self.after_change.append(timer)

    def changed(self) -> None:
        if self.after_change:
            for timer in self.after_change:
                timer.set(self.clock.now_ns)
            self.after_change = []

    def ring(self) -> None:
        if not self.on_air or self.clock.now_ns == self.clock.end_ns:
            return
        self.trace.note("fade", self.on_air[0].carried().event)
        self.set(self.block_end_ns())
        self.interference.renew(self.on_air, False)
        for transfer in self.on_air:
            transfer.horizon_ns = self.due_ns
            transfer.pace(self._rate_bps(transfer), "fading")

    def snr(self, device: Node, station: Node, power_w: float, subcarriers: i64) -> float:
        """Return the SNR on each subcarrier at the mean gain, before antennas are combined."""
        if self.is_downlink:
            gain = downlink_gain(self.channel, device, station)
        else:
            gain = self.channel.mean_gain(device, station)
        return gain * power_w / (float(subcarriers) * self.noise_w)

    def typical_for(self, device: Node, station: Node) -> vec[float]:
        """Return the equally likely fades of a link's wanted signal, from low to high."""
        return self._typical_of(antennas_of(device, station))

    def _typical_of(self, antennas: i64) -> vec[float]:
        if antennas == 1:
            return self.typical
        if antennas not in self.combined:
            self.combined[antennas] = _typical(self.channel, antennas)
        return self.combined[antennas]

    def listener(self, device: Node, station: Node) -> Node:
        """Return the end of a link that receives."""
        return device if self.is_downlink else station

    def medium_at(self, station: Node) -> Medium:
        return station.downlink if self.is_downlink else station.uplink

    def reaches(self, transfer: TransferState, power_w: float, subcarriers: i64) -> bool:
        """Say whether a transfer could have a rate, alone on the air or in a later block."""
        if not self.limits_reach:
            return True
        return self._has_best_rate(transfer, power_w, subcarriers)

    def is_promising(self, transfer: TransferState, subcarriers: i64) -> bool:
        """Say whether a transfer has a rate in any but the rarest fades, alone on the air."""
        if not self.link_model.has_floor():
            return True
        return self._has_best_rate(transfer, transfer.power_on_w(subcarriers), subcarriers)

    def _has_best_rate(self, transfer: TransferState, power_w: float, subcarriers: i64) -> bool:
        """Say whether a transfer has a rate in the best of its typical fades."""
        device, station = transfer.device(), transfer.peer()
        typical, snr = (
            self.typical_for(device, station),
            self.snr(device, station, power_w, subcarriers),
        )
        return self.link_model.efficiency(snr * typical[len(typical) - 1]) > 0.0

    def usual_interference(self, own: Medium, at: Node, users: vec[i64], only_free: bool) -> float:
        """Return the one level that costs a strong link as much as those of the band do."""
        if not self.interference.exists() or not self.on_air:
            return 0.0
        levels = self.interference.levels(own, at, i64(self.subcarriers), self.on_air)
        nats, product, count = 0.0, 1.0, 0.0
        for subcarrier in range(len(levels)):
            if not (only_free and users[subcarrier]):
                count += 1.0
                product *= 1.0 + levels[subcarrier]
                if product > LARGEST_PRODUCT:  # one logarithm serves for many
                    nats, product = nats + math.log(product), 1.0
        return math.exp((nats + math.log(product)) / count) - 1.0

    def book_air_time(self) -> None:
        for transfer in self.on_air:
            self.air_time.book(transfer, self.clock.now_ns)

    def mean_rate_bps(self, sinr: float, antennas: i64) -> float:
        """Return the rate of one subcarrier, averaged over fading."""
        typical, sinrs = self._typical_of(antennas), self.sinrs
        for index in range(len(typical)):
            sinrs[index] = sinr * typical[index]
        return self.bandwidth_hz * self.link_model.total(sinrs, len(typical)) / float(len(typical))

    def rate_spread(
        self, device: Node, station: Node, sinr: float, subcarriers: i64
    ) -> tuple[float, float]:
        """Return the relative deviation of a transfer's rate, and how long a fade lasts."""
        fading, total, squares = self.channel.fading, 0.0, 0.0
        if fading is None:
            return 0.0, math.inf
        for gain in self.typical_for(device, station):
            efficiency = self.link_model.efficiency(sinr * gain)
            total += efficiency
            squares += efficiency * efficiency
        variance = squares * float(len(self.typical)) / (total * total) - 1.0 if total else 0.0
        span = subcarriers if self.pick is None else i64(self.subcarriers)
        independent = fading.independent_fades(device, station, subcarriers, span)
        return math.sqrt(max(variance, 0.0) / independent), fading.memory_s()

    def _find_snr(self, transfer: TransferState) -> None:
        width = len(transfer.subcarriers)
        transfer.snr = self.snr(transfer.device(), transfer.peer(), transfer.power_w, width)

    def _rate_bps(self, transfer: TransferState) -> float:
        sinrs, noises, snr = self.sinrs, transfer.noises, transfer.snr
        fading, fades, rated_noises = self.channel.fading, transfer.fades, transfer.rated_noises
        block = i64(0) if fading is None else fading.block()
        if block != transfer.fades_block:
            transfer.fades_block = block
            self.channel.fill(fades, transfer.device(), transfer.peer(), transfer.subcarriers)
        for index in range(len(noises)):
            rated_noises[index] = noise = noises[index]
            sinrs[index] = fades[index] * (snr / noise)
        if self.cancellation is not None and transfer.sharers is not None:
            self.cancellation.decode(transfer, sinrs)
        rate_bps = self.bandwidth_hz * self.link_model.total(sinrs, len(noises))
        if self.has_errors and (attempts := transfer.attempts) is not None:
            attempts.reception = attempts.reception or Reception()
            attempts.reception.hear(self.clock.now_ns, self.link_model, sinrs, len(noises))
        # One subcarrier stands for all, in turn: a logarithm of each would cost too much.
        self.turns += 1
        self.air_time.note(transfer, sinrs[self.turns % len(noises)], rate_bps, self.clock.now_ns)
        if rate_bps == 0.0:
            medium = cast(Medium, transfer.medium)
            medium.scheduler.stalled(medium)
        return max(rate_bps, self.least_bps)

    def _take_off(self, transfer: TransferState) -> None:
        last = self.on_air.pop()
        if last is not transfer:
            self.on_air[transfer.place] = last
            last.place = transfer.place
        transfer.place = -1
        self.air_time.book(transfer, self.clock.now_ns)
        if self.cancellation is not None:
            self.cancellation.remove(transfer)
        self.interference.remove(transfer, self.on_air)

    def _pace_disturbed(self) -> None:
        disturbed = self.interference.disturbed
        if disturbed and not self.is_changing:
            self.interference.disturbed = []
            self._pace_anew(disturbed, "interference")

    def _pace_anew(self, transfers: list[TransferState], why: str) -> None:
        for transfer in transfers:
            rate_bps = self._rate_bps(transfer)
            if rate_bps != transfer.carried().rate and not transfer.carried().gone:
                transfer.pace(rate_bps, why)


def _typical(channel: Channel, antennas: i64) -> vec[float]:
    fading = channel.fading
    return vec[float]([float(antennas)] if fading is None else fading.typical_gains(antennas))


class OnBand(Medium):
    """A medium that divides a band's subcarriers. Agents can ask for its gains."""

    def __init__(self, band: Band, scheduler: Scheduler) -> None:
        super().__init__(band.clock, scheduler, 0.0, band.subcarriers)
        self.band = band
        self.most_users: i64 = 1  # of one subcarrier

    def is_divided(self) -> bool:
        return True

    def check_downlink(self, device: Node, station: Node) -> None:
        self.band.channel.check_downlink(device, station)

    def has_band(self) -> bool:
        return True
