"""What the planner remembers of each device, and what a joule of its battery is worth.

A joule is free while the battery holds enough for the rest of the run. Below that safe level it is
worth the time off that it would spare, and the more so the emptier the battery is.
"""

from typing import Final, final

from mypy_extensions import mypyc_attr

from edgelark.simcore.api import DeviceView

_MEAN_OVER: Final = 200.0  # values in a running mean, so that it follows a change
_FEW_TASKS: Final = 8.0  # too few to show a rate
_LEAST_GAP_S: Final = 1e-9  # for tasks that all come at the start
_SURE_HARVEST: Final = 0.5  # the share that is counted on, since a harvest may pause
_LEAST_RESERVE: Final = 0.1  # of the draw, which the battery should cover under any harvest
_RESTART_CHARGE: Final = 0.5  # that a device is taken to need before it is on again
_LEAST_W: Final = 1e-300  # keeps a division from 0


@final
@mypyc_attr(serializable=True)
class GroupHistory:
    """What the tasks of one group of devices have asked for so far."""

    def __init__(self, members: int) -> None:
        self.members = float(members)
        self.tasks = 0.0
        self.task_j = 0.0  # a running mean
        self.task_money = 0.0  # the same, where there are budgets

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

    def joule_price(
        self, device: DeviceView, gap_s: float, miss: float, per_s: float, span_s: float
    ) -> float:
        """Return the cost of the time off that one joule would spare, times the risk of lacking it.

        While it is off, a task comes every `gap_s`. Each costs `miss`, and `per_s` until the device
        is on again. The battery has to last for `span_s`. Each call also reads the harvest.
        """
        level_j, full_j = device.battery_j, device.full_j
        if level_j is None or full_j is None or device.has_grid:
            return 0.0
        self.readings += 1.0
        self.harvest_w += (device.harvest_w - self.harvest_w) / min(self.readings, _MEAN_OVER)
        draw_w = device.idle_w + self.group.task_j / gap_s
        drain_w = max(draw_w - _SURE_HARVEST * self.harvest_w, _LEAST_RESERVE * draw_w)
        safe_j = min(drain_w * span_s, full_j)
        if level_j >= safe_j:
            return 0.0
        lack = 1.0 - level_j / safe_j
        flow_w = max(draw_w, self.harvest_w, _LEAST_W)  # a joule spares 1 / flow_w seconds off
        off_s = min(gap_s + _RESTART_CHARGE * full_j / flow_w, span_s)
        risk = lack * lack * lack  # a rule of thumb: slight until the battery is well below safe
        return risk * (miss + per_s * off_s) / gap_s / flow_w
