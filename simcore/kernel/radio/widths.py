"""How many subcarriers each of a station's transfers gets under the even scheduler."""

from typing import Final, final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.radio.band import Band
from edgelark.simcore.kernel.radio.channel import antennas_of
from edgelark.simcore.kernel.radio.hardware import Hardware
from edgelark.simcore.state import State

_EXACT_WIDTHS: Final = 512  # beyond so many, the search for the best width skips some


@final
class Demand(State):
    """What one transfer can use, and the `width` that it gets."""

    def __init__(
        self,
        device: Node,
        sender: Hardware,
        power_w: float,
        sinr_per_w: float,
        asked: i64,
        antennas: i64 = 1,
    ) -> None:
        self.device = device
        self.antennas = antennas
        self.power_w = power_w
        self.max_subcarrier_w = sender.max_subcarrier_w
        self.sinr_per_w = sinr_per_w  # on one subcarrier, at the mean gain
        self.fewest: i64 = min(sender.fewest, asked)
        self.most = asked
        if sender.min_subcarrier_w > 0.0:
            self.most = max(i64(min(float(asked), sender.filled_by(power_w))), self.fewest)
        self.width: i64 = 0

    def sinr(self, width: i64) -> float:
        return self.sinr_per_w * min(self.power_w / float(width), self.max_subcarrier_w)

    def is_like(self, other: "Demand") -> bool:
        """Say whether another demand of the same sender has the same bounds and SINRs."""
        is_as_wide = self.fewest == other.fewest and self.most == other.most
        return is_as_wide and self.power_w == other.power_w and self.sinr_per_w == other.sinr_per_w

    def is_weaker_than(self, other: "Demand") -> bool:
        """Compare the two signals, each with its antennas combined."""
        own = self.sinr(self.width) * float(self.antennas)
        return own < other.sinr(other.width) * float(other.antennas)


def demand_on(
    band: Band, device: Node, station: Node, power_w: float, asked: i64, noise: float
) -> Demand:
    """`noise` includes interference, and is a multiple of the thermal noise."""
    sinr_per_w = band.snr(device, station, 1.0, 1) / noise
    sender = (station if band.is_downlink else device).transmitter.hardware
    most, antennas = min(asked, i64(band.subcarriers)), antennas_of(device, station)
    return Demand(device, sender, power_w, sinr_per_w, most, antennas)


def share_out(band: Band, demands: list[Demand], places: i64) -> None:
    """Set widths as even as the demands' bounds allow. What one cannot use goes to the others."""
    narrows = band.link_model.has_floor() and len(demands) < places
    if narrows:
        for demand in demands:
            demand.most = useful_width(band, demand)
    _level(demands, places)
    if narrows:
        _fit_to_steps(band, demands, places)


def _level(demands: list[Demand], places: i64) -> None:
    """Raise all to the highest width that fits. The first get what is left over, one each."""
    low: i64 = 0
    high = places
    while low < high:
        middle = (low + high + 1) >> 1
        if _total(demands, middle) <= places:
            low = middle
        else:
            high = middle - 1
    spare = places - _total(demands, low)
    for demand in demands:
        demand.width = max(min(low, demand.most), demand.fewest)
        if spare > 0 and demand.width == low and low < demand.most:
            demand.width += 1
            spare -= 1


def _total(demands: list[Demand], level: i64) -> i64:
    total: i64 = 0
    for demand in demands:
        total += max(min(level, demand.most), demand.fewest)
    return total


def useful_width(band: Band, demand: Demand) -> i64:
    """Return its best width, which the device remembers, since every division asks anew."""
    if band.is_downlink:  # each subcarrier brings its own power, so the search takes one step
        return _best_width(band, demand, demand.most)
    uplink = demand.device.transmitter
    question = demand.sinr_per_w, demand.power_w, demand.most, demand.antennas
    if uplink.width_question != question:
        uplink.width_question = question
        uplink.useful_width = _best_width(band, demand, demand.most)
    return uplink.useful_width


def _fit_to_steps(band: Band, demands: list[Demand], places: i64) -> None:
    """Rates come in steps, so fewer than its share may be faster. Offer the rest to each."""
    spare = places
    for demand in demands:
        if demand.fewest < demand.width < demand.most:
            demand.width = _best_width(band, demand, demand.width)
        spare -= demand.width
    for demand in demands:
        if spare > 0 and demand.width < demand.most:
            width = _best_width(band, demand, min(demand.width + spare, demand.most))
            spare -= width - demand.width
            demand.width = width


def _best_width(band: Band, demand: Demand, most: i64) -> i64:
    """Return the least width, up to `most`, that has the highest mean rate."""
    best, width = most, demand.fewest
    best_bps = float(most) * band.mean_rate_bps(demand.sinr(most), demand.antennas)
    while width < most:
        each_bps = band.mean_rate_bps(demand.sinr(width), demand.antennas)
        if each_bps == 0.0:
            break
        rate_bps = float(width) * each_bps
        if rate_bps > best_bps or (rate_bps == best_bps and width < best):
            best, best_bps = width, rate_bps
        # No wider transfer has more on each subcarrier, so fewer than these cannot match the best.
        needed = i64(min(best_bps / each_bps, float(most)))
        width = max(width + 1 + width // _EXACT_WIDTHS, needed)
    return best if best_bps > 0.0 else demand.fewest
