"""The least energy for one task that meets its deadline, in closed form."""

from __future__ import annotations

import math

from edgelark.agents.li.problem import (
    check_problem,
    clock_range_hz,
    cpu_of,
    is_ofdma,
    servers_by_distance,
    slack_s,
)
from edgelark.simcore.hooks import Agent, Part, Plan
from edgelark.simcore.kernel.views import Task
from edgelark.simcore.kernel.world_view import View
from edgelark.simcore.scenario.schema import Scenario


class Split:
    """A task's problem once all is settled but x, the share that stays on the device.

    Energy per bit sent rises with the power on a subcarrier and does not depend on their number,
    so the rest goes to the cheapest server at the least power. Energy per cycle is convex in the
    clock, so all K cores share the slowest one that is on time, f = max(f_min, x C / (K T)).
    That leaves E(x) = κ C f² x + S (1 - x), for C cycles and the energy S of sending it all.
    Work that waits for the device's cores is left out.
    """

    def __init__(self, task: Task, view: View) -> None:
        device = view.device(task.device)
        cpu = cpu_of(device)
        self.slowest_hz, self.fastest_hz = clock_range_hz(cpu)
        self.joules_per_hz2 = cpu.capacitance * task.cycles
        time_s = slack_s(task, view)
        self.needed_hz = max(task.cycles, 1.0) / cpu.cores_per_part / time_s  # for x = 1

        power_w = (device.power_range_w()[0] or None) if is_ofdma(view) else None
        uploads = [Part(s.name, power_w=power_w) for s in servers_by_distance(device, view)]
        self.upload, whole = min(
            ((part, view.estimate(task, part)) for part in uploads),
            key=lambda pair: (pair[1].energy_j, pair[1].delay_s),
        )
        self.send_j = whole.energy_j

        # The shares that each side can finish in time. If they fall short, both end together.
        here, there = self.fastest_hz / self.needed_hz, time_s / max(whole.delay_s, 1e-9)
        self.least, self.most = max(1 - there, 0.0), min(here, 1.0)
        if here + there < 1:
            self.least = self.most = here / (here + there)

    def best_share(self) -> float:
        """Return the x at which the marginal energies meet: 3 κ C f² = S."""
        if self.send_j < self.joules_per_hz2 * self.slowest_hz**2:
            return self.least
        if not self.joules_per_hz2:
            return self.most
        clock_hz = max(math.sqrt(self.send_j / (3 * self.joules_per_hz2)), self.slowest_hz)
        return min(max(clock_hz / self.needed_hz, self.least), self.most)

    def plan(self, share: float) -> Plan:
        clock_hz = min(max(share * self.needed_hz, self.slowest_hz), self.fastest_hz)
        return [Part("local", share, frequency_hz=clock_hz), self.upload._replace(share=1 - share)]


class OptimalSplit(Agent):
    """Solves the paper's problem (16) exactly, if the upload at the least power is on time."""

    def check(self, scenario: Scenario) -> None:
        check_problem(scenario)

    def on_task(self, task: Task, view: View) -> Plan:
        split = Split(task, view)
        return split.plan(split.best_share())
