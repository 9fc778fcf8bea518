"""Settings that change nothing, or cannot work, get a warning that names the key."""

import pandas as pd
import pytest
from support.build import FIXED, OFDMA, ONE_WATT_CPU, run, tasks

import edgelark
from edgelark import Agent
from edgelark.simcore.scenario import unused
from edgelark.simcore.scenario.spec import Spec

D, S = "devices.d", "stations.s"
FLOW, SERVER = f"{D}.tasks.0", f"{S}.server"
BASE = {
    "duration": "10 s",
    "agent": "random",
    "radio": FIXED,
    "stations": {"s": {"position": ["0 m", "0 m"], "server": {"frequency": "1 GHz"}}},
    "devices": {
        "d": {
            "position": ["5 m", "0 m"],
            "cpu": ONE_WATT_CPU,
            "transmitter": {"power": "1 W"},
            "tasks": [tasks(0, 0, 0, 0, 0.5, 0.5, 1, work_s=[1, 0.5], mbit=[0.1])],
        }
    },
}
NO_RADIO = {"radio": None, "agent": "local"}
BATTERY = {f"{D}.battery.capacity": "2 J"}
HARVEST = {f"{D}.harvester": {"model": "constant", "power": "0.5 W"}}
CLOUD = {"cloud.frequency": "1 GHz"}
LINK = {"between": ["s-0", "cloud"], "rate": "1 Mbit/s", "latency": "1 ms", "lanes": 2}
SERVICES = {"services": {"count": 2, "size": "1 Mbit"}}
CACHED = CLOUD | SERVICES | {f"{FLOW}.service": {"sequence": [0, 1]}}
CACHED |= {f"{SERVER}.cache.capacity": "2 Mbit", "backhaul.rate": "1 Mbit/s"}
GRAPH = {f"{FLOW}.cycles": None, f"{FLOW}.size": None, f"{FLOW}.subtasks.a.cycles": 1e9}
FREE = {f"{D}.cpu.capacitance": 0, f"{D}.transmitter.power": 0}
MOVES = {"model": "linear", "velocity": ["9 m/s", "0 m/s"]}
OFFLOADS = {"agent": "offload", f"{D}.cpu": None}

# The key, its value, what makes it idle, and what then gives it an effect again.
IDLE = [
    ("agent", "offload", {f"{D}.agent": "local"}, {f"{D}.agent": None}),
    ("area", ["1 km", "1 km"], {}, {f"{D}.position": "grid"}),
    ("candidates", 1, {}, {f"{S}.count": 2}),
    ("candidates", 1, {"direct": FIXED, f"{D}.serves": True}, {f"{D}.count": 3}),
    ("cloud", {"frequency": "1 GHz"}, NO_RADIO, {"radio": FIXED}),
    ("backhaul", {"latency": "1 s"}, {}, CLOUD),
    ("objective.energy", 2, FREE, {f"{D}.cpu.idle_power": "1 W"}),
    ("objective.age", 2, {f"{FLOW}.track_age": False}, {f"{FLOW}.track_age": True}),
    ("objective.station_energy", 2, {}, {f"{SERVER}.idle_power": "1 W"}),
    ("backhaul.rate", "1 kbit/s", CLOUD | {"backhaul.links": [LINK]}, {"backhaul.links": None}),
    ("backhaul.latency", "1 s", CLOUD | {"backhaul.links": [LINK]}, {"backhaul.links": None}),
    ("backhaul.lanes", 3, CLOUD | {"backhaul.links": [LINK]}, None),
    ("backhaul.lanes", 3, CLOUD | {"backhaul.latency": "1 s"}, {"backhaul.rate": "1 Mbit/s"}),
    (f"{D}.height", "90 m", {}, {"radio": OFDMA}),
    (f"{D}.mobility", MOVES, {}, {f"{S}.count": 2}),
    (SERVER, {"frequency": "2 GHz"}, NO_RADIO | {SERVER: None}, {"radio": FIXED}),
    (f"{S}.outages", [{"start": "0 s", "duration": "5 s"}], NO_RADIO, {"radio": FIXED}),
    (f"{D}.cpu", {"frequency": "9 GHz", "capacitance": 0}, {f"{FLOW}.cycles": None}, None),
    (f"{D}.battery", {"capacity": "1 J"}, FREE, {f"{D}.transmitter.power": "1 W"}),
    (f"{D}.battery.charge_efficiency", "50%", BATTERY, HARVEST),
    (f"{D}.battery.restart", "50%", BATTERY, HARVEST),
    (f"{D}.battery.min_off", "3 s", BATTERY, HARVEST),
    (f"{D}.harvester.slot", "1 s", BATTERY | HARVEST, {f"{D}.harvester.probability": 0.5}),
    (f"{SERVER}.cores", 2, {f"{FLOW}.cycles": None}, {f"{FLOW}.cycles": 1e9}),
    (f"{SERVER}.cores", 2, {f"{SERVER}.frequency": "unlimited"}, {f"{SERVER}.frequency": "1 GHz"}),
    (f"{SERVER}.queue", "lcfs", {f"{SERVER}.frequency": "unlimited"}, None),
    (f"{FLOW}.arrivals.limit", 7, {}, {f"{FLOW}.arrivals.limit": 6}),
    (f"{SERVER}.queue", "lcfs", {f"{SERVER}.cores": "unlimited"}, {f"{SERVER}.cores": 2}),
    (f"{D}.cpu.cores", 2, {f"{D}.cpu.queue": "device_sharing"}, {f"{D}.cpu.queue": "fcfs"}),
    (f"{D}.cpu.cores_per_part", 2, GRAPH | {f"{D}.cpu.cores": 2}, None),
    (f"{SERVER}.queue.order", "edf", {}, {f"{FLOW}.deadline": "1 s"}),
    (f"{D}.transmitter.queue.order", "edf", {}, {f"{FLOW}.arrivals": "on_demand"}),
    (f"{D}.cpu.queue.order", "priority", {}, {f"{FLOW}.priority": {"choice": [1, 2]}}),
    (f"{SERVER}.queue.order", "lcfs", {f"{SERVER}.queue.waiting_places": 0}, None),
    (f"{SERVER}.queue.overflow", "drop_oldest", {f"{SERVER}.queue.waiting_places": 0}, None),
    (f"{SERVER}.cache.policy", "fifo", CACHED, {"services.count": 3}),
    (f"{FLOW}.priority", {"sequence": [1, 2]}, {}, {f"{D}.cpu.queue": "priority"}),
    (f"{FLOW}.age_weight", 3, {}, {"objective.age": 1}),
    (f"{FLOW}.max_age", "10 s", {}, {"duration": "11 s"}),
    (f"{FLOW}.age_limit", "10 s", {}, {"duration": "11 s"}),
    (f"{FLOW}.result.size", "1 Mbit", NO_RADIO, {"radio": FIXED}),
    (f"{FLOW}.result.ratio", 2, OFFLOADS | {f"{FLOW}.result.to": "station"}, None),
    (f"{FLOW}.download.source", "cloud", {f"{FLOW}.download.size": "1 kbit"}, {"backhaul": {}}),
    (f"{FLOW}.subtasks.a.cycles_on", {"cloud": 1}, GRAPH, CLOUD),
]
# The key, and the changes with which it cannot do what it says.
FUTILE = [
    (f"{D}.position", {f"{D}.position": {"sequence": [["0 m", "0 m"], ["9 m", "0 m"]]}}),
    (f"{D}.mobility.update", {"radio": OFDMA, f"{D}.mobility": MOVES | {"update": "10 s"}}),
    (f"{D}.mobility", {"radio": OFDMA, f"{D}.mobility": "steered"}),
    (f"{FLOW}.arrivals", {f"{FLOW}.arrivals": "on_demand"}),
    (f"{D}.battery.leakage", BATTERY | HARVEST | {f"{D}.battery.leakage": "0.5 W"}),
    (f"{S}.charger", {"radio": OFDMA, f"{S}.charger.power": "1 W"}),
    (f"{S}.outages.0.start", {f"{S}.outages": [{"start": "10 s", "duration": "1 s"}]}),
    (f"{D}.battery", {f"{D}.battery.capacity": "unlimited"}),
    (f"{SERVER}.cache.capacity", CACHED | {f"{SERVER}.cache.capacity": "1 kbit"}),
    (f"{SERVER}.cache.capacity", CACHED | {"backhaul": None}),
    (f"{SERVER}.cache.policy", CACHED | {f"{SERVER}.cache.policy": "agent"}),
    (f"{FLOW}.service", SERVICES | {f"{FLOW}.service": 1}),
    (f"{FLOW}.deadline", {"slot": "1 s", f"{FLOW}.deadline": "0.9 s"}),
    (f"{FLOW}.arrivals.start", {f"{FLOW}.arrivals": {"model": "chain", "start": "10 s"}}),
    (f"{FLOW}.arrivals.times", {f"{FLOW}.arrivals.times": ["1 s", "10 s"]}),
]


def loaded(*changes):
    scenario = edgelark.load(BASE)
    for each in changes:
        scenario = edgelark.load(scenario, each)
    return scenario


def named(scenario):
    return [text.split()[0] for text in unused.unused_warnings(scenario)]


@pytest.mark.parametrize(("key", "value", "idle", "active"), IDLE, ids=[row[0] for row in IDLE])
def test_a_setting_is_named_only_while_it_changes_nothing(key, value, idle, active):
    without, written = loaded(idle), loaded(idle, {key: value})
    before, after = run(without), run(written)
    assert any(text.startswith(f"{key} ") for text in after.summary["warnings"])
    outcome = ["status", "target", "end_s", "energy_j"]
    pd.testing.assert_frame_equal(before.tasks[outcome], after.tasks[outcome])
    assert after.summary["cost"] == pytest.approx(before.summary["cost"])
    assert named(edgelark.load(written.plain())) == named(written)
    if active:
        assert key not in named(edgelark.load(written, active))


@pytest.mark.parametrize(("key", "changes"), FUTILE, ids=[row[0] for row in FUTILE])
def test_a_setting_that_cannot_work_is_named(key, changes):
    assert named(loaded(changes)) == [key]


def test_the_defaults_of_a_resolved_scenario_are_not_named():
    resolved = loaded(BATTERY, {f"{SERVER}.cores": "unlimited"}).plain()
    assert resolved["devices"]["d"]["battery"]["restart"] == "1%"
    assert named(edgelark.load(resolved)) == []


def test_a_users_agent_may_be_what_a_priority_is_for():
    assert named(edgelark.load(BASE, {f"{FLOW}.priority": 2}, agent=Agent)) == []


def test_many_groups_get_one_warning_and_an_empty_one_none():
    group = BASE["devices"]["d"] | {"battery": {"capacity": "1 J", "min_off": "1 s"}}
    groups = {f"g{index}": group | {"count": min(index, 1)} for index in range(50)}
    (warning,) = unused.unused_warnings(edgelark.load(BASE | {"devices": groups}))
    assert warning.startswith("devices.g1.battery.min_off (and 48 more like it) has no effect")


@pytest.mark.parametrize(("start", "warned"), [(None, True), ("0 s", False)])
def test_periodic_tasks_that_all_arrive_together_must_say_so(start, warned):
    arrivals = {"model": "periodic", "period": "5 s", "start": start}
    scenario = loaded({f"{D}.count": 2, f"{FLOW}.arrivals": arrivals})
    assert ("has no start" in str(run(scenario).summary["warnings"])) == warned


def test_every_row_names_keys_of_the_schema():
    def kinds(base):
        return [base, *(kind for each in base.__subclasses__() for kind in kinds(each))]

    by_name = {kind.__name__: kind for kind in kinds(Spec)}
    for name, rows in unused.ROWS.items():
        known = {key for kind in kinds(by_name[name]) for key in kind.model_fields}
        assert {key for row in rows for key in row.keys.split()} <= known
