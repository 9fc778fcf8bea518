"""NOMA and ALOHA."""

from math import inf, log2

import pytest
from support.build import cell, column, ends, near, run
from support.uploads import ALOHA, NOMA, ONE, Estimating, upload

from edgelark import Agent, AgentError, Grant, Part


def test_noma_decodes_the_strongest_first():
    weak_s = 1 / log2(11)
    strong_s = weak_s + (1 - weak_s * log2(1 + 100 / 11)) / log2(101)
    result = run(cell(NOMA, strong=upload(100), weak=upload(10)))
    assert column(result, "end_s") == near([strong_s, weak_s])
    assert "NOMA" in str(result.trace.why(0))


def test_noma_takes_free_subcarriers_first_and_no_more_than_its_users():
    radio = NOMA | {"subcarriers": 2}
    assert ends(cell(radio, a=upload(3, 2), b=upload(1))) == near([1, 1])
    # a and b have 1 Mbit/s each. c waits for them.
    assert ends(cell(NOMA, a=upload(2), b=upload(1), c=upload(1))) == near([1, 1, 2])


def test_a_noma_estimate_counts_the_weaker_as_noise():
    agent = Estimating()
    assert ends(cell(NOMA, a=upload(1, 5), b=upload(2, 1, at_s=1)), agent) == near([5, 2])
    assert agent.seen[1].delay_s == near(1)


def test_noma_adds_other_cells_to_the_noise():
    class Apart(Agent):
        def on_task(self, task, view):
            return Part("s-0", via="s-1" if task.device == "c-0" else "s-0")

    # At s-0, b has 2 / (1 + 1) and a has 4 / (1 + 1 + 2).
    radio = NOMA | {"interference": "co_channel"}
    scenario = cell(radio, a=upload(4), b=upload(2), c=upload(1, 9))
    scenario["stations"]["s"]["count"] = 2
    assert ends(scenario, Apart())[:2] == near([1, 1])


@pytest.mark.parametrize("grant", [Grant([0]), Grant(1)])
def test_an_agent_grants_a_subcarrier_to_as_many_as_noma_allows(grant):
    class All(Estimating):
        def on_link(self, link, view):
            return dict.fromkeys(link.transfers, grant)

    radio = NOMA | {"scheduler": "agent"}
    assert ends(cell(radio, a=upload(2), b=upload(1)), All()) == near([1, 1])
    with pytest.raises(AgentError, match="2 users"):
        run(cell(radio, a=upload(count=3)), All())


def test_a_tasks_parts_at_two_stations_disturb_each_other_in_its_estimate():
    class Both(Agent):
        def on_task(self, task, view):
            plan = [Part("s-0", 0.5, via="s-0"), Part("s-1", 0.5, via="s-1")]
            self.delay_s = view.estimate(task, plan).delay_s
            return plan

    scenario, agent = cell(ONE | {"interference": "co_channel"}, d=upload(1, 2, links=2)), Both()
    scenario["stations"]["s"]["count"] = 2
    assert [*ends(scenario, agent), agent.delay_s] == near([1 / log2(1.5)] * 2)


def test_aloha_loses_attempts_that_overlap_but_not_those_that_touch():
    agent = Estimating()
    groups = {"a": upload(), "b": upload(at_s=0.5), "c": upload(at_s=1.5), "d": upload(at_s=2.5)}
    result = run(cell(ALOHA, **groups), agent)
    assert column(result, "status") == ["dropped", "dropped", "on_time", "on_time"]
    assert [estimate.delay_s for estimate in agent.seen] == [1, inf, 1, 1]
    assert "1 in a collision" in str(result.trace.why(0))
