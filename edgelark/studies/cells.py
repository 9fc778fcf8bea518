"""What a study is made of: parts, their dimensions, and a cell for each variant and agent."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from edgelark.analysis.study.starts import labelled
from edgelark.loading.drafts import Draft
from edgelark.simcore.errors import Key
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.spec import spelling
from edgelark.studies.measures import Measures
from edgelark.studies.ranges import Range
from edgelark.studies.spec import (
    Changes,
    Design,
    LearnerEntry,
    ListedAgent,
    Precision,
    is_learner,
    shown,
)


class Point(NamedTuple):
    """One value of a dimension: its table cells, and the changes that it makes."""

    labels: dict[str, str | float]
    changes: Changes
    places: dict[str, Key]


class CellScenarios(NamedTuple):
    """A cell runs on `variant`. It is trained or tuned on either, as `each_variant` says."""

    unvaried: Draft  # with the study's `set` alone
    variant: Draft


class TrainingPlan(NamedTuple):
    """How a cell's agent is trained."""

    entry: LearnerEntry
    options: Changes
    scenario: Scenario
    seeds: Sequence[int]
    start: str | None  # the agent or rule that its untrained policy is


@dataclass(eq=False)
class TuningPlan:
    """How options are tuned. Cells that share the result share this object."""

    ranges: dict[str, Range]
    defaults: Changes  # the agent's own values, which are tried first
    trials: int
    seeds: int
    metric: str  # with a leading "-" if high is good
    candidate: Callable[[Changes], Cell]  # the cell on which some values are tried
    measures: Measures  # the one that the metric names, if any


@dataclass(eq=False)
class Cell:
    variant: dict[str, str | float]
    agent: str
    scenario: Scenario
    training: TrainingPlan | None = None
    tuning: TuningPlan | None = None
    with_options: Callable[[Changes], Cell] | None = None  # makes a tuned cell anew

    @property
    def full_label(self) -> str:
        """The label that tables show: a learner's has its start."""
        return labelled(self.agent, self.training.start if self.training else None)


@dataclass
class PartPlan:
    name: str
    design: Design
    dimensions: list[list[Point]]
    agents: dict[str, ListedAgent]  # with no `agents`, one for the scenario's own, labelled ""
    seeds: Sequence[int]  # under `precision`, those so far
    precision: Precision | None
    measures: Measures = field(default_factory=dict)
    cells: list[Cell] = field(default_factory=list)
    changes: Changes = field(default_factory=dict)  # those of every run

    @property
    def runs(self) -> int:
        """The most that it can come to."""
        entries = (
            agent.entry | agent.own if agent.own else agent.entry for agent in self.agents.values()
        )
        counts = (
            entry.get(spelling("seeds", entry), 3) if is_learner(entry) else 1 for entry in entries
        )
        policies = sum(
            n if isinstance(n, int) else len(n) if isinstance(n, list) else 1 for n in counts
        )
        seeds = self.precision.max if self.precision else len(self.seeds)
        return math.prod(map(len, self.dimensions)) * policies * seeds

    @property
    def baseline(self) -> str:
        flat = (label for label, agent in self.agents.items() if not agent.own)
        written = {cell.full_label: cell.agent for cell in self.cells}
        if (given := self.design.baseline) is not None:
            return given if given in self.agents else written.get(given, given)
        return next(flat, None) or self.cells[0].agent


def dimensions_of(design: Design) -> Iterator[list[Point]]:
    for key, values in design.vary.items():
        yield [
            Point({key: shown(value)}, {key: value}, {key: ("vary", key, index)})
            for index, value in enumerate(values)
        ]
    if design.in_step:
        steps = zip(*design.in_step.values(), strict=True)
        yield [
            Point(
                dict(zip(design.in_step, map(shown, step), strict=True)),
                dict(zip(design.in_step, step, strict=True)),
                {key: ("in_step", key, index) for key in design.in_step},
            )
            for index, step in enumerate(steps)
        ]
    if design.cases:
        yield [
            Point({"case": label}, changes or {}, {k: ("cases", label, k) for k in changes or ()})
            for label, changes in design.cases.items()
        ]
