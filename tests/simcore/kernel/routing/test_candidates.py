"""Which stations a device may use, and which serves it when others fail."""

import pytest
from support.build import (
    cell,
    device,
    each,
    run,
    sender,
    tasks,
)

import edgelark
from edgelark import Agent, Part


@pytest.mark.parametrize(("candidates", "servers"), [(1, 1), (None, 4), ("unlimited", 6)])
def test_candidates_are_the_best_stations_that_have_a_server(candidates, servers):
    class Listing(Agent):
        def on_task(self, task, view):
            self.targets = view.targets(task)
            return Part("local")

    far = {"count": 6, "position": [each(range(900, 300, -100), "m"), "0 m"]}
    scenario = cell(d=device(tasks(1, work_s=[1]), position=["0 m", "0 m"]))
    scenario["stations"] = {"ap": {"count": 5}, "mec": far | {"server": {"frequency": "1 GHz"}}}
    run(scenario | {"candidates": candidates}, agent := Listing())
    assert agent.targets == ["local", *(f"mec-{5 - n}" for n in range(servers))]


def test_stations_that_fail_together_cause_one_handover():
    outage = [{"start": "1 s", "duration": "1 h"}]
    near_by = {"count": 3, "position": [each([1, 2, 3], "m"), "0 m"], "outages": outage}
    stations = {"small": near_by, "macro": {"position": ["90 m", "0 m"]}}
    walker = {"position": ["0 m", "0 m"], "mobility": {"model": "linear", "velocity": [0, 0]}}
    assert run(cell(d=walker) | {"stations": stations}).summary["handovers"] == 1


def test_a_far_station_serves_when_very_many_near_ones_are_down():
    outage = [{"start": "1 s", "duration": "1 h"}]
    stations = {
        "small": {"count": 70, "position": ["0 m", "0 m"], "outages": outage},
        "macro": {"count": 5000, "position": ["90 m", "0 m"]},
    }
    crowd = sender(tasks(2, mbit=[1]), count=2100) | {"position": ["1 m", "0 m"]}
    summary = edgelark.run(cell(d=crowd) | {"stations": stations}).summary
    assert summary["tasks"]["on_time"] == 2100
