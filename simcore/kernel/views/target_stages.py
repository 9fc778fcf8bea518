"""The stages of a whole task at each of its targets, for agents that price them all."""

from __future__ import annotations

from typing import final

from mypy_extensions import mypyc_attr

from edgelark.simcore.kernel.views.stage import Stage, last_stage, listed_stages
from edgelark.simcore.kernel.views.task import Task
from edgelark.simcore.kernel.views.world import View


@final
@mypyc_attr(acyclic=True)
class TargetStages:
    """One of `view.targets`, and what `view.stages` gives for it."""

    def __init__(self, target: str, stages: list[Stage]) -> None:
        self.target = target
        self.stages = stages


def stages_by_target(view: View, task: Task) -> list[TargetStages]:
    """Return those of a plain task that has no variants.

    Where two lists differ only in their server, they share the `Stage`s before it.
    """
    state, look_ahead = task._state, view._world.look_ahead
    found: list[TargetStages] = []
    listed: list[Stage] = []
    share = 0.0
    for plan in view._world.plans.candidates(state):
        if plan.routes[0].share != share:  # a piece for another number of cores has another upload
            share = plan.routes[0].share
            look_ahead.compare(True)
        probe = look_ahead.probe_of(state, plan)
        if look_ahead.only_server_differs(probe):
            look_ahead.change_server(probe)
            listed = listed.copy()
            listed[-1] = last_stage(look_ahead.stages)
        else:
            look_ahead.sum_part(probe, state)
            listed = listed_stages(look_ahead.stages, state)
        found.append(TargetStages(plan.target, listed))
    return found
