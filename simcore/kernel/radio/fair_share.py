"""What a transfer can expect of the proportional fair scheduler."""

import math
from typing import final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.radio.band import Band
from edgelark.simcore.kernel.radio.prospect import Prospect
from edgelark.simcore.kernel.radio.widths import Demand
from edgelark.simcore.state import State


@final
class Crowd(State):
    """In the long run, devices get equal parts of the band, as far as they can use them."""

    def __init__(self, subcarriers: float, demands: list[Demand]) -> None:
        self.subcarriers = subcarriers
        self.usable: dict[Node, float] = {}  # by all of a device's transfers together
        for demand in demands:
            self.usable[demand.device] = self.usable.get(demand.device, 0.0) + float(demand.most)
        self.level, self.wanted = subcarriers, 0.0
        left, devices = subcarriers, float(len(self.usable))
        for usable in sorted(self.usable.values()):
            self.wanted += min(usable, subcarriers)
            if usable * devices < left:
                left, devices = left - usable, devices - 1.0
        if devices:
            self.level = left / devices

    def prospect(self, band: Band, own: Demand, station: Node) -> Prospect:
        usable = self.usable[own.device]
        held = min(self.level, usable)
        return prospect_of(band, own, station, held, float(own.most) / usable, self.wanted)


def prospect_of(
    band: Band, own: Demand, station: Node, held: float, part: float, wanted: float
) -> Prospect:
    """Return a prospect, given the subcarriers that its device holds on average.

    The transfer has a `part` of those, and all devices together could use `wanted`.
    """
    fading, whole = band.channel.fading, band.subcarriers
    fades = 1.0
    if fading is not None:
        fades = fading.independent_fades(own.device, station, i64(whole), i64(whole))
    # Each of the band's independent fades is won or lost as a whole.
    mean_width, wins_any = held * part, 1.0 - math.pow(1.0 - held / whole, fades)
    width = max(min(mean_width / wins_any, float(own.most)), float(own.fewest))
    choices = min(whole / held, max(wanted / whole, 1.0) * fades)
    best = _prospect(band, own, station, mean_width, width, choices)
    # Where a sender's power is the limit, it may gain more by sending more often, on less.
    narrowest = max(mean_width, float(own.fewest))
    if width > narrowest and own.power_w / width < own.max_subcarrier_w:
        for step in (0.5, 0.0):
            less = narrowest * math.pow(width / narrowest, step)
            other = _prospect(band, own, station, mean_width, less, math.pow(choices, step))
            best = other if other.rate_bps > best.rate_bps else best
    return best


def _prospect(
    band: Band, own: Demand, station: Node, mean_width: float, width: float, choices: float
) -> Prospect:
    sinr = own.sinr_per_w * min(own.power_w / width, own.max_subcarrier_w)
    found = Prospect(sinr, width, choices)
    found.on_air = min(mean_width / width, 1.0)
    typical, total = band.typical_for(own.device, station), 0.0
    for index, chance in enumerate(found.chances(len(typical))):
        total += chance * band.link_model.efficiency(sinr * typical[index])
    found.rate_bps = mean_width * band.bandwidth_hz * total
    return found
