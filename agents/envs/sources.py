"""The `on_demand` flows of a run, what their samples have taken so far, and which can sample."""

from __future__ import annotations

import math
from typing import Final, final

import numpy as np
from mypy_extensions import mypyc_attr
from numpy.typing import NDArray

from edgelark.agents.envs.devices import Observed, Observer
from edgelark.simcore.api import Submit, Task, View
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.workload import OnDemand

_RESERVE: Final = 1.05  # a battery that a sample empties turns its device off
_MEMORY: Final = 10  # samples, over which a source's means are taken


def on_demand(scenario: Scenario) -> list[str]:
    """Return the name of the flow of each source, by device and then by flow."""
    return [
        flow.name
        for group in scenario.devices.values()
        for _ in range(group.size)
        for flow in group.tasks
        if isinstance(flow.arrivals, OnDemand)
    ]


@final
@mypyc_attr(serializable=True)
class Source:
    """One flow of one device. Its energies and delay are means over its delivered samples."""

    def __init__(self, seen: Observed, flow: str) -> None:
        self.seen, self.device, self.flow = seen, seen.device, flow
        self.weight = seen.device.age_weight(flow)
        self.haste = 1.0  # the root of its weight over the mean, with which its best rate grows
        self.busy = False
        self.energy_j = self.others_j = self.delay_s = 0.0
        self.failures = 0.0  # the recent share of its samples that were not delivered
        self._delivered = 0
        self._has_limits = bool(seen.debts.limits)

    def is_possible(self) -> bool:
        """Whether it is on, has no sample under way, is within its limits, and can pay for one."""
        device = self.device
        if self.busy or not device.on or not device.can_submit(self.flow):
            return False
        if self._has_limits and self.seen.debts.any_over():
            return False
        if self.seen.has_grid or (stored_j := device.battery_j) is None:
            return True
        # A battery that is smaller than a sample must still get its turn.
        return stored_j >= _RESERVE * self.energy_j or device.charge > 0.9

    def submit(self) -> Submit:
        self.busy = True
        return Submit(self.device.name, self.flow)

    def note(self, ended: Task) -> None:
        self.busy, latency_s = False, ended.latency_s
        self.failures += (float(latency_s is None) - self.failures) / _MEMORY
        if latency_s is not None:
            self._delivered = count = min(self._delivered + 1, _MEMORY)
            self.energy_j += (ended.energy_j - self.energy_j) / count
            self.others_j += (ended.others_j - self.others_j) / count
            self.delay_s += (latency_s - self.delay_s) / count


@final
@mypyc_attr(serializable=True)
class Sources:
    """All of a run's, by device and then by flow."""

    def __init__(self, view: View, observer: Observer) -> None:
        seen = [observer[device.name] for device in view.devices]
        found = [Source(each, flow) for each in seen for flow in each.on_demand]
        self.in_order = found
        self.age_weight: float = view.objective.age
        self.energy_weight: float = view.objective.energy
        self.mean_weight = sum([source.weight for source in found]) / len(found) or 1.0
        for source in found:
            source.haste = math.pow(source.weight / self.mean_weight, 0.5)
        self._by_name = {(source.device.name, source.flow): source for source in found}

    def __len__(self) -> int:
        return len(self.in_order)

    def mask(self) -> NDArray[np.bool_]:
        """Return whether each source can sample, and then True, for waiting."""
        return np.array([*[source.is_possible() for source in self.in_order], True])

    def note(self, ended: Task) -> None:
        if source := self._by_name.get((ended.device, ended.flow)):
            source.note(ended)
