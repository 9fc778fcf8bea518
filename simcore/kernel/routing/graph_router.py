"""Takes a graph from subtask to subtask: data leaves, arrives, and sets its consumer going.

Each part takes over the stage times of the one that it waited for, so the last to end has those
of its whole chain.
"""

from __future__ import annotations

from typing import cast, final

from mypy_extensions import i64

from edgelark.simcore.kernel.backhaul.backhaul import Backhaul
from edgelark.simcore.kernel.core.forecast import Forecast
from edgelark.simcore.kernel.core.graph import NOT_YET, Edge, GraphState, Layout, Site, SubtaskState
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Context
from edgelark.simcore.kernel.core.route import CheckedPlan, Step, Steps
from edgelark.simcore.kernel.core.subtask_log import SubtaskLog
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.core.task_log import TaskLog
from edgelark.simcore.kernel.routing.graph_steps import Ways, computing
from edgelark.simcore.state import State
from edgelark.simcore.vocabulary import CPU_WAIT, HELD


@final
class Join(Step):
    """The last step of every part of a graph."""

    def __init__(self, graphs: GraphRouter) -> None:
        self.graphs = graphs

    def enter(self, part: PartState) -> bool:
        self.graphs.join(part)
        return True

    def foresee(self, part: PartState, forecast: Forecast) -> None:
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
        self.leaving: list[PartState] = []
        self.walking = False
        self.ways = Ways(context, backhaul, local, remote, Join(self))

    def place(self, state: TaskState, plan: CheckedPlan, layout: Layout) -> None:
        task = cast(GraphState, state.graph)
        if state.routes is not None:  # it starts again
            task = state.graph = GraphState(task.graph, task.amounts)
        state.routes, state.first, state.open_parts = plan, None, task.graph.size
        if layout.followers:
            task.followers = layout.followers
            for followers in layout.followers.values():
                for index in followers:
                    task.subtasks[index].follows = True
        is_whole = None not in layout.sites
        for subtask in task.subtasks:
            site = layout.sites[subtask.index]
            if site is not None:
                part = self._settle(state, task, subtask, site)
                if is_whole:  # or else the task's own later subtasks would seem to be in its way
                    _announce(part)
            if not subtask.parents_left:
                self._ready(state, subtask)
        self._set_out()

    def place_subtask(self, state: TaskState, subtask: SubtaskState, site: Site) -> None:
        """Place one whose predecessors have ended."""
        task, known = cast(GraphState, state.graph), cast(CheckedPlan, state.routes)
        _announce(self._settle(state, task, subtask, site))
        name = site.compute.target()
        if not task.targets and known.target:
            task.targets = known.target.split("+")
        if name not in task.targets:
            task.targets.append(name)
            target = "+".join(task.targets)
            state.routes = CheckedPlan([site.compute], target, self.log.code(target), None)
        for edge in subtask.listed.edges_in:
            self._send(state, task, edge)
        self._set_out()

    def join(self, part: PartState) -> None:
        state = part.task
        task = cast(GraphState, state.graph)
        part.gone = True
        size = task.graph.size
        if part.index < size:
            self._end(state, task, part)
        elif part.index < 2 * size:
            self._receive(task.subtasks[part.index - size], part, NOT_YET)
        elif part.index < 3 * size:
            state.open_parts -= 1
        else:
            edge = task.graph.edges[part.index - 3 * size]
            self._receive(task.subtasks[edge.target], part, edge.source)
        if not state.open_parts:
            self.router.complete(state, part)
        self._set_out()

    def deciding_part(self, state: TaskState, task: GraphState) -> PartState | None:
        """Return the end of an unfinished task's chain: its newest part that is under way."""
        for part in state.open_parts_list():
            if not task.awaits_data(part):
                return part
        latest = task.latest
        if latest is not None:  # what is left waits to be placed
            latest.stage = HELD
            latest.spend(self.clock.now_ns)
        return latest

    def record(self, state: TaskState, task: GraphState, last: PartState | None) -> None:
        state.cut_off_s = 0.0 if last is None else last.cut_off_s
        self.rows.record(state, task, last)

    def close(self, state: TaskState, task: GraphState, last: PartState | None) -> None:
        self.record(state, task, last)
        task.latest = None
        for subtask in task.subtasks:
            subtask.part = subtask.carrier = None

    def _settle(
        self, state: TaskState, task: GraphState, subtask: SubtaskState, site: Site
    ) -> PartState:
        part = subtask.part = computing(state, task, subtask.listed, site)
        subtask.site, subtask.cycles, subtask.placed_ns = site, part.cycles, self.clock.now_ns
        self._add(part)
        transfer = self.ways.input(state, task, subtask.listed, site)
        if transfer is None:
            self._receive(subtask, None, NOT_YET)
        else:
            self._launch(transfer, None)
        return part

    def _ready(self, task: TaskState, subtask: SubtaskState) -> None:
        subtask.ready_ns = self.clock.now_ns
        part = subtask.part
        if part is None:
            task.flow.decider.decide_subtask(task, subtask)
        else:
            _announce(part)

    def _end(self, state: TaskState, task: GraphState, part: PartState) -> None:
        subtask = task.subtasks[part.index]
        subtask.end_ns, task.latest = self.clock.now_ns, part
        for edge in subtask.listed.edges_out:
            consumer = task.subtasks[edge.target]
            consumer.parents_left -= 1
            if not consumer.parents_left:
                self._ready(state, consumer)
            if consumer.site is not None:
                self._send(state, task, edge)
        output = self.ways.output(state, task, subtask.listed, cast(Site, subtask.site))
        if output is None:
            state.open_parts -= 1
        else:
            self._launch(output, part)
        if task.followers is not None:
            for index in task.followers.get(part.index, []):
                follower = task.subtasks[index]
                follower.follows = False
                if not follower.data_left:
                    self._release(cast(PartState, follower.part))

    def _send(self, state: TaskState, task: GraphState, edge: Edge) -> None:
        producer, consumer = task.subtasks[edge.source], task.subtasks[edge.target]
        bits = task.amounts.values[edge.part]
        source, target = cast(Site, producer.site), cast(Site, consumer.site)
        transfer = self.ways.edge(state, edge.part, bits, source, target)
        if transfer is None:
            self._receive(consumer, producer.part, edge.source)
        else:
            self._launch(transfer, producer.part)

    def _add(self, part: PartState) -> None:
        part.sibling, part.task.first = part.task.first, part
        self.trace.placed(part)

    def _launch(self, transfer: PartState, producer: PartState | None) -> None:
        if producer is not None:
            transfer.take_over(producer, self.clock.now_ns)
            transfer.handovers = producer.handovers
        self._add(transfer)
        self.leaving.append(transfer)

    def _receive(self, subtask: SubtaskState, carrier: PartState | None, source: i64) -> None:
        known = subtask.carrier
        if carrier is not None and (known is None or carrier.since_ns >= known.since_ns):
            subtask.carrier, subtask.waited_for = carrier, source
        subtask.data_left -= 1
        if subtask.data_left:
            return
        part, now_ns = cast(PartState, subtask.part), self.clock.now_ns
        if subtask.carrier is not None:
            part.take_over(subtask.carrier, now_ns)
        subtask.queued_ns = now_ns
        subtask.earlier_wait_ns, subtask.earlier_cpu_ns = part.cpu_wait_ns, part.cpu_ns
        if subtask.follows:
            part.stage = CPU_WAIT
        else:
            self._release(part, subtask.placed_ns == now_ns and subtask.carrier is None)

    def _release(self, part: PartState, on_placing: bool = False) -> None:
        part.spend(self.clock.now_ns)
        if not on_placing:
            part.event = self.trace.cause
        self.leaving.append(part)

    def _set_out(self) -> None:
        leaving = self.leaving
        if self.walking or not leaving:
            return
        self.walking = True
        at: i64 = 0
        while at < len(leaving):
            part = leaving[at]
            at += 1
            if not part.gone:  # a full queue may have dropped its task
                self.trace.cause = part.event
                self.router.walk(part)
        leaving.clear()
        self.walking = False


def _announce(part: PartState) -> None:
    """Let decisions on other tasks see a subtask that is yet to join its queue."""
    processor = part.processor()
    if processor is not None and part.cycles and not part.inbound:
        processor.expect(part)
