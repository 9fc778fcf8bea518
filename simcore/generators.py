"""NumPy generators that are set by a key, and can still `spawn`, as SciPy's samplers need."""

from __future__ import annotations

from typing import Any, cast

import numpy as np
from numpy.random.bit_generator import ISpawnableSeedSequence

_WORD = 2**64


class _ChildSeeds(np.random.SeedSequence):
    """Marks what was spawned from a keyed generator, at any depth."""


class _KeyedSeeds(ISpawnableSeedSequence):
    """Gives Philox its key unchanged. It hashes only to spawn, so a new key costs nothing."""

    def __init__(self, key: int) -> None:
        self.key = key
        self.spawned = 0

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        if (n_words, dtype) != (2, np.uint64):  # not Philox
            return np.random.SeedSequence(self.key).generate_state(n_words, dtype)
        return np.array([self.key % _WORD, self.key // _WORD], np.uint64)

    def spawn(self, n_children: int) -> list[Any]:
        parent = _ChildSeeds(self.key, n_children_spawned=self.spawned)
        self.spawned += n_children
        return parent.spawn(n_children)


def keyed(key: int) -> np.random.Generator:
    """Return the Philox generator with a key of 128 bits."""
    return np.random.Generator(np.random.Philox(cast(Any, _KeyedSeeds(key))))


class Rekeyable:
    """One generator for many keys, since setting a key takes less time than making a generator."""

    def __init__(self) -> None:
        self._rng = keyed(0)
        self._state: Any = self._rng.bit_generator.state

    def with_key(self, low: int, high: int) -> np.random.Generator:
        """Return it as `keyed` would make it, given the halves of the key."""
        bits: Any = self._rng.bit_generator
        self._state["state"]["key"][:] = low, high
        bits.state = self._state
        bits.seed_seq.key, bits.seed_seq.spawned = high * _WORD + low, 0
        return self._rng


def become(rng: np.random.Generator, other: np.random.Generator) -> None:
    """Make a generator draw and spawn as a keyed one would. A spawned one stays marked as such."""
    bits: Any = rng.bit_generator
    state, seeds = cast(Any, other.bit_generator).__getstate__()
    bits.__setstate__((state, _ChildSeeds(seeds.key) if is_spawned(rng) else seeds))


def is_spawned(each: object) -> bool:
    """Whether this is a generator that descends from a keyed one, and can `become` one."""
    bits = each.bit_generator if isinstance(each, np.random.Generator) else None
    return isinstance(bits, np.random.Philox) and isinstance(bits.seed_seq, _ChildSeeds)
