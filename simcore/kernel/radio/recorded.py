"""Fading that is read from a table."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.events.clock import Clock
from edgelark.simcore.kernel.radio.fading import Fading
from edgelark.simcore.state import Constant

_SAMPLED: Final = 100_000


@final
class Recording(Constant):
    """`gains` has one device's blocks after another's, and `starts` says where each begins."""

    def __init__(self, gains: vec[float], starts: dict[str, int]) -> None:
        self.gains = gains
        self.starts = starts


@final
class Recorded(Fading):
    """h is the table's value for the device and block, on every subcarrier and to every station.

    Gains are not scaled to a mean of 1. Estimates pool those of all devices.
    """

    def __init__(self, clock: Clock, coherence_time_s: float, recording: Recording) -> None:
        super().__init__(clock, coherence_time_s)
        self.recording = recording
        self.flat = True

    def fill_link(
        self,
        gains: vec[float],
        link: u64,
        device: Node,
        station: Node,
        block: i64,
        subcarriers: vec[i64],
        count: i64,
    ) -> None:
        gain = 1.0
        if not device.is_wired:
            start: i64 = self.recording.starts[device.name]
            gain = self.recording.gains[start + min(block, self.last_block())]
        for index in range(count):
            gains[index] = gain

    def sample(self, antenna: i64, count: i64) -> list[float]:
        """A table has no further antennas."""
        gains = self.recording.gains
        if len(gains) <= _SAMPLED:
            return list(gains)
        # Steps of the golden ratio fall in with no period of the table.
        shares = [float(step) * 0.6180339887498949 % 1.0 for step in range(_SAMPLED)]
        return [gains[i64(share * float(len(gains)))] for share in shares]
