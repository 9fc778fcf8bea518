"""What movement and interference add to each task, with 1,000 devices: python movement.py"""

import time

from common import HERE

import edgelark

ROUNDS = 7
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
    scenario = edgelark.load(HERE / "full-physics.yaml", STILL | changes)
    start_s = time.process_time()
    tasks = edgelark.run(scenario).summary["tasks"]["arrived"]
    return 1e6 * (time.process_time() - start_s) / tasks


if __name__ == "__main__":
    cases = {
        "still": {},
        "moving": MOVING,
        "interfering": INTERFERING,
        "both": MOVING | INTERFERING,
    }
    # In turns, so that a change in the machine's pace falls on all cases alike.
    rounds = [{name: cost_us(changes) for name, changes in cases.items()} for _ in range(ROUNDS)]
    costs_us = {name: min(found[name] for found in rounds) for name in cases}
    for name, each_us in costs_us.items():
        print(f"{name:<12} {each_us:5.0f} µs a task, {each_us / costs_us['still']:.1f} times")
