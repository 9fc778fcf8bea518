"""Stations that move, steering and propulsion."""

import math
import pickle

import pytest
from support.build import FIXED, OFDMA, cell, near, run, sender, tasks
from support.chaos import Dash

import edgelark
from edgelark import Agent, Move

# The usual rotary wing at 0, 10 and 20 m/s, from its formula.
HOVER_W, AT_10_W, AT_20_W = 168.4842, 126.0291, 178.2958
ORIGIN = ["0 m", "0 m"]
DRONE = {"position": ORIGIN, "mobility": "steered", "propulsion": "rotary_wing"}
EAST = {"model": "linear", "velocity": ["10 m/s", "0 m/s"]}


def joules(expected):
    return pytest.approx(expected, rel=1e-6)


class Pilot(Agent):
    """Gives the commands of each second, and notes what it sees of a node before."""

    tick_s = 1.0

    def __init__(self, name, orders):
        self.name, self.orders, self.seen = name, orders, []

    def on_tick(self, view):
        node = view.station(self.name) if self.name[0] == "s" else view.device(self.name)
        self.seen.append((node.position_m, node.speed_m_s, node.goal_m))
        return self.orders.get(round(view.now_s))


def flying(station=DRONE, radio=FIXED, **device):
    scenario = cell(radio, d={"position": ORIGIN} | device)
    scenario["stations"]["s"] |= station
    return scenario


def events(result, kind):
    frame = result.trace.frame()
    return frame[frame["kind"] == kind]


@pytest.mark.parametrize("update", ["100 ms", "7 s"])
def test_energy_follows_the_legs_whatever_the_update(update):
    # 3 s east at 20 m/s, then 25 m north at 10 m/s, and 14.5 s of hovering.
    pilot = Pilot("s-0", {0: Move("s-0", (500, 0), 20), 3: Move("s-0", (60, 25), 10)})
    result = run(flying(DRONE | {"mobility": {"model": "steered", "update": update}}), pilot)
    expected_j = 3 * AT_20_W + 2.5 * AT_10_W + 14.5 * HOVER_W
    assert result.summary["energy"]["propulsion_j"] == joules(expected_j)
    assert pilot.seen[4] == ((60, near(10)), near(10), (60, 25))
    assert pilot.seen[6] == ((60, 25), 0, None)
    assert events(result, "move")["time_s"].max() == near(5.5)


def test_an_idle_node_hovers_without_events():
    result = run(flying())
    assert result.summary["energy"]["propulsion_j"] == joules(20 * HOVER_W)
    assert events(result, "move").empty


def test_the_constants_are_keys():
    heavy = {"weight": "100 N", "disc_area": "0.79 m2", "tip_speed": "200 m/s"}
    heavy |= {"model": "rotary_wing", "induced_speed": "7.2 m/s", "fuselage_drag": 0.3}
    result = run(flying({"mobility": EAST, "propulsion": heavy}))
    assert result.summary["energy"]["propulsion_j"] == pytest.approx(20 * 1107.62, rel=1e-5)


@pytest.mark.parametrize("mobility", ["steered", EAST])
def test_a_device_stands_while_its_battery_is_empty(mobility):
    # It flies for 2 s, and its harvest of 100 W then needs 0.2603 s to bring back half the battery.
    capacity_j = 2 * (AT_10_W - 100)
    pause_s = capacity_j / 2 / 100
    supply = {
        "battery": {"capacity": f"{capacity_j} J", "restart": "50%"},
        "harvester": {"model": "constant", "power": "100 W"},
    }
    pilot = Pilot("d-0", {0: Move("d-0", (500, 0), 10)} if mobility == "steered" else {})
    scenario = flying({}, **DRONE | supply | {"mobility": mobility}) | {"duration": "3.1 s"}
    result = run(scenario, pilot)
    assert pilot.seen[3][0] == (pytest.approx(10 * (3 - pause_s), rel=1e-4), 0)
    expected_j = AT_10_W * (3.1 - pause_s)
    assert result.summary["energy"]["propulsion_j"] == pytest.approx(expected_j, rel=1e-4)


def test_a_device_that_runs_out_for_good_stays_there():
    pilot = Pilot("d-0", {0: Move("d-0", (500, 0), 10), 9: Move("d-0", (0, 0), 10)})
    result = run(flying({}, **DRONE, battery={"capacity": f"{2.55 * AT_10_W} J"}), pilot)
    assert pilot.seen[-1] == ((pytest.approx(25.5, rel=1e-5), 0), 0, (0, 0))
    assert result.summary["energy"]["propulsion_j"] == joules(2.55 * AT_10_W)
    assert events(result, "move")["time_s"].max() == 9


@pytest.mark.parametrize("others", [1, 40])
def test_a_passing_station_takes_a_device_over_and_gives_it_back(others):
    # The mast is 30.5 m away, so the drone is nearer from 6.95 s to 13.05 s.
    scenario = flying({"position": ["-100 m", "0 m"], "mobility": EAST})
    xs = {"sequence": [f"{50 * index} m" for index in range(others)]}
    scenario["stations"]["mast"] = {"count": others, "position": [xs, "30.5 m"]}
    handovers = events(run(scenario), "handover")
    assert handovers["time_s"].tolist() == near([7.0, 13.1])
    assert handovers["target"].tolist() == ["s-0", "mast-0"]


def test_an_upload_follows_its_station_and_the_trace_tells():
    # The gain is 1/d², so 300 W give 2 Mbit/s at 10 m, and from 1 s on log2(1.75) at 20 m.
    radio = OFDMA | {"path_loss": OFDMA["path_loss"] | {"exponent": 2}}
    station = {"position": ["10 m", "0 m"], "mobility": {"model": "steered", "update": "1 s"}}
    scenario = flying(station, radio, **sender(tasks(0, mbit=[3]), watts=300))

    class Offloading(Pilot):
        def on_task(self, task, view):
            return edgelark.Part("serving")

    result = run(scenario, Offloading("s-0", {0: Move("s-0", (20, 0), 10)}))
    assert result.tasks["uplink_s"][0] == near(1 + 1 / math.log2(1.75))
    assert events(result, "steer")[["x_m", "y_m", "speed_m_s"]].values.tolist() == [[20, 0, 10]]
    assert result.tracks.query("device == 's-0'")["x_m"].iloc[[0, -1]].tolist() == [10, 20]
    assert result.trace.state(int(events(result, "done")["event"].iloc[0])).position_m == {
        "s-0": (20, 0)
    }
    assert "s-0 moved to (20.0 m, 0.0 m)" in str(result.trace.why(0))


def traced_file(tmp_path):
    (tmp_path / "way.csv").write_text("time,node,x,y\n2,a,0,0\n7,a,50,0\n")
    return {
        "model": "file",
        "format": "csv",
        "file": str(tmp_path / "way.csv"),
        "present": "traced",
    }


def test_a_traced_station_is_down_and_draws_nothing_outside_its_samples(tmp_path):
    result = run(flying({"mobility": traced_file(tmp_path), "propulsion": "rotary_wing"}))
    assert result.stations["down_s"].tolist() == near([15])
    assert result.summary["energy"]["propulsion_j"] == joules(5 * AT_10_W)


def test_a_traced_station_cannot_also_fail_at_random(tmp_path):
    spells = {"mean_up": "1 s", "mean_down": "1 s"}
    with pytest.raises(edgelark.InputError, match="outages cannot be combined"):
        edgelark.load(flying({"mobility": traced_file(tmp_path), "outages": spells}))


def test_a_station_follows_a_users_class():
    assert run(flying({"mobility": Dash})).tracks["x_m"].nunique() > 10


@pytest.mark.parametrize(
    ("order", "message"),
    [
        (Move("s-1", (1, 1), 1), "no station or device 's-1'"),
        (Move("d-0", (1, 1), 1), "mobility: steered"),
        (Move("s-0", 5, 1), r"Give \(x, y\)"),
        (Move("s-0", (1, math.nan), 1), "NaN"),
        (Move("s-0", (1, 1), 16), "from 0 to 15"),
        (Move("s-0", (1, 1), 0), "never arrive"),
    ],
)
def test_an_impossible_move_is_named(order, message):
    scenario = flying({"mobility": {"model": "steered", "max_speed": "15 m/s"}})
    with pytest.raises(edgelark.AgentError, match=message):
        edgelark.run(scenario, Pilot("s-0", {0: order}))


def test_a_copy_in_flight_ends_as_its_parent():
    simulation = edgelark.Simulation(flying(), Pilot("s-0", {0: Move("s-0", (200, 0), 20)}))
    simulation.run_until("4.55 s")
    for each in simulation.fork(), pickle.loads(pickle.dumps(simulation)), simulation:
        assert each.run().summary["energy"]["propulsion_j"] == joules(10 * (AT_20_W + HOVER_W))


def test_harvest_follows_a_flying_charger():
    # The gain is 1/d², so 100 W give 1 W at 10 m for a second, and then 0.25 W at 20 m.
    radio = OFDMA | {"path_loss": OFDMA["path_loss"] | {"exponent": 2}}
    station = {"position": ["10 m", "0 m"], "mobility": {"model": "steered", "update": "1 s"}}
    supply = {"battery": {"capacity": "1 J"}, "harvester": {"model": "rf", "efficiency": "100%"}}
    scenario = flying(station | {"charger": {"power": "100 W"}}, radio, **supply)
    result = run(scenario, Pilot("s-0", {0: Move("s-0", (20, 0), 10)}))
    assert result.summary["energy"]["harvested_j"] == near(1 + 19 * 0.25)
