"""Walks each part through the steps of its route, and ends its task."""

from typing import Final, cast, final

from edgelark.simcore.kernel.backhaul.backhaul import crossed_wire
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.route import CheckedPlan
from edgelark.simcore.kernel.core.task import Dispatcher, TaskState
from edgelark.simcore.kernel.core.task_log import TaskLog
from edgelark.simcore.kernel.core.tracer import Tracer
from edgelark.simcore.kernel.events.clock import DEADLINE, Clock
from edgelark.simcore.kernel.events.linked_set import LinkedSet
from edgelark.simcore.kernel.routing.graph_router import GraphRouter
from edgelark.simcore.kernel.routing.serving import Serving
from edgelark.simcore.vocabulary import DROPPED, LATE, ON_TIME, REASONS, UNFINISHED

_REASONS: Final = {reason: code for code, reason in enumerate(REASONS)}


@final
class Router(Dispatcher):
    def __init__(self, clock: Clock, trace: Tracer, log: TaskLog) -> None:
        self.clock = clock
        self.trace = trace
        self.log = log
        self.live: LinkedSet[TaskState] = LinkedSet()
        self.held: dict[int, TaskState] = {}
        self.latest: Node | None = None  # the owner of the newest task
        self.serving: Serving | None = None
        self.graphs: GraphRouter | None = None  # if a flow has a graph

    def admit(self, task: TaskState) -> None:
        task.id = self.log.open()
        self.live.append(task)
        self.latest = task.node
        self.trace.arrived(task)
        if task.flow.kind.drops_late:
            self.clock.schedule_in_turn(task.due_ns, DEADLINE, task.id, task)
        task.flow.decider.decide(task)

    def hold(self, task: TaskState) -> None:
        self.held[task.id] = task
        self.trace.note_task("hold", task)

    def place(self, task: TaskState, plan: CheckedPlan) -> None:
        if plan.is_unbound:
            cast(Serving, self.serving).note(task)
        if plan.layout is not None:
            self._graphs().place(task, plan, plan.layout)
            return
        routes, now_ns = plan.routes, self.clock.now_ns
        task.routes = plan
        task.open_parts = len(routes)
        state = first = PartState(task, 0, routes[0], now_ns)
        task.first = first
        self.trace.placed(first)
        for index in range(1, len(routes)):
            sibling = PartState(task, index, routes[index], now_ns)
            state.sibling, state = sibling, sibling
            self.trace.placed(state)
        part: PartState | None = first
        while part is not None and not part.gone:  # a full queue may drop the task at once
            self.trace.cause = part.event
            self.walk(part)
            part = part.sibling

    def resume(self, part: PartState) -> None:
        if not part.route.steps.steps[part.step].resume(part):
            part.step += 1
            self.walk(part)

    def land(self, part: PartState) -> None:
        if not part.gone:
            self.trace.landed(part, crossed_wire(part).code)
            part.spend(self.clock.now_ns)
            self.resume(part)

    def expire(self, task: TaskState) -> None:
        if task.status == UNFINISHED:
            self.trace.cause = task.event
            self.drop([task], "deadline")

    def tasks_of(self, device: Node) -> list[TaskState]:
        return [task for task in self.live.members() if task.node is device]

    def drop(self, tasks: list[TaskState], reason: str) -> None:
        self.drop_and_recall(tasks, reason, [])

    def drop_and_recall(
        self, tasks: list[TaskState], reason: str, recalled: list[TaskState]
    ) -> None:
        """Give tasks up and take others back together, so that none starts in another's place."""
        lasts = [self._deciding_part(task) for task in tasks]
        code = _REASONS[reason]
        for task in tasks:
            task.progress = task.computed_share()
            task.status, task.reason = DROPPED, code
            if self.held:
                self.held.pop(task.id, None)
            self.trace.ended(task)
        self._take_out([part for task in tasks + recalled for part in task.open_parts_list()])
        for index, task in enumerate(tasks):
            self._close(task, lasts[index])

    def close_run(self) -> None:
        """Record the tasks that the end cuts off. Running work has been settled."""
        now_ns = self.clock.now_ns
        for task in self.live.members():
            for part in task.open_parts_list():
                if part.awaits_station():
                    part.stop_awaiting_station(now_ns)
                elif part.resource is None:
                    part.spend(now_ns)
                else:
                    part.resource.close(part)
            task.end_ns = now_ns
            last = self._deciding_part(task)
            if task.graph is not None:
                self._graphs().record(task, task.graph, last)
            self.log.record(task, last)
        self.log.close()

    def walk(self, part: PartState) -> None:
        steps = part.route.steps.steps
        while part.step < len(steps):
            if steps[part.step].enter(part):
                return
            part.step += 1
        task = part.task
        part.gone = True
        task.open_parts -= 1
        if not task.open_parts:
            self.complete(task, part)

    def complete(self, task: TaskState, last: PartState) -> None:
        now_ns = self.clock.now_ns
        task.status = ON_TIME if now_ns <= task.due_ns else LATE
        task.flow.age.refresh(task.arrival_ns, now_ns)
        self.trace.ended(task)
        self._close(task, last)

    def _close(self, task: TaskState, last: PartState | None) -> None:
        task.end_ns = self.clock.now_ns
        task.first = None
        self.live.remove(task)
        if task.graph is not None:
            self._graphs().close(task, task.graph, last)
        self.log.record(task, last)
        if task.follower is not None:
            task.follower.follow(task)
            task.follower = None
        task.flow.decider.notify(task)

    def _take_out(self, parts: list[PartState]) -> None:
        resources = [part.resource for part in parts]
        # All are marked, and those that stand still go first, so that no radio serves them.
        for part in parts:
            if part.awaits_station():
                part.stop_awaiting_station(self.clock.now_ns)
            part.gone = True
        for part in [w for w in parts if w.rate == 0.0] + [w for w in parts if w.rate]:
            processor = part.processor()
            if processor is not None:
                processor.stop_expecting(part)
            if part.resource is None:
                part.spend(self.clock.now_ns)
            else:
                part.resource.withdraw(part)
        for resource in resources:
            if resource is not None:
                resource.dispatch()

    def _deciding_part(self, task: TaskState) -> PartState | None:
        if task.graph is not None:
            return self._graphs().deciding_part(task, task.graph)
        part = task.first
        while part is not None and part.gone:
            part = part.sibling
        return part

    def _graphs(self) -> GraphRouter:
        return cast(GraphRouter, self.graphs)
