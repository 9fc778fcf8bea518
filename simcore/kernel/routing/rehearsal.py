"""How the parts of one task would get in each other's way.

Each part's steps make their claims as if it were alone. The claims are then played against each
other under each resource's own order and sharing rule, in nanoseconds as in the run itself.
"""

from __future__ import annotations

import math
from typing import final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.claim import Claim
from edgelark.simcore.kernel.core.forecast import Forecast, slotted_ready_s
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Resource, outranked
from edgelark.simcore.kernel.events.clock import BACKHAUL_ENDS, NOTICE, to_ns, to_s
from edgelark.simcore.kernel.events.duration import duration_ns
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.state import State


@final
class Crowd(State):
    """The task's parts at one resource."""

    def __init__(self, resource: Resource) -> None:
        self.resource = resource
        self.served: list[Runner] = []
        self.waiting: list[Runner] = []


@final
class Runner(State):
    """One part, at one of its claims."""

    def __init__(self) -> None:
        self.claims: list[Claim] = []
        self.crowds: list[Crowd | None] = []  # None for a time that holds no resource
        self.at: i64 = 0
        self.fetch_at: i64 = -1  # the claim that is a wait for its service
        self.is_kept = False  # that service, once it is fetched
        self.inside = False  # of its claim's resource, not waiting for other tasks to leave it
        self.due_ns: i64 = NEVER
        self.ends_ns: i64 = NEVER  # as with a `Timer`, this may have moved past `due_ns`
        self.is_early = False  # it waits for a slot to begin
        self.order: i64 = 0  # among those that are due at one instant
        self.since_ns: i64 = 0
        self.speed = 0.0
        self.power = 0.0

    def claim(self) -> Claim:
        return self.claims[self.at]


@final
class Rehearsal(Forecast):
    def __init__(self) -> None:
        super().__init__()
        self.runners: list[Runner] = []
        self.crowds: list[Crowd] = []
        self.now_ns: i64 = 0
        self.turns: i64 = 0
        self.open: i64 = 0
        self.fetched_ns: dict[Resource | None, int] = {}  # when each server's latest fetch ends

    def add_part(self) -> None:
        self.runners.append(Runner())

    def use(
        self,
        resource: Resource,
        part: PartState,
        amount: float,
        ready_s: float,
        alone_s: float,
        energy_j: float,
    ) -> None:
        runner = self.runners[-1]
        if resource.slots is not None:
            ready_s = slotted_ready_s(resource, ready_s)
        runner.claims.append(Claim(part, amount, ready_s, alone_s, energy_j))
        runner.crowds.append(self._crowd_at(resource))

    def delay(self, part: PartState, delay_s: float) -> None:
        runner = self.runners[-1]
        runner.claims.append(Claim(part, 0.0, 0.0, delay_s, 0.0))
        runner.crowds.append(None)

    def fetch(self, part: PartState, ready_s: float, fetch_s: float, kept: bool) -> None:
        runner = self.runners[-1]
        runner.fetch_at, runner.is_kept = len(runner.claims), kept
        self.delay(part, fetch_s)
        if ready_s > 0.0:
            self.fetched_ns[part.processor()] = to_ns(ready_s)

    def play(self) -> None:
        self.open = len(self.runners)
        for runner in self.runners:
            self._approach(runner)
        while self.open > 0:
            first = self.runners[0]
            for runner in self.runners:
                if runner.due_ns < first.due_ns or (
                    runner.due_ns == first.due_ns and runner.order < first.order
                ):
                    first = runner
            if first.due_ns >= NEVER:
                break
            self.now_ns, first.due_ns = first.due_ns, NEVER
            if first.ends_ns > self.now_ns:
                self._time(first, first.ends_ns, first.order >> 56)
            else:
                self._go_on(first)
        self.time_s = to_s(self.now_ns)
        if self.open:
            self._give_up()

    def _give_up(self) -> None:
        """A part would never end, or be dropped. The others' energy still counts."""
        self.time_s, self.energy_j = math.inf, 0.0
        for runner in self.runners:
            for index, crowd in enumerate(runner.crowds):
                if crowd is not None and crowd.resource.kind.of_device:
                    self.energy_j += runner.claims[index].energy_j

    def _crowd_at(self, resource: Resource) -> Crowd:
        for crowd in self.crowds:
            if crowd.resource is resource:
                return crowd
        self.crowds.append(Crowd(resource))
        return self.crowds[-1]

    def _time(self, runner: Runner, due_ns: i64, phase: i64) -> None:
        runner.ends_ns = min(due_ns, NEVER)
        if runner.ends_ns < runner.due_ns:
            self.turns += 1
            runner.due_ns, runner.order = runner.ends_ns, phase << 56 | self.turns

    def _boundary_ns(self, runner: Runner, time_ns: i64) -> i64:
        """Return the first boundary of a slot from some time on. Both count from the start."""
        clock = runner.claim().part.task.flow.clock
        if not clock.slot_ns:
            return time_ns
        found_ns = clock.boundary_ns(clock.now_ns + min(time_ns, NEVER))
        return NEVER if found_ns >= NEVER else found_ns - clock.now_ns

    def _approach(self, runner: Runner) -> None:
        if runner.at == len(runner.claims):
            self.open -= 1
            return
        claim, crowd = runner.claim(), runner.crowds[runner.at]
        runner.inside = False
        start_ns = self._boundary_ns(runner, self.now_ns)
        if crowd is None:
            end_ns = self._boundary_ns(runner, start_ns + to_ns(claim.alone_s))
            if runner.at == runner.fetch_at:
                self._await_service(runner, end_ns)
            else:
                self._time(runner, end_ns, BACKHAUL_ENDS)
        elif to_ns(claim.ready_s) > start_ns:
            ready_ns = self._boundary_ns(runner, to_ns(claim.ready_s))
            self._time(runner, ready_ns, crowd.resource.kind.phase)
        elif start_ns > self.now_ns:
            self._register(runner, crowd)
            self._wait(runner, crowd)
            runner.is_early = True
            self._time(runner, start_ns, NOTICE)
        else:
            self._enter(runner, crowd)

    def _await_service(self, runner: Runner, own_end_ns: i64) -> None:
        """Join the server's fetch, or find its service stored, or else begin a fetch."""
        server = runner.claim().part.processor()
        end_ns: i64 = self.fetched_ns.get(server, -1)
        if end_ns < 0 or (end_ns <= self.now_ns and not runner.is_kept):
            end_ns = own_end_ns
            self.fetched_ns[server] = end_ns
        if end_ns > self.now_ns:
            self._time(runner, end_ns, BACKHAUL_ENDS)
        else:
            self._go_on(runner)

    def _go_on(self, runner: Runner) -> None:
        crowd = runner.crowds[runner.at]
        if crowd is not None:
            if runner.is_early:
                self._open(crowd)
                return
            if not runner.inside:
                self._enter(runner, crowd)
                return
            end_ns = self._boundary_ns(runner, self.now_ns)
            if end_ns > self.now_ns:  # it holds its place, and draws nothing
                self._settle(runner, crowd)
                runner.claim().left_s = runner.claim().part.left = 0.0
                self._time(runner, end_ns, crowd.resource.kind.phase)
                self._divide(crowd)
                return
            self._stop(runner, crowd)
            if crowd.resource.kind.of_device:
                self.active_s = to_s(self.now_ns)
            if crowd.waiting:
                crowd.served.append(self._next_of(crowd))
            self._divide(crowd)
        runner.at += 1
        self._approach(runner)

    def _register(self, runner: Runner, crowd: Crowd) -> None:
        claim = runner.claim()
        part = claim.part
        self.turns += 1
        runner.inside = True
        part.resource, part.entry = crowd.resource, self.turns
        part.total = part.left = claim.amount

    def _open(self, crowd: Crowd) -> None:
        """Start the parts that have waited for this boundary, in the queue's order."""
        for runner in crowd.waiting:
            runner.is_early, runner.due_ns = False, NEVER
        while crowd.waiting and float(len(crowd.served)) < crowd.resource.places():
            crowd.served.append(self._next_of(crowd))
        self._divide(crowd)

    def _enter(self, runner: Runner, crowd: Crowd) -> None:
        resource, discipline = crowd.resource, crowd.resource.discipline
        if crowd.waiting and crowd.waiting[0].is_early:
            self._open(crowd)
        self._register(runner, crowd)
        if float(len(crowd.served)) < resource.places():
            crowd.served.append(runner)
        else:
            self._wait(self._preempted(runner, crowd) if discipline.preemptive else runner, crowd)
        self._divide(crowd)

    def _preempted(self, runner: Runner, crowd: Crowd) -> Runner:
        """Return who has to wait: a part that gives way to `runner`, or else `runner`."""
        for other in crowd.served:
            self._settle(other, crowd)
        parts = [other.claim().part for other in crowd.served]
        loser = outranked(crowd.resource.discipline.order, runner.claim().part, parts)
        if loser is None:
            return runner
        other = crowd.served[parts.index(loser)]
        self._stop(other, crowd)
        crowd.served.append(runner)
        return other

    def _wait(self, runner: Runner, crowd: Crowd) -> None:
        part, discipline = runner.claim().part, crowd.resource.discipline
        part.rank = discipline.order.rank(part)
        crowd.waiting.append(runner)
        free = crowd.resource.places() - float(len(crowd.served))
        if float(len(crowd.waiting)) > discipline.waiting_places + free:
            self.open = -NEVER

    def _next_of(self, crowd: Crowd) -> Runner:
        order, waiting, best = crowd.resource.discipline.order, crowd.waiting, 0
        for index in range(1, len(waiting)):
            if order.before(waiting[index].claim().part, waiting[best].claim().part):
                best = index
        return waiting.pop(best)

    def _stop(self, runner: Runner, crowd: Crowd) -> None:
        self._settle(runner, crowd)
        crowd.served.remove(runner)
        runner.claim().subcarriers = []
        runner.speed, runner.power, runner.due_ns = 0.0, 0.0, NEVER

    def _settle(self, runner: Runner, crowd: Crowd) -> None:
        claim, elapsed_s = runner.claim(), to_s(self.now_ns - runner.since_ns)
        runner.since_ns = self.now_ns
        if runner.speed and claim.left_s and 0.0 < claim.alone_s < math.inf:
            claim.left_s = max(claim.left_s - runner.speed * elapsed_s, 0.0)
            claim.part.left = claim.amount * claim.left_s / claim.alone_s
            if crowd.resource.kind.of_device:
                self.energy_j += claim.energy_j / claim.alone_s * runner.power * elapsed_s

    def _divide(self, crowd: Crowd) -> None:
        for runner in crowd.served:
            runner.claim().speed = runner.claim().power = 1.0
        if len(crowd.served) > 1:
            crowd.resource.divide([runner.claim() for runner in crowd.served])
        for runner in crowd.served:
            claim = runner.claim()
            if runner.speed and claim.left_s == 0.0 and crowd.resource.slots is not None:
                continue
            if claim.speed != runner.speed:
                self._settle(runner, crowd)
                runner.speed, runner.power = claim.speed, claim.power
                left_ns = duration_ns(claim.left_s / claim.speed) if claim.speed else NEVER
                self._time(runner, self.now_ns + left_ns, crowd.resource.kind.phase)
            elif claim.power != runner.power:  # as when downloads share a receiver's draw
                self._settle(runner, crowd)
                runner.power = claim.power
