"""A transmitter's bounds on power and subcarriers."""

import pytest
from support.build import (
    OFDMA,
    Script,
    cell,
    ends,
    near,
    run,
    sender,
    tasks,
)

import edgelark
from edgelark import AgentError, Grant, InputError, Part, Set

BOUNDED = {"subcarrier_power": ["1 W", "3 W"], "max_subcarriers": 3}


def test_bounds_on_each_subcarrier_settle_the_default_power():
    # 3 W on one subcarrier gives log2(4) Mbit/s; on three, 1 W each gives 3 log2(2).
    scenario = cell(OFDMA, d=sender(tasks(0, mbit=[6]), watts=9, **BOUNDED))
    assert ends(scenario) == near([3])
    assert ends(scenario, Script(Part("serving", subcarriers=3))) == near([2])
    assert ends(scenario, Script(Part("serving", subcarriers=3, power_w=9.0))) == near([1])


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        (Script(Part("serving", power_w=0.5)), "from 1 to 3"),
        (Script(Part("serving", power_w=1.5, subcarriers=2)), "from 2 to 6"),
        (Script(Part("serving", subcarriers=4)), "from 1 to 3"),
        (Script(Part("serving"), {1: lambda view: Set("d-0", power_w=4.0)}), "from 1 to 3"),
    ],
)
def test_a_choice_outside_the_bounds_is_an_error(agent, message):
    with pytest.raises(AgentError, match=message):
        run(cell(OFDMA, d=sender(tasks(0, mbit=[6]), watts=9, **BOUNDED)), agent)


def test_a_grant_keeps_to_the_bounds():
    class Wide(Script):
        def on_link(self, link, view):
            return {transfer: Grant([0, 1, 2, 3]) for transfer in link.transfers}

    scenario = cell(OFDMA | {"scheduler": "agent"}, d=sender(tasks(0, mbit=[6]), 9, **BOUNDED))
    with pytest.raises(AgentError, match="subcarriers is 4"):
        run(scenario, Wide(Part("serving")))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"min_power": "2 W"}, "leaves no power"),
        ({"min_subcarriers": 2, "subcarriers": 1}, "must lie between"),
        ({"min_subcarriers": 5}, "above the 4"),
    ],
)
def test_bounds_that_leave_no_choice_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        edgelark.load(cell(OFDMA, d=sender(tasks(0, mbit=[1]), **keys)))
