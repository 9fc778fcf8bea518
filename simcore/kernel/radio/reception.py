"""The effective SINR of an attempt, for a link model that has errors."""

import math
from typing import final

from librt.vecs import vec
from mypy_extensions import i64

from edgelark.simcore.kernel.radio.link_model import LinkModel
from edgelark.simcore.state import State


@final
class Reception(State):
    """log(1 + effective SINR) is the mean of log(1 + SINR) over subcarriers and time on the air.

    So a steady channel at that SINR has the capacity that the attempt had.
    """

    def __init__(self) -> None:
        # At present:
        self.link_model = LinkModel()
        self.is_sending = False
        self.nats = 0.0  # summed over the subcarriers
        self.width = 1.0
        self.least = self.most = 0.0  # SINR
        self.since_ns: i64 = 0
        # Of the attempt so far:
        self.nats_ns = self.width_ns = 0.0
        self.least_yet, self.most_yet = math.inf, 0.0

    def hear(self, now_ns: i64, link_model: LinkModel, sinrs: vec[float], count: i64) -> None:
        """The first `count` SINRs hold from now on."""
        self.go_on(now_ns, self.is_sending)
        self.link_model = link_model
        self.nats, self.width, self.least, self.most = 0.0, float(count), math.inf, 0.0
        for index in range(count):
            sinr = sinrs[index]
            self.nats += math.log1p(sinr)
            self.least, self.most = min(self.least, sinr), max(self.most, sinr)

    def go_on(self, now_ns: i64, is_sending: bool) -> None:
        if self.is_sending and now_ns > self.since_ns:
            self._add(float(now_ns - self.since_ns))
        self.since_ns, self.is_sending = now_ns, is_sending

    def close(self, now_ns: i64, bits: float, attempt: i64) -> float:
        """End an attempt, and return the chance that it is lost."""
        self.go_on(now_ns, self.is_sending)
        if self.width_ns == 0.0:  # it took less than a nanosecond
            self._add(1.0)
        # The bounds keep rounding from moving a steady SINR across a threshold.
        sinr = max(min(math.expm1(self.nats_ns / self.width_ns), self.most_yet), self.least_yet)
        self.nats_ns = self.width_ns = 0.0
        self.least_yet, self.most_yet = math.inf, 0.0
        return self.link_model.error(sinr, bits, attempt)

    def _add(self, elapsed_ns: float) -> None:
        self.nats_ns += self.nats * elapsed_ns
        self.width_ns += self.width * elapsed_ns
        self.least_yet = min(self.least_yet, self.least)
        self.most_yet = max(self.most_yet, self.most)
