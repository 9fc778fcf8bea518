"""Small scenarios in round numbers: a 1 GHz core, a 1 Mbit/s link."""

from pathlib import Path

import pytest

import edgelark
from edgelark import Agent, Hold, Part
from support.balance import check_balances

DATA = Path(__file__).parent / "data"
CPU = {"frequency": "1 GHz"}
ONE_WATT_CPU = CPU | {"capacitance": 1e-27}
FIXED = {"model": "fixed", "rate": "1 Mbit/s"}
SHARED = {"model": "shared", "rate": "1 Mbit/s"}
# No loss and 1 W of noise: p watts on w subcarriers give w log2(1 + p/w) Mbit/s.
BAND = {
    "model": "ofdma",
    "subcarriers": 4,
    "subcarrier_bandwidth": "1 MHz",
    "noise": "1 W",
    "path_loss": {"reference_loss": "0 dB", "reference_distance": "1 m", "exponent": 0},
}
OFDMA = BAND | {"scheduler": "fcfs"}  # a transfer has one subcarrier unless it asks for more


def near(expected):
    """Equal but for rounding to nanoseconds. None stands for an empty cell."""
    if isinstance(expected, list):
        expected = [float("nan") if value is None else value for value in expected]
    return pytest.approx(expected, rel=1e-9, abs=5e-9, nan_ok=True)


def each(values, unit=""):
    """A sequence: one value for each task, or for each member."""
    return {"sequence": [f"{value} {unit}" if unit else value for value in values]}


def tasks(*times_s, work_s=None, mbit=None, **keys):
    """A flow with listed arrivals. `work_s` is each task's time on a 1 GHz core."""
    flow = {"arrivals": {"model": "list", "times": [f"{time_s} s" for time_s in times_s]}}
    if work_s is not None:
        flow["cycles"] = each([seconds * 1e9 for seconds in work_s])
    if mbit is not None:
        flow["size"] = each(mbit, "Mbit")
    return flow | keys


def device(flow, **keys):
    return {"cpu": CPU, "tasks": flow} | keys


def sender(flow, watts=1, count=1, battery=None, **transmitter):
    group = {"count": count, "transmitter": {"power": f"{watts} W"} | transmitter, "tasks": flow}
    return group | ({"battery": battery} if battery else {})


def alone(flow, cpu=CPU, **keys):
    """One device, d-0, and no radio, for 20 s."""
    return {"duration": "20 s", "devices": {"d": device(flow, cpu=cpu, **keys)}}


def cell(radio=FIXED, **groups):
    """Groups of devices that offload to s-0, whose server has two 2 GHz cores, for 20 s."""
    stations = {"s": {"server": {"cores": 2, "frequency": "2 GHz"}}}
    scenario = {"duration": "20 s", "agent": "offload", "radio": radio, "stations": stations}
    return scenario | {"devices": groups}


def run(scenario, agent=None, **options):
    """Run with a trace, and check the balances that every run must keep."""
    result = edgelark.run(scenario, agent, trace=True, **options)
    check_balances(result)
    return result


def column(result, name):
    return result.tasks[name].tolist()


def ends(scenario, agent=None):
    return column(run(scenario, agent), "end_s")


class Script(Agent):
    """Gives every task one answer, and at each listed second the commands of `at[second](view)`."""

    tick_s = 1.0

    def __init__(self, answer=None, at=None):
        self.answer = Part("local") if answer is None else answer
        self.at = at or {}

    def on_task(self, task, view):
        return self.answer

    def on_tick(self, view):
        return self.at[view.now_s](view) if view.now_s in self.at else None


def holding(at):
    return Script(Hold(), at)
