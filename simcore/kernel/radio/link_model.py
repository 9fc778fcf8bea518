"""Link models: from a subcarrier's SINR to bit/s/Hz."""

import math
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from edgelark.simcore.state import State

LOG2_E: Final = 1.4426950408889634
LARGEST_PRODUCT: Final = 1e150  # times any further factor, it is still far from an overflow
ROUNDING: Final = 1e-12  # a SINR that is meant to lie on a threshold may miss it by this share


class LinkModel(State):
    def efficiency(self, sinr: float) -> float:
        """Return bit/s/Hz at a linear SINR."""
        raise NotImplementedError

    def total(self, sinrs: vec[float], count: i64) -> float:
        """Return the sum of the efficiencies of the first `count`."""
        total = 0.0
        for index in range(count):
            total += self.efficiency(sinrs[index])
        return total

    def has_floor(self) -> bool:
        """Say whether a SINR above 0 may carry nothing."""
        return True

    def has_errors(self) -> bool:
        """Say whether it loses attempts by `error`."""
        return False

    def error(self, sinr: float, bits: float, attempt: i64) -> float:
        """Return the chance that an attempt of so many bits is lost. The first is attempt 1."""
        return 0.0


@final
class Shannon(LinkModel):
    """log₂(1 + SINR) (Shannon, 1948). Coding overhead and a highest modulation are left out."""

    def efficiency(self, sinr: float) -> float:
        return LOG2_E * math.log(1.0 + sinr)

    def has_floor(self) -> bool:
        return False

    def total(self, sinrs: vec[float], count: i64) -> float:
        """A sum of logarithms is the logarithm of a product, which takes a tenth of the time."""
        nats, product = 0.0, 1.0
        for index in range(count):
            product *= 1.0 + sinrs[index]
            if product > LARGEST_PRODUCT:
                nats += math.log(product)
                product = 1.0
        return LOG2_E * (nats + math.log(product))
