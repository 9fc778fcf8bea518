"""An agent's plan once it is checked."""

from __future__ import annotations

from librt.vecs import vec
from mypy_extensions import i64

from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.route import Route, Steps
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.core.variant import VariantState
from edgelark.simcore.state import State


class CheckedPlan(State):
    """A route for each part. This base class is a plain task's plan: all set out at once."""

    def __init__(self, routes: list[Route], steps: Steps, answer: object) -> None:
        self.routes = vec[Route](routes)
        self.steps = steps
        self.answer = answer  # as an agent would give it
        self.target = target_of(routes)

        self.is_addition = False  # it places one subtask, which its task's plan has left out
        self.variant: VariantState | None = None  # of its task; None leaves that as it is
        self.choices: i64 = 0
        self.is_unbound = False
        for route in routes:
            self.choices |= route.choices
            self.is_unbound = self.is_unbound or route.is_unbound()

    def has_one_part(self) -> bool:
        """Say whether it is one part of a plain task."""
        return len(self.routes) == 1

    def parts(self, task: TaskState) -> list[PartState]:
        """Return new parts that carry it out. That changes nothing."""
        routes = self.routes
        return [PartState(task, index, routes[index], self.steps) for index in range(len(routes))]

    def probes(self, task: TaskState) -> list[PartState]:
        """Return its parts for one estimate. The next estimate may overwrite them."""
        return self.parts(task)

    def begin(self, task: TaskState) -> list[PartState]:
        """Make it the task's plan, and return its parts."""
        task.first, task.shares, task.open_parts = None, len(self.routes), len(self.routes)
        task.target = self.target
        return self.parts(task)


def target_of(routes: list[Route]) -> str:
    """Return the names of their hosts, each once, as in "local+edge-0"."""
    names: list[str] = []
    for index in range(len(routes)):
        route = routes[index]
        if (index == 0 or route.host is not routes[index - 1].host) and route.target() not in names:
            names.append(route.target())
    return names[0] if len(names) == 1 else "+".join(names)
