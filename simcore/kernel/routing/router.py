"""Walks each part through the steps of its route, and ends its task."""

from typing import Final, cast, final

from edgelark.simcore.kernel.core.job import Dispatcher, Job, Work
from edgelark.simcore.kernel.core.nodes import Device
from edgelark.simcore.kernel.core.route import Routes
from edgelark.simcore.kernel.core.task_log import TaskLog
from edgelark.simcore.kernel.core.tracer import Tracer
from edgelark.simcore.kernel.events.chain import Chain
from edgelark.simcore.kernel.events.clock import DEADLINE, Clock
from edgelark.simcore.kernel.routing.backhaul import crossed_wire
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
        self.live: Chain[Job] = Chain()
        self.held: dict[int, Job] = {}
        self.latest: Device | None = None  # the owner of the newest task
        self.serving: Serving | None = None
        self.graphs: GraphRouter | None = None  # if a flow has a graph

    def admit(self, job: Job) -> None:
        job.id = self.log.open()
        self.live.append(job)
        self.latest = job.device
        self.trace.arrived(job)
        if job.flow.kind.drops_late:
            self.clock.schedule_in_turn(job.due_ns, DEADLINE, job.id, job)
        job.device.decider.decide(job)

    def hold(self, job: Job) -> None:
        self.held[job.id] = job
        self.trace.note_task("hold", job)

    def place(self, job: Job, plan: Routes) -> None:
        if plan.is_unbound:
            cast(Serving, self.serving).note(job)
        if plan.layout is not None:
            self._graphs().place(job, plan, plan.layout)
            return
        routes, now_ns = plan.routes, self.clock.now_ns
        job.routes = plan
        job.open_parts = len(routes)
        work = first = Work(job, 0, routes[0], now_ns)
        job.first = first
        self.trace.placed(first)
        for index in range(1, len(routes)):
            sibling = Work(job, index, routes[index], now_ns)
            work.sibling, work = sibling, sibling
            self.trace.placed(work)
        part: Work | None = first
        while part is not None and not part.gone:  # a full queue may drop the task at once
            self.trace.cause = part.event
            self.walk(part)
            part = part.sibling

    def resume(self, work: Work) -> None:
        if not work.route.steps.steps[work.step].resume(work):
            work.step += 1
            self.walk(work)

    def land(self, work: Work) -> None:
        if not work.gone:
            self.trace.landed(work, crossed_wire(work).code)
            work.spend(self.clock.now_ns)
            self.resume(work)

    def expire(self, job: Job) -> None:
        if job.status == UNFINISHED:
            self.trace.cause = job.event
            self.drop([job], "deadline")

    def jobs_of(self, device: Device) -> list[Job]:
        return [job for job in self.live.members() if job.device is device]

    def drop(self, jobs: list[Job], reason: str) -> None:
        self.drop_and_recall(jobs, reason, [])

    def drop_and_recall(self, jobs: list[Job], reason: str, recalled: list[Job]) -> None:
        """Give tasks up and take others back together, so that none starts in another's place."""
        lasts = [self._deciding_part(job) for job in jobs]
        code = _REASONS[reason]
        for job in jobs:
            job.progress = job.computed_share()
            job.status, job.reason = DROPPED, code
            if self.held:
                self.held.pop(job.id, None)
            self.trace.ended(job)
        self._take_out([work for job in jobs + recalled for work in job.open_works()])
        for index, job in enumerate(jobs):
            self._close(job, lasts[index])

    def close_run(self) -> None:
        """Record the tasks that the end cuts off. Running work has been settled."""
        now_ns = self.clock.now_ns
        for job in self.live.members():
            for work in job.open_works():
                if work.awaits_station():
                    work.stop_awaiting_station(now_ns)
                elif work.resource is None:
                    work.spend(now_ns)
                else:
                    work.resource.close(work)
            job.end_ns = now_ns
            last = self._deciding_part(job)
            if job.graph is not None:
                self._graphs().record(job, job.graph, last)
            self.log.record(job, last)
        self.log.close()

    def walk(self, work: Work) -> None:
        steps = work.route.steps.steps
        while work.step < len(steps):
            if steps[work.step].enter(work):
                return
            work.step += 1
        job = work.job
        work.gone = True
        job.open_parts -= 1
        if not job.open_parts:
            self.complete(job, work)

    def complete(self, job: Job, last: Work) -> None:
        now_ns = self.clock.now_ns
        job.status = ON_TIME if now_ns <= job.due_ns else LATE
        job.flow.age.refresh(job.arrival_ns, now_ns)
        self.trace.ended(job)
        self._close(job, last)

    def _close(self, job: Job, last: Work | None) -> None:
        job.end_ns = self.clock.now_ns
        job.first = None
        self.live.remove(job)
        if job.graph is not None:
            self._graphs().close(job, job.graph, last)
        self.log.record(job, last)
        if job.follower is not None:
            job.follower.follow(job)
            job.follower = None
        job.device.decider.notify(job)

    def _take_out(self, works: list[Work]) -> None:
        resources = [work.resource for work in works]
        # All are marked, and those that stand still go first, so that no radio serves them.
        for work in works:
            if work.awaits_station():
                work.stop_awaiting_station(self.clock.now_ns)
            work.gone = True
        for work in [w for w in works if w.rate == 0.0] + [w for w in works if w.rate]:
            processor = work.processor()
            if processor is not None:
                processor.stop_expecting(work)
            if work.resource is None:
                work.spend(self.clock.now_ns)
            else:
                work.resource.withdraw(work)
        for resource in resources:
            if resource is not None:
                resource.dispatch()

    def _deciding_part(self, job: Job) -> Work | None:
        if job.graph is not None:
            return self._graphs().deciding_part(job, job.graph)
        work = job.first
        while work is not None and work.gone:
            work = work.sibling
        return work

    def _graphs(self) -> GraphRouter:
        return cast(GraphRouter, self.graphs)
