"""The range of a drawn value."""

import math

import pytest
from support.build import (
    alone,
    tasks,
)

import edgelark
from edgelark import InputError


@pytest.mark.parametrize(
    ("law", "mean"),
    [
        ({"exponential": 2, "min": 1}, 3),  # it has no memory
        ({"exponential": 1, "max": 1}, 1 - 1 / (math.e - 1)),
        ({"uniform": [0, 10], "min": 2, "max": 4}, 3),
        ({"normal": [5, 1], "min": 5}, 5 + math.sqrt(2 / math.pi)),
        ({"choice": [1, 2, 9], "max": 2}, 1.5),
        ({"sequence": [1, 2, 9], "min": 2}, 5.5),
    ],
)
def test_a_draw_outside_min_and_max_is_drawn_again(law, mean):
    flow = {"arrivals": {"model": "periodic", "period": "5 ms"}, "cycles": law}
    result = edgelark.run(alone(flow))
    cycles = result.tasks.cycles
    assert law.get("min", 0) <= cycles.min() <= cycles.max() <= law.get("max", math.inf)
    assert abs(cycles.mean() - mean) < 4 * cycles.std() / math.sqrt(len(cycles))
    assert edgelark.run(result.scenario).summary == result.summary


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"battery": {"capacity": {"normal": ["2 J", "2 J"]}}}, '2.58 J, not 2 J.*"min: 0"'),
        ({"battery": {"capacity": "1 J", "initial": {"exponential": "50%"}}}, '"max: 100%"'),
        ({"battery": {"capacity": {"uniform": ["1 J", "2 J"], "min": "3 J"}}}, "almost never"),
    ],
)
def test_a_range_that_would_shift_a_mean_must_be_written(keys, words):
    with pytest.raises(InputError, match=words):
        edgelark.load(alone(tasks(0), **keys))
