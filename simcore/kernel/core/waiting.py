"""The orders in which waiting work is served, and a heap that keeps one."""

from __future__ import annotations

from typing import TYPE_CHECKING, final

from librt.vecs import append, pop, vec
from mypy_extensions import i64

from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.state import State

if TYPE_CHECKING:
    from edgelark.simcore.kernel.core.resource import Resource


class Order(State):
    """First come, first served, and the base of the others. Ties go to the earlier entry."""

    def __init__(self) -> None:
        self.reorders = type(self) is not Order

    def rank(self, part: PartState) -> float:
        """The lowest goes first. `left` is settled before running work is ranked."""
        return 0.0

    def rank_with(self, part: PartState, resource: Resource, left: float, entry: i64) -> float:
        """Return the rank that a part would have in a resource, with an amount and an entry."""
        return self.rank(part)

    def rank_later(self, rank: float, left_share: float) -> float:
        """Return the rank once only a share of what was left is left; NaN if unknown."""
        return rank

    def before(self, one: PartState, other: PartState) -> bool:
        return one.rank < other.rank or (one.rank == other.rank and one.entry < other.entry)


class LastFirst(Order):
    def rank(self, part: PartState) -> float:
        return float(-part.entry)

    def rank_with(self, part: PartState, resource: Resource, left: float, entry: i64) -> float:
        return float(-entry)


class EarliestDeadline(Order):
    def rank(self, part: PartState) -> float:
        return float(part.task.due_ns)

    def before(self, one: PartState, other: PartState) -> bool:
        # After 104 days, the rank as a float no longer tells nanoseconds apart.
        due_ns, other_ns = one.task.due_ns, other.task.due_ns
        return due_ns < other_ns or (due_ns == other_ns and one.entry < other.entry)


class HighestPriority(Order):
    def rank(self, part: PartState) -> float:
        return -part.task.priority


class Shortest(Order):
    def rank(self, part: PartState) -> float:
        return part.left

    def rank_with(self, part: PartState, resource: Resource, left: float, entry: i64) -> float:
        return left

    def rank_later(self, rank: float, left_share: float) -> float:
        return rank * left_share


@final
class Ranking(State):
    """Work in an order, by its `rank`. Each member knows its `place`, so any can leave."""

    def __init__(self, order: Order) -> None:
        self.order = order
        self.heap = vec[PartState]()

    def first(self) -> PartState:
        return self.heap[0]

    def push(self, part: PartState) -> None:
        self.heap = append(self.heap, part)
        self._settle(part, len(self.heap) - 1)

    def remove(self, part: PartState) -> None:
        self.heap, last = pop(self.heap)
        if last is not part:
            self._settle(last, part.place)
        part.place = -1

    def in_order(self) -> list[PartState]:
        members = [(part.rank, part.entry, part) for part in self.heap]
        members.sort()
        return [member[2] for member in members]

    def _settle(self, part: PartState, gap: i64) -> None:
        heap, order = self.heap, self.order
        while gap and order.before(part, heap[(gap - 1) >> 1]):
            gap = self._move((gap - 1) >> 1, gap)
        child = 2 * gap + 1
        while child < len(heap):
            if child + 1 < len(heap) and order.before(heap[child + 1], heap[child]):
                child += 1
            if not order.before(heap[child], part):
                break
            gap = self._move(child, gap)
            child = 2 * gap + 1
        heap[gap] = part
        part.place = gap

    def _move(self, source: i64, gap: i64) -> i64:
        part = self.heap[source]
        self.heap[gap] = part
        part.place = gap
        return source
