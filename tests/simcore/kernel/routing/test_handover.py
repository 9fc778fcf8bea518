"""Handover, and what becomes of transfers and results."""

import numpy as np
import pytest
from support.build import (
    FIXED,
    OFDMA,
    Script,
    cell,
    column,
    ends,
    near,
    run,
    sender,
    tasks,
)
from support.two_cells import BREAK, SQUARE_LAW, two_cells, watched

from edgelark import Part

# It passes the middle at 0.95 s, which the update at 1 s finds.
DRIVING = {
    "position": ["40.5 m", "0 m"],
    "mobility": {"model": "linear", "velocity": ["10 m/s", "0 m/s"]},
}


def test_a_transfer_keeps_its_progress_through_a_handover_and_its_target_stays():
    result = run(two_cells(FIXED | BREAK, d=sender(tasks(0, 5, mbit=[2])) | DRIVING))
    assert column(result, "end_s") == near([2.5, 7])
    assert column(result, "target") == ["west-0", "east-0"]
    assert column(result, "cut_off_s") == near([0.5, 0])
    assert (result.summary["handovers"], result.summary["energy"]["transmit_j"]) == (1, near(4))
    assert result.devices.loc[0, ["x_m", "station"]].tolist() == [40.5, "west-0"]
    assert "handed over from west-0 to east-0 at 1 s" in result.trace.why(0)
    assert result.trace.state(len(result.trace) - 1).serving == {"d-0": "east-0"}


def test_a_transfer_with_its_own_via_ignores_a_handover():
    scenario = two_cells(FIXED | BREAK, d=sender(tasks(0, mbit=[2])) | DRIVING)
    assert ends(scenario, Script(Part("west-0", via="west-0"))) == near([2])


def test_the_margin_delays_a_handover():
    # The east station is 6.02 dB better once it is half as far away: from x = 66.7 m, at 2.62 s.
    radio = SQUARE_LAW | {"handover": {"margin": "6.0206 dB"}}
    trace = run(two_cells(radio, d=sender(tasks()) | DRIVING)).trace
    assert trace.time_s[trace.handovers].tolist() == near([2.7])


@pytest.mark.parametrize(
    ("work_s", "end_s"),
    [
        (2, 2 + 0.4 + 1),  # it is ready after the handover, and crosses two links first
        (0.5, 1.5 + 0.5),  # half is down by then; the rest crosses during the interruption
    ],
)
def test_a_result_follows_its_device(work_s, end_s):
    flow = tasks(0, work_s=[work_s], result={"size": "1 Mbit"})
    radio = FIXED | BREAK | {"downlink_rate": "1 Mbit/s"}
    scenario = two_cells(radio, d=sender(flow) | DRIVING) | {"backhaul": {"latency": "0.2 s"}}
    assert ends(scenario) == near([end_s])


def test_without_a_margin_devices_follow_the_best_station_through_new_shadowing():
    walk = {"model": "linear", "velocity": [{"uniform": ["1 m/s", "9 m/s"]}, 0], "update": "1 s"}
    radio = {"shadowing": "8 dB", "shadowing_distance": "10 m", "handover": {"margin": "0 dB"}}
    group = sender(tasks(), count=50) | {"mobility": walk}
    scenario = cell(OFDMA | radio, d=group, e=group) | {"stations": {"s": {"count": 6}}}

    def of_best(view):
        names = [station.name for station in view.stations]
        return [each.mean_gain() / max(map(each.mean_gain, names)) for each in view.devices]

    seen = watched(scenario | {"duration": "9 s"}, of_best, [2, 5, 8])
    assert np.array(seen) == pytest.approx(np.ones((3, 100)))
