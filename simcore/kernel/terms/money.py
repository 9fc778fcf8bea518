"""What a task's owner pays other nodes for their cycles."""

from typing import Any, final

from edgelark.simcore.kernel.core.part import CYCLES_PER_PRICE
from edgelark.simcore.kernel.core.stage import Stages
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.core.terms import TaskTerm
from edgelark.simcore.vocabulary import CPU


@final
class Money(TaskTerm):
    def set_up(self, scenario: Any) -> bool:
        self.needs_price = True
        return True  # an agent may set a price at any time

    def value(self, task: TaskState, is_miss: bool) -> float:
        return task.money

    def foreseen(self, task: TaskState, stages: Stages, miss: float) -> float:
        money = 0.0
        for index in range(stages.size):
            stage = stages.kept[index]
            if stage.resource is not None and stage.resource.kind.busy_stage == CPU:
                money += stage.part.present_price() * stage.amount / CYCLES_PER_PRICE
        return money
