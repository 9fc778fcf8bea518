"""Non-orthogonal access: several transfers on one subcarrier."""

import math

from librt.vecs import vec
from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.radio.band import Band
from edgelark.simcore.kernel.radio.channel import antennas_of
from edgelark.simcore.kernel.radio.medium import Scheduler, TransferState
from edgelark.simcore.kernel.radio.ofdma import Ofdma
from edgelark.simcore.kernel.radio.prospect import Prospect
from edgelark.simcore.randomness import uniform


class Noma(Ofdma):
    """Uplink power-domain NOMA, first come, first served.

    A transfer takes free subcarriers first, and then the lowest of those with the fewest users, but
    none that its own device has. `cancellation.py` decodes them, so that under Shannon's law one
    subcarrier carries B log₂(1 + Σ SNR) in all. Pairing by gain and power control are an agent's.
    """

    def __init__(self, band: Band, scheduler: Scheduler, most_users: i64) -> None:
        super().__init__(band, scheduler)
        self.most_users = most_users
        self.cancels = band.cancellation is None or band.cancellation.cancels

    def _fits(self, device: Node, subcarriers: i64) -> bool:
        return self._has_free(subcarriers) or len(self._choice(device, subcarriers)) == subcarriers

    def _choose(self, transfer: TransferState, width: i64) -> None:
        if self._has_free(width):
            super()._choose(transfer, width)
            return
        pick = self.band.pick
        first = i64(0) if pick is None else i64(uniform(pick.key(transfer), 0) * self.capacity)
        chosen = self._choice(transfer.device(), width, first)
        if len(chosen) < width:  # an even division may leave room only beside the device's own
            chosen = self._choice(None, width, first)
        transfer.subcarriers = vec[i64](chosen)

    def prospect(self, device: Node, station: Node, power_w: float, asked: i64) -> Prospect:
        sinrs = self._shared_sinrs(device, station, power_w, asked)
        if not sinrs:
            return super().prospect(device, station, power_w, asked)
        nats = sum([math.log1p(sinr) for sinr in sinrs])
        return Prospect(math.expm1(nats / float(asked)), float(asked))

    def _mean_rate_bps(
        self, device: Node, station: Node, power_w: float, subcarriers: i64
    ) -> float:
        sinrs = self._shared_sinrs(device, station, power_w, subcarriers)
        if not sinrs:
            return super()._mean_rate_bps(device, station, power_w, subcarriers)
        antennas, total_bps = antennas_of(device, station), 0.0
        for sinr in sinrs:
            total_bps += self.band.mean_rate_bps(sinr, antennas)
        return total_bps

    def _shared_sinrs(
        self, device: Node, station: Node, power_w: float, subcarriers: i64
    ) -> list[float]:
        """Return a new transfer's SINR on each subcarrier, if it would have known sharers."""
        chosen = [] if self._has_free(subcarriers) else self._choice(device, subcarriers)
        if len(chosen) < subcarriers:
            return []
        snr = self.band.snr(device, station, power_w, subcarriers)
        noises = dict.fromkeys(chosen, self.noise(device, station))
        combined = snr * float(antennas_of(device, station))
        for other in self.sending.members():
            is_weaker = other.snr * float(antennas_of(other.device(), station)) < combined
            if is_weaker or not self.cancels:
                for subcarrier in other.granted():
                    if subcarrier in noises:
                        noises[subcarrier] += other.snr
        return [snr / noise for noise in noises.values()]

    def _choice(self, device: Node | None, subcarriers: i64, first: i64 = 0) -> list[int]:
        """Return up to so many that a device could join, in rising order. Look from `first` on."""
        own, users, chosen = set[int](), self.users, list[int]()
        for other in self.sending.members():
            if other.device() is device:
                own.update(other.granted())
        for level in range(min(self.most_users, self.sending.size + 1)):
            for step in range(i64(self.capacity)):
                subcarrier = (first + step) % i64(self.capacity)
                count = users[subcarrier] if subcarrier < len(users) else i64(0)
                if count == level and subcarrier not in own:
                    chosen.append(subcarrier)
                    if len(chosen) == subcarriers:
                        return sorted(chosen)
        return sorted(chosen)
