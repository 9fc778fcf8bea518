"""Range, elevation and the time that a signal takes."""

import pytest
from support.build import CPU, FIXED, column, near, run, tasks

LIGHT_M_S = 299_792_458


def road(flow, x_m, m_s, **radio):
    """A car on the x axis, and a station at 0."""
    mobility = {"model": "linear", "velocity": [f"{m_s} m/s", "0 m/s"], "update": "1 s"}
    car = {"position": [f"{x_m} m", "0 m"], "mobility": mobility, "tasks": flow}
    stations = {"s": {"position": ["0 m", "0 m"], "server": CPU}}
    scenario = {"duration": "30 s", "agent": "offload", "radio": FIXED | radio}
    return scenario | {"stations": stations, "devices": {"car": car}}


@pytest.mark.parametrize("agent", ["offload", "greedy", "planner"])
def test_a_device_out_of_range_is_cut_off_until_it_comes_near(agent):
    scenario = road(tasks(1, work_s=[2], mbit=[1]), 150, -10, range="100 m")
    result = run(scenario | {"choices": ["target"]}, agent)
    assert column(result, "cut_off_s") + column(result, "end_s") == near([4, 8])


def test_a_station_out_of_range_goes_on_computing_and_the_next_brings_the_result():
    scenario = road(tasks(0, work_s=[5], mbit=[1]), 75, 10, range="100 m")
    scenario["stations"]["t"] = {"position": ["275 m", "0 m"]}
    result = run(scenario)
    assert column(result, "cpu_s") + column(result, "end_s") == near([5, 10])


def test_a_server_beyond_the_range_is_reached_over_the_backhaul():
    scenario = road(tasks(0, work_s=[1], mbit=[1]), 500, 0, range="100 m")
    scenario["stations"]["t"] = {"position": ["500 m", "0 m"]}
    assert column(run(scenario, "greedy"), "end_s") == near([2])


def test_a_station_is_in_reach_only_above_the_least_elevation():
    scenario = road(tasks(0, mbit=[1]), 150, -10, min_elevation="45 deg")
    scenario["stations"]["s"]["height"] = "100 m"
    assert column(run(scenario), "end_s") == near([5 + 1])


@pytest.mark.parametrize(
    ("x_m", "propagation", "trips"),
    [(29e3, "auto", 0), (31e3, "auto", 1), (29e3, True, 1), (31e3, False, 0)],
)
@pytest.mark.parametrize("mbit", [0, 1])
def test_a_signal_takes_its_time_each_way(x_m, propagation, trips, mbit):
    result = run(road(tasks(0, work_s=[1], mbit=[mbit]), x_m, 0, propagation=propagation))
    travel_s = trips * x_m / LIGHT_M_S
    assert column(result, "uplink_s") == near([mbit + travel_s])
    assert column(result, "downlink_s") == near([travel_s])


def test_a_signal_on_its_way_holds_no_link():
    result = run(road(tasks(0, 0, mbit=[1]), LIGHT_M_S, 0))
    assert column(result, "end_s") == near([2, 3])
