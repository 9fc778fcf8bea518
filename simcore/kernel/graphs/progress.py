"""Notes how far a graph's subtasks have come, and asks the agent for those that are not placed."""

from typing import cast, final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.graph import GraphState, SubtaskState
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.route import Step
from edgelark.simcore.kernel.core.task import TaskState


def note_placed(
    task: TaskState, graph: GraphState, parts: list[PartState], placed: i64, is_addition: bool
) -> None:
    """Give so many subtasks their parts, and set going those without predecessors."""
    is_whole = is_addition or placed == graph.shape.size
    for part in parts:
        if not part.is_transfer:
            subtask = graph.subtasks[part.index]
            subtask.part, subtask.route = part, part.route
            subtask.placed_ns = task.flow.clock.now_ns
            if is_whole:  # in a partial plan, a subtask is announced only when it is ready
                _announce(part)
    if not is_addition:
        for subtask in graph.subtasks:
            if not subtask.predecessors_left:
                _ready(task, subtask)


@final
class EndOfSubtask(Step):
    def enter(self, part: PartState) -> bool:
        task = part.task
        subtasks = cast(GraphState, task.graph).subtasks
        subtasks[part.index].end_ns = task.flow.clock.now_ns
        for edge in subtasks[part.index].listed.edges_out:
            successor = subtasks[edge.target]
            successor.predecessors_left -= 1
            if not successor.predecessors_left:
                _ready(task, successor)
        return False


def _ready(task: TaskState, subtask: SubtaskState) -> None:
    subtask.ready_ns = task.flow.clock.now_ns
    if subtask.part is None:
        task.flow.decider.decide_subtask(task, subtask)
    else:
        _announce(subtask.part)


def _announce(part: PartState) -> None:
    """Let decisions on other tasks see a subtask that is yet to join its queue."""
    processor = part.processor()
    if processor is not None and part.cycles:
        processor.expect(part)
