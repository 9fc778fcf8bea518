"""What other transfers add to the noise of a transfer's subcarriers.

Powers here are multiples of a subcarrier's thermal noise, so its SINR is S / (1 + I).
"""

from typing import final

from librt.vecs import vec
from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.radio.channel import Channel
from edgelark.simcore.kernel.radio.medium import TransferState
from edgelark.simcore.state import State


class Interference(State):
    """None: each station has a band of its own. `on_air` never has the transfer that is named."""

    def __init__(self) -> None:
        self.disturbed: list[TransferState] = []  # whose noise has changed; the band clears it

    def exists(self) -> bool:
        return False

    def add(self, transfer: TransferState, on_air: list[TransferState]) -> None:
        """A transfer begins, with noises of 1."""

    def remove(self, transfer: TransferState, on_air: list[TransferState]) -> None: ...

    def renew(self, on_air: list[TransferState], moved: bool) -> None:
        """Fading, or with `moved` the mean gains, have changed."""

    def level(self, station: Node, subcarrier: i64, on_air: list[TransferState]) -> float:
        """Return the mean interference on a subcarrier at a station."""
        return 0.0

    def levels(self, station: Node, subcarriers: i64, on_air: list[TransferState]) -> vec[float]:
        """Return it for each subcarrier of the band."""
        return vec[float]([0.0] * subcarriers)


@final
class CoChannel(Interference):
    """All stations share the band. A transfer with power p on w subcarriers adds g h p / w to each
    of them at every other station, with that link's own mean gain g and fading h.
    """

    def __init__(self, channel: Channel, stations: i64, noise_w: float) -> None:
        super().__init__()
        self.channel = channel
        self.stations = stations
        self.noise_w = noise_w
        self.block: i64 = 0  # of the fading in all present noises
        self.fades = vec[float]()

    def exists(self) -> bool:
        return True

    def add(self, transfer: TransferState, on_air: list[TransferState]) -> None:
        if not on_air:
            self._enter_block()
        transfer.leaks = vec[float]([-1.0] * self.stations)
        for other in on_air:
            if self._leak(other, transfer, 1.0) and self._leak(transfer, other, 1.0):
                self.disturbed.append(other)

    def remove(self, transfer: TransferState, on_air: list[TransferState]) -> None:
        for other in on_air:
            before = _highest(other.noises)
            if self._leak(transfer, other, -1.0):
                # Taking a strong interferer away can leave little but rounding.
                if _lowest(other.noises) < max(1e-6 * before, 1.0):
                    self._sum_up(other, on_air)
                self.disturbed.append(other)
        transfer.leaks = vec[float]()

    def renew(self, on_air: list[TransferState], moved: bool) -> None:
        self._enter_block()
        if moved:
            for transfer in on_air:
                transfer.leaks = vec[float]([-1.0] * self.stations)
        for transfer in on_air:
            self._sum_up(transfer, on_air)

    def level(self, station: Node, subcarrier: i64, on_air: list[TransferState]) -> float:
        total = 0.0
        for other in on_air:
            if other.station is not station and subcarrier in other.subcarriers:
                total += self._mean_leak(other, station)
        return total

    def levels(self, station: Node, subcarriers: i64, on_air: list[TransferState]) -> vec[float]:
        levels = vec[float]([0.0] * subcarriers)
        for other in on_air:
            if other.station is not station:
                leak = self._mean_leak(other, station)
                for subcarrier in other.subcarriers:
                    levels[subcarrier] += leak
        return levels

    def _enter_block(self) -> None:
        if self.channel.fading is not None:
            self.block = self.channel.fading.block()

    def _sum_up(self, victim: TransferState, on_air: list[TransferState]) -> None:
        for index in range(len(victim.noises)):
            victim.noises[index] = 1.0
        for other in on_air:
            self._leak(other, victim, 1.0)

    def _mean_leak(self, source: TransferState, station: Node) -> float:
        if source.leaks[station.row] < 0.0:
            watts = source.power_w / float(len(source.subcarriers))
            gain = self.channel.mean_gain(source.device(), station)
            source.leaks[station.row] = gain * watts / self.noise_w
        return source.leaks[station.row]

    def _leak(self, source: TransferState, victim: TransferState, sign: float) -> bool:
        """Add to the noises of `victim`, or take away. Return whether they share a subcarrier."""
        theirs, ours, station = source.subcarriers, victim.subcarriers, victim.peer()
        if source.station is station or theirs[0] > ours[len(ours) - 1]:
            return False
        if theirs[len(theirs) - 1] < ours[0]:
            return False
        leak, fading = sign * self._mean_leak(source, station), self.channel.fading
        if len(self.fades) < len(ours):
            self.fades = vec[float]([1.0] * len(ours))
        if fading is not None:
            fading.fill(self.fades, source.device(), station, self.block, ours)
        at: i64 = 0
        shared = False
        for index in range(len(ours)):
            while at < len(theirs) - 1 and theirs[at] < ours[index]:
                at += 1
            if theirs[at] == ours[index]:
                victim.noises[index] += leak * self.fades[index]
                shared = True
        return shared


def _lowest(values: vec[float]) -> float:
    lowest = values[0]
    for value in values:
        lowest = min(lowest, value)
    return lowest


def _highest(values: vec[float]) -> float:
    highest = values[0]
    for value in values:
        highest = max(highest, value)
    return highest
