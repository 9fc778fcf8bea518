"""Short packets, which are sent in whole codewords."""

from math import ceil, log2, sqrt
from statistics import NormalDist

import numpy as np
import pytest
from pytest import approx
from support.build import BAND, cell, column, ends, near, run, sender
from support.sounding import ONE, Estimating, upload

import edgelark


def coded(uses, error):
    return {"link": {"model": "short_packet", "blocklength": uses, "error": error}}


def bits_per_codeword(snr, uses, error):
    spread = sqrt((1 - (1 + snr) ** -2) / uses) * log2(np.e)
    return uses * (log2(1 + snr) + spread * NormalDist().inv_cdf(error))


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
