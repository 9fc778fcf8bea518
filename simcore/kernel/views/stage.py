"""One part's stages, for agents that weigh many plans."""

from __future__ import annotations

import math
from typing import Any, Final, cast, final

from mypy_extensions import i64

from edgelark.simcore import limits
from edgelark.simcore.kernel.compute.processor import Processor
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.plan import CheckedPlan
from edgelark.simcore.kernel.core.resource import Resource
from edgelark.simcore.kernel.core.route import Route
from edgelark.simcore.kernel.core.stage import Stages, StageState
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.kernel.lookahead.look_ahead import LookAhead
from edgelark.simcore.kernel.lookahead.playout import joins_fetch
from edgelark.simcore.kernel.plans.bounds import whole, within
from edgelark.simcore.state import State

_MOST_RANKED: Final[i64] = 128  # of a long queue, for `spare_s`


@final
class Stage:
    """What a part asks of one resource. Times are in seconds from now.

    Attributes:
        kind: One of off, downlink, uplink, backhaul, latency, cpu and server.
        node: The name of the resource's node.
        amount: Its bits or cycles.
        ready_s: The time until its turn, by the queue's order.
        length_s: How long it takes, with the mean number of attempts.
        energy_j: The energy that it takes there.
        received_j: What the other device's receiver draws meanwhile, on a direct link.
        station_j: What the station draws meanwhile, on an `ofdma` downlink.
        loss: The chance that all its attempts are lost.
        places: The resource's cores or links.
        backlog_s: The time until all other work has left room.
        spare_s: How long it can take before a task that it overtakes is late.
    """

    def __init__(self, kind: str, node: str, ready_s: float, length_s: float) -> None:
        self.kind = kind
        self.node = node
        self.amount = 0.0
        self.ready_s = ready_s
        self.length_s = length_s
        self.energy_j = 0.0
        self.received_j = self.station_j = 0.0
        self.loss = 0.0
        self.places = math.inf
        self.backlog_s = ready_s
        self.spare_s = math.inf
        self._origin: Origin | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        rest = ["amount", "energy_j", "loss", "places", "backlog_s", "spare_s", "_origin"]
        rest += ["received_j", "station_j"]
        given = self.kind, self.node, self.ready_s, self.length_s
        return Stage, given, {key: getattr(self, key) for key in rest}

    def __repr__(self) -> str:
        return f"<{self.kind} at {self.node}: from {self.ready_s:g} s, for {self.length_s:g} s>"

    def under(
        self,
        amount: Any = None,
        power_w: Any = None,
        subcarriers: Any = None,
        frequency_hz: Any = None,
    ) -> Stage:
        """Return it with another amount or other settings, behind the same queue.

        A setting that its resource has no use for changes nothing.

        Args:
            amount: The bits or cycles.
            power_w: The radiated power of an upload.
            subcarriers: How many an upload asks for.
            frequency_hz: The clock of a processor.
        """
        origin = self._origin
        if origin is None:
            return self
        route = origin.route.copy()
        if power_w is not None:
            route.power_w = within("power_w", power_w, _LEAST, math.inf)
        if subcarriers is not None:
            route.subcarriers = whole("subcarriers", subcarriers, 1, limits.SUBCARRIERS)
        if frequency_hz is not None:
            route.frequency_hz = within("frequency_hz", frequency_hz, _LEAST, math.inf)
        given = self.amount if amount is None else within("amount", amount, _LEAST, math.inf)
        stage = _stage_of(origin.resource, origin.foresee(route, given), origin.stages)
        stage.backlog_s, stage.spare_s = self.backlog_s + stage.ready_s - self.ready_s, self.spare_s
        return stage


_LEAST: Final = 1e-300  # a setting of 0 would stand for the node's own


@final
class Origin(State):
    """What a stage was found from, so that it can be found again."""

    def __init__(self, resource: Resource, found: StageState, stages: Stages) -> None:
        self.resource = resource
        self.stages = stages
        self.part = found.part
        self.peer = found.peer
        self.task = found.part.task
        self.route = found.part.route
        self.queued_s = found.turn_s - found.ready_s
        self.slowdown = found.slowdown
        self.tried_route: Route | None = None  # a copy, on which `upload_under` tries its settings

    def foresee(self, route: Route, amount: float) -> StageState:
        """Find the stage again, behind the same queue. The next look ahead overwrites it."""
        stages = self.stages
        self.part.assign(self.task, route)
        stages.size = stages.comparison = 0
        stages.peer = self.peer
        self.resource.foresee(self.part, amount, stages)
        found = stages.kept[0]
        found.turn_s, found.slowdown = self.queued_s + found.ready_s, self.slowdown
        return found


def upload_under(upload: Stage, power_w: float, subcarriers: i64) -> tuple[float, float]:
    """Return only the `length_s` and `energy_j` of `under`, for settings known to be in range."""
    origin = cast(Origin, upload._origin)
    route = origin.tried_route = origin.tried_route or origin.route.copy()
    route.power_w, route.subcarriers = power_w, subcarriers
    found = origin.foresee(route, upload.amount)
    return found.length_s * found.slowdown, found.energy_j


def stages_of(look_ahead: LookAhead, task: TaskState, plan: CheckedPlan) -> list[Stage]:
    """Return the stages of a plan's first part."""
    look_ahead.compare(False)
    look_ahead.sum_part(look_ahead.probe_of(task, plan), task)
    return listed_stages(look_ahead.stages, task)


def listed_stages(stages: Stages, task: TaskState) -> list[Stage]:
    """Return the stages that were summed last. A fetch of the task's service is one latency."""
    listed, supply = list[Stage](), task.node.supply
    if supply is not None and not supply.on:
        listed.append(Stage("off", task.node.name, 0.0, supply.delay_s(0.0, 0.0)))
    index: i64 = 0
    while index < stages.size:
        found = stages.kept[index]
        resource = found.resource
        if found.fetch_stages and joins_fetch(found, _end_s(listed)):
            listed.append(Stage("latency", "", found.ready_s, 0.0))
        elif resource is None:
            listed.append(Stage("latency", "", 0.0, found.length_s))
        else:
            listed.append(queued_stage(resource, found, stages))
        index += 1 + found.fetch_stages
    return listed


def last_stage(stages: Stages) -> Stage:
    """Return the last of those, which must be on a resource."""
    found = stages.kept[stages.size - 1]
    return queued_stage(cast(Resource, found.resource), found, stages)


def queued_stage(resource: Resource, found: StageState, stages: Stages) -> Stage:
    """Return a stage whose turn has been found, with what is in its resource's queue."""
    stage = _stage_of(resource, found, stages)
    stage.backlog_s = max(resource.backlog_s(found) + found.ready_s, stage.ready_s)
    stage.spare_s = _spare_s(resource, found, stage.backlog_s)
    return stage


def unqueued_stages(stages: Stages) -> list[Stage]:
    """Return listed stages as they would be if no other work were in their way."""
    listed: list[Stage] = []
    for index in range(stages.size):
        found = stages.kept[index]
        if found.resource is None:
            listed.append(Stage("latency", "", 0.0, found.length_s))
        else:
            found.turn_s = found.ready_s
            listed.append(_stage_of(found.resource, found, stages))
    return listed


def _end_s(stages: list[Stage]) -> float:
    end_s = 0.0
    for stage in stages:
        end_s = max(end_s, stage.ready_s) + stage.length_s
    return end_s


def _stage_of(resource: Resource, found: StageState, stages: Stages) -> Stage:
    stage = Stage(resource.kind.label, resource.name, found.turn_s, found.length_s * found.slowdown)
    stage.amount, stage.energy_j, stage.places = found.amount, found.energy_j, resource.units
    stage.received_j, stage.station_j = found.peer_j(), found.station_j
    if found.first_loss > 0.0:
        stage.loss = 1.0 - found.chance_within(math.inf)
    stage._origin = Origin(resource, found, stages)
    return stage


def _spare_s(resource: Resource, found: StageState, backlog_s: float) -> float:
    """Return the least time that a part which it overtakes has to spare, if that is on time."""
    order = resource.discipline.order
    if not order.reorders or not (0.0 < backlog_s < math.inf and isinstance(resource, Processor)):
        return math.inf
    own = order.rank_with(found.part, resource, found.amount, NEVER)
    behind: list[tuple[float, float, float]] = []
    if resource.discipline.preemptive:
        for part in resource.running.members():
            _note_if_behind(part, own, resource, found, behind)
    for index in range(min(i64(len(resource.inbound)), _MOST_RANKED)):
        _note_if_behind(resource.inbound[index], own, resource, found, behind)
    if resource.waiting is not None:
        for index in range(min(i64(len(resource.waiting.heap)), _MOST_RANKED)):
            _note_if_behind(resource.waiting.heap[index], own, resource, found, behind)
    if not behind:
        return math.inf
    behind.sort(reverse=True)
    spare_s, end_s = math.inf, backlog_s
    for _, length_s, due_s in behind:
        if due_s >= end_s:
            spare_s = min(spare_s, (due_s - end_s) * resource.units)
        end_s -= length_s / resource.units
    return spare_s


def _note_if_behind(
    other: PartState,
    own_rank: float,
    resource: Resource,
    found: StageState,
    behind: list[tuple[float, float, float]],
) -> None:
    """Add a part's rank, its length and the time to its deadline, if it would be overtaken."""
    cycles = other.cycles if other.is_inbound() else resource.remaining(other)
    rank = resource.discipline.order.rank_with(other, resource, cycles, other.entry)
    if rank > own_rank:
        due_s = to_s(other.task.due_ns - resource.clock.now_ns)
        behind.append((rank, resource.length_s(other, cycles, found), due_s))
