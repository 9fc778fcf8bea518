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
from edgelark.agents.planner.sources import Sources
from edgelark.agents.planner.turns import Line, can_take_turns
from edgelark.simcore.api import Commands, Subtask, Task, View
from edgelark.simcore.scenario import rules

_UNCORRECTED = PriceFactors()


class Planner(Greedy):
    """Chooses each task's variant, target, split, power, subcarriers and clock by their prices.

    The price adds to the objective a toll for the delay that a task causes to later ones, the worth
    of a low battery's energy, and the chance of a miss. It places a whole graph at those prices,
    and prices what a task does to a cache. It holds a task for its turn on a shared link, and
    samples the `on_demand` flows whose age is worth it. It keeps to the scenario's `choices` and to
    devices' budgets.
    """

    def __init__(
        self, split: bool = True, drop: bool = True, tick: str | None = None, hold: bool = True
    ) -> None:
        self.split, self.drop, self.tick = switch("split", split), switch("drop", drop), tick
        self.hold = switch("hold", hold)
        self.period_s = None if tick is None else option("tick", tick, rules.FIXED_INTERVAL)

    def on_start(self, view: View) -> Commands:
        self.decisions = Decisions(view, self.split, self.drop)
        self.bookings, self.fills = Bookings(), can_fill(self.decisions.caches, view)
        self.lines: dict[str | None, Line] = {}  # by station
        if self.hold and can_take_turns(view):
            self.lines = {each.name: Line(each.name, self.decisions) for each in view.stations}
        self.sources = Sources(view, self.decisions) if self.decisions.sampled else None
        if self.sources is None:
            return None
        self.decisions.listener = self.sources
        if self.period_s is not None:
            self.tick_s, self.on_tick = self.period_s, self._at_tick  # type: ignore[method-assign]
            return None
        self.on_done = self._done  # type: ignore[method-assign]
        return self.sources.start()

    def on_task(self, task: Task, view: View) -> Any:
        if task.is_graph:
            answer = GraphSearch(self.decisions, self.bookings, task, view).decide(_UNCORRECTED)
            if self.sources is not None:  # the search may have made no plan
                self.sources.on_plan(task, view, None)
        elif self.lines and (line := self._line(task, view)) is not None:
            answer = line.decide(task, view)
        else:
            answer = self.decisions.decide(task, view, _UNCORRECTED)
        if self.fills and self.decisions.caches is not None:
            return with_filling(answer, self.decisions.caches, task, view)
        return answer

    def on_wake(self, tag: Any, view: View) -> Commands:
        owner, about = tag
        commands: Commands = owner.on_wake(about, view)
        return commands

    def on_ready(self, subtask: Subtask, view: View) -> Any:
        budgets = self.decisions.budgets
        return view.cheapest(subtask) if budgets is None else budgets.cheapest(subtask, view).plan

    # A copy of a run would share the bound methods of a compiled class, so these stand in.
    def _at_tick(self, view: View) -> Commands:
        return None if self.sources is None else self.sources.at_tick(view)

    def _done(self, task: Task, view: View) -> Commands:
        return None if self.sources is None else self.sources.on_done(task, view)

    def _line(self, task: Task, view: View) -> Line | None:
        """Return where a task may wait. A sample would go stale, and a cache count it twice."""
        device, decisions = view.device(task.device), self.decisions
        is_sample = (device.group, task.flow) in decisions.sampled
        is_cached = decisions.caches is not None and task.service is not None
        return None if is_sample or is_cached else self.lines.get(device.station)
