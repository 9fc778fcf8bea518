"""Agents and environments away from the scenarios that they were written for."""

import numpy as np
import pytest
from support.build import FIXED, ONE_WATT_CPU, alone, cell, column, device, near, run, tasks

import edgelark
from edgelark import InputError
from edgelark.agents.learning.acting import described
from edgelark.agents.learning.learner import episode_seeds, make_learner
from edgelark.agents.policy import Policy
from edgelark.agents.wei.acting import FEATURES
from edgelark.environments import control_env, offload_env


def play(env, action):
    env.reset(seed=1)
    steps = [env.step(action)]
    while not steps[-1][3]:
        steps.append(env.step(action))
    return steps


def constant(inputs, outputs):
    weights = np.zeros((inputs, len(outputs)), np.float32)
    return {"weight.0": weights, "bias.0": np.array(outputs, np.float32)}


@pytest.mark.parametrize(
    ("supply", "samples"),
    [({}, 4), ({"battery": {"capacity": "0.1 J"}}, 1)],
    ids=["busy", "off"],
)
def test_control_samples_only_a_device_that_is_ready(supply, samples):
    """A sample takes 0.45 s, so there is one at every fifth tick, unless the battery is flat."""
    flow = {"arrivals": "on_demand", "cycles": 4.5e8, "deadline": "0.48 s", "late": "drop"}
    scenario = alone(flow, ONE_WATT_CPU, **supply)
    scenario["duration"] = "1.98 s"
    env = control_env(scenario)
    summary = play(env, [1.0])[-1][4]["summary"]
    settings = {"activations": ["Identity"], "placement": {"model": "greedy"}}
    tensors = constant(len(env.layout.features), [1])
    saved = Policy("control", settings | described(env.layout), tensors).agent()
    result = edgelark.run(scenario, saved, seed=1)
    assert column(result, "arrival_s") == near([0.5 * i for i in range(samples)])
    assert result.summary["fingerprint"] == summary["fingerprint"]


def test_an_unseeded_reset_passes_over_worlds_without_a_task():
    flow = {"arrivals": {"model": "poisson", "rate": "0.03 /s"}, "cycles": 1e8}
    env = offload_env(alone(flow))
    env.np_random = np.random.default_rng(1)
    for _ in range(20):
        assert len(edgelark.run(alone(flow), seed=env.reset()[1]["seed"]).tasks)
    with pytest.raises(InputError, match="any of 200 episodes"):
        offload_env(alone(flow | {"arrivals": "on_demand"})).reset()


@pytest.mark.parametrize(("arrival_s", "cost"), [(17, 3 + 100), (19, 1)])
def test_an_unfinished_task_is_charged_to_its_own_step(arrival_s, cost):
    """A tenth of the run is 2 s."""
    objective = {"energy": 0, "miss": 100, "latency": 1}
    env = offload_env(alone(tasks(arrival_s, work_s=[50])) | {"objective": objective})
    ((_, reward, _, _, info),) = play(env, 0)
    assert info["settled"] == [(0, near(cost))]
    assert reward == near(-cost)


@pytest.mark.parametrize(("candidates", "servers"), [(2, 2), (4, 4), ("unlimited", 6)])
def test_an_environment_has_the_scenarios_candidates(candidates, servers):
    overrides = {"stations.s.count": 6, "candidates": candidates}
    env = offload_env(cell(d=device(tasks(1, work_s=[1], mbit=[1]))), overrides)
    seen = dict(zip(env.layout.features, env.reset(seed=1)[0], strict=True))
    assert env.action_space.n == 1 + servers
    assert seen[f"server_{servers - 1}.possible"] == 1


def one_split(mbit, watts, agent="optimal-split", **flow):
    """A second's work at 1 W, due in a second, and a server that takes no time."""
    keys = {"work_s": [1], "mbit": [mbit], "deadline": "1 s"} | flow
    scenario = cell(
        FIXED | {"downlink_rate": "1 Mbit/s"},
        d=device(tasks(0, **keys), cpu=ONE_WATT_CPU, transmitter={"power": f"{watts} W"}),
    )
    scenario["stations"]["s"]["server"]["frequency"] = "unlimited"
    return run(scenario, agent).tasks.iloc[0]


def test_the_optimum_leaves_time_for_a_download():
    """In the half second left, E = x (2x)² + 0.75 (1 - x), which is least at x = 1/4."""
    task = one_split(0.25, 3, download="0.5 Mbit")
    assert (task.status, task.energy_j) == ("on_time", pytest.approx(0.625, rel=1e-5))


def test_the_optimum_leaves_time_and_energy_for_a_result():
    x = np.linspace(0, 1, 100_001)
    least_j = (x * (x / (1 - 0.2 * x)) ** 2 + 2 * 0.2 * x + 2 * 0.7 * (1 - x)).min()
    task = one_split(0.7, 2, result={"size": "0.2 Mbit", "to": "station"})
    assert (task.status, task.energy_j) == ("on_time", pytest.approx(least_j, rel=1e-5))


MACHINE = "devices.machine"
RESULT = {f"{MACHINE}.tasks.result": {"ratio": 0.2, "to": "station"}}
HARDER = {
    "result": RESULT,
    "one link": RESULT | {f"{MACHINE}.transmitter.links": 1},
    "download": {f"{MACHINE}.tasks.download": "20 kbit", "radio.downlink_rate": "1 Mbit/s"},
    "answer": {f"{MACHINE}.tasks.result.size": "1 Mbit", "radio.downlink_rate": "1 Mbit/s"},
    "slow at the least power": {f"{MACHINE}.tasks.deadline": "2 ms"},
    "far server": {
        "stations.edge.position": ["900 m", "0 m"],
        "stations.near": {"position": ["50 m", "50 m"]},
        "backhaul": {"latency": "120 ms"},
    },
}


@pytest.mark.parametrize("agent", ["optimal-split", "exhaustive-search"])
@pytest.mark.parametrize("changes", HARDER.values(), ids=HARDER)
def test_the_optimum_and_the_search_meet_deadlines_that_can_be_met(agent, changes):
    short = {f"{MACHINE}.tasks.arrivals.total": "200 kbit"}
    result = edgelark.run(edgelark.load("factory-offloading", short | changes), agent)
    assert set(column(result, "status")) == {"on_time"}


def test_the_slowest_clock_leaves_time_for_each_cores_result_in_turn():
    """Two pieces of 0.1 s follow one another, which leaves 0.8 s."""
    flow = tasks(0, work_s=[1], deadline="1 s", result={"size": "0.2 Mbit", "to": "station"})
    cpu = ONE_WATT_CPU | {"cores": 2, "cores_per_part": 2}
    scenario = cell(d=device(flow, cpu=cpu, transmitter={"power": "1 W"}))
    task = run(scenario, {"model": "local", "clock": "slowest"}).tasks.iloc[0]
    assert (task.status, task.energy_j) == ("on_time", pytest.approx(0.625**2 + 0.2, rel=1e-5))


@pytest.mark.parametrize(("capacitance", "scale"), [(1e-27, 1), (1e-24, 1e-3)])
def test_lis_reward_keeps_its_size_beside_the_miss_penalty(capacitance, scale):
    learner = make_learner("li-ddpg", {})
    scenario = edgelark.load("factory-offloading", {f"{MACHINE}.cpu.capacitance": capacitance})
    learner.start(scenario, 1, episode_seeds(1, "test"))
    learner.learn(1)
    assert learner.energy_scale == scale


def first_wei_policy():
    settings = {"features": list(FEATURES), "evict": True, "q": 2, "tick": "0.01 s"}
    tensors = constant(len(FEATURES), [0, 1])
    return Policy("wei", settings | {"activations": ["Identity"]}, tensors).agent()


@pytest.mark.parametrize(
    ("agent", "deadline", "held_s"),
    [
        ("marginal-cost", "6 ms", 0),
        ("best-batch", "6 ms", 0),
        (first_wei_policy(), "6 ms", 0),
        ("best-batch", "1 s", 0.009),
        ({"model": "best-batch", "tick": "10 ms"}, "6 ms", 0.009),
    ],
)
def test_weis_agents_hold_only_a_task_that_can_spare_the_time(agent, deadline, held_s):
    flow = tasks(0.001, work_s=[0.002], mbit=[0.001], deadline=deadline)
    result = run(cell(d=device(flow)) | {"duration": "1 s"}, agent)
    assert column(result, "held_s") == near([held_s])
