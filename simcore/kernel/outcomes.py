"""Task outcomes, packed in order of arrival: 136 bytes a task."""

from __future__ import annotations

import struct
from collections import Counter, defaultdict
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgelark.simcore.kernel.work import STAGES, Job, Work

# Native types pack quicker than standard ones. "n" has 64 bits wherever Arrow runs.
_ROW = struct.Struct("iiBB3n4d8n")
_ROW_BYTES = _ROW.size
LAYOUT = np.dtype(
    [
        *[("flow", "i4"), ("target", "i4"), ("status", "u1"), ("reason", "u1")],
        *[(name, "i8") for name in ("arrival_ns", "due_ns", "end_ns")],
        *[(name, "f8") for name in ("size_bits", "cycles", "priority", "energy_j")],
        *[(name, "i8") for name in STAGES],
    ],
    align=True,
)


def new_index() -> defaultdict[str, int]:
    """Return a mapping that numbers each text as it is first seen. The empty text is 0."""
    return defaultdict(count(1).__next__, {"": 0})


class Outcomes:
    def __init__(self) -> None:
        self.buffer = bytearray()
        self.room = 0
        self.targets = new_index()
        # By task, for the few that have any:
        self.lost_attempts: Counter[int] = Counter()
        self.cut_off_ns: Counter[int] = Counter()

    def record(self, job: Job, last: Work | None) -> None:
        """Keep a job that has ended, with the stage times of the part that decided its fate."""
        if job.id >= self.room:
            more = job.id - self.room + 1024
            self.buffer.extend(bytes(more * _ROW_BYTES))
            self.room += more
        times_ns = last.times_ns if last else (job.end_ns - job.arrival_ns, 0, 0, 0, 0, 0, 0, 0)
        held, uplink_wait, uplink, backhaul, cpu_wait, cpu, downlink, off = times_ns
        # fmt: off
        _ROW.pack_into(
            self.buffer, job.id * _ROW_BYTES,
            job.flow.index, self.targets[job.target], job.status, job.reason,
            job.arrival_ns, job.due_ns, job.end_ns,
            job.size_bits, job.cycles, job.priority, job.energy_j,
            held, uplink_wait, uplink, backhaul, cpu_wait, cpu, downlink, off,
        )
        # fmt: on

    def rows(self, tasks: int) -> NDArray[Any]:
        return np.frombuffer(self.buffer, dtype=LAYOUT, count=tasks)
