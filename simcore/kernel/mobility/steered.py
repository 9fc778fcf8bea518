"""A node that an agent steers."""

import math
from typing import final

from edgelark.simcore.kernel.mobility.paths import Path, distance_m


@final
class Steered(Path):
    """Goes straight to its goal at a constant speed, x(t) = x₀ + v (t − t₀), and stays there.

    This is the usual point model of trajectory design. It leaves out acceleration, turning, wind,
    changes of height and collisions between nodes.
    """

    def __init__(self, x_m: float, y_m: float, max_speed_m_s: float) -> None:
        super().__init__(x_m, y_m)
        self.max_speed_m_s = max_speed_m_s
        self.to_s = math.inf

    def steer(self, now_s: float, x_m: float, y_m: float, speed_m_s: float) -> None:
        """Leave the present leg where it has got to."""
        self.go(now_s)
        self.earlier_m = self.travelled_m
        self.from_s, self.from_x_m, self.from_y_m = self.own_s(now_s), self.x_m, self.y_m
        leg_s = distance_m(x_m - self.x_m, y_m - self.y_m) / speed_m_s
        self.head_for(self.from_s + leg_s, x_m, y_m)
        self.go(now_s)

    def goal_m(self, now_s: float) -> tuple[float, float] | None:
        """Return where it is bound, or None once it is there."""
        if self.own_s(now_s) < self.to_s < math.inf:
            return self.to_x_m, self.to_y_m
        return None

    def position_m(self, now_s: float) -> tuple[float, float]:
        """Return where it is, also between updates, without moving the cursor."""
        if self.goal_m(now_s) is None:
            return self.to_x_m, self.to_y_m
        share = (self.own_s(now_s) - self.from_s) / (self.to_s - self.from_s)
        return (
            self.from_x_m + (self.to_x_m - self.from_x_m) * share,
            self.from_y_m + (self.to_y_m - self.from_y_m) * share,
        )
