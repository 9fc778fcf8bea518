"""Finds all that is wrong with a scenario's plain data, its agents included."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from edgelark.agents.baselines.static import Static
from edgelark.agents.registry import make_agent
from edgelark.simcore.errors import Fault, InputError, Key
from edgelark.simcore.hooks import Agent
from edgelark.simcore.hooks import overrides as has_hook
from edgelark.simcore.scenario.checks import MOST_MEMBERS, scenario_faults, size_faults
from edgelark.simcore.scenario.nodes import DeviceGroup
from edgelark.simcore.scenario.plugins import Plugin
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.spec import faults_of

_MANY_GROUPS = 1000


def too_many(data: dict[str, Any]) -> Iterator[Fault]:
    """With many groups, a limit that is passed is told before all else is checked."""
    for section in MOST_MEMBERS:
        if isinstance(groups := data.get(section), dict) and len(groups) > _MANY_GROUPS:
            yield from size_faults(section, _written_sizes(groups, MOST_MEMBERS[section]))


def _written_sizes(groups: dict[str, Any], most: int) -> Iterator[tuple[str, int]]:
    """Yield the groups with their counts, as far as those are plain numbers."""
    for name, group in groups.items():
        count = group.get("count") if isinstance(group, dict) else None
        if type(count) is not int or not 0 <= count <= most:
            return
        yield name, count


def validate(data: dict[str, Any], to_run: bool) -> tuple[Scenario | None, list[Fault]]:
    if isinstance(groups := data.get("devices"), dict) and len(groups) > _MANY_GROUPS:
        data = data | {"devices": groups | dict(_right_groups(groups))}
    try:
        scenario = Scenario.model_validate(data)
    except ValidationError as error:
        faults = faults_of(error)
        return None, faults + _faults_of_the_rest(data, faults, to_run)
    faults = list(scenario_faults(scenario))
    if not any(key[-1:] == ("count",) for key, _ in faults):
        faults += _agent_faults(scenario, to_run)
    return scenario, faults


def _right_groups(groups: dict[str, Any]) -> Iterator[tuple[str, DeviceGroup]]:
    """Validate groups ahead, so that a few faults do not have the rest validated twice."""
    wrong = 0
    for name, group in groups.items():
        try:
            yield name, group if type(group) is DeviceGroup else DeviceGroup.model_validate(group)
        except ValidationError:
            if (wrong := wrong + 1) > _MANY_GROUPS:
                return


def _faults_of_the_rest(data: dict[str, Any], faults: list[Fault], to_run: bool) -> list[Fault]:
    """If only some groups of devices are wrong, check the scenario without them too."""
    groups = data.get("devices")
    if not isinstance(groups, dict) or any(len(k) < 2 or k[0] != "devices" for k, _ in faults):
        return []
    wrong = {key[1] for key, _ in faults}
    rest = {name: group for name, group in groups.items() if name not in wrong}
    return (
        validate(data | {"devices": rest or {"any": {}}}, to_run)[1]
        if len(rest) < len(groups)
        else []
    )


_NO_HOOK = 'Write one, or remove this. In a study, its entry\'s "under" can set it to null.'


def _agent_faults(scenario: Scenario, to_run: bool) -> Iterator[Fault]:
    groups_by_agent: dict[Key, tuple[Plugin, list[str]]] = {("agent",): (scenario.agent, [])}
    for name, group in scenario.devices.items():
        key: Key = ("devices", name, "agent") if group.agent else ("agent",)
        groups_by_agent.setdefault(key, (scenario.agent_of(name), []))[1].append(name)
    for key, (plugin, groups) in groups_by_agent.items():
        try:
            agent = plugin.value if isinstance(plugin.value, Agent) else make_agent(plugin)
            if groups:
                agent.check(scenario)
        except InputError as error:
            yield Fault(key, f"cannot be used: {error}")
            continue
        by_agent = scenario.radio is not None and scenario.radio.scheduler == "agent"
        if by_agent and to_run and key == ("agent",) and not has_hook(agent, "on_link"):
            problem = f"is agent, but {plugin.label} has no on_link. {_NO_HOOK}"
            yield Fault(("radio", "scheduler"), problem)
        if to_run and key == ("agent",) and not has_hook(agent, "on_server"):
            problem = f"is agent, but {plugin.label} has no on_server. {_NO_HOOK}"
            yield from (Fault((*at, "scheduler"), problem) for at in scenario.divided_servers())
        chosen = key != ("agent",) or "agent" in scenario.model_fields_set
        for name in groups if chosen or to_run else ():
            if isinstance(agent, Static) and (group := scenario.devices[name]).tasks:
                # Alone, or each group's check would walk all the others, which only a
                # direct link can reach.
                alone = scenario.model_copy(update={"devices": {name: group}})
                for inner, message in agent.faults(scenario if scenario.direct else alone, name):
                    yield Fault((*key, *inner), message if inner else f"{plugin.label} {message}")
    for index, process in enumerate(scenario.processes or ()):
        try:
            if not inspect.isgeneratorfunction(process.target()):
                raise InputError("it must be a generator function of (env, view).")
        except InputError as error:
            yield Fault(("processes", index), f"cannot be used: {error}")
