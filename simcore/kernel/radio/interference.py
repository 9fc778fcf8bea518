"""What other transfers add to the noise of a transfer's subcarriers.

Powers here are multiples of a subcarrier's thermal noise, so its SINR is S / (1 + I).
"""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.radio.channel import Channel
from edgelark.simcore.kernel.radio.medium import Medium, TransferState
from edgelark.simcore.kernel.radio.overlap import Overlap
from edgelark.simcore.kernel.radio.path_loss import from_decibels
from edgelark.simcore.state import State

# With more transfers on the air, one keeps its rate until a noise has changed by the tolerance.
_MOST_EXACT: Final = 32
_TOLERANCE: Final = 1.0232  # 0.1 dB
_LEAST_REST: Final = 1e-6  # of a noise. Taking more than that away leaves mostly rounding.


def downlink_gain(channel: Channel, device: Node, station: Node) -> float:
    """Return the mean gain. The one that a device remembers is the uplink's, which may differ."""
    return from_decibels(-channel.loss_db(device, station))


class Interference(State):
    """None: each station has a band of its own. `on_air` never has the transfer that is named."""

    def __init__(self) -> None:
        self.disturbed: list[TransferState] = []  # whose noise has changed; the band clears it

    def exists(self) -> bool:
        return False

    def reaches(self, receiver: Node, other: Node) -> bool:
        """Say whether what is sent to one node is heard at another."""
        return False

    def add(self, transfer: TransferState, on_air: list[TransferState]) -> None:
        """A transfer begins, with noises of 1."""

    def remove(self, transfer: TransferState, on_air: list[TransferState]) -> None: ...

    def renew(self, on_air: list[TransferState], moved: bool) -> None:
        """Fading, or with `moved` the mean gains, have changed."""

    def level(self, own: Medium, at: Node, subcarrier: i64, on_air: list[TransferState]) -> float:
        """Return the mean interference on a subcarrier at a node, from all media but its `own`."""
        return 0.0

    def levels(
        self, own: Medium, at: Node, subcarriers: i64, on_air: list[TransferState]
    ) -> vec[float]:
        """Return it for each subcarrier of the band."""
        return vec[float]([0.0] * subcarriers)


@final
class CoChannel(Interference):
    """All stations share the band. A transfer with power p on w subcarriers adds g h p / w to each
    of them at every other station, with that link's own mean gain g and fading h. On a downlink, it
    adds that at the devices which receive from other stations.
    """

    def __init__(
        self,
        channel: Channel,
        stations: i64,
        noise_w: float,
        between_cells: bool,
        is_downlink: bool = False,
    ) -> None:
        """Without `between_cells`, only direct links disturb and are disturbed."""
        super().__init__()
        self.between_cells = between_cells
        self.is_downlink = is_downlink
        self.channel = channel
        self.stations = i64(0) if is_downlink else stations  # that listen
        self.noise_w = noise_w
        self.block: i64 = 0  # of the fading in all present noises
        self.overlap = Overlap()
        self.is_imprecise = False  # the noises that were last changed must be summed anew

    def exists(self) -> bool:
        return True

    def reaches(self, receiver: Node, other: Node) -> bool:
        return self.between_cells or not (receiver.is_wired and other.is_wired)

    def add(self, transfer: TransferState, on_air: list[TransferState]) -> None:
        if not on_air:
            self._enter_block()
        transfer.leaks = vec[float]([-1.0] * self.stations)
        self.overlap.compare_with(transfer)
        for other in on_air:
            if self._leak_both_ways(transfer, other):
                self._disturb(other, len(on_air) + 1)

    def remove(self, transfer: TransferState, on_air: list[TransferState]) -> None:
        overlap = self.overlap
        overlap.compare_with(transfer)
        for other in on_air:
            if overlap.finds(other):
                self.is_imprecise = False
                self._leak(transfer, other, overlap.their_places, -1.0)
                if self.is_imprecise:
                    self._sum_up(other, on_air)
                    self.disturbed.append(other)
                    overlap.compare_with(transfer)
                else:
                    self._disturb(other, len(on_air))
        transfer.leaks = vec[float]()

    def renew(self, on_air: list[TransferState], moved: bool) -> None:
        self._enter_block()
        if moved:
            for transfer in on_air:
                transfer.leaks = vec[float]([-1.0] * self.stations)
        for index in range(len(on_air)):
            transfer = on_air[index]
            _clear_noises(transfer)
            self.overlap.compare_with(transfer)
            for earlier in range(index):
                self._leak_both_ways(transfer, on_air[earlier])

    def level(self, own: Medium, at: Node, subcarrier: i64, on_air: list[TransferState]) -> float:
        total = 0.0
        for other in on_air:
            if other.medium is not own and subcarrier in other.subcarriers:
                total += self._mean_leak(other, at)
        return total

    def levels(
        self, own: Medium, at: Node, subcarriers: i64, on_air: list[TransferState]
    ) -> vec[float]:
        levels = vec[float]([0.0] * subcarriers)
        for other in on_air:
            if other.medium is not own:
                leak = self._mean_leak(other, at)
                for subcarrier in other.subcarriers:
                    levels[subcarrier] += leak
        return levels

    def _enter_block(self) -> None:
        if self.channel.fading is not None:
            self.block = self.channel.fading.block()

    def _sum_up(self, victim: TransferState, on_air: list[TransferState]) -> None:
        _clear_noises(victim)
        overlap = self.overlap
        overlap.compare_with(victim)
        for other in on_air:
            if overlap.finds(other):
                self._leak(other, victim, overlap.our_places, 1.0)

    def _mean_leak(self, source: TransferState, listener: Node) -> float:
        if not listener.is_wired:  # devices are too many to keep a value for each
            return self._found_leak(source, listener)
        if source.leaks[listener.row] < 0.0:
            source.leaks[listener.row] = self._found_leak(source, listener)
        return source.leaks[listener.row]

    def _found_leak(self, source: TransferState, listener: Node) -> float:
        if self.is_downlink:
            gain = downlink_gain(self.channel, listener, source.peer())
        elif source.device() is listener or not self.reaches(source.peer(), listener):
            return 0.0  # a device cancels its own signal
        else:
            gain = self.channel.mean_gain(source.device(), listener)
        return gain * (source.power_w / float(len(source.subcarriers))) / self.noise_w

    def _leak_both_ways(self, ours: TransferState, other: TransferState) -> bool:
        """Let the transfer that `overlap` compares and another hear each other, if they can."""
        overlap = self.overlap
        if not overlap.finds(other):
            return False
        self._leak(other, ours, overlap.our_places, 1.0)
        self._leak(ours, other, overlap.their_places, 1.0)
        return True

    def _leak(
        self, source: TransferState, victim: TransferState, places: vec[i64], sign: float
    ) -> None:
        """Add to a victim's noises on the subcarriers of `overlap`, or take away."""
        overlap, fading = self.overlap, self.channel.fading
        # The link from the source's sender to the victim's receiver:
        device = victim.device() if self.is_downlink else source.device()
        station = source.peer() if self.is_downlink else victim.peer()
        leak = sign * self._mean_leak(source, device if self.is_downlink else station)
        fades, noises = overlap.fades, victim.noises
        if fading is not None:
            fading.fill(fades, device, station, self.block, overlap.subcarriers, overlap.count)
        for index in range(overlap.count):
            before = noises[places[index]]
            after = before + leak * fades[index]
            noises[places[index]] = max(after, 1.0)
            if after < _LEAST_REST * before:
                self.is_imprecise = True

    def _disturb(self, other: TransferState, on_air: i64) -> None:
        """Note that a transfer's noises have changed on the subcarriers of `overlap`."""
        if on_air <= _MOST_EXACT or _has_drifted(other, self.overlap):
            self.disturbed.append(other)


def _clear_noises(transfer: TransferState) -> None:
    for index in range(len(transfer.noises)):
        transfer.noises[index] = 1.0


def _has_drifted(transfer: TransferState, overlap: Overlap) -> bool:
    for index in range(overlap.count):
        place = overlap.their_places[index]
        noise, rated = transfer.noises[place], transfer.rated_noises[place]
        if noise > rated * _TOLERANCE or rated > noise * _TOLERANCE:
            return True
    return False
