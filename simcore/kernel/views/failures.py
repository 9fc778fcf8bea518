"""Names the agent, the hook, the time and the task when something goes wrong."""

import traceback

from edgelark.simcore.errors import AgentError, ImpossibleAction
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.kernel.world import World
from edgelark.simcore.scenario.plugins import users_frames


def failure(
    world: World, error: BaseException, who: str, hook: str, task: TaskState | None = None
) -> AgentError:
    about = f", for task {task.id} of {task.node.name}" if task else ""
    lines = [f"{who} failed in {hook} at {to_s(world.clock.now_ns):.9g} s{about}: "]
    if isinstance(error, ImpossibleAction):
        lines[0] += str(error)
    else:
        lines[0] += "".join(traceback.format_exception_only(error)).strip()
    if frames := users_frames(error):
        lines += ["Traceback (most recent call last):", "".join(traceback.format_list(frames))]
    found = AgentError("\n".join(lines).rstrip())
    found.event = world.trace.asked_at if world.trace.asked_at >= 0 else None
    found.time_ns = world.clock.now_ns
    return found
