"""Split inference: the first subtasks of a chain on the device, and the rest on one server.

With more than 32 unpinned subtasks, the cuts are screened by the sum of their computing and
sending, and at most five are estimated for each server.
"""

from __future__ import annotations

from typing import Any

from edgelark.agents.baselines.cuts import cheapest_cut
from edgelark.simcore.api import Agent, Task, View


class BestCut(Agent):
    """Takes the cut and the server of least estimated cost; the sooner on a tie.

    A graph that is no chain is cut in its order, with parents first. A subtask that cannot run on
    its side of the cut goes to the first of its targets.
    """

    def on_task(self, task: Task, view: View) -> Any:
        return cheapest_cut(task, view) if task.is_graph else view.cheapest(task)
