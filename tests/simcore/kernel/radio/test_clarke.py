"""Fading with Clarke's correlation."""

from math import pi

import numpy as np
import pytest
from pytest import approx
from scipy.special import j0
from support.build import BAND, cell, sender
from support.sounding import Sounding

import edgelark
from edgelark.simcore.kernel.radio.clarke import Clarke
from edgelark.simcore.randomness import key


@pytest.mark.parametrize("turns_per_block", [0.001, 0.1, 1.3])
def test_clarke_s_correlation_holds_at_every_lag(turns_per_block):
    clarke, keys = Clarke(turns_per_block), [key(1, str(index)) for index in range(1000)]
    first = np.array([clarke.at(each, 77, 0) for each in keys])
    assert np.mean(first**2) == approx(1, abs=0.1)
    for turns in (0.1, 0.383, 0.61, 1.3, 40):
        lag = max(round(turns / turns_per_block), 1)
        later = np.array([clarke.at(each, 77 + lag, 0) for each in keys])
        assert np.mean(first * later) == approx(j0(2 * pi * turns_per_block * lag), abs=0.1)


def test_speed_forgets_a_fade_at_the_first_zero_of_j0():
    """3 m/s at 3.83 GHz shift by 38.3 Hz, and J0 is 0 after 0.383 turns, which take 10 ms."""
    fading = {"model": "rayleigh", "coherence_time": "1 ms", "speed": "3 m/s"}
    radio = BAND | {"subcarriers": 600, "carrier": "3.83 GHz", "fading": fading}
    agent = Sounding(range(600))
    edgelark.run(cell(radio, d=sender([])) | {"duration": "11 ms"}, agent)
    assert np.corrcoef(agent.gains[0], agent.gains[1])[0, 1] > 0.95
    assert np.corrcoef(agent.gains[0], agent.gains[10])[0, 1] == approx(0, abs=0.12)


def test_a_seeded_fork_goes_on_from_clarke_s_present_gains():
    """With 38.3 Hz, J0 is 0.9856 after 1 ms and 0 after 10 ms. Two futures share J0^4 in power."""
    fading = {"model": "rayleigh", "coherence_time": "1 ms", "speed": "3 m/s"}
    radio = BAND | {"subcarriers": 500, "carrier": "3.83 GHz", "fading": fading}
    simulation = edgelark.Simulation(cell(radio, d=sender([])))
    simulation.run_until("1 s")
    pair = simulation, simulation.fork(2)

    def gains_at(time):
        for each in pair:
            each.run_until(time)
        return [each.view.devices[0].gains(range(500)) for each in pair]

    now, soon, later = gains_at("1.0005 s"), gains_at("1.001 s"), gains_at("1.01 s")
    assert now[0] == now[1]
    assert np.corrcoef(soon)[0, 1] == approx(0.9856**4, abs=0.03)
    assert np.corrcoef(later)[0, 1] == approx(0, abs=0.13)
    assert np.mean(later[1]) == approx(1, abs=0.15)
