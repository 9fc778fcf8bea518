"""The agent of a policy with a network for each group, which acts on each member's observation."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
from gymnasium import spaces

from edgelark.agents.envs.arrival_layout import ArrivalLayout
from edgelark.agents.envs.devices import Observer
from edgelark.agents.envs.following import Following
from edgelark.agents.envs.surroundings import Surroundings
from edgelark.agents.envs.team import as_commands, following, members
from edgelark.agents.envs.team_layout import Team, TeamLayout, groups_of, possible_controls
from edgelark.agents.envs.tick_layout import TickLayout
from edgelark.agents.learning.acting import check_fit, stored_placement
from edgelark.agents.learning.design import Design
from edgelark.agents.learning.network import Network
from edgelark.agents.learning.own_spaces import as_space, best_action
from edgelark.agents.learning.team_design import TeamFunctions
from edgelark.agents.policy import Policy, Tensors
from edgelark.simcore.api import Commands, InputError, View, nearest, scenario_of
from edgelark.simcore.scenario.plugins import Plugin
from edgelark.simcore.scenario.schema import Scenario

KIND = "team"


def described(layout: TeamLayout) -> dict[str, Any]:
    """Return what a policy folder keeps of a layout."""
    return {
        "layout": asdict(layout),
        "observation": {name: layout.features(name) for name in layout.controls},
    }


def stored_team(policy: Policy) -> TeamLayout:
    def with_tuples(stored: Mapping[str, Any]) -> dict[str, Any]:
        return {name: tuple(v) if isinstance(v, list) else v for name, v in stored.items()}

    stored = policy.settings["layout"]
    layout = TeamLayout(
        stored["tick_s"],
        stored["discrete"],
        with_tuples(stored["controls"]),
        stored["ticks"] and TickLayout(**with_tuples(stored["ticks"])),
        stored["arrivals"] and ArrivalLayout(**with_tuples(stored["arrivals"])),
        Surroundings(**stored["surroundings"]),
    )
    if described(layout)["observation"] != policy.settings["observation"]:
        raise InputError("its observation is not one that this Edgelark makes.")
    return layout


def named(tensors: Tensors, group: str) -> Tensors:
    """Return a group's tensors as they stand among those of all groups."""
    return {f"{group}/{name}": values for name, values in tensors.items()}


def of_group(tensors: Tensors, group: str) -> Tensors:
    """Undo `named`."""
    start = f"{group}/"
    return {n.removeprefix(start): values for n, values in tensors.items() if n.startswith(start)}


class TeamPolicy(Following):
    """It serves any number of members of the groups that it was trained for."""

    def __init__(self, policy: Policy) -> None:
        settings = policy.settings
        stored_placement(policy)  # refuses all but a built-in agent
        self.layout = layout = stored_team(policy)
        self.plugin, self.tick_s = Plugin.parse(settings["placement"]), layout.tick_s
        self.is_ticking, self.own = False, {}
        if plain := settings.get("design"):
            acting = {role: at for role, at in plain["functions"].items() if role != "reward"}
            design = Design(
                {k: v for k, v in plain.items() if k != "reward"} | {"functions": acting}
            )
            self.own = TeamFunctions(design, list(layout.controls)).arguments()
        self.networks, self.outputs = {}, {}
        for name in layout.controls:
            network = Network(of_group(policy.tensors, name), settings["activations"])
            outputs = as_space(settings["outputs"][name])
            seen = self.own.get("observation_space")
            inputs = spaces.flatdim(seen[name]) if seen else len(layout.features(name))
            if (network.inputs, network.outputs) != (inputs, spaces.flatdim(outputs)):
                raise InputError("its weights do not match its layout.")
            self.networks[name], self.outputs[name] = network, outputs

    def check(self, scenario: Scenario) -> None:
        layout, groups = self.layout, groups_of(scenario)
        for name, controls in layout.controls.items():
            if name not in groups:
                raise InputError(f'it acts for the group "{name}". {nearest(name, groups)}')
            if lacking := [c for c in controls if c not in possible_controls(groups[name])]:
                raise InputError(f"{name} has no {', '.join(lacking)} to control. Train anew.")
        if not {"observe", "act"} <= self.own.keys():
            if layout.ticks and any(map(layout.sees_its_row, layout.controls)):
                check_fit(layout.ticks, scenario)
            if layout.arrivals:
                check_fit(layout.arrivals, scenario)
                if scenario.graph_groups():
                    raise InputError("it places tasks at ticks, and subtasks come one by one.")
        following(layout, scenario)  # refuses to hold tasks where that is not allowed

    def on_start(self, view: View) -> Commands:
        scenario = scenario_of(view)
        self.controls, self.hold = following(self.layout, scenario)
        self.members = members(self.layout, scenario)
        self.team = Team(self.layout, Observer(view))
        return super().on_start(view)

    def on_tick(self, view: View) -> Any:
        self.team.find_tasks()
        actions = {name: self._actions(name, rows) for name, rows in self._observe(view).items()}
        if (act := self.own.get("act")) is None:
            return self.team.commands(actions)
        return [
            command
            for name, rows in actions.items()
            for agent, action in zip(self.members[name], rows, strict=True)
            for command in as_commands(act(agent, action.squeeze(), view))
        ]

    def _observe(self, view: View) -> dict[str, Any]:
        if (observe := self.own.get("observe")) is None:
            return self.team.observe()
        return {name: [observe(a, view) for a in agents] for name, agents in self.members.items()}

    def _actions(self, group: str, rows: Any) -> Any:
        network, space = self.networks[group], self.outputs[group]
        outputs = network(np.reshape(rows, (len(rows), network.inputs)))
        if isinstance(space, spaces.Box):
            return best_action(space, outputs)
        chosen = [best_action(space, output) for output in outputs]
        return np.reshape(chosen, (len(rows), *(space.shape or (1,))))
