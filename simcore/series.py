"""A user's fading model that gives the gains of one link block by block."""

from __future__ import annotations

import copy
import math
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from edgelark.simcore.errors import RunError
from edgelark.simcore.randomness import restart, stream

_LINKS_SAMPLED, _BLOCKS_SAMPLED = 128, 64


def checked_gains(model: Any, rng: np.random.Generator) -> Iterator[float]:
    """Yield the series of a copy of `model`, so that no link sees another's state."""
    for gain in copy.deepcopy(model).series(rng):
        if not (isinstance(gain, int | float | np.integer | np.floating) and 0 <= gain < math.inf):
            problem = f"gave the gain {gain!r:.40}. A series has one finite number, 0 or more,"
            raise RunError(f"{type(model).__name__} {problem} for each block.")
        yield float(gain)


def sample(model: Any, links: int = _LINKS_SAMPLED, antenna: int = 0) -> list[float]:
    """Return the first gains of some links that belong to no run, and others for each antenna."""
    first = antenna * links
    each = (checked_gains(model, stream(link, "sample")) for link in range(first, first + links))
    return [gain for gains in each for gain in islice(gains, _BLOCKS_SAMPLED)]


class _Link:
    def __init__(self, model: Any, key: int) -> None:
        self.rng = stream(key, "fading")
        self.gains = checked_gains(model, self.rng)
        self.block = -1
        self.recent: deque[float] = deque(maxlen=2)  # as a block ends, both are asked for


class LinkSeries:
    """Steps each link's series as far as it is asked for.

    A copy leaves the running series behind and plays them again, so generators can be forked.
    """

    def __init__(self, model: Any) -> None:
        self.model = model
        self.salts: dict[int, list[int]] = {}  # of forks, by the last block that they keep
        self.links: dict[int, _Link] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"links": {}}

    def reseed(self, block: int, salt: int) -> None:
        self.salts.setdefault(block, []).append(salt)

    def gain(self, key: int, block: int) -> float:
        link = self.links.get(key)
        if link is None or block < link.block - 1:
            link = self.links[key] = _Link(self.model, key)
        while link.block < block:
            for salt in self.salts.get(link.block, ()):
                restart(link.rng, salt)
            if (gain := next(link.gains, None)) is None:
                problem = f"ended its series after {link.block + 1:,} blocks, before the run did."
                raise RunError(f"{type(self.model).__name__} {problem} Give a gain for each block.")
            link.recent.append(gain)
            link.block += 1
        return link.recent[block - link.block - 1]
