"""The runs of environments and learners, in which users' code starts fresh as in any other."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from edgelark.agents.envs.asking import AsksAtArrivals
from edgelark.simcore import stepper
from edgelark.simcore.hooks import Agent
from edgelark.simcore.scenario.plugins import Plugin
from edgelark.simcore.scenario.schema import Scenario
from edgelark.user_code.run_code import RunCode


class FreshStepper(stepper.Stepper):
    def __init__(
        self,
        scenario: Scenario,
        agent: Agent,
        seed: int | None = None,
        group_agents: Mapping[str, Agent] | None = None,
    ) -> None:
        self._code = RunCode(scenario, watched=False)
        in_steps = self._code
        if in_steps.workspace and isinstance(agent, AsksAtArrivals):
            # The scenario's agent never runs, and entering its workspace takes longer than a step.
            built_in = scenario.model_copy(update={"agent": Plugin.parse("greedy")})
            in_steps = RunCode(built_in, watched=False)
        self.needs_own_call = in_steps.workspace is not None
        with self._code.running():
            self._code.check()
            super().__init__(scenario, agent, seed, group_agents)

    def _advance(self, until_s: float | None, *reply: Any) -> None:
        if not self.needs_own_call:
            return super()._advance(until_s, *reply)
        with self._code.running():
            return super()._advance(until_s, *reply)
