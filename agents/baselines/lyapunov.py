"""The agent `lyapunov`."""

from __future__ import annotations

from math import inf
from typing import Any

from edgelark.agents.baselines.budgeting import Budgeting, DriftWeight
from edgelark.agents.options import option
from edgelark.simcore.api import (
    BUDGETS,
    Agent,
    DeviceView,
    Estimate,
    Subtask,
    Task,
    View,
    scenario_of,
)
from edgelark.simcore.scenario import rules


class Lyapunov(Agent):
    """Drift plus penalty (Neely, 2010) over the queues, the battery and the budgets.

    With L = ½ Σ (Q/τ)² + ½ (D/C)², each task goes where ΔL + v · cost is least. Q is the backlog
    in seconds of each queue that the task joins, D the battery's missing charge and C its
    capacity; a helper's battery counts as the owner's does. τ is the task's deadline, or 1 s
    without one. A larger `v` trades longer queues and emptier batteries for a lower cost.

    What a task uses of a budget is added to its cost, at the `BudgetPrice`.
    """

    def __init__(self, v: float = 1.0) -> None:
        self.v = option("v", v, rules.FIXED_NUMBER)
        self.budgeting: Budgeting | None = None
        self.drift_weights: dict[str, DriftWeight] = {}

    def on_start(self, view: View) -> None:
        has_budgets = any(group.budget for group in scenario_of(view).devices.values())
        self.budgeting, self.drift_weights = Budgeting() if has_budgets else None, {}

    def on_task(self, task: Task, view: View) -> Any:
        return {} if task.is_graph else self._least(task, None, task.size_bits, view)

    def on_ready(self, subtask: Subtask, view: View) -> Any:
        edges = subtask.predecessors.items()
        bits = subtask.input_bits + sum(bits for each, bits in edges if each.target == "local")
        return self._least(subtask.task, subtask, bits, view)

    def _least(self, task: Task, subtask: Subtask | None, bits: float, view: View) -> Any:
        """`bits` is what the device would have to send."""
        device, v = view.device(task.device), self.v
        estimates = view.estimates(task if subtask is None else subtask)
        # A link that carries nothing shows no backlog, and must not win by that.
        estimates = [each for each in estimates if each.delay_s < inf] or estimates
        scores = _drifts(task, subtask, bits, estimates, device, view)
        if v and self.budgeting and any(map(device.budget, BUDGETS)):
            weight = self.drift_weights.setdefault(device.name, DriftWeight())
            empty = _drifts(task, subtask, bits, estimates, device, view, are_empty=True)
            weight.learn(empty, estimates)
            v /= weight.now()
        if v:
            scores = [drift + v * each.cost for drift, each in zip(scores, estimates, strict=True)]
        if self.budgeting:
            costs = [score / (v or 1.0) for score in scores]
            return self.budgeting.cheapest(device, estimates, costs, view).plan
        best, least = estimates[0], scores[0]
        for estimate, score in zip(estimates, scores, strict=True):
            if score < least or (score == least and estimate.delay_s < best.delay_s):
                best, least = estimate, score
        return best.plan


def _drifts(
    task: Task,
    subtask: Subtask | None,
    bits: float,
    estimates: list[Estimate],
    device: DeviceView,
    view: View,
    are_empty: bool = False,
) -> list[float]:
    """Return each estimate's ΔL or, if queues `are_empty`, what the task alone would add."""
    growth = _growth_from_empty if are_empty else _growth
    cycles, due_s = task.cycles, task.due_s
    scale_s = (due_s is not None and due_s - task.arrival_s) or 1.0
    capacity_j = device.full_j
    missing = 1 - device.charge if capacity_j else 0.0
    variants = task.variants if task.variant else None
    sending = None  # the uplink's drift, which is the same for every server
    drifts = []
    for estimate in estimates:
        if variants:
            variant = variants[estimate.variant or ""]
            if variant.size_bits != bits:
                sending = None
            bits, cycles = variant.size_bits, variant.cycles
        if (target := estimate.target) == "local":
            processor, drift = device.cpu, 0.0
        elif (helper := view.helper(target)) is not None:
            processor, drift = helper.cpu, growth(*_uplink(device, target, bits, scale_s))
            if helper_j := helper.full_j:
                drift += growth(1 - helper.charge, estimate.others_j / helper_j)
        else:
            if sending is None:
                sending = growth(*_uplink(device, None, bits, scale_s))
            processor, drift = view.server(target), sending
        if subtask is not None:
            cycles = view.cycles_on(subtask, target) or 0.0
        if processor and cycles and (per_scale := processor.frequency_hz * scale_s):
            backlog = (processor.backlog + processor.inbound_cycles) / processor.cores
            drift += growth(backlog / per_scale, cycles / per_scale)
        if capacity_j:
            drift += growth(missing, estimate.energy_j / capacity_j)
        drifts.append(drift)
    return drifts


def _growth(level: float, added: float) -> float:
    """Return the rise of level² / 2."""
    return (level + added / 2) * added


def _growth_from_empty(level: float, added: float) -> float:
    return _growth(0.0, added)


def _uplink(
    device: DeviceView, helper: str | None, bits: float, scale_s: float
) -> tuple[float, float]:
    """Return the level and the rise of sending to a helper or, with None, to the station."""
    if not (bits and (per_scale := device.rate_bps(helper) * scale_s)):
        return 0.0, 0.0
    uplink = device.uplink
    return uplink.backlog / uplink.servers / per_scale, bits / per_scale
