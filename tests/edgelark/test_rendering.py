"""The environments' frames."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import edgelark
from edgelark.rendering import moment_of

SHAPE = (560, 800, 3)
SHORT = {"duration": "2 s", "warmup": "0 s"}
DRAWN = {"overrides": SHORT, "render_mode": "rgb_array"}


def driving(**tasks):
    """A car goes east at 100 m/s. Its task of 1 s takes 2 s to upload."""
    car = {"position": [0, 0], "cpu": {"frequency": "1 GHz"}}
    car["mobility"] = {"model": "linear", "velocity": ["100 m/s", "0 m/s"], "update": "500 ms"}
    car["tasks"] = {"arrivals": {"model": "list", "times": ["1 s"]}, "size": "2 Mbit", **tasks}
    scenario = {
        "duration": "10 s",
        "agent": "offload",
        "radio": {"model": "fixed", "rate": "1 Mbit/s"},
        "stations": {"mast": {"position": ["50 m", "50 m"], "server": {"frequency": "1 GHz"}}},
        "devices": {"car": car},
    }
    box = gymnasium.spaces.Discrete(1)
    own = {"act": lambda action, view: [], "action_space": box, "tick": "1 s"}
    env = gymnasium.make("edgelark/Control-v0", scenario=scenario, render_mode="rgb_array", **own)
    env.reset(seed=0)
    return env.unwrapped


def test_a_frame_shows_the_upload_then_the_server_then_the_miss():
    """The upload lasts from 1 s to 3 s, and the computing until 4.5 s."""
    env, moments = driving(cycles=1.5e9, deadline="3.2 s"), {}
    while env.view.now_s < 5:
        env.step(0)
        moments[env.view.now_s] = moment_of(env.episode.stepper, env.episode.ended)
    assert [moments[s].transfers for s in (2, 4)] == [[(0, 1)], []]
    assert [moments[s].queues for s in (2, 4, 5)] == [[0], [1], [0]]
    assert [len(moments[s].new_misses_m) for s in (4, 5)] == [0, 1]
    assert moments[2].serving == [(0, 1)] and moments[2].places_m[1].tolist() == [50, 50]


def test_a_car_stays_in_frames_of_one_size_as_it_drives_off():
    env = driving(cycles=1e6)
    for _ in range(3):
        frame = env.render()
        assert frame.shape == SHAPE and frame.dtype == np.uint8
        assert (frame[:448] == (0x00, 0x72, 0xB2)).all(axis=2).any()  # its blue, above the legend
        env.step(0)


@pytest.mark.parametrize(
    ("name", "scenario"), [("Offload", "road"), ("Control", "drone-collection")]
)
def test_rendering_leaves_the_run_as_it_was(name, scenario):
    summaries = []
    for mode in None, "rgb_array":
        env = gymnasium.make(
            f"edgelark/{name}-v0", scenario=scenario, overrides=SHORT, render_mode=mode
        )
        (_, info), steps = env.reset(seed=1), 0
        while "summary" not in info:
            if steps < 10:
                env.render()
            info, steps = env.step(env.action_space.sample())[4], steps + 1
        summaries.append(info["summary"])
    assert summaries[0]["fingerprint"] == summaries[1]["fingerprint"]
    assert summaries[0]["cost"] == summaries[1]["cost"]


@pytest.mark.filterwarnings("ignore:.*Box")
def test_gymnasium_accepts_the_frames_and_a_copy_draws_the_same():
    env = gymnasium.make("edgelark/Offload-v0", scenario="minimal", render_mode="rgb_array")
    env = env.unwrapped
    with pytest.raises(edgelark.RunError, match="before render"):
        env.render()
    check_env(env, skip_close_check=True)
    env.reset(seed=123456)
    frame = env.render()
    for twin in copy.deepcopy(env), pickle.loads(pickle.dumps(env)):
        assert np.array_equal(twin.render(), frame)


def test_frames_are_collected_from_one_environment_and_from_many():
    env = gymnasium.make("edgelark/Offload-v0", scenario="minimal", render_mode="rgb_array_list")
    env.reset(seed=0)
    env.step(0)
    first, second = env.render()
    assert not np.array_equal(first, second)
    envs = gymnasium.make_vec("edgelark/Offload-v0", 2, scenario="road", **DRAWN)
    envs.reset(seed=0)
    assert envs.render_mode == "rgb_array" and np.shape(envs.render()) == (2, *SHAPE)


@pytest.mark.parametrize(
    ("make", "options"),
    [("aec_env", {}), ("parallel_env", {}), ("parallel_env", {"controls": ["placement"]})],
)
def test_pettingzoo_environments_render(make, options):
    env = getattr(edgelark, make)("road", **DRAWN, **options)
    env.reset(seed=0)
    assert env.render_mode in env.metadata["render_modes"] and env.render().shape == SHAPE


def test_another_mode_is_refused():
    with pytest.raises(edgelark.InputError, match="rgb_array"):
        edgelark.aec_env("minimal", render_mode="ansi")
