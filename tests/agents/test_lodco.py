import math

import pytest
from support.build import OFDMA, ONE_WATT_CPU, alone, sender, tasks

import edgelark
from edgelark import InputError

# Half of 10 J is missing, so with v = 1 a joule is worth 5 s.
HALF_FULL = {"capacity": "10 J", "initial": "50%"}
LODCO = {"model": "lodco", "v": 1, "max_energy": "5 J", "min_energy": "1 mJ"}


def only_task(scenario, agent, miss=100):
    objective = {"energy": 0, "latency": 1, "miss": miss}
    return edgelark.run(scenario | {"objective": objective}, agent=agent).tasks.iloc[0]


def computing(**keys):
    return alone(tasks(0, work_s=[1], **keys), ONE_WATT_CPU, battery=HALF_FULL)


def sending(**radio):
    return {
        "duration": "20 s",
        "radio": OFDMA | radio,
        "stations": {"ap": {"position": ["0 m", "0 m"], "server": {"frequency": "unlimited"}}},
        "devices": {"d": sender(tasks(0, work_s=[1], mbit=[1]), watts=10, battery=HALF_FULL)},
    }


@pytest.mark.parametrize(
    ("keys", "options", "clock_ghz"),
    [
        ({}, {}, 0.1 ** (1 / 3)),  # the least of 1 / f + 5 f²
        ({"deadline": "1.6 s"}, {}, 1 / 1.6),
        ({"deadline": "2 s"}, {"margin": "20%"}, 1 / 1.6),
        ({}, {"min_energy": "0.49 J"}, 0.7),
        ({}, {"max_energy": "0.09 J"}, 0.3),
        # θ = 1 J + 0.000802 × 100 / 0.02 = 5.01 J, so a joule is worth 0.01 / 0.000802 s.
        ({}, {"v": 0.000802, "min_energy": "0.02 J", "max_energy": "1 J"}, 0.0401 ** (1 / 3)),
        (
            {},
            {"v": 0.0005, "min_energy": "0.02 J", "max_energy": "1 J"},
            1.0,
        ),  # θ = 3.5 J is passed
    ],
)
def test_the_clock_is_the_cheapest_within_its_bounds(keys, options, clock_ghz):
    task = only_task(computing(**keys), LODCO | options)
    assert task.status == "on_time"
    assert task.latency_s == pytest.approx(1 / clock_ghz, rel=2e-4)


def test_a_task_that_costs_more_than_a_miss_or_cannot_be_afforded_is_dropped():
    # At the best clock, 1 / f + 5 f² is 3.23.
    assert only_task(computing(), LODCO, miss=3.3).status == "on_time"
    assert only_task(computing(), LODCO, miss=3.2).status == "dropped"
    # Ending in 2 s takes 0.25 J.
    assert only_task(computing(deadline="2 s"), LODCO | {"max_energy": "0.24 J"}).reason == "agent"


def test_the_power_is_the_cheapest():
    # With a joule worth 1 s, (1 + p) / log2(1 + p) is least at p = e − 1.
    task = only_task(sending(), LODCO | {"v": 5})
    assert task.latency_s == pytest.approx(math.log(2), rel=2e-4)
    assert task.energy_j == pytest.approx((math.e - 1) * math.log(2), rel=2e-4)


def test_a_rival_spends_its_budget_at_the_present_gain(tmp_path):
    (tmp_path / "gains.csv").write_text("time,d-0\n0,3\n10,0.1\n")
    fading = {"model": "file", "file": str(tmp_path / "gains.csv"), "coherence_time": "10 s"}
    # 1 W gives log2(1 + 3) Mbit/s.
    task = only_task(sending(fading=fading), {"model": "fastest-affordable", "max_energy": "0.5 J"})
    assert (task.latency_s, task.energy_j) == pytest.approx((0.5, 0.5), rel=1e-6)


def test_it_saves_about_what_the_paper_says():
    scenario = edgelark.load("harvesting-device", {"duration": "3 s", "warmup": "1 s"})
    lodco = edgelark.run(scenario).summary
    assert (lodco["deadline_miss_rate"], lodco["off_share"]) == (0, 0)
    for where, saving in {"local": 0.744, "server": 0.518, "either": 0.463}.items():
        rival = {"model": "fastest-affordable", "where": where, "max_energy": "2 mJ"}
        cost = edgelark.run(scenario, agent=rival).summary["cost"]
        assert 1 - lodco["cost"] / cost == pytest.approx(saving, abs=0.05)


@pytest.mark.parametrize(
    ("name", "changes", "words"),
    [
        ("video-pipeline", {}, "does not model task graphs"),
        ("status-updates", {}, "objective.miss is 0"),
        ("minimal", {"slot": "10 ms"}, "does not model slot"),
    ],
)
def test_it_refuses_what_it_cannot_price(name, changes, words):
    with pytest.raises(InputError, match=words):
        edgelark.load(name, changes, agent="lodco")


def test_it_learns_a_margin_where_fading_makes_half_of_the_exact_plans_late():
    scenario = sending(fading={"model": "rayleigh", "coherence_time": "50 ms"})
    flow = {"arrivals": {"model": "periodic", "period": "2 s"}, "size": "1 Mbit", "deadline": "1 s"}
    flow["cycles"] = 1
    scenario |= {
        "duration": "600 s",
        "objective": {"miss": 100},
        "devices": {"d": sender(flow, 10)},
    }
    exact, learnt = (
        edgelark.run(scenario, agent).summary["deadline_miss_rate"]
        for agent in ({"model": "lodco", "margin": 0}, "lodco")
    )
    assert exact == pytest.approx(0.5, abs=0.1)
    assert learnt < 0.05
