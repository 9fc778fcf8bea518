"""A task, as the kernel holds it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, final

from mypy_extensions import i64, mypyc_attr

from edgelark.simcore import vocabulary as words
from edgelark.simcore.kernel.core.graph import GraphState, SubtaskState
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.variant import VariantState
from edgelark.simcore.kernel.events.clock import to_ns
from edgelark.simcore.kernel.events.heap import NEVER, Event
from edgelark.simcore.state import State

if TYPE_CHECKING:
    from edgelark.simcore.kernel.workload.flow import Flow


class Dispatcher(State):
    """What the models call on to move tasks. `routing.router` has the one that does."""

    def admit(self, task: TaskState) -> None:
        raise NotImplementedError

    def walk(self, part: PartState) -> None:
        """Take a part through its steps, from its present one, until it is busy."""
        raise NotImplementedError

    def resume(self, part: PartState) -> None:
        """A part has left its resource, served."""
        raise NotImplementedError

    def land(self, part: PartState) -> None:
        """A part has spent a time that held no resource."""
        raise NotImplementedError

    def expire(self, task: TaskState) -> None:
        """A task's deadline has come."""
        raise NotImplementedError

    def drop(self, tasks: list[TaskState], reason: str) -> None:
        raise NotImplementedError

    def tasks_of(self, node: Node) -> list[TaskState]:
        raise NotImplementedError

    def tasks_through(self, device: Node) -> list[TaskState]:
        """Return a device's own tasks, and those that need it as a host or a relay."""
        raise NotImplementedError


class Decider(State):
    """Whoever places a flow's tasks."""

    def __init__(self) -> None:
        self.places_subtasks = False

    def decide(self, task: TaskState) -> None:
        raise NotImplementedError

    def decide_subtask(self, task: TaskState, subtask: SubtaskState) -> None:
        """A subtask that its task's plan left out is ready."""
        raise NotImplementedError

    def notify(self, task: TaskState) -> None:
        """A task has ended."""


class Follower(State):
    def follow(self, task: TaskState | None) -> None:
        """The task that it waits for has ended, or with None, was never made."""
        raise NotImplementedError


@final
@mypyc_attr(free_list_len=1)
class TaskState(Event):
    """As an event, it is its own deadline."""

    def __init__(
        self, flow: Flow, node: Node, size_bits: float, cycles: float, deadline_s: float
    ) -> None:
        super().__init__()
        self.flow = flow
        self.node = node  # its owner
        self.router = flow.router
        self.id: i64 = -1
        self.is_counted = False  # not a cache's fetch, nor a copy of the look-ahead's
        self.twin: i64 = 0  # how many of its flow came before it at the same instant
        self.arrival_ns: i64 = flow.clock.now_ns
        self.due_ns: i64 = min(self.arrival_ns + to_ns(deadline_s), NEVER)
        self.end_ns: i64 = 0
        self.size_bits = size_bits
        self.cycles = cycles
        self.priority = 1.0
        self.result_bits = 0.0
        self.download_bits = 0.0
        self.service: i64 = -1
        self.attributes: dict[str, Any] | None = None  # None only if it has no service either
        self.graph: GraphState | None = None  # its subtasks, if it has any
        # None unless its flow has variants, a quality or memory:
        self.variants: list[VariantState] | None = None
        self.variant: VariantState | None = None  # the one that it is, at first the default
        self.follower: Follower | None = None  # hears of its end
        # Its outcome:
        self.status: i64 = words.UNFINISHED
        self.reason: i64 = 0
        self.energy_j = 0.0  # its owner's
        self.others_j = 0.0  # what other devices have spent on it
        self.money = 0.0  # for the cycles of its parts that have left their processors
        self.terms_cost = 0.0  # of the `TaskTerms`, once it has ended
        self.cut_off_s = 0.0
        self.lost_attempts: i64 = 0
        self.progress = 0.0  # at its drop
        self.event: i64 = 0  # its arrival in the trace, and then its end
        # Its plan:
        self.target = ""
        self.shares: i64 = 0  # into how many parts it is split; 0 until it is placed
        self.first: PartState | None = None  # of its parts, the newest first
        self.open_parts: i64 = 0
        self.kept_share = 0.0  # computed by earlier parts, and left out of the present ones

    def happen(self) -> None:
        self.router.expire(self)

    def choose(self, variant: VariantState) -> None:
        self.variant = variant
        if self.graph is None:
            self.size_bits, self.cycles = variant.size_bits, variant.cycles
            self.result_bits = variant.result_bits

    def try_variant(self, variant: VariantState | None) -> VariantState | None:
        """Choose one, if one is given, and then return the one to go back to."""
        if variant is None:
            return None
        was = self.variant
        self.choose(variant)
        return was

    def quality(self) -> float:
        return 1.0 if self.variant is None else self.variant.quality

    def memory_bits(self) -> float:
        return 0.0 if self.variant is None else self.variant.memory_bits

    def charge(self, payer: Node | None, energy_j: float) -> None:
        if payer is self.node:
            self.energy_j += energy_j
        else:
            self.others_j += energy_j

    def parts(self) -> list[PartState]:
        """Return those of its present plan that have been placed, ended or not."""
        found: list[PartState] = []
        part = self.first
        while part is not None:
            found.append(part)
            part = part.sibling
        return found

    def forget_parts(self) -> None:
        """Take their list apart. With `waited_for` it forms cycles, which are slow to collect."""
        while self.first is not None:
            part = self.first
            self.first, part.sibling = part.sibling, None

    def unended_parts(self) -> list[PartState]:
        return [part for part in self.parts() if not part.gone]

    def computed_share(self) -> float:
        """Return the share of its cycles that are done."""
        share = self.kept_share
        for part in self.parts():
            share += part.share * part.computed_share()
        return min(share, 1.0)
