import math
from dataclasses import replace
from functools import partial

import pytest
from typer.testing import CliRunner

import edgelark
from edgelark.cli import app
from edgelark.validation import catalogue, harvesting, queues
from edgelark.validation.case import Case, Figure
from edgelark.validation.catalogue import CASES
from edgelark.validation.harvesting import unit_battery
from edgelark.validation.queues import queue, slotted_queue
from edgelark.validation.runner import row_level, validate

BY_NAME = {case.name: case for case in CASES}


def test_exact_values_match_the_formulas_worked_separately():
    assert {case.name: [round(f.exact, 4) for f in case.figures] for case in CASES} == {
        "M/M/1": [3.5, 4.0, 0.1353],  # 1 + 2 + 1/2; 2 + 2; exp(−2)
        "M/D/1": [3.1487],  # 1 + 1/2 + √e
        "D/M/1": [2.2550],  # β = exp(−2(1−β)) = 0.2032
        "M/M/1 LCFS": [3.0],
        "M/M/1/1": [3.3333],  # 2 + 2 − 2/3
        "M/M/1/2*": [3.1746],  # 3 + 11/63
        "Geo/Geo/1": [5.5],  # 4 + 3 − 1 + 1/2 − 1
        "PS, fixed": [2.0],
        "PS, lognormal": [2.0],
        "Kaufman-Roberts": [0.0985, 0.2146, 0.4901],  # test_memory.py sums the product form
        "Batching queue": [13.6289, 4.0575],  # 4 + twice the chance that none comes in a batch
        "Slotted device": [0.5430],  # test_slots.py solves the chain another way
        "Rayleigh outage": [0.2592],  # 1 − exp(−0.3)
        "Rayleigh capacity": [2.9065],  # E₁(0.1) = 1.8229
        "Rayleigh interferer": [0.4444],  # 1 − exp(−0.3) / (1 + 3/9)
        "Combining 2": [0.2642],  # 1 − 2/e
        "Combining 4": [0.019],  # 1 − (8/3)/e
        "Delay spread": [0.717, 0.1367],  # 1 / (1 + 0.39478), and 1 / (1 + 6.3165)
        "Correlated fading": [0.81, 0.3487],  # 0.9² and 0.9¹⁰
        "Poisson field": [0.5601],  # 1 / (1 + π/4)
        "Random buildings": [0.42],  # exp(−0.0004 × (1718.9 + 450))
        "Rayleigh CQI": [1.7544],
        "Slotted ALOHA": [9.9815],  # 1/2 + 256/27
        "NOMA sum rate": [4.0586],  # 0.9 × 2.9065 + 1/ln 2
        "Proportional fair": [1.4597],  # 4.2427 / 2.9065, both by quadrature
        "5G cell": [13.0, 23.5],  # measured with isaac-net
        "LRU cache": [0.7606],  # Σp² = 0.50433, and Σ p (Σp² − p²) / (1 − p) = 0.25632
        "Availability": [0.8],  # 8 / (8 + 2)
        "Satellite pass": [448.775],  # 2 × 13.160° at 0.058648°/s
        "Unit battery": [0.9012],
    }


@pytest.mark.parametrize(
    "age_s",
    [
        queues.mm1_age_s,
        queues.mm1_peak_age_s,
        queues.md1_age_s,
        queues.dm1_age_s,
        queues.preemptive_lcfs_age_s,
        queues.mm11_age_s,
        queues.mm12_replacing_age_s,
    ],
)
def test_doubling_both_rates_halves_the_age(age_s):
    assert age_s(1.4, 2.0) == pytest.approx(age_s(0.7, 1.0) / 2)


def test_the_best_threshold_is_the_root_and_its_own_mean_age():
    best_s = harvesting.unit_battery_best_threshold_s()
    assert best_s**2 == pytest.approx(2 * math.exp(-best_s))
    assert harvesting.unit_battery_age_s(best_s) == pytest.approx(best_s)


def test_the_rows_share_a_one_percent_chance_of_a_false_alarm():
    assert row_level(10) == pytest.approx(0.999)


def test_the_kernel_agrees_with_every_closed_form():
    result = CliRunner().invoke(app, ["validate", "--scale", "0.2"])
    assert result.exit_code == 0, result.output
    assert result.output.count(" agrees\n") == 38


def test_a_wrong_queue_order_disagrees_and_exits_1(monkeypatch):
    # First come, first served has an age of 3.5 s, and is held against the 3 s of LCFS.
    wrong = replace(BY_NAME["M/M/1 LCFS"], scenario=queue("lcfs", "fcfs"))
    monkeypatch.setattr(catalogue, "CASES", [BY_NAME["M/M/1/1"], wrong])
    result = CliRunner().invoke(app, ["validate", "--scale", "0.1"])
    assert result.exit_code == 1
    assert [line.split()[-1] for line in result.output.splitlines()[1:3]] == ["agrees", "DISAGREES"]


def test_the_5g_cell_names_its_simulator_and_disagrees_without_the_tdd_pattern(monkeypatch):
    def with_fdd(scale, seed):
        scenario = BY_NAME["5G cell"].scenario(scale, seed)
        return scenario | {"radio": scenario["radio"] | {"pattern": "fdd"}}

    monkeypatch.setattr(catalogue, "CASES", [replace(BY_NAME["5G cell"], scenario=with_fdd)])
    result = CliRunner().invoke(app, ["validate", "--scale", "0.05"])
    assert result.output.count("DISAGREES") == 2
    assert "a simulator, isaac-net 0.2.0, and not a measurement" in result.output


def test_a_figure_that_is_undefined_disagrees():
    case = Case("none", queue("none"), [Figure("nothing", 0.0, lambda summary: None)])
    assert not validate([case], 0.05)[0].agrees


def test_equal_calls_give_equal_rows_and_progress_reaches_the_end():
    shares = []
    cases = [BY_NAME["D/M/1"], BY_NAME["Rayleigh capacity"]]
    assert validate(cases, 0.05, shares.append) == validate(cases, 0.05)
    assert shares == pytest.approx([done / 40 for done in range(1, 41)])


def test_slotted_tasks_arrive_and_end_on_slot_boundaries():
    tasks = edgelark.run(slotted_queue(0.1)).tasks.query("status != 'unfinished'")
    assert len(tasks) > 300
    assert (tasks[["arrival_s", "end_s"]] % 1 == 0).all(axis=None)


def test_each_update_of_the_unit_battery_costs_its_one_joule():
    summary = edgelark.run(unit_battery(0.2)).summary
    updates = summary["flows"]["update"]["tasks"]["on_time"]
    # 400 s of gaps max(x, Exp(1)), with mean 1.307 s and variance 0.647 s²: 306, sd 10.8.
    assert updates == pytest.approx(306, abs=4 * 10.8)
    assert summary["energy"]["device_j"] == pytest.approx(updates, abs=1e-3)


def test_the_unit_battery_follows_the_formula_away_from_the_optimum():
    age = replace(BY_NAME["Unit battery"].figures[0], exact=1.1268)  # (2 + 3/e²)/(2 + 1/e²)
    case = Case("x = 2", partial(unit_battery, threshold_s=2.0), [age])
    assert validate([case], 0.2)[0].agrees


@pytest.mark.parametrize("scale", [0, -1, 0.01, 101, math.nan])
def test_a_scale_out_of_range_is_refused(scale):
    with pytest.raises(edgelark.InputError, match="Give one from"):
        validate(CASES, scale)
