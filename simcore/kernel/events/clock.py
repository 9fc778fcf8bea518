"""Time, in whole nanoseconds, and the loop over events."""

from typing import Final, final

from mypy_extensions import i64

from edgelark.simcore.errors import Standstill
from edgelark.simcore.interrupts import check
from edgelark.simcore.kernel.events.calendar import Calendar
from edgelark.simcore.kernel.events.heap import NEVER, Event, EventHeap
from edgelark.simcore.state import State

# What happens first at one instant. Work ends downstream first, so that it frees its place
# before other work comes to take it.
SERVER_ENDS: Final = 0
BACKHAUL_ENDS: Final = 1
UPLINK_ENDS: Final = 2
CPU_ENDS: Final = 3
NOTICE: Final = 4
DEADLINE: Final = 5
WORLD: Final = 6
ARRIVAL: Final = 7
SUBMISSION: Final = 8
TICK: Final = 9
PROCESS: Final = 20  # plus SimPy's own priority
BATCH_STARTS: Final = 59
SCHEDULER: Final = 60
OBSERVER: Final = 61

CROWDED: Final = 4096  # events in the heap
EVENTS_AT_ONCE: Final = 1 << 15
# Compiled code does not see Ctrl-C, and a check for it would slow the quickest events by a fifth.
# But one event may visit every node, so a large world is checked more often.
_MOST_UNCHECKED: Final = 32  # events
_NODE_VISITS_UNCHECKED: Final = 16_000


def to_ns(seconds: float) -> i64:
    """Round a time of 0 or more. One past any run is NEVER."""
    return i64(seconds * 1e9 + 0.5) if seconds < 4e9 else NEVER


def to_s(time_ns: i64) -> float:
    return float(time_ns) / 1e9


@final
class Clock(State):
    def __init__(self, end_ns: i64, patience: i64) -> None:
        self.now_ns: i64 = 0
        self.end_ns = end_ns
        self.slot_ns: i64 = 0  # 0 in continuous time
        self.patience = patience  # the most events at one instant
        self.repeats: i64 = 0
        self.turns: i64 = 0
        self.running = False
        self.unchecked: i64 = _MOST_UNCHECKED  # events between two checks for Ctrl-C
        self.events_to_check: i64 = 0
        self.broken_by = ""  # what left an event half done, after which the run cannot go on
        self.heap = EventHeap()
        self.calendar: Calendar | None = None
        self.look_ns: i64 = NEVER
        self.onlooker = Event()

    def schedule(self, at_ns: i64, phase: i64, event: Event) -> None:
        """Let an event happen, if its time is within the run, after the others of its phase."""
        self.turns += 1
        self.schedule_in_turn(at_ns, phase, self.turns, event)

    def schedule_in_turn(self, at_ns: i64, phase: i64, turn: i64, event: Event) -> None:
        if at_ns <= self.end_ns:
            calendar = self.calendar
            if calendar is not None and at_ns >= calendar.horizon_ns:
                calendar.park(at_ns, phase << 56 | turn, event)
            else:
                self.heap.push(at_ns, phase << 56 | turn, event)

    def look_after(self, time_ns: i64, onlooker: Event) -> None:
        """Call an onlooker as a time passes. It is no event, so nothing steps to it or peeks it."""
        self.look_ns, self.onlooker = time_ns, onlooker

    def boundary_ns(self, time_ns: i64) -> i64:
        """Return the first boundary of a slot at or after a time. Without slots, that time."""
        slot_ns = self.slot_ns
        if not slot_ns:
            return time_ns
        return NEVER if time_ns >= NEVER else min(time_ns + -time_ns % slot_ns, NEVER)

    def step_end_ns(self, ready_ns: i64, length_ns: i64) -> i64:
        """Return when a step of some length ends that could start at `ready_ns`."""
        start_ns = self.boundary_ns(ready_ns)
        return self.boundary_ns(start_ns + min(length_ns, NEVER - start_ns))

    def is_mid_slot(self) -> bool:
        return self.slot_ns != 0 and self.now_ns % self.slot_ns != 0

    def next_ns(self) -> i64:
        """Return the time of the next event, or NEVER."""
        calendar = self.calendar
        if calendar is not None:
            while not self.heap.size and not calendar.is_empty():
                calendar.turn()
        return self.heap.first_ns()

    def step(self) -> None:
        """Let the next event happen. There must be one."""
        self._happen(self.next_ns())

    def advance(self, until_ns: i64, events: i64) -> bool:
        """Run events up to and including a time, or until one clears `running`.

        Return False after so many `events`. Call it within `interrupts.between_events`.
        """
        if self.calendar is None and self.heap.size > CROWDED:
            self.use_calendar()
        self.running = True
        while events:
            events -= 1
            at_ns = self.next_ns()
            if at_ns > until_ns:
                return True
            self.events_to_check -= 1
            if self.events_to_check < 0:
                self.events_to_check = self.unchecked
                check()
            self._happen(at_ns)
            if not self.running:
                return True
        return False

    def pace_checks(self, nodes: i64) -> None:
        self.unchecked = min(_NODE_VISITS_UNCHECKED // (nodes + 1), _MOST_UNCHECKED)

    def check_soon(self) -> None:
        self.events_to_check = 0

    def use_calendar(self) -> None:
        self.calendar = Calendar(self.heap, self.heap.size // 2 + 1)

    def skip_to(self, time_ns: i64) -> None:
        """Move on to a time before which nothing is left to happen."""
        if time_ns > self.now_ns:
            self._let_look(time_ns)
            self.now_ns, self.repeats = time_ns, 0

    def _let_look(self, before_ns: i64) -> None:
        while self.look_ns < before_ns:
            self.now_ns, self.look_ns = self.look_ns, NEVER
            self.onlooker.happen()

    def _happen(self, at_ns: i64) -> None:
        self.repeats = self.repeats + 1 if at_ns == self.now_ns else i64(0)
        if self.repeats > self.patience:
            raise Standstill(to_s(at_ns))
        if self.look_ns < at_ns:
            self._let_look(at_ns)
        self.now_ns = at_ns
        self.heap.pop().happen()
