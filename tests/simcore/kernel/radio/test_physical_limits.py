"""Gains and rates that cannot be, and settings without effect."""

import numpy as np
import pytest
from support.build import BAND, FIXED, cell, sender
from support.sounding import ALOHA, ONE, Sounding, upload, warnings_of

import edgelark
from edgelark import RunError
from edgelark.simcore.scenario.radio_warnings import radio_warnings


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


@pytest.mark.parametrize(("loss_db", "warns"), [(100, False), (220, True)])
def test_a_downlink_that_no_station_could_deliver_warns(loss_db, warns):
    loss = BAND["path_loss"] | {"reference_loss": f"{loss_db} dB"}
    radio = BAND | {"noise": "-174 dBm/Hz", "path_loss": loss, "downlink_rate": "1 Mbit/s"}
    scenario = cell(radio, d=upload(1e9, 0.001, cycles=1e6, result={"size": "1 kbit"}))
    assert ("through a loss of" in warnings_of(scenario)) == warns


RESULT = {"cycles": 1e6, "result": {"size": "1 kbit"}}
RANDOM = {"uniform": ["0 s", "1 s"]}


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
