"""Several antennas, and an antenna's gain."""

from math import log2

import numpy as np
import pytest
from pytest import approx
from support.build import (
    BAND,
    FIXED,
    OFDMA,
    ONE_WATT_CPU,
    cell,
    each,
    ends,
    near,
    run,
    sender,
    tasks,
)

import edgelark
from edgelark import Simulation
from edgelark.simcore.errors import InputError
from edgelark.simcore.scenario.assumptions import assumptions

RAYLEIGH = {"model": "rayleigh", "coherence_time": "1 s"}
SQUARE_LAW = {"reference_loss": "0 dB", "reference_distance": "1 m", "exponent": 2}


class Exponential:
    coherence_time_s = 1.0

    def gains(self, rng, count):
        return rng.exponential(size=count)


class Series:
    coherence_time_s = 1.0

    def series(self, rng):
        while True:
            yield rng.exponential()


def link(radio=OFDMA, station=None, flow=(), watts=1, **device):
    scenario = cell(radio, d=sender(flow, watts) | device)
    scenario["stations"]["s"] |= station or {}
    return scenario


def first_device(scenario):
    return Simulation(scenario).view.devices[0]


@pytest.mark.parametrize(("at_station", "at_device"), [(3, 1), (1, 3), (3, 2)])
def test_the_larger_array_multiplies_a_steady_signal(at_station, at_device):
    scenario = link(OFDMA, {"antennas": at_station}, tasks(0, mbit=[4]), antennas=at_device)
    device = first_device(scenario)
    assert (device.antennas(), device.mean_gain(), device.gains([0])) == (3, 1, [3])
    assert device.rate_bps() == approx(2e6)
    assert ends(scenario) == near([2])


@pytest.mark.parametrize(("antennas", "below_1"), [(2, 0.264241), (4, 0.018988)])
@pytest.mark.parametrize(
    "fading",
    [RAYLEIGH, RAYLEIGH | {"correlation": 0.9}, RAYLEIGH | {"speed": "1 m/s"}, Exponential],
)
def test_the_combined_gain_has_a_gamma_law(fading, antennas, below_1):
    radio = OFDMA | {"subcarriers": 3000, "fading": fading, "carrier": "1 GHz"}
    gains = np.array(first_device(link(radio, {"antennas": antennas})).gains(range(3000)))
    assert np.mean(gains < 1) == approx(below_1, abs=4 * (below_1 / 3000) ** 0.5)
    assert (gains.mean(), gains.var()) == approx((antennas, antennas), rel=0.15)


@pytest.mark.parametrize("fading", [RAYLEIGH, RAYLEIGH | {"correlation": 0.5}, Exponential, Series])
def test_estimates_average_over_the_combined_gain(fading):
    """At an SNR of 1, the mean of ln(1 + h) under the density h exp(−h) is 1."""
    device = first_device(link(OFDMA | {"fading": fading}, {"antennas": 2}))
    assert device.rate_bps() == approx(1.442695e6, rel=0.015)
    assert device.rate_spread()[0] == approx(0.43, abs=0.03)


def test_an_array_brings_a_link_above_the_lowest_step():
    """-9 dB has no rate, and four antennas make it -3 dB."""
    radio = BAND | {
        "subcarriers": 1,
        "link": {"model": "attenuated", "factor": 1, "min_sinr": "-5 dB"},
    }
    scenario = link(radio, {"antennas": 4}, tasks(0, mbit=[1]), watts=0.125)
    assert ends(scenario) == near([1 / log2(1.5)])


def test_an_interferer_gains_from_the_antenna_but_not_from_the_array():
    """Each station hears 10 × 4 × 1 W of its own, and 10 × 1 W / 2² of the other's."""
    radio = OFDMA | {"subcarriers": 1, "interference": "co_channel", "path_loss": SQUARE_LAW}
    masts = {"count": 2, "position": each([["0 m", "0 m"], ["3 m", "0 m"]])}
    masts |= {"antennas": 4, "antenna_gain": "10 dB"}
    between = each([["1 m", "0 m"], ["2 m", "0 m"]])
    scenario = link(radio, masts, tasks(0, mbit=[1]), count=2, position=between)
    assert ends(scenario) == near([1 / log2(1 + 40 / 3.5)] * 2)


def test_under_noma_the_weaker_signal_disturbs_with_one_fade():
    """Two antennas make 6 W of 3 W, beside the noise and the other's 1 W."""
    radio = OFDMA | {"subcarriers": 1, "access": "noma"}
    scenario = cell(radio, a=sender(tasks(0, mbit=[2]), 3), b=sender(tasks(0, mbit=[4]), 1))
    scenario["stations"]["s"]["antennas"] = 2
    assert ends(scenario) == near([1, 4 / log2(3)])


def test_a_downlink_and_a_direct_link_have_both():
    both = {"antennas": 3, "antenna_gain": "10 dB"}
    down = OFDMA | {"subcarriers": 1, "downlink": {"model": "ofdma"}}
    flow = tasks(0, mbit=[2], result={"size": "6 Mbit"})
    scenario = link(down, {"transmitter": {"power": "0.5 W"}}, flow, 0.1, **both)
    assert ends(scenario) == near([2 / 2 + 6 / 4])

    helper = sender([], 1) | {"cpu": ONE_WATT_CPU, "serves": True} | both
    scenario = cell(FIXED, d=sender(tasks(0, mbit=[2]), 0.1), h=helper) | {"direct": OFDMA}
    to_helper = {"model": "fixed", "parts": [{"target": "h-0"}]}
    assert ends(scenario | {"agent": to_helper}) == near([1])


def test_a_far_station_serves_if_its_antenna_makes_up_for_the_distance():
    """The search must go past a hundred nearer stations. The devices table keeps the path loss."""
    scenario = link(OFDMA | {"path_loss": SQUARE_LAW}, position=["0 m", "0 m"], antenna_gain="3 dB")
    scenario["stations"] = {
        "near": {"count": 100, "position": each([[f"{10 * k} m", "0 m"] for k in range(1, 101)])},
        "dish": {"position": ["1000 m", "0 m"], "antenna_gain": "41 dB"},
    }
    assert first_device(scenario).mean_gain() == approx(10 ** (-16 / 10))
    assert run(scenario).devices.path_loss_db[0] == approx(60)


def test_a_charger_has_its_antenna_gain_but_forms_no_beam():
    station = {"position": ["0 m", "0 m"], "charger": {"power": "1 W"}}
    station |= {"antennas": 4, "antenna_gain": "10 dB"}
    supply = {"battery": {"capacity": "9 J", "initial": "0%"}}
    supply |= {"harvester": {"model": "rf", "efficiency": "100%"}, "position": ["10 m", "0 m"]}
    scenario = link(OFDMA | {"path_loss": SQUARE_LAW}, station, **supply)
    assert run(scenario).devices.harvested_j[0] == approx(20 * 0.1)


@pytest.mark.parametrize("keys", [{"antennas": 2}, {"antenna_gain": "3 dB"}])
def test_the_keys_need_a_channel(keys):
    for scenario in link(FIXED, keys), link(FIXED, **keys), link(FIXED, keys) | {"direct": OFDMA}:
        with pytest.raises(InputError, match="has no effect on a radio without a path loss"):
            edgelark.load(scenario)


def test_a_file_has_no_fades_for_more_antennas(tmp_path):
    (path := tmp_path / "gains.csv").write_text("d-0\n1\n")
    radio = OFDMA | {"fading": {"model": "file", "file": str(path), "coherence_time": "20 s"}}
    with pytest.raises(InputError, match="needs a fade for each antenna"):
        edgelark.load(link(radio, {"antennas": 2}))


def test_the_assumptions_say_how_antennas_count():
    said = assumptions(edgelark.load(link(OFDMA, {"antennas": 2}, antenna_gain="3 dB")).plain())
    assert "combined for the wanted signal" in said["stations"]
    assert "same gain in all directions" in said["devices"]
