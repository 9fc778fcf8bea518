"""What a task on its own device takes besides computing, for agents that aim at the deadline."""

from __future__ import annotations

import math
from typing import NamedTuple

from edgelark.simcore.api import Part, Task, View

_NANOSECOND_S = 1e-9


class Overheads(NamedTuple):
    wait_s: float  # the download and the queues
    result_s: float  # to send the whole result up; 0 if it stays on the device
    result_j: float


def overheads(task: Task, view: View, local: Part) -> Overheads:
    """Return them for the whole task in this local part."""
    cpu, whole = view.device(task.device).cpu, view.estimate(task, local)
    assert cpu is not None
    run_s = task.cycles / cpu.cores_per_part / (local.frequency_hz or cpu.frequency_hz)
    if not (task.result_bits and task.result_to == "station"):
        return Overheads(max(whole.delay_s - run_s, 0.0), 0.0, 0.0)
    end_s = sending_s = result_j = 0.0
    for stage in view.stages(task, local):  # of one core's piece
        end_s = max(end_s, stage.ready_s) + stage.length_s
        if stage.kind == "uplink":
            sending_s, result_j = stage.length_s, stage.energy_j * cpu.cores_per_part
    if end_s == math.inf:
        return Overheads(math.inf, 0.0, 0.0)
    # What the whole task takes longer than one piece is the other pieces' turns on the radio.
    result_s = sending_s + max(whole.delay_s - end_s, 0.0)
    # The estimate rounds the run and each piece's turn down, which another share may not.
    rounded_s = (1 + cpu.cores_per_part) * _NANOSECOND_S
    return Overheads(max(whole.delay_s - run_s - result_s, 0.0) + rounded_s, result_s, result_j)
