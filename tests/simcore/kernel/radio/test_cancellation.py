"""Successive cancellation under NOMA."""

from support.build import cell, ends, near
from support.sounding import ONE, upload


def test_a_signal_that_cannot_be_decoded_is_not_cancelled():
    """A rate needs a SINR of 3. Beside b's 4 W, a's 9 W have 1.8, so b has 0.4 and not 4."""
    link = {"model": "attenuated", "factor": 1, "max_efficiency": 1, "min_sinr": "4.77 dB"}
    radio = ONE | {"link": link, "access": "noma"}
    leaving = upload(9, deadline="2 s", late="drop")
    assert ends(cell(radio, a=leaving, b=upload(4)))[1] == near(3)
    assert ends(cell(radio, a=upload(16), b=upload(4))) == near([1, 1])
