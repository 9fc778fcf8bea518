"""What a graph's plan asks of each resource, for agents that price those as a plain task's."""

from __future__ import annotations

import math
from typing import Any, final

from mypy_extensions import mypyc_attr

from edgelark.simcore.hooks import Part
from edgelark.simcore.kernel.core.resource import Resource
from edgelark.simcore.kernel.core.stage import Stages, StageState
from edgelark.simcore.kernel.lookahead.look_ahead import LookAhead
from edgelark.simcore.kernel.views.offers import Offer, offer_of
from edgelark.simcore.kernel.views.stage import Stage, queued_stage
from edgelark.simcore.kernel.views.task import Estimate, Task
from edgelark.simcore.kernel.views.world import View


@final
@mypyc_attr(acyclic=True)
class GraphStages:
    """A plan's estimate, and one stage for all that it asks of each resource.

    They stand in the order of first use, as if each began when the last had ended. What holds no
    resource, such as a latency or a fetch, follows as one `latency`.
    """

    def __init__(self, estimate: Estimate, offer: Offer, stages: list[Stage]) -> None:
        self.estimate = estimate
        self.offer = offer
        self.stages = stages


def graph_stages(view: View, task: Task, plan: Any) -> GraphStages:
    """Foresee a whole graph's plan, or raise ImpossibleAction."""
    estimate, ahead = view.estimate(task, plan), view._world.look_ahead
    offer = offer_of(view, task._state, Part(estimate.target), ahead.stages)
    merged, latency_s = _merge(ahead.stages)
    stages = _in_turn(ahead, merged)
    if latency_s:
        stages.append(Stage("latency", "", 0.0, latency_s))
    return GraphStages(estimate, offer, stages)


def _merge(stages: Stages) -> tuple[dict[Resource, StageState], float]:
    """Add each stage to the first at its resource. Return those, and the sum of the delays."""
    merged: dict[Resource, StageState] = {}
    fetching: set[str] = set()  # the subtasks on one server share a fetch
    latency_s, index = 0.0, 0
    while index < stages.size:
        stage = stages.kept[index]
        index += 1 + stage.fetch_stages
        resource = stage.resource
        if stage.fetch_stages:
            host = stage.part.host().name
            latency_s += 0.0 if host in fetching else stage.length_s
            fetching.add(host)
        elif resource is None:
            latency_s += stage.length_s
        elif resource in merged:
            first = merged[resource]
            first.amount += stage.amount
            first.length_s += stage.length_s
            first.energy_j += stage.energy_j
            first.station_j += stage.station_j
        elif stage.amount:
            merged[resource] = stage
    return merged, latency_s


def _in_turn(ahead: LookAhead, merged: dict[Resource, StageState]) -> list[Stage]:
    listed: list[Stage] = []
    time_s = 0.0
    for resource, stage in merged.items():
        ahead.turns.find(resource, stage, time_s if time_s < math.inf else 0.0)
        listed.append(queued_stage(resource, stage, ahead.stages))
        time_s = max(time_s, stage.turn_s) + stage.length_s * stage.slowdown
    return listed
