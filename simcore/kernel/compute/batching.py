"""A processor whose cores each take several parts at once, as a GPU does for inference.

A batch runs for an overhead and the cycles of all its members. Each member advances evenly over
that whole time, so they end together. One that is taken away does not shorten it for the others.
"""

from __future__ import annotations

import math
from typing import cast, final

from mypy_extensions import i64

from edgelark.simcore.kernel.compute.joiners import Joiners
from edgelark.simcore.kernel.compute.memory import need_bits
from edgelark.simcore.kernel.compute.processor import Chip, Processor
from edgelark.simcore.kernel.compute.reasons import WaitReason
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Context, Discipline, Kind, Unit
from edgelark.simcore.kernel.core.stage import Stages, StageState
from edgelark.simcore.kernel.core.waiting import Ranking
from edgelark.simcore.kernel.events.clock import BATCH_STARTS
from edgelark.simcore.kernel.events.duration import held_s
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.kernel.events.timer import Timer
from edgelark.simcore.state import Constant, State
from edgelark.simcore.vocabulary import FOR_BATCH, IN_BATCH


@final
class BatchRule(Constant):
    def __init__(self, size: i64, overhead_s: float, wait_ns: i64) -> None:
        self.size = size
        self.overhead_s = overhead_s
        self.wait_ns = wait_ns


@final
class Batch(State):
    def __init__(self, overhead_s: float) -> None:
        self.overhead_s = overhead_s
        self.members: list[PartState] = []  # that are still here
        self.cycles = 0.0  # of all that it began with
        self.work_s = 0.0  # their time, without the overhead
        self.power_w = 0.0  # of its core
        self.label = ""  # in the trace
        self.original: Batch | None = None  # on a stand-in, the running one that it copies

    def length_s(self) -> float:
        return self.overhead_s + self.work_s


@final
class WaitEnd(Timer):
    """Starts a batch that is not full, once all parts of that instant have come."""

    def __init__(self, processor: Batching) -> None:
        super().__init__(processor.clock, BATCH_STARTS)
        self.processor = processor
        self.cause: i64 = 0

    def ring(self) -> None:
        self.processor.trace.cause = self.cause
        self.processor.start_batches(True)


@final
class Batching(Processor):
    """A member's `mark` is its share of the core's time and power, which goes by its cycles."""

    def __init__(
        self,
        context: Context,
        node: str,
        kind: Kind,
        chip: Chip,
        discipline: Discipline,
        rule: BatchRule,
    ) -> None:
        super().__init__(context, node, kind, chip, discipline)
        self.rule = rule
        self.batch_of: dict[PartState, Batch] = {}
        self.batches: i64 = 0  # that run
        self.thinned: list[Batch] = []  # that have lost a member since the last `dispatch`
        self.ending = Batch(0.0)  # the latest of which a member has ended
        self.ending_ns: i64 = -1
        self.joiners = Joiners()
        self.wait_end = WaitEnd(self)
        self.wait_reason = WaitReason(self)
        self.started_batches = self.started_parts = 0.0

    def stand_in(self, context: Context) -> Processor:
        return Batching(context, self.name, self.kind, self.chip, self.discipline, self.rule)

    def counts(self) -> dict[str, float]:
        return {"batches": self.started_batches, "batched_parts": self.started_parts}

    def free_units(self) -> float:
        return self.units - float(self.batches)

    def has_room(self) -> bool:
        return self.batches < self.most_running and self.on

    def admit(self, part: PartState) -> None:
        self.joiners.note(self.clock.now_ns, self.waiting_parts > 0, part.total, need_bits(part))
        self._admit_since(part, self.clock.now_ns)

    def _stop_waiting(self, part: PartState) -> None:
        self.joiners.advance(self.clock.now_ns, True)
        super()._stop_waiting(part)

    def _admit_since(self, part: PartState, since_ns: i64) -> None:
        part.paced_ns = since_ns  # from when its wait counts
        self._wait(part)
        # Behind others whose wait is being timed, it changes nothing unless it fills the batch.
        is_timed = self.wait_end.due_ns < NEVER and since_ns == self.clock.now_ns
        if not is_timed or self.waiting_parts >= self.rule.size:
            self.dispatch()

    def why_waiting(self) -> str:
        is_gathering = self.rule.wait_ns > 0 and self.waiting_parts > 0 and self.has_room()
        return super().why_waiting() or (FOR_BATCH if is_gathering else "")

    def about_to_start(self) -> float:
        is_ready = self.waiting_parts >= self.rule.size or self.wait_ends_ns() <= self.clock.now_ns
        return self.taken_at_once(self.free_units(), is_ready)

    def taken_at_once(self, free_cores: float, is_ready: bool) -> float:
        """Return how many waiting parts some cores would take within this instant."""
        if not is_ready:
            return 0.0
        return float(self.rule.size) * (min(free_cores, 1.0) if self.rule.wait_ns else free_cores)

    def finish(self, part: PartState) -> None:
        self.ending, self.ending_ns = self.batch_of[part], self.clock.now_ns
        super().finish(part)

    def dispatch(self) -> None:
        if self.ending_ns == self.clock.now_ns and self.ending.members:
            return  # its other members end within this instant, and give back their memory too
        while self.thinned:
            self._share_out(self.thinned.pop())
        self.start_batches(False)

    def start_batches(self, is_due: bool) -> None:
        """Start full batches, and others too if their wait `is_due` to be looked at."""
        self.wait_end.due_ns, now_ns = NEVER, self.clock.now_ns
        while self.waiting_parts and self.has_room():
            if not self.first_fits() or (self.slots is not None and self.slots.is_closed()):
                break
            if self.waiting_parts < self.rule.size:
                ends_ns = max(self.wait_ends_ns(), now_ns)
                if ends_ns > now_ns or not is_due:
                    self.wait_end.cause = self.trace.cause
                    self.wait_end.set(ends_ns)
                    break
            self._start_batch()
        if self.wait_end.due_ns != now_ns:  # or the wait is over within this instant
            cast(WaitReason, self.wait_reason).update(None)

    def wait_ends_ns(self) -> i64:
        """Return when the part that has waited longest will have waited enough."""
        since_ns = self.clock.now_ns
        if self.rule.wait_ns:
            for part in cast(Ranking, self.waiting).heap:
                since_ns = min(since_ns, part.paced_ns)
        return since_ns + self.rule.wait_ns

    def serve(self, part: PartState) -> None:
        batch = self.batch_of.get(part)
        if batch is None:  # it is still being put together
            return
        length_s = batch.length_s()
        rate = part.total / length_s if length_s > 0.0 else math.inf
        self.pace(part, rate, part.mark * batch.power_w, batch.label)
        first = batch.members[0]
        if part.rate != 0.0 and first.rate != 0.0:  # so that rounding does not part them
            cast(Unit, part.unit).set(cast(Unit, first.unit).due_ns)

    def settle(self, part: PartState) -> None:
        before_ns = self.busy_ns
        super().settle(part)
        self.busy_ns = before_ns + (self.busy_ns - before_ns) * part.mark

    def stop(self, part: PartState) -> None:
        super().stop(part)
        batch = self.batch_of.pop(part)
        batch.members.remove(part)
        if not batch.members:
            self.batches -= 1
        elif batch not in self.thinned:
            self.thinned.append(batch)

    def set_frequency(self, frequency_hz: float) -> None:
        for batch in self.batch_of.values():
            batch.work_s = batch.cycles / frequency_hz if frequency_hz > 0.0 else math.inf
            batch.power_w = self.chip.power_w(frequency_hz)
        super().set_frequency(frequency_hz)

    def count_in(self, batch: Batch, part: PartState, cycles: float) -> None:
        """Members may have clocks of their own, so the core draws their mean over time."""
        work_s = self.run_s(part, cycles)
        batch.cycles += cycles
        batch.work_s += work_s
        weight = work_s / batch.work_s if 0.0 < batch.work_s < math.inf else 1.0
        batch.power_w += weight * (self.chip.power_w(self.clock_hz(part)) - batch.power_w)

    def left_s(self, member: PartState) -> float:
        """Return for how much longer a running part's batch has to work."""
        left = self.remaining(member)
        return self.batch_of[member].length_s() * left / member.total if left > 0.0 else 0.0

    def foresee(self, part: PartState, amount: float, stages: Stages) -> None:
        """List a batch of the part alone. The look-ahead then finds which others join it."""
        super().foresee(part, amount, stages)
        stage, overhead_s = stages.kept[stages.size - 1], self.rule.overhead_s
        stage.length_s += overhead_s
        stage.energy_j += overhead_s * (self.chip.power_w(self.clock_hz(part)) + self.chip.busy_w)

    def has_room_beside(self, others: i64) -> bool:
        return others == 0 and not self.rule.wait_ns

    def backlog_s(self, like: StageState) -> float:
        ahead = self.waiting_parts + len(self.inbound)
        full_batches = float(math.floor(float(ahead) / self._full_size(like)))
        cores = self.at_once(like)
        if float(self.batches) + full_batches < cores:
            return 0.0
        if self.frequency_hz == 0.0:
            return math.inf
        busy_s = (self.waiting_amount + self.inbound_cycles) / self.frequency_hz
        busy_s += full_batches * self.rule.overhead_s
        for part, batch in self.batch_of.items():
            busy_s += self.left_s(part) if part is batch.members[0] else 0.0
        return busy_s / cores

    def at_once(self, like: StageState) -> float:
        if self.memory is None:
            return self.units
        return min(self.units, self.fitting(like) / self._full_size(like))

    def taken_by(self, stage: StageState) -> float:
        """Under full load batches are full, and a part takes its share of one."""
        size, clock = self._full_size(stage), self.clock
        full_s = self.rule.overhead_s + size * self.run_s(stage.part, stage.amount)
        alone_s = held_s(clock, stage.length_s)
        return held_s(clock, full_s) / size / alone_s if alone_s > 0.0 else 1.0

    def take_copy(self, copy: PartState, stage: StageState, has_waited: bool) -> None:
        self.register(copy, stage.amount)
        self._admit_since(copy, self.clock.now_ns - (self.rule.wait_ns if has_waited else 0))

    def start_copy(self, copy: PartState, stage: StageState) -> None:
        """The copies of one batch form one here, which takes what is left of its time."""
        source = cast(Batching, stage.resource)
        original, left_s = source.batch_of[stage.part], source.left_s(stage.part)
        copied = [each for each in self.batch_of.values() if each.original is original]
        batch = copied[0] if copied else Batch(left_s)
        batch.original, batch.power_w = original, original.power_w
        self.batches += 0 if copied else 1
        self._start(copy)
        batch.members.append(copy)
        self.batch_of[copy] = batch
        self._share_out(batch)

    def _full_size(self, like: StageState) -> float:
        return min(float(self.rule.size), self.fitting(like))

    def _start_batch(self) -> None:
        batch = Batch(self.rule.overhead_s)
        while self.waiting_parts and len(batch.members) < self.rule.size and self.first_fits():
            part = cast(Ranking, self.waiting).first()
            self.start_queued(part)
            batch.members.append(part)
            self.batch_of[part] = batch
            self.count_in(batch, part, part.total)
        self.batches += 1
        batch.label = f"{IN_BATCH}{len(batch.members)}"
        self.started_batches += 1.0
        self.started_parts += float(len(batch.members))
        self._share_out(batch)

    def _share_out(self, batch: Batch) -> None:
        cycles = sum([part.total for part in batch.members])
        for part in batch.members:
            self.settle(part)
            part.mark = part.total / cycles
            self.serve_again(part)
