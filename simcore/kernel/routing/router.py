"""Takes every part through its steps, and ends its task.

A plan is a set of parts. Those that await no other set out at once, and each of the others when
the last part that it awaits has ended. A plain task is the smallest case: one part, or several side
by side. A part is `walk`ed from step to step until one keeps it busy, in a resource or a delay,
and is `resume`d when that is over.
"""

from typing import Final, final

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.plan import CheckedPlan
from edgelark.simcore.kernel.core.subtask_log import SubtaskLog
from edgelark.simcore.kernel.core.task import Dispatcher, TaskState
from edgelark.simcore.kernel.core.task_log import TaskLog
from edgelark.simcore.kernel.core.tracer import Tracer
from edgelark.simcore.kernel.events.clock import DEADLINE, Clock
from edgelark.simcore.kernel.events.linked_set import LinkedSet
from edgelark.simcore.vocabulary import CPU_WAIT, DROPPED, HELD, LATE, ON_TIME, REASONS, UNFINISHED

_REASONS: Final = {reason: code for code, reason in enumerate(REASONS)}


@final
class Router(Dispatcher):
    def __init__(self, clock: Clock, trace: Tracer, log: TaskLog) -> None:
        self.clock = clock
        self.trace = trace
        self.log = log
        self.subtask_log = SubtaskLog()
        self.live: LinkedSet[TaskState] = LinkedSet()
        self.held: dict[int, TaskState] = {}
        self.latest: Node | None = None  # the owner of the newest task
        self.awaiting_station: dict[Node, dict[TaskState, None]] = {}  # placed at `serving`
        # Parts set out in turn from here, so a long chain that takes no time needs no deep stack.
        self.starting: list[PartState] = []
        self.is_starting = False

    def admit(self, task: TaskState) -> None:
        task.id, task.is_counted = self.log.open(), True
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
        if task.variant is not None:
            task.try_variant(plan.variant)
            self.trace.chose_variant(task)
        if plan.is_unbound:
            for route in plan.routes:
                if route.is_unbound():
                    self.awaiting_station.setdefault(route.gateway(task.node), {})[task] = None
        if plan.has_one_part():  # the commonest plan needs none of the lists below
            part = task.first = PartState(task, 0, plan.routes[0], plan.steps)
            task.target, task.shares, task.open_parts = plan.target, 1, 1
            self.trace.placed(part)
            self.trace.cause = part.event
            self.walk(part)
        else:
            self.start(plan.begin(task))

    def start(self, parts: list[PartState]) -> None:
        """Let those of a task's new parts set out that await nothing."""
        # A transfer joins its task's list only once its data exists.
        placed = [part for part in parts if not (part.is_transfer and part.awaited)]
        for part in reversed(placed):
            part.sibling, part.task.first = part.task.first, part
        for part in placed:
            self.trace.placed(part)
            if not part.awaited:
                self._queue_start(part)
        self._start_queued()

    def walk(self, part: PartState) -> None:
        steps = part.steps.steps
        while part.step < len(steps):
            if steps[part.step].enter(part):
                return
            part.step += 1
        self._end(part)

    def resume(self, part: PartState) -> None:
        if not part.steps.steps[part.step].resume(part):
            part.step += 1
            self.walk(part)

    def land(self, part: PartState) -> None:
        if not part.gone:
            if part.hop is not None:
                self.trace.landed(part, part.hop.link.code)
            part.spend(self.clock.now_ns)
            self.resume(part)

    def expire(self, task: TaskState) -> None:
        if task.status == UNFINISHED:
            self.trace.cause = task.event
            self.drop([task], "deadline")

    def tasks_of(self, node: Node) -> list[TaskState]:
        return [task for task in self.live.members() if task.node is node]

    def tasks_through(self, device: Node) -> list[TaskState]:
        return [task for task in self.live.members() if task.node is device or _needs(task, device)]

    def drop(self, tasks: list[TaskState], reason: str) -> None:
        self.drop_and_recall(tasks, reason, [])

    def drop_and_recall(
        self, tasks: list[TaskState], reason: str, recalled: list[TaskState]
    ) -> None:
        """Give some tasks up, and take back others that are about to be placed again.

        All are withdrawn before any queue moves on, so none of them takes a core that is freed.
        """
        lasts = [self._book_reported_part(task) for task in tasks]
        for task in tasks:
            task.progress = task.computed_share()
            task.status, task.reason = DROPPED, _REASONS[reason]
            if self.held:
                self.held.pop(task.id, None)
            self.trace.ended(task)
        self._take_out([part for task in tasks + recalled for part in task.unended_parts()])
        for index, task in enumerate(tasks):
            self._close(task, lasts[index])

    def close_run(self) -> None:
        """Record the tasks that the end cuts off. Running parts have been settled."""
        for task in self.live.members():
            for part in task.unended_parts():
                if part.price:
                    part.pay()
                if part.resource is None:
                    part.stop_idling(self.clock.now_ns)
                else:
                    part.resource.close(part)
            self._record(task, self._book_reported_part(task))
        self.log.close()

    def _end(self, part: PartState) -> None:
        task = part.task
        part.gone = True
        if part.follower is not None or part.next_in_turn is not None:
            self._pass_on(part)
        task.open_parts -= 1
        if not task.open_parts:
            task.status = ON_TIME if self.clock.now_ns <= task.due_ns else LATE
            self.trace.ended(task)
            self._close(task, part)
        if self.starting:
            self._start_queued()

    def _pass_on(self, part: PartState) -> None:
        """Tell those that wait for a part that it has ended."""
        if part.follower is not None:
            self._hand_data(part, part.follower)
        if part.more_followers is not None:
            for follower in part.more_followers:
                self._hand_data(part, follower)
        if part.next_in_turn is not None:
            for follower in part.next_in_turn:
                self._hand_turn(follower)
        part.follower = part.more_followers = part.next_in_turn = None

    def _hand_data(self, part: PartState, follower: PartState) -> None:
        follower.receive(part, self.clock.now_ns)
        if follower.awaited:
            return
        if follower.is_transfer:
            follower.sibling, part.task.first = part.task.first, follower
            self.trace.placed(follower)
        else:
            follower.event = self.trace.cause
        self._queue_start(follower)

    def _hand_turn(self, follower: PartState) -> None:
        follower.awaits_turn = False
        if not follower.awaited:
            follower.spend(self.clock.now_ns)
            follower.event = self.trace.cause
            self._queue_start(follower)

    def _queue_start(self, part: PartState) -> None:
        if part.awaits_turn:
            part.stage = CPU_WAIT
        else:
            self.starting.append(part)

    def _start_queued(self) -> None:
        if self.is_starting:
            return
        self.is_starting = True
        for part in self.starting:  # which may grow meanwhile
            if not part.gone:  # a full queue may have dropped its task
                self.trace.cause = part.event
                self.walk(part)
        self.starting.clear()
        self.is_starting = False

    def _close(self, task: TaskState, last: PartState | None) -> None:
        if task.is_counted:
            if task.status != DROPPED:
                task.flow.age.refresh(task.arrival_ns, self.clock.now_ns)
            self.live.remove(task)
            self._record(task, last)
            if task.graph is not None:
                task.graph.forget_parts()
        task.forget_parts()
        if task.follower is not None:
            task.follower.follow(task)
            task.follower = None
        if task.is_counted:
            task.flow.decider.notify(task)

    def _record(self, task: TaskState, last: PartState | None) -> None:
        task.end_ns = self.clock.now_ns
        if task.graph is not None:
            task.cut_off_s = 0.0 if last is None else last.cut_off_s
            self.subtask_log.record(task, task.graph, last)
        self.log.record(task, last)

    def _take_out(self, parts: list[PartState]) -> None:
        resources = [part.resource for part in parts]
        # All are marked, and those that stand still go first, so that no radio serves them.
        for part in parts:
            if part.price:
                part.pay()
            if part.resource is None:
                part.stop_idling(self.clock.now_ns)
            part.gone = True
        for part in [p for p in parts if p.rate == 0.0] + [p for p in parts if p.rate]:
            processor = part.processor()
            if processor is not None:
                processor.stop_expecting(part)
            if part.resource is not None:
                part.resource.withdraw(part)
        for resource in resources:
            if resource is not None:
                resource.dispatch()

    def _book_reported_part(self, task: TaskState) -> PartState | None:
        """Return the part whose stage times stand for an unfinished task's.

        That is its newest part that is under way. If all that is left of it waits to be placed, it
        is the one that ended last.
        """
        latest: PartState | None = None
        for part in task.parts():
            if not (part.gone or part.awaited):
                return part
            if part.gone and (latest is None or part.since_ns > latest.since_ns):
                latest = part
        if latest is not None:
            latest.stage = HELD
            latest.spend(self.clock.now_ns)
        return latest


def _needs(task: TaskState, device: Node) -> bool:
    """Say whether another's task has data on a device, or is yet to pass through it."""
    for part in task.unended_parts():
        if part.at is device and not part.is_sent:
            return True
        is_returning = part.is_homeward and (part.computed or part.is_transfer)  # unlike a download
        if part.route.host is device and not (part.computed or is_returning):
            return True
        if _will_relay(device, part, is_returning):
            return True
    return False


def _will_relay(device: Node, part: PartState, is_returning: bool) -> bool:
    relays, task, at, host = part.route.relays, part.task, part.at, part.route.host
    if relays is None or device not in relays:
        return False
    if is_returning:
        return at not in relays or relays.index(at) > relays.index(device)
    has_answer = not task.flow.kind.to_station and (task.cycles > 0.0 or task.result_bits > 0.0)
    if part.is_homeward or (not part.is_transfer and (has_answer or task.graph is not None)):
        return True
    if at in relays:
        return relays.index(at) < relays.index(device)
    return not (at is host or (at.is_wired and (host is None or host.is_wired)))
