"""The batches for a researcher's own observation, action or reward."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from edgelark.agents.envs.environments import ControlEnv, OffloadEnv
from edgelark.agents.learning.sb3.batch import ArrivalBatch, Batch, SampleBatch, TickBatch, batch

_SAMPLED = 500  # random steps, from which the size of a reward is judged
_LEAST_SAMPLED_TICKS = 200


def _random_costs(of: Batch, steps: int) -> Iterator[float]:
    env = of.envs[0]
    env.action_space.seed(next(of.seeds))
    env.reset_among(of.seeds)
    for _ in range(steps):
        ended = env.step(env.action_space.sample())[3]
        yield from of._costs(0)
        if ended:
            env.reset_among(of.seeds)


class WholeTicks(Batch):
    """An own observation or action covers all devices, so a simulation is one row."""

    discount = TickBatch.discount

    def __init__(self, envs: Sequence[Any], seeds: Iterator[int]) -> None:
        super().__init__(envs, 1, seeds)

    def _sample(self, env: Any) -> Iterator[float]:
        self.decisions_per_s = 1 / env.layout.tick_s
        yield from _random_costs(self, _LEAST_SAMPLED_TICKS)

    def _costs(self, index: int) -> Sequence[float]:
        return (sum(self.envs[index].episode.costs),)


class _OwnReward(Batch):
    """Each step has the user's reward, standardised, and nothing is written back or added."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._standardise(_random_costs(self, _SAMPLED))

    def _costs(self, index: int) -> Sequence[float]:
        return (-self.envs[index].own_reward.reward,) * self.rows


class RewardedArrivals(_OwnReward, ArrivalBatch):
    pass


class RewardedTicks(_OwnReward, TickBatch):
    pass


class RewardedSamples(_OwnReward, SampleBatch):
    pass


class RewardedWholeTicks(_OwnReward, WholeTicks):
    pass


def own_batch(make: Callable[[], Any], rows: int, seeds: Iterator[int]) -> Batch:
    """Return a batch of about `rows` rows, of environments with a design."""
    first = make()
    kind: Callable[..., Batch]
    if (first.own_observe or first.own_act) and not isinstance(first, OffloadEnv):
        kind = RewardedWholeTicks if first.own_reward else WholeTicks
    elif not first.own_reward:
        return batch(make, rows, seeds)
    elif isinstance(first, ControlEnv):
        others = (make() for _ in range((rows - 1) // first.rows))
        return RewardedTicks([first, *others], first.rows, seeds)
    else:
        kind = RewardedArrivals if isinstance(first, OffloadEnv) else RewardedSamples
    return kind([first, *(make() for _ in range(rows - 1))], seeds)
