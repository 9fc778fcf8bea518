"""Samplers that weigh each device's age by its importance and by its chance of getting through.

At each tick, the `count` ready devices of the greatest index take a sample. In an index, h is the
age in ticks, w the flow's `age_weight`, and p the chance that an attempt is not lost.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterable

from edgelark.agents.accepting import (
    ALOHA,
    DOWNLINK,
    GRAPHS,
    LINK_MODELS,
    SLOTS,
    USUAL,
    accept_only,
)
from edgelark.agents.baselines.sampling import MaxAgeFirst
from edgelark.agents.options import switch
from edgelark.simcore.api import (
    Commands,
    DeviceView,
    ImpossibleAction,
    Submit,
    Task,
    View,
    group_spec,
    scenario_of,
)
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.workload import OnDemand

ACCEPTS = USUAL | SLOTS | ALOHA | LINK_MODELS | DOWNLINK | GRAPHS
_NEARLY = 0.999  # of a tick; a rate that is written in few digits falls just short of a whole one


def least_age_ticks(sources: Iterable[tuple[float, float]], count: int = 1) -> float:
    """Return Kadota's lower bound on the long-run Σ w h, for sources given as (w, p).

    It holds for any policy that makes `count` attempts a tick, each of which takes a tick. Age
    grows between ticks too, which adds Σ w / 2 to the bound in whole slots.
    """
    pairs = list(sources)
    roots = sum(math.sqrt(weight / success) for weight, success in pairs)
    return roots**2 / (2 * count) + sum(weight for weight, _ in pairs)


class _Indexed(MaxAgeFirst):
    """With `bound`, it records the lower bound on the age's part of the cost, as `cost_bound`."""

    def __init__(
        self, tick: str = "100 ms", count: int = 1, flow: str = "default", bound: bool = False
    ) -> None:
        super().__init__(tick, count, flow)
        self.bound = switch("bound", bound)

    def index(self, h: float, w: float, p: float) -> float:
        raise NotImplementedError

    def check(self, scenario: Scenario) -> None:
        accept_only(ACCEPTS, self, scenario)
        super().check(scenario)

    def on_start(self, view: View) -> None:
        super().on_start(view)
        self.terms = {d.name: (d.age_weight(self.flow), 1 - d.loss) for d in self.sources}
        if not any(weight for weight, _ in self.terms.values()):
            raise ImpossibleAction(f'the age of "{self.flow}" has no weight on any device.')
        if self.bound:
            if not all(success for _, success in self.terms.values()):
                raise ImpossibleAction("a device loses every attempt, so the age has no bound.")
            scenario = scenario_of(view)
            if cause := self._below_the_bound(view):
                raise ImpossibleAction(f"the bound does not hold with {cause}. Remove bound.")
            age_s = least_age_ticks(self.terms.values(), self.count) * (self.tick_s or 0.0)
            measured_s = scenario.duration - scenario.warmup
            view.record("cost_bound", view.objective.age * age_s * measured_s)

    def _below_the_bound(self, view: View) -> str | None:
        """Name what could keep the age lower than one attempt a tick can."""
        if view.radio and view.radio.loss and view.radio.loss.retries:
            return "retries"
        for device in self.sources:
            flow = next(each for each in group_spec(view, device).tasks if each.name == self.flow)
            if flow.max_age is not None:
                return "max_age"
            if not isinstance(flow.arrivals, OnDemand):
                return "arrivals other than on_demand"
        return None

    def on_done(self, task: Task, view: View) -> None:
        super().on_done(task, view)
        took_s = task.latency_s if self.bound and task.flow == self.flow else None
        if took_s is not None and took_s < _NEARLY * (self.tick_s or 0.0):
            raise ImpossibleAction(
                f"the bound holds for samples that take a tick, and one took {took_s:g} s. "
                "Shorten the tick, or remove bound."
            )

    def on_tick(self, view: View) -> Commands:
        tick_s = self.tick_s or 0.0

        def index(device: DeviceView) -> float:
            return self.index(device.age_s(self.flow) / tick_s, *self.terms[device.name])

        chosen = heapq.nlargest(self.count, self.ready(self.sources), key=index)
        return [Submit(device, self.flow) for device in chosen]


class MaxWeight(_Indexed):
    """The greatest expected fall of Σ w h² in the next tick."""

    def index(self, h: float, w: float, p: float) -> float:
        return p * w * h * (h + 2)


class Whittle(_Indexed):
    """The greatest charge for a tick at which the device, if it were alone, would still send."""

    def index(self, h: float, w: float, p: float) -> float:
        return w * h * (p * h + 2 - p)
