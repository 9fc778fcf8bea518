"""Any scenario as a Gymnasium or PettingZoo environment."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from edgelark.agents.envs.environments import ControlEnv, OffloadEnv
from edgelark.agents.envs.sampling import SampleEnv
from edgelark.agents.envs.slots import SlotEnv
from edgelark.agents.envs.tick_layout import controls_of
from edgelark.agents.envs.vector import ScenarioVectorEnv
from edgelark.agents.options import one_of
from edgelark.loading.drafts import Source, load
from edgelark.simcore.errors import InputError
from edgelark.user_code.stepper import FreshStepper


def _wired(options: dict[str, Any]) -> dict[str, Any]:
    """Add what an environment needs from the layers that `agents` cannot import."""
    if options.get("render_mode") is None:
        return {"stepper": FreshStepper, **options}
    from edgelark.rendering import LiveMap  # matplotlib is slow to import

    return {"stepper": FreshStepper, "draw": LiveMap(), **options}


def offload_env(
    scenario: Source, overrides: Mapping[str, Any] | None = None, **options: Any
) -> OffloadEnv:
    """What `gymnasium.make("edgelark/Offload-v0", ...)` makes."""
    return OffloadEnv(load(scenario, overrides), **_wired(options))


def control_env(
    scenario: Source, overrides: Mapping[str, Any] | None = None, **options: Any
) -> ControlEnv:
    """What `gymnasium.make("edgelark/Control-v0", ...)` makes."""
    return ControlEnv(load(scenario, overrides), **_wired(options))


def sample_env(
    scenario: Source, overrides: Mapping[str, Any] | None = None, **options: Any
) -> SampleEnv:
    """What `gymnasium.make("edgelark/Sample-v0", ...)` makes."""
    return SampleEnv(load(scenario, overrides), **_wired(options))


def _vector(
    make: Callable[..., Any],
    num_envs: int,
    scenario: Source,
    overrides: Mapping[str, Any] | None = None,
    autoreset_mode: Any = "NextStep",
    **options: Any,
) -> ScenarioVectorEnv:
    """What `gymnasium.make_vec` makes."""
    make_one = partial(make, load(scenario, overrides), **options)
    return ScenarioVectorEnv(make_one, num_envs, autoreset_mode)


offload_vector = partial(_vector, offload_env)
control_vector = partial(_vector, control_env)
sample_vector = partial(_vector, sample_env)


def aec_env(scenario: Source, **options: Any) -> Any:
    """Return Offload-v0 as a PettingZoo AEC environment, with an agent for each device.

    Args:
        scenario: Anything that `load` takes.
        **options: `overrides`, and the arguments of `OffloadEnv`.
    """
    from edgelark.agents.envs.multi_agent import OffloadAEC

    return OffloadAEC(offload_env(scenario, **options))


def parallel_env(
    scenario: Source,
    overrides: Mapping[str, Any] | None = None,
    env: str | None = None,
    **options: Any,
) -> Any:
    """Return a PettingZoo Parallel environment, with an agent for each device.

    Args:
        scenario: Anything that `load` takes.
        overrides: Dotted scenario keys, each with its new value.
        env: "control" for Control-v0, or "offload" to place tasks slot by slot. That is the default
            for a scenario that has a `slot` and nothing to control.
        **options: The arguments of `ControlEnv`; under "offload", `actions`, `order` and `tick`.
            `acting` names the groups that are agents, and `controls` what they decide, out of
            Control-v0's and "placement". `observe` and `act` take the agent's name first.
    """
    from edgelark.agents.envs.multi_agent import TeamParallel, TickParallel
    from edgelark.agents.envs.team import TeamEnv

    loaded = load(scenario, overrides)
    if env and options.get("controls") is not None:
        raise InputError("controls says what the agents decide. Remove env.")
    env = env or ("offload" if loaded.slot and not controls_of(loaded) else "control")
    one_of("env", env, ("control", "offload"))
    team = {name: options.pop(name, None) for name in ("acting", "controls")}
    if any(each is not None for each in (*team.values(), *map(options.get, ("observe", "act")))):
        if env == "offload" and team["controls"] is None:
            team["controls"] = ["placement"]
        return TeamParallel(TeamEnv(loaded, **team, **_wired(options)))
    kind = SlotEnv if env == "offload" else ControlEnv
    return TickParallel(kind(loaded, **_wired(options)))


for _make in offload_env, control_env, sample_env, offload_vector, control_vector, sample_vector:
    vars(_make)["metadata"] = OffloadEnv.metadata
