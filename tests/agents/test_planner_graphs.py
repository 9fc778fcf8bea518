"""The planner on task graphs, against placements that can be worked out by hand."""

import pickle

import pytest
from hypothesis import given, settings
from support.build import run
from support.graphs import graph_scenarios

import edgelark

CPU = {"frequency": "1 GHz", "capacitance": 1e-27}  # a joule for 1e9 cycles
ONCE = {"model": "list", "times": ["0 s"]}


def scenario(subtasks, tasks=None, device=None, **keys):
    flow = {"arrivals": ONCE, "subtasks": subtasks} | (tasks or {})
    own = {"cpu": CPU, "transmitter": {"power": "1 W"}, "tasks": flow} | (device or {})
    return {
        "duration": "10 s",
        "agent": "planner",
        "choices": ["target"],
        "radio": {"model": "fixed", "rate": "1 Mbit/s"},
        "stations": {"edge": {"server": {"frequency": "10 GHz"}}},
        "devices": {"d": own},
        **keys,
    }


def test_it_looks_past_a_subtask_that_is_cheaper_on_the_device():
    # Alone, `grow` costs 0.05 J here against 0.1 J to send its input. But then `use` costs 1 J.
    subtasks = {
        "grow": {"cycles": 5e7, "input": "100 kbit"},
        "use": {"cycles": 1e9, "after": {"grow": "2 Mbit"}},
    }
    assert edgelark.run(scenario(subtasks), agent="greedy").summary["cost"] == pytest.approx(1.05)
    assert edgelark.run(scenario(subtasks)).summary["cost"] == pytest.approx(0.1)


def test_it_cuts_a_chain_where_the_data_is_small():
    subtasks = {
        "shrink": {"cycles": 1e8, "input": "2 Mbit"},
        "use": {"cycles": 1e9, "after": {"shrink": "50 kbit"}},
    }
    result = edgelark.run(scenario(subtasks))
    assert result.subtasks.target.tolist() == ["local", "edge-0"]
    assert result.summary["cost"] == pytest.approx(0.1 + 0.05)


def test_branches_run_side_by_side_where_latency_counts():
    subtasks = {"a": {"cycles": 1e9}, "b": {"cycles": 1e9}}
    stations = {"edge": {"server": {"frequency": "1 GHz"}}}
    objective = {"energy": 0, "latency": 1}
    tasks = edgelark.run(scenario(subtasks, stations=stations, objective=objective)).tasks
    assert tasks.latency_s.tolist() == pytest.approx([1.0])


def test_the_clock_falls_until_the_graph_is_just_on_time():
    # The server takes 0.1 s of 0.5 s, which leaves 0.4 s for 2e8 cycles: 500 MHz.
    subtasks = {
        "a": {"cycles": 1e8, "at": "local"},
        "b": {"cycles": 1e9, "after": ["a"]},
        "c": {"cycles": 1e8, "at": "local", "after": ["b"]},
    }
    case = scenario(subtasks, {"deadline": "500 ms"}, choices=["target", "clock"])
    tasks = edgelark.run(case).tasks
    assert tasks.status.tolist() == ["on_time"]
    assert tasks.energy_j.tolist() == pytest.approx([1e-27 * 2e8 * 5e8**2], rel=1e-3)


def test_a_slower_clock_keeps_the_critical_path_on_time():
    # The device's 0.4 s are the critical path, though they are little over half of all the work.
    subtasks = {"here": {"cycles": 4e8, "at": "local"}, "there": {"cycles": 3e9, "at": "edge"}}
    case = scenario(subtasks, {"deadline": "800 ms"}, choices=["target", "clock"])
    tasks = edgelark.run(case).tasks
    assert tasks.status.tolist() == ["on_time"]
    assert tasks.energy_j[0] < 0.4 / 2  # 500 MHz would take a quarter of the top clock's 0.4 J


@pytest.mark.parametrize(("choices", "status"), [(["drop"], "dropped"), ([], "late")])
def test_a_hopeless_graph_is_dropped_if_that_is_a_choice(choices, status):
    subtasks = {"a": {"cycles": 1e9, "at": "local"}, "b": {"cycles": 1e9, "after": ["a"]}}
    case = scenario(subtasks, {"deadline": "500 ms"}, choices=["target", *choices])
    assert edgelark.run(case).tasks.status.tolist() == [status]


def test_it_counts_data_that_has_yet_to_reach_the_backhaul():
    # Through the cloud a graph takes 0.01 + 0.3 s, and a second one 0.3 s more, which is late.
    # The edge takes 0.4 s, and so has room for the other.
    subtasks = {
        "a": {"cycles": 1e7, "at": "local"},
        "b": {"cycles": 4e9, "after": {"a": "300 kbit"}},
    }
    case = scenario(
        subtasks,
        {"deadline": "500 ms"},
        {"count": 2},
        radio={"model": "shared", "rate": "1 Gbit/s"},
        cloud={"frequency": "1000 GHz"},
        backhaul={"rate": "1 Mbit/s", "latency": "0 s"},
    )
    assert edgelark.run(case).tasks.status.tolist() == ["on_time"] * 2


def test_a_graph_that_no_one_target_can_run_is_placed():
    subtasks = {
        "a": {"cycles_on": {"d": 1e8}},
        "b": {"cycles_on": {"edge": 1e9}, "after": {"a": "100 kbit"}},
    }
    result = edgelark.run(scenario(subtasks, device={"budget": {"power": "1 W"}}))
    assert result.tasks.latency_s.tolist() == pytest.approx([0.1 + 0.1 + 0.1])


def test_a_toll_keeps_off_a_busy_server_the_subtask_that_gains_least():
    # Each takes the server 10 ms, and saves 0.001 J or 0.1 J there. All would load it to 1.2, so a
    # third of the light ones must stay. Without a toll, they would only once the queue is full.
    subtasks = {
        "light": {"cycles_on": {"d": 1e6, "edge": 1e8}},
        "heavy": {"cycles": 1e8, "after": ["light"]},
    }
    tasks = {"arrivals": {"model": "poisson", "rate": "3 /s"}, "deadline": "200 ms"}
    result = edgelark.run(scenario(subtasks, tasks, {"count": 20}, duration="4 s"))
    assert (result.subtasks.target[::2] == "local").mean() > 1 / 3
    assert (result.subtasks.target[1::2] == "edge-0").mean() > 0.9
    assert result.tasks.latency_s.mean() < 0.2 / 2


def test_a_neighbour_is_a_target_and_its_joules_count():
    # The neighbour computes for a tenth of the device's 1 J, and sending takes 0.01 J.
    case = scenario({"a": {"cycles": 1e9, "input": "10 kbit"}})
    case["direct"] = case.pop("radio")
    del case["stations"]
    case["devices"]["h"] = {"cpu": CPU | {"capacitance": 1e-28}, "serves": True}
    case["devices"]["h"]["transmitter"] = {"power": "1 W"}
    assert edgelark.run(case).summary["cost"] == pytest.approx(0.1 + 0.01)


@pytest.mark.parametrize("name", ["video-pipeline", "service-caching"])
def test_a_copy_keeps_its_bookings_and_cache_prices(name):
    case = edgelark.load(name, {"duration": "2 s", "warmup": "0 s"})
    simulation = edgelark.Simulation(case, "planner")
    simulation.run_until("1.5 s")
    copies = [simulation.fork(), pickle.loads(pickle.dumps(simulation))]
    fingerprints = {each.run().summary["fingerprint"] for each in copies}
    assert fingerprints == {simulation.run().summary["fingerprint"]}


@settings(max_examples=settings().max_examples // 4)
@given(graph_scenarios(["planner"]))
def test_it_gives_a_possible_plan_for_any_graph(case):
    run(case)
