"""Carries out an agent's commands. All of one call are checked before any takes effect."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from math import inf, nan
from numbers import Real
from typing import Any, Final, final

import numpy as np
from mypy_extensions import i64

from edgelark.simcore.errors import ImpossibleAction
from edgelark.simcore.hooks import Cache, Drop, Migrate, Move, Place, Set, Submit, Wake
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.plan import CheckedPlan
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.plans import bounds, choices
from edgelark.simcore.kernel.plans.progress import NEGLIGIBLE_SHARE, plan_for_rest
from edgelark.simcore.kernel.views.caches import cache_to_set, checked_services
from edgelark.simcore.kernel.views.charging import charger_to_set
from edgelark.simcore.kernel.views.device import (
    DeviceView,
    find_flow,
    find_owner,
    find_stateful_flow,
    find_station,
    unknown,
)
from edgelark.simcore.kernel.views.homes import checked_goal
from edgelark.simcore.kernel.views.resources import StationView
from edgelark.simcore.kernel.views.steering import Course
from edgelark.simcore.kernel.views.submissions import checked_submission
from edgelark.simcore.kernel.views.task import Task
from edgelark.simcore.kernel.workload.submission import Submission
from edgelark.simcore.kernel.world import World
from edgelark.simcore.vocabulary import UNFINISHED

_HIGHEST_PRICE: Final = 1e100
_ROUNDING_S: Final = 1e-9  # a difference of two times may fall below 0 by less


class Change:
    """A checked command that changes a node's settings."""

    def apply(self, world: World) -> None:
        raise NotImplementedError


@final
class DeviceChange(Change):
    def __init__(self, world: World, device: Node, given: Any) -> None:
        self.device = device
        band = world.bands[0] if world.bands and not world.bands[0].is_downlink else None
        power_w, self.subcarriers = bounds.checked_sending(
            band, device, given.power_w, given.subcarriers
        )
        self.power_w = power_w
        self.choices = choices.in_sending(
            device, None if given.power_w is None else power_w, self.subcarriers
        )
        self.frequency_hz: float | None = None
        self.share: float | None = None
        if power_w is not None:
            most_w = device.transmitter.hardware.max_w
            if not most_w:
                raise ImpossibleAction(
                    f"{device.name} has no transmitter power to set. Give it one."
                )
            if band is None and power_w and power_w != most_w:
                raise ImpossibleAction(
                    f"power_w is {power_w:g}, but power buys no rate except under ofdma. "
                    f"Give 0 to pause, or {most_w!r} to go on."
                )
        if given.frequency_hz is not None:
            self.frequency_hz = bounds.checked_frequency_hz(
                device.processor, device.name, given.frequency_hz
            )
            self.choices |= choices.in_clock(device.processor, self.frequency_hz)
        if given.battery_share is not None:
            self.share = _checked_share(device, given.battery_share)

    def apply(self, world: World) -> None:
        device, width = self.device, self.subcarriers
        world.trace.note(
            "set",
            world.trace.cause,
            device.member.code,
            a=_or_nan(self.share),
            b=_or_nan(self.power_w),
            c=nan if width is None else float(width),
            d=_or_nan(self.frequency_hz),
        )
        if self.share is not None and device.supply is not None:
            device.supply.set_battery_share(self.share)
        if self.frequency_hz is not None and device.processor is not None:
            device.processor.set_frequency(self.frequency_hz)
        if self.power_w is not None or width is not None:
            device.transmitter.change(self.power_w, width)


def _checked_share(node: Node, share: Any) -> float:
    supply = node.supply
    if supply is None or not (supply.has_grid and supply.battery.capacity_j):
        raise ImpossibleAction(f"battery_share needs a battery and the grid on {node.name}.")
    return bounds.within("battery_share", share, 0.0, 1.0)


@final
class StationShareChange(Change):
    def __init__(self, station: Node, share: Any) -> None:
        self.station = station
        self.share = _checked_share(station, share)

    def apply(self, world: World) -> None:
        station = self.station
        world.trace.note(
            "set", world.trace.cause, station.member.code, a=self.share, b=nan, c=nan, d=nan
        )
        if station.supply is not None:
            station.supply.set_battery_share(self.share)


@final
class ChargerChange(Change):
    def __init__(self, station: Node, given: Any) -> None:
        self.charger = charger_to_set(station)
        self.power_w = bounds.within("charging_w", given.charging_w, 0.0, self.charger.max_w)

    def apply(self, world: World) -> None:
        self.charger.radiate(self.power_w)


@final
class PriceChange(Change):
    def __init__(self, world: World, given: Any) -> None:
        is_cloud = isinstance(given.device, str) and given.device == "cloud"
        node = self.node = world.cloud if is_cloud else _node(world, given.device)
        serves = node.is_wired or (world.neighbours is not None and world.neighbours.serves(node))
        if node.processor is None or not serves:
            raise ImpossibleAction(f"{node.name} computes for no others, so it has no price.")
        self.price = bounds.within("price", given.price, 0.0, _HIGHEST_PRICE)

    def apply(self, world: World) -> None:
        self.node.price = self.price
        world.terms.note_price(self.price)
        world.set_prices[self.node.name] = self.price
        world.trace.note("price", world.trace.cause, self.node.member.code, a=self.price)


@final
class CourseChange(Change):
    def __init__(self, world: World, given: Any) -> None:
        self.course = Course(world, _node(world, given.node), given.to_m, given.speed_m_s)

    def apply(self, world: World) -> None:
        self.course.take(world)


@final
class CacheChange(Change):
    def __init__(self, world: World, given: Any) -> None:
        name = given.station.name if isinstance(given.station, StationView) else given.station
        self.cache = cache_to_set(world.caches, find_station(world, name).name)
        self.services = checked_services(self.cache, given.services)

    def apply(self, world: World) -> None:
        self.cache.choose(self.services)


@final
class HomeChange(Change):
    def __init__(self, world: World, owner: Node, given: Any) -> None:
        name = given.station.name if isinstance(given.station, StationView) else given.station
        self.flow = find_stateful_flow(owner, given.flow)
        self.goal = checked_goal(world, self.flow, name)

    def apply(self, world: World) -> None:
        world.homes.migrate(self.flow, self.goal)


def _node(world: World, given: Any) -> Node:
    name = given.name if isinstance(given, (DeviceView, StationView)) else given
    if isinstance(name, str) and name in world.stations:
        return world.stations[name]
    if isinstance(name, str) and name in world.owners:
        return world.owners[name]
    raise unknown("station or device", name, [*world.stations, *world.owners])


def _or_nan(value: float | None) -> float:
    return nan if value is None else value


@final
class CheckedCommands:
    def __init__(self, world: World, commands: Any, can_wake: bool = False) -> None:
        """Its `wakes`, each a wait and a tag, are left to the agent's caller."""
        self.world = world
        self.can_wake = can_wake
        self.wakes: list[tuple[float, Any]] = []
        self.choices: i64 = 0
        self.changes: list[Change] = []
        self.fates: dict[TaskState, CheckedPlan | None] = {}  # None for a drop
        self.kept_shares: dict[TaskState, float] = {}
        self.submissions: list[Submission] = []
        many = isinstance(commands, list) or (
            isinstance(commands, Iterable)
            and not (hasattr(commands, "_fields") or isinstance(commands, str))
        )
        for command in commands if many else [commands]:
            self._add(command)

    def carry_out(self) -> None:
        trace = self.world.trace
        cause = trace.cause
        for change in self.changes:
            trace.cause = cause
            change.apply(self.world)
        if self.fates:
            self._decide_fates(cause)
        for submission in self.submissions:
            submission.send()

    def _add(self, command: Any) -> None:
        world, given = self.world, command
        if isinstance(command, Set) and given.price is not None:
            self.changes.append(PriceChange(world, given))
            if replace(command, price=None) != Set(given.device):
                self._add(replace(command, price=None))
        elif isinstance(command, Set) and self._sets_station(command):
            self._set_station(command)
        elif isinstance(command, Set):
            device = self._owner(given.device)
            if device.is_wired:
                raise unknown("device", device.name, [each.name for each in world.devices])
            change = DeviceChange(world, device, command)
            self.changes.append(change)
            self.choices |= change.choices
        elif isinstance(command, Move):
            self.changes.append(CourseChange(world, command))
        elif isinstance(command, Cache):
            self.changes.append(CacheChange(world, command))
        elif isinstance(command, Migrate):
            self.changes.append(HomeChange(world, self._owner(given.device), command))
        elif isinstance(command, Submit):
            flow = find_flow(self._owner(given.device), given.flow)
            self.submissions.append(checked_submission(flow, given.attributes))
        elif isinstance(command, Place):
            task = self._state(given.task)
            self._place(task, world.plans.check(task, given.parts), _flag(given.keep_progress))
        elif isinstance(command, Drop):
            self.fates[self._state(given.task)] = None
            self.choices |= choices.DROP
        elif isinstance(command, Wake):
            if not self.can_wake:
                raise ImpossibleAction("Wake needs an agent that has on_wake(self, tag, view).")
            self.wakes.append((_checked_wait_s(given.after_s), given.tag))
        else:
            raise ImpossibleAction(
                f"{command!r} is no command. "
                "Give Place, Submit, Drop, Set, Move, Cache, Migrate or Wake."
            )

    def _sets_station(self, given: Any) -> bool:
        node = given.device
        if given.charging_w is not None or isinstance(node, StationView):
            return True
        return isinstance(node, str) and node in self.world.stations

    def _set_station(self, given: Any) -> None:
        name = given.device.name if isinstance(given.device, StationView) else given.device
        station = find_station(self.world, name)
        if given.charging_w is not None:
            self.changes.append(ChargerChange(station, given))
        for key in ("power_w", "frequency_hz", "subcarriers"):
            if getattr(given, key) is not None:
                raise ImpossibleAction(
                    f"{key} is for a device. Set only charging_w, battery_share or price on {name}."
                )
        if given.battery_share is not None:
            self.changes.append(StationShareChange(station, given.battery_share))

    def _place(self, task: TaskState, plan: CheckedPlan, keep_progress: bool) -> None:
        if keep_progress and task.graph is not None:
            raise ImpossibleAction("keep_progress cannot be combined with a task graph.")
        if keep_progress and task.shares and plan.variant not in (None, task.variant):
            raise ImpossibleAction("keep_progress cannot keep the progress of another variant.")
        self.choices |= plan.choices
        kept = self.kept_shares[task] = (
            task.computed_share() if keep_progress and task.cycles else 0.0
        )
        if kept >= 1.0 - NEGLIGIBLE_SHARE:  # nothing is left to place: its result goes on its way
            return
        if keep_progress and task.cycles:
            plan = plan_for_rest(self.world.network, task, plan, kept)
        self.fates[task] = plan

    def _owner(self, node: object) -> Node:
        if isinstance(node, DeviceView):
            return find_owner(self.world, node.name)
        return find_owner(self.world, node.name if isinstance(node, StationView) else node)

    def _state(self, task: object) -> TaskState:
        if not isinstance(task, Task):
            raise ImpossibleAction(f"{task!r} is no task. Give the task that a hook received.")
        state = task._state
        if state.flow.router is not self.world.router:
            raise ImpossibleAction(f"task {state.id} belongs to another run.")
        if state.status != UNFINISHED:
            raise ImpossibleAction(f"task {state.id} has ended already ({task.status}).")
        if state in self.fates or state in self.kept_shares:
            raise ImpossibleAction(f"task {state.id} is placed or dropped twice in one call.")
        return state

    def _decide_fates(self, cause: int) -> None:
        router, trace, fates = self.world.router, self.world.trace, self.fates
        recalled = [task for task, plan in fates.items() if plan is not None and task.shares]
        trace.cause = cause
        for task in recalled:
            trace.note_task("recall", task)
        router.drop_and_recall(
            [task for task, plan in fates.items() if plan is None], "agent", recalled
        )
        for task, plan in fates.items():
            router.held.pop(task.id, None)
            if plan is not None and task.status == UNFINISHED:
                trace.cause = cause
                task.kept_share = self.kept_shares[task]
                router.place(task, plan)


def _checked_wait_s(after_s: Any) -> float:
    is_rounded = isinstance(after_s, float) and -_ROUNDING_S < after_s < 0.0
    return 0.0 if is_rounded else bounds.within("after_s of Wake", after_s, 0.0, inf)


def _flag(keep_progress: Any) -> bool:
    if not isinstance(keep_progress, (Real, np.bool_)) or float(keep_progress) not in (0.0, 1.0):
        raise ImpossibleAction(f"keep_progress is {keep_progress!r}. Give True or False.")
    return bool(keep_progress)
