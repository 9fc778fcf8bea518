"""The options of an arriving task or a ready subtask, and the features that describe them."""

from __future__ import annotations

from typing import Any, Final, final

from mypy_extensions import i64, mypyc_attr

from edgelark.agents.envs import helpers, terms
from edgelark.agents.envs.devices import Observed, Observer
from edgelark.agents.envs.scales import LIMIT, Values, log10, ratio
from edgelark.simcore.api import Estimate, Subtask, Task, View

TASK: Final = (
    "has_deadline",
    "size",
    "cycles",
    "age",
    "snr",
    "radio_in_use",
    "on",
    "charge",
    "harvest",
)
TARGET: Final = (
    "possible",
    "on_time",
    "delay",
    "run_time",
    "parts",
    "energy_share",
    "energy",
    "of_battery",
)
Options = list[Estimate | None]  # one for each of the layout's `option_names`


def task_of(subject: Task | Subtask) -> Task:
    return subject.task if isinstance(subject, Subtask) else subject


def cycles_of(subject: Task | Subtask, option: Estimate, view: View) -> float:
    """Return the cycles that it takes at an option's target, as that option's variant."""
    if isinstance(subject, Subtask):
        return view.cycles_on(subject, option.target) or 0.0
    variant = option.variant
    return subject.cycles if variant is None else subject.variants[variant].cycles


@final
@mypyc_attr(serializable=True)
class ArrivalFeatures:
    """Works out what an `ArrivalLayout` names."""

    def __init__(self, layout: Any) -> None:
        self.size: i64 = len(layout.features)
        self.local = bool(layout.local)
        self.servers: i64 = layout.servers
        self.cloud = bool(layout.cloud)
        self.neighbours: i64 = layout.neighbours
        self.variants: i64 = layout.variants
        self.by_delay = bool(layout.order == "delay")
        self.dynamic = bool(layout.dynamic)
        self.graphs = bool(layout.graphs)
        self.near: list[int] = layout.near
        self.terms: list[str] = list(layout.terms)
        self.budgets: list[str] = list(layout.budgets)

    def options(self, subject: Task | Subtask, view: View) -> Options:
        found = view.estimates(subject)
        options: Options = []
        if found[0].variant is None and not self.variants:
            self._add_by_target(options, found, view)
            return options
        names: list[str | None] = [*task_of(subject).variants] or [None]
        if not self.variants:  # the default, where the scenario would allow others
            names = [found[0].variant]
        for rank in range(max(self.variants, 1)):
            name = names[rank] if rank < len(names) else ""
            self._add_by_target(options, [each for each in found if each.variant == name], view)
        return options

    def _add_by_target(self, options: Options, found: list[Estimate], view: View) -> None:
        """Give each of one variant's estimates the place of its target."""
        first: i64 = 1 if found and found[0].target == "local" else 0
        last: i64 = len(found)
        while self.neighbours and last > first and view.helper(found[last - 1].target):
            last -= 1
        has_cloud = last > first and found[last - 1].target == "cloud"
        if self.local:
            options.append(found[0] if first else None)
        self._add_kind(options, found, first, last - 1 if has_cloud else last, self.servers)
        if self.cloud:
            options.append(found[last - 1] if has_cloud else None)
        self._add_kind(options, found, last, len(found), self.neighbours)

    def _add_kind(
        self, options: Options, found: list[Estimate], start: i64, stop: i64, places: i64
    ) -> None:
        """Fill so many places from `found[start:stop]`, in the layout's order."""
        if self.by_delay:  # by insertion: they are few, and `sort` would call back through Python
            for unsorted in range(start + 1, stop):
                at = unsorted
                while at > start and found[at].delay_s < found[at - 1].delay_s:
                    found[at], found[at - 1] = found[at - 1], found[at]
                    at -= 1
        for at in range(start, start + places):
            options.append(found[at] if at < stop else None)

    def write(
        self, values: Values, subject: Task | Subtask, options: Options, observer: Observer
    ) -> None:
        """Times are ratios to the deadline or, without one, to the least estimated delay."""
        task = task_of(subject)
        seen, due_s = observer.owner(task), task.due_s
        least_s, total_j = 1e9, 1e-30
        for each in options:
            if each is not None:
                total_j += each.energy_j + each.others_j
                least_s = min(least_s, each.delay_s)
        span_s = least_s if due_s is None else due_s - task.arrival_s
        per_s = 1.0 / (1e-9 if span_s == 0.0 else span_s)
        if isinstance(subject, Subtask):
            bits, cycles = (
                subject.input_bits + sum(list(subject.predecessors.values())),
                subject.cycles,
            )
        else:
            bits, cycles = task.size_bits, task.cycles
        device, station = seen.device, seen.device.station
        values.add(0.0 if due_s is None else 1.0)
        values.add(min(log10(bits + 1.0) / 3.0 - 2.0, 3.0))
        values.add(min(log10(cycles + 1.0) / 3.0 - 3.0, 3.0))
        values.add(ratio(device.age_s(task.flow) * per_s / 10.0))
        values.add(seen.snr())
        values.add(0.0 if station is None else observer.links[station].utilisation)
        values.add(1.0 if device.on else 0.0)
        values.add(device.charge)
        values.add(ratio(device.harvest_w / per_s / total_j))
        if self.dynamic:
            seen.add_network(values, observer)
        if self.budgets:
            values.add_all(seen.debts.observe(self.budgets))
        # With variants there are so many options that a share must be scaled to stay in bounds.
        count = float(len(options))
        per_mean_j = (min(count, LIMIT) if self.variants else count) / total_j
        for each in options:
            if each is None:
                values.add_zeros(len(TARGET))
                continue
            cycles = cycles_of(subject, each, observer.view)
            _add_option(values, each, seen, observer, cycles, per_s, per_mean_j)
        for at in self.near:
            values.add_all(helpers.observe(device, options[at], observer.view))
        if self.terms:
            values.add_all(terms.observe(self.terms, options))
        if self.graphs:
            subtask = subject if isinstance(subject, Subtask) else None
            values.add_all(observer.work_left.observe(task, subtask, options, per_s))


def _add_option(
    values: Values,
    option: Estimate,
    seen: Observed,
    observer: Observer,
    cycles: float,
    per_s: float,
    per_mean_j: float,
) -> None:
    """Add the features that `TARGET` names."""
    run = parts = 0.0
    cpu = seen.cpu if option.target == "local" else observer.processor(option.target)
    if cpu is not None:
        cores: float = cpu.servers
        run = cycles * per_s / (1e-9 if cpu.frequency_hz == 0.0 else cpu.frequency_hz)
        parts = float(cpu.length + cpu.inbound_parts) / cores
    energy_j = option.energy_j + option.others_j
    stored_j = 1e30 if seen.has_grid else seen.stored_j() + 1e-30
    values.add(1.0)
    values.add(1.0 if option.on_time else 0.0)
    values.add(_capped(2.0 * (option.delay_s * per_s) - 1.0, 3.0))
    values.add(_capped(2.0 * run, 4.0))
    values.add(4.0 * parts / (parts + 8.0))
    values.add(_capped(energy_j * per_mean_j - 1.0, LIMIT))
    values.add(_capped(log10(energy_j + 1e-9) * 0.5 + 1.0, LIMIT))
    values.add(2.0 * option.energy_j / (option.energy_j + stored_j))


def _capped(value: float, most: float) -> float:
    """Unlike `min`, it also caps NaN, as of an infinite delay over an infinite deadline."""
    return value if value < most else most
