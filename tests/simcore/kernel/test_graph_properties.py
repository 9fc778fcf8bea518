"""What holds for random graphs, with handovers, outages, losses and empty batteries."""

import copy
import math
import pickle

from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from support.build import run
from support.contents import outcome
from support.graphs import GraphChaos, check_subtasks, graph_scenarios
from support.scenarios import still

import edgelark
from edgelark import Submit

HALF = settings(max_examples=settings().max_examples // 2)
FEWER = settings(max_examples=settings().max_examples // 4)


@HALF
@given(graph_scenarios([GraphChaos, GraphChaos, "offload", "greedy"]))
def test_subtasks_keep_their_order_and_the_balances_hold(scenario):
    check_subtasks(scenario, run(scenario))


@FEWER
@given(graph_scenarios(), st.sampled_from([0.1, 0.55, 1.2]))
def test_a_fork_ends_as_its_parent(scenario, time_s):
    simulation = edgelark.Simulation(scenario, trace=True)
    simulation.run_until(time_s)
    copies = simulation.fork(), pickle.loads(pickle.dumps(simulation))
    expected = outcome(simulation.run())
    assert all(outcome(each.run()) == expected for each in copies)


@FEWER
@given(graph_scenarios())
def test_no_graph_is_stranded(scenario):
    """On the grid, with few tasks and all stations back by 1.5 s, every task ends."""
    scenario = still(scenario) | {"duration": "200 s", "agent": "offload"}
    scenario["stations"]["s"]["outages"] = [
        {"start": {"uniform": ["0 s", "1 s"]}, "duration": "0.5 s"}
    ]
    for node in (scenario["cloud"], scenario["stations"]["s"]["server"]):
        node.pop("scheduler", None)
    scenario["radio"] = {"model": "fixed", "rate": "1 Mbit/s", "downlink_rate": "1 Mbit/s"}
    scenario["stations"]["s"].pop("charger", None)
    for group in (scenario["stations"]["s"], *scenario["devices"].values()):
        group.pop("antennas", None)
        group.pop("antenna_gain", None)
    for group in scenario["devices"].values():
        group["transmitter"].pop("subcarriers", None)
        group["tasks"][0]["arrivals"] = {"model": "list", "times": ["0 s", "0.2 s", "0.9 s"]}
    assert edgelark.run(scenario).summary["tasks"]["unfinished"] == 0


@FEWER
@given(graph_scenarios())
def test_state_from_the_trace_equals_the_live_state(scenario):
    simulation, live = edgelark.Simulation(scenario), []
    while len(live) < 150 and simulation.step():
        live.append(simulation.state())
    trace = simulation.run().trace
    for state in live[::3] + live[::-7]:
        assert trace.state(state.event) == state


class OneAtATime(GraphChaos):
    tick_s = 1e6

    def __init__(self):
        self.promised = {}

    def on_tick(self, view):
        return Submit(self.pick(view.devices), "default")

    def on_task(self, task, view):
        plan = self.plan(task, view)
        self.promised[task] = view.estimate(task, plan)
        return plan

    def on_done(self, task, view):
        return self.on_tick(view) if len(self.promised) < 10 else None


@HALF
@given(graph_scenarios().map(still))
def test_a_lone_graph_takes_the_time_and_energy_of_its_estimate(scenario):
    agent = OneAtATime()
    edgelark.run(copy.deepcopy(scenario), agent)
    assert len(agent.promised) == 10
    for task, estimate in agent.promised.items():
        if task.status == "dropped":  # one part found a queue full of the others
            assert estimate.delay_s == math.inf, estimate.plan
            continue
        assert task.latency_s == approx(estimate.delay_s, rel=1e-9, abs=5e-8), estimate.plan
        assert task.energy_j == approx(estimate.energy_j, rel=1e-6, abs=1e-7), estimate.plan
