"""Radio settings that are refused."""

import pytest
from support.build import (
    FIXED,
    cell,
    sender,
    tasks,
)
from support.uploads import ALOHA, NOMA, ONE, upload

import edgelark
from edgelark import InputError


@pytest.mark.parametrize(
    ("radio", "message"),
    [
        ({"handover": {"margin": "3 dB"}}, "only ofdma and nr have"),
        ({"interference": "co_channel"}, "is not a key of fixed"),
        ({"loss": {"probability": "120%"}}, "at most 100%"),
    ],
)
def test_settings_that_a_radio_would_ignore_are_refused(radio, message):
    with pytest.raises(InputError, match=message):
        edgelark.load(cell(FIXED | radio, d=sender(tasks(0))))


@pytest.mark.parametrize(
    ("radio", "transmitter", "cause"),
    [
        (ONE | {"link": {"model": "cqi", "thresholds": ["1 dB"]}}, {}, "one for each CQI"),
        (NOMA | {"subcarriers": "unlimited"}, {}, "never run out"),
        (ALOHA, {"links": 2}, "must be 1 under aloha"),
        (ALOHA | {"scheduler": "agent"}, {}, "no effect when an agent"),
        (ALOHA | {"loss": {"backoff": "1 s"}}, {}, "without retries"),
        (FIXED | {"loss": {"retries": 1}}, {}, "nothing else loses"),
        (FIXED | {"downlink": "1 Mbit/s", "downlink_rate": "1 Mbit/s"}, {}, "takes the place"),
        (FIXED, {"efficiency": 0}, "above 0"),
    ],
)
def test_what_cannot_hold_is_refused(radio, transmitter, cause):
    with pytest.raises(InputError, match=cause):
        edgelark.load(cell(radio, d=upload(**transmitter)))
