"""DDPG and TD3 with an actor that learns more slowly than its critic. SB3 has one rate for both.

An actor that outran its critic would end at the bounds of its actions, and stay there.
"""

from __future__ import annotations

from typing import Any

import stable_baselines3

_ACTOR_RATE = 0.3  # of the critic's
_CRITIC_FIRST = 300  # updates, over which the actor's rate rises from 0


class TD3(stable_baselines3.TD3):
    def __init__(self, *arguments: Any, actor_rate: float = _ACTOR_RATE, **options: Any) -> None:
        self.actor_rate = actor_rate
        super().__init__(*arguments, **options)

    def _update_learning_rate(self, optimizers: Any) -> None:
        super()._update_learning_rate(optimizers)
        share = self.actor_rate * min(self._n_updates / _CRITIC_FIRST, 1.0) ** 2
        for each in self.actor.optimizer.param_groups:
            each["lr"] *= share


class DDPG(TD3, stable_baselines3.DDPG):
    pass
