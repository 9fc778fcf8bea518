"""A rollout buffer from which PPO and A2C learn each decision once, at its task's true cost."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable
from typing import Any

import numpy as np
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.type_aliases import RolloutBufferSamples

_RECORDED = ("observations", "actions", "rewards", "episode_starts", "values", "log_probs")
_LEARNT_FROM = ("observations", "actions", "values", "log_probs", "advantages", "returns")


class SettledRollouts(RolloutBuffer):
    """A step whose task has not ended is left for a later update.

    The next rollout then starts with all steps since the oldest such one, so that its cost can be
    corrected and its advantage worked out anew. `unsettled` gives them as (steps ago, row).
    """

    def __init__(
        self, *args: Any, unsettled: Callable[[], Iterable[tuple[int, int]]], **options: Any
    ) -> None:
        self.unsettled = unsettled
        self.carried: dict[str, Any] = {}
        self.waiting = np.zeros((0, 0), bool)  # which of the carried steps are yet to be learnt
        self.new_steps: int = args[0]
        super().__init__(*args, **options)

    def reset(self) -> None:
        self.buffer_size = len(self.waiting) + self.new_steps
        super().reset()
        self.pos = len(self.waiting)
        for name, values in self.carried.items():
            getattr(self, name)[: self.pos] = values

    def compute_returns_and_advantage(self, last_values: Any, dones: Any) -> None:
        super().compute_returns_and_advantage(last_values, dones)
        is_open = np.zeros(self.rewards.shape, bool)
        for ago, row in self.unsettled():
            is_open[-ago, row] = True
        self.ready = ~is_open
        if len(self.waiting):
            self.ready[: len(self.waiting)] &= self.waiting
        oldest = is_open.any(axis=1).argmax() if is_open.any() else self.buffer_size
        self.waiting = is_open[oldest:]
        self.carried = {name: getattr(self, name)[oldest:].copy() for name in _RECORDED}

    def get(self, batch_size: int | None = None) -> Generator[RolloutBufferSamples, None, None]:
        """Yield minibatches of even size, since a tiny last one would give a noisy step."""
        found = {name: getattr(self, name)[self.ready] for name in _LEARNT_FROM}
        if self.ready.sum() < 2:  # SB3 needs a batch to standardise; this one teaches nothing
            found = {name: np.concatenate(getattr(self, name)) for name in _LEARNT_FROM}
            found |= {"advantages": 0 * found["advantages"], "returns": found["values"]}
        found["actions"] = found["actions"].astype(np.float32)
        count = len(found["values"])
        batches = max(round(count / (batch_size or count)), 1)
        for rows in np.array_split(np.random.permutation(count), batches):
            yield RolloutBufferSamples(*(self.to_torch(each[rows]) for each in found.values()))
