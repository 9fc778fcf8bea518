"""Schema: a task that is a graph of subtasks.

A subtask's draws depend on the seed, the task and its name, and not on the other subtasks. A
subtask's `Part` takes no `share` or `cores`, and its `via`, `power_w` and `subcarriers` hold for
what the device sends to it. Time in which data waits for its consumer to be placed is `held_s`, and
waiting for a `Schedule`'s order is `cpu_wait_s`.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from edgelark.simcore import limits
from edgelark.simcore.errors import Fault, InputError, nearest
from edgelark.simcore.inputs import units
from edgelark.simcore.inputs.networks import NETWORKS, network_graph
from edgelark.simcore.inputs.task_graph import Cycle, Node, TaskGraph, ordered
from edgelark.simcore.inputs.workflows.reader import read_workflow
from edgelark.simcore.inputs.workflows.subtasks import NoClock, Workflow
from edgelark.simcore.scenario.spec import EXISTING_FILE, Spec, fault, one_of, refuse, unreadable
from edgelark.simcore.scenario.values import Distribution, Rule, TaskValue

_BITS = Rule(units.DATA, column=True)
_ELEMENT_BITS = Rule(units.WIDTH, high=64, positive=True, varies=False)
_MOST_FAULTS = 20


class _ByName(Rule):
    """A rule for a quantity under each of some names."""

    def parse(self, raw: Any) -> Any:
        if not isinstance(raw, Mapping):
            raise ValueError("must be a mapping, with a name for each entry.")
        values, found = {}, []
        for name, item in raw.items():
            try:
                values[str(name)] = super().parse(item)
            except ValueError as error:
                found.append(Fault((str(name),), str(error)))
        refuse(found)
        return values


class _Edges(_ByName):
    """A parent that is only named sends no bits."""

    def parse(self, raw: Any) -> Any:
        if isinstance(raw, Mapping):
            return super().parse({name: 0 if bits is None else bits for name, bits in raw.items()})
        names = raw if isinstance(raw, list | tuple) else [raw]
        if not all(isinstance(name, str | int) for name in names):
            raise ValueError('must be names, "[a, b]", or bits by name, "{a: 1 kbit, b: 0}".')
        return dict.fromkeys(map(str, names), 0.0)


class Subtask(Spec):
    feature = "task graphs"
    shorthand = "cycles"
    cycles: Annotated[TaskValue | None, Rule(units.CYCLES, column=True)] = None
    """The subtask's work."""
    cycles_on: Annotated[dict[str, TaskValue] | None, _ByName(units.CYCLES, column=True)] = None
    """Its work on a group's nodes, or on `cloud`. Without `cycles`, it can run nowhere else."""
    after: Annotated[dict[str, TaskValue] | None, _Edges(units.DATA, column=True)] = None
    """Its predecessors, with the bits that each sends it. A list of names means 0 bits."""
    input: Annotated[TaskValue | None, _BITS] = None
    """The data that it needs from the device."""
    output: Annotated[TaskValue | None, _BITS] = None
    """The data that goes where the flow's `result.to` says."""
    at: str | None = None
    """Pins it under any agent, to `local`, `serving`, `home`, `cloud` or a station."""

    def amounts(self) -> Iterator[tuple[str, TaskValue | None]]:
        yield from (("cycles", self.cycles), ("input", self.input), ("output", self.output))
        for key, by_name in (("cycles_on", self.cycles_on), ("after", self.after)):
            yield from ((f"{key}.{name}", value) for name, value in (by_name or {}).items())

    def faults(self) -> Iterator[Fault]:
        for key, value in self.amounts():
            if type(value) is Distribution and value.nested:
                yield fault(key, "has a distribution within a distribution. A subtask takes none.")


class WorkflowFile(Spec):
    feature = "task graphs"
    file: Annotated[Path, EXISTING_FILE]
    """A WfFormat, Pegasus DAX, DOT or GraphML file, or in Python a networkx graph."""
    frequency: Annotated[
        float | None, Rule(units.FREQUENCY, high=1e15, positive=True, varies=False)
    ] = None
    """The clock of the processor on which its runtimes were measured. A file that gives cycles
    takes none."""

    def read(self) -> Workflow:
        return read_workflow(self.file, self.frequency)

    def faults(self) -> Iterator[Fault]:
        try:
            if not self.read().has_runtimes and self.frequency:
                yield fault("frequency", "has no effect: the file gives cycles. Remove it.")
        except NoClock:
            yield fault(
                "frequency", "is missing. Give the clock at which the runtimes were measured."
            )
        except InputError as error:
            yield unreadable("file", error)


class Network(Spec):
    feature = "task graphs"
    shorthand = "model"
    model: Annotated[str, one_of(*NETWORKS)]
    """The network, as torchvision lays it out: `alexnet` has 11 subtasks, `vgg16` has 21 and
    `resnet18` has 12."""
    cycles_per_mac: Annotated[float, Rule(units.CYCLES, high=1e9, positive=True, varies=False)] = (
        1.0
    )
    """The cycles for each multiply-add."""
    bits: Annotated[float, _ELEMENT_BITS] = 32.0
    """The bits in each element of a tensor."""
    input_bits: Annotated[float | None, _ELEMENT_BITS] = None
    """The bits in each element of the image. Default: `bits`."""

    def graph(self) -> TaskGraph:
        input_bits = self.input_bits or self.bits
        return network_graph(self.model, self.cycles_per_mac, self.bits, input_bits)


def _within_limit(raw: Any) -> Any:
    if isinstance(raw, Mapping) and not 0 < len(raw) <= limits.SUBTASKS:
        raise ValueError(f"has {len(raw):,} entries. Give from 1 to {limits.SUBTASKS:,}.")
    return raw


WITHIN_LIMIT = BeforeValidator(_within_limit)


def written_graph(subtasks: Mapping[str, Subtask]) -> TaskGraph:
    """Return the graph of a flow's `subtasks`, or refuse it."""
    index_of = {name: index for index, name in enumerate(subtasks)}
    nodes, found = [], []
    for name, each in subtasks.items():
        if each.cycles is None and not each.cycles_on:
            found.append(Fault(("subtasks", name), 'needs "cycles" or "cycles_on". It may be 0.'))
        after = []
        for parent, bits in (each.after or {}).items():
            if parent in index_of:
                after.append((index_of[parent], bits))
            elif len(found) < _MOST_FAULTS:
                remedy = "" if found else f" {nearest(parent, index_of.keys() - {name})}"
                message = f'names "{parent}", which is no subtask.{remedy}'
                found.append(Fault(("subtasks", name, "after"), message))
        at = each.at and _place(each.at)
        on = {_place(place): cycles for place, cycles in (each.cycles_on or {}).items()}
        nodes.append(
            Node(name, each.cycles, tuple(after), each.input or 0.0, each.output or 0.0, on, at)
        )
    refuse(found[:_MOST_FAULTS])
    try:
        return ordered(nodes)
    except Cycle as cycle:
        refuse([Fault(("subtasks", nodes[cycle.index].name), str(cycle))])
        raise


def _place(written: str) -> str:
    word = written.strip().lower()
    return word if word in ("local", "serving", "cloud") else written
