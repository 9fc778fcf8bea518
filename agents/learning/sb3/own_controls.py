"""A policy for Control-v0's rows that learns only from the controls that a row's node has.

A camera's `east` does nothing. Its noise would still steer the network that the drone shares.
"""

from __future__ import annotations

from typing import Any

import torch
from stable_baselines3.common.policies import ActorCriticPolicy
from torch import Tensor


class OwnControls(ActorCriticPolicy):
    """`masks` has a row for devices and one for stations, which the feature `flag` tells apart."""

    def __init__(self, *arguments: Any, masks: list[list[bool]], flag: int, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.masks, self.flag = torch.tensor(masks), flag

    def forward(self, obs: Any, deterministic: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        actions, values, _ = super().forward(obs, deterministic)
        return actions, values, self._log_probability(obs, actions)

    def evaluate_actions(self, obs: Any, actions: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        values, _, entropy = super().evaluate_actions(obs, actions)
        return values, self._log_probability(obs, actions), entropy

    def _log_probability(self, observations: Tensor, actions: Tensor) -> Tensor:
        """The distribution is the one that the base class has just made."""
        each: Tensor = self.action_dist.distribution.log_prob(actions)  # type: ignore[union-attr]
        return (each * self.masks[observations[:, self.flag].long()]).sum(1)
