"""The planner, against choices that can be worked out by hand."""

import copy
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.build import run
from support.objective import with_terms
from support.scenarios import scenarios
from support.servers import with_servers

import edgelark
from edgelark.agents.planner.admission import Option, SampledTask, relative_values

CPU = {"frequency": "1 GHz", "capacitance": 1e-27}


def lone(tasks, duration="10 s", **keys):
    arrivals = {"model": "periodic", "period": "2 s"}
    device = {"cpu": CPU, "tasks": {"arrivals": arrivals, **tasks}} | keys.pop("device", {})
    return {"duration": duration, "agent": "planner", "devices": {"d": device}, **keys}


def test_a_lone_task_runs_at_the_slowest_clock_that_is_on_time():
    tasks = edgelark.run(lone({"cycles": 2e8, "deadline": "500 ms"})).tasks
    assert set(tasks.status) == {"on_time"}
    assert tasks.energy_j.tolist() == pytest.approx([1e-27 * 2e8 * 4e8**2] * 5, rel=1e-3)


def test_the_clock_balances_energy_against_latency():
    # κ c f² + w c / f is least at f³ = w / 2κ, here 500 MHz, where it is 0.05 + 0.1.
    scenario = lone({"cycles": 2e8, "deadline": "2 s"}, objective={"latency": 0.25})
    assert edgelark.run(scenario).summary["cost"] == pytest.approx(5 * 0.15, rel=0.03)


def test_a_split_meets_a_deadline_that_neither_target_does():
    scenario = lone(
        {"cycles": 1e9, "size": "1 kbit", "deadline": "600 ms"},
        radio={"model": "fixed", "rate": "1 Gbit/s"},
        stations={"edge": {"server": {"frequency": "1 GHz"}}},
        device={"transmitter": {"power": "1 mW"}},
    )
    assert edgelark.run(scenario).summary["deadline_miss_rate"] == 0
    whole = {"model": "planner", "split": False, "drop": False}
    assert edgelark.run(scenario, agent=whole).summary["tasks"]["late"] == 5


def test_it_sends_at_about_the_least_power_that_is_on_time():
    # 2 Mbit in 1 s over 1 MHz needs an SNR of 3: 3 mW, at a gain of 1e-9 and a noise of 1e-12 W.
    loss = {"reference_loss": "90 dB", "reference_distance": "100 m", "exponent": 2}
    radio = {"model": "ofdma", "subcarriers": 4, "subcarrier_bandwidth": "250 kHz"}
    scenario = lone(
        {"size": "2 Mbit", "cycles": 1, "deadline": "1 s"},
        radio=radio | {"noise": "1e-18 W/Hz", "path_loss": loss},
        stations={"edge": {"position": ["0 m", "0 m"], "server": {"frequency": "1 GHz"}}},
        device={"position": ["100 m", "0 m"], "transmitter": {"power": "1 W"}},
    )
    del scenario["devices"]["d"]["cpu"]
    tasks = edgelark.run(scenario).tasks
    assert set(tasks.status) == {"on_time"}
    assert 3e-3 <= tasks.energy_j.mean() < 1.25 * 3e-3


def test_an_urgent_task_overtakes_a_long_one_under_preemptive_edf():
    def group(period, cycles, deadline, start):
        arrivals = {"model": "periodic", "period": period, "start": start}
        tasks = {"arrivals": arrivals, "size": "1 kbit", "cycles": cycles, "deadline": deadline}
        cpu = CPU | {"min_frequency": "1 GHz"}
        return {"cpu": cpu, "transmitter": {"power": 0}, "tasks": tasks}

    server = {"frequency": "10 GHz", "queue": {"order": "edf", "preemptive": True}}
    scenario = {
        "duration": "10 s",
        "radio": {"model": "fixed", "rate": "1 Gbit/s"},
        "stations": {"edge": {"server": server}},
        "devices": {
            "long": group("100 s", 8e10, "60 s", "0 s"),
            "urgent": group("1 s", 1e8, "200 ms", "500 ms"),
        },
    }
    assert edgelark.run(scenario, agent="planner").summary["cost"] == 0
    assert edgelark.run(scenario, agent="greedy").summary["cost"] == 0


@pytest.mark.parametrize(("deadline", "slots"), [("450 ms", 3), ("480 ms", 4)])
def test_it_takes_the_whole_slots_that_end_before_the_deadline(deadline, slots):
    # A task comes 30 ms into a slot, so it starts 70 ms later.
    arrivals = {"model": "list", "times": ["30 ms"]}
    flow = {"arrivals": arrivals, "cycles": 1.2e8, "deadline": deadline}
    (task,) = edgelark.run(lone(flow, slot="100 ms")).tasks.itertuples()
    assert task.status == "on_time"
    assert task.energy_j == pytest.approx(1e-27 * 1.2e8 * (1.2e9 / slots) ** 2, rel=1e-3)


@pytest.mark.parametrize(("retries", "target"), [(0, "local"), (9, "edge-0")])
def test_it_prices_the_chance_that_an_upload_is_lost_for_good(retries, target):
    # Computing costs 0.2. Sending is free, but all attempts are lost with a chance of ½ or 2⁻¹⁰.
    scenario = lone(
        {"cycles": 2e8, "size": "1 kbit", "deadline": "1 s"},
        radio={
            "model": "fixed",
            "rate": "1 Gbit/s",
            "loss": {"probability": 0.5, "retries": retries},
        },
        stations={"edge": {"server": {"frequency": "10 GHz"}}},
        device={"cpu": CPU | {"min_frequency": "1 GHz"}, "transmitter": {"power": 0}},
    )
    assert set(edgelark.run(scenario).tasks.target) == {target}


def test_it_keeps_a_task_that_a_full_server_would_drop():
    arrivals = {"model": "list", "times": ["0 s", "0.5 s"]}
    server = {"frequency": "1 GHz", "queue": {"waiting_places": {"sequence": [0]}}}
    scenario = lone(
        {"arrivals": arrivals, "cycles": 8e8, "size": "1 kbit", "deadline": "5 s"},
        radio={"model": "fixed", "rate": "1 Gbit/s"},
        stations={"edge": {"server": server}},
        device={"transmitter": {"power": 0}},
    )
    assert list(edgelark.run(scenario).tasks.target) == ["edge-0", "local"]


def test_a_short_run_does_not_hurry_a_task_without_a_deadline():
    # 2% of the run is less than the 0.2 s that the task needs. It may take eight times those.
    (energy_j, *_) = edgelark.run(lone({"cycles": 2e8}, "8 s")).tasks.energy_j
    assert energy_j == pytest.approx(0.2 / 8**2, rel=1e-3)


def test_the_toll_of_a_queue_that_all_must_join_is_that_of_theory():
    # With a cost of 1 for each second of delay, V(b) = λ b² / 2(1 − ρ), as for any M/G/1 queue.
    only = Option(work_s=1.0, cost=0.0, delay_s=1.0, spread_s=0.0)
    task = SampledTask([only], slack_s=23.0, miss=0.0, per_s=1.0, can_overtake=False)
    step_s, values = relative_values([task], 0.3)
    assert step_s == 1
    assert values[8] - values[4] == pytest.approx(0.3 * (64 - 16) / 1.4, rel=0.2)


@pytest.mark.parametrize(
    ("name", "duration", "rival"),
    [
        ("congested-edge", "5 s", "greedy"),
        ("road", "3 s", "greedy"),
        ("status-updates", "40 s", "max-age-first"),
    ],
)
def test_it_costs_less_than_the_simple_agents(name, duration, rival):
    scenario = edgelark.load(name, {"duration": duration})
    costs = [edgelark.run(scenario, agent).summary["cost"] for agent in ("planner", rival)]
    assert costs[0] < costs[1]


def test_a_copy_goes_on_as_its_original():
    simulation = edgelark.Simulation(edgelark.load("campus", {"duration": "6 s"}), "planner")
    simulation.run_until("5.5 s")
    runs = [simulation.fork(), pickle.loads(pickle.dumps(simulation)), copy.deepcopy(simulation)]
    assert {each.run().summary["fingerprint"] for each in runs} == {
        simulation.run().summary["fingerprint"]
    }


@settings(max_examples=settings().max_examples // 2)
@given(scenarios(st.just("planner")))
def test_it_gives_a_possible_plan_in_any_scenario(scenario):
    run(scenario)


@settings(max_examples=settings().max_examples // 2)
@given(with_servers(with_terms(scenarios(st.just("planner")))))
def test_it_gives_a_possible_plan_with_any_terms_budgets_and_servers(scenario):
    run(scenario)


def test_it_keeps_the_band_free_where_a_miss_costs_nothing():
    scenario = edgelark.load("road", {"duration": "6 s", "objective.miss": 0})
    costs = [edgelark.run(scenario, agent).summary["cost"] for agent in ("planner", "greedy")]
    assert costs[0] < costs[1]


def test_a_stage_waits_only_for_the_rest_of_a_fetch_under_way():
    ends_s = []

    class Watcher(edgelark.Agent):
        def on_task(self, task, view):
            end_s = 0.0
            for stage in view.stages(task, edgelark.Part("serving")):
                end_s = max(end_s, stage.ready_s) + stage.length_s
            ends_s.append(end_s)
            return edgelark.Part("serving")

    tasks = {"arrivals": {"model": "periodic", "period": "600 ms"}, "size": "1 kbit", "cycles": 1e6}
    server = {"cores": 2, "frequency": "1 GHz", "cache": {"capacity": "2 Mbit"}}
    scenario = {
        "duration": "1 s",
        "radio": {"model": "fixed", "rate": "1 Mbit/s"},
        "services": {"count": 1, "size": "1 Mbit"},
        "stations": {"edge": {"server": server}},
        "cloud": {"frequency": "1 GHz"},
        "backhaul": {"rate": "1 Mbit/s", "latency": "0 s"},
        "devices": {"d": {"tasks": tasks | {"service": 0}}},
    }
    edgelark.run(scenario, Watcher())
    # 1 ms to upload, 1 s to fetch and 1 ms to compute. The second task comes 600 ms later.
    assert ends_s == pytest.approx([1.002, 0.402])
