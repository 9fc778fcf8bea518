"""The planner under budgets, and on processors with a memory, batches or a busy power."""

import copy
import pickle

import pytest

import edgelark

LINK = {"model": "fixed", "rate": "1 Mbit/s"}
POISSON = {"model": "poisson", "rate": "4 /s"}


def sensor(budget, objective, tasks, server=None, duration="100 s", **keys):
    """Computing takes 0.1 J for 10⁸ cycles, and sending 1 mJ for 100 kbit."""
    device = {
        "cpu": {"frequency": "1 GHz", "capacitance": 1e-27},
        "transmitter": {"power": "10 mW"},
        "tasks": {"arrivals": POISSON} | tasks,
    }
    scenario = {"duration": duration, "agent": "planner", "objective": objective}
    if server:
        scenario |= {"radio": LINK, "stations": {"e": {"server": server}}}
    else:
        del device["transmitter"]
    return scenario | {"devices": {"d": device | ({"budget": budget} if budget else {})}} | keys


DELAY = {"energy": 0, "miss": 0, "latency": 1}
FAST = {"frequency": "100 GHz"}


@pytest.mark.parametrize("weight", [1e-4, 1e4])
def test_it_spends_a_budget_of_power_whatever_the_scale_of_the_cost(weight):
    # Computing all would draw 80 mW, and sending all 4 mW but take five times as long.
    tasks = {"size": "100 kbit", "cycles": 2e7}
    scenario = sensor(
        {"power": "30 mW"}, DELAY | {"latency": weight}, tasks, FAST, choices=["target"]
    )
    assert edgelark.run(scenario).summary["energy"]["device_j"] == pytest.approx(3, rel=0.05)


def test_it_spends_a_budget_of_money():
    # The server would take 0.4 a second for all tasks, and is ten times as quick.
    scenario = sensor({"money": "0.1 /s"}, DELAY, {"cycles": 1e8}, FAST | {"price": 1})
    assert edgelark.run(scenario).summary["money"] == pytest.approx(10, rel=0.05)


def test_a_budget_sets_the_clock():
    # One task a second with 25 mJ for 10⁸ cycles runs at 500 MHz, for 0.2 s.
    tasks = {"arrivals": {"model": "periodic", "period": "1 s"}, "cycles": 1e8}
    summary = edgelark.run(sensor({"power": "25 mW"}, DELAY, tasks, duration="400 s")).summary
    assert summary["energy"]["device_j"] == pytest.approx(10, rel=0.05)
    assert summary["latency"]["mean_s"] == pytest.approx(0.2, rel=0.05)


def test_it_drops_the_tasks_that_a_budget_cannot_pay_for():
    tasks = {
        "arrivals": {"model": "periodic", "period": "250 ms"},
        "cycles": 1e8,
        "deadline": "1 s",
    }
    objective, choices = {"energy": 0, "miss": 1000}, ["target", "drop"]
    summary = edgelark.run(sensor({"power": "100 mW"}, objective, tasks, choices=choices)).summary
    assert summary["deadline_miss_rate"] == pytest.approx(0.75, abs=0.0125)


def test_a_budget_that_does_not_bind_is_not_spent():
    tasks = {"size": "100 kbit", "cycles": 2e7, "deadline": "5 s"}
    scenario = sensor({"power": "1 W"}, {"energy": 1}, tasks, FAST, "10 s", choices=["target"])
    assert set(edgelark.run(scenario).tasks.target) == {"e-0"}


def test_it_samples_as_often_as_a_budget_pays_for():
    # 2 mW pay for a sample every 0.5 s, which arrives 0.1 s old: a mean age of 0.35 s.
    tasks = {"arrivals": "on_demand", "size": "100 kbit", "cycles": 1}
    scenario = sensor({"power": "2 mW"}, {"energy": 0, "age": 1}, tasks, FAST)
    del scenario["devices"]["d"]["cpu"]
    summary = edgelark.run(scenario).summary
    assert summary["energy"]["device_j"] == pytest.approx(0.2, rel=0.05)
    assert summary["aoi"]["mean_s"] == pytest.approx(0.35, rel=0.05)


def test_a_copy_keeps_the_prices_of_its_budgets():
    scenario = sensor({"power": "30 mW"}, DELAY, {"size": "100 kbit", "cycles": 2e7}, FAST, "10 s")
    env = edgelark.aec_env(scenario, base="planner")
    env.reset(seed=1)
    for _ in range(10):
        env.step(0)
    found = set()
    for each in (pickle.loads(pickle.dumps(env)), copy.deepcopy(env), env):
        while not each.truncations["d_0"]:
            each.step(0)
        found.add(each.infos["d_0"]["summary"]["fingerprint"])
    assert len(found) == 1


def test_no_share_stays_on_a_device_whose_memory_is_too_small():
    tasks = {"cycles": 1e8, "memory": "4 GB"}
    scenario = sensor(None, DELAY, tasks, {"frequency": "1 GHz", "memory": "8 GB"}, "10 s")
    assert any("local" in target for target in edgelark.run(scenario).tasks.target)
    scenario["devices"]["d"]["cpu"]["memory"] = "2 GB"
    assert set(edgelark.run(scenario).tasks.target) == {"e-0"}


def test_under_a_busy_power_the_clock_is_the_one_of_least_energy():
    # κ c f² + P c / f is least at f³ = P / 2κ, here 500 MHz, where it is 0.025 + 0.05 J.
    tasks = {"arrivals": {"model": "periodic", "period": "2 s"}, "cycles": 1e8, "deadline": "2 s"}
    scenario = sensor(None, {"energy": 1}, tasks, duration="10 s")
    scenario["devices"]["d"]["cpu"]["busy_power"] = "250 mW"
    assert edgelark.run(scenario).tasks.energy_j.tolist() == pytest.approx([0.075] * 5)


def test_a_split_counts_the_whole_overhead_of_a_batch():
    # With a share x at the server, 0.05 + 0.1 x = 0.1 (1 − x) at x = 1/4.
    tasks = {"arrivals": {"model": "periodic", "period": "2 s"}, "cycles": 1e8}
    server = {"frequency": "1 GHz", "batch": {"size": 8, "overhead": "50 ms"}}
    latencies = edgelark.run(sensor(None, DELAY, tasks, server, "10 s")).tasks.latency_s
    assert latencies.tolist() == pytest.approx([0.075] * 5)
