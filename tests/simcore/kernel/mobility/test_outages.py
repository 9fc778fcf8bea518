"""Stations that go down."""

import math

import numpy as np
from support.build import (
    FIXED,
    cell,
    column,
    device,
    near,
    run,
    sender,
    tasks,
)
from support.two_cells import BREAK, two_cells

from edgelark import Agent, Part
from edgelark.analysis.run.data import RunData
from edgelark.analysis.run.misses import CAUSES, causes


def down(start_s, duration_s):
    return {"outages": [{"start": f"{start_s} s", "duration": f"{duration_s} s"}]}


def test_an_outage_drops_the_servers_work_and_its_devices_hand_over_and_back():
    flow = tasks(0, 2, 6, mbit=[0.5], work_s=[1])
    result = run(two_cells(FIXED, down(1, 4), d=sender(flow) | {"position": ["10 m", 0]}))
    assert column(result, "end_s") == near([1, 3.5, 7.5])
    assert column(result, "target") == ["west-0", "east-0", "west-0"]
    assert (result.tasks.reason[0], result.summary["handovers"]) == ("outage", 2)
    assert result.summary["down_share"] == near(4 / 40)
    assert "west-0 went down at 1 s" in result.trace.why(0)


def test_with_no_station_up_devices_wait_and_the_report_says_why():
    scenario = cell(d=sender(tasks(0, mbit=[2], deadline="3 s")))
    scenario["stations"]["s"]["outages"] = [*down(1, 2)["outages"], *down(2, 3)["outages"]]
    result = run(scenario)
    assert (column(result, "end_s"), column(result, "energy_j")) == (near([6]), near([2]))
    assert CAUSES[causes(RunData(result), np.array([0]))[0]] == "Cut off: no station"


def test_agents_see_an_outage():
    class Looking(Agent):
        def on_task(self, task, view):
            self.seen = view.targets(task), view.estimate(task, Part("west-0")).delay_s
            self.facts = view.station("west-0").up, view.device(task.device).connected
            return Part("west-0")

    agent, group = Looking(), device(tasks(1.2, mbit=[1], work_s=[1]), position=["10 m", 0])
    result = run(two_cells(FIXED | BREAK, down(1, 4), d=group), agent)
    assert (agent.seen, agent.facts) == ((["local", "east-0"], math.inf), (False, False))
    assert (result.tasks.reason[0], result.tasks.end_s[0]) == ("outage", near(2.5))
