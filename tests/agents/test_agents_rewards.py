"""What each agent of a PettingZoo environment is told."""

import numpy as np
import pytest

import edgelark
from edgelark.environments import offload_env

FLOW = {"arrivals": {"model": "periodic", "period": "1 s"}, "size": "100 kbit", "cycles": 1e6}
# Each of four uploads takes 0.1 s: 1.2 J in all at 3 W, and 0.4 J at 1 W.
PAIR = {
    "duration": "4 s",
    "agent": "offload",
    "radio": {"model": "fixed", "rate": "1 Mbit/s"},
    "stations": {"edge": {"server": {"frequency": "1 GHz"}}},
    "devices": {
        "loud": {"transmitter": {"power": "3 W"}, "tasks": FLOW},
        "soft": {"transmitter": {"power": "1 W"}, "tasks": FLOW},
    },
}
SHAPED = {"loud_0": 2 * -1.2 + 4, "soft_0": 2 * -0.4 + 4}


def doubled_with_a_bonus(reward, ended, view):
    return 2 * reward + len(ended)


@pytest.mark.parametrize("kind", ["control", "offload"])
def test_reward_is_given_each_agents_own_reward_and_tasks(kind):
    env = edgelark.parallel_env(PAIR, env=kind, tick="1 s", reward=doubled_with_a_bonus)
    assert env.reset(seed=1)[1] == {"loud_0": {}, "soft_0": {}}
    totals = dict.fromkeys(env.agents, 0.0)
    action = [1.0] if kind == "control" else 0
    while env.agents:
        rewards = env.step(dict.fromkeys(env.agents, action))[1]
        totals = {agent: total + rewards[agent] for agent, total in totals.items()}
    assert totals == pytest.approx(SHAPED)


def test_so_it_is_when_they_take_turns():
    env = edgelark.aec_env(PAIR, reward=doubled_with_a_bonus)
    env.reset(seed=1)
    totals = dict.fromkeys(env.agents, 0.0)
    for agent in env.agent_iter():
        _, reward, _, ended, _ = env.last()
        totals[agent] += reward
        env.step(None if ended else 0)
    assert totals == pytest.approx(SHAPED)


@pytest.mark.parametrize("action", [np.uint8(0), np.float32(0), np.array(0), np.array([0])])
def test_an_action_may_be_one_of_numpys_numbers(action):
    env = offload_env(PAIR)
    env.reset(seed=1)
    assert env.step(action)[1] == pytest.approx(-0.3)
