"""Tells the stations' downlinks that nodes have moved."""

from typing import final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.roaming import Follower
from edgelark.simcore.kernel.core.tracer import Tracer
from edgelark.simcore.kernel.radio.band import Band


@final
class DownlinkFollower(Follower):
    def __init__(self, trace: Tracer, band: Band | None, stations: list[Node]) -> None:
        self.trace = trace
        self.band = band
        self.stations = stations

    def moved(self, nodes: list[Node], cause: i64) -> None:
        self.trace.cause = cause
        if self.band is not None:
            self.band.follow()
        for station in self.stations:
            station.downlink.reconsider()
