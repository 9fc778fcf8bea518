"""The showcase is in a steady state, and tells the agents apart."""

from itertools import combinations

import pytest

import edgelark

STATIC = ("local", "offload", "cloud")
ADAPTIVE = ("greedy", "lyapunov")


@pytest.fixture(scope="module", params=[1, 2], ids="seed {}".format)
def runs(request):
    return {a: edgelark.run("campus", agent=a, seed=request.param) for a in STATIC + ADAPTIVE}


@pytest.mark.parametrize("seed", range(1, 21))
def test_it_is_in_a_steady_state_and_warns_of_nothing(seed):
    assert edgelark.run("campus", seed=seed).summary["warnings"] == []


def test_every_agent_meets_the_same_tasks_and_sun(runs):
    drawn = ["device", "flow", "arrival_s", "size_bits", "cycles"]
    for one, other in combinations(runs.values(), 2):
        assert one.tasks[drawn].equals(other.tasks[drawn])
        assert list(one.devices.harvested_j) == pytest.approx(list(other.devices.harvested_j))


def test_local_and_cloud_cost_most(runs):
    cost = {agent: run.summary["cost"] for agent, run in runs.items()}
    assert max(cost[a] for a in ("offload", *ADAPTIVE)) < min(cost["local"], cost["cloud"])


def test_agents_that_watch_the_queues_cost_least_over_ten_seeds():
    """Under a seed that crowds no server, `offload` does as well."""
    cost = {
        agent: sum(edgelark.run("campus", agent, seed).summary["cost"] for seed in range(1, 11))
        for agent in ("offload", *ADAPTIVE)
    }
    assert max(cost[a] for a in ADAPTIVE) < cost["offload"]


def test_each_static_agent_fails_in_its_own_way(runs):
    local, offload, cloud = (runs[agent].summary for agent in STATIC)
    assert local["energy"]["device_j"] > 2 * offload["energy"]["device_j"]
    assert local["off_share"] > 2 * offload["off_share"]
    # 80 ms of backhaul and a median of 37.5 ms on a core leave 2.5 ms of a headset's 120 ms.
    assert cloud["groups"]["headset"]["deadline_miss_rate"] > 0.5
    misses = {a: runs[a].summary["groups"]["headset"]["deadline_miss_rate"] for a in runs}
    assert misses["offload"] > misses["greedy"]


def test_queues_form_for_cores_and_for_the_radio(runs):
    tasks = runs["greedy"].tasks
    assert (tasks.cpu_wait_s > 0).mean() > 0.05
    assert (tasks.uplink_wait_s > 0).mean() > 0.01


def test_batteries_run_out_under_every_agent(runs):
    for run in runs.values():
        assert (run.devices.off_s > 1).any()
        assert (run.tasks.off_s > 0).any()
