"""An agent divides a station's load between its battery and the grid."""

import pytest

import edgelark


def run(**settings):
    class Setter(edgelark.Agent):
        tick_s = 2.0

        def on_tick(self, view):
            return edgelark.Set("e-0", **settings) if view.now_s == 2 else None

    station = {
        "server": {"frequency": "1 GHz", "idle_power": "1 W"},
        "battery": {"capacity": "20 J"},
        "grid_power": True,
    }
    radio = {"model": "fixed", "rate": "1 Mbit/s"}
    scenario = {"duration": "10 s", "radio": radio, "stations": {"e": station}}
    return edgelark.run(scenario | {"devices": {"d": {}}}, Setter)


def test_the_battery_gives_its_share_from_then_on():
    assert run(battery_share=0.25).stations.battery_final_j[0] == pytest.approx(20 - 2 - 8 / 4)


def test_a_setting_of_devices_is_refused_by_name():
    with pytest.raises(Exception, match="frequency_hz is for a device"):
        run(frequency_hz=1e9)
