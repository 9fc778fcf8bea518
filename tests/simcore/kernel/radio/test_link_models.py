"""Link models, and what a transmitter draws.

Under `OFDMA` a power in watts is the SNR, and bit/s/Hz are Mbit/s.
"""

from math import inf, log2

import pytest
from pytest import approx
from support.build import OFDMA, cell, column, ends, near, run, sender, tasks
from support.uploads import ONE, Estimating, upload

from edgelark import RunError, Set


class Linear:
    def efficiency(self, sinr):
        return sinr / 4


class Broken:
    def efficiency(self, sinr):
        return -1 if sinr == 3 else 1


@pytest.mark.parametrize(
    ("link", "snr", "bps_per_hz"),
    [
        ("shannon", 3, 2),
        ("attenuated", 3, 0.8),
        ("attenuated", 100, 2),
        ("attenuated", 0.1, 0.4 * log2(1.1)),
        ("cqi", 10, 4 * 378 / 1024),  # CQI 7 begins at 9.94 dB
        ("cqi", 9.8, 2 * 602 / 1024),
        ({"model": "cqi", "table": 2}, 1000, 8 * 948 / 1024),
        ({"model": "cqi", "thresholds": [f"{db} dB" for db in range(8, 23)]}, 10, 2 * 193 / 1024),
        # 0.613903 bits in each use, so half a megabit fills 8,145 codewords
        ({"model": "short_packet", "blocklength": 100, "error": 1e-3}, 1, 0.5 / 0.8145),
        (Linear, 2, 0.5),
    ],
)
def test_a_link_model_sets_the_rate_and_its_estimate(link, snr, bps_per_hz):
    agent = Estimating()
    assert ends(cell(ONE | {"link": link}, d=upload(snr, 0.5)), agent) == [
        approx(0.5 / bps_per_hz, rel=1e-6)
    ]
    assert agent.seen[0].delay_s == approx(0.5 / bps_per_hz, rel=1e-6)


def test_a_users_link_must_give_a_rate():
    with pytest.raises(RunError, match="Broken gave the efficiency -1"):
        run(cell(ONE | {"link": Broken}, d=upload(3)))


def test_a_link_without_a_rate_waits_aside_for_nothing():
    agent = Estimating()
    result = run(cell(ONE | {"link": "attenuated"}, far=upload(0.01), near=upload(3, 0.8)), agent)
    assert column(result, "end_s") == near([None, 1])
    assert column(result, "energy_j") == near([0, 3])
    assert agent.seen[0].delay_s == inf
    assert "too weak" in str(result.trace.why(0))


def test_it_starts_when_its_power_is_raised():
    class Raising(Estimating):
        tick_s = 1

        def on_tick(self, view):
            return [Set("d-0", power_w=3 if view.now_s >= 2 else 0.01)]

    scenario = cell(ONE | {"link": "attenuated"}, d=upload(3, 0.8, at_s=0.5))
    assert ends(scenario, Raising()) == near([3])


def test_it_starts_when_it_comes_into_reach():
    # The SNR is 1/d², so it reaches 0.1 within 3.16 m: at 7 s. The cap holds from there on.
    law = {"reference_loss": "0 dB", "reference_distance": "1 m", "exponent": 2}
    link = {"model": "attenuated", "factor": 1, "max_efficiency": 0.1}
    walk = {"model": "linear", "velocity": ["-1 m/s", "0 m/s"], "update": "1 s"}
    walker = upload(1, 0.1) | {"position": ["10 m", "0 m"], "mobility": walk}
    scenario = cell(ONE | {"link": link, "path_loss": law}, d=walker)
    scenario["stations"]["s"]["position"] = ["0 m", "0 m"]
    assert ends(scenario) == near([8])


def test_short_packets_are_lost_without_a_loss_block():
    link = {"model": "short_packet", "blocklength": 100, "error": 0.3}
    result = run(cell(OFDMA | {"link": link}, d=sender(tasks(0, mbit=[0.0001]), 10, count=400)))
    assert result.summary["lost_attempts"] == approx(120, abs=28)  # three deviations


def test_a_link_draws_for_its_amplifier_and_circuits_but_radiates_only_its_power():
    agent, battery = Estimating(), {"capacity": "10 J"}
    device = upload(3, 2, battery=battery, efficiency="50%", circuit_power="1 W")
    result = run(cell(ONE, d=device), agent)
    assert [*column(result, "end_s"), agent.seen[0].energy_j] == near([1, 7])
    assert result.devices.battery_final_j.tolist() == near([3])


def test_air_time_is_recorded_after_the_warm_up():
    # 0 dB and 1 Mbit/s from 0 to 3 s; 20 dB from 5 s to the end.
    scenario = cell(OFDMA, a=upload(1, 3), b=upload(100, 999, at_s=5)) | {"warmup": "1 s"}
    bins = run(scenario).air_time
    assert bins.quantity.tolist() == ["sinr_db"] * 2 + ["rate_bps"] * 2
    assert bins.value.tolist() == approx([0, 20, 1e6, 1e6 * log2(101)], rel=0.06)
    assert bins.air_s.tolist() == near([2, 15, 2, 15])
