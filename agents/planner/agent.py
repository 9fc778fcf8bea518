"""The hooks of the `planner` agent. `Decisions` plans its tasks."""

from __future__ import annotations

from typing import Any

from edgelark.agents.baselines.deciding import Greedy
from edgelark.agents.options import option, switch
from edgelark.agents.planner.deciding import Decisions
from edgelark.agents.planner.filling import can_fill, with_filling
from edgelark.agents.planner.graphs.bookings import Bookings
from edgelark.agents.planner.graphs.search import GraphSearch
from edgelark.agents.planner.prices import PriceFactors
from edgelark.simcore.api import Commands, DeviceView, Submit, Subtask, Task, View, group_spec
from edgelark.simcore.scenario import rules
from edgelark.simcore.scenario.workload import OnDemand

_UNCORRECTED = PriceFactors()


class Planner(Greedy):
    """Chooses each task's variant, target, split, power, subcarriers and clock by their prices.

    The price adds to the objective a toll for the delay that a task causes to later ones, the worth
    of a low battery's energy, and the chance of a miss. At each `tick` it samples the `on_demand`
    flows whose age is worth it. It places a whole graph at those prices, and prices what a task
    does to a cache. It keeps to the scenario's `choices` and to devices' budgets.
    """

    def __init__(self, split: bool = True, drop: bool = True, tick: str = "50 ms") -> None:
        self.split, self.drop, self.tick = switch("split", split), switch("drop", drop), tick
        self.period_s = option("tick", tick, rules.FIXED_INTERVAL)

    def on_start(self, view: View) -> None:
        self.decisions = Decisions(view, self.split, self.drop)
        self.bookings, self.fills = Bookings(), can_fill(self.decisions.caches, view)
        # The latest task of each flow that it samples, by device and flow.
        self.latest_tasks: dict[tuple[str, str], Task | None] = {
            (device.name, flow.name): None
            for device in (view.devices if view.objective.age else ())
            for flow in group_spec(view, device).tasks
            if isinstance(flow.arrivals, OnDemand) and flow.track_age
        }
        if self.latest_tasks:
            self.tick_s, self.on_tick = self.period_s, self._sample  # type: ignore[method-assign]

    def on_task(self, task: Task, view: View) -> Any:
        if self.latest_tasks and (task.device, task.flow) in self.latest_tasks:
            self.latest_tasks[task.device, task.flow] = task
        if task.is_graph:
            answer = GraphSearch(self.decisions, self.bookings, task, view).decide(_UNCORRECTED)
        else:
            answer = self.decisions.decide(task, view, _UNCORRECTED)
        if self.fills and self.decisions.caches is not None:
            return with_filling(answer, self.decisions.caches, task, view)
        return answer

    def on_ready(self, subtask: Subtask, view: View) -> Any:
        budgets = self.decisions.budgets
        return view.cheapest(subtask) if budgets is None else budgets.cheapest(subtask, view).plan

    def _sample(self, view: View) -> Commands:
        """Submit the samples that gain: one for each station, where uploads share its radio."""
        wanted: list[tuple[float, DeviceView, str]] = []
        for (name, flow), last in self.latest_tasks.items():
            device = view.device(name)
            is_idle = last is None or last.status != "unfinished"
            if is_idle and device.on and device.can_submit(flow):
                wanted.append((self.decisions.sample_gain(view, device, flow), device, flow))
        chosen, busy_stations = [], set()
        for gain, device, flow in sorted(wanted, key=lambda each: -each[0]):
            if gain > 0 and device.station not in busy_stations:
                chosen.append(Submit(device, flow))
                if self.decisions.reader.is_divided:  # a sample that waits for the radio goes stale
                    busy_stations.add(device.station)
        return chosen
