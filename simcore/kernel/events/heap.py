"""Events, and a binary heap of them."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from edgelark.simcore.kernel.events.linked_set import Linked
from edgelark.simcore.state import State

# 146 years in nanoseconds. Two such times still add up within 64 bits.
NEVER: Final[i64] = 2**62 - 1


class Event(Linked):
    def happen(self) -> None:
        raise NotImplementedError


@final
class EventHeap(State):
    """Gives events by time, and then by order.

    Only numbers move in the heap, since moving an object would touch its reference count. Each
    entry is a time and the number of a place, where the event and its order stay.
    """

    def __init__(self) -> None:
        self.entries = vec[i64]([NEVER, 0])  # the free places stand behind the last entry
        self.orders = vec[i64]([0])
        self.events = vec[Event]([Event()])
        self.size: i64 = 0

    def first_ns(self) -> i64:
        return self.entries[0] if self.size else NEVER

    def first_order(self) -> i64:
        return self.orders[self.entries[1]]

    def push(self, at_ns: i64, order: i64, event: Event) -> None:
        size = self.size
        if size == len(self.orders):
            self.entries = append(append(self.entries, 0), size)
            self.orders = append(self.orders, 0)
            self.events = append(self.events, event)
        place = self.entries[2 * size + 1]
        self.orders[place] = order
        self.events[place] = event
        self.size = size + 1
        self._rise(2 * size, at_ns, place)

    def pop(self) -> Event:
        """Sink the gap to a leaf and fill it from below, which takes half the comparisons."""
        entries = self.entries
        place = entries[1]
        self.size -= 1
        last = 2 * self.size
        gap: i64 = 0
        child: i64 = 2
        while child < last:
            # A right child that is the last entry is still in place, and may as well move up.
            left_ns, right_ns = entries[child], entries[child + 2]
            if left_ns == right_ns:
                child += 2 * i64(self.orders[entries[child + 3]] < self.orders[entries[child + 1]])
            else:
                child += 2 * i64(right_ns < left_ns)
            if child == last:
                break
            entries[gap] = entries[child]
            entries[gap + 1] = entries[child + 1]
            gap = child
            child = 2 * child + 2
        self._rise(gap, entries[last], entries[last + 1])
        entries[last + 1] = place
        return self.events[place]

    def _rise(self, gap: i64, at_ns: i64, place: i64) -> None:
        entries = self.entries
        while gap:
            parent = ((gap - 2) >> 2) << 1
            parent_ns = entries[parent]
            if parent_ns < at_ns:
                break
            other = entries[parent + 1]
            if parent_ns == at_ns and self.orders[other] <= self.orders[place]:
                break
            entries[gap] = parent_ns
            entries[gap + 1] = other
            gap = parent
        entries[gap] = at_ns
        entries[gap + 1] = place
