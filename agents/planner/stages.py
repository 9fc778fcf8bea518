"""The planner's notes on the stages that a whole task would pass on its way to each target.

The look-ahead is asked once for each target. The search then tries many shares and settings, by
scaling these notes: the kind of a stage says with what it scales.
"""

from __future__ import annotations

import math
from typing import Final, final

from mypy_extensions import i64, mypyc_attr

from edgelark.agents.planner.tolls import Toll
from edgelark.simcore.api import DeviceView

FIXED: Final = 0  # takes as long for any share, as a latency does
SCALED: Final = 1  # grows with the share: a server, the backhaul, a download or a direct link
UPLOAD: Final = 2  # also depends on the power and the subcarriers
DEVICE_CPU: Final = 3  # also depends on the clock


@final
@mypyc_attr(acyclic=True)
class TaskStage:
    """One stage of the whole task, under the device's own settings. Times count from now."""

    def __init__(self, kind: i64, ready_s: float, length_s: float) -> None:
        self.kind = kind
        self.ready_s = ready_s  # until its turn
        self.length_s = length_s
        self.bits = 0.0  # of an UPLOAD
        self.loss = 0.0  # the chance that all attempts of a transfer are lost
        self.spread = 0.0  # on a direct link: the relative deviation of the rate, within one fade
        self.fade_s = math.inf
        self.sends = kind == UPLOAD  # it holds the device's transmitter
        self.clock_hz = 0.0  # at which DEVICE_CPU takes `length_s` and `energy_j`
        self.energy_j = 0.0  # the device's; an UPLOAD has it from its setting
        self.busy_j = 0.0  # the part of that which is a processor's `busy_power`
        self.station_cost = 0.0  # of a station's energy
        self.slowdown = 1.0  # `length_s` over its time alone, where the resource is shared

        self.is_batched = False
        self.batch_s = 0.0  # beside `length_s`, for any share: its batch's overhead and other parts
        self.overhead_s = 0.0  # what each part of a full batch bears of that overhead

        self.toll: Toll | None = None  # None if the resource has room for all
        self.occupancy = 0.0  # the share of the resource that it holds while it runs
        self.backlog_s = 0.0  # until the resource has room after all other work
        self.spare_s = math.inf  # if it takes longer, another task misses its deadline
        self.is_private = False  # only this device's tasks come here
        self.yields_to_later = False  # later tasks can delay it, even once it has arrived

        self.is_server = False
        # The stations' servers can stand in for each other, so they are priced as one:
        self.capacity_hz = 0.0  # of all its cores; 0 for any other resource
        self.capacity_share = 1.0  # of all the stations' servers that the task can reach

    def is_pooled(self) -> bool:
        """Return whether it is on one of the servers that are priced as one."""
        return self.capacity_hz != 0.0

    def energy_at_j(self, clock_hz: float) -> float:
        """Return that of DEVICE_CPU, which goes by the clock's square, or by time for `busy_j`."""
        ratio = clock_hz / self.clock_hz
        if self.busy_j:
            return (self.energy_j - self.busy_j) * ratio * ratio + self.busy_j / ratio
        return self.energy_j * ratio * ratio

    def thriftiest_hz(self) -> float:
        """Return the clock at which DEVICE_CPU takes least energy."""
        if self.busy_j >= self.energy_j:
            return math.inf
        return self.clock_hz * math.pow(0.5 * self.busy_j / (self.energy_j - self.busy_j), 1 / 3)


@final
@mypyc_attr(acyclic=True)
class Target:
    """A place where the task can run as one variant, with the stages that it would pass."""

    def __init__(self, name: str, stages: list[TaskStage], alone_s: float, energy_j: float) -> None:
        self.name = name
        self.stages = stages
        self.alone_s = alone_s  # the delay without any wait
        self.energy_j = energy_j  # the device's, under its own settings
        self.is_local = name == "local"
        self.variant: str | None = None  # of the task, if that is a choice
        self.terms_cost = 0.0  # of quality, money and the like, if the task is on time
        self.miss_cost = 0.0  # what a miss adds to those
        self.money = 0.0
        self.cache_cost = 0.0  # to later tasks, of what any share does to a cache; a gain is < 0
        self.pace = 1.0  # its delay over that of its stages in turn, since a graph's overlap
        self.helper: DeviceView | None = None  # if the target is a device that serves
        self.others_j = 0.0  # what it spends on the whole task
        self.others_cost = 0.0  # of that energy
        self.most_share = math.inf  # that its battery can pay for by the deadline
        self.loss = 0.0  # the chance that one of the transfers is lost for good
        self.upload: TaskStage | None = None  # a local target may have one too, for its result
        self.device_cpu: TaskStage | None = None
        for stage in stages:
            self.loss += stage.loss * (1.0 - self.loss)
            if stage.kind == UPLOAD:
                self.upload = stage
            elif stage.kind == DEVICE_CPU:
                self.device_cpu = stage
