"""Split inference: the first subtasks of a chain on the device, and the rest on one server."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from heapq import nsmallest
from itertools import accumulate
from math import inf
from typing import Any

from edgelark.agents.baselines.costs import Way
from edgelark.simcore.api import Agent, Part, Subtask, Task, View, cycle_energy_j

_MOST_CUTS = 32  # for each server, since each estimate takes the whole graph


class BestCut(Agent):
    """Takes the cut and the server of least estimated cost; the sooner on a tie.

    A graph that is no chain is cut in its order, with parents first. A subtask that cannot run on
    its side of the cut goes to the first of its targets.
    """

    def on_task(self, task: Task, view: View) -> Any:
        if not task.is_graph:
            return view.cheapest(task)
        free = [subtask for subtask in task.order if subtask.at is None]
        if not free:
            return {}
        names = [subtask.name for subtask in free]
        head, tails = _sides(tuple([tuple(view.targets(subtask)) for subtask in free]))
        # A cut costs at least the energy of computing its head, so most need no estimate.
        local_j = zip(_compute_j(task, free, "local", view), head, strict=True)
        heads_j = list(accumulate([j * (p.target == "local") for j, p in local_j], initial=0.0))
        per_j, best = view.objective.energy, None
        for server, tail in tails.items():
            cuts: Iterable[int] = range(len(free))
            if len(free) > _MOST_CUTS:
                first = view.estimate(task, dict(zip(names, tail, strict=True)))
                cuts = _promising(task, free, head, tail, server, first.delay_s, view)
            for cut in cuts:
                if best is None or per_j * heads_j[cut] <= best.cost:
                    plan = dict(zip(names, head[:cut] + tail[cut:], strict=True))
                    found = view.estimate(task, plan)
                    best = found if best is None or found < best else best
        if best is None or per_j * heads_j[-1] <= best.cost:
            found = view.estimate(task, dict(zip(names, head, strict=True)))
            best = best if best is not None and best < found else found
        return best.plan


@lru_cache(maxsize=64)  # the tasks of a flow have the same targets, time after time
def _sides(targets: tuple[tuple[str, ...], ...]) -> tuple[list[Part], dict[str, list[Part]]]:
    """Return each subtask's part before the cut and, for each server, after it."""

    def side(target: str) -> list[Part]:
        return [Part(target if target in own else own[0]) for own in targets]

    servers = dict.fromkeys(target for own in targets for target in own if target != "local")
    return side("local"), {server: side(server) for server in servers}


def _compute_j(task: Task, subtasks: list[Subtask], target: str, view: View) -> list[float]:
    """Return what a device spends on computing each at a target; 0 if it cannot run there."""
    device = view.device(task.device) if target == "local" else view.helper(target)
    cpu = device.cpu if device else None
    cycle_j = cycle_energy_j(cpu.capacitance, cpu.frequency_hz) if cpu else 0.0
    return [(view.cycles_on(subtask, target) or 0.0) * cycle_j for subtask in subtasks]


def _promising(
    task: Task,
    free: list[Subtask],
    head: list[Part],
    tail: list[Part],
    server: str,
    first_s: float,
    view: View,
) -> set[int]:
    """Return the few cuts of a long graph that are worth an estimate.

    Each is judged by what it changes from the cut at 0, whose delay is `first_s`.
    """
    device, weights = view.device(task.device), view.objective
    up = Way.between(task, "local", server, view)
    receiver = server if view.helper(server) else device.station or server
    bit_j = Way.between(task, "local", receiver, view).per_bit_s * device.drawn_w()
    place = {subtask: at for at, subtask in enumerate(free)}
    more_bits = [0.0] * len(free)  # to send, if this subtask too stays on the device
    for at, subtask in enumerate(free):
        more_bits[at] -= subtask.input_bits
        for parent, bits in subtask.predecessors.items():
            if parent in place:
                more_bits[place[parent]] += bits
            if parent in place or parent.at == "local":
                more_bits[at] -= bits
    more_s = []
    for subtask, here, there, bits in zip(free, head, tail, more_bits, strict=True):
        slower_s = view.compute_s(subtask, here.target) - view.compute_s(subtask, there.target)
        more_s.append(slower_s + bits * up.per_bit_s)
    sides_j = (_compute_j(task, free, target, view) for target in ("local", server))
    more_j = [
        here_j - there_j + bits * bit_j
        for here_j, there_j, bits in zip(*sides_j, more_bits, strict=True)
    ]
    delays_s = list(accumulate(more_s, initial=first_s))
    energies_j = list(accumulate(more_j, initial=0.0))
    slack_s = inf if task.due_s is None else task.due_s - view.now_s
    newer_s = max(device.age_s(task.flow) - (view.now_s - task.arrival_s), 0.0)
    per_s = weights.latency + weights.age * device.age_weight(task.flow) * newer_s

    def cost(cut: int) -> tuple[float, float]:
        delay_s = delays_s[cut]
        missed = weights.miss * (delay_s > slack_s)
        return weights.energy * energies_j[cut] + per_s * delay_s + missed, delay_s

    cuts = range(len(free))
    return {0, min(cuts, key=delays_s.__getitem__), *nsmallest(3, cuts, key=cost)}
