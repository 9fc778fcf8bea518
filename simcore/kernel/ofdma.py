"""OFDMA: a station's pool of subcarriers, and the rate that a transfer gets on its own."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from math import log2
from typing import TYPE_CHECKING

from mypy_extensions import mypyc_attr

from edgelark.simcore.kernel.blocks import Listener
from edgelark.simcore.kernel.clock import Clock
from edgelark.simcore.kernel.fading import FadingField
from edgelark.simcore.kernel.media import Medium
from edgelark.simcore.kernel.work import Work

if TYPE_CHECKING:
    from edgelark.simcore.kernel.nodes import Device, Station
    from edgelark.simcore.kernel.uplink import Uplink


@dataclass(frozen=True, slots=True)
class Band:
    subcarriers: float
    bandwidth_hz: float
    noise_w: float
    fading: FadingField | None


def shannon_rate_bps(bandwidth_hz: float, snr: float, gains: Sequence[float]) -> float:
    """Return Σₖ B log₂(1 + SNR hₖ) over subcarriers with power gains hₖ (Shannon, 1948).

    `snr` is linear, and for one subcarrier at gain 1. Coding overhead is ignored.
    """
    bits_per_hz = 0.0
    for gain in gains:
        bits_per_hz += log2(1.0 + snr * gain)
    return bandwidth_hz * bits_per_hz


@mypyc_attr(allow_interpreted_subclasses=True)
class Ofdma(Medium):
    """Strictly first come, first served: a transfer takes the lowest free subcarriers."""

    divided = True

    def __init__(self, clock: Clock, station: Station, band: Band) -> None:
        super().__init__(clock, station, 0.0)
        self.band = band
        self.capacity = band.subcarriers
        self.sending: dict[Work, Uplink] = {}
        self.waiting: OrderedDict[Work, float] = OrderedDict()  # with its subcarrier-seconds
        self.waiting_s = 0.0
        self.returned: list[int] = []  # the free subcarriers below `unused`, in order
        self.unused = 0
        self.listener: Listener = self  # who hears that a fading block begins

    def join(self, uplink: Uplink, work: Work) -> None:
        self.members[work] = uplink
        if not self.waiting and self.used + work.asked_subcarriers <= self.capacity:
            self._admit(uplink, work)
        else:
            self._hold(uplink, work)

    def leave(self, work: Work) -> None:
        del self.members[work]
        self._free(work)
        if self.waiting:
            self._admit_waiting()

    def update(self, work: Work) -> None:
        uplink = self.members[work]
        if work in self.waiting:
            self._admit_waiting()
        elif len(work.channels) == work.asked_subcarriers:
            self.send(uplink, work, work.asked_w, "power")
        else:
            self._free(work)
            self._hold(uplink, work)
            self.waiting.move_to_end(work, last=False)  # it came before all that wait
            self._admit_waiting()

    def send(self, uplink: Uplink, work: Work, power_w: float, why: str) -> None:
        """Give a transfer the rate of its power and subcarriers, in the present fading block."""
        band, device, channels = self.band, work.job.device, work.channels
        work.snr = snr = device.gain(self.station) * power_w / (len(channels) * band.noise_w)
        if (fading := band.fading) is None:
            rate_bps = band.bandwidth_hz * len(channels) * log2(1.0 + snr)
        else:
            work.sent_ns = self.clock.now_ns
            rate_bps = shannon_rate_bps(band.bandwidth_hz, snr, self._draw(work, fading))
            uplink.horizon_ns = fading.blocks.watch(self)
        uplink.pace(work, rate_bps, power_w, why)

    def _draw(self, work: Work, fading: FadingField) -> Sequence[float]:
        """Return a transfer's gains in the present block, and keep those of the next few."""
        link, block = work.job.device.key ^ self.station.key, self.clock.now_ns // fading.block_ns
        work.fades = fading.window(link, block, work.channels)
        return next(work.fades)

    def mean_rate_bps(self, device: Device, power_w: float, subcarriers: int) -> float:
        """Return the rate averaged over fading, remembering the last answer for each device."""
        band = self.band
        snr = device.gain(self.station) * power_w / (subcarriers * band.noise_w)
        if snr != device.known_snr:
            gains = band.fading.typical_gains() if band.fading else (1.0,)
            device.known_snr = snr
            device.known_rate_bps = shannon_rate_bps(band.bandwidth_hz, snr, gains) / len(gains)
        return device.known_rate_bps * subcarriers

    def outlook(self, device: Device, power_w: float, subcarriers: int) -> tuple[float, float]:
        rate_bps = self.mean_rate_bps(device, power_w, subcarriers)
        if not self.waiting and self.used + subcarriers <= self.capacity:
            return 0.0, rate_bps
        busy_s = self.waiting_s
        for work, uplink in self.sending.items():
            if work.rate and work.job.device is not device:  # its own are in its own backlog
                busy_s += len(work.channels) * uplink.remaining(work) / work.rate
        return busy_s / self.capacity, rate_bps

    def follow(self, group: str) -> None:
        for work, uplink in self.sending.items():
            if work.job.device.group == group:
                self.send(uplink, work, work.asked_w, "movement")

    def _hold(self, uplink: Uplink, work: Work) -> None:
        uplink.pace(work, 0.0, 0.0, "subcarriers")
        rate_bps = self.mean_rate_bps(work.job.device, work.asked_w, work.asked_subcarriers)
        self.waiting[work] = busy_s = work.asked_subcarriers * work.left / (rate_bps or 1.0)
        self.waiting_s += busy_s

    def _admit_waiting(self) -> None:
        while self.waiting:
            work = next(iter(self.waiting))
            # One that is gone is about to leave, and the line moves on then.
            if work.gone or self.used + work.asked_subcarriers > self.capacity:
                break
            self._free(work)
            self._admit(self.members[work], work)

    def _admit(self, uplink: Uplink, work: Work) -> None:
        returned = self.returned
        width = work.asked_subcarriers
        if (missing := width - len(returned)) > 0:
            returned += range(self.unused, self.unused + missing)
            self.unused += missing
        work.channels = tuple(returned[:width])
        del returned[:width]
        self.use(self.used + width)
        self.sending[work] = uplink
        self.send(uplink, work, work.asked_w, "")

    def _free(self, work: Work) -> None:
        if self.sending.pop(work, None):
            self.returned += work.channels
            self.returned.sort()
            self.use(self.used - len(work.channels))
            work.channels = ()
        else:
            busy_s = self.waiting.pop(work)
            self.waiting_s = self.waiting_s - busy_s if self.waiting else 0.0

    def fade(self, end_ns: int) -> bool:
        clock, band = self.clock, self.band
        if not self.sending or band.fading is None:
            return False
        if clock.trace is not None:
            clock.trace.faded(self.station.name, next(iter(self.sending)))
        for work, uplink in self.sending.items():
            if work.sent_ns != clock.now_ns:  # else it has this block's gains already
                uplink.horizon_ns = end_ns
                gains = next(work.fades, None) or self._draw(work, band.fading)
                rate_bps = shannon_rate_bps(band.bandwidth_hz, work.snr, gains)
                uplink.pace(work, rate_bps, work.asked_w, "fading")
        return True
