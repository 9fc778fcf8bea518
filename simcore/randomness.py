"""Named sources of chance: a draw depends on the seed and a name, never on earlier use."""

import hashlib
from array import array
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, count, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Draw = Callable[[np.random.Generator, int], NDArray[Any]]


def key(seed: int, name: str) -> int:
    """Return 128 bits that stand for a seed and a name."""
    return int.from_bytes(hashlib.sha256(f"{seed}/{name}".encode()).digest()[:16], "big")


def stream(seed: int, name: str) -> np.random.Generator:
    """Return the generator that belongs to `name` under `seed`."""
    return np.random.Generator(np.random.Philox(key=key(seed, name)))


class Streams:
    """A family of independent streams, addressed by up to three integers.

    Philox is a counter-based generator, so moving to a stream costs a microsecond and no
    memory, where a generator for each of a million devices would cost a gigabyte.
    """

    def __init__(self, seed: int, name: str) -> None:
        self._bits = np.random.Philox(key=key(seed, name))
        self._rng = np.random.Generator(self._bits)
        self._counter = [0, 0, 0, 0]
        self._state: Any = dict(self._bits.state)
        self._state["buffer"] = [0, 0, 0, 0]
        self._state["state"] = {
            "counter": self._counter,
            "key": self._state["state"]["key"].tolist(),
        }

    def at(self, first: int, second: int = 0, third: int = 0) -> np.random.Generator:
        """Return a generator at the start of that stream, good until the next call."""
        self._counter[1:] = first, second, third
        self._bits.state = self._state
        return self._rng

    def draws(self, member: int, draw: Draw) -> Iterator[Any]:
        """Yield a member's values for ever, drawn in blocks that grow from 8 to 256."""
        later = map(self._block, repeat(member), repeat(draw), count(1))
        # The first is drawn now, beside the other members': among events it takes twice as long.
        return chain.from_iterable(chain([self._block(member, draw, 0)], later))

    def _block(self, member: int, draw: Draw, number: int) -> Sequence[Any]:
        """Return an array, not a list: 8 bytes a value keeps many members' draws in the cache."""
        values = draw(self.at(member, number), 8 << min(number, 5))
        return array(values.dtype.char, values.tobytes())


def _mix(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's finaliser (Steele, Lea and Flood, 2014), in place."""
    bits ^= bits >> 30
    bits *= 0xBF58476D1CE4E5B9
    bits ^= bits >> 27
    bits *= 0x94D049BB133111EB
    bits ^= bits >> 31
    return bits


def pair_normals(left: NDArray[np.uint64], right: NDArray[np.uint64]) -> Floats:
    """Return a standard normal for each broadcast pair of keys, by Box and Muller's method."""
    bits = _mix(left + right)
    radius = ((bits >> 24) + 0.5) * 2.0**-40
    turn = (bits & 0xFFFFFF) * (2 * np.pi / 2**24)
    normals: Floats = np.sqrt(-2 * np.log(radius)) * np.cos(turn)
    return normals
