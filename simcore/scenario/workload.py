"""Schema: flows of tasks and their arrivals."""

from __future__ import annotations

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PlainValidator, ValidationError

from edgelark.simcore import extension, limits
from edgelark.simcore.arrays import Floats
from edgelark.simcore.errors import Fault, InputError
from edgelark.simcore.inputs import units
from edgelark.simcore.inputs.task_file import Tasks, read_tasks
from edgelark.simcore.inputs.task_graph import TaskGraph
from edgelark.simcore.kernel.workload import arrivals
from edgelark.simcore.kernel.workload.bursts import Mmpp
from edgelark.simcore.kernel.workload.closed_loop import Gaps
from edgelark.simcore.laws import Weighted
from edgelark.simcore.scenario import rules
from edgelark.simcore.scenario.attributes import Attribute
from edgelark.simcore.scenario.columns import HEADERS, OFFSET, TableFile, TimeSpelling
from edgelark.simcore.scenario.graphs import (
    WITHIN_LIMIT,
    Network,
    Subtask,
    WorkflowFile,
    written_graph,
)
from edgelark.simcore.scenario.members import Members
from edgelark.simcore.scenario.services import SERVICE, Zipf
from edgelark.simcore.scenario.spec import (
    EXISTING_FILE,
    Many,
    Spec,
    Wrapped,
    fault,
    faults_of,
    models,
    one_of,
    refuse,
    unreadable,
    wrapping,
)
from edgelark.simcore.scenario.values import (
    Column,
    Distribution,
    Rule,
    TaskValue,
    Value,
    mean,
    span,
)

_LIMIT = Rule(units.NUMBER, integer=True, unlimited=True)
SIZE = Rule(units.DATA, column=True)
CYCLES = Rule(units.CYCLES, column=True)
DEADLINE = Rule(units.TIME, high=limits.DURATION_S, column=True)
QUALITY = Rule(units.RATIO, high=1.0, column=True)
PRIORITY = Rule(units.NUMBER, low=rules.ANY, column=True)
_OF_SUBTASKS = {
    **dict.fromkeys(("size", "download.size"), "their own input"),
    **dict.fromkeys(("cycles", "cycles_per_bit"), "their own cycles"),
    **dict.fromkeys(("result.size", "result.ratio"), "their own output"),
}


class _Arrivals(Spec):
    feature = "arrivals"
    model: str
    limit: Annotated[Value | None, _LIMIT] = None
    """The most tasks that each device makes."""

    def make(self, members: Members) -> list[arrivals.Arrivals]:
        """Return the model of each member."""
        return [arrivals.Arrivals()] * members.count


class PoissonArrivals(_Arrivals):
    model: str = "poisson"
    """Tasks arrive after exponential gaps."""
    rate: Annotated[Value, Rule(units.EVENT_RATE, high=1e9)]
    """The mean rate of each device's tasks."""

    def make(self, members: Members) -> list[arrivals.Arrivals]:
        return members.make(arrivals.Poisson, self, "rate")


class PeriodicArrivals(_Arrivals):
    model: str = "periodic"
    """A task arrives in each period."""
    period: Annotated[Value, rules.INTERVAL]
    """The time between tasks."""
    start: Annotated[Value, rules.TIME] = 0.0
    """The time of the first task. A distribution spreads the devices out, and a run warns if a
    group of several gives no `start`."""

    def make(self, members: Members) -> list[arrivals.Arrivals]:
        return members.make(arrivals.Periodic, self, "start period")


class BernoulliArrivals(_Arrivals):
    model: str = "bernoulli"
    """A task may arrive at the start of each slot."""
    slot: Annotated[Value, rules.INTERVAL]
    """The length of a slot."""
    probability: Annotated[Value, rules.SHARE]
    """The chance of a task in each slot."""

    def make(self, members: Members) -> list[arrivals.Arrivals]:
        return members.make(arrivals.Bernoulli, self, "slot probability")


class MmppArrivals(_Arrivals):
    model: str = "mmpp"
    """A Markov-modulated Poisson process: each device takes the rates in turn, and stays at each
    for an exponential time."""
    rates: Annotated[tuple[Value, ...], Many(units.EVENT_RATE, high=1e9)]
    """The Poisson rate of each state."""
    mean_stays: Annotated[tuple[Value, ...], Many(units.TIME, 1e-6, limits.DURATION_S)]
    """The mean time that each state lasts."""
    first_state: Annotated[str, one_of("random", "listed")] = "random"
    """Each device begins in a `random` state, by its share of the time, or in the first that is
    `listed`."""

    def make(self, members: Members) -> list[arrivals.Arrivals]:
        rates, stays = (
            zip(*(members.draw(f"{key}{i}", v) for i, v in enumerate(values)), strict=True)
            for key, values in (("rate", self.rates), ("mean_stay", self.mean_stays))
        )
        each = zip(rates, stays, members.keys("first_state"), strict=True)
        return [self._member(*own) for own in each]

    def _member(self, rates: tuple[float, ...], stays_s: tuple[float, ...], key: int) -> Mmpp:
        """A state comes first with the chance of its share of the time, which is the steady state.

        Stays are exponential, so what is left of one has the law of a whole one.
        """
        first = 0
        if self.first_state == "random":
            first = int(Weighted(map(float, range(len(stays_s))), stays_s).draw(key, 0))
        return Mmpp(rates[first:] + rates[:first], stays_s[first:] + stays_s[:first])

    def faults(self) -> Iterator[Fault]:
        if len(self.rates) < 2:
            yield fault("rates", "needs two states or more. For one, use the model poisson.")
        elif len(self.mean_stays) != len(self.rates):
            yield fault("mean_stays", f"needs {len(self.rates)} values, one for each rate.")


class ListArrivals(_Arrivals):
    model: str = "list"
    """Tasks arrive at given times, on every device."""
    times: Annotated[tuple[Value, ...], Many(units.TIME, high=limits.DURATION_S)]
    """The time of each task."""

    def make(self, members: Members) -> list[arrivals.Arrivals]:
        fixed = sorted(time for time in self.times if not isinstance(time, Distribution))
        drawn = [
            members.draw(f"time{index}", time)
            for index, time in enumerate(self.times)
            if isinstance(time, Distribution)
        ]
        if not drawn:
            return [arrivals.Listed(fixed)] * members.count
        return [arrivals.Listed(sorted([*fixed, *own])) for own in zip(*drawn, strict=True)]


class OnDemand(_Arrivals):
    model: str = "on_demand"
    """A task arrives only when an agent or a process submits one."""


class ChainArrivals(_Arrivals):
    """A closed loop: each task arrives `gap` after the one before it has ended."""

    model: str = "chain"
    """Each task arrives after the one before it has ended, so the times depend on the agent."""
    total: Annotated[Value | None, Rule(units.DATA, positive=True)] = None
    """The data that the tasks add up to. The last is shortened to fit."""
    start: Annotated[Value, rules.TIME] = 0.0
    """The time of the first task."""
    gap: Annotated[Value, rules.TIME] = 0.0
    """The wait from the end of one task to the next. A distribution is drawn each time."""

    def make(self, members: Members) -> list[arrivals.Arrivals]:
        each = zip(members.draws(self, "start total"), members.laws("gap", self.gap), strict=True)
        return [Gaps(start_s, gap_s, bits or math.inf) for (start_s, bits), gap_s in each]


class TimeColumn(TimeSpelling):
    shorthand = "column"
    column: Annotated[str | tuple[str, ...], HEADERS]
    """The column's header, or its number from 1. The cells of a list of columns are joined."""


class DeviceColumn(Spec):
    shorthand = "column"
    column: str
    """The column's header, or its number from 1."""


class FileArrivals(TableFile, _Arrivals):
    model: str = "file"
    """Tasks arrive at the rows of a table, whose columns may give their attributes."""
    file: Annotated[Path, EXISTING_FILE]
    """A table with a row for each task, or in Python a DataFrame."""
    time: TimeColumn
    """The column of arrival times."""
    device: DeviceColumn | None = None
    """The column that says whose task a row is. Default: the devices take the rows in turn, in time
    order."""
    offset: Annotated[float | str | None, OFFSET] = None
    """The file's time at which the run starts."""
    _numeric: tuple[str, ...] = ()  # the columns that the flow's attributes take

    def tasks(self) -> Tasks:
        columns = {"time": self.time.column} | ({"node": self.device.column} if self.device else {})
        layout = self.layout_with(columns, self.time, self.offset)
        return read_tasks(self.file, layout, self._numeric)

    def values(self, source: Column) -> Floats:
        """Return a column in SI units, and refuse a value that its key would refuse."""
        numbers = self.tasks().numbers[source.column]
        values: Floats = np.asarray(units.to_si(numbers, source.unit, source.rule.dimension))
        for row in np.flatnonzero(values % 1 if source.rule.integer else [])[:1]:
            problem = f"{source.column} is {numbers[row]:g}. Give a whole number."
            raise InputError(f"{self.file}:{self.tasks().lines[row]}: {problem}")
        for row in np.flatnonzero(~source.rule.allows(values))[:1]:
            line = self.tasks().lines[row]
            problem = f"{source.column} is {numbers[row]:g}. It must be {source.rule.range_text()}."
            raise InputError(f"{self.file}:{line}: {problem}")
        return values


class DealtArrivals(FileArrivals):
    """A task file as a run takes it: timed from time 0, and dealt to a group's members."""

    times_s: Floats
    rows: list[NDArray[np.intp]]  # each member's, in time order

    @classmethod
    def of(
        cls, source: FileArrivals, times_s: Floats, rows: list[NDArray[np.intp]]
    ) -> DealtArrivals:
        dealt = cls.model_construct(**vars(source), times_s=times_s, rows=rows)
        dealt._numeric = source._numeric
        return dealt

    def make(self, members: Members) -> list[arrivals.Arrivals]:
        return [arrivals.Listed(self.times_s[own].tolist()) for own in self.rows]


class UsersArrivals(_Arrivals, Wrapped):
    model: str = "user"


Arrivals = (
    PoissonArrivals
    | PeriodicArrivals
    | BernoulliArrivals
    | MmppArrivals
    | ListArrivals
    | FileArrivals
    | OnDemand
    | ChainArrivals
    | UsersArrivals
)
_BY_MODEL = models(
    {
        "poisson": PoissonArrivals,
        "periodic": PeriodicArrivals,
        "bernoulli": BernoulliArrivals,
        "mmpp": MmppArrivals,
        "list": ListArrivals,
        "file": FileArrivals,
        "on_demand": OnDemand,
        "chain": ChainArrivals,
    },
    extension.Arrivals,
)


class TaskResult(Spec):
    size: Annotated[TaskValue | None, SIZE] = None
    """The result's size. This or `ratio` is required if a device's `cpu` can compute a result for
    the station. Default: `0`."""
    ratio: Annotated[TaskValue | None, Rule(units.RATIO, column=True)] = None
    """In place of `size`, the result's share of the task's size."""
    to: Annotated[str, one_of("device", "station")] = "device"
    """Where the result goes, and where age is seen."""

    def faults(self) -> Iterator[Fault]:
        if self.size is not None and self.ratio is not None:
            yield fault("ratio", "cannot stand beside size. Keep one of them.")


class Download(Spec):
    shorthand = "size"
    size: Annotated[TaskValue, SIZE]
    """The data that each part brings to the device before it starts."""
    source: Annotated[str, one_of("station", "cloud")] = "station"
    """Where that data comes from."""


_EITHER = (("cycles", "cycles_per_bit"), ("result.size", "result.ratio"))


class Variant(Spec):
    """Each key replaces the flow's."""

    feature = "variants"
    size: Annotated[TaskValue | None, SIZE] = None
    """The data to upload. Default: the flow's."""
    cycles: Annotated[TaskValue | None, CYCLES] = None
    """The work. Default: the flow's."""
    cycles_per_bit: Annotated[TaskValue | None, CYCLES] = None
    """In place of `cycles`, the work for each bit of `size`. Default: the flow's."""
    result: TaskResult | None = None
    """The size of the result. Default: the flow's."""
    memory: Annotated[TaskValue | None, SIZE] = None
    """What each part holds while it is on a core. Default: the flow's."""
    quality: Annotated[TaskValue | None, QUALITY] = None
    """What a task delivers if it is on time. Default: the flow's."""

    def draws(self) -> dict[str, TaskValue]:
        found = {key: value for key, value in self if key != "result"}
        if self.result:
            found |= {"result.size": self.result.size, "result.ratio": self.result.ratio}
        for pair in _EITHER:  # one of a pair replaces the other too
            if any(found.get(key) is not None for key in pair):
                found |= {key: found[key] or 0.0 for key in pair}
        return {key: value for key, value in found.items() if value is not None}

    def faults(self) -> Iterator[Fault]:
        if self.cycles is not None and self.cycles_per_bit is not None:
            yield fault("cycles_per_bit", "cannot stand beside cycles. Keep one of them.")
        if self.result and "to" in self.result.model_fields_set:
            yield fault("result.to", "is the same for all variants. Give it in the flow's result.")

    def plain(self, resolved: bool = True) -> dict[str, Any]:
        data = super().plain(resolved)
        data.get("result", {}).pop("to", None)
        return data


AGE_KEYS = ("max_age", "age_weight", "age_limit")


class Flow(Spec):
    name: str = "default"
    """The flow's name, which is unique in its group."""
    arrivals: Annotated[Arrivals, wrapping(_BY_MODEL, UsersArrivals, "limit")]
    """When tasks arrive."""
    size: Annotated[TaskValue, SIZE] = 0.0
    """The data to upload if the task is offloaded."""
    cycles: Annotated[TaskValue | None, CYCLES] = None
    """The task's work. Default: `0`."""
    cycles_per_bit: Annotated[TaskValue | None, CYCLES] = None
    """In place of `cycles`, the work for each bit of `size`."""
    deadline: Annotated[TaskValue | None, DEADLINE] = None
    """The time that a task may take, from its arrival."""
    late: Annotated[str, one_of("finish", "drop")] = "finish"
    """Whether a task goes on after its deadline, or is dropped there."""
    priority: Annotated[TaskValue, PRIORITY] = 1.0
    """A higher one goes first, in a queue of that order."""
    result: TaskResult = TaskResult.model_construct()
    """The size of a task's result, and where it goes."""
    memory: Annotated[TaskValue | None, SIZE] = None
    """What each part of a task holds while it is on a core. Default: `0`."""
    quality: Annotated[TaskValue | None, QUALITY] = None
    """What a task delivers if it is on time, from 0 to 1. Default: `1`."""
    variants: dict[str, Variant] | None = None
    """Other ways to do a task, by name."""
    download: Download | None = None
    """Data that each part brings to the device before it starts."""
    service: Annotated[TaskValue | Zipf | None, SERVICE] = None
    """The number of the service that a server needs to run the task."""
    state: Annotated[Value | None, Rule(units.DATA)] = None
    """The size of the state that a server keeps for each device."""
    attributes: dict[str, Annotated[Any, PlainValidator(Attribute.parse_for_task)]] | None = None
    """Names of your own for agents to read, each with a number, a text, a distribution that is
    drawn for each task, or a `column` of numbers."""
    track_age: bool = True
    """Whether the flow counts in age figures."""
    max_age: Annotated[float | None, rules.FIXED_INTERVAL] = None
    """A cap at which the flow's age stops growing."""
    age_weight: Annotated[Value | None, Rule(units.NUMBER, high=1e18)] = None
    """The weight of the flow's age in the cost. Default: `1`."""
    age_limit: Annotated[Value | None, rules.INTERVAL] = None
    """The age above which time counts in `aoi.violation_share`."""
    subtasks: Annotated[dict[str, Subtask] | None, WITHIN_LIMIT] = None
    """Makes each task a graph of these subtasks, by name."""
    workflow: WorkflowFile | None = None
    """Makes each task the graph of a workflow file."""
    network: Network | None = None
    """Makes each task the graph of a neural network's layers."""
    _graph: TaskGraph | None = None

    def model_post_init(self, context: Any) -> None:
        if type(self.arrivals) is FileArrivals:  # skipped rows must be the same for all columns
            names = (each.column for each in self.columns().values())
            self.arrivals._numeric = tuple(dict.fromkeys(names))

    def labels(self) -> dict[str, TaskValue | Zipf]:
        """Return what each task draws for its service and attributes, by key, if it has either."""
        if self.service is None and not self.attributes:
            return {}
        own = {f"attributes.{k}": each.drawn or 0.0 for k, each in (self.attributes or {}).items()}
        return {"service": -1.0 if self.service is None else self.service, **own}

    def columns(self) -> dict[str, Column]:
        """Return the keys that come from the arrivals file."""
        each = self._per_task() | self.labels() | self.variant_draws()
        return {
            key: value for key, value in each.items() if type(value) is Column
        } | self.subtask_columns()

    def subtask_columns(self) -> dict[str, Column]:
        return {
            f"subtasks.{name}.{key}": value
            for name, subtask in (self.subtasks or {}).items()
            for key, value in subtask.amounts()
            if type(value) is Column
        }

    def mean_of(self, value: TaskValue) -> float:
        if not isinstance(value, Column):
            return float(mean(value))
        assert isinstance(self.arrivals, FileArrivals)
        return float(self.arrivals.values(value).mean())

    def draws(self) -> dict[str, TaskValue]:
        """Return what each task draws, by key."""
        return {key: value for key, value in self._per_task().items() if value is not None}

    def variant_draws(self) -> dict[str, TaskValue]:
        """Return what each task draws for its memory, its quality and its variants, by key."""
        own = {"memory": self.memory, "quality": self.quality}
        for name, variant in (self.variants or {}).items():
            own |= {f"variants.{name}.{key}": value for key, value in variant.draws().items()}
        return {key: value for key, value in own.items() if value is not None}

    def as_variant(self, name: str | None = None) -> Flow:
        """Return the flow whose tasks all are one variant, by default the first."""
        if not self.variants:
            return self
        own = self.variants.get(name or "", next(iter(self.variants.values()))).draws()
        keys: dict[str, Any] = {key: value for key, value in own.items() if "." not in key}
        if "cycles" in own:
            keys["cycles" if own["cycles_per_bit"] else "cycles_per_bit"] = None
        if "result.size" in own:
            result: dict[str, Any] = {"size": own["result.size"], "ratio": None}
            if own["result.ratio"]:
                result = {"size": None, "ratio": own["result.ratio"]}
            keys["result"] = self.result.model_copy(update=result)
        return self.model_copy(update=keys | {"variants": None})

    def each_variant(self) -> list[Flow]:
        """Return it as each of its variants; or itself, if it has none."""
        return [self.as_variant(name) for name in self.variants or [""]]

    def _per_task(self) -> dict[str, Any]:
        return {
            "size": self.size,
            "cycles": self.cycles,
            "cycles_per_bit": self.cycles_per_bit,
            "deadline": self.deadline,
            "priority": self.priority,
            "result.size": self.result.size,
            "result.ratio": self.result.ratio,
            "download.size": self.download.size if self.download else None,
        }

    def graph(self) -> TaskGraph | None:
        """Return the subtasks of each task, unless it is a plain one."""
        if self.workflow:  # its reader keeps it
            return self.workflow.read().graph
        if not (self.subtasks or self.network):
            return None
        if self._graph is None:
            self._graph = (
                self.network.graph() if self.network else written_graph(self.subtasks or {})
            )
        return self._graph

    @property
    def computes(self) -> bool:
        if self.variants:
            return any(each.computes for each in self.each_variant())
        return bool(self.graph() or self.cycles or (self.cycles_per_bit and self.size))

    @property
    def has_result(self) -> bool:
        if self.variants:
            return any(each.has_result for each in self.each_variant())
        if graph := self.graph():
            return any(subtask.output for subtask in graph.subtasks)
        return bool(self.result.size or (self.result.ratio and self.size))

    @property
    def reports(self) -> bool:
        """Whether a task that stays on its device still has bits to send to the station."""
        if self.variants:
            return any(each.reports for each in self.each_variant())
        is_message = bool(self.size) and not self.computes
        return self.result.to == "station" and (self.has_result or is_message)

    def faults(self) -> Iterator[Fault]:
        if found := list(self._graph_faults()):
            yield from found
            return
        if self.cycles is not None and self.cycles_per_bit is not None:
            yield fault("cycles_per_bit", "cannot stand beside cycles. Keep one of them.")
        for key in () if self.track_age else AGE_KEYS:
            if getattr(self, key) is not None:
                yield fault(key, "has no effect on a flow that tracks no age. Remove it.")
        if self.max_age and self.age_limit and span(self.age_limit)[1] >= self.max_age:
            yield fault("age_limit", "can be at or above max_age, which no age passes. Lower it.")
        if type(self.arrivals) is not OnDemand:  # an agent may submit what is left out
            if self.late == "drop" and self.deadline is None:
                yield fault("late", "has no effect without a deadline. Add one.")
            ratios = ("cycles_per_bit", self.cycles_per_bit), ("result.ratio", self.result.ratio)
            for key, ratio in ratios:
                if ratio and not any(
                    "size" in each.model_fields_set for each in self.each_variant()
                ):
                    yield fault(key, "has no effect without a size. Add one.")
        if self.variants is not None and not all(name.strip() for name in self.variants or [""]):
            yield fault("variants", "needs at least one variant, each with a name.")
        if isinstance(self.arrivals, ChainArrivals) and self.arrivals.total and self.variants:
            yield fault("arrivals.total", "counts sizes, which variants change. Use a limit.")
        elif isinstance(self.arrivals, ChainArrivals) and self.arrivals.total and not self.size:
            yield fault("arrivals.total", "is never reached by tasks without a size. Add one.")
        try:
            if isinstance(self.arrivals, FileArrivals):
                self.arrivals.tasks()
        except InputError as error:
            yield unreadable("arrivals.file", error)
            return
        for key, column in self.columns().items():
            yield from self._column_faults(key, column)

    def _graph_faults(self) -> Iterator[Fault]:
        if not (self.subtasks or self.workflow or self.network):
            return
        first, *others = [k for k in ("subtasks", "workflow", "network") if getattr(self, k)]
        for key in others:
            yield fault(key, f"cannot stand beside {first}. Keep one of them.")
        if self.variants:
            yield fault("variants", "cannot stand beside a graph. Give each variant a flow.")
        if self.graph() is None:
            return
        for key, value in self.draws().items():
            if key in _OF_SUBTASKS and (value or key != "size"):
                message = f"has no meaning beside a graph, whose subtasks have {_OF_SUBTASKS[key]}."
                yield fault(key, f"{message} Remove it.")
        if isinstance(self.arrivals, ChainArrivals) and self.arrivals.total:
            yield fault("arrivals.total", "counts sizes, and a graph has none. Use a limit.")

    def _column_faults(self, key: str, column: Column) -> Iterator[Fault]:
        if not isinstance(self.arrivals, FileArrivals):
            yield fault(key, "names a column, which needs arrivals with the model file.")
            return
        try:
            self.arrivals.values(column)
        except InputError as error:
            yield unreadable(key, error)


def _parse_flows(raw: Any) -> list[Flow]:
    if not isinstance(raw, list | tuple):
        return [Flow.model_validate(raw)]
    flows: list[Flow] = []
    found, names = [], set()
    for index, item in enumerate(raw):
        try:
            flow = Flow.model_validate(item)
        except ValidationError as error:
            found += [Fault((index, *key), message) for key, message in faults_of(error)]
            continue
        if flow.name in names:
            found.append(Fault((index, "name"), f'"{flow.name}" is taken. Name each flow.'))
        flows.append(flow)
        names.add(flow.name)
    refuse(found)
    return flows


FLOWS = PlainValidator(_parse_flows)
