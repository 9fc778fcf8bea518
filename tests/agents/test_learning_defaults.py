"""Each of stable-baselines3's algorithms learns, and starts at the scenario's own settings."""

from types import SimpleNamespace

import numpy as np
import pytest
from support.build import cell, device

import edgelark
from edgelark.agents.learning.learner import episode_seeds, make_learner
from edgelark.agents.learning.sb3 import batch as sb3_batch
from edgelark.agents.learning.sb3.rescaling import Rescale
from edgelark.agents.learning.training import Training
from edgelark.environments import offload_env


@pytest.fixture(autouse=True)
def sampling_less(monkeypatch):
    monkeypatch.setattr(sb3_batch, "_SAMPLED", 300)


def mean_cost(scenario, agent):
    return np.mean([edgelark.run(scenario, agent, seed).summary["cost"] for seed in (1, 2, 3)])


def trained(scenario, algo, **options):
    learner = make_learner(algo, options)
    learner.trials, learner.trial_worlds = 2, 1
    return Training(learner, scenario, seed=1).run().agent()


def started(scenario, algo="ppo", **options):
    learner = make_learner(algo, options)
    learner.start(scenario, 1, episode_seeds(1, "test"))
    return learner


def two_flows():
    """One flow's task takes 0.1 J here or 1 J to send, and the other's the reverse."""
    each_second = {"model": "periodic", "period": "1 s", "start": "0 s"}
    flows = [
        {"name": "bulky", "arrivals": each_second, "size": "1 Mbit", "cycles": 1e8},
        {"name": "hard", "arrivals": each_second, "size": "100 kbit", "cycles": 1e9},
    ]
    phone = {
        "cpu": {"frequency": "10 GHz", "capacitance": 1e-29},
        "transmitter": {"power": "10 W"},
        "tasks": flows,
    }
    return edgelark.load(
        {
            "duration": "50 s",
            "choices": ["target"],
            "radio": {"model": "fixed", "rate": "10 Mbit/s"},
            "stations": {"edge": {"server": {"frequency": "10 GHz"}}},
            "devices": {"phone": phone},
        }
    )


QUICK = {"steps": 4000, "envs": 16, "batch_size": 64, "learning_starts": 200}
QUICK |= {"learning_rate": 0.003, "gamma": 0.0}  # no task of two_flows affects another


@pytest.mark.parametrize(
    ("algo", "options"),
    [
        ("ppo", {"steps": 3000, "envs": 4}),
        ("a2c", {"steps": 3000, "n_steps": 16}),
        ("dqn", QUICK),
        ("sac", QUICK),
        ("td3", QUICK),
        ("ddpg", QUICK),
    ],
)
def test_each_learner_finds_where_each_task_costs_least(algo, options):
    """Any one target for both flows costs 1.1 J a second, and the best 0.2 J."""
    scenario = two_flows()
    agent = trained(scenario, algo, **options)
    assert edgelark.run(scenario, agent).summary["cost"] == pytest.approx(50 * 0.2)


def test_ppo_learns_to_spare_a_congested_server():
    """Chance alone spares it enough to beat greedy, but not to halve its cost."""
    scenario = edgelark.load("congested-edge", {"duration": "10 s"})
    agent = trained(scenario, "ppo", actions="discrete", steps=20_000, envs=8)
    assert mean_cost(scenario, agent) < 0.5 * mean_cost(scenario, "greedy")


def test_ppo_learns_to_spare_its_battery():
    scenario = edgelark.load("harvest-control", {"duration": "10 s"})
    agent = trained(scenario, "ppo", steps=40_000)
    full = {"model": "constant-power", "power": "100%"}
    assert mean_cost(scenario, agent) < 0.7 * mean_cost(scenario, full)


@pytest.mark.parametrize(
    ("algo", "options"),
    [("ppo", {"n_steps": 16}), ("dqn", {"learning_starts": 300, "batch_size": 64})],
)
def test_learners_learn_to_sample_in_turn(algo, options, monkeypatch):
    """One update fits in each second. In turn, three sources have ages from 1 s to 4 s."""
    monkeypatch.setattr(sb3_batch, "_ROUNDS", 3)
    flow = {"arrivals": "on_demand", "size": "1 Mbit", "result": {"to": "station"}}
    scenario = cell(d=device(flow, count=3)) | {"duration": "60 s", "warmup": "10 s"}
    scenario = edgelark.load(scenario | {"objective": {"energy": 0, "miss": 0, "age": 1}})
    agent = trained(scenario, algo, steps=3000, tick="1 s", **options)
    assert edgelark.run(scenario, agent).summary["aoi"]["mean_s"] == pytest.approx(2.5)


def test_the_rule_for_sampling_is_below_age_threshold(monkeypatch):
    monkeypatch.setattr(sb3_batch, "_SAMPLED", 3000)
    scenario = edgelark.load("status-updates", {"duration": "60 s", "devices.sensor.count": 4})
    agent = started(scenario, base="rule").policy().agent()
    assert mean_cost(scenario, agent) < mean_cost(scenario, "age-threshold")


@pytest.mark.parametrize("algo", ["ppo", "dqn", "sac", "td3"])
def test_an_untrained_policy_has_the_scenarios_own_settings(algo):
    """Under greedy the drone stays, and the cameras keep their power."""
    scenario = edgelark.load("drone-collection", {"duration": "3 min", "warmup": 0})
    agent = started(scenario, algo, envs=1).policy().agent()
    ours, own = (edgelark.run(scenario, each).summary["cost"] for each in (agent, "greedy"))
    assert ours == pytest.approx(own)


def test_the_lowest_relative_clock_just_meets_the_deadline():
    flow = {"arrivals": {"model": "periodic", "period": "2 s", "start": "0 s"}, "size": "1 bit"}
    phone = {"cpu": {"frequency": "1 GHz"}, "tasks": flow | {"cycles": 1e8, "deadline": "1 s"}}
    env = offload_env(cell(d=phone) | {"duration": "2 s"}, actions="continuous", relative=True)
    for level, delay_s in ((0.0, 0.1), (-1.0, 1.0)):
        env.reset(seed=1)
        levels = {"local": 1.0, "clock": level}
        *_, info = env.step([levels.get(name, -1.0) for name in env.layout.actions])
        assert info["summary"]["latency"]["mean_s"] == pytest.approx(delay_s, rel=0.002)
        assert info["summary"]["deadline_miss_rate"] == 0


def test_steering_takes_six_ticks_across_the_area():
    """1,200 m at 25 m/s take 48 s. A move counts for its own tick and three such flights."""
    learner = started(edgelark.load("drone-collection", {"duration": "6 min"}), envs=1)
    assert (learner.env.tick_s, learner.model.gamma) == (8, 1 - 1 / 19)


@pytest.mark.parametrize(("cycles", "log_std"), [(1e7, -1.0), (1e10, -0.4)])
def test_noise_is_wider_where_an_even_split_overloads(cycles, log_std):
    """Half of 10¹⁰ cycles keeps a phone's core busy for seconds, at several tasks a second."""
    scenario = edgelark.load("minimal", {"devices.phone.tasks.cycles": cycles})
    learner = started(scenario, envs=1)
    assert learner.model.policy.log_std.tolist()[0] == pytest.approx(log_std)


def test_a_row_learns_only_from_the_controls_that_its_node_has():
    import torch

    learner = started(edgelark.load("drone-collection", {"duration": "3 min"}), envs=1)
    rows, policy = torch.tensor(learner.batch.reset()), learner.model.policy
    still = torch.zeros(11, 3)  # power, east and north, of ten cameras and the drone
    changed = [
        (policy.evaluate_actions(rows, still + level)[1] != policy.evaluate_actions(rows, still)[1])
        for level in torch.eye(3)
    ]
    cameras, drone = [True] * 10 + [False], [False] * 10 + [True]
    assert [each.tolist() for each in changed] == [cameras, drone, drone]


def test_a_change_of_the_rewards_unit_keeps_what_the_critic_knows():
    """In units of cost, a value is (mean cost / (1 − γ)) − scale × the critic's output."""
    import torch

    learner = started(two_flows(), envs=2, n_steps=8, batch_size=16)
    model, batch = learner.model, learner.batch
    rows = torch.tensor(batch.reset())

    def costs_to_come():
        values = model.policy.predict_values(rows).detach().numpy()
        return batch.mean_cost / (1 - model.gamma) - batch.scale * values

    before, scale = costs_to_come(), batch.scale
    model.rollout_buffer.returns[:] = np.arange(16).reshape(8, 2)
    Rescale._on_rollout_end(SimpleNamespace(model=model))
    assert batch.scale > scale
    assert costs_to_come() == pytest.approx(before, rel=1e-5)


def test_an_overloaded_episode_ends_early():
    """Ten tasks arrive within a deadline, and none ends. It stops at five times ten."""
    flow = {"arrivals": {"model": "periodic", "period": "1 s"}, "size": "1 bit", "cycles": 1e12}
    scenario = cell(d=device(flow | {"deadline": "10 s"})) | {"duration": "300 s"}
    batch = started(edgelark.load(scenario), env="offload", actions="discrete", envs=1).batch
    batch.reset()
    ended = [batch.step(np.array([0]))[2][0] for _ in range(60)]
    assert ended.index(True) == pytest.approx(50, abs=1)


def worse_is_better(reward, ended, view):
    return -reward


def test_with_an_own_reward_the_last_policy_is_kept_whatever_it_costs():
    scenario = two_flows()
    learner = make_learner("ppo", {"steps": 3000, "envs": 4, "reward": worse_is_better})
    learner.trials, learner.trial_worlds = 12, 1
    agent = Training(learner, scenario, seed=1).run().agent()
    assert edgelark.run(scenario, agent).summary["cost"] == pytest.approx(50 * 2.0)


def test_a_burst_of_arrivals_does_not_end_a_training_episode():
    """80 tasks arrive at once, every 10 s, and all end within 0.1 s on their own devices."""
    tasks = {"size": "1 kbit", "cycles": 1e8, "deadline": "1 s"}
    arrivals = {"model": "periodic", "period": "10 s", "start": "0 s"}
    phones = {"count": 80, "cpu": {"frequency": "1 GHz"}, "tasks": tasks | {"arrivals": arrivals}}
    scenario = edgelark.load({"duration": "100 s", "devices": {"phone": phones}})
    rows = sb3_batch.batch(lambda: offload_env(scenario), 1, iter(range(1, 100)))
    rows.reset()
    assert not any(rows.step(np.zeros(1, int))[2][0] for _ in range(400))
