"""The planner beside service caches, against choices that can be worked out by hand."""

import pytest

import edgelark
from edgelark.simcore.api import displaced_by, miss_and_hit_costs


def flow(service, period_s, first_s=0.0):
    times = [f"{first_s + period_s * each} s" for each in range(int(20 / period_s))]
    return {"arrivals": {"model": "list", "times": times}, "cycles": 1e8, "service": service}


def scenario(flows, cache="1 Mbit", backhaul="20 Mbit/s", **keys):
    """A hit takes 10 ms, a miss 50 ms more, and the cloud 100 ms. The cost is the latency."""
    return {
        "duration": "20 s",
        "agent": "planner",
        "choices": ["target"],
        "objective": {"energy": 0, "miss": 0, "latency": 1},
        "radio": {"model": "fixed", "rate": "1 Gbit/s"},
        "services": {"count": 4, "size": "1 Mbit"},
        "stations": {"edge": {"server": {"frequency": "10 GHz", "cache": cache}}},
        "cloud": {"frequency": "1 GHz"},
        "backhaul": {"rate": backhaul, "latency": "0 s"},
        "devices": {name: {"tasks": tasks} for name, tasks in flows.items()},
        **keys,
    }


def targets(result, device, after_s=5.0):
    tasks = result.tasks
    return set(tasks.target[(tasks.device == device) & (tasks.arrival_s > after_s)])


def test_a_rare_service_does_not_evict_a_popular_one():
    # A miss saves the rare task 40 ms on the cloud, and costs the next popular one 50 ms.
    given = scenario({"often": flow(0, 0.25), "seldom": flow(1, 4.0, 2.1)})
    assert targets(edgelark.run(given, agent="greedy"), "seldom-0") == {"edge-0"}
    result = edgelark.run(given)
    assert (targets(result, "often-0"), targets(result, "seldom-0")) == ({"edge-0"}, {"cloud"})


def test_it_pays_for_a_fetch_that_later_tasks_repay():
    # A fetch of 0.5 s is never the soonest, but each hit after it saves 90 ms.
    given = scenario({"d": flow(0, 0.25)}, backhaul="2 Mbit/s")
    assert targets(edgelark.run(given, agent="greedy"), "d-0") == {"cloud"}
    assert targets(edgelark.run(given), "d-0") == {"edge-0"}


def test_it_fills_an_agents_cache_with_the_service_of_most_worth():
    flows = {"seldom": flow(1, 2.0), "often": flow(0, 0.25, 3.1)}
    result = edgelark.run(scenario(flows, {"capacity": "1 Mbit", "policy": "agent"}))
    tasks = result.tasks[(result.tasks.device == "often-0") & (result.tasks.arrival_s > 8)]
    assert tasks.latency_s.dropna().to_numpy() == pytest.approx(0.01)


def test_the_costs_of_a_miss_and_a_hit_are_known_whichever_it_would_be():
    found = []

    class Watcher(edgelark.Agent):
        def on_task(self, task, view):
            found.append(miss_and_hit_costs(view, task, None))
            return edgelark.Part("serving")

    edgelark.run(scenario({"d": flow(0, 10.0)}), Watcher())
    expected = {"edge-0": pytest.approx((0.06, 0.01)), "cloud": pytest.approx((0.1, 0.1))}
    assert found == [expected, expected]


@pytest.mark.parametrize(("policy", "evicted"), [("lru", 1), ("fifo", 0)])
def test_the_next_eviction_is_foreseen_and_not_changed_by_asking(policy, evicted):
    found = []

    class Watcher(edgelark.Agent):
        def on_task(self, task, view):
            cache = view.station("edge-0").cache
            found.append((displaced_by(cache, 2), cache.services))
            return edgelark.Part("serving")

    flows = {f"d{at}": flow(service, 20.0, at) for at, service in enumerate([0, 1, 0, 2, 3])}
    edgelark.run(scenario(flows, {"capacity": "2 Mbit", "policy": policy}), Watcher())
    assert [each for each, _ in found[:4]] == [[], [], [0], [evicted]]
    assert found[4][1] == (1 - evicted, 2)
