"""A batching processor's queue, played forward until one more part's batch has started.

It takes the entries of an `ExpectedQueue`, and its times are nanoseconds from now too. Under a
steady load, mean parts are expected behind the last one that is known, at the recent rate.
"""

import math
from typing import cast, final

from edgelark.simcore.kernel.compute.batching import Batch, Batching
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Unit
from edgelark.simcore.kernel.core.stage import StageState
from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.kernel.events.duration import duration_ns
from edgelark.simcore.kernel.lookahead.expected_queue import (
    COMING,
    RUNNING,
    WAITING,
    Entry,
    ExpectedQueue,
)
from edgelark.simcore.state import State


@final
class ExpectedBatches(State):
    """The entry that was added last is that of `stage`. A running one ends at its `ends_ns`."""

    def __init__(self, queue: ExpectedQueue, server: Batching, stage: StageState) -> None:
        self.queue = queue
        self.server = server
        self.stage = stage
        self.own = queue.entries[queue.size - 1]
        self.now_ns = 0.0
        self.coming: list[Entry] = []
        self.waiting: list[Entry] = []  # in the queue's order
        self.running: list[list[Entry]] = []  # by batch
        batches: dict[Batch, list[Entry]] = {}
        for index in range(queue.size):
            entry = queue.entries[index]
            part = cast(PartState, entry.part)
            if entry.state == COMING:
                self.coming.append(entry)
            elif entry.state == WAITING:
                entry.since_ns = float(part.paced_ns - server.clock.now_ns)
                self._line_up(entry)
            else:
                entry.ends_ns = queue.boundary_ns(self._left_ns(part))
                batches.setdefault(server.batch_of[part], []).append(entry)
        self.running = list(batches.values())
        self.expected: list[Entry] = []
        self.has_expected_mates = False  # in the stage's batch
        self.gap_ns = server.joiners.gap_ns()
        # Half a gap, so that their number in any time is rounded to the nearest.
        self.next_expected_ns = max([each.arrives_ns for each in self.coming]) + self.gap_ns / 2.0

    def play(self) -> None:
        """Set the stage's `turn_s`, and its `slowdown` and energy in the batch that it joins."""
        self.stage.turn_s, self.now_ns = math.inf, self.queue.boundary_ns(0.0)
        while self.now_ns < math.inf:
            self._let_leave()
            self._start_batches(False)
            for entry in [each for each in self.coming if each.arrives_ns <= self.now_ns]:
                self.coming.remove(entry)
                if self.own.state != RUNNING and entry.drops_ns >= self.now_ns:
                    self._arrive(entry)
            self._let_expected_come()
            self._start_batches(True)
            if self.own not in self.coming and self.own not in self.waiting:
                return
            self.now_ns = self.queue.boundary_ns(self._next_ns())

    def _left_ns(self, part: PartState) -> float:
        if part.rate != 0.0:
            return float(cast(Unit, part.unit).due_ns - self.server.clock.now_ns)
        return float(duration_ns(self.server.left_s(part)))

    def _next_ns(self) -> float:
        times_ns = [entry.arrives_ns for entry in self.coming]
        times_ns.append(self.next_expected_ns)
        times_ns += [entry.drops_ns for entry in self.waiting]
        times_ns += [min(each.ends_ns, each.drops_ns) for batch in self.running for each in batch]
        if self._wait_ends_ns() > self.now_ns:
            times_ns.append(self._wait_ends_ns())
        return min(times_ns, default=math.inf)

    def _wait_ends_ns(self) -> float:
        since_ns = min([entry.since_ns for entry in self.waiting], default=math.inf)
        return since_ns + float(self.server.rule.wait_ns)

    def _let_leave(self) -> None:
        now_ns = self.now_ns
        self.waiting = [entry for entry in self.waiting if entry.drops_ns > now_ns]
        batches = [
            [e for e in each if min(e.ends_ns, e.drops_ns) > now_ns] for each in self.running
        ]
        self.running = [batch for batch in batches if batch]

    def _line_up(self, entry: Entry) -> None:
        place = len(self.waiting)
        while place and entry.goes_before(self.waiting[place - 1]):
            place -= 1
        self.waiting.insert(place, entry)

    def _arrive(self, entry: Entry) -> None:
        self.queue.last_turn += 1
        entry.state, entry.turn = WAITING, self.queue.last_turn
        self._line_up(entry)
        discipline = self.server.discipline
        free = self.server.units - float(len(self.running))
        starting = self.server.taken_at_once(free, self._is_ready(True))
        if len(self.waiting) > discipline.waiting_places + min(starting, float(self._fitting())):
            loser = entry
            for other in self.waiting:
                loser = other if discipline.drop_oldest and other.turn < loser.turn else loser
            self.waiting.remove(loser)
        self._start_batches(False)

    def _let_expected_come(self) -> None:
        """They go last in any order, take no place from others, and fill one batch at most."""
        joiners = self.server.joiners
        while self.next_expected_ns <= self.now_ns and self.own.state != RUNNING:
            is_enough = len(self.expected) + 1 >= self.server.rule.size
            if is_enough or len(self.waiting) >= self.server.discipline.waiting_places:
                self.next_expected_ns = math.inf
                return
            entry = Entry()
            entry.part, entry.bits = self.own.part, joiners.bits / joiners.parts
            entry.since_ns, entry.drops_ns, entry.rank = self.now_ns, math.inf, math.inf
            self.expected.append(entry)
            self.waiting.append(entry)
            self.next_expected_ns += self.gap_ns
            self._start_batches(False)

    def _cycles(self, entry: Entry) -> float:
        if entry is self.own:
            return self.stage.amount
        if entry.part is self.own.part and entry in self.expected:
            return self.server.joiners.cycles / self.server.joiners.parts
        return cast(PartState, entry.part).cycles

    def _fitting(self) -> int:
        """Return how many of the waiting parts fit in the memory, from the first on."""
        memory = self.server.memory
        if memory is None:
            return len(self.waiting)
        bits = sum([entry.bits for batch in self.running for entry in batch])
        for count, entry in enumerate(self.waiting):
            bits += entry.bits
            if not memory.can_hold(bits):
                return count
        return len(self.waiting)

    def _is_ready(self, is_due: bool) -> bool:
        is_full = len(self.waiting) >= self.server.rule.size
        return is_full or (is_due and self._wait_ends_ns() <= self.now_ns)

    def _start_batches(self, is_due: bool) -> None:
        server, stage = self.server, self.stage
        while len(self.running) < server.units and self._is_ready(is_due):
            count = min(self._fitting(), int(server.rule.size))
            if not count:
                return
            members, self.waiting = self.waiting[:count], self.waiting[count:]
            batch = Batch(server.rule.overhead_s)
            for entry in members:
                server.count_in(batch, cast(PartState, entry.part), self._cycles(entry))
            ends_ns = self.queue.boundary_ns(self.now_ns + float(duration_ns(batch.length_s())))
            for entry in members:
                entry.state, entry.ends_ns = RUNNING, ends_ns
            self.running.append(members)
            if self.own in members and batch.length_s() < math.inf:
                self.has_expected_mates = members[-1] in self.expected
                stage.turn_s = self.now_ns * to_s(1)
                stage.slowdown = batch.length_s() / stage.length_s if stage.length_s else 1.0
                power_w = batch.power_w * stage.amount / batch.cycles
                stage.energy_j = (power_w + server.chip.busy_w / count) * batch.length_s()
