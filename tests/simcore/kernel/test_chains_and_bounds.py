import pytest
from support.build import (
    OFDMA,
    ONE_WATT_CPU,
    Script,
    alone,
    cell,
    column,
    ends,
    near,
    run,
    sender,
    tasks,
)

import edgelark
from edgelark import AgentError, Grant, InputError, Part, Set

FOUR_CORES = ONE_WATT_CPU | {"cores": 4, "cores_per_part": 4}
BOUNDED = {"subcarrier_power": ["1 W", "3 W"], "max_subcarriers": 3}


def chain(**keys):
    return {"arrivals": {"model": "chain", **keys}, "size": "2 Mbit", "cycles_per_bit": 1000}


def test_a_chain_waits_for_each_task_and_cuts_the_last_to_its_total():
    result = run(alone(chain(total="5 Mbit", start="1 s", gap="0.5 s")))
    assert column(result, "size_bits") == [2e6, 2e6, 1e6]
    assert column(result, "arrival_s") == near([1, 3.5, 6])
    assert column(result, "end_s") == near([3, 5.5, 7])


def test_a_chain_takes_a_sequence_of_gaps_in_turn():
    result = run(alone(chain(limit=4, gap={"sequence": ["1 s", "3 s"]})))
    assert column(result, "arrival_s") == near([0, 3, 8, 11])  # each task takes 2 s


def test_a_chain_draws_each_gap_anew():
    flow = {"arrivals": {"model": "chain", "gap": {"exponential": "10 ms"}}}
    gaps_s = run(alone(flow)).tasks.arrival_s.diff()
    # An exponential law's deviation equals its mean.
    assert [gaps_s.mean(), gaps_s.std()] == pytest.approx([0.01, 0.01], rel=0.1)


def test_a_chain_goes_on_after_a_drop_and_stops_at_its_limit():
    result = run(alone(chain(limit=3) | {"deadline": "1 s", "late": "drop"}))
    assert column(result, "arrival_s") == [0, 1, 2]


def test_a_part_is_spread_over_cores_for_the_same_energy():
    scenario = alone(tasks(0, work_s=[4]), FOUR_CORES)
    for agent, end_s in ("local", 1), ("greedy", 1), (Script(Part("local", cores=2)), 2):
        result = run(scenario, agent)
        assert (column(result, "end_s"), column(result, "energy_j")) == (near([end_s]), near([4]))
    with pytest.raises(AgentError, match="cores is 5"):
        run(scenario, Script(Part("local", cores=5)))


def test_the_slowest_clock_ends_at_the_deadline():
    # Half the clock takes a quarter of the energy.
    result = run(
        alone(tasks(0, work_s=[4], deadline="2 s"), FOUR_CORES),
        {"model": "local", "clock": "slowest"},
    )
    assert (column(result, "status"), column(result, "energy_j")) == (["on_time"], near([1]))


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
