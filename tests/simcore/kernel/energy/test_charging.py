"""Wireless power."""

import pytest
from support.build import BAND, cell, near
from support.sounding import warnings_of

import edgelark
from edgelark import InputError, Set


def test_harvesters_share_no_more_than_is_radiated():
    tags = {"count": 5, "harvester": {"model": "rf", "efficiency": "50%"}}
    tags["battery"] = {"capacity": "1 kJ", "initial": "0%"}
    scenario = cell(BAND, tag=tags)
    scenario["stations"]["s"]["charger"] = {"power": "2 W"}
    assert edgelark.run(scenario).devices.harvested_j.tolist() == near([2 * 0.5 * 20 / 5] * 5)
    assert "5 times what the charger" in warnings_of(scenario)


RADIO = {
    "model": "ofdma",
    "subcarriers": 1,
    "subcarrier_bandwidth": "1 MHz",
    "noise": "-90 dBm",
    "path_loss": {"reference_loss": "0 dB", "reference_distance": "1 m", "exponent": 2},
}


def powered(harvester=None, station=None, device=None, **keys):
    tag = {
        "position": ["10 m", "0 m"],
        "battery": {"capacity": "unlimited"},
        "harvester": {"model": "rf"} | (harvester or {"efficiency": "50%"}),
    }
    ap = {"position": ["0 m", "0 m"], "charger": {"power": "1 W"}} | (station or {})
    nodes = {"stations": {"ap": ap}, "devices": {"d": tag | (device or {})}}
    return {"duration": "10 s", "radio": RADIO} | nodes | keys


def energy(scenario, agent=None):
    found = edgelark.run(scenario, agent).summary["energy"]
    return [found["harvested_j"], found["charging_j"]]


def test_chargers_add_up_before_the_curve():
    # 14 mW is the midpoint: 24 mW (1 - exp(-2.1)) / 2.
    scenario = powered({"curve": "logistic"}, {"count": 2, "charger": {"power": "0.7 W"}})
    assert energy(scenario) == pytest.approx([0.105305, 14], rel=1e-5)


def test_a_charger_rests_while_its_station_is_down():
    scenario = powered(station={"outages": [{"start": "3 s", "duration": "4 s"}]}, warmup="1 s")
    assert energy(scenario) == near([0.025, 5])


def test_the_harvest_follows_a_moving_device():
    mobility = {"model": "linear", "velocity": ["2 m/s", "0 m/s"], "update": "5 s"}
    assert energy(powered(device={"mobility": mobility}))[0] == near(2.5 / 100 + 2.5 / 400)


def test_the_harvest_follows_each_fading_block():
    gains = []

    def watch(env, view):
        for _ in range(10):
            gains.extend(view.devices[0].gains([0]))
            yield env.timeout(1)

    radio = RADIO | {"fading": {"model": "rayleigh", "coherence_time": "1 s"}}
    assert energy(powered(radio=radio, processes=[watch]))[0] == near(0.5 * sum(gains))
    assert len(set(gains)) == 10


class Dimming(edgelark.Agent):
    tick_s = 1.0

    def __init__(self, power_w=0.25):
        self.power_w = power_w

    def on_tick(self, view):
        return Set(view.stations[0], charging_w=self.power_w) if view.now_s >= 2 else None


def test_an_agent_sets_a_charger_and_the_cost_counts_it():
    scenario = powered(objective={"station_energy": 3})
    assert energy(scenario, Dimming()) == near([0.02, 4])
    assert edgelark.run(scenario, Dimming()).summary["cost"] == near(12)
    with pytest.raises(edgelark.RunError, match="charging_w"):
        edgelark.run(scenario, Dimming(2))


def test_why_tells_of_the_charger():
    cpu = {"frequency": "1 GHz", "capacitance": 1e-27}
    flow = {"arrivals": {"model": "list", "times": ["1 s"]}, "cycles": 1e9}

    class Local(Dimming):
        def on_task(self, task, view):
            return edgelark.Part("local")

    device = {"cpu": cpu, "tasks": flow, "transmitter": {"power": 0}}
    trace = edgelark.run(powered(device=device), Local(), trace=True).trace
    assert "ap-0 went to 250 mW at 2 s" in trace.why(0)


STEEP = {"curve": "logistic", "saturation": "20 mW", "steepness": 6400, "midpoint": "3 mW"}


@pytest.mark.parametrize(
    ("scenario", "words"),
    [
        (powered(STEEP), "more power than it gets"),
        (powered({"curve": "logistic", "efficiency": "50%"}), "efficiency has no effect"),
        (powered({"curve": "linear"}), "efficiency is missing"),
        (powered(radio={"model": "fixed", "rate": "1 Mbit/s"}), "ofdma"),
        (powered(station={"charger": None}), "no station has a charger"),
        (powered(device={"battery": {"capacity": "unlimited", "initial": "5%"}}), "Give an energy"),
    ],
)
def test_what_cannot_work_is_refused(scenario, words):
    with pytest.raises(InputError, match=words):
        edgelark.load(scenario)
