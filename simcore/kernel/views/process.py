"""What a SimPy process sees: every device, and a way to give commands and to submit tasks."""

from __future__ import annotations

from typing import Any, final

from edgelark.simcore.hooks import Submit
from edgelark.simcore.kernel.core.task import Follower, TaskState
from edgelark.simcore.kernel.views.commands import CheckedCommands
from edgelark.simcore.kernel.views.task import task_of
from edgelark.simcore.kernel.views.world import View
from edgelark.simcore.kernel.world import World


@final
class Awaiting(Follower):
    def __init__(self, event: Any) -> None:
        self.event = event

    def follow(self, task: TaskState | None) -> None:
        self.event.succeed(None if task is None else task_of(task))


@final
class ProcessView(View):
    """An agent's view of all devices, for a SimPy process."""

    def __init__(self, world: World, name: str, env: Any) -> None:
        super().__init__(world, name, None)
        self._env = env

    def apply(self, commands: Any) -> None:
        """Carry out `commands`: one, or a list of them."""
        if commands is not None:
            CheckedCommands(self._world, commands).carry_out()

    def submit(self, device: Any, flow: Any = "default", **attributes: Any) -> Any:
        """Make a task as `Submit` does, and return a SimPy event for its end.

        The event's value is the task, or None if the device could not make one.

        Args:
            device: A name or a view, of a device or of a station that has `tasks`.
            flow: The flow's name.
            **attributes: As for `Submit`.
        """
        commands = CheckedCommands(self._world, Submit(device, flow, **attributes))
        event = self._env.event()
        commands.submissions[0].follower = Awaiting(event)
        commands.carry_out()
        return event
