"""The search of `best-cut`. It is compiled with the kernel.

The subtasks that are not pinned stand in a row, with parents first. Cut number n leaves the first n
of them, the head, on the device, and sends the others, the tail, to a server. Every time, energy
and cost comes from the look-ahead.
"""

from __future__ import annotations

import math
from functools import lru_cache
from heapq import nsmallest
from itertools import accumulate
from typing import Any, Final, cast, final

from librt.vecs import append, vec

from edgelark.simcore.api import Estimate, Part, Subtask, Task, View

_MOST_CUTS: Final = 32  # that are all estimated; each estimate takes the whole graph
_CHEAPEST_SCREENED: Final = 3  # of more cuts, beside the first and the fastest


def cheapest_cut(task: Task, view: View) -> Any:
    free = [subtask for subtask in task.order if subtask.at is None]
    if not free:
        return {}
    head, tails = _sides(tuple([tuple(view.targets(subtask)) for subtask in free]))
    search = Search(task, view, free, head)
    for server, tail in tails.items():
        cuts = search.promising(server, tail) if len(free) > _MOST_CUTS else range(len(free))
        for cut in cuts:
            search.weigh(cut, tail)
    search.weigh(len(free), head)
    return cast(Estimate, search.best).plan


@lru_cache(maxsize=64)  # the tasks of a flow have the same targets, time after time
def _sides(targets: tuple[tuple[str, ...], ...]) -> tuple[list[Part], dict[str, list[Part]]]:
    """Return each subtask's part in the head and, for each server, in the tail."""
    servers = dict.fromkeys([target for own in targets for target in own if target != "local"])
    return _side(targets, "local"), {server: _side(targets, server) for server in servers}


def _side(targets: tuple[tuple[str, ...], ...], wanted: str) -> list[Part]:
    there = Part(wanted)
    return [there if wanted in own else Part(own[0]) for own in targets]


@final
class Search:
    """Keeps the best of the cuts that it has weighed."""

    def __init__(self, task: Task, view: View, free: list[Subtask], head: list[Part]) -> None:
        self.task = task
        self.view = view
        self.free = free
        self.names = [subtask.name for subtask in free]
        self.head = head
        self.best: Estimate | None = None
        # A cut costs at least the energy of computing its head, so many need no estimate.
        self.least_costs = vec[float]([0.0])
        per_j: float = view.objective.energy
        head_j = 0.0
        for at, subtask in enumerate(free):
            if head[at].target == "local":
                head_j += view.compute_j(subtask, "local")
            self.least_costs = append(self.least_costs, per_j * head_j)

    def weigh(self, cut: int, tail: list[Part]) -> None:
        """Estimate a cut, unless it cannot win. A tie goes to the device, or else to the first."""
        best = self.best
        if best is None or self.least_costs[cut] <= best.cost:
            found = self._estimate(cut, tail)
            if best is None or (not best < found if cut == len(self.free) else found < best):
                self.best = found

    def promising(self, server: str, tail: list[Part]) -> list[int]:
        """Return the few cuts of a long graph that are worth an estimate.

        Each is judged by what it changes from cut 0: who computes its head, and the data to send.
        """
        task, view = self.task, self.view
        sent = [view.transfer(task, "local", server, bits) for bits in _bits_across(self.free)]
        first = self._estimate(0, tail)
        rest_s = first.delay_s - sent[0][0]  # of a cut, beside its sending
        rest_j = first.energy_j + first.others_j - sent[0][1]
        if not math.isfinite(rest_s):
            return [0]
        outlooks: list[tuple[float, float, int]] = []
        for cut, subtask in enumerate(self.free):
            delay_s, energy_j = max(rest_s + sent[cut][0], 0.0), max(rest_j + sent[cut][1], 0.0)
            outlooks.append((view.cost(task, delay_s, energy_j), delay_s, cut))
            here, there = self.head[cut].target, tail[cut].target
            rest_s += view.compute_s(subtask, here) - view.compute_s(subtask, there)
            rest_j += view.compute_j(subtask, here) - view.compute_j(subtask, there)
        _, fastest = min([(delay_s, cut) for _, delay_s, cut in outlooks])
        return sorted({0, fastest, *[cut for _, _, cut in nsmallest(_CHEAPEST_SCREENED, outlooks)]})

    def _estimate(self, cut: int, tail: list[Part]) -> Estimate:
        plan = {name: (self.head if at < cut else tail)[at] for at, name in enumerate(self.names)}
        return self.view.estimate(self.task, plan)


def _bits_across(free: list[Subtask]) -> list[float]:
    """Return, for each cut, the bits that go from the device to the tail."""
    place = {subtask: at for at, subtask in enumerate(free)}
    changes = [0.0] * (len(free) + 1)  # from one cut to the next
    for at, subtask in enumerate(free):
        # Data crosses the cuts from the one after its source to the one before its receiver.
        sources = [(0, subtask.input_bits)]
        for parent, bits in subtask.predecessors.items():
            if parent in place or parent.at == "local":
                sources.append((place.get(parent, -1) + 1, bits))
        for first_cut, bits in sources:
            changes[first_cut] += bits
            changes[at + 1] -= bits
    return [max(bits, 0.0) for bits in accumulate(changes[:-1])]  # a sum may round below 0
