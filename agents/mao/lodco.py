"""LODCO, and the greedy rivals of its paper: IEEE JSAC 34(12), 2016."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator

from edgelark.agents.accepting import ALOHA, DOWNLINK, LINK_MODELS, USUAL, accept_only
from edgelark.agents.mao.ways import Choice, Way
from edgelark.agents.options import POSITIVE, one_of, option
from edgelark.simcore.api import (
    Agent,
    DeviceView,
    Drop,
    ImpossibleAction,
    InputError,
    Part,
    Task,
    View,
)
from edgelark.simcore.inputs import units
from edgelark.simcore.scenario import rules
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.values import Rule

# Not slots: LODCO and its rivals price a task's exact delay, which a slot rounds up.
ACCEPTS = USUAL | ALOHA | LINK_MODELS | DOWNLINK

_ENERGY = Rule(units.ENERGY, positive=True, varies=False)
_USABLE = 1 - 1e-4  # of a battery's charge, since a device that empties it goes off
# The paper's proportions: a target of 18 mJ, and from 0.02 to 2 mJ for a task.
_MOST_OF_BATTERY, _LEAST_OF_MOST = 1 / 9, 1 / 100
# A margin that is learnt rises so much with each late task, and settles where this share is late.
_MARGIN_STEP, _LATE_SHARE, _MOST_MARGIN = 0.05, 0.01, 0.9


class _Budgeted(Agent):
    """Runs a whole task in time and on energy that the battery holds now, or drops it.

    It plans to leave the share `margin` of the time until the deadline unused.
    """

    def __init__(self, max_energy: str | None, margin: str | float | None) -> None:
        self.max_energy, self.margin = max_energy, margin
        self.share = 0.0 if margin is None else option("margin", margin, rules.SHARE)
        self.most_j = None if max_energy is None else option("max_energy", max_energy, _ENERGY)

    def check(self, scenario: Scenario) -> None:
        accept_only(ACCEPTS, self, scenario)

    def choices(
        self,
        task: Task,
        view: View,
        targets: list[str],
        prices: tuple[float, float],
        bounds_j: tuple[float, float],
        margin: float,
    ) -> Iterator[Choice]:
        """`prices` are those of a second and of a joule."""
        device, (least_j, most_j) = view.device(task.device), bounds_j
        if not device.has_grid:
            most_j = min(most_j, (device.battery_j or 0.0) * _USABLE)
        within_s = math.inf
        if task.due_s is not None:
            within_s = (task.due_s - view.now_s) * (1 - margin)
        for target in targets:
            if found := Way(task, target, view).best(*prices, within_s, least_j, most_j):
                yield found


class Lodco(_Budgeted):
    """Takes the choice of least (θ − battery) × energy + `v` × cost; dropping is one of them.

    The cost is the scenario's objective, and θ = `max_energy` + `v` × miss / `min_energy`, or
    the capacity if that is less. Options that are left out follow from the capacity.

    The paper's delays are certain, and it plans up to the deadline. Where they are not, half of
    such plans are late. So a `margin` that is left out starts at 0, and grows while tasks are late.
    """

    def __init__(
        self,
        v: float | None = None,
        max_energy: str | None = None,
        min_energy: str | None = None,
        margin: str | float | None = None,
    ) -> None:
        super().__init__(max_energy, margin)
        self.v = None if v is None else option("v", v, POSITIVE)
        self.min_energy = min_energy
        self.least_j = None if min_energy is None else option("min_energy", min_energy, _ENERGY)
        if (self.least_j or 0.0) > (self.most_j or math.inf):
            raise InputError("min_energy is above max_energy. Keep it at or below.")

    def check(self, scenario: Scenario) -> None:
        super().check(scenario)
        if not scenario.objective.miss:
            raise InputError(
                "lodco drops a task that costs more than a miss, and objective.miss is 0. "
                "Give a miss its price."
            )

    def on_start(self, view: View) -> None:
        self.watched: deque[Task] = deque()
        self.learnt = 0.0

    def on_task(self, task: Task, view: View) -> Part | Drop:
        self._review(view.now_s)
        weights = view.objective
        battery_per_j, bounds_j = self._terms(view.device(task.device), weights.miss)
        per_s, per_j = weights.latency, weights.energy + battery_per_j

        def score(choice: Choice) -> tuple[float, float]:
            return per_s * choice.delay_s + per_j * choice.energy_j, choice.delay_s

        targets, margin = view.targets(task), self.share + self.learnt
        found = self.choices(task, view, targets, (per_s, per_j), bounds_j, margin)
        best = min(found, key=score, default=None)
        if best and score(best)[0] <= weights.miss:
            if self.margin is None and task.due_s is not None:
                self.watched.append(task)
            return best.part
        if self.learnt:  # that margin is no reason to give up what the paper's rule would try
            for prices in (1.0, 0.0), (per_s, per_j):
                found = self.choices(task, view, targets, prices, bounds_j, 0.0)
                if tries := [each for each in found if score(each)[0] <= weights.miss]:
                    return min(tries, key=lambda choice: choice.delay_s).part
        return Drop(task)

    def _review(self, now_s: float) -> None:
        while self.watched:
            task = self.watched[0]
            if task.status == "unfinished" and (task.due_s or 0.0) >= now_s:
                return
            self.watched.popleft()
            is_late = task.status != "on_time" and task.reason in (None, "deadline")
            learnt = self.learnt + _MARGIN_STEP * (is_late - _LATE_SHARE)
            self.learnt = min(max(learnt, 0.0), _MOST_MARGIN)

    def _terms(self, device: DeviceView, miss: float) -> tuple[float, tuple[float, float]]:
        """Return (θ − battery) / v, and the bounds on a task's energy."""
        capacity_j, level_j = device.capacity_j, device.battery_j
        if device.has_grid or capacity_j is None or level_j is None:
            return 0.0, (0.0, self.most_j or math.inf)
        if capacity_j == math.inf and not (self.v and self.most_j):
            raise ImpossibleAction(
                f"the battery of {device.name} is unlimited, so lodco needs v and max_energy."
            )
        most_j = self.most_j or capacity_j * _MOST_OF_BATTERY
        least_j = self.least_j or most_j * _LEAST_OF_MOST
        v = self.v or (capacity_j - most_j) * least_j / miss
        if v <= 0:
            raise ImpossibleAction(
                f"max_energy is all that the battery of {device.name} holds. Lower it, or give v."
            )
        target_j = min(most_j + v * miss / least_j, capacity_j)
        return max(target_j - level_j, 0.0) / v, (least_j, most_j)


class FastestAffordable(_Budgeted):
    """Spends up to `max_energy`, or all that the battery holds, on the least delay."""

    def __init__(
        self, where: str = "either", max_energy: str | None = None, margin: str | float = 0.0
    ) -> None:
        super().__init__(max_energy, margin)
        self.where = one_of("where", where, ("local", "server", "either"))

    def on_task(self, task: Task, view: View) -> Part | Drop:
        targets = view.targets(task)
        if self.where != "either":
            targets = [each for each in targets if (each == "local") == (self.where == "local")]
        found = self.choices(
            task, view, targets, (1.0, 0.0), (0.0, self.most_j or math.inf), self.share
        )
        best = min(found, key=lambda choice: choice.delay_s, default=None)
        return best.part if best else Drop(task)
