"""Interference between cells."""

import math

from support.build import (
    cell,
    column,
    each,
    near,
    run,
    sender,
    tasks,
)
from support.two_cells import SERVER, SQUARE_LAW, two_cells


def test_interference_changes_rates_in_flight():
    # Alone, the SNR is 255: 8 Mbit/s. Together, the other adds 16 times the noise: 4 Mbit/s.
    radio = SQUARE_LAW | {"interference": "co_channel", "noise": f"{1 / 255 / 20**2} W"}
    far_m = 20 * math.sqrt(255 / 16)
    stations = {"s": {"count": 2, "position": [each([0, 20 + far_m], "m"), 0], "server": SERVER}}
    a = sender(tasks(0, mbit=[20])) | {"position": ["20 m", 0]}
    b = sender(tasks(1, mbit=[4])) | {"position": [f"{far_m} m", 0]}
    result = run(cell(radio, a=a, b=b) | {"stations": stations})
    assert column(result, "end_s") == near([3, 2])
    assert "(interference)" in result.trace.why(0)


def test_a_transfer_on_other_subcarriers_is_not_touched():
    radio = SQUARE_LAW | {"interference": "co_channel", "pick": "lowest"}
    a = sender(tasks(0, mbit=[50]), count=2) | {"position": ["20 m", 0]}
    b = sender(tasks(1, mbit=[1])) | {"position": ["80 m", 0]}
    changes = run(two_cells(radio, a=a, b=b)).trace.frame().query("kind == 'rate'")
    assert changes.node.tolist() == ["a-0", "a-0"]
