"""How time and memory grow with devices, duration and the trace: python scale.py"""

import json
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from common import HERE, edgelark, measure

TASKS, ROUNDS = 600_000, 3
# The city with no more to a task than in two-stage.yaml.
LIGHT = {
    "agent": "offload",
    "radio": {"model": "fixed", "rate": "10 Mbit/s"},
    "stations.edge.server": {"cores": 4, "frequency": "10 GHz"},
    "devices.sensor": {
        "tasks": {
            "arrivals": {"model": "poisson", "rate": "1 /s"},
            "size": "1 Mbit",
            "cycles": 2.4e8,
        }
    },
}


def timed_run(name: str, changes: dict[str, object], out: str) -> None:
    """In a process of its own: write the seconds of set-up, and of each task."""
    from edgelark import Simulation, load

    start_s = time.process_time()
    simulation = Simulation(load(HERE / f"{name}.yaml", changes), trace=False)
    ready_s = time.process_time()
    tasks = simulation.run().summary["tasks"]["arrived"]
    Path(out).write_text(json.dumps([ready_s - start_s, (time.process_time() - ready_s) / tasks]))


def row(label: str, name: str, changes: dict[str, object]) -> float:
    with tempfile.NamedTemporaryFile("r") as out:
        cost = measure(__file__, json.dumps([name, changes, out.name]))
        set_up_s, task_s = json.load(out)
    figures = f"{set_up_s:5.1f} s set-up {task_s * 1e6:5.1f} µs a task {cost.peak_mb:6.0f} MB"
    print(f"{label:<26} {figures}", flush=True)
    return task_s


def city(devices: int, job: dict[str, object]) -> float:
    side = f"{250 * (devices / 100) ** 0.5} m"
    size = {
        "devices.sensor.count": devices,
        "stations.edge.count": devices // 100,
        "area": [side, side],
        "duration": f"{TASKS / devices} s",
    }
    return row(f"{devices:,} devices", "full-physics", job | size)


def main() -> None:
    # A station has 100 devices here, four times the file's, and so four times the means.
    full = {"stations.edge.server.cores": 4, "radio.subcarriers": 400}
    for label, job in (("full physics", full), ("light", LIGHT)):
        growths = [city(100_000, job) / city(1_000, job) for _ in range(ROUNDS)]
        print(f"{label}: a task takes {median(growths):.2f} times as long")
    for order in ("fcfs", "edf", "processor_sharing"):
        slow = {
            f"stations.{name}.server": {"frequency": "3 GHz", "queue": order} for name in "abcd"
        }
        for duration_s in (200, 2000):
            row(f"{order}, {duration_s} s", "two-stage", slow | {"duration": f"{duration_s} s"})
    with tempfile.TemporaryDirectory() as out:
        words = "--set", "duration=30000 s", "--no-report", "--out", out
        cost = edgelark("run", HERE / "two-stage.yaml", *words)
    print(f"3 million traced tasks     {cost.cpu_s:5.0f} s {cost.peak_mb:6.0f} MB")
    print(f"edgelark --help            {min(edgelark('--help').wall_s for _ in range(3)):5.2f} s")


if __name__ == "__main__":
    timed_run(*json.loads(sys.argv[1])) if sys.argv[1:] else main()
