"""Block fading: a power gain with mean 1 for each link, coherence block and subcarrier."""

import math
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.events.clock import Clock, to_ns, to_s
from edgelark.simcore.kernel.radio.path_loss import TINY
from edgelark.simcore.randomness import bits, exponential, mixed, normal
from edgelark.simcore.state import State

_TYPICAL: Final = 16  # equally likely gains, which stand for a law in estimates
_SAMPLED: Final = 512  # for each of those
_FEW_ANTENNAS: Final = 8
_LEAST_SAMPLED: Final = 128  # will do for the sums of more antennas, which vary less
_ANTENNA: Final = 0x616E74656E6E61  # sets the keys of further antennas apart from a link's draws
_typical_gains: Final[dict[str, list[float]]] = {}


def typical_of(sample: list[float]) -> list[float]:
    """Return the geometric mean of each of some equal shares of a sample, from low to high."""
    logs = sorted([math.log(gain + TINY) for gain in sample])
    if len(logs) % _TYPICAL:
        logs = sorted(logs * _TYPICAL)
    size = len(logs) // _TYPICAL
    return [math.exp(math.fsum(logs[at : at + size]) / size) for at in range(0, len(logs), size)]


class Fading(State):
    """Gains are a function of seed, link, block and subcarrier, whoever looks and whenever."""

    def __init__(self, clock: Clock, coherence_time_s: float) -> None:
        self.clock = clock
        self.block_ns = to_ns(coherence_time_s)
        self.flat = False  # all subcarriers have the gain of the first
        self.band_key: u64 = 0  # sets a downlink's draws apart from the uplink's
        self.salt: u64 = 1
        self.earlier_salt: u64 = 1  # for the blocks up to that of a fork
        self.fork_block: i64 = -1
        self.one_antenna = vec[float]()

    def reseed(self, salt: u64) -> None:
        if self.block() > self.fork_block:
            self.earlier_salt, self.fork_block = self.salt, self.block()
        self.salt = mixed(self.salt ^ salt)

    def block(self) -> i64:
        return self.clock.now_ns // self.block_ns

    def last_block(self) -> i64:
        """Return the last block that begins before the end of the run."""
        return (self.clock.end_ns - 1) // self.block_ns

    def gain(self, key: u64, subcarrier: i64) -> float:
        """Return a gain, given the key of its link and block."""
        raise NotImplementedError

    def fill(
        self,
        gains: vec[float],
        device: Node,
        station: Node,
        block: i64,
        subcarriers: vec[i64],
        count: i64,
    ) -> None:
        """Write a link's gains on the first `count` of some subcarriers to the start of `gains`.

        They are those of one antenna, as an interferer has them.
        """
        link = device.key ^ station.key ^ self.band_key
        self.fill_link(gains, link, device, station, block, subcarriers, count)

    def add_antennas(
        self,
        gains: vec[float],
        device: Node,
        station: Node,
        block: i64,
        subcarriers: vec[i64],
        antennas: i64,
    ) -> None:
        """Add the gains of all antennas but the first, which is maximum-ratio combining."""
        link, count = device.key ^ station.key ^ self.band_key, len(subcarriers)
        if len(self.one_antenna) < count:
            self.one_antenna = vec[float]([0.0] * count)
        fades = self.one_antenna
        for antenna in range(1, antennas):
            own = bits(link ^ _ANTENNA, antenna)
            self.fill_link(fades, own, device, station, block, subcarriers, count)
            for index in range(count):
                gains[index] += fades[index]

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
        """Do as `fill` for the antenna whose draws have the key `link`."""
        key = bits(link ^ (self.salt if block > self.fork_block else self.earlier_salt), block)
        if self.flat:
            gain = self.gain(key, 0)
            for index in range(count):
                gains[index] = gain
            return
        for index in range(count):
            gains[index] = self.gain(key, subcarriers[index])

    def memory_s(self) -> float:
        """Return the time that holds one independent fade."""
        return to_s(self.block_ns)

    def law(self) -> str:
        """Return a name for the distribution of its gains, or "" if it has none."""
        return ""

    def independent_fades(self, device: Node, station: Node, width: i64, span: i64) -> float:
        """Return how many fades `width` subcarriers are worth, out of `span` adjacent ones."""
        return 1.0 if self.flat else float(width)

    def sample(self, antenna: i64, count: i64) -> list[float]:
        """Return about `count` gains that belong to no run, and others for each antenna."""
        key = bits(_ANTENNA, antenna) if antenna else u64(0)
        return [self.gain(key, index) for index in range(count)]

    def typical_gains(self, antennas: i64 = 1) -> list[float]:
        """Return equally likely sums of so many gains, to estimate mean rates."""
        name = f"{self.law()} {antennas}"
        if name in _typical_gains:
            return _typical_gains[name]
        count = _TYPICAL * (_SAMPLED if antennas <= _FEW_ANTENNAS else _LEAST_SAMPLED)
        samples = [self.sample(antenna, count) for antenna in range(antennas)]
        found = typical_of([math.fsum(gains) for gains in zip(*samples, strict=True)])
        if self.law():
            _typical_gains[name] = found
        return found


@final
class Rayleigh(Fading):
    """No line of sight: the power gain is exponential with mean 1."""

    def gain(self, key: u64, subcarrier: i64) -> float:
        return exponential(key, subcarrier)

    def law(self) -> str:
        return "rayleigh"


@final
class Rician(Fading):
    """A direct path with K times the scattered power: |√(K/(K+1)) + CN(0, 1/(K+1))|²."""

    def __init__(self, clock: Clock, coherence_time_s: float, k_factor: float) -> None:
        super().__init__(clock, coherence_time_s)
        self.direct = math.sqrt(k_factor / (k_factor + 1))
        self.spread = math.sqrt(0.5 / (k_factor + 1))

    def gain(self, key: u64, subcarrier: i64) -> float:
        return self.power(normal(key, 2 * subcarrier), normal(key, 2 * subcarrier + 1))

    def power(self, x: float, y: float) -> float:
        """Return the gain, given the scattered part as two standard normals."""
        in_phase, quadrature = self.direct + self.spread * x, self.spread * y
        return in_phase * in_phase + quadrature * quadrature

    def law(self) -> str:
        return f"rician {self.spread!r}"
