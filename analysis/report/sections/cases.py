"""The report's typical cases of the main causes of misses, each with its explanation.

Up to five tasks cover each group's commonest cause, and then other causes with at least a tenth of
a group's misses. Each has the commonest outcome for its cause, and the median duration among such
tasks. A run that missed no deadline shows typical drops.
"""

import numpy as np
import pyarrow as pa

from edgelark.analysis.drawing.page import Block, Case, Section
from edgelark.analysis.formatting import counted
from edgelark.analysis.run import misses
from edgelark.analysis.run.cell import cell_counts
from edgelark.analysis.run.data import RunData
from edgelark.analysis.run.stored import StoredRun
from edgelark.analysis.run.wording import STAGE_WORDS, whole_backhaul
from edgelark.analysis.trace.backhaul import longest_uses
from edgelark.analysis.trace.cell import longest_waits
from edgelark.analysis.trace.explain import why
from edgelark.analysis.trace.files import open_trace
from edgelark.analysis.trace.index import TraceIndex
from edgelark.analysis.trace.outcomes import TaskTable
from edgelark.simcore.vocabulary import DROPPED, ON_TIME

MOST_CASES = 5
MOST_EVENTS = 3_000_000  # indexing more would take more memory than the rest of the report


class _FewTasks(TaskTable):
    """The rows of some tasks, which is all that an explanation without the trace needs."""

    def __init__(self, run: RunData, tasks: list[int]) -> None:
        whole, self.ids = run.result, tasks

        def table(name: str) -> pa.Table:
            return run.tasks.rows(tasks) if name == "tasks" else whole.table(name)

        few = StoredRun(
            whole.summary,
            whole.scenario,
            table,
            whole.folder,
            whole.trace_source,
            assumptions=whole.assumptions,
        )
        super().__init__(few)

    def checked(self, task: int) -> int:
        return self.ids.index(task)


def _has_short_trace(run: RunData) -> bool:
    return run.result.has_trace and open_trace(run.result.trace_source).size <= MOST_EVENTS


def divide_stages(run: RunData) -> None:
    """Fill `cell_waits` and `backhaul_uses` for the tasks not on time, if the trace can tell."""
    failed = np.flatnonzero(run.status != ON_TIME)
    is_mixed = whole_backhaul(run.result) != STAGE_WORDS["backhaul_s"]
    if not ((cell_counts(run.summary) or is_mixed) and len(failed) and _has_short_trace(run)):
        return
    trace = TraceIndex(run.result)
    if trace.cell_directions:
        for direction, waits in longest_waits(trace, failed).items():
            run.cell_waits[direction] = np.full(len(run.status), -1, np.int8)
            run.cell_waits[direction][failed] = waits
    if is_mixed:
        run.backhaul_uses = np.zeros(len(run.status), np.int8)
        run.backhaul_uses[failed] = longest_uses(trace, failed)


def case_section(run: RunData) -> Section | None:
    failed, kind = run.missed_in_group, "misses"
    if not failed.any():
        failed, kind = run.measured & (run.status == DROPPED), "drops"
    cases = misses.typical(run, np.flatnonzero(failed), MOST_CASES)
    if not cases:
        return None
    traced = run.result.has_trace
    short = _has_short_trace(run)
    trace = TraceIndex(run.result) if short else None
    tasks = trace.tasks if trace else _FewTasks(run, [case.task for case in cases])
    blocks: list[Block] = [_opening(traced, short)]
    for task, group, cause, count in cases:
        title = f"{misses.CAUSES[cause]}: {counted(count, 'task')} of {run.group_names[group]}"
        command = f"edgelark trace . --html task-{task}.html --task {task}" * traced
        blocks.append(Case(title, why(tasks, trace, task), command))
    blocks.append(
        "To see how a task would have fared on each other target, and who would have paid, run "
        f"“edgelark what-if . --task {cases[0].task}” in the run's folder."
    )
    return Section(f"Typical {kind}", blocks)


def _opening(traced: bool, short: bool) -> str:
    text = "For each main cause in a group, this is the task of median duration among those with "
    text += "the commonest outcome. "
    if not traced:
        return text + (
            "A run with its trace also has timelines, and tells what the agent saw and what each "
            "task waited behind."
        )
    text += "Its command, run in the run's folder, writes its timeline."
    if not short:
        text += " This trace is too long to search for a report: “why TASK” in “edgelark trace .”"
        text += " tells what the agent saw and what the task waited behind."
    return text
