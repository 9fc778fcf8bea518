"""The planner shares out a band, a link and a battery, and times its samples."""

import pickle

import pytest

import edgelark
from edgelark.agents.planner.demand import EnergyDemand

STATION = {"edge": {"position": ["0 m", "0 m"], "server": {"frequency": "unlimited"}}}
# At 100 m the gain is 1e-9, and the noise on a subcarrier is 1e-12 W: an SNR of 1 for 1 mW.
BAND = {
    "model": "ofdma",
    "subcarrier_bandwidth": "1 MHz",
    "noise": "1e-12 W",
    "path_loss": {"reference_loss": "90 dB", "reference_distance": "100 m", "exponent": 2},
}


def planned(duration, device, agent="planner", **keys):
    return edgelark.run({"duration": duration, "devices": {"d": device}, **keys}, agent)


def at(*times):
    return {"model": "list", "times": list(times)}


def on_weak_links(count, tasks):
    device = {"count": count, "position": ["100 m", "0 m"], "tasks": tasks | {"cycles": 1}}
    device["transmitter"] = {"power": "1 mW", "subcarriers": 1}
    radio = BAND | {"subcarriers": 4}
    return planned("5 s", device, radio=radio, stations=STATION, objective={"latency": 1}).tasks


def test_weak_links_send_side_by_side():
    # On one subcarrier each, all end after 1 s. On all four, each takes 0.78 s, one after another.
    tasks = on_weak_links(4, {"arrivals": at("0 s"), "size": "1 Mbit", "deadline": "4 s"})
    assert tasks.latency_s.tolist() == pytest.approx([1.0] * 4)


def test_an_upload_takes_more_than_its_share_of_the_band_to_be_on_time():
    # Two subcarriers carry 2 log2(1.5) = 1.17 Mbit/s, which takes 0.85 s.
    tasks = on_weak_links(4, {"arrivals": at("0 s"), "size": "1 Mbit", "deadline": "0.9 s"})
    assert (tasks.status == "on_time").any()


def test_it_knows_the_present_fade():
    # 1 kbit in 1 ms needs an SNR of 1, which a fade denies in 1 - 1/e of the blocks.
    fading = {"model": "rayleigh", "coherence_time": "1 ms"}
    tasks = {"arrivals": {"model": "periodic", "period": "2 ms", "start": "0 s"}, "size": "1 kbit"}
    device = {"position": ["100 m", "0 m"], "transmitter": {"power": "1 mW"}}
    device["tasks"] = tasks | {"cycles": 1, "deadline": "1 ms"}
    radio = BAND | {"subcarriers": 1, "fading": fading}
    found = planned("0.8 s", device, radio=radio, stations=STATION).tasks
    is_on_time = found.status == "on_time"
    assert is_on_time.mean() == pytest.approx(0.368, abs=0.07)
    assert found.energy_j[~is_on_time].median() == 0  # those are given up, and not tried


def burst(agent="planner", **keys):
    tasks = {"arrivals": at("0 s"), "size": "1 Mbit", "cycles": 1}
    devices = {
        f"due-{s}": {"transmitter": {"power": "100 mW"}, "tasks": tasks | {"deadline": f"{s} s"}}
        for s in (4, 3, 2, 1)
    }
    radio = {"model": "shared", "rate": "10 Mbit/s"}
    scenario = {"duration": "5 s", "radio": radio, "stations": STATION, "devices": devices}
    return edgelark.run(scenario | keys, agent).tasks


def test_a_burst_takes_turns_on_a_shared_link_by_deadline():
    # Alone, each takes 0.1 s and 10 mJ.
    tasks = burst()
    assert tasks.latency_s.tolist() == pytest.approx([0.4, 0.3, 0.2, 0.1])
    assert tasks.energy_j.tolist() == pytest.approx([0.01] * 4)


@pytest.mark.parametrize(
    "keys", [{"choices": ["target"]}, {"agent": {"model": "planner", "hold": False}}]
)
def test_it_holds_no_task_where_it_may_not(keys):
    assert burst(**keys).energy_j.tolist() == pytest.approx([0.04] * 4)


def test_the_price_of_a_joule_is_where_demand_meets_supply():
    # From 4 J to 2 J costs 1 more, and from there to nothing 4 more. 3 J is never best.
    demand = EnergyDemand()
    demand.add([(4.0, 1.0), (3.0, 1.9), (2.0, 2.0), (0.0, 6.0), (5.0, 3.0)])
    assert [demand.price(task_j) for task_j in (4.5, 3.0, 1.0, 0.0)] == [0.0, 0.5, 2.0, 2.0]


@pytest.mark.parametrize(
    "supply",
    [
        {"battery": {"capacity": "5 J"}},
        {
            "battery": {"capacity": "0.5 J", "initial": "50%"},
            "harvester": {"model": "constant", "power": "23.75 mW"},
        },
    ],
)
def test_it_spreads_a_battery_evenly_over_the_tasks(supply):
    # 200 tasks have 5 J in all. Delay is convex in energy, so 25 mJ each is best: 500 MHz, 0.2 s.
    tasks = {"arrivals": {"model": "periodic", "period": "1 s"}, "cycles": 1e8, "deadline": "1 s"}
    device = {"cpu": {"frequency": "1 GHz", "capacitance": 1e-27}, "tasks": tasks} | supply
    summary = planned("200 s", device, objective={"energy": 0, "latency": 1}).summary
    assert summary["cost"] == pytest.approx(200 * 0.2, rel=0.08)  # its clocks come in steps


def sensors(slot_s, count=3, **transmitter):
    tasks = {"arrivals": "on_demand", "size": f"{slot_s} kbit", "result": {"to": "station"}}
    return {
        "duration": f"{300 * slot_s} s",
        "agent": "planner",
        "objective": {"energy": 0, "miss": 0, "age": 1},
        "radio": {"model": "shared", "rate": "1 kbit/s", "sharing": "serial"},
        "stations": {"gateway": {}},
        "devices": {"d": {"count": count, "tasks": tasks, "transmitter": transmitter}},
    }


@pytest.mark.parametrize("slot_s", [0.002, 20.0])
def test_sensors_sample_in_turn_without_a_pause_at_any_scale(slot_s):
    # A sample is one slot old on arrival, and four when the next arrives.
    age_s = edgelark.run(sensors(slot_s)).summary["aoi"]["mean_s"]
    assert age_s == pytest.approx(2.5 * slot_s, rel=0.02)


def test_with_a_tick_it_samples_only_then():
    tasks = edgelark.run(sensors(0.002), {"model": "planner", "tick": "0.1 s"}).tasks
    assert tasks.arrival_s.tolist() == pytest.approx([0.0, 0.1, 0.2, 0.3, 0.4, 0.5])


def test_it_samples_at_the_pace_that_a_harvest_affords():
    # A sample takes 1 J and 1 s, and 0.1 W affords one in 10 s: an age of 1 s + 10 s / 2.
    scenario = sensors(1.0, count=1, power="1 W") | {"duration": "2000 s"}
    scenario["devices"]["d"] |= {
        "battery": {"capacity": "6 J", "initial": "50%"},
        "harvester": {"model": "constant", "power": "0.1 W"},
    }
    assert edgelark.run(scenario).summary["aoi"]["mean_s"] == pytest.approx(6.0, rel=0.05)


def test_samples_that_take_no_time_do_not_stop_the_clock():
    scenario = sensors(1.0) | {"duration": "1 s"}
    scenario["devices"]["d"]["tasks"]["size"] = "0 bit"
    assert edgelark.run(scenario).summary["tasks"]["arrived"] == 3 * 20  # every 50 ms


@pytest.mark.parametrize("name", ["gas-leak", "status-updates"])
def test_a_copy_keeps_its_held_tasks_and_its_samples(name):
    scenario = edgelark.load(name, {"duration": "3 s", "warmup": "0 s"}, agent="planner")
    simulation = edgelark.Simulation(scenario)
    simulation.run_until("2.01 s")
    runs = [simulation.fork(), pickle.loads(pickle.dumps(simulation)), simulation]
    assert len({each.run().summary["fingerprint"] for each in runs}) == 1
