"""A run in round numbers for the timeline's map, and a viewer that serves it."""

import threading
from contextlib import contextmanager

from edgelark.analysis.trace.viewer import Viewer
from support.build import FIXED, ONE_WATT_CPU, run, tasks


def crossing():
    """A car goes from x = 0 to 100 m in 10 s, past two stations. East is down from 0.2 s to 0.7 s.

    Task 0 goes up from 1 s to 2 s, at 1 W, computes until 3 s and comes down until 3.5 s.
    Task 1 comes at 6 s, and is late.
    """
    result = {"size": "0.5 Mbit"}
    car = {
        "position": ["0 m", "0 m"],
        "mobility": {"model": "linear", "velocity": ["10 m/s", "0 m/s"], "update": "50 ms"},
        "transmitter": {"power": "1 W"},
        "battery": {"capacity": "10 J"},
        "tasks": tasks(1, 6, work_s=[1, 2], mbit=[1, 1], result=result, deadline="3 s"),
    }
    outage = {"start": "0.2 s", "duration": "0.5 s"}
    scenario = {
        "duration": "10 s",
        "agent": "offload",
        "radio": FIXED | {"downlink_rate": "1 Mbit/s", "handover": {}},
        "stations": {
            "west": {"position": ["0 m", "30 m"], "server": ONE_WATT_CPU},
            "east": {"position": ["100 m", "30 m"], "server": ONE_WATT_CPU, "outages": [outage]},
        },
        "devices": {
            "car": car,
            "post": {
                "position": ["50 m", "10 m"],
                "cpu": ONE_WATT_CPU,
                "tasks": tasks(9.5, work_s=[0.1], mbit=[0.1]),
                "transmitter": {"power": "1 W"},
            },
        },
    }
    return run(scenario)


@contextmanager
def serving(trace, **options):
    with Viewer(trace, **options) as viewer:
        thread = threading.Thread(target=viewer.serve_forever, args=[0.01])
        thread.start()
        try:
            yield viewer
        finally:
            viewer.shutdown()
            thread.join()
