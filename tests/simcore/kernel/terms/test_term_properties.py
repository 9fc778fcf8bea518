"""What holds for every scenario holds with all terms of the cost, and what is paid is earned."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.build import run
from support.contents import outcome
from support.graphs import graph_scenarios
from support.links import with_links
from support.objective import with_terms
from support.scenarios import scenarios

import edgelark

FEWER = settings(max_examples=settings().max_examples // 3)


@given(with_terms(scenarios() | with_links(scenarios())))
def test_balances_hold(scenario):
    run(scenario)


@FEWER
@given(with_terms(graph_scenarios()))
def test_balances_hold_for_graphs(scenario):
    run(scenario)


@FEWER
@given(with_terms(scenarios()), st.sampled_from([0, 0.1, 0.55, 1.3]))
def test_a_fork_ends_as_its_parent_does(scenario, time_s):
    parent = edgelark.Simulation(scenario)
    parent.run_until(time_s)
    assert outcome(parent.fork().run()) == outcome(parent.run())


@FEWER
@given(with_terms(scenarios() | with_links(scenarios())))
def test_a_debt_follows_lindleys_recursion_on_the_ledger(scenario):
    """Power is constant between two events, so the recursion is exact from each to the next."""
    simulation = edgelark.Simulation(scenario)
    devices = [each for each in simulation.view.devices if each.budget("power")]
    debts_j = [0.0] * len(devices)
    for _ in range(300):
        if simulation.finished:
            break
        was_s, was = simulation.view.now_s, [(each.consumed_j, each.present) for each in devices]
        simulation.env.step()
        for index, (each, (was_j, present)) in enumerate(zip(devices, was, strict=True)):
            allowed_j = each.budget("power") * (simulation.view.now_s - was_s) * present
            debts_j[index] = max(debts_j[index] + each.consumed_j - was_j - allowed_j, 0.0)
            assert each.debt("power") == pytest.approx(debts_j[index], abs=1e-7)
