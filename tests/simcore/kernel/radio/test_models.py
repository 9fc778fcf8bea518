"""The three radio models."""

import math

import numpy as np
import pytest
from support.build import OFDMA, SHARED, cell, column, each, ends, near, run, sender, tasks

from edgelark import Agent, Part


def test_under_fixed_each_link_has_the_rate_to_itself():
    result = run(cell(d=sender(tasks(0, mbit=[3]), watts=0.5, count=2)))
    assert column(result, "end_s") == [3, 3]
    assert column(result, "energy_j") == near([1.5, 1.5])


def test_equal_sharing_divides_anew_at_each_start_and_end():
    # a sends 1 Mbit alone, and 1 more in the 2 s beside b; then its last alone.
    result = run(cell(SHARED, a=sender(tasks(0, mbit=[3])), b=sender(tasks(1, mbit=[1]))))
    assert column(result, "end_s") == near([4, 3])
    assert column(result, "energy_j") == near([4, 2])


def test_serial_sharing_draws_no_power_while_waiting():
    radio = SHARED | {"sharing": "serial"}
    result = run(cell(radio, a=sender(tasks(0, mbit=[3])), b=sender(tasks(1, mbit=[1]))))
    assert column(result, "end_s") == near([3, 4])
    assert column(result, "uplink_wait_s") == near([0, 2])
    assert column(result, "energy_j") == near([3, 1])


@pytest.mark.parametrize(("initial", "share"), [("25%", 2 / 3), ("0.01%", 10 / 11)])
def test_sqrt_battery_favours_the_emptier_battery(initial, share):
    # The weights are 1 against √(1/0.25) = 2, or √(1/0.01) = 10 at the floor of 1%.
    low = sender(tasks(0, mbit=[1]), battery={"capacity": "1e6 J", "initial": initial})
    scenario = cell(SHARED | {"sharing": "sqrt_battery"}, a=sender(tasks(0, mbit=[1])), b=low)
    assert ends(scenario) == near([2, 1 / share])


def test_sqrt_battery_weighs_power_and_the_original_size():
    # √(1 × 9) against √(4 × 0.25) leaves b a quarter of the rate, though a has 1 Mbit left.
    groups = {"a": sender(tasks(0, mbit=[9])), "b": sender(tasks(8, mbit=[0.25]), watts=4)}
    assert ends(cell(SHARED | {"sharing": "sqrt_battery"}, **groups)) == near([9.25, 9])


def test_ofdma_spreads_the_power_over_the_subcarriers():
    # 2 × log2(1 + 6/2) = 4 Mbit/s
    result = run(cell(OFDMA, d=sender(tasks(0, mbit=[8]), watts=6, subcarriers=2)))
    assert column(result, "end_s") == near([2])
    assert column(result, "energy_j") == near([12])


def test_a_noise_density_is_multiplied_by_the_bandwidth():
    radio = OFDMA | {"noise": "-30 dBm/Hz"}  # 1 W in 1 MHz
    assert ends(cell(radio, d=sender(tasks(0, mbit=[6]), watts=7))) == near([2])


def test_ofdma_lets_no_narrow_transfer_pass_a_wide_one():
    groups = {
        name: sender(tasks(0, mbit=[2 * width]), watts=width, subcarriers=width)
        for name, width in {"a": 3, "b": 2, "c": 1}.items()
    }
    result = run(cell(OFDMA, **groups))
    assert column(result, "uplink_wait_s") == near([0, 2, 2])
    assert column(result, "energy_j") == near([6, 4, 2])


def test_a_transfer_takes_the_lowest_free_subcarriers():
    groups = {"a": sender(tasks(0, mbit=[1])), "b": sender(tasks(0, mbit=[9]))}
    scenario = cell(OFDMA, **groups, c=sender(tasks(2, mbit=[9]), subcarriers=2))
    held = []

    def look(env, view):
        yield env.timeout(3)
        held.extend(transfer.granted for transfer in view.station("s-0").link.transfers)

    run(scenario | {"processes": [look]})
    assert held == [(1,), (0, 2)]


@pytest.mark.parametrize(("x_m", "snr"), [(100, 1), (50, 4), (0, 25)])
def test_path_loss_with_its_least_distance(x_m, snr):
    # 10 dB at 10 m and exponent 2: the gain is 10/d², with d at least 20 m.
    law = {"reference_loss": "10 dB", "reference_distance": "10 m", "exponent": 2}
    radio = OFDMA | {"path_loss": law | {"min_distance": "20 m"}, "noise": "1 mW"}
    scenario = cell(radio, d=sender(tasks(0, mbit=[1])) | {"position": [f"{x_m} m", 0]})
    scenario["stations"]["s"]["position"] = [0, 0]
    assert ends(scenario) == near([1 / math.log2(1 + snr)])


def test_the_nearest_station_serves_and_the_first_on_a_tie():
    scenario = cell(d=sender(tasks(0), count=3) | {"position": [each([1, 5, 9], "m"), 0]})
    scenario["stations"]["s"] |= {"count": 2, "position": [each([0, 10], "m"), 0]}
    assert run(scenario).devices["station"].tolist() == ["s-0", "s-0", "s-1"]


def test_each_station_has_its_own_subcarriers():
    class Spread(Agent):
        def on_task(self, task, view):
            return Part("s-0", via=f"s-{task.id}")

    scenario = cell(OFDMA | {"subcarriers": 1}, d=sender(tasks(0, mbit=[1]), count=2))
    scenario["stations"]["s"]["count"] = 2
    assert ends(scenario, Spread()) == near([1, 1])


def test_shadowing_has_its_deviation_and_decides_the_serving_station():
    gains, served_by_best = [], []

    def look(env, view):
        for device in view.devices:
            gains.extend(mine := [device.mean_gain("s-0"), device.mean_gain("s-1")])
            served_by_best.append(device.station == f"s-{np.argmax(mine)}")
        yield env.timeout(0)

    scenario = cell(OFDMA | {"shadowing": "6 dB"}, d=sender([], count=400))
    scenario["stations"]["s"]["count"] = 2
    run(scenario | {"processes": [look]})
    decibels = 10 * np.log10(gains)
    assert all(served_by_best)
    assert decibels.mean() == pytest.approx(0, abs=4 * 6 / math.sqrt(800))
    assert decibels.std() == pytest.approx(6, abs=4 * 6 / math.sqrt(1600))


def faded(fading, flow, subcarriers):
    """Return a run, and the gains in each of its twenty 1 s blocks."""
    blocks = []

    def look(env, view):
        for _ in range(20):
            blocks.append(view.device("d-0").gains(range(subcarriers)))
            yield env.timeout(1)

    radio = OFDMA | {"subcarriers": subcarriers, "fading": fading | {"coherence_time": "1 s"}}
    result = run(cell(radio, d=sender(flow, watts=2, subcarriers=2)) | {"processes": [look]})
    return result, np.array(blocks)


@pytest.mark.parametrize(
    ("fading", "variance"),
    [({"model": "rayleigh"}, 1), ({"model": "rician", "k_factor": 3}, 7 / 16)],  # (2K+1)/(K+1)²
)
def test_fading_has_mean_one_and_is_drawn_afresh(fading, variance):
    gains = faded(fading, [], 500)[1]
    assert gains.mean() == pytest.approx(1, abs=4 * math.sqrt(variance / gains.size))
    assert gains.var() == pytest.approx(variance, rel=4 * math.sqrt(8 / gains.size))
    assert len(np.unique(gains)) == gains.size


def test_the_rate_changes_in_flight_at_blocks_counted_from_zero():
    result, gains = faded({"model": "rayleigh"}, tasks(0.5, mbit=[8]), 2)
    on_air_s = np.clip(column(result, "end_s")[0] - np.arange(20), 0, 1)
    on_air_s[0] -= 0.5
    assert on_air_s @ np.log2(1 + gains).sum(axis=1) == pytest.approx(8)
