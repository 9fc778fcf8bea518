"""Wake and on_wake."""

import math
import pickle

import pytest

import edgelark
from edgelark import Agent, Drop, Hold, Part, Place, Submit, Wake
from edgelark.simcore.errors import AgentError, ImpossibleAction


def scenario(times=("1 s", "1.25 s"), **keys):
    tasks = {"arrivals": {"model": "list", "times": list(times)}, "cycles": 1e8}
    device = {"cpu": {"frequency": "1 GHz"}, "tasks": tasks}
    return {"duration": "4 s", "devices": {"d": device}} | keys


class Waits(Agent):
    def __init__(self, wait_s=0.5):
        self.wait_s = wait_s

    def on_task(self, task, view):
        return [Hold(), Wake(self.wait_s, task)]

    def on_wake(self, tag, view):
        return Place(tag, Part("local"))


class Notes(Agent):
    def __init__(self, *wakes):
        self.wakes, self.seen = wakes, []

    def on_start(self, view):
        return self.wakes

    def on_wake(self, tag, view):
        self.seen.append((view.now_s, tag, len(view.tasks)))


def test_each_task_waits_exactly_as_long_as_was_asked():
    result = edgelark.run(scenario(), Waits(0.123456789))
    assert list(result.tasks.held_s) == [0.123456789] * 2
    assert "hold" in result.summary["choices"]


def test_wakes_come_once_in_order_and_after_the_arrivals_of_their_instant():
    agent = Notes(Wake(2, "b"), Wake(1), Wake(2, "c"), Wake(-1e-17, 0), Wake(4), Wake(math.inf))
    edgelark.run(scenario(), agent)
    assert agent.seen == [(0, 0, 0), (1, None, 1), (2, "b", 0), (2, "c", 0)]


def test_a_slot_rounds_the_work_and_not_the_wake():
    tasks = edgelark.run(scenario(["1 s"], slot="200 ms"), Waits(0.25)).tasks
    assert (tasks.held_s[0], tasks.end_s[0]) == pytest.approx((0.25, 1.6))


def test_a_wake_beside_a_plan_is_a_time_limit():
    class Impatient(Agent):
        def on_task(self, task, view):
            return Part("local", 0.5), Part("local", 0.5), Wake(0.15, task)

        def on_wake(self, tag, view):
            return Drop(tag) if tag.status == "unfinished" else None

    tasks = edgelark.run(scenario(["1 s", "1 s"]), Impatient).tasks
    assert list(tasks.status) == ["on_time", "dropped"]
    assert list(tasks.end_s) == pytest.approx([1.1, 1.15])


def test_a_drop_in_a_list_is_the_answer_only_if_it_is_of_that_task():
    class Newest(Agent):
        def on_task(self, task, view):
            if task.id == 2:
                return [Drop(task), Submit("d-0")]
            return [Part("local"), *(Drop(old) for old in view.tasks if old != task)]

    tasks = edgelark.run(scenario(["1 s", "1.05 s", "2 s"]), Newest).tasks
    assert list(tasks.status) == ["dropped", "on_time", "dropped", "on_time"]


def test_each_group_is_woken_for_its_own_tasks():
    data = scenario()
    data["devices"]["e"] = data["devices"]["d"] | {"agent": {"model": Waits, "wait_s": 0.2}}
    tasks = edgelark.run(data | {"agent": Waits}).tasks
    assert list(tasks.held_s) == pytest.approx([0.5, 0.2, 0.5, 0.2])


@pytest.mark.parametrize(
    "agent", [{"model": "constant-power", "placement": Waits}, {"model": "metered", "agent": Waits}]
)
def test_an_agent_inside_another_is_woken(agent):
    assert list(edgelark.run(scenario(agent=agent)).tasks.held_s) == pytest.approx([0.5] * 2)


def test_a_fork_and_a_pickle_keep_the_wakes_and_their_tasks():
    simulation = edgelark.Simulation(scenario(), Waits)
    simulation.run_until(1.3)
    for each in (simulation.fork(), pickle.loads(pickle.dumps(simulation)), simulation):
        assert list(each.run().tasks.end_s) == pytest.approx([1.6, 1.85])


def test_the_trace_leads_from_the_arrival_through_the_wake():
    trace = edgelark.run(scenario(), Waits, trace=True).trace
    *_, arrival, wake, place = trace.causes(trace.find("kind place and task 1")[0])
    assert (arrival.kind, arrival.task, wake.kind, place.time_s) == ("arrive", 1, "wake", 1.75)
    assert "Waits, after 500 ms" in trace.describe(wake)


def test_what_if_replaces_the_place_of_a_wake():
    found = edgelark.what_if(edgelark.run(scenario(agent=Waits)), 0, ["drop"])
    assert list(found.outcomes.status) == ["on_time", "dropped"]
    assert found.others.empty


@pytest.mark.parametrize(
    ("wait_s", "said"), [(-1, "is -1"), (math.nan, "is NaN"), ("1 s", "Give a number")]
)
def test_a_bad_time_is_refused(wait_s, said):
    with pytest.raises(AgentError, match=f"on_task at 1 s.*after_s of Wake.*{said}"):
        edgelark.run(scenario(), Waits(wait_s))


def test_a_wake_needs_on_wake():
    class Deaf(Agent):
        def on_start(self, view):
            return Wake(1)

    with pytest.raises(AgentError, match=r"Deaf failed in on_start.*on_wake"):
        edgelark.run(scenario(), Deaf)
    with pytest.raises(ImpossibleAction, match="on_wake"):
        edgelark.Simulation(scenario()).view.apply(Wake(1))


@pytest.mark.parametrize("answer", [Wake(1), [Wake(1)]])
def test_a_wake_alone_is_no_answer_for_a_task(answer):
    class Vague(Notes):
        def on_task(self, task, view):
            return answer

    with pytest.raises(AgentError, match=r"beside a plan or Hold\(\)"):
        edgelark.run(scenario(), Vague())


def test_an_endless_chain_of_zero_waits_names_its_agent():
    class Restless(Notes):
        def on_wake(self, tag, view):
            return Wake(0)

    with pytest.raises(AgentError, match="Restless failed in on_wake at 2 s: time stands still"):
        edgelark.run(scenario(), Restless(Wake(2)))


def test_waiting_before_a_sample_reaches_the_least_mean_age():
    """For service times of 0 or 2 s, equally likely, it is 2√2 - 1 s. With no wait it is 2 s."""

    class Samples(Agent):
        def on_start(self, view):
            self.turn = 0
            return Wake(0)

        def on_wake(self, tag, view):
            self.turn += 1
            return Submit("d-0", cycles=[0, 0, 2e9, 2e9][self.turn % 4])  # each pair once

        def on_done(self, task, view):
            return Wake(max(2 * math.sqrt(2) - 2 - task.latency_s, 0))

    device = {"cpu": {"frequency": "1 GHz"}, "tasks": {"arrivals": "on_demand"}}
    summary = edgelark.run({"duration": "1000 s", "devices": {"d": device}}, Samples).summary
    assert summary["aoi"]["mean_s"] == pytest.approx(2 * math.sqrt(2) - 1, abs=0.01)


def test_the_placement_of_an_environment_is_woken():
    gymnasium = pytest.importorskip("gymnasium")
    data = scenario()
    device = data["devices"]["d"]
    device["tasks"] = [device["tasks"], {"name": "sample", "arrivals": "on_demand", "cycles": 1}]
    env = gymnasium.make("edgelark/Control-v0", scenario=data, placement=Waits, tick="1 s")
    env.reset(seed=1)
    info = {}
    while "summary" not in info:
        info = env.step(env.action_space.low)[-1]
    assert info["summary"]["flows"]["default"]["latency"]["mean_s"] == pytest.approx(0.6)
