"""Caches, by hand. A service is 1 Mbit, so that a fetch takes 1 s on the link and 0.5 s after."""

import pytest
from support.build import Script, column, each, near, run, tasks

import edgelark
from edgelark import AgentError, Cache, InputError, Part, Submit
from edgelark.validation.caches import king_hit_rate

EDGE = Part("s-0")


def cached(times_s, services, policy="lru", room=2, station=None, **keys):
    flow = tasks(*times_s, work_s=[0.1], service=each(services)) | keys
    server = {"cores": 4, "frequency": "1 GHz"}
    server["cache"] = {"capacity": f"{room} Mbit", "policy": policy}
    return {
        "duration": "40 s",
        "agent": "offload",
        "radio": {"model": "fixed", "rate": "1 Mbit/s"},
        "services": {"count": 4, "size": "1 Mbit"},
        "stations": {"s": {"server": server} | (station or {})},
        "backhaul": {"rate": "1 Mbit/s", "latency": "0.5 s"},
        "devices": {"d": {"tasks": flow}},
    }


class Estimating(Script):
    def on_task(self, task, view):
        view.record("delay_s", view.estimate(task, self.answer).delay_s)
        return self.answer


@pytest.mark.parametrize(
    ("policy", "hits"), [("lru", "-+-+----"), ("fifo", "-+-+-+-+"), ("lfu", "-+-+--+-")]
)
def test_each_policy_evicts_its_own_service(policy, hits):
    # When 2 comes, FIFO evicts 0 and the others 1. When 1 is back, LRU evicts 0 and LFU 2.
    # FIFO makes room for 0 by evicting 1, so it still has 2 at the end.
    services = [0, 0, 1, 0, 2, 1, 0, 2]
    result = run(cached(range(0, 16, 2), services, policy))
    assert column(result, "backhaul_s") == near([0 if hit == "+" else 1.5 for hit in hits])
    assert column(result, "service") == services
    assert result.summary["cache_hit_rate"] == hits.count("+") / 8


def test_one_fetch_serves_all_who_wait_and_estimates_know_of_it():
    result = run(cached([0, 0.25, 0.5, 0.75, 1.25, 3], [0, 0, 1, 1, 0, 1]), Estimating(EDGE))
    latencies_s = [1.6, 1.35, 2.1, 1.85, 0.35, 0.1]
    assert column(result, "latency_s") == near(latencies_s)
    assert result.series["value"].tolist() == near(latencies_s)
    assert result.stations[["cache_hits", "cache_misses"]].values.tolist() == [[1, 5]]


def test_parts_of_one_task_share_a_fetch_in_their_estimate():
    # The uploads end at 0.5 s and 1 s. The fetch that the first begins ends at 2 s.
    halves = [Part("s-0", 0.5), Part("s-0", 0.5)]
    result = run(cached([0], [0], size="1 Mbit"), Estimating(halves))
    assert column(result, "latency_s") == result.series["value"].tolist() == near([2.05])


def test_a_graph_fetches_its_service_once_for_each_server():
    scenario = cached([0], [0], subtasks={"a": {"cycles": 1e8}, "b": {"cycles": 1e8}})
    flow = scenario["devices"]["d"]["tasks"]
    flow["subtasks"]["c"] = {"cycles": 1e8, "after": ["a", "b"]}
    del flow["cycles"]
    result = run(scenario, Estimating(EDGE))
    assert result.stations[["cache_hits", "cache_misses"]].values.tolist() == [[1, 2]]
    assert column(result, "latency_s") == near([1.7])
    assert result.series["value"].tolist() == near([1.7])


@pytest.mark.parametrize("form", ["whole", "halves", "graph"])
def test_estimates_of_a_fetch_count_whole_slots_between_boundaries_too(form):
    # The fetch is sent from 0.4 s to 1.4 s, and its latency takes the slots from 1.6 s to 2.4 s.
    times_s = [0.1, 0.2, 0.5, 0.8, 1.3, 1.5, 1.7, 2.3]
    scenario = cached(times_s, [0] * 8) | {"slot": "0.4 s"}
    scenario["stations"]["s"]["server"]["cores"] = "unlimited"
    if form == "graph":
        flow = scenario["devices"]["d"]["tasks"]
        flow["subtasks"] = {"a": {"cycles": 1e8}}
        del flow["cycles"]
    result = run(scenario, Estimating([Part("s-0", 0.5)] * 2 if form == "halves" else EDGE))
    latencies_s = [2.8 - time_s for time_s in times_s]
    assert column(result, "latency_s") == near(latencies_s)
    assert result.series["value"].tolist() == near(latencies_s)


def test_a_fetch_survives_the_drop_of_the_task_that_began_it():
    result = run(cached([0, 1, 2], [0], deadline=each([0.5, 1, 1], "s"), late="drop"))
    assert column(result, "status") == ["dropped", "on_time", "on_time"]
    assert column(result, "backhaul_s") == near([0.5, 0.5, 0])


def test_a_service_larger_than_the_cache_is_fetched_each_time_and_evicts_nothing():
    scenario = cached([0, 5, 10, 15], [0, 1, 1, 0])
    scenario["services"]["size"] = each([1, 3], "Mbit")
    assert column(run(scenario), "backhaul_s") == near([1.5, 3.5, 3.5, 0])


def test_a_cache_and_its_fetches_outlast_an_outage():
    outages = {"outages": [{"start": "1 s", "duration": "2 s"}]}
    result = run(cached([0, 4], [0], station=outages))
    assert result.tasks.reason[0] == "outage"
    assert result.tasks.latency_s[1] == near(0.1)


def test_a_stations_own_task_needs_its_service_too():
    scenario = cached([], [0])
    scenario["stations"]["s"]["tasks"] = tasks(0, work_s=[0.1], service=1)
    assert column(run(scenario, Script()), "latency_s") == near([1.6])


def test_under_an_agent_a_miss_stores_nothing_and_additions_are_fetched():
    seen = {}
    at = {
        4: lambda view: Cache("s-0", [1, 0]),  # they arrive at 5.5 s and 6.5 s
        6: lambda view: seen.update(fetching=view.stations[0].cache.fetching),
        8: lambda view: Cache(view.stations[0], [1]),
        9: lambda view: seen.update(held=view.stations[0].cache.services),
    }
    result = run(cached([0, 2, 6, 7, 9], [0], "agent"), Script(EDGE, at))
    assert column(result, "backhaul_s") == near([1.5, 1.5, 0.5, 0, 1.5])
    assert seen == {"fetching": {0: 0.5}, "held": (1,)}


@pytest.mark.parametrize(
    ("policy", "services", "words"),
    [("lru", [0], "under lru"), ("agent", [0, 1, 2], "Leave some"), ("agent", [4], "service")],
)
def test_an_impossible_cache_command_is_refused(policy, services, words):
    with pytest.raises(AgentError, match=words):
        run(cached([0], [0], policy), Script(EDGE, {0: lambda view: Cache("s-0", services)}))


def test_hits_and_misses_count_from_the_end_of_the_warm_up():
    scenario = cached([0, 2, 4, 6], [0, 0, 0, 1]) | {"warmup": "3 s"}
    assert run(scenario).summary["cache_hit_rate"] == 0.5


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"backhaul": None}, "nowhere to fetch from"),
        ({"services": None}, "needs services"),
        ({"services.count": 2}, "numbered from 0 to 1"),
        ({"devices.d.tasks.service": {"exponential": 5}}, "max: 3"),
        ({"devices.d.tasks.service": None}, "no flow has a service"),
        ({"cloud": {"frequency": "1 GHz", "cache": "1 MB"}}, "server alone"),
    ],
)
def test_what_cannot_work_is_refused(change, words):
    with pytest.raises(InputError, match=words):
        edgelark.load(cached([0], [2]), change)


def test_why_tells_of_a_fetch_and_the_report_of_hit_rates(tmp_path):
    result = run(cached([0, 2, 4, 4.5], [0, 1, 0, 0], room=1), out=tmp_path / "run")
    why = str(result.trace.why(3))
    assert "lacked service 0, which it had evicted at 3.5 s" in why
    assert "under way since 4 s" in why
    assert "Hit rate of each cache" in (tmp_path / "run" / "report.html").read_text("utf-8")


def test_kings_formula_agrees_with_a_sum_by_hand():
    assert king_hit_rate(3, 2, 1) == pytest.approx(448 / 605)


def test_attributes_reach_agents_and_tables(tmp_path):
    attributes = {"kind": each(["a", "b"]), "worth": {"uniform": [1, 2]}}
    scenario = cached([0, 1], [0], station={"attributes": {"price": 2}}, attributes=attributes)

    class Reader(Script):
        def on_task(self, task, view):
            view.record(task.attributes["kind"], view.stations[0].attributes["price"])
            return EDGE

    submit = Submit("d-0", service=3, attributes={"kind": "c", "worth": 7})
    result = run(scenario, Reader(at={5: lambda view: submit}), out=tmp_path / "r", report=False)
    assert result.summary["custom"] == {"a": 2, "b": 2, "c": 2}
    assert column(result, "attributes.kind") == ["a", "b", "c"]
    assert column(result, "service") == [0, 0, 3]
    assert result.stations["attributes.price"].tolist() == [2]
    written = edgelark.load(scenario).plain()
    assert edgelark.load(written).plain() == written
    del attributes["kind"]  # an attribute's draws follow its name
    assert [*column(run(scenario), "attributes.worth"), 7] == column(result, "attributes.worth")


def test_a_task_file_gives_services_and_attributes(tmp_path):
    (path := tmp_path / "tasks.csv").write_text("t,app,worth\n0,2,0.5\n3,1,4\n")
    arrivals = {"model": "file", "file": str(path), "time": {"column": "t", "unit": "s"}}
    keys = {"service": {"column": "app"}, "attributes": {"worth": {"column": "worth"}}}
    found = run(cached([], [0], arrivals=arrivals, **keys)).tasks
    assert found[["service", "attributes.worth"]].values.tolist() == [[2, 0.5], [1, 4]]
