"""Each built-in agent, on a choice that can be worked out by hand."""

import math
from collections import Counter

import pytest
from support.build import OFDMA, ONE_WATT_CPU, alone, cell, column, each, near, run, sender, tasks

import edgelark
from edgelark import EdgelarkError, InputError

ON_DEMAND = {"arrivals": "on_demand"}


def choice(flow, watts=1, count=1, **keys):
    """A second of work costs 1 J locally; a megabit takes 1 s and `watts` joules to send."""
    return cell(d=sender(flow, watts, count) | {"cpu": ONE_WATT_CPU} | keys)


def targets(scenario, agent):
    return column(run(scenario, agent), "target")


@pytest.mark.parametrize(
    ("agent", "target", "end_s"),
    [("local", "local", 4), ("offload", "s-0", 3), ("cloud", "cloud", 2)],
)
def test_agents_with_one_target(agent, target, end_s):
    result = run(choice(tasks(0, mbit=[1], work_s=[4])) | {"cloud": {"frequency": "4 GHz"}}, agent)
    assert result.tasks.loc[0, ["target", "end_s"]].tolist() == [target, end_s]


def test_fixed_parts_with_all_their_settings():
    # Local: 1e9 cycles in 2 s at 1/8 W. Sent: 3 Mbit at 2 Mbit/s and 2 W, then 1.5 s of computing.
    parts = [
        {"target": "local", "share": "25%", "frequency": "500 MHz"},
        {"target": "s-0", "share": "75%", "via": "s-0", "power": "2 W", "subcarriers": 2},
    ]
    scenario = choice(tasks(0, mbit=[4], work_s=[4]), watts=5) | {"radio": OFDMA}
    result = run(scenario | {"agent": {"model": "fixed", "parts": parts}})
    assert result.tasks.loc[0, ["end_s", "energy_j"]].tolist() == near([3, 3.25])


@pytest.mark.parametrize(
    ("agent", "words"),
    [
        ("gredy", 'Did you mean "greedy"'),
        ("cloud", "no cloud"),
        ({"model": "fixed", "parts": [{"target": "local", "share": "50%"}]}, "add up to 0.5"),
        ({"model": "fixed", "parts": [{"target": "s-0", "power": "1 W"}]}, "buys no rate"),
        ({"model": "lyapunov", "w": 1}, 'no option "w"'),
    ],
)
def test_an_agent_that_cannot_work_is_refused_before_the_run(agent, words):
    with pytest.raises(InputError, match=words):
        edgelark.load(choice(tasks(0, mbit=[1], work_s=[1])) | {"agent": agent})


def test_random_is_even_over_the_targets():
    flow = {"arrivals": {"model": "periodic", "period": "20 ms"}, "cycles": 1}
    counts = Counter(targets(choice(flow) | {"cloud": {"frequency": "1 GHz"}}, "random"))
    even = dict.fromkeys(["local", "s-0", "cloud"], 1000 / 3)
    assert counts == pytest.approx(even, abs=4 * math.sqrt(1000 * 2 / 9))


def test_greedy_takes_the_least_energy():
    assert targets(choice(tasks(0, 10, mbit=[1, 3], work_s=[2])), "greedy") == ["s-0", "local"]


@pytest.mark.parametrize(("miss", "target"), [(10, "local"), (1, "s-0")])
def test_greedy_weighs_a_miss_against_energy(miss, target):
    # Locally 2 J and on time; offloaded 0.3 J and late.
    scenario = choice(tasks(0, mbit=[3], work_s=[2], deadline="3 s"), watts=0.1)
    assert targets(scenario | {"objective": {"miss": miss}}, "greedy") == [target]


def test_greedy_takes_the_sooner_on_a_tie_and_sees_the_queues():
    # Ends if local / if sent: 4/5, 8/5, 8/8.4 (behind the upload), 12/8.
    scenario = choice(tasks(0, 0, 0, 0, mbit=[3, 3, 3.4, 3], work_s=[4]))
    assert targets(scenario | {"objective": {"energy": 0}}, "greedy") == ["local", "s-0"] * 2


def test_greedy_looks_at_the_four_best_stations_only():
    scenario = choice(tasks(0, work_s=[1]), position=[0, 0])
    server = {"frequency": each([2, 3, 5, 4, 9], "GHz")}
    position = [each([1, 2, 3, 4, 5], "m"), 0]
    scenario["stations"]["s"] = {"count": 5, "position": position, "server": server}
    assert targets(scenario, "greedy") == ["s-2"]


def test_greedy_offloads_from_a_device_without_a_cpu():
    assert targets(cell(d=sender(tasks(0, mbit=[1], work_s=[1]))), "greedy") == ["s-0"]


@pytest.mark.parametrize(("v", "expected"), [(1, ["local", "local", "s-0"]), (100, ["local"] * 3)])
def test_lyapunov_trades_queues_against_cost(v, expected):
    # At v = 1: local scores backlog + 0.5 + 1 J; sending scores 0.5 + 0.125 + 2 J = 2.625.
    scenario = choice(tasks(0, 0, 0, mbit=[1], work_s=[1]), watts=2)
    assert targets(scenario | {"agent": {"model": "lyapunov", "v": v}}, None) == expected


@pytest.mark.parametrize(("initial", "target"), [("100%", "local"), ("40%", "s-0")])
def test_lyapunov_spares_a_low_battery(initial, target):
    # Sending adds 0.35 more queue drift. Computing adds 0.12 more battery drift if full, else 0.36.
    battery = {"capacity": "2 J", "initial": initial}
    scenario = choice(tasks(0, mbit=[1.2], work_s=[1]), watts=1 / 6, battery=battery)
    assert targets(scenario | {"agent": {"model": "lyapunov", "v": 0}}, None) == [target]


def sampled(agent, scenario):
    return run(scenario | {"agent": agent}).tasks[["arrival_s", "device"]].values.tolist()


def test_max_age_first_goes_round_equal_devices():
    # A sample at 0 is no newer than the start, so d-0 is still the first of the oldest at 4 s.
    found = sampled({"model": "max-age-first", "tick": "4 s"}, alone(ON_DEMAND, count=3))
    assert found == [[0, "d-0"], [4, "d-0"], [8, "d-1"], [12, "d-2"], [16, "d-0"]]


def test_max_age_first_waits_for_the_sample_under_way():
    found = sampled({"model": "max-age-first", "tick": "2 s"}, alone(ON_DEMAND | {"cycles": 7e9}))
    assert [time_s for time_s, _ in found] == [0, 8, 16]


def test_max_age_first_passes_over_a_device_at_its_limit():
    flow = {"arrivals": {"model": "on_demand", "limit": each([0, 3])}}
    found = sampled({"model": "max-age-first", "tick": "1 s"}, alone(flow, count=2))
    assert found == [[0, "d-1"], [1, "d-1"], [2, "d-1"]]


@pytest.mark.parametrize(
    ("initial", "times_s"), [("100%", [4, 8, 12, 16]), ("50%", [8, 16]), ("25%", [])]
)
def test_age_threshold_samples_less_on_a_low_battery(initial, times_s):
    agent = {"model": "age-threshold", "tick": "1 s", "threshold": "4 s", "reserve": "30%"}
    found = sampled(agent, alone(ON_DEMAND, battery={"capacity": "1 J", "initial": initial}))
    assert [time_s for time_s, _ in found] == times_s


def test_a_sampler_needs_its_flow():
    with pytest.raises(EdgelarkError, match='no device has a flow "default"'):
        run(alone(ON_DEMAND | {"name": "video"}), "max-age-first")
