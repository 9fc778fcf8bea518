"""The backhaul's links, lanes and paths."""

import pytest
from support import one_device
from support.build import ends, near, tasks
from support.network import STAR, network


def test_a_backhaul_that_is_left_out_is_instant():
    assert ends(network(tasks(0, mbit=[2], work_s=[4]), backhaul=None), "cloud") == near([3])


def test_a_link_sends_one_part_at_a_time_and_latency_does_not_hold_it():
    scenario = network(tasks(0, mbit=[2]), STAR | {"latency": "3 s"}, count=2)
    assert ends(scenario, "cloud") == near([5.5, 6])


def test_the_directions_of_a_link_are_apart():
    # The result takes the link from 1.25 s to 3.25 s, while the second task goes the other way.
    flow = tasks(0, 1, mbit=[1], result={"size": {"sequence": ["8 Mbit", 0]}})
    assert ends(network(flow, {"rate": "4 Mbit/s"}), "cloud") == near([7.25, 2.25])


def test_a_part_takes_the_path_of_least_latency():
    links = [
        {"between": ["s-0", "cloud"], "rate": "1 Gbit/s", "latency": "300 ms"},
        {"between": ["s-0", "s-1"], "rate": "1 Mbit/s", "latency": "100 ms"},
        {"between": ["s-1", "cloud"], "rate": "2 Mbit/s", "latency": "100 ms"},
    ]
    assert ends(network(tasks(0, mbit=[2]), {"links": links}), "cloud") == near([2 + 2.1 + 1.1])


@pytest.mark.parametrize(
    ("backhaul", "expected_s"),
    [
        ({"lanes": 2}, [2, 2, 3]),
        ({"lanes": 2, "links": [{"between": ["s-0", "cloud"], "lanes": "unlimited"}]}, [2, 2, 2]),
    ],
)
def test_each_lane_has_the_full_rate(backhaul, expected_s):
    device = {"count": 3, "tasks": one_device.flow(0, size="1 Mbit", cycles=1)}
    backhaul = backhaul | {"rate": "1 Mbit/s"}
    scenario = one_device.cell(device, cloud={"frequency": "unlimited"}, backhaul=backhaul)
    assert ends(scenario, "cloud") == expected_s
