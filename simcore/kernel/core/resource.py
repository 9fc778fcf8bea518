"""Wait, then drain: the one mechanism behind processors, uplinks, downlinks and backhaul links."""

from __future__ import annotations

import math
from heapq import heapify, heappop, heappush
from typing import TYPE_CHECKING, cast, final

from mypy_extensions import i64

from edgelark.simcore import vocabulary as words
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.slots import Slots
from edgelark.simcore.kernel.core.stage import Stages, StageState
from edgelark.simcore.kernel.core.task import Dispatcher
from edgelark.simcore.kernel.core.tracer import Tracer
from edgelark.simcore.kernel.core.waiting import Order, Ranking
from edgelark.simcore.kernel.events.clock import Clock, to_s
from edgelark.simcore.kernel.events.duration import duration_ns
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.kernel.events.linked_set import LinkedSet
from edgelark.simcore.kernel.events.stopwatch import Stopwatch
from edgelark.simcore.kernel.events.timer import Timer
from edgelark.simcore.state import Constant, State

if TYPE_CHECKING:
    from edgelark.simcore.kernel.compute.busy_power import BusyPower
    from edgelark.simcore.kernel.compute.memory import Memory
    from edgelark.simcore.kernel.compute.reasons import WaitReason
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
        self.of_device = of_device  # only what devices draw is a task's energy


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
        self.part: PartState | None = None
        self.next_idle: Unit | None = None
        self.horizon_ns: i64 = NEVER  # its rate is set anew by then, so a later end can wait
        self.is_extra = False  # its work runs on another unit's link, so it adds no busy time
        # With slots, its work stands still until a boundary, before its start or after its end:
        self.is_early = False
        self.is_drained = False
        self.kept_rate = 0.0  # what it would have otherwise
        self.kept_w = 0.0

    def ring(self) -> None:
        part, slots = self.part, self.resource.slots
        if part is not None and (slots is None or not slots.keeps(part, self)):
            self.resource.finish(part)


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
        self.name = node
        self.code = context.trace.code(node)
        self.kind = kind
        self.units = units
        self.most_running: i64 = int(min(units, 1e18))  # the same, for a quicker test
        self.discipline = discipline
        self.is_shared = False  # its parts have no queue, but share its units
        self.node: Node | None = None  # that has it and pays for it; None for a wire
        self.supply: Supply | None = None  # on the grid, until a supply feeds it
        self.on = True
        self.running: LinkedSet[PartState] = LinkedSet()
        self.idle: Unit | None = None
        self.waiting: Ranking | None = None  # until something first waits
        self.waiting_parts: i64 = 0
        self.waiting_amount = 0.0
        self.by_age: list[tuple[int, PartState]] | None = None  # some may wait here no longer
        self.entries: i64 = 0
        self.used_j = 0.0
        self.busy_ns = 0.0
        self.cut_off: Stopwatch | None = None  # while work that holds a link has no station
        self.memory: Memory | None = None  # that running parts need beside their units
        self.busy_power: BusyPower | None = None
        self.wait_reason: WaitReason | None = None  # if parts can wait beside a free unit
        self.slots: Slots | None = None
        if context.clock.slot_ns:
            self.slots = Slots(context.clock, self)

    def serve(self, part: PartState) -> None:
        """Give work that holds a unit its rate."""
        raise NotImplementedError

    def release(self, part: PartState) -> None:
        """Give back whatever `serve` took."""

    def new_unit(self) -> Unit:
        return Unit(self)

    def foresee(self, part: PartState, amount: float, stages: Stages) -> None:
        """List the stage that so many bits or cycles of a part would be, leaving out the queue."""
        raise NotImplementedError

    def length_s(self, part: PartState, amount: float, like: StageState) -> float:
        """Return how long another part would take here, given the stage of one."""
        if like.steady_bps:
            return amount / like.steady_bps
        return amount * like.length_s / like.amount if like.amount > 0.0 else 0.0

    def backlog_s(self, like: StageState) -> float:
        """Return roughly when there is room behind all that is here, whatever the order."""
        if self.has_room_beside(self.others()):
            return 0.0
        # With slots, each waiting part leaves half of one unused, on average.
        unused_s = 0.5 * to_s(self.clock.slot_ns) * float(self.waiting_parts)
        return (self.length_s(like.part, self.backlog(), like) + unused_s) / self.units

    def others(self) -> i64:
        """Return how many parts are here, or known to be on their way."""
        return self.running.size + self.waiting_parts

    def parts_here_or_coming(self) -> list[PartState]:
        return self.running.members() + self.waiting_in_order()

    def has_room_beside(self, others: i64) -> bool:
        return float(others) < self.units

    def at_once(self, like: StageState) -> float:
        """Return how many of its units can be busy, with work like that of a stage."""
        return self.units

    def sharers(self, part: PartState) -> i64:
        """Return with how many others a new part would share the cores, if it `is_shared`."""
        return 0

    def slowdown(self, part: PartState) -> float:
        """Return how many times as long a new part would take, if those others stayed."""
        return max(float(self.sharers(part) + 1) / self.units, 1.0)

    def line_of(self, part: PartState) -> i64:
        """Return a number that is the same for parts that never run side by side, or else -1."""
        return -1

    def has_room(self) -> bool:
        return self.running.size < self.most_running and self.on

    def why_waiting(self) -> str:
        """Say what keeps the first waiting part from a free unit, in words that begin "for "."""
        return ""

    def free_units(self) -> float:
        return max(self.units - float(self.running.size), 0.0)

    def about_to_start(self) -> float:
        """Return how many waiting parts could start if it were on, and on a slot's boundary."""
        return self.free_units()

    def enter(self, part: PartState, amount: float) -> None:
        self.register(part, amount)
        self.admit(part)

    def admit(self, part: PartState) -> None:
        """Let registered work start or wait."""
        is_closed = self.slots is not None and not self.slots.admits()
        if is_closed or (self.memory is not None and self._lacks_memory(self.memory, part)):
            self._wait(part)
        elif self.has_room():
            self._start(part)
        elif self.discipline.preemptive and self.on and (loser := self._outranked_by(part)):
            self.stop(loser)
            self._start(part)
            self._wait(loser)
        else:
            self._wait(part)

    def register(self, part: PartState, amount: float) -> None:
        part.total = amount
        part.left = amount
        part.resource = self
        self.entries += 1
        part.entry = self.entries

    def pace(self, part: PartState, rate: float, power_w: float, why: str) -> None:
        """Settle the past at the old rate, then predict the end at the new one."""
        now_ns, unit = self.clock.now_ns, cast(Unit, part.unit)
        if self.slots is not None and self.slots.defers(part, unit, rate, power_w):
            return
        if now_ns != part.since_ns:
            if part.rate and rate and power_w == part.power_w:  # time and energy just run on
                part.left = self.remaining(part)
            else:
                self.settle(part)
        part.paced_ns = now_ns
        if rate:
            part.stage = self.kind.busy_stage
            due_ns = now_ns + duration_ns(part.left / rate)
            if due_ns <= unit.horizon_ns:
                unit.set(due_ns)
            else:
                unit.due_ns = due_ns
        else:
            part.stage = self.kind.wait_stage if self.on else words.OFF
            unit.due_ns = NEVER
            power_w = 0.0
        self.trace.paced(part, rate, power_w, why)
        part.rate = rate
        self._draw(part, power_w)
        if self.busy_power is not None:
            self.busy_power.follow(part, rate != 0.0)

    def settle(self, part: PartState) -> None:
        """Bring running work's progress, time and energy up to the present."""
        now_ns = self.clock.now_ns
        elapsed_ns = part.spend(now_ns)
        if part.rate and elapsed_ns:
            part.left = self.remaining(part)
            part.paced_ns = now_ns
            if part.unit is None or not part.unit.is_extra:
                self.busy_ns += float(elapsed_ns)
            if part.power_w:
                energy_j = part.power_w * to_s(elapsed_ns)
                self.used_j += energy_j
                if self.kind.of_device:
                    part.task.charge(self.node, energy_j)
        elif self.slots is not None and is_drained(part):
            self.busy_ns += float(elapsed_ns)
        if self.busy_power is not None:
            self.busy_power.charge(part)

    def finish(self, part: PartState) -> None:
        """Let work go on that has drained."""
        self.trace.finished(part)
        self.withdraw(part)
        self.dispatch()
        self.router.resume(part)

    def withdraw(self, part: PartState) -> None:
        """Take work away. The caller calls `dispatch` once all that goes is out."""
        if part.unit is None:
            self._stop_waiting(part)
        else:
            self.stop(part)
        part.resource = None

    def dispatch(self) -> None:
        while self.waiting_parts and self.has_room():
            if self.slots is not None and self.slots.is_closed():
                return
            first = cast(Ranking, self.waiting).first()
            if self.memory is not None and not self.memory.fits(first):
                break
            self.start_queued(first)
        if self.wait_reason is not None:
            self.wait_reason.update(None)

    def start_queued(self, part: PartState) -> None:
        self._stop_waiting(part)
        self._start(part)

    def freeze(self) -> None:
        """The device has gone off: running work keeps its unit and its progress."""
        self.on = False
        for part in reversed(self.running.members()):
            self.release(part)
            self.pace(part, 0.0, 0.0, "off")

    def thaw(self) -> None:
        self.on = True
        for part in self.running.members():
            if not is_drained(part):
                self.serve(part)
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
            self.stop(loser)
            self.dispatch()
            self._wait(loser)

    def settle_all(self) -> None:
        for part in self.running.members():
            self.settle(part)

    def close(self, part: PartState) -> None:
        """Book the time of work that is still here when the run ends."""
        if part.place >= 0:
            self.book_off_time(part)
        part.spend(self.clock.now_ns)

    def remaining(self, part: PartState) -> float:
        """Return what is left of work now. Looking changes nothing, not even rounding."""
        elapsed_ns = self.clock.now_ns - part.paced_ns
        if part.rate and elapsed_ns:
            return max(part.left - part.rate * to_s(elapsed_ns), 0.0)
        return part.left

    def consumed_j(self) -> float:
        total_j, part = self.used_j, self.running.first
        while part is not None:
            total_j += part.power_w * to_s(self.clock.now_ns - part.since_ns)
            part = cast("PartState | None", part.after)
        return total_j if self.busy_power is None else total_j + self.busy_power.used_j()

    def backlog(self) -> float:
        """Return the bits or cycles that are here, running or waiting."""
        total, part = self.waiting_amount, self.running.first
        while part is not None:
            total += self.remaining(part)
            part = cast("PartState | None", part.after)
        return total

    def waiting_in_order(self) -> list[PartState]:
        return [] if self.waiting is None else self.waiting.in_order()

    def book_off_time(self, part: PartState) -> None:
        # Counted from the supply's own total, so that going off need not visit a long queue.
        if self.supply is not None:
            off_ns = self.supply.off_ns() - part.off_mark_ns
            part.off_mark_ns += off_ns
            part.off_ns += off_ns
            part.since_ns += off_ns
        if self.cut_off is not None:
            total_ns = self.cut_off.total_ns(self.clock.now_ns)
            part.add_cut_off(total_ns - part.cut_off_mark_ns)
            part.cut_off_mark_ns = total_ns

    def _draw(self, part: PartState, power_w: float) -> None:
        if power_w != part.power_w:
            if self.supply is not None:
                self.supply.change_load(part.power_w, power_w)
            part.power_w = power_w

    def _start(self, part: PartState) -> None:
        unit = self.idle
        if unit is None:
            unit = self.new_unit()
        self.idle = unit.next_idle
        unit.part = part
        part.unit = unit
        self.running.append(part)
        if self.memory is not None:
            self.memory.take(part)
        self.serve(part)

    def stop(self, part: PartState) -> None:
        """Take work off its unit. It keeps its progress."""
        self.settle(part)
        part.rate = 0.0
        self._draw(part, 0.0)
        if self.busy_power is not None:
            self.busy_power.follow(part, False)
        self.running.remove(part)
        if self.memory is not None:
            self.memory.give_back(part)
        self.release(part)
        unit = cast(Unit, part.unit)
        part.unit = None
        unit.part = None
        unit.is_early = unit.is_drained = False
        unit.due_ns = NEVER
        unit.next_idle = self.idle
        self.idle = unit

    def _outranked_by(self, part: PartState) -> PartState | None:
        self.settle_all()
        running = self.running.members()
        if self.slots is not None:  # what ends on this boundary is about to leave anyway
            now_ns = self.clock.now_ns
            running = [w for w in running if w.left and cast(Unit, w.unit).due_ns != now_ns]
        loser = outranked(self.discipline.order, part, running) if running else None
        if self.memory is not None and (self.has_room() or not self.memory.fits(part, loser)):
            return None  # a part gives way for its core, never for its memory alone
        return loser

    def _lacks_memory(self, memory: Memory, part: PartState) -> bool:
        """Say whether a new part waits for memory, or behind one that does."""
        if self.waiting_parts:
            order = self.discipline.order
            part.rank = order.rank(part)
            if not order.before(part, cast(Ranking, self.waiting).first()):
                return True
        return self.has_room() and not memory.fits(part)

    def _wait(self, part: PartState) -> None:
        discipline = self.discipline
        part.stage = self.kind.wait_stage
        if self.supply is not None:
            part.off_mark_ns = self.supply.off_ns()
        if self.cut_off is not None:
            part.cut_off_mark_ns = self.cut_off.total_ns(self.clock.now_ns)
        if self.waiting is None:
            self.waiting = Ranking(discipline.order)
        part.rank = discipline.order.rank(part)
        self.waiting.push(part)
        self.waiting_parts += 1
        self.waiting_amount += part.left
        if self.wait_reason is not None:
            self.wait_reason.update(part)
        self.trace.queued(part)
        loser = self._oldest_with(part) if discipline.drop_oldest else part
        if self.memory is not None and not self.memory.can_hold(part.task.memory_bits()):
            self.router.drop([part.task], "queue_full")  # `serving` was bound after its plan
        elif float(self.waiting_parts) > discipline.waiting_places and self._overflows():
            self.router.drop([loser.task], "queue_full")

    def _overflows(self) -> bool:
        """Work that is about to start takes no waiting place."""
        starting = self.about_to_start()
        if self.memory is not None and starting > 0.0:
            starting = min(starting, float(self.memory.fitting(self.waiting_in_order())))
        return float(self.waiting_parts) > self.discipline.waiting_places + starting

    def _oldest_with(self, part: PartState) -> PartState:
        """Note work that has come to wait, and return the oldest that waits."""
        by_age = self.by_age
        if by_age is None or len(by_age) > 2 * self.waiting_parts + 16:
            by_age = self.by_age = [(each.entry, each) for each in self.waiting_in_order()]
            heapify(by_age)
        else:
            heappush(by_age, (part.entry, part))
        while True:
            entry, oldest = by_age[0]
            if oldest.resource is self and oldest.entry == entry and oldest.unit is None:
                return oldest
            heappop(by_age)

    def _stop_waiting(self, part: PartState) -> None:
        cast(Ranking, self.waiting).remove(part)
        if self.wait_reason is not None:
            self.wait_reason.forget(part)
        self.waiting_parts -= 1
        self.waiting_amount = self.waiting_amount - part.left if self.waiting_parts else 0.0
        self.book_off_time(part)
        part.spend(self.clock.now_ns)


def is_drained(part: PartState) -> bool:
    """Say whether work is done, and only holds its unit to the end of the slot."""
    unit = part.unit
    return unit is not None and unit.is_drained


def outranked(order: Order, part: PartState, running: list[PartState]) -> PartState | None:
    """Return the running work that must give way to `work`, if any must."""
    last = running[0]
    for other in running:
        other.rank = order.rank(other)
        if order.before(last, other):
            last = other
    # A tie leaves the unit where it is, so `work` is ranked as if it had come last.
    rank, entry = part.rank, part.entry
    part.rank = order.rank(part)
    part.entry = NEVER
    wins = order.before(part, last)
    part.rank, part.entry = rank, entry
    return last if wins else None
