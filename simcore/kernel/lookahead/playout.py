"""Plays a plan's parts against each other, and against the other tasks that they would meet.

Nothing here knows a queue's rules. Each part is copied, with its list of stages as its one step.
The run's own router then takes the copies through stand-ins of the resources, on a clock of their
own. So a plan is foreseen in the very order in which it would run.
"""

from __future__ import annotations

import math
from typing import Final, cast, final

from mypy_extensions import i64

from edgelark.simcore.kernel.compute.processor import Processor
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Context, Resource
from edgelark.simcore.kernel.core.route import Steps
from edgelark.simcore.kernel.core.stage import Stages, StageState
from edgelark.simcore.kernel.core.task import Follower, TaskState
from edgelark.simcore.kernel.core.tracer import Tracer
from edgelark.simcore.kernel.events.clock import BACKHAUL_ENDS, DEADLINE, NOTICE, Clock, to_ns, to_s
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.kernel.lookahead.stand_ins import Served, StandIns
from edgelark.simcore.kernel.lookahead.turns import Turns
from edgelark.simcore.kernel.routing.router import Router
from edgelark.simcore.vocabulary import DROPPED, UNFINISHED

MOST_OTHER_PARTS: Final = 32  # that are copied; more count as a wait at each resource
_FEW_TASKS: Final = 8  # under way in the whole run; so many are all copied, wherever they are
MOST_PARTS_OF_FEW: Final = 128  # so that those can be graphs of some size

# The order in which copies set out, so that each finds the place that its original has:
_RUNS: Final = 0
_WAITS: Final = 1
_IS_BETWEEN: Final = 2
_IS_NEW: Final = 3


@final
class Playout(Follower):
    def __init__(self, clock: Clock, router: Router, stages: Stages, turns: Turns) -> None:
        self.real_clock = clock
        self.clock = Clock(NEVER - 1, NEVER)
        self.clock.slot_ns = clock.slot_ns
        self.live = router.live
        self.router = Router(self.clock, Tracer(), router.log)  # copies are not counted or logged
        self.stand_ins = StandIns(Context(self.clock, self.router.trace, self.router))
        self.stages = stages
        self.turns = turns
        self.has_others = False  # whether other tasks are copied too
        # By station and service, the copies that wait for a fetch; None once it is in the cache.
        self.fetches: dict[tuple[str, int], list[PartState] | None] = {}
        # Where parts can wait beside a free core, entering anew would not give them their places.
        self.restored: list[Processor] = []
        self.own: TaskState | None = None  # the copy of the task that is foreseen
        self.end_s = self.active_s = self.energy_j = self.others_j = 0.0

    def play(self, parts: list[PartState], with_others: bool, is_lucky: bool) -> i64:
        """Find when new parts of a task would end. If it `is_lucky`, none of its attempts is lost.

        Their stages then come first in `stages`. Return how many those are.
        """
        clock, stages = self.clock, self.stages
        clock.now_ns, stages.size, stages.comparison = self.real_clock.now_ns, 0, 0
        self.end_s, self.active_s, self.fetches = math.inf, 0.0, {}
        own = self.own = self._copy_of(parts[0].task)
        own.follower = self
        copies = self._copies(own, parts, True)
        own_stages, tasks = stages.size, [own]
        for index in range(own_stages if is_lucky else i64(0)):
            stages.kept[index].length_s -= stages.kept[index].retries_s
        others = self._others(parts[0].task, own_stages) if with_others else None
        self.has_others = others is not None
        for task, its_parts in (others or {}).items():
            tasks.append(self._copy_of(task))
            copies += self._copies(tasks[-1], its_parts, False)
            if task.flow.kind.drops_late:
                clock.schedule_in_turn(task.due_ns, DEADLINE, task.id, tasks[-1])
        copies.sort()
        self.router.start([copy[3] for copy in copies])
        self.dispatch_restored()
        while own.status == UNFINISHED and clock.next_ns() < NEVER:
            clock.step()
        for index in range(own_stages):  # stand-ins have no receivers for direct links
            if stages.kept[index].peer_w:
                own.charge(stages.kept[index].peer, stages.kept[index].peer_j())
        self.energy_j, self.others_j, self.own, own.follower = (
            own.energy_j,
            own.others_j,
            None,
            None,
        )
        self._clear(tasks)
        return own_stages

    def dispatch_restored(self) -> None:
        while self.restored:
            self.restored.pop().dispatch()

    def follow(self, task: TaskState | None) -> None:
        if task is not None and task.status != DROPPED:
            self.end_s = self.now_s()

    def now_s(self) -> float:
        return to_s(self.clock.now_ns - self.real_clock.now_ns)

    def first_of_few(self) -> TaskState | None:
        """Return the first of the run's tasks under way, if they are few."""
        return self.live.first if 1 < self.live.size <= _FEW_TASKS else None

    def _others(self, own: TaskState, own_stages: i64) -> dict[TaskState, list[PartState]] | None:
        """Return the other tasks to copy: all if they are few, or else those that are met."""
        resources = [self.stages.kept[index].resource for index in range(own_stages)]
        if self.first_of_few() is not None:
            everyone = _tasks_met(own, list(resources), self.live.members(), MOST_PARTS_OF_FEW)
            if everyone is not None:
                return everyone
        return _tasks_met(own, resources, [], MOST_OTHER_PARTS)

    def _copy_of(self, task: TaskState) -> TaskState:
        """It has all that a queue's order may look at."""
        copy = TaskState(task.flow, task.node, task.size_bits, task.cycles, math.inf)
        copy.router, copy.id, copy.shares, copy.graph = self.router, task.id, 1, task.graph
        copy.arrival_ns, copy.due_ns, copy.priority = task.arrival_ns, task.due_ns, task.priority
        copy.result_bits, copy.download_bits = task.result_bits, task.download_bits
        copy.service, copy.attributes, copy.target = task.service, task.attributes, task.target
        copy.variant = task.variant
        return copy

    def _copies(
        self, task: TaskState, parts: list[PartState], are_new: bool
    ) -> list[tuple[int, int, int, PartState]]:
        """Copy a task's parts, each behind a key that sorts them in the order of setting out."""
        copies: dict[PartState, PartState] = {}
        keyed: list[tuple[int, int, int, PartState]] = []
        for part in parts:
            first, place = self.stages.size, _IS_NEW if are_new else _IS_BETWEEN
            if are_new:
                self.stages.add_part(part)
            else:
                add_stages_left(self.stages, part)
            resource = part.resource
            if resource is not None:
                # Where parts share or preempt, the order of entry alone decides who runs.
                by_entry = resource.is_shared or resource.discipline.preemptive
                place = _RUNS if by_entry or part.place < 0 else _WAITS
            replay = Replay(self, first, self.stages.size)
            copy = copies[part] = PartState(task, part.index, part.route, Steps([replay]))
            keyed.append((place, part.entry if place < _IS_BETWEEN else 0, self._number(), copy))
        for part, copy in copies.items():
            for later in [*part.followers(), *(part.next_in_turn or [])]:
                if later in copies:
                    copy.lead_to(copies[later])
                    copies[later].awaited += 1
        task.open_parts = len(copies)
        return keyed

    def _number(self) -> int:
        self.clock.turns += 1
        return self.clock.turns

    def _clear(self, tasks: list[TaskState]) -> None:
        """Leave the stand-ins empty and the clock without events, for the next time."""
        self.router.drop([task for task in tasks if task.status == UNFINISHED], "agent")
        while self.clock.next_ns() < NEVER:
            self.clock.step()


def _tasks_met(
    own: TaskState, resources: list[Resource | None], tasks: list[TaskState], most: i64
) -> dict[TaskState, list[PartState]] | None:
    """Return some tasks, those at some resources, and those that hold all these up in turn.

    Each comes with the parts that it has left. If those are over `most`, return None. The `own`
    task is left out, since the plan that is foreseen would replace its parts.
    """
    found: dict[TaskState, list[PartState]] = {}
    count = 0
    seen: set[Resource] = set()
    while tasks or resources:
        if tasks:
            task = tasks.pop(0)
            if task is not own and task not in found and task.first is not None:
                count += task.open_parts
                if count > most:
                    return None
                found[task] = parts_left(task)
                resources += [part.resource for part in found[task]]
            continue
        resource = resources.pop(0)
        if resource is not None and resource not in seen:
            seen.add(resource)
            if resource.others() > most or not resource.on:
                return None
            tasks = [part.task for part in resource.parts_here_or_coming()]
    return found


def parts_left(task: TaskState) -> list[PartState]:
    placed = task.unended_parts()
    return placed + [f for each in placed for f in each.followers() if f.is_transfer]


def add_stages_left(stages: Stages, part: PartState) -> None:
    if part.awaited or part.awaits_turn:
        stages.add_part(part)
    else:
        stages.add_rest(part)


@final
class Replay(Served):
    """Takes one copy through its stages."""

    def __init__(self, playout: Playout, first: i64, stop: i64) -> None:
        self.playout = playout
        self.at = first
        self.stop = stop
        self.has_turn = False  # at its present stage, it has waited for the parts without copies
        self.fetch: StageState | None = None  # that it carries out, for all who need the service
        self.fetch_stop: i64 = -1

    def stage(self) -> StageState:
        return self.playout.stages.kept[self.at]

    def enter(self, part: PartState) -> bool:
        while True:
            if self.at == self.fetch_stop:
                self._end_fetch()
            if self.at == self.stop:
                return False
            if self._begin(part, self.stage()):
                return True
            self._pass(part)

    def resume(self, part: PartState) -> bool:
        if self.has_turn and self._begin(part, self.stage()):
            return True
        self._pass(part)
        return self.enter(part)

    def _pass(self, part: PartState) -> None:
        resource, playout = self.stage().resource, self.playout
        is_owners = resource is not None and resource.node is part.task.node
        if is_owners and cast(Resource, resource).kind.of_device and part.task is playout.own:
            playout.active_s = playout.now_s()
        self.at += 1

    def _begin(self, part: PartState, stage: StageState) -> bool:
        """Return whether the stage keeps the copy busy."""
        playout, resource = self.playout, stage.resource
        if stage.fetch_stages:
            return self._await_service(part, stage)
        if stage.is_decision:
            playout.clock.schedule(playout.clock.now_ns + to_ns(stage.length_s), NOTICE, part)
            return True
        if resource is None or stage.length_s == math.inf:
            return self._delay(part, stage.length_s)
        meets_uncopied = not playout.has_others and resource.others() > 0
        if not self.has_turn:
            stage.turn_s = stage.ready_s
            if meets_uncopied:
                playout.turns.find(resource, stage, playout.now_s())
            if self._wait_until(part, stage.turn_s):
                self.has_turn = True
                return True
        self.has_turn = False
        hidden_parts = i64(0) if playout.has_others else playout.turns.sharers(resource, stage)
        stand_in = playout.stand_ins.of(resource, hidden_parts)
        if not isinstance(stand_in, Processor):
            stand_in.enter(part, stage.amount)
        elif resource.wait_reason is not None and stage.part.resource is resource:
            stand_in.restore(part, stage)
            playout.restored.append(stand_in)
        else:
            playout.dispatch_restored()
            stand_in.take_copy(part, stage, meets_uncopied)
        return True

    def _delay(self, part: PartState, delay_s: float) -> bool:
        clock = self.playout.clock
        if delay_s > 0.0:
            clock.schedule(clock.step_end_ns(clock.now_ns, to_ns(delay_s)), BACKHAUL_ENDS, part)
        return delay_s > 0.0

    def _wait_until(self, part: PartState, time_s: float) -> bool:
        clock = self.playout.clock
        at_ns = self.playout.real_clock.now_ns + to_ns(time_s)
        if at_ns > clock.now_ns:
            clock.schedule(clock.boundary_ns(at_ns), BACKHAUL_ENDS, part)
        return at_ns > clock.now_ns

    def _await_service(self, part: PartState, stage: StageState) -> bool:
        """Wait for a fetch that is under way, or find the service there, or else fetch it."""
        playout, key = self.playout, _service_key(stage)
        if joins_fetch(stage, playout.now_s()):
            self.at += stage.fetch_stages
            return self._wait_until(part, stage.ready_s)
        if key not in playout.fetches:
            playout.fetches[key] = []
            self.fetch, self.fetch_stop = stage, self.at + stage.fetch_stages + 1
            return False
        self.at += stage.fetch_stages
        waiting = playout.fetches[key]
        if waiting is not None:
            waiting.append(part)
        return waiting is not None

    def _end_fetch(self) -> None:
        playout, stage = self.playout, cast(StageState, self.fetch)
        self.fetch_stop = -1
        for part in playout.fetches.pop(_service_key(stage)) or []:
            playout.clock.schedule(playout.clock.now_ns, BACKHAUL_ENDS, part)
        if stage.is_kept:
            playout.fetches[_service_key(stage)] = None


def _service_key(stage: StageState) -> tuple[str, int]:
    return stage.part.host().name, stage.part.task.service


def joins_fetch(stage: StageState, arrives_s: float) -> bool:
    """Say whether a fetch that is under way now, and ends at `ready_s`, spares a part its own."""
    return arrives_s < stage.ready_s or (stage.is_kept and stage.ready_s > 0.0)
