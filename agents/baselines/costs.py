"""A task graph as tables of times, for the agents that plan all of it at once.

HEFT and CPOP take a transfer as a fixed time plus a time for each bit. That formula is part of the
method. Its two terms are fitted to the look-ahead's times, and then serve every edge of the graph.
"""

from __future__ import annotations

from math import inf

from edgelark.simcore.api import Task, View

_PROBE_BITS = 1e9
_MOST_PARTNERS = 7  # of each target, in the mean over pairs, which would else grow with the square


class Way:
    """The time that data takes between two targets: a fixed part, and a part for each bit."""

    def __init__(self, empty_s: float = 0.0, fixed_s: float = 0.0, per_bit_s: float = 0.0) -> None:
        self.empty_s, self.fixed_s, self.per_bit_s = empty_s, fixed_s, per_bit_s

    @classmethod
    def between(cls, task: Task, source: str, target: str, view: View) -> Way:
        if source == target:
            return cls()
        empty_s, one_s, many_s = (
            view.transfer_s(task, bits, source, target) for bits in (0.0, 1.0, _PROBE_BITS)
        )
        if many_s == inf:
            return cls(empty_s, inf)
        per_bit_s = (many_s - one_s) / (_PROBE_BITS - 1)
        return cls(empty_s, one_s - per_bit_s, per_bit_s)

    @classmethod
    def mean(cls, ways: list[Way]) -> Way:
        """Leaves out those that carry nothing."""
        ways = [way for way in ways if way.fixed_s < inf] or [cls()]
        parts = zip(*((way.empty_s, way.fixed_s, way.per_bit_s) for way in ways), strict=True)
        return cls(*(sum(part) / len(ways) for part in parts))

    def time_s(self, bits: float) -> float:
        return self.fixed_s + bits * self.per_bit_s if bits else self.empty_s


class WaysFrom(dict[int, Way]):
    """The ways from one target to the others, by their numbers. Each is found when first used."""

    def __init__(self, task: Task, source: str, targets: list[str], view: View) -> None:
        self.task, self.source, self.targets, self.view = task, source, targets, view

    def __missing__(self, target: int) -> Way:
        way = self[target] = Way.between(self.task, self.source, self.targets[target], self.view)
        return way


class Costs:
    """Subtasks are numbered with parents first, and processors as in `targets`."""

    def __init__(self, task: Task, view: View) -> None:
        self.subtasks = subtasks = task.order
        row = {subtask.index: at for at, subtask in enumerate(subtasks)}
        self.parents = [[(row[p.index], b) for p, b in s.predecessors.items()] for s in subtasks]
        self.children: list[list[tuple[int, float]]] = [[] for _ in subtasks]
        for child, edges in enumerate(self.parents):
            for parent, bits in edges:
                self.children[parent].append((child, bits))
        column: dict[str, int] = {}
        self.run_s = [  # on each processor that it may have
            {column.setdefault(t, len(column)): view.compute_s(s, t) for t in view.targets(s)}
            for s in subtasks
        ]
        self.targets = targets = list(column)
        self.ways = [WaysFrom(task, source, targets, view) for source in targets]
        end = "local" if task.result_to == "device" else view.device(task.device).station or "local"
        self.ways_in = [Way.between(task, "local", target, view) for target in targets]
        self.ways_out = [Way.between(task, target, end, view) for target in targets]

    def mean_way(self) -> Way:
        """Average over pairs of targets: all, or so many that each is as often at either end."""
        count = len(self.targets)
        partners = min(count - 1, _MOST_PARTNERS)
        steps = [1 + each * (count - 1) // partners for each in range(partners)]
        pairs = sorted((a, (a + step) % count) for a in range(count) for step in steps)
        return Way.mean([self.ways[a][b] for a, b in pairs])

    def input_s(self, at: int, processor: int) -> float:
        bits = self.subtasks[at].input_bits
        return self.ways_in[processor].time_s(bits) if bits or not self.parents[at] else 0.0

    def output_s(self, at: int, processor: int) -> float:
        bits = self.subtasks[at].output_bits
        return self.ways_out[processor].time_s(bits) if bits or not self.children[at] else 0.0
