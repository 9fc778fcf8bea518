"""Keeps a city's later events out of the heap, which would otherwise outgrow the cache."""

from collections import defaultdict
from heapq import heapify, heappush

from edgelark.simcore.kernel.clock import NEVER, Clock, Event

WORTHWHILE_EVENTS = 5000  # in the heap
_EVENTS_PER_PAGE = 300
_BEFORE_ALL = -1


class Agenda:
    """Events wait unsorted on the page for their time. Their order stays the heap's own."""

    def __init__(self, clock: Clock, expected_events: float) -> None:
        self.clock = clock
        self.page_ns = int(clock.end_ns / (1 + expected_events / _EVENTS_PER_PAGE)) + 1
        self.pages: dict[int, list[Event]] = defaultdict(list)
        self.page = 0
        clock.push = self.push
        waiting = [event for event in clock.events if event[0] < NEVER]
        clock.events[:] = [event for event in clock.events if event[0] == NEVER]
        for event in waiting:
            self.push(event)
        self._await_next_page()

    def push(self, event: Event) -> None:
        page = event[0] // self.page_ns
        if page == self.page:
            heappush(self.clock.events, event)
        else:
            self.pages[page].append(event)

    def _turn_page(self) -> None:
        self.page += 1
        self.clock.events.extend(self.pages.pop(self.page, ()))
        heapify(self.clock.events)
        self._await_next_page()

    def _await_next_page(self) -> None:
        start_ns = (self.page + 1) * self.page_ns
        heappush(self.clock.events, (start_ns, _BEFORE_ALL, 0, self._turn_page))
