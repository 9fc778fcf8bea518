"""Stations with batteries and harvesters."""

import copy
import math

import pytest
from support.build import (
    FIXED,
    OFDMA,
    ONE_WATT_CPU,
    Script,
    cell,
    column,
    near,
    run,
    sender,
    tasks,
)
from support.two_cells import two_cells, watched

import edgelark
from edgelark import Agent, Part
from edgelark.simcore.errors import EdgelarkError

# Under a load of 1 W, 3 J last 4 s. Then 1 J comes back in 4 s, and lasts 4/3 s.
SOLAR = {
    "battery": {"capacity": "4 J", "initial": "75%", "restart": "25%"},
    "harvester": {"model": "constant", "power": "250 mW"},
}
IDLING = {"frequency": "1 GHz", "idle_power": "1 W"}


def solar(flow, radio=FIXED, **station):
    """One station, s-0, whose server draws 1 W while it works, for 20 s."""
    stations = {"s": {"server": ONE_WATT_CPU} | SOLAR | station}
    return cell(radio, d=sender(flow)) | {"stations": stations}


def outage(start_s, duration_s):
    return [{"start": f"{start_s} s", "duration": f"{duration_s} s"}]


def ledger(result, *names):
    """Check that each station's energy balances, and return some columns of the first."""
    rows = result.stations.fillna({"battery_initial_j": 0, "battery_final_j": 0})
    gained = rows.battery_initial_j + rows.harvested_j + rows.grid_j
    spent = rows.consumed_j + rows.spilled_j + rows.battery_loss_j + rows.battery_final_j
    assert gained.tolist() == near(spent.tolist())
    assert result.summary["energy"]["station_j"] == near(rows.consumed_j.sum())
    return [rows[name][0] for name in names]


class InTurn(Script):
    def on_server(self, server, view):
        assert view.station(server.name).on
        return {server.parts[0]: 1e9}


@pytest.mark.parametrize("slot", [{}, {"slot": "500 ms"}])
@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"queue": {"order": "shortest", "preemptive": True}},
        {"queue": "processor_sharing"},
        {"queue": "device_sharing"},
        {"scheduler": "agent"},
    ],
)
def test_a_server_that_goes_off_keeps_its_work(keys, slot):
    scenario = solar(tasks(0, 0, work_s=[2.5]), server=ONE_WATT_CPU | keys) | slot
    result = run(scenario, InTurn(Part("s-0")))
    assert (result.tasks.end_s.max(), result.tasks.off_s.max()) == (near(9), near(4))
    assert result.summary["down_share"] == near(4 / 20)
    found = ledger(result, "server_j", "off_s", "battery_final_j")
    assert found == near([5, 4, 3 + 20 / 4 - 5])


def test_devices_hand_over_and_a_part_that_names_the_off_server_waits_there():
    west = {"server": ONE_WATT_CPU} | SOLAR
    device = sender(tasks(0, 5, work_s=[4.5, 0.5])) | {"position": ["10 m", 0]}
    scenario = two_cells(FIXED, west, d=device)
    result = run(scenario)
    assert (column(result, "target"), result.summary["handovers"]) == (["west-0", "east-0"], 2)
    assert column(result, "end_s") == near([8.5, 5.5])
    result = run(scenario, Script(Part("west-0")))
    assert (column(result, "end_s"), column(result, "off_s")) == (near([8.5, 9]), near([4, 3]))


def test_serving_waits_for_the_only_station():
    result = run(solar(tasks(0, 5, work_s=[4.5, 0.25], mbit=[0, 1])))
    assert column(result, "end_s") == near([8.5, 9.25])
    assert column(result, "cut_off_s") == near([0, 3])


def test_an_outage_drops_the_work_of_an_off_server_and_their_overlap_counts_once():
    result = run(solar(tasks(0, work_s=[5]), outages=outage(6, 4)))
    assert (column(result, "reason"), column(result, "end_s")) == (["outage"], near([6]))
    assert ledger(result, "off_s", "down_s") == near([4, 6])


def test_a_station_stays_down_if_its_outage_ends_while_it_is_off():
    result = run(solar(tasks(0, 6.5, work_s=[5, 0.5]), outages=outage(5, 1)))
    assert column(result, "end_s") == near([5, 8.5])


def test_an_outage_spares_the_battery_its_idle_power():
    scenario = solar(tasks(0, work_s=[1]), server=IDLING, outages=outage(2, 4))
    # 1.5 J are left at 2 s and 2.5 J at 6 s, which last 10/3 s.
    result = run(scenario | {"duration": "10 s"})
    assert ledger(result, "idle_j", "off_s") == pytest.approx([2 + 10 / 3, 2 / 3])


def test_stations_that_go_off_together_cause_one_handover():
    scenario = two_cells(d=sender(tasks(0, work_s=[1])) | {"position": ["10 m", 0]})
    weak = {"server": IDLING, "battery": {"capacity": "2 J"}}
    scenario["stations"] = {name: each | weak for name, each in scenario["stations"].items()}
    scenario["stations"]["far"] = {"position": ["900 m", 0]}
    assert run(scenario).summary["handovers"] == 1


def test_the_grid_covers_what_the_battery_cannot_and_the_warm_up_is_left_out():
    scenario = solar(tasks(0, work_s=[8]), battery={"capacity": "3 J"}, grid_power=True)
    result = run(scenario | {"warmup": "2 s"})
    assert ledger(result, "battery_initial_j", "consumed_j", "grid_j") == near([1.5, 6, 3])
    assert (column(result, "end_s"), result.summary["down_share"]) == (near([8]), 0)


def test_a_charger_draws_on_the_battery_and_rests_while_off_or_in_an_outage():
    scenario = solar(tasks(), OFDMA, charger={"power": "1 W"}, outages=outage(7, 2))
    tag = {"battery": {"capacity": "50 J", "initial": "0%"}}
    scenario["devices"]["d"] |= tag | {"harvester": {"model": "rf", "efficiency": "50%"}}
    result = run(scenario | {"duration": "10 s"})
    assert ledger(result, "charging_j") == near([4 + 1])
    assert result.devices.harvested_j[0] == near(2.5)


def test_a_flying_station_stops_when_its_battery_is_empty():
    flight = {"model": "linear", "velocity": ["10 m/s", "0 m/s"]}
    drone = {"position": [0, 0], "mobility": flight, "propulsion": "rotary_wing"}
    scenario = solar(tasks(), **drone, battery={"capacity": "1 kJ"}, harvester=None)
    scenario["area"] = ["1 km", "1 km"]
    used_j, off_s = ledger(run(scenario), "propulsion_j", "off_s")
    (x_m,) = watched(scenario, lambda view: view.station("s-0").position_m[0], [19])
    assert (used_j, x_m) == (near(1000), pytest.approx(10 * (20 - off_s)))
    assert 0 < off_s < 20


def test_a_traced_station_harvests_only_while_it_is_there(tmp_path):
    (tmp_path / "way.csv").write_text("time,id,x,y\n4,a,0,0\n6,a,9,0\n")
    way = {"model": "file", "format": "csv", "present": "traced", "file": str(tmp_path / "way.csv")}
    result = run(solar(tasks(), mobility=way))
    assert ledger(result, "harvested_j", "down_s") == near([0.5, 18])


def test_agents_and_samples_see_the_battery():
    def look(view):
        station = view.station("s-0")
        return [station.battery_j, station.charge, station.harvest_w, station.on, station.up]

    scenario = solar(tasks(0, work_s=[5]))
    seen = watched(scenario, look, [2, 6])
    assert seen == [[1.5, 0.375, 0.25, True, True], [0.5, 0.125, 0.25, False, False]]
    samples = run(scenario).table("batteries").to_pandas()
    assert samples[samples.time_s == 2][["device", "level_j"]].to_numpy().tolist() == [["s-0", 1.5]]


def test_an_estimate_counts_the_energy_of_the_work_ahead():
    delays_s = []

    class Estimating(Agent):
        def on_task(self, task, view):
            delays_s.append(view.estimate(task, Part("s-0")).delay_s)
            return Part("s-0")

    # Two tasks take 5 J in 5 s, in which 3 J and 1.25 J are to be had. The rest takes 3 s.
    run(solar(tasks(0, 0, work_s=[2.5])), Estimating())
    run(solar(tasks(0, work_s=[5]), harvester=None), Estimating())
    assert delays_s == near([2.5, 5 + 3, math.inf])


def test_a_copy_of_a_run_goes_on_alike_from_an_off_station():
    simulation = edgelark.Simulation(solar(tasks(0, work_s=[5])))
    simulation.run_until(6)
    assert column(copy.deepcopy(simulation).run(), "end_s") == near([9])


def test_work_that_takes_more_power_than_there_is_gets_a_warning():
    flow = {"arrivals": {"model": "periodic", "period": "1 s"}, "cycles": 0.6e9}
    warnings = " ".join(run(solar(flow)).summary["warnings"])
    assert "load on the supply of s-0 is 1.5" in warnings  # 0.6 W of 0.25 W + 3 J / 20 s
    assert "no effect" not in warnings


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"harvester": {"model": "rf", "efficiency": "50%"}}, "chargers reach only devices"),
        ({"battery": None, "grid_power": False}, "there is no battery"),
        ({"grid_power": True}, "a station never goes off"),
    ],
)
def test_a_supply_that_cannot_work_is_refused(keys, words):
    with pytest.raises(EdgelarkError, match=words):
        edgelark.run(solar(tasks(), **keys))


def test_a_download_drains_the_battery_and_waits_while_the_station_is_off():
    # One subcarrier of 1 W carries 1 Mbit/s.
    radio = OFDMA | {"downlink": {"model": "ofdma", "subcarriers": 1}}
    flow = tasks(0, work_s=[1], result={"size": "4 Mbit"})
    result = run(solar(flow, radio, transmitter={"power": "1 W"}))
    assert column(result, "end_s") == near([9])
    assert ledger(result, "server_j", "transmit_j", "off_s") == near([1, 4, 4])
