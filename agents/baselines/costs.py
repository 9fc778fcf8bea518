"""A task graph as tables of times, for the agents that plan all of it at once.

Each time is the look-ahead's. Only the ranks of HEFT and CPOP have a formula of their own: an edge
takes the mean latency between two targets, plus its bits at their mean time for a bit.
"""

from __future__ import annotations

from collections.abc import Iterable
from math import inf

from edgelark.simcore.api import Task, View

_MOST_PARTNERS = 7  # of each target, in the mean over pairs, which would else grow with the square


def finite_mean(times_s: Iterable[float]) -> float:
    finite = [each for each in times_s if each < inf]
    return sum(finite) / len(finite) if finite else 0.0


class MeanEdge:
    """An edge's mean time over some pairs of targets. Pairs that carry nothing are left out."""

    def __init__(self, task: Task, view: View, pairs: list[tuple[str, str]], bits: float) -> None:
        """The time for a bit is that of an edge of so many `bits`."""
        empty_s, latencies_s, sending_s = [], [], []
        for source, target in pairs:
            stages = view.transfer_stages(task, source, target, bits)
            if all(stage.length_s < inf for stage in stages):
                empty_s.append(view.transfer_s(task, 0.0, source, target))
                latencies_s.append(sum([each.length_s for each in stages if not each.amount]))
                sending_s.append(sum([each.length_s for each in stages if each.amount]))
        self.empty_s, self.latency_s = finite_mean(empty_s), finite_mean(latencies_s)
        self.per_bit_s = finite_mean(sending_s) / bits if bits else 0.0

    def time_s(self, bits: float) -> float:
        return self.latency_s + bits * self.per_bit_s if bits else self.empty_s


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
        self.task, self.view, self.targets = task, view, list(column)
        station = view.device(task.device).station
        self.end = "local" if task.result_to == "device" else station or "local"

    def mean_edge(self) -> MeanEdge:
        """Average over pairs of targets: all, or so many that each is as often at either end."""
        targets, count = self.targets, len(self.targets)
        partners = min(count - 1, _MOST_PARTNERS)
        steps = [1 + each * (count - 1) // partners for each in range(partners)]
        pairs = [(targets[a], targets[(a + step) % count]) for a in range(count) for step in steps]
        mean_bits = finite_mean([bits for edges in self.parents for _, bits in edges if bits])
        return MeanEdge(self.task, self.view, pairs, mean_bits)

    def edge_s(self, bits: float, source: int, target: int) -> float:
        return self.view.transfer_s(self.task, bits, self.targets[source], self.targets[target])

    def input_s(self, at: int, processor: int) -> float:
        bits = self.subtasks[at].input_bits
        if not bits and self.parents[at]:
            return 0.0
        return self.view.transfer_s(self.task, bits, "local", self.targets[processor])

    def output_s(self, at: int, processor: int) -> float:
        bits = self.subtasks[at].output_bits
        if not bits and self.children[at]:
            return 0.0
        return self.view.transfer_s(self.task, bits, self.targets[processor], self.end)
