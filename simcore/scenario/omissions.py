"""What a scenario must write out, since leaving it out would give a figure that nobody meant.

A scenario of format 1, such as an earlier run folder's, could not write these. It gets a warning.
"""

from collections.abc import Container, Iterable, Iterator
from itertools import islice
from typing import Any

from edgelark.simcore.errors import Fault, Key, dotted
from edgelark.simcore.scenario.plugins import SCALARS
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.values import Distribution, unwritten_bound
from edgelark.simcore.scenario.workload import Flow, PeriodicArrivals


def omission_faults(scenario: Scenario) -> Iterator[Fault]:
    if scenario.format > 1:
        yield from _omissions(scenario)


def omission_warnings(scenario: Scenario) -> Iterator[str]:
    if scenario.format == 1:
        yield from (f"{dotted(key)} {message}" for key, message in _omissions(scenario))
    for key in islice(_simultaneous(scenario), 1):
        yield (
            f"{dotted(key)} has no start, so all of the group's tasks arrive at the same instants. "
            'Give "start: {uniform: [0 s, PERIOD]}", or write "start: 0 s" if you mean that.'
        )


def _simultaneous(scenario: Scenario) -> Iterator[Key]:
    """Yield the periodic arrivals that bring several devices to the radio at once, unasked."""
    for name, group in scenario.devices.items() if scenario.radio else ():
        for index, flow in enumerate(group.tasks if group.size > 1 else ()):
            arrivals = flow.arrivals
            if (
                isinstance(arrivals, PeriodicArrivals)
                and "start" not in arrivals.model_fields_set
                and not isinstance(arrivals.period, Distribution)
            ):
                yield "devices", name, "tasks", index, "arrivals"


def _omissions(scenario: Scenario) -> Iterator[Fault]:
    for key, distribution in _distributions(scenario, ()):
        if problem := unwritten_bound(distribution):
            yield Fault(key, problem)
    for name, group in scenario.devices.items():
        for index, flow in enumerate(group.tasks if group.cpu else ()):
            if any(map(_reports_for_free, flow.each_variant())):
                yield Fault(
                    ("devices", name, "tasks", index, "result"),
                    "has no size, so a task that is computed on its device reaches the station "
                    'for free. Give its size or ratio, or write "size: 0".',
                )


def _reports_for_free(flow: Flow) -> bool:
    unsized = flow.result.size is flow.result.ratio is None and flow.graph() is None
    return flow.computes and flow.result.to == "station" and unsized


def _distributions(value: object, key: Key) -> Iterator[tuple[Key, Distribution]]:
    if isinstance(value, Distribution):
        yield key, value
        for parameter in value.parameters if value.nested else ():
            yield from _distributions(parameter, key)
        return
    items: Iterable[tuple[Any, object]] = ()
    given: Container[str] | None = None
    if isinstance(value, (list, tuple)):
        items = enumerate(value)
    elif isinstance(value, dict):
        items = value.items()
    elif given := getattr(value, "__pydantic_fields_set__", None):  # no default is drawn
        items = vars(value).items()
    for step, item in items:
        if type(item) not in SCALARS and (given is None or step in given):
            yield from _distributions(item, (*key, step))
