"""Training with a researcher's own observation, action and reward."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import cloudpickle
import gymnasium
import pytest
from gymnasium import spaces

import edgelark
from edgelark.agents.learning.design import Design
from edgelark.agents.learning.own_spaces import as_plain, as_space, users_action
from edgelark.agents.policy import Policy
from edgelark.simcore.errors import InputError, RunError

pytest.importorskip("stable_baselines3")

# A task takes 0.1 s on the device, and 0.011 s at the server.
SCENARIO = {
    "duration": "2 s",
    "objective": {"energy": 0, "miss": 0, "latency": 1},
    "radio": {"model": "fixed", "rate": "1 Mbit/s"},
    "stations": {"s": {"server": {"frequency": "10 GHz"}}},
    "devices": {
        "d": {
            "cpu": {"frequency": "1 GHz", "capacitance": 0},
            "transmitter": {"power": "1 W"},
            "tasks": {
                "arrivals": {"model": "periodic", "period": "200 ms"},
                "size": "1 kbit",
                "cycles": 1e8,
            },
        }
    },
}
TINY = {"envs": 2, "n_steps": 32, "net_arch": [4]}
MINE = """
import os
from gymnasium import spaces
from edgelark import Part, Set
from tools_of_mine.places import PLACES

if mark := os.environ.get("MARK"):
    open(mark, "w").close()
SEEN = spaces.Dict({"one": spaces.Box(0, 1, (1,)), "kind": spaces.Discrete(2)})
CHOICES, LEVELS = spaces.Discrete(2, start=5), spaces.Box(2, 3, (1,))
times_s = []

def observe(task, view):
    times_s.append(view.now_s)
    assert times_s == sorted(times_s)
    return {"one": [1.0], "kind": 1}

def act(action, task, view):
    return Part(PLACES[action])

def slow(reward, ended, view, sign=1):
    return -sign * reward

def watch(view):
    return {"one": [0.0], "kind": 0}

def clock(action, view):
    assert 2 <= action[0] <= 3
    return [Set("d-0", power_w=1.0)]
"""
OWN = {
    "observe": "mine.py:observe",
    "observation_space": "mine.py:SEEN",
    "act": "mine.py:act",
    "action_space": "mine.py:CHOICES",
}


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(MINE)
    Path("tools_of_mine").mkdir()
    Path("tools_of_mine/places.py").write_text("from .names import *\nPLACES = {5: HERE, 6: 's-0'}")
    Path("tools_of_mine/names.py").write_text("HERE = 'local'")


def latency_s(folder):
    return edgelark.run(SCENARIO, str(folder)).summary["latency"]["mean_s"]


@pytest.mark.parametrize(("reward", "expected_s"), [(None, 0.011), ("mine.py:slow", 0.1)])
def test_the_reward_decides_what_is_learned(reward, expected_s):
    from edgelark.agents.learning.learner import episode_seeds, make_learner

    learner = make_learner("ppo", OWN | TINY | {"reward": reward, "learning_rate": 0.02})
    learner.start(edgelark.load(SCENARIO), 1, episode_seeds(1, "test"))
    learner.learn(256)
    assert latency_s(learner.policy().save(Path("p").resolve())) == pytest.approx(expected_s)


def test_a_folder_acts_without_the_files_and_runs_code_only_then(monkeypatch):
    done = edgelark.train(SCENARIO, "ppo", 64, "p", **OWN, **TINY)
    with pytest.raises(InputError, match="another observe"):
        edgelark.train(SCENARIO, "ppo", 128, "p", resume=True, **TINY)
    assert edgelark.train(SCENARIO, "ppo", 128, "p", resume=True, **OWN, **TINY).steps == 128
    before_s = latency_s(done.folder)
    for file in Path().rglob("*.py"):
        file.unlink()
    monkeypatch.setenv("MARK", "ran")
    Policy.load("p").agent().check(edgelark.load(SCENARIO))
    assert not Path("ran").exists()
    assert latency_s("p") == before_s
    assert Path("ran").exists()


@pytest.mark.parametrize(
    "own",
    [
        {"observe": "mine.py:watch", "observation_space": "mine.py:SEEN", "actions": "discrete"},
        {"act": "mine.py:clock", "action_space": "mine.py:LEVELS"},
        {"reward": lambda reward, ended, view: len(ended), "env": "control"},
    ],
)
def test_functions_of_ticks_train_in_control(own):
    done = edgelark.train(SCENARIO, "ppo", 64, "p", **own, **TINY)
    settings = json.loads(Path("p/policy.json").read_text())
    assert settings.get("env", settings["kind"]) == "control"
    assert done.curve["steps"] == [0, 64]
    if "reward" not in own:
        with pytest.raises(InputError, match="serves 1 devices at once, and there are 2"):
            edgelark.run(edgelark.load(SCENARIO, {"devices.d.count": 2}), "p")


@pytest.mark.parametrize(
    ("algo", "changes", "problem"),
    [
        ("ppo", {"observe": lambda task, view: [0.0]}, "no file describes it"),
        ("ppo", {"observe": "mine.py:absent"}, 'no function "absent"'),
        ("ppo", {"action_space": None}, "act with action_space"),
        ("ppo", {"action_space": spaces.Box(0, float("inf"))}, "finite bounds"),
        ("ppo", {"env": "control"}, r"observe must take \(view\)"),
        ("ppo", {"base": "planner"}, "Remove actions and base"),
        ("sac", {}, "SAC takes Box actions"),
    ],
)
def test_what_cannot_be_trained_or_kept_is_refused_at_once(algo, changes, problem):
    with pytest.raises(InputError, match=problem):
        edgelark.train(SCENARIO, algo, 64, "p", **OWN | changes)
    assert not Path("p").exists()


def test_an_observation_of_another_shape_is_named():
    with pytest.raises(RunError, match="shaped as observation_space"):
        edgelark.train(SCENARIO, "ppo", 64, "p", **OWN | {"observation_space": spaces.Box(0, 1)})


def test_of_a_script_only_what_the_function_needs_is_kept():
    Path("script.py").write_text(
        "from gymnasium.spaces import Box\n"
        "from edgelark.agents.learning.design import Design\n"
        "SCALE = 3; print('begun')\n"
        "def observe(view):\n"
        "    design = SCALE * view\n"
        "    return [design]\n"
        "design = Design.of(observe=observe, observation_space=Box(0, 9))\n"
        "print(design.functions()['observe'](2))\n"
        "for SCALE in [4]:\n"
        "    Design.of(observe=observe, observation_space=Box(0, 9))\n"
    )
    done = subprocess.run(
        [sys.executable, "script.py"], capture_output=True, text=True, check=False
    )
    assert done.stdout.split() == ["begun", "[6]"]
    assert "SCALE is not as the top level of its file defines it" in done.stderr


def test_a_function_that_was_sent_to_a_worker_still_has_its_file():
    Path("plain.py").write_text("def observe(view):\n    return [2 * view]\n")
    sent = cloudpickle.loads(cloudpickle.dumps(runpy.run_path("plain.py")["observe"]))
    design = Design.of(observe=sent, observation_space=spaces.Box(0, 9))
    assert design.functions()["observe"](2) == [4]


def test_a_function_takes_options():
    design = Design.of(reward={"model": "mine.py:slow", "sign": 3})
    assert design.functions()["reward"](2.0, [], None) == -6


@pytest.mark.parametrize(
    ("space", "action", "expected"),
    [
        (spaces.Box(2, 6, (2, 1)), [-1.0, 0.5], [[2], [5]]),
        (spaces.MultiDiscrete([2, 3], start=[1, -1]), [1, 0], [2, -1]),
        (spaces.MultiBinary([2]), [1, 0], [1, 0]),
    ],
)
def test_an_action_comes_in_the_users_own_space(space, action, expected):
    stored = as_space(json.loads(json.dumps(as_plain(space, True))))
    assert stored == space
    assert users_action(stored, action).tolist() == expected


@pytest.mark.usefixtures("no_lone_worker")
def test_a_study_trains_a_design_on_each_seed():
    entry = {"train": "ppo", "steps": 64, "seeds": 2, "reward": "mine.py:slow"} | OWN | TINY
    study = {"scenario": SCENARIO, "seeds": 2, "agents": ["local", entry]}
    Path("study.yaml").write_text(json.dumps(study))
    edgelark.study("study.yaml", out="s", jobs=1)
    folders = [file.parent for file in Path("s").rglob("policy.json")]
    assert len(folders) == 2
    assert all(round(latency_s(each), 3) in (0.011, 0.1) for each in folders)


@pytest.mark.parametrize("scenario", ["drone-collection", "wireless-power", "edge-inference"])
def test_an_own_act_at_ticks_leaves_the_observation_as_it_is(scenario):
    made = {"id": "edgelark/Control-v0", "scenario": scenario}
    made["overrides"] = {"choices": ["target", "power"]}
    own = gymnasium.make(**made, act=lambda action, view: [], action_space=spaces.Discrete(2))
    assert own.reset(seed=1)[0].tolist() == gymnasium.make(**made).reset(seed=1)[0].tolist()


def test_an_environment_refuses_a_function_by_name():
    with pytest.raises(InputError, match="Only train and a study"):
        gymnasium.make("edgelark/Offload-v0", scenario="minimal", reward="mine.py:slow")
