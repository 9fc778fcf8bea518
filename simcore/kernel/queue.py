"""The one queue-and-server mechanism behind processors, uplinks and backhaul links."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from math import floor
from typing import TYPE_CHECKING

from edgelark.simcore.kernel.clock import (
    BACKHAUL_ENDS,
    CPU_ENDS,
    NEVER,
    SERVER_ENDS,
    UPLINK_ENDS,
    Clock,
)
from edgelark.simcore.kernel.line import RANKS, Line, Rank
from edgelark.simcore.kernel.work import (
    BACKHAUL,
    CPU,
    CPU_WAIT,
    OFF,
    RESOURCES,
    UPLINK,
    UPLINK_WAIT,
    Job,
    Work,
)

if TYPE_CHECKING:
    from edgelark.simcore.kernel.supply import Supply

# By rank: the resource, and the stages of waiting for it and of being served.
_KINDS = {
    SERVER_ENDS: ("cpu", CPU_WAIT, CPU),
    CPU_ENDS: ("cpu", CPU_WAIT, CPU),
    UPLINK_ENDS: ("uplink", UPLINK_WAIT, UPLINK),
    BACKHAUL_ENDS: ("backhaul", BACKHAUL, BACKHAUL),
}


@dataclass(frozen=True, slots=True)
class Discipline:
    """Who is served next, and who is turned away."""

    rank: Rank = RANKS["fcfs"]
    preemptive: bool = False
    waiting_places: float = math.inf
    drop_oldest: bool = False
    overflow: Callable[[Job], None] | None = None


class Server:
    """One core or link. It is a `Timer` for the end of its work, written out for speed."""

    __slots__ = ("after", "before", "clock", "due_ns", "pending_ns", "queue", "rings", "work")

    def __init__(self, queue: Queue) -> None:
        self.queue = queue
        self.clock = queue.clock
        self.due_ns = self.pending_ns = NEVER
        self.work: Work | None = None
        # Its neighbours among the busy, or the next idle one. In a city, a dict costs cache misses.
        self.before: Server | None = None
        self.after: Server | None = None
        self.rings = self.ring  # bound once, not for each event

    def ring(self) -> None:
        now_ns = self.clock.now_ns
        if now_ns == self.pending_ns:
            self.pending_ns = NEVER
            if self.work is None:
                return
            if now_ns == self.due_ns:
                self.queue.finish(self.work)
            elif self.due_ns <= self.clock.end_ns:
                self.pending_ns = self.due_ns
                self.clock.call(self.due_ns, self.queue.rank, self.rings)


class Queue:
    """Work waits for one of `servers`, then drains at a rate that may change in flight.

    A subclass says in `serve` what rate and power the work gets, through `pace`.
    """

    # fmt: off
    __slots__ = (
        "bills_task", "busy_ns", "busy_stage", "by_age", "clock", "code", "discipline", "entries",
        "first", "horizon_ns", "idle", "last", "node", "on", "rank", "resource", "running_parts",
        "servers", "supply", "used_j", "wait_stage", "waiting", "waiting_amount", "waiting_parts",
    )
    # fmt: on

    def __init__(
        self, clock: Clock, node: str, rank: int, servers: float, discipline: Discipline
    ) -> None:
        self.clock = clock
        self.node = node
        self.resource, self.wait_stage, self.busy_stage = _KINDS[rank]
        self.code = RESOURCES.index(self.resource)
        self.rank = rank
        self.bills_task = rank != SERVER_ENDS  # a task's energy is its device's alone
        self.servers = servers
        self.discipline = discipline
        self.supply: Supply | None = None
        self.horizon_ns = clock.end_ns  # rates are set anew by then, so later ends can wait
        self.on = True
        self.running_parts = 0
        self.first: Server | None = None  # of the busy, in the order that they started
        self.last: Server | None = None
        self.waiting = Line(discipline.rank)
        self.waiting_parts = 0
        self.waiting_amount = 0.0
        self.by_age = Line(RANKS["fcfs"]) if discipline.drop_oldest else None
        self.idle: Server | None = Server(self)  # the first of a chain, which grows at need
        self.entries = 0
        self.used_j = 0.0
        self.busy_ns = 0.0

    @property
    def running(self) -> list[Work]:
        found, server = [], self.first
        while server is not None and server.work is not None:
            found.append(server.work)
            server = server.after
        return found

    def serve(self, work: Work) -> None:
        """Give work that holds a server its rate."""
        raise NotImplementedError

    def release(self, work: Work) -> None:
        """Give back whatever `serve` took."""

    def enter(self, work: Work, amount: float) -> None:
        work.total = work.left = amount
        work.queue = self
        work.entry = self.entries = self.entries + 1
        if self.running_parts < self.servers and self.on:
            self._start(work)
        elif self.discipline.preemptive and self.on and (loser := self._outranked_by(work)):
            self._stop(loser)
            self._start(work)
            self._wait(loser)
        else:
            self._wait(work)

    def pace(self, work: Work, rate: float, power_w: float, why: str = "") -> None:
        """Settle the past at the old rate, then predict the end at the new one."""
        clock = self.clock
        now_ns = clock.now_ns
        if now_ns != work.since_ns:
            if work.rate and rate and power_w == work.power_w:  # time and energy just run on
                left = work.left - work.rate * ((now_ns - work.paced_ns) / 1e9)
                work.left = left if left > 0.0 else 0.0
            else:
                self.settle(work)
        work.paced_ns = now_ns
        server = work.server
        if rate:
            work.stage = self.busy_stage
            try:
                server.due_ns = due_ns = now_ns + floor(work.left / rate * 1e9 + 0.5)
            except OverflowError:
                server.due_ns = due_ns = NEVER
            if due_ns <= self.horizon_ns and due_ns < server.pending_ns:
                server.pending_ns = due_ns
                clock.push((due_ns, self.rank, clock.serial(), server.rings))
        else:
            work.stage = self.wait_stage if self.on else OFF
            server.due_ns = NEVER
            power_w = 0.0
        if clock.trace is not None:
            clock.trace.paced(self, work, rate, power_w, why)
        work.rate = rate
        if power_w != work.power_w:
            if self.supply is not None:
                self.supply.change_load(work.power_w, power_w)
            work.power_w = power_w

    def settle(self, work: Work) -> None:
        """Bring running work's progress, time and energy up to the present."""
        now_ns = self.clock.now_ns
        elapsed_ns = now_ns - work.since_ns
        work.since_ns = now_ns
        work.times_ns[work.stage] += elapsed_ns
        if work.rate and elapsed_ns:
            work.left = max(work.left - work.rate * ((now_ns - work.paced_ns) / 1e9), 0.0)
            work.paced_ns = now_ns
            self.busy_ns += elapsed_ns
            energy_j = work.power_w * (elapsed_ns / 1e9)
            self.used_j += energy_j
            if self.bills_task:
                work.job.energy_j += energy_j

    def finish(self, work: Work) -> None:
        """Let work go on that has ended its step. It is `_stop`, less what an end makes moot."""
        clock = self.clock
        if clock.trace is not None:
            clock.trace.finished(self, work)
        elapsed_ns = clock.now_ns - work.since_ns
        work.since_ns = clock.now_ns
        work.times_ns[work.stage] += elapsed_ns
        self.busy_ns += elapsed_ns
        work.rate = 0.0
        if power_w := work.power_w:
            energy_j = power_w * (elapsed_ns / 1e9)
            self.used_j += energy_j
            if self.bills_task:
                work.job.energy_j += energy_j
            if self.supply is not None:
                self.supply.change_load(power_w, 0.0)
            work.power_w = 0.0
        self._vacate(work)
        work.queue = None
        if self.waiting_parts:
            self.dispatch()
        work.then(work)

    def withdraw(self, work: Work) -> None:
        """Take work away unfinished. The caller calls `dispatch` once all of it is out."""
        if work in self.waiting.members:
            self.waiting.remove(work)
            self._stop_waiting(work)
        else:
            self._stop(work)
        work.queue = None

    def dispatch(self) -> None:
        while self.running_parts < self.servers and self.on and self.waiting_parts:
            work = self.waiting.pop()
            self._stop_waiting(work)
            self._start(work)

    def freeze(self) -> None:
        """The device has gone off: running work keeps its server and its progress."""
        self.on = False
        for work in reversed(self.running):
            self.release(work)
            self.pace(work, 0.0, 0.0, "off")

    def thaw(self) -> None:
        self.on = True
        for work in self.running:
            self.serve(work)
        self.dispatch()
        while self.discipline.preemptive and self.waiting_parts:
            work = self.waiting.first()
            if not (loser := self._outranked_by(work)):
                break
            self._stop(loser)
            self.dispatch()
            self._wait(loser)

    def settle_all(self) -> None:
        for work in self.running:
            self.settle(work)

    def close(self, work: Work) -> None:
        """Book the time of work that is still here when the run ends."""
        if work in self.waiting.members:
            self._book_off_time(work)
        work.spend(self.clock.now_ns)

    def remaining(self, work: Work) -> float:
        """Return what is left of work now. Looking changes nothing, not even rounding."""
        if work.rate and (elapsed_ns := self.clock.now_ns - work.paced_ns):
            return max(work.left - work.rate * elapsed_ns / 1e9, 0.0)
        return work.left

    def unsettled_j(self) -> float:
        if not self.running_parts:
            return 0.0
        now_ns = self.clock.now_ns
        return sum([work.power_w * (now_ns - work.since_ns) for work in self.running]) / 1e9

    def backlog(self) -> float:
        """Return the bits or cycles that are here, running or waiting."""
        total = self.waiting_amount
        for work in self.running:
            total += self.remaining(work)
        return total

    def _start(self, work: Work) -> None:
        self.running_parts += 1
        server = work.server = self.idle or Server(self)
        self.idle = server.after
        server.work, server.before, server.after = work, self.last, None
        if self.last is None:
            self.first = server
        else:
            self.last.after = server
        self.last = server
        self.serve(work)

    def _stop(self, work: Work) -> None:
        self.settle(work)
        work.rate = 0.0
        if work.power_w:
            if self.supply:
                self.supply.change_load(work.power_w, 0.0)
            work.power_w = 0.0
        self._vacate(work)

    def _vacate(self, work: Work) -> None:
        server = work.server
        before, after = server.before, server.after
        if before is None:
            self.first = after
        else:
            before.after = after
        if after is None:
            self.last = before
        else:
            after.before = before
        server.work, server.after = None, self.idle
        self.idle = server
        self.running_parts -= 1
        self.release(work)

    def _outranked_by(self, work: Work) -> Work | None:
        self.settle_all()
        rank = self.discipline.rank
        last = max(self.running, key=lambda other: (rank(other), other.entry))
        return last if rank(work) < rank(last) else None

    def _wait(self, work: Work) -> None:
        work.stage = self.wait_stage
        if self.supply:
            work.off_mark_ns = self.supply.off_ns()
        self.waiting.push(work)
        self.waiting_parts += 1
        self.waiting_amount += work.left
        if self.by_age:
            self.by_age.push(work)
        if self.clock.trace:
            self.clock.trace.queued(self, work)
        # While the device is off, work that would have had a free server takes no place.
        discipline, free = self.discipline, self.servers - self.running_parts
        if self.waiting_parts > discipline.waiting_places + free and discipline.overflow:
            discipline.overflow((self.by_age.first() if self.by_age else work).job)

    def _stop_waiting(self, work: Work) -> None:
        self.waiting_parts -= 1
        self.waiting_amount = self.waiting_amount - work.left if self.waiting_parts else 0.0
        if self.by_age:
            self.by_age.remove(work)
        if self.supply:
            self._book_off_time(work)
        work.spend(self.clock.now_ns)

    def _book_off_time(self, work: Work) -> None:
        # Counted from the supply's own total, so that going off need not visit a long queue.
        if self.supply:
            off_ns = self.supply.off_ns() - work.off_mark_ns
            work.off_mark_ns += off_ns
            work.times_ns[OFF] += off_ns
            work.since_ns += off_ns
