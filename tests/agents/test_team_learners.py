"""mappo and maddpg, and the policies that they make."""

import numpy as np
import pytest

import edgelark
from edgelark.agents.envs.following import PLACEMENT
from edgelark.agents.learning.learner import episode_seeds, make_learner
from edgelark.agents.learning.team_defaults import usual_controls
from edgelark.agents.learning.training import Training
from edgelark.agents.policy import Policy
from edgelark.simcore.errors import InputError

pytest.importorskip("stable_baselines3")

# A task takes 0.5 s on the device, and 0.06 s at the drone, which is out of range until it has
# flown 12 m east. So 8 tasks cost 4 unless both agents learn, and 0.92 at best.
FIELD = {
    "duration": "8 s",
    "area": ["40 m", "10 m"],
    "agent": "hover",
    "choices": ["target"],
    "objective": {"energy": 0, "miss": 0, "latency": 1},
    "radio": {"model": "fixed", "rate": "1 Mbit/s", "range": "23 m"},
    "stations": {
        "drone": {
            "position": ["0 m", "5 m"],
            "mobility": {"model": "steered", "max_speed": "20 m/s", "update": "1 s"},
            "server": {"frequency": "10 GHz"},
        }
    },
    "devices": {
        "user": {
            "position": ["35 m", "5 m"],
            "cpu": {"frequency": "1 GHz", "capacitance": 1e-27},
            "transmitter": {"power": "1 W"},
            "tasks": {
                "arrivals": {"model": "periodic", "period": "1 s", "start": "0 s"},
                "size": "10 kbit",
                "cycles": 5e8,
            },
        }
    },
}
AT_RANDOM = {"devices.user.tasks.arrivals": {"model": "poisson", "rate": "1 /s"}}
QUICK = {
    "mappo": {"envs": 4, "n_steps": 16, "n_epochs": 2, "learning_rate": 0.01},
    "maddpg": {"envs": 4, "learning_starts": 60, "batch_size": 64, "learning_rate": 0.01},
}
MINE = """
from gymnasium import spaces
from edgelark import Move

SEEN, WAYS = {"drone": spaces.Box(0, 40, (1,))}, spaces.Discrete(2, start=5)

def observe(agent, view):
    return [view.station(agent.replace("_", "-")).position_m[0]]

def act(agent, action, view):
    return Move("drone-0", (35, 5)) if action == 5 else None

def reward(built_in, ended, view, agent):
    assert agent == "drone_0"
    return built_in
"""


def started(algo, changes=None, **options):
    learner = make_learner(algo, {"envs": 1, "net_arch": [8]} | options)
    learner.start(edgelark.load(FIELD, changes), 1, episode_seeds(1, "test"))
    return learner


def summary(policy, changes=None):
    return edgelark.run(edgelark.load(FIELD, changes), policy.agent()).summary


@pytest.mark.parametrize("algo", QUICK)
def test_the_drone_learns_to_come_and_the_user_to_offload(algo):
    learner = started(algo, **QUICK[algo])
    assert summary(learner.policy())["cost"] == pytest.approx(4)
    learner.learn({"mappo": 640, "maddpg": 1000}[algo])
    learned = summary(learner.policy())
    assert learned["cost"] < 2
    assert learned["choices"] == ["target"]


@pytest.mark.parametrize("algo", QUICK)
def test_an_untrained_policy_hovers_at_the_scenarios_power(algo):
    changes = {"choices": ["target", "power"], "devices.user.position": ["10 m", "5 m"]}
    changes |= {"objective.energy": 1, "stations.drone.propulsion": "rotary_wing"}
    policy = started(algo, changes, controls=["send", "east", "north"]).policy()
    still = edgelark.run(edgelark.load(FIELD, changes), "greedy").summary
    assert summary(policy, changes)["energy"] == pytest.approx(still["energy"])


def test_only_the_critic_sees_the_state_and_the_others_actions():
    import torch

    group = started("maddpg", {"devices.user.count": 2}).groups["user"]
    own = group.batch.observations["user"].shape[-1]
    actions = {"user": np.array([[[0.1, 0.2], [0.3, 0.4]]]), "drone": np.array([[[0.5, 0.6]]])}
    group.remember(actions)
    first = group.inputs[group.chosen[1].ravel().tolist().index(0)]
    assert first[-6:] == pytest.approx([0, 0, 0.3, 0.4, 0.5, 0.6])

    for values in group.model.actor.parameters():
        torch.nn.init.normal_(values, std=0.1)
    rows = torch.tensor(np.array([first, first]))
    rows[1, own:] += 1
    chosen, (worth,) = group.model.actor(rows), group.model.critic(rows, torch.zeros(2, 2))
    assert chosen[0].tolist() == pytest.approx(chosen[1].tolist())
    assert worth[0] != worth[1]


def test_a_policy_folder_acts_as_its_networks_do_in_the_environment(tmp_path):
    import torch

    changes = {"devices.user.count": 3, "devices.user.position": "uniform"}
    learner = started("mappo", changes)
    learner.learn(8)
    for group in learner.groups.values():
        torch.nn.init.normal_(group.model.policy.action_net.weight)
    env = edgelark.parallel_env(FIELD, changes, controls=["east", "north", PLACEMENT])
    seen, _ = env.reset(seed=1)
    while env.agents:
        actions = {}
        for agent, row in seen.items():
            name = agent.split("_")[0]
            mean, spread, limit = learner.batch.of_groups[name].scaling().values()
            standard = torch.tensor(np.clip((row - mean) / spread, -limit, limit)[None])
            actions[agent] = learner.groups[name].model.policy.get_distribution(standard).mode()
        seen, _, _, _, infos = env.step({k: v.detach().numpy()[0] for k, v in actions.items()})
    policy = Policy.load(learner.policy().save(tmp_path))
    assert summary(policy, changes)["cost"] == pytest.approx(infos["user_0"]["summary"]["cost"])
    assert summary(policy, changes | {"devices.user.count": 5})["tasks"]["arrived"] == 40
    with pytest.raises(InputError, match="leave out hold"):
        summary(policy, AT_RANDOM)


def test_own_functions_are_kept_and_training_resumes_with_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(MINE)
    names = {"observation_space": "SEEN", "action_space": "WAYS"}
    own = {k: f"mine.py:{names.get(k, k)}" for k in (*names, "observe", "act", "reward")}

    def training(algo="mappo", **options):
        learner = make_learner(algo, {"envs": 1, "n_steps": 8, "n_epochs": 1} | options)
        learner.trials = 1
        return Training(learner, edgelark.load(FIELD), 1)

    options = {"acting": "drone", "placement": "greedy"} | own
    flown = summary(started("mappo", **options).policy())  # whose first action is 5
    assert flown["cost"] == pytest.approx(0.5 + 7 * 0.06)
    first = training(steps=8, **options)
    first.run(tmp_path)
    second = training(steps=16, **own)
    second.resume(tmp_path)
    second.run(tmp_path)
    assert second.curve["steps"] == [0, 8, 16]
    assert second.learner.groups["drone"].rewards.count == pytest.approx(16)
    with pytest.raises(InputError, match="another observe, act or reward"):
        training(steps=16).resume(tmp_path)


def test_an_agent_pays_for_drawing_on_a_budget_that_it_owes():
    """A task takes 0.5 J. The budget allows 0.1 J in a tick, so the debt is over its limit."""
    learner = started("mappo", {"devices.user.budget.power": "0.1 W"})
    idle = {"user": np.zeros((1, 1, 2)), "drone": np.zeros((1, 1, 2))}
    _, penalties, _ = learner.batch.step(idle)
    assert penalties["user"].item() == pytest.approx(1, rel=1e-3)
    assert penalties["drone"].item() == 0


HOLDING = AT_RANDOM | {"choices": ["target", "hold"]}
STILL = {"stations.drone.mobility": None, "agent": "greedy"}


@pytest.mark.parametrize(
    ("changes", "controls", "tick"),
    [
        ({}, ["east", "north", PLACEMENT], None),
        (AT_RANDOM, ["east", "north"], None),
        (HOLDING | {"devices.user.tasks.deadline": "2 s"}, ["east", "north"], None),
        (HOLDING | {"devices.user.tasks.deadline": "10 s"}, ["east", "north", PLACEMENT], None),
        (HOLDING | STILL | {"devices.user.tasks.deadline": "0.6 s"}, [PLACEMENT], "0.06 s"),
    ],
)
def test_agents_place_tasks_unless_the_wait_for_a_tick_would_harm_them(changes, controls, tick):
    assert usual_controls(edgelark.load(FIELD, changes), None) == {
        "controls": controls,
        "tick": tick,
    }


@pytest.mark.parametrize(
    ("changes", "options", "said"),
    [
        (AT_RANDOM | STILL, {}, "nothing to decide"),
        ({}, {"actions": "discrete"}, "continuous"),
        ({}, {"n_epochs": 2}, 'no option "n_epochs"'),
        ({}, {"gamma": 2}, "gamma"),
        ({}, {"controls": 3}, 'controls is "3"'),
        ({}, {"placement": "edgelark:Agent"}, "only to a built-in agent"),
        ({}, {"reward": lambda reward: reward}, r"must take \(reward, ended_tasks, view\)"),
    ],
)
def test_what_cannot_be_learned_is_refused_before_training(changes, options, said):
    with pytest.raises(InputError, match=said):
        make_learner("maddpg", options).check(edgelark.load(FIELD, changes))
