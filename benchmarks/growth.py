"""How CPU time grows with ten times the work: python growth.py [CASE ...]"""

import gc
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from common import HERE

import edgelark
from edgelark import Scenario

ROUNDS = 3
SERVER = {"frequency": "25 GHz"}


def poisson(rate: str, **keys: Any) -> dict[str, Any]:
    return {"arrivals": {"model": "poisson", "rate": rate}, "cycles": 1e6} | keys


def traffic(scale: int, folder: Path) -> Scenario:
    """A vehicle enters every 125 ms and stays for 30 s, for as long as the scale says."""
    duration_s, path = 120 * scale, folder / f"traffic-{scale}.csv"
    rows = [
        f"{vehicle // 8 + age_s},{vehicle},{15 * age_s},{vehicle % 40 * 12}"
        for vehicle in range(8 * duration_s)
        for age_s in range(31)
    ]
    path.write_text("\n".join(["time,node,x,y", *rows]))
    mobility = {"model": "file", "file": path, "format": "csv", "present": "traced"}
    return edgelark.load(
        {
            "duration": f"{duration_s} s",
            "agent": "offload",
            "radio": {"model": "fixed", "rate": "50 Mbit/s"},
            "stations": {"edge": {"count": 4, "position": "grid", "server": SERVER}},
            "devices": {"car": {"mobility": mobility, "tasks": poisson("0.25 /s", size="2 kbit")}},
        }
    )


def overloaded(scale: int, radio: dict[str, Any], device: dict[str, Any]) -> Scenario:
    return edgelark.load(
        {
            "duration": f"{400 * scale} s",
            "agent": "offload",
            "radio": radio,
            "stations": {"edge": {"server": SERVER}},
            "devices": {"phone": {"count": 5} | device},
        }
    )


def downlink(scale: int, folder: Path) -> Scenario:
    """Results come at twice the rate of the link, to receivers that draw power."""
    shared = {"rate": "1 Mbit/s", "sharing": "equal"}
    flow = poisson("2 /s", size="1 kbit", result={"size": "200 kbit"})
    device = {"receiver": {"power": "100 mW"}, "tasks": flow}
    return overloaded(scale, {"model": "fixed", "rate": "10 Mbit/s", "downlink": shared}, device)


def uplink(scale: int, folder: Path, sharing: str = "equal") -> Scenario:
    """Uploads come at twice the rate of the link, and all are sent at once."""
    device = {
        "transmitter": {"power": "100 mW", "links": "unlimited"},
        "battery": {"capacity": "1e9 J"},
        "tasks": poisson("2 /s", size="200 kbit"),
    }
    return overloaded(scale, {"model": "shared", "rate": "1 Mbit/s", "sharing": sharing}, device)


def uplink_sqrt(scale: int, folder: Path) -> Scenario:
    return uplink(scale, folder, "sqrt_battery")


def wide_road(scale: int, folder: Path) -> Scenario:
    """More cells and moving devices on one band, at the same density."""
    side = f"{1000 * scale**0.5} m"
    changes = {
        "duration": "10 s",
        "area": [side, side],
        "agent": "offload",
        "radio.interference": "co_channel",
        "stations.edge.count": 10 * scale,
        "devices.sensor.count": 250 * scale,
        "devices.sensor.mobility": {"model": "random_waypoint", "speed": "15 m/s"},
    }
    return edgelark.load(HERE / "full-physics.yaml", changes)


def heft(scale: int, folder: Path) -> Scenario:
    """The same graphs, with more stations to choose among."""
    changes = {
        "duration": "5 s",
        "agent": "heft",
        "candidates": "unlimited",
        "stations.edge.count": 5 * scale,
        "stations.edge.position": "grid",
    }
    return edgelark.load("video-pipeline", changes)


CASES: list[Callable[[int, Path], Scenario]] = [
    *(traffic, downlink, uplink, uplink_sqrt, wide_road, heft)
]


def cpu_s(scenario: Scenario) -> float:
    gc.collect()  # or this run would pay for freeing the last
    start_s = time.process_time()
    edgelark.run(scenario)
    return time.process_time() - start_s


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for case in CASES:
            if sys.argv[1:] and case.__name__ not in sys.argv:
                continue
            scenarios = [case(scale, Path(folder)) for scale in (1, 10)]
            small_s, large_s = (min(cpu_s(each) for _ in range(ROUNDS)) for each in scenarios)
            print(f"{case.__name__:<12} {small_s:6.2f} s, then {large_s / small_s:3.0f} times that")
