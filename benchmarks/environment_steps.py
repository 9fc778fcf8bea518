"""What a step of an environment costs, with random actions: python environment_steps.py

Each figure is over whole episodes, with their summaries and resets. Drawing actions is not counted.
"""

import gc
import time
from itertools import cycle

import gymnasium
import numpy as np
from common import HERE
from yardstick import simpy_rate

import edgelark

DRAWN_ACTIONS, YARDSTICK_S = 500, 100.0
VECTORS = (("discrete", 8), ("discrete", 64), ("discrete", 256), ("continuous", 64))


def step_s(envs) -> float:
    """Return the CPU time of one environment's step, until each has begun its second episode."""
    envs.action_space.seed(1)
    actions = cycle([envs.action_space.sample() for _ in range(DRAWN_ACTIONS)])
    envs.reset(seed=1)
    calls, ends = 0, np.zeros(envs.num_envs, int)
    start_s = time.process_time()
    while not ends.all():
        ends += envs.step(next(actions))[3]
        calls += 1
    envs.step(next(actions))  # resets the last
    return (time.process_time() - start_s) / ((calls + 1) * envs.num_envs - ends.sum())


def beside_simpy(scenario: edgelark.Scenario, actions: str, count: int) -> str:
    """The machine's pace drifts, so the yardstick runs before and after."""
    before = simpy_rate(YARDSTICK_S)
    each_s = step_s(
        gymnasium.make_vec("edgelark/Offload-v0", count, scenario=scenario, actions=actions)
    )
    gc.collect()  # so that the yardstick does not pay for these runs
    task_s = 1 / max(before, simpy_rate(YARDSTICK_S))
    return (
        f"{each_s * 1e6:.1f} µs a step, {task_s / each_s:.2f} in the time of a SimPy task "
        f"({task_s * 1e6:.1f} µs)"
    )


if __name__ == "__main__":
    scenarios = {name: edgelark.load(name) for name in ("own-agent", "congested-edge")}
    scenarios["full-physics"] = edgelark.load(HERE / "full-physics.yaml", {"duration": "20 s"})
    for name, scenario in scenarios.items():
        for actions, count in VECTORS:
            found = beside_simpy(scenario, actions, count)
            print(f"Offload-v0, {name}, {actions}, {count} at once: {found}", flush=True)
    for name in ("status-updates", "campus"):
        envs = gymnasium.make_vec("edgelark/Control-v0", 1, scenario=name, tick="50 ms")
        print(f"Control-v0, {name}: {step_s(envs) / envs.envs[0].rows * 1e6:.1f} µs a device")
    envs = gymnasium.make_vec("edgelark/Sample-v0", 8, scenario="status-updates")
    print(f"Sample-v0, status-updates: {step_s(envs) * 1e6:.0f} µs a step")
