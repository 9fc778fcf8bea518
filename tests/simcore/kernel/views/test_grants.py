"""Power, subcarriers and rates that an agent hands out."""

import pytest
from support.build import (
    OFDMA,
    SHARED,
    Script,
    cell,
    column,
    ends,
    near,
    run,
    sender,
    tasks,
)

from edgelark import Agent, Grant, Part


def test_a_part_chooses_its_power_and_subcarriers():
    agent = Script(Part("serving", power_w=4, subcarriers=4))
    assert ends(cell(OFDMA, d=sender(tasks(0, mbit=[8]), watts=9)), agent) == near([2])


class Newest(Agent):
    """Grants the radio to the latest transfer alone."""

    def __init__(self, grant, tick_s=None):
        self.grant, self.tick_s, self.asked_s = grant, tick_s, []

    def on_task(self, task, view):
        return Part("serving")

    def on_link(self, link, view):
        self.asked_s.append(view.now_s)
        return {link.transfers[-1]: self.grant}


@pytest.mark.parametrize(
    ("radio", "grant", "watts"),
    [
        (SHARED | {"rate": "4 Mbit/s"}, Grant(share=0.5), 3),
        (OFDMA, Grant(subcarriers=2, power_w=2), 2),
        (OFDMA, Grant(subcarriers=[3]), 3),
    ],
)
def test_transfers_without_a_grant_pause(radio, grant, watts):
    # Each grant is worth 2 Mbit/s.
    groups = {"a": sender(tasks(0, mbit=[6]), watts=3), "b": sender(tasks(1, mbit=[4]), watts=3)}
    result = run(cell(radio | {"scheduler": "agent"}, **groups), agent := Newest(grant))
    assert column(result, "end_s") == near([5, 3])
    assert column(result, "energy_j") == near([3 * watts, 2 * watts])
    assert agent.asked_s == [0, 1, 3]


def test_on_link_is_asked_at_ticks_and_busy_fading_blocks():
    class Flat:
        coherence_time_s = 2

        def gains(self, rng, count):
            return [1.0] * count

    radio = OFDMA | {"scheduler": "agent", "fading": Flat}
    run(cell(radio, d=sender(tasks(3, mbit=[4]))), agent := Newest(Grant(), tick_s=5))
    assert agent.asked_s == [3, 4, 5, 6]


def test_a_rate_that_the_agent_shares_out_is_among_the_resources():
    class Halves(Script):
        def on_link(self, link, view):
            return {transfer: Grant(share=0.5) for transfer in link.transfers}

    scenario = cell(SHARED | {"scheduler": "agent"}, d=sender(tasks(0, mbit=[4])))
    resources = run(scenario, Halves(Part("serving"))).resources.set_index("resource")
    assert resources.loc["radio", "utilisation"] == near(0.5 * 8 / 20)
