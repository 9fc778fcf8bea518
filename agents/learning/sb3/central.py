"""Networks whose critic sees a whole row of inputs, and whose actor only the start of it.

A row is an agent's own observation, and then what only the critic may know.
"""

from __future__ import annotations

from typing import Any

from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor, create_mlp
from stable_baselines3.td3.policies import Actor, TD3Policy
from torch import Tensor, nn


class _Own(BaseFeaturesExtractor):
    def forward(self, rows: Tensor) -> Tensor:
        return rows[:, : self.features_dim]


def _zero(layer: nn.Module) -> None:
    """Levels of 0 are the scenario's own settings."""
    for values in layer.parameters():
        nn.init.zeros_(values)


class CentralValue(ActorCriticPolicy):
    def __init__(self, *arguments: Any, own: int, **options: Any) -> None:
        self.own = own
        super().__init__(*arguments, **options)
        _zero(self.action_net)

    def _build_mlp_extractor(self) -> None:
        super()._build_mlp_extractor()
        widths: Any = self.net_arch
        layers = create_mlp(self.own, 0, widths, self.activation_fn)
        self.mlp_extractor.policy_net = nn.Sequential(
            _Own(self.observation_space, self.own), *layers
        )
        self.mlp_extractor.latent_dim_pi = [self.own, *widths][-1]

    def actor_layers(self) -> list[nn.Module]:
        return [*self.mlp_extractor.policy_net[1:], self.action_net]


class CentralQ(TD3Policy):
    def __init__(self, *arguments: Any, own: int, **options: Any) -> None:
        self.own = own
        super().__init__(*arguments, **options)

    def make_actor(self, features_extractor: BaseFeaturesExtractor | None = None) -> Actor:
        actor = super().make_actor(_Own(self.observation_space, self.own))
        _zero(actor.mu[-2])
        return actor

    def actor_layers(self) -> list[nn.Module]:
        return [*self.actor.mu]
