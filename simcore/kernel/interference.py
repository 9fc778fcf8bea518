"""The radios of stations that share a `Spectrum`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from edgelark.simcore.hooks import Grant
from edgelark.simcore.kernel.clock import Clock
from edgelark.simcore.kernel.ofdma import Ofdma
from edgelark.simcore.kernel.scheduled import ScheduledOfdma
from edgelark.simcore.kernel.spectrum import Spectrum
from edgelark.simcore.kernel.work import Work

if TYPE_CHECKING:
    from edgelark.simcore.kernel.nodes import Device, Station
    from edgelark.simcore.kernel.uplink import Uplink


class Interfering(Ofdma):
    def __init__(self, clock: Clock, station: Station, spectrum: Spectrum) -> None:
        Ofdma.__init__(self, clock, station, spectrum.band)
        self.spectrum = self.listener = spectrum
        spectrum.media.append(self)

    def send(self, uplink: Uplink, work: Work, power_w: float, why: str) -> None:
        self.spectrum.emit(uplink, work, power_w, why)

    def interference(self) -> float:
        free = self.returned[0] if self.returned else self.unused
        return self.spectrum.interference(self.station.index, free if free < self.capacity else 0)

    def mean_rate_bps(self, device: Device, power_w: float, subcarriers: int) -> float:
        return super().mean_rate_bps(device, power_w / (1 + self.interference()), subcarriers)

    def _free(self, work: Work) -> None:
        self.spectrum.silence(work)
        super()._free(work)


class ScheduledInterfering(Interfering, ScheduledOfdma):
    def leave(self, work: Work) -> None:
        self.spectrum.silence(work)
        super().leave(work)

    def grant(self, grants: Mapping[Work, Grant]) -> None:
        super().grant(grants)
        for work in self.members:
            if work not in self.sending:
                self.spectrum.silence(work)
