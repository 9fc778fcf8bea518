"""One resource's queue, played forward until one more part has had its turn.

Each part is reduced to a few numbers, so that this takes a fraction of a microsecond. Times are
nanoseconds from now. `served_ns` is virtual time: the service that a part would have had by now if
it had run from the start. A running part's end is fixed in it, even while the cores are shared.
"""

import math
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from edgelark.simcore.kernel.compute.memory import Memory
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Discipline, Resource
from edgelark.simcore.kernel.core.waiting import Order
from edgelark.simcore.kernel.events.clock import Clock
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.state import State

COMING: Final[i64] = 0
WAITING: Final[i64] = 1
RUNNING: Final[i64] = 2
NO_LINE: Final[i64] = -1


@final
class Entry(State):
    def __init__(self) -> None:
        self.state: i64 = COMING
        self.arrives_ns = 0.0
        self.left_ns = 0.0  # of service, as of its last start
        self.ends_ns = 0.0  # on the scale of `served_ns`, while it runs
        self.drops_ns = 0.0  # when its deadline takes it away
        self.rank = 0.0
        self.turn: i64 = 0  # its place in the order of entry
        self.line: i64 = NO_LINE  # on a shared server, parts of one line run one after another
        # Only where parts need memory, or run in batches:
        self.bits = 0.0
        self.part: PartState | None = None
        self.since_ns = 0.0  # when it comes, or came, before any rounding to a slot

    def goes_before(self, other: "Entry") -> bool:
        return self.rank < other.rank or (self.rank == other.rank and self.turn < other.turn)


@final
class ExpectedQueue(State):
    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.entries = vec[Entry]()  # kept for the next use; the first `size` are present
        self.size: i64 = 0
        self.own = Entry()
        self.units = 1.0
        self.is_shared = False
        self.discipline = Discipline(Order())
        self.memory: Memory | None = None
        self.now_ns = self.served_ns = 0.0
        self.running = self.waiting = 0.0
        self.last_turn: i64 = 0
        # What `play` finds for the last entry:
        self.turn_ns = 0.0  # when there was room for it, which may be before it came
        self.start_ns = self.end_ns = 0.0
        self.has_guessed = False  # what a running part's rank has become

    def clear(self, resource: Resource) -> None:
        self.units, self.discipline = resource.units, resource.discipline
        self.is_shared, self.last_turn = resource.is_shared, resource.entries
        self.size, self.has_guessed, self.memory = 0, False, resource.memory
        self.now_ns = self.served_ns = self.running = self.waiting = self.turn_ns = 0.0

    def add(self, state: i64, left_ns: float) -> Entry:
        if self.size == len(self.entries):
            self.entries = append(self.entries, Entry())
        entry = self.entries[self.size]
        self.size += 1
        entry.state, entry.left_ns, entry.ends_ns = state, left_ns, left_ns
        self.running += 1.0 if state == RUNNING else 0.0
        self.waiting += 1.0 if state == WAITING else 0.0
        return entry

    def play(self) -> None:
        """Find when the entry that was added last starts and ends. It may be never."""
        own = self.own = self.entries[self.size - 1]
        self.start_ns = self.end_ns = math.inf
        runs_through = not (self.is_shared or self.discipline.preemptive)
        if self.waiting > 0.0:
            self._fill()
        while self._next_event():
            if runs_through and own.state == RUNNING:
                self.end_ns = self.now_ns + own.left_ns
                return

    def _next_event(self) -> bool:
        """Let the next part leave or arrive, and return whether there is more to find out."""
        speed = min(self.units / self.running, 1.0) if self.running > self.units else 1.0
        leaving: i64 = -1
        coming: i64 = -1
        leaves_ns = comes_ns = math.inf
        for index in range(self.size):
            entry = self.entries[index]
            if entry.state == COMING:
                if entry.arrives_ns < comes_ns:
                    coming, comes_ns = index, entry.arrives_ns
                continue
            at_ns = entry.drops_ns
            if entry.state == RUNNING:
                left_ns = max(entry.ends_ns - self.served_ns, 0.0) / speed
                at_ns = min(self.boundary_ns(self.now_ns + left_ns), at_ns)
            if at_ns < leaves_ns:
                leaving, leaves_ns = index, at_ns
        next_ns = max(min(leaves_ns, comes_ns), self.now_ns)
        if next_ns == math.inf:
            return False
        self.served_ns += speed * (next_ns - self.now_ns)
        self.now_ns = next_ns
        if comes_ns < leaves_ns:  # at one instant, parts leave first
            return self._arrive(self.entries[coming])
        if self.entries[leaving] is self.own:
            self.end_ns = next_ns
            return False
        self._leave(leaving)
        return True

    def _arrive(self, entry: Entry) -> bool:
        self.last_turn += 1
        entry.turn = self.last_turn
        if entry.drops_ns < self.now_ns:
            entry.arrives_ns = math.inf
        elif self.memory is not None and self._lacks_memory(entry):
            return self._wait(entry)
        elif self._has_room_for(entry):
            self._start(entry)
        elif self.discipline.preemptive and not self.is_shared:
            return self._wait(self._preempted_by(entry))
        else:
            return self._wait(entry)
        return True

    def _has_room_for(self, entry: Entry) -> bool:
        if not self.is_shared:
            return self.running < self.units
        for index in range(self.size if entry.line != NO_LINE else i64(0)):
            other = self.entries[index]
            if other.line == entry.line and other.state != COMING and other.turn < entry.turn:
                return False
        return True

    def _fits(self, entry: Entry, in_place_of: Entry | None) -> bool:
        bits = entry.bits
        for index in range(self.size):
            other = self.entries[index]
            bits += other.bits if other.state == RUNNING and other is not in_place_of else 0.0
        return self.memory is None or self.memory.can_hold(bits)

    def _lacks_memory(self, entry: Entry) -> bool:
        """Say whether a new entry waits for memory, or behind one that does."""
        for index in range(self.size):
            if self.entries[index].state == WAITING and self.entries[index].goes_before(entry):
                return True
        return self._has_room_for(entry) and not self._fits(entry, None)

    def _start(self, entry: Entry) -> None:
        entry.state, entry.ends_ns = RUNNING, self.served_ns + entry.left_ns
        self.running += 1.0
        if entry is self.own and self.start_ns == math.inf:
            self.start_ns = self.now_ns

    def _wait(self, entry: Entry) -> bool:
        """Queue an entry. Return False if a full queue then turns the own one away."""
        entry.state = WAITING
        self.waiting += 1.0
        if self.waiting <= self.discipline.waiting_places:
            return True
        loser: i64 = 0
        for index in range(self.size):
            other, worst = self.entries[index], self.entries[loser]
            is_older = other.state == WAITING and (
                worst.state != WAITING or other.turn < worst.turn
            )
            if is_older if self.discipline.drop_oldest else other is entry:
                loser = index
        if self.entries[loser] is self.own:
            return False
        self._leave(loser)
        return True

    def _preempted_by(self, entry: Entry) -> Entry:
        """Return who has to wait: a running entry that gives way to a new one, or else that."""
        last = entry
        for index in range(self.size):
            other = self.entries[index]
            if other.state == RUNNING:
                left_ns = max(other.ends_ns - self.served_ns, 0.0)
                if left_ns < other.left_ns < math.inf:
                    rank = self.discipline.order.rank_later(other.rank, left_ns / other.left_ns)
                    if math.isnan(rank):
                        self.has_guessed = True
                    else:
                        other.rank = rank
                other.left_ns = left_ns
                if other.rank > entry.rank and (last is entry or last.goes_before(other)):
                    last = other
        if self.memory is not None and not self._fits(entry, last):
            return entry
        if last is not entry:
            self.running -= 1.0
            self._start(entry)
        return last

    def _leave(self, index: i64) -> None:
        entries = self.entries
        entry = entries[index]
        lacked_memory = self.memory is not None and not self._fits(self.own, None)
        self.size -= 1
        for place in range(index, self.size):  # in order, since the earlier of two ties wins
            entries[place] = entries[place + 1]
        entries[self.size] = entry
        if entry.state == WAITING:
            self.waiting -= 1.0
            if self.memory is not None:  # it may have held up others
                self._fill()
            return
        was_in_the_way = (
            entry.line == self.own.line != NO_LINE if self.is_shared else self.running >= self.units
        )
        if (was_in_the_way or lacked_memory) and self.start_ns == math.inf:
            self.turn_ns = self.now_ns
        self.running -= 1.0
        if self.waiting > 0.0:
            self._fill()

    def _fill(self) -> None:
        while self.waiting > 0.0:
            first: Entry | None = None
            for index in range(self.size):
                entry = self.entries[index]
                is_better = entry.state == WAITING and (first is None or entry.goes_before(first))
                if is_better and self._has_room_for(entry):
                    first = entry
            if first is None or (self.memory is not None and not self._fits(first, None)):
                return
            self.waiting -= 1.0
            self._start(first)
            if not self.is_shared and self.running >= self.units:
                return

    def boundary_ns(self, time_ns: float) -> float:
        clock = self.clock
        if not clock.slot_ns or time_ns >= float(NEVER):
            return time_ns
        return float(clock.boundary_ns(clock.now_ns + i64(time_ns)) - clock.now_ns)
