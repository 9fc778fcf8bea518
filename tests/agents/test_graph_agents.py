"""Agents on task graphs, against the paper of Topcuoglu, Hariri and Wu and hand calculation."""

import random
from itertools import pairwise

import pytest

import edgelark
from edgelark.agents.baselines.timetable import Timetable
from edgelark.agents.catalogue import AGENTS, LEARNERS
from edgelark.agents.learning.learner import make_learner

ONCE = {"model": "list", "times": ["0 s"]}
PAPER_COSTS = [
    (14, 16, 9), (13, 19, 18), (11, 13, 19), (13, 8, 17), (12, 13, 10),
    (13, 16, 9), (7, 15, 11), (5, 11, 14), (18, 12, 20), (21, 7, 16),
]  # fmt: skip
PAPER_EDGES = {
    (0, 1): 18, (0, 2): 12, (0, 3): 9, (0, 4): 11, (0, 5): 14, (1, 7): 19, (1, 8): 16, (2, 6): 23,
    (3, 7): 27, (3, 8): 23, (4, 8): 13, (5, 7): 15, (6, 9): 17, (7, 9): 11, (8, 9): 13,
}  # fmt: skip


def classic(costs, edges, agent, listed=None):
    """Costs and edges are in seconds, and transfers never wait."""
    names = [f"p{index}" for index in range(len(costs[0]))]
    subtasks = {
        f"t{i}": {
            "cycles_on": {name: cost * 1e9 for name, cost in zip(names, costs[i], strict=True)},
            "after": {f"t{a}": f"{cost} Mbit" for (a, b), cost in edges.items() if b == i},
        }
        for i in listed or range(len(costs))
    }
    links = [{"between": [f"{a}-0", f"{b}-0"]} for a in names for b in names if a < b]
    return {
        "duration": "1000 s",
        "agent": agent,
        "radio": {"model": "fixed", "rate": "unlimited"},
        "stations": {name: {"server": {"frequency": "1 GHz"}} for name in names},
        "backhaul": {"rate": "1 Mbit/s", "lanes": "unlimited", "links": links},
        "devices": {"d": {"tasks": {"arrivals": ONCE, "subtasks": subtasks}}},
    }


def edge(tasks, agent, rate="1 Mbit/s", server="10 GHz", **server_keys):
    return {
        "duration": "100 s",
        "agent": agent,
        "objective": {"energy": 0, "miss": 0, "latency": 1},
        "radio": {"model": "fixed", "rate": rate},
        "stations": {"edge": {"server": {"frequency": server, **server_keys}}},
        "devices": {"d": {"cpu": {"frequency": "1 GHz"}, "tasks": {"arrivals": ONCE, **tasks}}},
    }


def latency_s(scenario):
    return edgelark.run(scenario).summary["latency"]["mean_s"]


@pytest.mark.parametrize("listed", [None, range(9, -1, -1)])
@pytest.mark.parametrize(
    ("agent", "places", "ends_s"),
    [
        ("heft", "2021212011", [9, 40, 28, 26, 38, 42, 49, 62, 68, 80]),
        ("cpop", "1102120211", [16, 35, 39, 42, 48, 51, 46, 68, 77, 86]),
    ],
)
def test_the_papers_schedules_however_the_subtasks_are_listed(agent, places, ends_s, listed):
    result = edgelark.run(classic(PAPER_COSTS, PAPER_EDGES, agent, listed))
    rows = result.subtasks.set_index("subtask").loc[[f"t{i}" for i in range(10)]]
    assert list(rows.target) == [f"p{place}-0" for place in places]
    assert list(rows.end_s) == pytest.approx(ends_s)


def test_heft_fills_a_gap():
    # t1 waits on p1 until 7 s, and t2 fits before it. Behind it, t2 would end at 14 s.
    assert latency_s(classic([(2, 50), (50, 3), (20, 4)], {(0, 1): 5}, "heft")) == pytest.approx(10)


def test_heft_keeps_a_processor_idle_for_what_ranks_higher():
    # t2 is ready at once and too long for the gap, so it must not delay t1 (2 to 5 s) and t3.
    costs = [(1, 99), (99, 3), (99, 4), (10, 99)]
    assert latency_s(classic(costs, {(0, 1): 1, (1, 3): 1}, "heft")) == pytest.approx(16)


@pytest.mark.parametrize("agent", ["heft", "cpop"])
def test_subtasks_without_cost_keep_their_order(agent):
    edges = {(2, 1): 0, (1, 0): 0}
    assert latency_s(classic([(3, 4), (0, 0), (0, 0)], edges, agent)) == pytest.approx(3)


@pytest.mark.parametrize(("cores", "expected_s"), [(1, 0.6), (3, 0.2), ("unlimited", 0.1)])
def test_heft_uses_every_core(cores, expected_s):
    subtasks = {f"s{i}": {"cycles": 1e9} for i in range(6)}
    scenario = edge({"subtasks": subtasks}, "heft", cores=cores)
    assert latency_s(scenario) == pytest.approx(expected_s)


@pytest.mark.parametrize("cores", [1, 3])
def test_a_timetable_finds_the_start_that_trying_every_core_finds(cores):
    rng, table, busy = random.Random(cores), Timetable(cores, 0, 1), [[] for _ in range(cores)]
    for _ in range(150):
        ready, run = rng.randrange(400), rng.randrange(1, 9)
        soonest = min(
            start
            for core in busy
            for start in [ready, *(end for _, end in core if end > ready)]
            if all(start + run <= a or b <= start for a, b in core)
        )
        gap = table.earliest(ready, run)
        assert max(gap[1], ready) == soonest
        table.book(gap, soonest, soonest + run)
        busy[gap[2]].append((soonest, soonest + run))
    assert all(a[1] <= b[0] for core in busy for a, b in pairwise(sorted(core)))


@pytest.mark.parametrize(
    "agent",
    [
        "heft", "cpop", "best-cut", "greedy", "offload", "constant-power",
        {"model": "greedy", "graphs": "whole"}, {"model": "lyapunov", "v": 1000},
        {"model": "fixed", "parts": ["edge-0"]},
    ],
)  # fmt: skip
def test_agents_keep_a_pin_and_offload_what_gains(agent):
    # 0.2 s on the device, then 0.1 s up and 0.1 s on the server, against 1 s more at home.
    subtasks = {
        "head": {"cycles": 2e8, "at": "local"},
        "tail": {"cycles": 1e9, "after": {"head": "100 kbit"}},
    }
    assert latency_s(edge({"subtasks": subtasks}, agent)) == pytest.approx(0.4)


@pytest.mark.parametrize("agent", ["heft", "cpop", "best-cut"])
def test_they_place_plain_tasks_too(agent):
    assert latency_s(edge({"size": "100 kbit", "cycles": 1e9}, agent)) == pytest.approx(0.2)


def test_random_places_each_subtask_by_itself():
    subtasks = {f"s{i}": {"cycles": 1e6} for i in range(40)}
    counts = edgelark.run(edge({"subtasks": subtasks}, "random")).subtasks.target.value_counts()
    assert 10 <= counts["local"] <= 30
    assert counts["edge-0"] == 40 - counts["local"]


@pytest.mark.parametrize(
    ("rate_bps", "local_macs", "bits"),
    [(1e6, 714_188_480, 0), (1e7, 70_276_800, 46_656 * 32), (1e8, 0, 150_528 * 32)],
)
def test_best_cut_splits_alexnet(rate_bps, local_macs, bits):
    network = {"model": "alexnet", "cycles_per_mac": 1}
    scenario = edge({"network": network}, "best-cut", f"{rate_bps} bit/s", "50 GHz")
    expected_s = local_macs / 1e9 + bits / rate_bps + (714_188_480 - local_macs) / 50e9
    assert latency_s(scenario) == pytest.approx(expected_s)


@pytest.mark.parametrize(
    ("keys", "bits"),
    [({"bits": 32}, 32), ({"bits": "2 B"}, 16), ({"bits": 16, "input_bits": 8}, 8)],
)
def test_a_networks_bits_need_no_unit(keys, bits):
    scenario = edge({"network": {"model": "alexnet"} | keys}, "offload", "1 Mbit/s", "50 GHz")
    assert latency_s(scenario) == pytest.approx(150_528 * bits / 1e6 + 714_188_480 / 50e9)


def test_best_cut_finds_the_narrow_place_of_a_long_chain():
    subtasks = {"s0": {"cycles": 1e7, "input": "5 Mbit"}}
    for i in range(1, 100):
        subtasks[f"s{i}"] = {
            "cycles": 1e7,
            "after": {f"s{i - 1}": "10 kbit" if i == 37 else "5 Mbit"},
        }
    assert latency_s(edge({"subtasks": subtasks}, "best-cut")) == pytest.approx(0.37 + 0.01 + 0.063)


def test_best_cut_spends_more_on_a_long_chain_to_be_on_time():
    # Each subtask takes 10 ms and 1 mJ on the device, and 1 ms on the server. The radio draws 1 mW.
    # Cut 10 sends for 2 s and is late; cut 40 sends for 0.1 s, and all others for 100 s.
    subtasks = {"s0": {"cycles": 1e7, "input": "100 Mbit"}}
    for i in range(1, 100):
        bits = {10: "2 Mbit", 40: "100 kbit"}.get(i, "100 Mbit")
        subtasks[f"s{i}"] = {"cycles": 1e7, "after": {f"s{i - 1}": bits}}
    scenario = edge({"subtasks": subtasks, "deadline": "0.9 s"}, "best-cut")
    scenario["objective"] = {"energy": 1, "miss": 1}
    scenario["devices"]["d"] |= {
        "cpu": {"frequency": "1 GHz", "capacitance": 1e-28},
        "transmitter": {"power": "1 mW"},
    }
    assert latency_s(scenario) == pytest.approx(0.4 + 0.1 + 0.06)


@pytest.mark.parametrize(
    ("agent", "words"),
    [
        ({"model": "local", "clock": "slowest"}, "plain tasks only"),
        ({"model": "fixed", "parts": [{"target": "local", "share": 0.5}] * 2}, "runs whole"),
        *(
            (name, "They need" if "huang" in reference else f"{name} does not model task graphs")
            for name, reference in AGENTS.items()
            if not reference.startswith(("baselines", "planner", "kadota"))  # these place graphs
        ),
    ],
)
def test_what_cannot_handle_graphs_refuses_them(agent, words):
    with pytest.raises(edgelark.InputError, match=words):
        edgelark.load(edge({"subtasks": {"a": {"cycles": 1e6}}}, agent))


@pytest.mark.parametrize("name", [n for n, ref in LEARNERS.items() if "sb3" not in ref])
def test_the_papers_learners_refuse_graphs(name):
    with pytest.raises(edgelark.InputError, match=f"{name} does not model task graphs"):
        make_learner(name, {}).check(edgelark.load("video-pipeline"))
