"""A chain: each task arrives a gap after the one before it has ended."""

from __future__ import annotations

from typing import final

from librt.vecs import vec
from mypy_extensions import i64, u64

from edgelark.simcore.kernel.core.task import Follower, TaskState
from edgelark.simcore.kernel.events.clock import to_ns
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.kernel.workload.arrivals import Arrivals
from edgelark.simcore.kernel.workload.flow import Flow
from edgelark.simcore.laws import Law


@final
class Gaps(Arrivals):
    """It waits for its own tasks, and so offers no load that could overload anything."""

    def __init__(self, start_s: float, gap_s: Law, total_bits: float) -> None:
        self.start_ns = to_ns(start_s)
        self.gap_s = gap_s
        self.left_bits = total_bits
        self.missed = False  # its next task was due while the device was absent

    def next_ns(self, key: u64, count: i64, last_ns: i64) -> i64:
        if not count:
            return self.start_ns
        if self.left_bits <= 1e-6:
            return NEVER
        return last_ns + to_ns(self.gap_s.draw(key, count - 1))


@final
class Next(Follower):
    def __init__(self, flow: Flow) -> None:
        self.flow = flow

    def follow(self, task: TaskState | None) -> None:
        flow = self.flow
        flow.event = i64(0) if task is None else task.event
        flow.expect(flow.arrivals.next_ns(flow.key, flow.count, flow.clock.now_ns))


@final
class ClosedLoop(Flow):
    """The last task is cut to what is left of the total."""

    def gaps(self) -> Gaps:
        assert isinstance(self.arrivals, Gaps)
        return self.arrivals

    def start(self) -> None:
        self.expect(max(self.gaps().start_ns, self.node.enters_ns))

    def come_back(self) -> None:
        super().come_back()
        if self.gaps().missed:
            self.gaps().missed = False
            self.count -= 1
            self.expect(self.clock.now_ns)

    def arrive(self, values: vec[float]) -> None:
        self.next_ns = NEVER
        self.gaps().missed = not self.node.present
        if self.node.present:
            values[0] = min(values[0], self.bits_left())
            self.gaps().left_bits -= values[0]
            self.trace.cause = self.event
            self.admit(values, Next(self), None)

    def bits_left(self) -> float:
        return self.gaps().left_bits
