"""Tasks that a station submits."""

from support.build import (
    cell,
    column,
    device,
    near,
    tasks,
)

import edgelark
from edgelark import Agent, Part, Submit

STAR = {"cloud": {"frequency": "4 GHz"}, "backhaul": {"rate": "4 Mbit/s", "latency": "0.5 s"}}


def test_a_station_submits_work_to_its_server_and_to_the_cloud(tmp_path):
    class Aggregating(Agent):
        def on_task(self, task, view):
            return Part("cloud" if task.flow == "upward" else "local")

        def on_done(self, task, view):
            if task.flow == "default":
                return Submit(view.device(task.device).station, "merge")
            return Submit(task.device, "upward") if task.flow == "merge" else None

    scenario = cell(d=device(tasks(0, work_s=[1]))) | STAR
    work = {"arrivals": "on_demand", "cycles": 4e9, "size": "4 Mbit", "deadline": "2.2 s"}
    scenario["stations"]["s"]["tasks"] = [work | {"name": "merge"}, work | {"name": "upward"}]
    result = edgelark.run(scenario, Aggregating(), out=tmp_path)
    # 2 s on the station's core; then 1 s on the link, 1 s in the cloud, and the latency twice.
    assert column(result, "end_s") == near([1, 3, 6])
    assert column(result, "device") == ["d-0", "s-0", "s-0"]
    assert result.summary["groups"]["s"]["tasks"]["late"] == 1
    assert result.summary["aoi"] == result.summary["flows"]["default"]["aoi"]
    assert "Task 2 of s-0 (upward)" in result.trace.why(2)
    assert result.trace.state(result.trace.arrivals[1] + 2).queues["s-0", "cpu"].running == (
        (1, 0),
    )
