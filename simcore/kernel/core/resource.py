"""Wait, then drain: the one mechanism behind processors, uplinks, downlinks and backhaul links."""

from __future__ import annotations

import math
from heapq import heapify, heappop, heappush
from typing import TYPE_CHECKING, cast, final

from mypy_extensions import i64

from edgelark.simcore import vocabulary as words
from edgelark.simcore.kernel.core.claim import Claim
from edgelark.simcore.kernel.core.job import Dispatcher, Work
from edgelark.simcore.kernel.core.slots import Slots
from edgelark.simcore.kernel.core.tracer import Tracer
from edgelark.simcore.kernel.core.waiting import Order, Ranking
from edgelark.simcore.kernel.events.chain import Chain
from edgelark.simcore.kernel.events.clock import Clock, to_s
from edgelark.simcore.kernel.events.duration import duration_ns
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.kernel.events.stopwatch import Stopwatch
from edgelark.simcore.kernel.events.timer import Timer
from edgelark.simcore.state import Constant, State

if TYPE_CHECKING:
    from edgelark.simcore.kernel.energy.supply import Supply


@final
class Context(State):
    """What every model of one run is given."""

    def __init__(self, clock: Clock, trace: Tracer, router: Dispatcher) -> None:
        self.clock = clock
        self.trace = trace
        self.router = router


@final
class Kind(Constant):
    def __init__(
        self, label: str, name: str, phase: i64, stages: tuple[int, int], of_device: bool
    ) -> None:
        self.label = label  # among the loads
        self.name = name  # in the trace
        self.code: i64 = words.RESOURCES.index(name)
        self.phase = phase  # of its ends, within an instant
        self.wait_stage: i64 = stages[0]
        self.busy_stage: i64 = stages[1]
        self.of_device = of_device  # a task's energy is its device's alone


@final
class Discipline(State):
    """Who is served next, and who is turned away."""

    def __init__(
        self,
        order: Order,
        preemptive: bool = False,
        waiting_places: float = math.inf,
        drop_oldest: bool = False,
    ) -> None:
        self.order = order
        self.preemptive = preemptive
        self.waiting_places = waiting_places
        self.drop_oldest = drop_oldest


class Unit(Timer):
    """One core or link, and the timer for the end of its work."""

    def __init__(self, resource: Resource) -> None:
        super().__init__(resource.clock, resource.kind.phase)
        self.resource = resource
        self.work: Work | None = None
        self.next_idle: Unit | None = None
        self.horizon_ns: i64 = NEVER  # its rate is set anew by then, so a later end can wait
        # With slots, its work stands still until a boundary, before its start or after its end:
        self.is_early = False
        self.is_drained = False
        self.kept_rate = 0.0  # what it would have otherwise
        self.kept_w = 0.0

    def ring(self) -> None:
        work, slots = self.work, self.resource.slots
        if work is not None and (slots is None or not slots.keeps(work, self)):
            self.resource.finish(work)


class Resource(State):
    """Work waits for one of `units`, then drains at a rate that may change in flight.

    A subclass says in `serve` what rate and power the work gets, through `pace`.
    """

    def __init__(
        self, context: Context, node: str, kind: Kind, units: float, discipline: Discipline
    ) -> None:
        self.clock = context.clock
        self.trace = context.trace
        self.router = context.router
        self.node = node
        self.code = context.trace.code(node)
        self.kind = kind
        self.units = units
        self.most_running: i64 = int(min(units, 1e18))  # the same, for a quicker test
        self.discipline = discipline
        self.supply: Supply | None = None  # on the grid, until a supply feeds it
        self.on = True
        self.running: Chain[Work] = Chain()
        self.idle: Unit | None = None
        self.waiting: Ranking | None = None  # until something first waits
        self.waiting_parts: i64 = 0
        self.waiting_amount = 0.0
        self.by_age: list[tuple[int, Work]] | None = None  # some may wait here no longer
        self.entries: i64 = 0
        self.used_j = 0.0
        self.busy_ns = 0.0
        self.cut_off: Stopwatch | None = None  # while work that holds a link has no station
        self.slots: Slots | None = None
        if context.clock.slot_ns:
            self.slots = Slots(context.clock, self)

    def serve(self, work: Work) -> None:
        """Give work that holds a unit its rate."""
        raise NotImplementedError

    def release(self, work: Work) -> None:
        """Give back whatever `serve` took."""

    def new_unit(self) -> Unit:
        return Unit(self)

    def places(self) -> float:
        """Return how many parts it serves at once."""
        return self.units

    def divide(self, claims: list[Claim]) -> None:
        """Set the speed and power of one task's parts that it would serve side by side."""

    def has_room(self) -> bool:
        return self.running.size < self.most_running and self.on

    def enter(self, work: Work, amount: float) -> None:
        self.register(work, amount)
        if self.slots is not None and not self.slots.admits():
            self._wait(work)
        elif self.has_room():
            self._start(work)
        elif self.discipline.preemptive and self.on and (loser := self._outranked_by(work)):
            self._stop(loser)
            self._start(work)
            self._wait(loser)
        else:
            self._wait(work)

    def register(self, work: Work, amount: float) -> None:
        work.total = amount
        work.left = amount
        work.resource = self
        self.entries += 1
        work.entry = self.entries

    def pace(self, work: Work, rate: float, power_w: float, why: str) -> None:
        """Settle the past at the old rate, then predict the end at the new one."""
        now_ns, unit = self.clock.now_ns, cast(Unit, work.unit)
        if self.slots is not None and self.slots.defers(work, unit, rate, power_w):
            return
        if now_ns != work.since_ns:
            if work.rate and rate and power_w == work.power_w:  # time and energy just run on
                work.left = self.remaining(work)
            else:
                self.settle(work)
        work.paced_ns = now_ns
        if rate:
            work.stage = self.kind.busy_stage
            due_ns = now_ns + duration_ns(work.left / rate)
            if due_ns <= unit.horizon_ns:
                unit.set(due_ns)
            else:
                unit.due_ns = due_ns
        else:
            work.stage = self.kind.wait_stage if self.on else words.OFF
            unit.due_ns = NEVER
            power_w = 0.0
        self.trace.paced(work, rate, power_w, why)
        work.rate = rate
        self._draw(work, power_w)

    def settle(self, work: Work) -> None:
        """Bring running work's progress, time and energy up to the present."""
        now_ns = self.clock.now_ns
        elapsed_ns = work.spend(now_ns)
        if work.rate and elapsed_ns:
            work.left = self.remaining(work)
            work.paced_ns = now_ns
            self.busy_ns += float(elapsed_ns)
            if work.power_w:
                energy_j = work.power_w * to_s(elapsed_ns)
                self.used_j += energy_j
                if self.kind.of_device:
                    work.job.energy_j += energy_j
        elif self.slots is not None and is_drained(work):
            self.busy_ns += float(elapsed_ns)

    def finish(self, work: Work) -> None:
        """Let work go on that has drained."""
        self.trace.finished(work)
        self.withdraw(work)
        self.dispatch()
        self.router.resume(work)

    def withdraw(self, work: Work) -> None:
        """Take work away. The caller calls `dispatch` once all that goes is out."""
        if work.unit is None:
            self._stop_waiting(work)
        else:
            self._stop(work)
        work.resource = None

    def dispatch(self) -> None:
        while self.waiting_parts and self.has_room():
            if self.slots is not None and self.slots.is_closed():
                return
            work = cast(Ranking, self.waiting).first()
            self._stop_waiting(work)
            self._start(work)

    def freeze(self) -> None:
        """The device has gone off: running work keeps its unit and its progress."""
        self.on = False
        for work in reversed(self.running.members()):
            self.release(work)
            self.pace(work, 0.0, 0.0, "off")

    def thaw(self) -> None:
        self.on = True
        for work in self.running.members():
            if not is_drained(work):
                self.serve(work)
        self.fill()

    def fill(self) -> None:
        """Start the work that could not start for a while, in others' place if it outranks them."""
        self.dispatch()
        while self.discipline.preemptive and self.waiting_parts and self.on:
            if self.slots is not None and self.slots.is_closed():
                break
            loser = self._outranked_by(cast(Ranking, self.waiting).first())
            if loser is None:
                break
            self._stop(loser)
            self.dispatch()
            self._wait(loser)

    def settle_all(self) -> None:
        for work in self.running.members():
            self.settle(work)

    def close(self, work: Work) -> None:
        """Book the time of work that is still here when the run ends."""
        if work.place >= 0:
            self.book_off_time(work)
        work.spend(self.clock.now_ns)

    def remaining(self, work: Work) -> float:
        """Return what is left of work now. Looking changes nothing, not even rounding."""
        elapsed_ns = self.clock.now_ns - work.paced_ns
        if work.rate and elapsed_ns:
            return max(work.left - work.rate * to_s(elapsed_ns), 0.0)
        return work.left

    def consumed_j(self) -> float:
        total_j, work = self.used_j, self.running.first
        while work is not None:
            total_j += work.power_w * to_s(self.clock.now_ns - work.since_ns)
            work = cast("Work | None", work.after)
        return total_j

    def backlog(self) -> float:
        """Return the bits or cycles that are here, running or waiting."""
        total, work = self.waiting_amount, self.running.first
        while work is not None:
            total += self.remaining(work)
            work = cast("Work | None", work.after)
        return total

    def waiting_in_order(self) -> list[Work]:
        return [] if self.waiting is None else self.waiting.in_order()

    def book_off_time(self, work: Work) -> None:
        # Counted from the supply's own total, so that going off need not visit a long queue.
        if self.supply is not None:
            off_ns = self.supply.off_ns() - work.off_mark_ns
            work.off_mark_ns += off_ns
            work.off_ns += off_ns
            work.since_ns += off_ns
        if self.cut_off is not None:
            total_ns = self.cut_off.total_ns(self.clock.now_ns)
            work.add_cut_off(total_ns - work.cut_off_mark_ns)
            work.cut_off_mark_ns = total_ns

    def _draw(self, work: Work, power_w: float) -> None:
        if power_w != work.power_w:
            if self.supply is not None:
                self.supply.change_load(work.power_w, power_w)
            work.power_w = power_w

    def _start(self, work: Work) -> None:
        unit = self.idle
        if unit is None:
            unit = self.new_unit()
        self.idle = unit.next_idle
        unit.work = work
        work.unit = unit
        self.running.append(work)
        self.serve(work)

    def _stop(self, work: Work) -> None:
        self.settle(work)
        work.rate = 0.0
        self._draw(work, 0.0)
        self.running.remove(work)
        self.release(work)
        unit = cast(Unit, work.unit)
        work.unit = None
        unit.work = None
        unit.is_early = unit.is_drained = False
        unit.due_ns = NEVER
        unit.next_idle = self.idle
        self.idle = unit

    def _outranked_by(self, work: Work) -> Work | None:
        self.settle_all()
        running = self.running.members()
        if self.slots is not None:  # what ends on this boundary is about to leave anyway
            now_ns = self.clock.now_ns
            running = [w for w in running if w.left and cast(Unit, w.unit).due_ns != now_ns]
        return outranked(self.discipline.order, work, running) if running else None

    def _wait(self, work: Work) -> None:
        discipline = self.discipline
        work.stage = self.kind.wait_stage
        if self.supply is not None:
            work.off_mark_ns = self.supply.off_ns()
        if self.cut_off is not None:
            work.cut_off_mark_ns = self.cut_off.total_ns(self.clock.now_ns)
        if self.waiting is None:
            self.waiting = Ranking(discipline.order)
        work.rank = discipline.order.rank(work)
        self.waiting.push(work)
        self.waiting_parts += 1
        self.waiting_amount += work.left
        self.trace.queued(work)
        loser = self._oldest_with(work) if discipline.drop_oldest else work
        # While the device is off, work that would have had a free unit takes no place.
        free = self.units - float(self.running.size)
        if float(self.waiting_parts) > discipline.waiting_places + free:
            self.router.drop([loser.job], "queue_full")

    def _oldest_with(self, work: Work) -> Work:
        """Note work that has come to wait, and return the oldest that waits."""
        by_age = self.by_age
        if by_age is None or len(by_age) > 2 * self.waiting_parts + 16:
            by_age = self.by_age = [(each.entry, each) for each in self.waiting_in_order()]
            heapify(by_age)
        else:
            heappush(by_age, (work.entry, work))
        while True:
            entry, oldest = by_age[0]
            if oldest.resource is self and oldest.entry == entry and oldest.unit is None:
                return oldest
            heappop(by_age)

    def _stop_waiting(self, work: Work) -> None:
        cast(Ranking, self.waiting).remove(work)
        self.waiting_parts -= 1
        self.waiting_amount = self.waiting_amount - work.left if self.waiting_parts else 0.0
        self.book_off_time(work)
        work.spend(self.clock.now_ns)


def is_drained(work: Work) -> bool:
    """Say whether work is done, and only holds its unit to the end of the slot."""
    unit = work.unit
    return unit is not None and unit.is_drained


def outranked(order: Order, work: Work, running: list[Work]) -> Work | None:
    """Return the running work that must give way to `work`, if any must."""
    last = running[0]
    for other in running:
        other.rank = order.rank(other)
        if order.before(last, other):
            last = other
    # A tie leaves the unit where it is, so `work` is ranked as if it had come last.
    rank, entry = work.rank, work.entry
    work.rank = order.rank(work)
    work.entry = NEVER
    wins = order.before(work, last)
    work.rank, work.entry = rank, entry
    return last if wins else None
