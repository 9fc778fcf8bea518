"""What a policy sees of each source of samples, when it chooses which samples next."""

from __future__ import annotations

from dataclasses import dataclass
from math import log
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgelark.agents.envs.scales import LIMIT, checked_choice
from edgelark.agents.envs.sources import Source, Sources, on_demand
from edgelark.simcore.api import Command, InputError
from edgelark.simcore.scenario.schema import Scenario

FEATURES = (
    *("possible", "urgency", "age", "busy", "others_busy", "rank", "on", "charge", "stored"),
    *("harvest", "snr", "fade", "weight", "energy", "delay", "failures"),
)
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
        round_s, busy = self.tick_s * len(sources), sum([source.busy for source in sources])
        values: list[float] = []
        for source in sources:
            device, seen, need_j = source.device, source.seen, source.energy_j + 1e-30
            age = device.age_s(source.flow) / round_s
            stored, harvest = 2.0, 1.0
            if not seen.has_grid:
                stored -= 16.0 / (4.0 + (device.battery_j or 0.0) / need_j)
                harvest -= 2.0 / (1.0 + device.harvest_w * round_s / need_j)
            if source.record is None:
                source.record = self._record(source, sources)
            values += (
                1.0 if source.is_possible() else 0.0,
                log(age * source.haste + 0.01),
                age / 2.0,
                1.0 if source.busy else 0.0,
                log(1.0 + busy - source.busy),
                0.0,
                1.0 if device.on else 0.0,
                2.0 * device.charge - 1.0,
                stored,
                harvest,
                seen.snr() if seen.noise_w else 0.0,
                seen.fade(()) if seen.fades else 0.0,
            )
            values += source.record
        rows = np.array(values, np.float32).reshape(len(sources), -1)
        # Those that cannot sample come last.
        order = (-rows[:, URGENCY] - 100.0 * rows[:, POSSIBLE]).argsort(kind="stable")
        rows[order, _RANK] = 1.0 / np.arange(1, len(sources) + 1)
        return np.minimum(rows, LIMIT, out=rows).ravel()

    def _record(self, source: Source, sources: Sources) -> tuple[float, ...]:
        """Return the features that change only when a sample ends."""
        objective, round_s = sources.observer.view.objective, self.tick_s * len(sources)
        round_cost = objective.age * sources.mean_weight * round_s**2 + 1e-30
        return (
            log(source.haste + 0.01),
            log(1.0 + objective.energy * (source.energy_j + source.others_j) / round_cost),
            log(1.0 + source.delay_s / self.tick_s) / 2.0,
            2.0 * max(source.failures, source.device.loss),
        )

    def commands(self, action: Any, sources: Sources) -> list[Command]:
        """Action i samples source i. The last waits, as does a source that cannot sample."""
        index = checked_choice(action, len(sources) + 1)
        if index < len(sources) and sources[index].is_possible():
            return [sources[index].submit()]
        return []
