"""Wei et al.'s model on the kernel, the forecast of a batch, and the agents that do not learn."""

import math
from itertools import product

import numpy as np
import pytest
from support.build import OFDMA, alone, column, each, near, run, tasks

import edgelark
from edgelark import AgentError, InputError
from edgelark.agents.wei.acting import Actor
from edgelark.agents.wei.batches import BatchAgent
from edgelark.agents.wei.eviction import log_priority

SEARCHERS = ["best-batch", "gto", "bwoa", "eegwo", "avoa", "dtbo"]
CPU = {"frequency": "200 MHz", "capacitance": 8e-27}  # 0.064 W


def detector(mbit, at=0, cycles=0, watts=0.1, charge=None, **flow):
    group = {
        "cpu": CPU,
        "transmitter": {"power": f"{watts} W"},
        "tasks": tasks(at, mbit=[mbit], cycles=cycles, **flow),
    }
    # So large a battery that its charge stays as it is.
    return group | ({"battery": {"capacity": "1e9 J", "initial": charge}} if charge else {})


def site(*detectors, sharing="sqrt_battery"):
    return {
        "duration": "4 s",
        "agent": "offload",
        "radio": {"model": "shared", "rate": "800 Mbit/s", "sharing": sharing},
        "stations": {"base": {}},
        "cloud": {"cores": "unlimited", "frequency": "10 GHz"},
        "devices": {f"d{index}": group for index, group in enumerate(detectors)},
    }


def metered(agent):
    return {"model": "metered", "agent": agent}


def evicting(q=2):
    return Actor(lambda state: True, q, "10 ms")


@pytest.mark.parametrize(
    ("agent", "end_s", "energy_j"), [("local", 0.5, 0.032), ("offload", 0.025 + 0.01, 3.75e-3)]
)
def test_one_task_alone(agent, end_s, energy_j):
    result = run(site(detector(20, cycles=1e8, watts=0.15)), metered(agent))
    assert column(result, "end_s") == near([end_s])
    assert result.summary["energy"]["device_j"] == near(energy_j)
    assert result.summary["custom"]["tsc"] == near(energy_j)


@pytest.mark.parametrize(
    ("sharing", "first_s", "energy_j"),
    [("sqrt_battery", 0.0375, 0.01), ("equal", 0.025, 0.00875), ("serial", 0.0125, 0.00625)],
)
def test_two_uploads_start_together(sharing, first_s, energy_j):
    # √10 : √40 gives the small one R/3. Under any rule 50 Mbit take 62.5 ms.
    # Under serial, the large one waits 12.5 ms and draws nothing meanwhile.
    result = run(site(detector(10), detector(40), sharing=sharing))
    assert column(result, "end_s") == near([first_s, 0.0625])
    assert result.summary["energy"]["device_j"] == near(energy_j)


def test_shares_follow_the_original_size_when_an_upload_joins():
    result = run(site(detector(40), detector(10, at=0.01)))
    assert column(result, "end_s") == near([0.0625, 0.01 + 0.0375])
    assert result.summary["energy"]["device_j"] == near(0.01)


def test_an_emptier_battery_gets_more_of_the_link_and_weighs_more():
    # Rates are R/3 and 2R/3. The mean charge is 0.625, so the weights are 0.625 and 2.5.
    result = run(site(detector(20, charge=1), detector(20, charge=0.25)), metered("offload"))
    assert column(result, "end_s") == near([0.05, 0.0375])
    assert result.summary["custom"]["tsc"] == near(0.625 * 0.005 + 2.5 * 0.00375)


def test_dynamic_priority():
    assert math.exp(log_priority(2, 0.1, 0.2, q=4)) == near(2 / 0.1 * 4**0.5)
    assert math.isfinite(log_priority(1, 1.0, 1e-9, q=10))
    assert log_priority(5, 0.1, 0.0, q=2) == -math.inf


@pytest.mark.parametrize(
    ("priority", "targets"),
    [(1.9, ["cloud", "local", "cloud"]), (2.1, ["local", "cloud", "cloud"])],
)
def test_the_lowest_dynamic_priority_is_evicted(priority, targets):
    # Three uploads take 0.1 s and two take 0.067 s. The first has Ω = 1/0.1 × 4^(0.1/0.2) = 20,
    # and the second, without a deadline, 19 or 21.
    scenario = site(
        detector(80 / 3, deadline="0.2 s"),
        detector(80 / 3, priority=priority),
        detector(80 / 3, deadline="0.08 s"),
    )
    result = run(scenario, evicting(q=4))
    assert column(result, "target") == targets
    assert result.summary["completion_rate"] == 1


def test_an_evicted_upload_starts_again_and_its_energy_stays_spent():
    # The second needs the whole link. The first has sent for 20 ms, at a weight of 0.75/0.5.
    scenario = site(
        detector(40, cycles=1e8, charge=0.5), detector(20, at=0.02, deadline="30 ms", charge=1)
    )
    result = run(scenario, evicting())
    assert column(result, "end_s") == near([0.02 + 0.5, 0.02 + 0.025])
    assert column(result, "energy_j") == near([0.002 + 0.032, 0.0025])
    assert result.summary["custom"]["tsc"] == near(1.5 * 0.002 + 0.032 + 0.75 * 0.0025)


def test_a_task_that_is_late_even_alone_evicts_no_other():
    result = run(site(detector(20), detector(20, deadline="10 ms")), evicting())
    assert column(result, "target") == ["cloud", "local"]


@pytest.mark.parametrize(
    ("second", "target"),
    [
        # g² = 2.5 mJ, so the second upload adds 7.5 mJ: as much as 2.34e7 cycles do.
        ({"cycles": 2.3e7}, "local"),
        ({"cycles": 2.4e7}, "cloud"),
        ({"cycles": 2.3e7, "deadline": "0.1 s"}, "cloud"),  # 115 ms on its device
    ],
)
def test_marginal_cost_prices_the_delay_to_others(second, target):
    result = run(site(detector(20, cycles=1e8), detector(20, **second)), "marginal-cost")
    assert column(result, "target") == ["cloud", target]


class Told(BatchAgent):
    """Makes the given choices, in order of arrival, and keeps its last forecast."""

    def __init__(self, choices):
        super().__init__()
        self.choices = list(choices)

    def choose(self, forecast, view):
        send = forecast.under_way.copy()
        send[forecast.held] = [self.choices[forecast.tasks[i].id] for i in forecast.held]
        left_s = np.where(send, forecast.remote_s(send), forecast.kept_s(~send))
        self.ends_s = {t.id: view.now_s + s for t, s in zip(forecast.tasks, left_s, strict=True)}
        self.cost = forecast.total(send[None, forecast.held])[0]
        return send


def crowd(sharing, seed, late_from=6, count=6):
    rng = np.random.default_rng(seed)
    detectors = [
        detector(
            rng.uniform(10, 40),
            at=0.01 * (index >= late_from),
            cycles=rng.uniform(1e7, 1e8),
            watts=rng.uniform(0.1, 0.2),
            charge=rng.uniform(0.2, 1),
            deadline=f"{rng.uniform(0.05, 0.4)} s",
        )
        for index in range(count)
    ]
    scenario = site(*detectors, sharing=sharing) | {"objective": {"miss": 0.05}, "duration": "1 s"}
    if sharing == "fixed":
        scenario["radio"] = {"model": "fixed", "rate": "200 Mbit/s"}
    return scenario


def true_cost(scenario, agent):
    summary = edgelark.run(scenario, agent).summary
    return summary["custom"]["tsc"] + 0.05 * summary["tasks"]["late"]


@pytest.mark.parametrize("sharing", ["sqrt_battery", "equal", "serial", "fixed"])
@pytest.mark.parametrize("seed", range(3))
def test_the_forecast_is_what_the_kernel_then_does(sharing, seed):
    choices = np.random.default_rng(seed).random(6) < 0.7
    agent = Told(choices)
    assert true_cost(crowd(sharing, seed), agent) == pytest.approx(agent.cost, rel=1e-6)

    result = edgelark.run(crowd(sharing, seed, late_from=3), agent)  # uploads are under way
    assert len(agent.ends_s) > 3
    assert result.tasks.end_s[list(agent.ends_s)].tolist() == near(list(agent.ends_s.values()))


@pytest.mark.parametrize("choices", list(product([False, True], repeat=2)))
def test_the_forecast_queues_a_devices_own_tasks_and_knows_the_backhaul(choices):
    twice = detector(20) | {"tasks": tasks(0, 0, mbit=[20, 30], cycles=each([1e8, 5e7]))}
    agent = Told(choices)
    result = run(site(twice) | {"backhaul": {"latency": "7 ms"}}, agent)
    assert column(result, "end_s") == near(list(agent.ends_s.values()))
    assert result.summary["energy"]["device_j"] == near(agent.cost)


def test_best_batch_finds_the_least_cost_of_all_kernel_runs():
    scenario = edgelark.load(crowd("sqrt_battery", 5, count=4))
    costs = [true_cost(scenario, Told(choices)) for choices in product([False, True], repeat=4)]
    assert min(costs) < min(costs[0], costs[-1])
    assert true_cost(scenario, "best-batch") == near(min(costs))


def test_beyond_its_limit_best_batch_ends_where_no_single_change_helps():
    scenario = edgelark.load(crowd("sqrt_battery", 2))
    blocks = {"model": "best-batch", "limit": 2}
    found = (edgelark.run(scenario, blocks).tasks.target == "cloud").to_numpy()
    neighbours = [true_cost(scenario, Told(found ^ flip)) for flip in np.eye(6, dtype=bool)]
    assert true_cost(scenario, blocks) < min(neighbours)


@pytest.mark.parametrize("agent", SEARCHERS[1:])
def test_a_metaheuristic_comes_near_the_best_batch_and_repeats(agent):
    scenario = edgelark.load("gas-leak", {"duration": "6 s"})
    best, found = true_cost(scenario, "best-batch"), true_cost(scenario, agent)
    assert 0.99 * best < found < 1.2 * best
    assert true_cost(scenario, agent) == found


@pytest.mark.parametrize("agent", ["local", "offload", "random", "marginal-cost"])
def test_metering_changes_no_run(agent):
    scenario = edgelark.load("gas-leak", {"duration": "6 s"})
    plain, measured = (edgelark.run(scenario, a).summary for a in (agent, metered(agent)))
    assert measured["fingerprint"] == plain["fingerprint"]
    # Only the meter reads a task's priority.
    assert measured["warnings"] == [text for text in plain["warnings"] if "priority" not in text]


@pytest.mark.parametrize(
    ("name", "agent", "energy_j"),
    [
        # A mean task has 1.55e8 cycles, and a cycle takes the capacitance × (2e8 Hz)².
        ("gas-leak", "local", 130 * 1.55e8 * 8e-27 * 4e16),
        ("gas-leak", "offload", 5.38),  # from a separate calculation of the bursts
        ("gas-leak-uniform", "local", 1000 * 1.55e8 * 1.05e-27 * 4e16),
    ],
)
def test_the_scenarios_give_the_papers_baselines(name, agent, energy_j):
    # Runs differ by up to 0.45 J, so 3 standard errors of 12 are 0.4 J.
    scenario = edgelark.load(name, agent=agent)
    found = [edgelark.run(scenario, seed=seed).summary["energy"]["device_j"] for seed in range(12)]
    assert np.mean(found) == pytest.approx(energy_j, abs=0.4)


@pytest.mark.parametrize("agent", ["marginal-cost", "best-batch", "gto"])
def test_they_work_on_another_scenario(agent):
    scenario = edgelark.load("congested-edge", {"duration": "3 s"})
    cost, local = (edgelark.run(scenario, a).summary["cost"] for a in (agent, "local"))
    assert cost < local


def test_under_ofdma_each_upload_is_taken_to_keep_its_mean_rate():
    # 1 W gives 1 Mbit/s, so sending costs 0.1 J or 0.01 J against 0.032 J on the device.
    scenario = site(detector(0.1, cycles=1e8, watts=1), detector(0.01, cycles=1e8, watts=1))
    assert column(run(scenario | {"radio": OFDMA}, "best-batch"), "target") == ["local", "cloud"]


@pytest.mark.parametrize(
    ("scenario", "agent", "message"),
    [
        (alone(tasks(0, work_s=[1])), "gto", "has no radio"),
        (site(detector(1) | {"cpu": None}), "best-batch", "has no cpu"),
        (site(detector(1)) | {"cloud": None}, "marginal-cost", "has no server"),
        ("gas-leak", {"model": "best-batch", "limit": 17}, "limit"),
        ("gas-leak", {"model": "avoa", "evaluations": 5}, "evaluations"),
        ("gas-leak", {"model": "avoa", "population": 2}, "population"),
        ("gas-leak", {"model": "dtbo", "tick": "0 s"}, "tick"),
    ],
)
def test_refusals(scenario, agent, message):
    with pytest.raises(InputError, match=message):
        edgelark.run(scenario, agent)


def test_a_split_task_has_no_tsc():
    halves = [{"target": target, "share": 0.5} for target in ("local", "cloud")]
    with pytest.raises(AgentError, match="whole tasks"):
        free = edgelark.load("gas-leak", {"choices": None})
        edgelark.run(free, metered({"model": "fixed", "parts": halves}))


def keeping():
    return Actor(lambda state: False, None, "10 ms")


@pytest.mark.parametrize(
    ("cpu", "changes", "deadline", "clock_hz"),
    [
        ({}, {}, "2 s", 5e7),
        ({}, {"choices": ["target", "hold"]}, "2 s", 2e8),
        ({}, {}, "0.4 s", 2e8),  # late at any clock
        ({}, {}, None, 2e8),
        ({"min_frequency": "80 MHz"}, {}, "2 s", 8e7),
        # A cycle costs κ f² + 0.016 / f, which is least at f³ = 0.016 / 2κ = 1e24.
        ({}, {"objective": {"latency": 0.016}}, "2 s", 1e8),
    ],
)
def test_a_kept_task_gets_the_slowest_clock_that_pays(cpu, changes, deadline, clock_hz):
    scenario = site(detector(20, cycles=1e8, deadline=deadline) | {"cpu": CPU | cpu}) | changes
    assert column(run(scenario, keeping()), "end_s") == near([1e8 / clock_hz])


@pytest.mark.parametrize(
    ("deadlines", "ends_s", "energy_j"),
    [
        (["1 s", "3 s"], [1, 3], 8e-19 * (1e16 + 2.5e15)),  # 100 and 50 MHz
        (["3 s", "2 s"], [1, 2], 8e-19 * 2e16),  # the first leaves the second its time
    ],
)
def test_the_clocks_keep_all_of_a_devices_tasks_on_time(deadlines, ends_s, energy_j):
    two = tasks(0, 0, mbit=[20, 20], cycles=1e8, deadline=each(deadlines))
    result = run(site(detector(20) | {"tasks": two}), keeping())
    assert column(result, "end_s") == near(ends_s)
    assert result.summary["completion_rate"] == 1
    assert result.summary["custom"]["tsc"] == near(energy_j)


@pytest.mark.parametrize("agent", ["marginal-cost", *SEARCHERS])
def test_a_slower_clock_makes_keeping_cheaper_than_sending(agent):
    # Sending takes 2.5 mJ. The device takes 32 mJ at 200 MHz, and 2 mJ at 50 MHz.
    scenario = site(detector(20, cycles=1e8, deadline="2 s"))
    assert column(run(scenario, agent), "energy_j") == near([0.002])
    fixed = scenario | {"choices": ["target", "hold"]}
    assert column(run(fixed, agent), "energy_j") == near([0.0025])


def test_an_evicted_task_at_a_slower_clock_still_pays_for_its_sending():
    # It has sent for 20 ms at a weight of 0.75/0.5, and then has 2 s left: 50 MHz.
    first = detector(40, cycles=1e8, charge=0.5, deadline="2.02 s")
    result = run(site(first, detector(20, at=0.02, deadline="30 ms", charge=1)), evicting())
    assert result.summary["custom"]["tsc"] == near(1.5 * 0.002 + 0.002 + 0.75 * 0.0025)
