"""The graphs of a stored run, and what the parts of their tasks stand for.

With n subtasks, part i is subtask i, n + i its input, 2n + i its output, and 3n + e edge e.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from edgelark.analysis.formatting import printable
from edgelark.analysis.run.stored import StoredRun
from edgelark.analysis.trace.columns import to_numpy
from edgelark.simcore.inputs.task_graph import Node, ordered


class Shape:
    """One flow's subtasks and edges."""

    def __init__(self, names: list[str], edges: list[tuple[str, str]]) -> None:
        self.names = names
        self.index_of = {name: index for index, name in enumerate(names)}
        self.edges = [(self.index_of[parent], self.index_of[child]) for parent, child in edges]
        self.parents: list[dict[int, int]] = [{} for _ in names]  # each with its edge's part
        for part, (parent, child) in enumerate(self.edges, 3 * len(names)):
            self.parents[child][parent] = part

    @cached_property
    def order(self) -> tuple[int, ...]:
        each = zip(self.names, self.parents, strict=True)
        return ordered([Node(name, 0, tuple(parents.items())) for name, parents in each]).order

    @cached_property
    def levels(self) -> list[int]:
        """The number of subtasks on the longest chain before each."""
        levels = [0] * len(self.names)
        for index in self.order:
            levels[index] = max((levels[parent] + 1 for parent in self.parents[index]), default=0)
        return levels

    def part_name(self, part: int) -> str:
        kind, index = divmod(part, count := len(self.names))
        if kind < 3:
            return printable(("", "input of ", "output of ")[kind] + self.names[index])
        return printable(" > ".join(self.names[end] for end in self.edges[part - 3 * count]))

    def last_input(self, index: int, waited_for: str | None) -> int:
        """Return the part that brought a subtask its last data."""
        parent = self.index_of.get(waited_for, -1) if waited_for is not None else -1
        return self.parents[index].get(parent, len(self.names) + index)

    def arrows(self, ends_s: Mapping[int, float]) -> Iterator[tuple[int, int]]:
        """Join the parts that took time, given with their ends, as the data flows.

        A part that took none passes on the latest of those before it.
        """
        count, sender = len(self.names), dict[int, int]()
        for index in self.order:
            sources = [count + index] * (count + index in ends_s)
            for parent, edge in self.parents[index].items():
                if edge in ends_s and parent in sender:
                    yield sender[parent], edge
                if edge in ends_s or parent in sender:
                    sources.append(edge if edge in ends_s else sender[parent])
            if index in ends_s:
                yield from ((source, index) for source in dict.fromkeys(sources))
                sender[index] = index
            elif sources:
                sender[index] = max(sources, key=ends_s.__getitem__)
            if 2 * count + index in ends_s and index in sender:
                yield sender[index], 2 * count + index


class Graphs:
    """A run's subtasks, by task. It is false if the run has none."""

    def __init__(self, result: StoredRun) -> None:
        self.result = result
        self.table = result.table("subtasks") if result.has_table("subtasks") else None
        self.task = to_numpy(self.table["task"], -1, np.int64) if self.table else np.empty(0, int)
        self._shapes: dict[tuple[str, str], Shape] = {}
        self._of_task: dict[int, Shape | None] = {}

    def __bool__(self) -> bool:
        return bool(len(self.task))

    def _own(self, task: int) -> Any:
        first, stop = np.searchsorted(self.task, [task, task + 1])
        return self.table.slice(first, stop - first) if self.table else None

    def rows(self, task: int) -> list[dict[str, Any]]:
        """Return a task's subtasks as listed, of which a plain task has none."""
        return list(own.to_pylist()) if (own := self._own(task)) else []

    def shape(self, task: int) -> Shape | None:
        if self and task not in self._of_task:
            self._of_task[task] = self._shape(own) if (own := self._own(task)) else None
        return self._of_task.get(task)

    def _shape(self, own: Any) -> Shape:
        key = self.groups[own["device"][0].as_py()], own["flow"][0].as_py()
        if key not in self._shapes:
            self._shapes[key] = Shape(own["subtask"].to_pylist(), self._edges[key])
        return self._shapes[key]

    def part_name(self, task: int | None, part: int | None) -> str | None:
        """Return what a part of a graph stands for, and None for any other."""
        shape = None if task is None or part is None else self.shape(task)
        return shape.part_name(part or 0) if shape else None

    @cached_property
    def groups(self) -> dict[str, str]:
        """The group of each device that has a flow."""
        flows = self.result.table("flows")
        return dict(zip(flows["device"].to_pylist(), flows["group"].to_pylist(), strict=True))

    @cached_property
    def _edges(self) -> dict[tuple[str, str], list[tuple[str, str]]]:
        found = defaultdict(list)
        for row in self.result.table("edges").to_pylist():
            found[row["group"], row["flow"]].append((row["parent"], row["child"]))
        return found
