"""The best point of a grid over the paper's whole action."""

from __future__ import annotations

import math
from functools import cache
from itertools import combinations_with_replacement

import numpy as np

from edgelark.agents.accepting import accept_only
from edgelark.agents.learning.network import Array
from edgelark.agents.li.on_device import OnDevice
from edgelark.agents.li.problem import (
    SOLVERS_ACCEPT,
    check_problem,
    clock_range_hz,
    cpu_of,
    local_parts,
    power_range_w,
)
from edgelark.agents.options import whole
from edgelark.simcore.api import Agent, InputError, Part, Plan, StationView, Task, View
from edgelark.simcore.scenario.radio import OfdmaRadio
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.values import span

_MOST_LEVELS = 1001
_MOST_POINTS = 10_000_000  # in one table
_LATE_J_PER_S = 1e12  # so that any plan on time beats any late one


class ExhaustiveSearch(Agent):
    """Searches each server's share, subcarriers and power, and each core's clock.

    The options count evenly spaced levels, both ends included. Once the shares are given, the
    links and the cores do not affect each other, so a table for each finds the same point as
    a walk over the whole product. Waits count in full, however small the share.

    They are `shares`, `subcarriers`, `powers` and `clocks`. The radio must be `ofdma`.
    """

    def __init__(
        self, shares: int = 101, subcarriers: int = 10, powers: int = 10, clocks: int = 11
    ) -> None:
        self.shares = np.linspace(0, 1, whole("shares", shares, 2, _MOST_LEVELS))
        self.subcarriers = whole("subcarriers", subcarriers, 2, _MOST_LEVELS)
        self.powers = whole("powers", powers, 2, _MOST_LEVELS)
        self.clocks = whole("clocks", clocks, 2, _MOST_LEVELS)

    def check(self, scenario: Scenario) -> None:
        accept_only(SOLVERS_ACCEPT, self, scenario)
        check_problem(scenario)
        if not isinstance(scenario.radio, OfdmaRadio):
            raise InputError("it searches powers and subcarriers, which need an ofdma radio.")
        cores = max(
            (int(span(g.cpu.cores_per_part)[1]) for g in scenario.devices.values() if g.cpu),
            default=1,
        )
        settings = max(math.comb(self.clocks + cores - 1, cores), self.subcarriers * self.powers)
        if settings * len(self.shares) > _MOST_POINTS:
            raise InputError(f"its grid needs tables of over {_MOST_POINTS:,}. Use fewer levels.")

    def on_task(self, task: Task, view: View) -> Plan:
        device, here = view.device(task.device), OnDevice(task, view)
        time_s = here.slack_s
        cpu = cpu_of(device)
        clocks_hz, total_hz, mean_hz2 = _clock_sets(
            *clock_range_hz(cpu), self.clocks, cpu.cores_per_part
        )
        cost, clock_set = self._table(
            here.compute_j(1.0) * mean_hz2 + here.result_j,
            # The fastest core has the largest piece of the result.
            task.cycles / total_hz + here.result_s * clocks_hz.max(1) / clocks_hz.mean(1),
            time_s - here.wait_s,
        )

        # cost[n] is the least for n steps of share, on the device and the servers so far.
        steps = np.arange(len(self.shares))
        before = steps[:, None] - steps
        links = []
        for station in (station for station in view.stations if station.server):
            parts, energy_j, delay_s, wait_s = self._uploads(task, view, station)
            link_cost, setting = self._table(energy_j, delay_s, time_s - wait_s)
            sums = np.where(before >= 0, cost[before] + link_cost, math.inf)
            links.append((parts, setting, sums.argmin(axis=1)))
            cost = sums.min(axis=1)

        plan, left = [], steps[-1]
        for parts, setting, best_steps in reversed(links):
            taken = best_steps[left]
            plan.append(parts[setting[taken]]._replace(share=float(self.shares[taken])))
            left -= taken
        cores = local_parts(float(self.shares[left]), clocks_hz[clock_set[left]].tolist())
        return plan + [part._replace(power_w=here.part.power_w) for part in cores]

    def _table(self, energy_j: Array, delay_s: Array, time_s: float) -> tuple[Array, Array]:
        """From each setting's figures for a whole task, give each share's best cost and setting."""
        late_s = np.maximum(np.outer(self.shares, delay_s) - time_s - 1e-12, 0)
        late_s[0] = 0.0  # no share, no wait
        costs = np.outer(self.shares, energy_j) + _LATE_J_PER_S * late_s
        return costs.min(axis=1), costs.argmin(axis=1)

    def _uploads(
        self, task: Task, view: View, station: StationView
    ) -> tuple[list[Part], Array, Array, float]:
        """Return each setting of a link, its energy and delay for the whole task, and the wait.

        The wait is all but sending and computing: a download, queues, the backhaul, the result.
        """
        device = view.device(task.device)
        assert station.server is not None
        widths = np.unique(np.linspace(*device.subcarrier_range, self.subcarriers).round())
        parts = [
            Part(station.name, power_w=power_w, subcarriers=width)
            for width in map(int, widths)
            for power_w in np.linspace(*power_range_w(device, width), self.powers).tolist()
        ]
        rates_bps = np.array([device.rate_bps(None, p.power_w, p.subcarriers) for p in parts])
        send_s = task.size_bits / rates_bps
        run_s = task.cycles / station.server.cores_per_part / station.server.frequency_hz
        wait_s = max(view.estimate(task, parts[-1]).delay_s - send_s[-1] - run_s, 0.0)
        drawn_w = np.array([device.drawn_w(part.power_w) for part in parts])
        return parts, send_s * drawn_w, send_s + run_s, wait_s


@cache
def _clock_sets(low_hz: float, high_hz: float, levels: int, cores: int) -> tuple[Array, ...]:
    """Return each set of clocks, its sum, and its mean f² over cycles. Cores are alike."""
    sets = np.array(
        list(combinations_with_replacement(np.linspace(low_hz, high_hz, levels), cores))
    )
    return sets, sets.sum(axis=1), (sets**3).sum(axis=1) / sets.sum(axis=1)
