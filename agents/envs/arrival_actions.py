"""From an action to a plan: its levels in [−1, 1] become shares, a clock, a power and a width."""

from __future__ import annotations

import math
from itertools import product
from operator import itemgetter
from typing import Any, Final, final

from mypy_extensions import mypyc_attr

from edgelark.agents.envs import correcting
from edgelark.agents.envs.arrival_features import Options, cycles_of, task_of
from edgelark.agents.envs.devices import Observed, Observer
from edgelark.agents.envs.scales import NEW_TUPLE, around, checked_action, checked_choice
from edgelark.simcore.api import Estimate, Part, Subtask, Task

NEIGHBOUR = "neighbour_"  # begins the names of targets that get the device's own settings
_GRID = {
    "clock": (-1.0, -0.75, -0.5, -0.25, 0.0, 0.5, 1.0),
    "power": (-0.6, -0.2, 0.2, 0.6, 1.0),
    "subcarriers": (-1.0, 0.0, 1.0),
}
# Each begins with 0, so that a target's first action has the scenario's own settings.
_RELATIVE_GRID = {
    "clock": (0.0, -0.5, -0.8, -1.0, 1.0),
    "power": (0.0, -0.3, -0.6, 1.0),
    "subcarriers": (0.0, -1.0, 0.5, 1.0),
}
_WIDEST: Final = 16  # times the default, where a station's subcarriers have no limit
_SLOWEST: Final = 0.1  # of the highest clock
_HASTE: Final = 1.001  # on the clock that just meets a deadline, against rounding


def grid(
    targets: list[str], controls: tuple[str, ...], relative: bool
) -> list[tuple[int, dict[str, float]]]:
    """Return each choice: the index of a target, and the levels of the controls that it has."""
    found: list[tuple[int, dict[str, float]]] = []
    levels = _RELATIVE_GRID if relative else _GRID
    for index, target in enumerate(targets):
        own = ["clock"] if target == "local" else ["power", "subcarriers"]
        names = [] if target.startswith(NEIGHBOUR) else [name for name in own if name in controls]
        settings = product(*[levels[name] for name in names])
        found += [(index, dict(zip(names, each, strict=True))) for each in settings]
    return found


@final
@mypyc_attr(serializable=True)
class ArrivalActions:
    """Carries out the actions that an `ArrivalLayout` names."""

    def __init__(self, layout: Any) -> None:
        self.is_plain = bool(layout.is_plain)
        self.discrete = bool(layout.discrete)
        self.splits = bool(layout.splits)
        self.corrects = bool(layout.base == "planner")
        self.neighbours = bool(layout.neighbours)
        self.relative = bool(layout.relative)
        # Only wishes so near the highest get a share, so that a whole task is an easy choice.
        self.window = 1.0 if self.relative else 0.5
        self.version: int = layout.version
        self.size = len(layout.actions)
        self.controls: list[str] = list(layout.controls)
        self.grid: list[tuple[int, dict[str, float]]] = layout.grid

    def mask(self, options: Options) -> list[bool]:
        """Return whether the task can have the option of each discrete action."""
        return [self.corrects or options[index] is not None for index, _ in self.grid]

    def check(self, action: Any) -> None:
        """Refuse what is no action, whatever task it is for."""
        if self.discrete:
            checked_choice(action, self.size)
        else:
            checked_action(action, self.size)

    def choice(self, action: Any, options: Options) -> Estimate:
        """An option that this task cannot have stands for the possible one of least cost."""
        chosen = options[checked_choice(action, len(options))]
        return _by_cost(options)[0] if chosen is None else chosen

    def plan(
        self, action: Any, subject: Task | Subtask, options: Options, observer: Observer
    ) -> Any:
        """Return the action's plan, unless it adds more than it must to a debt over its limit."""
        plan = self._wished(action, subject, options, observer)
        if not observer.has_budgets or self.corrects:  # which keeps to them itself
            return plan
        owner = task_of(subject).device
        outlooks = [observer.view.estimate(subject, plan), *_by_cost(options)]
        burdens = [_burden(each, owner, observer) for each in outlooks]
        return outlooks[burdens.index(min(burdens))].plan

    def _wished(
        self, action: Any, subject: Task | Subtask, options: Options, observer: Observer
    ) -> Any:
        if self.is_plain:
            return self.choice(action, options).plan
        if self.corrects:
            return self._corrected(action, task_of(subject), observer)
        seen, count = observer.owner(task_of(subject)), len(options)
        if self.discrete:
            index, levels = self.grid[checked_choice(action, len(self.grid))]
            if (chosen := options[index]) is None or not levels:
                return self.choice(index, options).plan
            if chosen.target == "local":
                frequency_hz = self._clock_hz(levels["clock"], 1.0, subject, chosen, observer)
                return _part("local", 1.0, None, None, frequency_hz, chosen.variant)
            power_w, width = self._sending(seen, levels)
            return _part(chosen.target, 1.0, power_w, width, None, chosen.variant)
        values = checked_action(action, count + len(self.controls))
        top, total = -2.0, 0.0
        variant: str | None = None  # a task has one: the most wished for
        for index, each in enumerate(options):
            if each is not None and values[index] > top:
                top, variant = values[index], each.variant
        floor = top - self.window
        weights: list[tuple[Estimate, float]] = []
        for index, each in enumerate(options):
            if each is not None and values[index] > floor + 1e-3 and each.variant == variant:
                total += (weight := values[index] - floor)
                weights.append((each, weight))
        if isinstance(subject, Subtask) or not self.splits:  # whole, where it is most wished for
            weights = [max(weights, key=itemgetter(1))]
            total = weights[0][1]
        levels = {name: values[count + at] for at, name in enumerate(self.controls)}
        parts: list[Any] = []
        sent: tuple[float | None, int | None] | None = None
        for option, weight in weights:
            target, share = option.target, weight / total
            if target == "local":
                frequency_hz = self._clock_hz(levels.get("clock"), share, subject, option, observer)
                parts.append(_part(target, share, None, None, frequency_hz, variant))
            elif self.neighbours and observer.view.helper(target):
                parts.append(_part(target, share, None, None, None, variant))
            else:
                if sent is None:
                    sent = self._sending(seen, levels)
                parts.append(_part(target, share, sent[0], sent[1], None, variant))
        if isinstance(subject, Subtask):
            return parts[0]
        return tuple(parts)  # which is checked only once, for its estimate and its placing

    def _clock_hz(
        self,
        level: float | None,
        share: float,
        subject: Task | Subtask,
        local: Estimate,
        observer: Observer,
    ) -> float | None:
        """A relative level of −1 is the slowest clock at which this share is still on time."""
        task = task_of(subject)
        cpu = observer.owner(task).cpu
        if level is None or cpu is None or (top_hz := cpu.max_frequency_hz) == math.inf:
            return None
        low_hz = max(cpu.min_frequency_hz, top_hz * _SLOWEST)
        if not self.relative:
            return low_hz + (top_hz - low_hz) * (level + 1) / 2
        own_hz, due_s = cpu.frequency_hz, task.due_s
        if due_s is not None:
            cycles = cycles_of(subject, local, observer.view) / cpu.cores_per_part
            left_s = due_s - observer.view.now_s - (local.delay_s - cycles / own_hz)
            if left_s > 0.0 and (needed_hz := _HASTE * share * cycles / left_s) <= top_hz:
                low_hz = max(needed_hz, cpu.min_frequency_hz, 1.0)
        return min(
            max(around(level, min(low_hz, own_hz), own_hz, top_hz), cpu.min_frequency_hz), top_hz
        )

    def _sending(self, seen: Observed, levels: dict[str, float]) -> tuple[float | None, int | None]:
        """Return the power and subcarriers of what is sent. One without a level is the device's."""
        if seen.noise_w == 0.0 or seen.max_power_w == 0.0:
            return None, None
        count = self._width(seen, levels["subcarriers"]) if "subcarriers" in levels else None
        level = levels.get("power")
        return None if level is None else seen.power_w(level, count, self.relative), count

    def _width(self, seen: Observed, level: float) -> int:
        (fewest, most), share, own = seen.widths, (level + 1) / 2, seen.device.subcarriers
        if self.version == 1:
            most = min(most, 4 * own) if seen.any_width else most
            return round(fewest + (most - fewest) * share)
        most = min(most, _WIDEST * own) if seen.is_unbounded else most
        if self.relative:
            return round(around(level, fewest, min(max(own, fewest), most), most))
        return round(fewest * math.pow(most / fewest, share))

    def _corrected(self, action: Any, task: Task, observer: Observer) -> Any:
        levels: Any
        if self.discrete:
            levels = self.grid[checked_choice(action, len(self.grid))][1].items()
        else:
            levels = zip(self.controls, checked_action(action, len(self.controls)), strict=True)
        return observer.planner.decide(task, observer.view, correcting.price_factors(levels))


def _part(
    target: str,
    share: float,
    power_w: float | None,
    subcarriers: int | None,
    frequency_hz: float | None,
    variant: str | None,
) -> Any:
    fields = target, share, None, power_w, subcarriers, frequency_hz, None, variant
    return NEW_TUPLE(Part, fields)


def _burden(outlook: Estimate, owner: str, observer: Observer) -> float:
    """Return what a plan adds to debts over their limits: its owner's, and its helpers'."""
    burden = observer[owner].debts.burden(outlook.energy_j, outlook.money)
    for target in outlook.target.split("+") if outlook.others_j else []:
        if observer.view.helper(target):
            burden += observer[target].debts.burden(outlook.others_j, 0.0)
    return burden


def _by_cost(options: Options) -> list[Estimate]:
    return sorted([each for each in options if each is not None])
