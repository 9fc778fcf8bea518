"""Codewords, Clarke's fading, cancellation, and what a radio cannot physically do."""

from math import ceil, log2, pi, sqrt
from statistics import NormalDist

import numpy as np
import pytest
from pytest import approx
from scipy.special import j0
from support.build import BAND, FIXED, SHARED, cell, column, ends, near, run, sender, tasks

import edgelark
from edgelark import Agent, Part, RunError
from edgelark.simcore.kernel.radio.clarke import Clarke
from edgelark.simcore.randomness import key
from edgelark.simcore.scenario.radio_warnings import radio_warnings

ONE = BAND | {"subcarriers": 1}


def upload(watts=1, mbit=1, at_s=0, **keys):
    return sender(tasks(at_s, mbit=[mbit], **keys), watts)


def coded(uses, error):
    return {"link": {"model": "short_packet", "blocklength": uses, "error": error}}


def bits_per_codeword(snr, uses, error):
    spread = sqrt((1 - (1 + snr) ** -2) / uses) * log2(np.e)
    return uses * (log2(1 + snr) + spread * NormalDist().inv_cdf(error))


class Estimating(Agent):
    def on_task(self, task, view):
        self.foreseen_s = view.estimate(task, Part("s-0")).delay_s
        return Part("s-0")


@pytest.mark.parametrize(("mbit", "width"), [(1e-4, 1), (0.5, 1), (1e-4, 4), (0.5, 4)])
def test_an_attempt_lasts_whole_codewords(mbit, width):
    radio, agent = BAND | {"subcarriers": width} | coded(500, 1e-9), Estimating()
    codewords = ceil(mbit * 1e6 / bits_per_codeword(7, 500, 1e-9))
    air_s = codewords * 500 / (width * 1e6)
    result = run(cell(radio, d=upload(7 * width, mbit)), agent)
    assert column(result, "uplink_s") == near([air_s])
    assert column(result, "energy_j") == approx([7 * width * air_s])
    assert agent.foreseen_s == near(air_s)


def test_a_codeword_goes_on_as_the_width_changes():
    """Each has one codeword of 1,000 uses. a gets 400 alone, and 600 beside b."""
    radio = BAND | {"subcarriers": 2} | coded(1000, 1e-9)
    scenario = cell(radio, a=upload(9, 1e-5), b=upload(9, 1e-5, at_s=2e-4))
    assert ends(scenario) == near([8e-4, 1e-3])


def test_any_wrong_codeword_loses_the_attempt():
    bits = int(19.5 * bits_per_codeword(7, 100, 0.05))
    flow = {"arrivals": {"model": "periodic", "period": "20 ms"}, "size": f"{bits} bit"}
    summary = edgelark.run(cell(ONE | coded(100, 0.05), d=sender(flow, 7))).summary
    assert summary["completion_rate"] == approx(0.95**20, abs=0.05)


@pytest.mark.parametrize("turns_per_block", [0.001, 0.1, 1.3])
def test_clarke_s_correlation_holds_at_every_lag(turns_per_block):
    clarke, keys = Clarke(turns_per_block), [key(1, str(index)) for index in range(1000)]
    first = np.array([clarke.at(each, 77, 0) for each in keys])
    assert np.mean(first**2) == approx(1, abs=0.1)
    for turns in (0.1, 0.383, 0.61, 1.3, 40):
        lag = max(round(turns / turns_per_block), 1)
        later = np.array([clarke.at(each, 77 + lag, 0) for each in keys])
        assert np.mean(first * later) == approx(j0(2 * pi * turns_per_block * lag), abs=0.1)


class Sounding(Agent):
    tick_s = 0.001

    def __init__(self, indices):
        self.indices, self.gains = indices, []

    def on_tick(self, view):
        self.gains.append(view.devices[0].gains(self.indices))


def test_speed_forgets_a_fade_at_the_first_zero_of_j0():
    """3 m/s at 3.83 GHz shift by 38.3 Hz, and J0 is 0 after 0.383 turns, which take 10 ms."""
    fading = {"model": "rayleigh", "coherence_time": "1 ms", "speed": "3 m/s"}
    radio = BAND | {"subcarriers": 600, "carrier": "3.83 GHz", "fading": fading}
    agent = Sounding(range(600))
    edgelark.run(cell(radio, d=sender([])) | {"duration": "11 ms"}, agent)
    assert np.corrcoef(agent.gains[0], agent.gains[1])[0, 1] > 0.95
    assert np.corrcoef(agent.gains[0], agent.gains[10])[0, 1] == approx(0, abs=0.12)


def test_a_signal_that_cannot_be_decoded_is_not_cancelled():
    """A rate needs a SINR of 3. Beside b's 4 W, a's 9 W have 1.8, so b has 0.4 and not 4."""
    link = {"model": "attenuated", "factor": 1, "max_efficiency": 1, "min_sinr": "4.77 dB"}
    radio = ONE | {"link": link, "access": "noma"}
    leaving = upload(9, deadline="2 s", late="drop")
    assert ends(cell(radio, a=leaving, b=upload(4)))[1] == near(3)
    assert ends(cell(radio, a=upload(16), b=upload(4))) == near([1, 1])


class SeldomNegative:
    coherence_time_s = 0.001

    def gains(self, rng, count):
        return np.full(count, -1.0 if count < 100 and rng.random() < 0.01 else 1.0)


def test_a_user_s_negative_gain_stops_the_run():
    with pytest.raises(RunError, match="none of them negative"):
        edgelark.run(cell(ONE | {"fading": SeldomNegative()}, d=upload(1, 5)))


@pytest.mark.parametrize("index", [-1, 4])
def test_a_subcarrier_outside_the_band_has_no_gain(index):
    with pytest.raises(RunError, match=f"no subcarrier {index}"):
        edgelark.run(cell(BAND, d=sender([])), Sounding([index]))


def warnings_of(scenario):
    return " ".join(edgelark.run(scenario).summary["warnings"])


def test_harvesters_share_no_more_than_is_radiated():
    tags = {"count": 5, "harvester": {"model": "rf", "efficiency": "50%"}}
    tags["battery"] = {"capacity": "1 kJ", "initial": "0%"}
    scenario = cell(BAND, tag=tags)
    scenario["stations"]["s"]["charger"] = {"power": "2 W"}
    assert edgelark.run(scenario).devices.harvested_j.tolist() == near([2 * 0.5 * 20 / 5] * 5)
    assert "5 times what the charger" in warnings_of(scenario)


@pytest.mark.parametrize(("loss_db", "warns"), [(100, False), (220, True)])
def test_a_downlink_that_no_station_could_deliver_warns(loss_db, warns):
    loss = BAND["path_loss"] | {"reference_loss": f"{loss_db} dB"}
    radio = BAND | {"noise": "-174 dBm/Hz", "path_loss": loss, "downlink_rate": "1 Mbit/s"}
    scenario = cell(radio, d=upload(1e9, 0.001, cycles=1e6, result={"size": "1 kbit"}))
    assert ("through a loss of" in warnings_of(scenario)) == warns


RESULT = {"cycles": 1e6, "result": {"size": "1 kbit"}}
RANDOM = {"uniform": ["0 s", "1 s"]}
ALOHA = SHARED | {"sharing": "aloha"}


@pytest.mark.parametrize(
    ("radio", "group", "named"),
    [
        (ALOHA | {"loss": {"retries": 2}}, upload(), "radio.loss.backoff"),
        (ALOHA | {"loss": {"retries": 2, "backoff": "1 s"}}, upload(), "radio.loss.backoff"),
        (ALOHA | {"loss": {"retries": 2, "backoff": RANDOM}}, upload(), None),
        (FIXED | {"loss": {"probability": 0, "retries": 2}}, upload(), "radio.loss.retries"),
        (FIXED, upload(**RESULT), "radio.downlink_rate"),
        (FIXED | {"downlink_rate": "unlimited"}, upload(**RESULT), None),
        (FIXED | {"downlink_rate": "1 Mbit/s"}, upload(), "radio.downlink_rate"),
        (FIXED, upload() | {"receiver": {"power": "1 W"}}, "receiver.power"),
        (FIXED | {"handover": {"interruption": "1 s"}}, upload(), "radio.handover.interruption"),
        (BAND | {"interference": "co_channel"}, upload(), "radio.interference"),
        (BAND | {"shadowing_distance": "5 m"}, upload(), "radio.shadowing_distance"),
        (BAND | {"access": {"model": "noma", "users": 1}}, upload(), "radio.access"),
    ],
)
def test_a_setting_without_effect_is_named_also_once_resolved(radio, group, named):
    scenario = edgelark.load(cell(radio, d=group))
    found = list(radio_warnings(scenario))
    assert [named in text for text in found] == [True] * bool(named)
    assert list(radio_warnings(edgelark.load(scenario.plain()))) == found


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


def test_an_estimate_under_aloha_counts_the_collisions_of_late():
    class Summing(Estimating):
        total_s = 0.0

        def on_task(self, task, view):
            part = super().on_task(task, view)
            self.total_s += self.foreseen_s
            return part

    radio = ALOHA | {"loss": {"retries": 20, "backoff": {"uniform": ["0 s", "50 ms"]}}}
    flow = {"arrivals": {"model": "poisson", "rate": "2.5 /s"}, "size": "1 kbit"}
    agent = Summing()
    result = edgelark.run(cell(radio, d=sender(flow, count=50)), agent)
    assert agent.total_s == approx(result.tasks.latency_s.sum(), rel=0.3)
