"""A task's parts, their stages and their results."""

import pytest
from support.build import CPU, Script, column, ends, near, run, tasks
from support.network import network

from edgelark import Part


@pytest.mark.parametrize(
    ("part", "backhaul_s", "cpu_s"),
    [
        # A hop takes 0.5 + 0.1 s out and 0.25 + 0.1 s back.
        (Part("serving"), 0, 2),
        (Part("cloud"), 0.95, 1),
        (Part("s-1"), 1.9, 2),
        (Part("s-1", via="s-1"), 0, 2),
    ],
)
def test_the_stages_of_an_offloaded_part(part, backhaul_s, cpu_s):
    result = run(network(tasks(0, mbit=[2], work_s=[4], result={"ratio": "50%"})), Script(part))
    stages = result.tasks.loc[0, ["uplink_s", "backhaul_s", "cpu_s", "downlink_s"]].tolist()
    assert stages == near([2, backhaul_s, cpu_s, 0.5])


def test_serving_is_the_cloud_where_the_station_has_no_server():
    scenario = network(tasks(0, mbit=[2], work_s=[4]))
    del scenario["stations"]["s"]["server"]
    result = run(scenario)
    assert (column(result, "target"), column(result, "end_s")) == (["cloud"], near([3.7]))


def test_shares_divide_a_task_and_the_last_part_gives_the_stages():
    # Local: 2 s. Offloaded: 3 s up, 3 s at 2 GHz, and 1.5 Mbit down in 0.75 s.
    flow = tasks(0, mbit=[4], work_s=[8], result={"size": "2 Mbit"})
    result = run(network(flow), Script([Part("local", 0.25), Part("serving", 0.75)]))
    row = result.tasks.loc[0, ["end_s", "uplink_s", "cpu_s", "downlink_s"]]
    assert row.tolist() == near([6.75, 3, 3, 0.75])


@pytest.mark.parametrize(("cores", "end_s"), [(1, 4), (2, 2)])
def test_each_part_takes_one_core(cores, end_s):
    scenario = network(tasks(0, work_s=[4]), cpu=CPU | {"cores": cores})
    assert ends(scenario, Script([Part("local", 0.5)] * 2)) == near([end_s])


@pytest.mark.parametrize(("agent", "end_s"), [("local", 4 + 1), ("offload", 2 + 2)])
def test_a_result_for_the_station(agent, end_s):
    flow = tasks(0, mbit=[2], work_s=[4], result={"size": "1 Mbit", "to": "station"})
    assert ends(network(flow), agent) == near([end_s])


def test_a_task_is_dropped_with_all_its_parts():
    # The second task's local half finds no place, so its upload must not delay the third's.
    cpu = CPU | {"queue": {"waiting_places": 0}}
    flow = tasks(0, 1, 2, mbit=[2, 18, 2], work_s=[4, 4, 0])
    result = run(network(flow, cpu=cpu), Script([Part("serving", 0.5), Part("local", 0.5)]))
    assert column(result, "reason")[1] == "queue_full"
    assert column(result, "end_s") == near([2, 1, 3])


@pytest.mark.parametrize("order", ["fcfs", "processor_sharing"])
def test_a_server_runs_at_the_parts_clock_and_pays_for_it_itself(order):
    scenario = network(tasks(0, work_s=[4]))
    scenario["stations"]["s"]["server"] |= {
        "capacitance": 1e-27,
        "idle_power": "1 W",
        "queue": order,
    }
    result = run(scenario, Script(Part("serving", frequency_hz=1e9)))
    assert column(result, "end_s") == near([4])
    assert result.summary["energy"]["server_j"] == near(4 + 2 * 20)
    assert result.summary["energy"]["device_j"] == column(result, "energy_j")[0] == 0
