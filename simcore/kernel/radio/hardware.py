"""What never changes about the sender of a radio link."""

import math
from typing import Final, final

from mypy_extensions import i64

from edgelark.simcore.kernel.radio.loss import Loss
from edgelark.simcore.kernel.radio.measured import MeasuredRate
from edgelark.simcore.state import Constant

_SLACK: Final = 1e-6  # of a subcarrier, for the rounding of powers


@final
class Hardware(Constant):
    """A `rate_bps` of 0 leaves the rate to the radio, unless it is `measured`."""

    def __init__(
        self,
        links: float,
        max_w: float,
        subcarriers: i64,
        rate_bps: float,
        loss: Loss,
        min_w: float = 0.0,
        subcarrier_w: tuple[float, float] = (0.0, math.inf),
        widths: tuple[float, float] = (1.0, math.inf),
        efficiency: float = 1.0,
        circuit_w: float = 0.0,
        measured: MeasuredRate | None = None,
    ) -> None:
        self.links = links
        self.max_w = max_w
        self.rate_bps = rate_bps
        self.measured = measured
        self.loss = loss
        self.min_w = min_w
        self.min_subcarrier_w, self.max_subcarrier_w = subcarrier_w
        self.min_subcarriers, self.max_subcarriers = widths
        self.efficiency = efficiency
        self.circuit_w = circuit_w
        # The widths that its bounds on power leave:
        self.fewest: i64 = max(int(widths[0]), math.ceil(min_w / subcarrier_w[1] - _SLACK))
        self.most = min(widths[1], self.filled_by(max_w))
        self.subcarriers: i64 = max(i64(min(float(subcarriers), self.most)), self.fewest)

    def rate_at_bps(self, now_ns: i64, radio_bps: float) -> float:
        """Return its own rate if it has one, and else the radio's."""
        if self.measured is not None:
            return self.measured.at_bps(now_ns)
        return self.rate_bps or radio_bps

    def drawn_w(self, radiated_w: float) -> float:
        """Return what a link draws while it sends. The amplifier is as efficient at any power."""
        return radiated_w / self.efficiency + self.circuit_w

    def filled_by(self, power_w: float) -> float:
        """Return on how many subcarriers a power reaches the least that each must have."""
        return power_w / self.min_subcarrier_w + _SLACK if self.min_subcarrier_w else math.inf

    def ties_power_to_width(self) -> bool:
        return self.max_subcarrier_w < math.inf

    def power_range_w(self, subcarriers: i64) -> tuple[float, float]:
        width = float(subcarriers)
        least_w = max(self.min_w, width * self.min_subcarrier_w)
        return least_w, min(self.max_w, width * self.max_subcarrier_w)
