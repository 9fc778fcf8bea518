"""What many agents control, how far they look ahead and how long they learn, by default."""

from __future__ import annotations

from math import inf
from typing import Any

from edgelark.agents.envs import steering
from edgelark.agents.envs.arrival_layout import ArrivalLayout
from edgelark.agents.envs.following import PLACEMENT
from edgelark.agents.envs.slots import is_in_step, slot_tick
from edgelark.agents.envs.team import TeamEnv
from edgelark.agents.envs.team_layout import TeamLayout, groups_of
from edgelark.agents.envs.tick_layout import controls_of
from edgelark.agents.registry import make_agent
from edgelark.simcore.api import InputError
from edgelark.simcore.scenario.nodes import DeviceGroup
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.values import Column, mean

_TICKS_IN_A_DEADLINE = 10  # with fewer, the wait for a tick would itself make tasks late
_PROBED_TICKS = 20
_FIXED_WORK, _TASK_WORK = 10, 0.25  # the time of an empty tick and of a task, against a device's
_SENDING = ("power", "send")
_USUAL_HORIZON, _LONGEST_HORIZON = 50, 100  # in ticks


def _deadlines_s(scenario: Scenario) -> list[float]:
    """Return the mean of each flow that states one."""
    given = (flow.deadline for group in scenario.devices.values() for flow in group.tasks)
    return [mean(each) for each in given if not (each is None or isinstance(each, Column))]


def usual_controls(scenario: Scenario, tick: str | None) -> dict[str, Any]:
    """Return `controls` and `tick`: all that there is, but the placement only if ticks suit it."""
    possible = list(controls_of(scenario))
    others = [name for name in possible if name not in _SENDING]
    layout = ArrivalLayout.named(scenario)
    if not layout.graphs and len(layout.option_names) > 1 and "sample" not in possible:
        tick_s = slot_tick(scenario, tick)
        short_s = min(_deadlines_s(scenario), default=inf) / _TICKS_IN_A_DEADLINE
        is_short = tick_s <= short_s < inf
        if is_in_step(tick_s, scenario) or (scenario.allows("hold") and is_short):
            return {"controls": [*others, PLACEMENT], "tick": tick}
        if scenario.allows("hold") and not others:
            return {"controls": [PLACEMENT], "tick": tick or f"{min(tick_s, short_s):.2g} s"}
    if not possible:
        raise InputError(
            "Agents that act together at ticks have nothing to decide here. To place tasks they "
            "need a choice of targets, no graphs, and a slot or the choice hold. ppo places each "
            "task as it arrives."
        )
    return {"controls": possible, "tick": tick}


def discount(layout: TeamLayout, name: str, scenario: Scenario) -> float:
    """A group looks as far ahead as a flight across the area, or as two deadlines."""
    controls, group = set(layout.controls[name]), groups_of(scenario)[name]
    spans_s = []
    if steering.CONTROLS[0] in controls:
        spans_s.append(steering.crossing_s(scenario, group))
    if controls & {PLACEMENT, *_SENDING}:
        spans_s.append(2 * max(_deadlines_s(scenario), default=0.0))
    horizons = [each_s / layout.tick_s or _USUAL_HORIZON for each_s in spans_s]
    stores = isinstance(group, DeviceGroup) and (group.battery or group.budget)
    if stores or scenario.objective.age or controls - {PLACEMENT, *_SENDING, *steering.CONTROLS}:
        horizons.append(_USUAL_HORIZON)
    return 1 - 1 / min(max([2, *horizons] if horizons else [_USUAL_HORIZON]), _LONGEST_HORIZON)


def work_of_a_tick(env: TeamEnv) -> float:
    """Return about how long a step takes, in units of what one device adds to it."""
    scenario = env.scenario
    span_s = min(_PROBED_TICKS * env.tick_s, scenario.duration)
    probed = scenario.model_copy(update={"duration": span_s, "warmup": 0.0})
    tasks: int = env.stepper(probed, make_agent(env.followed), 0).summary()["tasks"]["arrived"]
    devices = sum(group.size for group in scenario.devices.values())
    return _FIXED_WORK + devices + _TASK_WORK * tasks * env.tick_s / span_s
