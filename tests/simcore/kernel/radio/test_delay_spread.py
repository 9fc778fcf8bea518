"""Subcarriers that fade together."""

import math

import numpy as np
import pytest
from pytest import approx
from support.build import BAND, cell, sender, tasks

import edgelark
from edgelark import Simulation
from edgelark.simcore.errors import InputError

RAYLEIGH = {"model": "rayleigh", "coherence_time": "1 ms"}
SPREAD = RAYLEIGH | {"delay_spread": f"{1e3 / math.tau} ns"}  # 2π σ × 1 MHz = 1
CLARKE = {"speed": "3 m/s"}  # 38.3 Hz
LINKS = 1500


def faded(fading, links=LINKS, flow=(), **radio):
    radio = BAND | {"subcarriers": 64, "carrier": "3.83 GHz", "fading": fading} | radio
    scenario = cell(radio, d=sender(flow, count=links) | {"position": ["50 m", "0 m"]})
    scenario["stations"]["s"]["position"] = ["0 m", "0 m"]
    return scenario


def fades(simulation, subcarriers):
    """Return a row for each subcarrier, and a column for each link."""
    devices = simulation.view.devices
    return np.array([np.array(each.gains(subcarriers)) / each.mean_gain() for each in devices]).T


def correlation(first, second):
    return np.corrcoef(first, second)[0, 1]


@pytest.mark.parametrize(
    ("keys", "antennas", "variance"),
    [
        ({}, 1, 1),
        (CLARKE, 1, 1),
        ({"correlation": 0.5}, 1, 1),
        ({"model": "rician", "k_factor": 4}, 1, 0.36),
        (CLARKE, 2, 2),
    ],
)
def test_the_power_correlates_by_the_square_of_the_amplitude_s_law(keys, antennas, variance):
    scenario = faded(SPREAD | keys)
    scenario["stations"]["s"]["antennas"] = antennas
    gains = fades(Simulation(scenario), [10, 11, 13, 60])
    assert np.corrcoef(gains)[0, 1:] == approx([1 / 2, 1 / 10, 0], abs=0.09)
    assert (gains.mean(), gains.var()) == approx((antennas, variance), rel=0.12)


@pytest.mark.parametrize(
    ("keys", "in_time"), [({}, 0), ({"correlation": 0.9}, 0.9**8), (CLARKE, 0.7815**2)]
)
def test_the_correlations_in_time_and_frequency_multiply(keys, in_time):
    simulation = Simulation(faded(SPREAD | keys))
    before = fades(simulation, [5])[0]
    simulation.run_until("4.5 ms")
    same, beside = fades(simulation, [5, 6])
    assert correlation(before, same) == approx(in_time, abs=0.09)
    assert correlation(before, beside) == approx(in_time / 2, abs=0.09)


def test_a_gain_does_not_depend_on_what_else_is_asked():
    one, other = (Simulation(faded(SPREAD | CLARKE, 300)) for _ in range(2))
    fades(one, [3])
    for each in one, other:
        each.run_until("7.5 ms")
    assert (fades(one, range(8))[[2, 7]] == fades(other, [2, 7])).all()


@pytest.mark.parametrize(("keys", "shared"), [({}, 0), (CLARKE, 0.9856**4)])
def test_a_seeded_fork_keeps_the_present_gains_and_their_law(keys, shared):
    simulation = Simulation(faded(SPREAD | keys, 800))
    simulation.run_until("10.5 ms")
    now, fork = fades(simulation, [4, 5]), simulation.fork(2)
    assert (fades(fork, [4, 5]) == now).all()
    for each in simulation, fork:
        each.run_until("11.5 ms")
    ours, theirs = fades(simulation, [4, 5]), fades(fork, [4, 5])
    assert (ours != theirs).all()
    assert correlation(ours[0], theirs[0]) == approx(shared, abs=0.1)
    assert correlation(*theirs) == approx(0.5, abs=0.12)


def test_a_band_of_24_blocks_is_out_as_often_as_an_exponential_profile_says():
    """Draws from the exact covariance fail 12.5% of the time, and independent ones 0.05%."""
    fading = RAYLEIGH | {"delay_spread": "100 ns"}
    gains = fades(Simulation(faded(fading, subcarrier_bandwidth="360 kHz")), range(24))
    assert np.mean(np.log2(1 + 10 * gains).mean(axis=0) < 2) == approx(0.125, abs=0.025)


@pytest.mark.parametrize(
    ("model", "clear_ns", "blocked_ns"),
    [
        ("umi", 41.67, 85.07),
        ("uma", 89.73, 334.9),
        ("rma", 32.36, 37.15),
        ("inh_open", 19.86, 35.22),
        ("inf_sl", 52.71, 55.19),
    ],
)
def test_tr_38901_gives_its_median_by_the_line_of_sight(model, clear_ns, blocked_ns):
    """At 9 GHz, log(1 + f) is 1."""
    for sight, spread_ns in ("always", clear_ns), ("never", blocked_ns):
        radio = {"path_loss": {"model": model, "sight": sight}, "carrier": "9 GHz"}
        given = RAYLEIGH | {"delay_spread": f"{spread_ns} ns"}
        found, expected = (
            fades(Simulation(faded(each, 3, **radio)), range(4)) for each in (RAYLEIGH, given)
        )
        assert found == approx(expected, abs=0.02)


def test_an_unlimited_spread_has_the_draws_of_other_path_losses():
    unlimited = faded(RAYLEIGH | {"delay_spread": "unlimited"}, 3, path_loss="umi")
    found, expected = (
        fades(Simulation(each), range(4)) for each in (unlimited, faded(RAYLEIGH, 3))
    )
    assert found == approx(expected)


def test_flat_fading_stays_flat_under_tr_38901():
    gains = fades(Simulation(faded(RAYLEIGH | {"flat": True}, 3, path_loss="uma")), [0, 63])
    assert (gains[0] == gains[1]).all()


@pytest.mark.parametrize("width", [2, 40])
def test_the_spread_of_a_rate_counts_the_independent_fades(width):
    lags = np.subtract.outer(range(width), range(width))
    device = Simulation(faded(SPREAD, 1)).view.devices[0]
    ratio = device.rate_spread(width, width)[0] / device.rate_spread(1, 1)[0]
    assert ratio**2 == approx(np.mean(1 / (1 + lags**2)), rel=1e-3)


@pytest.mark.parametrize("spread", ["auto", "unlimited", "30 ns"])
def test_a_stored_run_repeats(spread, tmp_path):
    fading = RAYLEIGH | {"delay_spread": spread}
    scenario = faded(fading, 2, tasks(0, mbit=[1]), path_loss="umi", noise="-100 dBm")
    result = edgelark.run(scenario, out=tmp_path / "run")
    again = edgelark.run(tmp_path / "run" / "scenario.yaml")
    assert again.summary["fingerprint"] == result.summary["fingerprint"]


@pytest.mark.parametrize(
    ("scenario", "words"),
    [
        (faded(SPREAD | {"flat": True}), "has no effect on flat fading"),
        (faded(SPREAD, subcarriers=1), "has no effect on one subcarrier"),
        (faded(RAYLEIGH | {"delay_spread": "-1 ns"}), "at least 0"),
    ],
)
def test_a_spread_that_cannot_count_is_refused(scenario, words):
    with pytest.raises(InputError, match=words):
        edgelark.load(scenario)
