"""Shaped distributions and bursty arrivals, against SciPy's and against theory."""

import math

import numpy as np
import pytest
from scipy import stats
from support.build import alone

import edgelark
from edgelark.simcore.inputs import units
from edgelark.simcore.kernel.workload.bursts import Mmpp
from edgelark.simcore.scenario.services import Zipf
from edgelark.simcore.scenario.values import Rule, mean

SIZE, NUMBER = Rule(units.DATA), Rule(units.NUMBER)
LAWS = [
    ({"gamma": ["2 kbit", 0.5]}, stats.gamma(0.5, scale=4000)),
    ({"pareto": ["2 kbit", 2.5]}, stats.pareto(2.5, scale=2000)),
    ({"weibull": ["2 kbit", 0.7]}, stats.weibull_min(0.7, scale=2000)),
]


@pytest.mark.parametrize(("written", "exact"), LAWS)
def test_draws_and_means_fit_their_distribution(written, exact):
    value = SIZE.parse(written)
    assert stats.kstest(value.law().draws(1, 88_000), exact.cdf).pvalue > 0.01
    assert mean(value) == pytest.approx(exact.mean())
    bounded = SIZE.parse(written | {"min": "3 kbit", "max": "9 kbit"})
    assert mean(bounded) == pytest.approx(exact.expect(lb=3000, ub=9000, conditional=True))
    assert SIZE.parse(SIZE.show(bounded)) == bounded


def test_weighted_choices_and_zipf_fit_their_chances():
    value = NUMBER.parse({"choice": [0, 1, 2, 3], "weights": [3, 0, 1, 4]})
    counts = np.bincount(np.array(value.law().draws(1, 88_000), int))
    assert counts[1] == 0
    assert stats.chisquare(counts[[0, 2, 3]], [33_000, 11_000, 44_000]).pvalue > 0.01
    assert mean(value) == 14 / 8
    assert NUMBER.parse(NUMBER.show(value)) == value
    counts = np.bincount(np.array(Zipf(zipf=1).law(3).draws(1, 88_000), int))
    assert stats.chisquare(counts, [48_000, 24_000, 16_000]).pvalue > 0.01


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ({"gamma": [1, 0]}, "at least 0.05"),
        ({"pareto": [0, 2]}, "above 0"),
        ({"weibull": [1, "2 kbit"]}, "kbit"),
        ({"choice": [1, 2], "weights": [1]}, "2 weights"),
        ({"choice": [1, 2], "weights": [0, 0]}, "no weight"),
        ({"uniform": [1, 2], "weights": [1, 1]}, "only a choice"),
    ],
)
def test_bad_parameters_are_refused(written, words):
    with pytest.raises(ValueError, match=words):
        NUMBER.parse(written)


def test_an_infinite_mean_is_an_infinite_load():
    assert mean(NUMBER.parse({"pareto": [1, 1]})) == math.inf
    flow = {"arrivals": {"model": "poisson", "rate": "1 /s"}, "cycles": {"pareto": [1e3, 0.9]}}
    assert "cpu of d-0 is inf" in edgelark.run(alone(flow)).summary["warnings"][0]


def test_gaps_of_an_interrupted_poisson_process_are_hyperexponential():
    # On at 4 /s for 1 s, off for 2 s. Kuczura (1973): the gaps' two rates solve
    # x² - (4 + 1 + 0.5) x + 4 · 0.5 = 0, and the density at 0 is 4.
    fast, slow = sorted(np.roots([1, -5.5, 2]), reverse=True)
    share = (4 - slow) / (fast - slow)
    model, times_ns = Mmpp([4.0, 0.0], [1.0, 2.0]), [0]
    for count in range(4000):
        times_ns.append(model.next_ns(7, count, times_ns[-1]))

    def cdf(gap_s):
        return 1 - share * np.exp(-fast * gap_s) - (1 - share) * np.exp(-slow * gap_s)

    assert stats.kstest(np.diff(times_ns) / 1e9, cdf).pvalue > 0.01
    assert model.rate_per_s(10**9) == pytest.approx(4 / 3)


@pytest.mark.parametrize(("first_state", "expected"), [(None, 0.25), ("listed", 0.9635)])
def test_bursts_begin_in_their_steady_state(first_state, expected):
    # On for a quarter of the time. From `on`, the share of the first 0.1 s that is on is
    # 1/4 + 3/4 (1 - exp(-0.1)) / 0.1, since the two rates of change add up to 1 /s.
    arrivals = {"model": "mmpp", "rates": ["20 /s", "0 /s"], "mean_stays": [f"{4 / 3} s", "4 s"]}
    flow = {"arrivals": arrivals | {"first_state": first_state}}
    summary = edgelark.run(alone(flow, count=2000) | {"duration": "0.1 s"}, trace=False).summary
    assert summary["tasks"]["arrived"] / (2000 * 20 * 0.1) == pytest.approx(expected, abs=0.05)


def test_a_fork_redraws_bursts_only_with_a_seed():
    arrivals = {"model": "mmpp", "rates": ["5 /s", "0 /s"], "mean_stays": ["1 s", "1 s"]}
    simulation = edgelark.Simulation(alone({"arrivals": arrivals}))
    simulation.env.run(until=5)
    runs = simulation.fork(), simulation.fork(seed=2), simulation
    same, other, own = (each.run().tasks.arrival_s for each in runs)
    assert same.tolist() == own.tolist() != other.tolist()
    assert other[other < 5].tolist() == own[own < 5].tolist()
