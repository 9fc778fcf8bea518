"""Waiting lines, and the orders in which they are served."""

from __future__ import annotations

from collections.abc import Callable
from heapq import heapify, heappop, heappush
from typing import Any

from edgelark.simcore.kernel.work import Work

Rank = Callable[[Work], Any]  # a number; as a float, a late deadline would lose nanoseconds

# The lowest rank goes first. `left` is settled before running work is ranked.
RANKS: dict[str, Rank] = {
    "fcfs": lambda work: 0,
    "lcfs": lambda work: -work.entry,
    "edf": lambda work: work.job.due_ns,
    "priority": lambda work: -work.job.priority,
    "shortest": lambda work: work.left,
}


# Rank, entry and work. An item is known by its identity, which mypyc keeps only for open tuples.
Item = tuple[Any, ...]


class Line:
    """Work in order of rank, then of entry. Any member can leave in constant time."""

    __slots__ = ("heap", "members", "rank")

    def __init__(self, rank: Rank) -> None:
        self.rank = rank
        self.heap: list[Item] = []
        self.members: dict[Work, Item] = {}

    def push(self, work: Work) -> None:
        item: Item = (self.rank(work), work.entry, work)
        self.members[work] = item
        heappush(self.heap, item)

    def first(self) -> Work:
        heap = self.heap
        while self.members.get(heap[0][2]) is not heap[0]:
            heappop(heap)
        work: Work = heap[0][2]
        return work

    def pop(self) -> Work:
        while True:
            item = heappop(self.heap)
            work: Work = item[2]
            if self.members.get(work) is item:
                del self.members[work]
                return work

    def remove(self, work: Work) -> None:
        if self.members.pop(work) is self.heap[0]:
            heappop(self.heap)
        elif len(self.heap) > 2 * len(self.members) + 16:
            self.heap = list(self.members.values())
            heapify(self.heap)

    def in_order(self) -> list[Work]:
        return [item[2] for item in sorted(self.members.values())]
