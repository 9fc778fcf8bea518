"""Checks of the places that a graph's subtasks name."""

from collections.abc import Collection, Iterator
from itertools import islice

from edgelark.simcore.errors import Fault, Key, nearest
from edgelark.simcore.inputs.task_graph import Node
from edgelark.simcore.scenario.schema import Scenario

_NO_PROCESSOR = {
    "local": 'is "local", but these devices have no cpu. Add one.',
    "serving": 'is "serving", which needs a radio and a station with a server. Add them.',
    "cloud": 'is "cloud", which needs a cloud and a radio. Add them.',
    "home": 'is "home", but this flow has no state. Add one.',
}
_MOST_FAULTS = 20  # one slip may be repeated in thousands of subtasks


def graph_faults(scenario: Scenario) -> Iterator[Fault]:
    return islice(_faults(scenario), _MOST_FAULTS)


def _faults(scenario: Scenario) -> Iterator[Fault]:
    groups = dict.fromkeys([*scenario.devices, *scenario.stations, "cloud"])
    remote = None
    for name, group in scenario.devices.items():
        for index, flow in enumerate(group.tasks):
            if flow.subtasks is None or (graph := flow.graph()) is None:
                continue
            remote = _remote_places(scenario) if remote is None else remote
            places = ({"local": name} if group.cpu else {}) | remote
            if flow.state is not None and remote:
                places.setdefault("home", remote.get("serving", "cloud"))
            for subtask in graph.subtasks:
                for key, message in _subtask_faults(subtask, places, groups):
                    where = ("devices", name, "tasks", index, "subtasks", subtask.name, *key)
                    yield Fault(where, message)


def _remote_places(scenario: Scenario) -> dict[str, str]:
    """Return what `at` may name besides the device, each with its name in `cycles_on`."""
    places: dict[str, str] = {}
    if scenario.radio:
        places |= {"cloud": "cloud"} if scenario.cloud else {}
        for name, group in scenario.stations.items():
            if group.server and group.size:
                places |= dict.fromkeys([*group.members(name), *[name] * (group.size == 1)], name)
                places.setdefault("serving", name)
    for name, devices in scenario.devices.items():
        if devices.serves:
            places |= dict.fromkeys([*devices.members(name), *[name] * (devices.size == 1)], name)
    return places


def _subtask_faults(
    subtask: Node, places: dict[str, str], groups: Collection[str]
) -> Iterator[tuple[Key, str]]:
    if unknown := [group for group in subtask.cycles_on if group not in groups]:
        yield ("cycles_on", unknown[0]), f"is no group. {nearest(unknown[0], groups)}"
    elif (at := subtask.at) is None:
        if subtask.cycles is None and subtask.cycles_on.keys().isdisjoint(places.values()):
            yield ("cycles_on",), "names no processor that these devices can use. Add one."
    elif at in groups and at in places.values() and at not in places:
        yield ("at",), f'is "{at}", a group of several. Name one, such as "{at}-0", or "serving".'
    elif at not in places:
        other = f'is "{at}", which is no server within reach of a radio. {nearest(at, places)}'
        yield ("at",), _NO_PROCESSOR.get(at, other)
    elif (
        at not in ("serving", "home")
        and subtask.cycles is None
        and places[at] not in subtask.cycles_on
    ):
        yield ("at",), f'is "{at}", where it has no cycles. Add "{places[at]}" to cycles_on.'
