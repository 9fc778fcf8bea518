"""What all of the paper's methods need of a scenario, and the choices that they have in it."""

from __future__ import annotations

import math
from collections.abc import Sequence

from edgelark.agents.accepting import ALOHA, DOWNLINK, LINK_MODELS, SLOTS, USUAL
from edgelark.simcore.api import (
    DeviceView,
    InputError,
    Part,
    ProcessorView,
    StationView,
    Task,
    View,
)
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.values import span

# The solvers choose powers for Shannon's rate. The learners try what any link gives.
SOLVERS_ACCEPT = USUAL | SLOTS | ALOHA | DOWNLINK
LEARNERS_ACCEPT = SOLVERS_ACCEPT | LINK_MODELS

_FLOOR = 0.1  # of the highest clock or power, where the scenario sets no lowest


def check_problem(scenario: Scenario) -> None:
    """Refuse a scenario without tasks to split between a device and servers by a deadline."""
    if scenario.radio is None or not scenario.station_names(with_server=True):
        raise InputError("it splits tasks with servers. Add a radio and a station with a server.")
    for name, group in scenario.devices.items():
        if not group.tasks:
            continue
        if group.cpu is None or math.isinf(span(group.cpu.frequency)[1]):
            raise InputError(f"it sets clocks. Give {name} a cpu with a finite frequency.")
        if not all(flow.computes and flow.deadline is not None for flow in group.tasks):
            raise InputError(f"it trades energy for time. Give {name} cycles and a deadline.")


def cpu_of(device: DeviceView) -> ProcessorView:
    assert device.cpu is not None  # check_problem
    return device.cpu


def slack_s(task: Task, view: View) -> float:
    assert task.due_s is not None  # check_problem
    return max(task.due_s - view.now_s, 1e-9)


def is_ofdma(view: View) -> bool:
    return view.stations[0].link.subcarriers is not None


def servers_by_distance(device: DeviceView, view: View) -> list[StationView]:
    servers = (station for station in view.stations if station.server)
    return sorted(servers, key=lambda station: math.dist(station.position_m, device.position_m))


def clock_range_hz(cpu: ProcessorView) -> tuple[float, float]:
    return cpu.min_frequency_hz or _FLOOR * cpu.max_frequency_hz, cpu.max_frequency_hz


def power_range_w(device: DeviceView, subcarriers: int) -> tuple[float, float]:
    least_w, most_w = device.power_range_w(subcarriers)
    return least_w or _FLOOR * most_w, most_w


def local_parts(share: float, clocks_hz: Sequence[float]) -> list[Part]:
    """Divide a share among cores in proportion to their clocks, so that they end together."""
    total_hz = sum(clocks_hz)
    return [Part("local", share * hz / total_hz, frequency_hz=hz, cores=1) for hz in clocks_hz]
