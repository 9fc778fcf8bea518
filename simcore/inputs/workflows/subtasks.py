"""What all workflow formats state, and the graph that follows from it.

Formats attach data to files. An edge carries the files that its parent writes and its child
reads, at the size that the parent states, since several subtasks may write one name.
"""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import NamedTuple, NoReturn

from edgelark.simcore import limits
from edgelark.simcore.errors import InputError, nearest
from edgelark.simcore.inputs.files import quoted
from edgelark.simcore.inputs.task_graph import Cycle, Node, TaskGraph, ordered

Place = int | tuple[str, ...]  # a line, or what a format needs to find one
_MOST = 1e18  # seconds or bytes, so that no product overflows


class NoClock(Exception):
    """A workflow has runtimes, and no frequency is given."""


class Workflow(NamedTuple):
    graph: TaskGraph
    warnings: tuple[str, ...]
    has_runtimes: bool = True  # which need a clock to become cycles


@dataclass(slots=True)
class Subtask:
    name: str
    place: Place
    runtime_s: float | None = None
    reads: dict[str, float] = field(default_factory=dict)  # bits, by file
    writes: dict[str, float] = field(default_factory=dict)
    parents: dict[str, None] = field(default_factory=dict)


class Subtasks:
    """Gathers a file's subtasks and edges, and refuses what is wrong with its line."""

    def __init__(self, path: Path, find_line: Callable[..., int] = lambda *_: 1) -> None:
        self.path = path
        self.find_line = find_line
        self.by_name: dict[str, Subtask] = {}
        self.edges: list[tuple[str, str, Place]] = []
        self.sizes_bits: dict[str, float] = {}  # the first that is stated for each file
        self.unsized: list[tuple[dict[str, float], str]] = []  # reads or writes, and the file

    def refuse(self, place: Place, message: str) -> NoReturn:
        line = place if isinstance(place, int) else self.find_line(*place)
        raise InputError(f"{self.path}:{line}: {message}") from None

    def add(self, name: str, place: Place) -> Subtask:
        if name in self.by_name:
            self.refuse(place, f"two tasks are called {quoted(name)}. Rename one.")
        if len(self.by_name) == limits.SUBTASKS:
            self.refuse(place, f"there are more than {limits.SUBTASKS:,} tasks, the limit.")
        subtask = self.by_name[name] = Subtask(name, place)
        return subtask

    def link(self, parent: str, child: str, place: Place) -> None:
        if len(self.edges) == 2 * limits.EDGES:  # both ends may state an edge
            self._refuse_edges(place)
        self.edges.append((parent, child, place))

    def _refuse_edges(self, place: Place) -> NoReturn:
        self.refuse(place, f"there are more than {limits.EDGES:,} edges, the limit.")

    def amount(self, raw: object, what: str, name: str, place: Place) -> float:
        try:
            value = float(raw) if type(raw) in (int, float, str) else math.nan  # type: ignore[arg-type]
        except (ValueError, OverflowError):
            value = math.nan
        if not 0 <= value <= _MOST:
            cause = "negative" if value < 0 else "too large" if value > 0 else "no plain number"
            problem = f"the {what} of {quoted(name)} is {quoted(str(raw))}, which is {cause}."
            self.refuse(place, f"{problem} Give a number from 0, such as 1.5.")
        return value

    def size_bits(self, file: str, size_bytes: object, place: Place) -> float | None:
        if size_bytes is None:
            return None
        bits = 8 * self.amount(size_bytes, "size", file, place)
        self.sizes_bits.setdefault(file, bits)
        return bits

    def use(
        self, subtask: Subtask, file: str, link: object, size_bytes: object, place: Place
    ) -> None:
        way = str(link).strip().lower()
        if way in ("none", "checkpoint"):
            return
        if way not in ("input", "output", "inout"):
            problem = f"the link of the file {quoted(file)} is {quoted(str(link or ''))}."
            self.refuse(place, f'{problem} Write "input" or "output".')
        bits = self.size_bits(file, size_bytes, place)
        for files in [subtask.reads] * (way != "output") + [subtask.writes] * (way != "input"):
            files[file] = bits or 0.0
            if bits is None:
                self.unsized.append((files, file))

    def clock_hz(self, frequency_hz: float | None) -> float:
        if frequency_hz is None:
            raise NoClock
        return frequency_hz

    def in_order(self, nodes: list[Node]) -> TaskGraph:
        if not nodes:
            self.refuse(1, "the workflow has no task. Add one.")
        try:
            return ordered(nodes)
        except Cycle as cycle:
            subtask = self.by_name[nodes[cycle.index].name]
            self.refuse(subtask.place, f"the task {quoted(subtask.name)} {cycle}")

    def workflow(self, frequency_hz: float) -> Workflow:
        subtasks = list(self.by_name.values())
        for files, file in self.unsized:
            files[file] = self.sizes_bits.get(file, 0.0)
        self._join()
        graph, unfed = self._graph(frequency_hz)
        doubts = {
            "have no size, and count as 0 bits": {
                file for _, file in self.unsized if file not in self.sizes_bits
            }
        }
        if unfed:
            shared = self._add_edges_from_files([subtasks[index] for index in graph.order], unfed)
            doubts["have several writers, and are taken from the first"] = shared
            graph, _ = self._graph(frequency_hz)
        return Workflow(
            graph,
            tuple(
                f"Files of {self.path.name} {doubt}: "
                f"{quoted(min(files))}{f' and {len(files) - 1:,} more' if len(files) > 1 else ''}."
                for doubt, files in doubts.items()
                if files
            ),
        )

    def _graph(self, frequency_hz: float) -> tuple[TaskGraph, dict[str, list[str]]]:
        """Also return each subtask's files that another subtask writes, but none of its parents."""
        subtasks = list(self.by_name.values())
        index_of = {name: index for index, name in enumerate(self.by_name)}
        writers = Counter(file for subtask in subtasks for file in subtask.writes)
        edges, inputs_bits, passed_on, unfed = [], [], set[tuple[str, str]](), {}
        for subtask in subtasks:
            after, fed = [], set[str]()
            for parent in subtask.parents:
                sizes = self.by_name[parent].writes
                fed |= (files := sizes.keys() & subtask.reads.keys())
                passed_on.update((parent, file) for file in files)
                after.append((index_of[parent], math.fsum([sizes[file] for file in files])))
            others = [file for file in subtask.reads if file not in fed]
            if written := [file for file in others if writers[file] > (file in subtask.writes)]:
                unfed[subtask.name] = written
            edges.append(tuple(after))
            inputs_bits.append(float(sum(subtask.reads[file] for file in others)))
        read = {
            file for subtask in subtasks for file in subtask.reads if file not in subtask.writes
        }
        nodes = []
        for subtask, parents, input_bits in zip(subtasks, edges, inputs_bits, strict=True):
            if subtask.runtime_s is None:
                self.refuse(
                    subtask.place, f"the task {quoted(subtask.name)} has no runtime. Add one."
                )
            kept = (
                f for f in subtask.writes if f not in read and (subtask.name, f) not in passed_on
            )
            output_bits = float(sum(subtask.writes[file] for file in kept))
            cycles = subtask.runtime_s * frequency_hz
            nodes.append(Node(subtask.name, cycles, parents, input_bits, output_bits))
        return self.in_order(nodes), unfed

    def _add_edges_from_files(
        self, in_order: list[Subtask], unfed: dict[str, list[str]]
    ) -> set[str]:
        """Make a file's writer a parent of its readers. Return the files with a choice of writer.

        Where edges are listed, a subtask that comes later by them only overwrites the file.
        """
        rank = {subtask.name: rank for rank, subtask in enumerate(in_order)}
        first: dict[str, str] = {}  # by file, the subtask that makes it
        latest: dict[str, str] = {}  # so far: that subtask, or one that changes the file in place
        shared = set()
        for subtask in in_order:
            for file in subtask.writes.keys() - subtask.reads.keys():
                if first.setdefault(file, subtask.name) != subtask.name:
                    shared.add(file)
        for subtask in in_order:
            for file in unfed.get(subtask.name, ()):
                writer = latest.get(file, first.get(file))
                if writer is not None and (not self.edges or rank[writer] < rank[subtask.name]):
                    subtask.parents[writer] = None
            latest |= {file: subtask.name for file in subtask.writes if file in subtask.reads}
        self._require_few_edges(1)
        return shared.intersection(chain.from_iterable(unfed.values()))

    def _join(self) -> None:
        for parent, child, place in self.edges:
            for name, role in ((child, "child"), (parent, "parent")):
                if name not in self.by_name:
                    remedy = nearest(name, self.by_name)
                    self.refuse(place, f"the {role} {quoted(name)} is no task. {remedy}")
            self.by_name[child].parents[parent] = None
        self._require_few_edges(self.edges[-1][2] if self.edges else 1)

    def _require_few_edges(self, place: Place) -> None:
        if sum(len(subtask.parents) for subtask in self.by_name.values()) > limits.EDGES:
            self._refuse_edges(place)
