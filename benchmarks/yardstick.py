"""The job of two-stage.yaml as one would write it by hand in SimPy: no energy, age or files."""

import random
import time

import simpy

DEVICES, SERVERS, UPLOAD_S, COMPUTE_S = 100, 4, 0.1, 0.024


def simpy_rate(until_s: float = 1000.0) -> float:
    """Return the tasks that its event loop ends in a CPU second."""
    env, rng, latencies_s = simpy.Environment(), random.Random(1), []

    def journey(stages):
        start_s = env.now
        for resource, duration_s in stages:
            with resource.request() as request:
                yield request
                yield env.timeout(duration_s)
        latencies_s.append(env.now - start_s)

    def source(stages):
        while True:
            yield env.timeout(rng.expovariate(1.0))
            env.process(journey(stages))

    servers = [simpy.Resource(env) for _ in range(SERVERS)]
    for device in range(DEVICES):
        env.process(
            source([(simpy.Resource(env), UPLOAD_S), (servers[device % SERVERS], COMPUTE_S)])
        )
    start_s = time.process_time()
    env.run(until_s)
    return len(latencies_s) / (time.process_time() - start_s)
