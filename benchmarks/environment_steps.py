"""What a step of an environment costs, with random actions: python environment_steps.py"""

import time
from itertools import product

import gymnasium
from common import HERE
from yardstick import simpy_rate

import edgelark

STEPS, ENVS, TICKS, TRIES = 32_000, 64, 300, 3


def step_s(env, steps: int) -> float:
    """Return the least CPU time of a step, over some tries. Drawing its action is not counted."""
    env.reset(seed=1)
    actions, times_s = [env.action_space.sample() for _ in range(steps)], []
    for _ in range(TRIES):
        env.reset(seed=1)
        start_s = time.process_time()
        for action in actions:
            env.step(action)
        times_s.append(time.process_time() - start_s)
    return min(times_s) / steps


if __name__ == "__main__":
    task_s = 1 / max(simpy_rate() for _ in range(TRIES))
    scenarios = {
        name: edgelark.load(HERE / f"{name}.yaml") for name in ("two-stage", "full-physics")
    }
    for (name, scenario), actions in product(scenarios.items(), ("discrete", "continuous")):
        options = {"id": "edgelark/Offload-v0", "scenario": scenario, "actions": actions}
        single_s = step_s(gymnasium.make(**options), STEPS // 4)
        vector_s = step_s(gymnasium.make_vec(**options, num_envs=ENVS), STEPS // ENVS) / ENVS
        for kind, each_s in (("single", single_s), ("vector", vector_s)):
            print(
                f"Offload-v0, {name}, {actions}, {kind}: {each_s * 1e6:.1f} µs a step, "
                f"{task_s / each_s:.2f} steps in the time of a SimPy task"
            )
    for name in ("status-updates", "campus"):
        env = gymnasium.make("edgelark/Control-v0", scenario=name, tick="10 ms")
        print(
            f"Control-v0, {name}: {step_s(env, TICKS) / env.unwrapped.rows * 1e6:.1f} µs a device"
        )
