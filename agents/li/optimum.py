"""The least energy for one task that meets its deadline."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

from edgelark.agents.accepting import accept_only
from edgelark.agents.li.on_device import OnDevice
from edgelark.agents.li.problem import (
    SOLVERS_ACCEPT,
    check_problem,
    is_ofdma,
    power_range_w,
    servers_by_distance,
)
from edgelark.simcore.api import Agent, Estimate, InputError, Part, Plan, Task, View
from edgelark.simcore.scenario.radio import OfdmaRadio
from edgelark.simcore.scenario.schema import Scenario

_POWERS = 9  # tried, evenly in decibels, where the least is too slow
_HALVINGS = 30  # they find a share to within 1e-9
_WIDER = 16  # a late upload also tries so many times its subcarriers


def _first(holds: Callable[[float], bool], low: float, high: float) -> float:
    """Return the point from which on something holds, or `high` if it never does."""
    if holds(low):
        return low
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high


class Split:
    """A task's problem once all is settled but x, the share that stays on the device.

    Energy per cycle is convex in the clock, so all cores share the slowest one f that is on time.
    That leaves E(x) = (κ C f² + R) x + S (1 - x), for C cycles, and the energies S of sending
    the whole task and R of sending its whole result. Shares from `least` to `most` are on time.
    """

    def __init__(
        self, task: Task, view: View, here: OnDevice, upload: Part, whole: Estimate
    ) -> None:
        self.here, self.upload, self.send_j = here, upload, whole.energy_j

        def sent_end_s(share: float) -> float:
            """Return when the task ends if the device computes its share at full speed."""
            if not share:
                return whole.delay_s
            plan = [here.part._replace(share=share, frequency_hz=here.fastest_hz)]
            return view.estimate(task, [*plan, upload._replace(share=1 - share)]).delay_s

        def keeps_up(share: float) -> bool:
            here_s = here.end_s(share, here.fastest_hz) + 1e-9 if share else 0.0  # as rounded
            return sent_end_s(share) <= max(here.slack_s, here_s)

        # If the two sides fall short of the deadline, they end together.
        self.least, most = _first(keeps_up, 0.0, 1.0), min(here.share_at(here.fastest_hz), 1.0)
        self.most = max(self.least, most)
        self.late_s = 0.0
        if self.least > most:
            self.late_s = here.end_s(self.least, here.fastest_hz) - here.slack_s

    def best_share(self) -> float:
        """Return the x at which the marginal energies meet: 3 κ C f² = S, without a result."""
        here = self.here
        saved_j, per_hz = self.send_j - here.result_j, 2 * here.result_s / here.core_cycles
        if saved_j < here.compute_j(here.slowest_hz):
            return self.least
        if not here.compute_j(1.0):
            return self.most
        clock_hz = math.sqrt(saved_j / (3 * here.compute_j(1.0)))
        if per_hz:  # more work also leaves less time, since its result takes longer
            clock_hz = _first(
                lambda hz: here.compute_j(hz) * (3 + per_hz * hz) >= saved_j, 0, clock_hz
            )
        return min(max(here.share_at(max(clock_hz, here.slowest_hz)), self.least), self.most)

    def merit(self) -> tuple[float, float]:
        """Return the lateness and the energy of the best share."""
        share = self.best_share()
        return self.late_s, self.here.energy_j(share) + (1 - share) * self.send_j

    def plan(self, share: float) -> Plan:
        local = self.here.part._replace(share=share, frequency_hz=self.here.clock_hz(share))
        return [local, self.upload._replace(share=1 - share)]


def best_split(task: Task, view: View) -> Split:
    """Energy per bit sent rises with the power on a subcarrier, whatever their number.

    So the least power is best unless the deadline keeps work from being sent.
    """
    here, servers = OnDevice(task, view), servers_by_distance(view.device(task.device), view)
    uploads = (Part(station.name, power_w=here.least_w) for station in servers)
    upload, whole = min(
        ((part, view.estimate(task, part)) for part in uploads),
        key=lambda pair: (pair[1].energy_j, pair[1].delay_s),
    )
    split = Split(task, view, here, upload, whole)
    if not (is_ofdma(view) and split.least and split.best_share() == split.least):
        return split
    others = (
        Split(task, view, here, part, view.estimate(task, part))
        for part in _quicker(upload, task, view)
    )
    return min([split, *others], key=Split.merit)


def _quicker(upload: Part, task: Task, view: View) -> Iterator[Part]:
    device = view.device(task.device)
    widest = device.subcarrier_range[1]
    for width in dict.fromkeys((device.subcarriers, min(widest, _WIDER * device.subcarriers))):
        low_w, high_w = power_range_w(device, width)
        steps = (low_w * (high_w / low_w) ** (i / (_POWERS - 1)) for i in range(_POWERS))
        for power_w in dict.fromkeys(min(step_w, high_w) for step_w in steps):
            yield upload._replace(power_w=power_w, subcarriers=width)


class OptimalSplit(Agent):
    """Solves the paper's problem (16) exactly, if the upload at the least power is on time."""

    def check(self, scenario: Scenario) -> None:
        accept_only(SOLVERS_ACCEPT, self, scenario)
        check_problem(scenario)
        for name, group in scenario.devices.items():
            if group.transmitter.circuit_power and isinstance(scenario.radio, OfdmaRadio):
                raise InputError(
                    "it takes the least power to be the cheapest, which the circuit_power of "
                    f"{name} makes untrue. Remove that, or use another agent."
                )

    def on_task(self, task: Task, view: View) -> Plan:
        split = best_split(task, view)
        return split.plan(split.best_share())
