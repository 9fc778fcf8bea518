"""What direct links add to each task, in a town whose cars all serve: python neighbours.py"""

import math
import time
from itertools import product

from common import HERE

import edgelark

ROUNDS = 3
AGENTS = ("greedy", "random")  # one estimates every neighbour, and the other sends them tasks
CARS = (250, 1000, 4000)
CARS_PER_KM2, CARS_PER_STATION = 250, 40
SERVING = {
    "direct": {"model": "shared", "rate": "20 Mbit/s", "range": "150 m"},
    "devices.car.serves": True,
}


def town(cars: int) -> dict[str, object]:
    return {
        "area": [f"{math.sqrt(cars / CARS_PER_KM2)} km"] * 2,
        "stations.roadside.count": cars // CARS_PER_STATION,
        "devices.car.count": cars,
    }


def cost_us(changes: dict[str, object]) -> float:
    scenario = edgelark.load(HERE / "town.yaml", changes)
    start_s = time.process_time()
    tasks = edgelark.run(scenario).summary["tasks"]["arrived"]
    return 1e6 * (time.process_time() - start_s) / tasks


if __name__ == "__main__":
    for agent, cars in product(AGENTS, CARS):
        alone = town(cars) | {"agent": agent}
        # In turns, so that a change in the machine's pace falls on both cases alike.
        rounds = [(cost_us(alone), cost_us(alone | SERVING)) for _ in range(ROUNDS)]
        alone_us, serving_us = map(min, zip(*rounds, strict=True))
        print(
            f"{agent}, {cars:>4} cars: {alone_us:5.1f} µs a task without direct links, and "
            f"{serving_us:5.1f} with them, {serving_us / alone_us:.1f} times"
        )
