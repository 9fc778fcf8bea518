"""Agents that act on a network that was trained in one of the environments."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, fields
from typing import Any

import numpy as np

from edgelark.agents.baselines.placing import Placing
from edgelark.agents.envs.arrival_layout import ArrivalLayout
from edgelark.agents.envs.devices import Observer
from edgelark.agents.envs.sample_layout import SampleLayout, best_source
from edgelark.agents.envs.sources import Sources
from edgelark.agents.envs.tick_layout import TickLayout
from edgelark.agents.learning.network import ACTIVATIONS, Network, as_tensors
from edgelark.agents.policy import Policy, Tensors
from edgelark.agents.registry import built_in
from edgelark.simcore.api import Agent, Commands, InputError, Subtask, Task, View
from edgelark.simcore.scenario.plugins import construct
from edgelark.simcore.scenario.schema import Scenario

Layout = ArrivalLayout | TickLayout | SampleLayout


def described(layout: Layout) -> dict[str, Any]:
    """Return what a policy folder keeps of a layout."""
    return {"layout": asdict(layout), "observation": layout.features, "actions": layout.actions}


def policy_on(env: Any, tensors: Tensors, activations: Sequence[str], **notes: Any) -> Policy:
    """Return the policy of a network that acts in one of the environments."""
    settings = {**notes, "activations": list(activations), **described(env.layout)}
    if isinstance(env.layout, ArrivalLayout):
        return Policy("offload", settings, tensors)
    kind = "sample" if isinstance(env.layout, SampleLayout) else "control"
    return Policy(kind, settings | {"placement": env.placement.plain()}, tensors)


def network_policy(
    env: Any, layers: Sequence[tuple[Any, Any]], activations: Sequence[str]
) -> Policy:
    """Return a policy whose layer i is `activations[i](x @ weight + bias)`.

    The highest output is the discrete action, and continuous ones are clipped to ±1. For
    Sample-v0, the network takes one source's row and gives its score.

    Args:
        env: The environment, with its built-in observations and actions.
        layers: A (weight, bias) for each layer.
        activations: A name for each layer: Identity, Tanh, Hardtanh, ReLU, LeakyReLU, ELU or SiLU.
    """
    env = env.unwrapped
    if env.own_observe or env.own_act:
        raise InputError("A policy cannot hold your observe or act. Use the built-in ones.")
    if len(layers) != len(activations) or not ACTIVATIONS.keys() >= set(activations):
        raise InputError(f"Give each layer one activation, from: {', '.join(ACTIVATIONS)}.")
    tensors = {name: each.astype(np.float32) for name, each in as_tensors(layers).items()}
    return policy_on(env, tensors, activations)


def stored_layout(kind: Any, policy: Policy) -> Any:
    stored = policy.settings["layout"]
    layout = kind(**{name: tuple(v) if isinstance(v, list) else v for name, v in stored.items()})
    if layout.features != policy.settings["observation"]:
        raise InputError("its observation is not one that this Edgelark makes.")
    return layout


def stored_placement(policy: Policy) -> Agent:
    options = dict(policy.settings["placement"])
    if (kind := built_in(options.pop("model"))) is None:
        raise InputError("a policy can leave its tasks only to a built-in agent.")
    agent: Agent = construct(kind, options)
    return agent


def check_fit(layout: Layout, scenario: Scenario) -> None:
    words = {"local": "a cpu", "servers": "servers in view", "cloud": "a cloud"}
    words |= {"neighbours": "neighbours in view", "variants": "variants to choose from"}
    needed = layout.refit(scenario)
    differences = [
        f"{words.get(name, name)}: {_said(ours)} in training, {_said(theirs)} here"
        for name in (field.name for field in fields(layout))
        if (ours := getattr(layout, name)) != (theirs := getattr(needed, name))
    ]
    if differences:
        raise InputError(f"it does not fit this scenario ({'; '.join(differences)}). Train anew.")
    if lacking := [choice for choice in layout.needs(scenario) if not scenario.allows(choice)]:
        raise InputError(
            f"it chooses {', '.join(lacking)}, which the scenario's choices leave out. "
            "Add that to choices, or train anew."
        )


def _said(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(value) or "none"
    return ("no", "yes")[value] if isinstance(value, bool) else str(value)


class AtArrivals(Agent):
    def on_start(self, view: View) -> None:
        self.observer = Observer(view)

    def on_task(self, task: Task, view: View) -> Any:
        return {} if task.is_graph else self.decide(task, view)

    def on_ready(self, subtask: Subtask, view: View) -> Any:
        return self.decide(subtask, view)

    def decide(self, task: Task | Subtask, view: View) -> Any:
        raise NotImplementedError


class AtTicks(Placing):
    def on_start(self, view: View) -> Any:
        commands = super().on_start(view)
        self.observer = Observer(view)
        return commands


class AtSamples(AtTicks):
    def on_start(self, view: View) -> Any:
        commands = super().on_start(view)
        self.sources = Sources(view, self.observer)
        return commands

    def on_done(self, task: Task, view: View) -> None:
        self.sources.note(task)


class OffloadPolicy(AtArrivals):
    def __init__(self, policy: Policy) -> None:
        self.layout: ArrivalLayout = stored_layout(ArrivalLayout, policy)
        self.network = network = Network(policy.tensors, policy.settings["activations"])
        if (network.inputs, network.outputs) != (
            len(self.layout.features),
            len(self.layout.actions),
        ):
            raise InputError("its weights do not match its layout.")

    def check(self, scenario: Scenario) -> None:
        check_fit(self.layout, scenario)

    def action(self, observation: Any) -> Any:
        output = self.network(observation)
        return output.argmax() if self.layout.discrete else output.clip(-1, 1)

    def decide(self, task: Task | Subtask, view: View) -> Any:
        layout, observer = self.layout, self.observer
        options = layout.options(task, view)
        return layout.plan(
            self.action(layout.observe(task, options, observer)), task, options, observer
        )


class ControlPolicy(AtTicks):
    """The network serves one device at a time, or else all of a fixed number at once."""

    def __init__(self, policy: Policy) -> None:
        self.layout: TickLayout = stored_layout(TickLayout, policy)
        self.network = Network(policy.tensors, policy.settings["activations"])
        self.together = self.network.inputs // len(self.layout.features)
        if self.network.outputs != self.together * len(self.layout.actions):
            raise InputError("its weights do not match its layout.")
        super().__init__(stored_placement(policy), self.layout.tick_s)

    def check(self, scenario: Scenario) -> None:
        check_fit(self.layout, scenario)
        count = sum(self.layout.groups(scenario).values())
        if self.together not in (1, count):
            raise InputError(f"it sees {self.together} devices at once, and there are {count}.")

    def action(self, observation: Any) -> Any:
        output = self.network(observation.reshape(-1, self.network.inputs))
        if self.layout.discrete:
            return output.reshape(-1, len(self.layout.grid)).argmax(axis=1)
        return output.ravel().clip(-1, 1)

    def on_tick(self, view: View) -> Commands:
        return self.layout.commands(self.action(self.layout.observe(self.observer)), self.observer)


class SamplePolicy(AtSamples):
    """The network scores each source. The best that can sample does so, if its score is above 0."""

    def __init__(self, policy: Policy) -> None:
        self.layout: SampleLayout = stored_layout(SampleLayout, policy)
        self.network = network = Network(policy.tensors, policy.settings["activations"])
        width = len(self.layout.features)
        self.direct = policy.tensors.get("direct", np.zeros(width, np.float32))
        if (network.inputs, network.outputs, self.direct.shape) != (width, 1, (width,)):
            raise InputError("its weights do not match its layout.")
        super().__init__(stored_placement(policy), self.layout.tick_s)

    def check(self, scenario: Scenario) -> None:
        check_fit(self.layout, scenario)

    def action(self, observation: Any) -> Any:
        rows = observation.reshape(-1, self.network.inputs)
        return best_source(self.network(rows)[:, 0] + rows @ self.direct, rows)

    def on_tick(self, view: View) -> Commands:
        return self.layout.commands(self.action(self.layout.observe(self.sources)), self.sources)
