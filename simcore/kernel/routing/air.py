"""Lets wireless power use the radio's channel, since neither domain imports the other."""

from typing import final

from librt.vecs import vec
from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.energy.charging import Air
from edgelark.simcore.kernel.radio.channel import Channel


@final
class RadioAir(Air):
    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.tone = vec[i64]([0])
        self.fades = vec[float]([1.0])

    def mean_gain(self, device: Node, station: Node) -> float:
        return self.channel.mean_gain(device, station)

    def fade(self, device: Node, station: Node) -> float:
        """A charger radiates to all at once, so it forms no beam."""
        self.channel.fill_single(self.fades, device, station, self.tone)
        return self.fades[0]
