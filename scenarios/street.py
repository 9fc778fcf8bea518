"""A script with loops: stations along a street, chained by their backhaul"""

from itertools import pairwise

BLOCKS = 5
BLOCK_M = 200

stations = {}
devices = {}
for block in range(BLOCKS):
    middle = [f"{(block + 0.5) * BLOCK_M} m", "50 m"]
    stations[f"pole{block}"] = {"position": middle, "server": {"frequency": "3 GHz"}}
    devices[f"block{block}"] = {
        "count": 2 + 2 * block,  # busier towards the town centre
        "position": {"model": "disc", "center": middle, "radius": "50 m"},
        "transmitter": {"power": "200 mW"},
        "tasks": {
            "arrivals": {"model": "poisson", "rate": "2 /s"},
            "size": "300 kbit",
            "cycles": 1.5e8,
            "deadline": "200 ms",
        },
    }

chain = [f"{name}-0" for name in stations]

scenario = {
    "duration": "30 s",
    "agent": "greedy",
    "radio": {"model": "shared", "rate": "50 Mbit/s"},
    "stations": stations,
    "backhaul": {
        "rate": "1 Gbit/s",
        "latency": "2 ms",
        "links": [{"between": pair} for pair in pairwise(chain)],
    },
    "devices": devices,
}
