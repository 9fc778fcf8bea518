import re

import numpy as np
import pytest

import edgelark
from edgelark.simcore.drift import BATCHES, OPENING, drift_warning


def queue(load, duration_s, warmup_s):
    flow = {"arrivals": {"model": "poisson", "rate": f"{load} /s"}, "deadline": "10 s"}
    device = {"cpu": {"frequency": "1 GHz"}, "tasks": flow | {"cycles": {"exponential": 1e9}}}
    times = {"duration": f"{duration_s} s", "warmup": f"{warmup_s} s"}
    return edgelark.load(times | {"devices": {"d": device}})


def drifts(warnings):
    return [text for text in warnings if OPENING in text]


def course(latencies_s):
    return {"end_s": range(1, BATCHES + 1), "ended": [1] * BATCHES, "latency_s": latencies_s}


@pytest.mark.parametrize("load", [0.5, 0.8])
def test_steady_runs_rarely_warn(load):
    scenario = queue(load, 5500, 500)
    runs = (edgelark.run(scenario, seed=seed).summary for seed in range(100))
    assert sum(len(drifts(summary["warnings"])) for summary in runs) <= 3


def test_it_gives_the_bias_and_a_warm_up_with_a_batch_to_spare():
    # Four batches of 5 and 28 of 1 have a mean of 1.5.
    text = drift_warning([course([5] * 4 + [1] * 28)], ["latency_s"])
    assert "reads 50% higher" in text and "warmup to 5 s" in text


def test_a_bad_spell_after_the_start_is_no_transient():
    assert not drift_warning([course([1] * 6 + [9] * 3 + [1] * 23)], ["latency_s"])


def test_seeds_together_show_what_one_cannot():
    transient = 10 + 8 * (np.arange(BATCHES) < 4)
    noisy = np.random.default_rng(1).gamma(4, transient / 4, (60, BATCHES))
    alone = [drift_warning([course(row)], ["latency_s"]) for row in noisy]
    assert sum(map(bool, alone)) < 6
    assert drift_warning([course(row) for row in noisy], ["latency_s"])


def test_an_overloaded_queue_never_settles():
    (text,) = drifts(edgelark.run(queue(1.3, 5000, 100)).summary["warnings"])
    assert "still rising at the end" in text


def test_a_battery_that_runs_out_late_in_the_run_is_told_of():
    # Half of the time at 1 W empties 1,750 J after about 3,500 s.
    changes = {"cpu.capacitance": 1e-27, "battery.capacity": "1750 J", "tasks.late": "drop"}
    changes = {f"devices.d.{key}": value for key, value in changes.items()}
    (text,) = drifts(edgelark.run(queue(0.5, 5000, 0), overrides=changes).summary["warnings"])
    assert 3100 < float(re.search(r"after about (\d+) s", text)[1]) < 3900


@pytest.mark.parametrize("duration_s", [1400, 4000])
def test_work_that_stalls_for_good_does_not_hide_the_drift(duration_s):
    # Half of the time at 1 W empties 500 J after about 1,000 s, and then no task ends.
    flow = {"arrivals": {"model": "poisson", "rate": "5 /s"}, "cycles": 1e8}
    cpu = {"frequency": "1 GHz", "capacitance": 1e-27}
    device = {"cpu": cpu, "battery": {"capacity": "500 J"}, "tasks": flow}
    scenario = {"duration": f"{duration_s} s", "devices": {"d": device}}
    (text,) = drifts(edgelark.run(scenario).summary["warnings"])
    assert 900 < float(re.search(r"no task ends after about (\d+) s", text)[1]) < 1200


def test_the_cost_that_is_tested_has_the_stations_energy():
    changes = {"duration": "2 s", "objective": {"energy": 0, "miss": 0, "station_energy": 2}}
    changes["stations.edge.server.idle_power"] = "3 W"
    simulation = edgelark.Simulation(edgelark.load("minimal", changes, agent="local"))
    simulation.run()
    assert sum(simulation._run.record.course["cost"]) == pytest.approx(2 * 3 * 2)


def test_a_rise_that_keeps_quickening_never_settles():
    text = drift_warning([course(1.1 ** np.arange(BATCHES))], ["latency_s"])
    assert "still rising at the end" in text


def test_the_proposed_warm_up_lies_within_a_run_that_is_mostly_warm_up():
    late = course([5] * 4 + [1] * 28) | {"end_s": range(1001, 1001 + BATCHES)}
    assert "warmup to 1005 s" in drift_warning([late], ["latency_s"])


def test_the_warm_up_proposed_for_an_empty_battery_ends_the_warning():
    empty = {"duration": "5 s", "warmup": "0 s", "devices.phone.battery.initial": "0%"}
    (text,) = drifts(edgelark.run("harvesting-device", overrides=empty).summary["warnings"])
    empty["warmup"] = re.search(r"warmup to (\S+ s)", text)[1]
    assert not drifts(edgelark.run("harvesting-device", overrides=empty).summary["warnings"])


def test_a_study_judges_the_figures_that_it_shows(tmp_path, no_lone_worker):
    study = {"scenario": queue(1.3, 2000, 100), "seeds": 5}
    for metric, expected in ("latency.mean_s", 1), ("energy.device_j", 0):
        done = edgelark.study(study | {"metrics": [metric]}, tmp_path, jobs=1, report=False)
        assert len(drifts(done.warnings())) == expected
