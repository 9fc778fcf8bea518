"""The CPU time of a step of PPO, with its share of the update: python training_steps.py"""

import statistics
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import common  # noqa: F401 (it refuses the plain kernel)
from stable_baselines3 import PPO

import edgelark

UPDATES = 8


class Enough(Exception):
    pass


def step_s(scenario: str) -> float:
    """Take the median over updates, which leaves out the start and the evaluations."""
    marks, update = [], PPO.train

    def timed_update(model: PPO) -> None:
        update(model)
        marks.append((time.process_time(), model.num_timesteps))
        if len(marks) > UPDATES:
            raise Enough

    with tempfile.TemporaryDirectory() as out, patch.object(PPO, "train", timed_update):
        try:
            edgelark.train(scenario, "ppo", 1_000_000, Path(out, "policy"))
        except Exception:
            if len(marks) <= UPDATES:
                raise
    return statistics.median((b[0] - a[0]) / (b[1] - a[1]) for a, b in pairwise(marks))


if __name__ == "__main__":
    for name in ("own-agent", "congested-edge"):
        print(f"{name}: {step_s(name) * 1e6:.0f} µs a step")
