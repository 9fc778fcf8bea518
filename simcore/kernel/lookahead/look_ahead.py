"""Foresees a plan: when it would end, the energy that it takes, and its chance to get through.

The steps of the plan's parts list their stages: so many bits on this link, so many cycles on that
server. Where the parts come one after another, it is enough to add the stages up, each after its
turn in its queue (`turns`). Where they run side by side, or where it matters how other tasks get to
those queues, all are played out together (`playout`). Nothing else is taken to arrive, and every
channel to have its mean.
"""

import math
from typing import cast, final

from mypy_extensions import i64

from edgelark.simcore.kernel.backhaul.backhaul import Wire
from edgelark.simcore.kernel.compute.processor import SERVER, Processor
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.plan import CheckedPlan
from edgelark.simcore.kernel.core.resource import Resource
from edgelark.simcore.kernel.core.stage import Stages, StageState
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.events.clock import Clock
from edgelark.simcore.kernel.events.duration import step_end_s
from edgelark.simcore.kernel.lookahead.playout import (
    MOST_PARTS_OF_FEW,
    Playout,
    add_stages_left,
    joins_fetch,
    parts_left,
)
from edgelark.simcore.kernel.lookahead.turns import Turns
from edgelark.simcore.kernel.routing.router import Router
from edgelark.simcore.state import State


@final
class LookAhead(State):
    """The figures of the latest plan stay in its attributes. Times are seconds from now."""

    def __init__(
        self, clock: Clock, router: Router, uploads_are_predictable: bool, has_backhaul: bool
    ) -> None:
        """Uploads are predictable unless the channel fades or a station shares one rate."""
        self.has_backhaul = has_backhaul
        self.clock = clock
        self.decision_delay_ns: i64 = 0
        self.stages = Stages()
        self.turns = Turns(clock, uploads_are_predictable)
        self.playout = Playout(clock, router, self.stages, self.turns)
        self.can_copy_others = uploads_are_predictable and not clock.slot_ns
        self.comparisons: i64 = 0
        self.probed_in: i64 = 0  # the comparison for which the probe was last set up
        self.probe: PartState | None = None  # stands for the part of every plan that has one
        self.delay_s = 0.0  # with the mean number of attempts
        self.retries_s = 0.0  # how much sooner it ends if none is lost
        self.active_s = 0.0  # until the task's device has done its share
        self.energy_j = 0.0
        self.others_j = 0.0  # of other devices
        self.server_j = 0.0  # of stations and the cloud
        self.sending_j = 0.0  # the downlink's part of that
        self.may_be_lost = False
        self.ends_on_server = False  # its last stage is on another node's processor
        self.crosses_wire = False  # one with a rate, so that it can be held up there
        self.last_from_s = 0.0  # when that stage is reached

    def compare(self, is_comparing: bool) -> None:
        """Say whether the next plans differ only in their hosts, so that they share an upload."""
        self.comparisons += 1
        self.stages.comparison = self.comparisons if is_comparing else i64(0)

    def foresee(self, task: TaskState, plan: CheckedPlan) -> None:
        # The estimate of a single subtask leaves out the rest of its own task too.
        with_others = self.can_copy_others and not plan.is_addition
        replaced = self.turns.replaced = None if task.first is None or plan.is_addition else task
        if plan.has_one_part():
            part, self.turns.expects_more = self.probe_of(task, plan), False
            if self.only_server_differs(part):
                is_exact = self.change_server(part)
            else:
                is_exact = self.sum_part(part, replaced)
            with_others = with_others and not self.turns.expects_more
            if with_others and (not is_exact or self._meets_unannounced(task)):
                self._play([part], True)
            return
        parts = plan.probes(task)
        each = _first_of_chain(parts)
        if each is None:
            self._play(parts, with_others)
            return
        self.stages.size = 0
        while each is not None:
            self.stages.add_part(each)
            each = each.follower
        self._sum_stages()
        if with_others and (self._meets_others() or self._meets_unannounced(task)):
            self._play(parts, with_others)

    def probe_of(self, task: TaskState, plan: CheckedPlan) -> PartState:
        probe = self.probe or PartState(task, 0, plan.routes[0], plan.steps)
        self.probe = probe
        route, comparison = plan.routes[0], self.stages.comparison
        if comparison and comparison == self.probed_in and route.share == probe.share:
            probe.route = route  # the rest is as it was
        else:
            probe.assign(task, route)
        self.probed_in = comparison
        return probe

    def sum_part(self, part: PartState, replaced: TaskState | None) -> bool:
        """Foresee one part, without the present parts of a task. Return whether it is exact."""
        self.stages.size = 0
        self.stages.add_part(part)
        return self.sum_listed(replaced)

    def sum_listed(self, replaced: TaskState | None) -> bool:
        """Do the same for the stages that are in `stages` now."""
        self.turns.replaced = None if replaced is None or replaced.first is None else replaced
        return self._sum_stages()

    def chance_within(self, time_s: float) -> float:
        """Return the chance that no stage is lost for good, and that its retries end by a time."""
        spare_s, chance = time_s - (self.delay_s - self.retries_s), 1.0
        if not spare_s >= 0.0:
            return 0.0
        for index in range(self.stages.size):
            stage = self.stages.kept[index]
            if stage.first_loss > 0.0:
                chance *= stage.chance_within(spare_s)
        return chance

    def only_server_differs(self, part: PartState) -> bool:
        """Say whether a part's stages are the last plan's, but for the server that ends them."""
        stages, host = self.stages, part.route.host
        if self.has_backhaul or host is None or host.processor is None or not stages.size:
            return False
        last = stages.kept[stages.size - 1]
        is_compared = stages.comparison != 0 and last.comparison == stages.comparison
        return is_compared and last.part is part and self.ends_on_server and host.is_wired

    def change_server(self, part: PartState) -> bool:
        stages, server = self.stages, cast(Processor, part.processor())
        stages.size -= 1
        server.foresee(part, part.cycles, stages)
        stage, self.turns.has_guessed = stages.kept[stages.size - 1], False
        self.delay_s = self._end_s(server, stage, self.last_from_s)
        self.server_j = self.sending_j + stage.energy_j
        return not self.turns.has_guessed

    def _end_s(self, resource: Resource, stage: StageState, arrives_s: float) -> float:
        self.turns.find(resource, stage, arrives_s)
        return step_end_s(self.clock, max(arrives_s, stage.turn_s), stage.length_s * stage.slowdown)

    def _sum_stages(self) -> bool:
        """Add the listed stages up, each after its turn. Return whether it is exact."""
        stages, turns, time_s = self.stages, self.turns, 0.0
        self._reset()
        turns.has_guessed = False
        index: i64 = 0
        while index < stages.size:
            stage = stages.kept[index]
            resource = stage.resource
            index += 1
            if resource is not None:
                self.last_from_s, time_s = time_s, self._end_s(resource, stage, time_s)
                self._count(resource, stage)  # only now, since its energy depends on its batch
                self.ends_on_server = (
                    index == stages.size
                    and resource.kind is SERVER
                    and stage.part.route.host is not None
                )
                if self.has_backhaul and isinstance(resource, Wire) and stage.length_s > 0.0:
                    self.crosses_wire = True
                if resource.kind.of_device and resource.node is stage.part.task.node:
                    self.active_s = time_s
            elif stage.is_decision:
                time_s += stage.length_s
            elif not stage.fetch_stages:
                time_s = step_end_s(self.clock, time_s, stage.length_s)
            elif self._has_fetched(stage, index - 1):
                index += stage.fetch_stages
            elif joins_fetch(stage, time_s):
                time_s, index = max(time_s, stage.ready_s), index + stage.fetch_stages
        self.delay_s = time_s
        # A wire knows nothing of the parts that are about to reach it.
        return not (turns.has_guessed or (self.crosses_wire and self._meets_others()))

    def _has_fetched(self, stage: StageState, before: i64) -> bool:
        """Say whether an earlier stage has left the service in the cache that this one asks."""
        for index in range(before):
            earlier = self.stages.kept[index]
            if earlier.is_kept and earlier.part.host() is stage.part.host():
                return True
        return False

    def _reset(self) -> None:
        self.active_s = self.energy_j = self.others_j = self.server_j = self.retries_s = 0.0
        self.sending_j = 0.0
        self.may_be_lost = self.ends_on_server = self.crosses_wire = False

    def _count(self, resource: Resource, stage: StageState) -> None:
        owner = stage.part.task.node
        if not resource.kind.of_device:
            self.server_j += stage.energy_j
        elif resource.node is owner:
            self.energy_j += stage.energy_j
        else:
            self.others_j += stage.energy_j
        if stage.station_j:
            self.sending_j += stage.station_j
            self.server_j += stage.station_j
        if stage.peer_w:
            self.energy_j += stage.peer_j() if stage.peer is owner else 0.0
            self.others_j += 0.0 if stage.peer is owner else stage.peer_j()
        if stage.first_loss > 0.0:
            self.retries_s += stage.retries_s
            self.may_be_lost = True

    def _meets_others(self) -> bool:
        for index in range(self.stages.size):
            resource = self.stages.kept[index].resource
            if resource is not None and resource.others():
                return True
        return False

    def _meets_unannounced(self, task: TaskState) -> bool:
        """Say whether one of a few other tasks will come to a resource of the listed stages.

        Only a server is told of the parts that are sent to it, and only once they set out.
        """
        other = self.playout.first_of_few()
        while other is not None:
            if other is not task and self._may_come(other, task) and self._will_come(other):
                return True
            other = cast("TaskState | None", other.after)
        return False

    def _may_come(self, other: TaskState, task: TaskState) -> bool:
        """Rule most tasks out without listing their stages."""
        if other.open_parts > MOST_PARTS_OF_FEW:  # it would not be copied
            return False
        if other.graph is not None or other.download_bits > 0.0 or self.crosses_wire:
            return True
        if self.decision_delay_ns and other.first is not None and other.first.step == 0:
            return True  # its plan has yet to take effect
        return other.node is task.node and (other.result_bits > 0.0 or other.flow.kind.to_station)

    def _will_come(self, other: TaskState) -> bool:
        stages = self.stages
        own_stages, comparison, stages.comparison = stages.size, stages.comparison, 0
        for part in parts_left(other):
            add_stages_left(stages, part)
        will_come = False
        for index in range(own_stages, stages.size):
            resource = stages.kept[index].resource
            for own in range(own_stages if resource is not None else i64(0)):
                will_come = will_come or stages.kept[own].resource is resource
        stages.size, stages.comparison = own_stages, comparison
        return will_come

    def _play(self, parts: list[PartState], with_others: bool) -> None:
        playout, stages = self.playout, self.stages
        stages.size = playout.play(parts, with_others, False)
        self._reset()
        for index in range(stages.size):
            resource = stages.kept[index].resource
            if resource is not None:
                self._count(resource, stages.kept[index])
        self.delay_s, self.active_s = playout.end_s, playout.active_s
        if playout.end_s < math.inf:
            self.energy_j, self.others_j = playout.energy_j, playout.others_j
        if self.retries_s > 0.0 and playout.end_s < math.inf:
            stages.size = playout.play(parts, with_others, True)
            self.retries_s = max(self.delay_s - playout.end_s, 0.0)


def _first_of_chain(parts: list[PartState]) -> PartState | None:
    """Return the first of some parts, if each of the others awaits only the one before it."""
    first: PartState | None = None
    for part in parts:
        if part.awaited > 1 or part.more_followers is not None:
            return None
        if not part.awaited:
            if first is not None:
                return None
            first = part
    return first
