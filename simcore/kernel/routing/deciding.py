"""The time that a decision takes, as the first step of a task's parts."""

import math
from typing import final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Context
from edgelark.simcore.kernel.core.route import Step
from edgelark.simcore.kernel.core.stage import Stages
from edgelark.simcore.kernel.events.clock import NOTICE, to_s


@final
class AwaitDecision(Step):
    """No part sets out until `delay_ns` after its task's arrival, whichever hook placed it."""

    def __init__(self, context: Context, delay_ns: i64) -> None:
        self.clock = context.clock
        self.trace = context.trace
        self.delay_ns = delay_ns

    def enter(self, part: PartState) -> bool:
        left_ns, task = self._left_ns(part), part.task
        if not left_ns:
            return False
        # Later decisions know of this one. A graph announces its subtasks itself.
        processor = part.processor()
        is_plain = task.graph is None and task.download_bits == 0.0
        if is_plain and processor is not None and part.cycles > 0.0:
            processor.expect(part)
        # As at an arrival, the work that ends at that instant has left its place.
        self.clock.schedule(self.clock.now_ns + left_ns, NOTICE, part)
        return True

    def resume(self, part: PartState) -> bool:
        self.trace.took_effect(part)
        return False

    def foresee(self, part: PartState, stages: Stages) -> None:
        left_ns = self._left_ns(part)
        if left_ns and not (part.awaited or part.awaits_turn):
            stages.delay(part, to_s(left_ns)).is_decision = True

    def left_s(self, part: PartState) -> float:
        has_upload = part.task.graph is None and part.route.host is not None
        return math.nan if has_upload else to_s(self._left_ns(part))

    def _left_ns(self, part: PartState) -> i64:
        return max(part.task.arrival_ns + self.delay_ns - self.clock.now_ns, 0)
