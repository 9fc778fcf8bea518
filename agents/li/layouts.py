"""What a device's network sees, and how its answer becomes a plan."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import product
from typing import Any, ClassVar, Self

from edgelark.agents.li.on_device import OnDevice
from edgelark.agents.li.optimum import best_split
from edgelark.agents.li.problem import (
    check_problem,
    clock_range_hz,
    cpu_of,
    local_parts,
    power_range_w,
    servers_by_distance,
    slack_s,
)
from edgelark.simcore.api import DeviceView, InputError, Part, Plan, Task, View
from edgelark.simcore.scenario.radio import OfdmaRadio
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.values import span

REWARD_PER_J = 100.0  # C in eq. 19
_PAPERS_TASK_J = 2.8e-3  # a mean task of Table 1, on its device


def _between(low: float, high: float, action: float) -> float:
    return low + (high - low) * (min(max(action, -1.0), 1.0) + 1) / 2


@dataclass(frozen=True)
class FullLayout:
    """The state of eq. 17 and the action of eq. 18, with the nearest server first.

    The action lies in [-1, 1]: a clock for each core, and for each server a share and, under
    ofdma, subcarriers and power. With `enforce_deadline`, constraint C2 holds on the device: what
    the chosen clocks cannot finish in time goes to the nearest server.
    """

    name: ClassVar[str] = "full"
    servers: int
    cores: int
    ofdma: bool
    enforce_deadline: bool = False  # for a stored policy that does not say

    @classmethod
    def of(cls, scenario: Scenario, enforce_deadline: bool) -> Self:
        check_problem(scenario)
        cpus = [group.cpu for group in scenario.devices.values() if group.tasks and group.cpu]
        cores = {int(end) for cpu in cpus for end in span(cpu.cores_per_part)}
        if len(cores) != 1:
            raise InputError("it needs devices with tasks, all with the same cores_per_part.")
        servers = len(scenario.station_names(with_server=True))
        return cls(servers, cores.pop(), isinstance(scenario.radio, OfdmaRadio), enforce_deadline)

    def check(self, scenario: Scenario) -> None:
        own, given = asdict(self), asdict(self.of(scenario, self.enforce_deadline))
        for key in given:
            if own[key] != given[key]:
                raise InputError(f"it was trained with {key}: {own[key]}, not {given[key]}.")

    @property
    def inputs(self) -> int:
        return 5 + 2 * self.servers

    @property
    def outputs(self) -> int:
        return self.cores + self.servers * (3 if self.ofdma else 1)

    def observe(self, task: Task, view: View) -> list[float]:
        device = view.device(task.device)
        places_m = [xy for s in servers_by_distance(device, view) for xy in s.position_m]
        left_bits = device.bits_left(task.flow)
        left_bits = left_bits if math.isfinite(left_bits) else 0.0
        return [slack_s(task, view), *device.position_m, *places_m, left_bits, task.size_bits]

    def plan(self, action: Any, task: Task, view: View) -> Plan:
        device, numbers = view.device(task.device), iter(action)
        clocks_hz = clock_range_hz(cpu_of(device))
        chosen_hz = [_between(*clocks_hz, next(numbers)) for _ in range(self.cores)]
        parts, left = [], 1.0
        for station in servers_by_distance(device, view):
            # Each server takes from what is left, so every action is a valid split. The square
            # keeps a part of the task on the device in the middle of the range.
            share = left * _between(0, 1, next(numbers)) ** 2
            left -= share
            if self.ofdma:
                width = round(_between(*device.subcarrier_range, next(numbers)))
                parts.append(_powered(station.name, share, device, width, next(numbers)))
            else:
                parts.append(Part(station.name, share))
        return self._in_time(parts, local_parts(left, chosen_hz), chosen_hz, task, view)

    def _in_time(
        self,
        uploads: list[Part],
        local: list[Part],
        clocks_hz: Sequence[float],
        task: Task,
        view: View,
    ) -> Plan:
        """Move what the local parts cannot finish to the first upload, if that is enforced."""
        if not self.enforce_deadline:
            return uploads + local
        here, wanted = OnDevice(task, view), sum(part.share for part in local)
        kept = min(wanted, here.share_on(clocks_hz))
        first = uploads[0]._replace(share=min(uploads[0].share + wanted - kept, 1.0))
        scale, power_w = kept / wanted if wanted else 0.0, here.part.power_w
        local = [part._replace(share=part.share * scale, power_w=power_w) for part in local]
        return [first, *uploads[1:], *local]

    def reward(self, task: Task, observation: list[float]) -> float:
        """Return the reward for the energy of a task that has ended."""
        return -REWARD_PER_J * task.energy_j

    def energy_scale(self, task_j: float) -> float:
        """Return the power of ten that brings rewards to the paper's size, beside a miss's."""
        return 10.0 ** round(math.log10(_PAPERS_TASK_J / task_j)) if task_j else 1.0


def _powered(
    server: str, share: float, device: DeviceView, subcarriers: int, action: float
) -> Part:
    power_w = _between(*power_range_w(device, subcarriers), action)
    return Part(server, share, power_w=power_w, subcarriers=subcarriers)


class GridLayout(FullLayout):
    """The same state. The action is an index: one server, its share and power, and one clock.

    That server also takes what the clock cannot finish. With a share of 0, it is the nearest.
    """

    name = "grid"
    SHARES = (0.2, 0.4, 0.6, 0.8, 1.0)
    CLOCKS = (-1.0, -0.5, 0.0, 0.5, 1.0)

    @cached_property
    def grid(self) -> list[tuple[int, float, float, float]]:
        powers = (-1.0, 1.0) if self.ofdma else (-1.0,)
        local = product([0], [0.0], [-1.0], self.CLOCKS)
        return [*local, *product(range(self.servers), self.SHARES, powers, self.CLOCKS)]

    @property
    def outputs(self) -> int:
        return len(self.grid)

    def plan(self, action: Any, task: Task, view: View) -> Plan:
        device = view.device(task.device)
        server, share, power, clock = self.grid[action]
        upload = Part(servers_by_distance(device, view)[server].name, share)
        if self.ofdma:
            upload = _powered(upload.target, share, device, device.subcarriers, power)
        clock_hz = _between(*clock_range_hz(cpu_of(device)), clock)
        local = Part("local", 1 - share, frequency_hz=clock_hz)
        return self._in_time([upload], [local], [clock_hz], task, view)


@dataclass(frozen=True)
class ShareLayout:
    """One action: the local share, within the range that is on time. `Split` settles the rest.

    It sees the energies of computing and of sending the whole task, and the clock that the
    whole task needs, so one policy serves any number of servers.
    """

    name: ClassVar[str] = "share"
    inputs: ClassVar[int] = 3
    outputs: ClassVar[int] = 1

    @classmethod
    def of(cls, scenario: Scenario, enforce_deadline: bool) -> Self:
        if not enforce_deadline:
            raise InputError("its action is always on time. Remove enforce_deadline: false.")
        check_problem(scenario)
        return cls()

    def check(self, scenario: Scenario) -> None:
        check_problem(scenario)

    def observe(self, task: Task, view: View) -> list[float]:
        split = best_split(task, view)
        here = split.here
        compute_j = here.compute_j(here.fastest_hz) + here.result_j
        both_j = (compute_j + split.send_j) or 1.0
        return [both_j, split.send_j / both_j, here.needed_hz / here.fastest_hz]

    def plan(self, action: Any, task: Task, view: View) -> Plan:
        split = best_split(task, view)
        return split.plan(_between(split.least, split.most, action[0]))

    def reward(self, task: Task, observation: list[float]) -> float:
        """Relative energy, so that the task's size does not drown the action's effect."""
        return 10 * (0.25 - task.energy_j / observation[0])

    def energy_scale(self, task_j: float) -> float:
        return 1.0


Layout = FullLayout | ShareLayout
LAYOUTS: dict[str, type[Layout]] = {
    kind.name: kind for kind in (FullLayout, GridLayout, ShareLayout)
}
