"""The yardstick job in plain SimPy, Ciw and Edgelark, as a table: python speed.py

The others are timed over their event loops alone, and Edgelark as a whole process with its run
folder. Each is set against a SimPy run made just before it, since a machine's pace drifts.
"""

import json
import random
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import ciw
import simpy
from common import HERE, edgelark

DEVICES, SERVERS, UPLOAD_S, COMPUTE_S = 100, 4, 0.1, 0.024
ROUNDS = 5


def simpy_rate() -> float:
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
    env.run(1000)
    return len(latencies_s) / (time.process_time() - start_s)


def ciw_rate() -> float:
    """One server's devices alone: the quarters are independent, and Ciw slows with each node."""
    links = DEVICES // SERVERS
    onward = [ciw.routing.Direct(to=links + 1) for _ in range(links)]
    network = ciw.create_network(
        arrival_distributions=[ciw.dists.Exponential(1.0)] * links + [None],
        service_distributions=[ciw.dists.Deterministic(UPLOAD_S)] * links
        + [ciw.dists.Deterministic(COMPUTE_S)],
        routing=ciw.routing.NetworkRouting([*onward, ciw.routing.Leave()]),
        number_of_servers=[1] * (links + 1),
    )
    ciw.seed(1)
    simulation = ciw.Simulation(network)
    start_s = time.process_time()
    simulation.simulate_until_max_time(800)
    return simulation.nodes[-1].number_of_individuals / (time.process_time() - start_s)


def edgelark_rate(name: str, *flags: str) -> float:
    with tempfile.TemporaryDirectory() as out:
        cost = edgelark("run", HERE / f"{name}.yaml", "--out", out, "--no-report", *flags)
        tasks = json.loads(Path(out, "summary.json").read_text())["tasks"]
    return (tasks["arrived"] - tasks["unfinished"]) / cost.cpu_s


CONTESTANTS: dict[str, Callable[[], float]] = {
    "Ciw": ciw_rate,
    "Edgelark, `two-stage.yaml`": partial(edgelark_rate, "two-stage", "--no-trace"),
    "the same with its trace": partial(edgelark_rate, "two-stage"),
    "Edgelark, `full-physics.yaml`": partial(edgelark_rate, "full-physics", "--no-trace"),
}

if __name__ == "__main__":
    pairs = {
        name: [(simpy_rate(), rate()) for _ in range(ROUNDS)] for name, rate in CONTESTANTS.items()
    }
    plain = median(base for found in pairs.values() for base, _ in found)
    print("| Simulator | Tasks a CPU second | Times plain SimPy | Range |\n|---|---|---|---|")
    print(f"| plain SimPy | {round(plain, -2):,.0f} | 1 | |")
    for name, found in pairs.items():
        ratios, rate = [own / base for base, own in found], median(own for _, own in found)
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        print(f"| {name} | {round(rate, -2):,.0f} | {median(ratios):.2f} | {spread} |")
