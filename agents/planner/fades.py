"""The rate of an upload that starts now, in the fading block that is under way.

The look-ahead takes the mean over all fades. That is far off for an upload on a few subcarriers
that ends within a block or two.
"""

from __future__ import annotations

import math
from typing import Final, final

from mypy_extensions import i64, mypyc_attr

from edgelark.simcore.api import DeviceView, View

_NS_PER_S: Final = 1e9


def known_block_s(view: View) -> float:
    """Return the length of a fading block if its gains tell an upload's rate, and else 0."""
    radio = view.radio
    if radio is None or radio.model != "ofdma" or radio.fading is None:
        return 0.0
    is_plain = radio.link is None and radio.access is None and radio.interference == "none"
    return float(radio.fading.coherence_time) if is_plain else 0.0


@final
@mypyc_attr(acyclic=True)
class PresentFades:
    """What a device would meet on the lowest subcarriers that are free."""

    def __init__(self, view: View, device: DeviceView, block_s: float) -> None:
        self.view = view
        self.device = device
        self.block_s = block_s
        self.gains: list[float] = []  # read when they are first needed

    def left_s(self) -> float:
        """Return the time until the block ends."""
        block_ns = round(self.block_s * _NS_PER_S)
        return (block_ns - round(self.view.now_s * _NS_PER_S) % block_ns) / _NS_PER_S

    def rate_bps(self, power_w: float, width: i64) -> float:
        """Return Shannon's rate on so many subcarriers, which must be free."""
        radio, device = self.view.radio, self.device
        if len(self.gains) < width:
            transfers = self.view.station(device.station).link.transfers
            taken = {index for transfer in transfers for index in transfer.granted}
            free = [index for index in range(len(taken) + width) if index not in taken][:width]
            self.gains = device.gains(free)
        bits, noise_w = 0.0, float(radio.noise_w) * float(width)
        for index in range(width):
            bits += math.log2(1.0 + self.gains[index] / noise_w * power_w)
        return float(radio.subcarrier_bandwidth) * bits
