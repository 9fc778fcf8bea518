"""The quality of a task's result, from 0 to 1. The cost counts what is lacking."""

import math
from typing import Any, final

from edgelark.simcore.kernel.core.stage import Stages
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.core.terms import TaskTerm
from edgelark.simcore.vocabulary import UNFINISHED


@final
class Quality(TaskTerm):
    def set_up(self, scenario: Any) -> bool:
        return self.weight != 0.0 or bool(scenario.has_quality())

    def value(self, task: TaskState, is_miss: bool) -> float:
        if is_miss:
            return 0.0
        return math.nan if task.status == UNFINISHED else task.quality()

    def foreseen(self, task: TaskState, stages: Stages, miss: float) -> float:
        return task.quality() * (1.0 - miss)

    def amount(self, value: float) -> float:
        return 1.0 - value
