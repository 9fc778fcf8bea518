"""What holds for every scenario holds with links between any two nodes too."""

from hypothesis import given, settings
from hypothesis import strategies as st
from support.build import run
from support.contents import outcome
from support.graphs import graph_scenarios
from support.links import with_links
from support.scenarios import BUILT_IN, CHAOS, scenarios

import edgelark

HALF = settings(max_examples=settings().max_examples // 2)


@given(with_links(scenarios(CHAOS)))
def test_balances_hold_under_a_chaotic_agent(scenario):
    run(scenario)


@HALF
@given(with_links(scenarios(BUILT_IN)))
def test_balances_hold_under_the_built_in_agents(scenario):
    run(scenario)


@HALF
@given(with_links(graph_scenarios()))
def test_balances_hold_for_graphs(scenario):
    run(scenario)


@HALF
@given(with_links(scenarios()), st.sampled_from([0, 0.1, 0.55, 1.3]))
def test_a_fork_ends_as_its_parent_does(scenario, time_s):
    parent = edgelark.Simulation(scenario)
    parent.run_until(time_s)
    assert outcome(parent.fork().run()) == outcome(parent.run())
