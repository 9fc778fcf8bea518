"""How far a device can move before any other station could take it over.

A link's loss changes by at most `Channel.steepest_db_per_m` for each metre. Another station's lag
behind the serving one therefore lasts for at least that lag over the sum of their two slopes.
"""

import math
from typing import Final, final

from librt.vecs import append, vec

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.radio.channel import Channel
from edgelark.simcore.state import State

_ROUNDING_DB: Final = 1e-6


@final
class Headroom(State):
    """That of one device at one station. A search notes the other stations, its rivals.

    It holds while the stations stay where they are, and none goes down or comes up.
    """

    def __init__(self, channel: Channel, margin_db: float, device: Node, serving: Node) -> None:
        self.channel = channel
        self.margin_db = margin_db
        self.device = device
        self.serving = serving
        self.rivals = vec[Node]()
        # Up to which length of the device's way these cannot take it over:
        self.rivals_until_m = vec[float]()  # each rival
        self.beyond_until_m = math.inf  # the stations that the search left out
        self.until_m = math.inf  # any
        # Of the serving link, when it was last looked at:
        self.travelled_m = 0.0
        self.takeover_db = 0.0  # a station with less loss would take the device over
        self.serving_db_per_m = 0.0
        self.serving_steady_m = 0.0
        self._look_at_serving()

    def note(self, station: Node, loss_db: float) -> None:
        """Count a link whose loss the channel has just found."""
        if station is not self.serving:
            self.rivals = append(self.rivals, station)
            self.rivals_until_m = append(self.rivals_until_m, self._limit_by_link(loss_db))

    def note_beyond(self, ground_m: float, least_db: float) -> None:
        """Count all stations from some distance on, given their least loss under any shadowing."""
        db_per_m = self.channel.law.steepest_db_per_m(ground_m / 2.0)
        self.beyond_until_m = self._limit(least_db, db_per_m, ground_m / 2.0)

    def extend(self) -> bool:
        """Look again at the rivals that may have caught up, and say whether none has."""
        self._look_at_serving()
        self.until_m, rivals_until_m = self.beyond_until_m, self.rivals_until_m
        for index in range(len(rivals_until_m)):
            if rivals_until_m[index] <= self.travelled_m:
                loss_db = self.channel.loss_db(self.device, self.rivals[index])
                rivals_until_m[index] = self._limit_by_link(loss_db)
            self.until_m = min(self.until_m, rivals_until_m[index])
        return self.travelled_m < self.until_m

    def _look_at_serving(self) -> None:
        channel = self.channel
        self.travelled_m = channel.positions.travelled_m[self.device.row]
        loss_db = channel.loss_db(self.device, self.serving)
        self.takeover_db = loss_db - self.margin_db + _ROUNDING_DB
        self.serving_db_per_m = channel.steepest_db_per_m()
        self.serving_steady_m = channel.steady_m()

    def _limit_by_link(self, loss_db: float) -> float:
        return self._limit(loss_db, self.channel.steepest_db_per_m(), self.channel.steady_m())

    def _limit(self, loss_db: float, db_per_m: float, steady_m: float) -> float:
        """Return how long a rival is sure to lag, and keep `until_m` within that."""
        lag_db, closing_db_per_m = loss_db - self.takeover_db, db_per_m + self.serving_db_per_m
        distance_m = min(steady_m, self.serving_steady_m)
        if lag_db <= 0.0:
            distance_m = 0.0
        elif lag_db < distance_m * closing_db_per_m:
            distance_m = lag_db / closing_db_per_m
        self.until_m = min(self.until_m, self.travelled_m + distance_m)
        return self.travelled_m + distance_m
