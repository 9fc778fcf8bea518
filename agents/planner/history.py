"""What the planner remembers of each device, and what a joule of its battery is worth.

A battery affords a mean power, from its level and its harvest. A joule has the price at which the
device's tasks would take that power. It is worth at most the time off that it would spare, and at
least that times the risk of going off.
"""

import math
from typing import Final, final

from mypy_extensions import mypyc_attr

from edgelark.agents.planner.demand import EnergyDemand
from edgelark.simcore.api import DeviceView

_MEAN_OVER: Final = 200.0  # values in a running mean, so that it follows a change
_FEW_TASKS: Final = 8.0  # too few to show a rate
_LEAST_GAP_S: Final = 1e-9  # for tasks that all come at the start
_USUAL_CHARGE: Final = 0.5  # as far from empty as from spilling; there it affords its harvest
_SURE_HARVEST: Final = 0.5  # the share that is counted on, since a harvest may pause
_LEAST_RESERVE: Final = 0.1  # of the draw, which the battery should cover under any harvest
_RESTART_CHARGE: Final = 0.5  # that a device is taken to need before it is on again
_LEAST_W: Final = 1e-30  # keeps a division from 0


@final
@mypyc_attr(serializable=True)
class GroupHistory:
    """What the tasks of one group of devices have asked for so far."""

    def __init__(self, members: int) -> None:
        self.members = float(members)
        self.tasks = 0.0
        self.task_j = 0.0  # a running mean
        self.task_money = 0.0  # the same, where there are budgets
        self.demand = EnergyDemand()

    def gap_s(self, now_s: float, guess_s: float) -> float:
        """Return the mean time between one device's tasks; early on, at least `guess_s`."""
        least_s = guess_s if self.tasks < _FEW_TASKS else _LEAST_GAP_S
        return max(now_s * self.members / (self.tasks + 1.0), least_s)

    def add(self, energy_j: float) -> None:
        self.tasks += 1.0
        self.task_j += (energy_j - self.task_j) / min(self.tasks, _MEAN_OVER)

    def add_money(self, money: float) -> None:
        """Note what the task pays that was added last."""
        self.task_money += (money - self.task_money) / min(self.tasks, _MEAN_OVER)


@final
@mypyc_attr(serializable=True)
class DeviceHistory:
    """What the planner remembers of one device."""

    def __init__(self, group: GroupHistory) -> None:
        self.group = group
        self.readings = 0.0  # of the harvest
        self.harvest_w = 0.0  # a running mean
        # When its earlier plans will be done with each. The look-ahead's backlogs assume the
        # device's own clock and power for the work that waits.
        self.cpu_free_s = 0.0
        self.radio_free_s = 0.0
        self.power_w = 0.0  # of its latest upload, where the next search starts

    def read_harvest(self, device: DeviceView) -> None:
        self.readings += 1.0
        self.harvest_w += (device.harvest_w - self.harvest_w) / min(self.readings, _MEAN_OVER)

    def affordable_w(self, device: DeviceView, left_s: float) -> float:
        """Return the mean power that its tasks may take, if the battery has to last for `left_s`.

        With a harvest, that is a fixed share of the level each second. Near the end, or without
        one, the level is spread evenly over the time that is left.
        """
        level_j, full_j = device.battery_j, device.full_j
        if level_j is None or full_j is None or device.has_grid:
            return math.inf
        surplus_w, over_s = self.harvest_w - device.idle_w, left_s
        if surplus_w > 0.0 and full_j > 0.0:
            over_s = min(_USUAL_CHARGE * full_j / surplus_w, left_s)
        return max(level_j / over_s + surplus_w * over_s / left_s, _LEAST_W)

    def off_price(
        self, device: DeviceView, gap_s: float, miss: float, per_s: float, span_s: float
    ) -> float:
        """Return the cost of the time off that one joule would spare.

        While it is off, a task comes every `gap_s`. Each costs `miss`, and `per_s` until the device
        is on again, which is within `span_s`.
        """
        flow_w = max(self._draw_w(device, gap_s), self.harvest_w, _LEAST_W)  # 1 / this is spared
        off_s = min(gap_s + _RESTART_CHARGE * (device.full_j or 0.0) / flow_w, span_s)
        return (miss + per_s * off_s) / gap_s / flow_w

    def off_risk(self, device: DeviceView, gap_s: float, span_s: float) -> float:
        """Return a rule of thumb for the chance of going off: slight until the battery is low."""
        level_j, full_j = device.battery_j, device.full_j
        if level_j is None or full_j is None:
            return 0.0
        draw_w = self._draw_w(device, gap_s)
        drain_w = max(draw_w - _SURE_HARVEST * self.harvest_w, _LEAST_RESERVE * draw_w)
        safe_j = min(drain_w * span_s, full_j)
        lack = 1.0 - level_j / safe_j if level_j < safe_j else 0.0
        return lack * lack * lack

    def _draw_w(self, device: DeviceView, gap_s: float) -> float:
        return device.idle_w + self.group.task_j / gap_s
