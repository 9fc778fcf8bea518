"""A processor whose cores each take several parts at once, as a GPU does for inference.

A batch runs for an overhead and the cycles of all its members. Each member advances evenly over
that whole time, so they end together. One that is taken away does not shorten it for the others.
"""

from __future__ import annotations

import math
from typing import Final, cast, final

from mypy_extensions import i64

from edgelark.simcore.kernel.compute.processor import Chip, Processor
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Context, Discipline, Kind, Unit
from edgelark.simcore.kernel.core.waiting import Ranking
from edgelark.simcore.kernel.events.clock import BATCH_STARTS
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.kernel.events.timer import Timer
from edgelark.simcore.state import Constant, State

FOR_BATCH: Final = "for a batch to fill"  # why a part waits although a core is free


@final
class BatchRule(Constant):
    def __init__(self, size: i64, overhead_s: float, wait_ns: i64) -> None:
        self.size = size
        self.overhead_s = overhead_s
        self.wait_ns = wait_ns


@final
class Batch(State):
    def __init__(self) -> None:
        self.members: list[PartState] = []  # that are still here
        self.cycles = 0.0  # of all that it began with
        self.work_s = 0.0  # their time, without the overhead
        self.power_w = 0.0  # of its core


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
        self.wait_end = WaitEnd(self)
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
        part.paced_ns = self.clock.now_ns  # from when its wait counts
        self._wait(part)
        # Behind others whose wait is being timed, it changes nothing unless it fills the batch.
        if self.wait_end.due_ns == NEVER or self.waiting_parts >= self.rule.size:
            self.dispatch()

    def about_to_start(self) -> float:
        if self.free_units() < 1.0:
            return 0.0
        size = self.rule.size
        if not self.rule.wait_ns:
            return self.free_units() * float(size)
        is_ready = self.waiting_parts >= size or self.wait_ends_ns() <= self.clock.now_ns
        return float(size) if is_ready else 0.0

    def dispatch(self) -> None:
        self.start_batches(False)

    def start_batches(self, is_due: bool) -> None:
        """Start full batches, and others too if their wait `is_due` to be looked at."""
        self.wait_end.due_ns, now_ns = NEVER, self.clock.now_ns
        while self.waiting_parts and self.has_room():
            if not self._first_fits() or (self.slots is not None and self.slots.is_closed()):
                break
            if self.waiting_parts < self.rule.size:
                ends_ns = max(self.wait_ends_ns(), now_ns)
                if ends_ns > now_ns or not is_due:
                    self.wait_end.cause = self.trace.cause
                    self.wait_end.set(ends_ns)
                    break
            self._start_batch()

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
        length_s = self.rule.overhead_s + batch.work_s
        rate = part.total / length_s if length_s > 0.0 else math.inf
        self.pace(part, rate, part.mark * batch.power_w, "batch")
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
        elif cast(Unit, batch.members[0].unit).due_ns != self.clock.now_ns:
            self._share_out(batch)

    def set_frequency(self, frequency_hz: float) -> None:
        for batch in self.batch_of.values():
            batch.work_s = batch.cycles / frequency_hz if frequency_hz > 0.0 else math.inf
            batch.power_w = self.chip.power_w(frequency_hz)
        super().set_frequency(frequency_hz)

    def _first_fits(self) -> bool:
        return self.memory is None or self.memory.fits(cast(Ranking, self.waiting).first())

    def _start_batch(self) -> None:
        batch = Batch()
        while self.waiting_parts and len(batch.members) < self.rule.size and self._first_fits():
            part = cast(Ranking, self.waiting).first()
            self.start_queued(part)
            batch.members.append(part)
            batch.cycles += part.total
            batch.work_s += self.run_s(part, part.total)
        for part in batch.members:
            # Members may have clocks of their own, so the core draws their mean over time.
            share = part.total / batch.cycles
            if 0.0 < batch.work_s < math.inf:
                share = self.run_s(part, part.total) / batch.work_s
            batch.power_w += share * self.chip.power_w(self.clock_hz(part))
            self.batch_of[part] = batch
        self.batches += 1
        self.started_batches += 1.0
        self.started_parts += float(len(batch.members))
        self._share_out(batch)

    def _share_out(self, batch: Batch) -> None:
        cycles = sum([part.total for part in batch.members])
        for part in batch.members:
            self.settle(part)
            part.mark = part.total / cycles
            self.serve_again(part)
