"""What a policy sees of an arriving task or a ready subtask, and what its action means."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgelark.agents.envs import arrival_actions, correcting, debts, helpers, terms, work_left
from edgelark.agents.envs.arrival_actions import NEIGHBOUR, ArrivalActions
from edgelark.agents.envs.arrival_features import TARGET, TASK, ArrivalFeatures, Options
from edgelark.agents.envs.devices import Observer
from edgelark.agents.envs.scales import (
    NETWORK,
    Values,
    has_dynamics,
    left_out_of,
)
from edgelark.agents.options import one_of
from edgelark.simcore.api import InputError, Subtask, Task, View
from edgelark.simcore.scenario.radio import BandRadio
from edgelark.simcore.scenario.schema import Scenario

__all__ = ["VERSION", "ArrivalLayout", "Options"]

VERSION = 2  # in 1, subcarriers were even from the fewest to four times the default
_CHOICES = ("split", "power", "subcarriers", "clock")  # that an action can make


@dataclass(frozen=True)
class ArrivalLayout:
    """Targets are `local`, the best servers, the cloud and the nearest neighbours that serve.

    An option is a target, with one of the variants if those are a choice.
    """

    local: bool
    servers: int
    cloud: bool
    discrete: bool
    controls: tuple[str, ...]
    order: str  # of the servers: by "gain" from the serving one, or by estimated "delay"
    dynamic: bool
    graphs: bool = False  # whether it sees the work that is left
    version: int = 1  # of what the actions mean
    base: str = "none"  # or "planner", whose prices the controls then scale
    left_out: tuple[str, ...] = ()  # by the `choices` of the scenario that it was made for
    neighbours: int = 0  # by distance, unless the order is "delay"
    variants: int = 0  # the most that a flow has; 0 if they are no choice
    terms: tuple[str, ...] = ()  # of the cost, that it sees of each option
    budgets: tuple[str, ...] = ()  # whose debts it sees
    relative: bool = False  # whether a level of 0 is the scenario's own setting

    def __post_init__(self) -> None:
        one_of("base", self.base, ("none", "planner"))
        if self.version not in (1, VERSION):
            raise InputError(
                f"the layout's version is {self.version!r}, and this Edgelark has 1 and {VERSION}. "
                "A policy with a later one needs a later Edgelark."
            )

    @classmethod
    def named(
        cls,
        scenario: Scenario,
        actions: str = "discrete",
        order: str = "gain",
        version: int = VERSION,
        base: str = "none",
        left_out: tuple[str, ...] | None = None,
        relative: bool = False,
    ) -> ArrivalLayout:
        one_of("actions", actions, ("discrete", "grid", "continuous"))
        one_of("order", order, ("gain", "delay"))
        local = any(group.cpu for group in scenario.devices.values())
        servers = int(min(len(scenario.station_names(with_server=True)), scenario.candidates))
        sent = ("power", "subcarriers") if isinstance(scenario.radio, BandRadio) else ()
        variants = terms.most_variants(scenario)
        if left_out is None:
            left_out = left_out_of(scenario, (*_CHOICES, *["variant"] * bool(variants)))
        settings = () if actions == "discrete" else (*sent, *["clock"] * local)
        controls = tuple(name for name in settings if name not in left_out)
        if base == "planner":
            if scenario.graph_groups():
                raise InputError(
                    "The planner leaves subtasks to greedy. On graphs, set base to none."
                )
            controls = correcting.factors(bool(sent))
        return cls(
            local or not (servers or scenario.cloud),
            servers,
            bool(scenario.cloud),
            actions != "continuous",
            controls,
            order,
            has_dynamics(scenario),
            bool(scenario.graph_groups()),
            version,
            base,
            left_out,
            helpers.most_in_view(scenario),
            0 if "variant" in left_out else variants,
            terms.in_view(scenario),
            debts.budgets_in(scenario),
            relative,
        )

    @property
    def kind_of_actions(self) -> str:
        return "continuous" if not self.discrete else "grid" if self.controls else "discrete"

    def refit(self, scenario: Scenario) -> ArrivalLayout:
        actions = self.kind_of_actions
        fitted = self.named(scenario, actions, self.order, self.version, self.base, self.left_out)
        kept = ("dynamic", "graphs", "terms", "budgets", "relative")
        return replace(fitted, **{name: getattr(self, name) for name in kept})

    def needs(self, scenario: Scenario) -> list[str]:
        """Return the choices that its actions make there. The planner keeps to any."""
        if self.base == "planner":
            return []
        flows = (flow for group in scenario.devices.values() for flow in group.tasks)
        splits = self.splits and len(self.targets) > 1 and not all(f.graph() for f in flows)
        is_fixed = {"subcarriers": getattr(scenario.radio, "subcarriers", None) == 1}
        settings = (name for name in self.controls if not is_fixed.get(name))
        return [*["split"] * splits, *["variant"] * (self.variants > 1), *settings]

    @cached_property
    def splits(self) -> bool:
        return not self.discrete and "split" not in self.left_out

    @cached_property
    def grid(self) -> list[tuple[int, dict[str, float]]]:
        """The discrete actions: each the index of an option, if it names one, and levels."""
        if self.base == "planner":
            return [(0, levels) for levels in correcting.grid(self.controls)]
        return arrival_actions.grid(self._option_targets, self.controls, self.relative)

    @cached_property
    def is_plain(self) -> bool:
        """Whether an action is an option, and no more."""
        return self.discrete and not self.controls

    @property
    def targets(self) -> list[str]:
        servers = [f"server_{rank}" for rank in range(self.servers)]
        return [*["local"] * self.local, *servers, *["cloud"] * self.cloud, *self._neighbours]

    @property
    def _neighbours(self) -> list[str]:
        return [f"{NEIGHBOUR}{rank}" for rank in range(self.neighbours)]

    @property
    def option_names(self) -> list[str]:
        """Each target as a flow's first variant, then each as its second, and so on."""
        ranks = range(self.variants)
        return [f"{name}.variant_{rank}" for rank in ranks for name in self.targets] or self.targets

    @property
    def _option_targets(self) -> list[str]:
        return self.targets * (self.variants or 1)

    @cached_property
    def near(self) -> list[int]:
        """The indices of the options at neighbours."""
        return [at for at, name in enumerate(self._option_targets) if name.startswith(NEIGHBOUR)]

    @property
    def features(self) -> list[str]:
        own = [*TASK, *NETWORK * self.dynamic, *debts.features(self.budgets)]
        names = self.option_names
        own += (f"{option}.{name}" for option in names for name in TARGET)
        own += (f"{names[at]}.{name}" for at in self.near for name in helpers.FEATURES)
        own += (f"{option}.{name}" for option in names for name in terms.features(self.terms))
        return own + work_left.features(names) if self.graphs else own

    @property
    def actions(self) -> list[str]:
        """The choices of a discrete action, or the entries of a continuous one."""
        corrects = self.base == "planner"
        targets = ["planner"] if corrects else self.option_names
        if not self.discrete:
            return list(self.controls) if corrects else [*targets, *self.controls]
        return [
            " ".join([targets[index], *(f"{name}={level:g}" for name, level in levels.items())])
            for index, levels in self.grid
        ]

    @cached_property
    def seeing(self) -> ArrivalFeatures:
        return ArrivalFeatures(self)

    @cached_property
    def acting(self) -> ArrivalActions:
        return ArrivalActions(self)

    def options(self, task: Task | Subtask, view: View) -> Options:
        return self.seeing.options(task, view)

    def observe(
        self, subject: Task | Subtask, options: Options, observer: Observer
    ) -> NDArray[np.float32]:
        values = Values(self.seeing.size)
        self.seeing.write(values, subject, options, observer)
        found: NDArray[np.float32] = values.array()
        return found

    def plan(
        self, action: Any, subject: Task | Subtask, options: Options, observer: Observer
    ) -> Any:
        return self.acting.plan(action, subject, options, observer)
