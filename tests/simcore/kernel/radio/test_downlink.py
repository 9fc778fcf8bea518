"""The shared downlink."""

import pytest
from support.build import cell, each, ends, near, sender, tasks


@pytest.mark.parametrize(("sharing", "ends_s"), [("equal", [2, 4]), ("serial", [1, 4])])
def test_results_share_the_downlink(sharing, ends_s):
    radio = {"model": "fixed", "rate": "unlimited"}
    radio["downlink"] = {"rate": "1 Mbit/s", "sharing": sharing}
    flow = tasks(0, 0, work_s=[1e-12], result={"size": each([1, 3], "Mbit")})
    assert ends(cell(radio, d=sender(flow))) == near(ends_s)
