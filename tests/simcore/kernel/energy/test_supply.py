"""Consumption, harvest, batteries and the grid."""

import pytest
from support.build import (
    DATA,
    OFDMA,
    ONE_WATT_CPU,
    SHARED,
    Script,
    alone,
    cell,
    column,
    ends,
    near,
    run,
    sender,
    tasks,
)

from edgelark import Part, Set


def constant(watts, **keys):
    return {"model": "constant", "power": f"{watts} W"} | keys


def ledger(result, *names):
    return result.devices.loc[0, list(names)].tolist()


def test_half_the_clock_takes_a_quarter_of_the_energy():
    scenario = alone(tasks(0, work_s=[4]), ONE_WATT_CPU | {"idle_power": "100 mW"})
    result = run(scenario, Script(Part("local", frequency_hz=5e8)))
    assert column(result, "end_s") == near([8])
    assert column(result, "energy_j") == near([1])
    assert ledger(result, "idle_j", "consumed_j", "grid_j") == near([2, 3, 3])


def test_harvest_serves_the_load_then_the_battery_and_then_spills():
    # 4 s at a net 0.5 W take 2 J; the next 16 s bring 8 J, of which 2 J fit.
    supply = {"battery": {"capacity": "5 J"}, "harvester": constant(0.5)}
    result = run(alone(tasks(0, work_s=[4]), ONE_WATT_CPU, **supply))
    assert ledger(result, "harvested_j", "spilled_j", "battery_final_j") == near([10, 6, 5])


def test_without_a_battery_the_grid_takes_the_shortfall():
    result = run(alone(tasks(0, work_s=[4]), ONE_WATT_CPU, harvester=constant(0.25)))
    assert ledger(result, "grid_j", "spilled_j") == near([3, 4])


@pytest.mark.parametrize(("share", "grid_j", "final_j"), [(1, 1, 0), (0.25, 3, 2), (0, 4, 3)])
def test_battery_share_divides_a_shortfall(share, grid_j, final_j):
    supply = {"battery": {"capacity": "3 J"}, "grid_power": True}
    agent = Script(at={0: lambda view: Set("d-0", battery_share=share)})
    result = run(alone(tasks(0, work_s=[4]), ONE_WATT_CPU, **supply), agent)
    assert ledger(result, "grid_j", "battery_final_j", "off_s") == near([grid_j, final_j, 0])


@pytest.mark.parametrize("order", ["fcfs", "processor_sharing"])
@pytest.mark.parametrize(("min_off_s", "off_s"), [(1, 2), (3, 3)])
def test_a_device_comes_back_after_restart_and_min_off(order, min_off_s, off_s):
    # 2 J last 4 s at a net 0.5 W; 1 J comes back in 2 s; 1 s of work is left.
    battery = {"capacity": "2 J", "restart": "50%", "min_off": f"{min_off_s} s"}
    cpu = ONE_WATT_CPU | {"queue": order}
    result = run(alone(tasks(0, work_s=[5]), cpu, battery=battery, harvester=constant(0.5)))
    assert result.tasks.loc[0, ["cpu_s", "off_s", "energy_j"]].tolist() == near([5, off_s, 5])
    assert result.summary["off_share"] == near(off_s / 20)


def test_a_dead_device_draws_nothing_and_its_tasks_wait():
    cpu = ONE_WATT_CPU | {"idle_power": "1 W"}
    result = run(alone(tasks(0, 1, 5, work_s=[3]), cpu, battery={"capacity": "4 J"}))
    assert column(result, "status") == ["unfinished"] * 3
    assert column(result, "off_s") == near([18, 18, 15])
    assert result.summary["energy"]["device_j"] == near(4)
    assert result.summary["energy"]["per_on_time_task_j"] is None


def test_work_that_takes_the_last_joule_ends():
    result = run(alone(tasks(0, work_s=[0.3]), ONE_WATT_CPU, battery={"capacity": "0.3 J"}))
    assert column(result, "end_s") == [0.3]


def test_a_battery_gives_no_more_than_it_holds():
    # It empties after 2/3 s, which is rounded up.
    cpu = ONE_WATT_CPU | {"idle_power": "3 W"}
    result = run(alone([], cpu, battery={"capacity": "2 J"}))
    assert ledger(result, "consumed_j", "battery_final_j") == pytest.approx([2, 0], abs=1e-14)


def test_a_battery_that_starts_empty_starts_on():
    supply = {"battery": {"capacity": "100 J", "initial": 0}, "harvester": constant(1)}
    assert ends(alone(tasks(0, work_s=[2]), ONE_WATT_CPU, **supply)) == [2]


def test_a_charge_that_is_reached_as_the_harvest_stops_restarts_the_device():
    class Flash:
        def steps(self, rng):
            return [(1, 0), (0.7, 0.1)]  # 0.7 × 0.1 is just below 0.07 in floating point

    battery = {"capacity": "0.07 J", "initial": 0, "restart": "100%"}
    scenario = alone(tasks(0, work_s=[0.05]), ONE_WATT_CPU, battery=battery, harvester=Flash)
    assert ends(scenario) == near([1.75])


@pytest.mark.parametrize("radio", [OFDMA | {"subcarriers": 1}, SHARED | {"sharing": "serial"}])
def test_a_transfer_of_a_device_that_goes_off_rejoins_at_the_back(radio):
    # a is off from 2 s to 4 s with 1 Mbit left, while b sends until 5 s and c until 8 s.
    weak = sender(tasks(0, mbit=[3]), battery={"capacity": "1 J", "restart": "100%"})
    others = sender(tasks(1, mbit=[3]), count=2)
    result = run(cell(radio, a=weak | {"harvester": constant(0.5)}, b=others))
    assert column(result, "end_s") == near([9, 5, 8])
    assert result.tasks.loc[0, ["off_s", "uplink_wait_s"]].tolist() == near([2, 4])


def test_a_part_past_the_uplink_goes_on():
    group = sender(tasks(0, 0, mbit=[1], work_s=[8]), battery={"capacity": "1.5 J"})
    assert ends(cell(d=group)) == near([5, None])


def test_solar_power_is_area_times_efficiency_times_irradiance():
    panel = {"model": "solar", "area": "50 cm2", "efficiency": "20%", "irradiance": "400 W/m2"}
    assert ledger(run(alone([], harvester=panel)), "harvested_j") == near([0.4 * 20])


def test_an_nsrdb_record_holds_for_half_a_step_after_its_stamp():
    # From 145 s: 5 s of the first five-minute record at 100 W/m², then 15 s at 400 W/m².
    weather = {"file": str(DATA / "sun.csv"), "format": "nsrdb", "offset": "145 s"}
    panel = {"model": "solar", "area": "100 cm2", "efficiency": "10%", "weather": weather}
    assert ledger(run(alone([], harvester=panel)), "harvested_j") == near([6.5])


def test_each_slot_harvests_by_chance_times_a_fresh_factor():
    # A slot's mean is 0.25 × 2 and its variance 0.25 × 13/3 − 0.25 = 5/6; there are 2000.
    harvester = constant(1, slot="10 ms", probability=0.25, factor={"uniform": [1, 3]})
    result = run(alone([], harvester=harvester))
    assert ledger(result, "harvested_j") == pytest.approx(
        [10], abs=4 * 0.01 * (2000 * 5 / 6) ** 0.5
    )
