"""Read-only windows on a task and its parts. Each value is read when it is asked for."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, final

from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.core.variant import VariantState
from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.kernel.radio.medium import TransferState
from edgelark.simcore.kernel.views.subtask import Subtask
from edgelark.simcore.kernel.views.variant import Variant
from edgelark.simcore.vocabulary import DROPPED, ON_TIME, REASONS, STATUSES, UNFINISHED


@final
class Task:
    """A task. Two views of one task are equal, so a task can be a key."""

    def __init__(self, task: TaskState, number: int) -> None:
        self._state = task
        self._number = number  # its own, since a copy is hashed before its job has been filled

    def __reduce__(self) -> tuple[Any, ...]:
        return Task, (self._state, self._number)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Task) and other._state is self._state

    def __hash__(self) -> int:
        return self._number

    def __repr__(self) -> str:
        return f"Task({self.id} of {self.device}, {self.size_bits:g} bit, {self.cycles:g} cycles)"

    @property
    def id(self) -> int:
        """Its number, from 0 in order of arrival."""
        return self._number

    @property
    def device(self) -> str:
        """The name of the node that made it."""
        return self._state.node.name

    @property
    def flow(self) -> str:
        """The name of its flow."""
        return self._state.flow.kind.name

    @property
    def arrival_s(self) -> float:
        """The time at which it arrived."""
        return to_s(self._state.arrival_ns)

    @property
    def due_s(self) -> float | None:
        """The time of its deadline; None without one."""
        return to_s(self._state.due_ns) if self._state.due_ns < NEVER else None

    @property
    def size_bits(self) -> float:
        """The data to upload if it is offloaded; for a graph, the sum of its inputs."""
        return self._state.size_bits

    @property
    def cycles(self) -> float:
        """Its work in CPU cycles; for a graph, the sum over its subtasks."""
        return self._state.cycles

    @property
    def result_bits(self) -> float:
        """The size of its result; for a graph, the sum of its outputs."""
        return self._state.result_bits

    @property
    def memory_bits(self) -> float:
        """What each of its parts holds while it is on a core."""
        return self._state.memory_bits()

    @property
    def variants(self) -> dict[str, Variant]:
        """Its variants by name, the default first. A flow without `variants` has none."""
        return {each.name: Variant(each) for each in self._state.variants or [] if each.name}

    @property
    def variant(self) -> str | None:
        """The variant whose size, cycles and result it has: the default, until a plan names one."""
        variant = self._state.variant
        return None if variant is None else variant.name or None

    @property
    def quality(self) -> float:
        """What it delivers if it is on time, from 0 to 1; 0 once it has ended otherwise."""
        return self._state.quality() if self._state.status in (UNFINISHED, ON_TIME) else 0.0

    @property
    def money(self) -> float:
        """What it has paid for others' cycles, complete once it has ended."""
        return self._state.money

    @property
    def result_to(self) -> str:
        """Where its result goes: "device" or "station"."""
        return "station" if self._state.flow.kind.to_station else "device"

    @property
    def download_bits(self) -> float:
        """What must come down to its device before it starts."""
        return self._state.download_bits

    @property
    def priority(self) -> float:
        """Higher goes first, in a queue that is ordered by priority."""
        return self._state.priority

    @property
    def service(self) -> int | None:
        """The number of the service that a server needs to run it, if it needs one."""
        return None if self._state.service < 0 else int(self._state.service)

    @property
    def attributes(self) -> Mapping[str, Any]:
        """Its values of the flow's free-form `attributes`."""
        return MappingProxyType(self._state.attributes or {})

    @property
    def is_graph(self) -> bool:
        """Whether it is a graph of subtasks."""
        return self._state.graph is not None

    @property
    def subtasks(self) -> dict[str, Subtask]:
        """A graph's subtasks by name, as they are listed. A plain task has none."""
        graph = self._state.graph
        indices = {} if graph is None else graph.shape.indices
        return {name: Subtask(self, index, self._number) for name, index in indices.items()}

    @property
    def order(self) -> list[Subtask]:
        """Its subtasks, each after its predecessors."""
        graph = self._state.graph
        order = [] if graph is None else graph.shape.order
        return [Subtask(self, index, self._number) for index in order]

    @property
    def status(self) -> str:
        """One of unfinished, on_time, late and dropped."""
        return STATUSES[self._state.status]

    @property
    def reason(self) -> str | None:
        """If it was dropped, why: deadline, queue_full, agent, lost, outage or left."""
        return REASONS[self._state.reason]

    @property
    def target(self) -> str | None:
        """Where it was placed; None while it is held."""
        return self._state.target or None

    @property
    def end_s(self) -> float | None:
        """The time at which it finished or was dropped; None until then."""
        return None if self._state.status == UNFINISHED else to_s(self._state.end_ns)

    @property
    def latency_s(self) -> float | None:
        """From its arrival to its end; None unless it has finished."""
        task = self._state
        return None if task.status in (UNFINISHED, DROPPED) else to_s(task.end_ns - task.arrival_ns)

    @property
    def progress(self) -> float:
        """The share of its cycles that are done; for a dropped task, that were done by then."""
        task = self._state
        if task.status == UNFINISHED:
            return task.computed_share()
        return task.progress if task.status == DROPPED else 1.0

    @property
    def energy_j(self) -> float:
        """The device's energy for this task, complete once the task has ended."""
        return self._state.energy_j

    @property
    def others_j(self) -> float:
        """What other devices have spent on it, as hosts and relays."""
        return self._state.others_j


def task_of(task: TaskState) -> Task:
    return Task(task, task.id)


def subtask_of(task: TaskState, index: int) -> Subtask:
    return Subtask(task_of(task), index, task.id)


class WorkView:
    """A part of a task in a queue. Amounts are cycles on a processor and bits on a link."""

    def __init__(self, part: PartState, number: int) -> None:
        self._state = part
        self._number = number

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._state, self._number)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, WorkView) and other._state is self._state

    def __hash__(self) -> int:
        return self._number

    def __repr__(self) -> str:
        return f"<part {self.part} of task {self.task.id}, {self.remaining:g} left>"

    @property
    def task(self) -> Task:
        """The task that it is a part of."""
        return task_of(self._state.task)

    @property
    def part(self) -> int:
        """Its index in the plan."""
        return self._state.index

    @property
    def subtask(self) -> Subtask | None:
        """The subtask that it computes, if it is one."""
        task, index = self._state.task, self._state.index
        if task.graph is None or index >= task.graph.shape.size:
            return None
        return subtask_of(task, index)

    @property
    def total(self) -> float:
        """The cycles or bits that it asks of this resource."""
        return self._state.total

    @property
    def remaining(self) -> float:
        """The cycles or bits that are left."""
        part = self._state
        return 0.0 if part.resource is None else part.resource.remaining(part)

    @property
    def rate(self) -> float:
        """Bits or cycles a second; under processor sharing, while it has a core."""
        unit = self._state.unit
        return unit.rate_bps() if isinstance(unit, TransferState) else self._state.rate


def number_of(part: PartState) -> int:
    return part.task.id * 1031 + part.index


def view_of(part: PartState) -> WorkView:
    return WorkView(part, number_of(part))


@final
class Estimate:
    """A plan's outlook. Estimates sort by cost, and then by delay.

    Attributes:
        cost: The plan's cost under the scenario's objective.
        delay_s: The time from now until the result arrives.
        energy_j: The device's energy for the task.
        others_j: What other devices would spend on it, as hosts and relays.
        on_time: Whether the task would meet its deadline.
        target: Where it would run.
        plan: The plan itself, which a hook can return.
    """

    def __init__(
        self,
        cost: float,
        delay_s: float,
        energy_j: float,
        on_time: bool,
        target: str,
        plan: Any,
        others_j: float = 0.0,
    ) -> None:
        self.cost = cost
        self.delay_s = delay_s
        self.energy_j = energy_j
        self.on_time = on_time
        self.target = target
        self.plan = plan
        self.others_j = others_j
        self._terms: dict[str, float] | None = None  # what each `TaskTerm` foresees
        self._terms_cost = 0.0
        self._variant: VariantState | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        rest = {key: getattr(self, key) for key in ("_terms", "_terms_cost", "_variant")}
        return Estimate, self._values(), rest

    @property
    def variant(self) -> str | None:
        """The variant that the task would be; None if its flow has none."""
        return None if self._variant is None else self._variant.name or None

    @property
    def quality(self) -> float:
        """The quality that it can be expected to deliver, which is 0 if it would be late."""
        return (self._terms or {}).get("quality", float(self.on_time))

    @property
    def money(self) -> float:
        """What it would pay at the present prices."""
        return (self._terms or {}).get("money", 0.0)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Estimate) and other._values() == self._values()

    def __hash__(self) -> int:
        return hash((self.cost, self.delay_s, self.target))

    def __lt__(self, other: Estimate) -> bool:
        """The cheaper, and the sooner on a tie."""
        return self.cost < other.cost or (self.cost == other.cost and self.delay_s < other.delay_s)

    def __repr__(self) -> str:
        figures = f"cost={self.cost:g}, delay_s={self.delay_s:g}, energy_j={self.energy_j:g}"
        variant = "" if self.variant is None else f", variant={self.variant!r}"
        return f"Estimate({figures}, on_time={self.on_time}, target={self.target!r}{variant})"

    def _values(self) -> tuple[Any, ...]:
        figures = self.cost, self.delay_s, self.energy_j, self.on_time
        return *figures, self.target, self.plan, self.others_j
