"""Fading that is correlated from block to block."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.radio.fading import Fading, Rician
from edgelark.simcore.randomness import bits, mixed
from edgelark.simcore.state import State

NEGLIGIBLE: Final = 2.0**-53  # a correlation that a float cannot show
TAPS: Final = 32  # the echoes of a link, each with its own delay
TAP_AMPLITUDE: Final = TAPS**-0.5


class Scattering(State):
    """Any number of complex processes z, each named by a key. Both parts are standard normal."""

    def at(self, key: u64, block: i64, shift: i64) -> tuple[float, float]:
        """Looks at one process that take turns far apart come with different `shift`s."""
        raise NotImplementedError

    def tap(self, key: u64, number: i64, block: i64, shift: i64) -> tuple[float, float]:
        """Return one of a link's `TAPS` terms, whose sum is such a process."""
        x, y = self.at(bits(key, number), block, shift)
        return TAP_AMPLITUDE * x, TAP_AMPLITUDE * y

    def correlation_after(self, blocks: i64) -> float:
        raise NotImplementedError

    def memory_blocks(self) -> float:
        """Return how many blocks hold one independent fade."""
        raise NotImplementedError


@final
class _Stretch(State):
    """The blocks after `block`, whose innovations come from `salt`."""

    def __init__(self, block: i64, salt: u64) -> None:
        self.block = block
        self.salt = salt


@final
class Correlated(Fading):
    """h = |√(K/(K+1)) + z/√(K+1)|², where z is the scattered part.

    Subcarriers are independent or equal. Any turning of the direct ray's phase is left out.
    """

    def __init__(self, marginal: Fading, k_factor: float, scattering: Scattering) -> None:
        super().__init__(marginal.clock, 1.0)
        self.block_ns = marginal.block_ns
        self.marginal = marginal
        self.rician = Rician(marginal.clock, 1.0, k_factor)
        self.scattering = scattering
        self.stretches = [_Stretch(-1, 1)]

    def memory_s(self) -> float:
        return super().memory_s() * self.scattering.memory_blocks()

    def reseed(self, salt: u64) -> None:
        last = self.stretches[-1]
        if last.block == self.block():
            self.stretches.pop()
        self.stretches.append(_Stretch(self.block(), mixed(last.salt ^ salt)))

    def fill_link(
        self,
        gains: vec[float],
        link: u64,
        device: Node,
        station: Node,
        block: i64,
        subcarriers: vec[i64],
        count: i64,
    ) -> None:
        for index in range(count):
            if self.flat and index:
                gains[index] = gains[0]
            else:
                x, y = self.scattered(
                    link, i64(0) if self.flat else subcarriers[index], block, False
                )
                gains[index] = self.rician.power(x, y)

    def scattered(self, link: u64, index: i64, block: i64, is_tap: bool) -> tuple[float, float]:
        """Return z on a subcarrier, or one tap of it.

        After a fork at block f, z(t) = w(t) + ρ(t − f) (z(f) − w(f)) for a fresh process w.
        """
        scattering, weight, x, y = self.scattering, 1.0, 0.0, 0.0
        number: i64 = len(self.stretches)
        while abs(weight) > NEGLIGIBLE:
            number -= 1
            stretch = self.stretches[number]
            if block <= stretch.block:
                continue
            key = link ^ stretch.salt
            fresh_x, fresh_y = self._process(key, index, block, 0, is_tap)
            x, y = x + weight * fresh_x, y + weight * fresh_y
            if number == 0:
                break
            weight *= scattering.correlation_after(block - stretch.block)
            block = stretch.block
            fresh_x, fresh_y = self._process(key, index, block, 1, is_tap)
            x, y = x - weight * fresh_x, y - weight * fresh_y
        return x, y

    def _process(
        self, key: u64, index: i64, block: i64, shift: i64, is_tap: bool
    ) -> tuple[float, float]:
        if is_tap:
            return self.scattering.tap(key, index, block, shift)
        return self.scattering.at(bits(key, index), block, shift)

    def typical_gains(self, antennas: i64 = 1) -> list[float]:
        return self.marginal.typical_gains(antennas)
