"""Agents that choose a target for each task, or for each subtask as it becomes ready."""

from __future__ import annotations

from math import inf
from typing import Any

from edgelark.agents.options import one_of, option
from edgelark.simcore.api import Agent, DeviceView, Part, Subtask, Task, View
from edgelark.simcore.scenario import rules


class Random(Agent):
    """Each whole task goes to one of its possible targets, all equally likely."""

    def on_task(self, task: Task, view: View) -> Any:
        return {} if task.is_graph else _any_of(view.targets(task), view)

    def on_ready(self, subtask: Subtask, view: View) -> Any:
        return _any_of(view.targets(subtask), view)


def _any_of(targets: list[str], view: View) -> Part:
    return Part(targets[int(view.rng.random() * len(targets))])


class Greedy(Agent):
    """Each whole task goes where its own estimated cost is least; the sooner on a tie.

    So does each subtask of a graph as it becomes ready or, with `graphs: whole`, all together.
    """

    graphs = "subtasks"

    def __init__(self, graphs: str = "subtasks") -> None:
        self.graphs = one_of("graphs", graphs, ("subtasks", "whole"))

    def on_task(self, task: Task, view: View) -> Any:
        return {} if task.is_graph and self.graphs == "subtasks" else view.cheapest(task)

    def on_ready(self, subtask: Subtask, view: View) -> Any:
        return view.cheapest(subtask)


class Lyapunov(Agent):
    """Drift plus penalty (Neely, 2010) over the queues and the battery.

    With L = ½ Σ (Q/τ)² + ½ (D/C)², each task goes where ΔL + v · cost is least. Q is the backlog
    in seconds of each queue that the task joins, D the battery's missing charge and C its
    capacity; a helper's battery counts as the owner's does. τ is the task's deadline, or 1 s
    without one. A larger `v` trades longer queues and emptier batteries for a lower cost.
    """

    def __init__(self, v: float = 1.0) -> None:
        self.v = option("v", v, rules.FIXED_NUMBER)

    def on_task(self, task: Task, view: View) -> Any:
        return {} if task.is_graph else self._least(task, None, task.size_bits, view)

    def on_ready(self, subtask: Subtask, view: View) -> Any:
        edges = subtask.predecessors.items()
        bits = subtask.input_bits + sum(bits for each, bits in edges if each.target == "local")
        return self._least(subtask.task, subtask, bits, view)

    def _least(self, task: Task, subtask: Subtask | None, bits: float, view: View) -> Any:
        """`bits` is what the device would have to send."""
        device, cycles, due_s, v = view.device(task.device), task.cycles, task.due_s, self.v
        scale_s = (due_s is not None and due_s - task.arrival_s) or 1.0
        capacity_j = device.full_j
        missing = 1 - device.charge if capacity_j else 0.0
        sending = None  # the uplink's drift, which is the same for every server
        best, least, soonest_s = None, 0.0, 0.0
        estimates = view.estimates(task if subtask is None else subtask)
        # A link that carries nothing shows no backlog, and must not win by that.
        for estimate in [each for each in estimates if each.delay_s < inf] or estimates:
            if (target := estimate.target) == "local":
                processor, score = device.cpu, 0.0
            elif (helper := view.helper(target)) is not None:
                processor, score = helper.cpu, _uplink_drift(device, target, bits, scale_s)
                if helper_j := helper.full_j:
                    score += _growth(1 - helper.charge, estimate.others_j / helper_j)
            else:
                if sending is None:
                    sending = _uplink_drift(device, None, bits, scale_s)
                processor, score = view.server(target), sending
            if subtask is not None:
                cycles = view.cycles_on(subtask, target) or 0.0
            if processor and cycles and (per_scale := processor.frequency_hz * scale_s):
                backlog = (processor.backlog + processor.inbound_cycles) / processor.cores
                score += _growth(backlog / per_scale, cycles / per_scale)
            if capacity_j:
                score += _growth(missing, estimate.energy_j / capacity_j)
            if v:
                score += v * estimate.cost
            if best is None or score < least or (score == least and estimate.delay_s < soonest_s):
                best, least, soonest_s = estimate, score, estimate.delay_s
        assert best is not None
        return best.plan


def _growth(level: float, added: float) -> float:
    """Return the rise of level² / 2."""
    return (level + added / 2) * added


def _uplink_drift(device: DeviceView, helper: str | None, bits: float, scale_s: float) -> float:
    """Return the drift of sending to a helper or, with None, to the device's station."""
    if not (bits and (per_scale := device.rate_bps(helper) * scale_s)):
        return 0.0
    uplink = device.uplink
    return _growth(uplink.backlog / uplink.servers / per_scale, bits / per_scale)
