"""A plan takes effect some time after its task's arrival."""

import pytest

import edgelark
from edgelark import Agent, Drop, Hold, Part, Place, Set, Wake

LOCAL, EDGE = Part("local"), Part("edge-0")


def scenario(times=("1 s",), task=(), station=(), cpu=(), **keys):
    """A task takes 0.2 s on its device, or 0.1 s to send and 0.05 s on the server."""
    work = dict(task) if "subtasks" in task else {"cycles": 2e8, "size": "100 kbit", **dict(task)}
    tasks = {"arrivals": {"model": "list", "times": list(times)}, **work}
    return {
        "duration": "4 s",
        "decision_delay": "30 ms",
        "radio": {"model": "fixed", "rate": "1 Mbit/s"},
        "stations": {"edge": {"server": {"frequency": "4 GHz", "price": 1}, **dict(station)}},
        "devices": {"d": {"cpu": {"frequency": "1 GHz", **dict(cpu)}, "tasks": tasks}},
    } | keys


class Plans(Agent):
    """Follows one plan, and gives a command some time later."""

    def __init__(self, plan, after_s=None, command=None):
        self.plan, self.after_s, self.command, self.ends_s = plan, after_s, command, []

    def on_task(self, task, view):
        if not isinstance(self.plan, Hold):
            self.ends_s.append(view.now_s + view.estimate(task, self.plan).delay_s)
        return [self.plan, Wake(self.after_s, task)] if self.command else self.plan

    def on_wake(self, tag, view):
        return self.command(tag, view)


@pytest.mark.parametrize(
    ("plan", "ends_s"),
    [
        (LOCAL, [1.23, 1.43, 1.63]),
        (EDGE, [1.18, 1.28, 1.38]),
        ([Part("local", 0.5), Part("edge-0", 0.5)], [1.13, 1.23, 1.33]),
    ],
)
def test_the_delay_is_held_and_estimates_are_exact_behind_other_decisions(plan, ends_s):
    tasks = edgelark.run(scenario(["1 s", "1 s", "1.01 s"]), agent := Plans(plan)).tasks
    assert list(tasks.held_s) == pytest.approx([0.03] * 3)
    assert list(tasks.end_s) == pytest.approx(ends_s)
    assert agent.ends_s == pytest.approx(ends_s)


@pytest.mark.parametrize(("arrival", "end_s"), [("1.01 s", 1.3), ("1.07 s", 1.3), ("1.08 s", 1.4)])
@pytest.mark.parametrize("plan", [LOCAL, [Part("local", 0.5)] * 2])
def test_work_starts_at_the_first_boundary_after_the_delay(plan, arrival, end_s):
    tasks = edgelark.run(scenario([arrival], slot="100 ms"), agent := Plans(plan)).tasks
    assert (tasks.held_s[0], tasks.end_s[0], *agent.ends_s) == pytest.approx((0.03, end_s, end_s))


def test_a_task_finds_the_core_that_is_freed_at_that_instant():
    data = scenario(["1 s", "1.2 s"], cpu={"queue": {"waiting_places": 0}})
    tasks = edgelark.run(data, agent := Plans(LOCAL)).tasks
    assert list(tasks.end_s) == agent.ends_s == pytest.approx([1.23, 1.43])


def test_meanwhile_it_is_placed_and_expected_and_the_stages_have_the_rest():
    seen = []

    def look(task, view):
        first = view.stages(task, LOCAL)[0]
        seen.extend([task.target, view.held, view.server("edge-0").inbound_parts])
        seen.extend([view.device("d-0").uplink.length, first.kind, first.length_s])

    edgelark.run(scenario(), Plans(EDGE, 0.01, look))
    assert seen == ["edge-0", [], 1, 0, "latency", 0.02]


@pytest.mark.parametrize("plan", [EDGE, Hold()])
@pytest.mark.parametrize(("after_s", "held_s"), [(0.0, 0.03), (0.02, 0.03), (0.05, 0.05)])
def test_place_neither_escapes_the_delay_nor_repeats_it(plan, after_s, held_s):
    agent = Plans(plan, after_s, lambda task, view: Place(task, LOCAL))
    tasks = edgelark.run(scenario(), agent).tasks
    assert (tasks.target[0], tasks.latency_s[0]) == ("local", pytest.approx(held_s + 0.2))


@pytest.mark.parametrize(
    ("task", "command", "reason"),
    [
        ({"deadline": "10 ms", "late": "drop"}, None, "deadline"),
        ({}, lambda t, _: Drop(t), "agent"),
    ],
)
def test_a_task_that_is_dropped_meanwhile_never_sets_out(task, command, reason):
    result = edgelark.run(scenario(task=task), Plans(EDGE, 0.01, command), trace=True)
    assert (result.tasks.reason[0], result.tasks.held_s[0]) == (reason, pytest.approx(0.01))
    assert not len(result.trace.find("kind start"))


def test_the_price_is_that_of_the_choice():
    agent = Plans(EDGE, 0.01, lambda task, view: Set("edge-0", price=5))
    assert edgelark.run(scenario(), agent).summary["money"] == pytest.approx(0.2)


def test_a_server_that_goes_down_meanwhile_is_found_down():
    data = scenario(task={"size": 0}, station={"outages": [{"start": "1.01 s", "duration": "1 s"}]})
    tasks = edgelark.run(data, Plans(EDGE)).tasks
    assert (tasks.reason[0], tasks.end_s[0]) == ("outage", pytest.approx(1.03))


GRAPH = {
    "subtasks": {"a": {"cycles": 2e8, "input": "100 kbit"}, "b": {"cycles": 2e8, "after": "a"}}
}


@pytest.mark.parametrize(("plan", "end_s"), [(LOCAL, 1.43), (EDGE, 1.23)])
def test_a_graph_waits_once(plan, end_s):
    class AsReady(Agent):
        def on_ready(self, subtask, view):
            return plan

    for agent in (whole := Plans(plan), AsReady()):
        tasks = edgelark.run(scenario(task=GRAPH), agent).tasks
        assert (tasks.held_s[0], tasks.end_s[0]) == pytest.approx((0.03, end_s))
    assert whole.ends_s == pytest.approx([end_s])


def test_the_trace_says_when_the_plan_took_effect():
    trace = edgelark.run(scenario(), Plans(LOCAL), trace=True).trace
    chain = trace.causes(trace.find("kind start")[0])[-3:]
    assert [(e.kind, e.time_s) for e in chain] == [("place", 1), ("effect", 1.03), ("start", 1.03)]
    assert "took effect at 1.03 s" in trace.why(0)


def test_a_delay_as_long_as_the_run_is_refused():
    with pytest.raises(edgelark.InputError, match="decision_delay"):
        edgelark.load(scenario(decision_delay="4 s"))


def test_a_deadline_within_the_delay_is_warned_of():
    warnings = edgelark.run(scenario(task={"deadline": "10 ms"})).summary["warnings"]
    assert any("shorter than decision_delay" in each for each in warnings)


def test_a_device_that_is_off_recharges_during_the_delay():
    """It needs 0.5 s to harvest the 0.5 J at which it starts."""
    data = scenario(["100 ms"], cpu={"idle_power": "2 W"})
    data["devices"]["d"] |= {
        "battery": {"capacity": "1 J", "initial": 0, "restart": 0.5},
        "harvester": {"model": "constant", "power": "1 W"},
    }
    tasks = edgelark.run(data, agent := Plans(LOCAL)).tasks
    assert list(tasks.end_s) == pytest.approx([0.7])
    assert agent.ends_s == pytest.approx([0.7])
