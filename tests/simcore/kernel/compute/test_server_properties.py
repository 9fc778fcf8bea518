"""What holds for every scenario whose processors have memory, batches and a busy power."""

import copy
import math

from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from support.build import CPU, FIXED, run, tasks
from support.chaos import Chaos
from support.contents import outcome
from support.graphs import graph_scenarios
from support.links import with_links
from support.objective import with_terms
from support.scenarios import BUILT_IN, QUEUES, among, scenarios
from support.servers import check_memory, equipped, with_servers

import edgelark
from edgelark import Agent, Part

FEWER = settings(max_examples=settings().max_examples // 4)


@given(with_servers(with_terms(scenarios() | with_links(scenarios()))))
def test_balances_hold(scenario):
    run(scenario)


@FEWER
@given(with_servers(graph_scenarios()))
def test_balances_hold_for_graphs(scenario):
    run(scenario)


class OnOneCore(Chaos):
    def part(self, task, share, view):
        return super().part(task, share, view)._replace(cores=1)


@given(with_servers(scenarios(st.just(Chaos))))
def test_memory_is_never_overdrawn(scenario):
    for group in scenario["devices"].values():
        group.pop("agent", None)
    scenario.pop("choices", None)
    check_memory(scenario, run(scenario, OnOneCore))


@FEWER
@given(with_servers(scenarios()), among(0, 0.1, 0.55, 1.3))
def test_a_fork_goes_on_as_the_run_does(scenario, time_s):
    simulation = edgelark.Simulation(scenario, trace=True)
    simulation.run_until(time_s)
    assert outcome(simulation.fork().run()) == outcome(simulation.run())


@FEWER
@given(with_servers(scenarios(BUILT_IN)))
def test_tracing_changes_nothing(scenario):
    assert edgelark.run(scenario, trace=True).summary == edgelark.run(scenario, trace=False).summary


class AsksLast(Agent):
    def __init__(self, plan):
        self.plan = plan

    def on_task(self, task, view):
        if task.flow != "last":
            return Part("s-0")
        self.task, self.estimate = task, view.estimate(task, self.plan)
        return self.plan


@st.composite
def crowds(draw):
    """Some tasks on their way to one server, and a last one. No two things happen at once."""
    queue = draw(
        QUEUES.filter(lambda q: isinstance(q["order"], str)) | st.just("processor_sharing")
    )
    server = draw(equipped(CPU | {"cores": draw(among(1, 2, 3)), "queue": queue}))
    flow = {
        "cycles": {"uniform": [5e7, 6e8]},
        "size": {"uniform": ["10 kbit", "300 kbit"]},
        "memory": {"choice": ["1 GB", "2 GB", "3 GB"]},
        "priority": {"uniform": [1, 9]},
    }
    late = {"deadline": {"uniform": ["0.3 s", "2 s"]}, "late": draw(among("drop", "finish"))}
    groups = {
        "a": {"count": draw(st.integers(1, 4)), "tasks": tasks(0, 0.13) | flow | late},
        "b": {"tasks": tasks(draw(among(0.2, 0.45)), name="last") | flow},
    }
    scenario = {"duration": "30 s", "seed": draw(st.integers(0, 999)), "radio": FIXED}
    return copy.deepcopy(scenario | {"stations": {"s": {"server": server}}, "devices": groups})


@given(crowds(), among([Part("s-0")], [Part("s-0")], [Part("s-0", 0.4), Part("s-0", 0.6)]))
def test_an_estimate_is_exact_if_nothing_else_arrives(scenario, plan):
    edgelark.run(scenario, agent := AsksLast(plan))
    latency_s = math.inf if agent.task.status == "dropped" else agent.task.latency_s
    assert agent.estimate.delay_s == approx(latency_s, abs=5e-8)
