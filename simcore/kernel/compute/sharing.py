"""Processor sharing: each of n parts on m cores has min(1, m / n) of a core.

Virtual time counts the core-seconds that each part has had, so a part's virtual end is fixed at
entry, and an event costs O(log n), not O(n). Switching between parts is free.
"""

from __future__ import annotations

import math
from typing import final

from mypy_extensions import i64

from edgelark.simcore.kernel.compute.memory import need_bits
from edgelark.simcore.kernel.compute.processor import Chip, Processor
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Context, Discipline, Kind
from edgelark.simcore.kernel.core.stage import StageState
from edgelark.simcore.kernel.core.waiting import Order, Ranking
from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.kernel.events.duration import duration_ns
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.kernel.events.timer import Timer
from edgelark.simcore.vocabulary import CPU


class Sharing(Processor):
    """A processor without a queue, on which a new part can expect an equal share."""

    def __init__(
        self, context: Context, node: str, kind: Kind, chip: Chip, discipline: Discipline
    ) -> None:
        super().__init__(context, node, kind, chip, discipline)
        self.is_shared = True

    def equal_share(self) -> float:
        """Return the share of a core that each running part has."""
        return min(1.0, self.units / float(self.running.size + self.hidden_parts))

    def sharers(self, part: PartState) -> i64:
        if self.memory is None:
            return self.others()
        return i64(min(float(self.others()), self.memory.alike(need_bits(part)) - 1.0))

    def backlog_s(self, like: StageState) -> float:
        """Only memory keeps a part out. It enters when no more than fit beside it are left."""
        fitting, others = self.fitting(like), float(self.others())
        if others < fitting:
            return 0.0
        return super().backlog_s(like) * (others - fitting + 1.0) / others


@final
class FirstEnd(Timer):
    def __init__(self, processor: SharedProcessor) -> None:
        super().__init__(processor.clock, processor.kind.phase)
        self.processor = processor

    def ring(self) -> None:
        self.processor.finish(self.processor.ends.first())


@final
class SharedProcessor(Sharing):
    def __init__(
        self, context: Context, node: str, kind: Kind, chip: Chip, discipline: Discipline
    ) -> None:
        super().__init__(context, node, kind, chip, discipline)
        self.ends = Ranking(Order())  # by virtual time
        self.timer = FirstEnd(self)
        self.virtual_s = 0.0
        self.settled_ns: i64 = 0
        self.share = 0.0
        self.full_power_w = 0.0  # what all parts would draw with a core each
        self.draw_w = 0.0

    def enter(self, part: PartState, amount: float) -> None:
        self._advance()
        self.register(part, amount)
        part.stage = CPU
        part.off_mark_ns = i64(0) if self.supply is None else self.supply.off_ns()
        self.running.append(part)
        self.serve(part)
        self._predict()

    def serve(self, part: PartState) -> None:
        rate = self.clock_hz(part)
        part.power_w = self.chip.power_w(rate)
        self.trace.paced(part, rate, part.power_w, "shared")
        part.rate = rate
        part.mark = self.virtual_s
        part.rank = part.mark + part.left / rate if rate else math.inf
        self.full_power_w += part.power_w
        self.ends.push(part)
        if self.busy_power is not None:
            self.busy_power.follow(part, rate != 0.0)

    def serve_again(self, part: PartState) -> None:
        self.release(part)
        self.serve(part)

    def set_frequency(self, frequency_hz: float) -> None:
        self._advance()
        super().set_frequency(frequency_hz)
        self._predict()

    def release(self, part: PartState) -> None:
        self.settle(part)
        self.ends.remove(part)
        if self.busy_power is not None:
            self.busy_power.follow(part, False)
        self.full_power_w = self.full_power_w - part.power_w if len(self.ends.heap) else 0.0

    def settle(self, part: PartState) -> None:
        self._advance()
        self.book_off_time(part)
        part.spend(self.clock.now_ns)
        part.left = self.remaining(part)
        if self.kind.of_device:
            part.task.charge(self.node, part.power_w * (self.virtual_s - part.mark))
        part.mark = self.virtual_s
        if self.busy_power is not None:
            self.busy_power.charge(part)

    def withdraw(self, part: PartState) -> None:
        self.release(part)
        self.running.remove(part)
        part.rate = part.power_w = 0.0
        part.resource = None
        self._predict()

    def freeze(self) -> None:
        self._switch(False)

    def thaw(self) -> None:
        self._switch(True)

    def remaining(self, part: PartState) -> float:
        served_s = self._virtual_now_s() - part.mark
        return max(part.left - part.rate * served_s, 0.0) if served_s else part.left

    def consumed_j(self) -> float:
        return self._cores_j() + (0.0 if self.busy_power is None else self.busy_power.used_j())

    def _cores_j(self) -> float:
        return self.used_j + self.draw_w * to_s(self.clock.now_ns - self.settled_ns)

    def _switch(self, on: bool) -> None:
        self._advance()
        self.on = on
        if self.busy_power is not None:
            self.busy_power.switch(on)
        self._predict()

    def _virtual_now_s(self) -> float:
        return self.virtual_s + self.share * to_s(self.clock.now_ns - self.settled_ns)

    def _advance(self) -> None:
        now_ns, parts = self.clock.now_ns, self.running.size
        self.used_j = self._cores_j()
        self.busy_ns += self.share * float(parts) * float(now_ns - self.settled_ns)
        self.virtual_s = self._virtual_now_s() if parts else 0.0
        self.settled_ns = now_ns

    def _predict(self) -> None:
        busy = self.on and self.running.size > 0
        self.share = self.equal_share() if busy else 0.0
        was_w, self.draw_w = self.draw_w, self.share * self.full_power_w
        if self.supply is not None and was_w != self.draw_w:
            self.supply.change_load(was_w, self.draw_w)
        if busy:
            left_s = max(self.ends.first().rank - self.virtual_s, 0.0)
            self.timer.set(self.clock.now_ns + duration_ns(left_s / self.share))
        else:
            self.timer.set(NEVER)
