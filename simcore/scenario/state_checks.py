"""Checks that a flow with a state has a server to keep it."""

from collections.abc import Iterator

from edgelark.simcore.errors import Fault
from edgelark.simcore.scenario.schema import Scenario


def state_faults(scenario: Scenario) -> Iterator[Fault]:
    stations = [group for group in scenario.stations.values() if group.size]
    if stations and (scenario.cloud or any(group.server for group in stations)):
        return
    for section in ("stations", "devices"):
        for name, group in getattr(scenario, section).items():
            for index, flow in enumerate(group.tasks or ()):
                if flow.state is not None:
                    problem = "needs a home. Add a station with a server, or with a cloud."
                    yield Fault((section, name, "tasks", index, "state"), problem)
