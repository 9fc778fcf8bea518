"""The built-in agents that a policy is compared with, for each kind of environment."""

from __future__ import annotations

from typing import Any

from edgelark.agents.envs.environments import ControlEnv, OffloadEnv
from edgelark.agents.envs.sampling import SampleEnv
from edgelark.agents.envs.sources import on_demand
from edgelark.agents.envs.steering import is_steered
from edgelark.agents.learning.learner import Learner
from edgelark.simcore.scenario.plugins import Plugin
from edgelark.simcore.scenario.schema import Scenario


def rivals_in(env: OffloadEnv | ControlEnv | SampleEnv, pace_s: float | None) -> dict[str, Any]:
    """Return the agents by label. `pace_s` is the best time between samples, if that is known."""
    if isinstance(env, OffloadEnv):
        names = ("greedy", "heft", "best-cut") if env.layout.graphs else Learner.rivals
        return {name: name for name in names}
    sets_power = isinstance(env, ControlEnv) and "power" in env.layout.controls
    return rivals_at_ticks(
        env.scenario, env.layout.tick_s, env.placement if sets_power else None, pace_s
    )


def rivals_at_ticks(
    scenario: Scenario, tick_s: float, powered: Plugin | None, pace_s: float | None = None
) -> dict[str, Any]:
    """`powered` is the agent that places tasks, if the policy chooses their power at each tick."""
    rivals: dict[str, Any] = {"greedy": "greedy", "planner": "planner"}
    if sources := on_demand(scenario):
        rivals = _samplers(sources, tick_s, pace_s)
    elif powered:
        rule = {"model": "constant-power", "placement": powered.plain()}
        rivals |= {f"{p}% power": rule | {"power": f"{p}%"} for p in (100, 10, 3, 1, 0.3)}
    if any(map(is_steered, scenario.stations.values())):
        rivals |= {name: name for name in ("hover", "tour", "chase-age")}
    return rivals


def _samplers(sources: list[str], tick_s: float, pace_s: float | None) -> dict[str, Any]:
    """A default threshold or tick means nothing at another scale, so they get this scenario's."""
    alike = {"tick": f"{pace_s or tick_s!r} s", "flow": sources[0]}
    names = ("max-age-first", "max-weight", "whittle")
    rivals: dict[str, Any] = {name: {"model": name} | alike for name in names}
    rivals["planner"] = "planner"
    rule = alike | {"model": "age-threshold", "tick": f"{tick_s!r} s"}
    if pace_s is None:
        return rivals | {"age-threshold": rule}
    for share in (0.5, 1.0):
        threshold = f"{share * pace_s * len(sources):.3g} s"
        rivals[f"age-threshold, {threshold}"] = rule | {"threshold": threshold}
    return rivals
