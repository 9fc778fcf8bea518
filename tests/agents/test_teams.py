"""The parallel form with chosen agents, controls and functions."""

import copy
import pickle

import numpy as np
import pytest
from gymnasium import spaces
from pettingzoo.test import parallel_api_test

import edgelark
from edgelark import Move
from edgelark.simcore.errors import InputError

# A task takes 0.5 s on its device, and 0.1 s + 0.05 s at a drone.
FIELD = {
    "duration": "6 s",
    "area": ["100 m", "100 m"],
    "agent": "hover",
    "objective": {"energy": 0, "miss": 0, "latency": 1, "station_energy": 0.1},
    "radio": {"model": "fixed", "rate": "1 Mbit/s"},
    "stations": {
        "drone": {
            "count": 2,
            "position": [{"sequence": ["60 m", "20 m"]}, "50 m"],
            "mobility": {"model": "steered", "max_speed": "10 m/s"},
            "propulsion": "rotary_wing",
            "server": {"frequency": "10 GHz", "capacitance": 0},
        }
    },
    "devices": {
        "user": {
            "position": ["90 m", "50 m"],
            "cpu": {"frequency": "1 GHz", "capacitance": 0},
            "transmitter": {"power": "1 W"},
            "tasks": {
                "arrivals": {"model": "list", "times": ["1.5 s"]},
                "size": "100 kbit",
                "cycles": 5e8,
            },
        }
    },
}
FLYING = ["east", "north"]
HOVERING, AT_10_M_S = 16.84842, 12.60291  # the cost of a second


def team(**options):
    return edgelark.parallel_env(FIELD, tick="1 s", **options)


def play(env, actions):
    env.reset(seed=1)
    total = 0.0
    while env.agents:
        _, rewards, _, _, infos = env.step(actions)
        total += sum(rewards.values())
    summary = infos[env.possible_agents[0]]["summary"]
    assert total == pytest.approx(-summary["cost"])
    return summary


def x_m(env, drone):
    return env.env.view.station(drone).position_m[0]


@pytest.mark.parametrize(("target", "latency_s"), [(0, 1.0), (1, 0.65)])
def test_drones_fly_while_their_user_offloads(target, latency_s):
    """The task waits 0.5 s for the tick. Action 1 of the grid is due west, and 4 hovers."""
    env = team(controls=[*FLYING, "placement"], actions="discrete")
    summary = play(env, {"user_0": target, "drone_0": 1, "drone_1": 4})
    assert summary["latency"]["mean_s"] == pytest.approx(latency_s)
    assert [x_m(env, "drone-0"), x_m(env, "drone-1")] == pytest.approx([0, 20], abs=1e-3)


def test_drones_that_are_left_out_follow_the_scenarios_agent():
    env = team(controls=["placement"])
    assert env.possible_agents == ["user_0"]
    play(env, {"user_0": 0})
    assert x_m(env, "drone-0") == pytest.approx(90)


def test_the_scenarios_agent_places_tasks_and_no_longer_flies():
    env = team(acting=["drone"])
    summary = play(env, {"drone_0": [0, 0], "drone_1": [0, 0]})
    assert x_m(env, "drone-0") == pytest.approx(60)
    alone = edgelark.run(FIELD, "greedy").summary
    assert summary["cost"] == pytest.approx(alone["cost"])


@pytest.mark.parametrize("options", [{}, {"acting": ["drone"]}])
def test_a_drone_sees_its_peer_and_pays_its_own_propulsion(options):
    env = team(**options)
    env.reset(seed=1)
    actions = {agent: np.zeros(env.action_space(agent).shape) for agent in env.agents}
    actions["drone_0"][-2] = 1
    seen, rewards, *_ = env.step(actions)
    named = dict(zip(env.features("drone_1"), seen["drone_1"], strict=True))
    assert [named[f"near_0.{n}"] for n in ("present", *FLYING)] == pytest.approx([1, 1, 0])
    assert [rewards["drone_0"], rewards["drone_1"]] == pytest.approx([-AT_10_M_S, -HOVERING], 1e-5)


def test_own_functions_are_given_the_agents_name():
    def node(agent, view):
        return view.station(agent.replace("_", "-"))

    env = team(
        acting="drone",
        observe=lambda agent, view: np.float32(node(agent, view).position_m),
        observation_space={"drone": spaces.Box(0, 100, (2,))},
        act=lambda agent, action, view: Move(node(agent, view), (100 * action, 50)),
        action_space=spaces.Discrete(2),
        reward=lambda own, ended, view, agent: int(agent[-1]),
    )
    env.reset(seed=1)
    seen, rewards, *_ = env.step({"drone_0": 1, "drone_1": 0})
    assert [seen["drone_0"][0], seen["drone_1"][0]] == pytest.approx([70, 10])
    assert rewards == {"drone_0": 0, "drone_1": 1}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("actions", ["discrete", "continuous"])
def test_it_is_a_parallel_environment_that_can_be_copied(actions):
    env = team(controls=[*FLYING, "send", "placement"], actions=actions)
    parallel_api_test(env, 10)
    env.reset(seed=1)
    chosen = {agent: env.action_space(agent).sample() for agent in env.agents}
    env.step(chosen)
    copies = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    seen, rewards, *_ = env.step(chosen)
    assert all(seen[agent] in env.observation_space(agent) for agent in env.agents)
    assert env.state() in env.state_space
    assert [each.step(chosen)[1] for each in copies] == [rewards] * 2


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"acting": ["drones"]}, "drone"),
        ({"controls": ["sample"]}, 'controls is "sample"'),
        ({"controls": ["east"]}, "one velocity"),
        ({"acting": ["user"], "controls": FLYING}, "cannot act"),
        ({"env": "offload", "controls": FLYING}, "Remove env"),
    ],
)
def test_what_cannot_act_is_refused(options, problem):
    with pytest.raises(InputError, match=problem):
        team(**options)


def test_a_drone_sees_the_crowd_that_is_nearest_to_it():
    """The user is 30 m east of drone 0. Each drone's share of the area has a side of √5000 m."""
    env = team(controls=FLYING)
    seen, _ = env.reset(seed=1)
    near, far = (dict(zip(env.features(a), seen[a], strict=True)) for a in ("drone_0", "drone_1"))
    radius_m = 5000**0.5 / 2
    weight, even = np.exp(-0.5 * (30 / radius_m) ** 2), 2 * np.pi * radius_m**2 / 100**2
    names = [f"crowd_2.{name}" for name in ("density", *FLYING)]
    expected = [weight / even - 1, weight / (weight + 0.1) * 30 / radius_m, 0]
    assert [near[name] for name in names] == pytest.approx(expected, abs=1e-6)
    assert [far[name] for name in names] == [-1, 0, 0]
    assert env.state()[-6:] == pytest.approx([0.8, 0, 0.2, 0, -0.6, 0])
