"""What a step of an environment costs, with random actions: python environment_steps.py"""

import gc
import time
from functools import partial
from itertools import product

import gymnasium
from common import HERE
from yardstick import simpy_rate

import edgelark

STEPS, TICKS, TRIES = 32_000, 300, 2


def step_s(env, steps: int) -> float:
    """Return the least CPU time of a step, over some tries. Drawing its action is not counted."""
    env.reset(seed=1)
    actions, times_s = [env.action_space.sample() for _ in range(steps)], []
    for _ in range(TRIES):
        env.reset(seed=1)
        gc.collect()  # the earlier episodes
        start_s = time.process_time()
        for action in actions:
            env.step(action)
        times_s.append(time.process_time() - start_s)
    return min(times_s) / steps


if __name__ == "__main__":
    task_s = 1 / max(simpy_rate() for _ in range(TRIES))
    scenario = edgelark.load(HERE / "full-physics.yaml")
    for actions, count in product(("discrete", "continuous"), (1, 8, 64)):
        options = {"id": "edgelark/Offload-v0", "scenario": scenario, "actions": actions}
        make = gymnasium.make if count == 1 else partial(gymnasium.make_vec, num_envs=count)
        each_s = step_s(make(**options), STEPS // count) / count
        print(
            f"Offload-v0, {actions}, {count} at once: {each_s * 1e6:.1f} µs a step, "
            f"{task_s / each_s:.2f} steps in the time of a SimPy task"
        )
    for name in ("status-updates", "campus"):
        env = gymnasium.make("edgelark/Control-v0", scenario=name, tick="10 ms")
        print(
            f"Control-v0, {name}: {step_s(env, TICKS) / env.unwrapped.rows * 1e6:.1f} µs a device"
        )
