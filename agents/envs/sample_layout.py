"""What a policy sees of each source of samples, when it chooses which samples next."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgelark.agents.envs import sample_rows
from edgelark.agents.envs.scales import LIMIT, checked_choice
from edgelark.agents.envs.sources import Sources, on_demand
from edgelark.simcore.api import Command, InputError
from edgelark.simcore.scenario.schema import Scenario

FEATURES = sample_rows.FEATURES
POSSIBLE, URGENCY, OTHERS_BUSY, CHARGE, _RANK = map(
    FEATURES.index, ("possible", "urgency", "others_busy", "charge", "rank")
)


def best_source(scores: NDArray[Any], rows: NDArray[Any]) -> int:
    """Return the possible source of highest score or, if none is above 0, the action that waits."""
    scores = scores * rows[:, POSSIBLE]
    best = int(scores.argmax())
    return best if scores[best] > 0 else len(rows)


@dataclass(frozen=True)
class SampleLayout:
    """A row for each source. Times are in rounds: a tick for each source."""

    tick_s: float
    discrete = True

    @classmethod
    def of(cls, scenario: Scenario, tick_s: float) -> SampleLayout:
        if not on_demand(scenario):
            raise InputError("There is nothing to sample. Give a flow `arrivals: on_demand`.")
        return cls(tick_s)

    def refit(self, scenario: Scenario) -> SampleLayout:
        return self.of(scenario, self.tick_s)

    def needs(self, scenario: Scenario) -> list[str]:
        """Sampling is always allowed."""
        return []

    @property
    def features(self) -> list[str]:
        return list(FEATURES)

    @property
    def actions(self) -> list[str]:
        """What a network gives for each source."""
        return ["score"]

    def observe(self, sources: Sources) -> NDArray[np.float32]:
        rows: NDArray[np.float32] = sample_rows.observe(sources, self.tick_s)
        # Those that cannot sample come last.
        order = (-rows[:, URGENCY] - 100.0 * rows[:, POSSIBLE]).argsort(kind="stable")
        rows[order, _RANK] = 1.0 / np.arange(1, len(sources) + 1)
        return np.minimum(rows, LIMIT, out=rows).ravel()

    def commands(self, action: Any, sources: Sources) -> list[Command]:
        """Action i samples source i. The last waits, as does a source that cannot sample."""
        index = checked_choice(action, len(sources) + 1)
        if index < len(sources) and (source := sources.in_order[index]).is_possible():
            return [source.submit()]
        return []
