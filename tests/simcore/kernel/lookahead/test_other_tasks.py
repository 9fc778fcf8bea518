"""Which other work an estimate counts, and that asking for one changes nothing."""

import random

import pytest
from support.build import CPU, FIXED, Script, alone, cell, column, device, near, run, tasks

import edgelark
from edgelark import Agent, Part, Place

LOCAL, SERVING = Part("local"), Part("serving")
TWO_WAY = FIXED | {"downlink_rate": "1 Mbit/s"}


class Asks(Agent):
    """Gives the tasks these plans in turn, and the last plan to all that follow."""

    def __init__(self, *plans):
        self.plans = plans

    def on_task(self, task, view):
        plan = self.plans[min(task.id, len(self.plans) - 1)]
        self.task, self.estimate = task, view.estimate(task, plan)
        return plan


def last_delays_s(scenario, *plans):
    """Return the last task's estimated and actual delay."""
    edgelark.run(scenario, agent := Asks(*plans))
    return [agent.estimate.delay_s, agent.task.latency_s]


def chain(length):
    later = {f"s{n}": {"cycles": 1e9, "after": {f"s{n - 1}": 0}} for n in range(1, length)}
    return {"s0": {"cycles": 1e9}} | later


def with_server(scenario, **keys):
    scenario["stations"]["s"]["server"] = CPU | keys
    return scenario


@pytest.mark.parametrize(("capacity", "delay_s"), [("2 Mbit", 1 + 3), ("0.5 Mbit", 3 * (1 + 1))])
def test_a_chain_fetches_its_service_once_if_the_cache_keeps_it(capacity, delay_s):
    scenario = cell(a=device(tasks(0, subtasks=chain(3), service=0)))
    scenario |= {"services": {"count": 2, "size": "1 Mbit"}, "backhaul": {"rate": "1 Mbit/s"}}
    with_server(scenario, cache={"capacity": capacity})
    assert last_delays_s(scenario, SERVING) == near([delay_s] * 2)


def test_a_preemptive_last_first_uplink_keeps_its_order():
    # The second upload ends at 1.1 s and holds the server until 6.1 s. The first comes at 5 s.
    sender = device(tasks(0, 0.1, work_s=[1, 5], mbit=[4, 1]))
    sender["transmitter"] = sender.get("transmitter", {}) | {
        "queue": {"order": "lcfs", "preemptive": True}
    }
    scenario = with_server(cell(a=sender, b=device(tasks(0.2, work_s=[1], mbit=[2]))))
    assert last_delays_s(scenario, SERVING) == near([6.1 + 1 - 0.2] * 2)


@pytest.mark.parametrize(
    ("work", "queue", "delay_s"),
    [
        ({"work_s": [4]}, "fcfs", 4),
        ({"work_s": [4]}, "processor_sharing", 4),
        ({"work_s": [4]}, {"waiting_places": 0}, 4),
        ({"subtasks": chain(3)}, "fcfs", 3),
    ],
)
def test_a_placed_task_does_not_queue_behind_itself(work, queue, delay_s):
    found = []

    def again(view):
        found.append(view.estimate(view.tasks[0], LOCAL).delay_s)
        return Place(view.tasks[0], LOCAL)

    result = run(alone(tasks(0, **work), CPU | {"queue": queue}), Script(LOCAL, {1: again}))
    assert [*found, column(result, "end_s")[0] - 1] == near([delay_s] * 2)


def test_a_placed_task_leaves_a_long_backlog():
    found = []
    ask = {1: lambda view: found.append(view.estimate(view.tasks[0], LOCAL).delay_s)}
    run(alone(tasks(*[0] * 41, work_s=[4] + [0.1] * 40)), Script(LOCAL, ask))
    assert found == near([40 * 0.1 + 4])


@pytest.mark.parametrize("length", [6, 8, 40])
def test_subtasks_that_are_not_ready_are_not_ahead(length):
    # Only the five first subtasks are in the queue, and 0.5 s of them is done.
    graphs = tasks(*[0] * 5, subtasks=chain(length), name="graphs")
    scenario = alone([graphs, tasks(0.5, work_s=[1], name="plain")])
    assert last_delays_s(scenario, LOCAL) == near([4.5 + 1] * 2)


def test_a_task_that_still_downloads_gets_to_the_server_first():
    # It is there from 1 s to 6 s.
    first = device(tasks(0, work_s=[5], download="1 Mbit"))
    scenario = with_server(cell(TWO_WAY, a=first, b=device(tasks(0.5, work_s=[1], mbit=[1]))))
    assert last_delays_s(scenario, SERVING) == near([6 + 1 - 0.5] * 2)


def test_a_task_that_still_uploads_gets_to_the_wire_first():
    # It is on the wire from 1 s to 11 s.
    flows = {name: tasks(at_s, work_s=[1], mbit=[1]) for name, at_s in [("a", 0), ("b", 0.5)]}
    scenario = cell(a=device(flows["a"]), b=device(flows["b"]))
    scenario |= {"cloud": CPU | {"cores": "unlimited"}, "backhaul": {"rate": "0.1 Mbit/s"}}
    scenario["duration"] = "60 s"
    assert last_delays_s(scenario, Part("cloud")) == near([11 + 10 + 1 - 0.5] * 2)


def test_a_task_that_still_computes_sends_its_result_up_first():
    # It holds the uplink from 1 s to 6 s. The other's download ends at 1.5 s.
    first = tasks(0, work_s=[1], name="first", result={"size": "5 Mbit", "to": "station"})
    last = tasks(0.5, work_s=[1], mbit=[1], name="last", download="1 Mbit")
    scenario = with_server(cell(TWO_WAY, a=device([first, last])))
    assert last_delays_s(scenario, LOCAL, SERVING) == near([6 + 1 + 1 - 0.5] * 2)


class LeastLeft:
    def rank(self, work):
        return work.remaining


class LeastInAll:
    def rank(self, work):
        return work.total


@pytest.mark.parametrize(("order", "delay_s"), [(LeastLeft, 4 + 3 - 0.1), (LeastInAll, 2 + 3)])
def test_a_users_order_preempts_by_what_it_will_see(order, delay_s):
    # The 3 s task comes at 2.1 s, when 1.9 s of the 4 s task are left.
    scenario = cell(a=device(tasks(0, 0.1, work_s=[4, 3], mbit=[0, 2])))
    with_server(scenario, queue={"order": order, "preemptive": True})
    assert last_delays_s(scenario, SERVING) == near([delay_s] * 2)


class Lottery:
    def __init__(self):
        self.rng = random.Random(1)

    def rank(self, work):
        return self.rng.random()


class LotteryWithGenerator(Lottery):
    def __init__(self):
        super().__init__()
        self.cannot_be_copied = (number for number in range(3))


@pytest.mark.parametrize("order", [Lottery, LotteryWithGenerator])
@pytest.mark.parametrize("plan", [LOCAL, [Part("local", 0.5)] * 2])
def test_estimates_do_not_change_an_order_that_has_state(order, plan):
    scenario = alone(tasks(0, 0.1, 0.2, 0.3, 0.4, work_s=[1]), CPU | {"queue": {"order": order}})
    asked, unasked = edgelark.run(scenario, Asks(plan)), edgelark.run(scenario, Script(plan))
    assert column(asked, "end_s") == column(unasked, "end_s")


def test_a_subtask_sees_another_whose_data_is_on_its_way():
    class AsksWhenReady(Agent):
        def on_task(self, task, view):
            self.task = task
            return {}

        def on_ready(self, subtask, view):
            self.estimate = view.estimate(subtask, SERVING)
            return SERVING

    # The first is on the server from 1 ms to 5.001 s.
    first = tasks(0, subtasks={"a": {"cycles": 5e9, "input": "1 kbit"}})
    last = tasks(0.0005, subtasks={"a": {"cycles": 1e9, "input": "1 kbit"}})
    edgelark.run(with_server(cell(a=device(first), b=device(last))), agent := AsksWhenReady())
    assert agent.task.latency_s == near(5.001 + 1 - 0.0005)
    assert agent.estimate.delay_s == pytest.approx(agent.task.latency_s, abs=0.001)
