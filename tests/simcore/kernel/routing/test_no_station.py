"""What `serving` means where a device has no station, or its station no server."""

import pytest
from support.build import CPU, FIXED, Script, column, each, near, run, tasks

from edgelark import Agent, Part


def down(start_s, duration_s):
    return [{"start": f"{start_s} s", "duration": f"{duration_s} s"}]


def gap(flow, **device):
    """The near station fails for good at 0.5 s, and the far one comes up at 4 s."""
    stations = {
        "near": {"position": ["0 m", "0 m"], "server": CPU, "outages": down(0.5, 100)},
        "far": {"position": ["90 m", "0 m"], "server": CPU, "outages": down(0, 4)},
    }
    devices = {"d": {"position": ["0 m", "0 m"], "tasks": flow} | device}
    scenario = {"duration": "20 s", "agent": "offload", "radio": FIXED}
    return scenario | {"stations": stations, "devices": devices}


@pytest.mark.parametrize("agent", ["offload", "greedy", "random", "lyapunov", "planner"])
def test_tasks_without_a_station_wait_for_the_next_and_are_all_cut_off(agent):
    # From 4 s, each takes 1 s up and 1 s on the server, one behind the other.
    result = run(gap(tasks(1, 2, work_s=[1], mbit=[1])) | {"choices": ["target"]}, agent)
    assert column(result, "end_s") == near([6, 7])
    assert column(result, "target") == ["far-0"] * 2
    assert column(result, "cut_off_s") == near([3, 2])


@pytest.mark.parametrize("backhaul", [None, {"latency": "1 s"}])
def test_a_task_without_bits_waits_too(backhaul):
    result = run(gap(tasks(1, work_s=[1])) | {"backhaul": backhaul})
    assert column(result, "end_s") == near([5])
    assert column(result, "cut_off_s") == near([3])


def test_a_task_that_is_dropped_while_it_waits_was_cut_off_until_then():
    result = run(gap(tasks(1, work_s=[1], deadline="2 s", late="drop")))
    assert column(result, "cut_off_s") == near([2])
    assert column(result, "target") == ["serving"]


def test_the_local_share_runs_meanwhile():
    halves = Script([Part("local", 0.5), Part("serving", 0.5)])
    result = run(gap(tasks(1, work_s=[7], mbit=[2]), cpu={"frequency": "0.5 GHz"}), halves)
    assert column(result, "end_s") == near([8.5])  # 1 + 7 locally; 4 + 1 + 3.5 at the server
    assert column(result, "target") == ["local+far-0"]


@pytest.mark.parametrize("agent", ["offload", "greedy"])
@pytest.mark.parametrize("backhaul", [None, {"latency": "1 s"}])
def test_a_graph_goes_on_locally_until_it_needs_the_station(agent, backhaul):
    subtasks = {
        "a": {"cycles": 1e9, "at": "local"},
        "b": {"cycles": 1e9, "after": {"a": "1 Mbit"}, "at": "serving"},
    }
    result = run(gap(tasks(1, subtasks=subtasks), cpu=CPU) | {"backhaul": backhaul}, agent)
    assert result.subtasks["end_s"].tolist() == near([2, 6])
    assert result.subtasks["target"].tolist() == ["local", "far-0"]


@pytest.mark.parametrize(("device", "targets"), [({}, ["serving"]), ({"cpu": CPU}, ["local"])])
def test_a_station_that_is_down_is_no_target(device, targets):
    class Looks(Agent):
        def on_task(self, task, view):
            self.targets = view.targets(task)
            return Part(self.targets[0])

    run(gap(tasks(1, work_s=[1], mbit=[1]), **device), agent := Looks())
    assert agent.targets == targets


def test_a_part_that_names_a_dead_station_is_dropped():
    result = run(gap(tasks(1, work_s=[1], mbit=[1])), Script(Part("near-0")))
    assert column(result, "reason") == ["outage"]


def test_serving_is_the_server_of_least_latency_that_is_up():
    links = [
        {"between": ["mast-0", "close-0"], "latency": "2 s"},
        {"between": ["mast-0", "quick-0"], "latency": "1 s"},
    ]
    scenario = gap(tasks(0, 10, work_s=[1])) | {"backhaul": {"links": links}}
    scenario["stations"] = {
        "mast": {"position": ["0 m", "0 m"]},
        "close": {"position": ["10 m", "0 m"], "server": CPU},
        "quick": {"position": ["900 m", "0 m"], "server": CPU, "outages": down(8, 100)},
    }
    result = run(scenario)
    assert column(result, "target") == ["quick-0", "close-0"]
    assert column(result, "latency_s") == near([3, 5])


@pytest.mark.parametrize(("arrival_s", "latency_s"), [(10, 2), (0.2, 4)])
def test_a_result_returns_by_its_via_unless_the_device_has_handed_over_since(arrival_s, latency_s):
    # The device hands over at 0.5 s. Otherwise than by `via`, the result crosses two links of 1 s.
    scenario = gap(tasks(arrival_s, work_s=[1], mbit=[1])) | {"backhaul": {"latency": "1 s"}}
    scenario["stations"]["far"] = {"count": 2, "position": [each([50, 90], "m"), "0 m"]}
    scenario["stations"]["far"]["server"] = CPU
    result = run(scenario, Script(Part("far-1", via="far-1")))
    assert column(result, "latency_s") == near([latency_s])


def test_a_part_keeps_its_clock_while_it_waits_for_a_station():
    # From 4 s: 1 s up, and 1 s of work at half the clock.
    result = run(gap(tasks(1, work_s=[1], mbit=[1])), Script(Part("serving", frequency_hz=5e8)))
    assert column(result, "end_s") == near([7])


def test_a_part_that_waits_for_a_station_is_spread_over_the_usual_cores():
    scenario = gap(tasks(1, work_s=[4]))
    for station in scenario["stations"].values():
        station["server"] = CPU | {"cores": 4, "cores_per_part": 4}
    assert column(run(scenario), "cpu_s") == near([1])


def test_a_subtask_for_certain_groups_waits_while_they_are_down():
    flow = tasks(1, subtasks={"a": {"cycles_on": {"far": 1e9, "near": 1e9}}})
    assert column(run(gap(flow), "greedy"), "end_s") == near([5])
