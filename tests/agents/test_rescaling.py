"""The units in which PPO and A2C see their rewards."""

import numpy as np
import pytest

import edgelark
from edgelark.agents.learning.learner import episode_seeds, make_learner

pytest.importorskip("stable_baselines3")


def test_costs_that_stay_alike_leave_the_networks_finite():
    """No task misses. The unit halves with each rollout, and 2¹²⁸ is beyond 32 bits."""
    changes = {"objective": {"energy": 0, "miss": 1}, "devices.phone.tasks.deadline": "20 s"}
    learner = make_learner("a2c", {"envs": 1, "n_steps": 4, "gamma": 0.0, "net_arch": [2]})
    learner.start(edgelark.load("minimal", changes), 1, episode_seeds(1, "test"))
    learner.learn(4 * 150)
    assert all(np.isfinite(values).all() for values in learner.state().values())
