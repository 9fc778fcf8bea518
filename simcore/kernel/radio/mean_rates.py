"""The mean rates against which the proportional fair scheduler weighs the devices."""

import math
from typing import final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.state import State


@final
class MeanRate(State):
    """In each block, mean ← (1 − 1/average) mean + rate / average. It starts at 0."""

    def __init__(self, kept_per_block: float, block_ns: i64) -> None:
        self.kept_per_block = kept_per_block
        self.block_ns = block_ns
        self.mean_bps = 0.0  # at `since_ns`
        self.granted_bps = 0.0  # since then
        self.since_ns: i64 = 0

    def at(self, now_ns: i64) -> float:
        kept = math.pow(self.kept_per_block, float(now_ns - self.since_ns) / float(self.block_ns))
        return self.mean_bps * kept + self.granted_bps * (1.0 - kept)

    def change(self, now_ns: i64, by_bps: float) -> None:
        if now_ns != self.since_ns:
            self.mean_bps, self.since_ns = self.at(now_ns), now_ns
        self.granted_bps = max(self.granted_bps + by_bps, 0.0)


@final
class MeanRates(State):
    """Those of one band. A device takes its own from station to station."""

    def __init__(self, average: int, block_ns: i64) -> None:
        self.kept_per_block = 1.0 - 1.0 / average
        self.block_ns = block_ns
        self.window_s = average * to_s(block_ns)
        self.by_device: dict[Node, MeanRate] = {}

    def of(self, device: Node) -> MeanRate:
        found = self.by_device.get(device)
        if found is None:
            found = self.by_device[device] = MeanRate(self.kept_per_block, self.block_ns)
        return found

    def mean_bps(self, device: Node, now_ns: i64) -> float:
        found = self.by_device.get(device)
        return 0.0 if found is None else found.at(now_ns)
