"""What a learner pays for drawing on a budget, beside the cost.

Without it, a policy spends until its actions are overruled, since it discounts what comes later.
The penalty is debt × use, as in drift plus penalty, and dual ascent finds its weight.
"""

from math import exp

_WANTED_SHARE = 0.5  # of a debt's limit, which leaves room on both sides
_RATE = 2e-4  # on the weight's logarithm, for each step: slower than a policy adapts
_MOST_LOG_WEIGHT = 5.0


class DebtPenalty:
    """For one budget of one group of devices. It is in standard deviations of a task's cost."""

    def __init__(self) -> None:
        self.log_weight = 0.0
        self.tasks = 0
        self.total_use = 0.0

    def charge(self, share: float, use: float) -> float:
        """Return the penalty of a use, while the debt is at a share of its limit."""
        share = min(share, 1.0)
        moved = self.log_weight + _RATE * (share - _WANTED_SHARE)
        self.log_weight = min(max(moved, -_MOST_LOG_WEIGHT), _MOST_LOG_WEIGHT)
        self.tasks += 1
        self.total_use += use
        return exp(self.log_weight) * share * use * self.tasks / self.total_use if use else 0.0
