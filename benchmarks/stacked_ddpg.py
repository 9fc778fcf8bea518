"""Updates a second: IF-DDPG's stacked networks against one SB3 DDPG for each device.

An update samples a batch on every device, and steps its actor, its critic and their targets.
Both sides have the same state, action, layers and batch, and one thread. Only ours averages.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import time
from collections.abc import Callable
from statistics import median

import common  # noqa: F401 (it refuses a kernel that is not compiled)
import gymnasium
from stable_baselines3 import DDPG
from stable_baselines3.common.logger import Logger

import edgelark
from edgelark.agents.learning.learner import episode_seeds
from edgelark.agents.li.ddpg import FederatedDdpg

UPDATES, REPEATS = 100, 5


def stacked(devices: int) -> FederatedDdpg:
    learner = FederatedDdpg()
    scenario = edgelark.load("factory-offloading", {"devices.machine.count": devices})
    learner.start(scenario, 1, episode_seeds(1, "benchmark"))
    learner.learn(200)  # fills the buffers
    return learner


def separate(learner: FederatedDdpg) -> list[DDPG]:
    """Return SB3 models with the learner's settings, and a sample of its experience."""
    env: gymnasium.Env[object, object] = gymnasium.Env()
    env.observation_space = gymnasium.spaces.Box(-5, 5, (learner.layout.inputs,))
    env.action_space = gymnasium.spaces.Box(-1, 1, (learner.layout.outputs,))
    models = []
    for experience in zip(*learner.scaled(learner.experience(0)), strict=True):
        model = DDPG(
            "MlpPolicy",
            env,
            learning_rate=learner.critic_rate,
            buffer_size=learner.buffer_size,
            gamma=learner.gamma,
            tau=learner.tau,
            policy_kwargs={"net_arch": learner.hidden},
            seed=1,
            device="cpu",
        )
        model.set_logger(Logger(None, []))
        assert model.replay_buffer is not None
        for state, action, reward, next_state, goes_on in zip(*experience, strict=True):
            model.replay_buffer.add(state, next_state, action, reward, 1 - goes_on, [{}])
        models.append(model)
    return models


def per_cpu_second(work: Callable[[], None]) -> float:
    start_s = time.process_time()
    work()
    return UPDATES / (time.process_time() - start_s)


def compare(devices: int) -> None:
    learner = stacked(devices)
    models = separate(learner)

    def ours() -> None:
        for _ in range(UPDATES):
            learner.update(learner.scaled(learner.experience(0)))

    def theirs() -> None:
        for model in models:
            model.train(UPDATES, learner.batch_size)

    rates = [(per_cpu_second(ours), per_cpu_second(theirs)) for _ in range(REPEATS)]
    fast, slow = map(median, zip(*rates, strict=True))
    print(f"{devices} devices: stacked {fast:,.0f}/s, SB3 {slow:,.0f}/s, {fast / slow:.1f} times")


if __name__ == "__main__":
    compare(4)
    compare(8)
