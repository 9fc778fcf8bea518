"""A run says when `candidates` kept servers from every device."""

import pytest
from support.build import FIXED, Script, run

import edgelark
from edgelark import Agent, Part

# Ten servers stand in a row, 100 m apart, and a device stands at the first.
ROW = {
    "duration": "10 s",
    "agent": "random",
    "radio": FIXED,
    "stations": {
        "s": {
            "count": 10,
            "position": [{"sequence": [f"{100 * n} m" for n in range(10)]}, "0 m"],
            "server": {"frequency": "1 GHz"},
        }
    },
    "devices": {
        "d": {
            "position": ["0 m", "0 m"],
            "tasks": {"arrivals": {"model": "periodic", "period": "0.5 s"}, "cycles": 1e6},
        }
    },
}


def told(changes, agent=None):
    warnings = run(edgelark.load(ROW, changes), agent).summary["warnings"]
    return [text for text in warnings if "candidates" in text]


def driving(speed):
    return {
        "agent": "greedy",
        "devices.d.mobility": {"model": "linear", "velocity": [speed, "0 m/s"]},
    }


class InTurn(Agent):
    def on_task(self, task, view):
        view.targets(task)
        return Part(f"s-{task.id % 10}")


GRAPH = {"devices.d.tasks.cycles": None, "devices.d.tasks.subtasks.a": 1e6, "agent": "greedy"}


@pytest.mark.parametrize(
    ("changes", "count"),
    [({}, 6), ({"candidates": 9}, 1), (GRAPH, 6), (driving("25 m/s"), 5)],
)
def test_the_servers_beyond_the_nearest_are_counted(changes, count):
    # Up to 250 m, the four nearest end with the one at 400 m.
    (warning,) = told(changes)
    assert warning.startswith(f"{count} of the 10 servers")


@pytest.mark.parametrize(
    ("changes", "agent"),
    [
        ({"candidates": "unlimited"}, None),
        (driving("100 m/s"), None),
        ({}, "offload"),
        ({}, Script(Part("s-9"))),
        ({}, InTurn()),
    ],
    ids=["no limit", "passes all", "one plan", "names its target", "uses all"],
)
def test_nothing_is_said_where_candidates_keeps_no_server_out(changes, agent):
    assert not told(changes, agent)
