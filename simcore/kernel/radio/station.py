"""A station's side of an OFDMA downlink. Its transfers are held by the devices' receivers."""

from typing import final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.draw import Draw
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.roaming import Follower
from edgelark.simcore.kernel.events.clock import Clock
from edgelark.simcore.kernel.radio.band import Band


@final
class Sending(Draw):
    """What one station draws for all its downloads."""

    def __init__(self, clock: Clock) -> None:
        super().__init__(clock, 0.0)
        self.loads: i64 = 0

    def change_load(self, was_w: float, power_w: float) -> None:
        """Let one download draw another power."""
        self.loads += i64(was_w == 0.0) - i64(power_w == 0.0)
        # With none left the power is exactly zero, whatever the rounding of the sum.
        self.set_power(self.asked_w + power_w - was_w if self.loads else 0.0)


@final
class DownlinkFollower(Follower):
    """Keeps the downloads' rates up with the nodes' positions."""

    def __init__(self, band: Band, stations: list[Node]) -> None:
        self.band = band
        self.stations = stations

    def moved(self, nodes: list[Node], cause: i64) -> None:
        self.band.trace.cause = cause
        self.band.follow()
        for station in self.stations:
            station.downlink.reconsider()
