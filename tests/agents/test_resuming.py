"""`--resume` goes on in the stored policy's environment, without its options being given again."""

import pytest

import edgelark
from edgelark.agents.learning.sb3 import batch
from edgelark.agents.policy import Policy

pytest.importorskip("stable_baselines3")

PHONE = {
    "cpu": {"frequency": "1 GHz", "capacitance": 1e-27},
    "transmitter": {"power": "1 W"},
    "tasks": {"arrivals": {"model": "periodic", "period": "1 s"}, "size": "1 kbit", "cycles": 1e8},
}
TWO_GROUPS = {
    "duration": "2 s",
    "agent": "greedy",
    "radio": {"model": "fixed", "rate": "1 Mbit/s"},
    "stations": {"edge": {"server": {"frequency": "10 GHz"}}},
    "devices": {"phone": PHONE, "other": PHONE},
}
QUICK = {"envs": 1, "n_steps": 8, "batch_size": 8, "n_epochs": 1}
MINE = """
from gymnasium import spaces

SEEN = {"phone": spaces.Box(0, 2, (1,))}

def observe(agent, view):
    return [view.now_s]
"""


@pytest.fixture(autouse=True)
def quick_and_aside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(batch, "_SAMPLED", 100)


def test_control_keeps_its_placement_and_its_kind_of_actions():
    options = {"env": "control", "placement": "offload", "actions": "discrete", "tick": "1 s"}
    edgelark.train(TWO_GROUPS, "ppo", 16, "policy", **options, **QUICK)
    first = Policy.load("policy").settings
    assert edgelark.train(TWO_GROUPS, "ppo", 32, "policy", resume=True, **QUICK).steps == 32
    second = Policy.load("policy").settings
    assert second["layout"]["discrete"]
    assert second["placement"] == first["placement"]
    assert "offload" in str(second["placement"])


def test_a_team_keeps_who_acts(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    own = {"observe": "mine.py:observe", "observation_space": "mine.py:SEEN"} | QUICK
    edgelark.train(TWO_GROUPS, "mappo", 8, "policy", acting="phone", **own)
    assert edgelark.train(TWO_GROUPS, "mappo", 16, "policy", resume=True, **own).steps == 16
    assert list(Policy.load("policy").settings["layout"]["controls"]) == ["phone"]
