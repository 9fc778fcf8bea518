"""Finds a stage's turn at its resource, behind the parts that are there or on their way.

A few parts are played one by one, in the resource's own order. A long queue, or one whose
arrivals are in doubt, counts as a backlog, less what the new part would overtake.
"""

import math
from typing import Final, cast, final

from librt.vecs import vec
from mypy_extensions import i64

from edgelark.simcore.kernel.compute.batching import Batching
from edgelark.simcore.kernel.compute.memory import need_bits
from edgelark.simcore.kernel.compute.processor import Processor
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Resource
from edgelark.simcore.kernel.core.stage import StageState
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.events.clock import Clock, to_ns
from edgelark.simcore.kernel.events.duration import duration_ns
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.kernel.lookahead.expected_batches import ExpectedBatches
from edgelark.simcore.kernel.lookahead.expected_queue import (
    COMING,
    RUNNING,
    WAITING,
    Entry,
    ExpectedQueue,
)
from edgelark.simcore.state import State

MOST_PLAYED: Final = 32  # the time to play a queue grows with the square of its length
_MOST_RANKED: Final = 256  # of a longer queue, a sample of this size is ranked
_NS_PER_S: Final = 1e9
_LATEST_NS: Final = 1e15  # later arrivals count as this, so that a number of entry fits in 64 bits


@final
class Turns(State):
    def __init__(self, clock: Clock, uploads_are_predictable: bool) -> None:
        self.clock = clock
        self.uploads_are_predictable = uploads_are_predictable
        self.has_graphs = False  # without any, no part waits for another
        self.queue = ExpectedQueue(clock)
        self.has_guessed = False  # when some other part will arrive, or how it will rank
        self.expects_more = False  # parts that are not yet there, which a playout would leave out
        self.replaced: TaskState | None = None  # the plan would take this task's parts away
        # Of the parts that a resource counts, those that are not in the way now:
        self.absent_parts = 0.0
        self.replaced_s = 0.0  # the service of those that the plan would take away
        self.unready_s = 0.0  # and that of subtasks which wait for others

    def find(self, resource: Resource, stage: StageState, arrives_s: float) -> None:
        """Set a stage's `turn_s` and `slowdown`."""
        others = resource.others()
        stage.turn_s, stage.slowdown = stage.ready_s, 1.0
        if resource.has_room_beside(others) or arrives_s + stage.length_s == math.inf:
            return
        has_inbound = others > resource.running.size + resource.waiting_parts
        self._count_absent(resource, stage)
        if self.unready_s > 0.0 and others <= MOST_PLAYED:
            self.has_guessed = True
        is_in_doubt = self.unready_s > 0.0 or (has_inbound and not self.uploads_are_predictable)
        if isinstance(resource, Batching) and _has_few_batches(resource):
            self.has_guessed = self.has_guessed or is_in_doubt
            self._list_entries(resource, stage, arrives_s)
            batches = ExpectedBatches(self.queue, resource, stage)
            batches.play()
            self.expects_more = self.expects_more or batches.has_expected_mates
        elif others > MOST_PLAYED or is_in_doubt:
            self._behind_backlog(resource, stage, float(others) - self.absent_parts, arrives_s)
        else:
            self._played(resource, stage, arrives_s)

    def sharers(self, resource: Resource, stage: StageState) -> i64:
        """Return with how many parts a stage would share its cores."""
        if not resource.is_shared:
            return 0
        self._count_absent(resource, stage)
        return min(resource.sharers(stage.part), resource.others() - i64(self.absent_parts))

    def _count_absent(self, resource: Resource, stage: StageState) -> None:
        self.absent_parts = self.replaced_s = self.unready_s = 0.0
        replaced = self.replaced
        if replaced is not None:
            for part in replaced.unended_parts():
                is_coming = part.is_inbound() and part.processor() is resource
                if is_coming or part.resource is resource:
                    amount = part.cycles if is_coming else resource.remaining(part)
                    self.absent_parts += 1.0
                    self.replaced_s += resource.length_s(part, amount, stage)
        # A later subtask will find those of earlier graphs ready, and so ahead of it.
        if self.has_graphs and isinstance(resource, Processor) and _comes_first(stage.part):
            inbound = resource.inbound
            sampled = min(len(inbound), _MOST_RANKED)
            for number in range(sampled):
                part = inbound[number * len(inbound) // sampled]
                if not _is_ready(part) and part.task is not replaced:
                    weight = float(len(inbound)) / float(sampled)
                    self.absent_parts += weight
                    self.unready_s += weight * resource.length_s(part, part.cycles, stage)

    def _behind_backlog(
        self, resource: Resource, stage: StageState, ahead: float, arrives_s: float
    ) -> None:
        stage.slowdown = resource.slowdown(stage.part)
        wait_s, order = resource.backlog_s(stage), resource.discipline.order
        spared_s = self.replaced_s + self.unready_s
        if resource.is_shared:
            stage.slowdown = min(stage.slowdown, max((ahead + 1.0) / resource.units, 1.0))
            stage.turn_s += wait_s
            return
        if order.reorders:
            rank = order.rank_with(stage.part, resource, stage.amount, NEVER)
            parts, overtaken_s = _overtaken(resource, stage, rank, self.replaced)
            ahead, spared_s = ahead - parts, spared_s + overtaken_s
        units = resource.at_once(stage)
        if ahead < units:
            return
        if wait_s < math.inf:
            # Until the part arrives, subtasks that become ready refill the queue as it is served.
            refilled_s = min(arrives_s, self.unready_s / units)
            wait_s = max(wait_s - spared_s / units, 0.0) + refilled_s
        stage.turn_s += wait_s

    def _list_entries(self, resource: Resource, stage: StageState, arrives_s: float) -> Entry:
        """Fill `queue`, and return the stage's own entry."""
        self.queue.clear(resource)
        self._add_others(resource, stage)
        own = self._add(COMING, resource, stage.part, stage.length_s)
        self._let_come(own, resource, stage.part, stage.amount, arrives_s)
        own.drops_ns = math.inf
        return own

    def _played(self, resource: Resource, stage: StageState, arrives_s: float) -> None:
        queue, own = self.queue, self._list_entries(resource, stage, arrives_s)
        length_ns = own.left_ns
        queue.play()
        self.has_guessed = self.has_guessed or queue.has_guessed
        if queue.end_ns == math.inf:
            stage.turn_s = math.inf
            return
        has_waited = queue.start_ns > own.arrives_ns
        stage.turn_s += (queue.start_ns if has_waited else queue.turn_ns) / _NS_PER_S
        if queue.end_ns - queue.start_ns > length_ns > 0.0:
            stage.slowdown = (queue.end_ns - queue.start_ns) / length_ns

    def _add_others(self, resource: Resource, stage: StageState) -> None:
        order, part = resource.discipline.order, resource.running.first
        while part is not None:
            if part.task is not self.replaced:
                left = resource.remaining(part)
                entry = self._add(RUNNING, resource, part, resource.length_s(part, left, stage))
                if resource.discipline.preemptive:
                    entry.rank = order.rank_with(part, resource, left, part.entry)
            part = cast("PartState | None", part.after)
        if resource.waiting is not None:
            self._add_waiting(resource, resource.waiting.heap, stage)
        if isinstance(resource, Processor):
            for coming in resource.inbound:
                if coming.cycles > 0.0 and coming.task is not self.replaced:
                    length_s = resource.length_s(coming, coming.cycles, stage)
                    entry = self._add(COMING, resource, coming, length_s)
                    self._let_come(entry, resource, coming, coming.cycles, self._arrives_s(coming))

    def _add_waiting(self, resource: Resource, parts: vec[PartState], stage: StageState) -> None:
        """Where none can be overtaken, turned away or dropped, they all take one entry."""
        discipline, total_ns = resource.discipline, 0.0
        can_merge = resource.units == 1.0 and discipline.waiting_places == math.inf
        can_merge = can_merge and self.replaced is None and resource.wait_reason is None
        can_merge = can_merge and not (
            discipline.order.reorders or resource.is_shared or resource.slots
        )
        for part in parts:
            can_merge = can_merge and not part.task.flow.kind.drops_late
        for part in parts:
            length_s = resource.length_s(part, part.left, stage)
            if can_merge:
                total_ns += _length_ns(length_s)
            elif part.task is not self.replaced:
                self._add(WAITING, resource, part, length_s).rank = part.rank
        if can_merge and len(parts):
            self._add(WAITING, resource, parts[0], 0.0).left_ns = total_ns

    def _add(self, state: i64, resource: Resource, part: PartState, length_s: float) -> Entry:
        entry, task = self.queue.add(state, _length_ns(length_s)), part.task
        entry.turn, entry.line, entry.rank = part.entry, resource.line_of(part), 0.0
        drops = task.flow.kind.drops_late
        entry.drops_ns = float(task.due_ns - self.clock.now_ns) if drops else math.inf
        if resource.wait_reason is not None:
            entry.part, entry.bits = part, need_bits(part)
        return entry

    def _let_come(
        self, entry: Entry, resource: Resource, part: PartState, amount: float, arrives_s: float
    ) -> None:
        clock = self.clock
        arrives_ns = clock.boundary_ns(clock.now_ns + to_ns(arrives_s)) - clock.now_ns
        entry.arrives_ns, entry.since_ns = float(arrives_ns), float(to_ns(arrives_s))
        entry.rank = self._rank(resource, part, amount, entry.arrives_ns)

    def _rank(self, resource: Resource, part: PartState, amount: float, arrives_ns: float) -> float:
        """Rank a part that is yet to enter. Its number of entry need only rise with its arrival.

        Each nanosecond has `MOST_PLAYED` numbers, one for each part that could arrive in it.
        """
        entry = resource.entries + 1 + MOST_PLAYED * i64(min(arrives_ns, _LATEST_NS))
        return resource.discipline.order.rank_with(part, resource, amount, entry + self.queue.size)

    def _arrives_s(self, part: PartState) -> float:
        """One whose arrival is unknown is taken to be there now."""
        left_s = math.nan if part.awaited else part.steps.steps[part.step].left_s(part)
        if math.isnan(left_s):
            self.has_guessed = True
            return 0.0
        return left_s


def _has_few_batches(server: Batching) -> bool:
    """A whole batch is played in one step, so a queue may be longer by that much."""
    most = min(MOST_PLAYED + server.rule.size, _MOST_RANKED)
    return server.batches <= MOST_PLAYED and server.others() - server.running.size <= most


def _is_ready(part: PartState) -> bool:
    """Say whether an inbound part waits for no other subtask, though maybe for its data."""
    graph = part.task.graph
    return graph is None or not (part.awaits_turn or graph.subtasks[part.index].predecessors_left)


def _comes_first(part: PartState) -> bool:
    """Say whether a part is a plain task's, or a subtask without predecessors."""
    graph = part.task.graph
    return graph is None or not graph.shape.listed[part.index].edges_in


def _length_ns(length_s: float) -> float:
    length_ns = duration_ns(length_s)
    return math.inf if length_ns == NEVER else float(length_ns)


def _overtaken(
    resource: Resource, stage: StageState, rank: float, replaced: TaskState | None
) -> tuple[float, float]:
    """Return how many parts one of some rank would overtake, and their seconds of service."""
    order, parts, total_s = resource.discipline.order, 0.0, 0.0
    if resource.waiting is not None:
        heap = resource.waiting.heap
        sampled = min(len(heap), _MOST_RANKED)
        for number in range(sampled):
            part, weight = heap[number * len(heap) // sampled], float(len(heap)) / float(sampled)
            if part.rank > rank and part.task is not replaced:
                parts += weight
                total_s += weight * resource.length_s(part, part.left, stage)
    if isinstance(resource, Processor):
        inbound, counts_unready = resource.inbound, not _comes_first(stage.part)
        for number in range(min(len(inbound), _MOST_RANKED)):
            part = inbound[number]
            if part.task is replaced or not (_is_ready(part) or counts_unready):
                continue
            if order.rank_with(part, resource, part.cycles, resource.entries + 1) > rank:
                parts += 1.0
                total_s += resource.length_s(part, part.cycles, stage)
    if resource.discipline.preemptive:
        for part in resource.running.members():
            left = resource.remaining(part)
            if (
                part.task is not replaced
                and order.rank_with(part, resource, left, part.entry) > rank
            ):
                parts += 1.0
                total_s += resource.length_s(part, left, stage)
    return parts, total_s
