"""The term of the cost that a user's function gives for each task that has ended."""

import math
from typing import Any, final

from edgelark.simcore.errors import ImpossibleAction, RunError
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.core.terms import TaskTerm
from edgelark.simcore.kernel.plans.bounds import within
from edgelark.simcore.kernel.views.task import task_of
from edgelark.simcore.scenario.plugins import blame
from edgelark.simcore.vocabulary import STATUSES, UNFINISHED

_LARGEST = 1e300


@final
class Custom(TaskTerm):
    def __init__(self, key: str, metric: str, weight: float) -> None:
        super().__init__(key, metric, weight)
        self.function: Any = None

    def set_up(self, scenario: Any) -> bool:
        plugin = scenario.objective.custom
        self.function = None if plugin is None else plugin.function()
        return plugin is not None

    def value(self, task: TaskState, is_miss: bool) -> float:
        if task.status == UNFINISHED:
            return math.nan
        try:
            return within("its value", self.function(task_of(task)), -_LARGEST, _LARGEST)
        except Exception as error:
            cause = str(error) if isinstance(error, ImpossibleAction) else blame(error)
            fate = STATUSES[task.status].replace("_", " ")
            raise RunError(
                f"objective.custom failed on task {task.id} ({fate}): {cause}"
            ) from error
