"""A traced device exists from its first sample to its last."""

import pytest
from support.build import ONE_WATT_CPU, column, near, run

import edgelark
from edgelark.analysis.run.age import ramps
from edgelark.analysis.run.data import RunData

MOVES = "time,node,x,y\n4,a,0,0\n10,a,600,0\n0,b,0,0\n20,b,900,0\n30,c,0,0\n40,c,500,0\n"


@pytest.fixture
def scenario(tmp_path):
    (tmp_path / "moves.csv").write_text(MOVES)
    van = {
        "mobility": {"model": "file", "file": tmp_path / "moves.csv", "format": "csv"},
        "cpu": ONE_WATT_CPU | {"idle_power": "100 mW"},
        "battery": {"capacity": "100 J", "initial": "50%"},
        "harvester": {"model": "constant", "power": "500 mW"},
        "tasks": {"arrivals": {"model": "periodic", "period": "3 s"}, "cycles": 2e9},
    }
    van["mobility"]["present"] = "traced"
    return {"duration": "20 s", "devices": {"van": van}}


def test_an_absent_device_has_no_tasks_energy_or_age(scenario):
    result = run(scenario)
    # The task of 6 s ends at 8 s. That of 9 s is left behind at 10 s, after a second of work.
    mine = result.tasks[result.tasks.device == "van-0"]
    assert mine.arrival_s.tolist() == [6, 9]
    assert (mine.status.tolist(), mine.reason.iloc[1]) == (["on_time", "dropped"], "left")
    assert "van-2" not in column(result, "device")
    first, _, never = (row for _, row in result.devices.iterrows())
    assert [first.idle_j, first.compute_j, first.harvested_j] == near([0.6, 3, 3])
    assert (never.consumed_j, never.battery_final_j) == (0, 50)
    # The age rises from 0 to 4 s, and then from 2 to 4 s.
    assert first.aoi_mean_s == near((8 + 6) / 6)
    assert result.flows.track_age.tolist() == [True, True, False]


def test_the_report_and_the_debugger_count_only_the_time_present(scenario):
    result = run(scenario)
    data = RunData(result)
    teeth = ramps(data, "default", data.device[:1] * 0)
    assert teeth.mean_s() == near(14 / 6)
    assert teeth.over_time(3)[1].tolist() == near([1, 3, 3])
    assert "peaked at 4 s, at 8" in result.trace.why_age("van-0")
    simulation = edgelark.Simulation(scenario)
    for time_s, age_s in ((3, 0), (6, 2), (12, 0)):
        simulation.run_until(time_s)
        live = simulation.state()
        assert live.age_s["van-0", "default"] == age_s
        assert result.trace.state(live.event).age_s["van-0", "default"] == age_s


def test_a_device_that_comes_back_has_its_place_and_a_station_that_is_up(tmp_path):
    rows = "0,a,0,0\n1,a,0,0\n2,a,0,0\n50,a,1000,0\n51,a,1000,0\n52,a,1000,0\n"
    (tmp_path / "moves.csv").write_text("time,node,x,y\n" + rows)
    mobility = {"model": "file", "file": tmp_path / "moves.csv", "format": "csv"}
    flow = {"arrivals": {"model": "list", "times": ["1 s", "50 s"]}, "size": "1 kbit", "cycles": 1}
    server, outages = {"frequency": "1 GHz"}, [{"start": "49.95 s", "duration": "5 s"}]
    scenario = {
        "duration": "60 s",
        "agent": "offload",
        "radio": {"model": "fixed", "rate": "1 Mbit/s"},
        "stations": {
            "west": {"position": [0, 0], "server": server},
            "middle": {"position": ["800 m", 0], "server": server},
            "east": {"position": ["1000 m", 0], "server": server, "outages": outages},
        },
        "devices": {"van": {"mobility": mobility | {"present": "traced"}, "tasks": flow}},
    }
    result = run(scenario)
    assert column(result, "target") == ["west-0", "middle-0"]
    # On the line between its two stays, it would have come nearer to the middle after 21 s.
    events = result.trace.table().to_pandas()
    assert events[events.kind == "handover"].time_s.min() > 49
