"""The clocks of constraint 7c, for tasks that stay on their devices.

Eq. 3 rises with the clock and eq. 2 falls, so the least TSC has the slowest clock that is on time.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from edgelark.agents.baselines.overheads import overheads
from edgelark.simcore.api import Part, ProcessorView, Task, View


def slowest_clocks_hz(tasks: Sequence[Task], cpu: ProcessorView, view: View) -> list[float]:
    """Return a clock for each of a device's tasks, which it would run in this order.

    A task leaves the later ones their time. One that cannot be on time gets the usual clock.
    """
    cycles = np.array([task.cycles for task in tasks])
    room_s = np.array([_room_s(task, view) for task in tasks])
    least_hz, clocks_hz = _cheapest_hz(cpu, view), []
    for first in range(len(tasks)):
        rest = cycles[first:]
        until_end = (rest.cumsum() - rest) / cpu.cores + rest / cpu.cores_per_part
        needed_hz = (until_end / room_s[first:].clip(1e-12)).max()
        # Without a deadline or a lowest clock, no clock is the slowest.
        clocks_hz.append(min(max(float(needed_hz), least_hz) or math.inf, cpu.frequency_hz))
        room_s -= cycles[first] / cpu.cores / clocks_hz[-1]
    return clocks_hz


def _room_s(task: Task, view: View) -> float:
    """Return the time that its deadline leaves for computing."""
    if task.due_s is None:
        return math.inf
    wait_s, result_s, _ = overheads(task, view, Part("local"))
    return task.due_s - view.now_s - wait_s - result_s


def _cheapest_hz(cpu: ProcessorView, view: View) -> float:
    """Return the clock below which the added latency costs more than the energy that is saved.

    A cycle costs w κ f² + c / (K f) on K cores, for the weights w of energy and c of latency.
    That is least at f³ = c / (2 w κ K).
    """
    objective = view.objective
    saved = 2 * objective.energy * cpu.capacitance * cpu.cores_per_part
    return max(math.cbrt(objective.latency / saved), cpu.min_frequency_hz) if saved else math.inf
