"""The actor-critic and DQN of Wei et al., and their study."""

from dataclasses import replace

import numpy as np
import pytest

import edgelark
from edgelark import InputError
from edgelark.agents.learning.dqn import td_slope
from edgelark.agents.learning.learner import episode_seeds, make_learner
from edgelark.agents.learning.replay import Batch
from edgelark.agents.policy import Policy
from edgelark.agents.wei.acting import Collector


def trained(name, steps, seed=1):
    """Return the policy after the first steps of a full training."""
    learner = make_learner(name, {})
    learner.start(edgelark.load("gas-leak"), seed, episode_seeds(seed, "test"))
    learner.learn(steps)
    return learner.policy()


@pytest.fixture(scope="module")
def policy():
    return trained("wei-aac", 130)


@pytest.mark.parametrize("name", ["gas-leak", "gas-leak-uniform"])
def test_the_costs_of_the_decisions_add_up_to_the_runs_tsc_and_misses(name):
    rng = np.random.default_rng(0)
    agent = Collector(lambda state: rng.random() < 0.8, 2.0, "10 ms")
    changes = {"devices.detector.tasks.arrivals.limit": 5, "duration": "60 s"}
    changes["devices.detector.tasks.deadline"] = {"uniform": ["0 s", "0.5 s"]}
    summary = edgelark.run(edgelark.load(name, changes), agent).summary
    assert len(agent.costs) == 50
    assert summary["tasks"]["late"] > 0
    expected = summary["custom"]["tsc"] + 0.05 * summary["tasks"]["late"]
    assert sum(agent.costs) == pytest.approx(expected)


@pytest.mark.parametrize(("name", "steps"), [("wei-aac", 6500), ("wei-dqn", 1300)])
def test_it_learns_to_beat_both_baselines(name, steps):
    # `offload` takes 5.4 J and `local` 6.5 J, and a run's deviation is 0.4 J.
    learned = trained(name, steps)
    runs = [edgelark.run("gas-leak", learned.agent(), seed=seed).summary for seed in (1, 2, 3)]
    assert np.mean([summary["energy"]["device_j"] for summary in runs]) < 4.3


def test_the_slopes_of_both_losses_are_those_of_automatic_differentiation():
    torch = pytest.importorskip("torch")
    learner, rng = make_learner("wei-aac", {"entropy": 0.3}), np.random.default_rng(0)
    learner.network = lambda state: state  # so that the states are the outputs
    now, then = rng.normal(size=(2, 1, 9, 3))
    action, reward = rng.integers(2, size=(1, 9, 1)), rng.normal(size=(1, 9, 1))
    batch, chosen = Batch(now, action, reward, then, np.ones((1, 9, 1))), torch.tensor(action)

    output = torch.tensor(now, requires_grad=True)
    advantage = torch.tensor(reward + 0.8 * then[..., 2:]) - output[..., 2:]
    logs = output[..., :2].log_softmax(2)
    entropy = -(logs.exp() * logs).sum(2, keepdim=True)
    loss = advantage**2 / 2 - advantage.detach() * logs.gather(2, chosen) - 0.3 * entropy
    assert learner.slope(batch) == pytest.approx(
        torch.autograd.grad(loss.mean(), output)[0].numpy()
    )

    wanted = torch.tensor(reward + 0.8 * then.max(2, keepdims=True))
    loss = torch.nn.functional.smooth_l1_loss(output.gather(2, chosen), wanted)
    slope = td_slope(now, then, batch, 0.8, huber=1)
    assert slope == pytest.approx(torch.autograd.grad(loss, output)[0].numpy())


def test_training_depends_on_its_seed_alone(policy):
    again, other = (trained("wei-aac", 130, seed).tensors["weight.1"] for seed in (1, 2))
    assert again.shape == (256, 128)
    assert np.array_equal(again, policy.tensors["weight.1"])
    assert not np.array_equal(again, other)


def test_a_saved_policy_acts_alike_and_serves_another_scenario(policy, tmp_path):
    folder = policy.save(tmp_path)
    other = edgelark.load("congested-edge", {"duration": "1 s"})
    loaded, kept = (edgelark.run(other, agent).summary for agent in (str(folder), policy.agent()))
    assert loaded["fingerprint"] == kept["fingerprint"]
    assert loaded["tasks"]["on_time"] > 0


def test_only_the_actor_critic_evicts_unless_told(policy):
    assert (policy.agent().q, policy.agent(q=10).q, policy.agent(evict=False).q) == (2, 10, None)
    assert trained("wei-dqn", 1).agent().q is None


def test_a_damaged_policy_is_refused(policy):
    with pytest.raises(InputError, match="damaged"):
        Policy("wei", policy.settings, {}).agent()
    with pytest.raises(InputError, match="another state"):
        replace(policy, settings=policy.settings | {"features": ["size"]}).agent()


@pytest.mark.parametrize(
    "options",
    [
        {"q": 0.5},
        {"evict": "maybe"},
        {"gamma": 1},
        {"learning_rate": 0},
        {"entropy": -1},
        {"gama": 1},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        make_learner("wei-aac", options)


def test_a_scenario_without_a_choice_is_refused(tmp_path):
    changes = {"devices.phone.cpu": None}
    with pytest.raises(InputError, match="has no cpu"):
        edgelark.train(
            edgelark.load("minimal", changes, agent="offload"), "wei-dqn", 100, tmp_path / "policy"
        )


def test_the_study_reports_tsc_for_every_agent(tmp_path):
    runs = edgelark.study("wei-2022", tmp_path, quick=True, jobs=1, report=False).runs
    assert runs.agent.nunique() == 13
    assert (runs["custom.tsc"] > 0).all()
    local = runs[(runs.agent == "local") & (runs["tasks.unfinished"] == 0)]
    assert local["custom.tsc"].tolist() == pytest.approx(local["energy.device_j"].tolist())


def test_a_policy_sets_the_clock_only_if_it_learned_with_it_and_may(policy):
    free = edgelark.load("gas-leak", {"choices": None, "duration": "4 s"})
    learner = make_learner("wei-aac", {})
    learner.start(free, 1, episode_seeds(1, "test"))
    stored = {key: value for key, value in policy.settings.items() if key != "clock"}

    def sets_clock(scenario, settings):
        keeps = policy.tensors | {"bias.2": np.array([1e6, 0], np.float32)}
        agent = Policy("wei", settings, keeps).agent()
        return "clock" in edgelark.run(scenario, agent).summary["choices"]

    assert sets_clock(free, learner.policy().settings)
    assert not sets_clock(edgelark.load("gas-leak", {"duration": "4 s"}), learner.policy().settings)
    assert not sets_clock(free, policy.settings)
    assert not sets_clock(free, stored)
