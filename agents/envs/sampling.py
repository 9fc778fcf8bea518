"""Sample-v0, whose action is the source that samples next, and the pace that suits a scenario."""

from __future__ import annotations

from math import floor, log2
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from edgelark.agents.envs.environments import ScenarioEnv, Step, box, placement_of, tick_of
from edgelark.agents.envs.episodes import TRAINING_SEEDS, TickEpisode
from edgelark.agents.envs.sample_layout import SampleLayout
from edgelark.agents.envs.scales import LIMIT
from edgelark.agents.envs.sources import Sources, on_demand
from edgelark.simcore.scenario.schema import Scenario

_ROUNDS = 30  # of a run that tries one pace
_MOST_PACES = 24


class SampleEnv(ScenarioEnv):
    """`edgelark/Sample-v0`: a step for each tick, which samples one source or waits.

    Your own functions are `observe(view)` and `act(action, view)`, which returns commands.

    Args:
        tick: As for `ControlEnv`.
        placement: As for `ControlEnv`.
        **own: The arguments of `ScenarioEnv`.

    Attributes:
        layout: Its `features` name those of one source.
    """

    episode: TickEpisode

    def __init__(
        self, scenario: Scenario, tick: str | None = None, placement: Any = None, **own: Any
    ) -> None:
        self.placement = placement_of(scenario, placement)
        self.layout = layout = SampleLayout.of(scenario, tick_of(scenario, tick))
        self.count = count = len(on_demand(scenario))
        seen = box(count * len(layout.features), LIMIT)
        super().__init__(scenario, (seen, spaces.Discrete(count + 1)), **own)

    def action_masks(self) -> NDArray[np.bool_]:
        """Return whether each action is possible now. The last, to wait, always is."""
        return self._sources.mask()

    def _begin(self, seed: int) -> None:
        tick_s = self.layout.tick_s
        self.episode = TickEpisode(self.scenario, seed, self.placement, tick_s, self.stepper)
        self._sources = Sources(self.view, self.episode.observer)

    def _observation(self) -> Any:
        if self.own_observe:
            return self.own_observe(self.view)
        return self.layout.observe(self._sources)

    def _advance(self, commands: Any) -> float:
        cost = self.episode.step(commands)
        for task in self.episode.ended:
            self._sources.note(task)
        return cost

    def _step(self, action: Any) -> Step:
        if self.own_act:
            commands = self.own_act(action, self.view)
        else:
            commands = self.layout.commands(action, self._sources)
        return self._result(self._advance(commands), {})

    def best_pace_s(self) -> float:
        """Return the time between samples at which taking the most urgent source costs least.

        It is this environment's tick times a power of 2: the longest within 5% of the least cost.
        """
        longest_s = self.scenario.duration / (4 * self.count)
        pace_s = self.layout.tick_s * 2.0 ** floor(log2(longest_s / self.layout.tick_s))
        rates: dict[float, float] = {}
        while len(rates) < _MOST_PACES and pace_s >= 1e-6:
            rates[pace_s] = self._cost_per_s(pace_s)
            *earlier, before, last = [np.inf, np.inf, *rates.values()]
            if min(before, last) > 0.95 * min(earlier):
                break
            pace_s /= 2
        return max(pace_s for pace_s, rate in rates.items() if rate <= 1.05 * min(rates.values()))

    def _cost_per_s(self, pace_s: float) -> float:
        """Count the second half of a short run, in which a battery's first charge matters less."""
        trial = SampleEnv(self.scenario, f"{pace_s!r} s", self.placement, stepper=self.stepper)
        trial._begin(TRAINING_SEEDS[0])
        costs: list[float] = []
        while len(costs) < _ROUNDS * self.count and trial.episode.summary is None:
            possible = [each for each in trial._sources.in_order if each.is_possible()]
            possible.sort(key=lambda each: each.device.age_s(each.flow) * each.haste)
            trial._advance([source.submit() for source in possible[-1:]])
            costs.append(sum(trial.episode.costs))
        return float(np.mean(costs[len(costs) // 2 :])) / pace_s
