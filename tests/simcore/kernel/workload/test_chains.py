"""Chains, in which each task arrives after the one before has ended."""

import pytest
from support.build import (
    alone,
    column,
    near,
    run,
)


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
