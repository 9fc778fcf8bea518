"""What movement and interference add to each task, with 1,000 devices: python movement.py"""

import time

from common import HERE

import edgelark

STILL = {
    "duration": "20 s",
    "area": ["1250 m", "1250 m"],
    "stations.edge.count": 25,
    "devices.sensor.count": 1000,
}
MOVING = {
    "devices.sensor.mobility": {"model": "random_waypoint", "speed": "10 m/s"},
    "radio.handover": {"margin": "3 dB", "interruption": "50 ms"},
}
INTERFERING = {"radio.interference": "co_channel"}


def cost_us(changes: dict[str, object]) -> float:
    scenario, costs_us = edgelark.load(HERE / "full-physics.yaml", STILL | changes), []
    for _ in range(3):
        start_s = time.process_time()
        tasks = edgelark.run(scenario).summary["tasks"]["arrived"]
        costs_us.append(1e6 * (time.process_time() - start_s) / tasks)
    return min(costs_us)


if __name__ == "__main__":
    cases = {
        "still": {},
        "moving": MOVING,
        "interfering": INTERFERING,
        "both": MOVING | INTERFERING,
    }
    costs_us = {name: cost_us(changes) for name, changes in cases.items()}
    for name, each_us in costs_us.items():
        print(f"{name:<12} {each_us:5.0f} µs a task, {each_us / costs_us['still']:.1f} times")
