"""Keeps a city's later events out of the heap, which would otherwise outgrow the cache."""

from heapq import heapify, heappop, heappush

from edgelark.simcore.kernel.clock import NEVER, Clock, Event

WORTHWHILE_EVENTS = 5000  # in the heap
_EVENTS_PER_PAGE = 300
_BEFORE_ALL = -1


class Agenda:
    """Events wait unsorted on the page for their time. Their order stays the heap's own."""

    def __init__(self, clock: Clock, expected_events: float) -> None:
        self.clock = clock
        self.page_ns = int(clock.end_ns / (1 + expected_events / _EVENTS_PER_PAGE)) + 1
        self.pages: dict[int, list[Event]] = {}
        self.numbers: list[int] = []  # of those pages, as a heap
        self.page = -1  # all up to this one is in the clock's heap
        clock.push = self.push
        waiting = [event for event in clock.events if event[0] < NEVER]
        clock.events[:] = [event for event in clock.events if event[0] == NEVER]
        for event in waiting:
            self.push(event)
        self._turn_page()

    def push(self, event: Event) -> None:
        page = event[0] // self.page_ns
        if page <= self.page:
            heappush(self.clock.events, event)
        elif (others := self.pages.get(page)) is not None:
            others.append(event)
        else:
            self.pages[page] = [event]
            heappush(self.numbers, page)

    def _turn_page(self) -> None:
        if not self.numbers:
            self.page = NEVER
            return
        self.page = heappop(self.numbers)
        events = self.clock.events
        events.extend(self.pages.pop(self.page))
        events.append(((self.page + 1) * self.page_ns, _BEFORE_ALL, 0, self._turn_page))
        heapify(events)
