"""`make_vec` gives exactly what Gymnasium's own `SyncVectorEnv` makes of single environments."""

import pickle
from copy import deepcopy

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from edgelark import InputError
from edgelark.simcore.errors import ImpossibleAction, RunError

pytestmark = pytest.mark.filterwarnings("error")
CAMPUS = {
    "scenario": "campus",
    "overrides": {
        "duration": "0.6 s",
        "warmup": "0.1 s",
        **{f"devices.{name}.count": 2 for name in ("camera", "sensor", "headset")},
    },
}
SENSORS = {
    "scenario": "status-updates",
    "overrides": {"duration": "1 s", "warmup": "0 s", "devices.sensor.count": 3},
    "tick": "100 ms",
}
OWN = {
    "observe": lambda task, view: {"bits": np.float32([task.size_bits])},
    "observation_space": spaces.Dict({"bits": spaces.Box(0, 1e12)}),
    "reward": lambda reward, ended, view: len(ended),
}
CASES = {
    "discrete": ("Offload", CAMPUS),
    "continuous": ("Offload", CAMPUS | {"actions": "continuous", "order": "delay"}),
    "own": ("Offload", CAMPUS | OWN),
    "control": ("Control", CAMPUS),
    "sample": ("Sample", SENSORS),
}


def vector(name="Offload", options=CAMPUS, **more):
    return gymnasium.make_vec(f"edgelark/{name}-v0", num_envs=3, **options, **more)


def assert_same(ours, theirs):
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        for key in theirs:
            assert_same(ours[key], theirs[key])
    elif isinstance(theirs, tuple | list) or getattr(theirs, "dtype", None) == np.dtype(object):
        for own, other in zip(ours, theirs, strict=True):
            assert_same(own, other)
    else:
        np.testing.assert_array_equal(ours, theirs, strict=True)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("case", CASES)
def test_it_gives_what_gymnasiums_vector_gives(case, mode):
    ours = vector(*CASES[case], autoreset_mode=mode)
    theirs = vector(*CASES[case], vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode})
    assert not isinstance(ours, SyncVectorEnv)
    assert (ours.action_space, ours.metadata) == (theirs.action_space, theirs.metadata)
    assert ours.observation_space == theirs.observation_space
    assert_same(ours.reset(seed=5), theirs.reset(seed=5))
    ours.action_space.seed(0)
    episodes = 0
    while episodes < 5:
        actions = ours.action_space.sample()
        result = ours.step(actions)
        assert_same(result, theirs.step(actions))
        episodes += result[3].sum()
        if mode is AutoresetMode.DISABLED and result[3].any():
            with pytest.raises(RunError, match="reset_mask"):
                ours.step(actions)
            assert_same(*(env.reset(options={"reset_mask": result[3]}) for env in (ours, theirs)))


@pytest.mark.parametrize("copy", [deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("case", ["continuous", "control"])
def test_a_copy_goes_on_as_the_original_does(case, copy):
    env = vector(*CASES[case])
    env.reset(seed=[7, 1, 4])
    actions = np.zeros(env.action_space.shape, np.float32)
    env.step(actions)
    twin = copy(env)
    for _ in range(12):
        assert_same(twin.step(actions), env.step(actions))


def test_a_refused_action_moves_no_episode_on():
    env, untouched = vector(), vector()
    env.reset(seed=1), untouched.reset(seed=1)
    with pytest.raises(ImpossibleAction, match="the action is 99"):
        env.step(np.array([1, 1, 99]))
    assert_same(env.step([0, 0, 0]), untouched.step([0, 0, 0]))


@pytest.mark.parametrize("last", [[np.nan], [0.0, 0.0]])
def test_nor_does_a_refused_continuous_action(last):
    env, untouched = vector(*CASES["continuous"]), vector(*CASES["continuous"])
    env.reset(seed=1), untouched.reset(seed=1)
    actions = np.zeros(env.action_space.shape)
    bad = np.append(actions[2, 1:], last)
    with pytest.raises(ImpossibleAction, match="numbers from -1 to 1"):
        env.step((actions[0], actions[1], bad))
    assert_same(env.step(actions), untouched.step(actions))


def test_misuse_is_named():
    env = vector()
    with pytest.raises(RunError, match="reset"):
        env.step([0, 0, 0])
    with pytest.raises(InputError, match="2 seeds for 3"):
        env.reset(seed=[1, 2])
    env.reset(seed=1)
    with pytest.raises(InputError, match="2 actions for 3"):
        env.step([0, 0])
    with pytest.raises(InputError, match="num_envs is 0"):
        gymnasium.make_vec("edgelark/Offload-v0", num_envs=0, **CAMPUS)


def test_the_mask_leaves_out_a_processor_that_the_device_lacks():
    flow = {"arrivals": {"model": "poisson", "rate": "20 /s"}, "size": "1 kbit", "cycles": 1e6}
    scenario = {
        "duration": "2 s",
        "radio": {"model": "fixed", "rate": "1 Mbit/s"},
        "stations": {"edge": {"server": {"frequency": "1 GHz"}}},
        "devices": {
            "able": {"cpu": {"frequency": "1 GHz"}, "tasks": [flow]},
            "bare": {"tasks": [flow]},
        },
    }
    env = vector(options={"scenario": scenario})
    env.reset(seed=1)
    seen = set()
    for _ in range(10):
        has_cpu = [task.device.startswith("able") for task in env.get_attr("task")]
        assert env.action_masks().tolist() == [[local, True] for local in has_cpu]
        seen.update(has_cpu)
        env.step([1, 1, 1])
    assert seen == {True, False}
    continuous = vector(actions="continuous")
    continuous.reset(seed=1)
    with pytest.raises(InputError, match="have masks"):
        continuous.action_masks()
