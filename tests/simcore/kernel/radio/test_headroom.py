"""The short cuts that movement and a crowded band take, against the long way."""

import math

import pytest
from support.build import BAND, column, run, sender, tasks

import edgelark
from edgelark import Agent, Part

PATH_LOSS = {"reference_loss": "40 dB", "reference_distance": "1 m", "exponent": 3.5}


class Watcher(Agent):
    """Notes each device's station after each update. Asking for its best ones forces a search."""

    tick_s = 0.1

    def __init__(self, asks):
        self.asks, self.stations, self.best = asks, [], []

    def on_task(self, task, view):
        return Part("serving")

    def on_tick(self, view):
        self.stations.append([device.station for device in view.devices])
        if self.asks:
            self.best.append([device.best_stations for device in view.devices])


def town(stations, margin_db):
    radio = BAND | {"noise": "-100 dBm", "path_loss": PATH_LOSS, "shadowing": "8 dB"}
    flow = tasks(1, 3, 5, size="100 kbit", cycles=1)
    mobility = {"model": "random_waypoint", "speed": "20 m/s"}
    return {
        "duration": "6 s",
        "area": ["600 m", "600 m"],
        "radio": radio | {"handover": {"margin": f"{margin_db} dB"}},
        "stations": {
            "s": {"count": stations, "position": "grid", "server": {"frequency": "1 GHz"}}
        },
        "devices": {"d": sender(flow, count=6) | {"mobility": mobility}},
    }


@pytest.mark.parametrize("is_one_late", [False, True])
@pytest.mark.parametrize(("stations", "margin_db"), [(4, 0), (9, 3), (49, 1)])
def test_handovers_are_those_of_a_search_at_every_update(stations, margin_db, is_one_late):
    scenario = town(stations, margin_db)
    if is_one_late:  # it is no rival of any device before it comes up
        outages = [{"start": "0 s", "duration": "1.05 s"}]
        scenario["stations"]["late"] = {"position": ["280 m", "330 m"], "outages": outages}
    # Beside a station that may move, every device is searched for at every update.
    idle = {"position": ["1e6 m", 0], "mobility": {"model": "steered"}}
    searched = scenario | {"stations": scenario["stations"] | {"z": idle}}
    quiet, asking, reference = Watcher(False), Watcher(True), Watcher(True)
    results = [edgelark.run(*pair) for pair in ((scenario, quiet), (scenario, asking))]
    expected = edgelark.run(searched, reference)
    assert len({tuple(row) for row in reference.stations}) > 3
    assert quiet.stations == asking.stations == reference.stations
    assert asking.best == reference.best
    assert [column(each, "uplink_s") for each in results] == [column(expected, "uplink_s")] * 2


def test_rates_on_a_crowded_band_are_within_a_tenth_of_a_decibel():
    """Each of 60 cells has one sender, and no link has any loss."""
    count, seen = 60, []

    class Onlooker(Agent):
        tick_s = 1.0

        def on_task(self, task, view):
            return Part("serving", via="s-" + task.device.split("-")[1])

        def on_tick(self, view):
            seen.append([t.rate for s in view.stations for t in s.link.transfers])

    starts = {"sequence": [f"{each / 100} s" for each in range(count)]}
    arrivals = {"model": "periodic", "period": "10 s", "start": starts}
    flow = {"arrivals": arrivals, "size": "1 Gbit", "cycles": 1}
    scenario = {
        "duration": "1.5 s",
        "area": ["100 m", "100 m"],
        "radio": BAND | {"subcarriers": 1, "interference": "co_channel"},
        "stations": {"s": {"count": count, "position": "grid", "server": {"frequency": "1 GHz"}}},
        "devices": {"d": sender(flow, count=count)},
    }
    run(scenario, Onlooker())
    # Every signal is 1 W, as is the noise, so the SINR is 1 / (1 + 59).
    errors_db = [10 * math.log10((2 ** (rate / 1e6) - 1) * count) for rate in seen[-1]]
    assert len(errors_db) == count
    assert 0.01 < max(map(abs, errors_db)) <= 0.1
