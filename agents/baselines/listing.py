"""HEFT and CPOP, of Topcuoglu, Hariri and Wu (IEEE TPDS 13(3), 2002).

As in the paper, they aim at the earliest end, and take transfers never to wait. Beyond it, a
processor may have several cores and starts with its present backlog, and the device stands before
all inputs and after all outputs.

With more than eight targets, the ranks take an edge's mean time from seven evenly spaced partners
of each target, not from all pairs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from heapq import heapify, heappop, heappush
from itertools import pairwise
from math import inf
from operator import attrgetter
from typing import Any

from edgelark.agents.baselines.costs import Costs, finite_mean
from edgelark.agents.baselines.timetable import Timetable
from edgelark.simcore.api import Agent, Part, Schedule, Task, View

_TIE_S = 1e-12  # the first processor wins a tie, however its times were rounded
_STOPPED_HZ = 1e-9  # a backlog at 0 Hz lasts very long, and the times stay finite


class Ranks:
    """The mean time of each subtask, and of the longest way from its start to the graph's end."""

    def __init__(self, costs: Costs) -> None:
        self.costs = costs
        self.edge_s = edge_s = costs.mean_edge().time_s
        self.mean_s = [finite_mean(run_s.values()) for run_s in costs.run_s]
        self.up_s = up_s = self._means(costs.output_s)
        self.next: list[int | None] = [None] * len(up_s)  # on that longest way
        for at in reversed(range(len(up_s))):
            longest_s = up_s[at] if up_s[at] else -1.0
            for child, bits in costs.children[at]:
                if (way_s := edge_s(bits) + up_s[child]) > longest_s:
                    longest_s, self.next[at] = way_s, child
            up_s[at] = self.mean_s[at] + max(longest_s, 0.0)

    def down_s(self) -> list[float]:
        """Return the longest way to each subtask's start."""
        down_s = self._means(self.costs.input_s)
        for at, edges in enumerate(self.costs.parents):
            for parent, bits in edges:
                down_s[at] = max(
                    down_s[at], down_s[parent] + self.mean_s[parent] + self.edge_s(bits)
                )
        return down_s

    def _means(self, time_s: Callable[[int, int], float]) -> list[float]:
        return [
            finite_mean([time_s(at, p) for p in run_s]) for at, run_s in enumerate(self.costs.run_s)
        ]


class Heft(Agent):
    """By falling upward rank, each subtask takes the idle gap in which it would end first."""

    def on_task(self, task: Task, view: View) -> Any:
        if not task.is_graph:
            # It knows no quality, so it keeps the task's variant wherever that can run.
            estimates = view.estimates(task)
            own = [each for each in estimates if each.variant == task.variant]
            return min(own or estimates, key=attrgetter("delay_s")).plan
        costs = Costs(task, view)
        tables = [_timetable(costs, p, task, view) for p in range(len(costs.targets))]
        return _schedule(costs, tables, self.turns(costs))

    def turns(self, costs: Costs) -> Iterator[tuple[int, Iterable[int]]]:
        """Yield the subtasks in turn, each with the processors to choose from."""
        up_s = Ranks(costs).up_s
        # The sort is stable, so a parent that ties with its child still comes first.
        for at in sorted(range(len(up_s)), key=up_s.__getitem__, reverse=True):
            yield at, costs.run_s[at]


class Cpop(Heft):
    """The critical path goes to the processor that runs it fastest, and the rest as in HEFT."""

    def turns(self, costs: Costs) -> Iterator[tuple[int, Iterable[int]]]:
        ranks, run_s = Ranks(costs), costs.run_s
        down_s = ranks.down_s()
        keys = [(-up_s - down_s[at], at) for at, up_s in enumerate(ranks.up_s)]
        missing = [len(edges) for edges in costs.parents]
        ready = [key for key in keys if not missing[key[1]]]
        heapify(ready)
        # Following the longest way needs no comparison of rounded sums.
        path, step = set[int](), ready[0][1] if ready else None
        while step is not None:
            if len(run_s[step]) > 1:
                path.add(step)
            step = ranks.next[step]

        def burden(processor: int) -> tuple[int, float]:
            times_s = [run_s[at][processor] for at in path if processor in run_s[at]]
            return -len(times_s), sum(times_s)

        chosen = min(range(len(costs.targets)), key=burden)
        while ready:
            at = heappop(ready)[1]
            yield at, (chosen,) if at in path and chosen in run_s[at] else run_s[at]
            for child, _ in costs.children[at]:
                missing[child] -= 1
                if not missing[child]:
                    heappush(ready, keys[child])


def _timetable(costs: Costs, processor: int, task: Task, view: View) -> Timetable:
    target = costs.targets[processor]
    cpu = view.device(task.device).cpu if target == "local" else view.server(target)
    if cpu is None:
        return Timetable(inf, 0.0, 0.0)
    free_s = 0.0
    if cpu.length + cpu.inbound_parts >= cpu.cores:
        free_s = (cpu.backlog + cpu.inbound_cycles) / cpu.cores / (cpu.frequency_hz or _STOPPED_HZ)
    return Timetable(cpu.cores, free_s, min(run_s.get(processor, inf) for run_s in costs.run_s))


def _schedule(
    costs: Costs, tables: list[Timetable], turns: Iterator[tuple[int, Iterable[int]]]
) -> Schedule:
    subtasks = costs.subtasks
    where, ends_s = [0] * len(subtasks), [0.0] * len(subtasks)
    cores: dict[tuple[int, int], list[tuple[float, float, int, str]]] = {}
    for turn, (at, processors) in enumerate(turns):
        best = None
        for processor in processors:
            ready_s, run_s = costs.input_s(at, processor), costs.run_s[at][processor]
            for parent, bits in costs.parents[at]:
                there_s = ends_s[parent] + costs.edge_s(bits, where[parent], processor)
                if there_s > ready_s:
                    ready_s = there_s
            gap = tables[processor].earliest(ready_s, run_s)
            start_s = max(gap[1], ready_s)
            done_s = start_s + run_s + costs.output_s(at, processor)
            if best is None or done_s < best[0] - _TIE_S:
                best = done_s, processor, gap, start_s, start_s + run_s
        assert best is not None
        _, processor, gap, start_s, end_s = best
        where[at], ends_s[at] = processor, end_s
        if tables[processor].cores < inf:
            tables[processor].book(gap, start_s, end_s)
            booked = cores.setdefault((processor, gap[2]), [])
            booked.append((start_s, end_s, turn, subtasks[at].name))
    parts = [Part(target) for target in costs.targets]
    return Schedule(
        {s.name: parts[p] for s, p in zip(subtasks, where, strict=True) if s.at is None},
        {b[3]: a[3] for booked in cores.values() for a, b in pairwise(sorted(booked))},
    )
