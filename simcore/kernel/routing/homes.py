"""The servers that hold flows' states, and the moves of those states between them."""

from __future__ import annotations

import math
from typing import cast, final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.route import Steps
from edgelark.simcore.kernel.core.stage import Stages
from edgelark.simcore.kernel.core.task import Follower, TaskState
from edgelark.simcore.kernel.events.clock import WORLD, to_s
from edgelark.simcore.kernel.events.heap import Event
from edgelark.simcore.kernel.routing.network import Network
from edgelark.simcore.kernel.routing.serving import Serving
from edgelark.simcore.kernel.routing.steps import Send, uncounted_part
from edgelark.simcore.kernel.workload.flow import Flow, uncounted_flow
from edgelark.simcore.vocabulary import DROPPED


@final
class Homes(Event):
    """As an event, it is a change of the stations that are up or in range."""

    def __init__(self, network: Network, serving: Serving, warmup_ns: i64) -> None:
        super().__init__()
        self.clock = network.context.clock
        self.trace = network.context.trace
        self.router = network.context.router
        self.serving = serving
        self.warmup_ns = warmup_ns
        self.carrier = uncounted_flow(network.context, serving.cloud)
        self.steps = Steps([Send(network)])
        self.homeless: list[Flow] = []  # their devices have had no server yet
        self.moves: dict[Flow, Migration] = {}
        self.migrations: i64 = 0  # that have arrived since the warm-up

    def add(self, flow: Flow, state_bits: float) -> None:
        flow.state_bits, flow.home = state_bits, self.serving.unbound
        self.homeless.append(flow)

    def start(self) -> None:
        """Give homes for `on_start` to see, and again after the outages and moves of time 0."""
        for flow in self.homeless:
            flow.home = self.serving.host(flow.node)
        if self.homeless:
            self.serving.on_change = self
            self.clock.schedule(0, WORLD, self)

    def happen(self) -> None:
        cause = self.trace.cause
        for flow in self.homeless:
            home = flow.home = self.serving.host(flow.node)
            if not home.is_unbound:
                self.note("home", cause, flow, home, math.nan)
        self.homeless = [flow for flow in self.homeless if cast(Node, flow.home).is_unbound]
        for move in list(self.moves.values()):
            if not can_move(move.flow, move.goal):
                self._abandon(move, cause)
        self.trace.cause = cause

    def migrate(self, flow: Flow, goal: Node) -> None:
        """Send a flow's state from its home. This replaces a move to anywhere else."""
        cause, move = self.trace.cause, self.moves.get(flow)
        if move is not None:
            if move.goal is goal:
                return
            self._abandon(move, cause)
        if goal is flow.home:
            return
        event = self.note("migrate", cause, flow, goal, flow.state_bits)
        if can_move(flow, goal):
            move = self.moves[flow] = Migration(self, flow, goal, event)
            self.router.walk(move.part)
        else:
            self.note("abandon", event, flow, goal, math.nan)

    def part_for(self, flow: Flow, goal: Node) -> PartState:
        home = cast(Node, flow.home)
        return uncounted_part(self.carrier, self.steps, home, goal, flow.state_bits)

    def arrive(self, move: Migration) -> None:
        flow, now_ns = move.flow, self.clock.now_ns
        del self.moves[flow]
        flow.home = move.goal
        self.migrations += i64(now_ns >= self.warmup_ns)
        taken_s = to_s(now_ns - move.part.task.arrival_ns)
        self.note("migrated", move.event, flow, move.goal, taken_s)

    def note(self, kind: str, cause: i64, flow: Flow, server: Node, value: float) -> i64:
        device = flow.node.member.code
        return self.trace.note(kind, cause, device, server.member.code, flow.kind.name, value)

    def _abandon(self, move: Migration, cause: i64) -> None:
        del self.moves[move.flow]
        self.note("abandon", cause, move.flow, move.goal, math.nan)
        self.router.drop([move.part.task], "agent")


def can_move(flow: Flow, goal: Node) -> bool:
    home = cast(Node, flow.home)
    return home.up and goal.up and not (home.is_unbound or goal.is_unbound)


@final
class Migration(Follower):
    """One move. It is a task of its goal that is not counted."""

    def __init__(self, homes: Homes, flow: Flow, goal: Node, event: i64) -> None:
        self.homes = homes
        self.flow = flow
        self.goal = goal
        self.event = event
        self.part = homes.part_for(flow, goal)
        self.part.task.follower = self

    def follow(self, task: TaskState | None) -> None:
        if self.part.task.status != DROPPED:
            self.homes.arrive(self)


@final
class BringState(Send):
    """A part on another's processor than its home's first gets its share of the state from there.

    Its home is that of the time when it was placed, so a move does not disturb what is under way.
    """

    def is_needed(self, part: PartState) -> bool:
        home, host = _home(part), part.route.host
        is_away = home is not None and host is not None and host is not home
        return is_away and part.cycles > 0.0 and not cast(Node, home).is_unbound

    def bits(self, part: PartState) -> float:
        return part.task.flow.state_bits * part.share

    def source(self, part: PartState, at: Node) -> Node:
        return cast(Node, _home(part))

    def enter(self, part: PartState) -> bool:
        if self._is_out_of_reach(part):
            part.task.router.drop([part.task], "outage")
            return True
        return super().enter(part)

    def foresee(self, part: PartState, stages: Stages) -> None:
        if self._is_out_of_reach(part):
            stages.delay(part, math.inf)
        else:
            super().foresee(part, stages)

    def _is_out_of_reach(self, part: PartState) -> bool:
        return self.is_needed(part) and not cast(Node, _home(part)).up


def _home(part: PartState) -> Node | None:
    home = part.home
    return part.task.flow.home if home is not None and home.is_unbound else home
