"""A part's choice of cores and clock."""

import pytest
from support.build import (
    ONE_WATT_CPU,
    Script,
    alone,
    column,
    near,
    run,
    tasks,
)

from edgelark import AgentError, Part

FOUR_CORES = ONE_WATT_CPU | {"cores": 4, "cores_per_part": 4}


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
