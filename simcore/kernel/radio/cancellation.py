"""What the transfers that share a subcarrier at one station are to each other."""

from typing import cast, final

from librt.vecs import vec
from mypy_extensions import i64

from edgelark.simcore.kernel.radio.channel import Channel, antennas_of
from edgelark.simcore.kernel.radio.link_model import LinkModel
from edgelark.simcore.kernel.radio.medium import Medium, TransferState
from edgelark.simcore.state import State


@final
class Cancellation(State):
    """Successive cancellation: SINR = S / (1 + I + Σ weaker S) on each subcarrier.

    The strongest signal as received, fading included, is decoded first and taken away; of two equal
    ones, the earlier. Nothing is left of a signal that is taken away. One that is too weak for any
    rate cannot be decoded, so it stays, and all weaker ones have no rate either. A signal is
    ranked and decoded with its antennas combined, and disturbs the others with one fade.

    Unless it `cancels`, all signals count as the weaker ones do.
    """

    def __init__(self, channel: Channel, link_model: LinkModel) -> None:
        self.channel = channel
        self.link_model = link_model
        self.cancels = True
        self.fades = vec[float]()
        self.weaker = vec[float]()
        self.stronger = vec[float]()  # for each subcarrier, the signal of each sharer, or 0
        self.leaks = vec[float]()  # what each of those is to the others
        self.single_fades = vec[float]()

    def add(self, transfer: TransferState) -> None:
        """Find the sharers of a transfer that is about to go on the air."""
        for other in cast(Medium, transfer.medium).sending.members():
            if other.place >= 0 and _overlap(transfer.subcarriers, other.subcarriers):
                transfer.sharers = [*(transfer.sharers or []), other]
                other.sharers = [*(other.sharers or []), transfer]

    def remove(self, transfer: TransferState) -> None:
        for other in transfer.sharers or []:
            other.sharers = [each for each in other.sharers or [] if each is not transfer] or None
        transfer.sharers = None

    def decode(self, transfer: TransferState, sinrs: vec[float]) -> None:
        """Write a transfer's SINRs to the start of `sinrs`."""
        ours, snr = transfer.subcarriers, transfer.snr
        if len(self.fades) < len(ours):
            self.fades = vec[float]([0.0] * len(ours))
            self.single_fades = vec[float]([0.0] * len(ours))
            self.weaker = vec[float]([0.0] * len(ours))
        fades, weaker = self.fades, self.weaker
        for index in range(len(ours)):
            sinrs[index] = transfer.fades[index] * snr
            weaker[index] = 0.0
        sharers = transfer.sharers or []
        count: i64 = len(sharers)
        if len(self.stronger) < count * len(ours):
            self.stronger = vec[float]([0.0] * (count * len(ours)))
            self.leaks = vec[float]([0.0] * (count * len(ours)))
        stronger, leaks = self.stronger, self.leaks
        for number in range(count):
            other = sharers[number]
            self.channel.fill(fades, other.device(), other.peer(), ours)
            single_fades = self._single(other, fades, ours)
            theirs, is_later = other.subcarriers, other.entry > transfer.entry
            at: i64 = 0
            for index in range(len(ours)):
                while at < len(theirs) - 1 and theirs[at] < ours[index]:
                    at += 1
                signal, own = fades[index] * other.snr, sinrs[index]
                stronger[index * count + number] = 0.0
                if theirs[at] == ours[index]:
                    if signal < own or (signal == own and is_later) or not self.cancels:
                        weaker[index] += single_fades[index] * other.snr
                    else:
                        stronger[index * count + number] = signal
                        leaks[index * count + number] = single_fades[index] * other.snr
        has_floor = self.cancels and self.link_model.has_floor()
        own_fades = self._single(transfer, transfer.fades, ours) if has_floor else transfer.fades
        for index in range(len(ours)):
            noise = transfer.noises[index] + weaker[index]
            if has_floor:
                noise += self._undecoded(index * count, count, noise + own_fades[index] * snr)
            sinrs[index] /= noise

    def _single(self, of: TransferState, fades: vec[float], subcarriers: vec[i64]) -> vec[float]:
        """Return the fades with which a transfer disturbs others, given its combined ones."""
        if antennas_of(of.device(), of.peer()) == 1:
            return fades
        self.channel.fill_single(self.single_fades, of.device(), of.peer(), subcarriers)
        return self.single_fades

    def _undecoded(self, start: i64, count: i64, beneath: float) -> float:
        """Return what stays of one subcarrier's stronger signals, above the power `beneath`."""
        stronger, leaks, staying = self.stronger, self.leaks, 0.0
        for at in range(start, start + count):
            signal, later = stronger[at], 0.0
            if signal > 0.0:
                for other in range(start, start + count):
                    if stronger[other] < signal or (stronger[other] == signal and other > at):
                        later += leaks[other]
                if self.link_model.efficiency(signal / (beneath + later)) == 0.0:
                    staying = max(staying, leaks[at] + later)
        return staying


def _overlap(ours: vec[i64], theirs: vec[i64]) -> bool:
    """Both are in rising order."""
    here: i64 = 0
    there: i64 = 0
    while here < len(ours) and there < len(theirs):
        if ours[here] == theirs[there]:
            return True
        if ours[here] < theirs[there]:
            here += 1
        else:
            there += 1
    return False
