"""A researcher's own observation, action and reward, where each node is an agent."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from edgelark.agents.learning.design import Design, OwnFunctions
from edgelark.agents.learning.own_spaces import as_plain, as_space, learners_actions, users_action
from edgelark.simcore.api import InputError, Task, View
from edgelark.simcore.scenario.plugins import resolve

_SPACES = ("observation_space", "action_space")
_ARGUMENTS = {
    "observe": ("agent", "view"),
    "act": ("agent", "action", "view"),
    "reward": ("reward", "ended_tasks", "view"),
}


def team_design(**given: Any) -> Design | None:
    """As `Design.of`, but a space may be a dictionary by group. Those go under `spaces`."""
    by_group = {}
    for name in _SPACES:
        if isinstance(space := given[name], str) and ":" in space:
            space = given[name] = resolve(space)
        if isinstance(space, dict) and space:
            by_group[name] = {k: as_plain(v, name == "action_space") for k, v in space.items()}
            given[name] = next(iter(space.values()))
    if (design := Design.of(**given)) is None:
        return None
    for role, function in design.functions().items():
        named = {"agent": ""} if role == "reward" and _names_agent(function) else {}
        try:
            inspect.signature(function).bind(*_ARGUMENTS[role], **named)
        except TypeError:
            raise InputError(
                f"With an agent for each node, {role} must take ({', '.join(_ARGUMENTS[role])})."
            ) from None
    return Design(design.plain | {"spaces": by_group}, design.reward)


def _names_agent(reward: Any) -> bool:
    return "agent" in inspect.signature(reward).parameters


class TeamFunctions(OwnFunctions):
    """The functions take the agent first, and each group has its own spaces."""

    def __init__(self, design: Design, groups: list[str]) -> None:
        super().__init__(design)
        self.seen, self.done = ({n: self._space(role, n) for n in groups} for role in _SPACES)
        self._rewards_by_name = False

    def _space(self, role: str, group: str) -> Any:
        plain = self.design.plain
        if (by_group := plain["spaces"].get(role)) is None:
            return as_space(plain[role]) if role in plain else None
        if group not in by_group:
            raise InputError(
                f"{role} has none for the group {group}. Its members share a network, so give "
                "one space by the group's name, or leave the group out of acting."
            )
        return as_space(by_group[group])

    def arguments(self) -> dict[str, Any]:
        """Return the arguments of one environment, with spaces that any network can use."""
        found: dict[str, Any] = {}
        if self.design.has("observe"):
            sizes: Mapping[str, int] = {n: spaces.flatdim(each) for n, each in self.seen.items()}
            flat = {n: spaces.Box(-np.inf, np.inf, (size,)) for n, size in sizes.items()}
            found |= {"observe": self.observe_for, "observation_space": flat}
        if self.design.has("act"):
            flat_actions = {name: learners_actions(each) for name, each in self.done.items()}
            found |= {"act": self.act_for, "action_space": flat_actions}
        if self.design.has("reward"):
            self._rewards_by_name = _names_agent(self.design.functions()["reward"])
            found["reward"] = self.reward_for
        return found

    def observe_for(self, agent: str, view: View) -> Any:
        self.observations = self.seen[agent.rpartition("_")[0]]
        return self.observe(agent, view)

    def act_for(self, agent: str, action: Any, view: View) -> Any:
        own = users_action(self.done[agent.rpartition("_")[0]], action)
        return self._call("act", agent, own, view)

    def reward_for(self, reward: float, ended: list[Task], view: View, agent: str) -> float:
        return self(reward, ended, view, **{"agent": agent} if self._rewards_by_name else {})
