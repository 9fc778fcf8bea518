"""What an agent sees: the present, and never the future."""

from __future__ import annotations

import math
from typing import Any, cast

import numpy as np
from mypy_extensions import u64

from edgelark.simcore import randomness
from edgelark.simcore.errors import ImpossibleAction
from edgelark.simcore.hooks import Part
from edgelark.simcore.kernel.core.plan import CheckedPlan
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.kernel.plans.bounds import within
from edgelark.simcore.kernel.views import graphs, homes
from edgelark.simcore.kernel.views.device import DeviceView, find_owner, find_station
from edgelark.simcore.kernel.views.resources import ProcessorView, StationView, processor_view
from edgelark.simcore.kernel.views.stage import Stage, stages_of
from edgelark.simcore.kernel.views.subtask import Subtask
from edgelark.simcore.kernel.views.task import Estimate, Task, task_of
from edgelark.simcore.kernel.world import World
from edgelark.simcore.state import State


class View(State):
    """What an agent sees of the run. It is read-only and live: copy a number to keep it."""

    def __init__(self, world: World, name: str, groups: set[str] | None) -> None:
        self._world = world
        self._name = name
        self._groups = groups  # of the devices that it decides for; None for all
        self._rng: Any = None
        self._devices: Any = None
        self._stations: Any = None

    def reseed(self, salt: u64) -> None:
        randomness.restart(self.rng, salt)

    @property
    def now_s(self) -> float:
        """The simulated time."""
        return to_s(self._world.clock.now_ns)

    @property
    def objective(self) -> Any:
        """The weights of the cost, such as `energy`, `miss` and `quality`."""
        return self._world.scenario.objective

    @property
    def radio(self) -> Any:
        """The scenario's `radio` keys, such as `model` and `sharing`; None without a radio."""
        return self._world.scenario.radio

    @property
    def service_sizes_bits(self) -> tuple[float, ...]:
        """The size of each service, by its number."""
        return self._world.service_sizes_bits

    @property
    def rng(self) -> np.random.Generator:
        """The agent's own random numbers: seeded by the run, and apart from the models' draws."""
        if self._rng is None:
            self._rng = randomness.stream(self._world.scenario.seed, f"agent/{self._name}")
        rng: np.random.Generator = self._rng
        return rng

    @property
    def devices(self) -> tuple[DeviceView, ...]:
        """The devices that this agent decides for."""
        if self._devices is None:
            world, groups = self._world, self._groups
            own = [d for d in world.devices if groups is None or d.member.group in groups]
            self._devices = tuple([DeviceView(world, device) for device in own])
        devices: tuple[DeviceView, ...] = self._devices
        return devices

    def device(self, name: Any) -> DeviceView:
        """Return the device called `name`, whichever agent decides for it."""
        return DeviceView(self._world, find_owner(self._world, name))

    @property
    def stations(self) -> tuple[StationView, ...]:
        """All base stations."""
        if self._stations is None:
            world = self._world
            self._stations = tuple([StationView(world, each) for each in world.stations.values()])
        stations: tuple[StationView, ...] = self._stations
        return stations

    def station(self, name: Any) -> StationView:
        """Return the station called `name`."""
        return StationView(self._world, find_station(self._world, name))

    @property
    def cloud(self) -> ProcessorView | None:
        """The cloud's processor; None without a cloud."""
        return processor_view(self._world.cloud.processor)

    def server(self, target: Any) -> ProcessorView | None:
        """Return the processor of `target`: a station, a helper or "cloud". None without one."""
        if isinstance(target, str) and target == "cloud":
            return self.cloud
        helper = self.helper(target)
        if helper is not None:
            return helper.cpu
        return processor_view(find_station(self._world, target).processor)

    def helper(self, target: Any) -> DeviceView | None:
        """Return the serving device that `target` names, of any group; None for other targets."""
        neighbours = self._world.neighbours
        if neighbours is None or not isinstance(target, str):
            return None
        device = neighbours.devices.get(target)
        if device is None or not neighbours.serves(device):
            return None
        return DeviceView(self._world, device)

    @property
    def held(self) -> list[Task]:
        """This agent's held tasks, the oldest first."""
        return self._own(list(self._world.router.held.values()))

    @property
    def tasks(self) -> list[Task]:
        """This agent's unfinished tasks, held ones too, the oldest first."""
        return self._own(self._world.router.live.members())

    def targets(self, task: Task | Subtask) -> list[str]:
        """Return where a task can run: local, the best servers, the cloud, and neighbours."""
        if isinstance(task, Subtask):
            routes = self._world.plans.graphs.subtask_routes(task._task._state, task._subtask())
            return [route.target() for route in routes]
        # A plan that names no variant keeps the task's, which may not fit where others do.
        plans, variant = self._candidates(task), task._state.variant
        own = [plan for plan in plans if plan.variant is None or plan.variant is variant]
        # A graph's own `target` names its pins too.
        return list(dict.fromkeys([cast(Part, plan.answer).target for plan in own or plans]))

    def estimates(self, task: Task | Subtask) -> list[Estimate]:
        """Return an estimate for sending the whole task to each of `targets`, as each variant."""
        state = _estimated(task)
        self._world.look_ahead.compare(True)
        return [self._estimate(state, plan, plan.answer) for plan in self._candidates(task)]

    def cheapest(self, task: Task | Subtask) -> Any:
        """Return the plan of the least cost among `estimates`; the sooner on a tie."""
        state, world = _estimated(task), self._world
        world.look_ahead.compare(True)
        plan = world.estimator.cheapest(state, self._candidates(task))
        if isinstance(task, Task):
            world.plans.remember(state, plan)
        return plan.answer

    def estimate(self, task: Task | Subtask, plan: Any) -> Estimate:
        """Return the delay, energy and cost of a plan, given the queues of this moment.

        Args:
            plan: What `on_task` could return for a task, or a `Part` for a subtask.
        """
        state, plans = _estimated(task), self._world.plans
        if isinstance(task, Subtask):
            checked = plans.graphs.check_subtask(state, task._subtask(), plan)
        else:
            checked = plans.check(state, plan)
            graphs.check_whole(state, checked)
            plans.remember(state, checked)
        self._world.look_ahead.compare(False)
        return self._estimate(state, checked, plan)

    def cost(self, task: Task, delay_s: Any, energy_j: Any) -> float:
        """Return what an estimate would cost that has this delay and energy, and no risk of loss.

        Args:
            delay_s: The time from now until the task would end.
            energy_j: What devices would spend on it.
        """
        delay, energy = (
            within("delay_s", delay_s, 0.0, math.inf),
            within("energy_j", energy_j, 0.0, math.inf),
        )
        return self._world.estimator.cost_of(task._state, delay, energy)

    def estimate_with_home(self, task: Task, station: Any) -> Estimate:
        """Return the estimate for running `task` at `station`, if that were its flow's home."""
        state, world, plan = task._state, self._world, Part("home")
        flow, home = state.flow, state.flow.home
        flow.home = homes.checked_goal(world, flow, station)
        try:
            world.look_ahead.compare(False)
            return self._estimate(state, world.plans.check(state, plan), plan)
        finally:
            flow.home = home

    def stages(self, task: Task, part: Any) -> list[Stage]:
        """Return what a plain task would ask of each resource in turn, under one whole `part`."""
        state = task._state
        if state.graph is not None:
            raise ImpossibleAction("a graph has no single list of stages. Use estimate.")
        plan = self._world.plans.check(state, part)
        was = state.try_variant(plan.variant)
        stages = stages_of(self._world.look_ahead, state, plan)
        state.try_variant(was)
        return stages

    def cycles_on(self, subtask: Subtask, target: Any) -> float | None:
        """Return a subtask's cycles on a target; None if it has none for that group.

        Args:
            target: "local", "serving", "cloud" or a station's name.
        """
        return graphs.cycles_on(self._world, subtask, target)

    def compute_s(self, subtask: Subtask, target: Any) -> float:
        """Return a subtask's time on a free core of a target; infinite if it cannot run there.

        Args:
            target: "local", "serving", "cloud" or a station's name.
        """
        return graphs.compute_s(self._world, subtask, target)

    def compute_j(self, subtask: Subtask, target: Any) -> float:
        """Return what a device would spend on computing a subtask; 0 at a station or the cloud.

        Args:
            target: "local", "serving", "cloud", or the name of a station or a helper.
        """
        return graphs.compute_j(self._world, subtask, target)

    def transfer_stages(self, task: Task, source: Any, target: Any, bits: Any) -> list[Stage]:
        """Return what an edge of a graph would ask of each link in turn, unqueued.

        Args:
            source: Where it comes from: "local", "serving", "cloud" or a station's name.
            target: Where it goes, named in the same way.
            bits: The data on the edge.
        """
        return graphs.transfer_stages(self._world, task, source, target, bits)

    def transfer_s(self, task: Task, bits: Any, source: Any, target: Any) -> float:
        """Return the time that an edge of a graph would take between two targets, unqueued.

        Args:
            bits: The data on the edge.
            source: Where it comes from: "local", "serving", "cloud" or a station's name.
            target: Where it goes, named in the same way.
        """
        return graphs.unqueued_s(self._world, task, source, target, bits)

    def transfer(self, task: Task, source: Any, target: Any, bits: Any) -> tuple[float, float]:
        """Return an edge's seconds behind the queues of this moment, and the device's joules.

        Args:
            source: Where it comes from: "local", "serving", "cloud" or a station's name.
            target: Where it goes, named in the same way.
            bits: The data on the edge.
        """
        return graphs.foresee_transfer(self._world, task, source, target, bits)

    def record(self, name: Any, value: Any) -> None:
        """Add `value`, a finite number, to the series `name` in the run folder and report."""
        value = float(value) if isinstance(value, bool | np.bool_) else value
        number = within(f'the recorded "{name}"', value, -math.inf, math.inf)
        if math.isinf(number):
            raise ImpossibleAction(f'the recorded "{name}" is {number}. Give a finite number.')
        world, cause = self._world, self._world.trace.cause
        world.series.append((str(name), self.now_s, number))
        world.trace.note("record", cause, detail=str(name), a=number)
        world.trace.cause = cause

    def _candidates(self, task: Task | Subtask) -> list[CheckedPlan]:
        if isinstance(task, Subtask):
            return self._world.plans.graphs.subtask_candidates(task._task._state, task._subtask())
        return self._world.plans.candidates(task._state)

    def _own(self, tasks: list[TaskState]) -> list[Task]:
        groups = None if len(self.devices) == len(self._world.devices) else self._groups
        return [task_of(t) for t in tasks if groups is None or t.node.member.group in groups]

    def _estimate(self, task: TaskState, routes: CheckedPlan, plan: object) -> Estimate:
        found = self._world.estimator
        found.estimate(task, routes)
        estimate = Estimate(
            found.cost,
            found.delay_s,
            found.energy_j,
            found.on_time,
            routes.target,
            plan,
            found.others_j,
        )
        if found.weighs_terms or not self._world.terms.are_zero or task.variant is not None:
            estimate._terms = found.foreseen_terms(task, routes)
            estimate._terms_cost = found.terms_cost
            estimate._variant = routes.variant or task.variant
        return estimate


def _estimated(task: Task | Subtask) -> TaskState:
    """Return the task whose plan is to be estimated."""
    if isinstance(task, Task):
        return task._state
    graphs.check_ready(task)
    return task._task._state
