"""Arrival models, drawn values and positions."""

import math

import numpy as np
import pytest
from support.build import DATA, Script, alone, column, each, near, run, tasks

import edgelark
from edgelark import Submit


def arriving(arrivals, count=1, **keys):
    return edgelark.run(alone({"arrivals": arrivals} | keys, count=count)).tasks


def test_periodic_arrivals_with_a_start_and_a_limit_for_each_device():
    found = arriving({"model": "periodic", "period": "3 s", "start": "1 s", "limit": 2}, count=2)
    assert found["arrival_s"].tolist() == [1, 1, 4, 4]


def test_poisson_gaps_are_exponential():
    gaps_s = np.diff(arriving({"model": "poisson", "rate": "200 /s"})["arrival_s"])
    assert len(gaps_s) == pytest.approx(4000, abs=4 * math.sqrt(4000))
    assert (gaps_s > 1 / 200).mean() == pytest.approx(1 / math.e, abs=4 * 0.483 / math.sqrt(4000))


def test_bernoulli_arrivals_begin_their_slots():
    slots = arriving({"model": "bernoulli", "slot": "10 ms", "probability": 0.3})["arrival_s"] * 100
    assert slots.tolist() == pytest.approx(slots.round().tolist())
    assert slots.is_unique
    assert len(slots) == pytest.approx(600, abs=4 * math.sqrt(2000 * 0.3 * 0.7))


def test_a_limit_on_demand_caps_what_an_agent_submits():
    agent = Script(at={1: lambda view: [Submit("d-0")] * 3, 2: lambda view: Submit("d-1")})
    result = run(alone({"arrivals": {"model": "on_demand", "limit": 2}}, count=2), agent)
    assert column(result, "device") == ["d-0", "d-0", "d-1"]


def test_the_rows_of_a_file_go_round_the_devices_in_time_order():
    source = {
        "model": "file",
        "file": str(DATA / "tasks.csv"),
        "time": {"column": "T", "unit": "s"},
    }
    found = arriving(source, count=2, size={"column": "kbit", "unit": "kbit"})
    assert found["arrival_s"].tolist() == [0, 0.3, 0.3, 0.7, 1.1, 1.5]
    sizes = found.groupby("device", observed=True)["size_bits"].agg(list).to_dict()
    assert sizes == {"d-0": [100e3, 0, 250e3], "d-1": [40e3, 60e3, 10e3]}


def test_a_file_with_dates_and_a_device_column(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("At,Who\n2024-05-01 10:00:07,d-0\n2024-05-01 10:00:02,d-1\n")
    source = {"model": "file", "file": str(path), "time": {"column": "At"}}
    found = arriving(source | {"device": {"column": "Who"}}, count=2)
    assert found[["device", "arrival_s"]].values.tolist() == [["d-1", 0], ["d-0", 5]]


def test_each_device_goes_through_a_task_sequence_on_its_own():
    result = run(alone(tasks(0, 1, 2, mbit=[1, 2], cycles_per_bit=5), count=2))
    assert column(result, "size_bits") == [1e6, 1e6, 2e6, 2e6, 1e6, 1e6]
    assert column(result, "cycles") == [5e6, 5e6, 1e7, 1e7, 5e6, 5e6]


def test_other_sequences_are_dealt_across_the_members():
    scenario = alone(tasks(0, 5, work_s=[2]), {"frequency": each([1, 2], "GHz")}, count=3)
    assert column(run(scenario), "cpu_s") == near([2, 1, 2] * 2)


def test_other_distributions_are_drawn_once_for_each_member():
    found = arriving({"model": "periodic", "period": {"uniform": ["1 s", "2 s"]}}, count=3)
    gaps = [np.diff(times) for _, times in found.groupby("device", observed=True)["arrival_s"]]
    assert all(np.ptp(mine) < 1e-9 for mine in gaps)
    assert len({mine[0] for mine in gaps}) == 3


@pytest.mark.parametrize(
    ("law", "mean", "deviation"),
    [
        ({"uniform": [2, 8]}, 5, math.sqrt(3)),
        ({"exponential": 4}, 4, 4),
        ({"normal": [1, 1], "min": 0}, 1.2876, 0.7935),  # cut at zero: 1 + φ(1)/Φ(1)
        ({"lognormal": [2, 0.5]}, 2 * math.exp(0.125), 1.2078),
        ({"choice": [1, 5]}, 3, 2),
    ],
)
def test_distributions(law, mean, deviation):
    cycles = arriving({"model": "periodic", "period": "5 ms"}, cycles=law)["cycles"]
    assert cycles.min() > 0
    assert cycles.mean() == pytest.approx(mean, abs=4 * deviation / math.sqrt(4000))
    assert cycles.std() == pytest.approx(deviation, rel=4 * math.sqrt(2 / 4000))


def test_a_grid_is_row_major_cell_centres():
    devices = run(alone([], count=5, position="grid") | {"area": ["60 m", "40 m"]}).devices
    assert devices["x_m"].tolist() == near([10, 30, 50, 10, 30])
    assert devices["y_m"].tolist() == near([10, 10, 10, 30, 30])


def test_the_area_does_not_bound_a_file_of_positions():
    scenario = alone([], position={"file": str(DATA / "sites.csv")}) | {"area": ["1 m", "1 m"]}
    assert run(scenario).devices[["x_m", "y_m"]].values.tolist() == [[5, 5], [90, 20], [40, 70]]
