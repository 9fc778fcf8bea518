"""Successive cancellation under NOMA."""

from math import log2

import pytest
from support.build import cell, ends, near, run
from support.sounding import ONE, upload
from support.uploads import Estimating


def test_a_signal_that_cannot_be_decoded_is_not_cancelled():
    """A rate needs a SINR of 3. Beside b's 4 W, a's 9 W have 1.8, so b has 0.4 and not 4."""
    link = {"model": "attenuated", "factor": 1, "max_efficiency": 1, "min_sinr": "4.77 dB"}
    radio = ONE | {"link": link, "access": "noma"}
    leaving = upload(9, deadline="2 s", late="drop")
    assert ends(cell(radio, a=leaving, b=upload(4)))[1] == near(3)
    assert ends(cell(radio, a=upload(16), b=upload(4))) == near([1, 1])


@pytest.mark.parametrize("scheduler", ["fcfs", "even"])
def test_without_cancellation_each_hears_the_other_and_estimates_know_it(scheduler):
    """a has 9 / (2 + 1), or 2 Mbit/s, and b has 2 / (9 + 1) until a has ended."""
    radio = ONE | {"access": {"model": "noma", "cancel": False}, "scheduler": scheduler}
    agent = Estimating()
    result = run(cell(radio, a=upload(9), b=upload(2)), agent)
    assert list(result.tasks.end_s) == near([0.5, 0.5 + (1 - 0.5 * log2(1.2)) / log2(3)])
    assert agent.seen[1].delay_s == near(1 / log2(1.2))
