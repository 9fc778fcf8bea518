"""How far a device can move before any other station could take it over.

A link's loss changes by at most `Channel.steepest_db_per_m` for each metre. Another station's lag
behind the serving one therefore lasts for at least that lag over the sum of their two slopes.
"""

from typing import Final, final

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.radio.channel import Channel
from edgelark.simcore.state import State

_ROUNDING_DB: Final = 1e-6


@final
class Headroom(State):
    """It holds while the stations stay where they are, and none goes down or comes up."""

    def __init__(self, channel: Channel, margin_db: float) -> None:
        self.channel = channel
        self.margin_db = margin_db
        self.serving: Node | None = None
        self.takeover_db = 0.0  # a station with less loss would take the device over
        self.serving_db_per_m = 0.0
        self.distance_m = 0.0

    def start(self, serving: Node, loss_db: float) -> None:
        """Begin with the serving link, whose loss the channel has just found."""
        channel = self.channel
        self.serving = serving
        self.takeover_db = loss_db - self.margin_db + _ROUNDING_DB
        self.serving_db_per_m = channel.steepest_db_per_m()
        self.distance_m = channel.steady_m()

    def note(self, station: Node, loss_db: float) -> None:
        """Count a link whose loss the channel has just found."""
        if station is not self.serving and self.distance_m > 0.0:
            self._limit(loss_db, self.channel.steepest_db_per_m(), self.channel.steady_m())

    def note_beyond(self, ground_m: float, least_db: float) -> None:
        """Count all stations from some distance on, given their least loss under any shadowing."""
        self._limit(least_db, self.channel.law.steepest_db_per_m(ground_m / 2.0), ground_m / 2.0)

    def _limit(self, loss_db: float, db_per_m: float, steady_m: float) -> None:
        lag_db, closing_db_per_m = loss_db - self.takeover_db, db_per_m + self.serving_db_per_m
        self.distance_m = min(self.distance_m, steady_m)
        if lag_db <= 0.0:
            self.distance_m = 0.0
        elif lag_db < self.distance_m * closing_db_per_m:
            self.distance_m = lag_db / closing_db_per_m
