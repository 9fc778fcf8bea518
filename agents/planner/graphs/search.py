"""Chooses which placements of a graph to price, and keeps the cheapest.

It starts with the whole graph at each target. Then come the cuts between the device and the best
server, and the schedule of `heft`. From the best of these, it moves one branch at a time.
"""

from __future__ import annotations

import math
from typing import Any, Final, NamedTuple, final

from edgelark.agents.baselines.cuts import cheapest_cut
from edgelark.agents.baselines.listing import Heft
from edgelark.agents.planner.deciding import Decisions
from edgelark.agents.planner.graphs.bookings import Bookings
from edgelark.agents.planner.graphs.reading import GraphReader, GraphReading
from edgelark.agents.planner.prices import PriceFactors, Prices
from edgelark.agents.planner.pricing import PricedPlan
from edgelark.agents.planner.reading import Reading
from edgelark.agents.planner.stages import Target
from edgelark.simcore.api import Drop, Estimate, ImpossibleAction, Part, Schedule, Task, View

_MOST_CUTS: Final = 24  # that are all priced; of more, only that of `best-cut` is
# Each estimate takes the whole graph, so a larger one gets fewer moves:
_MOST_MOVES: Final = 32
_MOST_MOVED_SUBTASKS: Final = 1024  # the moves, times the graph's size
_MOST_CHECKS: Final = 3  # of the chosen clock and power against the look-ahead
_ROUNDING: Final = 1.000001


class Placement(NamedTuple):
    targets: tuple[str, ...]  # of the subtasks, with predecessors first
    follows: tuple[tuple[str, str], ...] = ()  # as in a `Schedule`


@final
class GraphSearch:
    """One graph's search, which `Decisions` runs in place of that among a plain task's targets."""

    def __init__(self, decisions: Decisions, bookings: Bookings, task: Task, view: View) -> None:
        self.decisions, self.bookings, self.task, self.view = decisions, bookings, task, view
        self.device, self.subtasks = view.device(task.device), task.order
        self.names = [each.name for each in self.subtasks]
        self.options = [view.targets(each) for each in self.subtasks]
        self.parts = {target: Part(target) for own in self.options for target in own}
        self.history = decisions.history_of(self.device)
        self.reader = GraphReader(
            decisions.reader, bookings, task, view, self.history, list(self.parts)
        )
        self.read: dict[Placement, GraphReading | None] = {}  # None where it cannot be carried out
        self.totals: dict[Placement, float] = {}
        self.cache_prices: dict[str, float] = {}
        self.placement = Placement(())  # the best so far
        self.best: PricedPlan | None = None
        wholes = {target: self._cut(0, target) for target in self.parts}
        self.wholes = {target: whole for target, whole in wholes.items() if self._reading(whole)}

    def decide(self, factors: PriceFactors) -> Any:
        """Return `Drop` or the graph's plan. If no target will do, it is left to `on_ready`."""
        if not self.wholes:
            return {}
        answer = self.decisions.decide(self.task, self.view, factors, graph=self)
        if isinstance(answer, Drop):
            return answer
        self.bookings.add(self._best_reading().bookings)
        return self._plan_like(answer)

    def readings(self) -> list[Reading]:
        """Return those of the placements so far."""
        return [each.reading for each in self.read.values() if each]

    def targets(self) -> list[Target]:
        return [each.targets[0] for each in self.readings()]

    def estimates(self) -> list[Estimate]:
        return [each.estimate for each in self.read.values() if each]

    def run(self, prices: Prices, is_sample: bool, tried: list[PricedPlan]) -> PricedPlan | None:
        self.prices, self.is_sample, self.tried = prices, is_sample, tried
        if self.decisions.caches is not None and self.task.service is not None:
            plans = {target: self._plan(whole, self.parts) for target, whole in self.wholes.items()}
            self.cache_prices = self.decisions.caches.prices(self.task, self.view, plans)
        for whole in self.wholes.values():
            self._try(whole)
        self._try_cuts()
        is_chain = len(self._branch(0)) == len(self.subtasks)
        if not is_chain:
            schedule = Heft().on_task(self.task, self.view)
            self._try(Placement(self._targets_of(schedule.parts)))
            self._try(Placement(self._targets_of(schedule.parts), tuple(schedule.follows.items())))
        self._try_moves()
        self._check_settings()
        return self.best

    def _try_cuts(self) -> None:
        servers = [target for target in self.wholes if target != "local"]
        cuts = [at for at, own in enumerate(self.options) if len(own) > 1]
        if not servers or not cuts:
            return
        if len(cuts) > _MOST_CUTS:
            self._try(Placement(self._targets_of(cheapest_cut(self.task, self.view))))
            return
        server = min(servers, key=lambda each: self.totals[self.wholes[each]])
        cut = min(cuts, key=lambda each: self._try(self._cut(each, server)))
        for server in servers:
            self._try(self._cut(cut, server))

    def _try_moves(self) -> None:
        """Move the branch that begins at each subtask, the largest first, to each other target."""
        size = len(self.subtasks)
        enough = len(self.totals) + min(_MOST_MOVES, _MOST_MOVED_SUBTASKS // size)
        for first in sorted(range(size), key=lambda at: -self.subtasks[at].cycles):
            for target in self.options[first]:
                if len(self.totals) >= enough:
                    return
                if target != self.placement.targets[first]:
                    self._try(self._moved(self._branch(first), target))

    def _check_settings(self) -> None:
        """A slower clock or upload may lengthen the critical path by more than its share."""
        for _ in range(_MOST_CHECKS):
            best = self.best
            if best is None or best.first.target.pace >= 1.0 or not best.end_s:
                return
            plan = self._plan_like(self.decisions.kernel_part(best.first))
            delay_s = self.view.estimate(self.task, plan).delay_s
            if not best.end_s * _ROUNDING < delay_s < math.inf:
                return
            best.first.target.pace *= delay_s / best.end_s
            self.best = self._search(self._best_reading().reading, [])

    def _try(self, placement: Placement) -> float:
        """Price a placement, and return its total."""
        if placement not in self.totals:
            found, self.totals[placement] = self._reading(placement), math.inf
            if found is not None:
                target, prices = found.reading.targets[0], self.cache_prices
                target.cache_cost = sum([prices[t] for t in prices if t in placement.targets], 0.0)
                if target.helper is not None:
                    self.decisions.price_help(self.view, target, target.helper, self.prices)
                plan = self._search(found.reading, self.tried)
                self.totals[placement] = plan.total
                if plan.beats(self.best):
                    self.best, self.placement = plan, placement
        return self.totals[placement]

    def _search(self, reading: Reading, tried: list[PricedPlan]) -> PricedPlan:
        reading.settings.starts = []
        return self.decisions.search(
            reading, self.device, self.history, self.prices, self.is_sample, tried
        )

    def _reading(self, placement: Placement) -> GraphReading | None:
        if placement not in self.read:
            try:
                plan = self._plan(placement, self.parts)
                self.read[placement] = self.reader.read(plan, placement.targets)
            except ImpossibleAction:  # such as an edge from a device that cannot send
                self.read[placement] = None
        return self.read[placement]

    def _best_reading(self) -> GraphReading:
        found = self.read[self.placement]
        assert found is not None
        return found

    def _cut(self, cut: int, server: str) -> Placement:
        """Return so many subtasks on the device and the rest on a server, where they can run."""
        wanted = ["local"] * cut + [server] * (len(self.options) - cut)
        pairs = zip(wanted, self.options, strict=True)
        return Placement(tuple([target if target in own else own[0] for target, own in pairs]))

    def _branch(self, first: int) -> list[str]:
        """Return a subtask and those after it, up to the next fork or join."""
        branch = [self.subtasks[first]]
        while len(after := list(branch[-1].successors)) == 1 and len(after[0].predecessors) == 1:
            branch += after
        return [each.name for each in branch]

    def _moved(self, branch: list[str], target: str) -> Placement:
        moved = set(branch)
        places = zip(self.names, self.options, self.placement.targets, strict=True)
        return Placement(
            tuple([target if name in moved and target in own else at for name, own, at in places]),
            tuple([pair for pair in self.placement.follows if moved.isdisjoint(pair)]),
        )

    def _targets_of(self, parts: dict[str, Part]) -> tuple[str, ...]:
        pairs = zip(self.names, self.options, strict=True)
        return tuple([parts[name].target if name in parts else own[0] for name, own in pairs])

    def _plan_like(self, part: Part) -> Any:
        """Return the plan of the best placement, under the settings of a local part."""
        sent = {target: part._replace(target=target, frequency_hz=None) for target in self.parts}
        return self._plan(self.placement, sent | {"local": part})

    def _plan(self, placement: Placement, parts: dict[str, Part]) -> Any:
        plan = {name: parts[at] for name, at in zip(self.names, placement.targets, strict=True)}
        return Schedule(plan, dict(placement.follows)) if placement.follows else plan
