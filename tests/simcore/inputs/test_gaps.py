"""A traced node is absent through a gap in its samples."""

import numpy as np
import pytest
from support.balance import check_balances

import edgelark
from edgelark import InputError
from edgelark.analysis.run.age import ramps
from edgelark.analysis.run.data import RunData

# Node a is sampled twice a second from 0 to 4 s and from 14 to 20 s. Node b is there throughout.
TIMES_S = [n / 2 for n in (*range(9), *range(28, 41))]
PASSES = "time,node,x,y\n" + "".join(f"{time_s},a,100,0\n" for time_s in TIMES_S)
CPU = {"frequency": "1 GHz", "idle_power": "1 W"}


@pytest.fixture
def trace(save):
    def keys(text=PASSES, **more):
        source = {"model": "file", "file": str(save(text)), "format": "csv", "present": "traced"}
        return {"mobility": source | more}

    return keys


def run(device, **top):
    result = edgelark.run({"duration": "20 s", "devices": {"d": device}} | top, trace=True)
    check_balances(result)
    return result


@pytest.mark.parametrize(
    ("keys", "down_share"),
    [({}, 0.5), ({"max_gap": "10 s"}, 0), ({"max_gap": "unlimited"}, 0), ({"max_gap": "9 s"}, 0.5)],
)
def test_a_station_is_down_between_two_passes(trace, keys, down_share):
    radio = {"model": "fixed", "rate": "1 Mbit/s"}
    assert run({}, radio=radio, stations={"s": trace(**keys)}).summary["down_share"] == down_share


def test_a_device_has_no_arrivals_and_draws_nothing_in_a_gap(trace):
    tasks = {"arrivals": {"model": "list", "times": ["1 s", "3.5 s", "8 s", "15 s"]}, "cycles": 1e9}
    battery = {"capacity": "1 kWh"}
    result = run(
        trace() | {"cpu": CPU, "tasks": tasks, "battery": battery, "propulsion": "rotary_wing"}
    )
    assert result.tasks["arrival_s"].tolist() == [1, 3.5, 15]
    assert result.tasks["status"].tolist() == ["on_time", "dropped", "on_time"]
    assert result.summary["energy"]["idle_j"] == pytest.approx(10)
    assert result.summary["energy"]["propulsion_j"] == pytest.approx(10 * 168.5, rel=1e-3)


# The age rises from 0 to 2 s and from 1 to 3 s; after the gap from 0 to 2 s and from 1 to 5 s.
@pytest.mark.parametrize(
    ("warmup", "mean_s"), [("0 s", 20 / 10), ("3 s", 16.5 / 7), ("9 s", 14 / 6)]
)
def test_the_age_starts_anew_after_a_gap(trace, warmup, mean_s):
    tasks = {"arrivals": {"model": "list", "times": ["1 s", "15 s"]}, "cycles": 1e9}
    both = trace(PASSES + "0,b,0,0\n20,b,0,0\n")
    flows = run(both | {"cpu": CPU, "tasks": tasks}, warmup=warmup).flows
    assert flows.loc[0, ["aoi_mean_s", "aoi_max_s"]].tolist() == pytest.approx([mean_s, 5])
    assert list(map(list, flows["gaps_s"])) == [[4, 14], []]


def test_a_chain_goes_on_after_a_gap(trace):
    tasks = {"arrivals": {"model": "chain", "gap": "2 s", "limit": 4}, "cycles": 5e8}
    result = run(trace() | {"cpu": CPU, "tasks": tasks})
    assert result.tasks["arrival_s"].tolist() == [0, 2.5, 14, 16.5]


def test_tasks_in_a_gap_give_a_warning(trace, save):
    time = {"column": "t", "unit": "s"}
    arrivals = {"model": "file", "file": str(save("t\n0\n4\n9\n14\n", "t.csv")), "time": time}
    device = trace() | {"cpu": CPU, "tasks": {"arrivals": arrivals}}
    warnings = edgelark.load({"duration": "20 s", "devices": {"d": device}}).warnings()
    assert "t.csv has 2 tasks for devices that are absent then." in warnings


@pytest.mark.parametrize(("keys", "idle_j"), [({}, 20), ({"max_gap": "5 s"}, 10)])
def test_a_long_leg_between_waypoints_is_no_gap_by_default(trace, keys, idle_j):
    waypoints = trace(" ".join(f"{time_s} 9 0" for time_s in TIMES_S), format="bonnmotion", **keys)
    assert run(waypoints | {"cpu": CPU}).summary["energy"]["idle_j"] == pytest.approx(idle_j)


@pytest.mark.parametrize(
    ("present", "duration", "warns"), [(None, "20 s", 1), (None, "4 s", 0), ("always", "20 s", 0)]
)
def test_a_table_with_a_gap_asks_whether_its_node_is_present(trace, present, duration, warns):
    scenario = edgelark.load({"duration": duration, "devices": {"d": trace(present=present)}})
    assert sum("has a gap of 10 s" in warning for warning in scenario.warnings()) == warns


def test_max_gap_is_refused_where_it_has_no_effect(trace):
    with pytest.raises(InputError, match=r"max_gap has no effect .* always present"):
        run(trace(present="always", max_gap="1 s"))


def test_the_analysis_of_a_run_knows_the_gap(trace):
    tasks = {"arrivals": {"model": "list", "times": ["1 s", "15 s"]}, "cycles": 1e9}
    result = run(trace() | {"cpu": CPU, "tasks": tasks})
    teeth = ramps(RunData(result), "default", np.array([0]))
    assert teeth.mean_s() == pytest.approx(2)
    assert teeth.over_time(4)[1] == pytest.approx([1.5, np.nan, 0.5, 2.7], nan_ok=True)
    assert result.age("d-0").values.tolist()[3:6] == [[4, 3], [4, 0], [14, 0]]
    events = result.trace.frame()
    turns = events[events["kind"].isin(["arrive", "leave", "enter"])]["event"]
    ages_s = [result.trace.state(event).age_s["d-0", "default"] for event in turns]
    assert ages_s == pytest.approx([1, 0, 0, 1])
    assert "peaked at 5 s" in result.trace.why_age("d-0")
