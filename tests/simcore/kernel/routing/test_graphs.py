"""Graphs against hand-computed times. Devices run at 1 GHz, servers at 2, links at 1 Mbit/s."""

import gc

import pytest
from support.build import (
    FIXED,
    ONE_WATT_CPU,
    Script,
    alone,
    cell,
    device,
    holding,
    near,
    run,
    tasks,
)

import edgelark
from edgelark import Agent, AgentError, Drop, Part, Place, Schedule, Submit
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.stepper import ASK, Stepper

LOCAL, EDGE = Part("local"), Part("s-0")
DIAMOND = {
    "read": {"cycles": 1e9},
    "left": {"cycles": 2e9, "after": {"read": "1 Mbit"}},
    "right": {"cycles": 4e9, "after": {"read": "2 Mbit"}},
    "join": {"cycles": 1e9, "after": {"left": "1 Mbit", "right": "500 kbit"}},
}
SPLIT = {"read": LOCAL, "left": EDGE, "right": EDGE, "join": LOCAL}


def offloading(subtasks=DIAMOND, **keys):
    flow = tasks(0, subtasks=subtasks, **keys)
    group = device(flow, cpu=ONE_WATT_CPU, transmitter={"power": "2 W"})
    return cell(FIXED | {"downlink_rate": "1 Mbit/s"}, d=group)


def stages(result):
    row = result.tasks.iloc[0]
    names = "held", "uplink_wait", "uplink", "backhaul", "cpu_wait", "cpu", "downlink"
    return {name: row[f"{name}_s"] for name in names if row[f"{name}_s"]}


class Estimating(Script):
    def on_task(self, task, view):
        self.estimate = view.estimate(task, self.answer)
        return self.answer


def test_edges_leave_in_listed_order_and_the_last_chain_gives_the_stages():
    agent = Estimating(SPLIT)
    result = run(offloading(), agent)
    rows = result.subtasks
    assert rows["queued_s"].tolist() == near([0, 2, 4, 6.5])
    assert rows["end_s"].tolist() == near([1, 3, 6, 7.5])
    assert rows["critical"].tolist() == [True, False, True, True]
    assert rows["waited_for"].tolist()[1:] == ["read", "read", "right"]
    assert rows["target"].tolist() == ["local", "s-0", "s-0", "local"]
    assert stages(result) == near({"uplink_wait": 1, "uplink": 2, "cpu": 4, "downlink": 0.5})
    assert result.tasks["energy_j"].tolist() == near([2 * 1 + 3 * 2])
    assert [agent.estimate.delay_s, agent.estimate.energy_j] == near([7.5, 8])


def test_edges_between_servers_take_the_backhaul_and_its_latency_even_without_bits():
    graph = {
        "a": {"cycles": 2e9, "input": "1 Mbit", "at": "s-0"},
        "b": {"cycles_on": {"cloud": 8e9}, "after": {"a": "2 Mbit"}, "at": "cloud"},
        "c": {"cycles": 2e9, "after": ["b"], "output": "1 Mbit"},
    }
    far = {"cloud": {"frequency": "4 GHz"}, "backhaul": {"rate": "4 Mbit/s", "latency": "100 ms"}}
    result = run(offloading(graph) | far)
    assert stages(result) == near({"uplink": 1, "backhaul": 0.7, "cpu": 4, "downlink": 1})


def test_a_result_for_the_station_goes_up_from_the_device_only():
    scenario = offloading({"a": {"cycles": 2e9, "output": "1 Mbit"}}, result={"to": "station"})
    assert stages(run(scenario, "local")) == near({"cpu": 2, "uplink": 1})
    assert stages(run(scenario)) == near({"cpu": 1})


class OneByOne(Agent):
    def __init__(self):
        self.seen = []

    def on_ready(self, subtask, view):
        self.seen.append((subtask.name, view.now_s, view.estimate(subtask, EDGE).delay_s))
        return SPLIT[subtask.name]


def test_data_waits_for_its_consumer_to_be_placed():
    agent = OneByOne()
    result = run(offloading(), agent)
    names, times_s, delays_s = zip(*agent.seen, strict=True)
    assert names == tuple(DIAMOND)
    assert list(times_s) == near([0, 1, 1, 6])
    assert list(delays_s) == near([0.5, 2, 5, 0.5])
    # Left's data, ready at 3 s, leaves at 6 s and comes last.
    assert stages(result) == near({"held": 3, "uplink": 1, "cpu": 3, "downlink": 1})


def test_a_stepper_stops_at_each_subtask():
    class Asking(Agent):
        def on_ready(self, subtask, view):
            return ASK

    stepper = Stepper(edgelark.Simulation(offloading()).scenario, Asking())
    stepper.advance()
    while stepper.asking:
        stepper.answer(SPLIT[stepper.subtask.name])
    assert stepper.summary()["latency"]["mean_s"] == near(8)


def test_a_schedule_sets_the_order_on_a_core():
    agent = Estimating(Schedule(dict.fromkeys(DIAMOND, LOCAL), {"left": "right"}))
    result = run(offloading(), agent)
    assert result.subtasks["start_s"].tolist() == near([0, 5, 1, 7])
    assert stages(result) == near({"cpu_wait": 4, "cpu": 4})
    assert agent.estimate.delay_s == near(8)


def test_a_drop_stops_every_subtask():
    result = run(offloading(deadline="2.5 s", late="drop"), Script(SPLIT))
    assert result.subtasks["status"].tolist() == ["done", "dropped", "dropped", "dropped"]
    assert result.subtasks["cpu_s"].tolist() == near([1, 0.5, 0, 0])
    assert result.tasks["energy_j"].tolist() == near([1 + 1.5 * 2])


def test_a_held_graph_is_placed_later_and_a_started_one_starts_again():
    def place(plan):
        return lambda view: Place(view.tasks[0], plan)

    result = run(offloading(), holding({1: place(LOCAL), 3: place(EDGE)}))
    assert stages(result) == near({"held": 3, "cpu": 3})


def test_agents_see_the_graph_and_its_idle_times():
    class Looking(Agent):
        def on_task(self, task, view):
            read, left, right, join = task.subtasks.values()
            assert task.order == [read, left, right, join]
            assert (task.cycles, read.successors) == (8e9, {left: 1e6, right: 2e6})
            assert [read.state, left.state] == ["ready", "waiting"]
            assert [view.compute_s(right, each) for each in view.targets(right)] == [4, 2]
            assert view.transfer_s(task, 3e6, "s-0", "local") == near(3)
            assert view.transfer(task, "local", "s-0", 3e6) == (near(3), near(6))
            assert [view.compute_j(right, each) for each in view.targets(right)] == near([4, 0])
            return Drop(task)

    assert run(offloading(), Looking()).tasks["reason"].tolist() == ["agent"]


def test_an_edge_has_a_stage_for_each_link_and_latency():
    class Looking(Agent):
        def on_task(self, task, view):
            up, wire, latency = view.transfer_stages(task, "local", "cloud", 3e6)
            assert (up.kind, up.length_s, up.energy_j) == ("uplink", near(3), near(6))
            assert (wire.kind, wire.length_s) == ("backhaul", near(1.5))
            assert (latency.kind, latency.length_s) == ("latency", near(0.25))
            assert up.under(1e6).length_s == near(1)
            assert view.transfer_stages(task, "cloud", "cloud", 3e6) == []
            return Drop(task)

    far = {"cloud": {"frequency": "4 GHz"}, "backhaul": {"rate": "2 Mbit/s", "latency": "250 ms"}}
    assert run(offloading() | far, Looking()).tasks["reason"].tolist() == ["agent"]


def test_a_delay_and_an_energy_cost_what_the_objective_says():
    class Looking(Agent):
        def on_task(self, task, view):
            assert view.cost(task, 5, 3) == near(2 * 3 + 0.5 * 5)
            assert view.cost(task, 6, 3) == near(2 * 3 + 0.5 * 6 + 10)
            return Drop(task)

    weights = {"objective": {"energy": 2, "latency": 0.5, "miss": 10}}
    assert run(offloading(deadline="5 s") | weights, Looking()).tasks["reason"][0] == "agent"


def test_an_estimate_does_not_depend_on_the_plans_before_it():
    # Split: 1 s to read, 1 + 2 s up, 2 s for right, 0.5 s down and 1 s to join.
    # All on the server: 0.5 + 2 + 0.5 s, with left beside right.
    ordered = Schedule(SPLIT, {"left": "right"})  # left then ends at 7 s, and its data is down at 8

    class Looking(Agent):
        def on_task(self, task, view):
            plans = SPLIT, ordered, LOCAL, SPLIT, EDGE, ordered, LOCAL
            delays_s = [view.estimate(task, plan).delay_s for plan in plans]
            assert delays_s == near([7.5, 9, 8, 7.5, 3, 9, 8])
            return Drop(task)

    assert run(offloading(), Looking()).tasks["reason"].tolist() == ["agent"]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({"red": LOCAL}, 'subtask "red" is unknown.*read'),
        ({"read": LOCAL}, 'leaves out "left"'),
        (Part("local", 0.5), "no share"),
        ([Part("local", 0.5), Part("s-0", 0.5)], "one Part"),
        (SPLIT | {"read": EDGE}, '"read" is pinned at local'),
        (SPLIT | {"left": "s-0"}, 'for "left"'),
        (SPLIT | {"gpu": LOCAL}, '"gpu" has cycles only on s'),
        (Schedule(SPLIT | {"gpu": EDGE}, {"read": "join"}), "wait for each other: read > "),
        (None, "one Part, or a mapping"),
    ],
)
def test_a_bad_answer_is_explained(answer, message):
    graph = DIAMOND | {"read": {"cycles": 1e9, "at": "local"}, "gpu": {"cycles_on": {"s": 1}}}
    agent = Script()
    agent.answer = answer
    with pytest.raises(AgentError, match=message):
        edgelark.run(offloading(graph), agent)


def test_draws_depend_on_neither_the_agent_nor_other_subtasks_nor_submissions():
    def drawn(agent, **others):
        graph = others | {"a": {"cycles": {"uniform": [1e8, 2e8]}}}
        scenario = offloading(graph)
        scenario["devices"]["d"]["tasks"] |= tasks(0, 2, 4)
        rows = run(scenario, agent).subtasks
        return rows["cycles"][(rows["subtask"] == "a") & (rows["placed_s"] != 1)].tolist()

    submitting = Script(at={1: lambda view: Submit("d-0")})
    assert drawn("local") == drawn("offload", b={"cycles": {"exponential": 1}}) == drawn(submitting)
    assert len(set(drawn("local"))) == 3


def test_a_long_chain_that_takes_no_time_needs_no_deep_stack():
    chain = {f"t{i}": {"cycles": 0, "after": [f"t{i - 1}"]} for i in range(1, 1500)}
    result = edgelark.run(alone(tasks(0, subtasks={"t0": {"cycles": 1e9}} | chain)), trace=False)
    assert result.summary["latency"]["mean_s"] == near(1)


def test_offered_load_counts_subtasks_and_edges():
    scenario = offloading(DIAMOND | {"read": {"cycles": 1e8, "at": "local"}})
    scenario["devices"]["d"]["tasks"]["arrivals"] = {"model": "periodic", "period": "1 s"}
    warnings = " ".join(edgelark.run(scenario).summary["warnings"])
    assert "uplink of d-0 is 3" in warnings
    assert "server of s-0 is 1.75" in warnings


def test_subtasks_on_one_server_share_the_fetch_of_their_service():
    graph = {"a": {"cycles": 2e9}, "b": {"cycles": 2e9}, "c": {"cycles": 2e9, "after": ["a", "b"]}}
    scenario = offloading(graph, service=0) | {
        "services": {"count": 1, "size": "3 Mbit"},
        "cloud": {"frequency": "1 GHz"},
        "backhaul": {"rate": "1 Mbit/s"},
    }
    scenario["stations"]["s"]["server"]["cache"] = {"capacity": "3 Mbit"}
    agent = Estimating(EDGE)
    assert stages(run(scenario, agent)) == near({"backhaul": 3, "cpu": 2})
    assert agent.estimate.delay_s == near(5)


def test_each_target_of_a_graph_with_pins_can_be_chosen():
    offered = set()

    class Last(edgelark.Agent):
        def on_task(self, task, view):
            offered.update(view.targets(task))
            return edgelark.Part(view.targets(task)[-1])

    edgelark.run("video-pipeline", Last(), overrides={"duration": "1 s", "warmup": "0 s"})
    assert offered == {"local", "edge-0", "cloud"}


def test_an_ended_graph_is_freed_without_the_garbage_collector():
    def parts_in_memory():
        return sum(type(each) is PartState for each in gc.get_objects())

    class Counting(Agent):
        def on_task(self, task, view):
            counts.append(parts_in_memory())
            return SPLIT

    counts, scenario = [], offloading() | {"duration": "40 s"}
    scenario["devices"]["d"]["tasks"]["arrivals"]["times"] = ["0 s", "10 s", "20 s", "30 s"]
    run(scenario, Counting())
    assert counts[3] <= counts[1]
