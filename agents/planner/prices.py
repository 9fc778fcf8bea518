"""What the present task pays, in the objective's units. One set of prices serves all its plans."""

import math
from typing import final

from mypy_extensions import mypyc_attr


@final
@mypyc_attr(serializable=True)
class PriceFactors:
    """Factors through which a learner corrects the planner. At 1 they change nothing."""

    def __init__(self) -> None:
        self.energy = 1.0  # on the price of a joule
        self.radio = 1.0  # on the tolls of uploads
        self.server = 1.0  # on the tolls of servers and the backhaul
        self.cpu = 1.0  # on the toll of the device's own processor
        self.margin = 1.0  # on the spread of each delay
        self.width = 1.0  # on the band, of which an upload may take no more


@final
@mypyc_attr(acyclic=True)
class Prices:
    """The prices, and the limits of time and energy that decide whether a plan is a miss."""

    def __init__(self, slack_s: float, factors: PriceFactors) -> None:
        self.slack_s = slack_s  # until the deadline
        self.factors = factors
        self.miss = 0.0  # of ending after the slack, beside the target's `miss_cost`
        self.lost_upload = 0.0  # of losing all attempts; unlike `miss`, only the objective's weight
        self.drop = math.inf  # of giving the task up; infinite where that is not done
        self.per_s = 0.0  # of delay
        self.per_j = 0.0  # of the device's energy
        self.battery_per_j = 0.0  # the part of that which is its battery's
        self.is_battery_short = False  # or nearly, so that it may need a price
        self.per_money = 0.0  # for its budget, beside the weight that is in `terms_cost`
        self.most_j = math.inf  # that the device can find by the deadline
        self.spread_factor = 1.0  # on the standard deviation of each delay
        self.slot_s = 0.0  # 0 without slots
        self.into_slot_s = 0.0  # since the present slot began

    def total(self, cost: float, risk_cost: float, delay_s: float) -> float:
        """Add to a cost those of a chance of a miss and of a delay."""
        return cost + risk_cost + self.per_s * delay_s
