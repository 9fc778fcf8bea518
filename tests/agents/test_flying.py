"""The agents that fly stations, and steering in the environments."""

import gymnasium
import numpy as np
import pytest

import edgelark

FIELD = {
    "duration": "10 s",
    "area": ["100 m", "100 m"],
    "objective": {"age": 1, "station_energy": 0.1},
    "radio": {"model": "fixed", "rate": "1 Mbit/s"},
    "stations": {
        "drone": {
            "position": ["50 m", "50 m"],
            "mobility": {"model": "steered", "max_speed": "10 m/s"},
            "propulsion": "rotary_wing",
            "server": {"frequency": "1 GHz"},
        }
    },
    "devices": {
        "d": {
            "count": 2,
            "position": [{"sequence": ["70 m", "10 m"]}, "50 m"],
            "tasks": {"arrivals": {"model": "list", "times": ["9.99 s"]}, "size": "1 Mbit"},
        }
    },
}


@pytest.mark.parametrize(
    ("agent", "at_2_s", "at_10_s"), [("hover", 40, 40), ("tour", 70, 30), ("chase-age", 70, 70)]
)
def test_where_each_agent_flies(agent, at_2_s, at_10_s):
    """The tour reaches 70 m at 2 s and 10 m at 8 s. Of two equal ages, the nearer is chased."""
    track = edgelark.run(FIELD, agent).tracks
    found = np.interp([2, 10], track["time_s"], track["x_m"])
    assert found == pytest.approx([at_2_s, at_10_s])


def test_a_station_is_a_row_of_control_and_stays_in_the_area():
    env = gymnasium.make("edgelark/Control-v0", scenario=FIELD, tick="1 s").unwrapped
    assert env.layout.controls == ("east", "north")
    env.reset(seed=0)
    steps = [env.step([0, 0, 0, 0, 1, 0]) for _ in range(10)]
    seen = dict(zip(env.layout.features, steps[0][0].reshape(3, -1)[2], strict=True))
    expected = {"is_station": 1, "x": 0.2, "y": 0, "pace": 1, "centre_east": -0.4}
    assert {name: seen[name] for name in expected} == pytest.approx(expected, abs=1e-5)
    assert env.view.station("drone-0").position_m == pytest.approx((100, 50))
    # Two ages of mean 0.5 s, and a second at 10 m/s.
    assert steps[0][1] == pytest.approx(-(1 + 12.60291), rel=1e-5)


def test_a_station_is_an_agent_of_the_parallel_form():
    env = edgelark.parallel_env(FIELD, tick="1 s", actions="discrete")
    env.reset(seed=0)
    assert env.agents == ["d_0", "d_1", "drone_0"]
    rewards = env.step(dict.fromkeys(env.agents, 4))[1]  # the middle of the grid hovers
    assert list(rewards.values()) == pytest.approx([-1 / 3, -1 / 3, -1 / 3 - 16.84842], rel=1e-5)


def test_chasing_age_beats_hovering_and_touring_in_the_bundled_scenario():
    hover, tour, chase = (
        edgelark.run("drone-collection", agent).summary["cost"]
        for agent in ("hover", "tour", "chase-age")
    )
    assert chase < 0.9 * min(hover, tour)
