"""Acts on a trained policy of any of the paper's learners."""

from __future__ import annotations

from typing import Any

import numpy as np

from edgelark.agents.accepting import accept_only
from edgelark.agents.learning.network import Array, Network
from edgelark.agents.li.layouts import LAYOUTS, GridLayout
from edgelark.agents.li.problem import LEARNERS_ACCEPT
from edgelark.agents.policy import Policy
from edgelark.simcore.api import Agent, Plan, Task, View
from edgelark.simcore.scenario.schema import Scenario


class DevicePolicies(Agent):
    """Layers are stacked, a network for each device. Further devices take them again in turn."""

    def __init__(self, policy: Policy) -> None:
        settings, tensors = dict(policy.settings["layout"]), policy.tensors
        self.layout = LAYOUTS[settings.pop("name")](**settings)
        self.networks = [
            Network(
                {k: v if k.startswith("input.") else v[index] for k, v in tensors.items()},
                policy.settings["activations"],
            )
            for index in range(len(tensors["weight.0"]))
        ]
        first = self.networks[0]
        if (first.inputs, first.outputs) != (self.layout.inputs, self.layout.outputs):
            raise ValueError("its weights do not match its layout.")

    def check(self, scenario: Scenario) -> None:
        accept_only(LEARNERS_ACCEPT, self, scenario)
        self.layout.check(scenario)

    def on_start(self, view: View) -> None:
        self.index = {device.name: index for index, device in enumerate(view.devices)}

    def action(self, task: Task, observation: list[float]) -> Any:
        network = self.networks[self.index[task.device] % len(self.networks)]
        output: Array = network(np.array(observation, np.float32))[0]
        return output.argmax() if isinstance(self.layout, GridLayout) else output

    def on_task(self, task: Task, view: View) -> Plan:
        action = self.action(task, self.layout.observe(task, view))
        return self.layout.plan(action.tolist(), task, view)
