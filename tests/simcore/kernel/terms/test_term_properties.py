"""What holds for every scenario holds with all terms of the cost, and what is paid is earned."""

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
