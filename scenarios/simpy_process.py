"""A script with an ordinary SimPy process: a guard's round sets off each camera in turn"""

from collections.abc import Iterator

import simpy

from edgelark import ProcessView, Submit


def patrol(env: simpy.Environment, view: ProcessView) -> Iterator[simpy.Event]:
    rounds = 0
    while True:
        for camera in view.devices:
            yield env.timeout(2.0)  # seconds
            view.apply(Submit(camera))
        rounds += 1
        view.record("rounds", rounds)


scenario = {
    "duration": "61 s",
    "agent": "offload",
    "radio": {"model": "fixed", "rate": "10 Mbit/s"},
    "stations": {"edge": {"server": {"frequency": "3 GHz"}}},
    "devices": {
        "camera": {
            "count": 6,
            "transmitter": {"power": "200 mW"},
            "tasks": {"arrivals": "on_demand", "size": "2 Mbit", "cycles": 6e8, "deadline": "1 s"},
        }
    },
    "processes": [patrol],
}
