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
    entry is a time and the number of a place, where the event and its order stay. Most events
    push another, so `pop` leaves a gap at the top for that one to fill.
    """

    def __init__(self) -> None:
        self.entries = vec[i64]([NEVER, 0])  # the free places stand behind the last entry
        self.orders = vec[i64]([0])
        self.events = vec[Event]([Event()])
        self.size: i64 = 0
        self.has_gap = False

    def first_ns(self) -> i64:
        if self.has_gap:
            self._close_gap()
        return self.entries[0] if self.size else NEVER

    def first_order(self) -> i64:
        if self.has_gap:
            self._close_gap()
        return self.orders[self.entries[1]]

    def push(self, at_ns: i64, order: i64, event: Event) -> None:
        size = self.size
        if size == len(self.orders):
            self.entries = append(append(self.entries, 0), size)
            self.orders = append(self.orders, 0)
            self.events = append(self.events, event)
        place = self.entries[i64(1) if self.has_gap else 2 * size + 1]
        self.orders[place] = order
        self.events[place] = event
        self.size = size + 1
        if self.has_gap:
            self._sink(at_ns, place)
        else:
            self._rise(2 * size, at_ns, place)

    def pop(self) -> Event:
        if self.has_gap:
            self._close_gap()
        self.size -= 1
        self.has_gap = True
        return self.events[self.entries[1]]

    def _close_gap(self) -> None:
        entries, last = self.entries, 2 * self.size
        place, entries[last + 1] = entries[last + 1], entries[1]
        self._sink(entries[last], place)

    def _sink(self, at_ns: i64, place: i64) -> None:
        """Fill the gap with an entry, and let it sink to where it belongs."""
        entries, last = self.entries, 2 * self.size - 2
        gap: i64 = 0
        child: i64 = 2
        while child <= last:
            child_ns = entries[child]
            if child < last:
                right_ns = entries[child + 2]
                if right_ns == child_ns:
                    child += 2 * i64(self._is_before(entries[child + 3], entries[child + 1]))
                else:
                    child += 2 * i64(right_ns < child_ns)
                    child_ns = min(right_ns, child_ns)
            other = entries[child + 1]
            if child_ns >= at_ns and (child_ns > at_ns or not self._is_before(other, place)):
                break
            entries[gap] = child_ns
            entries[gap + 1] = other
            gap = child
            child = 2 * child + 2
        entries[gap] = at_ns
        entries[gap + 1] = place
        self.has_gap = False

    def _is_before(self, place: i64, other: i64) -> bool:
        return self.orders[place] < self.orders[other]

    def _rise(self, gap: i64, at_ns: i64, place: i64) -> None:
        entries = self.entries
        while gap:
            parent = ((gap - 2) >> 2) << 1
            parent_ns = entries[parent]
            if parent_ns < at_ns:
                break
            other = entries[parent + 1]
            if parent_ns == at_ns and not self._is_before(place, other):
                break
            entries[gap] = parent_ns
            entries[gap + 1] = other
            gap = parent
        entries[gap] = at_ns
        entries[gap + 1] = place
