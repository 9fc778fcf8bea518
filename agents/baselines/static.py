"""Agents that give every task the same plan."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from pydantic import ValidationError

from edgelark.agents.baselines.overheads import overheads
from edgelark.agents.baselines.part_checks import part_faults
from edgelark.agents.options import one_of
from edgelark.simcore import limits
from edgelark.simcore.api import (
    Agent,
    Fault,
    ImpossibleAction,
    InputError,
    Part,
    Plan,
    Task,
    View,
    dotted,
    scenario_of,
)
from edgelark.simcore.inputs import units
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.spec import Spec, faults_of
from edgelark.simcore.scenario.values import Rule


class Static(Agent):
    """A plan that is known beforehand, and so can be checked before the run."""

    plan: Part | Sequence[Part]

    def on_task(self, task: Task, view: View) -> Plan:
        return self.plan

    def constant_plan(self) -> Plan | None:
        return self.plan if type(self).on_task is Static.on_task else None

    def faults(self, scenario: Scenario, group: str) -> Iterator[Fault]:
        """Yield what keeps the plan from working for a group's tasks."""
        parts = [self.plan] if isinstance(self.plan, Part) else self.plan
        if group in scenario.graph_groups() and (len(parts) > 1 or (parts[0].cores or 1) > 1):
            problem = f"splits the tasks of {group}, but a subtask runs whole, on one core."
            yield Fault((), f"{problem} Give one part, or pin subtasks with at.")
        for index, part in enumerate(parts):
            for key, problem in part_faults(part, scenario, group):
                yield Fault(("parts", index, key) if isinstance(self, Fixed) else (), problem)


class Local(Static):
    """Every task runs on its own device: at its default clock, or the `slowest` that is on time."""

    plan = Part("local")

    def __init__(self, clock: str = "default") -> None:
        self.clock = one_of("clock", clock, ("default", "slowest"))

    def constant_plan(self) -> Plan | None:
        return (
            self.plan if self.clock == "default" and type(self).on_task is Local.on_task else None
        )

    def faults(self, scenario: Scenario, group: str) -> Iterator[Fault]:
        if self.clock == "slowest" and group in scenario.graph_groups():
            problem = f"finds the slowest clock for plain tasks only, and {group} has graphs."
            yield Fault((), f"{problem} Use the default clock, or fixed with a frequency.")
        yield from super().faults(scenario, group)

    def on_task(self, task: Task, view: View) -> Plan:
        cpu = view.device(task.device).cpu
        if self.clock == "default" or cpu is None or not task.cycles:
            return self.plan
        if task.is_graph:  # as another agent's placement, it has not been asked for its faults
            raise ImpossibleAction("local finds the slowest clock for plain tasks only.")
        # Without a deadline, any clock is on time. Only one of 0 would never end.
        needed_hz = 0.0 if cpu.min_frequency_hz else cpu.frequency_hz
        if task.due_s is not None:
            wait_s, result_s, _ = overheads(task, view, Part("local"))
            slack_s = task.due_s - view.now_s - wait_s - result_s
            needed_hz = task.cycles / cpu.cores_per_part / slack_s if slack_s > 0 else math.inf
        return Part(
            "local", frequency_hz=min(max(needed_hz, cpu.min_frequency_hz), cpu.max_frequency_hz)
        )


class Offload(Static):
    """Every task runs on the serving station's server, or in the cloud if that has none.

    A task of a flow with a state runs at its home.
    """

    plan = Part("serving")
    has_homes = False

    def on_start(self, view: View) -> None:
        self.has_homes = scenario_of(view).has_state()

    def constant_plan(self) -> Plan | None:
        return None if self.has_homes or type(self).on_task is not Offload.on_task else self.plan

    def on_task(self, task: Task, view: View) -> Plan:
        has_state = view.device(task.device).state_bits(task.flow) is not None
        return Part("home") if has_state else self.plan


class Cloud(Static):
    """Every task runs in the cloud."""

    plan = Part("cloud")


class PartSpec(Spec):
    shorthand = "target"
    target: str
    share: Annotated[float, Rule(units.RATIO, high=1.0, varies=False)] = 1.0
    via: str | list[str] | None = None
    power: Annotated[float | None, Rule(units.POWER, positive=True, varies=False)] = None
    subcarriers: Annotated[
        int | None, Rule(units.NUMBER, 1, limits.SUBCARRIERS, integer=True, varies=False)
    ] = None
    frequency: Annotated[float | None, Rule(units.FREQUENCY, positive=True, varies=False)] = None
    cores: Annotated[
        int | None, Rule(units.NUMBER, 1, limits.CORES_PER_PART, integer=True, varies=False)
    ] = None
    variant: str | None = None

    def part(self) -> Part:
        return Part(
            self.target,
            self.share,
            tuple(self.via) if isinstance(self.via, list) else self.via,
            self.power,
            self.subcarriers,
            self.frequency,
            self.cores,
            self.variant,
        )


class Fixed(Static):
    """Every task is split into the same parts, given as `Part`s or as in a scenario file."""

    plan: tuple[Part, ...]

    def __init__(self, parts: Sequence[Any]) -> None:
        if not isinstance(parts, list | tuple) or not parts:
            raise InputError("parts must be a list, such as [{target: local}].")
        self.parts = parts
        self.plan = tuple(_part(index, part) for index, part in enumerate(parts))
        if abs((total := sum(part.share for part in self.plan)) - 1) > 1e-6:
            raise InputError(f"the shares of its parts add up to {total:.7g}, not to 1.")


def _part(index: int, given: Any) -> Part:
    if isinstance(given, Part):
        return given
    try:
        return PartSpec.model_validate(given).part()
    except ValidationError as error:
        found = (f"{dotted(('parts', index, *key))} {text}" for key, text in faults_of(error))
        raise InputError(" ".join(found)) from None
