"""A task that arrives behind others, when nothing follows, takes just what its estimate said."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from support.build import CPU, FIXED, OFDMA, SHARED, alone, cell, column, near, run, sender, tasks

import edgelark
from edgelark import Agent, Part

ORDERS = ["fcfs", "lcfs", "edf", "priority", "shortest"]


class AsksLast(Agent):
    def __init__(self, plans=None):
        self.plans = plans or [Part("serving")]

    def on_task(self, task, view):
        plan = self.plans[task.id % len(self.plans)]
        self.task, self.estimate = task, view.estimate(task, plan)
        return plan


@st.composite
def queues(draw, shares=()):
    order = draw(st.sampled_from([*ORDERS, *shares]))
    if order in shares:
        return order
    queue = {"order": order, "preemptive": order != "fcfs" and draw(st.booleans())}
    if draw(st.integers(0, 3)) == 0:
        overflow = draw(st.sampled_from(["drop_new", "drop_oldest"]))
        queue |= {"waiting_places": draw(st.integers(1, 4)), "overflow": overflow}
    return queue


@st.composite
def crowds(draw):
    """Up to three devices bring up to twelve tasks within about a second."""
    flow = {
        "size": draw(st.sampled_from([0, {"uniform": ["10 kbit", "300 kbit"]}])),
        "cycles": {"uniform": [1e8, 9e8]},
        "priority": {"uniform": [0, 1]},
        "deadline": {"uniform": ["500 ms", "5 s"]},
        "result": {"size": draw(st.sampled_from([0, "50 kbit"]))},
    }
    late = draw(st.sampled_from(["finish", "drop"]))
    others = flow | {"arrivals": {"model": "poisson", "rate": "9 /s", "limit": 4}, "late": late}
    last = flow | tasks(draw(st.sampled_from([1.1, 1.5, 2])), name="last")
    if draw(st.booleans()):
        data = {"a": {"cycles": 2e8, "input": "90 kbit"}, "b": {"cycles": 3e8, "after": {"a": 0}}}
        subtasks = data | {"c": {"cycles": 1e8, "after": {"a": 0}, "output": "30 kbit"}}
        last = {key: last[key] for key in ("name", "arrivals", "deadline", "priority")}
        last["subtasks"] = subtasks
    device = {
        "cpu": CPU | {"queue": draw(queues(["processor_sharing"])), "capacitance": 1e-27},
        "transmitter": {"power": "1 W", "queue": draw(queues())},
    }
    server = CPU | {"cores": draw(st.integers(1, 3))}
    server["queue"] = draw(queues(["processor_sharing", "device_sharing"]))
    devices = {
        "crowd": device | {"count": draw(st.integers(0, 2)), "tasks": others},
        "d": device | {"tasks": [others, last]},
    }
    scenario = cell(FIXED | {"downlink_rate": "1 Mbit/s"}, **devices)
    scenario |= {"stations": {"s": {"server": server}}, "cloud": server, "duration": "60 s"}
    scenario["backhaul"] = draw(st.sampled_from([{"latency": "30 ms"}, {"rate": "1 Mbit/s"}]))
    targets = draw(st.lists(st.sampled_from(["local", "serving", "cloud"]), min_size=1, max_size=2))
    return scenario | {"seed": draw(st.integers(0, 999))}, [Part(each) for each in targets]


@given(crowds())
def test_under_any_order_on_every_resource(crowd):
    scenario, plans = crowd
    edgelark.run(scenario, agent := AsksLast(plans))
    task, estimate = agent.task, agent.estimate
    if task.flow != "last":
        return
    if task.status == "dropped":
        assert estimate.delay_s == math.inf
    else:
        assert task.latency_s == approx(estimate.delay_s, abs=5e-8)
        assert task.energy_j == approx(estimate.energy_j, abs=1e-7)


@pytest.mark.parametrize("behind", [9, 200])
@pytest.mark.parametrize(("preemptive", "delay_s"), [(False, 0.75), (True, 0.25)])
def test_an_urgent_task_overtakes_a_queue_of_any_length(behind, preemptive, delay_s):
    slow = tasks(*[0] * (behind + 1), work_s=[1], deadline="1 h", name="slow")
    urgent = tasks(0.5, work_s=[0.25], deadline="1 s", name="urgent")
    scenario = alone([slow, urgent], CPU | {"queue": {"order": "edf", "preemptive": preemptive}})
    edgelark.run(scenario, agent := AsksLast([Part("local")]))
    assert [agent.estimate.delay_s, agent.task.latency_s] == near([delay_s] * 2)


def test_a_task_waits_for_the_first_free_core_and_not_for_the_mean_backlog():
    # The cores are busy until 1.1 s and 5.2 s. The third task takes the first, for 1 s.
    flow = tasks(0, 0.1, 0.5, work_s=[2, 10, 2], size="100 kbit")
    edgelark.run(cell(SHARED, d=sender(flow)), agent := AsksLast())
    assert [agent.estimate.delay_s, agent.task.latency_s] == near([1.1 + 1 - 0.5] * 2)


def test_a_graph_and_the_same_work_as_parts_agree():
    # Four equal pieces of 1 s share three cores.
    cpu = CPU | {"cores": 3, "queue": "processor_sharing"}
    graph = tasks(0, subtasks={name: {"cycles": 1e9} for name in "abcd"})
    for flow, plan in [(graph, Part("local")), (tasks(0, work_s=[4]), [Part("local", 0.25)] * 4)]:
        run(alone(flow, cpu), agent := AsksLast([plan]))
        assert agent.estimate.delay_s == near(4 / 3)


@pytest.mark.parametrize(("deadline_s", "miss"), [(9, 0.5**3), (2.6, 0.5**2), (1.6, 0.5), (1, 1)])
def test_an_upload_is_priced_by_its_chance_to_get_through_in_time(deadline_s, miss):
    # Each of up to three attempts takes 1 s and 1 J, and the server 0.5 s.
    radio = FIXED | {"loss": {"probability": 0.5, "retries": 2}}
    flow = tasks(0, work_s=[1], mbit=[1], deadline=f"{deadline_s} s")
    scenario = cell(radio, d={"transmitter": {"power": "1 W"}, "tasks": flow})
    run(scenario | {"objective": {"energy": 1, "miss": 100}}, agent := AsksLast())
    assert agent.estimate.cost == approx(1.75 + 100 * miss)


def test_greedy_keeps_a_task_that_it_could_lose():
    device = {"cpu": CPU | {"capacitance": 1e-27}, "transmitter": {"power": "1 mW"}}
    flow = tasks(0, work_s=[1], mbit=[1], deadline="5 s")
    scenario = cell(FIXED | {"loss": {"probability": 0.1}}, d=device | {"tasks": flow})
    assert column(run(scenario | {"objective": {"miss": 20}}, "greedy"), "target") == ["local"]
    assert column(run(scenario | {"objective": {"miss": 5}}, "greedy"), "target") == ["s-0"]


@pytest.mark.parametrize(("capacity_mbit", "load"), [(2, "1.6"), (10, None)])
def test_fetches_count_as_load(capacity_mbit, load):
    # Of ten services that are asked for alike, a cache of two lacks 80%: 2 /s × 0.8 × 1 s.
    flow = {"arrivals": {"model": "poisson", "rate": "2 /s"}, "cycles": 1, "service": {"zipf": 0}}
    scenario = cell(d={"tasks": flow}) | {"services": {"count": 10, "size": "1 Mbit"}}
    scenario["stations"]["s"]["server"]["cache"] = {"capacity": f"{capacity_mbit} Mbit"}
    warnings = run(scenario | {"backhaul": {"rate": "1 Mbit/s"}}).summary["warnings"]
    loads = [text.split(" is ")[1][:3] for text in warnings if "load on the backhaul" in text]
    assert [round(float(each), 1) for each in loads] == ([approx(1.6, abs=0.11)] if load else [])


def test_a_stage_is_a_function_of_amount_power_width_and_clock():
    class Looks(Agent):
        def on_task(self, task, view):
            up, server = view.stages(task, Part("serving"))
            self.found = [
                up.under(power_w=3).length_s,
                up.under(power_w=2, subcarriers=2).length_s,
                up.under(amount=4e6, power_w=3).energy_j,
                server.under(frequency_hz=5e8).length_s,
            ]
            return Part("serving")

    sender = {"transmitter": {"power": "3 W", "subcarriers": 1}}
    run(cell(OFDMA, d=sender | {"tasks": tasks(0, work_s=[1], mbit=[2])}), agent := Looks())
    assert agent.found == near([1, 1, 6, 2])
