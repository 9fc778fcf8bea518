import math

import numpy as np
import pytest

from edgelark.analysis.statistics import mean_interval


@pytest.mark.parametrize(("level", "t"), [(0.95, 2.776), (0.99, 4.604)])
def test_interval_matches_the_t_table(level, t):
    # 1 to 5 have variance 2.5, so a standard error of √0.5, with 4 degrees of freedom.
    half = t * math.sqrt(0.5)
    expected = (3, 3 - half, 3 + half, 5)
    assert mean_interval([1, 2, 3, 4, 5], level) == pytest.approx(expected, abs=1e-3)


def test_one_value_gives_no_interval_and_none_gives_no_mean():
    assert mean_interval([7.0]) == (7.0, None, None, 1)
    assert not mean_interval([7.0]).covers(7.0)
    assert mean_interval([]) == (None, None, None, 0)


def test_undefined_figures_are_left_out_and_not_counted():
    # One degree of freedom: t = 12.706, and the standard error of 1 and 3 is 1.
    found = mean_interval([1, None, math.nan, 3])
    assert found == pytest.approx((2, -10.706, 14.706, 2), abs=1e-3)


def test_equal_values_have_no_spread():
    assert mean_interval(np.full(4, 2.5)) == (2.5, 2.5, 2.5, 4)


def test_intervals_cover_the_true_mean_as_often_as_they_claim():
    samples = np.random.default_rng(1).normal(10, 3, (2000, 4))
    covered = np.mean([mean_interval(sample).covers(10) for sample in samples])
    assert covered == pytest.approx(0.95, abs=4 * math.sqrt(0.95 * 0.05 / 2000))


@pytest.mark.parametrize("level", [0, 1, 95, math.nan])
def test_a_level_outside_0_to_1_is_refused(level):
    with pytest.raises(ValueError, match="between 0 and 1"):
        mean_interval([1, 2], level)


def test_an_infinite_value_is_refused():
    with pytest.raises(ValueError, match="infinite"):
        mean_interval([1, math.inf])
