"""Draws for the members of one group, each under a name of its own."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat

from edgelark.simcore.randomness import Streams
from edgelark.simcore.scenario.values import Distribution, Value, per_member, per_task


@dataclass(frozen=True)
class Members:
    seed: int
    name: str
    count: int

    def part(self, key: str) -> Members:
        return Members(self.seed, f"{self.name}/{key}", self.count)

    def streams(self, key: str) -> Streams:
        return Streams(self.seed, f"{self.name}/{key}")

    def draw(self, key: str, value: Value) -> list[float]:
        """Return one value for each member."""
        return per_member(value, self.seed, f"{self.name}/{key}", self.count)

    def series(self, key: str, value: Value) -> list[Iterator[float]]:
        """Return an endless series of values for each member."""
        if not isinstance(value, Distribution):
            return [repeat(value)] * self.count
        streams = self.streams(key)
        own = value.of_members(self.seed, f"{self.name}/{key}", self.count)
        return [per_task(each, streams, member) for member, each in enumerate(own)]
