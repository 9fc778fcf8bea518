"""What a policy sees of an arriving task or a ready subtask, and what its action means."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from math import log10
from operator import attrgetter, itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgelark.agents.envs import arrival_actions, correcting, debts, helpers, terms, work_left
from edgelark.agents.envs.arrival_actions import NEIGHBOUR, clock_hz, sending
from edgelark.agents.envs.devices import Observer
from edgelark.agents.envs.scales import (
    LIMIT,
    NETWORK,
    checked_action,
    checked_choice,
    has_dynamics,
    left_out_of,
    ratio,
)
from edgelark.agents.options import one_of
from edgelark.simcore.api import Estimate, InputError, Part, Subtask, Task, View
from edgelark.simcore.scenario.radio import BandRadio
from edgelark.simcore.scenario.schema import Scenario

TASK = ("has_deadline", "size", "cycles", "age", "snr", "radio_in_use", "on", "charge", "harvest")
TARGET = (
    "possible",
    "on_time",
    "delay",
    "run_time",
    "parts",
    "energy_share",
    "energy",
    "of_battery",
)
VERSION = 2  # in 1, subcarriers were even from the fewest to four times the default
_CHOICES = ("split", "power", "subcarriers", "clock")  # that an action can make
_ABSENT = (0.0,) * len(TARGET)
_DELAY = attrgetter("delay_s")
Options = list[Estimate | None]  # one for each of the layout's `option_names`


@dataclass(frozen=True)
class ArrivalLayout:
    """Targets are `local`, the best servers, the cloud and the nearest neighbours that serve.

    An option is a target, with one of the variants if those are a choice.
    """

    local: bool
    servers: int
    cloud: bool
    discrete: bool
    controls: tuple[str, ...]
    order: str  # of the servers: by "gain" from the serving one, or by estimated "delay"
    dynamic: bool
    graphs: bool = False  # whether it sees the work that is left
    version: int = 1  # of what the actions mean
    base: str = "none"  # or "planner", whose prices the controls then scale
    left_out: tuple[str, ...] = ()  # by the `choices` of the scenario that it was made for
    neighbours: int = 0  # by distance, unless the order is "delay"
    variants: int = 0  # the most that a flow has; 0 if they are no choice
    terms: tuple[str, ...] = ()  # of the cost, that it sees of each option
    budgets: tuple[str, ...] = ()  # whose debts it sees

    def __post_init__(self) -> None:
        one_of("base", self.base, ("none", "planner"))
        if self.version not in (1, VERSION):
            raise InputError(
                f"the layout's version is {self.version!r}, and this Edgelark has 1 and {VERSION}. "
                "A policy with a later one needs a later Edgelark."
            )

    @classmethod
    def named(
        cls,
        scenario: Scenario,
        actions: str = "discrete",
        order: str = "gain",
        version: int = VERSION,
        base: str = "none",
        left_out: tuple[str, ...] | None = None,
    ) -> ArrivalLayout:
        one_of("actions", actions, ("discrete", "grid", "continuous"))
        one_of("order", order, ("gain", "delay"))
        local = any(group.cpu for group in scenario.devices.values())
        servers = int(min(len(scenario.station_names(with_server=True)), scenario.candidates))
        sent = ("power", "subcarriers") if isinstance(scenario.radio, BandRadio) else ()
        variants = terms.most_variants(scenario)
        if left_out is None:
            left_out = left_out_of(scenario, (*_CHOICES, *["variant"] * bool(variants)))
        settings = () if actions == "discrete" else (*sent, *["clock"] * local)
        controls = tuple(name for name in settings if name not in left_out)
        if base == "planner":
            if scenario.graph_groups():
                raise InputError(
                    "The planner leaves subtasks to greedy. On graphs, set base to none."
                )
            controls = correcting.factors(bool(sent))
        return cls(
            local or not (servers or scenario.cloud),
            servers,
            bool(scenario.cloud),
            actions != "continuous",
            controls,
            order,
            has_dynamics(scenario),
            bool(scenario.graph_groups()),
            version,
            base,
            left_out,
            helpers.most_in_view(scenario),
            0 if "variant" in left_out else variants,
            terms.in_view(scenario),
            debts.budgets_in(scenario),
        )

    @property
    def kind_of_actions(self) -> str:
        return "continuous" if not self.discrete else "grid" if self.controls else "discrete"

    def refit(self, scenario: Scenario) -> ArrivalLayout:
        actions = self.kind_of_actions
        fitted = self.named(scenario, actions, self.order, self.version, self.base, self.left_out)
        return replace(
            fitted, dynamic=self.dynamic, graphs=self.graphs, terms=self.terms, budgets=self.budgets
        )

    def needs(self, scenario: Scenario) -> list[str]:
        """Return the choices that its actions make there. The planner keeps to any."""
        if self.base == "planner":
            return []
        flows = (flow for group in scenario.devices.values() for flow in group.tasks)
        splits = self.splits and len(self.targets) > 1 and not all(f.graph() for f in flows)
        is_fixed = {"subcarriers": getattr(scenario.radio, "subcarriers", None) == 1}
        settings = (name for name in self.controls if not is_fixed.get(name))
        return [*["split"] * splits, *["variant"] * (self.variants > 1), *settings]

    @cached_property
    def splits(self) -> bool:
        return not self.discrete and "split" not in self.left_out

    @cached_property
    def grid(self) -> list[tuple[int, dict[str, float]]]:
        """The discrete actions: each the index of an option, if it names one, and levels."""
        if self.base == "planner":
            return [(0, levels) for levels in correcting.grid(self.controls)]
        return arrival_actions.grid(self._option_targets, self.controls)

    @cached_property
    def is_plain(self) -> bool:
        """Whether an action is an option, and no more."""
        return self.discrete and not self.controls

    @property
    def targets(self) -> list[str]:
        servers = [f"server_{rank}" for rank in range(self.servers)]
        return [*["local"] * self.local, *servers, *["cloud"] * self.cloud, *self._neighbours]

    @property
    def _neighbours(self) -> list[str]:
        return [f"{NEIGHBOUR}{rank}" for rank in range(self.neighbours)]

    @property
    def option_names(self) -> list[str]:
        """Each target as a flow's first variant, then each as its second, and so on."""
        ranks = range(self.variants)
        return [f"{name}.variant_{rank}" for rank in ranks for name in self.targets] or self.targets

    @property
    def _option_targets(self) -> list[str]:
        return self.targets * (self.variants or 1)

    @cached_property
    def _near(self) -> list[int]:
        """The indices of the options at neighbours."""
        return [at for at, name in enumerate(self._option_targets) if name.startswith(NEIGHBOUR)]

    @property
    def features(self) -> list[str]:
        own = [*TASK, *NETWORK * self.dynamic, *debts.features(self.budgets)]
        names = self.option_names
        own += (f"{option}.{name}" for option in names for name in TARGET)
        own += (f"{names[at]}.{name}" for at in self._near for name in helpers.FEATURES)
        own += (f"{option}.{name}" for option in names for name in terms.features(self.terms))
        return own + work_left.features(names) if self.graphs else own

    @property
    def actions(self) -> list[str]:
        """The choices of a discrete action, or the entries of a continuous one."""
        corrects = self.base == "planner"
        targets = ["planner"] if corrects else self.option_names
        if not self.discrete:
            return list(self.controls) if corrects else [*targets, *self.controls]
        return [
            " ".join([targets[index], *(f"{name}={level:g}" for name, level in levels.items())])
            for index, levels in self.grid
        ]

    def options(self, task: Task | Subtask, view: View) -> Options:
        found = view.estimates(task)
        if found[0].variant is None and not self.variants:
            return self._by_target(found, view)
        names: list[str | None] = [*task_of(task).variants] or [None]
        if not self.variants:  # the default, where the scenario would allow others
            names = [found[0].variant]
        return [
            option
            for name in (names + [""] * self.variants)[: self.variants or 1]
            for option in self._by_target([each for each in found if each.variant == name], view)
        ]

    def _by_target(self, found: list[Any], view: View) -> Options:
        """Give each of one variant's estimates the place of its target."""
        local = [found.pop(0)] if found and found[0].target == "local" else [None]
        near: list[Any] = []
        if self.neighbours:
            while found and view.helper(found[-1].target):
                near.insert(0, found.pop())
            if self.order == "delay":
                near.sort(key=_DELAY)
            near = (near + [None] * self.neighbours)[: self.neighbours]
        cloud = [found.pop()] if found and found[-1].target == "cloud" else [None]
        if self.order == "delay":
            found.sort(key=_DELAY)
        if len(found) != self.servers:
            found = (found + [None] * self.servers)[: self.servers]
        return local[: self.local] + found + cloud[: self.cloud] + near

    def observe(
        self, subject: Task | Subtask, options: Options, observer: Observer
    ) -> NDArray[np.float32]:
        """Times are ratios to the deadline or, without one, to the least estimated delay."""
        if isinstance(subject, Subtask):
            task, subtask = subject.task, subject
            bits = subject.input_bits + sum(subject.predecessors.values())
        else:
            task, subtask, bits = subject, None, subject.size_bits
        servers, seen = observer.processors, observer[task.device]
        device, cycles, due_s = seen.device, subject.cycles, task.due_s
        least_s, total_j = 1e9, 1e-30
        for each in options:
            if each is not None:
                total_j += each.energy_j + each.others_j
                if each.delay_s < least_s:
                    least_s = each.delay_s
        per_s = 1 / ((least_s if due_s is None else due_s - task.arrival_s) or 1e-9)
        stored_j = 1e30 if seen.has_grid else (device.battery_j or 0.0) + 1e-30
        station = device.station
        size, work = log10(bits + 1.0) / 3.0 - 2.0, log10(cycles + 1.0) / 3.0 - 3.0
        values = [
            0.0 if due_s is None else 1.0,
            size if size < 3.0 else 3.0,
            work if work < 3.0 else 3.0,
            ratio(device.age_s(task.flow) * per_s / 10),
            seen.snr(),
            observer.links[station].utilisation if station else 0.0,
            1.0 if device.on else 0.0,
            device.charge,
            ratio(device.harvest_w / per_s / total_j),
        ]
        if self.dynamic:
            values += seen.network(observer)
        if self.budgets:
            values += seen.debts.observe(self.budgets)
        # Constants are floats, since Python is quickest where both operands are.
        # With variants there are so many options that a share must be scaled to stay in bounds.
        per_mean_j = (min(len(options), LIMIT) if self.variants else len(options)) / total_j
        variants = task.variants if self.variants else None
        for each in options:
            if each is None:
                values += _ABSENT
                continue
            delay_s, energy_j, target = each.delay_s, each.energy_j + each.others_j, each.target
            run = parts = 0.0
            if cpu := seen.cpu if target == "local" else servers[target]:
                if subtask is not None:
                    cycles = observer.view.cycles_on(subtask, target) or 0.0
                elif variants and each.variant:
                    cycles = variants[each.variant].cycles
                run = cycles * per_s / (cpu.frequency_hz or 1e-9)
                parts = (cpu.length + cpu.inbound_parts) / cpu.servers
            delay, energy = delay_s * per_s, log10(energy_j + 1e-9) * 0.5 + 1.0
            values += (
                1.0,
                1.0 if each.on_time else 0.0,
                2.0 * delay - 1.0 if delay < 2.0 else 3.0,
                2.0 * run if run < 2.0 else 4.0,
                4.0 * parts / (parts + 8.0),
                energy_j * per_mean_j - 1.0,
                energy if energy < 5.0 else 5.0,
                2.0 * each.energy_j / (each.energy_j + stored_j),
            )
        if self.neighbours:
            for at in self._near:
                values += helpers.observe(device, options[at], observer.view)
        if self.terms:
            values += terms.observe(self.terms, options)
        if self.graphs:
            values += observer.work_left.observe(task, subtask, options, per_s)
        return np.fromiter(values, np.float32, len(values))

    def choice(self, action: Any, options: Options) -> Estimate:
        """An option that this task cannot have stands for the possible one of least cost."""
        return options[checked_choice(action, len(options))] or min(filter(None, options))

    def plan(
        self, action: Any, subject: Task | Subtask, options: Options, observer: Observer
    ) -> Any:
        """Return the action's plan, unless it adds more than it must to a debt over its limit."""
        plan = self._wished(action, subject, options, observer)
        if not observer.has_budgets or self.base == "planner":  # which keeps to them itself
            return plan
        owner = task_of(subject).device
        outlooks = [observer.view.estimate(subject, plan), *sorted(filter(None, options))]
        return min(outlooks, key=lambda each: _burden(each, owner, observer)).plan

    def _wished(
        self, action: Any, subject: Task | Subtask, options: Options, observer: Observer
    ) -> Any:
        if self.is_plain:
            return self.choice(action, options).plan
        if self.base == "planner":
            return self._corrected(action, task_of(subject), observer)
        seen, count = observer[task_of(subject).device], len(options)
        if self.discrete:
            index, levels = self.grid[checked_choice(action, len(self.grid))]
            if (chosen := options[index]) is None or not levels:
                return self.choice(index, options).plan
            if chosen.target == "local":
                frequency_hz = clock_hz(seen, levels["clock"])
                return Part("local", frequency_hz=frequency_hz, variant=chosen.variant)
            power_w, width = sending(seen, levels, self.version)
            return Part(chosen.target, 1.0, None, power_w, width, variant=chosen.variant)
        values = checked_action(action, count + len(self.controls))
        top, total, variant = -2.0, 0.0, None  # a task has one variant: the most wished for
        for index, each in enumerate(options):
            if each is not None and values[index] > top:
                top, variant = values[index], each.variant
        # Only wishes near the highest get a share, so that a whole task is an easy choice.
        floor, weights = top - 0.5, []
        for index, each in enumerate(options):
            if each is not None and values[index] > floor + 1e-3 and each.variant == variant:
                total += (weight := values[index] - floor)
                weights.append((each.target, weight))
        if isinstance(subject, Subtask) or not self.splits:  # whole, where it is most wished for
            weights = [max(weights, key=itemgetter(1))]
            total = weights[0][1]
        levels = dict(zip(self.controls, values[count:], strict=True))
        parts, sent = [], None
        for target, weight in weights:
            if target == "local":
                frequency_hz = clock_hz(seen, levels.get("clock"))
                parts.append(
                    Part(target, weight / total, frequency_hz=frequency_hz, variant=variant)
                )
            elif self.neighbours and observer.view.helper(target):
                parts.append(Part(target, weight / total, variant=variant))
            else:
                sent = sent or sending(seen, levels, self.version)
                parts.append(Part(target, weight / total, None, sent[0], sent[1], variant=variant))
        if isinstance(subject, Subtask):
            return parts[0]
        return tuple(parts)  # which is checked only once, for its estimate and its placing

    def _corrected(self, action: Any, task: Task, observer: Observer) -> Any:
        levels: Iterable[tuple[str, float]]
        if self.discrete:
            levels = self.grid[checked_choice(action, len(self.grid))][1].items()
        else:
            levels = zip(self.controls, checked_action(action, len(self.controls)), strict=True)
        return observer.planner.decide(task, observer.view, correcting.price_factors(levels))


def _burden(outlook: Estimate, owner: str, observer: Observer) -> float:
    """Return what a plan adds to debts over their limits: its owner's, and its helpers'."""
    burden = observer[owner].debts.burden(outlook.energy_j, outlook.money)
    for target in outlook.target.split("+") if outlook.others_j else ():
        if observer.view.helper(target):
            burden += observer[target].debts.burden(outlook.others_j, 0.0)
    return burden


def task_of(subject: Task | Subtask) -> Task:
    return subject.task if isinstance(subject, Subtask) else subject
