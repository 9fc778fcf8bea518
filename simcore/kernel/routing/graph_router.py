"""Takes a graph from subtask to subtask: data leaves, arrives, and sets its consumer going.

Each part takes over the stage times of the one that it waited for, so the last to end has those
of its whole chain.
"""

from __future__ import annotations

from typing import cast, final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.forecast import Forecast
from edgelark.simcore.kernel.core.graph import NOT_YET, Edge, GraphTask, Layout, Piece, Site
from edgelark.simcore.kernel.core.job import Job, Work
from edgelark.simcore.kernel.core.resource import Context
from edgelark.simcore.kernel.core.route import Routes, Step, Steps
from edgelark.simcore.kernel.core.subtask_log import SubtaskLog
from edgelark.simcore.kernel.core.task_log import TaskLog
from edgelark.simcore.kernel.routing.backhaul import Backhaul
from edgelark.simcore.kernel.routing.graph_steps import Ways, computing
from edgelark.simcore.state import State
from edgelark.simcore.vocabulary import CPU_WAIT, HELD


@final
class Join(Step):
    """The last step of every part of a graph."""

    def __init__(self, graphs: GraphRouter) -> None:
        self.graphs = graphs

    def enter(self, work: Work) -> bool:
        self.graphs.join(work)
        return True

    def foresee(self, work: Work, forecast: Forecast) -> None:
        pass


@final
class GraphRouter(State):
    def __init__(
        self, context: Context, log: TaskLog, backhaul: Backhaul | None, local: Steps, remote: Steps
    ) -> None:
        self.clock = context.clock
        self.trace = context.trace
        self.router = context.router
        self.log = log
        self.rows = SubtaskLog()
        # Parts set out in turn from here, so a long chain that takes no time needs no deep stack.
        self.leaving: list[Work] = []
        self.walking = False
        self.ways = Ways(context, backhaul, local, remote, Join(self))

    def place(self, job: Job, plan: Routes, layout: Layout) -> None:
        task = cast(GraphTask, job.graph)
        if job.routes is not None:  # it starts again
            task = job.graph = GraphTask(task.graph, task.amounts)
        job.routes, job.first, job.open_parts = plan, None, task.graph.size
        if layout.followers:
            task.followers = layout.followers
            for followers in layout.followers.values():
                for index in followers:
                    task.pieces[index].follows = True
        is_whole = None not in layout.sites
        for piece in task.pieces:
            site = layout.sites[piece.index]
            if site is not None:
                work = self._settle(job, task, piece, site)
                if is_whole:  # or else the task's own later subtasks would seem to be in its way
                    _announce(work)
            if not piece.parents_left:
                self._ready(job, piece)
        self._set_out()

    def place_subtask(self, job: Job, piece: Piece, site: Site) -> None:
        """Place one whose predecessors have ended."""
        task, known = cast(GraphTask, job.graph), cast(Routes, job.routes)
        _announce(self._settle(job, task, piece, site))
        name = site.compute.target()
        if not task.targets and known.target:
            task.targets = known.target.split("+")
        if name not in task.targets:
            task.targets.append(name)
            target = "+".join(task.targets)
            job.routes = Routes([site.compute], target, self.log.code(target), None)
        for edge in piece.vertex.ins:
            self._send(job, task, edge)
        self._set_out()

    def join(self, work: Work) -> None:
        job = work.job
        task = cast(GraphTask, job.graph)
        work.gone = True
        size = task.graph.size
        if work.index < size:
            self._end(job, task, work)
        elif work.index < 2 * size:
            self._receive(task.pieces[work.index - size], work, NOT_YET)
        elif work.index < 3 * size:
            job.open_parts -= 1
        else:
            edge = task.graph.edges[work.index - 3 * size]
            self._receive(task.pieces[edge.target], work, edge.source)
        if not job.open_parts:
            self.router.complete(job, work)
        self._set_out()

    def deciding_part(self, job: Job, task: GraphTask) -> Work | None:
        """Return the end of an unfinished task's chain: its newest part that is under way."""
        for work in job.open_works():
            if not task.awaits_data(work):
                return work
        latest = task.latest
        if latest is not None:  # what is left waits to be placed
            latest.stage = HELD
            latest.spend(self.clock.now_ns)
        return latest

    def record(self, job: Job, task: GraphTask, last: Work | None) -> None:
        job.cut_off_s = 0.0 if last is None else last.cut_off_s
        self.rows.record(job, task, last)

    def close(self, job: Job, task: GraphTask, last: Work | None) -> None:
        self.record(job, task, last)
        task.latest = None
        for piece in task.pieces:
            piece.work = piece.carrier = None

    def _settle(self, job: Job, task: GraphTask, piece: Piece, site: Site) -> Work:
        work = piece.work = computing(job, task, piece.vertex, site)
        piece.site, piece.cycles, piece.placed_ns = site, work.cycles, self.clock.now_ns
        self._add(work)
        transfer = self.ways.input(job, task, piece.vertex, site)
        if transfer is None:
            self._receive(piece, None, NOT_YET)
        else:
            self._launch(transfer, None)
        return work

    def _ready(self, job: Job, piece: Piece) -> None:
        piece.ready_ns = self.clock.now_ns
        work = piece.work
        if work is None:
            job.device.decider.decide_subtask(job, piece)
        else:
            _announce(work)

    def _end(self, job: Job, task: GraphTask, work: Work) -> None:
        piece = task.pieces[work.index]
        piece.end_ns, task.latest = self.clock.now_ns, work
        for edge in piece.vertex.outs:
            consumer = task.pieces[edge.target]
            consumer.parents_left -= 1
            if not consumer.parents_left:
                self._ready(job, consumer)
            if consumer.site is not None:
                self._send(job, task, edge)
        output = self.ways.output(job, task, piece.vertex, cast(Site, piece.site))
        if output is None:
            job.open_parts -= 1
        else:
            self._launch(output, work)
        if task.followers is not None:
            for index in task.followers.get(work.index, []):
                follower = task.pieces[index]
                follower.follows = False
                if not follower.data_left:
                    self._release(cast(Work, follower.work))

    def _send(self, job: Job, task: GraphTask, edge: Edge) -> None:
        producer, consumer = task.pieces[edge.source], task.pieces[edge.target]
        bits = task.amounts.values[edge.part]
        source, target = cast(Site, producer.site), cast(Site, consumer.site)
        transfer = self.ways.edge(job, edge.part, bits, source, target)
        if transfer is None:
            self._receive(consumer, producer.work, edge.source)
        else:
            self._launch(transfer, producer.work)

    def _add(self, work: Work) -> None:
        work.sibling, work.job.first = work.job.first, work
        self.trace.placed(work)

    def _launch(self, transfer: Work, producer: Work | None) -> None:
        if producer is not None:
            transfer.take_over(producer, self.clock.now_ns)
            transfer.handovers = producer.handovers
        self._add(transfer)
        self.leaving.append(transfer)

    def _receive(self, piece: Piece, carrier: Work | None, source: i64) -> None:
        known = piece.carrier
        if carrier is not None and (known is None or carrier.since_ns >= known.since_ns):
            piece.carrier, piece.waited_for = carrier, source
        piece.data_left -= 1
        if piece.data_left:
            return
        work, now_ns = cast(Work, piece.work), self.clock.now_ns
        if piece.carrier is not None:
            work.take_over(piece.carrier, now_ns)
        piece.queued_ns = now_ns
        piece.earlier_wait_ns, piece.earlier_cpu_ns = work.cpu_wait_ns, work.cpu_ns
        if piece.follows:
            work.stage = CPU_WAIT
        else:
            self._release(work, piece.placed_ns == now_ns and piece.carrier is None)

    def _release(self, work: Work, on_placing: bool = False) -> None:
        work.spend(self.clock.now_ns)
        if not on_placing:
            work.event = self.trace.cause
        self.leaving.append(work)

    def _set_out(self) -> None:
        leaving = self.leaving
        if self.walking or not leaving:
            return
        self.walking = True
        at: i64 = 0
        while at < len(leaving):
            work = leaving[at]
            at += 1
            if not work.gone:  # a full queue may have dropped its task
                self.trace.cause = work.event
                self.router.walk(work)
        leaving.clear()
        self.walking = False


def _announce(work: Work) -> None:
    """Let decisions on other tasks see a subtask that is yet to join its queue."""
    processor = work.processor()
    if processor is not None and work.cycles and not work.inbound:
        processor.expect(work)
