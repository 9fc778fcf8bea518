"""Which environment, actions and tick a learner takes for a scenario, unless it is told."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from edgelark.agents.envs.arrival_layout import VERSION, ArrivalLayout
from edgelark.agents.learning.learner import Learner
from edgelark.agents.learning.sb3 import checkpoints
from edgelark.agents.options import one_of
from edgelark.agents.policy import Policy
from edgelark.simcore.api import InputError
from edgelark.simcore.scenario.schema import Scenario

if TYPE_CHECKING:
    from edgelark.agents.learning.design import Design

_KINDS = ("offload", "control", "sample")
_BASES = {"planner": "offload", "rule": "sample"}  # each belongs to one environment
_TICKS_IN_A_CROSSING = 6  # of the area; the move of a shorter tick is lost in the noise
_LEAST_TICKS = 20  # of a run


class EnvChoice(Learner):
    takes: ClassVar[tuple[str, ...]] = ("discrete", "grid", "continuous")
    version = VERSION  # of the layout of arrivals
    relative = True  # likewise: a stored policy goes on with its own

    def __init__(
        self,
        env: str | None,
        actions: str | None,
        base: str | None,
        control: dict[str, Any],
        design: Design | None,
    ) -> None:
        self.name = type(self).__name__.upper()
        if env is not None:
            one_of("env", env, _KINDS)
        if base is not None:
            one_of("base", base, ("none", *_BASES))
        if actions not in (None, *self.takes):
            raise InputError(
                f'actions is "{actions}", but {self.name} takes {" or ".join(self.takes)}.'
            )
        self.kind, self.actions, self.base = env, actions, base
        self.control, self.design = control, design
        if design and design.has("act") and (actions or base not in (None, "none")):
            raise InputError(
                "With your act, action_space gives the actions. Remove actions and base."
            )
        if design and design.has("observe") and base == "rule":
            raise InputError("base rule needs the built-in observation. Remove base or observe.")

    @property
    def _has_own_spaces(self) -> bool:
        return self.design is not None and self.design.acts

    def starts_from(self, scenario: Scenario) -> str | None:
        kind = self.kind or self._fitting_kind(scenario)
        base = self.base or "none"
        if _BASES.get(base, kind) != kind:
            raise InputError(f"base {base} belongs to the {_BASES[base]} environment. Set env.")
        return None if base == "none" else base

    def _make_env(self, scenario: Scenario) -> Any:
        from edgelark.agents.envs.environments import ControlEnv, OffloadEnv
        from edgelark.agents.envs.sampling import SampleEnv

        kind = self.kind or self._fitting_kind(scenario)
        base = self.starts_from(scenario) or "none"
        own = {"stepper": self.stepper, **(self.design.arguments() if self.design else {})}
        if kind == "sample":
            if self.actions not in (None, "discrete") or "discrete" not in self.takes:
                raise InputError("The sample environment has discrete actions. Set env to control.")
            return SampleEnv(scenario, **own, **self.control)
        if kind == "control":
            actions = self.actions or self.takes[-1]
            actions = "discrete" if actions == "grid" else actions  # which is a grid there
            given = self.control["tick"]
            control = self.control | {"tick": self._tick(scenario) if given is None else given}
            return ControlEnv(scenario, actions, relative=self.relative, **own, **control)
        if any(self.control.values()):
            raise InputError("tick and placement belong to control and sample. Set env.")
        actions = self.actions or self._fitting_actions(scenario, base)
        return OffloadEnv(scenario, actions, "delay", self.version, base, self.relative, **own)

    def _tick(self, scenario: Scenario) -> str | None:
        """Steering takes a longer tick than Control-v0's own, unless samples wait for it."""
        from edgelark.agents.envs.environments import tick_of
        from edgelark.agents.envs.sources import on_demand
        from edgelark.agents.envs.steering import longest_crossing_s

        if self._has_own_spaces or on_demand(scenario):
            return None
        flight_s = longest_crossing_s(scenario) / _TICKS_IN_A_CROSSING
        tick_s = min(flight_s, scenario.duration / _LEAST_TICKS)
        return f"{float(f'{tick_s:.2g}')!r} s" if tick_s > tick_of(scenario, None) else None

    def _fitting_actions(self, scenario: Scenario, base: str) -> str:
        """Shares are numbers. A task that goes whole to one target is a choice from a list."""
        splits = "split" in ArrivalLayout.named(scenario, "continuous").needs(scenario)
        is_a_choice = not splits and base != "planner"
        return "grid" if is_a_choice and "grid" in self.takes else self.takes[-1]

    def _fitting_kind(self, scenario: Scenario) -> str:
        """The arguments of a user's functions tell whether they are for tasks or for ticks."""
        if self.design is None or not self.design.acts:
            return self._usual_kind(scenario)
        if self._own_kinds == ["offload"]:
            return "offload"
        usual = self._usual_kind(scenario)
        is_for_ticks = self._own_kinds == ["control"]
        if usual == "sample":
            return "control" if self.design.has("act") else usual
        return "control" if is_for_ticks else usual

    @cached_property
    def _own_kinds(self) -> list[str]:
        design = self.design
        return [kind for kind in ("offload", "control") if design and not design.misfit(kind)]

    def _usual_kind(self, scenario: Scenario) -> str:
        from edgelark.agents.envs.steering import any_steered
        from edgelark.agents.envs.tick_layout import controls_of

        controls = set(controls_of(scenario))
        if "sample" in controls:
            only_samples = controls <= {"sample", "send", "power"} and scenario.objective.age
            is_discrete = "discrete" in self.takes and self.actions in (None, "discrete")
            return "sample" if only_samples and is_discrete else "control"
        no_choice = len(ArrivalLayout.named(scenario).option_names) < 2
        return (
            "control" if no_choice or any_steered(scenario) or self.control["tick"] else "offload"
        )

    def resumes(self, policy: Policy) -> None:
        """Go on in the policy's own environment, which may not be today's default."""
        if (kind := policy.settings.get("env", policy.kind)) not in _KINDS:
            return  # `restore` refuses it
        checkpoints.check_design(policy, self.design)
        self.kind, stored = self.kind or kind, policy.settings["layout"]
        # A policy that names no start is from a release in which all sampling began as the rule.
        implied = "rule" if kind == "sample" else stored.get("base")
        base = policy.settings.get("start", implied) or "none"
        if self.kind != kind or self.base not in (None, base):
            raise InputError(checkpoints.MISFIT)
        self.base, self.relative = base, stored.get("relative", False)
        if kind == "offload":
            self.version = stored.get("version", 1)
            actions = ArrivalLayout(**stored).kind_of_actions
            self.actions = self.actions or (actions if actions in self.takes else None)
        else:
            self.control["tick"] = self.control["tick"] or f"{stored['tick_s']!r} s"
            self.control["placement"] = self.control["placement"] or policy.settings["placement"]
            if stored.get("discrete") and "discrete" in self.takes:
                self.actions = self.actions or "discrete"
