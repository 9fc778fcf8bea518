"""Steps of Offload-v0 per CPU second, with random actions: python environment_steps.py"""

import time

import gymnasium
from common import HERE

import edgelark

STEPS = 50_000

if __name__ == "__main__":
    scenario = edgelark.load(HERE / "full-physics.yaml")
    for actions in ("discrete", "continuous"):
        env = gymnasium.make("edgelark/Offload-v0", scenario=scenario, actions=actions)
        start_s = time.process_time()
        env.reset(seed=1)
        for _ in range(STEPS):
            env.step(env.action_space.sample())
        print(f"{actions:<10} {STEPS / (time.process_time() - start_s):8,.0f} steps a CPU second")
